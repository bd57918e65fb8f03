//! The runs of COMPARE and FORECAST, which are the same for the simulation and for a real server.

use sqlparser::ast;

use super::Measurement;
use crate::backend::Sink;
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
            let message = "Every join_distribution_type is tried already. Leave out the list, or \
                           sweep another property";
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
                let measurement = measure(settings, distribution)?;
                sink.measured(measurement.named(distribution));
                rows.push(measurement.row(value.clone(), distribution));
            }
        }
        sink.table(Measurement::header(self.swept, &rows), &rows)
    }

    /// The swept property's name, and its values as they are written without quotes.
    pub(super) fn sweep(&self) -> Option<(String, Vec<String>)> {
        let Column { name, ty } = self.swept.as_ref()?;
        let values = self.settings.iter().filter_map(|(value, _)| value.as_ref());
        Some((name.clone(), values.map(|value| value.to_text(ty)).collect()))
    }
}
