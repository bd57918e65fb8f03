//! Each flip point that EXPLAIN WHY states must flip its join.

use itertools::Itertools;
use regex::Regex;

use crate::conformance::{Case, PlannedJoin, cases, planned_joins};
use crate::lab::Lab;

const LESSON: &str = "SELECT o.orderkey, c.name FROM tpch.sf1.orders o \
                      JOIN tpch.sf1.customer c ON o.custkey = c.custkey";

#[derive(Debug, PartialEq)]
struct Flip {
    /// As SET SESSION takes it.
    setting: String,
    outcome: String,
}

/// The flip points of each join, in the plan's order.
fn stated_flips(lab: &mut Lab, sql: &str) -> Vec<Vec<Flip>> {
    let why = lab.row(&format!("EXPLAIN WHY {sql}")).split_whitespace().join(" ");
    let flip = Regex::new(
        r"At (\w+ = \S+)(?: \(\S+\))? (it becomes \w+|it is \w+|the join order changes)",
    )
    .unwrap();
    let joins = why.split(" Flips ").skip(1).map(|text| {
        let found = flip.captures_iter(text).map(|found| found.extract().1);
        found
            .map(|[setting, outcome]| Flip { setting: setting.into(), outcome: outcome.into() })
            .collect()
    });
    joins.collect()
}

/// What became of a join in another plan, in the words of EXPLAIN WHY.
fn outcome(join: &PlannedJoin, replanned: &[PlannedJoin]) -> Option<String> {
    let between = |probe, build| {
        replanned.iter().find(|other| (&other.probe, &other.build) == (probe, build))
    };
    match (between(&join.probe, &join.build), between(&join.build, &join.probe)) {
        (Some(same), _) if same.distribution == join.distribution => None,
        (Some(same), _) => Some(format!("it becomes {}", same.distribution)),
        (_, Some(reversed)) => Some(format!("it is {}", reversed.distribution)),
        (None, None) => Some("the join order changes".to_owned()),
    }
}

/// Replans at each of the case's flip points, and returns how many there are.
fn verify_flips(case: &Case) -> usize {
    let joins = planned_joins(&mut case.lab(), &case.sql);
    let flips = stated_flips(&mut case.lab(), &case.sql);
    assert_eq!(flips.len(), joins.len(), "{}", case.id);
    for (join, flips) in joins.iter().zip(&flips) {
        for Flip { setting, outcome: stated } in flips {
            let mut lab = case.lab().with(&format!("SET SESSION {setting}"));
            let actual = outcome(join, &planned_joins(&mut lab, &case.sql));
            assert_eq!(actual.as_ref(), Some(stated), "{} at {setting}: {join:?}", case.id);
        }
    }
    flips.iter().map(Vec::len).sum()
}

/// A recorded plan names a side by its tables, so it cannot tell two scans of one table apart.
fn reads_each_table_once(case: &Case) -> bool {
    let joins = planned_joins(&mut case.lab(), &case.sql);
    let tables = joins.last().map(|top| [top.probe.as_slice(), &top.build].concat());
    tables.is_some_and(|tables| tables.iter().all_unique())
}

#[test]
fn replanning_at_a_flip_point_flips_the_join() {
    let cases = cases("plan");
    let sample = cases
        .iter()
        .enumerate()
        .filter(|(position, case)| case.group == "lesson" || position % 6 == 0);
    let verified: usize = sample
        .map(|(_, case)| case)
        .filter(|case| reads_each_table_once(case))
        .map(verify_flips)
        .sum();
    assert!(verified > 100, "only {verified} flip points were stated");
}

#[test]
fn a_join_with_a_source_that_the_optimizer_made_is_known_again() {
    let query =
        "SELECT name, (SELECT count(DISTINCT clerk) FROM orders o WHERE o.custkey = c.custkey)
                 FROM customer c";
    let flips = stated_flips(&mut Lab::new().with("USE tpch.sf1"), query);
    assert_eq!(flips.iter().map(Vec::len).collect_vec(), [1, 0]);
}

#[test]
fn the_lessons_join_flips_at_five_workers_and_one_byte_under_its_build() {
    let flips = stated_flips(&mut Lab::new(), LESSON).remove(0);
    let partitioned_at =
        |setting: &str| Flip { setting: setting.into(), outcome: "it becomes PARTITIONED".into() };
    assert_eq!(
        flips,
        ["worker_count = 5", "join_max_broadcast_table_size = '4799999B'"].map(partitioned_at)
    );
}
