//! The simulated cluster: its ledgers, its limits, and operators at sizes that span many batches.

use joinlab::Figures;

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

/// A run's figures on one worker with one driver.
fn figures_alone(query: &str) -> Figures {
    figures(Lab::new().workers(1).with("SET SESSION task_concurrency = 1"), query)
}

fn figures(mut lab: Lab, query: &str) -> Figures {
    lab.run(query).figures().expect("a query has figures").clone()
}

#[test]
fn a_sorted_row_costs_its_data_and_a_group_its_slot_and_state() {
    let peak = |query| figures_alone(query).peak_worker_bytes;
    assert_eq!(peak("SELECT orderkey FROM orders ORDER BY 1"), 15_000 * (9 + 8));
    // The partial and the final step each hold all groups.
    let by_bigint = 32_768 * 18 + 15_000 * 8;
    assert_eq!(peak("SELECT orderkey, count(*) FROM orders GROUP BY 1"), 2 * by_bigint);
    let by_name = 2048 * 5 + 1500 * (8 + 5 + 18 + 8);
    assert_eq!(peak("SELECT name, count(*) FROM customer GROUP BY 1"), 2 * by_name);
}

#[test]
fn each_driver_sends_its_own_partial_groups() {
    let network = |drivers: u64| {
        let lab = Lab::new().workers(3).with(&format!("SET SESSION task_concurrency = {drivers}"));
        figures(lab, "SELECT shippriority, count(*) FROM orders GROUP BY 1").network_bytes
    };
    let group = 5 + 9;
    assert_eq!(network(8) - network(1), 3 * 7 * group);
}

#[test]
fn a_dynamic_filter_drops_probe_rows_before_they_are_shuffled() {
    let query = format!("{PAIRS} WHERE c.name = 'Customer#000000001'");
    let filtered = figure("SET SESSION enable_dynamic_filtering = true", &query, NETWORK)[1];
    let unfiltered = figure("SET SESSION enable_dynamic_filtering = false", &query, NETWORK)[1];
    assert_eq!(unfiltered - filtered, PROBE_DATA - 9 * 18, "the first customer has nine orders");
}

#[test]
fn a_tpch_scan_gets_its_filter_too_late_unless_it_is_made_to_wait() {
    let orders_shuffled = |customers: u64, settings: &[&str]| {
        let lab = settings.iter().fold(Lab::new().distribution("PARTITIONED"), |lab, setting| {
            lab.with(&format!("SET SESSION {setting}"))
        });
        let query = format!(
            "SELECT 1 FROM tpch.tiny.orders o
             JOIN (SELECT custkey FROM customer WHERE name <= 'Customer#{customers:09}') c ON o.custkey = c.custkey"
        );
        figures(lab.with("SET SESSION join_reordering_strategy = 'NONE'"), &query).network_bytes / 9
            - customers
    };
    let wait = "scans_wait_for_dynamic_filters = true";
    assert_eq!(orders_shuffled(1, &[]), 15_000);
    assert_eq!(orders_shuffled(1, &[wait]), 9);
    assert_eq!(orders_shuffled(1, &[wait, "enable_dynamic_row_filtering = false"]), 15_000);
}

/// A filter is not tried on a column that lies wholly within its keys. It must be on any other.
#[test]
fn a_filter_without_gaps_drops_the_rows_beyond_its_ends() {
    let dropped = |insert: &str, keys: &str| {
        let mut lab = Lab::new().with("SET SESSION join_reordering_strategy = 'NONE'").with(insert);
        let plan = lab.row(&format!(
            "EXPLAIN ANALYZE SELECT 1 FROM partsupp JOIN (SELECT custkey AS suppkey FROM customer WHERE CAST(substr(name, 10) AS int) {keys}) USING (suppkey)"
        ));
        plan.split_once("keys, removed ").unwrap().1.split(' ').next().unwrap().to_owned()
    };
    let keys = ["<= 100", "< 100", "> 1", "<> 50"];
    assert_eq!(keys.map(|keys| dropped("SELECT 1", keys)), ["0", "80", "80", "80"]);
    assert_eq!(dropped("INSERT INTO partsupp (suppkey) VALUES 101, NULL", keys[0]), "2");
}

#[test]
fn a_filter_that_passes_most_rows_is_given_up() {
    let shuffled = |threshold: f64| {
        let lab = Lab::new()
            .distribution("PARTITIONED")
            .with("SET SESSION join_reordering_strategy = 'NONE'")
            .with("SET SESSION scans_wait_for_dynamic_filters = true")
            .with(&format!(
                "SET SESSION dynamic_row_filtering_selectivity_threshold = {threshold}"
            ));
        let query =
            "SELECT 1 FROM tpch.\"sf0.1\".orders o JOIN customer c ON o.custkey = c.custkey";
        figures(lab, query).network_bytes / 9 - 1500
    };
    // A tenth of the 150,000 orders pass. Each worker tests one batch before it gives up.
    assert!((14_000..16_000).contains(&shuffled(0.7)));
    assert!((115_000..125_000).contains(&shuffled(0.05)));
}

#[test]
fn a_dynamic_filter_is_a_set_then_a_range_then_nothing() {
    let probe_rows_shuffled = |task_concurrency: u64, build_rows: u64| {
        let lab = Lab::new()
            .workers(1)
            .distribution("PARTITIONED")
            .with("SET SESSION join_reordering_strategy = 'NONE'")
            .with(&format!("SET SESSION task_concurrency = {task_concurrency}"))
            .with(&format!(
                "CREATE TABLE evens AS SELECT 2 * custkey AS k FROM tpch.sf1.customer WHERE custkey <= {build_rows}"
            ))
            .with("CREATE TABLE probes AS SELECT * FROM (VALUES BIGINT '1', 2, 3, 4, 5, 999999) t (k)");
        figures(lab, "SELECT 1 FROM probes p JOIN evens e ON p.k = e.k").network_bytes / 9
            - build_rows
    };
    // At 15,360 keys the set doubles, and no longer fits in 200kB.
    let alone = [15_359, 15_360, 30_000, 30_001].map(|rows| probe_rows_shuffled(1, rows));
    assert_eq!(alone, [2, 4, 4, 6]);
    assert_eq!([30_001, 60_000, 60_001].map(|rows| probe_rows_shuffled(2, rows)), [2, 4, 6]);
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
    let on = |threads: &str, workers: &str| {
        let script = format!("{query}; COMPARE {query}");
        let mut command = crate::lab::binary();
        command.args([
            "--scale",
            "0.05",
            "--workers",
            workers,
            "--output-format",
            "CSV",
            "--execute",
            &script,
        ]);
        let printed =
            String::from_utf8(command.env("RAYON_NUM_THREADS", threads).output().unwrap().stdout)
                .unwrap();
        let without_wall_time = |line: &str| {
            let mut cells: Vec<_> = line.split(',').collect();
            if line.contains("\"OK\"") {
                cells.remove(8);
            }
            cells.join(",")
        };
        printed.lines().map(without_wall_time).collect::<Vec<_>>()
    };
    for workers in ["2", "21"] {
        let alone = on("1", workers);
        assert_eq!(alone.len(), 25 + 3);
        assert_eq!(on("5", workers), alone);
    }
}

/// A scan of this size has several lanes on up to eight workers, and one on more.
#[test]
fn a_workers_lanes_give_the_answers_of_one() {
    let join = "FROM lineitem l JOIN part p ON l.partkey = p.partkey";
    let queries = [
        format!("SELECT p.brand, count(*), max(l.shipdate) {join} GROUP BY 1 ORDER BY 1"),
        format!("SELECT l.orderkey, p.name {join} WHERE l.tax = 0 ORDER BY 2, 1 LIMIT 9"),
        format!("SELECT count(*), sum(k) FROM (SELECT l.orderkey AS k {join} UNION ALL SELECT size FROM part)"),
        "SELECT count(*), count(l.tax) FROM lineitem l RIGHT JOIN part p ON l.partkey = 2 * p.partkey".into(),
        "SELECT count(*) FROM part WHERE partkey NOT IN (SELECT partkey FROM lineitem WHERE quantity < 2)".into(),
        // Unmatched rows of one join meet another, and then a grouping by the keys that they lack.
        "SELECT l.partkey % 3, count(*), count(p.size), count(s.name) FROM lineitem l
         FULL JOIN part p ON l.partkey = 2 * p.partkey RIGHT JOIN supplier s ON p.partkey = 50 * s.suppkey
         GROUP BY 1 ORDER BY 1".into(),
        "SELECT n, count(*) FROM (SELECT count(*) AS n FROM lineitem GROUP BY partkey, shipmode) GROUP BY 1 ORDER BY 1".into(),
        "SELECT count(*), sum(n) FROM (SELECT count(*) AS n FROM lineitem GROUP BY CUBE (suppkey, tax))".into(),
        "SELECT tax, count(*) FROM lineitem WHERE quantity < 0 GROUP BY ROLLUP (tax)".into(),
        "SELECT tax, count(DISTINCT partkey), count(DISTINCT shipdate) FROM lineitem GROUP BY 1 ORDER BY 1".into(),
        "SELECT sum(a * suppkey), sum(b), max(c) FROM (SELECT suppkey,
           rank() OVER (PARTITION BY partkey ORDER BY shipdate) AS a,
           count(*) OVER (PARTITION BY partkey, tax) AS b, row_number() OVER (PARTITION BY suppkey) AS c
         FROM lineitem)".into(),
        "SELECT count(*), sum(orderkey) FROM (SELECT orderkey, rank() OVER (PARTITION BY partkey ORDER BY tax) AS r FROM lineitem) WHERE r < 3".into(),
    ];
    let mut lab = Lab::at_scale(0.05).with("SET SESSION join_reordering_strategy = 'NONE'");
    let mut answers = |workers, distribution| {
        lab.run(&format!("SET SESSION worker_count = {workers}"));
        lab.run(&format!("SET SESSION join_distribution_type = '{distribution}'"));
        queries.each_ref().map(|query| lab.rows(query))
    };
    let expected = answers(9, "BROADCAST");
    assert_eq!(answers(1, "BROADCAST"), expected);
    assert_eq!(answers(3, "PARTITIONED"), expected);
}

#[test]
fn lanes_leave_each_driver_its_own_partial_groups() {
    let mut lab = Lab::at_scale(0.05);
    let mut network = |workers: u64, drivers: u64| {
        lab.run(&format!("SET SESSION worker_count = {workers}"));
        lab.run(&format!("SET SESSION task_concurrency = {drivers}"));
        let output = lab.run("SELECT linenumber, count(*) FROM lineitem GROUP BY 1");
        output.figures().unwrap().network_bytes
    };
    let seven_groups = 7 * (5 + 9);
    for (workers, drivers) in [(1, 1), (1, 32), (3, 2), (3, 8), (9, 4)] {
        assert_eq!(network(workers, drivers), workers * drivers * seven_groups);
    }
}

#[test]
fn the_groups_of_a_final_step_reach_every_driver_of_the_next_partial_one() {
    let mut lab = Lab::at_scale(0.05).with("SET SESSION task_concurrency = 8");
    let inner = "SELECT partkey, count(*) % 2 AS parity FROM lineitem GROUP BY 1";
    for workers in [1, 4, 9] {
        lab.run(&format!("SET SESSION worker_count = {workers}"));
        let analyzed =
            lab.row(&format!("EXPLAIN ANALYZE SELECT count(*) FROM ({inner}) GROUP BY parity"));
        let partial = analyzed.split_once("type = PARTIAL").unwrap().1;
        let output = partial.split_once("Output: ").unwrap().1;
        assert!(output.starts_with(&format!("{} rows", workers * 8 * 2)), "{analyzed}");
    }
}

#[test]
fn a_sort_of_many_runs_is_in_order_and_loses_no_row() {
    // The keys repeat, and are alike in more bytes than a sort compares at once.
    let query = "SELECT count(*), count_if(previous > key), count(DISTINCT id) FROM
        (SELECT key, id, lag(key) OVER (ORDER BY key) AS previous FROM
         (SELECT 'a long common beginning ' || cast(partkey AS varchar) AS key, orderkey * 8 + linenumber AS id FROM lineitem))";
    let mut lab = Lab::at_scale(0.05);
    let rows = lab.row("SELECT count(*) FROM lineitem");
    assert_eq!(lab.row(query), format!("{rows}, 0, {rows}"));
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
fn a_partial_aggregation_that_gives_up_sends_every_later_row_and_loses_none() {
    // The first 450,000 keys all differ, and overflow the 16MB. The 150,000 after them are equal.
    let query = "SELECT count(*), sum(n), max(n), max(clerk), max(comment) FROM
        (SELECT IF(orderkey <= 1800000, orderkey, 0), count(*) AS n, max(clerk) AS clerk, max(comment) AS comment
         FROM tpch.\"sf0.4\".orders GROUP BY 1)";
    let mut lab = Lab::new().workers(1).with("SET SESSION task_concurrency = 1");
    assert!(lab.row(query).starts_with("450001, 600000, 150000, "));
    let analyzed = lab.row(&format!("EXPLAIN ANALYZE {query}"));
    let partial = analyzed.rsplit_once("type = PARTIAL").unwrap().1;
    let output = partial.split_once("Output: ").unwrap().1;
    assert!(output.replace(',', "").starts_with("600000 rows"), "{analyzed}");
}

#[test]
fn an_array_is_not_repeated_past_the_memory_limit() {
    let mut session = joinlab::Session::with_scale(0.01).unwrap();
    session.set_memory_limit(Some(200 << 20));
    let all_keys = "(SELECT array_agg(orderkey) a FROM lineitem)";
    for query in [
        format!("SELECT count(*) FROM orders WHERE contains({all_keys}, orderkey)"),
        format!(
            "SELECT sum(a[o] - x) FROM {all_keys} CROSS JOIN UNNEST(a) WITH ORDINALITY u(x, o)"
        ),
    ] {
        assert_eq!(session.execute(&query).unwrap_err().name(), "EXCEEDED_HOST_MEMORY_LIMIT");
    }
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
