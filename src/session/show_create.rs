//! SHOW CREATE TABLE, VIEW and SCHEMA.

use itertools::Itertools;

use super::Session;
use crate::backend::Sink;
use crate::catalog::{CatalogEntry, View};
use crate::error::{ErrorKind, Result};
use crate::plan::{Column, Table, TableName, TableProperties, Type, Value};
use crate::sql::{Name, Object, quoted_if_need_be};

impl Session {
    pub(super) fn show_create(
        &self,
        object: Object,
        name: &Name,
        sink: &mut dyn Sink,
    ) -> Result<()> {
        let (heading, text) = self.definition_of(object, name).map_err(|e| e.at(name.position))?;
        let column = Column { name: heading.to_owned(), ty: Type::VARCHAR };
        sink.table(vec![column].into(), &[vec![Value::Text(text.into())]])
    }

    fn definition_of(&self, object: Object, name: &Name) -> Result<(&'static str, String)> {
        if object == Object::Schema {
            let schema = self.namespace.qualify_schema(&name.parts)?;
            self.catalog.check_schema(&schema)?;
            let name = dotted([&schema.catalog, &schema.schema]);
            return Ok(("Create Schema", format!("CREATE SCHEMA {name}")));
        }
        let name = self.table_name(name)?;
        let mistaken = |is, is_not| {
            let message = format!("Relation '{name}' is a {is}, not a {is_not}");
            Err(ErrorKind::NotSupported.because(message))
        };
        match (self.catalog.relation(&name)?, object == Object::View) {
            (CatalogEntry::Table(table), false) => Ok(("Create Table", create_table(&table))),
            (CatalogEntry::View(view), true) => Ok(("Create View", create_view(&name, &view))),
            (CatalogEntry::Table(_), true) => mistaken("table", "view"),
            (CatalogEntry::View(_), false) => mistaken("view", "table"),
        }
    }
}

fn create_table(table: &Table) -> String {
    let columns = table.columns.iter().enumerate().map(|(position, Column { name, ty })| {
        let details = table.details.column(position);
        let mut line = format!("   {} {}", quoted_if_need_be(name), type_text(ty));
        if !table.allows_null(position) {
            line += " NOT NULL";
        }
        line.extend(details.comment.map(|comment| format!(" COMMENT {}", string(&comment))));
        if !details.properties.is_empty() {
            line += &format!(" WITH ( {} )", assignments(&details.properties).format(", "));
        }
        line
    });
    let mut text =
        format!("CREATE TABLE {} (\n{}\n)", full_name(&table.name), columns.format(",\n"));
    text.extend(table.details.comment.as_ref().map(|it| format!("\nCOMMENT {}", string(it))));
    if !table.details.properties.is_empty() {
        text +=
            &format!("\nWITH (\n   {}\n)", assignments(&table.details.properties).format(",\n   "));
    }
    text
}

/// The query is as it was written. Trino prints it in a layout of its own.
fn create_view(name: &TableName, view: &View) -> String {
    let comment = view.comment.as_ref().map(|it| format!(" COMMENT {}", string(it)));
    let security = if view.runs_as_invoker { "INVOKER" } else { "DEFINER" };
    let (name, comment) = (full_name(name), comment.unwrap_or_default());
    format!("CREATE VIEW {name}{comment} SECURITY {security} AS\n{}", view.sql.trim())
}

fn type_text(ty: &Type) -> String {
    match ty {
        Type::Array(element) => format!("array({})", type_text(element)),
        Type::Map(_) => format!("map({})", ty.parts().iter().map(type_text).format(", ")),
        Type::Row(row) => {
            let fields = row.fields().map(|(name, ty)| {
                name.map(|name| quoted_if_need_be(name) + " ").unwrap_or_default() + &type_text(ty)
            });
            format!("ROW({})", fields.format(", "))
        }
        other => other.to_string(),
    }
}

fn assignments(properties: &TableProperties) -> impl Iterator<Item = String> {
    properties
        .iter()
        .map(|(name, (value, ty))| format!("{} = {}", quoted_if_need_be(name), literal(value, ty)))
}

fn literal(value: &Value, ty: &Type) -> String {
    match (value, ty) {
        (Value::Text(text), _) => string(text),
        (Value::List(elements), Type::Array(ty)) => {
            format!("ARRAY[{}]", elements.iter().map(|element| literal(element, ty)).format(","))
        }
        (Value::Float(number), _) => format!("{number:E}"),
        _ => value.to_text(ty),
    }
}

fn string(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

fn full_name(name: &TableName) -> String {
    dotted([&name.catalog, &name.schema, &name.table])
}

fn dotted<const N: usize>(parts: [&String; N]) -> String {
    parts.map(|part| quoted_if_need_be(part)).join(".")
}
