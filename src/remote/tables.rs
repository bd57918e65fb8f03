//! The definitions of the tables and views that a query reads on the server.

use std::collections::BTreeMap;

use itertools::Itertools;
use joinlab::frontend::{
    Namespace, Result, Statement, TableName, depth_of, parse_statement, quoted_name, relations_in,
};
use serde_json::Value as Json;

use super::client::{Client, Rows, quoted_text};
use super::query::RemoteQuery;

/// A longer list of partitions is done without: it takes long to fetch, and to name in a filter.
const MOST_PARTITIONS: usize = 10_000;

const CATALOGS: &str = "SELECT catalog_name, connector_name FROM system.metadata.catalogs";

#[derive(Default)]
pub struct RemoteTable {
    pub connector: String,
    /// The names and types of those that the user may see.
    pub columns: Vec<(String, String)>,
    partition_keys: Vec<String>,
    /// A view's query, and where its unqualified names are looked up.
    pub view: Option<(String, Namespace)>,
    /// What SHOW CREATE TABLE prints, which access rules often keep for the table's owner.
    definition: Option<String>,
    /// The rows of `"name$partitions"`, after their header.
    partitions: Option<Rows>,
}

pub struct RemoteTables {
    pub found: BTreeMap<TableName, RemoteTable>,
    /// Those that a view reads, and that the server does not show to the user.
    pub closed: Vec<TableName>,
}

impl Client {
    /// Asks about all the tables of one catalog at once, and again for those that views name.
    pub fn tables_of(&self, query: &RemoteQuery) -> Result<RemoteTables> {
        let connectors = self.ask([CATALOGS.to_owned()])?.into_iter().flatten().flatten();
        let connectors: BTreeMap<_, _> =
            connectors.filter_map(texts).map(|[a, b]| (a, b)).collect();
        let mut wanted = qualified(query.query.relations()?, &self.namespace());
        let (mut found, mut asked, mut inputs) = (BTreeMap::new(), Vec::new(), None);
        while !wanted.is_empty() {
            let mut described = self.describe(&wanted)?;
            asked.append(&mut wanted);
            for (name, table) in &mut described {
                table.connector = connectors.get(&name.catalog).cloned().unwrap_or_default();
                let Some((sql, namespace)) = &mut table.view else { continue };
                if inputs.is_none() {
                    inputs = Some(self.inputs_of(query)?);
                }
                let read = self.http.control.run(depth_of(sql), || relations_in(sql))?;
                *namespace = home_of(name, &read, inputs.as_deref().unwrap_or_default());
                wanted.extend(qualified(read, namespace));
            }
            found.append(&mut described);
            wanted.retain(|name| !asked.contains(name));
        }
        self.add_layouts(&mut found)?;
        let closed = inputs.into_iter().flatten().filter(|name| !found.contains_key(name));
        Ok(RemoteTables { closed: closed.collect(), found })
    }

    /// A name that is left out is that of a WITH query, or of a table that is closed to the user.
    fn describe(&self, names: &[TableName]) -> Result<BTreeMap<TableName, RemoteTable>> {
        let catalogs = names.iter().into_group_map_by(|name| &name.catalog).into_iter().sorted();
        let catalogs = catalogs.filter(|(catalog, _)| !catalog.is_empty()).collect_vec();
        let select = |list: &'static str, from: &'static str, order: &'static str| {
            catalogs.iter().map(move |(catalog, names)| {
                let each = |part: fn(&TableName) -> &String| {
                    names.iter().map(|it| quoted_text(part(it))).sorted().dedup().join(", ")
                };
                format!(
                    "SELECT table_catalog, table_schema, table_name, {list} \
                     FROM {}.information_schema.{from} \
                     WHERE table_schema IN ({}) AND table_name IN ({}){order}",
                    quoted_name([catalog]),
                    each(|name| &name.schema),
                    each(|name| &name.table)
                )
            })
        };
        let list = "column_name, data_type, coalesce(extra_info, '')";
        let columns = select(list, "columns", " ORDER BY ordinal_position");
        let mut answers = self.ask(columns.chain(select("view_definition", "views", "")))?;
        let views = answers.split_off(catalogs.len());

        let mut tables = BTreeMap::<_, RemoteTable>::new();
        for row in answers.into_iter().flatten().flatten() {
            let Some([catalog, schema, table, column, ty, extra]) = texts(row) else { continue };
            let table = tables.entry(TableName { catalog, schema, table }).or_default();
            table.partition_keys.extend((extra == "partition key").then(|| column.clone()));
            table.columns.push((column, ty));
        }
        for [catalog, schema, table, sql] in views.into_iter().flatten().flatten().filter_map(texts)
        {
            let name = TableName { catalog, schema, table };
            let view = Some((sql, Namespace::of(&name)));
            tables.entry(name).and_modify(|table| table.view = view);
        }
        tables.retain(|name, _| names.contains(name));
        Ok(tables)
    }

    /// The tables that the server itself would read, with every view expanded.
    fn inputs_of(&self, query: &RemoteQuery) -> Result<Vec<TableName>> {
        let answer = self.ask([format!("EXPLAIN (TYPE IO, FORMAT JSON)\n{}", query.text)])?;
        let text: String = answer.into_iter().flatten().flatten().flatten().flatten().collect();
        let json: Json = serde_json::from_str(&text).unwrap_or_default();
        let name = |input: &Json| {
            let part = |path| Some(input.pointer(path)?.as_str()?.to_owned());
            Some(TableName {
                catalog: part("/table/catalog")?,
                schema: part("/table/schemaTable/schema")?,
                table: part("/table/schemaTable/table")?,
            })
        };
        let inputs = json["inputTableColumnInfos"].as_array().into_iter().flatten();
        Ok(inputs.filter_map(name).sorted().dedup().collect())
    }

    fn add_layouts(&self, tables: &mut BTreeMap<TableName, RemoteTable>) -> Result<()> {
        let mut tables = tables.iter_mut().filter(|(_, it)| it.is_in_warehouse()).collect_vec();
        let show = |name: &TableName| format!("SHOW CREATE TABLE {}", quoted_name(name.parts()));
        let definitions = self.ask(tables.iter().map(|(name, _)| show(name)))?;
        let mut partitioned = Vec::new();
        for ((name, table), answer) in tables.iter_mut().zip(definitions) {
            let text: String = answer.into_iter().flatten().flatten().flatten().collect();
            let mut is_partitioned = !table.partition_keys.is_empty();
            if let Ok(Statement::CreateTable(definition)) = parse_statement(&text) {
                let mut properties = definition.properties.iter().flat_map(|it| &it.name);
                is_partitioned |= properties.any(|it| it.dotted() == "partitioning");
                table.definition = Some(text);
            }
            partitioned.extend(is_partitioned.then_some((name, table)));
        }
        let list = |name: &TableName, table: &RemoteTable| {
            let columns = table.partition_columns().into_iter().map(|it| quoted_name([it]));
            let (columns, from) = (columns.format(", "), partitions_of(name));
            format!("SELECT {columns} FROM {from} LIMIT {}", MOST_PARTITIONS + 1)
        };
        let lists = self.ask(partitioned.iter().map(|(name, table)| list(name, table)))?;
        for ((_, table), rows) in partitioned.into_iter().zip(lists) {
            let header = table.partition_columns().into_iter().map(Some).collect();
            let rows = rows.filter(|rows| rows.len() <= MOST_PARTITIONS);
            table.partitions = rows.map(|rows| [vec![header], rows].concat());
        }
        Ok(())
    }
}

impl RemoteTable {
    pub fn is_in_warehouse(&self) -> bool {
        self.view.is_none() && matches!(&*self.connector, "hive" | "iceberg")
    }

    fn partition_columns(&self) -> Vec<String> {
        match &*self.connector {
            "iceberg" => vec!["partition".to_owned(), "record_count".to_owned()],
            _ => self.partition_keys.clone(),
        }
    }

    /// Its catalog, its definition and its partitions, as IMPORT TABLES reads them.
    pub fn saved(&self, name: &TableName) -> String {
        let (catalog, quoted) = (quoted_name([&name.catalog]), quoted_name(name.parts()));
        let connector =
            quoted_name([if self.connector.is_empty() { "memory" } else { &self.connector }]);
        let definition = match (&self.view, &self.definition) {
            (Some((sql, _)), _) => format!("CREATE VIEW {quoted} AS\n{}", sql.trim_end()),
            (None, Some(definition)) => definition.clone(),
            (None, None) => {
                let columns =
                    self.columns.iter().map(|(it, ty)| format!("{} {ty}", quoted_name([it])));
                let keys = self.partition_keys.iter().map(|key| quoted_text(key)).join(", ");
                let layout =
                    (!keys.is_empty()).then(|| format!("\nWITH (partitioned_by = ARRAY[{keys}])"));
                let columns = columns.format(",\n   ");
                format!("CREATE TABLE {quoted} (\n   {columns}\n){}", layout.unwrap_or_default())
            }
        };
        let partitions = self
            .partitions
            .as_ref()
            .map(|rows| format!("SELECT * FROM {};\n{}", partitions_of(name), as_csv(rows)));
        format!(
            "CREATE CATALOG {catalog} USING {connector};\n{definition};\n{}",
            partitions.unwrap_or_default()
        )
    }
}

/// A view's names mean what they did in the session that made it, which the server does not tell.
/// The tables that the query really reads show where that was.
fn home_of(view: &TableName, read: &[Vec<String>], inputs: &[TableName]) -> Namespace {
    let found = |home: &Namespace| {
        qualified(read.to_vec(), home).iter().filter(|name| inputs.contains(name)).count()
    };
    // Of equally good ones, the last is taken.
    let homes = inputs.iter().chain([view]).map(Namespace::of);
    homes.max_by_key(found).expect("the view's own is among them")
}

pub fn qualified(names: Vec<Vec<String>>, namespace: &Namespace) -> Vec<TableName> {
    names.iter().filter_map(|parts| namespace.qualify(parts).ok()).unique().collect()
}

fn partitions_of(name: &TableName) -> String {
    quoted_name([&name.catalog, &name.schema, &format!("{}$partitions", name.table)])
}

/// The cells of a row that has this many, and no NULL.
pub fn texts<const N: usize>(row: Vec<Option<String>>) -> Option<[String; N]> {
    row.into_iter().flatten().collect_array()
}

/// As the Trino CLI prints them, with every cell in quotes.
pub fn as_csv(rows: &Rows) -> String {
    let cell = |cell: &Option<String>| quoted_name([cell.as_deref().unwrap_or_default()]);
    rows.iter().map(|row| row.iter().map(cell).join(",") + "\n").collect()
}
