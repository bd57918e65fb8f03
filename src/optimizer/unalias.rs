//! Lets one symbol stand for all that are known to hold the same values: Trino's
//! UnaliasSymbolReferences.

use hashbrown::HashMap;
use itertools::Itertools;

use super::pass::Planner;
use crate::error::Result;
use crate::functions::is_deterministic;
use crate::plan::{
    Assignments, Exchange, Expr, JoinKind, Operator, Plan, SortKey, Symbol, SymbolSet,
};

/// Each output that a plan has lost, with the symbol that it outputs in its place.
type Aliases = HashMap<Symbol, Symbol>;

pub fn unalias_symbols(plan: &Plan, _: &mut Planner) -> Result<Plan> {
    Ok(unalias(plan, &Aliases::new()).0)
}

/// `outer` has the aliases of the rows that a correlated subquery reads from.
fn unalias(plan: &Plan, outer: &Aliases) -> (Plan, Aliases) {
    let mut aliases = Aliases::new();
    let mut inputs = Vec::new();
    for input in &plan.inputs {
        let (input, own) = if input.free_symbols().is_empty() {
            unalias(input, &Aliases::new())
        } else {
            unalias(input, &outer.clone().into_iter().chain(aliases.clone()).collect())
        };
        inputs.push(input);
        aliases.extend(own);
    }
    let mut operator = plan.operator.clone();
    operator.rename_reads(&|symbol| aliases.get(symbol).or_else(|| outer.get(symbol)).cloned());
    match &mut operator {
        Operator::Project(assignments) => aliases = merge_assignments(assignments, &inputs[0]),
        Operator::Exchange(exchange) => aliases = merge_columns(exchange),
        Operator::Join(join) => {
            if join.kind == JoinKind::Inner {
                let same_type = join.criteria.iter().filter(|(x, y)| x.ty() == y.ty());
                let probe_of: Aliases = same_type.map(|(x, y)| (y.clone(), x.clone())).collect();
                for symbol in aliases.values_mut().chain(&mut join.outputs) {
                    *symbol = probe_of.get(symbol).unwrap_or(symbol).clone();
                }
                aliases.extend(probe_of);
            }
            join.outputs.sort_by_key(|symbol| inputs[1].has_output(symbol));
        }
        _ => {}
    }
    remove_repeats(&mut operator);
    let unaliased = Plan::new(operator, inputs);
    aliases.retain(|lost, _| plan.has_output(lost) && !unaliased.has_output(lost));
    (unaliased, aliases)
}

/// A symbol that merely renames an input gives way to that input, and one whose value is computed
/// already gives way to the first that holds it.
fn merge_assignments(assignments: &mut Assignments, input: &Plan) -> Aliases {
    // A projection may give a new value to a symbol of its input, which then cannot stand for itself.
    let assigns = assignments.iter().filter(|(symbol, value)| value.as_symbol() != Some(symbol));
    let reassigned: SymbolSet = assigns.map(|(symbol, _)| symbol.clone()).collect();
    let (mut aliases, mut holders) = (Aliases::new(), HashMap::<Expr, Symbol>::new());
    let mut merged = Vec::new();
    for (symbol, value) in assignments.drain(..) {
        let holder = match &value {
            Expr::Symbol(source) if input.has_output(source) && !reassigned.contains(source) => {
                source.clone()
            }
            _ if is_deterministic(&value) => {
                holders.entry(value.clone()).or_insert_with(|| symbol.clone()).clone()
            }
            _ => symbol.clone(),
        };
        aliases.insert(symbol, holder.clone());
        merged.push((holder, value));
    }
    *assignments = merged.into_iter().unique_by(|(symbol, _)| symbol.clone()).collect();
    aliases
}

/// An exchange of one input keeps that input's symbols. One of several sends equal columns once.
fn merge_columns(exchange: &mut Exchange) -> Aliases {
    let (mut aliases, mut holders) = (Aliases::new(), HashMap::new());
    let mut kept = Vec::new();
    for (column, output) in exchange.outputs.iter().enumerate() {
        let sources = exchange.sources.iter().map(|sources| &sources[column]).collect_vec();
        let name = if let [only] = sources[..] { only } else { output };
        let holder = holders.entry(sources).or_insert_with(|| {
            kept.push(column);
            name
        });
        aliases.insert(output.clone(), (*holder).clone());
    }
    drop(holders);
    exchange.outputs = kept.iter().map(|&it| aliases[&exchange.outputs[it]].clone()).collect();
    for sources in &mut exchange.sources {
        *sources = kept.iter().map(|&column| sources[column].clone()).collect();
    }
    for symbol in exchange.partitioning.symbols_mut() {
        *symbol = aliases[symbol].clone();
    }
    aliases
}

/// Two symbols in a list may have become one.
fn remove_repeats(operator: &mut Operator) {
    fn symbols(list: &mut Vec<Symbol>) {
        *list = list.drain(..).unique().collect();
    }
    fn sort_keys(order: &mut Vec<SortKey>) {
        *order = order.drain(..).unique_by(|key| key.symbol.clone()).collect();
    }
    match operator {
        Operator::Join(join) => symbols(&mut join.outputs),
        Operator::Aggregate(aggregate) => symbols(&mut aggregate.keys),
        Operator::GroupId(group) => symbols(&mut group.passed),
        Operator::Unnest(unnest) => symbols(&mut unnest.passed),
        Operator::RowNumber(numbering) => symbols(&mut numbering.partition),
        Operator::DistinctLimit { keys, .. } | Operator::MarkDistinct { keys, .. } => symbols(keys),
        Operator::Sort { order, .. } | Operator::TopN { order, .. } => sort_keys(order),
        Operator::Window(window) => {
            symbols(&mut window.partition);
            sort_keys(&mut window.order);
        }
        Operator::TopNRanking(top) => {
            symbols(&mut top.partition);
            sort_keys(&mut top.order);
        }
        _ => {}
    }
}
