//! Dynamic filters. Each starts at its join as a conjunct, is pushed down like any other, and is
//! kept only if it reaches a scan.

use hashbrown::HashSet;
use itertools::Itertools;

use super::pass::Planner;
use crate::error::Result;
use crate::functions::{common_type, is_deterministic};
use crate::plan::{
    Comparison, DynamicFilter, DynamicFilterId, Expr, Join, Operator, Plan, SemiJoin, Symbol,
};

/// Numbers a query's dynamic filters.
#[derive(Default)]
pub struct Publisher {
    count: u32,
}

impl Publisher {
    /// Has the join publish its build columns, and returns the conjuncts for its probe side.
    pub fn publish(&mut self, join: &mut Join, probe: &Plan, build: &Plan) -> Vec<Expr> {
        if join.kind.keeps_probe() {
            return Vec::new();
        }
        let keys = join.criteria.iter().map(|(x, y)| (x.into(), Comparison::Equal, y.clone()));
        let bounds = join.filter_conjuncts().into_iter().flat_map(comparisons);
        let bounds = bounds.filter_map(|(left, op, right)| {
            let column = right.as_symbol().filter(|column| build.has_output(column))?.clone();
            let tests_probe =
                probe.can_evaluate(&left) && !left.uses_no_symbol() && is_deterministic(&left);
            (tests_probe && can_filter_by(op, &column)).then_some((left, op, column))
        });
        let mut conjuncts = Vec::new();
        for (probe, comparison, column) in keys.chain(bounds).collect_vec() {
            let known = join.dynamic_filters.iter().find(|(_, published)| *published == column);
            let id = known.map(|(id, _)| *id).unwrap_or_else(|| {
                let id = self.next_id();
                join.dynamic_filters.push((id, column));
                id
            });
            conjuncts.push(Expr::DynamicFilter(Box::new(DynamicFilter { id, probe, comparison })));
        }
        conjuncts
    }

    pub fn publish_semi(&mut self, join: &mut SemiJoin) -> Expr {
        let id = *join.dynamic_filter.insert(self.next_id());
        let (probe, comparison) = (Expr::from(&join.probe_key), Comparison::Equal);
        Expr::DynamicFilter(Box::new(DynamicFilter { id, probe, comparison }))
    }

    fn next_id(&mut self) -> DynamicFilterId {
        self.count += 1;
        DynamicFilterId(self.count)
    }
}

fn can_filter_by(op: Comparison, column: &Symbol) -> bool {
    match op {
        Comparison::NotEqual => false,
        // NaN is identical to itself, but a filter holds no NaN.
        Comparison::Identical => !column.ty().is_floating(),
        Comparison::Equal
        | Comparison::Less
        | Comparison::LessOrEqual
        | Comparison::Greater
        | Comparison::GreaterOrEqual => true,
    }
}

/// The comparisons that a conjunct implies, each both ways round.
fn comparisons(conjunct: Expr) -> Vec<(Expr, Comparison, Expr)> {
    let written = match conjunct {
        Expr::Compare { op, left, right } => vec![(*left, op, *right)],
        Expr::Between { value, low, high } => vec![
            ((*value).clone(), Comparison::GreaterOrEqual, *low),
            (*value, Comparison::LessOrEqual, *high),
        ],
        _ => Vec::new(),
    };
    let both_ways = |(left, op, right): (Expr, Comparison, Expr)| {
        [(left.clone(), op, right.clone()), (right, op.flip(), left)]
    };
    written.into_iter().flat_map(both_ways).collect()
}

/// Hands each scan the dynamic filters that have reached it, and forgets the others.
pub fn settle_dynamic_filters(plan: &Plan, _: &mut Planner) -> Result<Plan> {
    let published = plan.nodes().flat_map(|node| match &node.operator {
        Operator::Join(join) => join.dynamic_filters.iter().map(|(id, _)| *id).collect(),
        Operator::SemiJoin(join) => Vec::from_iter(join.dynamic_filter),
        _ => Vec::new(),
    });
    let (published, mut used) = (published.collect::<HashSet<_>>(), HashSet::new());
    Ok(plan.map_nodes(&mut |node| {
        let mut operator = node.operator.clone();
        match &mut operator {
            Operator::Filter { predicate, dynamic_filters } => {
                let arrived = take_dynamic_filters(predicate);
                if matches!(node.input().operator, Operator::Scan(_)) {
                    let usable =
                        |it: &DynamicFilter| published.contains(&it.id) && tests_column(it);
                    *dynamic_filters = arrived.into_iter().filter(usable).collect();
                    used.extend(dynamic_filters.iter().map(|filter| filter.id));
                }
                if *predicate == Expr::TRUE && dynamic_filters.is_empty() {
                    return node.input().clone();
                }
            }
            Operator::Join(join) => {
                join.filter.as_mut().map(take_dynamic_filters);
                join.filter.take_if(|filter| *filter == Expr::TRUE);
                join.dynamic_filters.retain(|(id, _)| used.contains(id));
            }
            Operator::SemiJoin(join) => drop(join.dynamic_filter.take_if(|id| !used.contains(id))),
            _ => return node,
        }
        node.with_operator(operator)
    }))
}

fn take_dynamic_filters(predicate: &mut Expr) -> Vec<DynamicFilter> {
    let (mut filters, mut rest) = (Vec::new(), Vec::new());
    for conjunct in std::mem::replace(predicate, Expr::TRUE).into_conjuncts() {
        match conjunct {
            Expr::DynamicFilter(filter) => filters.push(*filter),
            other => rest.push(other),
        }
    }
    *predicate = Expr::all(rest);
    filters
}

/// Whether the filter tests a column, or a cast that only widens one.
fn tests_column(filter: &DynamicFilter) -> bool {
    let tested = match &filter.probe {
        Expr::Cast { value, ty, .. } if common_type(&value.ty(), ty).as_ref() == Some(ty) => value,
        other => other,
    };
    tested.as_symbol().is_some()
}
