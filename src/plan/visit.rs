//! The expressions that an operator holds, the symbols that it reads, and those that it defines.

use super::{Exchange, Expr, FrameBound, Operator, SetOperation, SortKey, SubqueryTest, Symbol};

fn sorted(order: &mut [SortKey]) -> impl Iterator<Item = &mut Symbol> {
    order.iter_mut().map(|key| &mut key.symbol)
}

fn firsts<T>(pairs: &mut [(Symbol, T)]) -> impl Iterator<Item = &mut Symbol> {
    pairs.iter_mut().map(|(symbol, _)| symbol)
}

impl Operator {
    pub fn expressions(&self) -> Vec<&Expr> {
        match self {
            Self::Values { rows, .. } => rows.iter().flatten().collect(),
            Self::Filter { predicate, dynamic_filters } => {
                dynamic_filters.iter().map(|filter| &filter.probe).chain([predicate]).collect()
            }
            Self::Project(assignments) => assignments.iter().map(|(_, value)| value).collect(),
            Self::Join(join) => join.filter.iter().collect(),
            Self::CorrelatedJoin(join) => vec![&join.filter],
            _ => Vec::new(),
        }
    }

    pub fn map_expressions(&mut self, mut f: impl FnMut(Expr) -> Expr) {
        let mut replace = |expr: &mut Expr| *expr = f(std::mem::replace(expr, Expr::TRUE));
        match self {
            Self::Values { rows, .. } => rows.iter_mut().flatten().for_each(replace),
            Self::Filter { predicate, dynamic_filters } => {
                dynamic_filters.iter_mut().for_each(|filter| replace(&mut filter.probe));
                replace(predicate);
            }
            Self::Project(assignments) => {
                assignments.iter_mut().for_each(|(_, value)| replace(value))
            }
            Self::Join(join) => {
                join.filter.iter_mut().for_each(replace);
                join.filter.take_if(|filter| *filter == Expr::TRUE);
            }
            Self::CorrelatedJoin(join) => replace(&mut join.filter),
            _ => {}
        }
    }

    /// Every symbol that the operator names in its inputs, perhaps more than once.
    pub fn reads(&self) -> Vec<Symbol> {
        let mut reads = Vec::new();
        for expr in self.expressions() {
            expr.walk(&mut |part| reads.extend(part.as_symbol().cloned()));
        }
        // These have no arguments, and can be large to clone.
        if !matches!(self, Self::Values { .. } | Self::Filter { .. } | Self::Project(_)) {
            reads.extend(self.clone().arguments_mut().into_iter().map(|symbol| symbol.clone()));
        }
        reads
    }

    /// Reads another symbol in place of each for which `f` has one.
    pub fn rename_reads(&mut self, f: &impl Fn(&Symbol) -> Option<Symbol>) {
        self.map_expressions(|expr| expr.substitute(&|symbol| f(symbol).map(Expr::Symbol)));
        for symbol in self.arguments_mut() {
            if let Some(other) = f(symbol) {
                *symbol = other;
            }
        }
    }

    /// The input symbols that the operator names outside its expressions.
    fn arguments_mut(&mut self) -> Vec<&mut Symbol> {
        let mut named = Vec::new();
        match self {
            Self::Join(join) => {
                named.extend(join.criteria.iter_mut().flat_map(|(probe, build)| [probe, build]));
                named.extend(join.dynamic_filters.iter_mut().map(|(_, build)| build));
                named.extend(&mut join.outputs);
            }
            Self::SemiJoin(join) => named.extend([&mut join.probe_key, &mut join.build_key]),
            Self::Aggregate(aggregate) => named.extend(aggregate.arguments_mut()),
            Self::GroupId(group) => {
                named.extend(group.keys.iter_mut().map(|(_, source)| source));
                named.extend(&mut group.passed);
            }
            Self::Window(window) => {
                named.extend(window.partition.iter_mut().chain(sorted(&mut window.order)));
                for (_, call) in &mut window.calls {
                    named.extend(&mut call.args);
                    for bound in [&mut call.frame.start, &mut call.frame.end] {
                        match bound {
                            FrameBound::Preceding(offset) | FrameBound::Following(offset) => {
                                named.push(offset);
                            }
                            FrameBound::Value { key, bound } => named.extend([key, bound]),
                            FrameBound::UnboundedPreceding
                            | FrameBound::CurrentRow
                            | FrameBound::UnboundedFollowing => {}
                        }
                    }
                }
            }
            Self::Sort { order, .. } | Self::TopN { order, .. } => named.extend(sorted(order)),
            Self::Limit { ties, pre_sorted, .. } => {
                named.extend(sorted(ties).chain(sorted(pre_sorted)))
            }
            Self::DistinctLimit { keys, .. }
            | Self::MarkDistinct { keys, .. }
            | Self::Output { symbols: keys, .. } => named.extend(keys),
            Self::RowNumber(numbering) => named.extend(&mut numbering.partition),
            Self::TopNRanking(top) => {
                named.extend(top.partition.iter_mut().chain(sorted(&mut top.order)))
            }
            Self::Apply(apply) => match &mut apply.test {
                SubqueryTest::Exists => {}
                SubqueryTest::In { value, reference }
                | SubqueryTest::Quantified { value, reference, .. } => {
                    named.extend([value, reference])
                }
            },
            Self::Union { sources, .. }
            | Self::Exchange(Exchange { sources, .. })
            | Self::SetOperation(SetOperation { sources, .. }) => {
                named.extend(sources.iter_mut().flatten())
            }
            Self::Unnest(unnest) => {
                named.extend(unnest.passed.iter_mut().chain(firsts(&mut unnest.arrays)))
            }
            Self::Scan(_)
            | Self::Values { .. }
            | Self::Filter { .. }
            | Self::Project(_)
            | Self::Offset(_)
            | Self::AssignUniqueId(_)
            | Self::CorrelatedJoin(_)
            | Self::EnforceSingleRow => {}
        }
        named
    }

    /// Each place where the operator names a symbol that it makes itself.
    pub fn definitions_mut(&mut self) -> Vec<&mut Symbol> {
        match self {
            Self::Scan(scan) => {
                let absorbed = scan.absorbed.iter_mut().map(|filter| &mut filter.symbol);
                firsts(&mut scan.columns).chain(absorbed).collect()
            }
            Self::Values { outputs, .. }
            | Self::Union { outputs, .. }
            | Self::SetOperation(SetOperation { outputs, .. }) => outputs.iter_mut().collect(),
            Self::Exchange(exchange) => {
                exchange.outputs.iter_mut().chain(exchange.partitioning.symbols_mut()).collect()
            }
            Self::Project(assignments) => firsts(assignments).collect(),
            Self::Aggregate(aggregate) => firsts(&mut aggregate.calls).collect(),
            Self::Window(window) => firsts(&mut window.calls).collect(),
            Self::GroupId(group) => {
                let in_sets = group.sets.iter_mut().flatten();
                firsts(&mut group.keys).chain(in_sets).chain([&mut group.id]).collect()
            }
            Self::Unnest(unnest) => {
                let elements = unnest.arrays.iter_mut().map(|(_, element)| element);
                elements.chain(&mut unnest.ordinality).collect()
            }
            Self::SemiJoin(join) => vec![&mut join.matched],
            Self::RowNumber(numbering) => vec![&mut numbering.symbol],
            Self::TopNRanking(top) => vec![&mut top.symbol],
            Self::Apply(apply) => vec![&mut apply.result],
            Self::AssignUniqueId(added) | Self::MarkDistinct { marker: added, .. } => vec![added],
            Self::Filter { .. }
            | Self::Join(_)
            | Self::Sort { .. }
            | Self::TopN { .. }
            | Self::Limit { .. }
            | Self::Offset(_)
            | Self::DistinctLimit { .. }
            | Self::EnforceSingleRow
            | Self::CorrelatedJoin(_)
            | Self::Output { .. } => Vec::new(),
        }
    }
}
