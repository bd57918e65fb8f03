//! A result as a table for people to read.

use std::borrow::Cow;

use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

use crate::backend::Header;
use crate::batch::Batch;

/// A whole result in the layout of the shell's ALIGNED. The shell draws that with prettytable, a
/// page at a time; prettytable links a terminal library, which the engine must do without.
pub fn aligned_table(header: &Header, batches: &[Batch]) -> String {
    let safe = |text: &str| disarm(text).into_owned();
    let names = header.columns.iter().map(|column| safe(&column.name)).collect_vec();
    let rows = batches.iter().flat_map(|batch| (0..batch.rows).map(|row| header.cells(batch, row)));
    let rows = rows.map(|row| row.iter().map(|cell| safe(cell)).collect_vec()).collect_vec();
    let width = |index| widest(rows.iter().chain([&names]).map(|row| &row[index]));
    let widths = (0..names.len()).map(width).collect_vec();

    let mut text = String::new();
    let centred = |index: usize, line: &str, _| {
        format!(
            " {} ",
            pad(&(" ".repeat((widths[index] - line.width()) / 2) + line), widths[index])
        )
    };
    push_row(&mut text, &names, centred);
    text += &(widths.iter().map(|width| "-".repeat(width + 2)).join("+") + "\n");
    let cell = |index: usize, line: &str, is_continued: bool| {
        let mark = if is_continued && rows.len() > 1 { '+' } else { ' ' };
        match header.columns[index].ty.is_numeric() {
            true => format!(" {}{line}{mark}", " ".repeat(widths[index] - line.width())),
            false => format!(" {}{mark}", pad(line, widths[index])),
        }
    };
    rows.iter().for_each(|row| push_row(&mut text, row, cell));
    text + &format!("({} row{})\n", rows.len(), if rows.len() == 1 { "" } else { "s" })
}

/// `lay_out` is given a column's index, a line of its cell, and whether the cell has more lines.
fn push_row(text: &mut String, row: &[String], lay_out: impl Fn(usize, &str, bool) -> String) {
    let cells = row.iter().map(|cell| cell.split('\n').collect_vec()).collect_vec();
    for line in 0..cells.iter().map(Vec::len).max().unwrap_or(1) {
        let parts = cells.iter().enumerate().map(|(index, lines)| {
            lay_out(index, lines.get(line).unwrap_or(&""), line + 1 < lines.len())
        });
        *text += &format!("{}\n", parts.format("|"));
    }
}

/// The width on a terminal of the longest line in these texts.
pub fn widest<'a>(texts: impl IntoIterator<Item = &'a String>) -> usize {
    let lines = texts.into_iter().flat_map(|text| text.split('\n'));
    lines.map(UnicodeWidthStr::width).max().unwrap_or(0)
}

/// The text with spaces after it, up to this width on a terminal.
pub fn pad(text: &str, width: usize) -> String {
    format!("{text}{}", " ".repeat(width.saturating_sub(text.width())))
}

/// Shows the control characters with which a text could give orders to a terminal, as `␛` shows
/// escape. Line breaks and tabs stay.
pub fn disarm(text: &str) -> Cow<'_, str> {
    const PICTURE_OF_NUL: u32 = 0x2400;
    let is_armed = |c: char| c.is_control() && c != '\n' && c != '\t';
    let picture = |c: char| match c {
        _ if !is_armed(c) => c,
        '\0'..' ' => char::from_u32(PICTURE_OF_NUL + u32::from(c)).expect("Unicode has all 32"),
        '\u{7f}' => '\u{2421}',
        _ => char::REPLACEMENT_CHARACTER,
    };
    if text.contains(is_armed) { text.chars().map(picture).collect() } else { text.into() }
}
