//! Writes a result as its rows arrive.

use std::borrow::Cow;
use std::io::{self, Write};
use std::time::{Duration, Instant};

use joinlab::frontend::{Batch, Header, disarm, write_json};

use super::delimited::Delimited;
use super::fold::narrow;
use super::tables::TablePage;

/// A table's widths are measured a page at a time, so that no result is held whole.
const PAGE_ROWS: usize = 10_000;
/// With every cell padded to the width of its column, so that one huge cell widens few rows.
const PAGE_BYTES: usize = 32 << 20;
const PAGE_WAIT: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
#[value(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum OutputFormat {
    Aligned,
    Vertical,
    Auto,
    Csv,
    CsvHeader,
    CsvUnquoted,
    CsvHeaderUnquoted,
    Tsv,
    TsvHeader,
    Json,
    Markdown,
    Null,
}

/// Prints one result. It writes nothing before it has rows or is finished, so a query that fails
/// early leaves no header behind.
pub struct Printer {
    format: OutputFormat,
    header: Header,
    /// The width that AUTO, and a table that may be folded, should fit in.
    screen_width: usize,
    page: Vec<Vec<String>>,
    /// The bytes of the longest cell in each column of the page.
    longest: Vec<usize>,
    page_started: Instant,
    printed: usize,
}

impl Printer {
    pub fn new(format: OutputFormat, header: Header, screen_width: usize) -> Self {
        let (page, page_started) = (Vec::new(), Instant::now());
        let longest = vec![0; header.columns.len()];
        Self { format, header, screen_width, page, longest, page_started, printed: 0 }
    }

    pub fn rows(&mut self, batch: &Batch, out: &mut dyn Write) -> io::Result<()> {
        if batch.rows == 0 || self.format == OutputFormat::Null {
            return Ok(());
        }
        if self.format == OutputFormat::Json {
            return write_json(&self.header.columns, batch, out);
        }
        if let Some(delimited) = self.delimited() {
            self.write_names(out)?;
            self.printed += batch.rows;
            let records = self.header.texts(batch).map(|row| row.map(Option::unwrap_or_default));
            return delimited.write(records, out);
        }
        for row in 0..batch.rows {
            let mut cells = self.header.cells(batch, row);
            cells.iter_mut().for_each(|cell| make_safe(cell, self.format));
            if !self.has_room_for(&cells) {
                self.write_page(false, out)?;
            }
            for (longest, cell) in self.longest.iter_mut().zip(&cells) {
                *longest = cell.len().max(*longest);
            }
            self.page.push(cells);
        }
        // One row waits for the end, since a result of one row is laid out in its own way.
        if self.page.len() > 1 && self.page_started.elapsed() > PAGE_WAIT {
            self.write_page(false, out)?;
        }
        Ok(())
    }

    pub fn finish(mut self, out: &mut dyn Write) -> io::Result<()> {
        self.write_names(out)?;
        self.write_page(true, out)?;
        match (self.format, self.printed) {
            (OutputFormat::Aligned, 1) => writeln!(out, "(1 row)"),
            (OutputFormat::Aligned, rows) => writeln!(out, "({rows} rows)"),
            (OutputFormat::Vertical, 0) => writeln!(out, "(no rows)"),
            _ => Ok(()),
        }
    }

    fn has_room_for(&self, cells: &[String]) -> bool {
        let padded =
            cells.iter().zip(&self.longest).map(|(cell, longest)| cell.len().max(*longest));
        let row_bytes = padded.sum::<usize>() + size_of_val(cells);
        let rows = self.page.len() + 1;
        rows == 1 || rows <= PAGE_ROWS && rows * row_bytes <= PAGE_BYTES
    }

    fn delimited(&self) -> Option<Delimited> {
        use OutputFormat::{Csv, CsvHeader, CsvHeaderUnquoted, CsvUnquoted, Tsv, TsvHeader};
        match self.format {
            Csv | CsvHeader => Some(Delimited::Csv),
            CsvUnquoted | CsvHeaderUnquoted => Some(Delimited::UnquotedCsv),
            Tsv | TsvHeader => Some(Delimited::Tsv),
            _ => None,
        }
    }

    fn write_names(&self, out: &mut dyn Write) -> io::Result<()> {
        use OutputFormat::{CsvHeader, CsvHeaderUnquoted, TsvHeader};
        let has_names = matches!(self.format, CsvHeader | CsvHeaderUnquoted | TsvHeader);
        match self.delimited() {
            Some(delimited) if has_names && self.printed == 0 => {
                let names = self.header.columns.iter().map(|column| column.name.clone());
                delimited.write([names].into_iter(), out)
            }
            _ => Ok(()),
        }
    }

    fn write_page(&mut self, is_last: bool, out: &mut dyn Write) -> io::Result<()> {
        let mut columns = self.header.columns.clone();
        columns.iter_mut().for_each(|column| make_safe(&mut column.name, self.format));
        let page =
            TablePage { columns: &columns, rows: &self.page, before: self.printed, padding: 1 };
        if self.format == OutputFormat::Auto {
            let fits = page.aligned_width() <= self.screen_width;
            self.format = if fits { OutputFormat::Aligned } else { OutputFormat::Vertical };
        }
        match self.format {
            _ if page.rows.is_empty() && page.before > 0 => {}
            OutputFormat::Aligned if self.header.may_fold && self.screen_width < usize::MAX => {
                let (columns, rows) = narrow(&page, &self.header, self.screen_width);
                let folded = TablePage { columns: &columns, rows: &rows, ..page };
                let padding = usize::from(folded.aligned_width() <= self.screen_width);
                TablePage { padding, ..folded }.write_aligned(false, out)?;
            }
            OutputFormat::Aligned => {
                let is_only_row = is_last && page.before + page.rows.len() == 1;
                page.write_aligned(!is_only_row, out)?;
            }
            OutputFormat::Vertical => page.write_vertical(out)?,
            OutputFormat::Markdown => page.write_markdown(out)?,
            _ => {}
        }
        self.printed += self.page.len();
        self.page.clear();
        self.longest.fill(0);
        self.page_started = Instant::now();
        Ok(())
    }
}

/// Control characters are replaced before a page is measured, since their pictures have a width.
fn make_safe(text: &mut String, format: OutputFormat) {
    // To Markdown a carriage return is a line break.
    if format == OutputFormat::Markdown && text.contains('\r') {
        *text = text.replace("\r\n", "\n").replace('\r', "\n");
    }
    if let Cow::Owned(safe) = disarm(text) {
        *text = safe;
    }
}
