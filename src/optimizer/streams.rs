//! A plan whose exchanges are placed, with where its rows then lie.

use crate::plan::{
    Expr, Operator, Partitioning, PartitioningHandle, Plan, Symbol, SymbolAllocator,
};

/// How a stream's rows lie on the workers.
#[derive(Clone, PartialEq)]
pub enum Spread {
    SingleNode,
    Arbitrary,
    Partitioned(Keyed),
}

/// Rows with equal keys are on one worker.
#[derive(Clone, PartialEq)]
pub struct Keyed {
    pub scheme: Scheme,
    /// Symbols, and literals in place of those that have one value.
    pub keys: Vec<Expr>,
}

#[derive(Clone, PartialEq)]
pub enum Scheme {
    Hash,
    Buckets(PartitioningHandle),
    /// By a row id, which no other stream can be sent to match.
    RowId,
}

impl Keyed {
    pub fn on<'a>(scheme: Scheme, keys: impl IntoIterator<Item = &'a Symbol>) -> Self {
        Self { scheme, keys: keys.into_iter().map(Expr::from).collect() }
    }

    /// Whether rows that agree on these symbols are on one worker.
    pub fn is_within(&self, symbols: &[Symbol]) -> bool {
        self.keys.iter().all(|key| key.uses_only(symbols))
    }
}

pub struct Stream {
    pub plan: Plan,
    pub spread: Spread,
}

impl Stream {
    pub fn is_single_node(&self) -> bool {
        self.spread == Spread::SingleNode
    }

    /// Puts a node over this stream and any others, leaving the rows where they are.
    pub fn then(self, operator: Operator, others: impl IntoIterator<Item = Plan>) -> Self {
        Self { plan: Plan::new(operator, [self.plan].into_iter().chain(others).collect()), ..self }
    }

    pub fn send(self, to: Partitioning, spread: Spread) -> Self {
        Self { plan: self.plan.remote_exchange(to), spread }
    }

    pub fn gathered(self) -> Self {
        if self.is_single_node() {
            self
        } else {
            self.send(Partitioning::Single, Spread::SingleNode)
        }
    }

    /// Gathers the stream, first cutting it down on each worker.
    pub fn gathered_after(self, partial: Operator) -> Self {
        if self.is_single_node() { self } else { self.then(partial, None).gathered() }
    }

    pub fn partitioned(
        mut self,
        to: Keyed,
        replicate_nulls_and_any: bool,
        symbols: &mut SymbolAllocator,
    ) -> Self {
        let mut constants = Vec::new();
        let keys = to.keys.iter().map(|key| {
            key.as_symbol().cloned().unwrap_or_else(|| {
                let symbol = symbols.allocate("expr", key.ty());
                constants.push((symbol.clone(), key.clone()));
                symbol
            })
        });
        let keys: Vec<_> = keys.collect();
        self.plan = self.plan.extend(constants);
        let exchange = match to.scheme.clone() {
            Scheme::Buckets(handle) => {
                Partitioning::Connector { handle, keys, replicate_nulls_and_any }
            }
            Scheme::Hash | Scheme::RowId => Partitioning::Hash { keys, replicate_nulls_and_any },
        };
        self.send(exchange, Spread::Partitioned(to))
    }

    /// With the rows of each group on one worker.
    pub fn grouped(self, keys: &[Symbol], symbols: &mut SymbolAllocator) -> Self {
        match &self.spread {
            Spread::Partitioned(own) if !keys.is_empty() && own.is_within(keys) => self,
            _ if self.is_single_node() || keys.is_empty() => self.gathered(),
            _ => self.partitioned(Keyed::on(Scheme::Hash, keys), false, symbols),
        }
    }

    /// If the stream is partitioned on some of its join keys, how to partition its partner to match.
    pub fn partner(&self, pairs: &[(Symbol, Symbol)]) -> Option<Keyed> {
        let Spread::Partitioned(Keyed { scheme, keys }) = &self.spread else { return None };
        let partner = |key: &Expr| match key {
            Expr::Symbol(key) => {
                pairs.iter().find(|(own, _)| own == key).map(|(_, partner)| partner.into())
            }
            constant => Some(constant.clone()),
        };
        let keys = keys.iter().map(partner).collect::<Option<_>>()?;
        (*scheme != Scheme::RowId && !pairs.is_empty())
            .then_some(Keyed { scheme: scheme.clone(), keys })
    }

    /// The whole of a build, on every worker that has some of this stream.
    pub fn replica(&self, build: Self) -> Self {
        if self.is_single_node() {
            build.gathered()
        } else {
            build.send(Partitioning::Broadcast, Spread::Arbitrary)
        }
    }
}
