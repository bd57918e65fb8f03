//! The time model: how it answers to the cluster.

use crate::lab::{Lab, Q};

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
