//! Narrows a table by breaking its headings, and then its long texts, into lines.

use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

use super::tables::{Page, widest};
use crate::plan::Column;

/// The widths that a text is folded to in turn, each with the indent of its further lines: whole,
/// room for `orders x customer:`, and room for `PARTITIONED`.
const FOLDS: [(usize, &str); 3] = [(usize::MAX, ""), (18, " "), (11, "")];

/// The page's columns and rows, folded as far as it takes to fit, or as far as they will go.
pub fn fold(page: &Page<'_>, screen_width: usize) -> (Vec<Column>, Vec<Vec<String>>) {
    let mut folded = (Vec::new(), Vec::new());
    for (limit, indent) in FOLDS {
        let cell =
            |text: &String| text.lines().map(|line| fold_line(line, limit, indent)).join("\n");
        let rows = page.rows.iter().map(|row| row.iter().map(cell).collect_vec()).collect_vec();
        let heading = |(index, column): (usize, &Column)| {
            let values = widest(rows.iter().map(|row| &row[index]));
            Column {
                name: fold_line(&column.name.replace('_', " "), values, ""),
                ty: column.ty.clone(),
            }
        };
        folded = (page.columns.iter().enumerate().map(heading).collect(), rows);
        if (Page { columns: &folded.0, rows: &folded.1, ..*page }).aligned_width() <= screen_width {
            break;
        }
    }
    folded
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
    use crate::plan::{Type, Value};

    fn on_100_columns(workers: Option<i64>, failure: Option<&str>) -> String {
        let measurement = Measurement {
            joins: vec!["orders x customer: PARTITIONED".to_owned()],
            failure: failure.map(str::to_owned),
            network_bytes: Some(31_800_000),
            peak_worker_bytes: Some(383_000),
            total_memory_bytes: Some(316_000_000),
            ..Measurement::default()
        };
        let swept = workers.map(|_| Column { name: "worker_count".to_owned(), ty: Type::Integer });
        let mut result = Collected::default();
        let rows =
            COMPARED.map(|distribution| measurement.row(workers.map(Value::Integer), distribution));
        result.table(comparison_header(swept.clone()), &rows).unwrap();

        let mut text = Vec::new();
        let mut printer = Printer::new(OutputFormat::Aligned, comparison_header(swept), 100);
        printer.rows(&result.batches[0], &mut text).unwrap();
        printer.finish(&mut text).unwrap();
        let text = String::from_utf8(text).unwrap();
        assert!(text.lines().all(|line| line.width() <= 100), "{text}");
        text
    }

    #[test]
    fn a_comparison_fits_a_terminal_of_100_columns() {
        let text = on_100_columns(None, None);
        assert!(text.contains("| orders x customer: |") && text.contains("30.33MB"), "{text}");
    }

    #[test]
    fn so_does_a_sweep_with_failures() {
        let text = on_100_columns(Some(32), Some("EXCEEDED_GLOBAL_MEMORY_LIMIT"));
        assert!(text.contains("| EXCEEDED_ |") && text.contains("301.36MB"), "{text}");
    }
}
