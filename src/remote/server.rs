//! A real Trino server as the shell's backend.

use std::io;
use std::path::Path;
use std::sync::Arc;

use itertools::Itertools;
use joinlab::frontend::{
    Backend, Column, Control, ErrorKind, ExplainForm, Lexeme, Result, Sink, Statement, Status,
    Value, depth_of, diagnose, diagnosis_report, format_bytes, format_count, leading_words,
    lexemes, parse_statement,
};

use super::address::parse_address;
use super::client::{Client, QueryResults, is_from_server};
use super::compare::compare;
use super::diagnose::{diagnosed, is_for_lack_of_resources, text_of};
use super::export::export;
use super::headers::ClientSession;
use super::http::{Http, excerpt};
use super::options::ServerOptions;
use super::query::RemoteQuery;
use super::simulator_only::{FIXED_WORKERS, check_runs_on_server, needs_simulator};
use super::why::{explain_why, forecast};

pub struct StartingSession {
    pub catalog: Option<String>,
    pub schema: Option<String>,
    pub properties: Vec<(String, String)>,
}

/// Replaces a file with this text.
type Save = fn(&Path, &str) -> io::Result<()>;

pub struct Server {
    client: Client,
    save: Save,
    kept_settings: Option<ClientSession>,
    /// What DIAGNOSE last read, which is all that a report can be made of.
    last_diagnosed: Option<String>,
}

impl Server {
    /// Nothing is sent until the first statement. `say` tells the user what one is waiting for.
    pub fn new(
        address: &str,
        options: &ServerOptions,
        start: StartingSession,
        control: Arc<Control>,
        say: fn(&str),
        save: Save,
    ) -> Result<Self> {
        let invalid = |message: &str| Err(ErrorKind::InvalidArguments.because(message));
        let url = parse_address(address)?;
        let mut path = url.path().split('/').filter(|part| !part.is_empty()).map(str::to_owned);
        let (catalog, schema) = (start.catalog.or(path.next()), start.schema.or(path.next()));
        if path.next().is_some() {
            return invalid("A server's URL may end in /catalog/schema, and in nothing more");
        }
        if schema.is_some() && catalog.is_none() {
            return invalid("On a server, --schema needs --catalog");
        }
        if start.properties.iter().any(|(name, _)| name == "worker_count") {
            return Err(needs_simulator(FIXED_WORKERS));
        }
        let http = Http::new(url, options, control, say)?;
        let mut session = ClientSession::new(http.login.user.clone(), options);
        (session.catalog, session.schema) = (catalog, schema);
        session.properties.extend(start.properties);
        Ok(Self {
            client: Client { http: Arc::new(http), session },
            save,
            kept_settings: None,
            last_diagnosed: None,
        })
    }

    /// Runs a statement of Trino's own.
    fn forward(&mut self, sql: &str, sink: &mut dyn Sink) -> Result<Option<Status>> {
        let http = Arc::clone(&self.client.http);
        let mut running = self.client.start(sql)?;
        let mut columns: Option<Vec<Column>> = None;
        let mut warned = Vec::new();
        loop {
            let rows = match running.next_rows() {
                Ok(Some(rows)) => rows,
                Ok(None) => break,
                Err(error) if is_from_server(&error) && is_for_lack_of_resources(&error) => {
                    let id = running.page.id.clone();
                    drop(running);
                    return Err(diagnosed(&self.client, &id, error));
                }
                Err(error) => return Err(error),
            };
            let page = &running.page;
            // Every later page repeats the warnings.
            for warning in page.warnings.iter().map(|warning| &warning.message) {
                if !warned.contains(warning) {
                    sink.notice(&format!("WARNING: {warning}"));
                    warned.push(warning.clone());
                }
            }
            // The first pages of a write do not say yet that it is one.
            let is_settled = !rows.is_empty() || page.is_last();
            let Some(remote) = page.columns.as_ref().filter(|_| is_settled && !page.is_update())
            else {
                continue;
            };
            let columns = columns.get_or_insert_with(|| {
                let columns = remote.iter().map(|column| column.to_column()).collect_vec();
                sink.begin(columns.clone().into());
                columns
            });
            let decode = |row: &Vec<serde_json::Value>| {
                let cells = row.iter().zip(remote).zip(&*columns);
                let cells = cells.map(|((json, remote), Column { ty, .. })| {
                    let shown = || excerpt(json.to_string().as_bytes());
                    remote
                        .decode(json, ty)
                        .ok_or_else(|| http.nonsense(format!("{} is no {ty}", shown())))
                });
                cells.try_collect()
            };
            let rows: Vec<Vec<Value>> = rows.iter().map(decode).try_collect()?;
            if !rows.is_empty() && sink.values(columns, &rows)?.is_break() {
                return Ok(None);
            }
        }
        let page = &running.page;
        if page.stats.total_splits > 0 {
            sink.summary(&summary(page));
        }
        let action = page.update_type.clone().filter(|_| columns.is_none());
        Ok(action.map(|action| Status { action, rows: page.update_count }))
    }
}

impl Backend for Server {
    fn run(&mut self, sql: &str, sink: &mut dyn Sink) -> Result<Option<Status>> {
        let sql = &with_plain_spaces(sql);
        check_runs_on_server(sql)?;
        let words = leading_words(sql).take(2).collect_vec();
        let words = words.iter().map(String::as_str).collect_vec();
        let is_own = matches!(
            words[..],
            ["COMPARE" | "DIAGNOSE" | "EXPORT" | "FORECAST" | "QUERY", ..] | ["EXPLAIN", "WHY"]
        );
        if !is_own {
            return self.forward(sql, sink);
        }
        Arc::clone(&self.client.http.control).run(depth_of(sql), || self.run_own(sql, sink))
    }

    fn schema(&self) -> Option<&str> {
        self.client.session.schema.as_deref()
    }

    fn keep_settings(&mut self) {
        self.kept_settings = Some(self.client.session.clone());
    }

    fn restore_settings(&mut self) -> bool {
        let Some(kept) = self.kept_settings.take() else { return false };
        let now = &mut self.client.session;
        let before = now.headers();
        (now.catalog, now.schema, now.properties) = (kept.catalog, kept.schema, kept.properties);
        now.headers() != before
    }

    fn report(&mut self) -> Result<String> {
        let text = self.last_diagnosed.as_ref().ok_or_else(|| needs_simulator("A report"))?;
        self.client.http.control.run(depth_of(""), || diagnosis_report(text))
    }
}

impl Server {
    /// Runs a statement that Trino does not have.
    fn run_own(&mut self, sql: &str, sink: &mut dyn Sink) -> Result<Option<Status>> {
        match parse_statement(sql)? {
            Statement::Compare { sweep, query } => {
                compare(&self.client, sweep, &RemoteQuery::new(sql, query)?, sink)?;
            }
            Statement::Explain {
                form: form @ (ExplainForm::Why | ExplainForm::WhyAsJson),
                query,
            } => {
                let as_json = form == ExplainForm::WhyAsJson;
                explain_why(&self.client, sql, &RemoteQuery::new(sql, query)?, as_json, sink)?;
            }
            Statement::Forecast { query, .. } => {
                forecast(&self.client, sql, &RemoteQuery::new(sql, query)?, sink)?;
            }
            Statement::Export { file, query } => {
                let (text, notices) = export(&self.client, &RemoteQuery::new(sql, query)?)?;
                (self.save)(Path::new(&file), &text).map_err(|cause| {
                    ErrorKind::GenericUserError.because(format!("Cannot write '{file}': {cause}"))
                })?;
                notices.iter().for_each(|notice| sink.notice(notice));
                return Ok(Some(Status { action: "EXPORT TABLES".to_owned(), rows: None }));
            }
            Statement::Diagnose { subject, as_json } => {
                let text = text_of(&self.client, subject)?;
                diagnose(&text, as_json, sink)?;
                self.last_diagnosed = Some(text);
            }
            _ => return self.forward(sql, sink),
        }
        Ok(None)
    }
}

/// Trino knows only ASCII spaces, and text from a web page has others.
fn with_plain_spaces(sql: &str) -> String {
    let plain = |(lexeme, text): (Lexeme, &str)| match lexeme {
        Lexeme::Space => text.replace(|c| !matches!(c, '\t' | '\r' | '\n'), " "),
        _ => text.to_owned(),
    };
    lexemes(sql).map(plain).collect()
}

fn summary(QueryResults { id, stats, .. }: &QueryResults) -> String {
    format!(
        "Query {id}, {}, {} node{}, {:.2}s [{} splits] [{} rows read] [memory {}]",
        stats.state,
        stats.nodes,
        if stats.nodes == 1 { "" } else { "s" },
        stats.elapsed_time_millis.unwrap_or(0) as f64 / 1000.0,
        stats.total_splits,
        format_count(stats.processed_rows as f64),
        format_bytes(stats.peak_memory_bytes.map_or(f64::NAN, |bytes| bytes as f64)),
    )
}
