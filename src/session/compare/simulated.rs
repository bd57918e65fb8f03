//! COMPARE, FORECAST and the report, on the simulated cluster.

use std::ops::ControlFlow;

use itertools::Itertools;
use rayon::prelude::*;

use super::{Measurement, Variants};
use crate::backend::Sink;
use crate::cluster::{Detail, Failure, MemoryScope, Run};
use crate::error::{ErrorKind, Result};
use crate::findings::{Assessment, FindingKind};
use crate::optimizer::PreparedPlan;
use crate::plan::{Plan, Table};
use crate::profile::{Basis, MemoryLimit};
use crate::properties::{Declaration, JoinDistributionType, Properties};
use crate::say;
use crate::session::Session;
use crate::session::queries::BoundQuery;
use crate::speech::Reader;
use crate::sql::{Query, Sweep};
use crate::units::{count_rows, format_count};

/// More findings than this would bury the table that they follow.
const MOST_WARNINGS: usize = 5;

/// The query under one setting.
pub(super) struct Outcome {
    pub properties: Properties,
    pub plan: Plan,
    /// None for a forecast.
    pub run: Option<Run>,
    pub assessment: Assessment,
}

impl Session {
    /// COMPARE or, with an estimated basis, FORECAST.
    pub(in crate::session) fn compare(
        &mut self,
        basis: Basis,
        sweep: Option<Sweep>,
        query: &Query,
        sink: &mut dyn Sink,
    ) -> Result<()> {
        let variants =
            Variants::new(&self.properties, sweep.as_ref(), |properties, name, expr| {
                let declared = self.declaration(name)?;
                let value = self.property_value(declared, expr)?;
                properties.set(declared.name, &value.to_text(&declared.ty))?;
                Ok((value, declared.ty.clone()))
            })?;
        let mut swept = None;
        if let Some((name, values)) = variants.sweep() {
            let declared = Declaration::named(&name)?;
            declared.notice().inspect(|text| sink.notice(text));
            swept = Some((declared.name, values));
        }
        let bound = self.bind_and_remember(query)?;
        if let Some(last) = self.last_query.as_mut().filter(|last| last.text == query.text) {
            (last.sweep, last.basis) = (swept, basis);
        }
        let basis = match self.table_without_rows(&bound)?.filter(|_| basis == Basis::Measured) {
            Some(table) => {
                sink.notice(&say!(
                    "{table} has statistics and no rows, so this is a forecast.",
                    table
                ));
                Basis::Estimated
            }
            None => basis,
        };
        let (mut assessments, mut ready) = (Vec::new(), Vec::new().into_iter());
        variants.compare(sink, |properties, distribution| {
            if distribution == JoinDistributionType::COMPARED[0] {
                ready = self.under_each_distribution(&bound, properties, basis)?.into_iter();
            }
            let (measurement, assessment) = ready.next().expect("each distribution is asked once");
            assessments.push(assessment);
            Ok(measurement)
        })?;
        let tables = bound.plan.tables().unique().filter(|_| basis == Basis::Measured);
        let notices = tables.filter_map(unlike_its_statistics).chain(self.remarks(&assessments));
        notices.for_each(|text| sink.notice(&text));
        Ok(())
    }

    /// The distributions share the first part of their planning. Forecasts are then made side by
    /// side, but runs in turn, since each takes all of the host's threads.
    fn under_each_distribution(
        &self,
        bound: &BoundQuery,
        properties: &Properties,
        basis: Basis,
    ) -> Result<Vec<(Measurement, Assessment)>> {
        let prepared = self.optimizer(properties).prepare(&bound.plan)?;
        let reader = Reader::current();
        let under = |distribution| {
            let outcome =
                reader.attend(|| self.outcome(&prepared, properties, distribution, basis))?;
            Ok((self.measure(&prepared, &outcome)?, outcome.assessment))
        };
        match basis {
            Basis::Estimated => JoinDistributionType::COMPARED.into_par_iter().map(under).collect(),
            Basis::Measured => JoinDistributionType::COMPARED.into_iter().map(under).collect(),
        }
    }

    /// What the table does not say: where the time goes, and what its figures rest on.
    fn remarks(&self, assessments: &[Assessment]) -> Vec<String> {
        let own = self.properties.join_distribution_type;
        let would_run = assessments.iter().find(|it| it.profile.settings.distribution == Some(own));
        let time =
            would_run.and_then(Assessment::time_sentence).map(|time| format!("{own}: {time}"));
        let ceiling = would_run.filter(|it| it.profile.memory.ceiling.total.is_finite());
        let ceiling = ceiling.map(|it| say!("Does {own} fit? {}", own, it.fit_sentence()));

        let bears_on_figures = |kind| {
            matches!(
                kind,
                FindingKind::Skew
                    | FindingKind::Unknown
                    | FindingKind::Stale
                    | FindingKind::Guess
                    | FindingKind::Workers
            )
        };
        let findings = would_run.into_iter().chain(assessments).flat_map(|it| &it.findings);
        let findings = findings.filter(|it| bears_on_figures(it.kind));
        // A sweep finds the same skew again with other figures, of which the first will do.
        let findings =
            findings.unique_by(|it| (it.kind != FindingKind::Skew).then_some(&it.paragraphs));
        let mut warnings = findings.map(|it| it.text().join("\n")).collect_vec();
        if let Some(more @ 2..) = warnings.len().checked_sub(MOST_WARNINGS) {
            warnings.truncate(MOST_WARNINGS);
            warnings.push(say!(
                "There are {more} more such warnings. EXPLAIN WHY gives a plan's in full.",
                more
            ));
        }
        time.into_iter().chain(warnings).chain(ceiling).collect()
    }

    /// A table of the query that can be planned with, but not read.
    pub(super) fn table_without_rows<'a>(
        &self,
        bound: &'a BoundQuery,
    ) -> Result<Option<&'a Table>> {
        for table in bound.plan.tables().filter(|table| table.approximate_rows().is_none()) {
            if table.reader(&[], &self.control)?.is_none() {
                return Ok(Some(table));
            }
        }
        Ok(None)
    }

    /// A failure of the query is a result. Only the user's Ctrl-C ends the comparison.
    pub(super) fn outcome(
        &self,
        prepared: &PreparedPlan,
        properties: &Properties,
        distribution: JoinDistributionType,
        basis: Basis,
    ) -> Result<Outcome> {
        let properties = Properties { join_distribution_type: distribution, ..properties.clone() };
        let plan = self.optimizer(&properties).resume(prepared)?;
        let explainer = self.explainer(&plan, &properties);
        if basis == Basis::Estimated {
            let assessment = Assessment::new(explainer.forecast()?);
            return Ok(Outcome { properties, plan, run: None, assessment });
        }
        self.control.set_progress(0, 0);
        let run =
            self.run_plan(&plan, &properties, Detail::Full, &mut |_| Ok(ControlFlow::Continue(())));
        let mut profile = explainer.measured(&run.metrics)?;
        (profile.was_cut_short, profile.memory.is_whole) =
            (run.failure.is_some(), run.failure.is_none());
        profile.memory.stopped_by = match &run.failure {
            Some(Failure::Other(error)) if error.kind == ErrorKind::UserCanceled => {
                return Err(error.clone());
            }
            Some(Failure::Memory(failure)) => Some(match failure.scope {
                MemoryScope::Worker(_) => MemoryLimit::PerWorker,
                MemoryScope::Cluster => MemoryLimit::Total,
            }),
            Some(Failure::Other(_)) | None => None,
        };
        Ok(Outcome { properties, plan, run: Some(run), assessment: Assessment::new(profile) })
    }

    fn measure(&self, prepared: &PreparedPlan, outcome: &Outcome) -> Result<Measurement> {
        let mut measurement = Measurement::of(&outcome.assessment);
        let Some(Run { metrics, failure }) = &outcome.run else {
            let fewest = self.fewest_workers(prepared, &outcome.plan, &outcome.properties)?;
            return Ok(Measurement { fewest_workers: fewest.map(|it| it as u64), ..measurement });
        };
        if let Some(Failure::Other(error)) = failure {
            measurement.failure = Some(error.name().to_owned());
        }
        Ok(Measurement { wall: Some(metrics.wall), ..measurement })
    }
}

/// Says so, if the table has other rows than the optimizer was told.
fn unlike_its_statistics(table: &Table) -> Option<String> {
    let (recorded, real) =
        (table.recorded_statistics.as_ref()?.rows, table.approximate_rows()? as f64);
    // The rows of a generated table may be known only roughly.
    let slack = if table.actual_rows().is_some() { 0.0 } else { 0.01 * real };
    ((recorded - real).abs() > slack).then(|| {
        say!(
            "COMPARE planned for the {} in the statistics of {table}, but ran its real rows, which \
             are {}. FORECAST gives the figures for the statistics.",
            count_rows(recorded),
            table,
            format_count(real)
        )
    })
}
