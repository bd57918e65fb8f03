//! A real Trino cluster: running statements on it, explaining its plans, and reading what its CLI
//! has printed.

mod client;
mod compare;
mod description;
mod figures;
mod headers;
mod http;
mod mirror;
mod plans;
mod saved;
mod server;
mod values;
mod why;

pub use description::TableDescription;
pub use plans::{PlannedJoin, planned_joins};
pub use saved::parse_saved_table;
pub use server::{Server, ServerOptions};
