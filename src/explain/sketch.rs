//! A plan in one line a node, as it stands between two passes.

use itertools::Itertools;

use super::expression::format_expression;
use super::heading::{Heading, list};
use crate::plan::{ExchangeScope, Operator, Plan};

/// Each node with what it computes and its outputs, and its inputs indented below it.
pub fn sketch(plan: &Plan) -> String {
    let heading = Heading::of(plan);
    let details = match &plan.operator {
        Operator::Scan(scan) => {
            scan.absorbed.iter().map(|filter| format_expression(&filter.predicate)).collect()
        }
        Operator::Exchange(exchange) if exchange.scope == ExchangeScope::Remote => {
            exchange.partitioning.keys().iter().map(|key| format!("by {key}")).collect()
        }
        // The first line repeats the distribution.
        Operator::Join(join) if join.distribution.is_some() && !join.is_cross() => {
            heading.details[1..].to_vec()
        }
        Operator::Output { .. } => Vec::new(),
        _ => heading.details.clone(),
    };
    let fields = heading.fields().chain(details);
    let inputs = plan.inputs.iter().map(|input| textwrap::indent(&sketch(input), "  ")).join("");
    format!("{}{} => {}\n{inputs}", heading.name, list(fields), list(&plan.outputs))
}
