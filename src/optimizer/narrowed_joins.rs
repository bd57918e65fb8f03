//! The outer joins of a query that predicate pushdown will make less outer, and what makes it do so.
//!
//! By the time pushdown has run, the join and the condition as they were written are gone. So its
//! rule is applied to the bound plan, where they can still be named.

use super::pushdown::narrowed_kind;
use crate::plan::{Expr, JoinKind, Operator, Plan, Symbol};

pub struct NarrowedJoin<'a> {
    pub join: &'a Plan,
    pub written: JoinKind,
    pub became: JoinKind,
    /// The conditions above it that no padded row can pass.
    pub by: Expr,
}

pub fn narrowed_joins(bound: &Plan) -> Vec<NarrowedJoin<'_>> {
    let has_outer_join = |plan: &Plan| {
        plan.nodes().filter_map(Plan::as_join).any(|join| join.kind != JoinKind::Inner)
    };
    let mut found = Vec::new();
    if has_outer_join(bound) {
        visit(bound, Vec::new(), &mut found);
    }
    found
}

/// `above` are the conjuncts that must hold of the node's rows.
fn visit<'a>(node: &'a Plan, mut above: Vec<Expr>, found: &mut Vec<NarrowedJoin<'a>>) {
    above.retain(|conjunct| node.can_evaluate(conjunct) && !conjunct.symbols().is_empty());
    match &node.operator {
        Operator::Filter { predicate, .. } => {
            above.extend(predicate.conjuncts().into_iter().cloned());
            visit(node.input(), above, found);
        }
        Operator::Project(assignments) => {
            let source = |symbol: &Symbol| {
                let (_, expr) = assignments.iter().find(|(output, _)| output == symbol)?;
                expr.as_symbol().map(Expr::from)
            };
            visit(
                node.input(),
                above.into_iter().map(|it| it.substitute(&source)).collect(),
                found,
            );
        }
        Operator::Join(join) => {
            let became = narrowed_kind(node, join.kind, &above);
            if became != join.kind {
                let narrows = |it: &&Expr| {
                    narrowed_kind(node, join.kind, std::slice::from_ref(it)) != join.kind
                };
                let by = Expr::all(above.iter().filter(narrows).cloned());
                found.push(NarrowedJoin { join: node, written: join.kind, became, by });
            }
            let is_padded = [became.keeps_build(), became.keeps_probe()];
            for (input, is_padded) in node.inputs.iter().zip(is_padded) {
                visit(input, if is_padded { Vec::new() } else { above.clone() }, found);
            }
        }
        _ => node.inputs.iter().for_each(|input| visit(input, Vec::new(), found)),
    }
}
