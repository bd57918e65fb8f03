//! The time model: how it answers to the cluster, and how near it is to the CPU times that a real
//! Trino measured, at the tolerances that `docs/forecast.md` publishes.

use std::collections::HashMap;

use serde::Deserialize;

use crate::lab::{Lab, Q, files_under, project_path};

fn sf1() -> Lab {
    Lab::new().with("USE tpch.sf1")
}

/// For each swept value, this column under BROADCAST and under PARTITIONED.
fn swept(lab: &mut Lab, sweep: &str, query: &str, column: &str) -> Vec<[f64; 2]> {
    let rows = lab.compared(&format!("FORECAST ({sweep}) {query}"));
    rows.chunks(3).map(|rows| [rows[1].number(column), rows[2].number(column)]).collect()
}

#[test]
fn cores_shorten_the_time_and_leave_the_cpu() {
    let [time, cpu] =
        ["cluster_ms", "cpu_ms"].map(|it| swept(&mut sf1(), "worker_cores IN (1, 2)", Q, it));
    assert!((1.5..=2.0).contains(&(time[0][1] / time[1][1])), "{time:?}");
    assert_eq!(cpu[0], cpu[1]);
}

#[test]
fn a_slow_network_comes_to_dominate() {
    let rows =
        sf1().compared(&format!("FORECAST (worker_network_bandwidth IN ('1MB', '10GB')) {Q}"));
    // Each of four workers receives three quarters of customer's 4.8 million bytes from the others.
    let on_the_wire = rows[1].number("cluster_ms") - rows[4].number("cluster_ms");
    assert!((on_the_wire / (3.6e9 / 1_048_576.0) - 1.0).abs() < 0.01, "{on_the_wire}");
    assert_eq!(rows[1].text("bottleneck"), "network for broadcasting customer");
    assert!(rows[4].text("bottleneck").starts_with("CPU"));
    assert_eq!(
        sf1().error_name("SET SESSION worker_network_bandwidth = '0B'"),
        "INVALID_SESSION_PROPERTY"
    );
}

#[test]
fn a_broadcast_build_is_paid_on_every_worker() {
    let [time, cpu] =
        ["cluster_ms", "cpu_ms"].map(|it| swept(&mut sf1(), "worker_count IN (4, 400)", Q, it));
    assert!(cpu[1][0] > 2.0 * cpu[0][0] && cpu[1][1] < 1.05 * cpu[0][1], "{cpu:?}");
    assert!(time[1][0] > 5.0 * time[1][1], "{time:?}");
}

#[test]
fn a_hot_worker_holds_up_its_stage() {
    let time = |key: &str| {
        let mut lab = Lab::new().workers(8).with("SET SESSION worker_cores = 1");
        lab.run(&format!("CREATE TABLE lines AS SELECT {key} AS partkey FROM lineitem"));
        lab.compared("COMPARE SELECT max(name) FROM lines JOIN part USING (partkey)")[2]
            .number("cluster_ms")
    };
    assert!(time("if(orderkey % 4 > 0, 7, partkey)") > 2.0 * time("partkey"));
}

#[derive(Deserialize)]
struct TimedCase {
    name: String,
    group: String,
    tables: String,
    sql: String,
    /// For each distribution, each operator's rows and bytes in and out, and its CPU milliseconds.
    trino: HashMap<String, HashMap<String, [f64; 5]>>,
}

/// An unknown forecast counts as a miss. `--nocapture` prints every query.
#[test]
fn on_queries_that_it_was_not_fitted_to_the_model_is_near_trinos_cpu() {
    let mut lab = Lab::new()
        .with("CREATE SCHEMA files")
        .with("SET SESSION join_reordering_strategy = 'NONE'")
        .with("SET SESSION enable_dynamic_filtering = false");
    for path in files_under(&project_path("tests/data/times"), "csv") {
        let table = path.file_stem().unwrap().display();
        lab.run(&format!("IMPORT TABLE files.{table} FROM '{}'", path.display()));
    }
    let cases = include_str!("../data/times.jsonl").lines();
    let cases = cases.map(|line| serde_json::from_str::<TimedCase>(line).unwrap());
    let (mut ratios, mut named_rightly) = (Vec::new(), Vec::new());
    for case in cases.filter(|case| case.group == "check") {
        lab.run(if case.tables == "files" { "USE memory.files" } else { "USE tpch.sf1" });
        let rows = lab.compared(&format!("FORECAST {}", case.sql));
        let [cpu, time] = ["cpu_ms", "cluster_ms"].map(|it| {
            [rows[1].text(it), rows[2].text(it)].map(|it| it.parse().unwrap_or(f64::NAN))
        });
        let theirs = ["BROADCAST", "PARTITIONED"]
            .map(|it| case.trino[it].values().map(|it| it[4]).sum::<f64>());
        println!(
            "{}, {}: Trino {theirs:.0?}, cpu_ms {cpu:?}, cluster_ms {time:?}",
            case.name, case.tables
        );
        ratios.extend([cpu[0] / theirs[0], cpu[1] / theirs[1]]);
        if theirs[0].max(theirs[1]) >= 1.25 * theirs[0].min(theirs[1]) {
            named_rightly.push(time[0].partial_cmp(&time[1]) == theirs[0].partial_cmp(&theirs[1]));
        }
    }
    let within =
        |factor: f64| ratios.iter().filter(|it| (1.0 / factor..=factor).contains(*it)).count();
    let right = named_rightly.iter().filter(|it| **it).count();
    let tally =
        format!("Within 2×: {}, within 3×: {}, named rightly: {right}", within(2.0), within(3.0));
    println!("{tally}");
    assert_eq!((ratios.len(), named_rightly.len()), (56, 12));
    assert!(within(2.0) >= 47 && within(3.0) >= 52 && right == 12, "{tally}");
}
