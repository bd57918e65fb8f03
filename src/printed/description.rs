//! A table's columns and statistics from the rows of DESCRIBE and SHOW STATS.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::binder::bind_type;
use crate::catalog::{ColumnStatistics, TableStatistics, has_range};
use crate::error::{ErrorKind, Result};
use crate::functions::parse_value;
use crate::plan::{Column, Type};
use crate::sql::{expect_end, parser_for};

/// The columns of SHOW STATS.
pub const STATISTICS_HEADER: [&str; 7] = [
    "column_name",
    "data_size",
    "distinct_values_count",
    "nulls_fraction",
    "row_count",
    "low_value",
    "high_value",
];

pub struct TableDescription {
    pub columns: Vec<Column>,
    pub statistics: TableStatistics,
    /// What the user should know about how it was read.
    pub notes: Vec<String>,
}

/// A row of SHOW STATS. The one without a column has the row count.
#[derive(Clone, PartialEq)]
pub struct StatisticsRow {
    pub column: Option<String>,
    data_size: Option<f64>,
    distinct: Option<f64>,
    null_fraction: Option<f64>,
    pub rows: Option<f64>,
    bounds: [Option<String>; 2],
}

impl StatisticsRow {
    /// The cells are in the order of [`STATISTICS_HEADER`].
    pub fn new(cells: [Option<String>; 7]) -> Result<Self> {
        let number = |index: usize, greatest: f64| {
            let Some(text) = &cells[index] else { return Ok(None) };
            match text.parse::<f64>() {
                Ok(number) if number.is_nan() => Ok(None),
                Ok(number) if (0.0..=greatest).contains(&number) => Ok(Some(number)),
                Ok(_) => invalid(format!("{} is out of range: {text}", STATISTICS_HEADER[index])),
                Err(_) => invalid(format!(
                    "{} is '{text}', where Trino prints a number such as 1500000.0, 0.25 or 1.5E7",
                    STATISTICS_HEADER[index]
                )),
            }
        };
        let (data_size, distinct) = (number(1, f64::MAX)?, number(2, f64::MAX)?);
        let (null_fraction, rows) = (number(3, 1.0)?, number(4, f64::MAX)?);
        let [column, .., low, high] = cells;
        let column = column.map(|name| name.to_lowercase());
        Ok(Self { column, data_size, distinct, null_fraction, rows, bounds: [low, high] })
    }

    /// The column's type, as far as its figures show it. Only text has a size, and only numbers,
    /// dates and times have bounds.
    pub fn likely_type(&self) -> Type {
        let bounds = || self.bounds.iter().flatten();
        let Some(first) = bounds().next().filter(|_| self.data_size.is_none()) else {
            return Type::VARCHAR;
        };
        let clock = first.split(' ').nth(1).and_then(|clock| clock.split_once('.'));
        let digits = clock.map_or(0, |(_, fraction)| fraction.len().min(6) as u8);
        let moment = match first.split(' ').count() {
            ..=2 => Type::Timestamp(digits),
            _ => Type::TimestampTz(digits),
        };
        let fits = |ty: &Type| bounds().all(|bound| parse_value(bound, ty).is_ok());
        let types = [Type::BigInt, Type::Double, Type::Boolean, Type::Date, moment];
        types.into_iter().find(fits).unwrap_or(Type::VARCHAR)
    }

    fn figures(&self, Column { name, ty }: &Column) -> Result<ColumnStatistics> {
        let bound = |text: &Option<String>, otherwise| {
            let Some(text) = text else { return Ok(otherwise) };
            // A decimal's bounds are printed as doubles.
            let ty = if ty.is_numeric() { &Type::Double } else { ty };
            match parse_value(text, ty).ok().and_then(|value| value.position(ty)) {
                Some(position) if !position.is_nan() => Ok(position),
                _ => {
                    invalid(format!("'{text}' is not how Trino prints a bound of column '{name}'"))
                }
            }
        };
        let range = match &self.bounds {
            [low, high] if has_range(ty) && (low.is_some() || high.is_some()) => {
                Some((bound(low, f64::NEG_INFINITY)?, bound(high, f64::INFINITY)?))
            }
            _ => None,
        };
        if range.is_some_and(|(low, high)| low > high) {
            return invalid(format!("Column '{name}' has a low_value above its high_value"));
        }
        Ok(ColumnStatistics {
            distinct: self.distinct.unwrap_or(f64::NAN),
            null_fraction: self.null_fraction.unwrap_or(f64::NAN),
            data_size: self.data_size.unwrap_or(f64::NAN),
            range,
        })
    }
}

impl TableDescription {
    /// `described` has each column's name and type.
    pub fn new(described: &[(String, String)], rows: &[StatisticsRow]) -> Result<Self> {
        let row_count = rows.iter().find_map(|row| row.rows).unwrap_or(f64::NAN);
        let statistics = TableStatistics { rows: row_count, columns: Vec::new() };
        let mut table = Self { columns: Vec::new(), statistics, notes: Vec::new() };
        let rows: HashMap<_, _> = rows.iter().map(|row| (row.column.as_ref(), row)).collect();
        for (name, type_name) in described {
            let ty = parse_type(&in_trinos_words(type_name)).or_else(|| nearest_type(type_name));
            let column =
                Column { name: name.to_lowercase(), ty: ty.clone().unwrap_or(Type::VARCHAR) };
            let row = rows.get(&Some(&column.name));
            let figures = row.map_or(Ok(ColumnStatistics::UNKNOWN), |row| row.figures(&column))?;
            if ty.is_none() {
                table.notes.push(format!(
                    "joinlab has no type {type_name}, so '{name}' is planned as a varchar of its size"
                ));
            }
            table.columns.push(column);
            table.statistics.columns.push(figures);
        }
        Ok(table)
    }
}

/// `None` for a type that we do not have.
pub fn parse_type(text: &str) -> Option<Type> {
    let mut parser = parser_for(text).ok()?;
    let ty = parser.parse_data_type().ok()?;
    expect_end(&mut parser).ok()?;
    bind_type(&ty).ok()
}

/// Respells Hive's type names, such as `array<struct<id:int,tag:string>>`.
fn in_trinos_words(type_name: &str) -> String {
    static PARTS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#""[^"]*"|`?(\w+)`?\s*:|\w+\s+\w+|\w+|[<>]"#).expect("the pattern is valid")
    });
    let respell = |found: &Captures<'_>| match (found.get(1), &found[0].to_lowercase()[..]) {
        (Some(field), _) => format!("\"{}\" ", field.as_str()),
        (_, "string") => "varchar".to_owned(),
        (_, "float") => "real".to_owned(),
        (_, "binary") => "varbinary".to_owned(),
        (_, "long") => "bigint".to_owned(),
        (_, "struct") => "row".to_owned(),
        (_, "<") => "(".to_owned(),
        (_, ">") => ")".to_owned(),
        _ => found[0].to_owned(),
    };
    PARTS.replace_all(type_name, respell).into_owned()
}

/// The word before a type's parameters.
pub fn base_of_type(type_name: &str) -> String {
    type_name.split(['(', ' ', '<']).take(1).collect::<String>().to_lowercase()
}

/// For a timestamp that is more precise than ours.
fn nearest_type(type_name: &str) -> Option<Type> {
    let has_zone = type_name.to_lowercase().ends_with("with time zone");
    (base_of_type(type_name) == "timestamp").then_some(if has_zone {
        Type::TimestampTz(6)
    } else {
        Type::Timestamp(6)
    })
}

pub fn invalid<T>(message: String) -> Result<T> {
    Err(ErrorKind::InvalidArguments.because(message))
}
