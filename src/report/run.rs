//! What the page is drawn from.

use crate::cluster::Metrics;
use crate::error::Error;
use crate::explain::Explainer;
use crate::properties::JoinDistributionType;

/// The query, run under one `join_distribution_type`.
pub struct ReportedRun<'a> {
    pub explainer: Explainer<'a>,
    pub metrics: &'a Metrics,
    pub failure: Option<Error>,
}

impl ReportedRun<'_> {
    pub(super) fn setting(&self) -> JoinDistributionType {
        self.explainer.properties.join_distribution_type
    }

    /// The style sheet's name for the setting.
    pub(super) fn class(&self) -> String {
        self.setting().to_string().to_lowercase()
    }

    pub(super) fn peak_worker_bytes(&self) -> u64 {
        self.metrics.peak_worker_memory()
    }

    pub(super) fn worker_limit(&self) -> u64 {
        self.explainer.properties.query_max_memory_per_node
    }
}
