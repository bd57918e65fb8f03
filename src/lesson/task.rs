//! A task, and marking an answer to it.
//!
//! An answer is a few statements that end in a query. It is run on a copy of the lesson's session,
//! and must give the rows of the task's own query while the task's conditions hold.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use itertools::Itertools;

use super::guard::{Guard, guards_of};
use super::prose::paragraphs;
use super::role::Role;
use crate::backend::{Backend, Collected, Header, NamedFigures, Sink};
use crate::batch::Batch;
use crate::error::{Error, ErrorKind, Result};
use crate::plan::{Type, Value};
use crate::printed::{JsonPlan, table_in};
use crate::properties::Declaration;
use crate::say;
use crate::session::Session;
use crate::speech::in_english;
use crate::sql::{ScriptStep, directive};

/// The properties that would give the student a larger or a luckier cluster.
const OF_THE_CLUSTER: [&str; 7] = [
    "query_max_memory",
    "query_max_memory_per_node",
    "scans_wait_for_dynamic_filters",
    "spill_enabled",
    "worker_cores",
    "worker_count",
    "worker_network_bandwidth",
];

/// After `-- task-allows`, it lets the student make and fill tables.
const TABLES: &str = "tables";

/// Sums of doubles differ in their last digits with the order of the rows.
const TOLERANCE: f64 = 1e-9;

pub struct Task {
    pub name: String,
    pub query: String,
    guards: Vec<Guard>,
    /// Properties, and perhaps [`TABLES`].
    locked: Vec<String>,
    /// The comments of each.
    hints: Vec<Vec<Option<String>>>,
    /// Empty in a handout.
    pub solution: Vec<ScriptStep>,
}

impl Task {
    /// Takes the hints out of the step's comments.
    pub(super) fn taken_from(step: &mut ScriptStep) -> Result<Self> {
        let name = step.directives("task-query").join(" ");
        if name.is_empty() || step.sql.is_empty() {
            return Err(ErrorKind::InvalidArguments.because(
                "Write '-- task-query NAME', and after it the query that gives the answer",
            ));
        }
        let listed = |list| -> Result<Vec<String>> {
            let names =
                step.directives(list).flat_map(|it| it.split([',', ' '])).map(str::to_lowercase);
            let check = |name: String| match name == TABLES {
                true => Ok(name),
                false => Declaration::named(&name).map(|_| name),
            };
            names.filter(|name| !name.is_empty()).map(check).collect()
        };
        let (allowed, mut locked) = (listed("task-allows")?, listed("task-locks")?);
        let usual = OF_THE_CLUSTER.into_iter().chain([TABLES]).map(str::to_owned);
        locked.extend(usual.filter(|name| !allowed.contains(name)));
        let guards = guards_of(step)?;

        let is_hint = |passage: &Vec<Option<String>>| {
            passage.iter().flatten().any(|line| directive(line, "task-hint").is_some())
        };
        let (hints, prose): (Vec<_>, Vec<_>) =
            step.comments.split(Option::is_none).map(<[_]>::to_vec).partition(is_hint);
        step.comments = prose.join(&None);
        Ok(Self { name, query: step.sql.clone(), guards, locked, hints, solution: Vec::new() })
    }

    /// As they were written.
    pub fn conditions(&self) -> Vec<&str> {
        self.guards.iter().map(|guard| guard.text.as_str()).collect()
    }

    /// In the order in which they are given, each as paragraphs.
    pub fn hints(&self) -> Vec<Vec<String>> {
        self.hints.iter().map(|comments| paragraphs(comments)).collect()
    }

    /// Why such a statement may not be part of an answer, if it may not.
    pub fn refusal(&self, role: &Role) -> Option<String> {
        let is_locked = |name: &str| self.locked.iter().any(|locked| locked == name);
        let properties = match role {
            Role::Filing { .. } => return Some(say!("An answer may not use files")),
            Role::Writing if is_locked(TABLES) => {
                return Some(say!("This task does not let you make or change tables"));
            }
            Role::Query { properties, .. } => &properties[..],
            Role::Setting(name) => std::slice::from_ref(name),
            Role::Plan { .. } | Role::Comparison(_) | Role::Look | Role::Tuning | Role::Writing => {
                &[]
            }
        };
        let name = properties.iter().find(|name| is_locked(name))?;
        Some(say!("This task does not let you change {name}", name))
    }

    /// `start` is the session as the lesson has left it before this task.
    pub fn marker(&self, start: &Session) -> Result<Marker<'_>> {
        let mut unlimited = start.fork();
        for limit in ["query_max_memory", "query_max_memory_per_node"] {
            unlimited.run(&format!("SET SESSION {limit} = '1PB'"), &mut Collected::default())?;
        }
        Ok(Marker {
            task: self,
            start: start.fork(),
            reference: Answer::of(&mut unlimited, &self.query)?,
        })
    }
}

/// Marks any number of answers to one task.
pub struct Marker<'a> {
    task: &'a Task,
    start: Session,
    reference: Answer,
}

impl Marker<'_> {
    /// What is wrong with the answer: nothing, if it passes. Fails only when it is cancelled.
    pub fn objections(&self, statements: &[String]) -> Result<Vec<String>> {
        match self.run(statements) {
            Ok(answer) => Ok(self.compare(&answer)),
            Err(error) if error.kind == ErrorKind::UserCanceled => Err(error),
            Err(error) if error.kind == ErrorKind::PermissionDenied => Ok(vec![error.message]),
            Err(error) => {
                let cause = error.message.lines().next().unwrap_or_default();
                Ok(vec![say!("A statement failed ({}): {cause}", error.name(), cause)])
            }
        }
    }

    fn run(&self, statements: &[String]) -> Result<Answer> {
        let refusal = |message: String| ErrorKind::PermissionDenied.because(message);
        let mut session = self.start.fork();
        let roles = statements.iter().map(|sql| Role::of(sql, session.control()));
        let roles: Vec<_> = roles.try_collect()?;
        let last = roles.iter().rposition(|role| matches!(role, Role::Query { .. }));
        let last = last.ok_or_else(|| refusal(say!("The answer has no query")))?;
        for (at, (sql, role)) in statements.iter().zip(&roles).enumerate().take(last + 1) {
            // An earlier query was only a try.
            let counts = at == last || !matches!(role, Role::Query { .. });
            if let Some(message) = self.task.refusal(role).filter(|_| counts) {
                return Err(refusal(message));
            }
            if role.changes_session() {
                session.run(sql, &mut Collected::default())?;
            }
        }
        Answer::of(&mut session, &statements[last])
    }

    fn compare(&self, answer: &Answer) -> Vec<String> {
        let (theirs, ours) = (&answer.rows, &self.reference.rows);
        let is_same_row = |(a, b): (&Vec<Cell>, &Vec<Cell>)| {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.is_near(b))
        };
        let other_rows = match (theirs.len(), ours.len()) {
            (count, due) if count != due => {
                Some(say!("The number of rows is {count}, and should be {due}", count, due))
            }
            _ if theirs.iter().zip(ours).all(is_same_row) => None,
            _ => Some(say!("The rows are not those of the task's query")),
        };
        // Else the answer could be typed in. Tables of the student's own may stand for the task's.
        let must_read = self.task.locked.iter().any(|name| name == TABLES);
        let unread = self.reference.tables.difference(&answer.tables).filter(|_| must_read);
        let unread = unread.map(|table| say!("The query does not read {table}", table));
        let unmet = self.task.guards.iter().filter_map(|guard| guard.objection(&answer.figures));
        other_rows.into_iter().chain(unread).chain(unmet).collect()
    }
}

#[derive(Default)]
struct Answer {
    types: Vec<Type>,
    /// Sorted.
    rows: Vec<Vec<Cell>>,
    figures: Vec<NamedFigures>,
    tables: BTreeSet<String>,
}

/// A value, whichever type a rewritten query has given it.
#[derive(PartialEq, PartialOrd)]
enum Cell {
    Null,
    Number { value: f64, is_exact: bool },
    Text(String),
}

impl Cell {
    fn new(value: &Value, ty: &Type) -> Self {
        let text = value.to_text(ty);
        match text.parse::<f64>() {
            _ if value.is_null() => Self::Null,
            Ok(number) if ty.is_numeric() && number.is_finite() => {
                Self::Number { value: number, is_exact: !matches!(value, Value::Float(_)) }
            }
            _ => Self::Text(text),
        }
    }

    fn is_near(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Number { value: a, is_exact }, Self::Number { value: b, is_exact: too }) => {
                a == b || !(*is_exact && *too) && (a - b).abs() <= TOLERANCE * a.abs().max(b.abs())
            }
            _ => self == other,
        }
    }
}

impl Answer {
    fn of(session: &mut Session, query: &str) -> Result<Self, Error> {
        let (mut answer, mut plan) = (Self::default(), Collected::default());
        in_english(|| session.run(query, &mut answer))?;
        answer.rows.sort_by(|a, b| a.partial_cmp(b).expect("no cell is NaN"));
        session.run(&format!("EXPLAIN (FORMAT JSON) {query}"), &mut plan)?;
        let plan = JsonPlan::parse(&plan.texts().flatten().flatten().join(""))?;
        answer.tables = plan.handles().map(|it| table_in(it).unwrap_or(it.clone())).collect();
        Ok(answer)
    }
}

impl Sink for Answer {
    fn begin(&mut self, header: Header) {
        self.types = header.columns.into_iter().map(|column| column.ty).collect();
    }

    fn rows(&mut self, batch: Batch) -> Result<ControlFlow<()>> {
        let columns = || batch.columns.iter().zip(&self.types);
        let row = |at| {
            columns().map(|(array, ty)| Cell::new(&Value::from_array(array, at), ty)).collect()
        };
        let rows = (0..batch.rows).map(row).collect_vec();
        self.rows.extend(rows);
        Ok(ControlFlow::Continue(()))
    }

    fn wants_measuring(&self) -> bool {
        true
    }

    fn measured(&mut self, figures: NamedFigures) {
        self.figures.push(figures);
    }
}
