//! Window functions.

use std::ops::Range;

use arrow::array::{Array, ArrayRef};

use super::call::{assemble, gather, invalid};
use super::columns::{FromColumn, IntoColumn, nullable};
use super::registry::Registry;
use super::shape::Shape::Shared;
use super::shape::{BIGINT, DOUBLE};
use crate::control::Control;
use crate::error::Result;
use crate::plan::Type;

pub type WindowKernel = fn(&WindowInput) -> Result<ArrayRef>;

/// One partition after another, each in the window's order. There is at least one row.
pub struct WindowInput<'a> {
    pub args: &'a [ArrayRef],
    pub partitions: &'a [Range<usize>],
    /// The runs of rows that the order does not tell apart, of all partitions.
    pub peers: &'a [Range<usize>],
    /// For each row.
    pub frames: &'a [Range<usize>],
    pub ignore_nulls: bool,
    pub control: &'a Control,
}

pub fn register(registry: &mut Registry) {
    registry.define(&["row_number"], "The row's number in its partition, from 1").window(
        &[],
        BIGINT,
        |input| input.counts(|place| place.row + 1),
    );
    registry.define(&["rank"], "One more than the number of rows that sort before the row").window(
        &[],
        BIGINT,
        |input| input.counts(|place| place.peers.start + 1),
    );
    registry.define(&["dense_rank"], "The rank, without gaps after ties").window(
        &[],
        BIGINT,
        |input| input.counts(|place| place.earlier_runs + 1),
    );
    registry.define(&["percent_rank"], "The rank, scaled to run from 0 to 1").window(
        &[],
        DOUBLE,
        |input| input.shares(|place| (place.peers.start, place.size - 1)),
    );
    registry
        .define(&["cume_dist"], "The share of the partition that sorts before or with the row")
        .window(&[], DOUBLE, |input| input.shares(|place| (place.peers.end, place.size)));
    registry.define(&["ntile"], "Which of this many equal buckets the row falls in").window(
        &[BIGINT],
        BIGINT,
        ntile,
    );
    registry
        .define(&["lag"], "The value some rows earlier, or a default")
        .window(&[Shared, BIGINT, Shared], Shared, |input| neighbour(input, Direction::Back))
        .optional(2);
    registry
        .define(&["lead"], "The value some rows later, or a default")
        .window(&[Shared, BIGINT, Shared], Shared, |input| neighbour(input, Direction::Ahead))
        .optional(2);
    registry.define(&["first_value"], "The first value of the frame").window(
        &[Shared],
        Shared,
        |input| in_frame(input, |_, frame| frame.first().copied()),
    );
    registry.define(&["last_value"], "The last value of the frame").window(
        &[Shared],
        Shared,
        |input| in_frame(input, |_, frame| frame.last().copied()),
    );
    registry.define(&["nth_value"], "The value at a position in the frame, from 1").window(
        &[Shared, BIGINT],
        Shared,
        nth_value,
    );
}

/// Where a row stands in its partition, counting from 0.
struct Standing {
    row: usize,
    peers: Range<usize>,
    earlier_runs: usize,
    size: usize,
}

impl WindowInput<'_> {
    fn places(&self) -> impl Iterator<Item = Standing> {
        self.partitions.iter().flat_map(|partition| {
            let (start, size) = (partition.start, partition.len());
            let runs = &self.peers[self.peers.partition_point(|run| run.start < start)..];
            let runs = runs.iter().take_while(|run| run.start < partition.end);
            runs.enumerate().flat_map(move |(earlier_runs, run)| {
                let peers = run.start - start..run.end - start;
                peers.clone().map(move |row| Standing {
                    row,
                    peers: peers.clone(),
                    earlier_runs,
                    size,
                })
            })
        })
    }

    fn counts(&self, count: fn(Standing) -> usize) -> Result<ArrayRef> {
        let counts = self.places().map(|place| count(place) as i64).collect();
        Ok(i64::column(counts, None, &Type::BigInt))
    }

    fn shares(&self, fraction: fn(Standing) -> (usize, usize)) -> Result<ArrayRef> {
        let shares = self.places().map(fraction).map(|(part, all)| part as f64 / all.max(1) as f64);
        Ok(f64::column(shares.collect(), None, &Type::Double))
    }

    /// The rows whose values count.
    fn candidates(&self) -> Vec<usize> {
        let values = &self.args[0];
        (0..values.len()).filter(|row| !self.ignore_nulls || values.is_valid(*row)).collect()
    }

    /// Those of [`Self::candidates`] that lie in a range.
    fn among<'a>(&self, candidates: &'a [usize], rows: &Range<usize>) -> &'a [usize] {
        if !self.ignore_nulls {
            return &candidates[rows.clone()];
        }
        let before = |end: usize| candidates.partition_point(|row| *row < end);
        &candidates[before(rows.start)..before(rows.end)]
    }

    /// An integer argument by row, none of which may be below `least`.
    fn at_least(&self, arg: usize, least: i64, complaint: &str) -> Result<Vec<Option<usize>>> {
        let array = &self.args[arg];
        let checked = |(row, value): (usize, &i64)| match array.is_valid(row) {
            true if *value < least => Err(invalid(complaint)),
            valid => Ok(valid.then_some(*value as usize)),
        };
        i64::read(array).iter().enumerate().map(checked).collect()
    }
}

/// The rows that are left over go one each to the first buckets.
fn ntile(input: &WindowInput) -> Result<ArrayRef> {
    let counts = input.at_least(0, 1, "Buckets must be greater than 0")?;
    let buckets = input.places().zip(counts).map(|(Standing { row, size, .. }, count)| {
        let (least, left_over) = (size / count?, size % count?);
        let in_larger = row < (least + 1) * left_over;
        Some(if in_larger { row / (least + 1) } else { (row - left_over) / least } as i64 + 1)
    });
    Ok(nullable(buckets, &Type::BigInt))
}

#[derive(Clone, Copy)]
enum Direction {
    Back,
    Ahead,
}

fn neighbour(input: &WindowInput, direction: Direction) -> Result<ArrayRef> {
    let offsets = input.args.get(1).map(|_| input.at_least(1, 0, "Offset must be at least 0"));
    let (offsets, candidates) = (offsets.transpose()?, input.candidates());
    let mut sources = Vec::with_capacity(input.args[0].len());
    for partition in input.partitions {
        for row in partition.clone() {
            let offset = offsets.as_ref().map_or(Some(1), |offsets| offsets[row]);
            let source =
                match (offset.ok_or_else(|| invalid("Offset must not be null"))?, direction) {
                    (0, _) => Some(&row),
                    (offset, Direction::Back) => input
                        .among(&candidates, &(partition.start..row))
                        .iter()
                        .nth_back(offset - 1),
                    (offset, Direction::Ahead) => {
                        input.among(&candidates, &(row + 1..partition.end)).get(offset - 1)
                    }
                };
            sources.push(source.copied());
        }
    }
    let Some(defaults) = input.args.get(2) else {
        return gather(&input.args[0], sources.into_iter(), input.control);
    };
    let or_default = |(row, source): (usize, Option<usize>)| source.map_or((1, row), |at| (0, at));
    let sources: Vec<_> = sources.into_iter().enumerate().map(or_default).collect();
    assemble(&[&input.args[0], defaults], &sources, input.control)
}

/// `pick` is given a row and the rows of its frame that count.
fn in_frame(
    input: &WindowInput,
    pick: impl Fn(usize, &[usize]) -> Option<usize>,
) -> Result<ArrayRef> {
    let candidates = input.candidates();
    let frames = input.frames.iter().enumerate();
    gather(
        &input.args[0],
        frames.map(|(row, frame)| pick(row, input.among(&candidates, frame))),
        input.control,
    )
}

fn nth_value(input: &WindowInput) -> Result<ArrayRef> {
    let positions = input.at_least(1, 1, "Offset must be at least 1")?;
    in_frame(input, |row, frame| frame.get(positions[row]? - 1).copied())
}
