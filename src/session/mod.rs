//! Statement dispatch: the library's front door.

mod compare;
mod dispatch;
mod listings;
mod output;
mod procedures;
mod queries;
mod settings;
mod stack;
mod state;
mod statistics;
mod tables;

pub use output::Output;
pub use stack::on_large_stack;
pub use state::Session;
