//! Moves each condition as near to the scans as it can go: Trino's PredicatePushDown.
//!
//! The walk goes down the plan with a list of conjuncts that must hold of the node's rows. Each
//! kind of node passes on those that it can, and keeps the rest in a filter above itself.

mod effective;
mod inner_join;
mod join;
mod nodes;
mod outer_join;
mod semi_join;

use effective::EffectivePredicates;
pub use outer_join::narrowed_kind;

use super::dynamic_filters::Publisher;
use super::expression::conjunction;
use super::pass::Planner;
use crate::error::Result;
use crate::plan::{Expr, Plan};

/// The first time, before the connectors have been asked anything.
pub fn push_down_written_predicates(plan: &Plan, planner: &mut Planner) -> Result<Plan> {
    Pushdown { planner, effective: EffectivePredicates::default(), publisher: None }
        .push(plan, Vec::new())
}

pub fn push_down_predicates(plan: &Plan, planner: &mut Planner) -> Result<Plan> {
    let effective = EffectivePredicates::with_table_properties();
    Pushdown { planner, effective, publisher: None }.push(plan, Vec::new())
}

/// The last time, when each join has its sides and can send a filter down its probe side.
pub fn push_down_dynamic_filters(plan: &Plan, planner: &mut Planner) -> Result<Plan> {
    let effective = EffectivePredicates::with_table_properties();
    let publisher = planner.properties.enable_dynamic_filtering.then(Publisher::default);
    Pushdown { planner, effective, publisher }.push(plan, Vec::new())
}

struct Pushdown<'p, 'a> {
    planner: &'p mut Planner<'a>,
    effective: EffectivePredicates,
    publisher: Option<Publisher>,
}

/// Where the conditions at a join go.
#[derive(Default)]
struct Destinations {
    probe: Vec<Expr>,
    build: Vec<Expr>,
    join: Vec<Expr>,
    above: Vec<Expr>,
}

/// The conjuncts without repeats, or FALSE alone if one of them is.
fn tidy(conjuncts: impl IntoIterator<Item = Expr>) -> Vec<Expr> {
    conjunction(conjuncts).into_conjuncts()
}
