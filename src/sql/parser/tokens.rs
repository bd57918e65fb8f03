//! Text to tokens, refusing those that Trino's grammar lacks.

use std::borrow::Cow;

use sqlparser::keywords::Keyword;
use sqlparser::tokenizer::{Location, Span, Token, TokenWithSpan, Tokenizer};

use super::dialect::Trino;
use super::unsupported::refuse_clauses;
use super::words::{FOREIGN_KEYWORDS, is_name, keyword};
use crate::error::{Error, ErrorKind, Position, Result};
use crate::sql::lexemes;

const TYPOGRAPHIC_QUOTES: &str = "‘’‚“”„«»";

/// The tokens without spaces and comments. The last is an EOF that has a position.
pub(super) fn tokenize(text: &str) -> Result<Vec<TokenWithSpan>> {
    let text = &*without_line_comments(text);
    let mut tokens = Vec::new();
    let outcome = Tokenizer::new(&Trino, text).tokenize_with_location_into_buf(&mut tokens);
    // A byte order mark and a zero-width space are as invisible as any other space.
    tokens.retain(|token| {
        !matches!(token.token, Token::Whitespace(_) | Token::Char('\u{feff}' | '\u{200b}'))
    });
    let end = tokens.last().map_or(Location::new(1, 1), |last| last.span.end);
    tokens.push(TokenWithSpan::new(Token::EOF, Span::new(end, end)));

    // These come first: a typographic quote is the likelier cause of an unterminated string.
    for (index, token) in tokens.iter().enumerate() {
        if let Some((culprit, error)) = fault(token, &tokens[index + 1..]) {
            // A clause that joinlab lacks may have tokens of its own.
            refuse_clauses(&tokens)?;
            return Err(error.at(Position::from(culprit.span.start)));
        }
    }
    outcome.map_err(|error| {
        let quote = text.chars().find(|character| TYPOGRAPHIC_QUOTES.contains(*character));
        let cause = quote.map(|quote| format!(". {}", stray_character(quote))).unwrap_or_default();
        syntax(error.message + &cause).at(Position::from(error.location))
    })?;

    for index in 0..tokens.len() {
        if is_only_a_name(&tokens[index..])
            && let Token::Word(word) = &mut tokens[index].token
        {
            word.keyword = Keyword::NoKeyword;
        }
    }
    Ok(tokens)
}

/// A carriage return ends a `--` comment in Trino, but not in `sqlparser`. So where there is one,
/// such comments become blanks, which leave every token in its place.
fn without_line_comments(text: &str) -> Cow<'_, str> {
    let blanked = |(_, piece): (_, &str)| match piece.starts_with("--") {
        true => " ".repeat(piece.chars().count()),
        false => piece.to_owned(),
    };
    if text.contains('\r') { lexemes(text).map(blanked).collect() } else { text.into() }
}

/// Whether `sqlparser` would take the first token for the start of a clause, and Trino would not.
fn is_only_a_name(tokens: &[TokenWithSpan]) -> bool {
    match (keyword(&tokens[0]), &tokens[1..]) {
        (Keyword::FILTER, rest) => {
            rest.get(1).is_none_or(|word| keyword(word) != Keyword::WHERE)
                || rest[0].token != Token::LParen
        }
        (Keyword::OVER, [next, ..]) => next.token != Token::LParen && !is_name(next),
        (other, _) => FOREIGN_KEYWORDS.contains(&other),
    }
}

fn syntax(message: impl Into<String>) -> Error {
    ErrorKind::SyntaxError.because(message)
}

fn fault<'a>(
    token: &'a TokenWithSpan,
    rest: &'a [TokenWithSpan],
) -> Option<(&'a TokenWithSpan, Error)> {
    let touches_word = |next: &TokenWithSpan| {
        matches!(next.token, Token::Word(_)) && next.span.start == token.span.end
    };
    let error = match &token.token {
        Token::Word(word) if word.value.is_empty() => {
            syntax("Zero-length delimited identifier not allowed")
        }
        Token::Word(word) => return clause_fault(word.keyword, rest),
        Token::Number(_, long) if *long || rest.first().is_some_and(touches_word) => syntax(
            "identifiers must not start with a digit; surround the identifier with double quotes",
        ),
        Token::Char(character) => syntax(stray_character(*character)),
        Token::DoubleColon => syntax("Trino has no '::'; write CAST(value AS type)"),
        Token::Placeholder(text) if text == "?" => {
            ErrorKind::NotSupported.because("Parameters are not supported")
        }
        known if is_in_grammar(known) => return None,
        other => syntax(format!("mismatched input '{other}'")),
    };
    Some((token, error))
}

#[rustfmt::skip]
fn is_in_grammar(token: &Token) -> bool {
    use Token::{
        Arrow, Colon, Comma, Div, EOF, Eq, Gt, GtEq, HexStringLiteral, LBracket, LParen, Lt, LtEq,
        Minus, Mod, Mul, Neq, Number, Period, Plus, RArrow, RBracket, RParen, SemiColon,
        ShiftRight, SingleQuotedString, StringConcat, UnicodeStringLiteral,
    };
    matches!(
        token,
        Number(..) | SingleQuotedString(_) | UnicodeStringLiteral(_) | HexStringLiteral(_)
            | Comma | Period | SemiColon | LParen | RParen | LBracket | RBracket | RArrow | EOF
            | Arrow | Colon | Eq | Neq | Lt | LtEq | Gt | GtEq | ShiftRight
            | Plus | Minus | Mul | Div | Mod | StringConcat
    )
}

fn stray_character(character: char) -> String {
    match character {
        quote if TYPOGRAPHIC_QUOTES.contains(quote) => format!(
            "{character} is a typographic quote; write 'text' and \"names\" with straight quotes"
        ),
        '–' | '—' | '−' => format!("{character} is a typographic dash; write - instead"),
        '`' => "backquoted identifiers are not supported; use double quotes to quote identifiers"
            .to_owned(),
        letter if letter.is_alphabetic() => format!(
            "mismatched input '{letter}'. A name with letters outside A-Z needs double quotes"
        ),
        other => format!("mismatched input '{other}' (U+{:04X})", u32::from(other)),
    }
}

/// The faults that `sqlparser` leaves no trace of in its tree, or would advise wrongly about.
fn clause_fault(first: Keyword, rest: &[TokenWithSpan]) -> Option<(&TokenWithSpan, Error)> {
    use Keyword::{
        ALL, FETCH, FIRST, FULL, JOIN, LEFT, LIMIT, NEXT, OFFSET, ONLY, OUTER, RIGHT, ROW, ROWS,
        TIES, WITH,
    };
    let is_number = |token: &TokenWithSpan| matches!(token.token, Token::Number(..));
    match (first, rest) {
        (LEFT | RIGHT, [next, ..]) if next.token == Token::LParen => Some((
            next,
            syntax("Trino has no left() or right(); write substr(text, start, length)"),
        )),
        (LEFT | RIGHT | FULL, [next, ..]) => (!matches!(keyword(next), OUTER | JOIN)).then(|| {
            (next, syntax(format!("mismatched input '{next}'. Expecting: JOIN or OUTER")))
        }),
        (_, [next, ..]) if keyword(next) == OUTER => Some((
            next,
            syntax("mismatched input 'OUTER'. Expecting: LEFT, RIGHT or FULL before it"),
        )),
        (Keyword::UNION | Keyword::INTERSECT | Keyword::EXCEPT, _) => {
            let mut words =
                rest.iter().skip_while(|it| matches!(keyword(it), ALL | Keyword::DISTINCT));
            let by = words.next().filter(|it| keyword(it) == Keyword::BY)?;
            Some((by, syntax("Trino has no BY NAME; write CORRESPONDING")))
        }
        (LIMIT, [count, next, ..])
            if (is_number(count) || keyword(count) == ALL) && keyword(next) == OFFSET =>
        {
            Some((next, syntax("mismatched input 'OFFSET'. In Trino, OFFSET comes before LIMIT")))
        }
        (FETCH, [which, tail @ ..])
            if is_number(which) || matches!(keyword(which), FIRST | NEXT) =>
        {
            let mut words = tail.iter().skip_while(|token| is_number(token)).map(keyword);
            let is_whole = matches!(words.next(), Some(ROW | ROWS))
                && matches!(
                    (words.next(), words.next()),
                    (Some(ONLY), _) | (Some(WITH), Some(TIES))
                );
            let expected = "Expecting: FETCH FIRST [count] ROWS, then ONLY or WITH TIES";
            (is_number(which) || !is_whole).then(|| (which, syntax(expected)))
        }
        _ => None,
    }
}
