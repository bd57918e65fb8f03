//! The node that moves rows, between workers or between the threads of one.

use super::{Operator, PartitioningHandle, Plan, SortKey, Symbol};

/// Sends each row of its inputs where `partitioning` says. With several inputs it is a UNION ALL.
///
/// ```text
///  senders           receivers
///  worker 0 ──┬──┬─> worker 0     Single      all rows to one receiver
///  worker 1 ──┼──┼─> worker 1     Broadcast   every row to each
///  worker 2 ──┴──┴─> worker 2     Hash        equal keys to the same one
/// ```
#[derive(Clone, Debug)]
pub struct Exchange {
    pub scope: ExchangeScope,
    /// Its keys are among `outputs`.
    pub partitioning: Partitioning,
    pub outputs: Vec<Symbol>,
    /// `sources[i]` lists the symbols of input `i` that feed `outputs`.
    pub sources: Vec<Vec<Symbol>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExchangeScope {
    /// Between workers. Each input is a stage of its own.
    Remote,
    /// Between the threads of a Trino worker. Ours has one, so the rows stay where they are.
    Local,
}

/// Which receiver gets a row.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Partitioning {
    Single,
    /// To one receiver, keeping the order in which each sender has sorted its rows.
    Merge(Vec<SortKey>),
    Broadcast,
    RoundRobin,
    /// With `replicate_nulls_and_any`, rows with a NULL key and one other row go to every receiver.
    Hash {
        keys: Vec<Symbol>,
        replicate_nulls_and_any: bool,
    },
    /// To the worker on which a table keeps these keys.
    Connector {
        handle: PartitioningHandle,
        keys: Vec<Symbol>,
        replicate_nulls_and_any: bool,
    },
}

impl Partitioning {
    pub fn hash(keys: Vec<Symbol>) -> Self {
        Self::Hash { keys, replicate_nulls_and_any: false }
    }

    /// The symbols that decide a row's receiver.
    pub fn keys(&self) -> &[Symbol] {
        match self {
            Self::Hash { keys, .. } | Self::Connector { keys, .. } => keys,
            Self::Single | Self::Merge(_) | Self::Broadcast | Self::RoundRobin => &[],
        }
    }

    /// Its keys, or what it merges on.
    pub fn symbols_mut(&mut self) -> Vec<&mut Symbol> {
        match self {
            Self::Hash { keys, .. } | Self::Connector { keys, .. } => keys.iter_mut().collect(),
            Self::Merge(order) => order.iter_mut().map(|key| &mut key.symbol).collect(),
            Self::Single | Self::Broadcast | Self::RoundRobin => Vec::new(),
        }
    }

    pub fn replicates_nulls_and_any(&self) -> bool {
        match self {
            Self::Hash { replicate_nulls_and_any, .. }
            | Self::Connector { replicate_nulls_and_any, .. } => *replicate_nulls_and_any,
            Self::Single | Self::Merge(_) | Self::Broadcast | Self::RoundRobin => false,
        }
    }

    /// Whether all rows go to one receiver.
    pub fn gathers(&self) -> bool {
        matches!(self, Self::Single | Self::Merge(_))
    }
}

impl Exchange {
    /// The partitioning, in the symbols of one of the inputs.
    pub fn partitioning_of_input(&self, input: usize) -> Partitioning {
        let mut partitioning = self.partitioning.clone();
        for symbol in partitioning.symbols_mut() {
            if let Some(position) = self.outputs.iter().position(|output| output == symbol) {
                symbol.clone_from(&self.sources[input][position]);
            }
        }
        partitioning
    }
}

impl Plan {
    pub fn remote_exchange(self, partitioning: Partitioning) -> Self {
        self.exchange(ExchangeScope::Remote, partitioning)
    }

    pub fn local_exchange(self, partitioning: Partitioning) -> Self {
        self.exchange(ExchangeScope::Local, partitioning)
    }

    fn exchange(self, scope: ExchangeScope, partitioning: Partitioning) -> Self {
        let (outputs, sources) = (self.outputs.clone(), vec![self.outputs.clone()]);
        self.then(Operator::Exchange(Exchange { scope, partitioning, outputs, sources }))
    }

    /// How the node sends its rows, if it is a remote exchange.
    pub fn remote_partitioning(&self) -> Option<&Partitioning> {
        self.partitioning_in(ExchangeScope::Remote)
    }

    /// How the node sends its rows, if it is a local exchange.
    pub fn local_partitioning(&self) -> Option<&Partitioning> {
        self.partitioning_in(ExchangeScope::Local)
    }

    fn partitioning_in(&self, scope: ExchangeScope) -> Option<&Partitioning> {
        let Operator::Exchange(exchange) = &self.operator else { return None };
        (exchange.scope == scope).then_some(&exchange.partitioning)
    }
}
