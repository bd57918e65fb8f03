//! Tokens, queries and expressions, read by `sqlparser` under Trino's grammar.

use sqlparser::ast;
use sqlparser::parser::{Parser, ParserError};

use crate::error::{Error, Result};

/// A parser at the start of one statement, whose text is within the limits and has only Trino's tokens.
pub fn parser_for(_text: &str) -> Result<Parser<'static>> {
    todo!()
}

pub fn parse_query(_parser: &mut Parser<'_>) -> Result<Box<ast::Query>> {
    todo!()
}

pub fn expect_end(_parser: &mut Parser<'_>) -> Result<()> {
    todo!()
}

impl From<ParserError> for Error {
    fn from(_error: ParserError) -> Self {
        todo!()
    }
}
