//! What is worth saying about a profile: its faults, whether it fits, and what would cure it.
//!
//! Each finding is one function over a [`Profile`], so it is made alike for a run, a forecast and a
//! pasted plan. Text, JSON and the report only lay an [`Assessment`] out.

mod causes;
mod cures;
mod estimates;
mod joins;
mod possibilities;
mod skew;
mod verdict;
mod workers;

pub use cures::{Change, Cure, Trial, Trials};
pub use joins::outer_join_account;
pub use verdict::VerdictLine;
pub use workers::fewest_workers;

use crate::error::Result;
use crate::profile::{Profile, Timing};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::IntoStaticStr,
)]
pub enum FindingKind {
    #[strum(serialize = "No key")]
    NoKey,
    Skew,
    Estimate,
    #[strum(serialize = "Large build")]
    LargeBuild,
    Expansion,
    #[strum(serialize = "Outer join")]
    OuterJoin,
    Unknown,
    Stale,
    Guess,
    Workers,
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub kind: FindingKind,
    /// The position of the operation that it is about.
    pub operation: usize,
    /// A few words, to stand beside that operation in a plan.
    pub flag: Option<String>,
    /// The account in full. A fault that is only passed on from below has none.
    pub paragraphs: Vec<String>,
    /// What may help. It has not been tried.
    pub advice: Option<String>,
}

impl Finding {
    fn new(kind: FindingKind, operation: usize, account: String) -> Self {
        Self { kind, operation, flag: None, paragraphs: vec![account], advice: None }
    }

    fn advising(self, advice: impl Into<String>) -> Self {
        Self { advice: Some(advice.into()), ..self }
    }

    /// Its paragraphs, and then its advice.
    pub fn text(&self) -> impl Iterator<Item = &String> {
        self.paragraphs.iter().chain(&self.advice)
    }
}

/// A profile, with all that follows from it.
pub struct Assessment {
    pub profile: Profile,
    pub timing: Timing,
    /// The gravest kinds first.
    pub findings: Vec<Finding>,
    /// Why so much is held, if a limit breaks.
    pub causes: Vec<String>,
    /// The smallest changes first.
    pub cures: Vec<Cure>,
}

impl Assessment {
    /// With no cure but those that need no trial.
    pub fn new(profile: Profile) -> Self {
        let mut findings = [
            joins::without_keys,
            skew::measured,
            skew::foreseen,
            estimates::far_off,
            joins::large_builds,
            joins::expanding,
            joins::once_outer,
            estimates::unknown,
            estimates::guessed,
            workers::left_out,
        ]
        .map(|find| find(&profile))
        .concat();
        findings.sort_by_key(|finding| finding.kind);
        let (timing, causes) = (profile.timing(), causes::of_broken_limit(&profile));
        let cures = possibilities::for_reported_failure(&profile);
        Self { profile, timing, findings, causes, cures }
    }

    /// Also tries changes that would make the query fit or, if it does, make it faster.
    pub fn with_trials(profile: Profile, trials: Trials<'_>) -> Result<Self> {
        let mut assessment = Self::new(profile);
        let (cures, objections) = cures::search(&assessment, trials)?;
        assessment.causes.extend(objections);
        Ok(Self { cures, ..assessment })
    }

    /// The join that a finding belongs with: the first that its operation's rows reach.
    pub fn join_of(&self, finding: &Finding) -> Option<usize> {
        self.profile.upwards(finding.operation).find(|at| self.profile[*at].join().is_some())
    }

    /// The join that takes the most time, with its share of all joins'. Nothing, if one is unknown.
    pub fn costliest_join(&self) -> Option<(usize, f64)> {
        let costs = self.profile.join_costs(&self.timing);
        let all: f64 = costs.iter().map(|(_, seconds)| seconds).sum();
        let (join, seconds) = costs.into_iter().max_by(|a, b| a.1.total_cmp(&b.1))?;
        (all > 0.0).then(|| (join, seconds / all))
    }
}
