//! What is known of where a node's rows are, and in what order: Trino's ActualProperties and
//! PropertyDerivations.

use itertools::Itertools;

use super::order::{Arrangement, RowOrder};
use crate::optimizer::expression::Domains;
use crate::plan::{
    Assignments, Exchange, ExchangeScope, Expr, Join, JoinKind, Operator, Partitioning,
    PartitioningHandle, Plan, Scan, SortKey, Symbol, assigned,
};

/// The rule by which rows have been given to workers.
#[derive(Clone, PartialEq)]
pub enum Scheme {
    SingleNode,
    Hash,
    Connector(PartitioningHandle),
    /// A unique id is on one worker only, though no rule says which.
    UniqueId,
}

/// Rows that agree on the arguments are on one worker.
#[derive(Clone, PartialEq)]
pub struct NodePartitioning {
    pub scheme: Scheme,
    /// Each is a symbol or, where a filter has left a column one value, that literal.
    pub arguments: Vec<Expr>,
    pub replicates_nulls_and_any: bool,
}

impl NodePartitioning {
    pub fn new(scheme: Scheme, keys: &[Symbol]) -> Self {
        Self {
            scheme,
            arguments: keys.iter().map(Expr::from).collect(),
            replicates_nulls_and_any: false,
        }
    }

    pub fn keys(&self) -> Vec<Symbol> {
        self.arguments.iter().filter_map(Expr::as_symbol).unique().cloned().collect()
    }

    pub fn translate(&self, other_for: impl Fn(&Symbol) -> Option<Expr>) -> Option<Self> {
        let arguments =
            self.arguments.iter().map(|it| it.as_symbol().map_or(Some(it.clone()), &other_for));
        Some(Self { arguments: arguments.collect::<Option<_>>()?, ..self.clone() })
    }
}

#[derive(Clone, Default)]
pub struct Layout {
    /// None if any row may be on any worker.
    pub placement: Option<NodePartitioning>,
    pub order: RowOrder,
    /// The columns that have one value.
    pub constants: Assignments,
}

impl Layout {
    pub fn placed(placement: NodePartitioning) -> Self {
        Self { placement: Some(placement), ..Self::default() }
    }

    pub fn single_node() -> Self {
        Self::placed(NodePartitioning::new(Scheme::SingleNode, &[]))
    }

    pub fn is_single_node(&self) -> bool {
        self.placement.as_ref().is_some_and(|placement| placement.scheme == Scheme::SingleNode)
    }

    /// The placement, if it keeps the rows that agree on these keys together. So does one on fewer
    /// keys, unless `exactly` asks for all of them.
    pub fn placement_on(&self, keys: &[Symbol], exactly: bool) -> Option<&NodePartitioning> {
        self.placement.as_ref().filter(|placement| {
            let mut varying = placement.keys();
            varying.retain(|key| assigned(&self.constants, key).is_none());
            varying.iter().all(|key| keys.contains(key))
                && (!exactly || keys.iter().all(|key| varying.contains(key)))
        })
    }

    /// The symbol's one value, if it has only one.
    pub fn constant(&self, symbol: &Symbol) -> Option<Expr> {
        assigned(&self.constants, symbol).cloned()
    }

    pub fn of(node: &Plan, inputs: &[&Self]) -> Self {
        let input = || inputs[0].translate(&|symbol| output_for(node, symbol));
        let ordered = |keys: &[Symbol], order: &[SortKey]| Self {
            order: RowOrder::grouped_and_sorted(keys, order),
            ..input()
        };
        let mut layout = match &node.operator {
            Operator::Scan(scan) => Self::of_scan(scan),
            Operator::Values { .. } | Operator::EnforceSingleRow => Self::single_node(),
            Operator::Exchange(exchange) => Self::of_exchange(exchange, inputs),
            Operator::Join(join) => Self::of_join(node, join, inputs),
            Operator::Filter { predicate, .. } => {
                let domains = Domains::of(predicate).columns.into_iter();
                input().with_constants(domains.filter_map(|(symbol, domain)| {
                    let value = Expr::Literal(domain.only_value()?, symbol.ty().clone());
                    Some((symbol, value))
                }))
            }
            Operator::Project(assignments) => input().with_constants(
                assignments.iter().filter(|(_, it)| it.as_literal().is_some()).cloned(),
            ),
            Operator::Aggregate(aggregate) => ordered(&aggregate.keys, &[]),
            Operator::DistinctLimit { keys, .. } => ordered(keys, &[]),
            Operator::Sort { order, .. } | Operator::TopN { order, .. } => ordered(&[], order),
            Operator::TopNRanking(top) => ordered(&top.partition, &top.order),
            Operator::Window(window) => ordered(&window.partition, &window.order),
            Operator::AssignUniqueId(id) => {
                let (mut layout, id) = (input(), vec![id.clone()]);
                layout
                    .placement
                    .get_or_insert_with(|| NodePartitioning::new(Scheme::UniqueId, &id));
                // The id stands for the whole row.
                let others = node.input().outputs.iter().cloned().map(Arrangement::Constant);
                let items = layout.order.items().chain([Arrangement::Grouped(id)]).chain(others);
                Self { order: RowOrder::new(items), ..layout }
            }
            _ => input(),
        };
        let constants =
            layout.constants.iter().map(|(symbol, _)| Arrangement::Constant(symbol.clone()));
        layout.order = RowOrder::new(constants.chain(layout.order.items()));
        layout
    }

    fn with_constants(mut self, constants: impl IntoIterator<Item = (Symbol, Expr)>) -> Self {
        self.constants.extend(constants);
        self
    }

    fn translate(&self, output_for: &impl Fn(&Symbol) -> Option<Symbol>) -> Self {
        let argument_for =
            |it: &Symbol| output_for(it).map(Expr::Symbol).or_else(|| self.constant(it));
        let constants =
            self.constants.iter().filter_map(|(it, value)| Some((output_for(it)?, value.clone())));
        Self {
            placement: self
                .placement
                .as_ref()
                .and_then(|placement| placement.translate(argument_for)),
            order: self.order.translate(output_for),
            constants: constants.collect(),
        }
    }

    fn of_scan(scan: &Scan) -> Self {
        let placement = scan.table.partitioning().and_then(|partitioning| {
            let keys = scan.symbols_for(&partitioning.columns)?;
            Some(NodePartitioning::new(Scheme::Connector(partitioning.handle), &keys))
        });
        let sorted = scan.table.sorted_by().iter().map_while(|&column| {
            let symbol = scan.symbol_for(column)?.clone();
            Some(Arrangement::Sorted(SortKey { symbol, descending: false, nulls_first: true }))
        });
        let known = scan.table.known_values(&scan.absorbed).into_iter();
        let constants = known.filter_map(|(column, values)| {
            let (symbol, value) = (scan.symbol_for(column)?, values.only_value()?);
            Some((symbol.clone(), Expr::Literal(value, symbol.ty().clone())))
        });
        Self { placement, order: RowOrder::new(sorted), constants: constants.collect() }
    }

    fn of_join(node: &Plan, join: &Join, inputs: &[&Self]) -> Self {
        let [probe, build] = [0, 1].map(|side| inputs[side].translate(&|it| output_for(node, it)));
        match join.kind {
            JoinKind::Inner if join.is_cross() => {
                Self { order: RowOrder::default(), ..probe.with_constants(build.constants) }
            }
            JoinKind::Inner => probe.with_constants(build.constants),
            JoinKind::Left => probe,
            JoinKind::Right => Self { order: RowOrder::default(), ..build },
            JoinKind::Full if probe.is_single_node() => Self::single_node(),
            // Either side's key may be NULL, wherever the other side's key put the row.
            JoinKind::Full => Self::default(),
        }
    }

    fn of_exchange(exchange: &Exchange, inputs: &[&Self]) -> Self {
        let renamed = inputs.iter().zip(&exchange.sources).map(|(input, sources)| {
            input.translate(&|it| {
                Some(exchange.outputs[sources.iter().position(|own| own == it)?].clone())
            })
        });
        let common = renamed.map(|input| input.constants).reduce(|mut common, next| {
            common.retain(|constant| next.contains(constant));
            common
        });
        let to = &exchange.partitioning;
        let scheme = match to {
            _ if exchange.scope == ExchangeScope::Local => {
                inputs.iter().any(|input| input.is_single_node()).then_some(Scheme::SingleNode)
            }
            Partitioning::Single | Partitioning::Merge(_) => Some(Scheme::SingleNode),
            Partitioning::Hash { .. } => Some(Scheme::Hash),
            Partitioning::Connector { handle, .. } => Some(Scheme::Connector(handle.clone())),
            Partitioning::Broadcast | Partitioning::RoundRobin => None,
        };
        let placement = scheme.map(|scheme| NodePartitioning {
            replicates_nulls_and_any: to.replicates_nulls_and_any(),
            ..NodePartitioning::new(
                scheme,
                if exchange.scope == ExchangeScope::Local { &[] } else { to.keys() },
            )
        });
        let order = if let Partitioning::Merge(order) = to { &order[..] } else { &[] };
        Self {
            placement,
            order: RowOrder::grouped_and_sorted(&[], order),
            constants: common.unwrap_or_default(),
        }
    }
}

/// The output that carries the values of an input's symbol unchanged, if there is one.
pub fn output_for(node: &Plan, symbol: &Symbol) -> Option<Symbol> {
    let output = match &node.operator {
        Operator::Project(assignments) => {
            &assignments.iter().rfind(|(_, value)| value.as_symbol() == Some(symbol))?.0
        }
        Operator::GroupId(group) => {
            match group.common_keys().find(|(_, source)| source == symbol) {
                Some((key, _)) => key,
                None => group.passed.iter().find(|passed| *passed == symbol)?,
            }
        }
        Operator::Aggregate(aggregate) => aggregate.keys.iter().find(|key| *key == symbol)?,
        Operator::Join(join) if join.kind == JoinKind::Inner && !node.has_output(symbol) => {
            let pairs =
                join.criteria.iter().flat_map(|(probe, build)| [(probe, build), (build, probe)]);
            pairs
                .filter(|(own, _)| *own == symbol)
                .map(|(_, other)| other)
                .find(|it| node.has_output(it))?
        }
        _ => Some(symbol).filter(|symbol| node.has_output(symbol))?,
    };
    Some(output.clone())
}
