//! Offers the filter above a scan to the table's connector.

use itertools::Itertools;

use crate::functions::is_deterministic;
use crate::optimizer::expression::{
    Domains, conjunction, fold, is_never_true, simplify, unwrap_in_utc,
};
use crate::optimizer::pass::Planner;
use crate::plan::{
    AbsorbedFilter, Domain, Expr, OfferedFilter, Operator, Plan, Scan, Symbol, Value, assigned,
};

/// The values that the connector says each output has, for those that it can list.
pub fn known_domains(scan: &Scan) -> Vec<(Symbol, Domain)> {
    let known = scan.table.known_values(&scan.absorbed).into_iter();
    known.filter_map(|(column, values)| Some((scan.symbol_for(column)?.clone(), values))).collect()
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
    let is_in_utc = |symbol: &Symbol| {
        assigned(&scan.columns, symbol).is_some_and(|&column| scan.table.is_in_utc(column))
    };
    let unwrap =
        |conjunct: &Expr| unwrap_in_utc(conjunct).filter(|_| conjunct.uses_only(is_in_utc));
    if domains.rest.iter().any(|it| unwrap(it).is_some()) {
        let rest = std::mem::take(&mut domains.rest).into_iter();
        let unwrapped = rest.map(|it| unwrap(&it).unwrap_or(it));
        let all = [domains.into_predicate()].into_iter().chain(unwrapped).chain(varying);
        return Some(plan.input().clone().filter(simplify(conjunction(all))));
    }
    if domains.allows_no_row() {
        return Some(Plan::empty(&plan.outputs));
    }
    if !scan.table.rebuilds_filters() {
        let (count, pruned) = (domains.columns.len(), prune(scan, &domains, tries_values));
        let left = pruned.as_ref().unwrap_or(scan);
        let guaranteed = left.table.guaranteed(left.table.recorded_statistics.as_ref());
        if guaranteed.iter().any(|(_, values)| values.is_empty()) {
            return Some(Plan::empty(&plan.outputs));
        }
        domains.columns.retain(|symbol, allowed| {
            let is_sure = |(column, values): &(usize, Domain)| {
                scan.symbol_for(*column) == Some(symbol) && allowed.contains(values)
            };
            !guaranteed.iter().any(is_sure)
        });
        if pruned.is_none() && domains.columns.len() == count {
            return None;
        }
        let rest = simplify(conjunction([domains.into_predicate()].into_iter().chain(varying)));
        // A condition such as LIKE stays, and gives the same range again each time that it is read.
        return (pruned.is_some() || rest != *predicate)
            .then(|| Plan::new(Operator::Scan(left.clone()), Vec::new()).filter(rest));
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

/// The scan without the partitions that the filter rules out. Nothing, if it tells nothing new.
fn prune(scan: &Scan, domains: &Domains, tries_values: bool) -> Option<Scan> {
    let may_pass = |row: &[(usize, &Value)]| {
        let literals = row.iter().filter_map(|&(column, value)| {
            let symbol = scan.symbol_for(column)?;
            Some((symbol.clone(), Expr::Literal(value.clone(), symbol.ty().clone())))
        });
        !is_never_true(&fold(Expr::all(domains.rest.clone()).inline(&literals.collect_vec())))
    };
    let by_column = domains
        .columns
        .iter()
        .filter_map(|(symbol, domain)| Some((*assigned(&scan.columns, symbol)?, domain.clone())));
    let tested =
        scan.columns.iter().filter(|(it, _)| domains.rest.iter().any(|rest| rest.uses(it)));
    let tested = tested.map(|(_, column)| *column).filter(|_| tries_values).collect();
    let offered = OfferedFilter { domains: by_column.collect(), tested, may_pass: &may_pass };
    let table = scan.table.with_handle(scan.table.pruned(&offered)?).into();
    Some(Scan { table, ..scan.clone() })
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
