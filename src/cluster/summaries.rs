//! Finds the build columns of a join that the total above it only counts, or takes the least or the
//! greatest of. Its probe need not fetch those.

use itertools::Itertools;

use crate::operators::Summary;
use crate::plan::{AggregateCall, Expr, NodeId, Plan, Step, Symbol, Type};

/// The join under a partial aggregation without keys, and those of its columns.
pub fn summaries_under(total: &Plan) -> Option<(NodeId, Vec<(Symbol, Summary)>)> {
    let total_of =
        total.as_aggregate().filter(|it| it.step == Step::Partial && it.keys.is_empty())?;
    let (mut node, mut computed_from) = (total.input(), Vec::new());
    while let Some(assignments) = node.assignments() {
        let computed = assignments.iter().filter(|(symbol, expr)| *expr != Expr::from(symbol));
        computed_from.extend(computed.flat_map(|(_, expr)| expr.symbols()));
        node = node.input();
    }
    node.as_join()?;
    // Coding a string costs about as much as fetching it twice.
    let pays_to_code = node.probe().largest_table() > 2 * node.build().largest_table();
    let summary = |symbol: &Symbol| {
        let calls = total_of.calls.iter().filter(|(_, call)| call.symbols().contains(symbol));
        let summary = calls.map(|(_, call)| summary_of(call, symbol)).all_equal_value().ok()??;
        let is_allowed =
            !computed_from.contains(symbol) && (summary == Summary::Count || pays_to_code);
        is_allowed.then(|| (symbol.clone(), summary))
    };
    Some((node.id, node.outputs.iter().filter_map(summary).collect()))
}

fn summary_of(call: &AggregateCall, symbol: &Symbol) -> Option<Summary> {
    if *call != AggregateCall::of(call.function, vec![symbol.clone()]) {
        return None;
    }
    match (call.function, symbol.ty()) {
        ("count", _) => Some(Summary::Count),
        ("min" | "max", Type::Varchar(_)) => Some(Summary::Extreme),
        _ => None,
    }
}
