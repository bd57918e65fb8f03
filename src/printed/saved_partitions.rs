//! Reading the rows of `"name$partitions"`, and of Hive's own SHOW PARTITIONS.

use itertools::Itertools;
use regex::Regex;

use super::description::invalid;
use super::saved_rows::positions_of;
use crate::connector::SavedPartitions;
use crate::error::Result;

/// `header` is the first of the lines, if they have one.
pub fn read_partitions(header: Option<&[String]>, rows: &[&[String]]) -> Result<SavedPartitions> {
    let position = |name| Some(positions_of([name], header?)?[0]);
    let names = header.map(|header| header.iter().map(|name| name.to_lowercase()).collect());
    let mut saved = SavedPartitions { fields: names, rows: Vec::new() };
    let field_start = Regex::new(r"(?:^\{|, |^|/)(\w+)=").expect("the pattern is valid");
    for cells in rows {
        if header.is_some_and(|header| header.len() != cells.len()) {
            let row = cells.join(", ");
            return invalid(format!("The list of partitions has a row that is cut off: {row}"));
        }
        // Iceberg has all the fields in one cell, as `{day=2024-03-01, id_bucket=3}`.
        let first = &cells[position("partition").unwrap_or(0)];
        let is_row = first.starts_with('{') && first.ends_with('}');
        let is_path = cells.len() == 1 && field_start.find(first).is_some_and(|it| it.start() == 0);
        let values = if is_row || is_path {
            let text = if is_row { &first[..first.len() - 1] } else { first };
            let names = field_start.captures_iter(text).map(|found| found[1].to_lowercase());
            saved.fields = Some(names.collect());
            field_start.split(text).skip(1).map(value).collect_vec()
        } else {
            cells.iter().map(|cell| value(cell)).collect()
        };
        let count = position("record_count").or((is_row && header.is_none()).then_some(1));
        let count = match count.and_then(|position| cells.get(position)) {
            Some(text) if let Ok(count) = text.parse() => Some(count),
            Some(text) if value(text).is_some() => {
                return invalid(format!(
                    "record_count is '{text}', where Trino prints a whole number"
                ));
            }
            _ => None,
        };
        saved.rows.push((values, count));
    }
    Ok(saved)
}

fn value(text: &str) -> Option<String> {
    (!matches!(text, "" | "NULL" | "null" | "__HIVE_DEFAULT_PARTITION__")).then(|| text.to_owned())
}
