//! Names, types and subqueries: a query to a plan.
//!
//! Relations are bound straight to plans. An expression is bound before the plan that it runs on
//! exists, so an aggregate, a window function or a subquery inside it becomes a symbol at once,
//! and the nodes that compute the symbol are added when it is first needed (see `deferred`).

mod aggregate;
mod call;
mod change;
mod coerce;
mod conditional;
mod deferred;
mod expr;
mod group_by;
mod join;
mod join_condition;
mod lambda;
mod literal;
mod query;
mod refuse;
mod rows;
mod sample;
mod scope;
mod select;
mod set_operation;
mod special;
mod state;
mod statement;
mod subquery;
mod table;
mod types;
mod values;
mod wildcard;
mod window;
mod with;

pub use change::bind_change;
pub use state::Context;
#[cfg(feature = "load")]
pub use statement::stored_as;
pub use statement::{bind_constant, bind_insert, bind_named_query, bind_query};
pub use types::bind_type;
