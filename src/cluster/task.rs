//! One worker's share of a fragment: a chain of operators, run a budget at a time.

use std::time::Duration;

use super::Detail;
use crate::batch::{BATCH_ROWS, Batch};
use crate::control::Control;
use crate::error::Result;
use crate::operators::Processor;
use crate::plan::Split;

/// The rows that enter a task, in the pieces that Trino's drivers would share out: splits of a
/// table, or the batches that an exchange has delivered.
pub type Feed = Box<dyn Iterator<Item = Split> + Send>;

/// A feed in which each batch is a split of its own.
pub fn feed_of(batches: impl Iterator<Item = Result<Batch>> + Send + 'static) -> Feed {
    Box::new(batches.map(|batch| Box::new(std::iter::once(batch)) as Split))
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
    feed: Feed,
    /// The split that is being read.
    split: Option<Split>,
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
        let start = (detail == Detail::Full).then(|| control.clock());
        let Some(batch) = call(self.processor.as_mut()).inspect(|_| {
            self.tally.cpu += start.map_or(Duration::ZERO, |start| control.clock() - start);
        })?
        else {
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
    /// A task that waits for its first feed.
    pub fn new() -> Self {
        Self {
            state: TaskState::Starved,
            links: vec![Link::new(None)],
            feed: Box::new(std::iter::empty()),
            split: None,
        }
    }

    /// Gives a starved task more input. With `is_last`, the input ends with it.
    pub fn feed(&mut self, feed: Feed, is_last: bool) {
        if self.state == TaskState::Starved {
            self.feed = feed;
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
                next.step(control, detail, |processor| match processor {
                    Some(processor) => processor.push(batch, control),
                    None => Ok(Some(batch)),
                })?;
                level += 1;
                continue;
            }
            let has_more = link.step(control, detail, |processor| match processor {
                Some(processor) => processor.more(control),
                None if level == 0 => next_batch(&mut self.feed, &mut self.split, later),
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
            (self.feed, self.split) = (Box::new(std::iter::empty()), None);
        }
        Ok(())
    }
}

/// `later` are the links that the batch will pass. They have dealt with every batch before it.
fn next_batch(
    feed: &mut Feed,
    split: &mut Option<Split>,
    later: &mut [Link],
) -> Result<Option<Batch>> {
    loop {
        if let Some(batches) = split {
            if let Some(batch) = batches.next() {
                return batch.map(Some);
            }
            later.iter_mut().flat_map(|link| &mut link.processor).for_each(|it| it.end_split());
        }
        *split = feed.next();
        if split.is_none() {
            return Ok(None);
        }
    }
}
