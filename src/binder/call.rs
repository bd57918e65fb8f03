//! Function calls: which kind each is, and which clauses that kind may have.

use itertools::Itertools;
use sqlparser::ast::{
    self, DuplicateTreatment, FunctionArg, FunctionArgExpr, FunctionArgumentClause,
    FunctionArguments, ListAggOnOverflow, NullTreatment,
};

use super::coerce::coerce;
use super::literal::varchar;
use super::refuse::{foreign, refuse_foreign, unsupported};
use super::scope::{Site, path_of};
use super::special::SpecialForm;
use super::state::Binder;
use crate::error::{ErrorKind, Result};
use crate::functions::{self, Kind, Signature};
use crate::plan::{Expr, Type};

/// A call as it was written, with only the clauses that Trino has.
pub(super) struct Call<'q> {
    pub name: String,
    /// Empty for `count(*)`.
    pub args: Vec<&'q ast::Expr>,
    pub distinct: bool,
    pub order: &'q [ast::OrderByExpr],
    pub filter: Option<&'q ast::Expr>,
    pub nulls: Option<NullTreatment>,
}

impl<'q> Call<'q> {
    fn read(function: &'q ast::Function) -> Result<Self> {
        let ast::Function {
            name,
            uses_odbc_syntax,
            parameters,
            args,
            within_group,
            filter,
            null_treatment,
            over: _,
        } = function;
        let name = function_name(name)?;
        let is_listagg = name == "listagg";
        refuse_foreign([
            (*uses_odbc_syntax, "{fn ...} calls"),
            (*parameters != FunctionArguments::None, "second argument list"),
            (matches!(args, FunctionArguments::Subquery(_)), "bare subquery as an argument"),
            (!is_listagg && !within_group.is_empty(), "WITHIN GROUP, except after LISTAGG"),
            (is_listagg && within_group.is_empty(), "LISTAGG without WITHIN GROUP (ORDER BY ...)"),
        ])?;
        let mut call = Self {
            name,
            args: Vec::new(),
            distinct: false,
            order: within_group,
            filter: filter.as_deref(),
            nulls: *null_treatment,
        };
        let FunctionArguments::List(list) = args else { return Ok(call) };
        let ast::FunctionArgumentList { duplicate_treatment, args, clauses } = list;
        call.distinct = *duplicate_treatment == Some(DuplicateTreatment::Distinct);
        if call.distinct || *args != [FunctionArg::Unnamed(FunctionArgExpr::Wildcard)] {
            call.args = args.iter().map(argument).try_collect()?;
        }
        for clause in clauses {
            match clause {
                FunctionArgumentClause::OrderBy(order) if !is_listagg => call.order = order,
                FunctionArgumentClause::OnOverflow(ListAggOnOverflow::Error) if is_listagg => {}
                FunctionArgumentClause::OnOverflow(_) if is_listagg => {
                    return Err(unsupported("ON OVERFLOW TRUNCATE"));
                }
                other => return Err(foreign(format!("{other} among these arguments"))),
            }
        }
        Ok(call)
    }
}

/// Some functions have reserved words for names, which the parser has checked.
fn function_name(name: &ast::ObjectName) -> Result<String> {
    match name.0.as_slice() {
        [ast::ObjectNamePart::Identifier(only)] => Ok(only.value.to_lowercase()),
        _ => Ok(path_of(name)?.0.join(".")),
    }
}

pub(super) fn argument(arg: &FunctionArg) -> Result<&ast::Expr> {
    match arg {
        FunctionArg::Unnamed(FunctionArgExpr::Expr(expr)) => Ok(expr),
        FunctionArg::Unnamed(FunctionArgExpr::QualifiedWildcard(name)) => {
            let message = format!("{name}.* cannot be a function's argument");
            Err(ErrorKind::InvalidFunctionArgument.because(message))
        }
        FunctionArg::Unnamed(_) => Err(foreign("* beside DISTINCT or other arguments")),
        FunctionArg::Named { .. } | FunctionArg::ExprNamed { .. } => {
            Err(foreign("named arguments"))
        }
    }
}

impl Binder<'_> {
    pub(super) fn function(&mut self, function: &ast::Function, site: Site<'_>) -> Result<Expr> {
        let call = Call::read(function)?;
        let name = call.name.as_str();
        if call.nulls.is_some()
            && !["lag", "lead", "first_value", "last_value", "nth_value"].contains(&name)
        {
            let message = format!("Cannot specify null treatment clause for {name} function");
            return Err(ErrorKind::NullTreatmentNotAllowed.because(message));
        }
        let has_aggregate_clause = call.distinct || call.filter.is_some() || !call.order.is_empty();
        let form = name.parse::<SpecialForm>().ok();
        if form.is_some() || name == "grouping" {
            if has_aggregate_clause || function.over.is_some() {
                return Err(foreign(format!("DISTINCT, ORDER BY, FILTER or OVER for {name}")));
            }
            let Some(form) = form else { return self.grouping(&call, site) };
            let args = (function.args != FunctionArguments::None).then_some(call.args.as_slice());
            return self.special_form(form, args, site);
        }
        let kind = functions::kind_of(name);
        match (kind, &function.over) {
            (Some(Kind::Aggregate | Kind::Window), Some(over)) => {
                self.window_call(&call, over, site)
            }
            (Some(Kind::Aggregate), None) => self.aggregate_call(&call, site),
            (Some(Kind::Window), None) => Err(ErrorKind::MissingOver
                .because(format!("Window function {name} requires an OVER clause"))),
            (Some(Kind::Scalar), Some(_)) => {
                Err(ErrorKind::FunctionNotWindow.because(format!("Not a window function: {name}")))
            }
            (Some(Kind::Scalar), None) if has_aggregate_clause => {
                Err(ErrorKind::FunctionNotAggregate.because(
                    "DISTINCT, ORDER BY and FILTER are only valid for aggregation functions",
                ))
            }
            (Some(Kind::Scalar) | None, _) => {
                scalar_call(name, self.arguments(name, &call.args, site)?)
            }
        }
    }
}

/// The function's signature, and the arguments cast to it.
pub(super) fn resolve(name: &str, args: Vec<Expr>) -> Result<(Signature, Vec<Expr>)> {
    let signature = functions::resolve(name, &args.iter().map(Expr::ty).collect_vec())?;
    let args = args.into_iter().zip(&signature.args).map(|(arg, ty)| coerce(arg, ty)).collect();
    Ok((signature, args))
}

pub(super) fn scalar_call(name: &str, args: Vec<Expr>) -> Result<Expr> {
    let (signature, args) = resolve(name, args)?;
    // Trino's functions of a char do what those of a varchar do with its padded text.
    let padded = |ty: &Type| {
        if let Type::Char(length) = ty { Type::Varchar(Some(*length)) } else { ty.clone() }
    };
    let types = signature.args.iter().map(padded).collect_vec();
    if types != signature.args
        && !functions::runs(name, &signature.args)
        && functions::runs(name, &types)
    {
        let mut args = args.into_iter().zip(&types).map(|(arg, ty)| arg.cast(ty)).collect_vec();
        if name.ends_with("trim") {
            args[0] = scalar_call("rtrim", vec![args[0].clone(), varchar(" ")])?;
        }
        return Ok(scalar_call(name, args)?.cast(&signature.result));
    }
    Ok(Expr::Call { function: signature.name, args, ty: signature.result })
}
