//! Room for deep recursion.

use std::panic::resume_unwind;
use std::thread;

use crate::error::{ErrorKind, Result};

/// The parser, the binder and the optimizer recurse as deep as a statement is nested. This is
/// address space: only the pages that a statement touches take memory.
const STACK_BYTES: usize = 1 << 30;

/// Runs `work` on a thread whose stack holds any statement within the stated limits.
pub fn on_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T> {
    thread::scope(|scope| {
        let builder = thread::Builder::new().name("statements".to_owned()).stack_size(STACK_BYTES);
        let thread = builder.spawn_scoped(scope, work).map_err(|error| {
            ErrorKind::ExceededHostMemoryLimit
                .because(format!("Cannot reserve 1GB of address space for a stack: {error}"))
        })?;
        Ok(thread.join().unwrap_or_else(|panic| resume_unwind(panic)))
    })
}
