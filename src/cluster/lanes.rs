//! How the host shares one worker's rows out among its threads.
//!
//! Operators that keep nothing from one batch to the next give the same rows in any number of
//! copies. So a worker's chain of them is run in several *lanes*, each with some of its splits. Before
//! an operator that keeps something for each key, every lane is given its own keys instead. How many
//! lanes there are depends on the query alone, so that no figure depends on the host.

use crate::batch::BATCH_ROWS;
use crate::plan::Split;

/// The most jobs that a wave has, and so the most threads that it keeps busy.
pub const MAX_JOBS: usize = 16;

/// A lane with fewer rows than this would cost more to set up than it saves.
const ROWS_PER_LANE: u64 = 2 * BATCH_ROWS as u64;

/// The lanes that a scan of this many rows can use on each worker: a power of two, as the number
/// of a worker's drivers is.
pub fn lanes_for(rows: u64, workers: usize) -> usize {
    let jobs = (rows / ROWS_PER_LANE).min(MAX_JOBS as u64) as usize;
    1 << (jobs / workers).max(1).ilog2()
}

/// Gives each worker's splits to its lanes in turn.
pub struct Dealer {
    lanes: usize,
    /// For each worker, the lane that is next.
    turns: Vec<usize>,
}

impl Dealer {
    pub fn new(workers: usize, lanes: usize) -> Self {
        Self { lanes, turns: vec![0; workers] }
    }

    /// From a list for each worker, a list for each lane of each worker.
    pub fn deal(&mut self, splits: Vec<Vec<Split>>) -> Vec<Vec<Split>> {
        if self.lanes == 1 {
            return splits;
        }
        let mut hands: Vec<_> = (0..splits.len() * self.lanes).map(|_| Vec::new()).collect();
        for ((splits, turn), hands) in
            splits.into_iter().zip(&mut self.turns).zip(hands.chunks_mut(self.lanes))
        {
            for split in splits {
                hands[*turn].push(split);
                *turn = (*turn + 1) % self.lanes;
            }
        }
        hands
    }
}
