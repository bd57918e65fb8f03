//! A task at the prompt: the student types SQL, and each query is marked.

use anyhow::Result;
use joinlab::frontend::{Marker, Role, Task, paragraphs, word};
use joinlab::say;

use super::player::Player;
use crate::shell::prompt::Turn;

impl Player<'_, '_> {
    /// False if the student leaves or, with nobody there, if the task's own solution fails.
    pub(super) fn set_task(&mut self, task: &Task) -> Result<bool> {
        let runner = self.runner;
        self.show_sql(&format!("{};\n", task.query))?;
        self.conclusion(&say!("Give the same rows, with {}.", task.conditions().join(", ")))?;
        let Some(start) = runner.simulation() else {
            self.aside(word(
                "Tasks are marked by the simulator, so run the lesson without --server.\n",
            ))?;
            return Ok(true);
        };
        let marker = match runner.working(|| task.marker(&start)) {
            Ok(marker) => marker,
            Err(error) => return self.aside(&error.to_string()).map(|()| self.prompt.is_some()),
        };
        let goes_on = match self.prompt {
            Some(_) => self.take_answers(task, &marker),
            None => self.play_solution(task, &marker),
        };
        // The rest of the lesson, like `joinlab check`, starts from where the task did.
        runner.replace_backend(Box::new(start));
        goes_on
    }

    fn take_answers(&mut self, task: &Task, marker: &Marker) -> Result<bool> {
        self.aside(word(
            "Type your SQL; each query is marked. Commands: hint, solution, save FILE, next.",
        ))?;
        let (mut hints, mut changes, mut has_passed) =
            (task.hints().into_iter(), Vec::new(), false);
        while let Some(prompt) = &mut self.prompt {
            match prompt.turn()? {
                Turn::Ran(statements) => {
                    for (sql, succeeded) in statements {
                        match Role::of(&sql, &self.runner.control) {
                            Ok(Role::Query { .. }) if succeeded => {
                                let answer = [&changes[..], &[sql]].concat();
                                let passes = self.mark(marker, &answer)?;
                                if passes || !has_passed {
                                    self.work.answer(&task.name, answer);
                                }
                                has_passed |= passes;
                            }
                            Ok(role) if succeeded && role.changes_session() => {
                                match task.refusal(&role) {
                                    Some(why) => self.aside(&say!(
                                        "{why}, so your answer goes without that.",
                                        why
                                    ))?,
                                    None => changes.push(sql),
                                }
                            }
                            Ok(_) | Err(_) => {}
                        }
                    }
                }
                Turn::Command(name, _) if name == "hint" => match hints.next() {
                    Some(hint) => self.tell(&hint).map(drop)?,
                    None => self.aside(word("There are no more hints."))?,
                },
                Turn::Command(name, _) if name == "solution" && task.solution.is_empty() => {
                    self.aside(word("This lesson was handed out without its solutions."))?;
                }
                Turn::Command(name, _) if name == "solution" => {
                    for step in &task.solution {
                        self.tell(&paragraphs(&step.comments))?;
                        self.show_sql(&format!("{};", step.sql))?;
                    }
                }
                Turn::Command(name, _) if name == "next" => break,
                Turn::Command(name, argument) => self.obey(&name, &argument)?,
                Turn::Empty if has_passed => break,
                Turn::Empty | Turn::Answered => {}
                Turn::Quit => return Ok(false),
            }
        }
        Ok(true)
    }

    fn play_solution(&mut self, task: &Task, marker: &Marker) -> Result<bool> {
        for step in &task.solution {
            self.tell(&paragraphs(&step.comments))?;
            self.perform(step, &[])?;
        }
        let statements: Vec<_> = task.solution.iter().map(|step| step.sql.clone()).collect();
        Ok(statements.is_empty() || self.mark(marker, &statements)?)
    }

    /// Whether the answer passes.
    fn mark(&self, marker: &Marker, answer: &[String]) -> Result<bool> {
        let Ok(objections) = self.runner.working(|| marker.objections(answer)) else {
            return Ok(false);
        };
        self.conclusion(&match (objections.is_empty(), &self.prompt) {
            (true, Some(_)) => say!("The task is solved. Enter goes on."),
            (true, None) => say!("The task is solved."),
            (false, _) => say!("Not yet. {}.", objections.join(". ")),
        })?;
        Ok(objections.is_empty())
    }
}
