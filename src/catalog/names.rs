//! Completing the names of schemas and tables.

use std::fmt;

use crate::error::{ErrorKind, Result};
use crate::plan::TableName;

/// A schema of a catalog, such as the one where unqualified names are looked up.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Namespace {
    pub catalog: String,
    pub schema: String,
}

impl Namespace {
    pub fn new(catalog: impl Into<String>, schema: impl Into<String>) -> Self {
        Self { catalog: catalog.into(), schema: schema.into() }
    }

    pub fn of(table: &TableName) -> Self {
        Self::new(&table.catalog, &table.schema)
    }

    pub fn table(&self, name: &str) -> TableName {
        let Self { catalog, schema } = self.clone();
        TableName { catalog, schema, table: name.to_owned() }
    }

    /// Completes a name of one to three lower-case parts.
    pub fn qualify(&self, parts: &[String]) -> Result<TableName> {
        match parts {
            [table] => Ok(self.table(table)),
            [schema @ .., table] if schema.len() <= 2 => {
                Ok(self.qualify_schema(schema)?.table(table))
            }
            _ => Err(ErrorKind::SyntaxError
                .because(format!("Too many dots in table name: {}", parts.join(".")))),
        }
    }

    /// Completes a schema's name of up to two lower-case parts.
    pub fn qualify_schema(&self, parts: &[String]) -> Result<Self> {
        match parts {
            [] => Ok(self.clone()),
            [schema] => Ok(Self::new(&self.catalog, schema)),
            [catalog, schema] => Ok(Self::new(catalog, schema)),
            _ => Err(ErrorKind::SyntaxError
                .because(format!("Too many parts in schema name: {}", parts.join(".")))),
        }
    }
}

/// Where a session starts.
impl Default for Namespace {
    fn default() -> Self {
        Self::new("memory", "default")
    }
}

impl fmt::Display for Namespace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.catalog, self.schema)
    }
}
