//! Finding the outputs of DESCRIBE and SHOW STATS among the lines of a transcript.
//!
//! Titles and notes are passed over. That could hide a damaged row, so a table's outputs must in
//! the end name the same columns.

use itertools::Itertools;

use super::description::{STATISTICS_HEADER, StatisticsRow, base_of_type, invalid};
use crate::error::Result;

/// How a row of DESCRIBE is known without a header, which the CLI's CSV lacks.
const TYPES: &str = "array bigint binary boolean char date decimal double float geometry \
                     hyperloglog int integer interval ipaddress json long map number real row \
                     smallint string struct time timestamp tinyint uuid varbinary varchar variant";

/// The output of one statement.
pub struct Listing {
    /// The table that the statement names, if the statement was saved too.
    pub table: Vec<String>,
    pub line: usize,
    pub rows: ListingRows,
}

pub enum ListingRows {
    Columns(Vec<DescribedColumn>),
    Statistics(Vec<StatisticsRow>),
}

#[derive(Clone, PartialEq)]
pub struct DescribedColumn {
    pub name: String,
    pub ty: String,
    pub is_partition_key: bool,
    pub comment: Option<String>,
}

#[derive(Default)]
pub struct ListingReader {
    pub listings: Vec<Listing>,
    /// The table of the last statement, until a listing takes it.
    subject: Vec<String>,
    section: Section,
    /// Whether the next row begins a listing, even if it is of the last one's kind.
    is_closed: bool,
    /// Hive's own DESCRIBE lists the partition keys again under a heading.
    lists_keys: bool,
}

/// The last header, with where it puts the cells that we need.
#[derive(Default)]
enum Section {
    #[default]
    Headless,
    /// The name and the type; then Extra and Comment.
    Columns([usize; 2], [Option<usize>; 2]),
    Statistics([usize; 7], usize),
}

impl ListingReader {
    pub fn begin(&mut self, subject: Vec<String>) {
        let listings = std::mem::take(&mut self.listings);
        *self = Self { listings, subject, is_closed: true, ..Self::default() };
    }

    /// Whether the line is a header or a row of either statement.
    pub fn read(&mut self, line: usize, cells: &[String]) -> Result<bool> {
        if cells.first().is_some_and(|cell| cell.starts_with("# ")) {
            self.lists_keys |= cells[0].eq_ignore_ascii_case("# Partition Information");
            return Ok(true);
        }
        let header = positions_of(["column", "type"], cells);
        if let Some(positions) = header.or_else(|| positions_of(["col_name", "data_type"], cells)) {
            let others = ["extra", "comment"].map(|name| Some(positions_of([name], cells)?[0]));
            (self.section, self.is_closed) = (Section::Columns(positions, others), true);
            self.lists_keys = false;
            return Ok(true);
        }
        if let Some(positions) = positions_of(STATISTICS_HEADER, cells) {
            // A header that a long table repeats, or that comes after the rows, begins nothing.
            self.is_closed |= self.statistics().is_some_and(|rows| has_summary(rows));
            self.section = Section::Statistics(positions, cells.len());
            return Ok(true);
        }
        if let Some(column) = self.column_in(cells) {
            self.add_column(line, column);
            return Ok(true);
        }
        let Some(row) = self.figures_in(cells)? else { return Ok(false) };
        self.add_statistics(line, row);
        Ok(true)
    }

    fn column_in(&self, cells: &[String]) -> Option<DescribedColumn> {
        let ([name, ty], [extra, comment]) = match self.section {
            Section::Columns(positions, others) => (positions, others),
            _ if cells.len() == 3 => ([0, 1], [None, Some(2)]),
            _ => ([0, 1], [Some(2), Some(3)]),
        };
        let cell = |position: Option<usize>| cells.get(position?).filter(|cell| !cell.is_empty());
        let (name, ty) = (cell(Some(name))?, cell(Some(ty))?);
        TYPES.split(' ').contains(&base_of_type(ty).as_str()).then(|| DescribedColumn {
            name: name.to_lowercase(),
            ty: ty.clone(),
            is_partition_key: self.lists_keys
                || cell(extra).is_some_and(|extra| extra.eq_ignore_ascii_case("partition key")),
            comment: cell(comment).filter(|comment| *comment != "NULL").cloned(),
        })
    }

    fn figures_in(&self, cells: &[String]) -> Result<Option<StatisticsRow>> {
        let (positions, width) = match self.section {
            Section::Statistics(positions, width) => (positions, width),
            _ => (std::array::from_fn(|index| index), STATISTICS_HEADER.len()),
        };
        if positions.iter().any(|&position| position >= cells.len()) {
            return Ok(None);
        }
        let is_null = |index: usize, cell: &str| {
            let cell = cell.trim_matches(['[', ']', '<', '>']);
            cell.is_empty() || cell == "NULL" || index > 0 && cell.eq_ignore_ascii_case("null")
        };
        let row: [Option<String>; 7] = std::array::from_fn(|index| {
            Some(cells[positions[index]].clone()).filter(|cell| !is_null(index, cell))
        });
        // A comment with many commas has words where the figures are; a spreadsheet pads a title.
        let is_words =
            |cell: &String| cell.parse::<f64>().is_err() && cell.starts_with(char::is_alphabetic);
        let is_title = row[1..].iter().all(Option::is_none)
            && row[0]
                .as_ref()
                .is_some_and(|text| text.contains(|c: char| c == ' ' || c.is_uppercase()));
        let is_prose = is_title || row[1..5].iter().flatten().any(is_words);
        if is_prose && !row[0].as_ref().is_some_and(|name| self.is_described(&name.to_lowercase()))
        {
            return Ok(None);
        }
        if cells.iter().skip(width).any(|cell| !cell.is_empty()) {
            return invalid(format!("It has {} cells, where SHOW STATS has {width}", cells.len()));
        }
        StatisticsRow::new(row).map(Some)
    }

    fn is_described(&self, name: &str) -> bool {
        self.listings.iter().any(|listing| match &listing.rows {
            ListingRows::Columns(columns) => columns.iter().any(|column| column.name == name),
            ListingRows::Statistics(_) => false,
        })
    }

    fn statistics(&mut self) -> Option<&mut Vec<StatisticsRow>> {
        match &mut self.listings.last_mut()?.rows {
            ListingRows::Statistics(rows) => Some(rows),
            ListingRows::Columns(_) => None,
        }
    }

    fn add_column(&mut self, line: usize, column: DescribedColumn) {
        if let Some(Listing { rows: ListingRows::Columns(columns), .. }) = self.listings.last_mut()
            && !self.is_closed
        {
            match columns.iter_mut().find(|known| known.name == column.name) {
                None => return columns.push(column),
                Some(known) if self.lists_keys => return known.is_partition_key = true,
                Some(_) => {}
            }
        }
        self.open(line, ListingRows::Columns(vec![column]));
    }

    fn add_statistics(&mut self, line: usize, row: StatisticsRow) {
        // An empty line of a spreadsheet reads as a row count that is unknown.
        let is_empty = |row: &StatisticsRow| row.column.is_none() && row.rows.is_none();
        let is_closed = self.is_closed;
        match self.statistics().filter(|_| !is_closed) {
            Some(rows) if is_empty(&row) && rows.iter().any(|it| it.column.is_none()) => {}
            Some(rows) if !rows.iter().any(|it| it.column == row.column && !is_empty(it)) => {
                let ends = row.rows.is_some() && rows.iter().any(|it| it.column.is_some());
                rows.retain(|it| !is_empty(it) || row.column.is_some());
                rows.push(row);
                self.is_closed = ends;
            }
            _ if is_empty(&row) => {}
            _ => self.open(line, ListingRows::Statistics(vec![row])),
        }
    }

    fn open(&mut self, line: usize, rows: ListingRows) {
        self.listings.push(Listing { table: std::mem::take(&mut self.subject), line, rows });
        self.is_closed = false;
    }
}

pub fn has_summary(rows: &[StatisticsRow]) -> bool {
    rows.iter().any(|row| row.column.is_none())
}

pub fn positions_of<const N: usize>(names: [&str; N], cells: &[String]) -> Option<[usize; N]> {
    let position = |name| cells.iter().position(|cell| cell.eq_ignore_ascii_case(name));
    names.into_iter().map(position).collect::<Option<Vec<_>>>()?.try_into().ok()
}
