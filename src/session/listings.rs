//! SHOW and DESCRIBE.

use super::Session;
use crate::backend::Sink;
use crate::catalog::CatalogEntry;
use crate::error::{ErrorKind, Result};
use crate::functions::{self, Kind, LIKE, evaluate_constant};
use crate::plan::{Column, Expr, Type, Value};
use crate::sql::{Like, Listing, Name};

/// Column names, and rows whose first value is the name that LIKE tests.
type Listed = (Vec<Column>, Vec<Vec<Value>>);

impl Session {
    pub(super) fn show(
        &self,
        listing: Listing,
        like: Option<Like>,
        sink: &mut dyn Sink,
    ) -> Result<()> {
        let (columns, rows) = match listing {
            Listing::Catalogs => names("Catalog", self.catalog.catalogs()),
            Listing::Schemas(catalog) => names("Schema", self.schemas(catalog)?),
            Listing::Tables(schema) => names("Table", self.tables(schema)?),
            Listing::Columns(table) => self.columns(&table)?,
            Listing::Functions => function_rows(),
            Listing::Session => self.property_rows(),
        };
        let mut shown = Vec::new();
        for row in rows {
            if like.as_ref().map_or(Ok(true), |like| is_like(&row[0], like))? {
                shown.push(row);
            }
        }
        sink.table(columns.into(), &shown)
    }

    fn schemas(&self, catalog: Option<Name>) -> Result<Vec<String>> {
        let Some(name) = catalog else { return self.catalog.schemas(&self.namespace.catalog) };
        let schemas = match name.parts.as_slice() {
            [catalog] => self.catalog.schemas(catalog),
            _ => Err(ErrorKind::SyntaxError.because("SHOW SCHEMAS takes the name of a catalog")),
        };
        schemas.map_err(|error| error.at(name.position))
    }

    fn tables(&self, schema: Option<Name>) -> Result<Vec<String>> {
        let Some(name) = schema else { return self.catalog.tables(&self.namespace) };
        let namespace = self.namespace.qualify_schema(&name.parts);
        let tables = namespace.and_then(|namespace| self.catalog.tables(&namespace));
        tables.map_err(|error| error.at(name.position))
    }

    fn columns(&self, table: &Name) -> Result<Listed> {
        let relation = self.catalog.relation(&self.table_name(table)?);
        let relation = relation.map_err(|error| error.at(table.position))?;
        let (keys, details) = match &relation {
            CatalogEntry::Table(table) => (table.partition_keys(), table.details.clone()),
            CatalogEntry::View(_) => Default::default(),
        };
        let row = |(position, column): (usize, &Column)| {
            let extra = if keys.contains(&position) { "partition key" } else { "" };
            let comment = details.column(position).comment.unwrap_or_default();
            texts(&[&column.name, &column.ty.to_string(), extra, &comment])
        };
        let rows = relation.columns().iter().enumerate().map(row).collect();
        Ok((text_columns(&["Column", "Type", "Extra", "Comment"]), rows))
    }

    fn property_rows(&self) -> Listed {
        let rows = self.properties.listed().map(|declared| {
            let (value, ty) = (self.properties.text_of(declared), declared.ty.to_string());
            texts(&[declared.name, value, declared.default, &ty, declared.description])
        });
        (text_columns(&["Name", "Value", "Default", "Type", "Description"]), rows.collect())
    }
}

fn function_rows() -> Listed {
    const DETERMINISTIC: usize = 4;
    let mut columns = text_columns(&[
        "Function",
        "Return Type",
        "Argument Types",
        "Function Type",
        "Description",
    ]);
    columns.insert(DETERMINISTIC, Column { name: "Deterministic".to_owned(), ty: Type::Boolean });
    let rows = functions::listings().into_iter().map(|function| {
        let kind = match function.kind {
            Kind::Scalar => "scalar",
            Kind::Aggregate => "aggregate",
            Kind::Window => "window",
        };
        let mut row =
            texts(&[function.name, &function.result, &function.args, kind, function.description]);
        row.insert(DETERMINISTIC, Value::Boolean(function.deterministic));
        row
    });
    let mut rows: Vec<_> = rows.collect();
    rows.sort();
    (columns, rows)
}

fn names(heading: &str, names: Vec<String>) -> Listed {
    (text_columns(&[heading]), names.iter().map(|name| texts(&[name])).collect())
}

fn text_columns(names: &[&str]) -> Vec<Column> {
    names.iter().map(|&name| Column { name: name.to_owned(), ty: Type::VARCHAR }).collect()
}

fn texts(texts: &[&str]) -> Vec<Value> {
    texts.iter().map(|&text| Value::Text(text.into())).collect()
}

fn is_like(name: &Value, like: &Like) -> Result<bool> {
    let operands = [&like.pattern].into_iter().chain(&like.escape);
    let operands = operands.map(|text| Value::Text(text.as_str().into()));
    let args = [name.clone()].into_iter().chain(operands);
    let args = args.map(|value| Expr::Literal(value, Type::VARCHAR)).collect();
    let matched = evaluate_constant(&Expr::Call { function: LIKE, args, ty: Type::Boolean })?;
    Ok(matched == Value::Boolean(true))
}
