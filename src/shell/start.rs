//! From the flags to a prompt or a script, and from there to an exit status.

use std::io::{self, BufReader, IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow};
use joinlab::frontend::{Control, Lesson, Reader, disarm, word};
use joinlab::say;

use super::arguments::{command, parse_flags};
use super::engine::open_backend;
use super::files::read_script;
use super::flags::{Command, Flags};
use super::lesson::{Player, check, list_lessons, load_lesson};
use super::memory::{guard, silence_reported_panics};
use super::prompt::{Prompt, Turn};
use super::runner::{Runner, ScriptOptions, is_closed_pipe};
use super::screen::{Appearance, say};

enum Job {
    /// They run one after another, in one session.
    Scripts(Vec<String>),
    Lesson(Lesson),
    /// The students' files, and the time that one answer may take.
    Check(Lesson, Vec<PathBuf>, Duration),
    StandardInput,
}

/// Runs the command line. `allocated` gives the process's live bytes to the host memory guard.
pub fn run_shell(allocated: fn() -> usize) -> ExitCode {
    silence_reported_panics();
    let in_their_language = |flags: Flags| {
        let of_locale = || sys_locale::get_locale()?.get(..2)?.parse().ok();
        let language = flags.terminal.lang.or_else(of_locale).unwrap_or_default();
        Reader { language, ..Reader::USUAL }.attend(|| run(&flags, allocated))
    };
    match parse_flags().and_then(in_their_language) {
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
        (Some(Command::Lesson { name: None, .. }), ..) => return list_lessons().map(|()| true),
        (Some(Command::Lesson { name: Some(name), handout: true }), ..) => {
            let handout = Lesson::handout(&load_lesson(name)?);
            return Ok(io::stdout().write_all(disarm(&handout).as_bytes()).map(|()| true)?);
        }
        (Some(Command::Lesson { name: Some(name), .. }), ..) => Job::Lesson(read_lesson(name)?),
        (Some(Command::Check { lesson, files, time_limit }), ..) => {
            Job::Check(read_lesson(lesson)?, files.clone(), Duration::from_secs(*time_limit))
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
            Job::Scripts(_) | Job::Check(..) => false,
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
        (Job::Lesson(lesson), mut prompt) => Player::new(&runner, prompt.as_mut()).play(&lesson)?,
        (Job::Check(lesson, files, limit), _) => {
            check(&runner, &lesson, &files, limit).map(|()| true)?
        }
        (Job::StandardInput, None) => {
            runner.run_script(BufReader::with_capacity(1 << 16, io::stdin()), options)?
        }
        (Job::StandardInput, Some(mut prompt)) => {
            converse(&runner, &mut prompt, flags).map(|()| true)?
        }
    };
    if let Some(path) = &flags.report {
        runner.write_report(path)?;
    }
    Ok(succeeded)
}

fn read_lesson(name: &str) -> Result<Lesson> {
    Lesson::parse(&load_lesson(name)?).map_err(|error| anyhow!("{}", error.message()))
}

fn converse<'a>(runner: &'a Runner, prompt: &mut Prompt<'a>, flags: &Flags) -> Result<()> {
    say(say!("joinlab {}. Type help to see what to try.", env!("CARGO_PKG_VERSION")));
    loop {
        match prompt.turn()? {
            Turn::Quit => return Ok(()),
            Turn::Command(name, _) if name != "lesson" => {
                say(word("That command is for the tasks of a lesson."))
            }
            Turn::Command(_, name) if name.is_empty() => list_lessons()?,
            Turn::Command(_, name) => match read_lesson(&name) {
                Err(error) => say(format_args!("{error:#}")),
                // A lesson has a session of its own, and the user's waits for them.
                Ok(lesson) => {
                    let own = runner.replace_backend(open_backend(
                        flags,
                        Arc::clone(&runner.control),
                        false,
                    )?);
                    Player::new(runner, Some(prompt)).play(&lesson)?;
                    runner.replace_backend(own);
                    say(word("You have left the lesson, and are back in your own session."));
                }
            },
            Turn::Ran(_) | Turn::Answered | Turn::Empty => {}
        }
    }
}
