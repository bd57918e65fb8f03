//! What the page is drawn from.

use crate::error::Error;
use crate::findings::{Assessment, VerdictLine};
use crate::profile::{Fit, Profile};
use crate::properties::JoinDistributionType;

/// The query under one `join_distribution_type`: run, forecast, or as a real Trino told of it.
pub struct ReportedRun {
    pub assessment: Assessment,
    /// After a broken limit, this is of what the run would have needed, and not of what it reached.
    pub verdict: Vec<VerdictLine>,
    pub failure: Option<Error>,
    /// What decided each join, by its number. A real Trino does not tell.
    pub join_rules: Vec<(usize, String)>,
}

impl ReportedRun {
    pub fn is_forecast(&self) -> bool {
        self.profile().basis == crate::profile::Basis::Estimated
    }

    pub(super) fn profile(&self) -> &Profile {
        &self.assessment.profile
    }

    pub(super) fn setting(&self) -> JoinDistributionType {
        self.profile().settings.distribution.unwrap_or_default()
    }

    /// The style sheet's name for the setting.
    pub(super) fn class(&self) -> String {
        self.setting().to_string().to_lowercase()
    }

    /// The name of the error that ended it, or would.
    pub(super) fn error_name(&self) -> Option<&str> {
        match (&self.failure, self.profile().fit()) {
            (Some(error), _) => Some(error.name()),
            (None, Fit::Breaks(limit)) => Some(limit.error_name()),
            (None, _) => None,
        }
    }

    /// The modelled time. A run that failed has none.
    pub(super) fn seconds(&self) -> f64 {
        if self.profile().was_cut_short { f64::NAN } else { self.assessment.timing.seconds }
    }
}
