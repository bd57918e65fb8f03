//! Changes to schemas, tables, views and statistics. One that fails changes nothing.

use std::sync::Arc;

use itertools::Itertools;

use super::analyze::analyze;
use super::directory::{Catalog, CatalogEntry, View};
use super::information_schema::INFORMATION_SCHEMA;
use super::names::Namespace;
use super::new_rows::NewRows;
use super::statistics::StatisticsEdit;
use super::system::SYSTEM;
use crate::control::Control;
use crate::error::{ErrorKind, Result};
use crate::plan::{Column, Table, TableDetails, TableName, TableStatistics, Type};

impl Catalog {
    pub fn create_schema(&mut self, schema: &Namespace, if_not_exists: bool) -> Result<()> {
        self.schemas(&schema.catalog)?;
        if self.check_schema(schema).is_ok() {
            let message = format!("Schema '{schema}' already exists");
            return unless(if_not_exists, ErrorKind::SchemaAlreadyExists, message);
        }
        self.check_writable(schema, "creating schemas")?;
        Arc::make_mut(&mut self.schemas).entry(schema.clone()).or_default();
        Ok(())
    }

    pub fn drop_schema(
        &mut self,
        schema: &Namespace,
        if_exists: bool,
        cascade: bool,
    ) -> Result<()> {
        let Ok(tables) = self.tables(schema) else {
            let message = format!("Schema '{schema}' does not exist");
            return unless(if_exists, ErrorKind::SchemaNotFound, message);
        };
        let message = format!("Cannot drop non-empty schema '{}'", schema.schema);
        unless(cascade || tables.is_empty(), ErrorKind::SchemaNotEmpty, message)?;
        self.check_writable(schema, "dropping schemas")?;
        Arc::make_mut(&mut self.schemas).remove(schema);
        Ok(())
    }

    /// The table as its connector would make it, without rows. It is not in the catalog yet.
    pub fn new_table(
        &self,
        name: &TableName,
        columns: Vec<Column>,
        details: TableDetails,
        replace: bool,
    ) -> Result<Table> {
        self.check_new_table(name, &columns, replace)?;
        self.connector(&name.catalog)?.new_table(name, in_lower_case(columns), details)
    }

    pub(super) fn check_new_table(
        &self,
        name: &TableName,
        columns: &[Column],
        replace: bool,
    ) -> Result<()> {
        let is_free =
            self.find(name).is_none_or(|it| replace && matches!(it, CatalogEntry::Table(_)));
        unless(is_free, ErrorKind::TableAlreadyExists, format!("Table '{name}' already exists"))?;
        check_columns(columns)?;
        self.check_destination(name, "creating tables")
    }

    /// The table, if rows can be inserted into it.
    pub fn insert_target(&self, name: &TableName) -> Result<Arc<Table>> {
        let table = self.write_target(name, "Inserting into", "inserts")?;
        table.with_rows(Vec::new(), &Control::default()).and(Ok(table))
    }

    /// The table, if a write to it can be planned. One that has only statistics will do.
    pub fn write_target(&self, name: &TableName, doing: &str, action: &str) -> Result<Arc<Table>> {
        match self.relation(name).map_err(|_| self.no_such_table(name))? {
            CatalogEntry::View(_) => {
                Err(ErrorKind::NotSupported.because(format!("{doing} views is not supported")))
            }
            CatalogEntry::Table(table) => self.check_stored(name, action).and(Ok(table)),
        }
    }

    /// Stores a new table or an insert's target, with these rows added.
    pub fn write(&mut self, table: &Table, rows: NewRows, control: &Control) -> Result<()> {
        let batches = rows.into_batches()?;
        for (position, column) in table.columns.iter().enumerate() {
            let has_null = || batches.iter().any(|it| it.columns[position].null_count() > 0);
            let message = format!("NULL value not allowed for NOT NULL column: {}", column.name);
            unless(
                table.allows_null(position) || !has_null(),
                ErrorKind::ConstraintViolation,
                message,
            )?;
        }
        self.put_table(table.with_rows(batches, control)?);
        Ok(())
    }

    pub fn drop_table(&mut self, name: &TableName, if_exists: bool) -> Result<()> {
        if self.table_to_change(name, if_exists, "DROP")?.is_some() {
            self.check_stored(name, "dropping tables")?;
            self.remove(name);
        }
        Ok(())
    }

    pub fn rename_table(
        &mut self,
        from: &TableName,
        to: &TableName,
        if_exists: bool,
    ) -> Result<()> {
        if let Some(table) = self.table_to_change(from, if_exists, "ALTER")? {
            self.check_rename(from, to)?;
            self.check_stored(from, "renaming tables")?;
            self.remove(from);
            self.put_table(Table { name: to.clone(), ..Arc::unwrap_or_clone(table) });
        }
        Ok(())
    }

    pub fn create_view(&mut self, name: &TableName, view: View, replace: bool) -> Result<()> {
        if let Some(relation) = self.find(name) {
            let is_view = matches!(relation, CatalogEntry::View(_));
            let message =
                format!("{} already exists: '{name}'", if is_view { "View" } else { "Table" });
            unless(replace && is_view, ErrorKind::TableAlreadyExists, message)?;
        }
        check_columns(&view.columns)?;
        self.check_destination(name, "creating views")?;
        let view = View { columns: in_lower_case(view.columns), ..view };
        self.put(name, CatalogEntry::View(Arc::new(view)));
        Ok(())
    }

    pub fn drop_view(&mut self, name: &TableName, if_exists: bool) -> Result<()> {
        if !if_exists || self.exists(name) {
            self.view_to_change(name, ErrorKind::GenericUserError, "DROP")?;
            self.remove(name);
        }
        Ok(())
    }

    pub fn rename_view(&mut self, from: &TableName, to: &TableName) -> Result<()> {
        let view = self.view_to_change(from, ErrorKind::TableNotFound, "ALTER")?;
        self.check_rename(from, to)?;
        self.remove(from);
        self.put(to, view);
        Ok(())
    }

    /// Reads the table, or these columns of it, and returns its row count. Other columns keep
    /// their statistics.
    pub fn analyze(
        &mut self,
        name: &TableName,
        columns: Option<&[String]>,
        control: &Control,
    ) -> Result<u64> {
        let table = self.table_with_statistics(name)?;
        let position =
            |column: &String| table.position_of(column, ErrorKind::InvalidAnalyzeProperty);
        let columns: Vec<usize> = match columns {
            Some(names) => names.iter().unique().map(position).try_collect()?,
            None => (0..table.columns.len()).collect(),
        };
        if let Some(handle) = table.analyzed(&columns, control)? {
            let rows = handle.actual_rows().unwrap_or(0);
            self.put_table(Table { recorded_statistics: None, ..table.with_handle(handle) });
            return Ok(rows);
        }
        let found = analyze(&table, &columns, control)?;
        let mut statistics = table.statistics(&[]).with_rows(found.rows);
        for (column, figures) in columns.into_iter().zip(found.columns) {
            statistics.columns[column] = figures;
        }
        self.put_statistics(&table, statistics);
        Ok(found.rows as u64)
    }

    pub fn drop_stats(&mut self, name: &TableName) -> Result<()> {
        let table = self.table_with_statistics(name)?;
        self.put_statistics(&table, TableStatistics::unknown(table.columns.len()));
        Ok(())
    }

    pub fn set_stats(&mut self, name: &TableName, edit: StatisticsEdit) -> Result<()> {
        let table = self.table_with_statistics(name)?;
        let position =
            edit.column.as_ref().map(|c| table.position_of(c, ErrorKind::ColumnNotFound));
        let column = position.transpose()?.map(|position| (position, &table.columns[position]));
        self.put_statistics(&table, edit.apply(&table.statistics(&[]), column)?);
        Ok(())
    }

    pub(super) fn put_statistics(&mut self, table: &Table, statistics: TableStatistics) {
        self.put_table(Table { recorded_statistics: Some(statistics), ..table.clone() });
    }

    fn table_with_statistics(&self, name: &TableName) -> Result<Arc<Table>> {
        let table = self.table(name)?;
        let message = format!("'{name}' is worked out when it is read, and has no statistics");
        unless(!self.is_derived(name), ErrorKind::NotSupported, message).and(Ok(table))
    }

    /// Whether it is one of the tables in which a catalog describes itself.
    fn is_derived(&self, name: &TableName) -> bool {
        let stored = self.schemas.get(&Namespace::of(name)).and_then(|all| all.get(&name.table));
        stored.is_none()
            && (name.schema == INFORMATION_SCHEMA
                || name.catalog == SYSTEM
                || name.table.contains('$'))
    }

    fn check_stored(&self, name: &TableName, action: &str) -> Result<()> {
        self.check_writable(&Namespace::of(name), action)?;
        let message = format!("'{name}' only describes another table, and cannot be changed");
        unless(!self.is_derived(name), ErrorKind::NotSupported, message)
    }

    fn table_to_change(
        &self,
        name: &TableName,
        if_exists: bool,
        verb: &str,
    ) -> Result<Option<Arc<Table>>> {
        match self.relation(name) {
            Ok(CatalogEntry::Table(table)) => Ok(Some(table)),
            Ok(CatalogEntry::View(_)) => Err(ErrorKind::GenericUserError.because(format!(
                "Table '{name}' does not exist, but a view with that name does. Did you mean {verb} VIEW?"
            ))),
            Err(_) if if_exists => Ok(None),
            Err(_) => Err(self.no_such_table(name)),
        }
    }

    fn view_to_change(
        &self,
        name: &TableName,
        kind: ErrorKind,
        verb: &str,
    ) -> Result<CatalogEntry> {
        match self.relation(name) {
            Ok(view @ CatalogEntry::View(_)) => Ok(view),
            Ok(CatalogEntry::Table(_)) => Err(kind.because(format!(
                "View '{name}' does not exist, but a table with that name does. Did you mean {verb} TABLE?"
            ))),
            Err(_) => Err(kind.because(format!("View '{name}' does not exist"))),
        }
    }

    fn check_rename(&self, from: &TableName, to: &TableName) -> Result<()> {
        self.schemas(&to.catalog)?;
        if let Some(taken) = self.find(to) {
            let (kind, noun) = match taken {
                CatalogEntry::Table(_) => (ErrorKind::TableAlreadyExists, "table"),
                CatalogEntry::View(_) => (ErrorKind::GenericUserError, "view"),
            };
            return Err(kind.because(format!("Target {noun} '{to}' already exists")));
        }
        let message = "Renaming across catalogs is not supported".to_owned();
        unless(from.catalog == to.catalog, ErrorKind::NotSupported, message)?;
        self.check_destination(to, "renaming tables")
    }

    fn check_destination(&self, name: &TableName, action: &str) -> Result<()> {
        let schema = Namespace::of(name);
        let schemas = self.schemas(&schema.catalog)?;
        self.check_writable(&schema, action)?;
        let message = format!("Schema {} not found", schema.schema);
        unless(schemas.contains(&schema.schema), ErrorKind::NotFound, message)
            .map_err(|error| error.suggest(&schema.schema, schemas))
    }

    fn check_writable(&self, schema: &Namespace, action: &str) -> Result<()> {
        let message = format!(
            "This connector does not support {action}: {schema} is read-only, unlike {}",
            Namespace::default()
        );
        unless(self.connector_of(schema)?.is_writable(), ErrorKind::NotSupported, message)
    }
}

fn check_columns(columns: &[Column]) -> Result<()> {
    if let Some(name) = columns.iter().map(|column| column.name.to_lowercase()).duplicates().next()
    {
        let message = format!("Column name '{name}' specified more than once");
        return Err(ErrorKind::DuplicateColumnName.because(message));
    }
    match columns.iter().find(|column| column.ty == Type::Unknown) {
        Some(Column { name, .. }) => {
            Err(ErrorKind::ColumnTypeUnknown.because(format!("Column type is unknown: {name}")))
        }
        None => Ok(()),
    }
}

fn in_lower_case(columns: Vec<Column>) -> Vec<Column> {
    columns
        .into_iter()
        .map(|column| Column { name: column.name.to_lowercase(), ..column })
        .collect()
}

/// Fails, unless all is well.
pub(super) fn unless(is_well: bool, kind: ErrorKind, message: String) -> Result<()> {
    if is_well { Ok(()) } else { Err(kind.because(message)) }
}
