//! Runs a plan with its memory limits lifted, to measure what it needs.

use std::ops::ControlFlow;

use crate::cluster::{Cluster, Detail, Failure, Metrics};
use crate::control::Control;
use crate::error::{ErrorKind, Result};
use crate::explain::analyze::total_rows;
use crate::functions::state_type;
use crate::plan::{AggregateCall, Operator, Plan, Type};
use crate::properties::Properties;
use crate::units::format_bytes;

/// A trial is given up once a table or an operator has given this many rows. That is a few seconds
/// of work, and lets a trial read any table of TPC-H at scale 1.
pub const MOST_TRIED_ROWS: u64 = 20_000_000;

/// What a plan needs.
pub struct Demand {
    pub metrics: Metrics,
    /// If not, the run ended too early to tell, and its figures are lower bounds.
    pub is_exact: bool,
}

impl Demand {
    /// Fails only if the user cancels it.
    pub fn measure(plan: &Plan, properties: &Properties, control: &Control) -> Result<Self> {
        let mut unlimited = properties.clone();
        (unlimited.query_max_memory, unlimited.query_max_memory_per_node) = (u64::MAX, u64::MAX);
        let is_enough = |metrics: &Metrics| is_settled(plan, metrics) || is_long(plan, metrics);
        let (detail, stop_when) = (Detail::Full, Some(&is_enough as _));
        let cluster = Cluster { properties: &unlimited, control, detail, stop_when };
        control.set_progress(0, 0);
        let run = cluster.run(plan, &mut |_| Ok(ControlFlow::Continue(())));
        let is_exact = match run.failure {
            Some(Failure::Other(error)) if error.kind == ErrorKind::UserCanceled => {
                return Err(error);
            }
            Some(_) => false,
            None => is_settled(plan, &run.metrics) || !is_long(plan, &run.metrics),
        };
        Ok(Self { metrics: run.metrics, is_exact })
    }

    /// A remark in brackets, if Trino's buffers could take a worker past this many bytes. How full
    /// they get depends on timing, so what fits here may still fail there.
    pub fn buffers_beyond(&self, bytes: u64) -> String {
        let upper = self.metrics.peak_worker_memory_with_buffers();
        if upper <= bytes {
            return String::new();
        }
        format!(" (Trino's buffers may take a worker to {})", format_bytes(upper as f64))
    }

    /// Each limit that is too low, with the bytes that it would have to allow.
    pub fn broken_limits(&self, limits: &Properties) -> Vec<(&'static str, u64)> {
        let (on_one, on_all) = (self.metrics.peak_worker_memory(), self.metrics.peak_total_memory);
        let needs = [
            ("query_max_memory_per_node", on_one, limits.query_max_memory_per_node),
            ("query_max_memory", on_all, limits.query_max_memory),
        ];
        let broken = needs.into_iter().filter(|(_, needed, limit)| needed > limit);
        broken.map(|(name, needed, _)| (name, needed)).collect()
    }
}

/// Exchanges are left out, because a broadcast counts its rows once for each worker.
pub fn is_long(plan: &Plan, metrics: &Metrics) -> bool {
    let mut nodes = plan.nodes().filter(|node| !matches!(node.operator, Operator::Exchange(_)));
    nodes.any(|node| total_rows(&metrics.nodes[&node.id]) > MOST_TRIED_ROWS)
}

/// Whether no operator can come to hold more. The rest of the input then only streams through, so
/// a trial of the lesson's join need not read its 150 million orders.
fn is_settled(plan: &Plan, metrics: &Metrics) -> bool {
    plan.nodes().all(|node| match &node.operator {
        // A join gives no row before its build is whole.
        Operator::Join(_) | Operator::SemiJoin(_) => total_rows(&metrics.nodes[&node.id]) > 0,
        Operator::Aggregate(it) => {
            it.keys.is_empty() && it.calls.iter().all(|(_, call)| keeps_one_value(call))
        }
        Operator::Window(_)
        | Operator::RowNumber(_)
        | Operator::TopNRanking(_)
        | Operator::Sort { .. }
        | Operator::TopN { .. }
        | Operator::DistinctLimit { .. }
        | Operator::MarkDistinct { .. }
        | Operator::Apply(_)
        | Operator::CorrelatedJoin(_)
        | Operator::SetOperation(_) => false,
        Operator::Limit { pre_sorted, .. } => pre_sorted.is_empty(),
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
        | Operator::Output { .. } => true,
    })
}

/// True of `sum` and `max`, and not of `array_agg` or `count(DISTINCT x)`.
fn keeps_one_value(call: &AggregateCall) -> bool {
    let args: Vec<_> = call.args.iter().map(|arg| arg.ty().clone()).collect();
    let state = state_type(call.function, &args);
    !call.distinct && call.order.is_empty() && !matches!(state, None | Some(Type::Array(_)))
}
