//! TABLESAMPLE.

use sqlparser::ast::{self, TableSampleKind, TableSampleMethod};

use super::call::scalar_call;
use super::refuse::foreign;
use super::scope::{Relation, Scope, Site};
use super::state::Binder;
use crate::error::{ErrorKind, Result};
use crate::functions::{SAMPLE, evaluate_constant};
use crate::plan::{Comparison, Expr, Type, Value};
use crate::sql::start_of;

impl Binder<'_> {
    /// BERNOULLI is a filter in Trino too. SYSTEM takes or leaves whole splits there, and rows here.
    pub(super) fn sampled(
        &mut self,
        relation: Relation,
        sample: Option<&TableSampleKind>,
    ) -> Result<Relation> {
        let Some(sample) = sample else { return Ok(relation) };
        let (TableSampleKind::AfterTableAlias(sample) | TableSampleKind::BeforeTableAlias(sample)) =
            sample;
        let ast::TableSample {
            modifier: _,
            name: Some(method @ (TableSampleMethod::Bernoulli | TableSampleMethod::System)),
            quantity: Some(ast::TableSampleQuantity { parenthesized: true, value, unit: None }),
            seed: None,
            bucket: None,
            offset: None,
        } = &**sample
        else {
            return Err(foreign("TABLESAMPLE but BERNOULLI (percentage) and SYSTEM (percentage)"));
        };
        let share = self.percentage(value).map_err(|error| error.at(start_of(value)))? / 100.0;
        let literal = Expr::Literal(Value::Float(share), Type::Double);
        let is_taken = match method {
            _ if share == 1.0 => return Ok(relation),
            _ if share == 0.0 => Expr::FALSE,
            TableSampleMethod::System => scalar_call(SAMPLE, vec![literal])?,
            _ => scalar_call("random", Vec::new())?.compare(Comparison::Less, literal),
        };
        Ok(Relation { plan: relation.plan.filter(is_taken), ..relation })
    }

    fn percentage(&mut self, written: &ast::Expr) -> Result<f64> {
        let (kind, problem) = match self.expr(written, Site::scalar(&Scope::EMPTY, "TABLESAMPLE")) {
            Err(error) if error.kind != ErrorKind::ColumnNotFound => return Err(error),
            Ok(value) if !value.ty().is_numeric() && value.ty() != Type::Unknown => {
                (ErrorKind::TypeMismatch, "must be a number")
            }
            Ok(value) if value.uses_no_symbol() => {
                match evaluate_constant(&value.cast(&Type::Double))? {
                    Value::Float(percentage @ 0.0..=100.0) => return Ok(percentage),
                    Value::Null => (ErrorKind::InvalidArguments, "cannot be NULL"),
                    _ => (ErrorKind::NumericValueOutOfRange, "must be from 0 to 100"),
                }
            }
            _ => (ErrorKind::ExpressionNotConstant, "must be a constant"),
        };
        Err(kind.because(format!("Sample percentage {problem}")))
    }
}
