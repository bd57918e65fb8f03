//! Who the prose is for: their language, and the width of their screen.
//!
//! Prose is written in English where it is used, in [`say!`] or [`word`]. `ru.json` is the one
//! catalogue that gives each such message in Russian. Plans, error names and JSON are not prose.

use std::cell::Cell;
use std::collections::HashMap;
use std::fmt::Display;
use std::sync::LazyLock;

static RUSSIAN: LazyLock<HashMap<String, String>> = LazyLock::new(|| {
    serde_json::from_str(include_str!("ru.json")).expect("the catalogue is an object of strings")
});

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::EnumString, strum::Display)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Language {
    #[default]
    En,
    Ru,
}

#[derive(Clone, Copy)]
pub struct Reader {
    pub language: Language,
    /// The columns that a line of prose may fill.
    pub width: usize,
}

impl Reader {
    /// With the shell's margins, a line stays within 100 columns.
    pub const USUAL: Self = Self { language: Language::En, width: 96 };

    pub fn current() -> Self {
        READER.get()
    }

    /// Does `work` for this reader. Sentences are made in many small functions, so the reader is
    /// kept with the thread and not passed to each.
    pub fn attend<T>(self, work: impl FnOnce() -> T) -> T {
        struct Before(Reader);
        impl Drop for Before {
            fn drop(&mut self) {
                READER.set(self.0);
            }
        }
        let _before = Before(READER.replace(self));
        work()
    }
}

thread_local! {
    static READER: Cell<Reader> = const { Cell::new(Reader::USUAL) };
}

/// For what programs read, such as JSON and the values of columns.
pub fn in_english<T>(work: impl FnOnce() -> T) -> T {
    Reader { language: Language::En, ..Reader::current() }.attend(work)
}

/// A message without arguments, in the reader's language.
pub fn word(english: &str) -> &str {
    debug_assert!(RUSSIAN.contains_key(english), "ru.json lacks {english:?}");
    match Reader::current().language {
        Language::En => english,
        Language::Ru => RUSSIAN.get(english).map_or(english, String::as_str),
    }
}

/// A message in the reader's language, with one argument for each pair of braces, in order.
///
/// A translation takes an argument by its name, by its number, or with `{}` as the next one that
/// has no name. `{0|строка|строки|строк}` is the form that suits the number in argument 0.
#[doc(hidden)]
#[macro_export]
macro_rules! say {
    ($english:literal $(, $argument:expr)* $(,)?) => {
        $crate::frontend::filled($english, &[$(&$argument),*])
    };
}

/// What [`say!`] calls.
pub fn filled(english: &str, arguments: &[&dyn Display]) -> String {
    let names: Vec<_> = pieces(english).filter_map(|(_, slot)| slot).collect();
    debug_assert_eq!(names.len(), arguments.len(), "the arguments of {english:?}");
    let mut unnamed = (0..names.len()).filter(|at| names[*at].is_empty());
    let mut text = String::new();
    for (plain, slot) in pieces(word(english)) {
        text += plain;
        let Some(slot) = slot else { break };
        let mut parts = slot.split('|');
        let at = match parts.next().unwrap_or_default() {
            "" => unnamed.next(),
            name => name.parse().ok().or_else(|| names.iter().position(|it| *it == name)),
        };
        let value = at.and_then(|at| arguments.get(at)).map_or("?".to_owned(), |it| it.to_string());
        text += parts.nth(plural_form(&value)).unwrap_or(&value);
    }
    text
}

/// Each stretch of plain text, and what stands in the braces after it.
fn pieces(message: &str) -> impl Iterator<Item = (&str, Option<&str>)> {
    message.split('}').map(|piece| match piece.split_once('{') {
        Some((plain, slot)) => (plain, Some(slot)),
        None => (piece, None),
    })
}

/// Russian has one form after 1 and 21, another after 2 to 4 and 22 to 24, and a third for the rest.
fn plural_form(number: &str) -> usize {
    match number.as_bytes() {
        [.., b'1', _] => 2,
        [.., b'1'] => 0,
        [.., b'2'..=b'4'] => 1,
        _ => 2,
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    fn in_russian<T>(work: impl FnOnce() -> T) -> T {
        Reader { language: Language::Ru, ..Reader::USUAL }.attend(work)
    }

    #[test]
    fn a_noun_agrees_with_its_number() {
        let counts = in_russian(|| [1.0, 3.0, 11.0, 21.0, 1512.0].map(crate::units::count_rows));
        assert_eq!(counts, ["1 строка", "3 строки", "11 строк", "21 строка", "1\u{a0}512 строк"]);
    }

    #[test]
    fn every_translation_shows_each_argument_and_no_other() {
        for english in RUSSIAN.keys() {
            // One name stands for one argument, however often it is repeated.
            let names: Vec<_> = pieces(english).filter_map(|(_, slot)| slot).collect();
            let first = |at: usize| {
                names.iter().position(|it| !it.is_empty() && *it == names[at]).unwrap_or(at)
            };
            let marks: Vec<_> = (0..names.len()).filter_map(|at| ('α'..).nth(first(at))).collect();
            let arguments: Vec<&dyn Display> = marks.iter().map(|mark| mark as _).collect();
            let [before, after] =
                [filled(english, &arguments), in_russian(|| filled(english, &arguments))];
            let shown = |text: &str| -> BTreeSet<_> {
                text.chars().filter(|it| marks.contains(it)).collect()
            };
            assert_eq!(shown(&after), shown(&before), "{after}");
            assert!(after.matches('?').count() <= before.matches('?').count(), "{after}");
        }
    }
}
