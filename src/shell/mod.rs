//! The prompt, scripts and output formats.

use std::process::ExitCode;

/// Runs the command line. `allocated` gives the process's live bytes to the host memory guard.
pub fn run_shell(_allocated: fn() -> usize) -> ExitCode {
    todo!()
}
