//! What a scan's dynamic filters are expected to keep.
//!
//! Only a filter that the scan waits for counts. One that may come late is taken never to come, so
//! that no figure rests on a race.

use itertools::Itertools;

use super::Forecast;
use super::flow::lesser;
use crate::cluster::{FilterUse, drivers, use_at};
use crate::operators::DomainLimits;
use crate::plan::{Comparison, DynamicFilter, Operator, Plan, Symbol};

/// The number of each dynamic filter that the node publishes, with the build column that it collects.
pub fn published_by(node: &Plan) -> Vec<(u32, &Symbol)> {
    match &node.operator {
        Operator::Join(join) => join.dynamic_filters.iter().map(|(id, key)| (id.0, key)).collect(),
        Operator::SemiJoin(join) => {
            join.dynamic_filter.iter().map(|id| (id.0, &join.build_key)).collect()
        }
        _ => Vec::new(),
    }
}

impl Forecast<'_> {
    /// The share of the scan's rows that each of the filters above it keeps.
    pub(super) fn shares_kept(&self, filter: &Plan, dynamic: &[DynamicFilter]) -> Vec<(u32, f64)> {
        let Operator::Scan(scan) = &filter.input().operator else { return Vec::new() };
        let (usage, most_kept) = use_at(&scan.table, self.estimates.properties);
        let shares = dynamic.iter().filter(|_| usage == FilterUse::Applied).filter_map(|it| {
            let column = it.probe.as_symbol().filter(|_| it.comparison == Comparison::Equal)?;
            let share = self.share_kept(filter, column, it.id.0)?;
            (share < most_kept).then_some((column, it.id.0, share))
        });
        // Filters on one column mostly keep the same values, so only the strictest counts.
        let shares = shares.sorted_by(|a, b| a.2.total_cmp(&b.2)).unique_by(|(column, ..)| *column);
        shares.map(|(_, id, share)| (id, share)).collect()
    }

    fn share_kept(&self, filter: &Plan, column: &Symbol, id: u32) -> Option<f64> {
        let (join, key) = self.estimates.publishers.get(&id)?;
        let build = self.flows.get(&join.build().id)?;
        let probed = self.estimates.of(filter).column(column);
        let built = self.estimates.of(join.build()).column(key);
        let values = lesser(built.distinct(), build.rows);

        let limits = match &join.operator {
            Operator::Join(it) if build.drivers == 1.0 => {
                DomainLimits::new(it.distribution, 1, drivers(self.estimates.properties))
            }
            Operator::Join(it) => DomainLimits::new(it.distribution, build.drivers as usize, 1),
            Operator::SemiJoin(it) => DomainLimits::new(it.distribution, 1, 1),
            _ => return None,
        };
        if values.is_nan() {
            return None;
        }
        let width = self.estimates.width(join.build(), std::slice::from_ref(key));
        let [on_one, on_all] = [values * build.busiest_by_key, values]
            .map(|values| [values as u64, (values * width) as u64]);
        let in_range = probed.range.share(built.range);
        let share = if limits.keep_a_set(key.ty(), on_one, on_all) {
            lesser(values / probed.distinct(), in_range)
        } else if limits.keep_a_range(key.ty(), build.load().most as u64) {
            if (built.range.high - built.range.low).is_finite() { in_range } else { 1.0 }
        } else {
            return None;
        };
        Some(lesser(share, 1.0) * probed.value_fraction()).filter(|share| share.is_finite())
    }
}
