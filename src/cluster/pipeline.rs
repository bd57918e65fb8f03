//! A chain of operators, with tasks on each of its workers to run it.
//!
//! A stage has a pipeline for each of its joins' build sides, and one for the rest. Making one runs
//! nothing: [`Pipeline::start`] runs the builds that it depends on, and only then makes its operators.

use std::mem;
use std::ops::Range;
use std::time::Duration;

use rayon::prelude::*;

use super::fused::Fusion;
use super::lanes::{Dealer, MAX_JOBS};
use super::ledger::{Failure, Ledger};
use super::local_exchange::LocalExchange;
use super::sender::OutputBuffer;
use super::shares::Shares;
use super::source::{PipelineSource, Started};
use super::task::{Budget, Link, Task, TaskState};
use super::{Detail, DynamicFilterMetrics};
use crate::batch::{BATCH_ROWS, Batch};
use crate::error::Result;
use crate::operators::{Processor, positions, types_of};
use crate::plan::{NodeId, Plan, Split, Symbol};

/// A job's budget for one wave. Its output waits in memory, and should still be in the cache
/// when the receivers run. So up to four of a worker's lanes share the bytes.
const WAVE: Budget = Budget { work: 128 * BATCH_ROWS, output_bytes: 768 << 10 };

/// With many workers a wave is longer, so that each receiver gets a batch worth its overhead.
const WAVE_BYTES_PER_WORKER: u64 = 2 << 10;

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

    /// Runs the build sides, here and upstream, and readies the tasks. The top join's build comes
    /// first, since the scans of all the others may use its dynamic filters.
    pub fn start(&mut self, ledger: &mut Ledger<'_>) -> Result<(), Failure> {
        while let Some(mut build) = self.builds.pop() {
            build.start(ledger)?;
            while build.next_outputs(ledger)?.is_some() {}
        }
        let (node, lanes) = (self.source_node, self.lanes);
        let (splits, receivers) = (self.splits.max(lanes), self.receivers());
        let by_runs = self.is_row_wise && !self.tells_workers_apart && self.workers > MAX_JOBS;
        let Started { splits: input, shares } =
            self.source.start(node, self.placement, splits, receivers, by_runs, ledger)?;
        if matches!(self.source, PipelineSource::Table { .. }) {
            ledger.node(self.source_node.id).splits = self.workers * self.splits;
        }
        let links = self.owners.len();
        self.tasks = match shares {
            Some(runs) => {
                runs.iter().map(|it| Task::new(links, Some(Shares::new(it, links)))).collect()
            }
            None => (0..self.workers * lanes).map(|_| Task::new(links, None)).collect(),
        };
        let tasks = self.tasks.len();
        let start = Start { detail: ledger.detail, lanes, tasks, drivers_per_lane: splits / lanes };
        for prepare in mem::take(&mut self.operators) {
            let make = prepare.map(|prepare| prepare(start)).transpose()?;
            for (number, task) in self.tasks.iter_mut().enumerate() {
                task.links.push(Link::new(make.as_ref().map(|make| make(number)).transpose()?));
            }
        }
        self.dealer = Dealer::new(self.workers, lanes / receivers);
        if let Some(splits) = input {
            self.feed(splits, true);
        }
        Ok(())
    }

    /// The next batches of output, each with its worker; none at the end.
    pub fn next_outputs(
        &mut self,
        ledger: &mut Ledger<'_>,
    ) -> Result<Option<Vec<(usize, Batch)>>, Failure> {
        let mut buffers = vec![Vec::new(); self.jobs()];
        while buffers.iter().all(Vec::is_empty) {
            if !self.advance(&mut buffers, ledger)? {
                return Ok(None);
            }
        }
        Ok(Some(buffers.into_iter().flatten().collect()))
    }

    /// Runs one wave, with a buffer for each job. False if the pipeline had ended.
    pub fn advance(
        &mut self,
        buffers: &mut [impl OutputBuffer],
        ledger: &mut Ledger<'_>,
    ) -> Result<bool, Failure> {
        if self.tasks.iter().all(|task| task.state == TaskState::Done) {
            self.release(ledger);
            return Ok(false);
        }
        if self.tasks.iter().all(|task| task.state != TaskState::Runnable) {
            let splits =
                self.source.next_splits(self.tasks.len() / self.lanes, self.receivers(), ledger)?;
            let is_last = splits.is_none();
            self.feed(splits.unwrap_or_default(), is_last);
        }
        self.run_wave(buffers.iter_mut().map(|buffer| buffer as _).collect(), ledger)?;
        Ok(true)
    }

    fn run_wave(
        &mut self,
        buffers: Vec<&mut dyn OutputBuffer>,
        ledger: &mut Ledger<'_>,
    ) -> Result<(), Failure> {
        let (control, detail, lanes) = (ledger.control, ledger.detail, self.lanes);
        let output_bytes = WAVE.output_bytes / lanes.min(4) as u64;
        let output_bytes = output_bytes.max(WAVE_BYTES_PER_WORKER * ledger.workers() as u64);
        let work = self.wave_work;
        self.wave_work = WAVE.work.min(2 * self.wave_work);

        let (workers, count) = (self.workers, self.tasks.len());
        let mut rest = self.tasks.as_mut_slice();
        let jobs = runs_of(count).into_iter().zip(buffers).map(|(numbers, buffer)| {
            let tasks = rest.split_off_mut(..numbers.len()).unwrap_or_default();
            (numbers, tasks, buffer)
        });
        let jobs: Vec<_> = jobs
            .filter(|(_, tasks, _)| tasks.iter().any(|task| task.state == TaskState::Runnable))
            .collect();
        let outcomes: Vec<Result<()>> = jobs
            .into_par_iter()
            .with_max_len(1)
            .map(|(numbers, tasks, buffer)| {
                let mut budget =
                    Budget { work, output_bytes: output_bytes.max(buffer.wanted_bytes()) };
                for (number, task) in numbers.zip(tasks) {
                    let worker = part_of(workers, number, count).start;
                    let mut output = |batch| buffer.accept(worker, batch, control);
                    task.run(&mut budget, control, detail, &mut output)?;
                }
                buffer.flush(control)
            })
            .collect();
        self.report(ledger);
        ledger.check()?;
        Ok(outcomes.into_iter().collect::<Result<()>>()?)
    }

    /// Gives the tasks each worker's splits. With `is_last`, the input ends with them.
    fn feed(&mut self, splits: Vec<Vec<Split>>, is_last: bool) {
        let hands = self.dealer.deal(splits).into_iter().chain(std::iter::repeat_with(Vec::new));
        let is_other_done = |(number, task): (usize, &Task)| {
            number % self.lanes == 0 || task.state == TaskState::Done
        };
        let waits = self.first_lane_ends_last && !self.tasks.iter().enumerate().all(is_other_done);
        for (number, (task, splits)) in self.tasks.iter_mut().zip(hands).enumerate() {
            task.feed(splits, is_last && !(waits && number % self.lanes == 0));
        }
    }

    /// Copies the tasks' counts into the ledger.
    fn report(&mut self, ledger: &mut Ledger<'_>) {
        if let PipelineSource::Table { rows_read, .. } = &mut self.source {
            let total = self.tasks.iter().map(|task| task.links[0].tally.rows).sum();
            ledger.control.finish_work(total - mem::replace(rows_read, total));
        }
        let copies = if self.placement == Placement::Replicated { ledger.workers() } else { 1 };
        for (level, &(id, role)) in self.owners.iter().enumerate() {
            let links = self.tasks.iter_mut().map(|task| &mut task.links[level]);
            ledger.node(id).cpu +=
                links.map(|link| mem::take(&mut link.tally.cpu)).sum::<Duration>();
            let by_worker = |figure: fn(&Link) -> u64| {
                let sum =
                    move |tasks: &[Task]| tasks.iter().map(|it| figure(&it.links[level])).sum();
                let sums = self.tasks.chunks(self.lanes).map(sum);
                sums.flat_map(move |sum: u64| std::iter::repeat_n(sum, copies))
            };
            let held = |link: &Link| link.processor.as_ref().map_or(0, |it| it.peak_bytes());
            ledger.charge(id, by_worker(held));
            if role == LinkRole::Output {
                let node = ledger.node(id);
                let shares = self.tasks.iter().flat_map(|task| {
                    task.shares.iter().flat_map(|it| it.rows(level, task.links[level].tally.rows))
                });
                // Where there are shares, they fill the list.
                let rows = shares.chain(by_worker(|it| it.tally.rows));
                node.rows.iter_mut().zip(rows).for_each(|(a, b)| *a = b);
                node.bytes = by_worker(|link| link.tally.bytes).sum();
                let processors =
                    self.tasks.iter().filter_map(|it| it.links[level].processor.as_ref());
                node.dynamic_filters = add_up(processors.map(|it| it.dynamic_filters()));
            }
        }
    }

    /// Frees what this pipeline holds, and what a LIMIT has left unfinished upstream of it.
    fn release(&mut self, ledger: &mut Ledger<'_>) {
        self.holders.iter().for_each(|id| ledger.release(*id));
        self.tasks.iter_mut().for_each(|task| task.links.truncate(1));
        self.source.upstream().for_each(|pipeline| pipeline.release(ledger));
        self.source = PipelineSource::Values(&[]);
    }
}

/// What each dynamic filter did in all tasks together.
fn add_up<'m>(
    mut tasks: impl Iterator<Item = Vec<&'m DynamicFilterMetrics>>,
) -> Vec<DynamicFilterMetrics> {
    let mut totals: Vec<_> = tasks.next().into_iter().flatten().cloned().collect();
    for filters in tasks {
        for (total, filter) in totals.iter_mut().zip(filters) {
            total.applied = total.applied.max(filter.applied);
            total.tested += filter.tested;
            total.removed += filter.removed;
            total.missed += filter.missed;
        }
    }
    totals
}
