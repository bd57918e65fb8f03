//! What is held at once. This follows the order in which `cluster` runs a plan: every build side
//! first, the top join's before the others, and each is freed when its probe has ended.

use hashbrown::HashMap;

use super::Forecast;
use crate::cluster::{WorkerUse, buffered_bytes, can_spill, drivers, while_growing};
use crate::operators::streams;
use crate::plan::{NodeId, Operator, Plan, Step};
use crate::profile::{Load, MemoryUse};

struct Timeline<'a> {
    forecast: &'a Forecast<'a>,
    /// What each node holds now, and whether it may spill that.
    holders: HashMap<NodeId, (Load, bool)>,
    needed: Load,
    pinned: Load,
    /// The node that held the most when the fullest worker was at its peak.
    largest: Option<NodeId>,
}

pub fn memory_use(forecast: &Forecast<'_>) -> MemoryUse {
    let root = forecast.root();
    let (holders, needed, pinned, largest) = Default::default();
    let mut timeline = Timeline { forecast, holders, needed, pinned, largest };
    timeline.start(root);
    timeline.run(root, &[]);
    let is_whole = root.nodes().all(|node| forecast.held(node).total.is_finite());
    MemoryUse {
        needed: timeline.needed,
        pinned: timeline.pinned,
        with_buffers: root.nodes().map(|node| with_buffers(forecast, node)).sum(),
        is_whole,
        holder: root.nodes().position(|node| Some(node.id) == timeline.largest),
        ..MemoryUse::UNKNOWN
    }
}

impl Timeline<'_> {
    /// Makes the tables that the node's rows will be probed against.
    fn start(&mut self, node: &Plan) {
        if is_join(node) {
            self.start(node.build());
            self.run(node.build(), &[node]);
            self.hold(node, self.forecast.held(node));
            self.raise_peaks();
            self.release(node.build());
            self.start(node.probe());
        } else {
            node.inputs.iter().for_each(|input| self.start(input));
        }
    }

    /// Streams the node's rows into the operators above it that are `filling`.
    fn run(&mut self, node: &Plan, filling: &[&Plan]) {
        let with_node = [filling, &[node]].concat();
        match &node.inputs[..] {
            [] => self.charge(filling),
            [probe, _] if is_join(node) => self.run(probe, filling),
            [input] if is_blocking(node) => {
                self.run(input, &[node]);
                self.charge(filling);
            }
            inputs => {
                for input in inputs {
                    self.run(input, &with_node);
                    if node.remote_partitioning().is_some() || inputs.len() > 1 {
                        self.release(input);
                    }
                }
            }
        }
    }

    fn charge(&mut self, filling: &[&Plan]) {
        filling.iter().for_each(|node| self.hold(node, self.forecast.held_while_filling(node)));
        self.raise_peaks();
    }

    /// What is unknown counts for nothing, which leaves a lower bound.
    fn hold(&mut self, node: &Plan, held: Load) {
        if held.total > 0.0 {
            let spills = self.forecast.estimates.properties.spill_enabled && can_spill(node);
            self.holders.insert(node.id, (held, spills));
        }
    }

    fn raise_peaks(&mut self) {
        let raise = |peak: &mut Load, counts: &dyn Fn(bool) -> bool| {
            let mut held: Vec<_> = self.holders.iter().filter(|(_, it)| counts(it.1)).collect();
            // The order of a sum of floats must not depend on the map's.
            held.sort_by(|a, b| a.1.0.most.total_cmp(&b.1.0.most).then(a.0.cmp(b.0)));
            let now = held.iter().fold(Load::default(), |sum, (_, it)| sum + it.0);
            let largest = held.last().filter(|_| now.most > peak.most).map(|(id, _)| **id);
            *peak = Load { total: peak.total.max(now.total), most: peak.most.max(now.most) };
            largest
        };
        let largest = raise(&mut self.needed, &|_| true);
        let largest_pinned = raise(&mut self.pinned, &|may_spill| !may_spill);
        let breaks =
            self.pinned.most > self.forecast.estimates.properties.query_max_memory_per_node as f64;
        self.largest = if breaks { largest_pinned } else { largest }.or(self.largest);
    }

    fn release(&mut self, finished: &Plan) {
        finished.nodes().for_each(|node| _ = self.holders.remove(&node.id));
    }
}

fn is_join(node: &Plan) -> bool {
    matches!(node.operator, Operator::Join(_) | Operator::SemiJoin(_))
}

/// Whether the operators above the node get no row before its input has ended.
fn is_blocking(node: &Plan) -> bool {
    match &node.operator {
        Operator::Aggregate(it) => matches!(it.step, Step::Single | Step::Final) || streams(it),
        Operator::TopNRanking(it) => !it.partial,
        Operator::Sort { .. } | Operator::TopN { .. } | Operator::Window(_) => true,
        _ => false,
    }
}

/// The node's part of the upper figure for the fullest worker.
fn with_buffers(forecast: &Forecast<'_>, node: &Plan) -> f64 {
    let flow = forecast.flow(node);
    let received = flow.load().spread(forecast.bytes(node)).most;
    let senders = node.inputs.iter().map(|input| forecast.flow(input).load());
    let sent = senders
        .fold(Load::default(), |sum, it| sum + it)
        .spread(forecast.bytes(node) / flow.copies)
        .most;
    // A buffer is taken to be full where it is not known how much passes through it.
    let [rows, sent, received] = [flow.load().most, sent, received].map(|it| it.min(1e12) as u64);
    let drivers = drivers(forecast.estimates.properties) as u64;
    let buffers = buffered_bytes(node, WorkerUse { rows, sent, received }, drivers);
    while_growing(node, forecast.held(node).most) + buffers as f64
}
