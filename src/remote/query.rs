//! The query at the end of one of joinlab's own statements, and the server's plan for it.

use std::collections::BTreeMap;

use itertools::Itertools;
use joinlab::frontend::{
    JsonPlan, Position, Query, Result, TableName, lexemes, quoted_name, table_in,
};

use super::client::Client;

pub struct RemoteQuery {
    pub query: Query,
    /// With blanks for the words before it, so that the server's errors point at the right place.
    pub text: String,
}

impl RemoteQuery {
    /// Refuses what may be another statement, even where our parser cannot read it: COMPARE runs it.
    pub fn new(statement: &str, query: Query) -> Result<Self> {
        let first = lexemes(&query.text).find(|(lexeme, _)| !lexeme.is_blank());
        let first = first.map(|(_, word)| word.to_uppercase()).unwrap_or_default();
        let is_query = ["SELECT", "WITH", "VALUES", "TABLE", "("].contains(&first.as_str());
        if !is_query && query.write.is_none() {
            query.tree()?;
        }
        let before = statement.strip_suffix(&query.text).unwrap_or_default();
        Ok(Self { text: before.replace(|c| c != '\n', " ") + &query.text, query })
    }
}

impl Client {
    /// The JSON of the server's plan.
    pub fn plan(&mut self, query: &str) -> Result<String> {
        let rows = self.table(&format!("EXPLAIN (FORMAT JSON)\n{query}")).map_err(|error| {
            let on_its_line = |at: Position| Position { line: at.line.max(2) - 1, ..at };
            let position = error.position().map(on_its_line);
            error.moved_to(position)
        })?;
        Ok(rows.into_iter().flatten().flatten().collect())
    }

    /// The same, from outside the user's transaction.
    pub fn plan_apart(&self, query: &str) -> Result<String> {
        self.apart().plan(query)
    }

    /// The table behind each handle of the plan that does not spell its schema and name, such as
    /// `tpcds:item:sf0.01` or `memory:7`.
    pub fn name_handles(
        &self,
        plan: &JsonPlan,
        tables: &[TableName],
    ) -> Result<BTreeMap<String, String>> {
        let label = |table: &TableName| format!("{}.{}", table.schema, table.table);
        let by_its_name = |handle: &String| {
            let is_named = |it: &&TableName| handle.split(':').skip(1).contains(&&*it.table);
            Some((handle.clone(), label(tables.iter().filter(is_named).exactly_one().ok()?)))
        };
        let unnamed = plan.handles().filter(|it| table_in(it).is_none()).unique().collect_vec();
        let mut names: BTreeMap<_, _> = unnamed.iter().filter_map(|it| by_its_name(it)).collect();
        if names.len() < unnamed.len() {
            let scan =
                |it: &TableName| format!("EXPLAIN (FORMAT JSON) TABLE {}", quoted_name(it.parts()));
            for (table, rows) in tables.iter().zip(self.ask(tables.iter().map(scan))?) {
                let Some(rows) = rows else { continue };
                let scan = JsonPlan::parse(&rows.into_iter().flatten().flatten().join(""))?;
                names.extend(scan.handles().map(|handle| (handle.clone(), label(table))));
            }
        }
        Ok(names)
    }
}
