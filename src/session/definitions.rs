//! CREATE CATALOG and CREATE SCHEMA, and the values in the `WITH (...)` of any CREATE.

use itertools::Itertools;

use super::Session;
use crate::backend::Sink;
use crate::connector::Warehouse;
use crate::error::{ErrorKind, Result};
use crate::plan::{ColumnDetails, TableDetails, TableProperties, Type};
use crate::sql::{Argument, ColumnDefinition, Name, TableContents, TableDefinition};

/// What has properties, and the error for a wrong one.
type Owner = (&'static str, ErrorKind);

const SCHEMA: Owner = ("schema", ErrorKind::InvalidSchemaProperty);
const TABLE: Owner = ("table", ErrorKind::InvalidTableProperty);
const COLUMN: Owner = ("column", ErrorKind::InvalidColumnProperty);

impl Session {
    pub(super) fn create_catalog(
        &mut self,
        name: &Name,
        if_not_exists: bool,
        connector: &Name,
        properties: &[Argument],
        sink: &mut dyn Sink,
    ) -> Result<()> {
        let created =
            self.catalog.create_catalog(&name.dotted(), &connector.dotted(), if_not_exists);
        created.map_err(|error| error.at(name.position))?;
        if !properties.is_empty() {
            let names = properties.iter().flat_map(|it| &it.name).map(Name::dotted).join(", ");
            sink.notice(&format!(
                "The catalog is in memory and has its connector's defaults, so these have no \
                 effect: {names}"
            ));
        }
        Ok(())
    }

    pub(super) fn create_schema(
        &mut self,
        name: &Name,
        if_not_exists: bool,
        properties: &[Argument],
    ) -> Result<()> {
        let namespace = self.namespace.qualify_schema(&name.parts)?;
        let connector =
            self.catalog.connector(&namespace.catalog).map_err(|e| e.at(name.position))?;
        let has_files = connector.name().parse::<Warehouse>().is_ok();
        let known = Vec::from_iter(has_files.then_some(("location", Type::VARCHAR)));
        self.property_values(properties, &known, &namespace.catalog, SCHEMA)?;
        self.catalog.create_schema(&namespace, if_not_exists).map_err(|e| e.at(name.position))
    }

    /// The comments, constraints and properties of a table that is to be made in this catalog.
    pub(super) fn details_of(
        &self,
        table: &TableDefinition,
        catalog: &str,
    ) -> Result<TableDetails> {
        let connector = self.catalog.connector(catalog)?;
        let (of_table, of_column) = (connector.table_properties(), connector.column_properties());
        details_with(table, |given, is_of_table| match is_of_table {
            true => self.property_values(given, &of_table, catalog, TABLE),
            false => self.property_values(given, &of_column, catalog, COLUMN),
        })
    }

    fn property_values(
        &self,
        given: &[Argument],
        known: &[(&str, Type)],
        catalog: &str,
        (owner, kind): Owner,
    ) -> Result<TableProperties> {
        let mut values = TableProperties::new();
        for Argument { name, value } in given {
            let Some((name, position)) = name.as_ref().map(|it| (it.dotted(), it.position)) else {
                continue;
            };
            let subject = format!("'{catalog}' {owner} property '{name}'");
            let Some((_, ty)) = known.iter().find(|(known, _)| *known == name) else {
                let error = kind.because(format!("Catalog {subject} does not exist"));
                return Err(error.suggest(&name, known.iter().map(|it| it.0)).at(position));
            };
            let invalid = |cause: &str| {
                let message = format!("Invalid value for catalog {subject}: {cause}");
                kind.clone().because(message).at(position)
            };
            let value = self.constant(value, ty).map_err(|error| invalid(error.message()))?;
            if value.is_null() {
                return Err(invalid("It must not be null"));
            }
            if values.insert(name.clone(), (value, ty.clone())).is_some() {
                let message = format!("Duplicate property: {name}");
                return Err(ErrorKind::DuplicateProperty.because(message).at(position));
            }
        }
        Ok(values)
    }
}

/// `evaluate` is given each `WITH (...)`, and whether it is the table's own.
pub(super) fn details_with(
    table: &TableDefinition,
    evaluate: impl Fn(&[Argument], bool) -> Result<TableProperties>,
) -> Result<TableDetails> {
    let column = |ColumnDefinition { not_null, comment, properties, .. }: &_| {
        let properties = evaluate(properties, false)?;
        Ok(ColumnDetails { not_null: *not_null, comment: comment.clone(), properties })
    };
    let columns = match &table.contents {
        TableContents::Columns(columns) => columns.iter().map(column).collect::<Result<_>>()?,
        TableContents::Query { .. } => Vec::new(),
    };
    let properties = evaluate(&table.properties, true)?;
    Ok(TableDetails { comment: table.comment.clone(), columns, properties })
}
