//! The sizes that the join rules fall back on when an estimate is unknown.

use crate::cost::Estimator;
use crate::optimizer::pass::Planner;
use crate::plan::{JoinSide, Operator, Plan};

pub fn measure(plan: &Plan, estimator: &Estimator) -> JoinSide {
    JoinSide {
        plan: plan.clone(),
        rows: estimator.estimate(plan).rows,
        bytes: estimator.bytes(plan),
        source_bytes: source_total(plan, &|source| estimator.bytes(source)),
        first_known_bytes: first_known_bytes(plan, estimator),
    }
}

/// Whether a build is small enough to replicate, by its own size or by that of its tables.
pub fn fits(build: &Plan, Planner { properties, estimator, .. }: &Planner) -> bool {
    let limit = properties.join_max_broadcast_table_size as f64;
    estimator.bytes(build) <= limit || source_total(build, &|it| estimator.bytes(it)) <= limit
}

/// The sum of a figure over the scans and VALUES under a plan; unknown if rows can multiply.
pub fn source_total(plan: &Plan, figure: &impl Fn(&Plan) -> f64) -> f64 {
    match plan.inputs.as_slice() {
        _ if multiplies_rows(plan) => f64::NAN,
        [] => figure(plan),
        inputs => inputs.iter().map(|input| source_total(input, figure)).sum(),
    }
}

fn first_known_bytes(plan: &Plan, estimator: &Estimator) -> f64 {
    let bytes = estimator.bytes(plan);
    if !bytes.is_nan() || plan.inputs.is_empty() || multiplies_rows(plan) {
        return bytes;
    }
    plan.inputs.iter().map(|input| first_known_bytes(input, estimator)).sum()
}

fn multiplies_rows(plan: &Plan) -> bool {
    matches!(plan.operator, Operator::Join(_) | Operator::Unnest(_))
}
