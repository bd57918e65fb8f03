//! From the flags to a prompt or a script, and from there to an exit status.

use std::io::{self, ErrorKind, IsTerminal, Write};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Result, anyhow};
use clap::{CommandFactory, Parser};

use super::engine::{default_max_memory, open_backend};
use super::flags::{Command, Flags};
use super::prompt::Prompt;
use super::runner::{Runner, ScriptOptions};
use super::screen::{Appearance, say};
use crate::control::{Control, HostGuard};
use crate::session::on_large_stack;
use crate::sql::read_text;

/// Runs the command line. `allocated` gives the process's live bytes to the host memory guard.
pub fn run_shell(allocated: fn() -> usize) -> ExitCode {
    let flags = Flags::parse();
    // One thread serves every statement, so that none pays for starting its own.
    match on_large_stack(|| run(&flags, allocated)).unwrap_or_else(|error| Err(error.into())) {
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
    if let Some(Command::Completions { shell }) = flags.command {
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut Flags::command(), "joinlab", &mut script);
        io::stdout().write_all(&script)?;
        return Ok(true);
    }
    let script = match &flags.file {
        Some(path) => Some(read_text(path).map_err(|message| anyhow!(message))?),
        None => flags.execute.clone(),
    };
    let interactive = script.is_none() && io::stdin().is_terminal();

    let limit = flags.session.max_memory.map_or_else(default_max_memory, Ok)?;
    let control = Arc::new(Control::guarded(HostGuard { limit, allocated }));
    let backend = open_backend(flags, Arc::clone(&control), interactive)?;
    let runner = Runner::new(backend, control, Appearance::new(&flags.terminal, interactive))?;

    let options = ScriptOptions { ignore_errors: flags.ignore_errors, echo: flags.echo };
    let succeeded = match script {
        Some(script) => runner.run_script(script.as_bytes(), options)?,
        None if interactive => {
            say(concat!("joinlab ", env!("CARGO_PKG_VERSION"), ". Type help to see what to try."));
            Prompt::new(&runner, &flags.terminal)?.run().map(|()| true)?
        }
        None => runner.run_script(io::stdin().lock(), options)?,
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
