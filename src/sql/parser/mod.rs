//! Tokens, queries and expressions, read by `sqlparser` under Trino's grammar.

mod dialect;
mod json;
mod limits;
mod place;
mod primary;
mod query;
mod respell;
mod tokens;
mod unsupported;
mod words;

pub use place::{bare, operator_before, start_of};
pub use query::{expect_end, parse_query, parser_for};
pub use words::{identifier, quoted_if_need_be};
