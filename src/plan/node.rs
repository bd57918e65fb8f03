//! The plan tree: immutable nodes, cheap to clone and to share between candidates.

use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::{Expr, Operator, Symbol, Table};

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
        let outputs = operator.outputs(&inputs);
        Self(Arc::new(Node {
            id: NodeId(NEXT_ID.fetch_add(1, Relaxed)),
            operator,
            inputs,
            outputs,
        }))
    }

    /// A plan with these columns and no rows.
    pub fn empty(outputs: &[Symbol]) -> Self {
        Self::new(Operator::Values { outputs: outputs.to_vec(), rows: Vec::new() }, Vec::new())
    }

    /// Puts an operator of one input on top of this plan.
    pub fn then(self, operator: Operator) -> Self {
        Self::new(operator, vec![self])
    }

    /// Filters, unless the predicate is TRUE.
    pub fn filter(self, predicate: Expr) -> Self {
        if predicate == Expr::TRUE {
            return self;
        }
        self.then(Operator::Filter { predicate, dynamic_filters: Vec::new() })
    }

    pub fn project(self, assignments: Vec<(Symbol, Expr)>) -> Self {
        self.then(Operator::Project(assignments))
    }

    /// Keeps every output and adds these.
    pub fn extend(self, assignments: Vec<(Symbol, Expr)>) -> Self {
        if assignments.is_empty() {
            return self;
        }
        let kept = self.outputs.iter().map(|symbol| (symbol.clone(), symbol.into()));
        let assignments = kept.chain(assignments).collect();
        self.project(assignments)
    }

    /// Outputs exactly these symbols, with a projection if one is needed.
    pub fn select(self, symbols: &[Symbol]) -> Self {
        if self.outputs == symbols {
            return self;
        }
        self.project(symbols.iter().map(|symbol| (symbol.clone(), symbol.into())).collect())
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

    pub fn with_inputs(&self, inputs: Vec<Plan>) -> Self {
        if inputs.iter().map(|input| input.id).eq(self.inputs.iter().map(|input| input.id)) {
            return self.clone();
        }
        Self::new(self.operator.clone(), inputs)
    }

    pub fn map_inputs(&self, f: impl FnMut(&Plan) -> Plan) -> Self {
        self.with_inputs(self.inputs.iter().map(f).collect())
    }

    pub fn with_operator(&self, operator: Operator) -> Self {
        Self::new(operator, self.inputs.clone())
    }

    /// Rebuilds the tree from the leaves up, giving `f` each node once its inputs are done.
    pub fn map_nodes(&self, f: &mut impl FnMut(Plan) -> Plan) -> Self {
        let node = self.map_inputs(|input| input.map_nodes(f));
        f(node)
    }

    /// Applies a rule anywhere in the tree until it applies nowhere.
    pub fn rewrite(&self, rule: &mut impl FnMut(&Plan) -> Option<Plan>) -> Self {
        let node = self.map_inputs(|input| input.rewrite(rule));
        rule(&node).map_or(node, |rewritten| rewritten.rewrite(rule))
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

    /// Whether the node runs on one worker alone, in a plan that has its exchanges.
    pub fn is_single_node(&self) -> bool {
        match &self.operator {
            Operator::Scan(_) => false,
            _ if let Some(partitioning) = self.remote_partitioning() => partitioning.gathers(),
            _ => self.inputs.iter().all(Plan::is_single_node),
        }
    }
}
