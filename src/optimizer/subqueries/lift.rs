//! Lifts a subquery's correlated conditions to its top, where they can become a join's condition:
//! Trino's PlanNodeDecorrelator.
//!
//! ```text
//! Aggregate[by x]                      conditions: b.k = outer.k
//!   Filter[b.k = outer.k]       =>     Aggregate[by x, b.k]
//!     b                                  b
//! ```

use itertools::Itertools;

use crate::functions::{common_type, is_deterministic};
use crate::plan::{
    Aggregate, Comparison, Expr, JoinKind, Operator, Plan, Ranking, RowNumber, SortKey, Symbol,
    SymbolAllocator, TopNRanking, Type, Unnest, Window, identities,
};

/// Which nodes a condition is lifted past.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// Filters, projections, groupings and limits.
    Trino,
    /// Joins, windows and UNNEST too.
    Further,
}

/// A subquery without its correlated conditions, and those conditions.
pub struct Lifted {
    /// It also outputs the columns that the conditions use.
    pub plan: Plan,
    pub conditions: Vec<Expr>,
    /// Whether at most one of its rows can pass the conditions for an outer row.
    is_unique: bool,
}

pub fn lift(
    plan: &Plan,
    outer: &Plan,
    reach: Reach,
    symbols: &mut SymbolAllocator,
) -> Option<Lifted> {
    if !plan.depends_on(outer) {
        return Some(Lifted { plan: plan.clone(), conditions: Vec::new(), is_unique: false });
    }
    let is_correlated = |expr: &Expr| !expr.uses_only(|symbol| !outer.has_output(symbol));
    let mut below = lift(plan.inputs.first()?, outer, reach, symbols)?;
    let (input, keys) = (below.plan.clone(), below.keys());
    let are_fixed =
        |exempt: &[Symbol]| keys.iter().all(|key| exempt.contains(key) || below.fixes(key));
    let with_keys = |own: &[Symbol]| own.iter().chain(&keys).unique().cloned().collect_vec();
    below.plan = match &plan.operator {
        Operator::Filter { predicate, .. } => {
            let (lifted, kept): (Vec<_>, Vec<_>) =
                predicate.clone().into_conjuncts().into_iter().partition(is_correlated);
            below.conditions.extend(lifted);
            input.filter(Expr::all(kept))
        }
        Operator::Join(join) if reach == Reach::Further => {
            let build = lift(plan.build(), outer, reach, symbols)?;
            let (lifted, kept): (Vec<_>, Vec<_>) =
                join.filter_conjuncts().into_iter().partition(is_correlated);
            let stays_on_probe =
                join.kind == JoinKind::Left && lifted.is_empty() && build.conditions.is_empty();
            if join.kind != JoinKind::Inner && !stays_on_probe {
                return None;
            }
            below.conditions.extend(build.conditions.into_iter().chain(lifted));
            below.is_unique = false;
            join.clone().with_filter(Expr::all(kept)).over(input, build.plan)
        }
        operator if operator.expressions().into_iter().any(is_correlated) => return None,
        Operator::Project(assignments) => {
            let carried = keys.iter().filter(|key| !plan.has_output(key));
            input.project([assignments.clone(), identities(carried)].concat())
        }
        // A grouping or a limit applies to the rows of one outer row. Those are the rows of one value
        // of the keys, but only if the conditions allow each key just one value.
        Operator::Aggregate(aggregate)
            if !aggregate.has_empty_set() && are_fixed(&aggregate.keys) =>
        {
            let grouped = Aggregate::new(with_keys(&aggregate.keys), aggregate.calls.clone());
            below.is_unique = grouped.keys.iter().all(|key| below.fixes(key));
            grouped.over(input)
        }
        Operator::Limit { .. } | Operator::TopN { .. } if below.is_unique => input,
        Operator::Limit { count: 1, ties, .. }
            if ties.is_empty()
                && !input.outputs.is_empty()
                && input.outputs.iter().all(|it| below.fixes(it)) =>
        {
            below.is_unique = true;
            input.distinct()
        }
        Operator::Limit { count, ties, .. }
            if ties.is_empty() && are_fixed(&[]) && (*count > 1 || reach == Reach::Further) =>
        {
            first_rows_of_each(input, keys, *count, Vec::new(), symbols)
        }
        Operator::TopN { count, order, .. } if are_fixed(&[]) => {
            let order = order.iter().filter(|key| !below.fixes(&key.symbol)).cloned().collect();
            below.is_unique = *count == 1;
            first_rows_of_each(input, keys, *count, order, symbols)
        }
        _ if reach == Reach::Trino => return None,
        Operator::SemiJoin(_) if !plan.build().depends_on(outer) => plan.with_input(0, input),
        // Rows are marked by a unique id, so the conditions keep or drop whole groups.
        Operator::Sort { .. } | Operator::AssignUniqueId(_) | Operator::MarkDistinct { .. } => {
            plan.with_input(0, input)
        }
        Operator::Unnest(unnest) => {
            below.is_unique = false;
            input.then(Operator::Unnest(Unnest {
                passed: with_keys(&unnest.passed),
                ..unnest.clone()
            }))
        }
        Operator::Window(window) if are_fixed(&window.partition) => {
            input.then(Operator::Window(Window {
                partition: with_keys(&window.partition),
                ..window.clone()
            }))
        }
        _ => return None,
    };
    Some(below)
}

/// LIMIT for each value of `partition`, with or without ORDER BY.
pub fn first_rows_of_each(
    input: Plan,
    partition: Vec<Symbol>,
    count: u64,
    order: Vec<SortKey>,
    symbols: &mut SymbolAllocator,
) -> Plan {
    match (partition.is_empty(), order.is_empty()) {
        (true, true) => input.limit(count, false),
        (true, false) => input.then(Operator::TopN { count, order, partial: false }),
        (false, true) => input.then(Operator::RowNumber(RowNumber {
            partition,
            symbol: symbols.allocate("row_number", Type::BigInt),
            max_rows: Some(count),
            order_sensitive: false,
        })),
        (false, false) => input.then(Operator::TopNRanking(TopNRanking {
            ranking: Ranking::RowNumber,
            partition,
            order,
            symbol: symbols.allocate("ranking", Type::BigInt),
            max_rank: count,
            partial: false,
        })),
    }
}

impl Lifted {
    /// The subquery's own columns that the conditions use.
    fn keys(&self) -> Vec<Symbol> {
        let used = self.conditions.iter().flat_map(Expr::symbols).unique();
        used.filter(|symbol| self.plan.has_output(symbol)).collect()
    }

    /// Whether the conditions leave this column one value for each outer row.
    fn fixes(&self, key: &Symbol) -> bool {
        let is_key = |side: &Expr| match side {
            Expr::Cast { value, ty, .. } => {
                value.as_symbol() == Some(key) && is_injective(key.ty(), ty)
            }
            other => other.as_symbol() == Some(key),
        };
        let is_outer =
            |side: &Expr| is_deterministic(side) && side.uses_only(|it| !self.plan.has_output(it));
        self.conditions.iter().any(|condition| {
            matches!(condition, Expr::Compare { op: Comparison::Equal, left, right }
                if is_key(left) && is_outer(right) || is_key(right) && is_outer(left))
        })
    }
}

/// Whether the cast keeps different values apart.
fn is_injective(from: &Type, to: &Type) -> bool {
    let is_exact = matches!(
        (from, to),
        (Type::TinyInt | Type::SmallInt, _) | (Type::Integer | Type::Real, Type::Double)
    );
    common_type(from, to).as_ref() == Some(to) && (is_exact || !to.is_floating())
}
