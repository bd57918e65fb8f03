//! EXPLAIN WHY: the optimizer's record of each join, in plain words.

mod alternatives;
mod reasons;
mod sides;

use itertools::Itertools;

use super::Explainer;
use super::joins::JoinView;
use super::layout::{LabelledText, clip};
use super::sql_text::SqlWriter;
use crate::cost::{Cost, Estimator};
use crate::plan::{Decision, Plan};
use sides::SideName;

/// What EXPLAIN WHY says of one join.
struct JoinExplanation<'a> {
    explainer: Explainer<'a>,
    /// Estimates plans as they stood before their exchanges were added.
    estimator: &'a Estimator<'a>,
    sql: &'a SqlWriter,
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
        let sql = &SqlWriter::new(self.plan);
        let explanations = joins.iter().filter_map(|join| {
            let decision = join.decision?;
            let [probe, build] = SideName::both(join, decision, &joins);
            Some(JoinExplanation { explainer: self, estimator, sql, join, decision, probe, build })
        });
        let explanations = explanations.collect_vec();
        let texts =
            explanations.iter().enumerate().map(|(index, it)| it.text(index + 1, joins.len()));
        let Cost { cpu, memory, network } = Cost::WEIGHTS;
        let legend = explanations.iter().any(JoinExplanation::shows_costs).then(|| {
            format!(
                "Rows and sizes are estimates. \
                 Cost = {cpu} × cpu + {memory} × memory + {network} × network, all in bytes."
            )
        });
        texts.chain(legend).join("\n\n")
    }
}

fn joins_from_below(plan: &Plan) -> Vec<JoinView<'_>> {
    plan.inputs.iter().flat_map(joins_from_below).chain(JoinView::of(plan)).collect()
}

impl JoinExplanation<'_> {
    fn text(&self, number: usize, count: usize) -> String {
        let (join, mut text) = (self.join, LabelledText::default());
        text.line(&format!("Join {number} of {count}: {}, {}", join.name, join.distribution));
        let condition = join.condition(self.sql).map(|condition| clip(&condition, 240));
        text.field(
            "On",
            [condition.as_deref().unwrap_or("no condition: every row meets every row")],
        );
        let [probe, build] = self.side_lines();
        text.verbatim("Probe", [probe]);
        text.verbatim("Build", [build]);
        text.field("Network", [self.network()]);
        text.field("Statistics", self.statistics());
        text.field("Partitions", self.partitions());
        text.field("Unknown", self.unknowns());
        text.field("Rule", self.rule());
        text.field("Notice", self.notice());
        text.field("Order", self.order());
        text.verbatim("Candidates", self.candidates());
        text.field("Flips", self.flips());
        text.finish()
    }
}
