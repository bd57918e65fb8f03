//! CSV: where its rows begin, what its columns are, and its batches.
//!
//! A file is read twice. The survey knows each record's line, so it finds every fault and can say
//! where. It also sees every cell before a type is chosen. Arrow's reader then gives the columns.

use std::io::BufRead;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray};
use arrow::datatypes::{DataType, Field, Schema};
use csv::{ByteRecord, ReaderBuilder};
use csv_nose::{Quote, Sniffer};
use itertools::Itertools;

use super::cells::{Evidence, is_figure, value_of};
use super::file::InputFile;
use crate::batch::{BATCH_ROWS, Batch};
use crate::error::{Error, Result};
use crate::plan::{Column, Value};
use crate::sql::Decoder;

/// How much of a file shows its separator and its header.
const SAMPLE_BYTES: usize = 1 << 18;
const BUFFER_BYTES: usize = 1 << 18;
const SEPARATORS: &[u8] = b",;\t|";
const BYTE_ORDER_MARK: &str = "\u{feff}";

/// What LOAD TABLE has been told of the files.
#[derive(Default)]
pub struct CsvOptions {
    pub separator: Option<u8>,
    pub header: Option<bool>,
    pub skip_lines: Option<usize>,
    /// An empty cell is NULL too.
    pub null_value: String,
}

pub struct CsvFile<'a> {
    file: InputFile,
    options: &'a CsvOptions,
    pub separator: u8,
    /// In lower case. Empty where the file has no header.
    pub names: Vec<String>,
    /// The cells of a record.
    width: usize,
    /// One fewer, where every line ends with a separator.
    pub columns: usize,
    /// The lines before the header, or before the first row if there is none.
    pub skipped_lines: usize,
    /// The byte at which the rows begin.
    start: u64,
    /// Whether spaces stand round the separators, as the header shows.
    is_padded: bool,
}

impl<'a> CsvFile<'a> {
    pub fn open(file: InputFile, options: &'a CsvOptions) -> Result<Self> {
        let text = Decoder::default().decode(&file.part(0, SAMPLE_BYTES)?);
        let text = text.map_err(|error| file.fault(error.message))?;
        let lines = text.trim_start_matches(BYTE_ORDER_MARK).split_inclusive('\n');
        let sample: String = lines.skip(options.skip_lines.unwrap_or(0)).collect();
        let (separator, width) = sniff(&sample, options.separator);
        let line_at = |byte: usize| line_of(&text, text.len() - sample.len() + byte);

        let mut reader = records(sample.as_bytes(), separator);
        let (mut record, mut passed) = (ByteRecord::new(), None);
        let first = loop {
            let first = reader.position().byte() as usize;
            if !reader.read_byte_record(&mut record).map_err(|error| file.fault(error))? {
                return Err(file.fault("it has no header and no rows"));
            }
            let filled = record.iter().filter(|cell| !cell.trim_ascii().is_empty()).count();
            // A title has fewer cells than the rows, or a spreadsheet has filled it up with empty ones.
            let is_title = record.len() != width || filled < width.min(2);
            if filled > 0
                && (!is_title || options.skip_lines.is_some() || options.header == Some(false))
            {
                break first;
            }
            passed =
                passed
                    .or((filled > 1 && record.len().abs_diff(width) == 1 && width > 3)
                        .then_some(first));
        };
        if let Some(byte) = passed {
            return Err(file.fault(format!(
                "line {} may be a title or the header: it does not have the {width} cells of the rows. \
                 Mend it, or add WITH (skip_lines = {0})",
                line_at(byte)
            )));
        }
        let cells = record.iter().map(String::from_utf8_lossy).collect_vec();
        let has_header = options.header != Some(false);
        if let Some(cell) = cells.iter().find(|cell| options.header.is_none() && is_figure(cell)) {
            return Err(file.fault(format!(
                "line {} has '{cell}', so it may be a row and not the header. Add WITH (header = \
                 false), or (header = true)",
                line_at(first)
            )));
        }
        let names: Vec<_> =
            cells.iter().filter(|_| has_header).map(|name| name.trim().to_lowercase()).collect();
        let rows = if has_header { reader.position().byte() as usize } else { first };
        let place = text.len() - sample.len() + rows;
        Ok(Self {
            columns: cells.len() - usize::from(names.last().is_some_and(String::is_empty)),
            names,
            width: cells.len(),
            skipped_lines: line_at(first) - 1,
            start: place as u64,
            is_padded: has_header && cells.iter().any(|name| name.trim() != name),
            file,
            options,
            separator,
        })
    }

    pub fn fault(&self, cause: impl std::fmt::Display) -> Error {
        self.file.fault(cause)
    }

    /// Nothing for NULL. Text keeps its spaces, unless they are the file's padding.
    fn content<'c>(&self, cell: &'c str, is_text: bool) -> Option<&'c str> {
        let trimmed = cell.trim();
        let content = if is_text && !self.is_padded { cell } else { trimmed };
        (!content.is_empty() && content != self.options.null_value).then_some(content)
    }

    /// Checks every record. A cell must fit its column where that is `declared`, and otherwise
    /// adds to its `evidence`.
    pub fn survey(&self, declared: Option<&[Column]>, evidence: &mut [Evidence]) -> Result<()> {
        let mut reader = records(self.file.reader(self.start, BUFFER_BYTES), self.separator);
        let (mut record, mut reported, mut open_quote) = (ByteRecord::new(), 0, None);
        while reader.read_byte_record(&mut record).map_err(|error| self.fault(error))? {
            let place = record.position().map_or(0, csv::Position::byte);
            let line = || self.line_at(self.start + place);
            if place > reported + BUFFER_BYTES as u64 {
                self.file.control.finish_work(place - std::mem::replace(&mut reported, place));
            }
            if record.iter().all(|cell| cell.trim_ascii().is_empty()) && record.len() <= self.width
            {
                continue;
            }
            if record.len() != self.width {
                let (cells, width) = (record.len(), self.width);
                return Err(self.fault(format!(
                    "line {} has {cells} cells, and the others have {width}",
                    line()
                )));
            }
            if !self.names.is_empty()
                && self.width > 1
                && record
                    .iter()
                    .zip(&self.names)
                    .all(|(a, b)| a.trim_ascii().eq_ignore_ascii_case(b.as_bytes()))
            {
                return Err(self.fault(format!("line {} repeats the header", line())));
            }
            if record.iter().skip(self.columns).any(|cell| !cell.trim_ascii().is_empty()) {
                let cause = "has a last cell for which the header has no name";
                return Err(self.fault(format!("line {} {cause}", line())));
            }
            open_quote = record.as_slice().ends_with(b"\n").then_some(place);
            for (column, cell) in record.iter().take(self.columns).enumerate() {
                let Ok(cell) = str::from_utf8(cell) else {
                    return Err(
                        self.fault(format!("line {} is not UTF-8. Save the file as UTF-8", line()))
                    );
                };
                let declared = declared.map(|columns| &columns[column]);
                let Some(cell) = self.content(cell, declared.is_some_and(|it| it.ty.is_text()))
                else {
                    continue;
                };
                match declared {
                    None => evidence[column]
                        .add(cell, || format!("line {} of {}", line(), self.file.path)),
                    Some(Column { name, ty }) if value_of(cell, ty).is_none() => {
                        return Err(self.fault(format!(
                            "line {} has '{cell}' for '{name}', which is no {ty}",
                            line()
                        )));
                    }
                    Some(_) => {}
                }
            }
        }
        match open_quote.filter(|_| {
            self.file
                .part(self.file.size.saturating_sub(3), 3)
                .is_ok_and(|end| !end.contains(&b'"'))
        }) {
            Some(place) => Err(self.fault(format!(
                "line {} opens a quote that is never closed",
                self.line_at(self.start + place)
            ))),
            None => Ok(()),
        }
    }

    /// The line of the record at this byte. It reads the file up to there, as only a message needs it.
    fn line_at(&self, byte: u64) -> usize {
        let (mut reader, mut place, mut line) = (self.file.reader(0, BUFFER_BYTES), 0, Vec::new());
        let is_passed = |_: &usize| {
            line.clear();
            place += reader.read_until(b'\n', &mut line).unwrap_or(0) as u64;
            let is_blank = line.iter().all(|byte| b"\r\n".contains(byte));
            !line.is_empty() && (place <= byte + 1 && line.ends_with(b"\n") || is_blank)
        };
        1 + (0..).take_while(is_passed).count()
    }

    /// Gives each batch to `take`, with these types. The file must have been surveyed.
    pub fn read(
        &self,
        columns: &[Column],
        take: &mut dyn FnMut(Batch) -> Result<()>,
    ) -> Result<()> {
        let fields = (0..self.width).map(|at| Field::new(at.to_string(), DataType::Utf8View, true));
        let reader = arrow_csv::ReaderBuilder::new(Arc::new(Schema::new(fields.collect_vec())))
            .with_delimiter(self.separator)
            .with_batch_size(BATCH_ROWS)
            .with_truncated_rows(true)
            .build_buffered(self.file.reader(self.start, BUFFER_BYTES));
        for texts in reader.map_err(|error| self.fault(error))? {
            let texts = texts.map_err(|error| self.fault(error))?;
            let texts = Batch::new(texts.columns().to_vec(), texts.num_rows());
            let bytes = texts.trino_bytes().saturating_sub(4 * (self.width * texts.rows) as u64);
            let is_filled = |row| {
                let mut cells = texts.columns.iter().map(|it| it.as_string_view());
                Some(cells.any(|it| it.is_valid(row) && !it.value(row).trim_ascii().is_empty()))
            };
            let texts = texts.filter(&(0..texts.rows).map(is_filled).collect::<BooleanArray>())?;
            let typed =
                texts.columns.iter().zip(columns).map(|(cells, column)| self.typed(cells, column));
            take(Batch::new(typed.try_collect()?, texts.rows))?;
            self.file.control.finish_work(bytes);
        }
        Ok(())
    }

    fn typed(&self, cells: &ArrayRef, Column { ty, .. }: &Column) -> Result<ArrayRef> {
        let values = cells.as_string_view().iter().map(|cell| {
            match cell.and_then(|cell| self.content(cell, ty.is_text())) {
                Some(cell) => {
                    value_of(cell, ty).ok_or_else(|| self.fault("it changed while it was read"))
                }
                None => Ok(Value::Null),
            }
        });
        Ok(Value::to_array(&values.collect::<Result<Vec<_>>>()?, ty))
    }
}

fn records<R: std::io::Read>(input: R, separator: u8) -> csv::Reader<R> {
    ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(input)
}

/// The line of the first record at or after this byte.
fn line_of(text: &str, byte: usize) -> usize {
    let rest = text[byte..].trim_start_matches(['\r', '\n']);
    1 + text[..text.len() - rest.len()].matches('\n').count()
}

/// The separator, and the cells in a row. Where the sniffer would split at a space or the like, the
/// file has one column.
fn sniff(sample: &str, separator: Option<u8>) -> (u8, usize) {
    let with = |separator: Option<u8>| {
        let mut sniffer = Sniffer::new();
        if let Some(separator) = separator {
            sniffer.delimiter(separator).quote(Quote::Some(b'"'));
        }
        sniffer.sniff_bytes(sample.as_bytes()).ok().map(|it| (it.dialect.delimiter, it.num_fields))
    };
    let found =
        separator.or_else(|| with(None).map(|it| it.0).filter(|it| SEPARATORS.contains(it)));
    let widest = || SEPARATORS.iter().rev().filter_map(|it| with(Some(*it))).max_by_key(|it| it.1);
    found.map_or_else(widest, |it| with(Some(it))).unwrap_or((b',', 1))
}
