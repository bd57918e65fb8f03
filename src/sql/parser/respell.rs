//! Spells the forms that `sqlparser` lacks in ones that it reads.
//!
//! | Trino | becomes |
//! |---|---|
//! | `VALUES 1, (2, 3)` | `VALUES (1), ((2, 3))`: every row is one expression |
//! | `TABLE t` | `SELECT * FROM t` |
//! | `ARRAY<ARRAY<date>>` | `ARRAY<ARRAY<date> >` |
//! | `GROUP BY ALL a` | `GROUP BY a` |
//! | `GROUP BY DISTINCT a` | `GROUP BY DISTINCT, a` |
//! | `t.* AS (a, b)` | `t.* EXCLUDE (a, b)`, which Trino does not have |
//! | `UNION CORRESPONDING` | `UNION BY NAME` |

use sqlparser::keywords::Keyword;
use sqlparser::tokenizer::{Token, TokenWithSpan};

use super::words::{continues_query, is_name, is_word, keyword};

pub(super) fn respell(tokens: Vec<TokenWithSpan>) -> Vec<TokenWithSpan> {
    let mut spelt: Vec<TokenWithSpan> = Vec::with_capacity(tokens.len());
    let mut depth = 0;
    // The bracket depth of each VALUES that is being read.
    let mut open_values = Vec::new();
    let mut tokens = tokens.into_iter().peekable();
    while let Some(token) = tokens.next() {
        let span = token.span;
        let placed = |added| TokenWithSpan::new(added, span);
        if open_values.last() == Some(&depth) {
            if token.token == Token::Comma {
                spelt.extend([Token::RParen, Token::Comma, Token::LParen].map(placed));
                continue;
            }
            // WHEN begins the next case of a MERGE.
            let is_case = keyword(&token) == Keyword::WHEN
                && matches!(spelt.last(), Some(last) if last.token == Token::RParen)
                && spelt.iter().take(8).any(|it| keyword(it) == Keyword::MERGE)
                && depth == 0;
            if ends_values(&token) || is_case {
                open_values.pop();
                spelt.push(placed(Token::RParen));
            }
        }
        match token.token {
            Token::LParen | Token::LBracket => depth += 1,
            Token::RParen | Token::RBracket => depth -= 1,
            _ => {}
        }
        let follows_group_by = matches!(spelt.as_slice(), [.., group, by]
            if keyword(group) == Keyword::GROUP && keyword(by) == Keyword::BY);
        let names_something = tokens.peek().is_some_and(is_name);
        let follows_star = matches!(spelt.as_slice(), [.., dot, star]
            if dot.token == Token::Period && star.token == Token::Mul);
        match keyword(&token) {
            Keyword::AS
                if follows_star && tokens.peek().is_some_and(|it| it.token == Token::LParen) =>
            {
                spelt.push(placed(Token::make_keyword("EXCLUDE")));
            }
            _ if is_word(&token, "CORRESPONDING") && ends_with_set_operator(&spelt) => {
                spelt.extend(["BY", "NAME"].map(Token::make_keyword).map(placed));
            }
            Keyword::VALUES => {
                open_values.push(depth);
                spelt.extend([token, placed(Token::LParen)]);
            }
            Keyword::TABLE if names_something && may_start_query(&spelt) => {
                let words =
                    [Token::make_keyword("SELECT"), Token::Mul, Token::make_keyword("FROM")];
                spelt.extend(words.map(placed));
            }
            Keyword::ALL if follows_group_by && !tokens.peek().is_some_and(ends_values) => {}
            Keyword::DISTINCT if follows_group_by => spelt.extend([token, placed(Token::Comma)]),
            _ if token.token == Token::ShiftRight => {
                spelt.extend([Token::Gt, Token::Gt].map(placed))
            }
            _ => spelt.push(token),
        }
    }
    spelt
}

fn ends_with_set_operator(tokens: &[TokenWithSpan]) -> bool {
    let mut words = tokens.iter().rev().map(keyword);
    let operator = words.find(|word| !matches!(word, Keyword::ALL | Keyword::DISTINCT));
    matches!(operator, Some(Keyword::UNION | Keyword::INTERSECT | Keyword::EXCEPT))
}

fn ends_values(token: &TokenWithSpan) -> bool {
    matches!(token.token, Token::RParen | Token::SemiColon | Token::EOF)
        || keyword(token) == Keyword::WITH
        || continues_query(token)
}

/// Tells `TABLE t`, the query, from the same words in CREATE TABLE and its like.
fn may_start_query(before: &[TokenWithSpan]) -> bool {
    use Keyword::{ALTER, CREATE, DROP, IMPORT, ON, REPLACE, TRUNCATE};
    match before {
        [only] if only.token.to_string().eq_ignore_ascii_case("LOAD") => false,
        [only] if keyword(only) == Keyword::ANALYZE => false,
        [.., last] => {
            !matches!(keyword(last), CREATE | REPLACE | ALTER | DROP | IMPORT | TRUNCATE | ON)
        }
        [] => true,
    }
}
