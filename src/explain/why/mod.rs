//! EXPLAIN WHY: the optimizer's record of each join, in plain words.

mod alternatives;
mod reasons;
mod sides;

use itertools::Itertools;

use super::Explainer;
use super::joins::JoinView;
use super::sheet::{Sheet, clip};
use super::spelling::Spelling;
use crate::cost::{Cost, Estimator};
use crate::plan::{Decision, Plan};
use sides::SideName;

/// One join, with all that is needed to speak of it.
struct Story<'a> {
    explainer: Explainer<'a>,
    /// Estimates plans as they stood before their exchanges were added.
    estimator: &'a Estimator<'a>,
    spelling: &'a Spelling,
    join: &'a JoinView<'a>,
    decision: &'a Decision,
    probe: SideName,
    build: SideName,
}

impl Explainer<'_> {
    /// Joins are numbered from the bottom, so that each comes after those that feed it.
    pub fn why(self) -> String {
        let joins = joins_from_below(self.plan);
        if joins.is_empty() {
            return "The plan has no join, so there was no side or distribution to choose."
                .to_owned();
        }
        let estimator = &Estimator::new(self.properties);
        let spelling = &Spelling::plain(self.plan);
        let stories = joins.iter().filter_map(|join| {
            let decision = join.decision?;
            let [probe, build] = SideName::both(join, decision, &joins);
            Some(Story { explainer: self, estimator, spelling, join, decision, probe, build })
        });
        let stories = stories.collect_vec();
        let told = stories.iter().enumerate().map(|(index, it)| it.tell(index + 1, joins.len()));
        let Cost { cpu, memory, network } = Cost::WEIGHTS;
        let legend = stories.iter().any(Story::shows_costs).then(|| {
            format!(
                "Rows and sizes are estimates. \
                 Cost = {cpu} × cpu + {memory} × memory + {network} × network, all in bytes."
            )
        });
        told.chain(legend).join("\n\n")
    }
}

fn joins_from_below(plan: &Plan) -> Vec<JoinView<'_>> {
    plan.inputs.iter().flat_map(joins_from_below).chain(JoinView::of(plan)).collect()
}

impl Story<'_> {
    fn tell(&self, number: usize, count: usize) -> String {
        let (join, mut sheet) = (self.join, Sheet::default());
        sheet.line(&format!("Join {number} of {count}: {}, {}", join.name, join.distribution));
        let condition = join.condition(self.spelling).map(|condition| clip(&condition, 240));
        sheet.field(
            "On",
            [condition.as_deref().unwrap_or("no condition: every row meets every row")],
        );
        let [probe, build] = self.side_lines();
        sheet.verbatim("Probe", [probe]);
        sheet.verbatim("Build", [build]);
        sheet.field("Network", [self.network()]);
        sheet.field("Statistics", self.statistics());
        sheet.field("Unknown", self.unknowns());
        sheet.field("Rule", self.rule());
        sheet.field("Notice", self.notice());
        sheet.field("Order", self.order());
        sheet.verbatim("Candidates", self.candidates());
        sheet.field("Flips", self.flips());
        sheet.finish()
    }
}
