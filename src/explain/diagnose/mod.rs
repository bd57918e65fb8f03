//! A broken memory limit, explained: where it broke, why, and what would cure it.

mod cures;
mod demand;

use itertools::Itertools;

use super::joins::{JoinView, imbalance};
use super::sheet::{Sheet, clip, times};
use super::tables::{Freshness, brief_names, count_rows};
use super::{Explainer, Heading};
use crate::cluster::{MemoryFailure, MemoryScope, Metrics};
use crate::cost::Estimator;
use crate::error::{Error, ErrorKind};
use crate::plan::{Distribution, Operator, Plan, Step, Table};
use crate::properties::JoinDistributionType;
use crate::units::{count_workers, format_bytes, format_count};
use demand::{Demand, Pending};

/// An operator is lopsided when one worker holds this many times the mean.
const LOPSIDED: f64 = 1.5;

/// The operator that held the most when a limit broke.
struct Culprit<'a> {
    explainer: Explainer<'a>,
    failure: &'a MemoryFailure,
    metrics: &'a Metrics,
    node: &'a Plan,
    join: Option<JoinView<'a>>,
    /// The input that it keeps in memory: for a join, the build side.
    input: &'a Plan,
    demand: Demand,
    pending: Vec<Pending>,
}

impl Explainer<'_> {
    /// The error for a broken memory limit, with its likely cause and cure.
    pub fn diagnose(self, failure: &MemoryFailure, metrics: &Metrics) -> Error {
        let (kind, limit) = match failure.scope {
            MemoryScope::Worker(_) => (ErrorKind::ExceededLocalMemoryLimit, "per-node"),
            MemoryScope::Cluster => (ErrorKind::ExceededGlobalMemoryLimit, "distributed user"),
        };
        let mut sheet = Sheet::default();
        sheet.line(&format!("Query exceeded {limit} memory limit of {}", size(failure.limit)));
        if let Some(node) = self.plan.nodes().find(|node| node.id == failure.node)
            && let Some(input) = node.inputs.last()
        {
            let (join, demand) = (JoinView::of(node), self.demand(node, input, metrics));
            let pending = self.pending(node, metrics);
            Culprit { explainer: self, failure, metrics, node, join, input, demand, pending }
                .explain(&mut sheet);
        }
        kind.because(sheet.finish())
    }
}

impl Culprit<'_> {
    fn explain(&self, sheet: &mut Sheet) {
        sheet.field("Limit", [self.limit()]);
        sheet.field("Operator", [self.operator()]);
        sheet.field("Estimated", [self.estimated()]);
        sheet.field("Actual", [self.actual()]);
        sheet.field("Cause", self.causes());
        for (index, cure) in self.cures().into_iter().enumerate() {
            for (step, (advice, statements)) in cure.into_iter().enumerate() {
                let label = if step > 0 {
                    ""
                } else if index == 0 {
                    "Cure"
                } else {
                    "Or"
                };
                sheet.field(label, [advice]);
                sheet.verbatim("", statements.iter().map(|statement| format!("  {statement};")));
            }
        }
    }

    fn limit(&self) -> String {
        let held = self.failure.held;
        let held = format!("{} ({} bytes)", size(held), format_count(held as f64));
        match self.failure.scope {
            MemoryScope::Worker(worker) => {
                format!("query_max_memory_per_node: worker {} held {held}", worker + 1)
            }
            MemoryScope::Cluster => {
                format!(
                    "query_max_memory: {} held {held} in all",
                    count_workers(self.metrics.workers)
                )
            }
        }
    }

    fn operator(&self) -> String {
        let (tables, held) = (brief_names(self.input), size(self.failure.node_held));
        match &self.join {
            Some(join) => format!(
                "{} {}, {}: {held} for its build side, {tables}",
                join.name,
                clip(&join.sides(), 60),
                join.distribution
            ),
            None => {
                let name = Heading::of(self.node).name;
                format!("{name} over {tables}: {held}")
            }
        }
    }

    /// What the optimizer believed of the input when it chose.
    fn estimated(&self) -> String {
        let (rows, bytes) = match self.join.as_ref().and_then(|join| join.decision) {
            Some(decision) => (decision.build.rows, decision.build.bytes),
            None => {
                let estimator = Estimator::for_final_plan(self.explainer.properties);
                (estimator.estimate(self.input).rows, estimator.bytes(self.input))
            }
        };
        if rows.is_nan() {
            return "unknown: the optimizer had no figure for this input".to_owned();
        }
        format!("{} of input, {} of data", count_rows(rows), format_bytes(bytes))
    }

    fn actual(&self) -> String {
        let Demand { rows, progress, .. } = self.demand;
        let is_copied =
            self.join.as_ref().is_some_and(|it| it.distribution == Distribution::Replicated);
        let place = if is_copied { "on every worker" } else { "in all" };
        let (arrived, need) = (count_rows(rows), format_bytes(self.demand.share(1)));
        // New groups and keys grow rarer as the input goes on.
        let need = match self.node.operator {
            Operator::Aggregate(_) | Operator::SemiJoin(_) => format!("up to {need}"),
            _ => format!("about {need}"),
        };
        match progress {
            Some(1.0) => format!("{arrived} of input, which need {need} {place}"),
            Some(progress) => format!(
                "{arrived} so far, of some {} that would need {need} {place}",
                format_count(roughly(rows / progress)),
            ),
            None => format!("{arrived} of input when the query was stopped"),
        }
    }

    fn causes(&self) -> Vec<String> {
        let workers = self.metrics.workers;
        let nature = match (&self.join, &self.node.operator) {
            (Some(join), _) if join.distribution == Distribution::Replicated => {
                self.broadcast_cause(join)
            }
            (Some(_), _) => format!(
                "The build side is too large even when split among {}.",
                count_workers(workers)
            ),
            (_, Operator::Aggregate(it)) if it.keys.is_empty() => {
                "An aggregate such as array_agg, or one with DISTINCT, keeps the values it is given.".to_owned()
            }
            (_, Operator::Aggregate(it)) if it.step == Step::Partial => {
                "Each worker first groups its own rows, and keeps the groups that it meets.".to_owned()
            }
            (_, Operator::Aggregate(_)) => {
                "An aggregation keeps every group until its input ends.".to_owned()
            }
            (_, Operator::Sort { .. }) => {
                "A sort keeps every row. With a LIMIT it keeps only that many.".to_owned()
            }
            (_, Operator::TopN { .. }) => {
                "ORDER BY with LIMIT keeps that many rows on each worker.".to_owned()
            }
            (_, Operator::Window(it)) if it.partition.is_empty() => {
                "A window without PARTITION BY keeps every row on one worker.".to_owned()
            }
            (_, Operator::Window(_)) => "A window keeps every row until its input ends.".to_owned(),
            (_, Operator::MarkDistinct { .. } | Operator::DistinctLimit { .. }) => {
                "DISTINCT keeps every value that it has met.".to_owned()
            }
            _ => "This step keeps its input in memory.".to_owned(),
        };
        let nature = match self.lopsidedness() {
            Some(ratio) => format!(
                "The keys are skewed: one worker holds {} the mean. All rows with one key go to \
                 one worker, so more workers would not help.",
                times(ratio)
            ),
            None => nature,
        };
        let wrong_side = self.smaller_probe().map(|rows| {
            format!(
                "The join builds on its larger side: the other has at most {}.",
                count_rows(rows)
            )
        });
        let is_misjudged = wrong_side.is_some() || self.needless_broadcast().is_some();
        let statistics = if is_misjudged { self.statistics_causes() } else { Vec::new() };
        [nature].into_iter().chain(wrong_side).chain(statistics).collect()
    }

    fn broadcast_cause(&self, join: &JoinView) -> String {
        let copied = "every worker holds the whole build side";
        let properties = self.explainer.properties;
        if join.keys.is_empty() {
            format!("A join with no equality is always broadcast, so {copied}.")
        } else if properties.join_distribution_type == JoinDistributionType::Broadcast {
            format!("join_distribution_type is BROADCAST, so {copied}, whatever its size.")
        } else {
            format!(
                "The optimizer took the build side to be within join_max_broadcast_table_size ({}) \
                 and broadcast it, so {copied}. It never looks at the memory limits.",
                size(properties.join_max_broadcast_table_size)
            )
        }
    }

    fn statistics_causes(&self) -> Vec<String> {
        let cause = |table| match Freshness::of(table) {
            stale @ Freshness::Stale { .. } => {
                Some(format!("The statistics of {table} are {}.", stale.describe()))
            }
            _ => None,
        };
        let mut causes = self.unanalyzed().into_iter().filter_map(cause).collect_vec();
        let mut missing = self.unanalyzed();
        missing.retain(|table| Freshness::of(table) == Freshness::Missing);
        if !missing.is_empty() {
            causes.push(format!(
                "There are no statistics for {}.",
                missing.iter().map(|it| &it.name.table).join(", ")
            ));
        }
        causes
    }

    /// The join's tables whose statistics are missing or stale. No other operator is chosen by them.
    fn unanalyzed(&self) -> Vec<&Table> {
        let tables = self.join.iter().flat_map(|join| join.node.tables()).unique();
        tables.filter(|table| Freshness::of(table).needs_analyze()).collect()
    }

    /// How far one worker is above the mean, where rows are placed by key and that is far.
    fn lopsidedness(&self) -> Option<f64> {
        let ratio = imbalance(&self.metrics.nodes[&self.node.id].memory);
        (self.is_placed_by_key() && ratio >= LOPSIDED).then_some(ratio)
    }

    fn is_placed_by_key(&self) -> bool {
        !self.node.is_single_node()
            && match (&self.join, &self.node.operator) {
                (Some(join), _) => join.distribution == Distribution::Partitioned,
                (_, Operator::Aggregate(it)) => it.step != Step::Partial,
                (_, operator) => {
                    matches!(operator, Operator::Window(_) | Operator::MarkDistinct { .. })
                }
            }
    }
}

fn size(bytes: u64) -> String {
    format_bytes(bytes as f64)
}

/// Rounds to three significant digits.
fn roughly(figure: f64) -> f64 {
    let unit = 10f64.powf((figure.log10().floor() - 2.0).max(0.0));
    (figure / unit).round() * unit
}
