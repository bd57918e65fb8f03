//! Finding the rows of DESCRIBE and SHOW STATS in text that the Trino CLI has printed.
//!
//! Prompts, rules, footers and notes are passed over. That could hide a damaged row, so in the end
//! both outputs must name the same columns.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;
use regex::Regex;

use super::description::{
    STATISTICS_HEADER, StatisticsRow, TableDescription, base_of_type, invalid,
};
use crate::error::{Error, Result};

const DELIMITERS: [char; 4] = ['|', ',', '\t', ';'];

/// How a row of DESCRIBE is known without a header, which the CLI's CSV lacks.
const TYPES: &str = "array bigint boolean char date decimal double geometry hyperloglog int integer \
                     interval ipaddress json map real row smallint time timestamp tinyint uuid \
                     varbinary varchar";

pub fn parse_saved_table(text: &str) -> Result<TableDescription> {
    let mut reader = Reader::default();
    // A terminal's log has the codes that coloured the prompt.
    let colours = Regex::new(r"\x1b\[[0-9;?]*[A-Za-z]").expect("the pattern is valid");
    let text = colours.replace_all(text, "").replace("\r\n", "\n");
    for (number, line) in (1..).zip(text.split(['\n', '\r'])) {
        reader.read(&cells_of(line)).map_err(|error| Error {
            message: format!("Line {number} of the saved output: {}", error.message),
            ..error
        })?;
    }
    reader.finish()
}

#[derive(Default)]
struct Reader {
    section: Section,
    /// The columns of DESCRIBE in their order, and the type of each.
    columns: Vec<String>,
    types: HashMap<String, String>,
    /// By column, with `None` for the row that has the row count.
    statistics: BTreeMap<Option<String>, StatisticsRow>,
}

/// The last header, with where it puts the cells that we need.
#[derive(Default)]
enum Section {
    #[default]
    Headless,
    Columns([usize; 2]),
    Statistics([usize; 7], usize),
}

impl Reader {
    fn read(&mut self, cells: &[String]) -> Result<()> {
        if let Some(positions) = positions_of(["column", "type"], cells) {
            self.section = Section::Columns(positions);
            return Ok(());
        }
        if let Some(positions) = positions_of(STATISTICS_HEADER, cells) {
            self.section = Section::Statistics(positions, cells.len());
            return Ok(());
        }
        let [name, ty] =
            if let Section::Columns(positions) = self.section { positions } else { [0, 1] };
        if let Some((name, ty)) = cells.get(name).zip(cells.get(ty))
            && !name.is_empty()
            && TYPES.split(' ').contains(&base_of_type(ty).as_str())
        {
            return self.add_column(name.to_lowercase(), ty.clone());
        }
        let (positions, width) = match self.section {
            Section::Statistics(positions, width) => (positions, width),
            _ => (std::array::from_fn(|index| index), STATISTICS_HEADER.len()),
        };
        if positions.iter().any(|&position| position >= cells.len()) {
            return Ok(());
        }
        let is_null = |index: usize, cell: &str| {
            cell.is_empty() || cell == "NULL" || index > 0 && cell.eq_ignore_ascii_case("null")
        };
        let row: [Option<String>; 7] = std::array::from_fn(|index| {
            Some(cells[positions[index]].clone()).filter(|cell| !is_null(index, cell))
        });
        // A comment with many commas has words where the figures are; a spreadsheet pads a title.
        let is_words =
            |cell: &String| cell.parse::<f64>().is_err() && cell.starts_with(char::is_alphabetic);
        let is_known =
            row[0].as_ref().is_some_and(|name| self.types.contains_key(&name.to_lowercase()));
        let is_title = row[1..].iter().all(Option::is_none)
            && row[0]
                .as_ref()
                .is_some_and(|text| text.contains(|c: char| c == ' ' || c.is_uppercase()));
        if !is_known && (is_title || row[1..5].iter().flatten().any(is_words)) {
            return Ok(());
        }
        if cells.iter().skip(width).any(|cell| !cell.is_empty()) {
            return invalid(format!("It has {} cells, where SHOW STATS has {width}", cells.len()));
        }
        self.add_statistics(StatisticsRow::new(row)?)
    }

    fn add_column(&mut self, name: String, ty: String) -> Result<()> {
        match self.types.insert(name.clone(), ty.clone()) {
            Some(earlier) if earlier != ty => return one_table_only(&format!("column '{name}'")),
            Some(_) => {}
            None => self.columns.push(name),
        }
        Ok(())
    }

    fn add_statistics(&mut self, row: StatisticsRow) -> Result<()> {
        // An empty line of a spreadsheet reads as a row count that is unknown.
        let says_something = |row: &StatisticsRow| row.column.is_some() || row.rows.is_some();
        let kept = self.statistics.entry(row.column.clone()).or_insert_with(|| row.clone());
        if !says_something(kept) {
            *kept = row;
        } else if says_something(&row) && *kept != row {
            let subject = row.column.map(|name| format!("column '{name}'"));
            return one_table_only(subject.as_deref().unwrap_or("the row count"));
        }
        Ok(())
    }

    fn finish(self) -> Result<TableDescription> {
        let missing = |what| {
            invalid(format!(
                "No output of {what} was found. Save both DESCRIBE and SHOW STATS for the table, in \
                 the ALIGNED or a CSV format"
            ))
        };
        if self.columns.is_empty() {
            return missing("DESCRIBE");
        }
        if self.statistics.is_empty() {
            return missing("SHOW STATS");
        }
        let mismatch = |name, has, lacks| {
            invalid(format!(
                "Column '{name}' is in the output of {has} but not of {lacks}. Is a line cut off, or \
                 are they of different tables?"
            ))
        };
        let is_counted = |name: &String| self.statistics.contains_key(&Some(name.clone()));
        if let Some(name) = self.columns.iter().find(|name| !is_counted(name)) {
            return mismatch(name, "DESCRIBE", "SHOW STATS");
        }
        if let Some(name) =
            self.statistics.keys().flatten().find(|it| !self.types.contains_key(*it))
        {
            return mismatch(name, "SHOW STATS", "DESCRIBE");
        }
        if !self.statistics.contains_key(&None) {
            return invalid(
                "The last row of SHOW STATS, which has the row count, is missing".into(),
            );
        }
        let typed = self.columns.iter().map(|name| (name.clone(), self.types[name].clone()));
        let rows = self.statistics.into_values().collect_vec();
        let mut table = TableDescription::new(&typed.collect_vec(), &rows)?;
        if table.statistics.rows.is_nan() {
            table
                .notes
                .push("The saved statistics have no row count, so estimates are unknown".into());
        }
        Ok(table)
    }
}

fn one_table_only(subject: &str) -> Result<()> {
    invalid(format!("It contradicts an earlier line about {subject}. Import one table at a time"))
}

fn positions_of<const N: usize>(names: [&str; N], cells: &[String]) -> Option<[usize; N]> {
    let position = |name| cells.iter().position(|cell| cell.eq_ignore_ascii_case(name));
    names.into_iter().map(position).collect::<Option<Vec<_>>>()?.try_into().ok()
}

/// The trimmed cells of a line in any of the CLI's tabular formats. A prompt or a rule has none.
fn cells_of(line: &str) -> Vec<String> {
    let line = line.trim_start_matches('\u{feff}');
    let is_prompt = line
        .split_whitespace()
        .next()
        .is_some_and(|word| word.ends_with('>') && !word.contains(DELIMITERS));
    let is_rule = line.contains("--") && line.chars().all(|c| "-+|: ".contains(c));
    let delimiter =
        line.split('"').step_by(2).flat_map(str::chars).find(|c| DELIMITERS.contains(c));
    let cells: Vec<String> = match delimiter.filter(|_| !is_prompt && !is_rule) {
        None => Vec::new(),
        Some('|') if !line.starts_with('"') => match line.strip_prefix('|') {
            Some(markdown) => markdown.split('|').map(|cell| cell.replace('\\', "")).collect(),
            None => line.split('|').map(str::to_owned).collect(),
        },
        Some(delimiter) => {
            let mut format = csv::ReaderBuilder::new();
            let reader =
                format.has_headers(false).delimiter(delimiter as u8).from_reader(line.as_bytes());
            let record =
                reader.into_records().next().and_then(|record| record.ok()).unwrap_or_default();
            // Unquoted, `decimal(12,2)` falls apart at its comma.
            let is_open = |cell: &str| cell.matches('(').count() > cell.matches(')').count();
            let rejoin =
                |a: String, b| if is_open(&a) { Ok(format!("{a},{b}")) } else { Err((a, b)) };
            record.iter().map(str::to_owned).coalesce(rejoin).collect()
        }
    };
    cells.iter().map(|cell| cell.trim().to_owned()).collect()
}
