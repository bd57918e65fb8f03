//! The `joinlab` binary.

use std::process::ExitCode;

use cap::Cap;
use mimalloc::MiMalloc;

/// Counts live bytes for the host memory guard. It sets no limit itself: a refused allocation
/// aborts the process, where the guard fails only the query.
#[global_allocator]
static ALLOCATOR: Cap<MiMalloc> = Cap::new(MiMalloc, usize::MAX);

fn main() -> ExitCode {
    joinlab::run_shell(|| ALLOCATOR.allocated())
}
