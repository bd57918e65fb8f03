//! MERGE, UPDATE and DELETE, as far as the rows that they would hand to the table's writer.

use itertools::Itertools;
use sqlparser::ast;

use super::rows::row;
use super::scope::{Field, Names, Relation, Scope, Site};
use super::state::{Binder, Context};
use super::statement::{output, stored_as};
use super::table::scan;
use crate::error::{ErrorKind, Result};
use crate::functions::{FAIL, common_type};
use crate::plan::{Expr, JoinKind, Operator, Plan, Symbol, Table, Type, Value};
use crate::sql::{Change, ChangeAction, Name, start_of};

/// The plan of where each changed row lies, and of what is to become of it.
pub fn bind_change(change: &Change, table: &Table, cx: Context<'_>) -> Result<Plan> {
    let name = &table.name;
    let mut target = match &change.alias {
        Some(alias) => scan(table.with_row_id().into()).qualified(alias.parts.clone()),
        None => scan(table.with_row_id().into())
            .qualified([&name.catalog, &name.schema, &name.table].map(String::clone)),
    };
    let row_id = target.fields.pop().expect("the row's id is a column").symbol;
    let mut binder = Binder::new(cx);
    let (plan, new_row) = match &change.source {
        Some(source) => binder.merge(change, table, target, source)?,
        None => {
            let scope = Scope::EMPTY.with(Names::Columns(&target.fields));
            let mut plan = target.plan;
            if let Some(condition) = &change.condition {
                let site = Site::scalar(&scope, "WHERE clause");
                let predicate = binder.condition(condition, site, "WHERE clause")?;
                plan = binder.filter(plan, predicate)?;
            }
            let value = match &change.cases[0].1 {
                ChangeAction::Delete => Expr::null(Type::Boolean),
                action => binder.new_row(action, table, &scope)?,
            };
            let new_row = Symbol::new("merge_row", value.ty());
            (binder.extend(plan, vec![(new_row.clone(), value)])?, new_row)
        }
    };
    let fields = vec![Field::new(Some("row_id"), row_id), Field::new(Some("merge_row"), new_row)];
    Ok(output(Relation { plan, fields }))
}

impl Binder<'_> {
    /// Every row of the source is kept, since one without a match may be inserted. A row of the
    /// table that has two matches is an error, and finding that takes one more exchange.
    fn merge(
        &mut self,
        change: &Change,
        table: &Table,
        target: Relation,
        source: &ast::TableWithJoins,
    ) -> Result<(Plan, Symbol)> {
        let source = self.joined(source, &Scope::EMPTY)?;
        let fields = [target.fields, source.fields].concat();
        let scope = Scope::EMPTY.with(Names::Columns(&fields));
        let mut condition = |written: &Option<ast::Expr>| match written {
            Some(written) => {
                self.condition(written, Site::scalar(&scope, "MERGE"), "A condition of MERGE")
            }
            None => Ok(Expr::TRUE),
        };
        let on = condition(&change.condition)?;
        let conditions: Vec<_> =
            change.cases.iter().map(|case| condition(&case.0)).try_collect()?;

        let [target_id, source_id, id] = ["target_unique_id", "source_unique_id", "unique_id"]
            .map(|it| Symbol::new(it, Type::BigInt));
        let [present, is_first] =
            ["present", "is_distinct"].map(|it| Symbol::new(it, Type::Boolean));
        let probe = target.plan.then(Operator::AssignUniqueId(target_id.clone()));
        let build = source.plan.then(Operator::AssignUniqueId(source_id.clone()));
        let plan = self.join_on(
            probe.extend(vec![(present.clone(), Expr::TRUE)]),
            JoinKind::Right,
            build,
            on,
        )?;

        let mut branches = Vec::new();
        for ((_, action), condition) in change.cases.iter().zip(conditions) {
            let applies = match action {
                ChangeAction::Insert { .. } => Expr::from(&present).is_null(),
                ChangeAction::Update(_) | ChangeAction::Delete => Expr::from(&present),
            };
            branches.push((Expr::all([applies, condition]), self.new_row(action, table, &scope)?));
        }
        let ty = branches[0].1.ty();
        let new_row = Symbol::new("merge_row", ty.clone());
        let computed = vec![
            (new_row.clone(), Expr::Case { branches, otherwise: Box::new(Expr::null(ty)) }),
            (id.clone(), Expr::Coalesce(vec![(&target_id).into(), (&source_id).into()])),
        ];
        let marked = Operator::MarkDistinct { keys: vec![id], marker: is_first.clone() };
        let message =
            Value::Text("One MERGE target table row matched more than one source row".into());
        let args = vec![Expr::Literal(message, Type::VARCHAR)];
        let failure = Expr::Call { function: FAIL, args, ty: Type::Boolean };
        let check = Expr::if_else(!Expr::from(&is_first), failure, Expr::TRUE);
        Ok((self.extend(plan, computed)?.then(marked).filter(check), new_row))
    }

    /// The table's columns after an action. They are the first of the scope's.
    fn new_row(&mut self, action: &ChangeAction, table: &Table, scope: &Scope<'_>) -> Result<Expr> {
        let position = |name: &Name| {
            table
                .position_of(&name.dotted(), ErrorKind::ColumnNotFound)
                .map_err(|e| e.at(name.position))
        };
        let (targets, written): (Vec<_>, Vec<_>) = match action {
            ChangeAction::Delete => Default::default(),
            ChangeAction::Update(all) => (
                all.iter().map(|it| position(&it.0)).try_collect()?,
                all.iter().map(|it| &it.1).collect(),
            ),
            ChangeAction::Insert { columns: Some(names), values } => {
                (names.iter().map(position).try_collect()?, values.iter().collect())
            }
            ChangeAction::Insert { columns: None, values } => {
                ((0..table.columns.len()).collect(), values.iter().collect())
            }
        };
        if let Some(&twice) = targets.iter().duplicates().next() {
            let message =
                format!("Column '{}' is given more than one value", table.columns[twice].name);
            return Err(ErrorKind::DuplicateColumnName.because(message));
        }
        if targets.len() != written.len() {
            let message =
                format!("INSERT has {} columns and {} values", targets.len(), written.len());
            return Err(ErrorKind::TypeMismatch.because(message));
        }
        let columns = &scope.fields()[..table.columns.len()];
        let mut values = columns.iter().map(|field| Expr::from(&field.symbol)).collect_vec();
        for (target, written) in targets.into_iter().zip(written) {
            let (value, column) =
                (self.expr(written, Site::scalar(scope, "A new value"))?, &table.columns[target]);
            if common_type(&value.ty(), &column.ty).is_none() {
                let message = format!(
                    "Column '{}' is a {}, and cannot take a {}",
                    column.name,
                    column.ty,
                    value.ty()
                );
                return Err(ErrorKind::TypeMismatch.because(message).at(start_of(written)));
            }
            values[target] = stored_as(value, &column.ty);
        }
        Ok(row(values))
    }
}
