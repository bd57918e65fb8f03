//! CALL: `system.drop_stats` and `system.set_stats`.

use sqlparser::ast;

use super::Session;
use crate::backend::Sink;
use crate::binder::bind_constant;
use crate::catalog::StatisticsEdit;
use crate::error::{Error, ErrorKind, Result};
use crate::plan::{TableName, Type, Value};
use crate::sql::{Argument, Name};

/// In the order of positional arguments. `drop_stats` takes the first two.
const PARAMETERS: [&str; 9] = [
    "schema_name",
    "table_name",
    "row_count",
    "column_name",
    "distinct_values_count",
    "nulls_fraction",
    "data_size",
    "low_value",
    "high_value",
];

/// A call's arguments, each with its parameter's name.
struct Arguments<'a> {
    session: &'a Session,
    given: Vec<(&'static str, &'a ast::Expr)>,
}

impl Session {
    pub(super) fn call(
        &mut self,
        name: &Name,
        arguments: &[Argument],
        sink: &mut dyn Sink,
    ) -> Result<()> {
        let procedure = self.table_name(name)?;
        let (sets, parameters) = match (procedure.schema.as_str(), procedure.table.as_str()) {
            ("system", "drop_stats") => (false, &PARAMETERS[..2]),
            ("system", "set_stats") => (true, &PARAMETERS[..]),
            _ => {
                return Err(ErrorKind::ProcedureNotFound
                    .because(format!("Procedure not registered: {}", name.dotted()))
                    .suggest(&name.dotted(), ["system.drop_stats", "system.set_stats"])
                    .at(name.position));
            }
        };
        let arguments = Arguments::new(self, parameters, arguments)?;
        let table = TableName {
            catalog: procedure.catalog,
            schema: arguments.required_name("schema_name")?,
            table: arguments.required_name("table_name")?,
        };
        let edit = sets.then(|| arguments.statistics_edit()).transpose()?;
        self.noticing_new_plan(sink, |session| match edit {
            Some(edit) => session.catalog.set_stats(&table, edit),
            None => session.catalog.drop_stats(&table),
        })
    }
}

impl<'a> Arguments<'a> {
    fn new(
        session: &'a Session,
        parameters: &[&'static str],
        arguments: &'a [Argument],
    ) -> Result<Self> {
        if arguments.iter().any(|a| a.name.is_some() != arguments[0].name.is_some()) {
            return Err(invalid("Named and positional arguments cannot be mixed"));
        }
        let mut given = Vec::new();
        for (index, Argument { name, value }) in arguments.iter().enumerate() {
            let parameter = match name {
                None => parameters.get(index).ok_or(invalid("Too many arguments for procedure"))?,
                Some(name) => {
                    let typed = name.dotted();
                    parameters.iter().find(|parameter| **parameter == typed).ok_or_else(|| {
                        let error = invalid(format!("Unknown argument name: {typed}"));
                        error.suggest(&typed, parameters).at(name.position)
                    })?
                }
            };
            if given.iter().any(|(earlier, _)| earlier == parameter) {
                return Err(invalid(format!("Duplicate procedure argument: {parameter}")));
            }
            given.push((*parameter, value));
        }
        Ok(Self { session, given })
    }

    fn statistics_edit(&self) -> Result<StatisticsEdit> {
        Ok(StatisticsEdit {
            row_count: self.number("row_count")?,
            column: self.name("column_name")?,
            distinct_values_count: self.number("distinct_values_count")?,
            nulls_fraction: self.number("nulls_fraction")?,
            data_size: self.number("data_size")?,
            low_value: self.printed("low_value")?,
            high_value: self.printed("high_value")?,
        })
    }

    fn expression(&self, parameter: &str) -> Option<&ast::Expr> {
        self.given.iter().find(|(name, _)| *name == parameter).map(|(_, value)| *value)
    }

    /// NULL for an argument that is left out.
    fn value(&self, parameter: &str, ty: &Type) -> Result<Value> {
        let Some(expr) = self.expression(parameter) else { return Ok(Value::Null) };
        self.session.constant(expr, ty).map_err(|error| {
            let message = format!("Invalid {parameter}: {}", error.message());
            Error { kind: ErrorKind::InvalidProcedureArgument, message, ..error }
        })
    }

    fn number(&self, parameter: &str) -> Result<Option<f64>> {
        Ok(self.value(parameter, &Type::Double)?.position(&Type::Double))
    }

    fn name(&self, parameter: &str) -> Result<Option<String>> {
        Ok(match self.value(parameter, &Type::VARCHAR)? {
            Value::Text(name) => Some(name.to_lowercase()),
            _ => None,
        })
    }

    fn required_name(&self, parameter: &str) -> Result<String> {
        let missing = || invalid(format!("Required procedure argument '{parameter}' is missing"));
        self.name(parameter)?.ok_or_else(missing)
    }

    /// A value of any type, as SHOW STATS would print it.
    fn printed(&self, parameter: &str) -> Result<Option<String>> {
        let Some(expr) = self.expression(parameter) else { return Ok(None) };
        let (value, ty) = bind_constant(expr, self.session.binder())?;
        Ok((!value.is_null()).then(|| value.to_text(&ty)))
    }
}

fn invalid(message: impl Into<String>) -> Error {
    ErrorKind::InvalidArguments.because(message)
}
