//! Functions and operators, each signature beside its kernel, and the evaluation of expressions.
//!
//! The binder asks the `registry` which overload fits a call. An operator later turns the
//! expression into an [`Evaluator`], which runs kernels. A kernel computes a whole column at once
//! from the columns of its arguments, so the cost of choosing what to do is paid once a batch.

mod aggregate;
mod arithmetic;
mod calendar;
mod call;
mod cast;
mod clock;
mod coercion;
mod columns;
mod decimal;
mod declared;
mod digits;
mod evaluator;
mod failure;
mod json;
mod maps;
mod membership;
mod parse;
mod predicates;
mod program;
mod registry;
mod scalar;
mod shape;
mod window;

pub use aggregate::{Accumulator, GroupIds};
pub use arithmetic::resolve_arithmetic;
pub use cast::to_varchar;
pub use coercion::{MAX_CHAR, can_cast, coerces, common_type};
pub use evaluator::{Evaluator, evaluate_constant, evaluate_constant_under};
pub use failure::{may_fail, may_return_null};
#[cfg(feature = "load")]
pub use maps::of_entries as map_of_entries;
pub use parse::{parse_hex, parse_value};
pub use predicates::{differs_from_previous, rows_that_are};
pub use registry::{
    Kind, Signature, accumulator, declare_functions, evaluate_window, is_deterministic, kind_of,
    listings, pattern_type, propagates_null, resolve, runs, state_type,
};
pub use scalar::{
    ARRAY, FAIL, FIELD, FIT, FORMAT, FRAME_OFFSET, LIKE, MULTIPLE_ROWS, MULTIPLE_ROWS_MESSAGE, ROW,
    SAMPLE, SUBSCRIPT,
};
pub use window::WindowInput;

/// The release of Trino that joinlab plans as.
pub const TRINO_VERSION: &str = "481";
