//! The upper figure of a worker's memory: its operators, and the buffers between them.
//!
//! How full Trino's buffers get depends on timing, so they are not simulated. Each is taken to fill
//! as far as its limit, or the bytes that passed through it, allow.

use super::{Metrics, Traffic};
use crate::plan::{Operator, Partitioning, Plan};
use crate::stages::StageGraph;

/// Where a task keeps the pages that have not been fetched: `sink.max-buffer-size`.
const OUTPUT_BUFFER: u64 = 32 << 20;
/// The same for a broadcast, whose pages are kept once for all: `sink.max-broadcast-buffer-size`.
const BROADCAST_BUFFER: u64 = 200 << 20;
/// Where a task keeps the pages that it has fetched and not yet read: `exchange.max-buffer-size`.
const EXCHANGE_BUFFER: u64 = 32 << 20;
/// What a page may grow to while a driver fills it.
const PAGE: u64 = 1 << 20;
/// The width allowed for a string that a scan reads, whose size is not measured.
const LONG_TEXT: u64 = 128;

/// What passes through one node on one worker.
#[derive(Clone, Copy)]
pub struct WorkerUse {
    pub rows: u64,
    /// For a remote exchange, the bytes that the worker sends, counting a broadcast once.
    pub sent: u64,
    pub received: u64,
}

/// The most that each worker could have held. All stages count as running at once, as in Trino.
pub fn peaks_with_buffers(graph: &StageGraph<'_>, drivers: usize, metrics: &Metrics) -> Vec<u64> {
    let mut peaks = vec![0; metrics.workers];
    for node in graph.stages[0].root.nodes() {
        let measured = &metrics.nodes[&node.id];
        let workers = if graph.is_single_node(node) { 1 } else { metrics.workers };
        for (worker, peak) in peaks[..workers].iter_mut().enumerate() {
            *peak += while_growing(node, measured.memory[worker] as f64) as u64
                + working_bytes(node, measured.rows[worker], drivers as u64);
        }
        if let Some(traffic) = &measured.traffic {
            add_exchange(&mut peaks, node, traffic, drivers as u64);
        }
    }
    peaks
}

/// Whether more rows of the probe sides could no longer raise the figure, once the builds have ended.
pub fn are_buffers_full(node: &Plan, metrics: &Metrics) -> bool {
    let sent = metrics.nodes[&node.id].traffic.as_ref().map_or(0, Traffic::bytes);
    let streaming = match node.operator {
        Operator::Join(_) | Operator::SemiJoin(_) => &node.inputs[..1],
        _ => &node.inputs[..],
    };
    // Nothing has passed an exchange above a total, and next to nothing will. Elsewhere the workers
    // need twice their buffers on average, so that the emptier ones have filled theirs too.
    (sent == 0 || sent >= 2 * OUTPUT_BUFFER * metrics.workers as u64)
        && streaming.iter().all(|input| are_buffers_full(input, metrics))
}

/// What a worker may hold for a node beside the operator's own memory.
pub fn buffered_bytes(node: &Plan, usage: WorkerUse, drivers: u64) -> u64 {
    working_bytes(node, usage.rows, drivers)
        + sender_bytes(node, usage.sent, drivers)
        + receiver_bytes(node, usage.received)
}

/// A grouping table that doubles holds its old arrays too for a moment, and a list of rows grows
/// ahead of them.
pub fn while_growing(node: &Plan, held: f64) -> f64 {
    match node.operator {
        Operator::Join(_) | Operator::SemiJoin(_) => held + (held / 10.0).floor(),
        _ => held + (held / 2.0).floor(),
    }
}

/// What the drivers of a node hold that does not grow with a large input.
fn working_bytes(node: &Plan, rows: u64, drivers: u64) -> u64 {
    match &node.operator {
        // The page that is being read, and the one that a filter or a projection makes of it.
        Operator::Scan(_) => {
            let widths = node.outputs.iter().map(|it| it.ty().fixed_width().unwrap_or(LONG_TEXT));
            2 * pages(rows * widths.sum::<u64>(), drivers)
        }
        // A hash table starts with room for 10,000 entries.
        Operator::Aggregate(aggregate) if aggregate.keys.is_empty() => 0,
        Operator::Aggregate(_)
        | Operator::MarkDistinct { .. }
        | Operator::RowNumber(_)
        | Operator::TopNRanking(_) => drivers * PAGE / 2,
        Operator::Join(_) | Operator::SemiJoin(_) => drivers * PAGE / 8,
        _ => 0,
    }
}

/// The page that each driver is filling with some of these bytes. It has room to spare.
fn pages(bytes: u64, drivers: u64) -> u64 {
    (2 * bytes + drivers * PAGE / 16).min(drivers * PAGE)
}

fn add_exchange(peaks: &mut [u64], node: &Plan, traffic: &Traffic, drivers: u64) {
    let is_broadcast = node.remote_partitioning() == Some(&Partitioning::Broadcast);
    for (senders, flows) in traffic.senders.iter().zip(&traffic.flows) {
        let sent = if is_broadcast { flows[0] } else { flows.iter().sum() };
        let buffered = sender_bytes(node, sent / senders.len() as u64, drivers);
        peaks[senders.clone()].iter_mut().for_each(|peak| *peak += buffered);
    }
    for (worker, peak) in peaks.iter_mut().enumerate() {
        *peak += receiver_bytes(node, traffic.flows.iter().map(|flows| flows[worker]).sum());
    }
}

fn sender_bytes(node: &Plan, sent: u64, drivers: u64) -> u64 {
    let stages = node.inputs.len() as u64;
    match node.remote_partitioning() {
        None => 0,
        Some(Partitioning::Broadcast) => sent.min(stages * BROADCAST_BUFFER),
        Some(Partitioning::Single | Partitioning::Merge(_)) => sent.min(stages * OUTPUT_BUFFER),
        // Each driver also fills a page for the rows that it routes.
        Some(
            Partitioning::RoundRobin | Partitioning::Hash { .. } | Partitioning::Connector { .. },
        ) => sent.min(stages * OUTPUT_BUFFER) + pages(sent, stages * drivers),
    }
}

fn receiver_bytes(node: &Plan, received: u64) -> u64 {
    match node.remote_partitioning() {
        // A broadcast feeds a build, whose table takes the pages as they come and is counted already.
        None | Some(Partitioning::Broadcast) => 0,
        Some(_) => received.min(EXCHANGE_BUFFER),
    }
}
