//! Replays a lesson: at a terminal step by step, and otherwise straight through.

use std::io::{self, IsTerminal, Write};
use std::path::Path;

use anyhow::Result;
use joinlab::frontend::{
    Lesson, Prediction, Question, ScriptStep, Work, disarm, paragraphs, word, wrap,
};
use joinlab::say;

use crate::remote::check_runs_on_server;
use crate::shell::files::replace_file;
use crate::shell::highlight::{Ink, highlight};
use crate::shell::prompt::{Prompt, Turn};
use crate::shell::runner::{Runner, StepOutcome};
use crate::shell::screen::{reader, say};

pub struct Player<'a, 'b> {
    pub(super) runner: &'a Runner,
    /// None when nobody is at a terminal.
    pub(super) prompt: Option<&'b mut Prompt<'a>>,
    on_server: bool,
    /// Whether each prediction so far was right.
    marks: Vec<bool>,
    pub(super) work: Work,
}

impl<'a, 'b> Player<'a, 'b> {
    pub fn new(runner: &'a Runner, prompt: Option<&'b mut Prompt<'a>>) -> Self {
        let on_server = runner.simulation().is_none();
        Self { runner, prompt, on_server, marks: Vec::new(), work: Work::default() }
    }

    /// True unless a step went wrong with nobody there to see it.
    pub fn play(mut self, lesson: &Lesson) -> Result<bool> {
        lesson.warnings.iter().for_each(say);
        if self.on_server && lesson.needs_simulator() {
            self.aside(word(
                "Every step of this lesson needs the simulator. Run it without --server.",
            ))?;
            return Ok(true);
        }
        if self.on_server {
            self.aside(word(
                "The results are the server's. The figures in the prose are the simulator's.\n",
            ))?;
        }
        for step in &lesson.steps {
            let has_prose = self.tell(&paragraphs(&step.script.comments))?;
            let goes_on = match &step.task {
                Some(task) => self.set_task(task)?,
                None if step.script.sql.is_empty() => true,
                None if has_prose && !self.pause()? => false,
                None => {
                    let outcome = self.perform(&step.script, &step.questions)?;
                    self.prompt.is_some() || outcome.is_none_or(|outcome| outcome.as_expected)
                }
            };
            if !goes_on {
                return Ok(self.prompt.is_some());
            }
        }
        self.conclude()?;
        Ok(true)
    }

    /// Whether there was anything to print.
    pub(super) fn tell(&self, paragraphs: &[String]) -> io::Result<bool> {
        for paragraph in paragraphs {
            writeln!(io::stdout(), "{}\n", wrap(&disarm(paragraph), reader().width))?;
        }
        Ok(!paragraphs.is_empty())
    }

    /// Lets the student run SQL of their own, and then puts the lesson's settings back. False if
    /// they leave.
    fn pause(&mut self) -> Result<bool> {
        if self.prompt.is_none() {
            return Ok(true);
        }
        self.aside(word("Enter goes on. You may type SQL first, or quit."))?;
        self.runner.with_backend(|backend| backend.keep_settings());
        let goes_on = self.wait_for(&Turn::Empty)?;
        if goes_on && self.runner.with_backend(|backend| backend.restore_settings()) {
            self.aside(word("The lesson goes on with its own settings."))?;
        }
        Ok(goes_on)
    }

    /// Answers at the prompt until this comes. False if the student leaves.
    fn wait_for(&mut self, wanted: &Turn) -> Result<bool> {
        while let Some(prompt) = &mut self.prompt {
            match prompt.turn()? {
                Turn::Quit => return Ok(false),
                Turn::Command(name, argument) => self.obey(&name, &argument)?,
                turn if turn == *wanted => break,
                Turn::Ran(_) | Turn::Answered | Turn::Empty => {}
            }
        }
        Ok(true)
    }

    /// For the commands that mean the same all through a lesson.
    pub(super) fn obey(&self, command: &str, argument: &str) -> Result<()> {
        self.aside(&match (command, argument) {
            ("lesson", _) => say!("Leave this lesson first: quit."),
            ("save", _) if self.work.is_empty() => say!("You have not answered a task yet."),
            ("save", "") => say!("Name the script to write: save FILE.sql"),
            ("save", path) => match replace_file(Path::new(path), &self.work.to_string()) {
                Ok(()) => say!("Your answers are in {path}", path),
                Err(cause) => say!("Cannot write {path}: {cause}", path, cause),
            },
            _ => say!("That command is for the tasks of a lesson."),
        })
    }

    /// None for a step that is passed over.
    pub(super) fn perform(
        &mut self,
        step: &ScriptStep,
        questions: &[Question],
    ) -> Result<Option<StepOutcome>> {
        writeln!(io::stdout(), "{}", self.runner.as_typed(step, coloured))?;
        if self.on_server && needs_simulator(step) {
            self.aside(word("This step needs the simulator, so it is not sent to the server.\n"))?;
            return Ok(None);
        }
        let mut guesses = Vec::new();
        for question in questions {
            if let Some(prediction) = self.runner.asking(|asker| question.about(&step.sql, asker)) {
                guesses.push((self.ask(&prediction)?, prediction));
            }
        }
        let outcome = self.runner.run_lesson_step(step)?;
        if self.prompt.is_none() && outcome.first_rows.header.is_some() && outcome.failure.is_none()
        {
            writeln!(io::stdout())?;
        }
        let mut verdicts = Vec::new();
        for (guess, prediction) in guesses.iter().filter(|_| !outcome.was_cancelled()) {
            let Some(answer) = prediction.answer(outcome.failure.is_some(), &outcome.first_rows)
            else {
                continue;
            };
            self.marks.extend(guess.as_ref().map(|guess| *guess == answer));
            let verdict = Prediction::verdict(guess.as_deref(), &answer);
            // Several verdicts could not be told apart without their questions.
            verdicts.push(if guesses.len() > 1 {
                format!("{} {verdict}", prediction.question())
            } else {
                verdict
            });
        }
        if !verdicts.is_empty() {
            self.conclusion(&verdicts.join("\n"))?;
        }
        Ok(Some(outcome))
    }

    /// The student's choice, or none if they pass.
    fn ask(&mut self, prediction: &Prediction) -> Result<Option<String>> {
        writeln!(io::stdout(), "{}", paint(Ink::Bold, &prediction.text()))?;
        let Some(prompt) = &mut self.prompt else { return Ok(None) };
        while let Some(typed) = prompt.answer(word("Your guess (Enter passes): "))? {
            if let Some(choice) = prediction.choice(&typed) {
                return Ok(Some(choice.to_owned()));
            }
            writeln!(io::stdout(), "{}", word("Type 1 or 2."))?;
        }
        Ok(None)
    }

    /// Gives the score, and leaves the student at the prompt with the lesson's tables.
    fn conclude(&mut self) -> Result<()> {
        if self.prompt.is_none() {
            return Ok(());
        }
        let (right, all) = (self.marks.iter().filter(|right| **right).count(), self.marks.len());
        if all > 0 {
            writeln!(io::stdout(), "{}", say!("Predictions right: {right} of {all}.", right, all))?;
        }
        if !self.work.is_empty() {
            self.aside(word("To hand your answers in, write them to a script: save FILE.sql"))?;
        }
        self.aside(word("That is the whole lesson. Go on with SQL of your own, or quit."))?;
        self.wait_for(&Turn::Quit).map(drop)
    }

    pub(super) fn aside(&self, text: &str) -> Result<()> {
        Ok(writeln!(io::stdout(), "{}", paint(Ink::Faint, text))?)
    }

    pub(super) fn conclusion(&self, text: &str) -> Result<()> {
        Ok(writeln!(io::stdout(), "{}\n", paint(Ink::Bold, text))?)
    }

    pub(super) fn show_sql(&self, sql: &str) -> io::Result<()> {
        writeln!(io::stdout(), "{}", coloured(&disarm(sql)))
    }
}

fn needs_simulator(step: &ScriptStep) -> bool {
    step.directives("simulator-only").next().is_some() || check_runs_on_server(&step.sql).is_err()
}

fn is_coloured() -> bool {
    io::stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none()
}

fn coloured(sql: &str) -> String {
    if is_coloured() { highlight("", sql) } else { sql.to_owned() }
}

fn paint(ink: Ink, text: &str) -> String {
    let text = textwrap::fill(&disarm(text), reader().width);
    if is_coloured() { ink.paint(&text) } else { text }
}
