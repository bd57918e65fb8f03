//! Finding and listing catalogs, schemas and tables.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;

use super::information_schema::{INFORMATION_SCHEMA, InformationSchema};
use super::names::Namespace;
use super::system::{Runtime, SYSTEM, System};
use crate::connector::{Connector, MemoryTable, connectors, sample_tables};
use crate::error::{Error, ErrorKind, Result};
use crate::plan::{Column, Table, TableName};

#[derive(Clone, Debug)]
pub struct View {
    pub sql: String,
    /// Where the view's own unqualified names are looked up.
    pub namespace: Namespace,
    pub columns: Vec<Column>,
    pub comment: Option<String>,
    /// Whether it was made with SECURITY INVOKER, which changes nothing where there is one user.
    pub runs_as_invoker: bool,
}

#[derive(Clone)]
pub enum CatalogEntry {
    Table(Arc<Table>),
    View(Arc<View>),
}

impl CatalogEntry {
    pub fn columns(&self) -> &[Column] {
        match self {
            Self::Table(table) => &table.columns,
            Self::View(view) => &view.columns,
        }
    }
}

/// Everything that a session can name. A clone is a cheap snapshot.
#[derive(Clone)]
pub struct Catalog {
    /// The connector behind each catalog name.
    pub(super) connectors: Arc<BTreeMap<String, Arc<dyn Connector>>>,
    /// What users have made, and a connector's own tables once their statistics are changed.
    pub(super) schemas: Arc<BTreeMap<Namespace, BTreeMap<String, CatalogEntry>>>,
    pub(super) runtime: Arc<Runtime>,
}

/// The catalogs that a session starts with, and nothing in `memory`.
impl Default for Catalog {
    fn default() -> Self {
        let system: Arc<dyn Connector> = Arc::new(System(None));
        let named = connectors().into_iter().chain([system]).map(|it| (it.name().to_owned(), it));
        let (schemas, runtime) = Default::default();
        Self { connectors: Arc::new(named.collect()), schemas, runtime }
    }
}

impl Catalog {
    /// `scale` is that of the tables in `memory.default`. Nothing is generated yet.
    pub fn new(scale: f64) -> Result<Self> {
        let mut catalog = Self::default();
        for table in sample_tables(scale, |name| Namespace::default().table(name))? {
            catalog.put_table(table);
        }
        Ok(catalog)
    }

    pub fn catalogs(&self) -> Vec<String> {
        self.connectors.keys().cloned().collect()
    }

    pub fn connector(&self, catalog: &str) -> Result<&Arc<dyn Connector>> {
        self.connectors.get(catalog).ok_or_else(|| {
            let message = format!("Catalog '{catalog}' does not exist");
            ErrorKind::CatalogNotFound.because(message).suggest(catalog, self.catalogs())
        })
    }

    /// The catalog's connector, except in the schema where the catalog describes itself.
    pub(super) fn connector_of(&self, namespace: &Namespace) -> Result<Arc<dyn Connector>> {
        let connector = self.connector(&namespace.catalog)?;
        Ok(match namespace.schema.as_str() {
            INFORMATION_SCHEMA => Arc::new(InformationSchema(self.clone())),
            _ if namespace.catalog == SYSTEM => Arc::new(System(Some(self.clone()))),
            _ => connector.clone(),
        })
    }

    pub fn schemas(&self, catalog: &str) -> Result<Vec<String>> {
        let connector = self.connector(catalog)?;
        let is_writable = connector.is_writable();
        let made = self.schemas.keys().filter(|made| is_writable && made.catalog == catalog);
        let made = made.map(|made| made.schema.clone()).chain([INFORMATION_SCHEMA.to_owned()]);
        Ok(made.chain(connector.schemas()).sorted().collect())
    }

    pub fn check_schema(&self, namespace: &Namespace) -> Result<()> {
        let Namespace { catalog, schema } = namespace;
        if self.schemas.contains_key(namespace)
            || self.connector_of(namespace)?.has_schema(schema)?
        {
            return Ok(());
        }
        let error = ErrorKind::SchemaNotFound.because(format!("Schema '{schema}' does not exist"));
        let has_it = |(_, connector): &(_, &Arc<dyn Connector>)| {
            connector.has_schema(schema).unwrap_or(false)
        };
        Err(match self.connectors.iter().find(has_it) {
            Some((other, _)) => {
                error.hint(&format!("It is in another catalog: write {other}.{schema}"))
            }
            None => error.suggest(schema, self.schemas(catalog)?),
        })
    }

    /// The schema's tables and views.
    pub fn tables(&self, namespace: &Namespace) -> Result<Vec<String>> {
        self.check_schema(namespace)?;
        let made = self.schemas.get(namespace).into_iter().flat_map(BTreeMap::keys).cloned();
        Ok(made
            .chain(self.connector_of(namespace)?.tables(&namespace.schema))
            .sorted()
            .dedup()
            .collect())
    }

    pub fn exists(&self, name: &TableName) -> bool {
        self.find(name).is_some()
    }

    /// Like [`Self::relation`], without the search for a near name that its error makes.
    pub(super) fn find(&self, name: &TableName) -> Option<CatalogEntry> {
        self.look_up(name).ok().flatten()
    }

    /// Fails with CATALOG_, SCHEMA_ or TABLE_NOT_FOUND, offering the nearest name.
    pub fn relation(&self, name: &TableName) -> Result<CatalogEntry> {
        match self.look_up(name)? {
            Some(relation) => Ok(relation),
            None => self.check_schema(&Namespace::of(name)).and(Err(self.no_such_table(name))),
        }
    }

    fn look_up(&self, name: &TableName) -> Result<Option<CatalogEntry>> {
        let namespace = Namespace::of(name);
        if let Some(relation) = self.schemas.get(&namespace).and_then(|all| all.get(&name.table)) {
            return Ok(Some(relation.clone()));
        }
        if let Some(table) = name.table.strip_suffix("$partitions")
            && let Some(CatalogEntry::Table(table)) = self.find(&namespace.table(table))
            && let Some((columns, rows)) = table.partitions()
        {
            let rows = Arc::new(MemoryTable::of(&columns, &rows));
            return Ok(Some(CatalogEntry::Table(Arc::new(Table::new(
                name.clone(),
                columns,
                rows,
            )))));
        }
        Ok(self.connector_of(&namespace)?.table(name)?.map(Arc::new).map(CatalogEntry::Table))
    }

    pub fn table(&self, name: &TableName) -> Result<Arc<Table>> {
        match self.relation(name)? {
            CatalogEntry::Table(table) => Ok(table),
            CatalogEntry::View(_) => {
                Err(ErrorKind::NotSupported.because(format!("'{name}' is a view, not a table")))
            }
        }
    }

    pub(super) fn no_such_table(&self, name: &TableName) -> Error {
        let neighbours = self.tables(&Namespace::of(name)).unwrap_or_default();
        let error = ErrorKind::TableNotFound.because(format!("Table '{name}' does not exist"));
        error.suggest(&name.table, neighbours)
    }

    pub(super) fn put(&mut self, name: &TableName, relation: CatalogEntry) {
        let schema = Arc::make_mut(&mut self.schemas).entry(Namespace::of(name)).or_default();
        schema.insert(name.table.clone(), relation);
    }

    pub(super) fn put_table(&mut self, table: Table) {
        self.put(&table.name.clone(), CatalogEntry::Table(Arc::new(table)));
    }

    pub(super) fn remove(&mut self, name: &TableName) {
        if let Some(schema) = Arc::make_mut(&mut self.schemas).get_mut(&Namespace::of(name)) {
            schema.remove(&name.table);
        }
    }
}
