//! What the server plans with, fetched without reading any table's rows.

use std::collections::{BTreeMap, BTreeSet};

use joinlab::frontend::{JsonPlan, Mirror, Namespace, Result, TableName, table_in};

use super::client::{Client, is_from_server, quoted_name, quoted_text};

const WORKERS: &str =
    "SELECT node_id FROM system.runtime.nodes WHERE state = 'active' AND NOT coordinator";

impl Client {
    pub fn namespace(&self) -> Namespace {
        let part = |part: &Option<String>| part.as_deref().unwrap_or_default().to_lowercase();
        Namespace::new(part(&self.session.catalog), part(&self.session.schema))
    }

    /// Each property's name and value. Of two for one name, the later holds.
    pub fn properties(&mut self) -> Result<Vec<(String, String)>> {
        let listed = first_two_cells(self.table("SHOW SESSION")?);
        Ok(listed.into_iter().chain(self.session.properties.clone()).collect())
    }

    /// The worker count in the server's cost model. A list of nodes would not say whether the
    /// coordinator works too, but a replicated join is estimated to hold a build side on each.
    pub fn costed_workers(&mut self) -> Result<usize> {
        let plan = self.plan("SELECT * FROM (VALUES 1, 2) a, (VALUES 3, 4) b")?;
        let figure = |node: &JsonPlan, name| node.estimates.first()?[name].as_f64();
        let workers = plan.nodes().into_iter().find_map(|join| {
            Some(figure(join, "memoryCost")? / figure(join.children.get(1)?, "outputSizeInBytes")?)
        });
        match workers.filter(|workers| workers.is_finite() && *workers >= 1.0) {
            Some(workers) => Ok(workers.round() as usize),
            // The server has been told to make no estimates.
            None => Ok(self.column(WORKERS)?.len().max(1)),
        }
    }

    /// Adds these tables and views to the mirror, and those that the views name. Gives the tables.
    pub fn fill(
        &mut self,
        mirror: &mut Mirror,
        mut wanted: Vec<TableName>,
    ) -> Result<Vec<TableName>> {
        let tpch =
            "SELECT catalog_name FROM system.metadata.catalogs WHERE connector_name = 'tpch'";
        let tpch_catalogs = unless_refused(self.column(tpch))?.unwrap_or_default();
        let (mut tables, mut seen) = (Vec::new(), BTreeSet::new());
        while let Some(name) = wanted.pop() {
            if !seen.insert(name.clone()) {
                continue;
            }
            // A name that the server does not know is that of a WITH query.
            let described = unless_refused(self.table(&format!("DESCRIBE {}", sql_name(&name))))?;
            let Some(described) = described else { continue };
            let columns = first_two_cells(described);
            let is_tpch = tpch_catalogs.contains(&name.catalog);
            if let Some(sql) = if is_tpch { None } else { self.view_definition(&name)? } {
                wanted.extend(mirror.add_view(&name, &columns, sql)?);
                continue;
            }
            let statistics = self.table(&format!("SHOW STATS FOR {}", sql_name(&name)))?;
            mirror.add_table(&name, &columns, statistics, is_tpch)?;
            tables.push(name);
        }
        Ok(tables)
    }

    /// The table behind each handle of the plan that does not name it, such as `memory:7`.
    pub fn name_handles(
        &mut self,
        plan: &JsonPlan,
        tables: &[TableName],
    ) -> Result<BTreeMap<String, String>> {
        let mut names = BTreeMap::new();
        if plan.handles().all(|handle| table_in(handle).is_some()) {
            return Ok(names);
        }
        for table in tables {
            let scan = unless_refused(self.plan(&format!("TABLE {}", sql_name(table))))?;
            for handle in scan.iter().flat_map(JsonPlan::handles).filter(|h| table_in(h).is_none())
            {
                names.insert(handle.clone(), format!("{}.{}", table.schema, table.table));
            }
        }
        Ok(names)
    }

    fn view_definition(&mut self, name: &TableName) -> Result<Option<String>> {
        let sql = format!(
            "SELECT view_definition FROM {}.information_schema.views \
             WHERE table_schema = {} AND table_name = {}",
            quoted_name([&name.catalog]),
            quoted_text(&name.schema),
            quoted_text(&name.table)
        );
        Ok(unless_refused(self.column(&sql))?.unwrap_or_default().pop())
    }
}

fn first_two_cells(rows: Vec<Vec<Option<String>>>) -> Vec<(String, String)> {
    let pair = |row: Vec<Option<String>>| {
        let mut cells = row.into_iter();
        cells.next()?.zip(cells.next()?)
    };
    rows.into_iter().filter_map(pair).collect()
}

fn sql_name(name: &TableName) -> String {
    quoted_name([&name.catalog, &name.schema, &name.table])
}

/// `None` for a statement that the server has refused. A server out of reach is still an error.
fn unless_refused<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(error) if is_from_server(&error) => Ok(None),
        other => other.map(Some),
    }
}
