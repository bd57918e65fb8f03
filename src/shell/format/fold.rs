//! Narrows a table by breaking its headings, and then its long texts, into lines.

use itertools::Itertools;
use joinlab::frontend::{Column, widest};
use unicode_width::UnicodeWidthStr;

use super::tables::TablePage;

/// The widths that a text is folded to in turn, each with the indent of its further lines: whole,
/// room for `orders x customer:`, and room for `PARTITIONED`.
const FOLDS: [(usize, &str); 3] = [(usize::MAX, ""), (18, " "), (11, "")];

/// The page's columns and rows, folded as far as it takes to fit, or as far as they will go.
pub fn fold(page: &TablePage<'_>, screen_width: usize) -> (Vec<Column>, Vec<Vec<String>>) {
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
        if (TablePage { columns: &folded.0, rows: &folded.1, ..*page }).aligned_width()
            <= screen_width
        {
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
    use joinlab::Session;
    use joinlab::frontend::{Backend, Collected};

    use super::*;
    use crate::shell::format::{OutputFormat, Printer};

    fn on_100_columns(sweep: &str, limit: &str) -> String {
        let mut session = Session::with_scale(0.01).unwrap();
        session.execute(&format!("SET SESSION query_max_memory = '{limit}'")).unwrap();
        let sql =
            format!("COMPARE {sweep} SELECT max(name) FROM orders JOIN customer USING (custkey)");
        let mut result = Collected::default();
        session.run(&sql, &mut result).unwrap();

        let mut text = Vec::new();
        let mut printer = Printer::new(OutputFormat::Aligned, result.header.unwrap(), 100);
        printer.rows(&result.batches[0], &mut text).unwrap();
        printer.finish(&mut text).unwrap();
        let text = String::from_utf8(text).unwrap();
        assert!(text.lines().all(|line| line.width() <= 100), "{text}");
        text
    }

    #[test]
    fn a_comparison_fits_a_terminal_of_100_columns() {
        let text = on_100_columns("", "1GB");
        assert!(text.contains("|orders x ") && text.contains("kB |"), "{text}");
    }

    #[test]
    fn so_does_a_sweep_with_failures() {
        let text = on_100_columns("(worker_count IN (32))", "10kB");
        assert!(text.contains("|EXCEEDED_ |") && text.contains("kB |"), "{text}");
    }
}
