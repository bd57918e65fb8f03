//! What is known of a table without reading it.

use super::Type;

/// Unknown figures are NaN.
#[derive(Clone, Debug)]
pub struct TableStatistics {
    pub rows: f64,
    /// One for each of the table's columns.
    pub columns: Vec<ColumnStatistics>,
}

#[derive(Clone, Copy, Debug)]
pub struct ColumnStatistics {
    pub distinct: f64,
    pub null_fraction: f64,
    /// The total length of a column of variable width.
    pub data_size: f64,
    /// The least and greatest value, by `Value::position`.
    pub range: Option<(f64, f64)>,
}

impl ColumnStatistics {
    pub const UNKNOWN: Self =
        Self { distinct: f64::NAN, null_fraction: f64::NAN, data_size: f64::NAN, range: None };
}

impl TableStatistics {
    pub fn unknown(columns: usize) -> Self {
        Self { rows: f64::NAN, columns: vec![ColumnStatistics::UNKNOWN; columns] }
    }

    /// The same for a table of another length, whose values are as long as before.
    pub fn with_rows(&self, rows: f64) -> Self {
        let resize = |column: &ColumnStatistics| match self.rows {
            0.0 if rows == 0.0 => *column,
            // An empty table says nothing about the values that it will hold.
            0.0 => ColumnStatistics::UNKNOWN,
            old if old.is_nan() => *column,
            old => ColumnStatistics { data_size: column.data_size * (rows / old), ..*column },
        };
        Self { rows, columns: self.columns.iter().map(resize).collect() }
    }
}

/// Whether statistics give a least and a greatest value for this type.
pub fn has_range(ty: &Type) -> bool {
    ty.is_numeric() || matches!(ty, Type::Date | Type::Timestamp(_) | Type::TimestampTz(_))
}
