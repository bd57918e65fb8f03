//! What came of one statement, as the page shows it.

use std::ops::ControlFlow;

use joinlab::frontend::{Backend, Batch, Collected, Control, Header, Result, Role, Sink};
use joinlab::{Error, Session};
use serde_json::{Value, json};

/// The rows after these are only counted.
const MOST_ROWS: usize = 500;
const LONGEST_CELL: usize = 200_000;

#[derive(Default)]
pub struct Outcome {
    pub result: Collected,
    rows: usize,
    summary: Option<String>,
    status: Option<String>,
    pub error: Option<Error>,
    role: Option<Role>,
}

impl Outcome {
    pub fn of(session: &mut Session, control: &Control, sql: &str) -> Self {
        let mut outcome = Self { role: Role::of(sql, control).ok(), ..Self::default() };
        control.reset();
        match session.run(sql, &mut outcome) {
            Ok(status) => outcome.status = status.map(|status| status.to_string()),
            Err(error) => outcome.error = Some(error),
        }
        outcome
    }

    /// `edit` is given each cell's text.
    pub fn json(&self, edit: impl Fn(String) -> String) -> Value {
        let table = self.result.header.as_ref().filter(|_| self.error.is_none()).map(|header| {
            let shown = (0..header.columns.len()).filter(|at| !header.hidden.contains(at));
            let shown: Vec<_> = shown.collect();
            let columns = shown.iter().map(|&at| &header.columns[at]);
            let columns =
                columns.map(|it| json!({ "name": it.name, "isNumber": it.ty.is_numeric() }));
            let batches = self.result.batches.iter();
            let rows =
                batches.flat_map(|batch| (0..batch.rows).map(|row| header.cells(batch, row)));
            let cells =
                |row: Vec<String>| shown.iter().map(|&at| edit(clipped(&row[at]))).collect();
            json!({
                "columns": columns.collect::<Vec<_>>(),
                "rows": rows.map(cells).collect::<Vec<Vec<_>>>(),
                "rowCount": self.rows,
            })
        });
        let query = match &self.role {
            Some(Role::Query { text, .. } | Role::Plan { text, .. } | Role::Comparison(text)) => {
                Some(text)
            }
            _ => None,
        };
        json!({
            "table": table,
            "status": self.status,
            "summary": self.summary,
            "notices": self.result.notices,
            "error": self.error.as_ref().map(error_json),
            "query": query,
            "isPlan": matches!(self.role, Some(Role::Plan { has_run: false, .. })),
            "isDiagnosis": matches!(self.role, Some(Role::Filing { changes_tables: false })),
            "changesSession": self.error.is_none() && self.role.as_ref().is_some_and(Role::changes_session),
        })
    }
}

fn clipped(cell: &str) -> String {
    match cell.char_indices().nth(LONGEST_CELL) {
        Some((end, _)) => format!("{}…", &cell[..end]),
        None => cell.to_owned(),
    }
}

pub fn error_json(error: &Error) -> Value {
    let place = error.position().map(|at| json!({ "line": at.line, "column": at.column }));
    json!({ "name": error.name(), "message": error.message(), "place": place })
}

impl Sink for Outcome {
    fn begin(&mut self, header: Header) {
        self.result.begin(header);
    }

    fn rows(&mut self, batch: Batch) -> Result<ControlFlow<()>> {
        let kept = MOST_ROWS.saturating_sub(self.rows).min(batch.rows);
        self.rows += batch.rows;
        self.result.rows(batch.slice(0, kept))
    }

    fn notice(&mut self, text: &str) {
        self.result.notice(text);
    }

    fn summary(&mut self, text: &str) {
        self.summary = Some(text.to_owned());
    }
}
