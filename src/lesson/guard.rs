//! `-- expect-that`: a condition on a statement's figures, which fails the script unless it holds.

use std::cmp::Ordering;

use itertools::Itertools;

use super::role::{Asker, Role};
use crate::backend::NamedFigures;
use crate::error::{ErrorKind, Result};
use crate::plan::Value;
use crate::say;
use crate::sql::{ScriptStep, directive};
use crate::units::{format_bytes, parse_bytes};

const DIRECTIVE: &str = "expect-that";

#[derive(Clone, Copy, PartialEq)]
enum Unit {
    Bytes,
    Number,
    Word,
}

/// But for the last, these are columns of COMPARE.
const FIGURES: [(&str, Unit); 12] = [
    ("peak_worker_bytes", Unit::Bytes),
    ("peak_with_buffers_bytes", Unit::Bytes),
    ("total_memory_bytes", Unit::Bytes),
    ("network_bytes", Unit::Bytes),
    ("spilled_bytes", Unit::Bytes),
    ("cluster_ms", Unit::Number),
    ("cpu_ms", Unit::Number),
    ("rows", Unit::Number),
    ("skew", Unit::Number),
    ("fewest_workers", Unit::Number),
    ("status", Unit::Word),
    ("distribution", Unit::Word),
];

type Accepts = fn(Ordering) -> bool;

/// Each sign with the orderings that satisfy it. A sign comes before those that begin it.
const SIGNS: [(&str, Accepts); 7] = [
    ("<=", Ordering::is_le),
    (">=", Ordering::is_ge),
    ("<>", Ordering::is_ne),
    ("!=", Ordering::is_ne),
    ("<", Ordering::is_lt),
    (">", Ordering::is_gt),
    ("=", Ordering::is_eq),
];

pub struct Guard {
    /// As it was written.
    pub(super) text: String,
    figure: &'static str,
    unit: Unit,
    accepts: Accepts,
    bound: Figure,
}

#[derive(PartialEq, PartialOrd)]
enum Figure {
    Number(f64),
    Word(String),
}

/// The guards before a statement. One that was skipped for a slip of the pen would pass for ever,
/// so case and `_` make no difference.
pub fn guards_of(step: &ScriptStep) -> Result<Vec<Guard>> {
    let comments = step.comments.iter().flatten().filter_map(|comment| {
        let (word, rest) = comment.split_at_checked(DIRECTIVE.len())?;
        let comment = word.to_lowercase().replace('_', "-") + rest;
        directive(&comment, DIRECTIVE).map(str::to_owned)
    });
    let guards = comments.map(|text| {
        match step.sql.is_empty() {
            true => Err("It must stand before its statement, and none follows".to_owned()),
            false => Guard::parse(&text),
        }
        .map_err(|cause| {
            ErrorKind::InvalidArguments
                .because(format!("Cannot check '-- {DIRECTIVE} {text}': {cause}"))
        })
    });
    guards.collect()
}

impl Guard {
    fn parse(text: &str) -> Result<Self, String> {
        let example = "Write a figure, a sign and a value, as in peak_worker_bytes < 2GB";
        let (name, rest) = text.split_at(text.find(['<', '>', '=', '!']).ok_or(example)?);
        let found =
            SIGNS.iter().find_map(|(sign, accepts)| Some((*accepts, rest.strip_prefix(sign)?)));
        let (accepts, value) = found.ok_or(example)?;
        let value = value.trim().trim_end_matches(';').trim_matches('\'');
        let known =
            FIGURES.into_iter().find(|(figure, _)| figure.eq_ignore_ascii_case(name.trim()));
        let (figure, unit) = known.ok_or_else(|| {
            format!("The figures are {}", FIGURES.iter().map(|(figure, _)| figure).join(", "))
        })?;
        let bound = match (unit, value.parse::<f64>()) {
            (Unit::Word, _) if accepts(Ordering::Less) != accepts(Ordering::Greater) => {
                return Err(format!("{figure} is compared with = or <>"));
            }
            (Unit::Word, _) => Figure::Word(word(figure, value)?),
            (_, Ok(number)) if number.is_finite() => Figure::Number(number),
            (Unit::Bytes, _) => Figure::Number(parse_bytes(value)? as f64),
            (Unit::Number, _) => return Err(format!("{figure} is compared with a plain number")),
        };
        Ok(Self { text: text.to_owned(), figure, unit, accepts, bound })
    }

    /// Why it does not hold of all these rows, if it does not.
    pub fn objection(&self, rows: &[NamedFigures]) -> Option<String> {
        let figures = rows.iter().map(|row| self.read(row)).collect::<Option<Vec<_>>>();
        let found = match figures.filter(|figures| !figures.is_empty()) {
            None => say!("is not known"),
            Some(figures) => {
                let holds = |it: &Figure| it.partial_cmp(&self.bound).is_some_and(self.accepts);
                match (figures.into_iter().flatten().find(|it| !holds(it))?, self.unit) {
                    (Figure::Number(bytes), Unit::Bytes) => {
                        say!("is {} ({bytes} bytes)", format_bytes(bytes), bytes)
                    }
                    (Figure::Number(number), _) => say!("is {}", number),
                    (Figure::Word(word), _) => say!("is {}", word),
                }
            }
        };
        Some(say!("Expected that {}, but {} {found}", self.text, self.figure, found))
    }

    /// The figure, or for `distribution` that of every join. Nothing, if it is unknown.
    fn read(&self, row: &NamedFigures) -> Option<Vec<Figure>> {
        let word = |text: &str| Figure::Word(text.to_owned());
        let figures =
            match cell(row, if self.figure == "distribution" { "joins" } else { self.figure })? {
                Value::Integer(number) => vec![Figure::Number(*number as f64)],
                Value::Float(number) => vec![Figure::Number(*number)],
                // A join's line ends in its distribution, and a status is one word.
                Value::Text(text) => {
                    text.lines().filter_map(|line| line.rsplit(' ').next()).map(word).collect()
                }
                _ => Vec::new(),
            };
        (!figures.is_empty()).then_some(figures)
    }
}

fn cell<'a>(row: &'a NamedFigures, name: &str) -> Option<&'a Value> {
    row.iter().find(|(column, _)| *column == name).map(|(_, value)| value)
}

fn word(figure: &str, value: &str) -> Result<String, String> {
    match (figure, value.to_uppercase().as_str()) {
        ("distribution", "BROADCAST") => Ok("REPLICATED".to_owned()),
        ("distribution", known @ ("REPLICATED" | "PARTITIONED")) => Ok(known.to_owned()),
        ("distribution", _) => Err("A distribution is REPLICATED or PARTITIONED".to_owned()),
        (_, "") => Err("A status is OK, or the name of an error".to_owned()),
        (_, name) => Ok(name.to_owned()),
    }
}

/// The figures that a step's guards are about, given those that the step itself gave. An EXPLAIN
/// has none, and is forecast. Of several distributions, only the session's own counts.
pub fn guarded_figures(
    asker: Asker<'_>,
    sql: &str,
    mut rows: Vec<NamedFigures>,
) -> Vec<NamedFigures> {
    if let Ok(Role::Plan { text, has_run: false }) = Role::of(sql, asker.control) {
        rows = (asker.ask)(&format!("FORECAST {text}")).map(|it| it.measured).unwrap_or_default();
    }
    if rows.len() > 1 {
        let shown = (asker.ask)("SHOW SESSION LIKE 'join_distribution_type'").ok();
        let own = shown.and_then(|shown| shown.texts().next()?.swap_remove(1)).unwrap_or_default();
        rows.retain(|row| {
            let setting = cell(row, "join_distribution_type").and_then(Value::as_text);
            setting.is_some_and(|setting| setting.eq_ignore_ascii_case(&own))
        });
    }
    rows
}
