//! What users read about a plan.
//!
//! | Statement | Written by |
//! |---|---|
//! | EXPLAIN | `fragments` prepares the nodes; `text`, `json` and `graphviz` print them |
//! | EXPLAIN ANALYZE | `analyze` adds a run's figures and findings to the text |
//! | EXPLAIN WHY | `why`, from the optimizer's record of each join |
//! | DIAGNOSE, and EXPLAIN WHY's verdict | `verdict` |
//! | EXPLAIN ANALYZE VERBOSE | `verbose` adds each worker's share |
//! | EXPLAIN (TYPE IO) | `io` |
//! | SHOW STATS | `statistics` |
//! | A query that breaks a memory limit | `failure` |
//!
//! `profile` turns a plan and its figures into the profile that findings are made from.

mod analyze;
mod bars;
mod caveats;
mod expression;
mod failure;
mod fragments;
mod graphviz;
mod heading;
mod io;
mod joins;
mod json;
mod outer_joins;
mod profile;
mod sketch;
mod sql_text;
mod statistics;
mod tables;
mod text;
mod verbose;
mod verdict;
mod why;

pub use failure::memory_error;
use heading::Heading;
pub use outer_joins::{narrowed_join_notices, note_narrowed_joins};
pub use sketch::sketch;
pub use sql_text::SqlWriter;
pub use verdict::{assessment_json, diagnosis_text};

use crate::error::Result;
use crate::plan::Plan;
use crate::properties::Properties;

/// An optimized plan, with what it was planned under.
#[derive(Clone, Copy)]
pub struct Explainer<'a> {
    pub plan: &'a Plan,
    pub properties: &'a Properties,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Text,
    Json,
    Graphviz,
}

impl Explainer<'_> {
    pub fn distributed(self, format: Format) -> Result<String> {
        let fragments = self.fragments()?;
        Ok(match format {
            Format::Text => format!("{}\n{}", text::VERSION, text::fragments(&fragments, None)),
            Format::Json => json::fragments(&fragments),
            Format::Graphviz => graphviz::fragments(&fragments),
        })
    }

    pub fn logical(self, format: Format) -> String {
        let root = self.whole_tree();
        match format {
            Format::Text => text::tree(&root),
            Format::Json => json::tree(&root),
            Format::Graphviz => graphviz::tree(&root),
        }
    }
}
