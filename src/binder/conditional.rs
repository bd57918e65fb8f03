//! CASE, and the functions that are short for it.

use itertools::Itertools;
use sqlparser::ast;

use super::deferred::{Deferred, symbol_for};
use super::expr::compare;
use super::scope::Site;
use super::state::Binder;
use crate::error::Result;
use crate::functions::is_deterministic;
use crate::plan::{Comparison, Expr};

impl Binder<'_> {
    pub(super) fn case(
        &mut self,
        operand: Option<&ast::Expr>,
        branches: &[ast::CaseWhen],
        otherwise: Option<&ast::Expr>,
        site: Site<'_>,
    ) -> Result<Expr> {
        let whens = branches.iter().map(|branch| &branch.condition);
        let conditions: Vec<Expr> = match operand {
            None => {
                whens.map(|when| self.condition(when, site, "CASE WHEN clause")).try_collect()?
            }
            Some(operand) => {
                let values = [operand].into_iter().chain(whens);
                let mut values =
                    self.unified(values, site, "The CASE operand and its WHEN values")?;
                let operand = self.repeatable(values.remove(0));
                let matching = |value| Ok(self.copy(&operand)?.equals(value));
                values.into_iter().map(matching).collect::<Result<_>>()?
            }
        };
        let results = branches.iter().map(|branch| &branch.result).chain(otherwise);
        Ok(choose(conditions, self.unified(results, site, "All CASE results")?))
    }

    pub(super) fn if_function(
        &mut self,
        condition: &ast::Expr,
        results: &[&ast::Expr],
        site: Site<'_>,
    ) -> Result<Expr> {
        let condition = self.condition(condition, site, "IF condition")?;
        Ok(choose(
            vec![condition],
            self.unified(results.iter().copied(), site, "The results of IF")?,
        ))
    }

    pub(super) fn nullif(&mut self, value: Expr, other: Expr) -> Result<Expr> {
        let value = self.repeatable(value);
        let equal =
            compare(self.copy(&value)?, Comparison::Equal, other).map_err(|mut error| {
                error.message = format!("Types are not comparable with NULLIF. {}", error.message);
                error
            })?;
        Ok(Expr::if_else(equal, Expr::null(value.ty()), value))
    }

    /// An expression that has one value per row, however often it is copied.
    fn repeatable(&mut self, value: Expr) -> Expr {
        if is_deterministic(&value) {
            return value;
        }
        self.defer(symbol_for(&value), Deferred::Value(value))
    }
}

/// `results` has one for each condition, and perhaps one more for ELSE.
fn choose(conditions: Vec<Expr>, results: Vec<Expr>) -> Expr {
    let null = Expr::null(results[0].ty());
    let mut results = results.into_iter();
    let branches = conditions.into_iter().zip(&mut results).collect();
    Expr::Case { branches, otherwise: Box::new(results.next().unwrap_or(null)) }
}
