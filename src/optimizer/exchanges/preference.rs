//! Where the nodes above would like a node's rows to be: Trino's PreferredProperties. It binds no
//! one, but a node that must shuffle anyway can often choose keys that spare them an exchange.

use itertools::Itertools;

use super::layout::NodePartitioning;
use crate::plan::{Expr, Symbol};

#[derive(Clone, PartialEq)]
pub enum Preference {
    Any,
    SingleNode,
    /// Rows that agree on `keys` on one worker, by any rule.
    PartitionedOn {
        keys: Vec<Symbol>,
        replicates_nulls_and_any: bool,
    },
    /// By this very rule, to meet rows that are placed so already.
    Placed(NodePartitioning),
}

impl Preference {
    pub fn partitioned_on(keys: &[Symbol]) -> Self {
        Self::PartitionedOn { keys: keys.to_vec(), replicates_nulls_and_any: false }
    }

    pub fn keys(&self) -> Vec<Symbol> {
        match self {
            Self::Any | Self::SingleNode => Vec::new(),
            Self::PartitionedOn { keys, .. } => keys.clone(),
            Self::Placed(placement) => placement.keys(),
        }
    }

    /// A preference that suits both a node that groups by `own` and the nodes above it, if there is one.
    pub fn shared_with(&self, own: &[Symbol]) -> Self {
        let common: Vec<_> = own.iter().filter(|key| self.keys().contains(key)).cloned().collect();
        match self {
            Self::PartitionedOn { replicates_nulls_and_any: false, .. } if !common.is_empty() => {
                Self::partitioned_on(&common)
            }
            Self::Placed(it) if !it.replicates_nulls_and_any && it.keys().len() == common.len() => {
                self.clone()
            }
            _ => Self::partitioned_on(own),
        }
    }

    /// The same in the symbols of an input. Keys that the input lacks are left out.
    pub fn translate(&self, source_of: impl Fn(&Symbol) -> Option<Symbol>) -> Self {
        match self {
            Self::Any | Self::SingleNode => self.clone(),
            Self::Placed(placement) => placement
                .translate(|it| source_of(it).map(Expr::Symbol))
                .map_or(Self::Any, Self::Placed),
            Self::PartitionedOn { keys, replicates_nulls_and_any } => {
                let sources: Vec<_> = keys.iter().filter_map(source_of).unique().collect();
                if sources.is_empty() && !keys.is_empty() {
                    return Self::Any;
                }
                Self::PartitionedOn {
                    keys: sources,
                    replicates_nulls_and_any: *replicates_nulls_and_any,
                }
            }
        }
    }
}
