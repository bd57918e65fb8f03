//! The command line: flags, scripts, the prompt and lessons.

mod arguments;
mod completion;
mod engine;
mod files;
mod flags;
mod format;
mod help;
mod highlight;
mod lesson;
mod memory;
mod outlet;
mod pager;
mod progress;
mod prompt;
mod runner;
mod screen;
mod signals;
mod start;

pub use memory::note_refused_allocation;
pub use start::run_shell;
