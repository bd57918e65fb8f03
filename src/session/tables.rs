//! Statements that make, fill, rename and drop schemas, tables and views.

use std::collections::{HashMap, HashSet};
use std::ops::ControlFlow;

use super::Session;
use super::queries::BoundQuery;
use crate::binder::{Context, bind_insert, bind_type};
use crate::catalog::{NewRows, View};
use crate::error::{ErrorKind, Result};
use crate::plan::Column;
use crate::sql::{Name, Object, OnConflict, Query, TableContents};

impl Session {
    pub(super) fn create_schema(&mut self, name: &Name, if_not_exists: bool) -> Result<()> {
        let namespace = self.namespace.qualify_schema(&name.parts)?;
        self.catalog.create_schema(&namespace, if_not_exists).map_err(|e| e.at(name.position))
    }

    /// Gives the rows written, if the table is made from a query.
    pub(super) fn create_table(
        &mut self,
        name: &Name,
        on_conflict: OnConflict,
        contents: TableContents,
    ) -> Result<Option<u64>> {
        let table = self.table_name(name)?;
        let has_query = matches!(contents, TableContents::Query { .. });
        if on_conflict == OnConflict::Skip && self.catalog.exists(&table) {
            return Ok(has_query.then_some(0));
        }
        let (columns, source) = match contents {
            TableContents::Columns(columns) => {
                let column = |(name, ty): &(Name, _)| {
                    let ty = bind_type(ty).map_err(|error| error.at(name.position))?;
                    Ok(Column { name: name.dotted(), ty })
                };
                (columns.iter().map(column).collect::<Result<_>>()?, None)
            }
            TableContents::Query { aliases, query, with_data } => {
                let bound = match aliases {
                    Some(_) => BoundQuery::new(&query, self.binder())?,
                    None => {
                        BoundQuery::named(&query, self.binder()).map_err(|e| e.at(name.position))?
                    }
                };
                let columns = match aliases {
                    Some(aliases) => aliased_columns(&bound, &aliases)?,
                    None => stored_columns(&bound),
                };
                (columns, with_data.then_some(bound))
            }
        };
        let replace = on_conflict == OnConflict::Replace;
        self.catalog.check_new_table(&table, &columns, replace).map_err(|e| e.at(name.position))?;
        let rows = source.map(|bound| self.collect(bound)).transpose()?.unwrap_or_default();
        let count = rows.count();
        self.catalog.create_table(&table, columns, rows, replace)?;
        Ok(has_query.then_some(count))
    }

    pub(super) fn create_view(&mut self, name: &Name, replace: bool, query: &Query) -> Result<()> {
        let (table, tree) = (self.table_name(name)?, query.tree()?);
        let bound =
            BoundQuery::named(tree, self.binder()).map_err(|error| error.at(name.position))?;
        let (sql, columns) = (query.text.clone(), stored_columns(&bound));
        let view = View { sql, namespace: self.namespace.clone(), columns };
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
        let targets = match columns {
            Some(names) => positions(&names, &table.columns)?,
            None => (0..table.columns.len()).collect(),
        };
        let plan = bind_insert(query, &table.columns, &targets, self.binder())?;
        let rows = self.collect(BoundQuery { plan })?;
        let count = rows.count();
        self.catalog.insert(&table_name, rows)?;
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
            Object::Table | Object::Schema => self.catalog.rename_table(&from, &target, if_exists),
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
