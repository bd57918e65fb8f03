//! The functions that have a syntax of their own, or that no signature describes.

use chrono::Datelike;
use sqlparser::ast::{self, CastKind, TrimWhereField};

use super::call::scalar_call;
use super::coerce::coerce;
use super::literal::{plain_count, varchar};
use super::refuse::foreign;
use super::scope::Site;
use super::state::Binder;
use super::types::{bind_type, time_digits, timestamp_digits};
use crate::error::{ErrorKind, Result};
use crate::functions::can_cast;
use crate::plan::{Expr, Type, Value};
use crate::sql::start_of;

#[derive(Clone, Copy, strum::EnumString, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub(super) enum SpecialForm {
    If,
    Nullif,
    Coalesce,
    Try,
    Typeof,
    Now,
    CurrentDate,
    CurrentTimestamp,
    Localtimestamp,
    CurrentCatalog,
    CurrentSchema,
    CurrentTime,
    Localtime,
    CurrentUser,
}

impl Binder<'_> {
    /// `args` is none where the name has no parentheses after it.
    pub(super) fn special_form(
        &mut self,
        form: SpecialForm,
        args: Option<&[&ast::Expr]>,
        site: Site<'_>,
    ) -> Result<Expr> {
        use SpecialForm as Form;
        match (form, args) {
            (Form::If, Some([condition, results @ ..])) if matches!(results.len(), 1 | 2) => {
                self.if_function(condition, results, site)
            }
            (Form::Nullif, Some([value, other])) => {
                let (value, other) = (self.expr(value, site)?, self.expr(other, site)?);
                self.nullif(value, other)
            }
            (Form::Coalesce, Some(values @ [_, _, ..])) => Ok(Expr::Coalesce(self.unified(
                values.iter().copied(),
                site,
                "All COALESCE operands",
            )?)),
            (Form::Try, Some([value])) => Ok(Expr::Try(Box::new(self.expr(value, site)?))),
            (Form::Typeof, Some([value])) => Ok(varchar(&self.expr(value, site)?.ty().to_string())),
            (Form::CurrentCatalog, None) => Ok(varchar(&self.session.catalog)),
            (Form::CurrentSchema, None) => Ok(varchar(&self.session.schema)),
            (Form::CurrentDate, None) => {
                let days =
                    self.now.num_days_from_ce() - chrono::DateTime::UNIX_EPOCH.num_days_from_ce();
                Ok(Expr::Literal(Value::Integer(days.into()), Type::Date))
            }
            (Form::Now, Some([])) | (Form::CurrentTimestamp, None) => {
                self.clock(3, Type::TimestampTz)
            }
            (Form::Localtimestamp, None) => self.clock(3, Type::Timestamp),
            (Form::CurrentTimestamp, Some([digits])) => {
                self.clock(plain_count(digits)?, Type::TimestampTz)
            }
            (Form::Localtimestamp, Some([digits])) => {
                self.clock(plain_count(digits)?, Type::Timestamp)
            }
            (Form::CurrentTime | Form::Localtime, None | Some([_])) => {
                let digits = time_digits(args.map_or(Ok(3), |args| plain_count(args[0]))?)?;
                let ty = if let Form::Localtime = form { Type::Time } else { Type::TimeTz };
                Ok(self.clock(digits.min(6).into(), Type::Timestamp)?.cast(&ty(digits)))
            }
            (Form::CurrentUser, None) => Ok(varchar("joinlab")),
            (Form::Now | Form::Typeof, _) => Err(ErrorKind::FunctionNotFound
                .because(format!("Unexpected parameters for function {form}"))),
            (
                Form::CurrentDate | Form::CurrentCatalog | Form::CurrentSchema | Form::CurrentUser,
                _,
            ) => Err(ErrorKind::SyntaxError.because(format!("{form} takes no parentheses"))),
            _ => Err(ErrorKind::SyntaxError
                .because(format!("Invalid number of arguments for '{form}' function"))),
        }
    }

    /// The statement's start.
    fn clock(&self, digits: u64, ty: fn(u8) -> Type) -> Result<Expr> {
        let digits = timestamp_digits(digits)?;
        let step = 10_i64.pow(u32::from(6 - digits));
        Ok(Expr::Literal(Value::Integer(self.now.timestamp_micros() / step * step), ty(digits)))
    }

    pub(super) fn special_syntax(&mut self, expr: &ast::Expr, site: Site<'_>) -> Result<Expr> {
        match expr {
            ast::Expr::Cast { kind, expr, data_type, format: None } => {
                cast(self.expr(expr, site)?, data_type, *kind == CastKind::TryCast)
            }
            ast::Expr::Extract { field, expr, syntax: _ } => {
                let function = extractor(&field.to_string())?;
                extract(function, self.expr(expr, site)?).map_err(|error| error.at(start_of(expr)))
            }
            ast::Expr::Position { expr, r#in } => {
                scalar_call("strpos", self.exprs([&**r#in, expr], site)?)
            }
            ast::Expr::Substring {
                expr,
                substring_from,
                substring_for,
                special: _,
                shorthand: _,
            } => {
                if substring_from.is_none() && substring_for.is_some() {
                    return Err(foreign("SUBSTRING with FOR but no FROM"));
                }
                let args = [Some(&**expr), substring_from.as_deref(), substring_for.as_deref()];
                scalar_call("substring", self.exprs(args.into_iter().flatten(), site)?)
            }
            ast::Expr::Trim { trim_where, trim_what, expr, trim_characters: None } => {
                let function = match trim_where {
                    Some(TrimWhereField::Leading) => "ltrim",
                    Some(TrimWhereField::Trailing) => "rtrim",
                    Some(TrimWhereField::Both) | None => "trim",
                };
                let args = [&**expr].into_iter().chain(trim_what.as_deref());
                scalar_call(function, self.exprs(args, site)?)
            }
            ast::Expr::AtTimeZone { timestamp, time_zone } => {
                let args = self.exprs([&**timestamp, time_zone], site)?;
                match args[0].ty() {
                    Type::Timestamp(_) | Type::TimestampTz(_) | Type::Time(_) | Type::TimeTz(_) => {
                        scalar_call("at_timezone", args)
                    }
                    other => Err(ErrorKind::TypeMismatch.because(format!(
                        "Type of value must be a time or timestamp with or without time zone (actual {other})"
                    ))),
                }
            }
            other => Err(foreign(format!("expression like {}", other.to_string().trim()))),
        }
    }
}

fn cast(value: Expr, target: &ast::DataType, safe: bool) -> Result<Expr> {
    let ty = bind_type(target).map_err(|mut error| {
        // Trino's name for an unknown type differs between CAST and a column definition.
        if error.kind == ErrorKind::TypeNotFound {
            error.kind = ErrorKind::TypeMismatch;
        }
        error
    })?;
    let from = value.ty();
    if from == ty || from == Type::Unknown {
        return Ok(coerce(value, &ty));
    }
    if !can_cast(&from, &ty) {
        return Err(ErrorKind::TypeMismatch.because(format!("Cannot cast {from} to {ty}")));
    }
    Ok(Expr::Cast { value: Box::new(value), ty, safe })
}

/// The function that gives a field of EXTRACT.
fn extractor(field: &str) -> Result<&'static str> {
    Ok(match field.to_uppercase().as_str() {
        "YEAR" => "year",
        "QUARTER" => "quarter",
        "MONTH" => "month",
        "WEEK" => "week",
        "DAY" | "DAY_OF_MONTH" => "day",
        "DOW" | "DAY_OF_WEEK" => "day_of_week",
        "DOY" | "DAY_OF_YEAR" => "day_of_year",
        "YOW" | "YEAR_OF_WEEK" => "year_of_week",
        "HOUR" => "hour",
        "MINUTE" => "minute",
        "SECOND" => "second",
        "TIMEZONE_HOUR" => "timezone_hour",
        "TIMEZONE_MINUTE" => "timezone_minute",
        _ => return Err(ErrorKind::SyntaxError.because(format!("Invalid EXTRACT field: {field}"))),
    })
}

fn extract(function: &str, value: Expr) -> Result<Expr> {
    let ty = value.ty();
    // `hour(date)` resolves by coercion, but EXTRACT does not coerce.
    let is_time_of_date = ty == Type::Date && matches!(function, "hour" | "minute" | "second");
    let call = scalar_call(function, vec![value]).ok();
    call.filter(|_| !is_time_of_date && ty != Type::Unknown).ok_or_else(|| {
        let message = format!("Cannot extract {} from {ty}", function.to_uppercase());
        ErrorKind::TypeMismatch.because(message)
    })
}
