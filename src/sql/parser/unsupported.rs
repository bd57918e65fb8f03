//! The clauses that Trino has and joinlab does not. `sqlparser` would take most for syntax errors.

use itertools::Itertools;
use sqlparser::keywords::Keyword;
use sqlparser::tokenizer::{Token, TokenWithSpan};

use super::words::{is_name, is_word, keyword};
use crate::error::{ErrorKind, Position, Result};

pub(super) fn refuse_clauses<'a>(
    tokens: impl IntoIterator<Item = &'a TokenWithSpan>,
) -> Result<()> {
    tokens.into_iter().tuple_windows().try_for_each(|(first, next, after)| {
        unsupported_clause(first, next, after).map_or(Ok(()), |clause| {
            let error = ErrorKind::NotSupported.because(format!("{clause} is not supported"));
            Err(error.at(Position::from(first.span.start)))
        })
    })
}

/// The name of the clause that these tokens begin.
fn unsupported_clause(
    first: &TokenWithSpan,
    next: &TokenWithSpan,
    after: &TokenWithSpan,
) -> Option<&'static str> {
    use Keyword as K;
    let is_call = next.token == Token::LParen;
    Some(match (keyword(first), keyword(next), keyword(after)) {
        (K::MATCH_RECOGNIZE, ..) if is_call => "MATCH_RECOGNIZE",
        (K::PATTERN, ..) if is_call => "A row pattern in a window",
        (K::JSON_TABLE, ..) if is_call => "JSON_TABLE",
        (K::WITH, K::FUNCTION, word) if word != K::AS && is_name(after) => "WITH FUNCTION",
        (K::FOR, K::VERSION | K::TIMESTAMP, K::AS) => "FOR VERSION AS OF or FOR TIMESTAMP AS OF",
        (K::TABLE, ..) if is_call => "A table function",
        (_, K::BY, _) if is_word(first, "CORRESPONDING") && after.token == Token::LParen => {
            "CORRESPONDING BY"
        }
        (_, _, K::FROM) if is_word(first, "NEAREST") && is_call => "NEAREST",
        _ if is_word(first, "UESCAPE") => "UESCAPE",
        _ => return None,
    })
}
