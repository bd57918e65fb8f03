//! The statements that would get a query under its memory limits.
//!
//! Nothing here predicts what the optimizer would do. Each candidate is planned by it, and then run.

use std::fmt;

use itertools::Itertools;

use super::Diagnosis;
use super::causes::skew_of;
use super::trial::{Demand, MOST_TRIED_ROWS};
use crate::error::{ErrorKind, Result};
use crate::explain::layout::clip;
use crate::explain::tables::sql_name;
use crate::explain::{Explainer, JoinView};
use crate::plan::{Plan, TableName};
use crate::properties::{JoinDistributionType, MAX_WORKERS, Properties};
use crate::units::format_bytes;

const DISTRIBUTION: &str = "join_distribution_type";

/// Each count is scaled from what the last one needed, so a few tries find about the least.
const WORKER_COUNTS_TRIED: usize = 5;

/// A statement that a user could run before the query.
#[derive(Clone)]
pub enum Change {
    /// A session property, and its value as a literal.
    Set(&'static str, String),
    Reset(&'static str),
    Analyze(TableName),
}

/// Plans the failed query as it would be planned after these statements, and changes nothing.
pub type Replan<'a> = &'a dyn Fn(&[Change]) -> Result<(Plan, Properties)>;

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Set(name, value) => write!(f, "SET SESSION {name} = {value}"),
            Self::Reset(name) => write!(f, "RESET SESSION {name}"),
            Self::Analyze(table) => write!(f, "ANALYZE {}", sql_name(table)),
        }
    }
}

pub struct Cure {
    pub advice: String,
    pub changes: Vec<Change>,
}

/// What came of trying some changes.
enum Verdict {
    /// With what the query then does, as a sentence.
    Fits(String),
    /// The query would be planned as it was, or not at all.
    Useless,
    /// With what the fullest worker held, and the lines that tell of skew, if there was any.
    Fails { peak: u64, skew: Vec<String> },
    /// The query is too long to try, and nothing that was seen speaks against the changes.
    Unknown,
}

/// What the trials have shown.
#[derive(Default)]
pub struct Cures {
    working: Vec<Cure>,
    untried: Vec<Cure>,
    /// Why a broadcast that is too large is not simply partitioned.
    pub against_partitioning: Vec<String>,
}

impl Cures {
    fn add(&mut self, advice: &str, changes: &[Change], verdict: &Verdict) {
        let (list, advice) = match verdict {
            Verdict::Fits(outcome) => (&mut self.working, format!("{advice}. {outcome}:")),
            Verdict::Unknown => {
                (&mut self.untried, format!("{advice}. It may help, but takes too long to try:"))
            }
            Verdict::Useless | Verdict::Fails { .. } => return,
        };
        list.push(Cure { advice, changes: changes.to_vec() });
    }

    /// Those that work, or else the first that could not be tried.
    pub fn offered(self) -> impl Iterator<Item = Cure> {
        let possible = self.untried.into_iter().take(usize::from(self.working.is_empty()));
        self.working.into_iter().chain(possible)
    }
}

impl Diagnosis<'_> {
    /// Those that change the plan or the cluster, the smallest changes first.
    pub(super) fn cures(&self) -> Result<Cures> {
        let mut found = Cures::default();
        let mut peak = self.demand.metrics.peak_worker_memory();
        let partitioned = || Change::Set(DISTRIBUTION, "'PARTITIONED'".to_owned());
        let partition = Vec::from_iter(self.could_be_partitioned().then(partitioned));
        let analyze = self.unanalyzed().into_iter().map(|it| Change::Analyze(it.name.clone()));
        let analyze = analyze.collect_vec();
        let is_forced = self.join.is_some()
            && self.explainer.properties.join_distribution_type != JoinDistributionType::Automatic;

        let try_automatic = |found: &mut Cures| -> Result<()> {
            let reset = is_forced.then_some(Change::Reset(DISTRIBUTION));
            let changes = analyze.iter().cloned().chain(reset).collect_vec();
            let advice = match (analyze.is_empty(), is_forced) {
                (true, false) => return Ok(()),
                (true, true) => "Leave the choice to the optimizer",
                (false, _) => "Let the optimizer choose by true statistics",
            };
            found.add(advice, &changes, &self.try_out(&changes)?);
            Ok(())
        };
        if !is_forced {
            try_automatic(&mut found)?;
        }
        if !partition.is_empty() {
            let verdict = self.try_out(&partition)?;
            found.add("Partition the join", &partition, &verdict);
            if let Verdict::Fails { peak: held, skew } = verdict {
                peak = held;
                let outcome = format!(
                    "Partitioning alone does not help: the fullest worker would hold {}.",
                    format_bytes(held as f64)
                );
                found.against_partitioning = [outcome].into_iter().chain(skew).collect();
            }
        }
        if is_forced && found.working.is_empty() {
            try_automatic(&mut found)?;
        }
        // With statistics the smaller side builds, and it may fit only when it is also split.
        if found.working.is_empty() && !analyze.is_empty() && self.has_keys() {
            let changes = analyze.iter().cloned().chain([partitioned()]).collect_vec();
            let advice = "Partition the join, and let true statistics choose its sides";
            found.add(advice, &changes, &self.try_out(&changes)?);
        }
        if found.working.is_empty() && (self.is_spread() || !partition.is_empty()) {
            self.try_more_workers(&partition, peak, &mut found)?;
        }
        Ok(found)
    }

    /// `peak` is what the fullest of today's workers holds after the `other` changes.
    fn try_more_workers(&self, other: &[Change], mut peak: u64, found: &mut Cures) -> Result<()> {
        let limit = self.explainer.properties.query_max_memory_per_node;
        let first_peak = peak;
        let mut workers = self.explainer.properties.worker_count;
        for _ in 0..WORKER_COUNTS_TRIED {
            if peak <= limit || workers == MAX_WORKERS {
                break;
            }
            let enough = (workers as f64 * peak as f64 / limit as f64).ceil() as usize;
            workers = enough.min(MAX_WORKERS);
            let changes = [other, &[Change::Set("worker_count", workers.to_string())]].concat();
            let verdict = self.try_out(&changes)?;
            found.add(&format!("Spread the rows over {workers} workers"), &changes, &verdict);
            match verdict {
                // A hot key's worker holds as much however many others there are.
                Verdict::Fails { peak: held, .. } if held < first_peak => peak = held,
                Verdict::Fails { .. } | Verdict::Useless | Verdict::Fits(_) | Verdict::Unknown => {
                    break;
                }
            }
        }
        Ok(())
    }

    fn try_out(&self, changes: &[Change]) -> Result<Verdict> {
        let mut analyzed = self.unanalyzed();
        analyzed.retain(|table| {
            changes.iter().any(|it| matches!(it, Change::Analyze(name) if *name == table.name))
        });
        if analyzed.iter().any(|table| table.approximate_rows() > Some(MOST_TRIED_ROWS)) {
            return Ok(Verdict::Unknown);
        }
        let (plan, properties) = match (self.replan)(changes) {
            Ok(planned) => planned,
            Err(error) if error.kind == ErrorKind::UserCanceled => return Err(error),
            Err(_) => return Ok(Verdict::Useless),
        };
        let joins = Explainer { plan: &plan, properties: &properties }.joins();
        let before = self.explainer.joins();
        if joins == before && properties.worker_count == self.explainer.properties.worker_count {
            return Ok(Verdict::Useless);
        }
        if self.is_too_long_to_try {
            return Ok(Verdict::Unknown);
        }
        let demand = Demand::measure(&plan, &properties, self.control)?;
        let peak = demand.metrics.peak_worker_memory();
        if !demand.broken_limits(&properties).is_empty() {
            let spread = JoinView::all(&plan).filter(|it| !it.node.is_single_node());
            let fullest =
                spread.max_by_key(|it| demand.metrics.nodes[&it.node.id].memory.iter().max());
            let skew = fullest.map(|join| skew_of(join.node, &plan, &demand.metrics));
            return Ok(Verdict::Fails { peak, skew: skew.unwrap_or_default() });
        }
        if !demand.is_exact {
            return Ok(Verdict::Unknown);
        }
        let mut held = format!("the fullest worker holds {}", format_bytes(peak as f64));
        held += &demand.buffers_beyond(properties.query_max_memory_per_node);
        Ok(Verdict::Fits(match joins.iter().find(|join| !before.contains(join)) {
            Some(join) => format!("Tried: it runs as {}, and {held}", clip(join, 80)),
            None => format!("Tried: {held}"),
        }))
    }

    /// The limits change no plan, so what the failed plan needs without them is enough.
    pub(super) fn higher_limits(&self) -> Cure {
        if !self.demand.is_exact {
            let advice = "Allow the query more memory. It was not run far enough to tell how much.";
            return Cure { advice: advice.to_owned(), changes: Vec::new() };
        }
        // A trial may end before each driver has the one row of an aggregation without keys.
        let limits = self.demand.broken_limits(self.explainer.properties).into_iter();
        let limits = limits.map(|(name, bytes)| (name, bytes + bytes / 500));
        let buffers = self.demand.buffers_beyond(self.demand.metrics.peak_worker_memory());
        Cure {
            advice: format!("Allow the query the memory that it needs{buffers}:"),
            changes: limits.map(|(name, bytes)| Change::Set(name, size_literal(bytes))).collect(),
        }
    }
}

/// Rounded up to a whole number of its unit, or below 10 to a tenth: `'9.5MB'`, `'109kB'`.
fn size_literal(bytes: u64) -> String {
    let power = bytes.max(1).ilog(1024).min(4);
    let amount = bytes as f64 / 1024f64.powi(power as i32);
    let amount = if amount < 10.0 { (amount * 10.0).ceil() / 10.0 } else { amount.ceil() };
    format!("'{amount}{}'", ["B", "kB", "MB", "GB", "TB"][power as usize])
}
