//! The simulation's ledgers beside a real cluster's figures. `docs/calibration.md` has the result.

use serde_json::Value as Json;

use super::real_trino;
use crate::lab::joinlab;

/// Join order is fixed, so that both sides build on the table that is written second.
const SETUP: &str = "USE tpch.sf1; SET SESSION enable_dynamic_filtering = false; \
                     SET SESSION join_reordering_strategy = 'NONE';";

const USER: &str = "calibration";

#[test]
#[ignore = "takes minutes, and needs JOINLAB_TRINO"]
fn the_simulation_moves_and_holds_the_bytes_that_trino_does() {
    let url = real_trino().expect("JOINLAB_TRINO names a server");
    // With one thread to a task, as in the simulation, an operator's peak is the worker's.
    let on_trino = ["--server", &url, "--user", USER, "--session", "task_concurrency=1"];
    println!(
        "| Join | Mode | Network | joinlab | Builds | Worker | joinlab | To builds | To worker |"
    );
    println!("|---|---|--:|--:|--:|--:|--:|--:|--:|");
    let mut worst_network_gap = 0.0_f64;
    for case in include_str!("../../data/calibration.sql").split_terminator(";\n") {
        let (title, query) = case.trim().trim_start_matches("-- ").split_once('\n').unwrap();
        let compare = format!("{SETUP} COMPARE {query}");
        let (real, ours) = (rows(&on_trino, &compare), rows(&[], &compare));
        let last_runs = rows(
            &on_trino,
            &format!(
                "SELECT query_id FROM system.runtime.queries WHERE user = '{USER}' \
             AND query LIKE ' %SELECT%' ORDER BY created DESC LIMIT 2"
            ),
        );
        // The first row is AUTOMATIC's, which repeats one of the others.
        for ((real, ours), run) in real.iter().zip(&ours).skip(1).zip(last_runs.iter().rev()) {
            assert_eq!([&real["joins"], &real["rows"]], [&ours["joins"], &ours["rows"]], "{title}");
            let both = |figure| [real, ours].map(|row| megabytes(row[figure].as_f64().unwrap()));
            let ([network, our_network], [worker, our_worker]) =
                (both("network_bytes"), both("peak_worker_bytes"));
            let builds = megabytes(build_bytes(&url, run["query_id"].as_str().unwrap()));
            let [to_builds, to_worker] =
                [builds, worker].map(|real| (our_worker / real - 1.0) * 100.0);
            println!(
                "| {title} | {} | {network:.2} | {our_network:.2} | {builds:.2} | {worker:.2} \
                 | {our_worker:.2} | {to_builds:+.0}% | {to_worker:+.0}% |",
                ours["join_distribution_type"].as_str().unwrap()
            );
            worst_network_gap = worst_network_gap.max((our_network / network - 1.0).abs());
        }
    }
    println!("\nThe widest gap in network bytes is {:.2}%.", worst_network_gap * 100.0);
    assert!(worst_network_gap < 0.15);
}

fn rows(flags: &[&str], script: &str) -> Vec<Json> {
    let ran = joinlab(&[flags, &["--output-format", "JSON"]].concat(), script);
    assert_eq!(ran.status, 0, "{ran:?}");
    ran.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// What the query's build operators held, each on the worker where it held the most.
fn build_bytes(url: &str, query_id: &str) -> f64 {
    let request = ureq::get(format!("{url}/v1/query/{query_id}")).header("X-Trino-User", USER);
    let mut reply = request.config().proxy(None).build().call().unwrap();
    let info: Json = serde_json::from_slice(&reply.body_mut().read_to_vec().unwrap()).unwrap();
    let text = |operator: &Json, field: &str| operator[field].as_str().unwrap().to_owned();
    let operators = info["queryStats"]["operatorSummaries"].as_array().unwrap().iter();
    operators
        .filter(|operator| text(operator, "operatorType").ends_with("BuilderOperator"))
        .map(|operator| text(operator, "peakUserMemoryReservation").replace('B', ""))
        .map(|bytes| bytes.parse::<f64>().unwrap())
        .sum()
}

fn megabytes(bytes: f64) -> f64 {
    bytes / 1_048_576.0
}
