//! Replays a lesson: at a terminal step by step, and otherwise straight through.

use std::io::{self, IsTerminal, Write};

use anyhow::Result;
use joinlab::frontend::{ScriptStep, Splitter, directive, disarm};

use super::prediction::{Prediction, Question};
use super::prose::{Language, paragraphs, wrap};
use crate::remote::check_runs_on_server;
use crate::shell::highlight::{Ink, highlight};
use crate::shell::prompt::{Prompt, Turn};
use crate::shell::runner::{Runner, StepOutcome};
use crate::shell::screen::screen_size;

const PROSE_WIDTH: usize = 96;

pub struct Player<'a> {
    runner: &'a Runner,
    /// None when nobody is at a terminal.
    prompt: Option<Prompt<'a>>,
    language: Language,
    on_server: bool,
    /// Whether each prediction so far was right.
    marks: Vec<bool>,
}

impl<'a> Player<'a> {
    pub fn new(
        runner: &'a Runner,
        prompt: Option<Prompt<'a>>,
        language: Language,
        on_server: bool,
    ) -> Self {
        Self { runner, prompt, language, on_server, marks: Vec::new() }
    }

    /// True unless a step went wrong with nobody there to see it.
    pub fn play(mut self, script: &str) -> Result<bool> {
        let steps: Vec<ScriptStep> = Splitter::split(script).collect();
        // A slip in the last step should show before the class has sat through the others.
        let questions =
            |step: &ScriptStep| step.directives("predict").map(Question::parse).collect();
        let questions: Vec<Vec<_>> = steps.iter().map(questions).collect::<Result<_>>()?;

        if self.on_server && steps.first().is_some_and(is_for_simulator_alone) {
            self.aside(
                "Every step of this lesson needs the simulator. Run it without --server.",
                "Для всех шагов этого урока нужен симулятор. Запустите его без --server.",
            )?;
            return Ok(true);
        }
        if self.on_server {
            self.aside(
                "The results are the server's. The figures in the prose are the simulator's.\n",
                "Результаты приходят с сервера, а числа в тексте получены на симуляторе.\n",
            )?;
        }
        for (step, questions) in steps.iter().zip(questions) {
            let has_prose = self.tell(step)?;
            if step.sql.is_empty() {
                continue;
            }
            if has_prose && !self.pause()? {
                return Ok(true);
            }
            let outcome = self.perform(step, questions)?;
            if self.prompt.is_none() && outcome.is_some_and(|outcome| !outcome.as_expected) {
                return Ok(false);
            }
        }
        self.conclude()?;
        Ok(true)
    }

    /// Prints the step's prose, if it has any.
    fn tell(&self, step: &ScriptStep) -> io::Result<bool> {
        let width = screen_size().0.min(PROSE_WIDTH);
        let paragraphs = paragraphs(step, self.language);
        for paragraph in &paragraphs {
            writeln!(io::stdout(), "{}\n", wrap(&disarm(paragraph), width))?;
        }
        Ok(!paragraphs.is_empty())
    }

    /// Lets the student run SQL of their own. False if they leave.
    fn pause(&mut self) -> Result<bool> {
        if self.prompt.is_some() {
            self.aside(
                "Enter goes on. You may type SQL first, or quit.",
                "Enter — дальше. Можно сначала выполнить свой SQL или выйти: quit.",
            )?;
        }
        while let Some(prompt) = &mut self.prompt {
            match prompt.turn()? {
                Turn::Answered => {}
                Turn::Empty => break,
                Turn::Quit => return Ok(false),
            }
        }
        Ok(true)
    }

    /// None for a step that is passed over.
    fn perform(
        &mut self,
        step: &ScriptStep,
        questions: Vec<Question>,
    ) -> Result<Option<StepOutcome>> {
        let typed = self.runner.as_typed(step, |sql| match is_coloured() {
            true => highlight("", sql),
            false => sql.to_owned(),
        });
        writeln!(io::stdout(), "{typed}")?;
        if self.on_server && needs_simulator(step) {
            self.aside(
                "This step needs the simulator, so it is not sent to the server.\n",
                "Для этого шага нужен симулятор, поэтому на сервер он не отправлен.\n",
            )?;
            return Ok(None);
        }
        let mut guesses = Vec::new();
        for prediction in questions.into_iter().filter_map(|q| q.about(step, self.runner)) {
            guesses.push((self.ask(&prediction)?, prediction));
        }
        let outcome = self.runner.run_step(step)?;
        if self.prompt.is_none() && outcome.first_rows.header.is_some() && outcome.failure.is_none()
        {
            writeln!(io::stdout())?;
        }
        let verdicts = guesses.into_iter().filter_map(|(guess, prediction)| {
            Some(self.verdict(guess, &prediction.answer(&outcome)?))
        });
        let verdicts = verdicts.collect::<Vec<_>>().join(" ");
        if !verdicts.is_empty() {
            writeln!(io::stdout(), "{}\n", paint(Ink::Bold, &verdicts))?;
        }
        Ok(Some(outcome))
    }

    /// The student's choice, or none if they pass.
    fn ask(&mut self, prediction: &Prediction) -> Result<Option<String>> {
        writeln!(io::stdout(), "{}", paint(Ink::Bold, &prediction.text(self.language)))?;
        let Some(prompt) = &mut self.prompt else { return Ok(None) };
        let label =
            self.language.pick("Your guess (Enter passes): ", "Ваш ответ (Enter — пропустить): ");
        while let Some(typed) = prompt.answer(label)? {
            if let Some(choice) = prediction.choice(&typed) {
                return Ok(Some(choice.to_owned()));
            }
            let hint = self.language.pick("Type 1 or 2.", "Введите 1 или 2.");
            writeln!(io::stdout(), "{hint}")?;
        }
        Ok(None)
    }

    /// Marks the guess, and says what the engine did.
    fn verdict(&mut self, guess: Option<String>, answer: &str) -> String {
        self.marks.extend(guess.as_ref().map(|guess| guess == answer));
        let (english, russian) = match guess {
            None => (format!("Answer: {answer}."), format!("Ответ: {answer}.")),
            Some(guess) if guess == answer => {
                (format!("Right: {answer}."), format!("Верно: {answer}."))
            }
            Some(guess) => (
                format!("You said {guess}, but the answer is {answer}."),
                format!("Вы выбрали {guess}, а правильный ответ — {answer}."),
            ),
        };
        self.language.pick(english, russian)
    }

    /// Gives the score, and leaves the student at the prompt with the lesson's tables.
    fn conclude(&mut self) -> Result<()> {
        if self.prompt.is_none() {
            return Ok(());
        }
        let (right, all) = (self.marks.iter().filter(|right| **right).count(), self.marks.len());
        if all > 0 {
            let english = format!("Predictions right: {right} of {all}.");
            let russian = format!("Верных прогнозов: {right} из {all}.");
            writeln!(io::stdout(), "{}", self.language.pick(english, russian))?;
        }
        self.aside(
            "That is the whole lesson. Go on with SQL of your own, or quit.",
            "Урок окончен. Можно продолжить со своим SQL или выйти: quit.",
        )?;
        self.prompt.as_mut().map_or(Ok(()), Prompt::run)
    }

    fn aside(&self, english: &str, russian: &str) -> io::Result<()> {
        writeln!(io::stdout(), "{}", paint(Ink::Faint, self.language.pick(english, russian)))
    }
}

/// `-- simulator-only` beside the title holds for the whole lesson.
fn is_for_simulator_alone(first: &ScriptStep) -> bool {
    let title = first.comments.iter().take_while(|comment| comment.is_some());
    first.comments.contains(&None)
        && title.flatten().any(|line| directive(line, "simulator-only").is_some())
}

fn needs_simulator(step: &ScriptStep) -> bool {
    step.directives("simulator-only").next().is_some() || check_runs_on_server(&step.sql).is_err()
}

fn is_coloured() -> bool {
    io::stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none()
}

fn paint(ink: Ink, text: &str) -> String {
    if is_coloured() { ink.paint(&disarm(text)) } else { disarm(text).into_owned() }
}
