//! GROUP BY, and its grouping sets.

use super::{Operator, Plan, SortKey, Symbol};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "UPPERCASE")]
pub enum Step {
    Single,
    /// Outputs states.
    Partial,
    /// Merges states, and outputs states again.
    Intermediate,
    /// Merges states, and outputs results.
    Final,
}

/// Outputs the keys, then the calls.
#[derive(Clone, Debug)]
pub struct Aggregate {
    pub keys: Vec<Symbol>,
    pub calls: Vec<(Symbol, AggregateCall)>,
    pub step: Step,
    /// The keys whose equal values arrive together. If all do, the grouping streams.
    pub pre_grouped: Vec<Symbol>,
    /// The key that numbers grouping sets, and the numbers of the empty sets. Each of those has a
    /// row even when the input has none.
    pub empty_sets: Option<(Symbol, Vec<i64>)>,
}

impl Aggregate {
    /// An aggregation in one step.
    pub fn new(keys: Vec<Symbol>, calls: Vec<(Symbol, AggregateCall)>) -> Self {
        Self { keys, calls, step: Step::Single, pre_grouped: Vec::new(), empty_sets: None }
    }

    /// Whether it gives a row even when its input has none.
    pub fn has_empty_set(&self) -> bool {
        self.keys.is_empty() || self.empty_sets.is_some()
    }

    /// Whether all that it does is to remove repeated rows.
    pub fn is_distinct(&self) -> bool {
        self.calls.is_empty() && !self.has_empty_set()
    }

    /// Each place where it names a symbol of its input.
    pub fn arguments_mut(&mut self) -> impl Iterator<Item = &mut Symbol> {
        let set_id = self.empty_sets.iter_mut().map(|(id, _)| id);
        let of_calls = self.calls.iter_mut().flat_map(|(_, call)| call.symbols_mut());
        self.keys.iter_mut().chain(&mut self.pre_grouped).chain(set_id).chain(of_calls)
    }

    pub fn over(self, input: Plan) -> Plan {
        input.then(Operator::Aggregate(self))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AggregateCall {
    pub function: &'static str,
    /// The function's own arguments, at every step.
    pub args: Vec<Symbol>,
    /// Where states are merged, the one column that is read: the earlier step's output.
    pub state: Option<Symbol>,
    /// Only rows where this is true count.
    pub mask: Option<Symbol>,
    /// A call that is distinct or ordered runs in a single step.
    pub distinct: bool,
    pub order: Vec<SortKey>,
}

impl AggregateCall {
    pub fn of(function: &'static str, args: Vec<Symbol>) -> Self {
        Self { function, args, state: None, mask: None, distinct: false, order: Vec::new() }
    }

    pub fn masked_by(self, mask: &Symbol) -> Self {
        Self { mask: Some(mask.clone()), ..self }
    }

    /// The call that merges the states which this one has put in `state`.
    pub fn merging(&self, state: &Symbol) -> Self {
        Self { state: Some(state.clone()), ..Self::of(self.function, self.args.clone()) }
    }

    /// The columns that it reads.
    pub fn symbols(&self) -> Vec<Symbol> {
        self.clone().symbols_mut().into_iter().map(|symbol| symbol.clone()).collect()
    }

    pub fn symbols_mut(&mut self) -> Vec<&mut Symbol> {
        if let Some(state) = &mut self.state {
            return vec![state];
        }
        let order = self.order.iter_mut().map(|key| &mut key.symbol);
        self.args.iter_mut().chain(order).chain(&mut self.mask).collect()
    }
}

/// Repeats each row once per grouping set. Outputs `keys`, then `passed`, then `id`.
#[derive(Clone, Debug)]
pub struct GroupId {
    /// Each output key with its source. It is NULL in the sets that lack it.
    pub keys: Vec<(Symbol, Symbol)>,
    pub sets: Vec<Vec<Symbol>>,
    pub passed: Vec<Symbol>,
    /// The set's position in `sets`, as a bigint.
    pub id: Symbol,
}

impl GroupId {
    /// The keys that every set has, and which so are never made NULL, each with its source.
    pub fn common_keys(&self) -> impl Iterator<Item = &(Symbol, Symbol)> {
        self.keys.iter().filter(|(key, _)| self.sets.iter().all(|set| set.contains(key)))
    }
}
