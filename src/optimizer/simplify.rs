//! Simplifies every expression in a plan, and hands conditions to the tables that take them.

use super::expression::{Domains, conjunction, simplify, simplify_filter};
use crate::plan::{AbsorbedFilter, Expr, Operator, Plan, Scan};

pub fn simplify_expressions(plan: &Plan) -> Plan {
    plan.map_nodes(&mut |node| {
        let mut operator = node.operator.clone();
        let is_condition = matches!(operator, Operator::Filter { .. } | Operator::Join(_));
        let expressions = operator.expressions_mut();
        if expressions.is_empty() {
            return node;
        }
        for expr in expressions {
            let simplify = if is_condition { simplify_filter } else { simplify };
            *expr = simplify(std::mem::replace(expr, Expr::TRUE));
        }
        match &mut operator {
            Operator::Filter { predicate, .. } if *predicate == Expr::TRUE => {
                return node.input().clone();
            }
            Operator::Filter { predicate, .. } if *predicate == Expr::FALSE => {
                return Plan::empty(&node.outputs);
            }
            Operator::Join(join) => drop(join.filter.take_if(|filter| *filter == Expr::TRUE)),
            _ => {}
        }
        node.with_operator(operator)
    })
}

/// Trino's PushPredicateIntoTableScan.
pub fn push_filters_into_scans(plan: &Plan) -> Plan {
    plan.map_nodes(&mut |node| match (
        &node.operator,
        node.inputs.first().map(|input| &input.operator),
    ) {
        (Operator::Filter { predicate, .. }, Some(Operator::Scan(scan))) => {
            absorb(scan, predicate).unwrap_or(node)
        }
        _ => node,
    })
}

fn absorb(scan: &Scan, predicate: &Expr) -> Option<Plan> {
    let table = &scan.table;
    let mut scan = scan.clone();
    let outputs: Vec<_> = scan.columns.iter().map(|(symbol, _)| symbol.clone()).collect();
    let earlier = scan.absorbed.iter().map(|absorbed| absorbed.predicate.clone());
    let mut domains = Domains::of(&Expr::all(earlier.chain([predicate.clone()])));
    if domains.allows_no_row() {
        return Some(Plan::empty(&outputs));
    }
    if !table.rebuilds_filters() {
        return None;
    }
    let mut columns = scan.columns.clone();
    columns.extend(scan.absorbed.drain(..).map(|absorbed| (absorbed.symbol, absorbed.column)));
    for (symbol, column) in columns.into_iter().filter(|(_, column)| table.absorbs(*column)) {
        if let Some(domain) = domains.columns.remove(&symbol) {
            scan.absorbed.push(AbsorbedFilter {
                predicate: domain.predicate(&symbol),
                symbol,
                column,
            });
        }
    }
    if table.rules_out(&scan.absorbed) {
        return Some(Plan::empty(&outputs));
    }
    Some(
        Plan::new(Operator::Scan(scan), Vec::new()).filter(conjunction([domains.into_predicate()])),
    )
}
