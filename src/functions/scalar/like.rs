//! LIKE.

use arrow::array::{Array, ArrayRef, AsArray, StringViewArray};
use itertools::Itertools;
use memchr::memmem::Finder;
use regex::Regex;

use crate::batch::trino_bytes;
use crate::error::Result;
use crate::functions::call::{KernelCall, invalid};
use crate::functions::columns::pack;
use crate::functions::predicates::INLINE_BYTES;
use crate::functions::registry::Registry;
use crate::functions::shape::BOOLEAN;
use crate::functions::shape::Shape::{Char, Text};
use crate::simd;

/// `$like(value, pattern[, escape])`.
pub const LIKE: &str = "$like";

pub fn register(registry: &mut Registry) {
    // Only compiling the pattern can fail, and a constant one is compiled before any row is read.
    registry
        .define(&[LIKE], "")
        .scalar(&[Text, Text, Text], BOOLEAN, like)
        .optional(1)
        .scalar(&[Char, Text, Text], BOOLEAN, like_padded)
        .optional(1)
        .never_fails_if(|args| args[1..].iter().all(|arg| arg.as_literal().is_some()));
}

fn like(call: &KernelCall) -> Result<ArrayRef> {
    let texts = call.text(0);
    match match_suspects(call) {
        Some(matches) => call.column(matches),
        None => match_each(call, |matcher, row| matcher.matches(texts.at_reading_ahead(row))),
    }
}

/// The quick way for a column and one pattern, where most rows can be ruled out unread.
fn match_suspects(call: &KernelCall) -> Option<Vec<bool>> {
    if call.args[0].constant || call.args[1..].iter().any(|it| !it.constant || it.array.is_null(0))
    {
        return None;
    }
    let texts = call.args[0].array.as_string_view();
    let mut pattern = call.pattern(1..call.args.len(), |row| compile(call, row));
    let matcher = pattern.at(0).ok()?;
    let mut flags = match matcher {
        Matcher::Pieces { prefix, .. } if !prefix.is_empty() => may_start_with(texts, prefix),
        Matcher::Pieces { middle, .. } => {
            may_contain(texts, middle.iter().max_by_key(|piece| piece.needle().len())?)?
        }
        Matcher::Exact(_) | Matcher::General(_) => return None,
    };
    for row in simd::positions(&pack(&flags)).into_iter().map(|row| row as usize) {
        flags[row] = texts.is_valid(row) && matcher.matches(texts.value(row));
    }
    Some(flags)
}

/// By the first four bytes, which a view has beside the string's length.
fn may_start_with(texts: &StringViewArray, prefix: &[u8]) -> Vec<bool> {
    let known = &prefix[..prefix.len().min(4)];
    let wanted = known.iter().rfold(0, |word, byte| word << 8 | u32::from(*byte));
    let mask = u32::MAX >> (8 * (4 - known.len()));
    simd::map(texts.views(), move |view| (view >> 32) as u32 & mask == wanted)
}

/// False for most strings that lack a piece. One search through the buffer that they share is
/// several times quicker than one for each. Nothing, if the piece is common or the buffer is mostly
/// other text.
fn may_contain(texts: &StringViewArray, piece: &Finder) -> Option<Vec<bool>> {
    const BLOCK: usize = 16;
    let [buffer] = &texts.data_buffers()[..] else { return None };
    if buffer.len() as u64 > 2 * trino_bytes(texts) {
        return None;
    }
    // A match that overlaps an earlier one is not reported, but that one's blocks are all marked.
    let mut marked_before = vec![0u32; buffer.len() / BLOCK + 2];
    for (count, start) in piece.find_iter(buffer).enumerate() {
        if count > texts.len() / 4 {
            return None;
        }
        marked_before[1..][start / BLOCK..=(start + piece.needle().len()) / BLOCK].fill(1);
    }
    let mut marked = 0;
    for block in &mut marked_before {
        marked += *block;
        *block = marked;
    }
    Some(simd::look_up(texts.views(), |view| {
        let (length, start) = (view as u32 as usize, (view >> 96) as usize);
        length <= INLINE_BYTES
            || marked_before.get(start / BLOCK)
                != marked_before.get(start.saturating_add(length) / BLOCK + 1)
    }))
}

/// A char is kept without the spaces at its end, which a pattern must see.
fn like_padded(call: &KernelCall) -> Result<ArrayRef> {
    match_each(call, |matcher, row| {
        matcher.matches(&call.args[0].value(row).to_text(&call.types[0]))
    })
}

fn match_each(call: &KernelCall, matches: impl Fn(&Matcher, usize) -> bool) -> Result<ArrayRef> {
    let mut matcher = call.pattern(1..call.args.len(), |row| compile(call, row));
    call.numbers(|row| Ok(matches(matcher.at(row)?, row)))
}

fn compile(call: &KernelCall, row: usize) -> Result<Matcher> {
    Matcher::new(call.text(1).at(row), call.optional_text(2, row))
}

enum Matcher {
    Exact(String),
    /// Literal pieces with `%` between them.
    Pieces {
        prefix: Vec<u8>,
        middle: Vec<Finder<'static>>,
        suffix: Vec<u8>,
    },
    /// For a pattern with `_`.
    General(Regex),
}

#[derive(PartialEq)]
enum Token {
    Literal(char),
    AnyCharacter,
    AnyText,
}

impl Matcher {
    fn new(pattern: &str, escape: Option<&str>) -> Result<Self> {
        let tokens = tokenize(pattern, escape)?;
        if tokens.contains(&Token::AnyCharacter) {
            let body = tokens.iter().format_with("", |token, write| match token {
                Token::Literal(c) => write(&regex::escape(&c.to_string())),
                Token::AnyCharacter => write(&"."),
                Token::AnyText => write(&".*"),
            });
            let regex = Regex::new(&format!("(?s)^{body}$"));
            return regex.map(Self::General).map_err(|_| invalid("LIKE pattern is too long"));
        }
        let literal = |token: &Token| if let Token::Literal(c) = token { Some(*c) } else { None };
        let mut pieces = tokens
            .split(|token| *token == Token::AnyText)
            .map(|piece| piece.iter().filter_map(literal).collect::<String>());
        let prefix = pieces.next().unwrap_or_default();
        Ok(match pieces.next_back() {
            None => Self::Exact(prefix),
            Some(suffix) => Self::Pieces {
                prefix: prefix.into_bytes(),
                middle: pieces.map(|piece| Finder::new(&piece).into_owned()).collect(),
                suffix: suffix.into_bytes(),
            },
        })
    }

    fn matches(&self, text: &str) -> bool {
        match self {
            Self::Exact(wanted) => text == wanted,
            Self::General(regex) => regex.is_match(text),
            Self::Pieces { prefix, middle, suffix } => {
                // Most rows differ at once, so a loop beats a call to `memcmp`.
                let text = text.as_bytes();
                let framed = text.len() >= prefix.len() + suffix.len()
                    && prefix.iter().zip(text).all(|(a, b)| a == b)
                    && suffix.iter().rev().zip(text.iter().rev()).all(|(a, b)| a == b);
                framed && has_in_order(&text[prefix.len()..text.len() - suffix.len()], middle)
            }
        }
    }
}

fn has_in_order(text: &[u8], pieces: &[Finder]) -> bool {
    let rest = pieces.iter().try_fold(text, |rest, piece| {
        piece.find(rest).map(|start| &rest[start + piece.needle().len()..])
    });
    rest.is_some()
}

fn tokenize(pattern: &str, escape: Option<&str>) -> Result<Vec<Token>> {
    let escape = escape.map(|escape| escape.chars().exactly_one()).transpose();
    let escape = escape.map_err(|_| invalid("Escape string must be a single character"))?;
    let mut chars = pattern.chars();
    let mut tokens = Vec::new();
    while let Some(c) = chars.next() {
        tokens.push(match c {
            _ if Some(c) == escape => match chars.next() {
                Some(next) if ['%', '_', c].contains(&next) => Token::Literal(next),
                _ => {
                    return Err(invalid(
                        "Escape character must be followed by '%', '_' or the escape character itself",
                    ));
                }
            },
            '%' => Token::AnyText,
            '_' => Token::AnyCharacter,
            _ => Token::Literal(c),
        });
    }
    Ok(tokens)
}
