//! How many workers a query uses, and the search for the fewest on which it fits.

use super::{Finding, FindingKind};
use crate::error::Result;
use crate::profile::{Caveat, Profile};
use crate::properties::MAX_WORKERS;
use crate::say;

/// Workers that Trino would leave out of the partitioned stages.
pub fn left_out(profile: &Profile) -> Vec<Finding> {
    let found = profile.caveats().filter_map(|(at, caveat)| {
        let Caveat::FewerPartitions { count } = caveat else { return None };
        let workers = profile.settings.workers?;
        let account = say!(
            "In a SELECT, Trino would run these partitioned stages on only {count} of {workers} workers, \
             so each would hold and do more. These figures use every worker, as Trino does if \
             min_hash_partition_count and max_hash_partition_count are the cluster's size.",
            count,
            workers
        );
        Some(Finding::new(FindingKind::Workers, at, account))
    });
    found.collect()
}

/// The least count above `too_few` that fits, beginning with `guess`. `fullness` gives the fullest
/// worker's memory over its limit, or nothing to end the search.
///
/// With `is_rough`, a count within a tenth of the least will do, which saves trials.
pub fn fewest_workers(
    mut too_few: usize,
    guess: usize,
    is_rough: bool,
    mut fullness: impl FnMut(usize) -> Result<Option<f64>>,
) -> Result<Option<usize>> {
    let (mut workers, mut before) = (guess.max(too_few + 1).min(MAX_WORKERS), f64::INFINITY);
    let mut enough = loop {
        let Some(full) = (if too_few < MAX_WORKERS { fullness(workers)? } else { None }) else {
            return Ok(None);
        };
        if full <= 1.0 {
            break workers;
        }
        // Where more workers have barely helped, as with a hot key, the steps grow faster.
        let factor = if full > 0.95 * before { full.max(4.0) } else { full };
        (too_few, before) = (workers, full);
        workers = ((workers as f64 * factor).ceil() as usize).min(MAX_WORKERS);
    };
    while enough - too_few > if is_rough { (enough / 10).max(1) } else { 1 } {
        let middle = (((too_few + 1) * enough).isqrt()).clamp(too_few + 1, enough - 1);
        match fullness(middle)? {
            Some(..=1.0) => enough = middle,
            _ => too_few = middle,
        }
    }
    Ok(Some(enough))
}
