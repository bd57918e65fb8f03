//! UNION, INTERSECT and EXCEPT. None of them becomes a join: the last two count rows in a union.

use itertools::Itertools;

use crate::optimizer::cardinality::is_empty;
use crate::optimizer::pass::Planner;
use crate::plan::{
    Aggregate, AggregateCall, Arithmetic, Branch, Comparison, Expr, Operator, Plan, SetOperation,
    SetOperationKind, Symbol, Type, Window, WindowCall,
};

fn branches(plan: &Plan) -> Option<Vec<Branch>> {
    let (Operator::Union { sources, .. } | Operator::SetOperation(SetOperation { sources, .. })) =
        &plan.operator
    else {
        return None;
    };
    Some(plan.inputs.iter().cloned().zip(sources.clone()).collect())
}

/// The same operation over other branches. Nothing is left of it if there is only one.
fn with_branches(plan: &Plan, mut branches: Vec<Branch>) -> Plan {
    match &plan.operator {
        _ if branches.len() == 1 => {
            let (input, columns) = branches.remove(0);
            let rows = input.project(
                plan.outputs.iter().cloned().zip(columns.iter().map(Expr::from)).collect(),
            );
            if is_distinct(plan) { rows.distinct() } else { rows }
        }
        Operator::SetOperation(operation) => {
            let (inputs, sources) = branches.into_iter().unzip();
            Plan::new(Operator::SetOperation(SetOperation { sources, ..operation.clone() }), inputs)
        }
        _ => Plan::union(plan.outputs.clone(), branches),
    }
}

fn is_distinct(plan: &Plan) -> bool {
    matches!(plan.operator, Operator::SetOperation(SetOperation { distinct: true, .. }))
}

/// RemoveEmptyUnionBranches, EvaluateEmptyIntersect and RemoveEmptyExceptBranches.
pub fn remove_empty_branches(plan: &Plan, _: &mut Planner) -> Option<Plan> {
    let has_no_rows: fn(&[Plan]) -> bool = match &plan.operator {
        Operator::Union { .. } => |inputs| inputs.iter().all(is_empty),
        Operator::SetOperation(operation) => match operation.kind {
            SetOperationKind::Intersect => |_| true,
            SetOperationKind::Except => |inputs| is_empty(&inputs[0]),
        },
        _ => return None,
    };
    if !plan.inputs.iter().any(is_empty) {
        return None;
    }
    if has_no_rows(&plan.inputs) {
        return Some(Plan::empty(&plan.outputs));
    }
    let kept = branches(plan)?.into_iter().filter(|(input, _)| !is_empty(input));
    Some(with_branches(plan, kept.collect()))
}

/// MergeUnion.
pub fn merge_unions(plan: &Plan, _: &mut Planner) -> Option<Plan> {
    let is_union = |plan: &Plan| matches!(plan.operator, Operator::Union { .. });
    is_union(plan).then(|| merge_inputs(plan, |_, input| is_union(input)))?
}

/// MergeIntersect and MergeExcept, where both operations treat repeated rows alike.
pub fn merge_set_operations(plan: &Plan, _: &mut Planner) -> Option<Plan> {
    let Operator::SetOperation(outer) = &plan.operator else { return None };
    merge_inputs(plan, |position, input| {
        matches!(&input.operator, Operator::SetOperation(inner)
            if (inner.kind, inner.distinct) == (outer.kind, outer.distinct)
                && (position == 0 || outer.kind == SetOperationKind::Intersect))
    })
}

fn merge_inputs(plan: &Plan, merges: impl Fn(usize, &Plan) -> bool) -> Option<Plan> {
    plan.inputs.iter().enumerate().find(|(position, input)| merges(*position, input))?;
    let mut merged = Vec::new();
    for (position, (input, columns)) in branches(plan)?.into_iter().enumerate() {
        if !merges(position, &input) {
            merged.push((input, columns));
            continue;
        }
        let picked = columns.iter().filter_map(|it| input.outputs.iter().position(|own| own == it));
        let picked = picked.collect_vec();
        // INTERSECT and EXCEPT compare whole rows, so they merge only if no column is left out.
        if !matches!(plan.operator, Operator::Union { .. })
            && picked.iter().unique().count() < input.outputs.len()
        {
            return None;
        }
        for (inner, sources) in branches(&input)? {
            merged.push((inner, picked.iter().map(|&column| sources[column].clone()).collect()));
        }
    }
    Some(with_branches(plan, merged))
}

/// PruneDistinctAggregation: under a DISTINCT, the branches of a set operation need none of their own.
pub fn remove_nested_distinct(plan: &Plan, _: &mut Planner) -> Option<Plan> {
    fn without_distinct(plan: &Plan) -> Plan {
        match &plan.operator {
            Operator::Aggregate(aggregate) if aggregate.is_distinct() => {
                without_distinct(plan.input()).in_place_of(plan)
            }
            Operator::Union { .. } => plan.map_inputs(without_distinct),
            _ if is_distinct(plan) => plan.map_inputs(without_distinct),
            _ => plan.clone(),
        }
    }
    plan.as_aggregate().filter(|aggregate| aggregate.is_distinct())?;
    Some(plan.map_inputs(without_distinct)).filter(|pruned| pruned.id != plan.id)
}

/// ImplementIntersectDistinctAsUnion, ImplementExceptAll and their two siblings.
pub fn set_operation_as_union(plan: &Plan, planner: &mut Planner) -> Option<Plan> {
    let Operator::SetOperation(operation) = &plan.operator else { return None };
    let (marked, markers) = union_with_markers(plan, planner)?;
    let counts =
        markers.iter().map(|_| planner.symbols.allocate("count", Type::BigInt)).collect_vec();
    let (first, others) = (Expr::from(&counts[0]), counts[1..].iter().map(Expr::from));
    let counted = counts.iter().cloned().zip(markers);
    let keys = plan.outputs.clone();
    let kept = if operation.distinct {
        let calls =
            counted.map(|(count, marker)| (count, AggregateCall::of("count", vec![marker])));
        let occurs = |count: Expr| count.compare(Comparison::GreaterOrEqual, Expr::bigint(1));
        let others = others.map(|count| match operation.kind {
            SetOperationKind::Intersect => occurs(count),
            SetOperationKind::Except => count.equals(Expr::bigint(0)),
        });
        let condition = Expr::all([occurs(first)].into_iter().chain(others));
        Aggregate::new(keys, calls.collect()).over(marked).filter(condition)
    } else {
        // With ALL, equal rows are numbered, and as many are kept as the counts allow.
        let number = planner.symbols.allocate("row_number", Type::BigInt);
        let call = |function, args| WindowCall::of(function, args).over_whole_partition();
        let calls = counted.map(|(count, marker)| (count, call("count", vec![marker])));
        let calls = calls.chain([(number.clone(), call("row_number", Vec::new()))]).collect();
        let allowed =
            others.fold(first, |allowed, count| copies_left(operation.kind, allowed, count));
        (marked.then(Operator::Window(Window { partition: keys, order: Vec::new(), calls })))
            .filter(Expr::from(&number).compare(Comparison::LessOrEqual, allowed))
    };
    Some(kept.in_place_of(plan))
}

/// All rows of all branches. There is a marker for each branch, which is NULL in the others' rows.
fn union_with_markers(plan: &Plan, planner: &mut Planner) -> Option<(Plan, Vec<Symbol>)> {
    let symbols = &mut planner.symbols;
    let markers =
        plan.inputs.iter().map(|_| symbols.allocate("marker", Type::Boolean)).collect_vec();
    let outputs = [plan.outputs.as_slice(), &markers].concat();
    let marked = branches(plan)?.into_iter().enumerate().map(|(own, (input, columns))| {
        let marks = (0..markers.len())
            .map(|it| if it == own { Expr::TRUE } else { Expr::null(Type::Boolean) });
        let names = outputs.iter().map(|output| symbols.allocate_like(output)).collect_vec();
        let values = columns.iter().map(Expr::from).chain(marks);
        (input.project(names.iter().cloned().zip(values).collect()), names)
    });
    let marked = marked.collect();
    Some((Plan::union(outputs, marked), markers))
}

fn copies_left(kind: SetOperationKind, copies: Expr, in_next_branch: Expr) -> Expr {
    let call = |function, args| Expr::Call { function, args, ty: Type::BigInt };
    match kind {
        SetOperationKind::Intersect => call("least", vec![copies, in_next_branch]),
        SetOperationKind::Except => {
            let (left, right) = (Box::new(copies), Box::new(in_next_branch));
            let fewer =
                Expr::Arithmetic { op: Arithmetic::Subtract, left, right, ty: Type::BigInt };
            call("greatest", vec![fewer, Expr::bigint(0)])
        }
    }
}
