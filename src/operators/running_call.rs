//! One aggregate of a grouping: what stands between a batch and the aggregate's accumulator.

use std::cmp::Ordering;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, UInt32Array};
use arrow::datatypes::UInt32Type;

use super::coded_texts::CodedTexts;
use super::leaders::Leaders;
use super::{Groups, Order, position, positions};
use crate::batch::Batch;
use crate::control::Control;
use crate::error::Result;
use crate::functions::{self, Accumulator, GroupIds};
use crate::plan::{AggregateCall, Step, Symbol, Type};

/// One aggregate, with its FILTER, DISTINCT and ORDER BY.
pub struct RunningCall {
    step: Step,
    function: &'static str,
    pub accumulator: Box<dyn Accumulator>,
    /// Stands before the accumulator, if the argument comes as [`CodedTexts`].
    leaders: Option<Leaders>,
    /// The arguments, then the sort keys.
    columns: Vec<usize>,
    arity: usize,
    mask: Option<usize>,
    /// The combinations of arguments and group that were seen.
    distinct: Option<Groups>,
    ordered: Option<Ordered>,
}

/// Rows that wait to be accumulated in order.
struct Ordered {
    order: Order,
    batches: Vec<Batch>,
    trino_bytes: u64,
}

impl RunningCall {
    pub fn new(
        call: &AggregateCall,
        step: Step,
        layout: &[Symbol],
        siblings: usize,
    ) -> Result<Self> {
        let types: Vec<Type> = call.args.iter().map(|arg| arg.ty().clone()).collect();
        let accumulator = functions::accumulator(call.function, &types)?;
        if let Some(state) = &call.state {
            let columns = vec![position(layout, state)?];
            return Ok(Self {
                step,
                function: call.function,
                accumulator,
                leaders: None,
                columns,
                arity: 1,
                mask: None,
                distinct: None,
                ordered: None,
            });
        }
        let sort_keys = call.order.iter().map(|key| &key.symbol);
        let symbols: Vec<Symbol> = call.args.iter().chain(sort_keys).cloned().collect();
        // The group's number is part of what must be distinct.
        let seen = || Groups::unnumbered([types.as_slice(), &[Type::Integer]].concat(), siblings);
        let order =
            (!call.order.is_empty()).then(|| Order::new(&call.order, &symbols)).transpose()?;
        Ok(Self {
            step,
            function: call.function,
            accumulator,
            leaders: None,
            columns: positions(layout, &symbols)?,
            arity: call.args.len(),
            mask: call.mask.as_ref().map(|mask| position(layout, mask)).transpose()?,
            distinct: call.distinct.then(seen),
            ordered: order.map(|order| Ordered { order, batches: Vec::new(), trino_bytes: 0 }),
        })
    }

    /// Without `ids`, all rows are of the one group.
    pub fn update(&mut self, batch: &Batch, ids: Option<&UInt32Array>, count: usize) -> Result<()> {
        let mut rows = batch.project(&self.columns);
        if let Some(coded) = rows.columns.first().and_then(CodedTexts::of) {
            let wanted = if self.function == "max" { Ordering::Greater } else { Ordering::Less };
            self.leaders
                .get_or_insert_with(|| Leaders::new(wanted, &coded, count))
                .offer(&coded, ids);
            // A lone total's memory is measured after every batch.
            return if ids.is_none() { self.accumulate_leaders() } else { Ok(()) };
        }
        if self.mask.is_none() && self.distinct.is_none() && self.ordered.is_none() {
            let groups = ids.map_or(GroupIds::One(batch.rows), |ids| GroupIds::Each(ids.values()));
            return self.accumulate(groups, count, &rows.columns);
        }
        // The group travels as a last column, through whatever drops or reorders the rows.
        let ids = ids.cloned().unwrap_or_else(|| UInt32Array::from_value(0, batch.rows));
        rows.columns.push(Arc::new(ids));
        if let Some(mask) = self.mask {
            rows = rows.filter(batch.columns[mask].as_boolean())?;
        }
        if let Some(seen) = &mut self.distinct {
            let key: Vec<usize> = (0..self.arity).chain([self.columns.len()]).collect();
            rows = rows.take(&seen.insert(&rows.project(&key))?.0.fresh.into())?;
        }
        match &mut self.ordered {
            Some(ordered) => {
                ordered.trino_bytes += rows.trino_bytes();
                ordered.batches.push(rows);
                Ok(())
            }
            None => self.accumulate_tagged(&rows, count),
        }
    }

    fn accumulate_leaders(&mut self) -> Result<()> {
        let Some(texts) = self.leaders.as_ref().map(Leaders::texts).transpose()? else {
            return Ok(());
        };
        let groups = Vec::from_iter(0..texts.len() as u32);
        self.accumulate(GroupIds::Each(&groups), groups.len(), &[texts])
    }

    fn accumulate_tagged(&mut self, rows: &Batch, count: usize) -> Result<()> {
        let ids = rows.columns[self.columns.len()].as_primitive::<UInt32Type>();
        self.accumulate(GroupIds::Each(ids.values()), count, &rows.columns[..self.arity])
    }

    fn accumulate(&mut self, groups: GroupIds<'_>, count: usize, args: &[ArrayRef]) -> Result<()> {
        match self.step {
            Step::Intermediate | Step::Final => self.accumulator.merge(groups, count, &args[0]),
            Step::Single | Step::Partial => self.accumulator.update(groups, count, args),
        }
    }

    pub fn finish(mut self, count: usize, control: &Control) -> Result<ArrayRef> {
        self.accumulate_leaders()?;
        if let Some(ordered) = self.ordered.take().filter(|ordered| !ordered.batches.is_empty()) {
            let sorted = ordered.order.sort(ordered.batches, usize::MAX, control)?;
            self.accumulate_tagged(&sorted, count)?;
        }
        match self.step {
            Step::Partial | Step::Intermediate => self.accumulator.into_states(count),
            Step::Single | Step::Final => self.accumulator.finish(count),
        }
    }

    pub fn trino_bytes(&self) -> u64 {
        self.accumulator.trino_bytes()
            + self.distinct.as_ref().map_or(0, Groups::trino_bytes)
            + self.ordered.as_ref().map_or(0, |ordered| ordered.trino_bytes)
    }
}
