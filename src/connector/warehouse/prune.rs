//! Dropping the partitions and the files that a filter rules out.

use std::ops::Bound;

use itertools::Itertools;

use super::Warehouse;
use super::files::DataFile;
use super::layout::PartitionField;
use super::table::{Origin, WarehouseTable};
use super::transform::Transform;
use crate::plan::{Comparison, Domain, OfferedFilter, Pruning, TableStatistics, Type, Value};

impl WarehouseTable {
    /// Nothing, if the filter tells the connector nothing new.
    pub(super) fn narrowed_by(&self, filter: &OfferedFilter<'_>) -> Option<Self> {
        let mut table = self.clone();
        let mut files = self.files.to_vec();
        for (&column, domain) in &filter.domains {
            let ty = &self.columns[column].ty;
            let fields = self.layout.fields.iter().enumerate();
            let fields = fields.filter(|(_, field)| field.column == column).collect_vec();
            let known = match fields.iter().any(|(_, field)| enforces(field, domain, ty)) {
                true => &mut table.enforced,
                false => &mut table.unenforced,
            };
            let narrower = known.get(&column).map_or(domain.clone(), |it| it.intersection(domain));
            known.insert(column, narrower);
            for (place, field) in fields {
                if let Some(values) = partitions_for(field.transform, domain, ty) {
                    files.retain(|file| values.allows(&file.key[place]));
                }
            }
            if self.warehouse == Warehouse::Iceberg {
                files.retain(|file| may_have(file, column, domain));
            }
        }
        if self.warehouse == Warehouse::Hive {
            let keys = self.layout.keys();
            table.tested.extend(filter.tested.iter().filter(|it| !self.tested.contains(it)));
            if keys.iter().any(|key| filter.tested.contains(key)) {
                files.retain(|it| {
                    (filter.may_pass)(&keys.iter().copied().zip(&it.key).collect_vec())
                });
            }
        }
        let is_new = files.len() < self.files.len()
            || table.tested != self.tested
            || (&table.enforced, &table.unenforced) != (&self.enforced, &self.unenforced);
        table.files = files.into();
        is_new.then_some(table)
    }

    /// Hive tells the planner which values its partitions have; Iceberg only repeats the filter.
    pub(super) fn known_values(&self, recorded: Option<&TableStatistics>) -> Vec<(usize, Domain)> {
        if self.warehouse == Warehouse::Iceberg || !self.is_listed(recorded) {
            return self.enforced.clone().into_iter().collect();
        }
        let listed = self.layout.fields.iter().enumerate().filter_map(|(place, field)| {
            let values = Domain::of_values(self.files.iter().map(|file| &file.key[place]));
            Some((field.column, values.or_else(|| self.enforced.get(&field.column).cloned())?))
        });
        listed.collect()
    }

    pub(super) fn describe_pruning(&self, recorded: Option<&TableStatistics>) -> Option<Pruning> {
        let is_filtered = |key: &usize| {
            self.enforced.contains_key(key)
                || self.tested.contains(key)
                || self.unenforced.contains_key(key)
        };
        let keys = self.layout.keys().into_iter().filter(is_filtered).collect_vec();
        let count =
            |files: &[std::sync::Arc<DataFile>]| files.iter().map(|it| &it.key).unique().count();
        let partitions =
            self.is_listed(recorded).then(|| (count(&self.files), count(&self.all_files)));
        let is_counted = partitions.is_some() && self.files.iter().all(|file| file.rows.is_some());
        let is_whole = partitions.is_some_and(|(left, all)| left == all);
        let is_guess = !is_counted && !is_whole;
        debug_assert!(!is_guess || recorded.is_some() || self.origin == Origin::Imported);
        (!keys.is_empty()).then_some(Pruning { keys, partitions, is_guess })
    }
}

/// Whether every partition lies wholly inside the domain or wholly outside it. With months for
/// partitions, that is so of a range from the 1st of March, and not of one from the 2nd.
fn enforces(field: &PartitionField, domain: &Domain, ty: &Type) -> bool {
    let partition = |value: &Value| field.transform.of_value(value, ty);
    let is_border = |bound: Bound<&Value>, outwards: i64| {
        let (value, step) = match bound {
            Bound::Unbounded => return true,
            Bound::Included(value) => (value, outwards),
            Bound::Excluded(value) => (value, -outwards),
        };
        field.transform.keeps_order()
            && beside(value, step).is_some_and(|next| partition(&next) != partition(value))
    };
    match field.transform {
        Transform::Identity => true,
        Transform::Void => false,
        _ => domain.ranges().all(|(low, high)| {
            field.transform.keeps_order() && is_border(low, -1) && is_border(high, 1)
        }),
    }
}

/// The next value up or down, for the types that have one.
fn beside(value: &Value, step: i64) -> Option<Value> {
    match value {
        Value::Integer(value) => value.checked_add(step).map(Value::Integer),
        Value::Decimal(digits) => Some(Value::Decimal(digits + i128::from(step))),
        _ => None,
    }
}

/// The values of a partition field under which rows of the domain may lie. Nothing, if any may.
fn partitions_for(transform: Transform, domain: &Domain, ty: &Type) -> Option<Domain> {
    match transform {
        Transform::Identity => return Some(domain.clone()),
        Transform::Void => return None,
        _ => {}
    }
    let side = |bound: Bound<&Value>, op, inwards| {
        let value = match bound {
            Bound::Unbounded => return Some(Domain::NONE.complement()),
            Bound::Included(value) => value.clone(),
            Bound::Excluded(value) => beside(value, inwards).unwrap_or_else(|| value.clone()),
        };
        Domain::of_comparison(op, &transform.of_value(&value, ty)?)
    };
    let ranges = domain.ranges().map(|(low, high)| {
        let is_point = matches!((low, high), (Bound::Included(a), Bound::Included(b)) if a == b);
        let low = side(low, Comparison::GreaterOrEqual, 1)?;
        let high = side(high, Comparison::LessOrEqual, -1)?;
        (is_point || transform.keeps_order()).then(|| low.intersection(&high))
    });
    let ranges: Vec<_> = ranges.collect::<Option<_>>()?;
    let all = ranges.into_iter().tree_reduce(|a, b| a.union(&b)).unwrap_or(Domain::NONE);
    Some(all.with_null(domain.has_null()))
}

/// Whether the file's least and greatest values leave room for one of the domain.
fn may_have(file: &DataFile, column: usize, domain: &Domain) -> bool {
    let Some(summary) = file.summary(column) else { return true };
    let has_values = file.rows != Some(summary.nulls);
    let range = summary
        .bounds
        .as_ref()
        .and_then(|(low, high)| Domain::of_range(low, Comparison::LessOrEqual, high));
    (domain.has_null() && summary.nulls > 0)
        || has_values && range.is_none_or(|range| !range.intersection(domain).is_empty())
}
