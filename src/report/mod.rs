//! One self-contained HTML page that pictures a query's profiles: no script, no network.

mod bars;
mod chart;
mod flows;
mod lead;
mod markup;
mod memory;
mod page;
mod picture;
mod run;
mod sweep;
mod tree;

pub use page::{Subject, diagnosis_page, page};
pub use picture::before_and_after;
pub use run::ReportedRun;
