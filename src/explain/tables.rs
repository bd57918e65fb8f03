//! Tables as a reader knows them: their names, and the state of their statistics.

use itertools::Itertools;

use super::layout::times;
use crate::plan::{Plan, Table, TableName};
use crate::units::format_count;

/// The tables under a node, without catalog and schema.
pub fn short_names(plan: &Plan) -> Vec<String> {
    let names = plan.tables().map(|table| table.name.table.clone()).collect_vec();
    if names.is_empty() { vec!["VALUES".to_owned()] } else { names }
}

/// The tables under a node in a few words, however many there are.
pub fn brief_names(plan: &Plan) -> String {
    let names = short_names(plan).into_iter().unique().collect_vec();
    match names.split_at_checked(2) {
        Some((first, rest)) if rest.len() > 1 => {
            format!("{} and {} more", first.join(", "), rest.len())
        }
        _ => names.join(", "),
    }
}

/// The name as it must be typed in a statement.
pub fn sql_name(name: &TableName) -> String {
    let part = |part: &String| {
        let is_word = part.starts_with(|c: char| c.is_ascii_lowercase() || c == '_')
            && part.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if is_word { part.clone() } else { format!("\"{}\"", part.replace('"', "\"\"")) }
    };
    [&name.catalog, &name.schema, &name.table].map(part).join(".")
}

#[derive(Clone, Copy, PartialEq)]
pub enum StatisticsState {
    Missing,
    Known { rows: f64 },
    Stale { rows: f64, actual: f64 },
}

impl StatisticsState {
    /// Whether ANALYZE would change the row count.
    pub fn needs_analyze(self) -> bool {
        !matches!(self, Self::Known { .. })
    }

    pub fn describe(self) -> String {
        match self {
            Self::Missing => "missing".to_owned(),
            Self::Known { rows } => format!("known, {}", count_rows(rows)),
            Self::Stale { rows, actual } => {
                let gap = match actual / rows {
                    _ if rows == 0.0 || actual == 0.0 => String::new(),
                    ratio if ratio >= 2.0 => format!(" ({} as many)", times(ratio)),
                    ratio if ratio <= 0.5 => format!(" ({} fewer)", times(1.0 / ratio)),
                    ratio => format!(" ({:+.1}%)", (ratio - 1.0) * 100.0),
                };
                format!(
                    "stale, {} recorded but {} now{gap}",
                    count_rows(rows),
                    format_count(actual)
                )
            }
        }
    }
}

pub fn count_rows(rows: f64) -> String {
    format!("{} row{}", format_count(rows), if rows.round() == 1.0 { "" } else { "s" })
}

impl StatisticsState {
    pub fn of(table: &Table) -> Self {
        let rows = table.statistics(&[]).rows;
        match table.actual_rows().map(|actual| actual as f64) {
            _ if rows.is_nan() => StatisticsState::Missing,
            // Hive's count of many partitions is from a sample, which ANALYZE would not change.
            _ if table.keeps_statistics_up() && table.recorded_statistics.is_none() => {
                StatisticsState::Known { rows }
            }
            Some(actual) if actual != rows => StatisticsState::Stale { rows, actual },
            _ => StatisticsState::Known { rows },
        }
    }
}
