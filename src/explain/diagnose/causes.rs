//! Why an operator held so much.

use itertools::Itertools;

use super::{Diagnosis, size};
use crate::cluster::Metrics;
use crate::explain::layout::times;
use crate::explain::skew::{SKEWED, hot_keys, imbalance};
use crate::explain::sql_text::SqlWriter;
use crate::explain::tables::StatisticsState;
use crate::plan::{Operator, Plan, Step};
use crate::properties::JoinDistributionType;
use crate::units::count_workers;

impl Diagnosis<'_> {
    pub(super) fn causes(&self) -> Vec<String> {
        let skew = skew_of(self.node, self.explainer.plan, &self.demand.metrics);
        if self.is_spread() && self.is_placed_by_key() && !skew.is_empty() {
            return skew;
        }
        let cause = if self.is_broadcast() {
            self.why_it_was_broadcast()
        } else if self.join.is_some() && self.is_spread() {
            let workers = count_workers(self.explainer.properties.worker_count);
            format!("The build side is too large even when split among {workers}.")
        } else {
            what_it_keeps(&self.node.operator).to_owned()
        };
        [cause].into_iter().chain(self.faults_of_statistics()).collect()
    }

    fn is_placed_by_key(&self) -> bool {
        match &self.node.operator {
            Operator::Aggregate(it) => it.step != Step::Partial,
            Operator::TopNRanking(it) => !it.partial,
            Operator::Window(_) | Operator::RowNumber(_) | Operator::MarkDistinct { .. } => true,
            _ => self.join.is_some(),
        }
    }

    fn why_it_was_broadcast(&self) -> String {
        let copied = "every worker holds the whole build side";
        let properties = self.explainer.properties;
        if !self.has_keys() {
            format!("A join with no equality has no key to split by, so {copied}.")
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

    fn faults_of_statistics(&self) -> Vec<String> {
        let (missing, stale): (Vec<_>, Vec<_>) = (self.unanalyzed().into_iter())
            .partition(|table| StatisticsState::of(table) == StatisticsState::Missing);
        let stale = stale.into_iter().map(|table| {
            format!("The statistics of {table} are {}.", StatisticsState::of(table).describe())
        });
        let names = missing.iter().map(|table| &table.name.table).join(", ");
        let missing =
            (!missing.is_empty()).then(|| format!("There are no statistics for {names}."));
        stale.chain(missing).collect()
    }
}

/// How unevenly the workers hold what this node of `plan` keeps, and why. Nothing, if it is even.
pub fn skew_of(node: &Plan, plan: &Plan, metrics: &Metrics) -> Vec<String> {
    let ratio = imbalance(&metrics.nodes[&node.id].memory);
    let Some(kept) = node.inputs.last().filter(|_| ratio >= SKEWED) else { return Vec::new() };
    let fault = format!("The keys are skewed: one worker holds {} the mean.", times(ratio));
    [fault].into_iter().chain(hot_keys(&[kept], metrics, &SqlWriter::new(plan))).collect()
}

fn what_it_keeps(operator: &Operator) -> &'static str {
    match operator {
        Operator::Join(_) | Operator::SemiJoin(_) => "A join keeps its whole build side.",
        Operator::Aggregate(it) if it.keys.is_empty() => {
            "An aggregate such as array_agg, or one with DISTINCT, keeps the values it is given."
        }
        Operator::Aggregate(it) if it.step == Step::Partial => {
            "Each worker first groups its own rows, and keeps the groups that it meets."
        }
        Operator::Aggregate(_) => "An aggregation keeps every group until its input ends.",
        Operator::Sort { .. } => "A sort keeps every row. With a LIMIT it keeps only that many.",
        Operator::TopN { .. } | Operator::Limit { .. } => {
            "ORDER BY with LIMIT keeps that many rows on each worker."
        }
        Operator::Window(it) if it.partition.is_empty() => {
            "A window without PARTITION BY keeps every row on one worker."
        }
        Operator::Window(_) => "A window keeps every row until its input ends.",
        Operator::RowNumber(_) => "Numbering rows keeps a counter for every partition.",
        Operator::TopNRanking(_) => "A filter on a rank keeps the first rows of every partition.",
        Operator::MarkDistinct { .. } | Operator::DistinctLimit { .. } => {
            "DISTINCT keeps every value that it has met."
        }
        Operator::Scan(_)
        | Operator::Values { .. }
        | Operator::Filter { .. }
        | Operator::Project(_)
        | Operator::GroupId(_)
        | Operator::Offset(_)
        | Operator::Union { .. }
        | Operator::Unnest(_)
        | Operator::AssignUniqueId(_)
        | Operator::EnforceSingleRow
        | Operator::Exchange(_)
        | Operator::Apply(_)
        | Operator::CorrelatedJoin(_)
        | Operator::SetOperation(_)
        | Operator::Output { .. } => "This step holds the rows that are passing through it.",
    }
}
