//! The files of one LOAD TABLE, taken together.

use std::sync::Arc;

use itertools::Itertools;
use percent_encoding::percent_decode_str;

use super::cells::{Evidence, value_of};
use super::csv::{CsvFile, CsvOptions};
use super::file::InputFile;
use super::parquet::{MAGIC, ParquetFile};
use crate::batch::Batch;
use crate::control::Control;
use crate::error::{ErrorKind, Result};
use crate::plan::{Column, Table, Type, Value};

/// What Hive calls the folder of the rows whose key is NULL.
const NULL_FOLDER: &str = "__HIVE_DEFAULT_PARTITION__";

pub struct Source<'a> {
    /// Those in the files, and then the keys of folders such as `day=2024-05-01`.
    pub columns: Vec<Column>,
    /// Each with its values of those keys.
    files: Vec<(Reader<'a>, Vec<Value>)>,
}

enum Reader<'a> {
    Csv(CsvFile<'a>),
    Parquet(ParquetFile),
}

impl<'a> Source<'a> {
    /// The files must have the same columns. Text takes its types from `table`, if that exists.
    pub fn survey(
        path: &str,
        options: &'a CsvOptions,
        table: Option<&Table>,
        control: &Arc<Control>,
    ) -> Result<Self> {
        let inputs = InputFile::list(path, control)?;
        let (mut files, mut own, mut keys) = (Vec::new(), None, None);
        let mut evidence = Vec::new();
        let is_parquet = inputs[0].part(0, MAGIC.len())? == MAGIC;
        control.expect_work(
            inputs.iter().map(|file| file.size * if is_parquet { 1 } else { 2 }).sum(),
        );
        for file in &inputs {
            let (reader, columns) = if is_parquet {
                let parquet = ParquetFile::open(file.clone())?;
                let columns = parquet.columns.clone();
                (Reader::Parquet(parquet), columns)
            } else {
                let csv = CsvFile::open(file.clone(), options)?;
                let columns = text_columns(&csv, table)?;
                (Reader::Csv(csv), columns)
            };
            if columns.is_empty() {
                return Err(file.fault("it has no columns"));
            }
            let (key_columns, values) = folder_keys(file, path, &columns, table)?;
            if *own.get_or_insert_with(|| columns.clone()) != columns
                || *keys.get_or_insert_with(|| key_columns.clone()) != key_columns
            {
                return Err(file.fault(format!("its columns are not those of {}", inputs[0].path)));
            }
            if let Reader::Csv(csv) = &reader {
                evidence.resize(columns.len(), Evidence::NONE);
                csv.survey(table.and(Some(&columns)), &mut evidence)?;
            }
            files.push((reader, values));
        }
        let mut columns = own.unwrap_or_default();
        if let Reader::Csv(first) = &files[0].0 {
            if first.skipped_lines > 0 && options.skip_lines.is_none() {
                control.notice(format!(
                    "The lines before line {} are taken for a title.",
                    first.skipped_lines + 1
                ));
            }
            if table.is_none() {
                for (column, evidence) in columns.iter_mut().zip(&evidence) {
                    column.ty = chosen_type(&column.name, evidence, first.separator, control)?;
                }
            }
        }
        columns.extend(keys.unwrap_or_default());
        if let Some(name) = columns.iter().map(|column| &column.name).duplicates().next() {
            return Err(inputs[0].fault(format!("two columns are named '{name}'")));
        }
        Ok(Self { columns, files })
    }

    pub fn read(&self, take: &mut dyn FnMut(Batch) -> Result<()>) -> Result<()> {
        self.files.iter().try_for_each(|(reader, values)| {
            let (own, keys) = self.columns.split_at(self.columns.len() - values.len());
            let take = &mut |batch: Batch| {
                let rows = batch.rows;
                let repeated = |(value, key): (&Value, &Column)| {
                    Value::to_array(&vec![value.clone(); rows], &key.ty)
                };
                take(batch.with(values.iter().zip(keys).map(repeated)))
            };
            match reader {
                Reader::Csv(csv) => csv.read(own, take),
                Reader::Parquet(parquet) => parquet.read(take),
            }
        })
    }
}

fn column_for(name: String, table: Option<&Table>) -> Result<Column> {
    let Some(table) = table else { return Ok(Column { name, ty: Type::VARCHAR }) };
    Ok(table.columns[table.position_of(&name, ErrorKind::ColumnNotFound)?].clone())
}

/// Without a header, the cells are the table's columns in their order.
fn text_columns(csv: &CsvFile<'_>, table: Option<&Table>) -> Result<Vec<Column>> {
    match table.filter(|_| csv.names.is_empty()) {
        Some(table) => table.columns.get(..csv.columns).map(<[_]>::to_vec).ok_or_else(|| {
            csv.fault(format!(
                "it has {} columns, and {table} has {}",
                csv.columns,
                table.columns.len()
            ))
        }),
        None => (0..csv.columns)
            .map(|at| {
                let name = csv.names.get(at).filter(|name| !name.is_empty());
                column_for(name.cloned().unwrap_or_else(|| format!("_col{at}")), table)
            })
            .collect(),
    }
}

/// The columns and values that the file's folders under `root` name, other than those that it has.
fn folder_keys(
    file: &InputFile,
    root: &str,
    own: &[Column],
    table: Option<&Table>,
) -> Result<(Vec<Column>, Vec<Value>)> {
    let folders =
        file.path.strip_prefix(root).unwrap_or_default().split(['/', '\\']).dropping_back(1);
    let pairs = folders
        .filter_map(|folder| folder.split_once('='))
        .map(|(name, text)| (name.to_lowercase(), text));
    let keys = pairs.filter(|(name, _)| own.iter().all(|column| column.name != *name)).map(
        |(name, text)| {
            let (column, text) =
                (column_for(name, table)?, percent_decode_str(text).decode_utf8_lossy());
            let value =
                if text == NULL_FOLDER { Some(Value::Null) } else { value_of(&text, &column.ty) };
            let value = value
                .ok_or_else(|| file.fault(format!("its folder's '{text}' is no {}", column.ty)))?;
            Ok((column, value))
        },
    );
    keys.collect()
}

fn chosen_type(name: &str, evidence: &Evidence, separator: u8, control: &Control) -> Result<Type> {
    // Where a semicolon separates cells, a comma is the decimal sign and a point groups thousands.
    if let (Type::Double, b';', Some((place, cell))) =
        (evidence.ty(), separator, &evidence.maybe_thousands)
    {
        return Err(ErrorKind::GenericUserError.because(format!(
            "Cannot tell whether the point in '{cell}', on {place}, groups thousands. Take it out, or \
             CREATE TABLE first with '{name}' a double"
        )));
    }
    if let Some((place, cell)) = evidence.surprise() {
        control.notice(format!(
            "'{name}' is loaded as text, because {place} has '{cell}'. Numbers are written as 1234.5 \
             and dates as 2024-05-31, and WITH (null_value = '...') names a text that means NULL."
        ));
    }
    Ok(evidence.ty())
}
