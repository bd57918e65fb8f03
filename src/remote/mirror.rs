//! Planning a query here with what the server plans with, fetched without reading any table's rows.

use std::sync::Arc;

use itertools::Itertools;
use joinlab::frontend::{
    ErrorKind, JsonPlan, Mirror, Namespace, Result, StatisticsQuestion, declare_functions,
};

use super::client::{Client, Rows};
use super::query::RemoteQuery;
use super::tables::{RemoteTables, texts};

/// A list of nodes would not say whether the coordinator works too. But a replicated join, such as
/// this one, is estimated to hold a build side on each worker.
const REPLICATED_JOIN: &str =
    "EXPLAIN (FORMAT JSON) SELECT * FROM (VALUES 1, 2) a, (VALUES 3, 4) b";

const WORKERS: &str =
    "SELECT node_id FROM system.runtime.nodes WHERE state = 'active' AND NOT coordinator";

/// A join's order can bring a new filter to a scan, so answers may raise a few more questions.
const MOST_ROUNDS: usize = 5;

impl Client {
    pub fn namespace(&self) -> Namespace {
        let part = |part: &Option<String>| part.as_deref().unwrap_or_default().to_lowercase();
        Namespace::new(part(&self.session.catalog), part(&self.session.schema))
    }

    /// A mirror of these tables, and the number of workers that it plans for.
    pub fn mirror(&self, tables: &RemoteTables) -> Result<(Mirror, usize)> {
        let answers = self.ask(["SHOW SESSION", REPLICATED_JOIN].map(str::to_owned))?;
        let mut answers = answers.into_iter().map(Option::unwrap_or_default);
        let listed = answers.next().into_iter().flatten();
        let listed = listed.filter_map(|row| texts(row.into_iter().take(2).collect()));
        // Of two values for one name, the later holds.
        let properties = listed.map(|[name, value]| (name, value));
        let properties = properties.chain(self.session.properties.clone()).collect_vec();
        let workers = match answers.next().and_then(costed_workers) {
            Some(workers) => workers,
            // The server has been told to make no estimates.
            None => self.ask([WORKERS.to_owned()])?.into_iter().flatten().flatten().count().max(1),
        };
        let control = Arc::clone(&self.http.control);
        let mut mirror = Mirror::new(control, self.namespace(), &properties, workers);
        for (name, table) in &tables.found {
            match table.view.clone() {
                Some((sql, namespace)) => mirror.add_view(name, &table.columns, sql, namespace)?,
                None => {
                    let layout = table.is_in_warehouse().then(|| table.saved(name));
                    mirror.add_table(name, &table.connector, &table.columns, layout.as_deref())?;
                }
            }
        }
        Ok((mirror, workers))
    }

    /// Our plan for the query. The server gives the statistics of each scan, and those of each
    /// filter above one only if `is_right` finds fault with our own estimates.
    pub fn plan_on(
        &self,
        mirror: &mut Mirror,
        RemoteQuery { query, .. }: &RemoteQuery,
        is_right: impl Fn(&JsonPlan) -> bool,
    ) -> Result<JsonPlan> {
        let (mut plan, mut questions) = match mirror.plan(query) {
            Err(error) if *error.kind() == ErrorKind::FunctionNotFound => {
                let listed =
                    self.ask(["SHOW FUNCTIONS".to_owned()])?.into_iter().flatten().flatten();
                declare_functions(
                    listed.filter_map(|row| texts(row.into_iter().take(5).collect())),
                );
                mirror.plan(query)
            }
            planned => planned,
        }?;
        for _ in 0..MOST_ROUNDS {
            let (of_filters, mut asked): (Vec<_>, Vec<StatisticsQuestion>) =
                questions.into_iter().partition(|it| it.is_about_filter);
            if asked.is_empty() && !is_right(&plan) {
                asked = of_filters;
            }
            if asked.is_empty() {
                break;
            }
            let answers = self.ask(asked.iter().map(|it| it.sql.clone()))?;
            asked.into_iter().zip(answers).try_for_each(|(it, rows)| it.answer(rows))?;
            (plan, questions) = mirror.plan(query)?;
        }
        Ok(plan)
    }
}

fn costed_workers(explained: Rows) -> Option<usize> {
    let plan = JsonPlan::parse(&explained.into_iter().flatten().flatten().join("")).ok()?;
    let figure = |node: &JsonPlan, name| node.estimates.first()?[name].as_f64();
    let workers = plan.nodes().into_iter().find_map(|join| {
        Some(figure(join, "memoryCost")? / figure(join.children.get(1)?, "outputSizeInBytes")?)
    });
    workers.filter(|it| it.is_finite() && *it >= 1.0).map(|workers| workers.round() as usize)
}
