//! Trino's other properties, which are accepted and have no effect here, and those it has removed.

use std::sync::{Arc, LazyLock};

use itertools::Itertools;

use super::values::{boolean, duration, not_one_of, within};
use super::{Assign, BOOLEANS, DECLARATIONS, Declaration, Properties};
use crate::plan::Type;
use crate::units::parse_bytes;

const SYSTEM: &str = include_str!("system.tsv");
const CONNECTORS: &str = include_str!("connectors.tsv");

/// What Trino 434 had and 481 lacks. Advice on joins still names some of them.
pub const REMOVED: &[&str] = &[
    "enable_coordinator_dynamic_filters_distribution",
    "enable_large_dynamic_filters",
    "exchange_compression",
    "legacy_materialized_view_grace_period",
    "max_tasks_waiting_for_node_per_stage",
    "omit_datetime_type_precision",
    "optimize_hash_generation",
    "optimize_mixed_distinct_aggregations",
    "prefer_streaming_operators",
    "statistics_cpu_timer_enabled",
];

/// Whatever is in Trino's lists and not in ours.
pub static INERT: LazyLock<Vec<Declaration>> = LazyLock::new(|| {
    let acts = |name| DECLARATIONS.iter().any(|declared| declared.name == name);
    trinos().filter(|declared| !acts(declared.name)).collect()
});

impl Properties {
    /// A count or a size that has no effect here, for telling what it would do in Trino.
    pub(crate) fn trinos_number(&self, name: &str) -> f64 {
        let text = self.text_of(Declaration::named(name).expect("Trino has this property"));
        parse_bytes(text).map(|bytes| bytes as f64).or_else(|_| text.parse()).unwrap_or(f64::NAN)
    }
}

fn trinos() -> impl Iterator<Item = Declaration> {
    // Trino lists a catalog's properties only if it has that catalog.
    let of_catalogs = read(CONNECTORS).map(|it| Declaration { is_listed: false, ..it });
    read(SYSTEM).chain(of_catalogs)
}

fn read(list: &'static str) -> impl Iterator<Item = Declaration> {
    list.lines().filter(|line| !line.starts_with('#')).map(|line| {
        let (name, kind, default, listing) =
            line.split('\t').collect_tuple().expect("a row has four fields");
        let (ty, choices, assign) = of_kind(kind);
        let (description, is_listed) = ("No effect in joinlab", listing == "listed");
        Declaration { name, ty, default, description, choices, acts: false, is_listed, assign }
    })
}

/// The type and the choices of a kind of value, and an assignment that only checks it.
fn of_kind(kind: &'static str) -> (Type, &'static [&'static str], Assign) {
    match kind {
        "boolean" => (Type::Boolean, BOOLEANS, |_, _, text| boolean(text).map(drop)),
        "integer" => (Type::Integer, &[], |_, _, text| within(i32::MIN..=i32::MAX)(text).map(drop)),
        "bigint" => (Type::BigInt, &[], |_, _, text| within(i64::MIN..=i64::MAX)(text).map(drop)),
        "double" => (Type::Double, &[], |_, _, text| {
            text.parse::<f64>().map(drop).map_err(|_| format!("expected a number, found '{text}'"))
        }),
        "size" => (Type::VARCHAR, &[], |_, _, text| parse_bytes(text).map(drop)),
        "duration" => (Type::VARCHAR, &[], |_, _, text| duration(text)),
        "text" => (Type::VARCHAR, &[], |_, _, _| Ok(())),
        "texts" => (Type::Array(Arc::new(Type::VARCHAR)), &[], |_, _, _| Ok(())),
        choices => (Type::VARCHAR, choices.split(',').collect_vec().leak(), |declared, _, text| {
            let is_choice = declared.choices.iter().any(|choice| choice.eq_ignore_ascii_case(text));
            if is_choice { Ok(()) } else { Err(not_one_of(declared.choices, text)) }
        }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_default_of_trinos_is_accepted() {
        for theirs in trinos().filter(|theirs| !theirs.default.is_empty()) {
            Properties::default().set(theirs.name, theirs.default).unwrap();
        }
    }

    #[test]
    fn a_property_that_acts_has_trinos_type_choices_and_default() {
        // Trino leaves the first unset, which means AUTOMATIC, and takes the others from its host.
        let own_defaults =
            ["distinct_aggregations_strategy", "query_max_memory_per_node", "task_concurrency"];
        let ours_alone = [
            "scans_wait_for_dynamic_filters",
            "worker_cores",
            "worker_count",
            "worker_network_bandwidth",
        ];
        for ours in DECLARATIONS.iter().filter(|ours| !ours_alone.contains(&ours.name)) {
            let theirs = trinos().find(|theirs| theirs.name == ours.name).expect(ours.name);
            assert_eq!((&ours.ty, ours.choices), (&theirs.ty, theirs.choices), "{}", ours.name);
            assert!(ours.default == theirs.default || own_defaults.contains(&ours.name));
        }
    }
}
