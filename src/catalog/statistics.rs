//! Changing a table's statistics by hand.

use crate::error::{ErrorKind, Result};
use crate::functions::parse_value;
use crate::plan::{Column, ColumnStatistics, TableStatistics, has_range};

/// Figures to replace, under the names that SHOW STATS prints them with.
#[derive(Clone, Debug, Default)]
pub struct StatisticsEdit {
    pub row_count: Option<f64>,
    /// The column that the remaining figures are for.
    pub column: Option<String>,
    pub distinct_values_count: Option<f64>,
    pub nulls_fraction: Option<f64>,
    pub data_size: Option<f64>,
    pub low_value: Option<String>,
    pub high_value: Option<String>,
}

impl StatisticsEdit {
    /// `column` is the one that `self.column` names, with its position.
    pub fn apply(
        &self,
        statistics: &TableStatistics,
        column: Option<(usize, &Column)>,
    ) -> Result<TableStatistics> {
        let mut statistics = match within("row_count", self.row_count, f64::MAX)? {
            Some(rows) => statistics.with_rows(rows),
            None => statistics.clone(),
        };
        let has_column_figures = self.low_value.is_some()
            || self.high_value.is_some()
            || self.distinct_values_count.or(self.nulls_fraction).or(self.data_size).is_some();
        match column {
            Some((position, column)) if has_column_figures => {
                self.apply_to_column(&mut statistics.columns[position], column)?;
            }
            Some((_, column)) => {
                return invalid(format!("No figure is given for '{}'", column.name));
            }
            None if has_column_figures => {
                return invalid("A column's figures need its name".into());
            }
            None if self.row_count.is_none() => return invalid("No figure is given".into()),
            None => {}
        }
        Ok(statistics)
    }

    fn apply_to_column(&self, figures: &mut ColumnStatistics, column: &Column) -> Result<()> {
        let Column { name, ty } = column;
        let distinct = within("distinct_values_count", self.distinct_values_count, f64::MAX)?;
        figures.distinct = distinct.unwrap_or(figures.distinct);
        let null_fraction = within("nulls_fraction", self.nulls_fraction, 1.0)?;
        figures.null_fraction = null_fraction.unwrap_or(figures.null_fraction);
        if let Some(data_size) = within("data_size", self.data_size, f64::MAX)? {
            if ty.fixed_width().is_some() {
                return invalid(format!("'{name}' has no data_size: {ty} is of fixed width"));
            }
            figures.data_size = data_size;
        }
        if self.low_value.is_none() && self.high_value.is_none() {
            return Ok(());
        }
        if !has_range(ty) {
            return invalid(format!("'{name}' has no low_value or high_value: it is a {ty}"));
        }
        let bound = |text: &Option<String>, otherwise: f64| match text {
            None => Ok(otherwise),
            Some(text) => match parse_value(text, ty).ok().and_then(|value| value.position(ty)) {
                Some(position) if !position.is_nan() => Ok(position),
                _ => invalid(format!("'{text}' is no bound for '{name}', whose type is {ty}")),
            },
        };
        let (low, high) = figures.range.unwrap_or((f64::NEG_INFINITY, f64::INFINITY));
        let (low, high) = (bound(&self.low_value, low)?, bound(&self.high_value, high)?);
        if low > high {
            return invalid(format!("The low_value of '{name}' would be above its high_value"));
        }
        figures.range = Some((low, high));
        Ok(())
    }
}

fn within(name: &str, figure: Option<f64>, greatest: f64) -> Result<Option<f64>> {
    match figure {
        Some(figure) if !(0.0..=greatest).contains(&figure) => {
            let rule = if greatest == 1.0 { "between 0 and 1" } else { "finite and at least 0" };
            invalid(format!("{name} must be {rule}: {figure}"))
        }
        _ => Ok(figure),
    }
}

fn invalid<T>(message: String) -> Result<T> {
    Err(ErrorKind::InvalidProcedureArgument.because(message))
}
