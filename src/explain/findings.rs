//! What EXPLAIN ANALYZE warns of: estimates that were far off, and skewed joins.

use hashbrown::HashSet;
use itertools::Itertools;

use super::Explainer;
use super::analyze::total_rows;
use super::joins::JoinView;
use super::layout::{clip, times};
use super::skew::{SKEWED, hot_keys, imbalance};
use super::sql_text::SqlWriter;
use super::tables::{StatisticsState, brief_names, count_rows, sql_name};
use crate::cluster::Metrics;
use crate::cost::Estimator;
use crate::plan::{Expr, NodeId, Operator, Plan, Step};
use crate::units::format_count;

/// An estimate is flagged when it is this many times too high or too low.
const FAR_OFF: f64 = 10.0;
/// A few rows never spread evenly, so skew counts only from this many rows above the mean.
const SKEWED_ROWS: f64 = 100.0;

pub struct Finding {
    /// The line at the node.
    pub flag: String,
    /// A label and paragraphs for the summary. A fault that is only passed on from below has none.
    pub summary: Option<(&'static str, Vec<String>)>,
}

pub type Findings = Vec<(NodeId, Finding)>;

struct Inspector<'a> {
    estimator: Estimator<'a>,
    metrics: &'a Metrics,
    sql: &'a SqlWriter,
    findings: Findings,
}

impl Explainer<'_> {
    pub(super) fn findings(self, metrics: &Metrics, sql: &SqlWriter) -> Findings {
        let estimator = Estimator::new(self.properties);
        let mut inspector = Inspector { estimator, metrics, sql, findings: Vec::new() };
        inspector.check_estimates(self.plan, false);
        for join in JoinView::all(self.plan) {
            let skew = inspector.skew(&join);
            inspector.findings.extend(skew.map(|finding| (join.node.id, finding)));
        }
        inspector.findings
    }
}

impl Inspector<'_> {
    /// Whether an estimate was far off here or below. With `cut_short`, a limit above may have
    /// stopped the node before it had given all its rows.
    fn check_estimates(&mut self, node: &Plan, cut_short: bool) -> bool {
        let mut inherited = false;
        for (index, input) in node.inputs.iter().enumerate() {
            let cut_short = match &node.operator {
                Operator::Limit { .. } | Operator::DistinctLimit { .. } => true,
                Operator::RowNumber(it) if it.partition.is_empty() && it.max_rows.is_some() => true,
                operator if reads_whole_input(operator, index) => false,
                // A probe need not be read when the build is empty.
                Operator::Join(_) => cut_short || self.rows(node.build()) == 0.0,
                _ => cut_short,
            };
            inherited |= self.check_estimates(input, cut_short);
        }
        let Some(subject) = self.subject(node) else { return inherited };
        let (estimate, actual) = (self.estimator.estimate(node).rows, self.rows(node));
        if estimate.is_nan() {
            return inherited;
        }
        let ratio = actual.max(1.0) / estimate.max(1.0);
        let gap = if ratio >= FAR_OFF {
            format!("{} too low", times(ratio))
        } else if ratio <= 1.0 / FAR_OFF && !cut_short && !self.is_dynamically_filtered(node) {
            format!("{} too high", times(1.0 / ratio))
        } else {
            return inherited;
        };
        let gap = if actual < 1.0 || estimate < 0.5 { "far off".to_owned() } else { gap };
        let figures = format!("{} expected, {} found", count_rows(estimate), format_count(actual));
        let summary = (!inherited).then(|| {
            let fault = format!("The estimate for {subject} is {gap}: {figures}.");
            ("Estimate", [fault].into_iter().chain(self.stale_tables(node)).collect())
        });
        let flag = format!("The estimate is {gap}: {figures}");
        self.findings.push((node.id, Finding { flag, summary }));
        true
    }

    fn rows(&self, node: &Plan) -> f64 {
        total_rows(&self.metrics.nodes[&node.id]) as f64
    }

    /// How to speak of a node whose estimate says something of its own.
    fn subject(&self, node: &Plan) -> Option<String> {
        Some(match &node.operator {
            Operator::Scan(scan) => scan.table.name.table.clone(),
            Operator::Filter { predicate, .. } if *predicate != Expr::TRUE => {
                format!("the filter {}", clip(&self.sql.expr(predicate), 120))
            }
            Operator::Join(_) => format!("the join {}", JoinView::of(node)?.sides()),
            Operator::Aggregate(it) if it.step != Step::Partial => {
                format!("the grouping of {}", brief_names(node))
            }
            _ => return None,
        })
    }

    /// Whether a dynamic filter has removed some of the node's rows, which no estimate allows for.
    fn is_dynamically_filtered(&self, node: &Plan) -> bool {
        let mut published = HashSet::new();
        node.nodes().any(|below| {
            // A join's own filter drops only rows that it would not match. But a cross join matches
            // all, and its filter comes from a condition above it.
            if let Operator::Join(join) = &below.operator
                && !(join.criteria.is_empty() && join.filter.is_none())
            {
                published.extend(join.dynamic_filters.iter().map(|(id, _)| *id));
            }
            let mut applied = self.metrics.nodes[&below.id].dynamic_filters.iter();
            applied.any(|filter| filter.removed > 0 && !published.contains(&filter.id))
        })
    }

    fn stale_tables(&self, node: &Plan) -> Vec<String> {
        let stale = node.tables().unique().filter_map(|table| {
            let is_stale = matches!(StatisticsState::of(table), StatisticsState::Stale { .. });
            is_stale.then(|| {
                format!(
                    "The statistics of {} are stale. Run ANALYZE {};",
                    table.name.table,
                    sql_name(&table.name)
                )
            })
        });
        stale.collect()
    }

    fn skew(&self, join: &JoinView) -> Option<Finding> {
        let rows = join.input_rows(self.metrics);
        let ratio = imbalance(&rows);
        let busiest = rows.len() - 1 - rows.iter().rev().position_max()?;
        let most = rows[busiest] as f64;
        if join.node.is_single_node() || ratio < SKEWED || most - most / ratio < SKEWED_ROWS {
            return None;
        }
        let fault = format!("worker {} took {} the mean input", busiest + 1, times(ratio));
        let mut paragraphs = vec![format!("In {}, {fault}: {}.", join.sides(), count_rows(most))];
        paragraphs.extend(hot_keys(&[join.probe, join.build], self.metrics, self.sql));
        Some(Finding { flag: format!("Skewed: {fault}"), summary: Some(("Skew", paragraphs)) })
    }
}

/// Whether the operator takes in all of this input before it gives a row.
fn reads_whole_input(operator: &Operator, input: usize) -> bool {
    match operator {
        Operator::Aggregate(aggregate) => aggregate.step != Step::Partial,
        Operator::Join(_) | Operator::SemiJoin(_) => input == 1,
        Operator::Sort { .. }
        | Operator::TopN { .. }
        | Operator::Window(_)
        | Operator::TopNRanking(_)
        | Operator::EnforceSingleRow => true,
        Operator::Scan(_)
        | Operator::Values { .. }
        | Operator::Filter { .. }
        | Operator::Project(_)
        | Operator::GroupId(_)
        | Operator::RowNumber(_)
        | Operator::Limit { .. }
        | Operator::DistinctLimit { .. }
        | Operator::Offset(_)
        | Operator::Union { .. }
        | Operator::Unnest(_)
        | Operator::AssignUniqueId(_)
        | Operator::MarkDistinct { .. }
        | Operator::Exchange(_)
        | Operator::Apply(_)
        | Operator::CorrelatedJoin(_)
        | Operator::SetOperation(_)
        | Operator::Output { .. } => false,
    }
}
