//! Runs a pipeline: makes its tasks, advances them a wave at a time, and tells the ledger.

use std::mem;
use std::time::Duration;

use rayon::prelude::*;

use super::{LinkRole, Pipeline, Placement, Start, part_of, runs_of};
use crate::batch::{BATCH_ROWS, Batch};
use crate::cluster::DynamicFilterMetrics;
use crate::cluster::lanes::{Dealer, MAX_JOBS};
use crate::cluster::ledger::{Failure, Ledger};
use crate::cluster::sender::OutputBuffer;
use crate::cluster::shares::Shares;
use crate::cluster::source::{PipelineSource, Started};
use crate::cluster::task::{Budget, Link, Task, TaskState};
use crate::error::Result;
use crate::plan::Split;

/// A job's budget for one wave. Its output waits in memory, and should still be in the cache
/// when the receivers run. So up to four of a worker's lanes share the bytes.
pub(super) const WAVE: Budget = Budget { work: 128 * BATCH_ROWS, output_bytes: 768 << 10 };

/// With many workers a wave is longer, so that each receiver gets a batch worth its overhead.
const WAVE_BYTES_PER_WORKER: u64 = 2 << 10;

impl Pipeline<'_> {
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
