//! Finds each row's partition, peers and frame, for the window functions to work on.

use std::cmp::Ordering;
use std::ops::Range;

use arrow::array::{ArrayRef, AsArray, make_comparator, new_empty_array};
use arrow::buffer::BooleanBuffer;
use arrow::compute::SortOptions;
use arrow::datatypes::Int64Type;
use itertools::Itertools;

use super::keys::canonical;
use crate::batch::Batch;
use crate::control::Control;
use crate::error::{ErrorKind, Result};
use crate::functions::{WindowInput, differs_from_previous, evaluate_window};
use crate::plan::{Frame, FrameBound, FrameUnit, SortKey, Symbol, Window};

/// A column for each call. The rows are sorted by the partition keys and then by the order.
pub fn evaluate_windows(
    window: &Window,
    layout: &[Symbol],
    sorted: &Batch,
    control: &Control,
) -> Result<Vec<ArrayRef>> {
    if sorted.rows == 0 {
        let empty = |symbol: &Symbol| new_empty_array(&symbol.ty().arrow());
        return Ok(window.calls.iter().map(|(symbol, _)| empty(symbol)).collect());
    }
    let rows = SortedRows::new(window, layout, sorted)?;
    let columns = window.calls.iter().map(|(_, call)| {
        control.check_room_for(sorted.rows as u64 * WORKING_BYTES_PER_ROW)?;
        let args: Vec<_> = call.args.iter().map(|arg| rows.column(arg).clone()).collect();
        let types: Vec<_> = call.args.iter().map(|arg| arg.ty().clone()).collect();
        let input = WindowInput {
            args: &args,
            partitions: &rows.partitions,
            peers: &rows.peers,
            frames: &rows.frames(&call.frame)?,
            ignore_nulls: call.ignore_nulls,
            control,
        };
        evaluate_window(call.function, &types, &input)
    });
    columns.collect()
}

/// About what a row's frame, state and result take.
const WORKING_BYTES_PER_ROW: u64 = 64;

struct SortedRows<'a> {
    layout: &'a [Symbol],
    batch: &'a Batch,
    order: &'a [SortKey],
    partitions: Vec<Range<usize>>,
    peers: Vec<Range<usize>>,
}

/// A row among the runs of peers of its partition.
struct RowPlace<'a> {
    row: usize,
    partition: &'a Range<usize>,
    runs: &'a [Range<usize>],
    run: usize,
}

/// Where a frame starts, or the row after its end.
type FrameEdge<'a> = Box<dyn Fn(&RowPlace) -> usize + 'a>;

impl<'a> SortedRows<'a> {
    fn new(window: &'a Window, layout: &'a [Symbol], batch: &'a Batch) -> Result<Self> {
        let (order, partitions, peers) = (&window.order, Vec::new(), Vec::new());
        let mut rows = Self { layout, batch, order, partitions, peers };
        let mut changes = BooleanBuffer::new_unset(batch.rows - 1);
        let runs = |changes: &BooleanBuffer| {
            let starts = changes.set_indices().map(|row| row + 1);
            let edges = [0].into_iter().chain(starts).chain([batch.rows]);
            edges.tuple_windows().map(|(start, end)| start..end).collect()
        };
        for key in &window.partition {
            changes = &changes | &differs_from_previous(rows.column(key))?;
        }
        rows.partitions = runs(&changes);
        for key in order {
            changes = &changes | &differs_from_previous(rows.column(&key.symbol))?;
        }
        rows.peers = runs(&changes);
        Ok(rows)
    }

    fn column(&self, symbol: &Symbol) -> &'a ArrayRef {
        let position = self.layout.iter().position(|column| column == symbol);
        &self.batch.columns[position.expect("a window's symbols are among its inputs")]
    }

    fn frames(&self, frame: &Frame) -> Result<Vec<Range<usize>>> {
        let start = self.edge(frame.unit, &frame.start, false)?;
        let end = self.edge(frame.unit, &frame.end, true)?;
        let mut frames = Vec::with_capacity(self.batch.rows);
        let mut later_runs = self.peers.as_slice();
        for partition in &self.partitions {
            let count = later_runs.iter().take_while(|run| run.start < partition.end).count();
            let runs;
            (runs, later_runs) = later_runs.split_at(count);
            for (run, rows) in runs.iter().enumerate() {
                frames.extend(rows.clone().map(|row| {
                    let position = RowPlace { row, partition, runs, run };
                    let start = start(&position);
                    start..end(&position).max(start)
                }));
            }
        }
        Ok(frames)
    }

    fn edge(&self, unit: FrameUnit, bound: &FrameBound, is_end: bool) -> Result<FrameEdge<'a>> {
        // An end is the start of whatever comes next.
        let moved = move |at: &RowPlace, offset: i64| {
            let offset = offset.saturating_add(is_end.into()) as isize;
            if unit == FrameUnit::Rows {
                at.row.saturating_add_signed(offset).clamp(at.partition.start, at.partition.end)
            } else {
                let run = at.runs.get(at.run.saturating_add_signed(offset));
                run.map_or(at.partition.end, |run| run.start)
            }
        };
        Ok(match bound {
            FrameBound::UnboundedPreceding => Box::new(|at| at.partition.start),
            FrameBound::UnboundedFollowing => Box::new(|at| at.partition.end),
            FrameBound::CurrentRow => Box::new(move |at| moved(at, 0)),
            FrameBound::Preceding(offset) | FrameBound::Following(offset) => {
                let offsets = self.column(offset).as_primitive::<Int64Type>();
                if offsets.iter().any(|offset| offset.is_none_or(i64::is_negative)) {
                    let message = "Window frame offset value must not be negative or null";
                    return Err(ErrorKind::InvalidWindowFrame.because(message));
                }
                let sign = if matches!(bound, FrameBound::Preceding(_)) { -1 } else { 1 };
                Box::new(move |at| moved(at, sign * offsets.value(at.row)))
            }
            FrameBound::Value { key, bound } => self.value_edge(key, bound, is_end)?,
        })
    }

    /// A NULL key has a NULL bound, so its frame stops at the other NULLs.
    fn value_edge(&self, key: &Symbol, bound: &Symbol, is_end: bool) -> Result<FrameEdge<'a>> {
        let SortKey { descending, nulls_first, .. } = self.order[0];
        let (keys, bounds) =
            (canonical(self.column(key), key.ty()), canonical(self.column(bound), bound.ty()));
        let compare = make_comparator(&keys, &bounds, SortOptions { descending, nulls_first })?;
        let last_before = if is_end { Ordering::Equal } else { Ordering::Less };
        Ok(Box::new(move |at| {
            let run = at.runs.partition_point(|run| compare(run.start, at.row) <= last_before);
            at.runs.get(run).map_or(at.partition.end, |run| run.start)
        }))
    }
}
