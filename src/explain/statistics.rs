//! SHOW STATS.

use super::Explainer;
use crate::cost::Estimator;
use crate::plan::{Column, Operator, Type, Value};

const COLUMNS: [(&str, Type); 7] = [
    ("column_name", Type::VARCHAR),
    ("data_size", Type::Double),
    ("distinct_values_count", Type::Double),
    ("nulls_fraction", Type::Double),
    ("row_count", Type::Double),
    ("low_value", Type::VARCHAR),
    ("high_value", Type::VARCHAR),
];

impl Explainer<'_> {
    /// The table that SHOW STATS prints for the plan's output: a row per column, then the count.
    pub fn statistics(self) -> (Vec<Column>, Vec<Vec<Value>>) {
        let Operator::Output { names, symbols } = &self.plan.operator else {
            unreachable!("the root of an optimized plan is its output")
        };
        let estimate = Estimator::new(self.properties).estimate(self.plan);
        let rows = names.iter().zip(symbols).map(|(name, symbol)| {
            let column = estimate.column(symbol);
            vec![
                Value::Text(name.as_str().into()),
                figure(column.length * estimate.rows * column.value_fraction()),
                figure(column.distinct()),
                figure(column.null_fraction),
                Value::Null,
                bound(column.range.low, symbol.ty()),
                bound(column.range.high, symbol.ty()),
            ]
        });
        let count = COLUMNS.map(|(name, _)| match name {
            "row_count" => figure(estimate.rows),
            _ => Value::Null,
        });
        let columns = COLUMNS.map(|(name, ty)| Column { name: name.to_owned(), ty });
        (columns.into(), rows.chain([count.into()]).collect())
    }
}

fn figure(figure: f64) -> Value {
    if figure.is_finite() { Value::Float(figure) } else { Value::Null }
}

/// The value at a position, as text.
pub(super) fn bound(position: f64, ty: &Type) -> Value {
    let whole = Value::Integer((position + 0.5).floor() as i64);
    let text = match ty {
        _ if !position.is_finite() => return Value::Null,
        Type::Boolean => (position != 0.0).to_string(),
        Type::Real => Value::Float(f64::from(position as f32)).to_text(ty),
        Type::Double | Type::Decimal { .. } => Value::Float(position).to_text(&Type::Double),
        Type::Date | Type::Timestamp(_) | Type::TimestampTz(_) => whole.to_text(ty),
        _ if ty.is_integer() => whole.to_text(&Type::BigInt),
        _ => return Value::Null,
    };
    Value::Text(text.into())
}
