//! Checks what must hold of any plan, so that a faulty rule is caught in the pass that has it.

use itertools::Itertools;

use crate::plan::{Exchange, Operator, Plan, SetOperation, Symbol, Type};

/// Says what is wrong with the plan, if anything.
pub fn validate(plan: &Plan) -> Result<(), String> {
    if let Some(symbol) = plan.free_symbols().first() {
        return Err(format!("an expression uses {symbol}, which no input has"));
    }
    plan.nodes().try_for_each(|node| {
        validate_node(node).map_err(|fault| format!("{fault} in {:?}", node.operator))
    })
}

fn validate_node(node: &Plan) -> Result<(), String> {
    let is_root = matches!(node.operator, Operator::Output { .. });
    if let Some(symbol) = node.outputs.iter().duplicates().next().filter(|_| !is_root) {
        return Err(format!("{symbol} is output twice"));
    }
    match &node.operator {
        Operator::Project(assignments) => {
            assignments.iter().try_for_each(|(symbol, value)| holds(symbol, &value.ty()))
        }
        Operator::Values { outputs, rows } => rows.iter().try_for_each(|row| {
            outputs.iter().zip_eq(row).try_for_each(|(symbol, cell)| holds(symbol, &cell.ty()))
        }),
        Operator::Filter { .. } | Operator::CorrelatedJoin(_) => Ok(()),
        Operator::Join(join) => {
            if let Some(symbol) = node.probe().outputs.iter().find(|it| node.build().has_output(it))
            {
                return Err(format!("both sides output {symbol}"));
            }
            join.criteria.iter().try_for_each(|(probe, build)| holds(probe, build.ty()))?;
            come_from(&join.probe_keys(), &node.inputs[..1])?;
            come_from(&join.build_keys(), &node.inputs[1..])?;
            come_from(join.dynamic_filters.iter().map(|(_, key)| key), &node.inputs[1..])?;
            come_from(&join.outputs, &node.inputs)
        }
        Operator::Union { outputs, sources }
        | Operator::Exchange(Exchange { outputs, sources, .. })
        | Operator::SetOperation(SetOperation { outputs, sources, .. }) => {
            for (input, sources) in node.inputs.iter().zip_eq(sources) {
                come_from(sources, std::slice::from_ref(input))?;
                outputs.iter().zip_eq(sources).try_for_each(|(to, from)| holds(to, from.ty()))?;
            }
            let partitioning = node.remote_partitioning().or(node.local_partitioning());
            come_from(partitioning.map_or(&[][..], |it| it.keys()), std::slice::from_ref(node))
        }
        other => come_from(&other.reads(), &node.inputs),
    }
}

fn come_from<'a>(
    symbols: impl IntoIterator<Item = &'a Symbol>,
    inputs: &[Plan],
) -> Result<(), String> {
    let mut symbols = symbols.into_iter();
    let missing = symbols.find(|symbol| !inputs.iter().any(|input| input.has_output(symbol)));
    missing.map_or(Ok(()), |symbol| Err(format!("{symbol} comes from no input")))
}

/// Texts of different greatest lengths are held alike, and may stand for each other.
fn holds(symbol: &Symbol, ty: &Type) -> Result<(), String> {
    if symbol.ty() == ty || symbol.ty().arrow() == ty.arrow() {
        return Ok(());
    }
    Err(format!("{symbol} of type {} is given a {ty}", symbol.ty()))
}
