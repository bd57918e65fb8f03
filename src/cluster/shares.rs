//! Lets one task stand for a run of workers that only filter and project their shares of some rows.
//!
//! On 1000 workers a share of a table is a fraction of a batch. Read as one, the neighbours' shares
//! make whole batches, and the host sets up 16 tasks. Rows keep their order, so it is enough to
//! remember where each worker's rows end:
//!
//! ```text
//! scan    | a b c | d e f | g h i |    ends 3, 6, 9
//! filter  | a c | | g h i |            ends 2, 2, 5
//! ```

use std::iter;
use std::ops::Range;

pub struct Shares {
    /// For each link, where each worker's rows end in its output, as far as that is known yet.
    ends: Vec<Vec<u64>>,
}

impl Shares {
    /// `rows` has the number that each worker reads.
    pub fn new(rows: &[u64], links: usize) -> Self {
        let mut ends = vec![Vec::new(); links];
        ends[0].extend(rows.iter().scan(0, |end, rows| {
            *end += rows;
            Some(*end)
        }));
        Self { ends }
    }

    /// Notes that a link has been given these rows of the output of the link before it. `output_at`
    /// says how many rows it had output in all, after so many of these.
    pub fn follow(&mut self, link: usize, input: Range<u64>, output_at: impl Fn(usize) -> u64) {
        let [before, own] = &mut self.ends[link - 1..=link] else { unreachable!("they are two") };
        let reached = before[own.len()..].iter().take_while(|end| **end <= input.end);
        own.extend(reached.map(|end| output_at((end - input.start) as usize)));
    }

    /// How many of a link's `output` rows so far are each worker's.
    pub fn rows(&self, link: usize, output: u64) -> impl Iterator<Item = u64> {
        let ends = self.ends[link].iter().copied().chain(iter::repeat(output));
        let mut start = 0;
        ends.take(self.ends[0].len()).map(move |end| {
            let end = end.min(output);
            end - std::mem::replace(&mut start, end)
        })
    }
}
