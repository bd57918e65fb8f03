//! Runs a plan with its memory limits lifted, to measure what it needs.

use std::ops::ControlFlow;

use crate::cluster::{Cluster, Detail, Failure, Metrics, NodeMetrics, are_buffers_full};
use crate::control::Control;
use crate::error::{ErrorKind, Result};
use crate::explain::Explainer;
use crate::functions::state_type;
use crate::plan::{AggregateCall, Operator, Plan, Type};
use crate::profile::Profile;

/// A trial is given up once a table or an operator has given this many rows. That is a few seconds
/// of work, and lets a trial read any table of TPC-H at scale 1.
pub const MOST_TRIED_ROWS: u64 = 20_000_000;

/// The profile of what a plan needs. Its memory is not whole if the run ended too early to tell.
/// Fails only if the user cancels it.
pub fn demand(explainer: Explainer<'_>, control: &Control) -> Result<Profile> {
    let (plan, mut unlimited) = (explainer.plan, explainer.properties.clone());
    (unlimited.query_max_memory, unlimited.query_max_memory_per_node) = (u64::MAX, u64::MAX);
    let is_enough = |metrics: &Metrics| {
        (is_settled(plan, metrics) && are_buffers_full(plan, metrics)) || is_long(plan, metrics)
    };
    let (detail, stop_when) = (Detail::Full, Some(&is_enough as _));
    let cluster = Cluster { properties: &unlimited, control, detail, stop_when };
    control.set_progress(0, 0);
    let run = cluster.run(plan, &mut |_| Ok(ControlFlow::Continue(())));
    let is_whole = match run.failure {
        Some(Failure::Other(error)) if error.kind == ErrorKind::UserCanceled => return Err(error),
        Some(_) => false,
        None => is_settled(plan, &run.metrics) || !is_long(plan, &run.metrics),
    };
    let mut profile = explainer.measured(&run.metrics)?;
    (profile.memory.is_whole, profile.was_cut_short) = (is_whole, true);
    Ok(profile)
}

fn total_rows(node: &NodeMetrics) -> u64 {
    node.rows.iter().sum()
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
