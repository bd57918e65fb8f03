//! The limits on a statement's text, checked before anything recurses over it.

use sqlparser::keywords::Keyword;
use sqlparser::tokenizer::{Token, TokenWithSpan};

use super::words::keyword;
use crate::error::{ErrorKind, Position, Result};

const MAX_CHARACTERS: usize = 1_000_000;
/// Of brackets and CASE expressions.
const MAX_NESTING: usize = 400;
/// Of operators, joins and set operations: a chain of them is a tree as deep as it is long.
const MAX_CHAIN: usize = 4_000;

pub(super) fn check_length(text: &str) -> Result<()> {
    let length = text.chars().count();
    if length > MAX_CHARACTERS {
        return Err(ErrorKind::QueryTextTooLarge.because(format!(
            "Query text length ({length}) exceeds the maximum length ({MAX_CHARACTERS})"
        )));
    }
    Ok(())
}

/// What has been seen inside one pair of brackets.
#[derive(Default)]
struct Level {
    /// Joins and set operations.
    links: usize,
    /// The operators of the current list item.
    operators: usize,
    /// The deepest bracket of the current list item.
    inner: usize,
    /// The deepest of the earlier list items.
    earlier: usize,
}

impl Level {
    fn depth(&self) -> usize {
        self.links + self.earlier.max(self.operators + self.inner)
    }

    fn end_item(&mut self) {
        let earlier = self.earlier.max(self.operators + self.inner);
        *self = Self { links: self.links, earlier, ..Self::default() };
    }
}

/// Bounds the depth of any tree that the tokens can make.
pub(super) fn check_nesting(tokens: &[TokenWithSpan]) -> Result<()> {
    use Keyword::{AND, ARRAY, AT, CASE, END, EXCEPT, INTERSECT, JOIN, NOT, OR, UNION, WHEN};
    let mut level = Level::default();
    let mut around = Vec::new();
    for token in tokens {
        match (&token.token, keyword(token)) {
            (Token::LParen | Token::LBracket, _) | (_, CASE) => {
                level.operators += usize::from(token.token == Token::LBracket);
                around.push(std::mem::take(&mut level));
            }
            (Token::RParen | Token::RBracket, _) | (_, END) => {
                if let Some(outer) = around.pop() {
                    level = Level { inner: outer.inner.max(level.depth()), ..outer };
                }
            }
            (Token::Comma, _) | (_, WHEN) => level.end_item(),
            (_, UNION | INTERSECT | EXCEPT | JOIN) => {
                level.links += 1;
                level.end_item();
            }
            (Token::Plus | Token::Minus | Token::Mul | Token::Div | Token::Mod, _)
            | (Token::StringConcat, _)
            | (_, AND | OR | NOT | AT | ARRAY) => level.operators += 1,
            _ => {}
        }
        let problem = if around.len() > MAX_NESTING {
            format!("brackets and CASE nest more than {MAX_NESTING} deep")
        } else if level.depth() > MAX_CHAIN {
            format!("more than {MAX_CHAIN} operators are chained")
        } else {
            continue;
        };
        let error = ErrorKind::SyntaxError.because(format!("statement is too large: {problem}"));
        return Err(error.at(Position::from(token.span.start)));
    }
    Ok(())
}
