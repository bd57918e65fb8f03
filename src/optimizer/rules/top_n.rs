//! ORDER BY with LIMIT: has each worker keep only its own top rows, as early as it can.

use crate::error::Result;
use crate::optimizer::cardinality::has_at_most;
use crate::optimizer::pass::{Planner, apply_rules};
use crate::plan::{Operator, Partitioning, Plan, Symbol, assigned};

/// CreatePartialTopN, and then the PushTopNThrough… rules.
pub fn push_partial_top_n(plan: &Plan, planner: &mut Planner) -> Result<Plan> {
    let split = plan.map_nodes(&mut |node| match &node.operator {
        Operator::TopN { count, order, .. } => {
            let partial = Operator::TopN { count: *count, order: order.clone(), partial: true };
            node.map_inputs(|input| input.clone().then(partial.clone()))
        }
        _ => node,
    });
    apply_rules(&[&[push_top_n]], &split, planner)
}

fn push_top_n(plan: &Plan, _: &mut Planner) -> Option<Plan> {
    let Operator::TopN { count, order, partial } = &plan.operator else { return None };
    let below = plan.input();
    // The same TopN on one input of the node below, if that input has all the sort keys.
    let on_input = |position: usize, source_of: &dyn Fn(&Symbol) -> Option<Symbol>| {
        let mut top = plan.operator.clone();
        top.rename_reads(&source_of);
        let has_keys = order.iter().all(|key| source_of(&key.symbol).is_some());
        has_keys.then(|| below.inputs[position].clone().then(top))
    };
    match &below.operator {
        Operator::Project(assignments) if !below.is_identity() => {
            let top = on_input(0, &|key| assigned(assignments, key)?.as_symbol().cloned())?;
            Some(below.with_inputs(vec![top]))
        }
        Operator::Join(join) if *partial => {
            let position = join.kind.preserved_input()?;
            let preserved = Some(&below.inputs[position]).filter(|it| !has_at_most(it, *count))?;
            let top = on_input(position, &|key| preserved.has_output(key).then(|| key.clone()))?;
            Some(below.with_input(position, top))
        }
        Operator::Union { outputs, sources } if *partial => {
            let tops = sources.iter().enumerate().map(|(position, sources)| {
                on_input(position, &|key| {
                    Some(sources[outputs.iter().position(|it| it == key)?].clone())
                })
            });
            Some(below.with_inputs(tops.collect::<Option<_>>()?))
        }
        _ => None,
    }
}

/// GatherPartialTopN: the threads of a worker merge their top rows before these are sent.
pub fn gather_partial_top_n(plan: &Plan, _: &mut Planner) -> Option<Plan> {
    let (Some(Partitioning::Single), [top]) = (plan.remote_partitioning(), &plan.inputs[..]) else {
        return None;
    };
    let is_partial = matches!(top.operator, Operator::TopN { partial: true, .. });
    if !is_partial || top.input().local_partitioning().is_some_and(Partitioning::gathers) {
        return None;
    }
    let gathered = [Partitioning::RoundRobin, Partitioning::Single]
        .into_iter()
        .fold(top.clone(), |rows, to| rows.local_exchange(to).then(top.operator.clone()));
    Some(plan.with_inputs(vec![gathered]))
}
