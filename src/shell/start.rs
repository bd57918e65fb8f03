//! From the flags to a prompt or a script, and from there to an exit status.

use std::io::{self, ErrorKind, IsTerminal, Write};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use clap::{CommandFactory, Parser};
use sysinfo::System;

use super::flags::{Command, Flags, SessionFlags};
use super::prompt::Prompt;
use super::runner::{Runner, ScriptOptions};
use super::screen::{Appearance, say};
use crate::backend::Backend;
use crate::control::{Control, HostGuard};
use crate::session::{Session, on_large_stack};
use crate::sql::read_text;

/// The guard is checked between allocations, and other programs need memory too.
const SHARE_OF_HOST_MEMORY: f64 = 0.7;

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
    let backend = simulation(&flags.session, &control, interactive)?;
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

fn simulation(
    flags: &SessionFlags,
    control: &Arc<Control>,
    interactive: bool,
) -> Result<Box<dyn Backend>> {
    let refused = |flag: &'static str| {
        move |error: crate::Error| anyhow!("{flag} ({}): {}", error.name(), error.message())
    };
    let mut session = Session::with_scale(flags.scale).map_err(refused("--scale"))?;
    session.control = Arc::clone(control);
    session.notices_new_plans = interactive;
    if let Some(catalog) = &flags.catalog {
        session.namespace.catalog = catalog.to_lowercase();
    }
    match &flags.schema {
        Some(schema) => session.namespace.schema = schema.to_lowercase(),
        None if session.namespace.catalog == "tpch" => session.namespace.schema = "tiny".to_owned(),
        None => {}
    }
    let workers = flags.workers.map(|count| ("worker_count".to_owned(), count.to_string()));
    for (name, value) in flags.properties.iter().chain(&workers) {
        session.properties.set(name, value).map_err(refused("--session"))?;
    }
    Ok(Box::new(session))
}

fn default_max_memory() -> Result<u64> {
    let mut system =
        System::new().context("Cannot tell this computer's memory: give --max-memory")?;
    system.refresh_memory();
    let host = system.total_memory();
    let total = system.cgroup_limits().map_or(host, |cgroup| cgroup.total_memory.min(host));
    Ok((total as f64 * SHARE_OF_HOST_MEMORY) as u64)
}

/// Whoever read our output has had enough, as `head` does.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
}
