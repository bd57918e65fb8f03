//! A running fragment: a task on each of its workers, and where their input comes from.

use std::collections::VecDeque;
use std::ops::Range;

use rayon::prelude::*;

use super::exchange::{Outbox, Shuffle};
use super::ledger::{Failure, Ledger};
use super::task::{Budget, Feed, Link, State, Task};
use crate::batch::{BATCH_ROWS, Batch};
use crate::error::Result;
use crate::operators::{Processor, null_rows};
use crate::plan::{NodeId, Plan, Symbol};

/// Neighbouring workers share a lane: one job for the host's threads, and one buffer at an
/// exchange, where a buffer per pair of workers would be a million at 1000 workers.
const MAX_LANES: usize = 16;

/// A lane's budget for one wave. Its output waits in memory, and should still be in the cache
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

pub enum Input {
    /// The tasks have been given all that they will get.
    Given,
    /// Likewise, as splits of a table. Reading them is the query's progress.
    Table { rows_read: u64 },
    /// Each sending stage in turn.
    Exchange(VecDeque<Pipeline>, Shuffle),
    /// Each in turn, worker to same worker.
    Union(VecDeque<Pipeline>),
}

/// The plan node that a link of every task belongs to.
#[derive(Clone, Copy)]
struct Stage {
    node: NodeId,
    role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// The link's output is the node's. Its memory is freed with the pipeline.
    Output,
    /// It does part of the node's work, and a link further on gives the node's output.
    Helper,
}

pub struct Pipeline {
    pub layout: Vec<Symbol>,
    pub placement: Placement,
    input: Input,
    tasks: Vec<Task>,
    stages: Vec<Stage>,
    /// The first waves are short, so that a LIMIT or a failure stops the query early.
    wave_work: usize,
}

impl Pipeline {
    /// A pipeline whose input is the output of `node`.
    pub fn new(node: &Plan, placement: Placement, workers: usize, input: Input) -> Self {
        let tasks = if placement == Placement::EveryWorker { workers } else { 1 };
        Self {
            layout: node.outputs.clone(),
            placement,
            input,
            tasks: (0..tasks).map(|_| Task::new()).collect(),
            stages: vec![Stage { node: node.id, role: Role::Output }],
            wave_work: 4 * BATCH_ROWS,
        }
    }

    /// Gives each task the whole of its input.
    pub fn give(&mut self, feed: impl Fn(usize) -> Feed) {
        self.tasks.iter_mut().enumerate().for_each(|(worker, task)| task.feed(feed(worker), true));
    }

    pub fn width(&self) -> usize {
        self.tasks.len()
    }

    /// Adds an operator to every task, made for each by its worker's number.
    pub fn add<P: Processor + 'static>(
        &mut self,
        node: &Plan,
        role: Role,
        make: impl Fn(usize) -> Result<P>,
    ) -> Result<()> {
        for (worker, task) in self.tasks.iter_mut().enumerate() {
            task.links.push(Link::new(Some(Box::new(make(worker)?))));
        }
        self.stages.push(Stage { node: node.id, role });
        Ok(())
    }

    /// Adds a node that does nothing to the rows, so that they are counted for it.
    pub fn pass(&mut self, node: &Plan) {
        self.tasks.iter_mut().for_each(|task| task.links.push(Link::new(None)));
        self.stages.push(Stage { node: node.id, role: Role::Output });
    }

    /// Says that the node's output is that of a link still to be added.
    pub fn demote_last(&mut self) {
        if let Some(stage) = self.stages.last_mut() {
            stage.role = Role::Helper;
        }
    }

    /// The workers of each lane.
    pub fn lanes(&self) -> Vec<Range<usize>> {
        let (tasks, lanes) = (self.tasks.len(), self.tasks.len().min(MAX_LANES));
        (0..lanes).map(|lane| lane * tasks / lanes..(lane + 1) * tasks / lanes).collect()
    }

    /// The next batches of output, each with its worker; none at the end.
    pub fn next_outputs(
        &mut self,
        ledger: &mut Ledger<'_>,
    ) -> Result<Option<Vec<(usize, Batch)>>, Failure> {
        let mut outboxes = vec![Vec::new(); self.lanes().len()];
        while outboxes.iter().all(Vec::is_empty) {
            if !self.advance(&mut outboxes, ledger)? {
                return Ok(None);
            }
        }
        Ok(Some(outboxes.into_iter().flatten().collect()))
    }

    /// Runs to the end, and returns each task's output as one batch.
    pub fn collect(mut self, ledger: &mut Ledger<'_>) -> Result<Vec<Batch>, Failure> {
        let mut parts = vec![Vec::new(); self.tasks.len()];
        while let Some(outputs) = self.next_outputs(ledger)? {
            outputs.into_iter().for_each(|(worker, batch)| parts[worker].push(batch));
        }
        ledger.control.check_room_for(parts.iter().flatten().map(Batch::host_bytes).sum())?;
        let whole = |parts: Vec<Batch>| match parts.as_slice() {
            [] => Ok(null_rows(&self.layout, 0)),
            parts => {
                let column = |column| Batch::concat_column(parts, column);
                let columns = (0..self.layout.len()).into_par_iter().map(column);
                Ok(Batch::new(
                    columns.collect::<Result<_>>()?,
                    parts.iter().map(|part| part.rows).sum(),
                ))
            }
        };
        Ok(parts.into_par_iter().map(whole).collect::<Result<_>>()?)
    }

    /// Runs one wave, with an outbox for each lane. False if the pipeline had ended.
    pub fn advance(
        &mut self,
        outboxes: &mut [impl Outbox],
        ledger: &mut Ledger<'_>,
    ) -> Result<bool, Failure> {
        if self.tasks.iter().all(|task| task.state == State::Done) {
            self.release(ledger);
            return Ok(false);
        }
        if self.tasks.iter().all(|task| task.state != State::Runnable) {
            self.refill(ledger)?;
        }
        let (control, detail) = (ledger.control, ledger.detail);
        let output_bytes = WAVE.output_bytes.max(WAVE_BYTES_PER_WORKER * ledger.workers() as u64);
        let budget = Budget { work: self.wave_work, output_bytes };
        self.wave_work = WAVE.work.min(2 * self.wave_work);

        let lanes = self.lanes();
        let mut rest = self.tasks.as_mut_slice();
        let jobs = lanes.into_iter().zip(outboxes).map(|(workers, outbox)| {
            let tasks = rest.split_off_mut(..workers.len()).unwrap_or_default();
            (workers, tasks, outbox)
        });
        let jobs: Vec<_> = jobs
            .filter(|(_, tasks, _)| tasks.iter().any(|task| task.state == State::Runnable))
            .collect();
        let outcomes: Vec<Result<()>> = jobs
            .into_par_iter()
            .with_max_len(1)
            .map(|(workers, tasks, outbox)| {
                let mut budget = budget;
                for (worker, task) in workers.zip(tasks) {
                    task.run(&mut budget, control, detail, &mut |batch| {
                        outbox.accept(worker, batch)
                    })?;
                }
                outbox.flush()
            })
            .collect();
        self.report(ledger);
        ledger.check()?;
        outcomes.into_iter().collect::<Result<()>>()?;
        Ok(true)
    }

    /// Runs what is upstream until it has rows for the tasks, or ends.
    fn refill(&mut self, ledger: &mut Ledger<'_>) -> Result<(), Failure> {
        let feeds: Option<Vec<Feed>> = match &mut self.input {
            Input::Given | Input::Table { .. } => None,
            Input::Exchange(senders, shuffle) => loop {
                let Some(sending) = senders.front_mut() else { break None };
                let advanced = sending.advance(shuffle.outboxes(), ledger);
                let feeds = shuffle.deliver(ledger);
                if !advanced? {
                    senders.pop_front();
                    shuffle.next_input();
                }
                if feeds.is_some() {
                    break feeds;
                }
            },
            Input::Union(inputs) => loop {
                let Some(input) = inputs.front_mut() else { break None };
                let Some(outputs) = input.next_outputs(ledger)? else {
                    inputs.pop_front();
                    continue;
                };
                let mut batches = vec![Vec::new(); self.tasks.len()];
                for (worker, batch) in outputs {
                    match input.placement {
                        Placement::Replicated => {
                            batches.iter_mut().for_each(|it| it.push(batch.clone()))
                        }
                        Placement::EveryWorker | Placement::FirstWorker => {
                            batches[worker].push(batch)
                        }
                    }
                }
                break Some(
                    batches
                        .into_iter()
                        .map(|batches| Box::new(batches.into_iter().map(Ok)) as Feed)
                        .collect(),
                );
            },
        };
        match feeds {
            Some(feeds) => {
                self.tasks.iter_mut().zip(feeds).for_each(|(task, feed)| task.feed(feed, false))
            }
            None => self.give(|_| Box::new(std::iter::empty())),
        }
        Ok(())
    }

    /// Copies the tasks' counts into the ledger.
    fn report(&mut self, ledger: &mut Ledger<'_>) {
        if let Input::Table { rows_read } = &mut self.input {
            let total = self.tasks.iter().map(|task| task.links[0].tally.rows).sum();
            ledger.control.finish_work(total - std::mem::replace(rows_read, total));
        }
        let copies = if self.placement == Placement::Replicated { ledger.workers() } else { 1 };
        for (level, stage) in self.stages.iter().enumerate() {
            let links = || {
                self.tasks.iter().flat_map(|task| std::iter::repeat_n(&task.links[level], copies))
            };
            let processors = || links().filter_map(|link| link.processor.as_ref());
            ledger.charge(stage.node, processors().map(|processor| processor.peak_bytes()));
            if stage.role == Role::Helper {
                continue;
            }
            let node = ledger.node(stage.node);
            node.rows.iter_mut().zip(links()).for_each(|(rows, link)| *rows = link.tally.rows);
            node.bytes = links().map(|link| link.tally.bytes).sum();
            node.cpu = self.tasks.iter().map(|task| task.links[level].tally.cpu).sum();
            for (place, filter) in node.dynamic_filters.iter_mut().enumerate() {
                let selectivities =
                    || processors().map(|processor| processor.selectivities()[place]);
                filter.tested = selectivities().map(|selectivity| selectivity.tested).sum();
                filter.removed = selectivities().map(|selectivity| selectivity.removed).sum();
            }
        }
    }

    /// Frees what this pipeline holds, and what a LIMIT has left unfinished upstream of it.
    fn release(&mut self, ledger: &mut Ledger<'_>) {
        let outputs = self.stages.iter().filter(|stage| stage.role == Role::Output);
        outputs.for_each(|stage| ledger.release(stage.node));
        self.tasks.iter_mut().for_each(|task| task.links.truncate(1));
        match std::mem::replace(&mut self.input, Input::Given) {
            Input::Given | Input::Table { .. } => {}
            Input::Exchange(mut inputs, _) | Input::Union(mut inputs) => {
                inputs.iter_mut().for_each(|input| input.release(ledger))
            }
        }
    }
}
