//! Narrows a table by breaking its headings and its long texts into lines, and by leaving out the
//! columns that matter least.

use itertools::Itertools;
use joinlab::frontend::{Column, Header, widest};
use unicode_width::UnicodeWidthStr;

use super::tables::TablePage;

/// The widths that a text is folded to in turn, each with the indent of its further lines: whole,
/// room for `orders x customer:`, and room for `PARTITIONED`.
const FOLDS: [(usize, &str); 3] = [(usize::MAX, ""), (18, " "), (11, "")];

/// The page's columns and rows as they are shown on a screen of this width.
pub fn narrow(
    page: &TablePage<'_>,
    header: &Header,
    width: usize,
) -> (Vec<Column>, Vec<Vec<String>>) {
    let mut narrowed = (Vec::new(), Vec::new());
    for given_up in 0..=header.dispensable.len() {
        let is_shown = |at: &usize| {
            !header.hidden.contains(at) && !header.dispensable[..given_up].contains(at)
        };
        let shown = (0..page.columns.len()).filter(is_shown).collect_vec();
        let columns = shown.iter().map(|at| page.columns[*at].clone()).collect_vec();
        let rows = page
            .rows
            .iter()
            .map(|row| shown.iter().map(|at| row[*at].clone()).collect())
            .collect_vec();
        let plain = TablePage { columns: &columns, rows: &rows, ..*page };
        if plain.aligned_width() <= width {
            return (columns, rows);
        }
        narrowed = fold(&plain, width);
        // The margins of the cells are worth the first two columns, but no more.
        let padding = usize::from(given_up < 2);
        if (TablePage { columns: &narrowed.0, rows: &narrowed.1, padding, ..*page }).aligned_width()
            <= width
        {
            break;
        }
    }
    narrowed
}

/// The page's columns and rows, folded as far as it takes to fit, or as far as they will go.
fn fold(page: &TablePage<'_>, screen_width: usize) -> (Vec<Column>, Vec<Vec<String>>) {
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

    fn on_screen(width: usize, sweep: &str, limit: &str) -> String {
        let mut session = Session::with_scale(0.01).unwrap();
        session.execute(&format!("SET SESSION query_max_memory = '{limit}'")).unwrap();
        let sql =
            format!("COMPARE {sweep} SELECT max(name) FROM orders JOIN customer USING (custkey)");
        let mut result = Collected::default();
        session.run(&sql, &mut result).unwrap();

        let mut text = Vec::new();
        let mut printer = Printer::new(OutputFormat::Aligned, result.header.unwrap(), width);
        printer.rows(&result.batches[0], &mut text).unwrap();
        printer.finish(&mut text).unwrap();
        let text = String::from_utf8(text).unwrap();
        assert!(text.lines().all(|line| line.width() <= width), "{text}");
        text
    }

    #[test]
    fn a_terminal_shows_the_clusters_time_and_not_this_computers() {
        let text = on_screen(250, "", "1GB");
        assert!(text.contains("cluster_ms") && text.contains("basis"), "{text}");
        assert!(!text.contains("wall_ms") && !text.contains("spilled_bytes"), "{text}");
    }

    #[test]
    fn a_comparison_fits_a_terminal_of_80_columns() {
        let text = on_screen(80, "", "1GB");
        assert!(
            text.contains("orders x ") && text.contains("kB") && text.contains("cluster"),
            "{text}"
        );
    }

    #[test]
    fn so_does_a_sweep_with_failures() {
        let text = on_screen(80, "(worker_count IN (32))", "10kB");
        assert!(text.contains("EXCEEDED_ ") && text.contains("kB"), "{text}");
    }
}
