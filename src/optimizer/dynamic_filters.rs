//! Dynamic filters. Each starts at its join as a conjunct, is pushed down like any other, and is
//! kept only if it reaches a scan.

use hashbrown::HashSet;
use itertools::Itertools;

use super::expression::DYNAMIC_FILTER;
use crate::functions::common_type;
use crate::plan::{
    Comparison, DynamicFilter, DynamicFilterId, Expr, Join, Operator, Plan, SemiJoin, Symbol, Type,
    Value,
};

/// The comparisons that a dynamic filter can make. A conjunct holds the position of its own.
const COMPARISONS: [Comparison; 5] = [
    Comparison::Equal,
    Comparison::Less,
    Comparison::LessOrEqual,
    Comparison::Greater,
    Comparison::GreaterOrEqual,
];

/// Numbers a query's dynamic filters.
#[derive(Default)]
pub struct Publisher {
    count: u32,
}

impl Publisher {
    /// Has the join publish its build columns, and returns the conjuncts for its probe side.
    pub fn publish(&mut self, join: &mut Join, probe: &[Symbol], build: &[Symbol]) -> Vec<Expr> {
        if join.kind.keeps_probe() {
            return Vec::new();
        }
        let keys = join
            .criteria
            .iter()
            .map(|(probe, build)| (probe.into(), Comparison::Equal, build.clone()));
        let bounds =
            join.filter.clone().into_iter().flat_map(Expr::into_conjuncts).flat_map(comparisons);
        let bounds = bounds.filter_map(|(left, op, right)| {
            let column = right.as_symbol().filter(|column| build.contains(column))?.clone();
            (left.uses_only(probe) && !left.uses_only(&[])).then_some((left, op, column))
        });
        let clauses = keys.chain(bounds).collect_vec();
        for column in clauses.iter().map(|(_, _, column)| column).unique() {
            join.dynamic_filters.push((self.next_id(), column.clone()));
        }
        let conjuncts = clauses.into_iter().filter_map(|(probe, op, column)| {
            let (id, _) =
                join.dynamic_filters.iter().find(|(_, published)| *published == column)?;
            Some(encode(*id, probe, COMPARISONS.iter().position(|known| *known == op)?))
        });
        conjuncts.collect()
    }

    pub fn publish_semi(&mut self, join: &mut SemiJoin) -> Expr {
        encode(*join.dynamic_filter.insert(self.next_id()), (&join.probe_key).into(), 0)
    }

    fn next_id(&mut self) -> DynamicFilterId {
        self.count += 1;
        DynamicFilterId(self.count)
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

fn encode(id: DynamicFilterId, probe: Expr, comparison: usize) -> Expr {
    let args = vec![probe, Expr::bigint(id.0.into()), Expr::bigint(comparison as i64)];
    Expr::Call { function: DYNAMIC_FILTER, args, ty: Type::Boolean }
}

/// The filter, if it tests a column or a widening cast of one.
fn decode(conjunct: &Expr) -> Option<DynamicFilter> {
    let Expr::Call { args, .. } = conjunct else { return None };
    let [probe, Expr::Literal(Value::Integer(id), _), Expr::Literal(Value::Integer(comparison), _)] =
        args.as_slice()
    else {
        return None;
    };
    let column = match probe {
        Expr::Cast { value, ty, .. } if common_type(&value.ty(), ty).as_ref() == Some(ty) => value,
        _ => probe,
    };
    column.as_symbol()?;
    let comparison = COMPARISONS[*comparison as usize];
    Some(DynamicFilter { id: DynamicFilterId(*id as u32), probe: probe.clone(), comparison })
}

fn take_dynamic_conjuncts(predicate: &mut Expr) -> Vec<Expr> {
    let conjuncts = std::mem::replace(predicate, Expr::TRUE).into_conjuncts().into_iter();
    let (dynamic, rest): (_, Vec<_>) = conjuncts
        .partition(|conjunct| matches!(conjunct, Expr::Call { function: DYNAMIC_FILTER, .. }));
    *predicate = Expr::all(rest);
    dynamic
}

/// Turns the conjuncts that reached a scan into dynamic filters, and forgets the others: Trino's
/// RemoveUnsupportedDynamicFilters.
pub fn settle_dynamic_filters(plan: &Plan) -> Plan {
    let mut used = HashSet::new();
    plan.map_nodes(&mut |node| {
        let mut operator = node.operator.clone();
        match &mut operator {
            Operator::Filter { predicate, dynamic_filters } => {
                let conjuncts = take_dynamic_conjuncts(predicate);
                if matches!(node.input().operator, Operator::Scan(_)) {
                    *dynamic_filters = conjuncts.iter().filter_map(decode).collect();
                    used.extend(dynamic_filters.iter().map(|filter| filter.id));
                }
                if *predicate == Expr::TRUE && dynamic_filters.is_empty() {
                    return node.input().clone();
                }
            }
            Operator::Join(join) => {
                join.filter.as_mut().map(take_dynamic_conjuncts);
                join.filter.take_if(|filter| *filter == Expr::TRUE);
                join.dynamic_filters.retain(|(id, _)| used.contains(id));
            }
            Operator::SemiJoin(join) => drop(join.dynamic_filter.take_if(|id| !used.contains(id))),
            _ => return node,
        }
        node.with_operator(operator)
    })
}
