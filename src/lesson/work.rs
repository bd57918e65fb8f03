//! A student's answers, as a plain SQL script.

use std::fmt;

use crate::error::{ErrorKind, Result};
use crate::sql::{Splitter, directive};

const VERSION: u32 = 1;
const HEADING: &str = "joinlab work, version";

/// Each task's name, and the statements that answer it. Those before any name have an empty one.
#[derive(Default)]
pub struct Work(Vec<(String, Vec<String>)>);

impl Work {
    pub fn parse(text: &str) -> Result<Self> {
        let (mut work, mut task, mut statements) = (Self::default(), String::new(), Vec::new());
        for step in Splitter::split(text) {
            for comment in step.comments.iter().flatten() {
                if let Some(version) = comment.strip_prefix(HEADING).map(str::trim)
                    && !version.parse().is_ok_and(|version: u32| version <= VERSION)
                {
                    let message =
                        format!("The work is of version {version}, which needs a newer joinlab");
                    return Err(ErrorKind::InvalidArguments.because(message));
                }
                if let Some(name) = directive(&comment.to_lowercase(), "task-answer") {
                    work.answer(&task, std::mem::take(&mut statements));
                    name.clone_into(&mut task);
                }
            }
            statements.extend(Some(step.sql).filter(|sql| !sql.is_empty()));
        }
        work.answer(&task, statements);
        Ok(work)
    }

    /// Takes the place of an earlier answer to that task.
    pub fn answer(&mut self, task: &str, statements: Vec<String>) {
        if !statements.is_empty() {
            self.0.retain(|(name, _)| name != task);
            self.0.push((task.to_owned(), statements));
        }
    }

    /// Where a lesson has only one task, its answer need not name it.
    pub fn answer_to(&self, task: &str, is_only_task: bool) -> Option<&[String]> {
        let named = |wanted: &str| self.0.iter().find(|(name, _)| name.to_lowercase() == wanted);
        let found = named(&task.to_lowercase()).or_else(|| named("").filter(|_| is_only_task));
        found.map(|(_, statements)| statements.as_slice())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl fmt::Display for Work {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "-- {HEADING} {VERSION}")?;
        for (task, statements) in &self.0 {
            writeln!(f, "\n-- task-answer {task}")?;
            statements.iter().try_for_each(|sql| f.write_str(&crate::sql::terminated(sql)))?;
        }
        Ok(())
    }
}
