//! PreAggregateCaseAggregations. A pivot has many aggregates of one value, each under another
//! condition on one column. Grouping by that column first leaves the conditions few rows to test.
//!
//! ```text
//! Aggregate[by k: sum(if(day = 1, x)),       Aggregate[by k: sum(if(day = 1, s)), ...]
//!                 sum(if(day = 2, x)), ...]    =>    Aggregate[by k, day: s := sum(x)]
//! ```

use itertools::Itertools;

use crate::functions::{is_deterministic, may_fail, resolve};
use crate::optimizer::expression::fold;
use crate::optimizer::pass::Planner;
use crate::plan::{Aggregate, AggregateCall, Expr, Plan, Symbol, Value, assigned, identities};

/// With fewer calls, the second aggregation is not worth its cost.
const LEAST_CALLS: usize = 4;

/// A call `function(CASE WHEN condition THEN value ELSE otherwise END)`.
struct CaseCall<'a> {
    result: &'a Symbol,
    function: &'static str,
    condition: &'a Expr,
    value: Expr,
    otherwise: Expr,
}

pub fn group_by_case_condition_first(plan: &Plan, planner: &mut Planner) -> Option<Plan> {
    let aggregate = plan.as_aggregate().filter(|it| it.calls.len() >= LEAST_CALLS)?;
    let (assignments, source) = (plan.input().assignments()?, plan.input().input());
    if !planner.properties.pre_aggregate_case_aggregations_enabled
        || source.as_aggregate().is_some()
    {
        return None;
    }
    let calls =
        aggregate.calls.iter().map(|(result, call)| CaseCall::of(result, call, assignments));
    let calls: Vec<_> = calls.collect::<Option<_>>()?;
    let tested =
        calls.iter().flat_map(|call| call.condition.symbols()).unique().exactly_one().ok()?;
    let shared = calls.iter().unique_by(|call| (call.function, &call.value)).collect_vec();
    if shared.len() == calls.len() || !source.has_output(&tested) {
        return None;
    }

    let own_keys = aggregate.keys.iter().filter(|key| **key != tested);
    let own_keys = own_keys.map(|key| Some((key.clone(), assigned(assignments, key)?.clone())));
    let mut inputs = [identities([&tested]), own_keys.collect::<Option<_>>()?].concat();
    let keys = inputs.iter().map(|(key, _)| key.clone()).collect();
    let mut first_calls = Vec::new();
    for call in &shared {
        let mut value = call.value.clone();
        if may_fail(&value) {
            let users = calls.iter().filter(|other| other.shares_with(call));
            value = value.only_if(Expr::any(users.map(|user| user.condition.clone()).unique()));
        }
        let input = planner.symbols.allocate_for(&value);
        let total = planner.symbols.allocate_like(call.result);
        first_calls.push((total, AggregateCall::of(call.function, vec![input.clone()])));
        inputs.push((input, value));
    }

    let (mut picked, mut second_calls) = (identities(&aggregate.keys), Vec::new());
    for call in &calls {
        let (total, _) = &first_calls[shared.iter().position(|other| other.shares_with(call))?];
        let input = planner.symbols.allocate_like(call.result);
        let value = Expr::if_else(call.condition.clone(), total.into(), call.otherwise.clone());
        second_calls
            .push((call.result.clone(), AggregateCall::of(call.function, vec![input.clone()])));
        picked.push((input, value));
    }
    let first = Aggregate::new(keys, first_calls).over(source.clone().project(inputs));
    Some(Aggregate { calls: second_calls, ..aggregate.clone() }.over(first.project(picked)))
}

impl<'a> CaseCall<'a> {
    fn of(
        result: &'a Symbol,
        call: &AggregateCall,
        assignments: &'a [(Symbol, Expr)],
    ) -> Option<Self> {
        let ([argument], function @ ("sum" | "min" | "max")) = (&call.args[..], call.function)
        else {
            return None;
        };
        let case = match assigned(assignments, argument)? {
            Expr::Cast { value, safe: false, .. } => value,
            other => other,
        };
        let Expr::Case { branches, otherwise } = case else { return None };
        let [(condition, value)] = &branches[..] else { return None };
        let otherwise = fold(otherwise.clone().cast(result.ty()));
        // What a row that fails the condition adds must not depend on how many such rows there are.
        let adds_nothing = match otherwise.as_literal()? {
            Value::Null => true,
            Value::Integer(0) | Value::Decimal(0) | Value::Float(0.0) => function == "sum",
            _ => false,
        };
        let can_run_twice = resolve(function, &[result.ty().clone()]).ok()?.result == *result.ty();
        let is_plain =
            *call == AggregateCall::of(function, call.args.clone()) && is_deterministic(case);
        let value = value.clone().cast(argument.ty());
        (adds_nothing && can_run_twice && is_plain).then_some(Self {
            result,
            function,
            condition,
            value,
            otherwise,
        })
    }

    fn shares_with(&self, other: &Self) -> bool {
        self.function == other.function && self.value == other.value
    }
}
