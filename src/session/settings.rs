//! SET SESSION, RESET SESSION and USE.

use itertools::Itertools;
use sqlparser::ast;

use super::Session;
use crate::backend::Sink;
use crate::binder::bind_constant;
use crate::error::{Error, ErrorKind, Result};
use crate::functions::{common_type, evaluate_constant};
use crate::plan::{Expr, Type, Value};
use crate::properties::Declaration;
use crate::sql::{Argument, Name, bare, start_of};

impl Session {
    pub(super) fn set_property(
        &mut self,
        name: &Name,
        value: &ast::Expr,
        sink: &mut dyn Sink,
    ) -> Result<()> {
        let declared = self.declaration(name)?;
        self.property_value(declared, value)
            .and_then(|value| self.properties.set(declared.name, &value.to_text(&declared.ty)))
            .map_err(|error| error.at(start_of(value)))?;
        declared.notice().inspect(|text| sink.notice(text));
        Ok(())
    }

    /// Does `work` under the properties of a WITH SESSION.
    pub(super) fn under<T>(
        &mut self,
        settings: &[Argument],
        sink: &mut dyn Sink,
        work: impl FnOnce(&mut Self, &mut dyn Sink) -> Result<T>,
    ) -> Result<T> {
        if settings.is_empty() {
            return work(self, sink);
        }
        let mut named = settings.iter().filter_map(|it| Some((it.name.as_ref()?, &it.value)));
        if let Some((name, _)) = named.clone().duplicates_by(|it| it.0.dotted()).next() {
            let message = format!("Session property {} already set", name.dotted());
            return Err(ErrorKind::InvalidSessionProperty.because(message).at(name.position));
        }
        let before = self.properties.clone();
        let outcome = named.try_for_each(|(name, value)| self.set_property(name, value, sink));
        let outcome = outcome.and_then(|()| work(self, sink));
        self.properties = before;
        outcome
    }

    pub(super) fn reset_property(&mut self, name: &Name) -> Result<()> {
        self.properties.reset(self.declaration(name)?.name)
    }

    pub(super) fn use_schema(&mut self, name: &Name) -> Result<()> {
        let namespace = self.namespace.qualify_schema(&name.parts)?;
        if let Err(Error { kind, mut message, .. }) = self.catalog.check_schema(&namespace) {
            if self.catalog.catalogs().contains(&name.dotted()) {
                message += &format!(". To use that catalog, write USE {}.SCHEMA", name.dotted());
            }
            let kind = if kind == ErrorKind::CatalogNotFound { kind } else { ErrorKind::NotFound };
            return Err(kind.because(message).at(name.position));
        }
        self.namespace = namespace;
        Ok(())
    }

    pub(super) fn declaration(&self, name: &Name) -> Result<&'static Declaration> {
        let full_name = match name.parts.as_slice() {
            // A catalog that was made here has the properties of its connector.
            [catalog, property] if !Declaration::any_in(catalog) => {
                let connector = self.catalog.connector(catalog).map_err(|e| e.at(name.position))?;
                format!("{}.{property}", connector.name())
            }
            _ => name.dotted(),
        };
        Declaration::named(&full_name).map_err(|error| error.at(name.position))
    }

    /// The expression's value in the property's type.
    pub(super) fn property_value(&self, declared: &Declaration, expr: &ast::Expr) -> Result<Value> {
        let invalid = |cause: &str| {
            let message = format!("Unable to set session property '{}': {cause}", declared.name);
            ErrorKind::InvalidSessionProperty.because(message)
        };
        // Such as `= 100` where `= '100MB'` is meant. A bare name has the binder's own hint.
        let lacks_quotes = declared.ty.is_varchar() && matches!(bare(expr), ast::Expr::Value(_));
        let cause = match self.constant(expr, &declared.ty) {
            Ok(Value::Null) => "Session property value must not be null".to_owned(),
            Ok(value) => return Ok(value),
            Err(error) => error.message,
        };
        Err(match declared.default {
            _ if !lacks_quotes => invalid(&cause),
            "" => invalid(&format!("{cause}. Write the value in single quotes")),
            example => {
                invalid(&format!("{cause}. Write the value in single quotes, as in '{example}'"))
            }
        })
    }

    /// The value of a constant expression whose type coerces to `wanted`.
    pub(super) fn constant(&self, expr: &ast::Expr, wanted: &Type) -> Result<Value> {
        let (value, ty) = bind_constant(expr, self.binder())?;
        if common_type(&ty, wanted).as_ref() != Some(wanted) {
            let message = format!("Cannot cast type {ty} to {wanted}");
            return Err(ErrorKind::TypeMismatch.because(message));
        }
        evaluate_constant(&Expr::Literal(value, ty).cast(wanted))
    }
}
