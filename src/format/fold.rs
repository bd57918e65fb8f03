//! Narrows a table by breaking its headings, and then its long texts, into lines.

use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

use super::tables::{Page, widest};
use crate::plan::Column;

/// Room for `orders x customer:` or half of an error's name.
const FOLDED_TEXT_WIDTH: usize = 18;

/// The page's columns and rows, folded as far as it takes to fit, or as far as they will go.
pub fn fold(page: &Page<'_>, screen_width: usize) -> (Vec<Column>, Vec<Vec<String>>) {
    let heading = |(index, column): (usize, &Column)| {
        let values = widest(page.rows.iter().map(|row| &row[index]));
        Column { name: fold_line(&column.name, values, ""), ty: column.ty.clone() }
    };
    let columns = page.columns.iter().enumerate().map(heading).collect_vec();
    let width = Page { columns: &columns, ..*page }.aligned_width();
    let limit = if width > screen_width { FOLDED_TEXT_WIDTH } else { usize::MAX };
    let cell = |text: &String| text.lines().map(|line| fold_line(line, limit, " ")).join("\n");
    (columns, page.rows.iter().map(|row| row.iter().map(cell).collect()).collect())
}

/// Breaks after a space or `_`.
fn fold_line(line: &str, width: usize, indent: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in line.split_inclusive([' ', '_']) {
        match lines.last_mut() {
            Some(last) if last.width() + word.trim_end().width() <= width => last.push_str(word),
            Some(_) => lines.push(format!("{indent}{word}")),
            None => lines.push(word.to_owned()),
        }
    }
    lines.iter().map(|line| line.trim_end()).join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backend::{Collected, Sink};
    use crate::comparison::{COMPARED, Measurement, comparison_header};
    use crate::format::{OutputFormat, Printer};

    #[test]
    fn a_comparison_fits_a_terminal_of_100_columns() {
        let measurement = Measurement {
            joins: vec!["orders x customer: PARTITIONED".to_owned()],
            network_bytes: Some(31_800_000),
            ..Measurement::default()
        };
        let mut result = Collected::default();
        let rows = COMPARED.map(|distribution| measurement.row(None, distribution));
        result.table(comparison_header(None), &rows).unwrap();

        let mut text = Vec::new();
        let mut printer = Printer::new(OutputFormat::Aligned, comparison_header(None), 100);
        printer.rows(&result.batches[0], &mut text).unwrap();
        printer.finish(&mut text).unwrap();
        let text = String::from_utf8(text).unwrap();
        assert!(text.lines().all(|line| line.width() <= 100), "{text}");
        assert!(text.contains("| orders x customer: |") && text.contains("30.33MB"), "{text}");
    }
}
