//! Calls that have lambdas among their arguments.

use std::sync::Arc;

use itertools::Itertools;
use sqlparser::ast;

use super::coerce::coerce;
use super::refuse::unsupported;
use super::scope::{Field, Names, Site, position_of};
use super::state::Binder;
use crate::error::{ErrorKind, Result};
use crate::functions::{Signature, coerces, resolve};
use crate::plan::{Expr, Lambda, Symbol, Type};
use crate::sql::{bare, identifier};

/// Enough for a state to grow from NULL through every number, as that of `reduce` may.
const MOST_ROUNDS: usize = 8;
const MOST_PARAMETERS: usize = 3;

/// Stands for a lambda of which only the number of parameters is known.
fn unbound(parameters: usize) -> Expr {
    Expr::null(Type::Function(vec![Type::Unknown; parameters + 1].into()))
}

impl Binder<'_> {
    /// The arguments of a function. The other arguments give a lambda's parameters their types, and
    /// its result may widen those types again, so the lambdas are bound until nothing changes.
    pub(super) fn arguments(
        &mut self,
        function: &str,
        written: &[&ast::Expr],
        site: Site<'_>,
    ) -> Result<Vec<Expr>> {
        let (mut args, mut lambdas) = (Vec::new(), Vec::new());
        for (index, arg) in written.iter().enumerate() {
            args.push(match bare(arg) {
                ast::Expr::Lambda(lambda) => {
                    lambdas.push((index, lambda));
                    unbound(lambda.params.len())
                }
                _ => self.expr(arg, site)?,
            });
        }
        let signature = |args: &[Expr]| -> Result<Signature> {
            resolve(function, &args.iter().map(Expr::ty).collect_vec())
        };
        if let [(index, lambda)] = lambdas[..]
            && signature(&args).is_err()
            && let Some(count) = (0..=MOST_PARAMETERS).find(|count| {
                let mut args = args.clone();
                args[index] = unbound(*count);
                signature(&args).is_ok()
            })
        {
            return Err(ErrorKind::InvalidParameterUsage.because(format!(
                "Expected a lambda that takes {count} argument(s) but got {}",
                lambda.params.len()
            )));
        }
        for _ in 0..MOST_ROUNDS {
            let mut is_settled = true;
            for &(index, lambda) in &lambdas {
                let wanted = signature(&args)?.args.swap_remove(index);
                if args[index].ty() != wanted || args[index].is_null_literal() {
                    args[index] = self.lambda(lambda, wanted.parts(), site)?;
                    is_settled = false;
                }
            }
            if is_settled {
                return Ok(args);
            }
        }
        Err(ErrorKind::TypeMismatch
            .because(format!("The lambda of {function} has no one result type")))
    }

    /// `types` are those of the parameters, and then the least that the result must have.
    fn lambda(
        &mut self,
        written: &ast::LambdaFunction,
        types: &[Type],
        site: Site<'_>,
    ) -> Result<Expr> {
        let mut fields: Vec<Field> = Vec::new();
        for (parameter, ty) in written.params.iter().zip(types) {
            let name = identifier(&parameter.name)?;
            if fields.iter().any(|field| field.is_called(&[], &name)) {
                let message = format!("The lambda has two parameters named '{name}'");
                return Err(ErrorKind::AmbiguousName
                    .because(message)
                    .at(position_of(&parameter.name)));
            }
            let known = self.lambda_parameters.entry((name.clone(), ty.clone()));
            let symbol = known.or_insert_with(|| Symbol::new(&name, ty.clone()));
            fields.push(Field::new(Some(&name), symbol.clone()));
        }
        let (scope, deferred) = (site.scope.with(Names::Columns(&fields)), self.deferred.len());
        let mut body = self.expr(&written.body, Site::scalar(&scope, "Lambda expression"))?;
        if self.deferred.len() > deferred {
            return Err(unsupported("A subquery in a lambda"));
        }
        let result = &types[fields.len()];
        if coerces(&body.ty(), result) {
            body = coerce(body, result);
        }
        let own = fields.into_iter().map(|field| field.symbol).collect_vec();
        let mut parameters = body.symbols();
        parameters.retain(|symbol| !own.contains(symbol));
        let captured = parameters.iter().map(Expr::from).collect();
        parameters.extend(own);
        Ok(Expr::Lambda { captured, lambda: Arc::new(Lambda { parameters, body }) })
    }
}
