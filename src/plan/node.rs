//! The plan tree: immutable nodes, cheap to clone and to share between candidates.

use std::ops::Deref;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use itertools::Itertools;

use super::{Aggregate, Expr, Join, Operator, Symbol, SymbolSet, Table, is_identity};
use crate::error::Result;

/// Up to this many outputs are searched one by one, which is quicker than hashing them.
const FEW_OUTPUTS: usize = 32;

/// Identifies a node for as long as the process lives. A rewritten node has a new one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(u64);

#[derive(Clone, Debug)]
pub struct Plan(Arc<Node>);

#[derive(Debug)]
pub struct Node {
    pub id: NodeId,
    pub operator: Operator,
    /// For a join, the probe and then the build.
    pub inputs: Vec<Plan>,
    pub outputs: Vec<Symbol>,
    output_set: OnceLock<SymbolSet>,
    reads: OnceLock<SymbolSet>,
    free_symbols: OnceLock<Vec<Symbol>>,
}

impl Deref for Plan {
    type Target = Node;

    fn deref(&self) -> &Node {
        &self.0
    }
}

impl Plan {
    pub fn new(operator: Operator, inputs: Vec<Plan>) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        Self(Arc::new(Node {
            id: NodeId(NEXT_ID.fetch_add(1, Relaxed)),
            outputs: operator.outputs(&inputs),
            operator,
            inputs,
            output_set: OnceLock::new(),
            reads: OnceLock::new(),
            free_symbols: OnceLock::new(),
        }))
    }

    pub fn input(&self) -> &Plan {
        &self.inputs[0]
    }

    /// The side of a join or semi join that streams past the other.
    pub fn probe(&self) -> &Plan {
        &self.inputs[0]
    }

    /// The side of a join or semi join that is held in memory.
    pub fn build(&self) -> &Plan {
        &self.inputs[1]
    }

    pub fn has_output(&self, symbol: &Symbol) -> bool {
        if self.outputs.len() <= FEW_OUTPUTS {
            return self.outputs.contains(symbol);
        }
        self.output_set.get_or_init(|| self.outputs.iter().cloned().collect()).contains(symbol)
    }

    /// Whether the plan outputs every symbol that the expression uses.
    pub fn can_evaluate(&self, expr: &Expr) -> bool {
        expr.uses_only(|symbol| self.has_output(symbol))
    }

    /// Whether this node names the symbol. One that merely passes through it is not read.
    pub fn reads(&self, symbol: &Symbol) -> bool {
        self.reads.get_or_init(|| self.operator.reads().into_iter().collect()).contains(symbol)
    }

    /// The symbols that the plan reads and does not make. Only a correlated subquery has any.
    pub fn free_symbols(&self) -> &[Symbol] {
        self.free_symbols.get_or_init(|| {
            let own = self.operator.expressions().into_iter().flat_map(Expr::symbols);
            let below = self.inputs.iter().flat_map(|input| input.free_symbols()).cloned();
            let is_supplied = |it: &Symbol| self.inputs.iter().any(|input| input.has_output(it));
            below.chain(own).filter(|symbol| !is_supplied(symbol)).unique().collect()
        })
    }

    pub fn predicate(&self) -> Option<&Expr> {
        if let Operator::Filter { predicate, .. } = &self.operator { Some(predicate) } else { None }
    }

    pub fn assignments(&self) -> Option<&[(Symbol, Expr)]> {
        if let Operator::Project(assignments) = &self.operator { Some(assignments) } else { None }
    }

    pub fn as_join(&self) -> Option<&Join> {
        if let Operator::Join(join) = &self.operator { Some(join) } else { None }
    }

    pub fn as_aggregate(&self) -> Option<&Aggregate> {
        if let Operator::Aggregate(aggregate) = &self.operator { Some(aggregate) } else { None }
    }

    /// Whether the node is a projection that only picks columns.
    pub fn is_identity(&self) -> bool {
        self.assignments().is_some_and(|assignments| assignments.iter().all(is_identity))
    }

    /// The node itself or, if it only picks columns, its input.
    pub fn below_identity(&self) -> &Plan {
        if self.is_identity() { self.input() } else { self }
    }

    /// Whether these are the node's very inputs, and not just equal ones.
    pub fn has_inputs(&self, inputs: &[Plan]) -> bool {
        inputs.iter().map(|input| input.id).eq(self.inputs.iter().map(|input| input.id))
    }

    pub fn with_inputs(&self, inputs: Vec<Plan>) -> Self {
        if self.has_inputs(&inputs) {
            return self.clone();
        }
        Self::new(self.operator.clone(), inputs)
    }

    pub fn with_input(&self, position: usize, input: Plan) -> Self {
        let mut inputs = self.inputs.clone();
        inputs[position] = input;
        self.with_inputs(inputs)
    }

    pub fn map_inputs(&self, f: impl FnMut(&Plan) -> Plan) -> Self {
        self.with_inputs(self.inputs.iter().map(f).collect())
    }

    pub fn try_map_inputs(&self, f: impl FnMut(&Plan) -> Result<Plan>) -> Result<Self> {
        Ok(self.with_inputs(self.inputs.iter().map(f).try_collect()?))
    }

    pub fn with_operator(&self, operator: Operator) -> Self {
        Self::new(operator, self.inputs.clone())
    }

    /// Rebuilds the tree from the leaves up, giving `f` each node once its inputs are done.
    pub fn map_nodes(&self, f: &mut impl FnMut(Plan) -> Plan) -> Self {
        let node = self.map_inputs(|input| input.map_nodes(f));
        f(node)
    }

    /// This node and all below it: parents first, probe before build.
    pub fn nodes(&self) -> impl Iterator<Item = &Plan> {
        let mut stack = vec![self];
        std::iter::from_fn(move || {
            let node = stack.pop()?;
            stack.extend(node.inputs.iter().rev());
            Some(node)
        })
    }

    pub fn tables(&self) -> impl Iterator<Item = &Table> {
        self.nodes().filter_map(|node| match &node.operator {
            Operator::Scan(scan) => Some(&*scan.table),
            _ => None,
        })
    }

    /// About how many rows the largest of them really has. Only the host's own choices go by this.
    pub fn largest_table(&self) -> u64 {
        self.tables().filter_map(|table| table.approximate_rows()).max().unwrap_or(0)
    }

    /// Whether the node runs on one worker alone, in a plan that has its exchanges.
    pub fn is_single_node(&self) -> bool {
        match &self.operator {
            Operator::Scan(_) => false,
            _ if let Some(partitioning) = self.remote_partitioning() => partitioning.gathers(),
            _ => self.inputs.iter().all(Plan::is_single_node),
        }
    }
}
