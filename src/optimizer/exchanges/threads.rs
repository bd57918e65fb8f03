//! How a Trino worker's rows lie on its threads, and how a node would like them to: Trino's
//! StreamProperties and StreamPreferredProperties.

use super::layout::output_for;
use crate::plan::{ExchangeScope, Operator, Partitioning, Plan, Symbol};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ThreadCount {
    One,
    /// As many as `task_concurrency` says.
    Fixed,
    /// As many as there happen to be, such as one for each split.
    Many,
}

#[derive(Clone)]
pub struct Threads {
    pub count: ThreadCount,
    /// If known, the columns whose equal values are on one thread.
    keys: Option<Vec<Symbol>>,
    /// Whether the rows are on one thread in an order that the query asked for.
    is_ordered: bool,
}

impl Threads {
    const ONE: Self = Self { count: ThreadCount::One, keys: Some(Vec::new()), is_ordered: false };
    const ORDERED: Self =
        Self { count: ThreadCount::One, keys: Some(Vec::new()), is_ordered: true };

    fn unkeyed(count: ThreadCount) -> Self {
        Self { count, keys: None, is_ordered: false }
    }

    /// `input` is that of the node's first input, if it has any.
    pub fn of(node: &Plan, input: Option<&Self>) -> Self {
        let Some(input) = input else {
            let Operator::Scan(scan) = &node.operator else { return Self::ONE };
            let buckets = scan.table.partitioning();
            let buckets = buckets.filter(|it| it.handle.function().has_one_split_for_each_key());
            let keys = buckets.and_then(|buckets| scan.symbols_for(&buckets.columns));
            return Self { keys, ..Self::unkeyed(ThreadCount::Many) };
        };
        match &node.operator {
            Operator::Exchange(exchange) => match &exchange.partitioning {
                Partitioning::Merge(_) => Self::ORDERED,
                Partitioning::Single if exchange.scope == ExchangeScope::Local => Self::ONE,
                Partitioning::Hash { keys, .. } if exchange.scope == ExchangeScope::Local => {
                    Self { keys: Some(keys.clone()), ..Self::unkeyed(ThreadCount::Fixed) }
                }
                _ => Self::unkeyed(ThreadCount::Fixed),
            },
            Operator::Join(join) if join.kind.keeps_build() => Self::unkeyed(ThreadCount::Many),
            Operator::EnforceSingleRow => Self::ONE,
            Operator::TopN { partial: false, .. } => Self::ORDERED,
            Operator::Sort { .. } if input.count == ThreadCount::One => Self::ORDERED,
            Operator::AssignUniqueId(id) if input.keys.is_none() => {
                Self { keys: Some(vec![id.clone()]), ..input.clone() }
            }
            _ => {
                let keys = input
                    .keys
                    .as_ref()
                    .and_then(|keys| keys.iter().map(|it| output_for(node, it)).collect());
                Self { keys, ..input.clone() }
            }
        }
    }

    pub fn of_plan(plan: &Plan) -> Self {
        Self::of(plan, plan.inputs.first().map(Self::of_plan).as_ref())
    }
}

/// The default asks for nothing.
#[derive(Clone, Default)]
pub struct WantedThreads {
    pub count: Option<ThreadCount>,
    pub keys: Option<Vec<Symbol>>,
    /// Whether fewer keys, or these in another order, will not do.
    needs_exact_keys: bool,
    /// Whether ordered rows must be left as they are.
    keeps_order: bool,
}

impl WantedThreads {
    pub fn exactly(count: ThreadCount) -> Self {
        Self { count: Some(count), ..Self::default() }
    }

    /// For a join's build, each thread of which makes one part of the hash table.
    pub fn exactly_on(keys: Vec<Symbol>) -> Self {
        if keys.is_empty() {
            return Self::exactly(ThreadCount::One);
        }
        Self { keys: Some(keys), needs_exact_keys: true, ..Self::exactly(ThreadCount::Fixed) }
    }

    pub fn keeping_order(&self) -> Self {
        Self { count: self.count, keeps_order: true, ..Self::default() }
    }

    pub fn only_order(&self) -> Self {
        Self { keeps_order: self.keeps_order, ..Self::default() }
    }

    pub fn is_parallel(&self) -> bool {
        self.count.is_some_and(|count| count != ThreadCount::One)
    }

    pub fn in_parallel(&self) -> Self {
        if self.is_parallel() {
            self.clone()
        } else {
            Self { count: Some(ThreadCount::Many), ..self.only_order() }
        }
    }

    /// With each group of `keys` on one thread, by fewer keys if those are wanted too.
    pub fn grouped_by(&self, keys: &[Symbol]) -> Self {
        let common = |wanted: &[Symbol]| {
            keys.iter().filter(|it| wanted.contains(it)).cloned().collect::<Vec<_>>()
        };
        let keys = match &self.keys {
            _ if keys.is_empty() => return Self::exactly(ThreadCount::One),
            Some(wanted) if self.needs_exact_keys && wanted == keys => return self.clone(),
            Some(wanted) if !self.needs_exact_keys && !common(wanted).is_empty() => common(wanted),
            _ => keys.to_vec(),
        };
        Self { count: self.count, keys: Some(keys), ..Self::default() }
    }

    /// As much of it as the outputs of `input` can meet.
    pub fn for_input(&self, input: &Plan) -> Self {
        let Some(wanted) = &self.keys else { return self.clone() };
        let keys: Vec<_> = wanted.iter().filter(|key| input.has_output(key)).cloned().collect();
        if keys.is_empty() || (self.needs_exact_keys && keys.len() < wanted.len()) {
            return Self::default();
        }
        Self { keys: Some(keys), ..self.clone() }
    }

    pub fn is_met_by(&self, threads: &Threads) -> bool {
        let has_count = match self.count {
            None => true,
            Some(ThreadCount::Many) => threads.count != ThreadCount::One,
            Some(count) => threads.count == count,
        };
        let has_keys = match (&self.keys, &threads.keys) {
            (None, _) => true,
            (Some(wanted), Some(own)) if self.needs_exact_keys => wanted == own,
            (Some(wanted), Some(own)) => own.iter().all(|key| wanted.contains(key)),
            (Some(_), None) => false,
        };
        (self.keeps_order && threads.is_ordered) || (has_count && has_keys)
    }
}
