//! Statements that make, fill, rename and drop tables and views.

use std::collections::{HashMap, HashSet};
use std::ops::ControlFlow;

use sqlparser::ast;

use super::Session;
use super::queries::BoundQuery;
use crate::binder::{Context, bind_insert, bind_type};
use crate::catalog::{NewRows, View};
use crate::error::{ErrorKind, Result};
use crate::plan::{Column, Table};
use crate::sql::{
    ColumnDefinition, Name, Object, OnConflict, Query, TableContents, TableDefinition,
    ViewDefinition,
};

impl Session {
    /// Gives the rows written, if the table is made from a query.
    pub(super) fn create_table(&mut self, definition: &TableDefinition) -> Result<Option<u64>> {
        let has_query = matches!(definition.contents, TableContents::Query { .. });
        let exists = self.catalog.exists(&self.table_name(&definition.name)?);
        if definition.on_conflict == OnConflict::Skip && exists {
            return Ok(has_query.then_some(0));
        }
        let (table, source) = self.bind_new_table(definition)?;
        let rows = source.map(|bound| self.collect(bound)).transpose()?.unwrap_or_default();
        let count = rows.count();
        self.catalog.write(&table, rows, &self.control)?;
        Ok(has_query.then_some(count))
    }

    /// The table without rows, and the query that is to fill it.
    pub(super) fn bind_new_table(
        &self,
        definition: &TableDefinition,
    ) -> Result<(Table, Option<BoundQuery>)> {
        let TableDefinition { name, on_conflict, contents, .. } = definition;
        let (columns, source) = match contents {
            TableContents::Columns(columns) => {
                let column = |ColumnDefinition { name, ty, .. }: &_| {
                    let ty = bind_type(ty).map_err(|error| error.at(name.position))?;
                    Ok(Column { name: name.dotted(), ty })
                };
                (columns.iter().map(column).collect::<Result<_>>()?, None)
            }
            TableContents::Query { aliases, query, with_data } => {
                let bound = match aliases {
                    Some(_) => BoundQuery::new(query, self.binder())?,
                    None => {
                        BoundQuery::named(query, self.binder()).map_err(|e| e.at(name.position))?
                    }
                };
                let columns = match aliases {
                    Some(aliases) => aliased_columns(&bound, aliases)?,
                    None => stored_columns(&bound),
                };
                (columns, with_data.then_some((query, bound)))
            }
        };
        let (table, replace) = (self.table_name(name)?, *on_conflict != OnConflict::Fail);
        let details =
            self.details_of(definition, &table.catalog).map_err(|e| e.at(name.position))?;
        let table = self.catalog.new_table(&table, columns.clone(), details, replace);
        let table = table.map_err(|error| error.at(name.position))?;
        let is_stored_as_is = columns.iter().zip(&table.columns).all(|(a, b)| a.ty == b.ty);
        let source = match source {
            Some((query, _)) if !is_stored_as_is => Some(self.bind_rows_for(&table, None, query)?),
            source => source.map(|(_, bound)| bound),
        };
        Ok((table, source))
    }

    /// The query, with its columns cast to those of the table that it fills.
    pub(super) fn bind_rows_for(
        &self,
        table: &Table,
        columns: Option<&[Name]>,
        query: &ast::Query,
    ) -> Result<BoundQuery> {
        let targets = match columns {
            Some(names) => positions(names, &table.columns)?,
            None => (0..table.columns.len()).collect(),
        };
        let plan = bind_insert(query, &table.columns, &targets, self.binder())?;
        Ok(BoundQuery { plan })
    }

    pub(super) fn create_view(&mut self, definition: &ViewDefinition) -> Result<()> {
        let &ViewDefinition { ref name, or_replace: replace, runs_as_invoker, ref query, .. } =
            definition;
        let (table, tree) = (self.table_name(name)?, query.tree()?);
        let bound =
            BoundQuery::named(tree, self.binder()).map_err(|error| error.at(name.position))?;
        let (sql, columns) = (query.text.clone(), stored_columns(&bound));
        let (namespace, comment) = (self.namespace.clone(), definition.comment.clone());
        let view = View { sql, namespace, columns, comment, runs_as_invoker };
        if replace && self.catalog.exists(&table) {
            let mut catalog = self.catalog.clone();
            catalog.create_view(&table, view.clone(), replace).map_err(|e| e.at(name.position))?;
            // The query was sound over the old view, so only reading itself can break it now.
            if BoundQuery::new(tree, Context { catalog: &catalog, ..self.binder() }).is_err() {
                self.control.check()?;
                let message = "Statement would create a recursive view";
                return Err(ErrorKind::ViewIsRecursive.because(message).at(name.position));
            }
        }
        self.catalog.create_view(&table, view, replace).map_err(|error| error.at(name.position))?;
        self.view_depths.add(&table, &query.text);
        Ok(())
    }

    pub(super) fn insert(
        &mut self,
        name: &Name,
        columns: Option<Vec<Name>>,
        query: &Query,
    ) -> Result<u64> {
        let (query, table_name) = (query.tree()?, self.table_name(name)?);
        let table = self.catalog.insert_target(&table_name).map_err(|e| e.at(name.position))?;
        let rows = self.collect(self.bind_rows_for(&table, columns.as_deref(), query)?)?;
        let count = rows.count();
        self.catalog.write(&table, rows, &self.control)?;
        Ok(count)
    }

    pub(super) fn drop_object(
        &mut self,
        object: Object,
        name: &Name,
        if_exists: bool,
        cascade: bool,
    ) -> Result<()> {
        let dropped = match object {
            Object::Catalog => self.catalog.drop_catalog(&name.dotted(), if_exists),
            Object::Schema => {
                let namespace = self.namespace.qualify_schema(&name.parts)?;
                self.catalog.drop_schema(&namespace, if_exists, cascade)
            }
            Object::Table => self.catalog.drop_table(&self.table_name(name)?, if_exists),
            Object::View => self.catalog.drop_view(&self.table_name(name)?, if_exists),
        };
        dropped.map_err(|error| error.at(name.position))
    }

    pub(super) fn rename(
        &mut self,
        object: Object,
        name: &Name,
        if_exists: bool,
        to: &Name,
    ) -> Result<()> {
        let (from, mut target) = (self.table_name(name)?, self.table_name(to)?);
        // A table that is given a bare name stays in its own schema, wherever the session is.
        if object == Object::Table && to.parts.len() < 3 {
            target.catalog.clone_from(&from.catalog);
            if to.parts.len() == 1 {
                target.schema.clone_from(&from.schema);
            }
        }
        let renamed = match object {
            Object::View => {
                self.view_depths.copy(&from, &target);
                self.catalog.rename_view(&from, &target)
            }
            _ => self.catalog.rename_table(&from, &target, if_exists),
        };
        renamed.map_err(|error| error.at(name.position))
    }

    /// All of a query's rows. No table sees any of them until the query has succeeded.
    fn collect(&self, bound: BoundQuery) -> Result<NewRows> {
        let mut rows = NewRows::default();
        let mut keep = |batch| rows.push(batch, &self.control).map(ControlFlow::Continue);
        self.run_bound(bound, &mut keep)?;
        Ok(rows)
    }
}

fn stored_columns(bound: &BoundQuery) -> Vec<Column> {
    let in_lower_case = |column: Column| Column { name: column.name.to_lowercase(), ..column };
    bound.columns().into_iter().map(in_lower_case).collect()
}

fn aliased_columns(bound: &BoundQuery, aliases: &[Name]) -> Result<Vec<Column>> {
    let columns = bound.columns();
    if aliases.len() != columns.len() {
        let message = format!(
            "Column alias list has {} entries but relation has {} columns",
            aliases.len(),
            columns.len()
        );
        return Err(ErrorKind::MismatchedColumnAliases.because(message).at(aliases[0].position));
    }
    let renamed = |(column, alias): (Column, &Name)| Column { name: alias.dotted(), ..column };
    Ok(columns.into_iter().zip(aliases).map(renamed).collect())
}

/// Where each of INSERT's columns stands in its table.
fn positions(names: &[Name], columns: &[Column]) -> Result<Vec<usize>> {
    let position_of: HashMap<_, _> = columns.iter().map(|column| &column.name).zip(0..).collect();
    let (mut positions, mut taken) = (Vec::new(), HashSet::new());
    for name in names {
        let text = name.dotted();
        let error = match position_of.get(&text) {
            Some(&position) if taken.insert(position) => {
                positions.push(position);
                continue;
            }
            Some(_) => ErrorKind::DuplicateColumnName
                .because(format!("Insert column name is specified more than once: {text}")),
            None => ErrorKind::ColumnNotFound
                .because(format!("Insert column name does not exist in target table: {text}"))
                .suggest(&text, columns.iter().map(|column| &column.name)),
        };
        return Err(error.at(name.position));
    }
    Ok(positions)
}
