//! VALUES.

use itertools::Itertools;
use sqlparser::ast;

use super::coerce::{coerce, supertype};
use super::deferred::symbol_for;
use super::refuse::refuse_foreign;
use super::rows::row_field;
use super::scope::{Field, Relation, Scope, Site};
use super::state::Binder;
use crate::error::{ErrorKind, Result};
use crate::functions::{ROW, common_type};
use crate::plan::{Expr, Plan, Symbol, Type};

impl Binder<'_> {
    pub(super) fn values(&mut self, values: &ast::Values, scope: &Scope<'_>) -> Result<Relation> {
        let ast::Values { explicit_row, value_keyword, rows } = values;
        refuse_foreign([(*explicit_row || *value_keyword, "such form of VALUES")])?;
        let site = Site::scalar(scope, "VALUES clause");
        let written = rows.iter().flat_map(|row| &row.content);
        let rows = self.exprs(written, site)?;
        let whole = rows.iter().try_fold(Type::Unknown, |ty, row| common_type(&ty, &row.ty()));
        let rows: Vec<Vec<Expr>> =
            rows.into_iter().map(|row| self.values_row(row)).try_collect()?;
        let width = rows[0].len();
        if let Some(other) = rows.iter().find(|row| row.len() != width) {
            let message = format!("Values rows have mismatched sizes: {width} vs {}", other.len());
            return Err(ErrorKind::TypeMismatch.because(message));
        }
        let mut types = vec![Type::Unknown; width];
        for row in &rows {
            for (ty, value) in types.iter_mut().zip(row) {
                *ty = supertype(ty, &value.ty(), "The values of a column")?;
            }
        }
        let coerced =
            |row: Vec<Expr>| row.into_iter().zip(&types).map(|(v, ty)| coerce(v, ty)).collect_vec();
        let rows = rows.into_iter().map(coerced).collect_vec();
        let outputs = types.iter().map(|ty| Symbol::new("field", ty.clone())).collect_vec();
        let name = |index| match &whole {
            Some(Type::Row(row)) => row.fields().nth(index)?.0,
            _ => None,
        };
        let fields = (0..width).map(|at| Field::new(name(at), outputs[at].clone())).collect();
        let plan = if rows.iter().flatten().all(Expr::uses_no_symbol) {
            Plan::values(outputs, rows)
        } else {
            if rows.iter().flatten().flat_map(Expr::symbols).any(|it| self.awaits_subquery(&it)) {
                self.control
                    .notice("Trino 481 would refuse this query, as VALUES holds a subquery.");
            }
            self.computed_rows(rows, outputs)?
        };
        Ok(Relation { plan, fields })
    }

    fn values_row(&mut self, value: Expr) -> Result<Vec<Expr>> {
        match (value.ty(), value) {
            (_, Expr::Call { function: ROW, args, .. }) => Ok(args),
            (Type::Row(types), row) => types
                .iter()
                .enumerate()
                .map(|(index, ty)| Ok(row_field(self.copy(&row)?, index, ty)))
                .collect(),
            (_, value) => Ok(vec![value]),
        }
    }

    /// Rows with subqueries or outer columns, as a union of one SELECT for each.
    fn computed_rows(&mut self, rows: Vec<Vec<Expr>>, outputs: Vec<Symbol>) -> Result<Plan> {
        if let [row] = rows.as_slice() {
            return self.extend(Plan::single_row(), outputs.into_iter().zip(row.clone()).collect());
        }
        let mut inputs = Vec::new();
        for row in rows {
            let symbols = row.iter().map(symbol_for).collect_vec();
            let assignments = symbols.iter().cloned().zip(row).collect();
            inputs.push((
                self.descend(|binder| binder.extend(Plan::single_row(), assignments))?,
                symbols,
            ));
        }
        Ok(Plan::union(outputs, inputs))
    }
}
