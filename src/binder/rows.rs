//! Making rows, and taking their fields.

use itertools::Itertools;
use sqlparser::ast;

use super::scope::Site;
use super::state::Binder;
use crate::error::{ErrorKind, Result};
use crate::functions::{FIELD, ROW};
use crate::plan::{Expr, RowType, Type};
use crate::sql::identifier;

impl Binder<'_> {
    /// `(a, b)` or `ROW(a, b AS name)`.
    pub(super) fn row(&mut self, written: &[ast::Expr], site: Site<'_>) -> Result<Expr> {
        let (mut args, mut fields) = (Vec::new(), Vec::new());
        for field in written {
            let (name, value) = match field {
                ast::Expr::Named { expr, name } => {
                    (Some(spelt(name, str::to_uppercase)?), self.expr(expr, site)?)
                }
                _ => (None, self.expr(field, site)?),
            };
            fields.push((name, value.ty()));
            args.push(value);
        }
        Ok(Expr::Call { function: ROW, args, ty: Type::Row(RowType::named(fields)) })
    }
}

/// The name of a field or of a window. Unless it is quoted, Trino puts it in lower case in a type,
/// and in upper case elsewhere.
pub(super) fn spelt(name: &ast::Ident, case: fn(&str) -> String) -> Result<String> {
    identifier(name)?;
    Ok(if name.quote_style.is_some() { name.value.clone() } else { case(&name.value) })
}

pub(super) fn row(fields: Vec<Expr>) -> Expr {
    let ty = Type::Row(fields.iter().map(Expr::ty).collect());
    Expr::Call { function: ROW, args: fields, ty }
}

pub(super) fn row_field(row: Expr, index: usize, ty: &Type) -> Expr {
    let args = vec![row, Expr::bigint(index as i64)];
    Expr::Call { function: FIELD, args, ty: ty.clone() }
}

/// `row.name`, for a name in lower case.
pub(super) fn named_field(row: Expr, name: &str) -> Result<Expr> {
    let Type::Row(fields) = row.ty() else {
        let message = format!("'.{name}' follows a value of type {}, which is no ROW", row.ty());
        return Err(ErrorKind::TypeMismatch.because(message));
    };
    let names = || fields.fields().map(|(own, _)| own);
    match names().positions(|own| own.is_some_and(|own| own.to_lowercase() == name)).at_most_one() {
        Ok(Some(index)) => Ok(row_field(row, index, &fields[index])),
        Ok(None) => Err(ErrorKind::InvalidColumnReference
            .because(format!("Field '{name}' cannot be resolved in {}", row.ty()))
            .suggest(name, names().flatten())),
        Err(_) => {
            Err(ErrorKind::AmbiguousName.because(format!("Ambiguous row field reference: {name}")))
        }
    }
}
