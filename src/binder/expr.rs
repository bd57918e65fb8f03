//! Columns and operators.

use std::sync::Arc;

use itertools::Itertools;
use sqlparser::ast::{self, AccessExpr, BinaryOperator, InTarget, Subscript, UnaryOperator};

use super::call::scalar_call;
use super::coerce::{coerce, comparison_type, expect_order, expect_type, supertype};
use super::literal::{digits_of, interval, literal, number, typed_literal};
use super::refuse::foreign;
use super::rows::{named_field, row_field};
use super::scope::{Names, Place, Site};
use super::state::Binder;
use super::subquery::Quantifier;
use crate::error::{ErrorKind, Result};
use crate::functions::{self, common_type, resolve_arithmetic};
use crate::plan::{Arithmetic, Comparison, Expr, Type, Value};
use crate::sql::{identifier, operator_before, start_of};

impl Binder<'_> {
    pub(super) fn expr(&mut self, expr: &ast::Expr, site: Site<'_>) -> Result<Expr> {
        let bound = self.unplaced_expr(expr, site);
        let checked = bound.and_then(|bound| self.count_type(&bound.ty(), 0).map(|()| bound));
        checked.map_err(|error| match error.position {
            Some(_) => error,
            None => error.at(start_of(expr)),
        })
    }

    pub(super) fn exprs<'e>(
        &mut self,
        exprs: impl IntoIterator<Item = &'e ast::Expr>,
        site: Site<'_>,
    ) -> Result<Vec<Expr>> {
        exprs.into_iter().map(|expr| self.expr(expr, site)).collect()
    }

    /// Binds values that must come to one type. `subject` names them in the error.
    pub(super) fn unified<'e>(
        &mut self,
        exprs: impl IntoIterator<Item = &'e ast::Expr>,
        site: Site<'_>,
        subject: &str,
    ) -> Result<Vec<Expr>> {
        let (mut values, mut ty) = (Vec::new(), Type::Unknown);
        for written in exprs {
            let value = self.expr(written, site)?;
            ty = supertype(&ty, &value.ty(), subject)
                .map_err(|error| error.at(start_of(written)))?;
            values.push(value);
        }
        Ok(values.into_iter().map(|value| coerce(value, &ty)).collect())
    }

    /// Binds what must be a boolean. `subject` names it in the error.
    pub(super) fn condition(
        &mut self,
        expr: &ast::Expr,
        site: Site<'_>,
        subject: &str,
    ) -> Result<Expr> {
        expect_type(self.expr(expr, site)?, &Type::Boolean, subject)
            .map_err(|error| error.at(start_of(expr)))
    }

    fn unplaced_expr(&mut self, expr: &ast::Expr, site: Site<'_>) -> Result<Expr> {
        use ast::Expr as Ast;
        match expr {
            Ast::Prefixed { value: inner, .. } => self.unplaced_expr(inner, site),
            Ast::Nested(inner) => self.expr(inner, site),
            Ast::CompoundIdentifier(parts) => {
                self.search(site.scope.outwards().map(|scope| scope.fields().len()).sum())?;
                column(parts, site)
            }
            Ast::Value(value) => literal(&value.value),
            Ast::TypedString(typed) => typed_literal(typed),
            Ast::Interval(written) => interval(written),
            Ast::UnaryOp { op, expr } => self.unary(*op, expr, site),
            Ast::BinaryOp { op: op @ (BinaryOperator::And | BinaryOperator::Or), .. } => {
                self.logical(expr, op, site)
            }
            Ast::BinaryOp { left, op, right } => {
                binary(self.expr(left, site)?, op, self.expr(right, site)?)
                    .map_err(|error| error.at(operator_before(right)))
            }
            Ast::IsNull(value) => Ok(Expr::IsNull(Box::new(self.expr(value, site)?))),
            Ast::IsNotNull(value) => Ok(!Expr::IsNull(Box::new(self.expr(value, site)?))),
            Ast::IsDistinctFrom(left, right) | Ast::IsNotDistinctFrom(left, right) => {
                let (left, right) = (self.expr(left, site)?, self.expr(right, site)?);
                let identical = compare(left, Comparison::Identical, right)?;
                Ok(negated_if(matches!(expr, Ast::IsDistinctFrom(..)), identical))
            }
            Ast::Between { expr, negated, low, high } => {
                Ok(negated_if(*negated, self.between([expr, low, high], site)?))
            }
            Ast::In { expr, target: InTarget::List(list), negated, global: false } => {
                Ok(negated_if(*negated, self.in_list(expr, list, site)?))
            }
            Ast::In { expr, target: InTarget::Subquery(query), negated, global: false } => {
                let value = self.expr(expr, site)?;
                Ok(negated_if(*negated, self.in_subquery(value, query, site)?))
            }
            Ast::Like { negated, any: false, expr, pattern, escape_char } => {
                let operands = [&**expr, pattern].into_iter().chain(escape_char.as_deref());
                Ok(negated_if(*negated, self.like(operands, site)?))
            }
            Ast::AnyOp { left, compare_op, right, is_some: _ } => {
                self.quantified(left, comparison(compare_op)?, Quantifier::Any, right, site)
            }
            Ast::AllOp { left, compare_op, right } => {
                self.quantified(left, comparison(compare_op)?, Quantifier::All, right, site)
            }
            Ast::Exists { subquery, negated } => {
                Ok(negated_if(*negated, self.exists(subquery, site)?))
            }
            Ast::Subquery(query) => self.scalar_subquery(query, site),
            Ast::Case { operand, conditions, else_result, case_token: _, end_token: _ } => {
                self.case(operand.as_deref(), conditions, else_result.as_deref(), site)
            }
            Ast::Function(function) => self.function(function, site),
            Ast::Tuple(fields) if !fields.is_empty() => self.row(fields, site),
            Ast::Lambda(_) => Err(ErrorKind::TypeMismatch
                .because("Lambda expression should always be used inside a function")),
            Ast::Array(ast::Array { elem, named: _ }) => {
                Ok(array(self.unified(elem, site, "All ARRAY elements")?))
            }
            Ast::CompoundFieldAccess { root, access_chain } => {
                let root = self.expr(root, site)?;
                access_chain.iter().try_fold(root, |base, access| match access {
                    AccessExpr::Subscript(Subscript::Index { index }) => {
                        subscript(base, self.expr(index, site)?)
                    }
                    AccessExpr::Subscript(Subscript::Slice { .. }) => Err(foreign("array slices")),
                    AccessExpr::Dot(Ast::Identifier(name)) => named_field(base, &identifier(name)?),
                    AccessExpr::Dot(_) => Err(foreign("such field name")),
                })
            }
            other => self.special_syntax(other, site),
        }
    }

    fn unary(&mut self, op: UnaryOperator, operand: &ast::Expr, site: Site<'_>) -> Result<Expr> {
        match (op, digits_of(operand)) {
            (UnaryOperator::Not, _) => {
                return Ok(!self.condition(operand, site, "Value of logical NOT expression")?);
            }
            (UnaryOperator::Minus, Some(digits)) => return number("-", digits),
            _ => {}
        }
        let value = match self.expr(operand, site)? {
            null if null.ty() == Type::Unknown => coerce(null, &Type::Integer),
            value => value,
        };
        let ty = value.ty();
        let is_interval = matches!(ty, Type::IntervalDay | Type::IntervalYear);
        match op {
            UnaryOperator::Plus if ty.is_numeric() => Ok(value),
            UnaryOperator::Minus if ty.is_numeric() || is_interval => {
                Ok(Expr::Negate(Box::new(value)))
            }
            _ => Err(ErrorKind::TypeMismatch.because(format!("Cannot apply operator: {op}{ty}"))),
        }
    }

    /// A chain of one operator becomes one node, however long.
    fn logical(
        &mut self,
        chain: &ast::Expr,
        chained: &BinaryOperator,
        site: Site<'_>,
    ) -> Result<Expr> {
        let (mut first, mut rest) = (chain, Vec::new());
        while let ast::Expr::BinaryOp { left, op, right } = first
            && op == chained
        {
            rest.push(&**right);
            first = left;
        }
        let terms = ([first].into_iter().chain(rest.into_iter().rev()))
            .map(|term| self.condition(term, site, "Logical expression term"))
            .try_collect()?;
        Ok(if *chained == BinaryOperator::And { Expr::And(terms) } else { Expr::Or(terms) })
    }

    fn between(&mut self, operands: [&ast::Expr; 3], site: Site<'_>) -> Result<Expr> {
        let [value, low, high] = operands.map(|operand| self.expr(operand, site));
        let (value, low, high) = (value?, low?, high?);
        let (a, b, c) = (value.ty(), low.ty(), high.ty());
        let ty = common_type(&a, &b).and_then(|ty| common_type(&ty, &c)).ok_or_else(|| {
            let message = format!("Cannot check if {a} is BETWEEN {b} and {c}");
            ErrorKind::TypeMismatch.because(message).at(operator_before(operands[1]))
        })?;
        expect_order(&ty, "BETWEEN")?;
        let [value, low, high] = [value, low, high].map(|operand| Box::new(coerce(operand, &ty)));
        Ok(Expr::Between { value, low, high })
    }

    fn in_list(&mut self, value: &ast::Expr, list: &[ast::Expr], site: Site<'_>) -> Result<Expr> {
        let mut list =
            self.unified([value].into_iter().chain(list), site, "IN value and list items")?;
        Ok(Expr::In { value: Box::new(list.remove(0)), list })
    }

    fn like<'e>(
        &mut self,
        operands: impl Iterator<Item = &'e ast::Expr>,
        site: Site<'_>,
    ) -> Result<Expr> {
        let subjects = [
            "Left side of LIKE expression",
            "Pattern for LIKE expression",
            "Escape for LIKE expression",
        ];
        let text = |(place, (operand, subject))| match self.expr(operand, site)? {
            text if text.ty().is_varchar() => Ok(text),
            text if let Type::Char(length) = text.ty() => {
                Ok(if place == 0 { text } else { text.cast(&Type::Varchar(Some(length))) })
            }
            other => {
                expect_type(other, &Type::VARCHAR, subject).map_err(|e| e.at(start_of(operand)))
            }
        };
        let args = operands.zip(subjects).enumerate().map(text).try_collect()?;
        Ok(Expr::Call { function: functions::LIKE, args, ty: Type::Boolean })
    }
}

/// A column, or a field of one. The longest start of the name that is a column's is taken for it.
pub(super) fn column(parts: &[ast::Ident], site: Site<'_>) -> Result<Expr> {
    let path: Vec<String> = parts.iter().map(identifier).try_collect()?;
    let is_column = |length: &usize| {
        let (name, qualifier) = (&path[length - 1], &path[..length - 1]);
        path.len() == 1 || site.scope.visible_fields().any(|it| it.is_called(qualifier, name))
    };
    let (path, field_names) =
        path.split_at((1..=path.len()).rfind(is_column).unwrap_or(path.len()));
    let (field, scope) = site.scope.column(path).map_err(|error| match parts {
        [ast::Ident { quote_style: Some('"'), .. }] if error.kind == ErrorKind::ColumnNotFound => {
            error.hint("Double quotes make a name; text goes in single quotes")
        }
        _ => error,
    })?;
    let is_output = matches!(scope.names, Names::Outputs(_)) && std::ptr::eq(scope, site.scope);
    let (kind, inside) = match site.place {
        Place::InAggregate if is_output => (ErrorKind::ColumnNotFound, "an aggregation"),
        Place::InGrouping if is_output => (ErrorKind::InvalidArguments, "grouping()"),
        _ => {
            return field_names
                .iter()
                .try_fold((&field.symbol).into(), |row, name| named_field(row, name));
        }
    };
    Err(kind.because(format!(
        "In ORDER BY, '{}' names a column of the select list, which {inside} cannot use. Put its \
         table's name before it, or order by position",
        path.join(".")
    )))
}

pub(super) fn negated_if(negated: bool, condition: Expr) -> Expr {
    if negated { !condition } else { condition }
}

fn comparison(op: &BinaryOperator) -> Result<Comparison> {
    Ok(match op {
        BinaryOperator::Eq => Comparison::Equal,
        BinaryOperator::NotEq => Comparison::NotEqual,
        BinaryOperator::Lt => Comparison::Less,
        BinaryOperator::LtEq => Comparison::LessOrEqual,
        BinaryOperator::Gt => Comparison::Greater,
        BinaryOperator::GtEq => Comparison::GreaterOrEqual,
        other => return Err(foreign(format!("operator {other}"))),
    })
}

pub(super) fn compare(left: Expr, op: Comparison, right: Expr) -> Result<Expr> {
    let ty = comparison_type(&left.ty(), op, &right.ty())?;
    if !matches!(op, Comparison::Equal | Comparison::NotEqual | Comparison::Identical) {
        expect_order(&ty, op)?;
    }
    Ok(coerce(left, &ty).compare(op, coerce(right, &ty)))
}

fn binary(left: Expr, op: &BinaryOperator, right: Expr) -> Result<Expr> {
    match op {
        BinaryOperator::Plus => arithmetic(left, Arithmetic::Add, right),
        BinaryOperator::Minus => arithmetic(left, Arithmetic::Subtract, right),
        BinaryOperator::Multiply => arithmetic(left, Arithmetic::Multiply, right),
        BinaryOperator::Divide => arithmetic(left, Arithmetic::Divide, right),
        BinaryOperator::Modulo => arithmetic(left, Arithmetic::Modulus, right),
        BinaryOperator::StringConcat => scalar_call("concat", vec![left, right]),
        other => compare(left, comparison(other)?, right),
    }
}

pub(super) fn arithmetic(left: Expr, op: Arithmetic, right: Expr) -> Result<Expr> {
    let (a, b) = (left.ty(), right.ty());
    let signature = resolve_arithmetic(op, &a, &b).ok_or_else(|| {
        if a.is_numeric() && b.is_numeric() {
            let message = format!("The result of {a} {op} {b} would have a scale over 38");
            return ErrorKind::InvalidFunctionArgument.because(message);
        }
        ErrorKind::TypeMismatch.because(format!("Cannot apply operator: {a} {op} {b}"))
    })?;
    Ok(Expr::Arithmetic {
        op,
        left: Box::new(coerce(left, &signature.args[0])),
        right: Box::new(coerce(right, &signature.args[1])),
        ty: signature.result,
    })
}

fn array(elements: Vec<Expr>) -> Expr {
    let element = elements.first().map_or(Type::Unknown, Expr::ty);
    Expr::Call { function: functions::ARRAY, args: elements, ty: Type::Array(Arc::new(element)) }
}

fn subscript(base: Expr, index: Expr) -> Result<Expr> {
    match (base.ty(), index) {
        (Type::Array(element), index) => {
            let args = vec![base, expect_type(index, &Type::BigInt, "An array subscript")?];
            Ok(Expr::Call { function: functions::SUBSCRIPT, args, ty: Type::clone(&element) })
        }
        (Type::Map(entry), key) if common_type(&entry.parts()[0], &key.ty()).is_some() => {
            scalar_call(functions::SUBSCRIPT, vec![base, key])
        }
        (Type::Row(fields), Expr::Literal(Value::Integer(position), Type::Integer)) => {
            let index = usize::try_from(position - 1).ok().filter(|index| *index < fields.len());
            index.map(|index| row_field(base, index, &fields[index])).ok_or_else(|| {
                let message = format!("Subscript {position} is outside a row of {}", fields.len());
                ErrorKind::InvalidFunctionArgument.because(message)
            })
        }
        (Type::Row(_), _) => Err(ErrorKind::ExpressionNotConstant
            .because("Subscript expression on ROW requires a constant index")),
        (ty, index) => Err(ErrorKind::TypeMismatch
            .because(format!("Cannot use {} for subscript of {ty}", index.ty()))),
    }
}
