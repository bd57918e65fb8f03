//! The simulation's ledgers beside a real cluster's figures. `docs/calibration.md` has the result.

use serde_json::Value as Json;

use super::real_trino;
use crate::lab::joinlab;

/// Join order is fixed, so that both sides build on the table that is written second.
const SETUP: &str = "USE tpch.sf1; SET SESSION enable_dynamic_filtering = false; \
                     SET SESSION join_reordering_strategy = 'NONE';";

/// The rows of COMPARE for BROADCAST and PARTITIONED.
fn compare(flags: &[&str], query: &str) -> Vec<Json> {
    let ran = joinlab(
        &[flags, &["--output-format", "JSON"]].concat(),
        format!("{SETUP} COMPARE {query}"),
    );
    assert_eq!(ran.status, 0, "{ran:?}");
    ran.stdout.lines().skip(1).map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
#[ignore = "takes minutes, and needs JOINLAB_TRINO"]
fn the_simulation_moves_the_bytes_that_trino_moves() {
    let url = real_trino().expect("JOINLAB_TRINO names a server");
    println!("| Join | Mode | Network, Trino | joinlab | Gap | Memory, Trino | joinlab | Gap |");
    println!("|---|---|--:|--:|--:|--:|--:|--:|");
    let mut worst_network_gap = 0.0_f64;
    for case in include_str!("../../data/calibration.sql").split_terminator(";\n") {
        let (title, query) = case.trim().trim_start_matches("-- ").split_once('\n').unwrap();
        let real = compare(&["--server", &url, "--user", "lab"], query);
        for (real, ours) in real.iter().zip(compare(&[], query)) {
            assert_eq!([&real["joins"], &real["rows"]], [&ours["joins"], &ours["rows"]], "{title}");
            print!("| {title} | {} |", ours["join_distribution_type"].as_str().unwrap());
            let [network_gap, _] = ["network_bytes", "peak_worker_bytes"].map(|figure| {
                let [real, ours] =
                    [real, &ours].map(|row| row[figure].as_f64().unwrap() / 1_048_576.0);
                print!(" {real:.2} | {ours:.2} | {:+.1}% |", (ours / real - 1.0) * 100.0);
                (ours / real - 1.0).abs()
            });
            println!();
            worst_network_gap = worst_network_gap.max(network_gap);
        }
    }
    assert!(worst_network_gap < 0.15);
}
