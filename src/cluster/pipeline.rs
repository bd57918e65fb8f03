//! A chain of operators, with a task on each of its workers to run it.
//!
//! A stage has a pipeline for each of its joins' build sides, and one for the rest. Making one runs
//! nothing: [`Pipeline::start`] runs the builds that it depends on, and only then makes its operators.

use std::mem;
use std::ops::Range;

use rayon::prelude::*;

use super::exchange::OutputBuffer;
use super::ledger::{Failure, Ledger};
use super::source::PipelineSource;
use super::task::{Budget, Feed, Link, Task, TaskState};
use super::{Detail, DynamicFilterMetrics};
use crate::batch::{BATCH_ROWS, Batch};
use crate::error::Result;
use crate::operators::Processor;
use crate::plan::{NodeId, Plan, Symbol};

/// Neighbouring workers make one job for the host's threads, with one buffer at an exchange. A
/// buffer for each pair of workers would be a million at 1000 workers.
const MAX_JOBS: usize = 16;

/// A job's budget for one wave. Its output waits in memory, and should still be in the cache
/// when the receivers run.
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

/// Makes an operator's link for each of so many tasks.
type LinkFactory<'a> = Box<dyn FnOnce(usize, Detail) -> Result<Vec<Link>> + 'a>;

pub struct Pipeline<'a> {
    pub layout: Vec<Symbol>,
    pub placement: Placement,
    /// How many threads a Trino worker would run the end of the chain on.
    pub drivers: usize,
    /// Into how many splits a task's share of a table is cut.
    pub splits: usize,
    source_node: &'a Plan,
    source: PipelineSource<'a>,
    /// The build sides of its joins, the lowest join's first.
    builds: Vec<Self>,
    factories: Vec<LinkFactory<'a>>,
    /// The node of each link, from the source on.
    owners: Vec<(NodeId, LinkRole)>,
    tasks: Vec<Task>,
    /// The first waves are short, so that a LIMIT or a failure stops the query early.
    wave_work: usize,
}

impl<'a> Pipeline<'a> {
    /// A pipeline that begins with the output of `node`.
    pub fn new(
        node: &'a Plan,
        source: PipelineSource<'a>,
        placement: Placement,
        workers: usize,
        drivers: usize,
    ) -> Self {
        Self {
            layout: node.outputs.clone(),
            placement,
            drivers,
            splits: 1,
            source_node: node,
            source,
            builds: Vec::new(),
            factories: Vec::new(),
            owners: vec![(node.id, LinkRole::Output)],
            tasks: (0..placement.tasks(workers)).map(|_| Task::new()).collect(),
            wave_work: 4 * BATCH_ROWS,
        }
    }

    pub fn task_count(&self) -> usize {
        self.tasks.len()
    }

    /// Adds an operator. When the pipeline starts, `prepare` does what all workers have in common,
    /// and gives the function that makes a worker's instance.
    pub fn add<P: Processor + 'static, Make: Fn(usize) -> Result<P>>(
        &mut self,
        node: &Plan,
        role: LinkRole,
        prepare: impl FnOnce(Detail) -> Result<Make> + 'a,
    ) {
        self.owners.push((node.id, role));
        self.factories.push(Box::new(move |tasks, detail| {
            let make = prepare(detail)?;
            (0..tasks).map(|worker| Ok(Link::new(Some(Box::new(make(worker)?))))).collect()
        }));
    }

    /// Adds an operator that gives the node's output, made for each worker by its number.
    pub fn add_each<P: Processor + 'static>(
        &mut self,
        node: &Plan,
        make: impl Fn(usize) -> Result<P> + 'a,
    ) {
        self.add(node, LinkRole::Output, |_| Ok(make));
    }

    /// Adds a copy of an operator for each worker.
    pub fn add_copies(
        &mut self,
        node: &Plan,
        role: LinkRole,
        it: impl Processor + Clone + 'static,
    ) {
        self.add(node, role, |_| Ok(move |_| Ok(it.clone())));
    }

    /// Adds a node that does nothing to the rows, so that they are counted for it.
    pub fn pass(&mut self, node: &Plan) {
        self.owners.push((node.id, LinkRole::Output));
        self.factories.push(Box::new(|tasks, _| Ok((0..tasks).map(|_| Link::new(None)).collect())));
    }

    /// Says that the node's output is that of a link still to be added.
    pub fn demote_last(&mut self) {
        if let Some((_, role)) = self.owners.last_mut() {
            *role = LinkRole::Helper;
        }
    }

    /// Makes the pipeline wait for a build side, which must end in its builder.
    pub fn depend_on(&mut self, build: Self) {
        self.builds.push(build);
    }

    /// The workers of each job.
    pub fn jobs(&self) -> Vec<Range<usize>> {
        let (tasks, jobs) = (self.tasks.len(), self.tasks.len().min(MAX_JOBS));
        (0..jobs).map(|job| job * tasks / jobs..(job + 1) * tasks / jobs).collect()
    }

    /// Runs the build sides, here and upstream, and readies the tasks. The top join's build comes
    /// first, since the scans of all the others may use its dynamic filters.
    pub fn start(&mut self, ledger: &mut Ledger<'_>) -> Result<(), Failure> {
        while let Some(mut build) = self.builds.pop() {
            build.start(ledger)?;
            while build.next_outputs(ledger)?.is_some() {}
        }
        let feeds = self.source.start(self.source_node, self.placement, self.splits, ledger)?;
        for factory in mem::take(&mut self.factories) {
            let links = factory(self.tasks.len(), ledger.detail)?;
            self.tasks.iter_mut().zip(links).for_each(|(task, link)| task.links.push(link));
        }
        self.tasks
            .iter_mut()
            .zip(feeds.into_iter().flatten())
            .for_each(|(it, feed)| it.feed(feed, true));
        Ok(())
    }

    /// The next batches of output, each with its worker; none at the end.
    pub fn next_outputs(
        &mut self,
        ledger: &mut Ledger<'_>,
    ) -> Result<Option<Vec<(usize, Batch)>>, Failure> {
        let mut buffers = vec![Vec::new(); self.jobs().len()];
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
            self.refill(ledger)?;
        }
        let (control, detail) = (ledger.control, ledger.detail);
        let output_bytes = WAVE.output_bytes.max(WAVE_BYTES_PER_WORKER * ledger.workers() as u64);
        let budget = Budget { work: self.wave_work, output_bytes };
        self.wave_work = WAVE.work.min(2 * self.wave_work);

        let jobs = self.jobs();
        let mut rest = self.tasks.as_mut_slice();
        let jobs = jobs.into_iter().zip(buffers).map(|(workers, buffer)| {
            let tasks = rest.split_off_mut(..workers.len()).unwrap_or_default();
            (workers, tasks, buffer)
        });
        let jobs: Vec<_> = jobs
            .filter(|(_, tasks, _)| tasks.iter().any(|task| task.state == TaskState::Runnable))
            .collect();
        let outcomes: Vec<Result<()>> = jobs
            .into_par_iter()
            .with_max_len(1)
            .map(|(workers, tasks, buffer)| {
                let mut budget = budget;
                for (worker, task) in workers.zip(tasks) {
                    task.run(&mut budget, control, detail, &mut |it| buffer.accept(worker, it))?;
                }
                buffer.flush()
            })
            .collect();
        self.report(ledger);
        ledger.check()?;
        outcomes.into_iter().collect::<Result<()>>()?;
        Ok(true)
    }

    /// Gives the tasks more input, or tells them that it has ended.
    fn refill(&mut self, ledger: &mut Ledger<'_>) -> Result<(), Failure> {
        let feeds = self.source.next_feeds(self.tasks.len(), ledger)?;
        let is_last = feeds.is_none();
        let nothing = std::iter::repeat_with(|| Box::new(std::iter::empty()) as Feed);
        let feeds = feeds.into_iter().flatten().chain(nothing);
        self.tasks.iter_mut().zip(feeds).for_each(|(task, feed)| task.feed(feed, is_last));
        Ok(())
    }

    /// Copies the tasks' counts into the ledger.
    fn report(&mut self, ledger: &mut Ledger<'_>) {
        if let PipelineSource::Table { rows_read, .. } = &mut self.source {
            let total = self.tasks.iter().map(|task| task.links[0].tally.rows).sum();
            ledger.control.finish_work(total - mem::replace(rows_read, total));
        }
        let copies = if self.placement == Placement::Replicated { ledger.workers() } else { 1 };
        for (level, &(id, role)) in self.owners.iter().enumerate() {
            for task in &mut self.tasks {
                ledger.node(id).cpu += mem::take(&mut task.links[level].tally.cpu);
            }
            let links = || {
                self.tasks.iter().flat_map(|task| std::iter::repeat_n(&task.links[level], copies))
            };
            let processors = || links().filter_map(|link| link.processor.as_ref());
            ledger.charge(id, processors().map(|processor| processor.peak_bytes()));
            if role == LinkRole::Output {
                let node = ledger.node(id);
                node.rows.iter_mut().zip(links()).for_each(|(rows, link)| *rows = link.tally.rows);
                node.bytes = links().map(|link| link.tally.bytes).sum();
                node.dynamic_filters = add_up(processors().map(|it| it.dynamic_filters()));
            }
        }
    }

    /// Frees what this pipeline holds, and what a LIMIT has left unfinished upstream of it.
    fn release(&mut self, ledger: &mut Ledger<'_>) {
        let outputs = self.owners.iter().filter(|(_, role)| *role == LinkRole::Output);
        outputs.for_each(|(id, _)| ledger.release(*id));
        self.tasks.iter_mut().for_each(|task| task.links.truncate(1));
        self.source.upstream().for_each(|pipeline| pipeline.release(ledger));
        self.source = PipelineSource::Values(&[]);
    }
}

/// What each dynamic filter did on all workers together.
fn add_up<'m>(
    mut workers: impl Iterator<Item = Vec<&'m DynamicFilterMetrics>>,
) -> Vec<DynamicFilterMetrics> {
    let mut totals: Vec<_> = workers.next().into_iter().flatten().cloned().collect();
    for filters in workers {
        for (total, filter) in totals.iter_mut().zip(filters) {
            total.applied = total.applied.max(filter.applied);
            total.tested += filter.tested;
            total.removed += filter.removed;
            total.missed += filter.missed;
        }
    }
    totals
}
