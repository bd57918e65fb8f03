//! Lays out prose and tables for a terminal.

use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

use crate::say;
use crate::speech::{Language, Reader};
use crate::units::format_count;

/// Lines of text, most of them with a label in a column of its own.
#[derive(Default)]
pub struct LabelledText {
    lines: Vec<String>,
}

impl LabelledText {
    /// Text from the left edge.
    pub fn line(&mut self, text: &str) {
        self.wrap("", "    ", text);
    }

    /// The label, with each paragraph on a line of its own beside it. Without paragraphs it adds nothing.
    pub fn field(&mut self, label: &str, paragraphs: impl IntoIterator<Item: AsRef<str>>) {
        for (index, paragraph) in paragraphs.into_iter().enumerate() {
            self.wrap(
                &margin(if index == 0 { label } else { "" }),
                &margin(""),
                paragraph.as_ref(),
            );
        }
    }

    /// Like `field`, for lines that must stay whole: a table's rows, or statements to copy.
    pub fn verbatim(&mut self, label: &str, lines: impl IntoIterator<Item = String>) {
        let lines = lines.into_iter().map(|line| on_one_line(&line)).collect_vec();
        let (room, needed) = (Reader::current().width, lines.iter().map(|it| it.width()).max());
        // On a narrow screen they begin under the label.
        if room < Reader::USUAL.width && needed.is_some_and(|it| margin("").len() + it > room) {
            self.lines.extend((!label.is_empty()).then(|| format!("  {label}")));
            return self.lines.extend(lines.iter().map(|line| format!("    {line}")));
        }
        for (index, line) in lines.iter().enumerate() {
            self.lines.push(margin(if index == 0 { label } else { "" }) + line);
        }
    }

    fn wrap(&mut self, first: &str, rest: &str, text: &str) {
        let options = textwrap::Options::new(Reader::current().width)
            .initial_indent(first)
            .subsequent_indent(rest)
            .word_splitter(textwrap::WordSplitter::NoHyphenation);
        self.lines
            .extend(textwrap::wrap(&on_one_line(text), options).into_iter().map(String::from));
    }

    pub fn finish(self) -> String {
        self.lines.join("\n")
    }
}

fn margin(label: &str) -> String {
    let width = if Reader::current().language == Language::Ru { 13 } else { 12 };
    format!("  {label:width$}")
}

/// Pads cells into columns. `sides` has a `<` or `>` for each, as in a format string. The last
/// cell of a short row may run on over the columns that it lacks.
pub fn align(rows: &[Vec<String>], sides: &str) -> Vec<String> {
    let runs_on =
        |row: &[String], column: usize| column + 1 == row.len() && row.len() < sides.len();
    let width = |column: usize| {
        let cells =
            rows.iter().filter(|row| !runs_on(row, column)).filter_map(|row| row.get(column));
        cells.map(|cell| cell.width()).max().unwrap_or(0)
    };
    let widths = (0..sides.len()).map(width).collect_vec();
    let line = |row: &Vec<String>| {
        let mut cells = row.iter().zip(sides.chars()).enumerate().map(|(column, (cell, side))| {
            let padding = " ".repeat(widths[column].saturating_sub(cell.width()));
            if side == '>' && !runs_on(row, column) {
                padding + cell
            } else {
                format!("{cell}{padding}")
            }
        });
        cells.join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect()
}

/// `5.6×` or `1,500×`.
pub fn times(ratio: f64) -> String {
    match ratio {
        ..100.0 => format!("{}×", (ratio * 10.0).round() / 10.0),
        _ => format!("{}×", format_count(ratio)),
    }
}

/// Escapes the characters that would break a line or act on a terminal.
pub fn on_one_line(text: &str) -> String {
    let escape = |c: char| if c.is_control() { c.escape_default().to_string() } else { c.into() };
    text.chars().map(escape).collect()
}

/// Cuts text that a user wrote down to this many characters.
pub fn clip(text: &str, most: usize) -> String {
    if text.chars().count() <= most {
        return text.to_owned();
    }
    text.chars().take(most - 1).chain(['…']).collect()
}

/// These tables in a few words, however many there are.
pub fn briefly<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let names = names.into_iter().unique().collect_vec();
    match names.split_at_checked(2) {
        Some((first, rest)) if rest.len() > 1 => {
            say!("{} and {} more", first.join(", "), rest.len())
        }
        _ => names.join(", "),
    }
}
