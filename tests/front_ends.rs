//! The shell and the Trino client, compiled outside the library, so that the compiler holds them to
//! what the engine exports. Their unit tests run here.

#[path = "../src/remote/mod.rs"]
mod remote;
#[path = "../src/shell/mod.rs"]
mod shell;

pub use shell::{note_refused_allocation, run_shell};
