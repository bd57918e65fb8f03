//! CASE, and the functions that are short for it.

use itertools::Itertools;
use sqlparser::ast;

use super::coerce::{coerce, expect_type, supertype, unify};
use super::deferred::Deferred;
use super::expr::compare;
use super::scope::Site;
use super::state::Binder;
use crate::error::{ErrorKind, Result};
use crate::functions::is_deterministic;
use crate::plan::{Comparison, Expr, Type};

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
            None => whens.map(|when| self.condition(when, site, "CASE WHEN clause")).try_collect()?,
            Some(operand) => {
                let values = self.exprs([operand].into_iter().chain(whens), site)?;
                let mut values = unify(values, "The CASE operand and its WHEN values")?;
                let operand = self.repeatable(values.remove(0));
                let matching = |value| Ok(self.copy(&operand)?.equals(value));
                values.into_iter().map(matching).collect::<Result<_>>()?
            }
        };
        let results = self.exprs(branches.iter().map(|branch| &branch.result).chain(otherwise), site)?;
        choose(conditions, results, "All CASE results")
    }

    pub(super) fn nullif(&mut self, value: Expr, other: Expr) -> Result<Expr> {
        let value = self.repeatable(value);
        let equal = compare(self.copy(&value)?, Comparison::Equal, other).map_err(|mut error| {
            error.message = format!("Types are not comparable with NULLIF. {}", error.message);
            error
        })?;
        Ok(if_else(equal, Expr::null(value.ty()), value))
    }

    /// An expression that has one value per row, however often it is copied.
    fn repeatable(&mut self, value: Expr) -> Expr {
        if is_deterministic(&value) {
            return value;
        }
        self.defer("expr", value.ty(), Deferred::Value(value))
    }
}

pub(super) fn if_function(mut args: Vec<Expr>) -> Result<Expr> {
    if !(2..=3).contains(&args.len()) {
        return Err(ErrorKind::SyntaxError.because("Invalid number of arguments for 'if' function"));
    }
    let condition = expect_type(args.remove(0), &Type::Boolean, "IF condition")?;
    choose(vec![condition], args, "The results of IF")
}

/// `results` has one for each condition, and perhaps one more for ELSE.
fn choose(conditions: Vec<Expr>, results: Vec<Expr>, subject: &str) -> Result<Expr> {
    let ty = supertype(results.iter().map(Expr::ty), subject)?;
    let mut results = results.into_iter().map(|result| coerce(result, &ty));
    let branches = conditions.into_iter().zip(&mut results).collect();
    let otherwise = Box::new(results.next().unwrap_or_else(|| Expr::null(ty.clone())));
    Ok(Expr::Case { branches, otherwise })
}

pub(super) fn if_else(condition: Expr, then: Expr, otherwise: Expr) -> Expr {
    Expr::Case { branches: vec![(condition, then)], otherwise: Box::new(otherwise) }
}
