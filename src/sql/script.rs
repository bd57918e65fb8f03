//! Cuts a script into statements as its text arrives.

use std::collections::VecDeque;
use std::mem::take;

use super::routine::RoutineTracker;
use super::{Lexeme, lexemes};

/// One statement of a script, with the comments that stand before it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ScriptStep {
    /// The text of each `--` line before the statement; a blank line between them is `None`.
    pub comments: Vec<Option<String>>,
    /// Without its terminator, and with plain spaces and line ends outside quotes. It is empty
    /// for the comments that end a script.
    pub sql: String,
    /// Whether it ended in `\G`.
    pub vertical: bool,
}

impl ScriptStep {
    /// What follows `name` in each comment that starts with it.
    pub fn directives(&self, name: &str) -> impl Iterator<Item = &str> {
        self.comments.iter().flatten().filter_map(move |comment| directive(comment, name))
    }
}

/// What follows `name` in a comment such as `expect-error NAME`.
pub fn directive<'a>(comment: &'a str, name: &str) -> Option<&'a str> {
    let (first, rest) = comment.split_once(char::is_whitespace).unwrap_or((comment, ""));
    (first.trim_end_matches(':') == name).then(|| rest.trim())
}

/// The statement as a line of a script. A comment at its end would swallow a `;` beside it.
pub fn terminated(sql: &str) -> String {
    let ends_in_comment = lexemes(sql).last().is_some_and(|(lexeme, _)| lexeme == Lexeme::Comment);
    format!("{sql}{};\n", if ends_in_comment { "\n" } else { "" })
}

/// Is given text in any portions, and yields each statement once it is complete.
#[derive(Default)]
pub struct Splitter {
    /// The last lexeme, which the next portion may continue.
    unread: String,
    current: ScriptStep,
    routine: RoutineTracker,
    complete: VecDeque<ScriptStep>,
}

impl Splitter {
    /// The statements of a whole script.
    pub fn split(script: &str) -> Self {
        let mut splitter = Self::default();
        splitter.push(script);
        splitter.finish();
        splitter
    }

    pub fn push(&mut self, portion: &str) {
        let text = take(&mut self.unread) + portion;
        let mut pieces = lexemes(&text).peekable();
        while let Some((lexeme, piece)) = pieces.next() {
            if pieces.peek().is_none() && lexeme != Lexeme::Terminator {
                self.unread = piece.to_owned();
            } else {
                self.read(lexeme, piece);
            }
        }
    }

    /// Ends the script, whose last statement needs no terminator.
    pub fn finish(&mut self) {
        for (lexeme, piece) in lexemes(&take(&mut self.unread)) {
            self.read(lexeme, piece);
        }
        if self.current != ScriptStep::default() {
            self.end_statement();
        }
    }

    /// Whether a statement has begun and not ended.
    pub fn is_mid_statement(&self) -> bool {
        !self.current.sql.is_empty() || lexemes(&self.unread).any(|(lexeme, _)| !lexeme.is_blank())
    }

    fn read(&mut self, lexeme: Lexeme, piece: &str) {
        let ScriptStep { comments, sql, vertical } = &mut self.current;
        if !lexeme.is_blank() {
            self.routine.read(piece);
        }
        match lexeme {
            Lexeme::Terminator if sql.is_empty() => {}
            Lexeme::Terminator if self.routine.is_in_block() => sql.push_str(piece),
            Lexeme::Terminator => {
                *vertical = piece != ";";
                self.end_statement();
            }
            Lexeme::Comment if sql.is_empty() => {
                comments.extend(piece.strip_prefix("--").map(|text| Some(text.trim().to_owned())));
            }
            Lexeme::Space if sql.is_empty() => {
                if !comments.is_empty() && plain_space(piece).matches('\n').count() > 1 {
                    comments.push(None);
                }
            }
            Lexeme::Space => sql.push_str(&plain_space(piece)),
            _ if piece.contains('\r') => sql.push_str(&piece.replace("\r\n", "\n")),
            _ => sql.push_str(piece),
        }
    }

    fn end_statement(&mut self) {
        self.routine = RoutineTracker::default();
        let mut step = take(&mut self.current);
        step.sql.truncate(step.sql.trim_end().len());
        self.complete.push_back(step);
    }
}

impl Iterator for Splitter {
    type Item = ScriptStep;

    fn next(&mut self) -> Option<ScriptStep> {
        self.complete.pop_front()
    }
}

fn plain_space(space: &str) -> String {
    let plain = |c| match c {
        '\n' | '\r' => '\n',
        '\t' => '\t',
        _ => ' ',
    };
    space.replace("\r\n", "\n").chars().map(plain).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const SCRIPT: &str = "\u{feff}-- один; два\r\nSELECT\u{a0}';--\u{a0}', \"a;b\" /* ; */\r\nFROM t;;\
                          -- expect-error NOT_FOUND\nSELECT 'it''s'\\G SELECT 1 - -2";

    #[test]
    fn only_a_terminator_outside_quotes_and_comments_ends_a_statement() {
        let steps: Vec<_> = Splitter::split(SCRIPT).collect();
        let texts: Vec<_> = steps.iter().map(|step| step.sql.as_str()).collect();
        assert_eq!(
            texts,
            ["SELECT ';--\u{a0}', \"a;b\" /* ; */\nFROM t", "SELECT 'it''s'", "SELECT 1 - -2"]
        );
        assert_eq!(steps[0].comments, [Some("один; два".to_owned())]);
        assert_eq!(steps[1].directives("expect-error").next(), Some("NOT_FOUND"));
        assert!(steps[1].vertical);
    }

    #[test]
    fn a_functions_body_keeps_its_semicolons() {
        let statements = [
            "CREATE FUNCTION f(begin int) RETURNS int BEGIN DECLARE a int; \
             IF begin > 0 THEN BEGIN SET a = CASE WHEN true THEN begin END; END; END IF; \
             CASE a WHEN 1 THEN RETURN 1; END CASE; \
             top: REPEAT SET a = a + 1; UNTIL a > 3 END REPEAT; RETURN a; END",
            "with function f() returns int begin return 1; end, \
             function g() returns int begin return 2; end select f() AS begin",
            "WITH FUNCTION f() RETURNS int RETURN 1 SELECT begin FROM t",
            "CREATE FUNCTION p() RETURNS int LANGUAGE PYTHON AS $$\na = 1; b = \"'\"\n$$",
            "SELECT function, returns, begin FROM t",
            "BEGIN",
        ];
        let steps = Splitter::split(&statements.join(";\n")).map(|step| step.sql);
        assert_eq!(steps.collect::<Vec<_>>(), statements);
    }

    #[test]
    fn the_portions_make_no_difference() {
        let mut splitter = Splitter::default();
        SCRIPT.chars().for_each(|c| splitter.push(&c.to_string()));
        splitter.finish();
        assert!(splitter.eq(Splitter::split(SCRIPT)));
    }
}
