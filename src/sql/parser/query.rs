//! The way into the parser, and its errors in Trino's words.

use sqlparser::ast;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::Token;

use super::dialect::Trino;
use super::unsupported::refuse_clauses;
use super::words::starts_query;
use super::{limits, respell, tokens};
use crate::error::{Error, ErrorKind, Position, Result};

/// A parser at the start of one statement, whose text is within the limits and has only Trino's
/// tokens.
pub fn parser_for(text: &str) -> Result<Parser<'static>> {
    limits::check_length(text)?;
    let tokens = tokens::tokenize(text)?;
    limits::check_nesting(&tokens)?;
    // The nesting is known to be bounded, so the parser's own count has nothing to add.
    let parser = Parser::new(&Trino).with_recursion_limit(usize::MAX);
    Ok(parser.with_tokens_with_locations(respell::respell(tokens)))
}

pub fn parse_query(parser: &mut Parser<'_>) -> Result<Box<ast::Query>> {
    let start = parser.index();
    parser.parse_query().map_err(|error| {
        let tokens = (start..).map(|index| parser.token_at(index));
        let refusal = refuse_clauses(tokens.take_while(|it| it.token != Token::EOF)).err();
        refusal.unwrap_or_else(|| innermost(parser, error.into()))
    })
}

/// `sqlparser` drops the error of a subquery and blames its first word, so that is read again.
fn innermost(parser: &mut Parser<'_>, mut error: Error) -> Error {
    let mut index = 1;
    while parser.token_at(index).token != Token::EOF {
        let token = parser.token_at(index);
        let is_blamed = error.position == Some(token.span.start.into());
        if is_blamed && starts_query(token) && parser.token_at(index - 1).token == Token::LParen {
            while parser.index() > index {
                parser.prev_token();
            }
            while parser.index() < index {
                parser.advance_token();
            }
            let subquery = parser.parse_query().and_then(|_| parser.expect_token(&Token::RParen));
            error = subquery.err().map_or(error, Error::from);
        }
        index += 1;
    }
    error
}

pub fn expect_end(parser: &mut Parser<'_>) -> Result<()> {
    let _ = parser.consume_token(&Token::SemiColon);
    match parser.peek_token_ref() {
        end if end.token == Token::EOF => Ok(()),
        other => {
            refuse_clauses((0..parser.index() + 3).map(|index| parser.token_at(index)))?;
            Ok(parser.expected_ref("the end of the statement", other)?)
        }
    }
}

impl From<ParserError> for Error {
    fn from(error: ParserError) -> Self {
        let (ParserError::ParserError(text) | ParserError::TokenizerError(text)) = &error else {
            return ErrorKind::SyntaxError.because(error.to_string());
        };
        let placed = text.rsplit_once(" at Line: ").and_then(|(message, place)| {
            let (line, column) = place.split_once(", Column: ")?;
            Some((message, Position { line: line.parse().ok()?, column: column.parse().ok()? }))
        });
        let message = placed.map_or(text.as_str(), |(message, _)| message);
        let mismatch = message.strip_prefix("Expected: ").and_then(|m| m.split_once(", found: "));
        let message = match mismatch {
            Some((expected, "EOF")) => format!("mismatched input '<EOF>'. Expecting: {expected}"),
            Some((expected, found)) => format!("mismatched input '{found}'. Expecting: {expected}"),
            None => message.to_owned(),
        };
        ErrorKind::SyntaxError.because(message).at(placed.map(|(_, position)| position))
    }
}
