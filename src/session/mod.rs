//! Statement dispatch: the library's front door.

mod assess;
mod compare;
mod definitions;
mod diagnose;
mod dispatch;
#[cfg(test)]
mod fast_join_tests;
mod import;
mod library;
mod listings;
#[cfg(feature = "load")]
mod load;
mod mirror;
mod options;
mod output;
mod procedures;
mod queries;
mod settings;
mod show_create;
mod slips;
mod state;
mod statistics;
mod tables;
mod trace;
mod trial;
mod view_depths;
mod writes;

pub use compare::{Measurement, Variants, picture_of};
pub use diagnose::{diagnose, diagnosis_report};
pub use library::Canceller;
pub use mirror::{Mirror, StatisticsQuestion};
pub use options::SessionOptions;
pub use output::Output;
pub use state::Session;
