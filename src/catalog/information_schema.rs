//! The tables in which each catalog describes itself.

use std::sync::Arc;

use super::directory::{Catalog, CatalogEntry};
use super::names::Namespace;
use crate::connector::{Connector, MemoryTable};
use crate::error::Result;
use crate::plan::{Column, Table, TableName, Type, Value};

pub const INFORMATION_SCHEMA: &str = "information_schema";

/// Each table with its columns. There are no roles or privileges, so those tables are empty.
const TABLES: [(&str, &str); 8] = [
    ("applicable_roles", "grantee grantee_type role_name is_grantable"),
    (
        "columns",
        "table_catalog table_schema table_name column_name ordinal_position column_default \
         is_nullable data_type",
    ),
    ("enabled_roles", "role_name"),
    ("roles", "role_name"),
    ("schemata", "catalog_name schema_name"),
    (
        "table_privileges",
        "grantor grantor_type grantee grantee_type table_catalog table_schema table_name \
         privilege_type is_grantable with_hierarchy",
    ),
    ("tables", "table_catalog table_schema table_name table_type"),
    ("views", "table_catalog table_schema table_name view_definition"),
];

/// Answers for that schema of every catalog.
pub struct InformationSchema(pub Catalog);

impl Connector for InformationSchema {
    fn name(&self) -> &'static str {
        INFORMATION_SCHEMA
    }

    fn schemas(&self) -> Vec<String> {
        vec![INFORMATION_SCHEMA.to_owned()]
    }

    fn tables(&self, _: &str) -> Vec<String> {
        TABLES.map(|(name, _)| name.to_owned()).to_vec()
    }

    fn table(&self, name: &TableName) -> Result<Option<Table>> {
        table(&self.0, name)
    }
}

/// The table of this name, filled from the catalog as it is now.
fn table(catalog: &Catalog, name: &TableName) -> Result<Option<Table>> {
    let Some(columns) = columns_of(&name.table) else { return Ok(None) };
    let mut rows = Vec::new();
    for schema in catalog.schemas(&name.catalog)? {
        let schema = Namespace::new(&name.catalog, schema);
        if name.table == "schemata" {
            rows.push(vec![text(&schema.catalog), text(&schema.schema)]);
        }
        for listed in catalog.tables(&schema)? {
            let key = [&schema.catalog, &schema.schema, &listed].map(|part| text(part));
            let details = describe(catalog, &schema.table(&listed), &name.table)?;
            rows.extend(details.into_iter().map(|details| [&key[..], &details].concat()));
        }
    }
    let rows = MemoryTable::of(&columns, &rows);
    Ok(Some(Table::new(name.clone(), columns, Arc::new(rows))))
}

/// The rows about `subject` in one of the tables, without the three columns that name it.
fn describe(catalog: &Catalog, subject: &TableName, listing: &str) -> Result<Vec<Vec<Value>>> {
    // Looking up a table of this schema would fill it, and so come back here.
    let is_own = subject.schema == INFORMATION_SCHEMA;
    let relation = if is_own { None } else { Some(catalog.relation(subject)?) };
    Ok(match (listing, relation) {
        ("tables", Some(CatalogEntry::View(_))) => vec![vec![text("VIEW")]],
        ("tables", _) => vec![vec![text("BASE TABLE")]],
        ("views", Some(CatalogEntry::View(view))) => vec![vec![text(&view.sql)]],
        ("columns", relation) => {
            let columns = relation.as_ref().map(|relation| relation.columns().to_vec());
            let columns = columns.or_else(|| columns_of(&subject.table)).unwrap_or_default();
            let row = |(index, Column { name, ty })| {
                let nullable = match &relation {
                    Some(CatalogEntry::Table(table)) if !table.allows_null(index) => "NO",
                    _ => "YES",
                };
                let position = Value::Integer(index as i64 + 1);
                vec![text(&name), position, Value::Null, text(nullable), text(&format!("{ty}"))]
            };
            columns.into_iter().enumerate().map(row).collect()
        }
        _ => Vec::new(),
    })
}

fn columns_of(table: &str) -> Option<Vec<Column>> {
    let (_, names) = TABLES.iter().find(|(name, _)| *name == table)?;
    let column = |name: &str| Column {
        name: name.to_owned(),
        ty: if name == "ordinal_position" { Type::BigInt } else { Type::VARCHAR },
    };
    Some(names.split(' ').map(column).collect())
}

pub(super) fn text(text: &str) -> Value {
    Value::Text(text.into())
}
