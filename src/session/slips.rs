//! Slips of the hand, for which the parser's own message would send a student the wrong way.

use itertools::Itertools;
use sqlparser::keywords::ALL_KEYWORDS;

use super::Session;
use crate::error::{Error, ErrorKind, Position};
use crate::properties::Declaration;
use crate::say;
use crate::sql::leading_words;
use crate::units::parse_bytes;

/// Cyrillic letters, and the Latin ones that look the same.
const LOOK_ALIKE: [&str; 2] = ["АВЕКМНОРСТУХаеорсух", "ABEKMHOPCTYXaeopcyx"];

/// The letters of the Russian layout, and those on the same keys of the English one.
const SAME_KEY: [&str; 2] = ["йцукенгшщзфывапролдячсмить", "qwertyuiopasdfghjklzxcvbnm"];

impl Session {
    /// The error, with the slip in place of its message if there is one where it points.
    pub(super) fn with_slip(&self, error: Error, sql: &str) -> Error {
        let is_of_wording =
            matches!(error.kind, ErrorKind::SyntaxError | ErrorKind::InvalidSessionProperty);
        let typed = error.position.filter(|_| is_of_wording).and_then(|at| word_at(sql, at));
        let is_setting = leading_words(sql).nth(1).is_some_and(|word| word == "SESSION");
        match typed.and_then(|typed| self.slip_in(&typed, is_setting)) {
            Some(message) => Error { message, ..error },
            None => error,
        }
    }

    fn slip_in(&self, typed: &str, is_setting: bool) -> Option<String> {
        let property = typed.to_lowercase().replace('-', "_");
        if typed.contains('-') && is_setting && Declaration::named(&property).is_ok() {
            return Some(say!(
                "In SET SESSION the name is {property}. Hyphens are for the server's configuration files",
                property
            ));
        }
        if is_setting && parse_bytes(typed).is_ok() {
            return Some(say!("A size is text, so write it in single quotes: '{typed}'", typed));
        }
        let foreign = typed.chars().find(|letter| !letter.is_ascii())?;
        let in_latin = |letter: char| LOOK_ALIKE[0].contains(letter) || letter.is_ascii();
        let is_mixed =
            typed.chars().any(|it| it.is_ascii_alphabetic()) || typed.chars().count() == 1;
        if is_mixed && typed.chars().all(in_latin) {
            return Some(say!(
                "The {foreign} in {typed} is a Cyrillic letter. With Latin ones, it is {}",
                foreign,
                typed,
                swapped(typed, LOOK_ALIKE)
            ));
        }
        let meant = swapped(&typed.to_lowercase(), SAME_KEY);
        self.is_known(&meant).then(|| {
            say!(
                "{typed} is {meant} typed in the Russian keyboard layout. Switch the layout",
                typed,
                meant
            )
        })
    }

    /// Whether it is a word of SQL, or the name of a table or a column in the current schema.
    fn is_known(&self, word: &str) -> bool {
        let tables = self.catalog.tables(&self.namespace).unwrap_or_default();
        let mut entries =
            tables.iter().filter_map(|it| self.catalog.relation(&self.namespace.table(it)).ok());
        ALL_KEYWORDS.contains(&word.to_uppercase().as_str())
            || tables.iter().any(|table| table == word)
            || entries.any(|entry| entry.columns().iter().any(|column| column.name == word))
    }
}

/// The word that the position is in or, past a quote, at the start of.
fn word_at(sql: &str, Position { line, column }: Position) -> Option<String> {
    let letters = sql.split('\n').nth((line as usize).checked_sub(1)?)?.chars().collect_vec();
    let at = (column as usize).checked_sub(1)?;
    let (before, after) =
        letters.split_at_checked(at + usize::from(letters.get(at) == Some(&'\'')))?;
    let is_in_word = |letter: &&char| letter.is_alphanumeric() || matches!(letter, '_' | '-');
    let start = before.len() - before.iter().rev().take_while(is_in_word).count();
    Some(before[start..].iter().chain(after.iter().take_while(is_in_word)).collect())
}

fn swapped(text: &str, [from, to]: [&str; 2]) -> String {
    let swap =
        |letter| from.chars().zip(to.chars()).find(|it| it.0 == letter).map_or(letter, |it| it.1);
    text.chars().map(swap).collect()
}
