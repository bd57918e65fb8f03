//! One lane of a worker's share of a pipeline: a chain of operators, run a budget at a time.

use std::collections::VecDeque;
use std::time::Duration;

use super::Detail;
use super::shares::Shares;
use crate::batch::{BATCH_ROWS, Batch};
use crate::control::Control;
use crate::error::Result;
use crate::operators::Processor;
use crate::plan::Split;

/// A batch that an exchange has delivered is a split of its own: Trino's drivers share those out too.
pub fn split_of(batch: Batch) -> Split {
    Box::new(std::iter::once(Ok(batch)))
}

/// What a step counts for in a budget beyond its rows, so that steps without output count too.
const STEP_WORK: usize = 256;

/// How far a task may go before it pauses.
#[derive(Clone, Copy)]
pub struct Budget {
    /// Rows moved from any operator to the next.
    pub work: usize,
    /// The size on the host of the output, which waits for the wave to end.
    pub output_bytes: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TaskState {
    Runnable,
    /// It has used up its feed, and more input may come.
    Starved,
    Done,
}

/// The output so far of one link of the chain.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub rows: u64,
    pub bytes: u64,
    /// Since the ledger last took it.
    pub cpu: Duration,
}

pub struct Link {
    /// None where rows pass unchanged.
    pub processor: Option<Box<dyn Processor>>,
    pub tally: Tally,
    /// Output that the next link has yet to take.
    pending: Option<Batch>,
    has_finished: bool,
}

pub struct Task {
    pub state: TaskState,
    /// The first link stands for the feed.
    pub links: Vec<Link>,
    /// The feed: what is left of its input so far.
    splits: VecDeque<Split>,
    /// If it stands for several workers.
    pub shares: Option<Shares>,
}

impl Link {
    pub fn new(processor: Option<Box<dyn Processor>>) -> Self {
        Self { processor, tally: Tally::default(), pending: None, has_finished: false }
    }

    fn is_exhausted(&self) -> bool {
        self.has_finished
            || self.processor.as_ref().is_some_and(|processor| processor.is_satisfied())
    }

    /// Runs one call of the operator and keeps its output. False if there was none.
    fn step(
        &mut self,
        control: &Control,
        detail: Detail,
        call: impl FnOnce(Option<&mut Box<dyn Processor>>) -> Result<Option<Batch>>,
    ) -> Result<bool> {
        let call = || call(self.processor.as_mut());
        let Some(batch) = detail.timed(&mut self.tally.cpu, control, call)? else {
            return Ok(false);
        };
        self.tally.rows += batch.rows as u64;
        if detail == Detail::Full {
            self.tally.bytes += batch.trino_bytes();
        }
        self.pending = (batch.rows > 0).then_some(batch);
        Ok(true)
    }

    fn take_pending(&mut self) -> Option<Batch> {
        let batch = self.pending.take()?;
        if batch.rows <= 2 * BATCH_ROWS {
            return Some(batch);
        }
        self.pending = Some(batch.slice(BATCH_ROWS, batch.rows - BATCH_ROWS));
        Some(batch.slice(0, BATCH_ROWS))
    }
}

impl Task {
    /// A task that has room for so many links, and waits for its first feed.
    pub fn new(room: usize, shares: Option<Shares>) -> Self {
        let mut links = Vec::with_capacity(room);
        links.push(Link::new(None));
        Self { state: TaskState::Starved, links, splits: VecDeque::new(), shares }
    }

    /// Gives a starved task more input. With `is_last`, the input ends with it.
    pub fn feed(&mut self, splits: Vec<Split>, is_last: bool) {
        if self.state == TaskState::Starved {
            self.splits = splits.into();
            self.links[0].has_finished = is_last;
            self.state = TaskState::Runnable;
        }
    }

    /// Runs until the task starves, ends or has spent the budget.
    pub fn run(
        &mut self,
        budget: &mut Budget,
        control: &Control,
        detail: Detail,
        output: &mut impl FnMut(Batch) -> Result<()>,
    ) -> Result<()> {
        // Starting at the far end, a link is given input only when all after it are drained.
        let mut level = self.links.len() - 1;
        while self.state == TaskState::Runnable && budget.work > 0 && budget.output_bytes > 0 {
            let (link, later) = self.links[level..].split_first_mut().expect("level is a link");
            if let Some(batch) = link.take_pending() {
                control.check()?;
                budget.work = budget.work.saturating_sub(batch.rows + STEP_WORK);
                let Some(next) = later.first_mut() else {
                    budget.output_bytes = budget.output_bytes.saturating_sub(batch.host_bytes());
                    output(batch)?;
                    continue;
                };
                let (input, earlier) = (link.tally.rows - batch.rows as u64, next.tally.rows);
                next.step(control, detail, |processor| match processor {
                    Some(processor) => processor.push(batch, control),
                    None => Ok(Some(batch)),
                })?;
                level += 1;
                if let Some(shares) = &mut self.shares {
                    let passed =
                        |rows| next.processor.as_ref().map_or(rows, |it| it.passed_among(rows));
                    shares.follow(level, input..link.tally.rows, |rows| {
                        earlier + passed(rows) as u64
                    });
                }
                continue;
            }
            // What one driver's operator gives at its end goes on to that driver's next operator.
            if link.has_finished && link.processor.is_some() {
                end_split(later);
            }
            let has_more = link.step(control, detail, |processor| match processor {
                Some(processor) => processor.more(control),
                None if level == 0 => next_batch(&mut self.splits, later),
                None => Ok(None),
            })?;
            if has_more {
                control.check()?;
                budget.work = budget.work.saturating_sub(STEP_WORK);
            } else if !link.is_exhausted() {
                match level.checked_sub(1) {
                    Some(earlier) => level = earlier,
                    None => self.state = TaskState::Starved,
                }
            } else if let Some(next) = later.first_mut() {
                next.has_finished = true;
                next.step(control, detail, |processor| {
                    processor.map_or(Ok(None), |processor| processor.finish(control))
                })?;
                level += 1;
            } else {
                self.state = TaskState::Done;
            }
        }
        if self.state != TaskState::Runnable {
            self.splits.clear();
        }
        Ok(())
    }
}

/// `later` are the links that the batch will pass. They have dealt with every batch before it.
fn next_batch(splits: &mut VecDeque<Split>, later: &mut [Link]) -> Result<Option<Batch>> {
    while let Some(split) = splits.front_mut() {
        if let Some(batch) = split.next() {
            return batch.map(Some);
        }
        splits.pop_front();
        end_split(later);
    }
    Ok(None)
}

fn end_split(links: &mut [Link]) {
    links.iter_mut().flat_map(|link| &mut link.processor).for_each(|it| it.end_split());
}
