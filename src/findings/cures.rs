//! The changes that would get a query under its memory limits, or make it faster.
//!
//! Nothing here predicts what the optimizer would do. Each candidate is planned by it, and then
//! run or forecast.

use std::fmt;

use itertools::Itertools;

use super::causes::{is_spread, unanalyzed};
use super::{Assessment, fewest_workers, skew};
use crate::error::Result;
use crate::layout::clip;
use crate::plan::TableName;
use crate::profile::{Basis, Caveat, Fit, MemoryLimit, Profile};
use crate::properties::JoinDistributionType;
use crate::say;
use crate::speech::word;
use crate::units::{format_bytes, format_seconds};

pub(super) const DISTRIBUTION: &str = "join_distribution_type";

/// Another distribution is advised if it takes at most this share of the time, and saves this long.
const CLEARLY_FASTER: f64 = 0.8;
const NOTABLE_SECONDS: f64 = 0.02;

/// Something that a user could do before the query, or to it.
#[derive(Clone, Debug)]
pub enum Change {
    /// A session property, and its value as a literal.
    Set(&'static str, String),
    Reset(&'static str),
    Analyze(TableName),
    /// Filters the NULLs of a table's column out. No statement does this: the query must be edited.
    DropNulls(TableName, String),
}

/// Plans the query as it would be planned after these changes, and profiles it. It changes nothing.
pub type Trials<'a> = &'a dyn Fn(&[Change]) -> Result<Trial>;

pub enum Trial {
    Made(Box<Profile>),
    /// The query would be planned as it was, or not at all.
    Useless,
    /// It would take too long.
    NotMade,
}

#[derive(Clone, Debug)]
pub struct Cure {
    pub advice: String,
    pub changes: Vec<Change>,
    /// If not, the advice is worded as a possibility.
    pub was_tried: bool,
}

impl Cure {
    /// What to run before the query, each with its `;`.
    pub fn statements(&self) -> Vec<String> {
        let statements = self.changes.iter().filter(|it| !matches!(it, Change::DropNulls(..)));
        statements.map(|statement| format!("{statement};")).collect()
    }

    pub fn is_rewrite(&self) -> bool {
        self.changes.iter().any(|it| matches!(it, Change::DropNulls(..)))
    }
}

impl Change {
    pub(super) fn distribution(to: JoinDistributionType) -> Self {
        Self::Set(DISTRIBUTION, format!("'{to}'"))
    }

    pub(super) fn spill() -> Self {
        Self::Set("spill_enabled", "true".to_owned())
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Set(name, value) => write!(f, "SET SESSION {name} = {value}"),
            Self::Reset(name) => write!(f, "RESET SESSION {name}"),
            Self::Analyze(table) => write!(f, "ANALYZE {}", sql_name(table)),
            Self::DropNulls(table, column) => write!(f, "{}.{column} IS NOT NULL", table.table),
        }
    }
}

/// The name as it must be typed in a statement.
fn sql_name(name: &TableName) -> String {
    let part = |part: &String| {
        let is_word = part.starts_with(|c: char| c.is_ascii_lowercase() || c == '_')
            && part.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if is_word { part.clone() } else { crate::plan::quoted_name([part]) }
    };
    [&name.catalog, &name.schema, &name.table].map(part).join(".")
}

/// The cures, and why a broadcast that is too large is not simply partitioned.
pub(super) fn search(
    assessed: &Assessment,
    trials: Trials<'_>,
) -> Result<(Vec<Cure>, Vec<String>)> {
    let profile = &assessed.profile;
    let mut search =
        Search { profile, trials, working: vec![], untried: vec![], objections: vec![] };
    match (profile.fit(), profile.memory.holder) {
        (Fit::Breaks(_), Some(holder)) => search.for_room(holder)?,
        (Fit::Breaks(_), None) => {}
        (Fit::Unknown, _) if !profile.memory.is_whole => return Ok(Default::default()),
        (Fit::Fits | Fit::Narrowly | Fit::Spills | Fit::Unknown, _) => {
            return Ok((Vec::from_iter(search.for_speed(assessed.timing.seconds)?), Vec::new()));
        }
    }
    // Those that work, or else the first that could not be tried.
    let Search { working, mut untried, objections, .. } = search;
    untried.truncate(usize::from(working.is_empty()));
    Ok(([working, untried, vec![higher_limits(profile)]].concat(), objections))
}

struct Search<'a> {
    profile: &'a Profile,
    trials: Trials<'a>,
    working: Vec<Cure>,
    untried: Vec<Cure>,
    objections: Vec<String>,
}

impl Search<'_> {
    /// Tries the changes that leave the plan and the cluster most alike first.
    fn for_room(&mut self, holder: usize) -> Result<()> {
        let profile = self.profile;
        let join = profile[holder].join();
        let has_keys = join.is_some_and(|join| join.has_keys);
        let partitioned = || Change::distribution(JoinDistributionType::Partitioned);
        let could_be_partitioned = has_keys && join.is_some_and(|join| join.is_broadcast());
        let partition = Vec::from_iter(could_be_partitioned.then(partitioned));
        let tables = unanalyzed(profile, holder).into_iter();
        let analyze = tables.map(|(name, _)| Change::Analyze(name.clone())).collect_vec();
        let is_forced = join.is_some()
            && profile.settings.distribution != Some(JoinDistributionType::Automatic);

        let try_automatic = |search: &mut Self| -> Result<()> {
            let reset = is_forced.then_some(Change::Reset(DISTRIBUTION));
            let changes = analyze.iter().cloned().chain(reset).collect_vec();
            let advice = match (analyze.is_empty(), is_forced) {
                (true, false) => return Ok(()),
                (true, true) => word("Leave the choice to the optimizer"),
                (false, _) => word("Let the optimizer choose by true statistics"),
            };
            search.try_out(advice, changes).map(drop)
        };
        if !is_forced {
            try_automatic(self)?;
        }
        let mut peak = profile.memory.pinned.most;
        if could_be_partitioned
            && let Some(failed) = self.try_out(word("Partition the join"), partition.clone())?
        {
            peak = failed.memory.pinned.most;
            self.objections.push(say!(
                "Partitioning alone does not help: the fullest worker would hold {}.",
                format_bytes(peak)
            ));
            let joins = failed.joins().into_iter().map(|(at, _)| at);
            let fullest =
                joins.max_by(|a, b| failed[*a].memory.most.total_cmp(&failed[*b].memory.most));
            self.objections.extend(fullest.into_iter().flat_map(|at| skew::of_memory(&failed, at)));
        }
        if is_forced && self.working.is_empty() {
            try_automatic(self)?;
        }
        // With statistics the smaller side builds, and it may fit only when it is also split.
        if self.working.is_empty() && !analyze.is_empty() && has_keys {
            let changes = analyze.iter().cloned().chain([partitioned()]).collect_vec();
            self.try_out(
                word("Partition the join, and let true statistics choose its sides"),
                changes,
            )?;
        }
        let needs_more = self.working.is_empty();
        if needs_more
            && (is_spread(profile, holder)
                || could_be_partitioned
                || profile.settings.workers == Some(1))
        {
            self.try_more_workers(&partition, peak)?;
        }
        // Trino reads a spilled part back whole, so spilling does nothing for a hot key.
        let is_skewed = self.objections.len() > 1 || !skew::of_memory(profile, holder).is_empty();
        let could_spill = profile[holder].can_spill || could_be_partitioned;
        if needs_more && could_spill && !is_skewed && !profile.settings.spills {
            let changes = [&partition[..], &[Change::spill()]].concat();
            self.try_out(
                word("Let it spill, which is slow, and needs a cluster that has disks for it"),
                changes,
            )?;
        }
        for caveat in &profile[holder].caveats {
            if let Caveat::DroppableNulls { table, column } = caveat {
                let filter = Change::DropNulls(table.clone(), column.clone());
                self.try_out(
                    &say!("Add {filter} to the join's ON, since NULL matches nothing", filter),
                    vec![filter],
                )?;
            }
        }
        Ok(())
    }

    /// Keeps a cure that works or cannot be tried. Gives the profile of one that fails.
    fn try_out(&mut self, advice: &str, changes: Vec<Change>) -> Result<Option<Box<Profile>>> {
        let trial = (self.trials)(&changes)?;
        Ok(self.judge(advice, changes, trial))
    }

    fn judge(&mut self, advice: &str, changes: Vec<Change>, trial: Trial) -> Option<Box<Profile>> {
        match trial {
            Trial::Useless => {}
            Trial::Made(tried) if matches!(tried.fit(), Fit::Breaks(_)) => return Some(tried),
            Trial::Made(tried) if tried.fit() != Fit::Unknown => {
                let mut cure = Cure { advice: String::new(), changes, was_tried: true };
                let end = if cure.is_rewrite() { '.' } else { ':' };
                cure.advice = format!("{advice}. {}{end}", self.outcome(&tried));
                self.working.push(cure);
            }
            Trial::Made(_) | Trial::NotMade => {
                let advice = match self.profile.basis {
                    Basis::Measured => {
                        say!("{advice}. It may help, but takes too long to try:", advice)
                    }
                    Basis::Estimated => {
                        say!("{advice}. It may help, but a size is unknown:", advice)
                    }
                };
                self.untried.push(Cure { advice, changes, was_tried: false });
            }
        }
        None
    }

    /// What the query does after a cure, as a sentence.
    fn outcome(&self, tried: &Profile) -> String {
        let mut held = say!("the fullest worker holds {}", format_bytes(tried.held().most));
        match tried.fit() {
            Fit::Spills => held += &say!(" and spills {}", format_bytes(tried.spilled().most)),
            _ => held += &buffers_beyond(tried, tried.settings.worker_limit),
        }
        let how = if tried.basis == Basis::Measured { word("Tried") } else { word("Forecast") };
        let before = self.profile.join_phrases();
        match tried.join_phrases().iter().find(|join| !before.contains(join)) {
            Some(join) => say!("{how}: it runs as {}, and {held}", how, clip(join, 80), held),
            None => format!("{how}: {held}"),
        }
    }

    /// `peak` is what the fullest of today's workers holds after the `other` changes.
    fn try_more_workers(&mut self, other: &[Change], peak: f64) -> Result<()> {
        let (workers, limit) =
            (self.profile.settings.workers.unwrap_or(1), self.profile.settings.worker_limit);
        if peak <= limit {
            return Ok(());
        }
        let changes =
            |count: usize| [other, &[Change::Set("worker_count", count.to_string())]].concat();
        // The last trial that did not break a worker's limit.
        let mut best = None;
        let guess = (workers as f64 * peak / limit).ceil() as usize;
        fewest_workers(workers, guess, self.profile.basis == Basis::Measured, |count| {
            let trial = (self.trials)(&changes(count))?;
            let fullness = match &trial {
                Trial::Made(tried) => Some(tried.memory.pinned.most / limit),
                Trial::Useless | Trial::NotMade => None,
            };
            if fullness.map_or(best.is_none(), |full| full <= 1.0) {
                best = Some((count, trial));
            }
            Ok(fullness)
        })?;
        let Some((count, mut trial)) = best else { return Ok(()) };
        let mut changes = changes(count);
        // More workers do nothing for the limit on all together, which changes no plan.
        if let Trial::Made(tried) = &mut trial
            && tried.fit() == Fit::Breaks(MemoryLimit::Total)
        {
            let total = size_literal(tried.memory.pinned.total * margin(tried));
            changes.push(Change::Set("query_max_memory", total));
            tried.settings.total_limit = f64::INFINITY;
        }
        self.judge(&say!("Spread the rows over {count} workers", count), changes, trial);
        Ok(())
    }

    /// The other distribution that fits and is clearly the fastest, if there is one.
    fn for_speed(&self, seconds: f64) -> Result<Option<Cure>> {
        let mut best = None;
        let mut to_beat = (CLEARLY_FASTER * seconds).min(seconds - NOTABLE_SECONDS);
        let others = JoinDistributionType::COMPARED.into_iter();
        let others = others.filter(|it| Some(*it) != self.profile.settings.distribution);
        for changes in
            others.filter(|_| seconds > NOTABLE_SECONDS).map(|it| vec![Change::distribution(it)])
        {
            let Trial::Made(tried) = (self.trials)(&changes)? else { continue };
            let its_seconds = tried.timing().seconds;
            if matches!(tried.fit(), Fit::Fits | Fit::Unknown) && its_seconds < to_beat {
                let advice = say!(
                    "By the model, another distribution takes {}. {}:",
                    format_seconds(its_seconds),
                    self.outcome(&tried)
                );
                (best, to_beat) = (Some(Cure { advice, changes, was_tried: true }), its_seconds);
            }
        }
        Ok(best)
    }
}

/// What a limit is set to, as a multiple of the need. A trial may end before each driver has the one
/// row of an aggregation without keys, and a forecast is seldom exact.
fn margin(profile: &Profile) -> f64 {
    if profile.basis == Basis::Measured { 1.002 } else { 1.1 }
}

/// The limits change no plan, so what the plan needs without them is enough.
fn higher_limits(profile: &Profile) -> Cure {
    let (memory, settings, margin) = (&profile.memory, &profile.settings, margin(profile));
    let limits = [
        ("query_max_memory_per_node", memory.pinned.most * margin, settings.worker_limit),
        ("query_max_memory", memory.pinned.total * margin, settings.total_limit),
    ];
    if !memory.is_whole || limits[1].1 >= i64::MAX as f64 / 2.0 {
        let advice = match profile.basis {
            Basis::Measured => {
                word("Allow the query more memory. It was not run far enough to tell how much.")
            }
            Basis::Estimated => {
                word("Allow the query more memory. The statistics do not tell how much.")
            }
        };
        return Cure { advice: advice.to_owned(), changes: Vec::new(), was_tried: false };
    }
    let too_low = limits.into_iter().filter(|(_, needed, limit)| needed > limit);
    let buffers = buffers_beyond(profile, memory.pinned.most * margin);
    Cure {
        advice: say!("Allow the query the memory that it needs{buffers}:", buffers),
        changes: too_low.map(|(name, bytes, _)| Change::Set(name, size_literal(bytes))).collect(),
        was_tried: true,
    }
}

/// A remark in brackets, if Trino's buffers could take a worker past this many bytes. How full
/// they get depends on timing, so what fits here may still fail there.
fn buffers_beyond(profile: &Profile, bytes: f64) -> String {
    match profile.held_with_buffers() {
        upper if upper > bytes => {
            say!(" (Trino's buffers may take a worker to {})", format_bytes(upper))
        }
        _ => String::new(),
    }
}

/// Rounded up to a whole number of its unit, or below 10 to a tenth: `'9.5MB'`, `'109kB'`.
fn size_literal(bytes: f64) -> String {
    let power = (bytes as u64).max(1).ilog(1024).min(4);
    let amount = bytes / 1024f64.powi(power as i32);
    let amount = if amount < 10.0 { (amount * 10.0).ceil() / 10.0 } else { amount.ceil() };
    format!("'{amount}{}'", ["B", "kB", "MB", "GB", "TB"][power as usize])
}
