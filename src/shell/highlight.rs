//! Keywords, and colours for SQL.

use joinlab::frontend::{Lexeme, lexemes};

const KEYWORDS: &str = "\
    ALL ALTER ANALYZE AND ANY ARRAY AS ASC BETWEEN BY CALL CASCADE CASE CAST CATALOGS COLUMNS \
    COMPARE CREATE CROSS CUBE CURRENT DATA DATE DESC DESCRIBE DIAGNOSE DISTINCT DISTRIBUTED DROP \
    ELSE END ESCAPE EXCEPT EXISTS EXPLAIN EXPORT FALSE FETCH FILTER FIRST FOLLOWING FOR FORECAST FORMAT \
    FROM FULL FUNCTIONS GRAPHVIZ GROUP GROUPING HAVING IF IMPORT IN INNER INSERT INTERSECT \
    INTERVAL INTO IS JOIN JSON LAST LATERAL LEFT LIKE LIMIT LOAD LOGICAL NOT NULL NULLS OFFSET ON \
    ONLY OR ORDER ORDINALITY OUTER OVER PARTITION PRECEDING RANGE RECURSIVE RENAME REPLACE RESET RIGHT \
    ROLLUP ROW ROWS SCHEMA SCHEMAS SELECT SESSION SET SETS SHOW STATS TABLE TABLES THEN TIES \
    TIMESTAMP TO TRUE TYPE UNBOUNDED UNION UNNEST USE USING VALIDATE VALUES VIEW WHEN WHERE WHY \
    WINDOW WITH";

/// Terminal attributes, by their SGR codes.
#[derive(Clone, Copy)]
pub enum Ink {
    Bold = 1,
    Faint = 2,
    Green = 32,
    Cyan = 36,
}

impl Ink {
    pub fn paint(self, text: &str) -> String {
        format!("\x1b[{}m{text}\x1b[0m", self as u8)
    }
}

pub fn keywords() -> impl Iterator<Item = &'static str> {
    KEYWORDS.split(' ')
}

pub fn is_keyword(word: &str) -> bool {
    keywords().any(|keyword| keyword.eq_ignore_ascii_case(word))
}

/// Colours `line`, which continues the `earlier` lines of its statement.
pub fn highlight(earlier: &str, line: &str) -> String {
    let text = format!("{earlier}{line}");
    let mut skipped = earlier.len();
    let mut painted = String::new();
    for (lexeme, piece) in lexemes(&text) {
        let shown = &piece[skipped.min(piece.len())..];
        skipped -= piece.len() - shown.len();
        let ink = match lexeme {
            _ if shown.is_empty() => None,
            Lexeme::Word if is_keyword(piece) => Some(Ink::Bold),
            Lexeme::Comment => Some(Ink::Faint),
            Lexeme::String | Lexeme::Unclosed => Some(Ink::Green),
            Lexeme::Number => Some(Ink::Cyan),
            _ => None,
        };
        painted += &ink.map_or_else(|| shown.to_owned(), |ink| ink.paint(shown));
    }
    painted
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_string_keeps_its_colour_across_lines() {
        assert_eq!(
            highlight("SELECT 'a\n", "from' from t"),
            "\x1b[32mfrom'\x1b[0m \x1b[1mfrom\x1b[0m t"
        );
    }
}
