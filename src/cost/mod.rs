//! Estimates and costs. An unknown figure is NaN.

use std::rc::Rc;

use crate::catalog::Catalog;
use crate::plan::{Distribution, Plan, Symbol};
use crate::properties::Properties;

/// A node's estimated output.
#[derive(Clone, Debug)]
pub struct Estimate {
    pub rows: f64,
}

impl Estimate {
    pub fn bytes(&self, _symbols: &[Symbol]) -> f64 {
        todo!()
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Cost {
    pub cpu: f64,
    /// The peak.
    pub memory: f64,
    pub network: f64,
}

impl Cost {
    /// What candidates are compared by; the lowest wins.
    pub fn score(self) -> f64 {
        todo!()
    }

    /// A join or semi join alone, with its exchanges and without its output.
    pub fn of_join(
        _probe_bytes: f64,
        _build_bytes: f64,
        _distribution: Distribution,
        _workers: usize,
    ) -> Self {
        todo!()
    }
}

/// Estimates and costs plans, remembering each node's answer by its id.
pub struct Estimator<'a> {
    catalog: &'a Catalog,
    properties: &'a Properties,
}

impl<'a> Estimator<'a> {
    pub fn new(catalog: &'a Catalog, properties: &'a Properties) -> Self {
        Self { catalog, properties }
    }

    pub fn estimate(&self, _plan: &Plan) -> Rc<Estimate> {
        todo!()
    }

    /// The estimated size of the node's outputs.
    pub fn bytes(&self, _plan: &Plan) -> f64 {
        todo!()
    }

    /// The whole subtree of a plan without exchanges, charged for those that it will need.
    pub fn total_cost(&self, _plan: &Plan) -> Cost {
        todo!()
    }
}
