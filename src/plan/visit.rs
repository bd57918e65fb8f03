//! The expressions and symbols that an operator reads.

use super::{Exchange, Expr, FrameBound, Operator, SetOperation, SortKey, SubqueryTest, Symbol};

impl Operator {
    pub fn expressions_mut(&mut self) -> Vec<&mut Expr> {
        match self {
            Self::Values { rows, .. } => rows.iter_mut().flatten().collect(),
            Self::Filter { predicate, dynamic_filters } => {
                let probes = dynamic_filters.iter_mut().map(|filter| &mut filter.probe);
                probes.chain([predicate]).collect()
            }
            Self::Project(assignments) => assignments.iter_mut().map(|(_, expr)| expr).collect(),
            Self::Join(join) => join.filter.iter_mut().collect(),
            Self::CorrelatedJoin(join) => vec![&mut join.filter],
            _ => Vec::new(),
        }
    }

    /// The input symbols that the operator names outside its expressions.
    pub fn arguments_mut(&mut self) -> Vec<&mut Symbol> {
        fn sorted(order: &mut [SortKey]) -> impl Iterator<Item = &mut Symbol> {
            order.iter_mut().map(|key| &mut key.symbol)
        }
        let mut named = Vec::new();
        match self {
            Self::Join(join) => {
                named.extend(join.criteria.iter_mut().flat_map(|(probe, build)| [probe, build]));
                named.extend(join.dynamic_filters.iter_mut().map(|(_, build)| build));
                named.extend(&mut join.outputs);
            }
            Self::SemiJoin(join) => named.extend([&mut join.probe_key, &mut join.build_key]),
            Self::Aggregate(aggregate) => {
                named.extend(aggregate.keys.iter_mut().chain(&mut aggregate.pre_grouped));
                named.extend(aggregate.empty_sets.iter_mut().map(|(id, _)| id));
                for (_, call) in &mut aggregate.calls {
                    named.extend(call.args.iter_mut().chain(&mut call.mask));
                    named.extend(sorted(&mut call.order));
                }
            }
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
                            _ => {}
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
            Self::Apply(apply) => {
                named.extend(&mut apply.correlation);
                match &mut apply.test {
                    SubqueryTest::Exists => {}
                    SubqueryTest::In { value, reference }
                    | SubqueryTest::Quantified { value, reference, .. } => {
                        named.extend([value, reference])
                    }
                }
            }
            Self::CorrelatedJoin(join) => named.extend(&mut join.correlation),
            Self::Union { sources, .. }
            | Self::Exchange(Exchange { sources, .. })
            | Self::SetOperation(SetOperation { sources, .. }) => {
                named.extend(sources.iter_mut().flatten())
            }
            Self::Unnest(unnest) => {
                named.extend(&mut unnest.passed);
                named.extend(unnest.arrays.iter_mut().map(|(array, _)| array));
            }
            Self::Scan(_)
            | Self::Values { .. }
            | Self::Filter { .. }
            | Self::Project(_)
            | Self::Offset(_)
            | Self::AssignUniqueId(_)
            | Self::EnforceSingleRow => {}
        }
        named
    }
}
