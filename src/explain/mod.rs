//! Plans, decisions and metrics, as text and pictures.

mod analyze;
mod bars;
mod diagnose;
mod findings;
mod fragments;
mod graphviz;
mod heading;
mod joins;
mod json;
mod sheet;
mod spelling;
mod statistics;
mod tables;
mod text;
mod why;

pub use heading::Heading;
pub use joins::JoinView;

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
            Format::Text => text::fragments(&fragments, None),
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
