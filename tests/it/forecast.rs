//! FORECAST, spilling, and the verdict of EXPLAIN WHY.

use itertools::Itertools;
use serde_json::Value;

use crate::lab::{Lab, Q, unwrapped};

/// The lesson's tables, with the statistics of 600 million orders and 150 million customers.
fn at_an_engineers_size() -> Lab {
    let distinct = |table, count| {
        format!(
            "CALL system.set_stats(schema_name => 'default', table_name => '{table}', \
             column_name => 'custkey', distinct_values_count => {count}, high_value => '{count}')"
        )
    };
    analyzed(Lab::new(), &["orders", "customer"])
        .with("CALL system.set_stats('default', 'orders', 600000000)")
        .with("CALL system.set_stats('default', 'customer', 150000000)")
        .with(&distinct("orders", 150_000_000))
        .with(&distinct("customer", 150_000_000))
}

fn analyzed(lab: Lab, tables: &[&str]) -> Lab {
    tables.iter().fold(lab, |lab, table| lab.with(&format!("ANALYZE {table}")))
}

/// Queries whose estimates are true, or nearly.
const FORESEEABLE: &[&str] = &[
    Q,
    "SELECT max(o.clerk), max(c.comment) FROM customer c JOIN orders o USING (custkey)",
    "SELECT l.orderkey, p.name FROM lineitem l JOIN part p USING (partkey)",
    "SELECT sum(l.tax), max(p.name) FROM lineitem l JOIN part p USING (partkey) WHERE p.size <= 25",
    "SELECT max(l.comment), max(s.name) FROM lineitem l LEFT JOIN supplier s USING (suppkey)",
    "SELECT max(p.name), max(s.name) FROM partsupp JOIN part p USING (partkey) JOIN supplier s USING (suppkey)",
    "SELECT max(l.tax), max(c.name) FROM lineitem l JOIN orders USING (orderkey) JOIN customer c USING (custkey)",
    "SELECT count(*) FROM lineitem WHERE partkey NOT IN (SELECT partkey FROM partsupp)",
    "SELECT p.brand, avg(l.quantity) FROM lineitem l JOIN part p USING (partkey) GROUP BY 1",
    "SELECT partkey, sum(quantity), max(shipmode) FROM lineitem GROUP BY 1",
    "SELECT shipmode, returnflag, count(*) FROM lineitem GROUP BY ROLLUP (shipmode, returnflag)",
    "SELECT count(DISTINCT partkey) FROM lineitem",
    "SELECT clerk, totalprice FROM orders ORDER BY totalprice",
    "SELECT clerk FROM orders ORDER BY totalprice LIMIT 100",
    "SELECT clerk, rank() OVER (PARTITION BY custkey ORDER BY totalprice) FROM orders",
    "SELECT * FROM (SELECT tax, row_number() OVER (PARTITION BY partkey ORDER BY tax) AS n FROM lineitem) WHERE n = 1",
    "SELECT count(*), max(s.name) FROM customer c JOIN supplier s ON c.acctbal < s.acctbal",
    "SELECT max(p.name) FROM (SELECT partkey FROM lineitem UNION ALL SELECT partkey FROM partsupp) JOIN part p USING (partkey)",
];

#[test]
fn with_true_estimates_a_forecast_is_within_15_percent_of_the_run() {
    let tables = ["customer", "lineitem", "orders", "part", "partsupp", "supplier"];
    let mut misses = Vec::new();
    for mut lab in [Lab::tiny(), analyzed(Lab::new(), &tables).workers(3)] {
        for query in FORESEEABLE {
            let [forecast, run] =
                ["FORECAST", "COMPARE"].map(|it| lab.compared(&format!("{it} {query}")));
            for (forecast, run) in forecast.iter().zip(&run) {
                assert_eq!(forecast.text("joins"), run.text("joins"));
                assert_eq!([forecast.text("basis"), run.text("basis")], ["estimated", "measured"]);
                for column in [
                    "network_bytes",
                    "peak_worker_bytes",
                    "total_memory_bytes",
                    "peak_with_buffers_bytes",
                ] {
                    let (foreseen, measured) = (forecast.number(column), run.number(column));
                    if (foreseen - measured).abs() > 0.15 * measured {
                        let setting = run.text("join_distribution_type");
                        misses.push(format!(
                            "{column} {foreseen} for {measured}, {setting}: {query}"
                        ));
                    }
                }
            }
        }
    }
    assert!(misses.is_empty(), "{}", misses.join("\n"));
}

#[test]
fn it_tells_the_limit_that_would_break_and_the_fewest_workers_that_fit() {
    let mut lab = at_an_engineers_size().with("SET SESSION query_max_memory = '1TB'");
    let rows = lab.compared(&format!("FORECAST {Q}"));
    assert!(rows.iter().all(|row| row.text("status") == "EXCEEDED_LOCAL_MEMORY_LIMIT"));
    assert_eq!(rows[1].text("fewest_workers"), "NULL", "no count of workers shrinks a broadcast");
    // 32 bytes of data and 13 of addresses a row, and 2^28 slots of 4.
    let beside_the_table = rows[1].number("peak_worker_bytes") - 150e6 * 45.0 - f64::from(1 << 30);
    assert!((0.0..1e3).contains(&beside_the_table), "{beside_the_table}");

    let fewest = rows[0].number("fewest_workers");
    let swept =
        lab.compared(&format!("FORECAST (worker_count IN ({}, {fewest})) {Q}", fewest - 1.0));
    assert_eq!(
        [swept[0].text("status"), swept[3].text("status")],
        ["EXCEEDED_LOCAL_MEMORY_LIMIT", "OK"]
    );

    let mut lab = lab.workers(64).with("SET SESSION query_max_memory = '2GB'");
    let row = &lab.compared(&format!("FORECAST {Q}"))[0];
    assert_eq!(
        [row.text("status"), row.text("fewest_workers")],
        ["EXCEEDED_GLOBAL_MEMORY_LIMIT", "NULL"]
    );
}

#[test]
fn the_fewest_workers_allow_for_a_plan_that_changes_with_them() {
    // Up to four workers AUTOMATIC broadcasts, which never fits. From five on it partitions.
    let mut lab = Lab::new().with("USE tpch.sf1").memory_per_worker("5MB");
    let rows = lab.compared(&format!("FORECAST {Q}"));
    assert_eq!(rows.iter().map(|row| row.text("fewest_workers")).collect_vec(), ["5", "NULL", "3"]);
}

#[test]
fn an_unknown_size_is_null_and_is_explained() {
    let mut lab = Lab::new();
    for row in lab.compared(&format!("FORECAST {Q}")) {
        for column in
            ["status", "network_bytes", "peak_worker_bytes", "cluster_ms", "fewest_workers"]
        {
            assert_eq!(row.text(column), "NULL", "{column}");
        }
    }
    assert!(lab.notices(&format!("FORECAST {Q}")).contains("ANALYZE memory.default.customer;"));
}

#[test]
fn a_filter_without_an_estimate_still_has_an_upper_bound() {
    let query = format!("FORECAST {Q} WHERE c.comment LIKE '%ironic%'");
    let mut lab = Lab::tiny();
    assert_eq!(lab.compared(&query)[1].text("peak_worker_bytes"), "NULL");
    let notices = lab.notices(&query);
    assert!(notices.contains("LIKE") && notices.contains("within the limits"), "{notices}");
}

#[test]
fn it_warns_of_what_carries_a_figure() {
    let mut lab = analyzed(Lab::new(), &["customer"])
        .distribution("PARTITIONED")
        .with(
            "CREATE TABLE visits AS SELECT if(orderkey % 3 = 0, custkey) AS guest, custkey % 2 AS half, \
             clerk, if(orderkey = 1, -2000000000, orderkey % 100) AS seconds FROM orders",
        )
        .with("ANALYZE visits WITH (columns = ARRAY['guest', 'half', 'seconds'])");
    for (rest, warning) in [
        (
            "count(*) FROM visits LEFT JOIN customer ON guest = custkey",
            "visits.guest is NULL in 67% of the rows",
        ),
        ("count(*) FROM visits JOIN customer ON half = custkey", "whose distinct count is only 2"),
        ("max(clerk) FROM visits JOIN customer ON guest = custkey", "the width of visits.clerk"),
        (
            "count(*) FROM visits JOIN customer ON guest = custkey WHERE seconds > 4",
            "from -2,000,000,000 to 99",
        ),
        (
            "name FROM visits JOIN customer ON guest = custkey LIMIT 5",
            "the LIMIT may stop it early",
        ),
    ] {
        let notices = lab.notices(&format!("FORECAST SELECT {rest}"));
        assert!(notices.contains(warning), "{rest}\n{notices}");
    }
    let plain = Lab::tiny().notices(&format!("FORECAST {Q}"));
    assert_eq!(plain.lines().count(), 1, "only the time: {plain}");
}

#[test]
fn it_tells_when_trino_would_leave_workers_out() {
    let by_two_keys =
        "SELECT max(p.comment) FROM lineitem JOIN partsupp p USING (partkey, suppkey)";
    let unknown = "SELECT count(*) FROM memory.default.orders JOIN customer USING (custkey)";
    for (workers, setting, query, count) in [
        (32, "min_hash_partition_count = 4", Q, Some(4)),
        (8, "min_hash_partition_count = 4", Q, None),
        (32, "min_hash_partition_count = 32", Q, None),
        (32, "min_input_rows_per_task = 2000", Q, Some(8)),
        (32, "min_input_size_per_task = '0B'", Q, None),
        (32, "min_hash_partition_count = 4", by_two_keys, None),
        (32, "min_hash_partition_count = 4", unknown, None),
        (1000, "min_hash_partition_count = 4", unknown, Some(100)),
    ] {
        let lab = Lab::tiny().workers(workers).distribution("PARTITIONED");
        let mut lab = lab.with(&format!("SET SESSION {setting}"));
        let notices = unwrapped(&lab.notices(&format!("FORECAST {query}")));
        let told = notices.split_once("stages on only ").and_then(|(_, it)| it.split(' ').next());
        let count = count.map(|it| it.to_string());
        assert_eq!(told, count.as_deref(), "{workers} workers, {setting}: {query}");
    }
}

#[test]
fn null_keys_are_foreseen_to_load_one_worker() {
    let mut lab = analyzed(Lab::new(), &["orders"])
        .with("CREATE TABLE refunds AS SELECT if(orderkey % 5 > 2, orderkey) AS sale FROM orders")
        .with("ANALYZE refunds")
        .with("SET SESSION join_reordering_strategy = 'NONE'");
    let query = "SELECT count(*) FROM orders LEFT JOIN refunds ON orderkey = sale";
    let [forecast, run] =
        ["FORECAST", "COMPARE"].map(|it| lab.compared(&format!("{it} {query}")).remove(2));
    for column in ["peak_worker_bytes", "skew"] {
        assert!(
            (forecast.number(column) / run.number(column) - 1.0).abs() < 0.15,
            "{forecast:?} {run:?}"
        );
    }
    assert!(lab.notices(&format!("COMPARE {query}")).contains("refunds.sale IS NULL"));
}

#[test]
fn compare_says_what_it_ran() {
    let notices = at_an_engineers_size().notices(&format!("COMPARE {Q}"));
    assert!(
        notices.contains("600,000,000 rows") && notices.contains("real rows, which are 15,000"),
        "{notices}"
    );

    let file = tempfile::NamedTempFile::new().unwrap();
    let mut lab = Lab::tiny();
    let saved =
        ["DESCRIBE customer", "SHOW STATS FOR customer"].map(|sql| lab.run(sql).to_string());
    std::fs::write(&file, saved.concat()).unwrap();
    lab.run(&format!("IMPORT TABLE memory.default.buyers FROM '{}'", file.path().display()));
    let query = Q.replace("customer", "memory.default.buyers");
    assert_eq!(lab.rows(&format!("COMPARE {query}")), lab.rows(&format!("FORECAST {query}")));
    assert!(lab.notices(&format!("COMPARE {query}")).contains("no rows, so this is a forecast"));
}

#[test]
fn sizes_past_a_bigint_are_null() {
    let mut lab = at_an_engineers_size()
        .with("CALL system.set_stats('default', 'customer', 9000000000000000000)");
    let row =
        &lab.compared("FORECAST SELECT * FROM customer a JOIN customer b USING (nationkey)")[1];
    assert_eq!(
        [row.text("status"), row.text("network_bytes")],
        ["EXCEEDED_LOCAL_MEMORY_LIMIT", "NULL"]
    );
}

#[test]
fn what_trino_can_spill_passes_the_limit_and_pays_for_the_disk() {
    for statement in ["COMPARE", "FORECAST"] {
        let mut lab =
            Lab::tiny().memory_per_worker("10kB").with("SET SESSION spill_enabled = true");
        let rows = lab.compared(&format!("{statement} {Q}"));
        // A join over a scan has no fixed number of drivers, and cannot spill.
        assert_eq!(
            [rows[1].text("status"), rows[2].text("status")],
            ["EXCEEDED_LOCAL_MEMORY_LIMIT", "OK"]
        );
        assert!(
            rows[2].number("peak_worker_bytes") <= 10240.0
                && rows[2].number("spilled_bytes") > 50e3
        );
        let full = Q.replace("JOIN", "FULL JOIN");
        assert_eq!(
            lab.compared(&format!("{statement} {full}"))[2].text("status"),
            "EXCEEDED_LOCAL_MEMORY_LIMIT"
        );
    }
    let mut lab = at_an_engineers_size()
        .with("SET SESSION spill_enabled = true")
        .with("SET SESSION worker_cores = 64");
    let rows =
        lab.compared(&format!("FORECAST (query_max_memory_per_node IN ('200MB', '10GB')) {Q}"));
    assert!(rows[2].number("cluster_ms") > 1.2 * rows[5].number("cluster_ms"), "{rows:?}");
    assert!(rows[2].text("bottleneck").starts_with("disk"), "{rows:?}");
}

fn why(lab: &mut Lab, query: &str) -> Value {
    serde_json::from_str(&lab.row(&format!("EXPLAIN WHY (FORMAT JSON) {query}"))).unwrap()
}

#[test]
fn each_change_in_a_verdict_makes_the_real_run_pass() {
    for (limit, distribution) in
        [("60kB", "BROADCAST"), ("60kB", "AUTOMATIC"), ("12kB", "PARTITIONED")]
    {
        let lab = || Lab::tiny().distribution(distribution).memory_per_worker(limit);
        let verdict = &why(&mut lab(), Q)["verdict"];
        assert_eq!(
            (&verdict["fits"], &verdict["error"]),
            (&false.into(), &lab().error_name(Q).into())
        );
        let changes = verdict["changes"].as_array().unwrap();
        assert!(changes.len() >= 2, "{verdict:#}");
        for change in changes {
            let statements = change["statements"].as_array().unwrap().iter();
            statements
                .fold(lab(), |lab, sql| lab.with(sql.as_str().unwrap().trim_end_matches(';')))
                .run(Q);
        }
    }
}

#[test]
fn a_verdict_names_a_distribution_that_is_clearly_faster() {
    let mut lab = Lab::new().with("USE tpch.sf1").distribution("BROADCAST").workers(32);
    lab.run("SET SESSION worker_cores = 1");
    let query =
        "SELECT max(p.name), max(o.clerk) FROM part p JOIN orders o ON p.partkey = o.custkey";
    let text = lab.row(&format!("EXPLAIN WHY {query}"));
    let verdict = unwrapped(text.split("\n\n").next().unwrap());
    assert!(
        verdict.starts_with("Verdict") && verdict.contains("SET SESSION join_distribution_type"),
        "{text}"
    );
}

#[test]
fn the_json_has_each_joins_figures_record_and_findings() {
    let query = "SELECT count(*) FROM orders o JOIN customer c ON o.custkey = c.custkey OR o.orderkey = c.nationkey";
    let json = why(&mut Lab::tiny(), query);
    let (join, finding) = (&json["joins"][0], &json["findings"][0]);
    assert_eq!((&json["version"], &json["verdict"]["costliest_join"]), (&1.into(), &1.into()));
    assert_eq!(
        (&join["pairs_compared"], &join["has_dynamic_filter"]),
        (&22_500_000.into(), &false.into())
    );
    assert_eq!(
        (&join["build"]["tables"][0], &join["build"]["rows"]),
        (&"customer".into(), &1500.into())
    );
    assert!(join["condition"].as_str().unwrap().contains(" OR ") && join["candidates"].is_array());
    assert_eq!((&finding["kind"], &finding["join"]), (&"no_key".into(), &1.into()));
    assert!(finding["advice"].as_str().unwrap().contains("UNION ALL"));

    assert!(why(&mut Lab::new(), Q)["verdict"]["peak_worker_bytes"].is_null());
}

#[test]
fn an_outer_join_that_became_inner_is_pointed_out() {
    let join = "SELECT count(*) FROM customer c LEFT JOIN orders o ON o.custkey = c.custkey";
    let mut lab = Lab::tiny();
    let narrowed = format!("{join} WHERE o.totalprice > 1000 AND c.nationkey = 1");
    for text in [lab.notices(&narrowed), unwrapped(&lab.row(&format!("EXPLAIN WHY {narrowed}")))] {
        assert!(
            text.contains("LEFT join became an inner join, because orders.totalprice >"),
            "{text}"
        );
    }
    let full = narrowed.replace("LEFT", "FULL").replace("o.totalprice > 1000 AND ", "");
    assert!(lab.notices(&full).contains("FULL join became a LEFT join"));
    for rest in ["AND o.totalprice > 1000", "WHERE o.orderkey IS NULL", "WHERE c.nationkey = 1"] {
        assert_eq!(lab.notices(&format!("{join} {rest}")), "", "{rest}");
    }
}

#[test]
fn a_flip_that_could_not_be_set_is_not_stated() {
    let mut lab = analyzed(Lab::new(), &["orders", "customer"])
        .with("CALL system.set_stats('default', 'customer', 1000000000000000000)")
        .with("CALL system.set_stats('default', 'orders', 9000000000000000000)")
        .workers(1);
    let json = why(
        &mut lab,
        "SELECT c.nationkey, o.orderkey FROM orders o LEFT JOIN customer c USING (custkey)",
    );
    assert_eq!(json["joins"][0]["flips"], Value::Array(Vec::new()));
}

#[test]
fn a_join_above_a_partial_aggregation_is_not_blamed_for_its_estimate() {
    let text = Lab::tiny().row(
        "EXPLAIN ANALYZE SELECT s.nationkey, sum(l.tax) FROM lineitem l JOIN supplier s USING (suppkey) GROUP BY 1",
    );
    assert!(text.contains("INTERMEDIATE") && !text.contains("too high"), "{text}");
}
