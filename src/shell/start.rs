//! From the flags to a prompt or a script, and from there to an exit status.

use std::io::{self, BufReader, ErrorKind, IsTerminal, Write};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Result, anyhow};
use clap::{CommandFactory, Parser};

use super::engine::{default_max_memory, open_backend};
use super::flags::{Command, Flags};
use super::lesson::{Language, Player, list_lessons, load_lesson};
use super::prompt::Prompt;
use super::runner::{Runner, ScriptOptions};
use super::screen::{Appearance, say};
use crate::control::{Control, HostGuard};
use crate::sql::read_text;

enum Task {
    Script(String),
    Lesson(String, Language),
    StandardInput,
}

/// Runs the command line. `allocated` gives the process's live bytes to the host memory guard.
pub fn run_shell(allocated: fn() -> usize) -> ExitCode {
    let flags = Flags::parse();
    if flags.command.is_some() && (flags.execute.is_some() || flags.file.is_some()) {
        let message = "a command cannot be used with --execute or --file";
        Flags::command().error(clap::error::ErrorKind::ArgumentConflict, message).exit();
    }
    match run(&flags, allocated) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            say(format_args!("joinlab: {error:#}"));
            ExitCode::FAILURE
        }
    }
}

/// Whether every statement did as it should.
fn run(flags: &Flags, allocated: fn() -> usize) -> Result<bool> {
    let task = match (&flags.command, &flags.file, &flags.execute) {
        (Some(Command::Completions { shell }), ..) => {
            let mut script = Vec::new();
            clap_complete::generate(*shell, &mut Flags::command(), "joinlab", &mut script);
            return Ok(io::stdout().write_all(&script).map(|()| true)?);
        }
        (Some(Command::Lesson { name: None, lang }), ..) => {
            return Ok(list_lessons(*lang).map(|()| true)?);
        }
        (Some(Command::Lesson { name: Some(name), lang }), ..) => {
            Task::Lesson(load_lesson(name)?, *lang)
        }
        (None, Some(path), _) => Task::Script(read_text(path).map_err(|cause| anyhow!(cause))?),
        (None, None, Some(script)) => Task::Script(script.clone()),
        (None, None, None) => Task::StandardInput,
    };
    let interactive = io::stdin().is_terminal()
        && match task {
            Task::Script(_) => false,
            Task::Lesson(..) => io::stdout().is_terminal(),
            Task::StandardInput => true,
        };

    let limit = flags.session.max_memory.map_or_else(default_max_memory, Ok)?;
    let control = Arc::new(Control::native().with_guard(HostGuard { limit, allocated }));
    // In a lesson, the notice of a new plan would give away the answer to the next question.
    let notices_new_plans = interactive && matches!(task, Task::StandardInput);
    let backend = open_backend(flags, Arc::clone(&control), notices_new_plans)?;
    let runner = Runner::new(backend, control, Appearance::new(&flags.terminal, interactive))?;
    let prompt = interactive.then(|| Prompt::new(&runner, &flags.terminal)).transpose()?;

    let options = ScriptOptions { ignore_errors: flags.ignore_errors, echo: flags.echo };
    let succeeded = match (task, prompt) {
        (Task::Script(script), _) => runner.run_script(script.as_bytes(), options)?,
        (Task::Lesson(script, language), prompt) => {
            Player::new(&runner, prompt, language, flags.server_url().is_some()).play(&script)?
        }
        (Task::StandardInput, None) => {
            runner.run_script(BufReader::with_capacity(1 << 16, io::stdin()), options)?
        }
        (Task::StandardInput, Some(mut prompt)) => {
            say(concat!("joinlab ", env!("CARGO_PKG_VERSION"), ". Type help to see what to try."));
            prompt.run().map(|()| true)?
        }
    };
    if let Some(path) = &flags.report {
        runner.write_report(path)?;
    }
    Ok(succeeded)
}

/// Whoever read our output has had enough, as `head` does.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
}
