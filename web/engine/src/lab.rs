//! The page's own session, and the requests that it answers.

use std::sync::Arc;
use std::time::Duration;

use joinlab::Session;
use joinlab::frontend::{
    Backend, Collected, Control, ErrorKind, Lexeme, Reader, ReportedRun, Result, SessionOptions,
    Splitter, before_and_after, function_names, lexemes, picture_of,
};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::course::{Course, CourseRequest};
use crate::host::{self, FILES, NOW};
use crate::outcome::{Outcome, error_json};

#[derive(Deserialize)]
struct Envelope {
    /// In milliseconds since 1970. It also seeds `random()`, so a replay makes the same tables.
    now: u64,
    language: String,
    /// The columns of text that fit where results are shown.
    width: usize,
    request: Request,
}

/// `web/src/protocol.ts` has the same, with their replies.
#[derive(Deserialize)]
#[serde(tag = "op", rename_all = "camelCase", rename_all_fields = "camelCase")]
enum Request {
    Split {
        script: String,
    },
    Run {
        sql: String,
    },
    Functions,
    File {
        name: String,
    },
    Picture {
        query: String,
        most_rows: u64,
        is_change: bool,
    },
    Report,
    #[serde(untagged)]
    Course(CourseRequest),
}

pub struct Lab {
    control: Arc<Control>,
    session: Session,
    course: Course,
    /// The runs that the picture shows.
    before: Option<ReportedRun>,
    now: Option<ReportedRun>,
}

impl Lab {
    pub fn new() -> Self {
        let control = Arc::new(host::control());
        let (catalog, schema, properties) = Default::default();
        let options =
            SessionOptions { scale: 1.0, catalog, schema, properties, notices_new_plans: false };
        let session = options.open(Arc::clone(&control), &mut Collected::default());
        let session = session.expect("the defaults are valid");
        Self { course: Course::new(session.fork()), control, session, before: None, now: None }
    }

    pub fn answer(&mut self, request: &[u8], file: Vec<u8>) -> Value {
        let envelope = serde_json::from_slice::<Envelope>(request);
        let envelope =
            envelope.map_err(|cause| ErrorKind::InvalidArguments.because(cause.to_string()));
        let reply = envelope.and_then(|Envelope { now, language, width, request }| {
            NOW.set(Duration::from_millis(now));
            fastrand::seed(now);
            self.control.reset();
            let width = width.clamp(40, Reader::USUAL.width);
            let reader = Reader { language: language.parse().unwrap_or_default(), width };
            reader.attend(|| self.obey(request, file))
        });
        reply.map_or_else(
            |error| json!({ "error": error_json(&error) }),
            |value| json!({ "value": value }),
        )
    }

    fn obey(&mut self, request: Request, file: Vec<u8>) -> Result<Value> {
        Ok(match request {
            Request::Split { script } => statements_of(&script),
            Request::Run { sql } => {
                Outcome::of(&mut self.session, &self.control, &sql).json(|cell| cell)
            }
            Request::Functions => function_names().into(),
            Request::File { name } => {
                FILES.with_borrow_mut(|files| files.insert(name, file)).is_some().into()
            }
            Request::Picture { query, most_rows, is_change } => {
                let Some(run) = picture_of(&mut self.session, &query, most_rows)? else {
                    return Ok(Value::Null);
                };
                self.before = self.now.take().filter(|_| is_change);
                let now = self.now.insert(run);
                json!({ "page": before_and_after(self.before.as_ref(), now), "isForecast": now.is_forecast() })
            }
            Request::Report => self.session.report()?.into(),
            Request::Course(request) => self.course.obey(request, &self.control)?,
        })
    }
}

/// Each statement, and where it begins, counted as JavaScript counts a string's length.
fn statements_of(script: &str) -> Value {
    let (mut starts, mut offset, mut has_begun) = (Vec::new(), 0, false);
    for (lexeme, text) in lexemes(script) {
        if !lexeme.is_blank() {
            starts.extend((!has_begun && lexeme != Lexeme::Terminator).then_some(offset));
            has_begun = lexeme != Lexeme::Terminator;
        }
        offset += text.encode_utf16().count();
    }
    let steps = Splitter::split(script).filter(|step| !step.sql.is_empty()).zip(starts);
    steps.map(|(step, start)| json!({ "sql": step.sql, "start": start })).collect()
}
