//! Trino's client protocol: post a statement, then follow its pages until there is no next one.

use std::panic::resume_unwind;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use joinlab::Error;
use joinlab::frontend::{ErrorKind, Position, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value as Json;
use ureq::http::Method;

use super::headers::{ClientSession, Headers};
use super::http::{Http, Reply, excerpt};
use super::values::RemoteColumn;

/// How many of our own statements the server is given at once.
const AT_ONCE: usize = 8;

/// A result with each value as text.
pub type Rows = Vec<Vec<Option<String>>>;

/// A clone has a session of its own, and shares the connections.
#[derive(Clone)]
pub struct Client {
    pub http: Arc<Http>,
    pub session: ClientSession,
}

/// A statement that the server has been given. Dropped unfinished, it is cancelled there.
pub struct Running<'a> {
    client: &'a mut Client,
    /// The latest page, whose rows and warnings are gone once they have been handed out.
    pub page: QueryResults,
    is_page_read: bool,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct QueryResults {
    pub id: String,
    next_uri: Option<String>,
    pub columns: Option<Vec<RemoteColumn>>,
    data: Option<Vec<Vec<Json>>>,
    #[serde(default)]
    pub stats: StatementStats,
    error: Option<QueryError>,
    #[serde(default)]
    pub warnings: Vec<Warning>,
    pub update_type: Option<String>,
    pub update_count: Option<u64>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct StatementStats {
    pub state: String,
    pub nodes: u64,
    pub total_splits: u64,
    pub completed_splits: u64,
    pub elapsed_time_millis: Option<u64>,
    pub queued_time_millis: u64,
    pub processed_rows: u64,
    pub peak_memory_bytes: Option<u64>,
}

#[derive(Deserialize)]
pub struct Warning {
    pub message: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct QueryError {
    error_name: String,
    message: Option<String>,
    error_location: Option<ErrorLocation>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ErrorLocation {
    line_number: u64,
    column_number: u64,
}

impl StatementStats {
    /// Without the wait in the queue, which says nothing about the query.
    pub fn running_time(&self) -> Option<Duration> {
        Some(Duration::from_millis(
            self.elapsed_time_millis?.saturating_sub(self.queued_time_millis),
        ))
    }
}

impl QueryResults {
    pub fn is_last(&self) -> bool {
        self.next_uri.is_none() && self.error.is_none()
    }

    /// Whether the statement has a status line, and no rows worth printing.
    pub fn is_update(&self) -> bool {
        let has_no_columns = self.columns.as_ref().is_none_or(Vec::is_empty);
        let is_token = |column: &RemoteColumn| matches!(column.name.as_str(), "rows" | "result");
        self.update_type.is_some()
            && (has_no_columns || matches!(self.columns.as_deref(), Some([only]) if is_token(only)))
    }
}

impl Client {
    pub fn start(&mut self, sql: &str) -> Result<Running<'_>> {
        self.post(sql, &self.session.headers())
    }

    fn post(&mut self, sql: &str, headers: &Headers) -> Result<Running<'_>> {
        let reply =
            self.http.fetch(Method::POST, &self.http.follow("/v1/statement")?, headers, sql)?;
        let mut running =
            Running { client: self, page: QueryResults::default(), is_page_read: false };
        running.accept(&reply)?;
        Ok(running)
    }

    /// The short result of a statement of our own.
    pub fn table(&mut self, sql: &str) -> Result<Rows> {
        // A memory limit that is meant to fail the user's query could fail this one too.
        let mut session = self.session.clone();
        session.properties.retain(|name, _| !name.starts_with("query_max_memory"));
        let mut running = self.post(sql, &session.headers())?;
        let mut table = Vec::new();
        while let Some(rows) = running.next_rows()? {
            let columns = running.page.columns.as_deref().unwrap_or_default();
            let texts =
                |row: &Vec<Json>| columns.iter().zip(row).map(|(it, json)| it.text(json)).collect();
            table.extend(rows.iter().map(texts));
        }
        Ok(table)
    }

    /// A client outside the user's transaction, which any failed statement would abort.
    pub fn apart(&self) -> Self {
        let mut client = self.clone();
        client.session.transaction = None;
        client
    }

    /// The results of several statements, with `None` for each that the server has refused. A
    /// server out of reach is still an error.
    pub fn ask(&self, statements: impl IntoIterator<Item = String>) -> Result<Vec<Option<Rows>>> {
        let ask = |sql: &String| match self.apart().table(sql) {
            Err(error) if is_from_server(&error) => Ok(None),
            answer => answer.map(Some),
        };
        let mut answers = Vec::new();
        for together in statements.into_iter().collect::<Vec<_>>().chunks(AT_ONCE) {
            thread::scope(|scope| {
                let start = |sql| thread::Builder::new().spawn_scoped(scope, move || ask(sql));
                let started: Vec<_> = together.iter().map(start).collect();
                answers.extend(started.into_iter().zip(together).map(
                    |(thread, sql)| match thread {
                        Ok(thread) => thread.join().unwrap_or_else(|panic| resume_unwind(panic)),
                        // The host allows no more threads.
                        Err(_) => ask(sql),
                    },
                ));
            });
            if let Some(Err(error)) = answers.iter().find(|answer| answer.is_err()) {
                return Err(error.clone());
            }
        }
        answers.into_iter().collect()
    }

    pub fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.parse(&self.get_url(path)?)
    }

    fn get_url(&self, url: &str) -> Result<Reply> {
        self.http.fetch(Method::GET, &self.http.follow(url)?, &self.session.identity(), "")
    }

    fn parse<T: DeserializeOwned>(&self, reply: &Reply) -> Result<T> {
        serde_json::from_slice(reply.body())
            .map_err(|error| self.http.nonsense(format!("{error}, in '{}'", excerpt(reply.body()))))
    }
}

impl Running<'_> {
    /// The next page's rows, which may be none, each as wide as `page.columns`. `None` comes only
    /// after the whole result.
    pub fn next_rows(&mut self) -> Result<Option<Vec<Vec<Json>>>> {
        if self.is_page_read {
            if let Some(failure) = self.page.error.take() {
                return Err(failure.into());
            }
            let Some(url) = &self.page.next_uri else { return self.check_ending().map(|()| None) };
            let reply = self.client.get_url(url)?;
            self.accept(&reply)?;
        }
        self.is_page_read = true;
        let rows = self.page.data.take().unwrap_or_default();
        let width = self.page.columns.as_ref().map(Vec::len);
        if rows.iter().any(|row| Some(row.len()) != width) {
            return Err(self.client.http.nonsense("a row does not match the result's columns"));
        }
        Ok(Some(rows))
    }

    fn accept(&mut self, reply: &Reply) -> Result<()> {
        let page: QueryResults = self.client.parse(reply)?;
        if !self.page.id.is_empty() && page.id != self.page.id {
            return Err(self.client.http.nonsense("a page belongs to another query"));
        }
        self.client.session.follow(reply.headers());
        self.client.http.control.set_progress(page.stats.completed_splits, page.stats.total_splits);
        self.page = QueryResults {
            columns: self.page.columns.take().or(page.columns),
            update_type: page.update_type.or(self.page.update_type.take()),
            update_count: page.update_count.or(self.page.update_count),
            ..page
        };
        Ok(())
    }

    fn check_ending(&self) -> Result<()> {
        let QueryResults { columns, update_type, stats, .. } = &self.page;
        if stats.state == "FAILED" || columns.is_none() && update_type.is_none() {
            return Err(self
                .client
                .http
                .nonsense("the query ended with neither a result nor an error"));
        }
        Ok(())
    }
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        let Client { http, session } = &self.client;
        if let Some(Ok(url)) = self.page.next_uri.as_ref().map(|url| http.follow(url)) {
            http.delete(&url, &session.identity());
        }
    }
}

impl From<QueryError> for Error {
    fn from(QueryError { error_name, message, error_location }: QueryError) -> Self {
        let position =
            error_location.map(|at| Position { line: at.line_number, column: at.column_number });
        let message = message.unwrap_or_default();
        // Our errors print their position themselves.
        let prefix = position.map(|Position { line, column }| format!("line {line}:{column}: "));
        let message = prefix.and_then(|prefix| message.strip_prefix(&prefix)).unwrap_or(&message);
        ErrorKind::Remote(error_name.into()).because(message).at(position)
    }
}

/// Whether the server has judged the statement, as opposed to being out of reach.
pub fn is_from_server(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::Remote(_))
}

pub fn quoted_text(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}
