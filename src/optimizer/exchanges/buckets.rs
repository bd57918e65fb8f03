//! Reads a bucketed table bucket by bucket where that spares an exchange above it.
//!
//! ```text
//! InnerJoin[a.k = b.k]            InnerJoin[a.k = b.k]
//!   Exchange[a.k]          =>       a, in 8 buckets of k
//!     a                             b, in 8 buckets of k
//!   Exchange[b.k]
//!     b
//! ```
//!
//! A bucket is one worker's, so the scan is less even than it would be otherwise. That is why
//! Trino does this only for a node that asks, and never for the probe side of a broadcast join.

use super::layout::{NodePartitioning, Scheme};
use super::preference::Preference;
use super::remote::Placed;
use crate::plan::{Operator, Partitioning, PartitioningHandle, Plan, Scan, assigned};
use crate::properties::Properties;

/// The scan in buckets that suit `wanted`, if its table has them. Any other node stays as it is.
pub fn scan_in_buckets(plan: &Plan, wanted: &Preference, properties: &Properties) -> Plan {
    let bucketed = || {
        let Operator::Scan(scan) = &plan.operator else { return None };
        let like = match wanted {
            Preference::Placed(NodePartitioning {
                scheme: Scheme::Connector(handle),
                arguments,
                ..
            }) if arguments.len() == wanted.keys().len() => Some(handle),
            Preference::PartitionedOn { keys, .. } if !keys.is_empty() => None,
            _ => return None,
        };
        let keys = wanted.keys();
        let columns = keys.iter().map(|key| assigned(&scan.columns, key).copied());
        let table = scan.table.in_buckets(&columns.collect::<Option<Vec<_>>>()?, like)?;
        // With too few buckets, most workers would stand idle.
        let buckets = table.partitioning()?.handle.function().count();
        let for_each_worker =
            buckets.map_or(1.0, |it| f64::from(it) / properties.costed_workers() as f64);
        (properties.use_table_scan_node_partitioning
            && for_each_worker >= properties.table_scan_node_partitioning_min_bucket_to_task_ratio)
            .then(|| {
                plan.with_operator(Operator::Scan(Scan { table: table.into(), ..scan.clone() }))
            })
    };
    bucketed().unwrap_or_else(|| plan.clone())
}

/// If the build side has 8 buckets and the probe side 32, the probe's stage is read as 8 too.
/// `matching` says where the build side must be to meet it.
pub(super) fn in_fewer_buckets(
    mut probe: Placed,
    mut matching: NodePartitioning,
    build: &Placed,
) -> (Placed, NodePartitioning) {
    if let (Scheme::Connector(many), Some(NodePartitioning { scheme: Scheme::Connector(few), .. })) =
        (&matching.scheme, &build.layout.placement)
        && many.divides(few)
        && let Some(placement) = &mut probe.layout.placement
    {
        probe.plan = reassigned(&probe.plan, many, few);
        placement.scheme = Scheme::Connector(few.clone());
        matching.scheme = placement.scheme.clone();
    }
    (probe, matching)
}

/// Trino's PartitioningHandleReassigner: changes the buckets of every input of one stage.
fn reassigned(plan: &Plan, from: &PartitioningHandle, to: &PartitioningHandle) -> Plan {
    let mut operator = plan.operator.clone();
    match &mut operator {
        Operator::Scan(scan) => {
            let own = scan.table.partitioning().filter(|own| own.handle == *from);
            if let Some(table) = own.and_then(|own| scan.table.in_buckets(&own.columns, Some(to))) {
                scan.table = table.into();
            }
        }
        Operator::Exchange(exchange) if plan.remote_partitioning().is_some() => {
            if let Partitioning::Connector { handle, .. } = &mut exchange.partitioning
                && handle == from
            {
                handle.clone_from(to);
            }
        }
        _ => {
            return plan
                .with_inputs(plan.inputs.iter().map(|it| reassigned(it, from, to)).collect());
        }
    }
    plan.with_operator(operator)
}
