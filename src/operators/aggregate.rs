//! Grouping and aggregation, in one step or as the partial and final steps around an exchange.

use std::cmp::Ordering;
use std::mem;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, Int64Array, UInt32Array};
use arrow::datatypes::UInt32Type;

use super::coded_texts::CodedTexts;
use super::leaders::Leaders;
use super::{Groups, Order, PARTIAL_BYTES, Processor, null_rows, position, positions, types_of};
use crate::batch::Batch;
use crate::control::Control;
use crate::error::Result;
use crate::functions::{self, Accumulator, GroupIds};
use crate::plan::{Aggregate, AggregateCall, Step, Symbol, Type};

/// Once a worker's partial aggregations have sent on the groups of this much input, they are judged.
const TRIAL_BYTES: u64 = PARTIAL_BYTES * 3 / 2;

/// They stop grouping if more than this share of the rows were new groups.
pub const USEFUL_GROUPS_PER_ROW: f64 = 0.8;

pub struct Aggregation {
    node: Arc<Aggregate>,
    layout: Arc<[Symbol]>,
    siblings: usize,
    key_columns: Vec<usize>,
    groups: Groups,
    /// The groups' keys, in the order of their numbers.
    keys: Vec<Batch>,
    calls: Vec<RunningCall>,
    history: AggregationHistory,
}

/// What outlasts the groups that a partial aggregation sends on.
#[derive(Clone, Copy, Default)]
struct AggregationHistory {
    /// This driver's share of [`TRIAL_BYTES`] that it has yet to take in.
    untried_bytes: u64,
    input_rows: usize,
    output_rows: usize,
    has_given_up: bool,
    peak_bytes: u64,
}

impl Aggregation {
    /// The host runs `siblings` instances of this node, `drivers` of them for each worker.
    pub fn new(
        node: Arc<Aggregate>,
        layout: Arc<[Symbol]>,
        siblings: usize,
        drivers: usize,
    ) -> Result<Self> {
        let call = |(_, call): &(Symbol, AggregateCall)| {
            RunningCall::new(call, node.step, &layout, siblings)
        };
        let groups = if node.calls.is_empty() { Groups::unnumbered } else { Groups::new };
        Ok(Self {
            key_columns: positions(&layout, &node.keys)?,
            groups: groups(types_of(&node.keys), siblings),
            keys: Vec::new(),
            calls: node.calls.iter().map(call).collect::<Result<_>>()?,
            history: AggregationHistory {
                untried_bytes: TRIAL_BYTES / drivers as u64,
                ..Default::default()
            },
            node,
            layout,
            siblings,
        })
    }

    fn add_groups(&mut self, keys: &Batch) -> Result<Vec<u32>> {
        let (numbered, fresh) = self.groups.insert(keys)?;
        if fresh.rows > 0 {
            self.keys.push(fresh.compact());
        }
        Ok(numbered.ids)
    }

    fn measure(&mut self) -> u64 {
        let held = self.groups.trino_bytes()
            + self.calls.iter().map(RunningCall::trino_bytes).sum::<u64>();
        // Trino holds one group at a time if it streams. Our rows may not come in its order, so
        // they are grouped by hash all the same.
        let one_group = held / self.groups.len().max(1) as u64;
        let charged = if streams(&self.node) { one_group } else { held };
        self.history.peak_bytes = self.history.peak_bytes.max(charged);
        held
    }

    /// Outputs the groups with these keys, and starts afresh.
    fn emit(&mut self, keys: Batch, control: &Control) -> Result<Option<Batch>> {
        let fresh = Self::new(self.node.clone(), self.layout.clone(), self.siblings, 1)?;
        self.history.output_rows += keys.rows;
        mem::replace(self, Self { history: self.history, ..fresh }).results(keys, control)
    }

    /// The groups with these keys. It uses up the states.
    fn results(&mut self, keys: Batch, control: &Control) -> Result<Option<Batch>> {
        let results = self.calls.drain(..).map(|call| call.finish(keys.rows, control));
        let results: Vec<_> = results.collect::<Result<_>>()?;
        Ok(Some(keys.with(results)))
    }

    /// The keys of the groups that exist even without input.
    fn keys_of_empty_input(&self) -> Result<Option<Batch>> {
        if self.node.keys.is_empty() {
            return Ok(Some(Batch::new(Vec::new(), 1)));
        }
        // Several final steps cannot tell which of them should; their partial steps do it.
        let is_repeated_final = self.node.step == Step::Final && self.siblings > 1;
        let Some((id, sets)) = self.node.empty_sets.as_ref().filter(|_| !is_repeated_final) else {
            return Ok(None);
        };
        let mut keys = null_rows(&self.node.keys, sets.len());
        keys.columns[position(&self.node.keys, id)?] = Arc::new(Int64Array::from(sets.clone()));
        Ok(Some(keys))
    }
}

impl Processor for Aggregation {
    fn push(&mut self, batch: Batch, control: &Control) -> Result<Option<Batch>> {
        let keys = batch.project(&self.key_columns);
        let (ids, count) = if self.history.has_given_up {
            (Some((0..batch.rows as u32).collect()), batch.rows)
        } else if self.key_columns.is_empty() {
            self.add_groups(&keys.slice(0, 1))?;
            (None, 1)
        } else {
            (Some(self.add_groups(&keys)?), self.groups.len())
        };
        let ids = ids.map(UInt32Array::from);
        self.calls.iter_mut().try_for_each(|call| call.update(&batch, ids.as_ref(), count))?;
        if self.history.has_given_up {
            return self.emit(keys, control);
        }
        let is_full = self.measure() > PARTIAL_BYTES;
        if !outputs_states(self.node.step) || self.key_columns.is_empty() {
            return Ok(None);
        }
        self.history.input_rows += batch.rows;
        if self.history.untried_bytes > 0 {
            self.history.untried_bytes =
                self.history.untried_bytes.saturating_sub(batch.trino_bytes());
        }
        if !is_full {
            return Ok(None);
        }
        let output = self.emit(Batch::concat(&self.keys)?, control)?;
        let AggregationHistory { untried_bytes, input_rows, output_rows, .. } = self.history;
        self.history.has_given_up = !streams(&self.node)
            && untried_bytes == 0
            && output_rows as f64 > USEFUL_GROUPS_PER_ROW * input_rows as f64;
        Ok(output)
    }

    fn finish(&mut self, control: &Control) -> Result<Option<Batch>> {
        self.groups = Groups::new(Vec::new(), 1);
        let keys = match mem::take(&mut self.keys).as_slice() {
            [] => self.keys_of_empty_input()?,
            keys => Some(Batch::concat(keys)?),
        };
        keys.map_or(Ok(None), |keys| self.results(keys, control))
    }

    fn peak_bytes(&self) -> u64 {
        self.history.peak_bytes
    }
}

fn outputs_states(step: Step) -> bool {
    matches!(step, Step::Partial | Step::Intermediate)
}

/// Whether the plan counts on each group's rows to arrive together.
pub fn streams(node: &Aggregate) -> bool {
    !node.keys.is_empty() && node.keys.iter().all(|key| node.pre_grouped.contains(key))
}

/// One aggregate, with its FILTER, DISTINCT and ORDER BY.
pub(super) struct RunningCall {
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

    fn trino_bytes(&self) -> u64 {
        self.accumulator.trino_bytes()
            + self.distinct.as_ref().map_or(0, Groups::trino_bytes)
            + self.ordered.as_ref().map_or(0, |ordered| ordered.trino_bytes)
    }
}
