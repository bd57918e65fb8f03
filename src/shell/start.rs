//! From the flags to a prompt or a script, and from there to an exit status.

use std::io::{self, BufReader, IsTerminal, Write};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::Result;
use joinlab::frontend::Control;

use super::arguments::{command, parse_flags};
use super::engine::open_backend;
use super::files::read_script;
use super::flags::{Command, Flags};
use super::lesson::{Language, Player, list_lessons, load_lesson};
use super::memory::{guard, silence_panics_over_memory};
use super::prompt::Prompt;
use super::runner::{Runner, ScriptOptions, is_closed_pipe};
use super::screen::{Appearance, say};

enum Job {
    /// They run one after another, in one session.
    Scripts(Vec<String>),
    Lesson(String, Language),
    StandardInput,
}

/// Runs the command line. `allocated` gives the process's live bytes to the host memory guard.
pub fn run_shell(allocated: fn() -> usize) -> ExitCode {
    silence_panics_over_memory();
    match parse_flags().and_then(|flags| run(&flags, allocated)) {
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
    let job = match (&flags.command, &flags.file[..], &flags.execute) {
        (Some(Command::Completions { shell }), ..) => {
            let mut script = Vec::new();
            clap_complete::generate(*shell, &mut command(), "joinlab", &mut script);
            return Ok(io::stdout().write_all(&script).map(|()| true)?);
        }
        (Some(Command::Lesson { name: None, lang }), ..) => {
            return Ok(list_lessons(*lang).map(|()| true)?);
        }
        (Some(Command::Lesson { name: Some(name), lang }), ..) => {
            Job::Lesson(load_lesson(name)?, *lang)
        }
        (Some(Command::Diagnose { file }), ..) => {
            let name = file.as_deref().unwrap_or("-").replace('\'', "''");
            Job::Scripts(vec![format!("DIAGNOSE '{name}'")])
        }
        (None, [], Some(script)) => Job::Scripts(vec![script.clone()]),
        (None, [], None) => Job::StandardInput,
        (None, paths, _) => {
            Job::Scripts(paths.iter().map(|path| read_script(path)).collect::<Result<_>>()?)
        }
    };
    let interactive = io::stdin().is_terminal()
        && match job {
            Job::Scripts(_) => false,
            Job::Lesson(..) => io::stdout().is_terminal(),
            Job::StandardInput => true,
        };

    let control = Arc::new(guard(Control::native(), flags.session.max_memory, allocated)?);
    // In a lesson, the notice of a new plan would give away the answer to the next question.
    let notices_new_plans = interactive && matches!(job, Job::StandardInput);
    let backend = open_backend(flags, Arc::clone(&control), notices_new_plans)?;
    let runner = Runner::new(backend, control, Appearance::new(&flags.terminal, interactive))?;
    if flags.server_url().is_some() {
        runner.activity.cancel_before_ending(&runner.control)?;
    }
    let prompt = interactive.then(|| Prompt::new(&runner, &flags.terminal)).transpose()?;

    let options = ScriptOptions { ignore_errors: flags.ignore_errors, echo: flags.echo };
    let succeeded = match (job, prompt) {
        (Job::Scripts(scripts), _) => {
            let mut succeeded = true;
            for script in &scripts {
                if succeeded || (options.ignore_errors && !runner.was_interrupted()) {
                    succeeded &= runner.run_script(script.as_bytes(), options)?;
                }
            }
            succeeded
        }
        (Job::Lesson(script, language), prompt) => {
            Player::new(&runner, prompt, language, flags.server_url().is_some()).play(&script)?
        }
        (Job::StandardInput, None) => {
            runner.run_script(BufReader::with_capacity(1 << 16, io::stdin()), options)?
        }
        (Job::StandardInput, Some(mut prompt)) => {
            say(concat!("joinlab ", env!("CARGO_PKG_VERSION"), ". Type help to see what to try."));
            prompt.run().map(|()| true)?
        }
    };
    if let Some(path) = &flags.report {
        runner.write_report(path)?;
    }
    Ok(succeeded)
}
