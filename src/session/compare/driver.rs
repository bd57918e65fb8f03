//! The runs and the rows of COMPARE, which are the same for the simulation and for a real server.

use std::time::Duration;

use sqlparser::ast;

use crate::backend::{Header, Sink};
use crate::error::{ErrorKind, Result};
use crate::plan::{Column, Type, Value};
use crate::properties::JoinDistributionType;
use crate::sql::{Name, Sweep};

/// The settings that COMPARE tries: the session's own, or a copy for each value of a swept property.
pub struct Variants<S> {
    swept: Option<Column>,
    settings: Vec<(Option<Value>, S)>,
}

impl<S: Clone> Variants<S> {
    /// `set` gives the property a value in a copy of the settings, and returns that value and its
    /// type. So every value is checked before anything runs.
    pub fn new(
        own: &S,
        sweep: Option<&Sweep>,
        mut set: impl FnMut(&mut S, &Name, &ast::Expr) -> Result<(Value, Type)>,
    ) -> Result<Self> {
        let Some(Sweep { property, values }) = sweep else {
            return Ok(Self { swept: None, settings: vec![(None, own.clone())] });
        };
        if property.dotted() == "join_distribution_type" {
            let message = "COMPARE tries every join_distribution_type already. Leave out the \
                           list, or sweep another property";
            return Err(ErrorKind::InvalidSessionProperty.because(message).at(property.position));
        }
        let mut variants = Self { swept: None, settings: Vec::new() };
        for expr in values {
            let mut settings = own.clone();
            let (value, ty) = set(&mut settings, property, expr)?;
            variants.swept = Some(Column { name: property.dotted(), ty });
            variants.settings.push((Some(value), settings));
        }
        Ok(variants)
    }

    /// Measures the query under each variant and distribution, and gives the rows to `sink`.
    pub fn compare(
        self,
        sink: &mut dyn Sink,
        mut measure: impl FnMut(&S, JoinDistributionType) -> Result<Measurement>,
    ) -> Result<()> {
        let mut rows = Vec::new();
        for (value, settings) in &self.settings {
            for distribution in JoinDistributionType::COMPARED {
                rows.push(measure(settings, distribution)?.row(value.clone(), distribution));
            }
        }
        sink.table(header(self.swept), &rows)
    }

    /// The swept property's name, and its values as they are written without quotes.
    pub(super) fn sweep(&self) -> Option<(String, Vec<String>)> {
        let Column { name, ty } = self.swept.as_ref()?;
        let values = self.settings.iter().filter_map(|(value, _)| value.as_ref());
        Some((name.clone(), values.map(|value| value.to_text(ty)).collect()))
    }
}

/// One run of the compared query. A figure that is not known is `None`.
#[derive(Clone, Debug, Default)]
pub struct Measurement {
    /// A phrase for each join that was planned.
    pub joins: Vec<String>,
    /// The name of the error that ended the run.
    pub failure: Option<String>,
    pub rows: Option<u64>,
    pub network_bytes: Option<u64>,
    pub peak_worker_bytes: Option<u64>,
    pub total_memory_bytes: Option<u64>,
    pub skew: Option<f64>,
    pub wall: Option<Duration>,
    pub peak_with_buffers_bytes: Option<u64>,
}

/// `swept` is the column of the swept property, if there is one.
fn header(swept: Option<Column>) -> Header {
    let first_size = usize::from(swept.is_some()) + 4;
    let measured = [
        ("join_distribution_type", Type::VARCHAR),
        ("joins", Type::VARCHAR),
        ("status", Type::VARCHAR),
        ("rows", Type::BigInt),
        ("network_bytes", Type::BigInt),
        ("peak_worker_bytes", Type::BigInt),
        ("total_memory_bytes", Type::BigInt),
        ("skew", Type::Double),
        ("wall_ms", Type::BigInt),
        ("peak_with_buffers_bytes", Type::BigInt),
    ];
    let measured = measured.map(|(name, ty)| Column { name: name.to_owned(), ty });
    Header {
        columns: swept.into_iter().chain(measured).collect(),
        sizes: [0, 1, 2, 5].map(|offset| first_size + offset).into(),
        may_fold: true,
    }
}

impl Measurement {
    /// A row under [`header`].
    fn row(&self, swept: Option<Value>, distribution: JoinDistributionType) -> Vec<Value> {
        let count = |count: Option<u64>| count.map_or(Value::Null, |n| Value::Integer(n as i64));
        let measured = [
            Value::Text(distribution.to_string().into()),
            Value::Text(self.joins.join("\n").into()),
            Value::Text(self.failure.as_deref().unwrap_or("OK").into()),
            count(self.rows),
            count(self.network_bytes),
            count(self.peak_worker_bytes),
            count(self.total_memory_bytes),
            self.skew.map_or(Value::Null, |skew| Value::Float((skew * 100.0).round() / 100.0)),
            count(self.wall.map(|wall| wall.as_millis() as u64)),
            count(self.peak_with_buffers_bytes),
        ];
        swept.into_iter().chain(measured).collect()
    }
}
