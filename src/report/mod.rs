//! One self-contained HTML page that pictures a query's runs: no script, no network.

mod chart;
mod flows;
mod markup;
mod memory;
mod page;
mod run;
mod sweep;
mod tree;

pub use page::page;
pub use run::ReportedRun;
