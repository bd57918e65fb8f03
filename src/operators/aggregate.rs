//! Grouping and aggregation, in one step or as the partial and final steps around an exchange.

use std::mem;
use std::sync::Arc;

use arrow::array::{Int64Array, UInt32Array};

use super::running_call::RunningCall;
use super::{Groups, PARTIAL_BYTES, Processor, null_rows, position, positions, types_of};
use crate::batch::Batch;
use crate::control::Control;
use crate::error::Result;
use crate::plan::{Aggregate, AggregateCall, Step, Symbol};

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
