//! Statement dispatch: the library's front door.

mod compare;
mod dispatch;
mod library;
mod listings;
mod output;
mod procedures;
mod queries;
mod settings;
mod state;
mod statistics;
mod tables;

pub use library::Canceller;
pub use output::Output;
pub use state::Session;
