//! The rows of joins and semi joins: Trino's `JoinStatsRule` and `SemiJoinStatsCalculator`.

use super::column::ColumnEstimate;
use super::comparison;
use super::estimate::{Estimate, UNKNOWN_FILTER_FACTOR, conjunction_rows};
use super::filter::FilterRules;
use super::range::{Range, greatest, least};
use crate::plan::{Comparison, Join, SemiJoin, Symbol};
use crate::properties::Properties;

/// The share of one side's keys that are taken to find a match in an outer join.
const MATCHING_KEYS: f64 = 0.5;
/// The least share of keys that NOT IN is taken to keep.
const LEAST_KEPT_BY_NOT_IN: f64 = 0.5;

pub fn estimate(
    join: &Join,
    probe: &Estimate,
    build: &Estimate,
    properties: &Properties,
) -> Estimate {
    let mut output = matched(join, probe, build, properties);
    if join.kind.keeps_probe() {
        let keys = join.criteria.iter().map(|(probe, build)| (probe, build));
        output = add_unmatched(output, probe, &unmatched(join, keys, probe, build));
    }
    if join.kind.keeps_build() {
        let keys = join.criteria.iter().map(|(probe, build)| (build, probe));
        output = add_unmatched(output, build, &unmatched(join, keys, build, probe));
    }
    output
}

fn matched(join: &Join, probe: &Estimate, build: &Estimate, properties: &Properties) -> Estimate {
    let columns = probe.columns.iter().chain(&build.columns).cloned();
    let mut output = Estimate::new(probe.rows * build.rows, columns).normalized();
    if !join.criteria.is_empty() {
        output = with_equal_keys(output, join, properties.join_multi_clause_independence_factor);
    }
    let Some(filter) = &join.filter else { return output };
    let filtered = FilterRules::new(properties).apply(&output, filter);
    if filtered.is_unknown() && !join.criteria.is_empty() {
        return output.guessed().normalized();
    }
    filtered
}

fn with_equal_keys(mut product: Estimate, join: &Join, independence: f64) -> Estimate {
    let keys: Vec<_> =
        join.criteria.iter().map(|(x, y)| (product.column(x), product.column(y))).collect();
    let passing = keys.iter().map(|&(x, y)| {
        let passed = comparison::of_columns(product.rows, x, Comparison::Equal, y);
        passed.map_or(f64::NAN, |passed| passed.rows)
    });
    product.rows = conjunction_rows(product.rows, passing.collect(), independence);
    if product.is_unknown() {
        return Estimate::UNKNOWN;
    }
    for ((probe_key, build_key), (x, y)) in join.criteria.iter().zip(keys) {
        let common = x.range.meet(y.range);
        // An unknown share counts as the whole.
        let inside = |range: Range| range.share(common).min(1.0) * range.distinct;
        let common = common.with_distinct(least(inside(x.range), inside(y.range)));
        product.set(probe_key, x.narrowed(common));
        product.set(build_key, y.narrowed(common));
    }
    product.normalized()
}

/// The rows of `kept` that match nothing in `other`. Each pair of `keys` has `kept`'s first.
fn unmatched<'a>(
    join: &Join,
    keys: impl Iterator<Item = (&'a Symbol, &'a Symbol)>,
    kept: &Estimate,
    other: &Estimate,
) -> Estimate {
    if other.rows == 0.0 {
        return kept.clone();
    }
    if join.criteria.is_empty() {
        return if join.filter.is_some() { Estimate::UNKNOWN } else { kept.with_rows(0.0) };
    }
    let residuals = join.filter.as_ref().map_or(0, |filter| filter.conjuncts().len());
    let matching = UNKNOWN_FILTER_FACTOR.powi((join.criteria.len() - 1 + residuals) as i32);
    keys.map(|(key, other_key)| {
        let (share, column) = unmatched_keys(kept.column(key), other.column(other_key));
        kept.with_rows(least(kept.rows, kept.rows * share / matching)).with(key, column)
    })
    .filter(|estimate| !estimate.is_unknown())
    .reduce(|most, next| if next.rows > most.rows { next } else { most })
    .map_or(Estimate::UNKNOWN, Estimate::normalized)
}

/// The share of rows whose key finds no match, and the key in those rows.
fn unmatched_keys(key: ColumnEstimate, other: ColumnEstimate) -> (f64, ColumnEstimate) {
    let spare = key.distinct() - other.distinct() * MATCHING_KEYS;
    if spare <= 0.0 {
        return (key.null_fraction, ColumnEstimate::EMPTY);
    }
    let share = key.value_fraction() * spare / key.distinct() + key.null_fraction;
    (share, key.with_distinct(spare).with_nulls(key.null_fraction / share))
}

fn add_unmatched(matched: Estimate, kept: &Estimate, unmatched: &Estimate) -> Estimate {
    if unmatched.rows == 0.0 {
        return matched;
    }
    let rows = matched.rows + unmatched.rows;
    let with_added_nulls = |column: ColumnEstimate, added_fraction: f64| {
        column.with_nulls(
            (column.null_fraction * matched.rows + added_fraction * unmatched.rows) / rows,
        )
    };
    let padded =
        matched.columns.iter().map(|(it, column)| (it.clone(), with_added_nulls(*column, 1.0)));
    let mut output = Estimate::new(rows, padded);
    for (symbol, added) in &unmatched.columns {
        let column = ColumnEstimate { range: kept.column(symbol).range, ..matched.column(symbol) };
        output.set(symbol, with_added_nulls(column, added.null_fraction));
    }
    output
}

/// The probe rows whose key is in the build side or, with `negated`, is not.
pub fn semi(join: &SemiJoin, negated: bool, probe: &Estimate, build: &Estimate) -> Estimate {
    let key = probe.column(&join.probe_key);
    let (keys, build_keys) = (key.distinct(), build.column(&join.build_key).distinct());
    let kept = if negated {
        greatest(keys * LEAST_KEPT_BY_NOT_IN, keys - build_keys)
    } else {
        least(keys, build_keys)
    };
    let rows = if keys == 0.0 { 0.0 } else { probe.rows * (key.value_fraction() * kept / keys) };
    probe.with_rows(rows).with(&join.probe_key, key.with_distinct(kept).with_nulls(0.0))
}
