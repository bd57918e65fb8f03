//! Moves LIMIT down the plan and merges it with what it meets.

use itertools::Itertools;

use super::cardinality::Cardinality;
use super::projections::assigned;
use crate::plan::{JoinKind, Operator, Plan, SortKey, Symbol};

pub fn push_down_limit(plan: &Plan) -> Option<Plan> {
    let Operator::Limit { count, ties, partial, .. } = &plan.operator else { return None };
    if !ties.is_empty() {
        return None;
    }
    let (count, partial, input) = (*count, *partial, plan.input());
    let limit = |plan: &Plan, count, partial| {
        plan.clone().then(Operator::Limit {
            count,
            ties: Vec::new(),
            partial,
            pre_sorted: Vec::new(),
        })
    };
    let limit_inputs = |sides: &[usize], count, partial| {
        let mut inputs = input.inputs.clone();
        for &side in sides {
            inputs[side] = limit(&inputs[side], count, partial);
        }
        input.with_inputs(inputs)
    };
    // Each worker stops early on these inputs, and the limit above still has the last word.
    let also_limit = |sides: Vec<usize>| {
        let sides =
            sides.into_iter().filter(|side| !is_limited(&input.inputs[*side], count)).collect_vec();
        (!sides.is_empty()).then(|| plan.with_inputs(vec![limit_inputs(&sides, count, true)]))
    };
    match &input.operator {
        Operator::Project(_) | Operator::SemiJoin(_) => Some(limit_inputs(&[0], count, partial)),
        Operator::Offset(skipped) => {
            Some(limit_inputs(&[0], count.saturating_add(*skipped), partial))
        }
        Operator::Limit { count: inner, ties, partial: inner_partial, .. }
            if ties.is_empty() && (partial || !inner_partial) =>
        {
            Some(limit(input.input(), count.min(*inner), *inner_partial))
        }
        Operator::Sort { order, .. } => Some(input.with_operator(Operator::TopN {
            count,
            order: order.clone(),
            partial: false,
        })),
        Operator::TopN { count: inner, order, .. } => Some(input.with_operator(Operator::TopN {
            count: count.min(*inner),
            order: order.clone(),
            partial: false,
        })),
        Operator::Aggregate(distinct)
            if distinct.calls.is_empty()
                && !distinct.keys.is_empty()
                && distinct.empty_sets.is_none() =>
        {
            Some(input.with_operator(Operator::DistinctLimit {
                count,
                keys: distinct.keys.clone(),
                partial: false,
            }))
        }
        Operator::Join(join) => also_limit(vec![preserved_side(join.kind)?]),
        Operator::Union { .. } => also_limit((0..input.inputs.len()).collect()),
        _ => None,
    }
}

fn is_limited(plan: &Plan, most: u64) -> bool {
    match &plan.operator {
        Operator::Project(_) | Operator::SemiJoin(_) => is_limited(plan.input(), most),
        Operator::Limit { count, .. } | Operator::DistinctLimit { count, .. } if *count <= most => {
            true
        }
        Operator::Offset(skipped) => is_limited(plan.input(), most.saturating_add(*skipped)),
        _ => Cardinality::of(plan).most <= most,
    }
}

/// The input of a LEFT or RIGHT join whose every row comes out.
pub fn preserved_side(kind: JoinKind) -> Option<usize> {
    match kind {
        JoinKind::Left => Some(0),
        JoinKind::Right => Some(1),
        JoinKind::Inner | JoinKind::Full => None,
    }
}

/// Has each worker keep only its own top rows, as early as it can: Trino's CreatePartialTopN, and
/// PushTopNThroughProject, OuterJoin and Union.
pub fn add_partial_top_n(plan: &Plan) -> Plan {
    plan.map_nodes(&mut |node| match &node.operator {
        Operator::TopN { count, order, .. } => {
            node.map_inputs(|input| partial_top_n(input, *count, order))
        }
        _ => node,
    })
}

fn partial_top_n(plan: &Plan, count: u64, order: &[SortKey]) -> Plan {
    let lower = |side: usize, rename: &dyn Fn(&Symbol) -> Option<Symbol>| {
        let order =
            order.iter().map(|key| Some(SortKey { symbol: rename(&key.symbol)?, ..key.clone() }));
        Some(partial_top_n(&plan.inputs[side], count, &order.collect::<Option<Vec<_>>>()?))
    };
    let inputs = match &plan.operator {
        // A projection stays with the scan that it narrows.
        Operator::Project(assignments) if !is_filtered_scan(plan.input()) => {
            lower(0, &|symbol| assigned(assignments, symbol)?.as_symbol().cloned())
                .map(|input| vec![input])
        }
        Operator::Join(join) => preserved_side(join.kind).and_then(|side| {
            let preserved = &plan.inputs[side];
            let is_worthwhile = Cardinality::of(preserved).most > count;
            let mut inputs = plan.inputs.clone();
            inputs[side] = lower(side, &|symbol| {
                (is_worthwhile && preserved.outputs.contains(symbol)).then(|| symbol.clone())
            })?;
            Some(inputs)
        }),
        Operator::Union { outputs, sources } => (0..sources.len())
            .map(|side| {
                lower(side, &|symbol| {
                    Some(sources[side][outputs.iter().position(|it| it == symbol)?].clone())
                })
            })
            .collect(),
        _ => None,
    };
    match inputs {
        Some(inputs) => plan.with_inputs(inputs),
        None => plan.clone().then(Operator::TopN { count, order: order.to_vec(), partial: true }),
    }
}

fn is_filtered_scan(plan: &Plan) -> bool {
    match &plan.operator {
        Operator::Filter { .. } => is_filtered_scan(plan.input()),
        operator => matches!(operator, Operator::Scan(_)),
    }
}
