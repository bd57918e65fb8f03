//! Statements that show, gather and edit statistics.

use std::sync::Arc;

use itertools::Itertools;

use super::Session;
use super::queries::BoundQuery;
use crate::backend::Sink;
use crate::error::{ErrorKind, Result};
use crate::plan::{Type, Value, quoted_name};
use crate::sql::{Argument, Name, StatsSubject};

impl Session {
    pub(super) fn show_stats(&self, subject: StatsSubject, sink: &mut dyn Sink) -> Result<()> {
        let bound = match subject {
            StatsSubject::Query(query) => BoundQuery::new(&query, self.binder())?,
            StatsSubject::Table(name) => {
                let table = self.table_name(&name)?;
                self.catalog.relation(&table).map_err(|error| error.at(name.position))?;
                let query = format!("SELECT * FROM {}", quoted_name(table.parts()));
                BoundQuery::parse(&query, self.binder())?
            }
        };
        let plan = self.optimize(bound, &self.properties)?;
        let (columns, rows) = self.explainer(&plan, &self.properties).statistics();
        sink.table(columns.into(), &rows)
    }

    pub(super) fn analyze(
        &mut self,
        name: &Name,
        properties: &[Argument],
        sink: &mut dyn Sink,
    ) -> Result<u64> {
        let table = self.table_name(name)?;
        self.catalog.relation(&table).map_err(|error| error.at(name.position))?;
        let columns = self.analyzed_columns(properties)?;
        let rows = self.noticing_new_plan(sink, |session| {
            session.catalog.analyze(&table, columns.as_deref(), &session.control)
        })?;
        if !self.catalog.connector(&table.catalog)?.keeps_statistics() {
            sink.notice(&format!(
                "In Trino, ANALYZE changes nothing in the catalog '{}', which keeps no new \
                 statistics. joinlab keeps them, so its plans may now differ from Trino's.",
                table.catalog
            ));
        }
        Ok(rows)
    }

    /// The columns named by `WITH (columns = ARRAY[...])`.
    fn analyzed_columns(&self, properties: &[Argument]) -> Result<Option<Vec<String>>> {
        let invalid = |message: String| ErrorKind::InvalidAnalyzeProperty.because(message);
        let mut names = properties.iter().filter_map(|property| property.name.as_ref());
        if let Some(name) = names.find(|name| name.dotted() != "columns") {
            let message = format!("Analyze property '{}' does not exist", name.dotted());
            return Err(invalid(message).suggest(&name.dotted(), ["columns"]).at(name.position));
        }
        let property = properties.iter().at_most_one();
        let property = property.map_err(|_| invalid("Duplicate property: columns".to_owned()))?;
        let Some(Argument { value, .. }) = property else { return Ok(None) };
        let not_names = || invalid("columns must be an array of column names".to_owned());
        let Ok(Value::List(names)) = self.constant(value, &Type::Array(Arc::new(Type::VARCHAR)))
        else {
            return Err(not_names());
        };
        let name = |name: &Value| match name {
            Value::Text(name) => Ok(name.to_lowercase()),
            _ => Err(not_names()),
        };
        names.iter().map(name).collect::<Result<_>>().map(Some)
    }

    /// Changes statistics, and says so if that changes the last query's joins.
    pub(super) fn noticing_new_plan<T>(
        &mut self,
        sink: &mut dyn Sink,
        change: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let before = self.notices_new_plans.then(|| self.last_query_joins()).flatten();
        let outcome = change(self)?;
        if let Some(before) = before
            && let Some(after) = self.last_query_joins().filter(|after| *after != before)
        {
            let [before, after] = [before, after].map(|joins| joins.join("\n       "));
            sink.notice(&format!(
                "The last query's plan would now differ. EXPLAIN WHY gives the reason.\n  \
                 was: {before}\n  now: {after}"
            ));
        }
        Ok(outcome)
    }

    /// None if there is no last query, or it can no longer be planned.
    fn last_query_joins(&self) -> Option<Vec<String>> {
        let bound = self.bind_again(self.last_query.as_ref()?).ok()?;
        let plan = self.optimize(bound, &self.properties).ok()?;
        Some(self.explainer(&plan, &self.properties).joins())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn analyze_speaks_up_only_when_the_last_querys_plan_changes() {
        let mut session = Session::with_scale(0.01).unwrap();
        session.notices_new_plans = true;
        let mut notices = |sql| session.execute(sql).unwrap().notices().collect::<String>();
        notices("EXPLAIN SELECT name FROM customer JOIN orders USING (custkey)");
        notices("SELECT 1");
        assert_eq!(notices("ANALYZE part WITH (columns = ARRAY['size'])"), "");
        let change = "was: customer x orders: PARTITIONED\n  now: orders x customer: REPLICATED";
        assert!(notices("ANALYZE customer WITH (columns = ARRAY['name'])").ends_with(change));
    }
}
