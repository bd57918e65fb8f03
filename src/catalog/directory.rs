//! Finding and listing catalogs, schemas and tables.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;
use joinlab_datagen::Scale;

use super::information_schema::{self, INFORMATION_SCHEMA};
use super::memory::Stored;
use super::names::{MEMORY, Namespace, TPCH};
use super::table::{Rows, Table};
use super::tpch::{LISTED_SCHEMAS, TpchTable, scale_of_schema};
use crate::error::{Error, ErrorKind, Result};
use crate::plan::{Column, TableName};

#[derive(Clone, Debug)]
pub struct View {
    pub sql: String,
    /// Where the view's own unqualified names are looked up.
    pub namespace: Namespace,
    pub columns: Vec<Column>,
}

#[derive(Clone)]
pub enum Relation {
    Table(Arc<Table>),
    View(Arc<View>),
}

impl Relation {
    pub fn columns(&self) -> &[Column] {
        match self {
            Self::Table(table) => table.columns(),
            Self::View(view) => &view.columns,
        }
    }
}

/// Everything that a session can name. A clone is a cheap snapshot.
#[derive(Clone, Default)]
pub struct Catalog {
    /// The schemas of `memory`, and of `tpch` the tables whose statistics have been changed.
    pub(super) schemas: Arc<BTreeMap<Namespace, BTreeMap<String, Relation>>>,
}

impl Catalog {
    /// `scale` is that of the tables in `memory.default`. Nothing is generated yet.
    pub fn new(scale: f64) -> Result<Self> {
        let scale = Scale::new(scale).ok_or_else(|| {
            let (least, greatest) = Scale::RANGE.into_inner();
            ErrorKind::InvalidArguments
                .because(format!("The scale must be between {least} and {greatest}: {scale}"))
        })?;
        let mut catalog = Self::default();
        for table in joinlab_datagen::Table::ALL {
            let tpch = TpchTable { table, scale };
            let name = Namespace::default().table(table.name());
            catalog.put_table(Table::new(
                name,
                tpch.columns(),
                Rows::Stored(Stored::generated(tpch)),
            ));
        }
        Ok(catalog)
    }

    pub fn catalogs(&self) -> Vec<String> {
        vec![MEMORY.to_owned(), TPCH.to_owned()]
    }

    pub fn schemas(&self, catalog: &str) -> Result<Vec<String>> {
        let own = match catalog {
            TPCH => LISTED_SCHEMAS.to_vec(),
            MEMORY => {
                let schemas = self.schemas.keys().filter(|schema| schema.catalog == MEMORY);
                schemas.map(|schema| schema.schema.as_str()).collect()
            }
            _ => {
                let message = format!("Catalog '{catalog}' does not exist");
                return Err(ErrorKind::CatalogNotFound
                    .because(message)
                    .suggest(catalog, self.catalogs()));
            }
        };
        Ok(own.into_iter().chain([INFORMATION_SCHEMA]).map(str::to_owned).sorted().collect())
    }

    pub fn check_schema(&self, namespace: &Namespace) -> Result<()> {
        let Namespace { catalog, schema } = namespace;
        let listed = self.schemas(catalog)?;
        if listed.contains(schema) || catalog == TPCH && scale_of_schema(schema).is_some() {
            return Ok(());
        }
        let error = |message| ErrorKind::SchemaNotFound.because(message);
        if catalog == TPCH && schema.strip_prefix("sf").is_some_and(|n| n.parse::<f64>().is_ok()) {
            let (least, greatest) = Scale::RANGE.into_inner();
            return Err(error(format!(
                "Schema '{schema}' does not exist. Scales go from {least} to {greatest}"
            )));
        }
        Err(error(format!("Schema '{schema}' does not exist")).suggest(schema, listed))
    }

    /// The schema's tables and views.
    pub fn tables(&self, namespace: &Namespace) -> Result<Vec<String>> {
        self.check_schema(namespace)?;
        Ok(if namespace.schema == INFORMATION_SCHEMA {
            information_schema::table_names()
        } else if namespace.catalog == TPCH {
            joinlab_datagen::Table::ALL.map(|table| table.name().to_owned()).to_vec()
        } else {
            self.schemas[namespace].keys().cloned().collect()
        })
    }

    pub fn exists(&self, name: &TableName) -> bool {
        self.relation(name).is_ok()
    }

    /// Fails with CATALOG_, SCHEMA_ or TABLE_NOT_FOUND, offering the nearest name.
    pub fn relation(&self, name: &TableName) -> Result<Relation> {
        let namespace = Namespace::of(name);
        if let Some(relation) = self.schemas.get(&namespace).and_then(|all| all.get(&name.table)) {
            return Ok(relation.clone());
        }
        let built_in = if name.schema == INFORMATION_SCHEMA {
            information_schema::table(self, name)?
        } else {
            let tpch = TpchTable::find(&name.schema, &name.table).filter(|_| name.catalog == TPCH);
            tpch.map(|tpch| Table::new(name.clone(), tpch.columns(), Rows::Streamed(tpch)))
        };
        match built_in {
            Some(table) => Ok(Relation::Table(Arc::new(table))),
            None => self.check_schema(&namespace).and(Err(self.no_such_table(name))),
        }
    }

    pub fn table(&self, name: &TableName) -> Result<Arc<Table>> {
        match self.relation(name)? {
            Relation::Table(table) => Ok(table),
            Relation::View(_) => {
                Err(ErrorKind::NotSupported.because(format!("'{name}' is a view, not a table")))
            }
        }
    }

    pub(super) fn no_such_table(&self, name: &TableName) -> Error {
        let neighbours = self.tables(&Namespace::of(name)).unwrap_or_default();
        let error = ErrorKind::TableNotFound.because(format!("Table '{name}' does not exist"));
        error.suggest(&name.table, neighbours)
    }

    pub(super) fn put(&mut self, name: &TableName, relation: Relation) {
        let schema = Arc::make_mut(&mut self.schemas).entry(Namespace::of(name)).or_default();
        schema.insert(name.table.clone(), relation);
    }

    pub(super) fn put_table(&mut self, table: Table) {
        self.put(&table.name.clone(), Relation::Table(Arc::new(table)));
    }

    pub(super) fn remove(&mut self, name: &TableName) {
        if let Some(schema) = Arc::make_mut(&mut self.schemas).get_mut(&Namespace::of(name)) {
            schema.remove(&name.table);
        }
    }
}
