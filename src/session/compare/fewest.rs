//! The fewest workers on which a forecast fits.

use crate::error::Result;
use crate::findings::fewest_workers;
use crate::forecast::{Estimates, Forecast, Unknowns};
use crate::optimizer::PreparedPlan;
use crate::plan::Plan;
use crate::profile::{Load, Settings};
use crate::properties::Properties;
use crate::session::Session;
use crate::stages::StageGraph;

impl Session {
    /// `plan` is the one that `properties` give. Nothing, if no count fits or a size is unknown.
    ///
    /// Planning takes longer than a forecast. So the count is first sought for the plan at hand,
    /// and the optimizer is asked only from there on, since it may choose otherwise on that count.
    pub(super) fn fewest_workers(
        &self,
        prepared: &PreparedPlan,
        plan: &Plan,
        properties: &Properties,
    ) -> Result<Option<usize>> {
        let (settings, own_count) = (Settings::of(properties), properties.worker_count);
        let fullness = |held: Load| {
            Some(held.most / (settings.worker_limit + f64::MIN_POSITIVE)).filter(|it| !it.is_nan())
        };
        let as_planned = pinned_on(plan, properties, |pinned| {
            let guess = fewest_workers(0, 1, false, |workers| Ok(fullness(pinned(workers))))?;
            Ok(fullness(pinned(own_count)).map(|_| (guess, pinned(own_count))))
        })?;
        let Some((guess, on_own_count)) = as_planned else { return Ok(None) };
        let mut last_fitting = Load::UNKNOWN;
        let too_few = guess.map_or(own_count, |guess| guess - 1);
        let fewest = fewest_workers(too_few, too_few + 1, false, |worker_count| {
            let held = if worker_count == own_count {
                on_own_count
            } else {
                let properties = Properties { worker_count, ..properties.clone() };
                let plan = self.optimizer(&properties).resume(prepared)?;
                pinned_on(&plan, &properties, |pinned| Ok(pinned(worker_count)))?
            };
            if held.most <= settings.worker_limit {
                last_fitting = held;
            }
            Ok(fullness(held))
        })?;
        // More workers do nothing for the limit on all together.
        let fewest = fewest.filter(|_| settings.limit_broken_by(last_fitting).is_none());
        let own = settings.limit_broken_by(on_own_count).is_none().then_some(own_count);
        Ok(fewest.into_iter().chain(own).min())
    }
}

/// Lends a function that gives what the plan must hold on any number of workers.
fn pinned_on<T>(
    plan: &Plan,
    properties: &Properties,
    work: impl FnOnce(&dyn Fn(usize) -> Load) -> Result<T>,
) -> Result<T> {
    let (graph, estimates) =
        (StageGraph::of(plan)?, Estimates::new(plan, properties, Unknowns::StayUnknown));
    work(&|workers| {
        let memory = Forecast::new(&estimates, &graph, workers).memory();
        if memory.is_whole { memory.pinned } else { Load::UNKNOWN }
    })
}
