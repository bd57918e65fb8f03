//! The simulated cluster: its ledgers, its limits, and operators at sizes that span many batches.

use crate::lab::{Lab, Q, joinlab};

const NETWORK: &str = "network_bytes";
const PEAK: &str = "peak_worker_bytes";
const TOTAL: &str = "total_memory_bytes";

/// One of COMPARE's figures for a query: under BROADCAST, and under PARTITIONED.
fn figure(settings: &str, query: &str, column: &str) -> [u64; 2] {
    let script = format!("{settings}; COMPARE {query}");
    let ran = joinlab(&["--scale", "0.01", "--output-format", "JSON"], script);
    assert_eq!(ran.status, 0, "{}", ran.stderr);
    let rows: Vec<serde_json::Value> =
        ran.stdout.lines().map(|line| line.parse().unwrap()).collect();
    ["BROADCAST", "PARTITIONED"].map(|mode| {
        let row = rows.iter().find(|row| row["join_distribution_type"] == mode).unwrap();
        assert_eq!(row["status"], "OK");
        row[column].as_u64().unwrap()
    })
}

const PAIRS: &str =
    "SELECT o.orderkey, c.name FROM orders o JOIN customer c ON o.custkey = c.custkey";

/// 1,500 customers of a bigint and an 18-character name, and 15,000 orders of two bigints.
const BUILD_DATA: u64 = 1500 * (9 + 5 + 18);
const PROBE_DATA: u64 = 15_000 * (9 + 9);

#[test]
fn the_network_carries_a_build_per_worker_or_both_sides_once() {
    for workers in [1, 4, 7, 100] {
        let network = figure(&format!("SET SESSION worker_count = {workers}"), PAIRS, NETWORK);
        assert_eq!(network, [workers * BUILD_DATA, BUILD_DATA + PROBE_DATA]);
    }
}

#[test]
fn a_broadcast_build_is_charged_in_full_to_every_worker() {
    let table = BUILD_DATA + 1500 * (12 + 8) + 4 * 8192;
    assert_eq!(figure("SET SESSION worker_count = 5", PAIRS, PEAK)[0], table);
    assert_eq!(figure("SET SESSION worker_count = 5", PAIRS, TOTAL)[0], 5 * table);
    assert_eq!(figure("SET SESSION worker_count = 1", PAIRS, PEAK), [table, table]);
}

#[test]
fn partitioned_builds_add_up_to_one_table() {
    // Each worker's share of about 375 rows gets 2,048 slots.
    let tables = BUILD_DATA + 1500 * (12 + 8) + 4 * 4 * 2048;
    assert_eq!(figure("SET SESSION worker_count = 4", PAIRS, TOTAL)[1], tables);
}

#[test]
fn a_semi_join_holds_a_set_of_the_distinct_keys() {
    // The 15,000 orders have 1,000 customers between them.
    let query = "SELECT name FROM customer WHERE custkey NOT IN (SELECT custkey FROM orders)";
    assert_eq!(figure("SET SESSION worker_count = 3", query, PEAK)[0], 2048 * 9);
}

#[test]
fn a_sorted_row_costs_its_data_and_a_group_its_key_and_state() {
    let one = "SET SESSION worker_count = 1";
    assert_eq!(figure(one, "SELECT orderkey FROM orders ORDER BY 1", PEAK)[0], 15_000 * (9 + 8));
    // The partial and the final step each hold all groups.
    let groups = figure(one, "SELECT orderkey, count(*) FROM orders GROUP BY 1", PEAK)[0];
    assert_eq!(groups, 2 * 15_000 * (9 + 8 + 16));
}

#[test]
fn a_dynamic_filter_drops_probe_rows_before_they_are_shuffled() {
    let query = format!("{PAIRS} WHERE c.name = 'Customer#000000001'");
    let filtered = figure("SET SESSION enable_dynamic_filtering = true", &query, NETWORK)[1];
    let unfiltered = figure("SET SESSION enable_dynamic_filtering = false", &query, NETWORK)[1];
    assert_eq!(unfiltered - filtered, PROBE_DATA - 9 * 18, "the first customer has nine orders");
}

#[test]
fn a_dynamic_filter_is_a_set_then_a_range_then_nothing() {
    let probe_rows_shuffled = |build_rows: u64| {
        let settings = format!(
            "SET SESSION join_reordering_strategy = 'NONE';
             CREATE TABLE evens AS SELECT 2 * custkey AS k FROM tpch.sf1.customer WHERE custkey <= {build_rows};
             CREATE TABLE probes AS SELECT * FROM (VALUES BIGINT '1', 2, 3, 4, 5, 999999) t (k)"
        );
        let network =
            figure(&settings, "SELECT p.k FROM probes p JOIN evens e ON p.k = e.k", NETWORK);
        network[1] / 9 - build_rows
    };
    assert_eq!([50_000, 50_001, 100_000, 100_001].map(probe_rows_shuffled), [2, 4, 4, 6]);
}

#[test]
fn colocated_tables_join_without_the_network() {
    let query =
        "SELECT l.tax, o.clerk FROM tpch.tiny.lineitem l JOIN tpch.tiny.orders o USING (orderkey)";
    assert_eq!(figure("SET SESSION worker_count = 7", query, NETWORK), [0, 0]);
    for colocated in [true, false] {
        let mut lab =
            Lab::new().workers(7).with(&format!("SET SESSION colocated_join = {colocated}"));
        assert_eq!(lab.row_count(query), 60_175);
    }
}

#[test]
fn the_cluster_limit_counts_every_copy_of_a_broadcast() {
    let limited =
        |workers| Lab::new().workers(workers).with("SET SESSION query_max_memory = '1MB'");
    assert_eq!(limited(8).distribution("BROADCAST").row_count(Q), 1);
    assert_eq!(limited(32).distribution("BROADCAST").error_name(Q), "EXCEEDED_GLOBAL_MEMORY_LIMIT");
    assert_eq!(limited(32).distribution("PARTITIONED").row_count(Q), 1);
}

#[test]
fn a_build_too_large_for_the_host_fails_on_the_simulated_limit() {
    let mut lab = Lab::new().distribution("BROADCAST").memory_per_worker("10MB");
    let query =
        "SELECT count(*) FROM customer c JOIN tpch.sf100000.orders o ON c.custkey = o.custkey";
    assert_eq!(lab.error_name(query), "EXCEEDED_LOCAL_MEMORY_LIMIT");
}

#[test]
fn a_limit_stops_the_scans_below_it() {
    for workers in [1, 4, 1000] {
        let mut lab = Lab::new().workers(workers);
        assert_eq!(lab.row_count("SELECT orderkey FROM tpch.sf10000.orders LIMIT 3"), 3);
        assert_eq!(
            lab.row_count("SELECT DISTINCT orderpriority FROM tpch.sf10000.orders LIMIT 5"),
            5
        );
    }
}

#[test]
fn figures_and_sums_of_doubles_do_not_depend_on_the_hosts_threads() {
    let query = "SELECT c.nationkey, sum(o.totalprice / 7) FROM orders o JOIN customer c USING (custkey) GROUP BY 1";
    let on = |threads: &str| {
        let script = format!("{query}; COMPARE {query}");
        let mut command = crate::lab::binary();
        command.args([
            "--scale",
            "0.05",
            "--workers",
            "21",
            "--output-format",
            "CSV",
            "--execute",
            &script,
        ]);
        let printed =
            String::from_utf8(command.env("RAYON_NUM_THREADS", threads).output().unwrap().stdout)
                .unwrap();
        let without_wall_time = |line: &str| match line.contains("\"OK\"") {
            true => line.rsplit_once(',').unwrap().0.to_owned(),
            false => line.to_owned(),
        };
        printed.lines().map(without_wall_time).collect::<Vec<_>>()
    };
    let alone = on("1");
    assert_eq!(alone.len(), 25 + 3);
    assert_eq!(on("5"), alone);
}

#[test]
fn a_thousand_workers_give_the_answers_of_four() {
    let queries = [
        Q,
        "SELECT count(*), count(o.orderkey), count(c.name) FROM orders o FULL JOIN customer c ON o.custkey = c.custkey + 700",
        "SELECT count(*) FROM orders WHERE custkey NOT IN (SELECT custkey FROM customer WHERE acctbal < 0)",
        "SELECT clerk, count(DISTINCT custkey), max(orderdate) FROM orders GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 7",
    ];
    let answers = |workers| {
        let mut lab = Lab::new().workers(workers).distribution("PARTITIONED");
        queries.map(|query| lab.rows(query))
    };
    assert_eq!(answers(1000), answers(4));
}

#[test]
fn a_partial_aggregation_that_gives_up_loses_no_row() {
    // 600,000 groups of 43 bytes or more overflow the one worker's 16MB.
    let query = "SELECT count(*), sum(n), max(n), sum(s) FROM
        (SELECT orderkey / 2 AS k, count(*) AS n, sum(orderkey % 2) AS s, min(shippriority)
         FROM (SELECT orderkey * 2 + 1 AS orderkey, shippriority FROM tpch.\"sf0.4\".orders
               UNION ALL SELECT 2, 0) GROUP BY 1)";
    assert_eq!(Lab::new().workers(1).row(query), "600000, 600001, 2, 600000");
}

#[test]
fn the_top_rows_are_the_first_of_the_whole_sort() {
    for order in ["k DESC", "k", "k DESC NULLS FIRST", "shipmode, k NULLS FIRST"] {
        let query = format!(
            "SELECT orderkey, linenumber, k
             FROM (SELECT *, IF(partkey % 900 <> 0, IF(suppkey = 1 AND tax = 0, nan(), extendedprice)) AS k FROM lineitem)
             ORDER BY {order}, orderkey, linenumber"
        );
        let mut lab = Lab::new().workers(2);
        assert_eq!(lab.rows(&format!("{query} LIMIT 150")), lab.rows(&query)[..150], "{order}");
    }
}

#[test]
fn ties_and_offsets_cross_batches() {
    let mut lab = Lab::new();
    assert_eq!(
        lab.row_count("SELECT 1 FROM lineitem ORDER BY returnflag FETCH FIRST 2 ROWS WITH TIES"),
        14_876
    );
    assert_eq!(lab.row("SELECT orderkey FROM orders ORDER BY orderkey OFFSET 14999"), "60000");
}

#[test]
fn one_key_may_have_more_pairs_than_a_batch_holds() {
    let mut lab =
        Lab::new().with("SET SESSION join_reordering_strategy = 'NONE'").distribution("BROADCAST");
    let query = "SELECT count(*), count(o.orderkey), sum(o.orderkey)
                 FROM region r LEFT JOIN orders o ON r.regionkey / 2 = o.shippriority";
    assert_eq!(lab.row(query), "30003, 30000, 899745000");
}

#[test]
fn string_keys_match_across_the_batches_of_a_large_build() {
    let query = "SELECT count(*), sum(a.orderkey - b.orderkey)
                 FROM orders a JOIN orders b ON format('order %d', a.orderkey) = format('order %d', b.orderkey + 1)";
    for distribution in ["BROADCAST", "PARTITIONED"] {
        // Seven of every eight orders follow the key before theirs, but for the very first.
        assert_eq!(Lab::new().distribution(distribution).row(query), "13124, 13124");
    }
}
