//! LOAD TABLE.

use itertools::Itertools;

use super::Session;
use crate::batch::Batch;
use crate::binder::stored_as;
use crate::catalog::NewRows;
use crate::error::{ErrorKind, Result};
use crate::functions::{Evaluator, common_type};
use crate::load::{CsvOptions, Source};
use crate::plan::{Column, Expr, Symbol, Table, TableDetails, Type, Value};
use crate::sql::{Argument, Name};

const OPTIONS: [(&str, Type); 4] = [
    ("header", Type::Boolean),
    ("null_value", Type::VARCHAR),
    ("separator", Type::VARCHAR),
    ("skip_lines", Type::BigInt),
];

impl Session {
    /// Adds the rows to the table, which is made if need be. Gives their count.
    pub(super) fn load(&mut self, name: &Name, path: &str, options: &[Argument]) -> Result<u64> {
        let (table_name, options) = (self.table_name(name)?, self.csv_options(options)?);
        let existing =
            self.catalog.exists(&table_name).then(|| self.catalog.insert_target(&table_name));
        let existing = existing.transpose().map_err(|error| error.at(name.position))?;
        let source = Source::survey(path, &options, existing.as_deref(), &self.control)?;
        let table = match existing {
            Some(table) => Table::clone(&table),
            None => {
                let made = self.catalog.new_table(
                    &table_name,
                    source.columns.clone(),
                    TableDetails::default(),
                    false,
                );
                let table = made.map_err(|error| error.at(name.position))?;
                let columns = table.columns.iter().map(|it| format!("{} {}", it.name, it.ty));
                self.control.notice(format!("{table} has the columns {}.", columns.format(", ")));
                table
            }
        };
        let (casts, mut rows) = (self.casts(&source.columns, &table)?, NewRows::default());
        source.read(&mut |batch| {
            let columns = casts.iter().map(|cast| cast.evaluate(&batch, &self.control));
            rows.push(Batch::new(columns.try_collect()?, batch.rows), &self.control)
        })?;
        let count = rows.count();
        self.catalog.write(&table, rows, &self.control)?;
        Ok(count)
    }

    /// Makes each of the table's columns from the given one of its name.
    fn casts(&self, given: &[Column], table: &Table) -> Result<Vec<Evaluator>> {
        let symbols = given.iter().map(|it| Symbol::new(&it.name, it.ty.clone())).collect_vec();
        let mut values = vec![None; table.columns.len()];
        for symbol in &symbols {
            let position = table.position_of(symbol.name(), ErrorKind::ColumnNotFound)?;
            let (given, wanted) = (symbol.ty(), &table.columns[position].ty);
            if common_type(given, wanted).is_none() {
                let message =
                    format!("'{symbol}' is a {given} in the file, and a {wanted} in {table}");
                return Err(ErrorKind::TypeMismatch.because(message));
            }
            values[position] = Some(stored_as(symbol.into(), wanted));
        }
        let casts = values.into_iter().zip(&table.columns).map(|(value, Column { name, ty })| {
            if value.is_none() {
                self.control
                    .notice(format!("The file has no '{name}', so that is NULL in its rows."));
            }
            Evaluator::new(&value.unwrap_or_else(|| Expr::null(ty.clone())), &symbols)
        });
        casts.collect()
    }

    fn csv_options(&self, written: &[Argument]) -> Result<CsvOptions> {
        let mut options = CsvOptions::default();
        for (name, value) in written.iter().filter_map(|it| Some((it.name.as_ref()?, &it.value))) {
            let invalid = |problem: &str| {
                let message = format!("The option '{}' of LOAD TABLE {problem}", name.dotted());
                ErrorKind::InvalidArguments.because(message).at(name.position)
            };
            let Some((option, ty)) = OPTIONS.into_iter().find(|it| it.0 == name.dotted()) else {
                return Err(invalid(&format!(
                    "does not exist. It has {}",
                    OPTIONS.map(|it| it.0).join(", ")
                )));
            };
            match (
                option,
                self.constant(value, &ty).map_err(|_| invalid(&format!("must be a {ty}")))?,
            ) {
                ("header", Value::Boolean(header)) => options.header = Some(header),
                ("null_value", Value::Text(text)) => options.null_value = text.to_string(),
                ("separator", Value::Text(text)) if &*text == "\\t" => {
                    options.separator = Some(b'\t')
                }
                ("separator", Value::Text(text)) if text.len() == 1 => {
                    options.separator = text.bytes().next()
                }
                ("skip_lines", Value::Integer(count @ 0..)) => {
                    options.skip_lines = Some(count as usize)
                }
                ("separator", _) => return Err(invalid("must be one ASCII character")),
                _ => return Err(invalid("can be neither NULL nor negative")),
            }
        }
        Ok(options)
    }
}
