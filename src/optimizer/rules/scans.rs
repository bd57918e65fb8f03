//! Offers the filter above a scan to the table's connector.

use itertools::Itertools;

use crate::functions::is_deterministic;
use crate::optimizer::expression::{Domains, conjunction, fold, is_never_true, simplify};
use crate::optimizer::pass::Planner;
use crate::plan::{AbsorbedFilter, Domain, Expr, Operator, Plan, Scan, Symbol, assigned};

/// The values that the connector says each output has, for those that it can list.
pub fn known_domains(scan: &Scan) -> Vec<(Symbol, Domain)> {
    let listed = scan.table.surviving_values(&scan.absorbed).into_iter();
    let known = listed.filter_map(|(column, values)| {
        Some((scan.symbol_for(column)?.clone(), Domain::of_values(&values)?))
    });
    known.collect()
}

/// PushPredicateIntoTableScan. The connector sees the filter as a set of values for each column.
pub fn push_filter_into_scan(plan: &Plan, _: &mut Planner) -> Option<Plan> {
    push_filter(plan, false)
}

/// The same, and the connector may also try any other condition, such as LIKE, on each value that
/// it lists. That is slow, so Trino leaves it until the joins are in order.
pub fn try_filter_on_listed_values(plan: &Plan, _: &mut Planner) -> Option<Plan> {
    push_filter(plan, true)
}

fn push_filter(plan: &Plan, tries_values: bool) -> Option<Plan> {
    let predicate = plan.predicate()?;
    let Operator::Scan(scan) = &plan.input().operator else { return None };
    let (fixed, varying): (Vec<_>, Vec<_>) = (predicate.clone().into_conjuncts().into_iter())
        .partition(|it| is_deterministic(it) && !matches!(it, Expr::DynamicFilter(_)));
    let fixed = Expr::all(fixed);
    let mut domains = Domains::of(&fixed);
    if domains.allows_no_row() {
        return Some(Plan::empty(&plan.outputs));
    }
    if !scan.table.rebuilds_filters() {
        return None;
    }

    let mut taken = Scan { has_taken_filter: true, ..scan.clone() };
    let is_offered = !domains.columns.is_empty() || !domains.rest.is_empty();
    let mut is_narrowed = false;
    for (symbol, known) in known_domains(scan) {
        let allowed = domains.columns.remove(&symbol);
        let is_tested = allowed.is_some();
        let mut domain = allowed.map_or(known.clone(), |allowed| allowed.intersection(&known));
        if tries_values && domains.rest.iter().any(|conjunct| conjunct.uses(&symbol)) {
            domain = domain.intersection(&values_that_may_pass(scan, &symbol, &fixed)?);
        }
        if domain.is_empty() {
            return Some(Plan::empty(&plan.outputs));
        }
        is_narrowed |= domain != known;
        if domain != known || is_tested {
            let column = *assigned(&scan.columns, &symbol)?;
            taken.absorbed.retain(|filter| filter.column != column);
            taken.absorbed.push(AbsorbedFilter {
                predicate: domain.predicate(&symbol),
                symbol,
                column,
            });
        }
    }
    // A connector that has nothing new to apply leaves the filter as it is written.
    let is_all_absorbed = domains.columns.is_empty()
        && domains.rest.is_empty()
        && taken.absorbed.len() == scan.absorbed.len();
    if !is_offered || (scan.has_taken_filter && !is_narrowed && !is_all_absorbed) {
        return None;
    }
    let rest = simplify(conjunction([domains.into_predicate()].into_iter().chain(varying)));
    Some(Plan::new(Operator::Scan(taken), Vec::new()).filter(rest))
}

fn values_that_may_pass(scan: &Scan, symbol: &Symbol, predicate: &Expr) -> Option<Domain> {
    let column = assigned(&scan.columns, symbol)?;
    let listed = scan.table.surviving_values(&scan.absorbed);
    let (_, values) = listed.iter().find(|(listed, _)| listed == column)?;
    let conjuncts = predicate.conjuncts().into_iter().filter(|it| it.uses(symbol)).cloned();
    let predicate = Expr::all(conjuncts);
    Domain::of_values(values.iter().filter(|&value| {
        let literal = Expr::Literal(value.clone(), symbol.ty().clone());
        !is_never_true(&fold(predicate.clone().inline(&[(symbol.clone(), literal)])))
    }))
}

/// RemoveRedundantPredicateAboveTableScan: drops a condition that the scan has absorbed already.
pub fn remove_absorbed_conjuncts(plan: &Plan, _: &mut Planner) -> Option<Plan> {
    let predicate = plan.predicate()?;
    let Operator::Scan(scan) = &plan.input().operator else { return None };
    if scan.absorbed.is_empty() {
        return None;
    }
    let known = known_domains(scan);
    let is_absorbed = |conjunct: &Expr| {
        let Domains { columns, rest } = Domains::of(conjunct);
        let is_implied = |(symbol, allowed): (&Symbol, &Domain)| {
            known.iter().any(|(column, values)| column == symbol && allowed.contains(values))
        };
        rest.is_empty() && columns.iter().all(is_implied)
    };
    let conjuncts = predicate.conjuncts();
    let kept = conjuncts.iter().copied().filter(|it| !is_absorbed(it)).cloned().collect_vec();
    (kept.len() < conjuncts.len()).then(|| plan.input().clone().filter(Expr::all(kept)))
}
