//! The tables that a transcript describes, each put together from the outputs that are about it.
//!
//! An output belongs to the table that its statement names. Where the statement was not saved, it
//! belongs to the table that has the same columns.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::description::{StatisticsRow, TableDescription, invalid};
use super::saved_partitions::read_partitions;
use super::saved_rows::{DescribedColumn, Listing, ListingReader, ListingRows, has_summary};
use super::transcript::{Entry, Transcript};
use crate::connector::SavedPartitions;
use crate::error::{Error, Result};
use crate::plan::{Column, TableName};
use crate::sql::{Statement, TableContents, TableDefinition, ViewDefinition, parse_statement};

#[derive(Default)]
pub struct SavedOutput {
    /// Each catalog's name, and its connector's.
    pub catalogs: Vec<(String, String)>,
    pub tables: Vec<SavedTable>,
    pub views: Vec<ViewDefinition>,
}

#[derive(Default)]
pub struct SavedTable {
    /// Empty, if nothing in the text names it.
    name: Vec<String>,
    /// Where its first output begins.
    line: usize,
    pub definition: Option<TableDefinition>,
    columns: Vec<DescribedColumn>,
    statistics: Vec<StatisticsRow>,
    pub partitions: Option<SavedPartitions>,
}

/// Neighbouring lines that are of neither DESCRIBE nor SHOW STATS, and may list partitions.
#[derive(Default)]
struct OtherLines<'a> {
    /// The table whose partitions a statement above them asks for.
    table: Option<&'a [String]>,
    line: usize,
    rows: Vec<&'a [String]>,
    is_quoted: bool,
}

impl SavedOutput {
    pub fn of(transcript: &Transcript) -> Result<Self> {
        let (mut saved, mut reader) = (Self::default(), ListingReader::default());
        let mut others = vec![OtherLines::default()];
        for &(line, ref entry) in &transcript.0 {
            let last = others.last_mut().expect("there is always one");
            let mut next = OtherLines::default();
            match entry {
                Entry::Definition(sql) => {
                    reader.begin(Vec::new());
                    saved.define(line, sql).map_err(|error| in_line(line, error))?;
                }
                Entry::Subject(subject) => {
                    reader.begin(subject.table.clone());
                    next.table = subject.lists_partitions.then_some(&subject.table);
                }
                Entry::Break if last.rows.is_empty() => continue,
                Entry::Break => {}
                Entry::Cells { cells, is_quoted } => {
                    let lists_partitions = last.table.is_some() && !is_header(cells);
                    if lists_partitions
                        || !reader.read(line, cells).map_err(|e| in_line(line, e))?
                    {
                        (last.line, last.is_quoted) = (line, *is_quoted);
                        last.rows.push(cells);
                        continue;
                    }
                }
            }
            others.push(next);
        }
        let (columns, statistics): (Vec<_>, Vec<_>) =
            reader.listings.into_iter().partition(|it| matches!(it.rows, ListingRows::Columns(_)));
        columns.into_iter().chain(statistics).try_for_each(|listing| saved.place(listing))?;
        others.iter().try_for_each(|lines| saved.place_partitions(lines))?;
        let is_defined = saved.tables.iter().any(|table| table.definition.is_some());
        if !is_defined
            && saved.views.is_empty()
            && saved.tables.iter().all(|it| it.statistics.is_empty())
        {
            return invalid(
                "No output of SHOW STATS was found. Save it for the table, with that of SHOW \
                 CREATE TABLE or DESCRIBE if you can"
                    .to_owned(),
            );
        }
        Ok(saved)
    }

    /// The only table, or else the one whose name is most like this.
    pub fn into_table(self, name: &TableName) -> Result<SavedTable> {
        let wanted = [&name.table, &name.schema, &name.catalog];
        let likeness = |table: &SavedTable| {
            table.name.iter().rev().zip(wanted).take_while(|(own, wanted)| own == wanted).count()
        };
        let (count, names) =
            (self.tables.len(), self.tables.iter().map(SavedTable::label).join(", "));
        match self.tables.into_iter().max_set_by_key(likeness).into_iter().exactly_one() {
            Ok(table) if count == 1 || likeness(&table) > 0 => Ok(table),
            _ if count == 0 => {
                invalid("The text describes no table. IMPORT TABLES reads views".into())
            }
            _ => invalid(format!(
                "The text describes {count} tables: {names}. Import one table at a time under its \
                 own name, or all with IMPORT TABLES"
            )),
        }
    }

    fn define(&mut self, line: usize, sql: &str) -> Result<()> {
        match parse_statement(sql)? {
            Statement::CreateCatalog { name, connector, .. } => {
                self.catalogs.push((name.dotted(), connector.dotted()));
            }
            Statement::CreateView(view) => self.views.push(view),
            Statement::CreateTable(definition) => {
                let TableContents::Columns(columns) = &definition.contents else { return Ok(()) };
                let columns = columns.iter().map(|column| DescribedColumn {
                    name: column.name.dotted(),
                    ty: column.ty.to_string(),
                    is_partition_key: false,
                    comment: None,
                });
                let (name, columns) = (definition.name.parts.clone(), columns.collect());
                self.tables.retain(|table| table.name != name);
                let definition = Some(definition);
                self.tables.push(SavedTable {
                    name,
                    line,
                    definition,
                    columns,
                    ..Default::default()
                });
            }
            _ => {}
        }
        Ok(())
    }

    fn place(&mut self, Listing { table: name, line, rows }: Listing) -> Result<()> {
        let listed: BTreeSet<_> = match &rows {
            ListingRows::Columns(columns) => columns.iter().map(|it| it.name.clone()).collect(),
            ListingRows::Statistics(rows) => rows.iter().flat_map(|it| it.column.clone()).collect(),
        };
        let is_named = |table: &SavedTable| table.is_called(&name);
        let is_free = |table: &SavedTable| name.is_empty() || table.name.is_empty();
        let is_like = |table: &SavedTable| is_free(table) && table.column_names() == listed;
        let find = |test: &dyn Fn(&SavedTable) -> bool| {
            let found = self.tables.iter().positions(test);
            // Of tables with the same columns, the first one that still lacks this output.
            found.min_by_key(|&index| self.tables[index].line > line)
        };
        let found = find(&is_named).or_else(|| match &rows {
            ListingRows::Columns(columns) => {
                find(&|it| is_like(it) && (it.definition.is_some() || it.columns == *columns))
            }
            ListingRows::Statistics(_) => find(&|it| is_like(it) && it.statistics.is_empty())
                .or_else(|| find(&is_like))
                // With one table left, a difference is more likely a damaged line.
                .or_else(|| {
                    let waiting = |it: &SavedTable| is_free(it) && it.statistics.is_empty();
                    let shares_one = |it: &SavedTable| !it.column_names().is_disjoint(&listed);
                    find(&|it| {
                        self.tables.len() == 1 && waiting(it) && (shares_one(it) || name.is_empty())
                    })
                }),
        });
        let table = match found {
            Some(index) => &mut self.tables[index],
            None => self.tables.push_mut(SavedTable { line, ..SavedTable::default() }),
        };
        if name.len() > table.name.len() {
            table.name = name;
        }
        match rows {
            ListingRows::Columns(_) if table.definition.is_some() => {}
            ListingRows::Columns(rows) if table.columns.is_empty() || table.columns == rows => {
                table.columns = rows;
            }
            ListingRows::Statistics(rows)
                if table.statistics.is_empty() || table.statistics == rows =>
            {
                table.statistics = rows;
            }
            _ => {
                let message = "It contradicts an earlier output. Import one table at a time";
                return invalid(message.to_owned()).map_err(|error| in_line(line, error));
            }
        }
        Ok(())
    }

    fn place_partitions(&mut self, lines: &OtherLines<'_>) -> Result<()> {
        let headed_by = |table: &SavedTable| {
            let keys = table.partition_keys();
            let is_header = |cells: &&[String]| {
                let has = |name: &str| cells.iter().any(|cell| cell.eq_ignore_ascii_case(name));
                has("record_count")
                    || cells.len() == 1 && has("partition")
                    || keys.iter().all(|it| has(it))
            };
            lines.rows.iter().position(is_header).filter(|_| !keys.is_empty())
        };
        // Without a header or a statement, only the CLI's CSV can be told from a note.
        let is_bare_list = |table: &SavedTable| {
            let keys = table.partition_keys().len();
            let fits = |cells: &&[String]| cells.len() == keys || cells[0].starts_with('{');
            lines.is_quoted && keys > 0 && lines.rows.iter().all(fits)
        };
        let candidates = self.tables.iter_mut().filter(|table| match lines.table {
            Some(name) => table.is_called(name) || table.name.is_empty(),
            None => {
                table.partitions.is_none() && (headed_by(table).is_some() || is_bare_list(table))
            }
        });
        let nearest =
            candidates.min_by_key(|it| (it.line > lines.line, it.line.abs_diff(lines.line)));
        let Some(table) = nearest.filter(|_| !lines.rows.is_empty()) else { return Ok(()) };
        let header = headed_by(table);
        let rows = &lines.rows[header.map_or(0, |header| header + 1)..];
        let rows =
            rows.iter().copied().filter(|it| it.len() == 1 || !it.iter().all(String::is_empty));
        let partitions =
            read_partitions(header.map(|header| lines.rows[header]), &rows.collect_vec());
        table.partitions = Some(partitions.map_err(|error| in_line(lines.line, error))?);
        Ok(())
    }
}

impl SavedTable {
    pub fn own_name(&self) -> Result<&[String]> {
        if self.name.is_empty() {
            return invalid(format!(
                "Nothing names {}. Save its SHOW CREATE TABLE too, or use IMPORT TABLE name",
                self.label()
            ));
        }
        Ok(&self.name)
    }

    pub fn has_columns(&self) -> bool {
        !self.columns.is_empty()
    }

    pub fn comments(&self) -> impl Iterator<Item = Option<String>> {
        self.ordered_columns().map(|column| column.comment.clone())
    }

    /// The columns that DESCRIBE calls partition keys.
    pub fn described_keys(&self) -> Vec<String> {
        self.columns.iter().filter(|it| it.is_partition_key).map(|it| it.name.clone()).collect()
    }

    /// `declared` stands in for columns that were not saved. Without either, types are guessed.
    pub fn description(&self, declared: Option<&[Column]>) -> Result<TableDescription> {
        let mut notes = Vec::new();
        let typed: Vec<_> = match declared {
            _ if self.has_columns() => {
                self.ordered_columns().map(|it| (it.name.clone(), it.ty.clone())).collect()
            }
            Some(columns) => {
                columns.iter().map(|it| (it.name.clone(), it.ty.to_string())).collect()
            }
            None => {
                let guess = |row: &StatisticsRow| {
                    Some((row.column.clone()?, row.likely_type().to_string()))
                };
                let typed = self.statistics.iter().filter_map(guess).collect_vec();
                notes.push(format!(
                    "SHOW STATS has no types, so they were guessed: {}. Save SHOW CREATE TABLE too \
                     for the real ones, and for partition keys and buckets",
                    typed.iter().map(|(name, ty)| format!("{name} {ty}")).format(", ")
                ));
                typed
            }
        };
        if !self.statistics.is_empty() {
            self.check_statistics(&typed)?;
        }
        let mut table = TableDescription::new(&typed, &self.statistics)?;
        if table.statistics.rows.is_nan() {
            notes.push("The saved statistics have no row count, so estimates are unknown".into());
        }
        notes.extend(self.missing_partitions(&table));
        table.notes.extend(notes);
        Ok(table)
    }

    fn check_statistics(&self, columns: &[(String, String)]) -> Result<()> {
        let source = if self.has_columns() && self.definition.is_none() {
            "DESCRIBE"
        } else {
            "CREATE TABLE"
        };
        let mismatch = |name, has, lacks| {
            invalid(format!(
                "Column '{name}' is in the output of {has} but not of {lacks}. Is a line cut off, or \
                 are they of different tables?"
            ))
        };
        let described: BTreeSet<_> = columns.iter().map(|(name, _)| name).collect();
        let counted: BTreeSet<_> = self.statistics.iter().flat_map(|row| &row.column).collect();
        if let Some(name) = described.difference(&counted).next() {
            return mismatch(name, source, "SHOW STATS");
        }
        if let Some(name) = counted.difference(&described).next() {
            return mismatch(name, "SHOW STATS", source);
        }
        if !has_summary(&self.statistics) {
            return invalid(
                "The last row of SHOW STATS, which has the row count, is missing".into(),
            );
        }
        if counted.is_empty() {
            return invalid("The output of SHOW STATS has only its last row".into());
        }
        Ok(())
    }

    /// A list that was cut short would make the filters on the rest seem to pass nothing.
    fn missing_partitions(&self, table: &TableDescription) -> Option<String> {
        let listed = &self.partitions.as_ref()?.rows;
        let is_key = |column: &Column| self.partition_keys().contains(&column.name);
        let keys = table.columns.iter().zip(&table.statistics.columns).filter(|it| is_key(it.0));
        let is_short = match listed.iter().map(|(_, rows)| *rows).sum::<Option<u64>>() {
            Some(rows) => (rows as f64) < 0.99 * table.statistics.rows,
            None => keys.into_iter().any(|(_, figures)| figures.distinct > listed.len() as f64),
        };
        is_short.then(|| {
            format!(
                "The list has {} partitions, too few for what SHOW STATS says. If it is cut off, \
                 filters on the others will seem to pass no rows",
                listed.len()
            )
        })
    }

    /// Hive has its partition keys last, wherever a spreadsheet has sorted them to.
    fn ordered_columns(&self) -> impl Iterator<Item = &DescribedColumn> {
        self.columns.iter().sorted_by_key(|column| column.is_partition_key)
    }

    /// As DESCRIBE or the DDL writes them, which for Iceberg may be `day(ordered_at)`.
    fn partition_keys(&self) -> Vec<String> {
        let Some(definition) = &self.definition else { return self.described_keys() };
        ["partitioned_by", "partitioning"]
            .iter()
            .flat_map(|name| definition.written_list(name))
            .collect()
    }

    fn column_names(&self) -> BTreeSet<String> {
        let counted = self.statistics.iter().flat_map(|row| row.column.clone());
        match self.has_columns() {
            true => self.columns.iter().map(|column| column.name.clone()).collect(),
            false => counted.collect(),
        }
    }

    /// Whether the names agree as far as both are spelt out.
    fn is_called(&self, name: &[String]) -> bool {
        let mut parts = self.name.iter().rev().zip(name.iter().rev()).peekable();
        parts.peek().is_some() && parts.all(|(a, b)| a == b)
    }

    fn label(&self) -> String {
        if self.name.is_empty() {
            format!("the table in line {}", self.line)
        } else {
            self.name.join(".")
        }
    }
}

fn is_header(cells: &[String]) -> bool {
    ["column_name", "Column"]
        .iter()
        .any(|name| cells.len() > 3 && cells.contains(&(*name).to_owned()))
}

fn in_line(line: usize, error: Error) -> Error {
    let line = line + error.position.map_or(0, |position| position.line as usize - 1);
    error.kind.because(format!("Line {line} of the saved output: {}", error.message))
}
