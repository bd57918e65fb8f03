//! From a statement's text to the code that runs it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use super::{Session, diagnosis_report};
use crate::backend::{Backend, Sink, Status};
use crate::error::{ErrorKind, Result};
use crate::profile::Basis;
use crate::speech::in_english;
use crate::sql::{ExplainForm, Statement, parse_statement};

impl Backend for Session {
    fn run(&mut self, sql: &str, sink: &mut dyn Sink) -> Result<Option<Status>> {
        // To tell that the last query's plan has changed, a statement plans that query too.
        let last_depth = if self.notices_new_plans { self.last_query_depth() } else { 0 };
        let depth = self.view_depths.depth_of(sql).max(last_depth);
        self.catalog.begin_query(sql, self.control.now(), self.properties.worker_count);
        let status = self.on_threads(depth, |session| {
            let mut statement = parse_statement(sql)?;
            let settings = statement.take_settings();
            let status = session.under(&settings, sink, |it, sink| it.dispatch(statement, sink));
            // A report would run the query without them.
            session.last_query.take_if(|_| !settings.is_empty());
            status
        });
        let status = status.map_err(|error| self.with_slip(error, sql));
        self.catalog.end_query(self.control.now(), status.as_ref().err());
        let notices = self.control.take_notices();
        status.inspect(|_| notices.iter().for_each(|notice| sink.notice(notice)))
    }

    fn schema(&self) -> Option<&str> {
        Some(&self.namespace.schema)
    }

    fn keep_settings(&mut self) {
        self.kept_settings = Some((self.namespace.clone(), self.properties.clone()));
    }

    fn restore_settings(&mut self) -> bool {
        let Some((namespace, properties)) = self.kept_settings.take() else { return false };
        let has_changed =
            self.namespace != namespace || self.properties.written != properties.written;
        (self.namespace, self.properties) = (namespace, properties);
        has_changed
    }

    fn report(&mut self) -> Result<String> {
        self.on_threads(self.last_query_depth(), |session| match &session.last_diagnosed {
            Some(text) => diagnosis_report(text),
            None => session.report_last_query(),
        })
    }
}

impl Session {
    fn last_query_depth(&self) -> usize {
        self.last_query.as_ref().map_or(0, |last| self.view_depths.depth_of(&last.text))
    }

    /// Runs `work` with stacks for a statement of this depth.
    pub(super) fn on_threads<T: Send>(
        &mut self,
        depth: usize,
        work: impl FnOnce(&mut Self) -> Result<T> + Send,
    ) -> Result<T> {
        // A statement changes the session only in its last step, so a panic leaves it sound.
        Arc::clone(&self.control).run(depth, || surviving_panics(|| work(self)))
    }

    fn dispatch(&mut self, statement: Statement, sink: &mut dyn Sink) -> Result<Option<Status>> {
        let answered = |()| None;
        let done = |action: &str| Some(Status { action: action.to_owned(), rows: None });
        let counted =
            |action: &str, rows| Some(Status { action: action.to_owned(), rows: Some(rows) });
        match statement {
            Statement::Query(query) => self.query(&query, sink).map(answered),
            Statement::Explain { form: form @ ExplainForm::Why, query } => {
                self.explain(form, &query, sink).map(answered)
            }
            // Plans and JSON are the same in any language.
            Statement::Explain { form, query } => {
                in_english(|| self.explain(form, &query, sink)).map(answered)
            }
            Statement::Compare { sweep, query } => {
                self.compare(Basis::Measured, sweep, &query, sink).map(answered)
            }
            Statement::Forecast { sweep, query } => {
                self.compare(Basis::Estimated, sweep, &query, sink).map(answered)
            }
            Statement::Diagnose { subject, as_json } => {
                self.diagnose(subject, as_json, sink).map(answered)
            }
            Statement::Show { listing, like } => self.show(listing, like, sink).map(answered),
            Statement::ShowStats(subject) => self.show_stats(subject, sink).map(answered),
            Statement::SetSession { property, value } => {
                self.set_property(&property, &value, sink).map(|()| done("SET SESSION"))
            }
            Statement::ResetSession(property) => {
                self.reset_property(&property).map(|()| done("RESET SESSION"))
            }
            Statement::Use(name) => self.use_schema(&name).map(|()| done("USE")),
            Statement::Analyze { table, properties } => {
                self.analyze(&table, &properties, sink).map(|rows| counted("ANALYZE", rows))
            }
            Statement::Call { procedure, arguments } => {
                self.call(&procedure, &arguments, sink).map(|()| done("CALL"))
            }
            Statement::Import { table, files } => {
                self.import(table.as_ref(), &files, sink)?;
                Ok(done(if table.is_some() { "IMPORT TABLE" } else { "IMPORT TABLES" }))
            }
            Statement::Export { .. } => Err(ErrorKind::NotSupported
                .because("EXPORT TABLES saves the tables of a real Trino: run with --server")),
            #[cfg(feature = "load")]
            Statement::Load { table, path, options } => {
                self.load(&table, &path, &options).map(|rows| counted("LOAD TABLE", rows))
            }
            #[cfg(not(feature = "load"))]
            Statement::Load { .. } => Err(ErrorKind::NotSupported.because(
                "LOAD TABLE is not supported: joinlab was built without its feature 'load'",
            )),
            Statement::ShowCreate { object, name } => {
                self.show_create(object, &name, sink).map(answered)
            }
            Statement::CreateCatalog { name, if_not_exists, connector, properties } => {
                self.create_catalog(&name, if_not_exists, &connector, &properties, sink)?;
                Ok(done("CREATE CATALOG"))
            }
            Statement::CreateSchema { name, if_not_exists, properties } => {
                self.create_schema(&name, if_not_exists, &properties)?;
                Ok(done("CREATE SCHEMA"))
            }
            Statement::CreateTable(definition) => {
                let rows = self.create_table(&definition)?;
                Ok(Some(Status { action: "CREATE TABLE".to_owned(), rows }))
            }
            Statement::CreateView(view) => self.create_view(&view).map(|()| done("CREATE VIEW")),
            Statement::Drop { object, name, if_exists, cascade } => {
                self.drop_object(object, &name, if_exists, cascade)?;
                Ok(done(&format!("DROP {object}")))
            }
            Statement::Rename { object, name, if_exists, to } => {
                self.rename(object, &name, if_exists, &to)?;
                Ok(done(&format!("RENAME {object}")))
            }
            Statement::Insert { table, columns, query } => {
                self.insert(&table, columns, &query).map(|rows| counted("INSERT", rows))
            }
        }
    }
}

/// A bug of ours must not cost the user their tables.
fn surviving_panics<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or_else(|| panic.downcast_ref::<&str>().copied()).unwrap_or_default();
        Err(ErrorKind::GenericInternalError.because(format!("joinlab panicked: {text}")))
    })
}
