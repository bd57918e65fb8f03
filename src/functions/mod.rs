//! Functions and operators, each signature beside its kernel, and the evaluation of expressions.

mod aggregate;
mod arithmetic;
mod calendar;
mod call;
mod cast;
mod coercion;
mod columns;
mod comparison;
mod decimal;
mod digits;
mod evaluator;
mod failure;
mod membership;
mod parse;
mod program;
mod registry;
mod scalar;
mod shape;
mod window;

pub use aggregate::{Accumulator, Groups};
pub use arithmetic::resolve_arithmetic;
pub use coercion::{can_cast, common_type};
pub use comparison::differs_from_previous;
pub use evaluator::{Evaluator, evaluate_constant, evaluate_constant_under};
pub use failure::may_fail;
pub use parse::parse_value;
pub use registry::{
    Kind, Signature, accumulator, evaluate_window, is_deterministic, kind_of, listings,
    propagates_null, resolve, state_type,
};
pub use scalar::{ARRAY, FAIL, FIELD, FIT, FRAME_OFFSET, LIKE, MULTIPLE_ROWS, ROW, SUBSCRIPT};
pub use window::WindowInput;
