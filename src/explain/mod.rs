//! Plans, decisions and metrics, as text and pictures.

use crate::catalog::Catalog;
use crate::cluster::{MemoryFailure, Metrics};
use crate::error::{Error, Result};
use crate::plan::{Column, Plan, Value};
use crate::properties::Properties;

/// An optimized plan, with what it was planned under.
#[derive(Clone, Copy)]
pub struct Explainer<'a> {
    pub plan: &'a Plan,
    pub catalog: &'a Catalog,
    pub properties: &'a Properties,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Text,
    Json,
    Graphviz,
}

impl Explainer<'_> {
    pub fn distributed(self, _format: Format) -> String {
        todo!()
    }

    pub fn logical(self, _format: Format) -> String {
        todo!()
    }

    pub fn analyzed(self, _metrics: &Metrics) -> String {
        todo!()
    }

    pub fn why(self) -> String {
        todo!()
    }

    /// The table that SHOW STATS prints for the plan's output.
    pub fn statistics(self) -> (Vec<Column>, Vec<Vec<Value>>) {
        todo!()
    }

    /// The error for a broken memory limit, with its likely cause and cure.
    pub fn diagnose(self, _failure: &MemoryFailure, _metrics: &Metrics) -> Error {
        todo!()
    }

    /// One short phrase per join, top first, such as `orders x customer: REPLICATED`.
    pub fn joins(self) -> Vec<String> {
        todo!()
    }

    /// The busiest worker's join input over the mean, if the plan has a join.
    pub fn skew(self, _metrics: &Metrics) -> Option<f64> {
        todo!()
    }
}
