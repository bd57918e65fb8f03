//! Which words are names, and which belong to the grammar.

use sqlparser::ast::Ident;
use sqlparser::keywords::Keyword;
use sqlparser::tokenizer::{Token, TokenWithSpan};

use crate::error::{ErrorKind, Position, Result};

/// The words that Trino takes as names only in double quotes, in order.
#[rustfmt::skip]
const RESERVED: [&str; 82] = [
    "ALTER", "AND", "AS", "BETWEEN", "BY", "CASE", "CAST", "CONSTRAINT", "CREATE", "CROSS", "CUBE",
    "CURRENT_CATALOG", "CURRENT_DATE", "CURRENT_PATH", "CURRENT_ROLE", "CURRENT_SCHEMA",
    "CURRENT_TIME", "CURRENT_TIMESTAMP", "CURRENT_USER", "DEALLOCATE", "DELETE", "DESCRIBE",
    "DISTINCT", "DROP", "ELSE", "END", "ESCAPE", "EXCEPT", "EXECUTE", "EXISTS", "EXTRACT", "FALSE",
    "FOR", "FROM", "FULL", "GROUP", "GROUPING", "HAVING", "IN", "INNER", "INSERT", "INTERSECT",
    "INTO", "IS", "JOIN", "JSON_ARRAY", "JSON_EXISTS", "JSON_OBJECT", "JSON_QUERY", "JSON_TABLE",
    "JSON_VALUE", "LEFT", "LIKE", "LISTAGG", "LOCALTIME", "LOCALTIMESTAMP", "NATURAL", "NORMALIZE",
    "NOT", "NULL", "ON", "OR", "ORDER", "OUTER", "PREPARE", "RECURSIVE", "RIGHT", "ROLLUP",
    "SELECT", "SKIP", "TABLE", "THEN", "TRIM", "TRUE", "UESCAPE", "UNION", "UNNEST", "USING",
    "VALUES", "WHEN", "WHERE", "WITH",
];

/// Plain names in Trino, at which `sqlparser` would begin a clause of some other dialect.
#[rustfmt::skip]
pub(super) const FOREIGN_KEYWORDS: [Keyword; 20] = [
    Keyword::ANTI, Keyword::APPLY, Keyword::ASOF, Keyword::CLUSTER, Keyword::COLLATE,
    Keyword::CONNECT, Keyword::DISTRIBUTE, Keyword::EXCLUDE, Keyword::GLOBAL, Keyword::MINUS,
    Keyword::OPENJSON, Keyword::PIVOT, Keyword::QUALIFY, Keyword::SAMPLE, Keyword::SEMI,
    Keyword::SORT, Keyword::STRAIGHT_JOIN, Keyword::TOP, Keyword::UNPIVOT, Keyword::XMLTABLE,
];

fn is_reserved_word(word: &str) -> bool {
    RESERVED.binary_search(&word.to_ascii_uppercase().as_str()).is_ok()
}

fn is_reserved(token: &TokenWithSpan) -> bool {
    let Token::Word(word) = &token.token else { return false };
    word.quote_style.is_none() && is_reserved_word(&word.value)
}

/// The name as it must be written in a statement.
pub fn quoted_if_need_be(name: &str) -> String {
    let is_plain = name.starts_with(|c: char| c.is_ascii_lowercase() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    match is_plain && !is_reserved_word(name) {
        true => name.to_owned(),
        false => format!("\"{}\"", name.replace('"', "\"\"")),
    }
}

pub(super) fn is_name(token: &TokenWithSpan) -> bool {
    matches!(token.token, Token::Word(_)) && !is_reserved(token)
}

pub(super) fn keyword(token: &TokenWithSpan) -> Keyword {
    match &token.token {
        Token::Word(word) => word.keyword,
        _ => Keyword::NoKeyword,
    }
}

/// For the words of Trino's that are no keywords to `sqlparser`.
pub(super) fn is_word(token: &TokenWithSpan, wanted: &str) -> bool {
    matches!(&token.token, Token::Word(word)
        if word.quote_style.is_none() && word.value.eq_ignore_ascii_case(wanted))
}

pub(super) fn starts_query(token: &TokenWithSpan) -> bool {
    matches!(keyword(token), Keyword::SELECT | Keyword::WITH | Keyword::VALUES | Keyword::TABLE)
}

/// Whether the token can follow a complete query body.
pub(super) fn continues_query(token: &TokenWithSpan) -> bool {
    use Keyword::{EXCEPT, FETCH, INTERSECT, LIMIT, OFFSET, ORDER, UNION};
    matches!(keyword(token), UNION | INTERSECT | EXCEPT | ORDER | OFFSET | LIMIT | FETCH)
}

/// A name in lower case: Trino ignores case even in quotes. Refuses the strings and reserved
/// words that `sqlparser` takes for names.
pub fn identifier(ident: &Ident) -> Result<String> {
    let problem = match ident.quote_style {
        Some('\'') => format!("mismatched input '{ident}'. Expecting: a name"),
        None if is_reserved_word(&ident.value) => {
            format!("{ident} is a reserved word; to use it as a name, put it in double quotes")
        }
        _ => return Ok(ident.value.to_lowercase()),
    };
    Err(ErrorKind::SyntaxError.because(problem).at(Position::from(ident.span.start)))
}
