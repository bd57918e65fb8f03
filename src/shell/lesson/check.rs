//! `joinlab check`: replays a class's answers, and prints a table of marks.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use joinlab::frontend::{Column, Control, Lesson, Marker, Sink, Type, Value, Work};
use joinlab::{Session, say};

use crate::shell::files::read_script;
use crate::shell::memory::blaming_refusals;
use crate::shell::runner::Runner;

/// A longer file is no answer to a task.
const LARGEST_WORK: u64 = 1 << 20;

pub fn check(runner: &Runner, lesson: &Lesson, files: &[PathBuf], limit: Duration) -> Result<()> {
    let mut session: Session = runner.simulation().context("Tasks are marked without --server")?;
    let mut markers = Vec::new();
    for step in &lesson.steps {
        let faulty = |error: joinlab::Error| anyhow!("The lesson itself fails: {error}");
        match &step.task {
            Some(task) => markers.push((task, task.marker(&session).map_err(faulty)?)),
            None if markers.len() < lesson.tasks().count() => {
                step.pass_over(&mut session).map_err(faulty)?
            }
            None => {}
        }
    }
    if markers.is_empty() {
        bail!("The lesson has no task");
    }
    let mut rows = Vec::new();
    for path in files {
        let work = read_work(path);
        for (task, marker) in &markers {
            let objections =
                match work.as_ref().map(|it| it.answer_to(&task.name, markers.len() == 1)) {
                    Ok(Some(statements)) => {
                        runner.working(|| mark(marker, statements, &runner.control, limit))
                    }
                    Ok(None) => vec![say!("The file has no '-- task-answer {}'", task.name)],
                    Err(error) => vec![format!("{error:#}")],
                };
            if runner.was_interrupted() {
                bail!("Stopped by user");
            }
            let text = |text: &str| Value::Text(as_plain_cell(text).into());
            let (file, passed) =
                (path.display().to_string(), Value::Boolean(objections.is_empty()));
            rows.push(vec![text(&file), text(&task.name), passed, text(&objections.join("; "))]);
        }
    }
    let column = |name: &str, ty| Column { name: name.to_owned(), ty };
    let [file, task, reason] = ["file", "task", "reason"].map(|name| column(name, Type::VARCHAR));
    let mut screen = runner.screen();
    let printed =
        screen.table(vec![file, task, column("passed", Type::Boolean), reason].into(), &rows);
    screen.finish(&printed.map(|()| None)).map(drop).map_err(io::Error::into)
}

fn read_work(path: &Path) -> Result<Work> {
    if path.metadata().is_ok_and(|file| !file.is_file() || file.len() > LARGEST_WORK) {
        bail!("Cannot read {}: it is not a file of at most 1MB", path.display());
    }
    Work::parse(&read_script(path)?).map_err(|error| anyhow!("{}", error.message()))
}

fn mark(marker: &Marker, statements: &[String], control: &Control, limit: Duration) -> Vec<String> {
    let (marking, marked) = mpsc::channel::<()>();
    let objections = thread::scope(|scope| {
        scope.spawn(move || {
            if marked.recv_timeout(limit) == Err(RecvTimeoutError::Timeout) {
                control.cancel();
            }
        });
        let _marking = marking;
        blaming_refusals(|| marker.objections(statements))
    });
    objections.unwrap_or_else(|_| vec![say!("It ran for longer than {} s", limit.as_secs())])
}

/// Marks are opened in spreadsheets, which would run a file's name such as `=1+1.sql`.
fn as_plain_cell(text: &str) -> String {
    let is_formula = text.starts_with(['=', '+', '-', '@', '\t', '\r']);
    format!("{}{text}", if is_formula { "'" } else { "" })
}
