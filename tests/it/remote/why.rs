//! EXPLAIN WHY, FORECAST and EXPORT TABLES on a server, against Trino's recorded replies.

use itertools::Itertools;

use super::recorded::{run, run_as_guest, run_on_both};
use crate::lab::{Lab, Ran};

const AGREES: &str = "own plan agrees";
const FALLS_BACK: &str = "What follows is DIAGNOSE of the server's plan.";

/// Each statement's result, with its lines joined.
fn answers<const N: usize>(ran: &Ran) -> [String; N] {
    let answers = ran.stdout.split_inclusive("(1 row)").filter(|it| it.ends_with("(1 row)"));
    let answers = answers.map(|it| it.split_whitespace().join(" "));
    answers.collect_array().unwrap_or_else(|| panic!("{ran:?}"))
}

/// Makes `sales` and `customers` in a schema of their own.
fn warehouse(schema: &str, layout: &str) -> String {
    format!(
        "CREATE SCHEMA IF NOT EXISTS {schema}; USE {schema};
         CREATE TABLE IF NOT EXISTS customers AS SELECT custkey, name, phone AS secret FROM tpch.tiny.customer;
         CREATE TABLE IF NOT EXISTS sales WITH ({layout}) AS
         SELECT orderkey, custkey, orderdate, orderstatus FROM tpch.tiny.orders;"
    )
}

const BY_STATUS: &str = "partitioned_by = ARRAY['orderstatus']";
const SALES: &str = "SELECT s.orderkey, c.name FROM sales s JOIN customers c USING (custkey)";

#[test]
fn explain_why_plans_with_the_servers_statistics_session_and_workers() {
    let join = "WITH c AS (SELECT * FROM sf1.customer) \
                SELECT o.orderkey, c.name FROM c JOIN sf1.orders o ON o.custkey = c.custkey";
    let script = format!(
        "EXPLAIN WHY {join}; SET SESSION cost_estimation_worker_count = 8; EXPLAIN WHY {join}"
    );
    for ran in run_on_both("why", "ALIGNED", &script) {
        let answers: Vec<_> = ran.stdout.split_inclusive("own plan agrees").collect();
        assert_eq!(answers.len(), 3, "{ran:?}");
        assert!(answers[0].contains("REPLICATED") && answers[0].contains("session and 4 workers"));
        assert!(
            answers[0].contains("5 workers") || answers[0].contains("worker_count = 5"),
            "it says where it flips"
        );
        assert!(answers[1].contains("PARTITIONED") && answers[1].contains("session and 8 workers"));
    }
}

#[test]
fn explain_why_tells_scans_of_one_table_apart() {
    let script = "EXPLAIN WHY SELECT 1 FROM nation a
                  WHERE EXISTS (SELECT 1 FROM nation b WHERE b.regionkey = a.regionkey AND b.name <> a.name)
                  AND NOT EXISTS (SELECT 1 FROM nation c WHERE c.nationkey = a.regionkey)";
    let ran = run("why_self_join", "ALIGNED", script);
    assert!(ran.stdout.contains("own plan agrees"), "{ran:?}");
}

#[test]
fn what_differs_or_cannot_be_modelled_falls_back_to_the_servers_plan() {
    let join = "SELECT 1 FROM sales a JOIN sales b USING (custkey) JOIN customers USING (custkey)";
    // We do not model this property, without which the server does not join the buckets in place.
    let script = format!(
        "EXPLAIN WHY SELECT CAST(NULL AS timestamp(9)) FROM nation JOIN region USING (regionkey);
         {} SET SESSION hive.bucket_execution_enabled = false;
         EXPLAIN WHY {join}; FORECAST {join}",
        warehouse("hive.bucketed", "bucketed_by = ARRAY['custkey'], bucket_count = 8")
    );
    let ran = run("why_not", "ALIGNED", &script);
    let [unmodelled, other] = answers(&ran);
    assert!(unmodelled.contains("cannot model this query"), "{unmodelled}");
    assert!(
        unmodelled.contains(FALLS_BACK) && unmodelled.contains("nation x region"),
        "{unmodelled}"
    );
    assert!(other.contains("own plan DIFFERS") && other.contains(FALLS_BACK), "{other}");
    assert!(!other.contains("Candidates"), "our own reasons are not given: {other}");
    assert!(ran.stderr.contains("these figures are not those of the server's plan"), "{ran:?}");
}

#[test]
fn the_same_joins_with_other_estimates_do_not_agree() {
    let script = "SET SESSION statistics_precalculation_for_pushdown_enabled = false;
                  SET SESSION enable_stats_calculator = false;
                  SET SESSION join_distribution_type = 'PARTITIONED';
                  EXPLAIN WHY SELECT 1 FROM nation JOIN (VALUES 1, 2) v (regionkey) USING (regionkey)";
    let [answer] = answers(&run("why_other_estimates", "ALIGNED", script));
    assert!(answer.contains("DIFFERS from joinlab's, though it has the same joins"), "{answer}");
    assert!(answer.contains("has 2 rows here, and ? rows on the server"), "{answer}");
}

#[test]
fn a_partition_filter_is_asked_about_even_where_one_is_required() {
    let script = format!(
        "{} SET SESSION hive.query_partition_filter_required = true;
         EXPLAIN WHY {SALES} WHERE orderstatus = 'P'; FORECAST {SALES} WHERE orderstatus = 'P'",
        warehouse("hive.pruned", BY_STATUS)
    );
    let ran = run("why_hive", "ALIGNED", &script);
    let [answer] = answers(&ran);
    assert!(answer.contains(AGREES) && answer.contains("363 rows"), "{answer}");
    assert!(answer.contains("leaves 1 of 3 partitions") && !answer.contains("guess"), "{answer}");
    assert!(ran.stderr.contains(AGREES), "FORECAST is checked too: {ran:?}");
}

#[test]
fn a_filter_that_iceberg_cannot_enforce_is_estimated_by_the_server() {
    let script = format!(
        "{} EXPLAIN WHY {SALES} WHERE orderdate >= DATE '1998-03-15'",
        warehouse("iceberg.pruned", "partitioning = ARRAY['year(orderdate)']")
    );
    let [answer] = answers(&run("why_iceberg", "ALIGNED", &script));
    assert!(answer.contains(AGREES) && answer.contains("leaves 1 of 7 partitions"), "{answer}");
}

#[test]
fn tpcds_tables_are_known_by_name_and_like_on_a_char_reaches_its_scan() {
    let join = "SELECT count(*) FROM tpcds.tiny.store_sales JOIN tpcds.tiny.household_demographics
                ON ss_hdemo_sk = hd_demo_sk WHERE hd_buy_potential LIKE 'Unknown%'";
    let ran = run("why_tpcds", "ALIGNED", &format!("EXPLAIN WHY {join}; COMPARE {join}"));
    assert!(ran.stdout.contains(AGREES), "{ran:?}");
    assert!(ran.stdout.contains("store_sales x household_demographics: PARTITIONED"), "{ran:?}");
}

#[test]
fn closed_columns_are_not_asked_for_and_a_closed_table_is_named() {
    let script = format!(
        "{} CREATE TABLE IF NOT EXISTS closed_sales AS TABLE sales;
         CREATE OR REPLACE VIEW opened AS SELECT custkey FROM closed_sales;
         CREATE OR REPLACE VIEW hive.elsewhere.buyers AS SELECT custkey FROM sales",
        "CREATE SCHEMA IF NOT EXISTS hive.elsewhere;".to_owned()
            + &warehouse("hive.guarded", BY_STATUS)
    );
    assert_eq!(run("guarded_tables", "ALIGNED", &script).status, 0);
    let script = format!(
        "USE hive.guarded; EXPLAIN WHY {SALES} WHERE orderstatus = 'P';
         EXPLAIN WHY SELECT name FROM hive.elsewhere.buyers JOIN customers USING (custkey);
         EXPLAIN WHY SELECT name FROM opened JOIN customers USING (custkey)"
    );
    let [by_column, by_view, closed] = answers(&run_as_guest("why_guarded", &script));
    assert!(by_column.contains(AGREES) && by_column.contains("363 rows"), "{by_column}");
    assert!(by_view.contains(AGREES), "{by_view}");
    assert!(closed.contains("A view reads hive.guarded.closed_sales"), "{closed}");
    assert!(closed.contains(FALLS_BACK), "{closed}");
}

#[test]
fn the_users_transaction_is_left_alone() {
    let script = "START TRANSACTION;
        EXPLAIN WHY WITH n AS (TABLE nation) SELECT 1 FROM n JOIN region USING (regionkey);
        SELECT count(*) FROM region; COMMIT";
    let ran = run("why_in_transaction", "ALIGNED", script);
    let [answer, count] = answers(&ran);
    assert!(answer.contains(AGREES) && count.contains(" 5 ") && ran.status == 0, "{ran:?}");
}

#[test]
fn the_servers_own_functions_lambdas_rows_and_writes_are_planned() {
    let script = format!(
        "{} CREATE OR REPLACE FUNCTION memory.default.twice(x bigint) RETURNS bigint RETURN 2 * x;
         SET PATH memory.default;
         CREATE TABLE IF NOT EXISTS nested AS SELECT custkey, map(ARRAY[1], ARRAY[acctbal]) AS m,
           CAST(ROW(nationkey) AS row(nation bigint)) AS r FROM tpch.tiny.customer;
         EXPLAIN WHY SELECT twice(orderkey), transform_values(m, (k, v) -> v + 1), r
           FROM sales JOIN nested USING (custkey);
         EXPLAIN WHY INSERT INTO customers SELECT custkey, name, secret FROM sales JOIN customers USING (custkey)",
        warehouse("hive.own", BY_STATUS)
    );
    for answer in answers::<2>(&run("why_own_functions", "ALIGNED", &script)) {
        assert!(answer.contains(AGREES), "{answer}");
    }
}

#[test]
fn exported_tables_are_imported_and_plan_as_on_the_server() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("tables.txt").display().to_string();
    let query = "SELECT name FROM recent JOIN customers USING (custkey)";
    let script = format!(
        "{} CREATE OR REPLACE VIEW recent AS SELECT custkey FROM sales WHERE orderdate >= DATE '1998-01-01';
         EXPLAIN WHY {query}; EXPORT TABLES TO '{file}' FOR {query}",
        warehouse("iceberg.exported", "partitioning = ARRAY['year(orderdate)']")
    );
    let [on_server] = answers(&run("export", "ALIGNED", &script));
    let mut lab = Lab::new();
    lab.run(&format!("IMPORT TABLES FROM '{file}'"));
    lab.run("USE iceberg.exported");
    let here = lab.cells(&format!("EXPLAIN WHY {query}")).concat().concat();
    for answer in [on_server, here] {
        assert!(answer.contains("1,346 rows") && answer.contains("leaves 1 of 7"), "{answer}");
    }
}
