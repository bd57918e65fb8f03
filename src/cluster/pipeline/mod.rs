//! A chain of operators, with tasks on each of its workers to run it.
//!
//! A stage has a pipeline for each of its joins' build sides, and one for the rest. Making one runs
//! nothing: [`Pipeline::start`] runs the builds that it depends on, and only then makes its operators.

mod waves;

use std::mem;
use std::ops::Range;

use super::Detail;
use super::fused::Fusion;
use super::lanes::{Dealer, MAX_JOBS};
use super::local_exchange::LocalExchange;
use super::source::PipelineSource;
use super::task::Task;
use crate::batch::BATCH_ROWS;
use crate::error::Result;
use crate::operators::{Processor, positions, types_of};
use crate::plan::{NodeId, Plan, Symbol};
use waves::WAVE;

/// Where a pipeline's tasks run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    EveryWorker,
    FirstWorker,
    /// Every worker has the same rows, so one task stands for them all.
    Replicated,
}

impl Placement {
    pub fn tasks(self, workers: usize) -> usize {
        if self == Self::EveryWorker { workers } else { 1 }
    }
}

/// What a link of every task does for its plan node.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LinkRole {
    /// The link's output is the node's. The node's memory is freed with this pipeline.
    Output,
    /// It does part of the node's work, and another link gives the node's output.
    Helper,
}

/// What is known when a pipeline starts.
#[derive(Clone, Copy)]
pub struct Start {
    pub detail: Detail,
    /// The tasks are numbered worker by worker, with this many for each.
    pub lanes: usize,
    pub tasks: usize,
    /// The drivers of a lane that must be told apart, because each has a partial operator.
    pub drivers_per_lane: usize,
}

/// Makes an operator for the task of this number.
pub type MakeProcessor<'a> = Box<dyn Fn(usize) -> Result<Box<dyn Processor>> + 'a>;

/// Does what all tasks have in common.
type Prepare<'a> = Box<dyn FnOnce(Start) -> Result<MakeProcessor<'a>> + 'a>;

fn copies_of<'a>(it: impl Processor + Clone + 'static) -> MakeProcessor<'a> {
    Box::new(move |_| Ok(Box::new(it.clone())))
}

pub struct Pipeline<'a> {
    pub layout: Vec<Symbol>,
    pub placement: Placement,
    /// How many workers have tasks.
    pub workers: usize,
    /// How many threads a Trino worker would run the end of the chain on.
    pub drivers: usize,
    /// Into how many splits Trino would have to cut a worker's share of a table.
    splits: usize,
    /// The lanes that its rows are enough for, and those that its operators allow.
    pub useful_lanes: usize,
    lanes: usize,
    /// Whether the source gives each lane its own keys. If not, the lanes take turns.
    is_keyed: bool,
    /// Whether a worker's first lane must see the end of its input after the others have ended.
    first_lane_ends_last: bool,
    /// Whether its operators only filter and project, and whether its output must say which worker
    /// it is from. Together they tell whether one task can stand for a run of workers.
    is_row_wise: bool,
    tells_workers_apart: bool,
    source_node: &'a Plan,
    source: PipelineSource<'a>,
    /// The build sides of its joins, the lowest join's first.
    builds: Vec<Self>,
    /// For each link after the first. None where rows pass unchanged.
    operators: Vec<Option<Prepare<'a>>>,
    /// The node of each link, from the source on.
    owners: Vec<(NodeId, LinkRole)>,
    /// The nodes whose memory is freed when it ends.
    holders: Vec<NodeId>,
    tasks: Vec<Task>,
    dealer: Dealer,
    /// The first waves are short, so that a LIMIT or a failure stops the query early.
    wave_work: usize,
}

/// Neighbouring workers, or tasks, that make one job for the host's threads, with one buffer at an
/// exchange. A buffer for each pair of workers would be a million at 1000 workers.
pub fn runs_of(count: usize) -> Vec<Range<usize>> {
    let runs = count.min(MAX_JOBS);
    (0..runs).map(|run| part_of(count, run, runs)).collect()
}

pub fn part_of(count: usize, part: usize, parts: usize) -> Range<usize> {
    part * count / parts..(part + 1) * count / parts
}

impl<'a> Pipeline<'a> {
    /// A pipeline that begins with the output of `node`.
    pub fn new(
        node: &'a Plan,
        mut source: PipelineSource<'a>,
        placement: Placement,
        workers: usize,
        drivers: usize,
    ) -> Self {
        let useful_lanes = source.useful_lanes(workers);
        let is_fused = matches!(&source, PipelineSource::Exchange(it) if it.fusion.is_some());
        Self {
            layout: node.outputs.clone(),
            placement,
            workers: placement.tasks(workers),
            drivers,
            splits: 1,
            useful_lanes,
            // The rows of a single node may be in an order that has to be kept.
            lanes: if placement == Placement::EveryWorker && !is_fused { useful_lanes } else { 1 },
            is_keyed: false,
            first_lane_ends_last: false,
            is_row_wise: true,
            tells_workers_apart: true,
            source_node: node,
            source,
            builds: Vec::new(),
            operators: Vec::new(),
            owners: vec![(node.id, LinkRole::Output)],
            holders: vec![node.id],
            tasks: Vec::new(),
            dealer: Dealer::new(0, 1),
            wave_work: 4 * BATCH_ROWS,
        }
    }

    /// Adds an operator. When the pipeline starts, `prepare` does what all tasks have in common.
    pub fn add(
        &mut self,
        node: &Plan,
        role: LinkRole,
        prepare: impl FnOnce(Start) -> Result<MakeProcessor<'a>> + 'a,
    ) {
        self.is_row_wise = false;
        self.link(node, role, Some(Box::new(prepare)));
    }

    /// Adds a filter or a projection, which is made when the pipeline starts and then copied.
    pub fn add_row_wise<P: Processor + Clone + 'static>(
        &mut self,
        node: &Plan,
        role: LinkRole,
        make: impl FnOnce(Start) -> Result<P> + 'a,
    ) {
        self.link(node, role, Some(Box::new(|start| Ok(copies_of(make(start)?)))));
    }

    /// Adds a copy of an operator for each task.
    pub fn add_copies(
        &mut self,
        node: &Plan,
        role: LinkRole,
        it: impl Processor + Clone + 'static,
    ) {
        self.add(node, role, |_| Ok(copies_of(it)));
    }

    /// Adds a node that does nothing to the rows, so that they are counted for it.
    pub fn pass(&mut self, node: &Plan) {
        self.link(node, LinkRole::Output, None);
    }

    fn link(&mut self, node: &Plan, role: LinkRole, operator: Option<Prepare<'a>>) {
        self.owners.push((node.id, role));
        self.holders.extend((role == LinkRole::Output).then_some(node.id));
        self.operators.push(operator);
    }

    /// Says that the node's output is that of a link still to be added.
    pub fn demote_last(&mut self) {
        if let Some((_, role)) = self.owners.last_mut() {
            *role = LinkRole::Helper;
        }
    }

    /// Makes the pipeline wait for a join's build side, which must end in its builder.
    pub fn depend_on(&mut self, join: &Plan, build: Self) {
        self.builds.push(build);
        self.holders.push(join.id);
    }

    /// Says that it ends in an exchange, which need not know a row's sender but only its run.
    pub fn mix_workers(&mut self) {
        self.tells_workers_apart = false;
    }

    /// Gives the rows of its exchange, and the counting of them, to a fused join. Its tasks get none.
    pub fn hand_over(&mut self, fusion: Fusion<'a>) {
        let PipelineSource::Exchange(shuffle) = &mut self.source else {
            unreachable!("a fused join's sides are exchanges")
        };
        shuffle.fusion = Some(fusion);
        self.owners.iter_mut().for_each(|(_, role)| *role = LinkRole::Helper);
        self.lanes = 1;
        self.mix_workers();
    }

    /// Says that an operator follows of which a worker has one.
    pub fn keep_one_lane(&mut self) {
        if self.is_keyed {
            self.gather_lanes();
        }
        (self.lanes, self.is_row_wise) = (1, false);
    }

    /// Like [`Self::keep_one_lane`], for an operator that reads all its input. Work before it keeps
    /// its lanes, in a pipeline of its own that feeds this one.
    pub fn gather_lanes(&mut self) {
        let generates =
            matches!(self.source, PipelineSource::Table { table, .. } if table.is_generated());
        if self.lanes > 1 && (generates || self.has_operators()) {
            self.source = PipelineSource::Union([self.cut()].into());
        }
        self.lanes = 1;
    }

    /// Says that an operator follows that must see all rows of a key together.
    pub fn share_by_key(&mut self, keys: &[Symbol]) -> Result<()> {
        if keys.is_empty() || self.placement != Placement::EveryWorker || self.useful_lanes == 1 {
            self.gather_lanes();
            return Ok(());
        }
        let columns = positions(&self.layout, keys)?;
        let is_routed = !self.has_operators()
            && matches!(&self.source, PipelineSource::Exchange(it) if it.routes_within(&columns));
        if !is_routed {
            let exchange = LocalExchange::new(self.cut(), columns, types_of(keys));
            self.source = PipelineSource::Local(exchange);
        }
        (self.lanes, self.is_keyed) = (self.useful_lanes, true);
        Ok(())
    }

    /// Says that an operator follows whose first lane needs what the others have done.
    pub fn end_first_lane_last(&mut self) {
        self.first_lane_ends_last = true;
    }

    fn has_operators(&self) -> bool {
        self.operators.iter().any(Option::is_some)
    }

    /// Gives the pipeline so far, and leaves in its place one that is to be fed by it.
    fn cut(&mut self) -> Self {
        let nothing = PipelineSource::Values(&[]);
        let blank = Self::new(self.source_node, nothing, self.placement, self.workers, 1);
        let mut earlier = mem::replace(self, blank);
        self.layout.clone_from(&earlier.layout);
        (self.drivers, self.useful_lanes) = (earlier.drivers, earlier.useful_lanes);
        self.holders = mem::take(&mut earlier.holders);
        self.demote_last();
        earlier
    }

    /// How many parts of a worker's rows the source must tell apart.
    fn receivers(&self) -> usize {
        if self.is_keyed { self.lanes } else { 1 }
    }

    /// Says that an operator follows of which each driver has one, and gives their number.
    pub fn split_by_driver(&mut self) -> usize {
        self.splits = self.splits.max(self.drivers);
        self.lanes = self.lanes.min(self.drivers);
        // It holds its rows back, so a short wave would stop nothing early.
        self.wave_work = WAVE.work;
        self.drivers
    }

    /// How many jobs a wave has.
    pub fn jobs(&self) -> usize {
        MAX_JOBS.min(self.workers * self.lanes)
    }
}
