//! The `joinlab` binary: the shell, and the allocator that it runs on.

mod counting;
mod recycling;

use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: counting::Counting = counting::Counting;

fn main() -> ExitCode {
    joinlab::run_shell(counting::live_bytes)
}
