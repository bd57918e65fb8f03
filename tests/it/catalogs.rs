//! The catalogs: their rows, their statistics, and ANALYZE.

use crate::lab::{Lab, joinlab};

/// A column's row of SHOW STATS, without its name.
fn statistics(lab: &mut Lab, table: &str, column: &str) -> Vec<String> {
    let rows = lab.cells(&format!("SHOW STATS FOR {table}"));
    rows.into_iter().find(|row| row[0] == column).expect("the column is listed")[1..].to_vec()
}

fn row_count(lab: &mut Lab, table: &str) -> String {
    statistics(lab, table, "NULL").remove(3)
}

#[test]
fn tpch_has_trinos_statistics() {
    let mut lab = Lab::new();
    for case in include_str!("../data/trino_statistics.txt").split("\n\n").skip(1) {
        let (subject, expected) = case.split_once('\n').unwrap();
        let rows = lab.cells(&format!("SHOW STATS FOR {subject}"));
        assert_eq!(rows.len(), expected.lines().count(), "{subject}");
        for (row, expected) in rows.iter().zip(expected.lines()) {
            let is_same = |(ours, theirs): (&String, &str)| {
                ours == theirs || ours.parse::<f64>().is_ok_and(|ours| theirs.parse() == Ok(ours))
            };
            assert!(
                row.iter().zip(expected.split(',')).all(is_same),
                "{subject}\n{row:?}\n{expected}"
            );
        }
    }
}

#[test]
fn kept_and_streamed_tables_have_the_same_rows_on_any_number_of_workers() {
    let digest = |table| {
        format!(
            "SELECT count(*), sum(orderkey * linenumber), sum(length(comment)), max(shipdate) FROM {table}"
        )
    };
    for workers in [1, 7] {
        let mut lab = Lab::new().workers(workers);
        let streamed = lab.row(&digest("tpch.tiny.lineitem"));
        assert!(streamed.starts_with("60175, "));
        assert_eq!(lab.row(&digest("lineitem")), streamed);
    }
}

#[test]
fn any_scale_within_the_range_is_a_schema() {
    let mut lab = Lab::new();
    assert_eq!(lab.row("SELECT count(*) FROM tpch.\"sf0.002\".orders"), "3000");
    assert_eq!(lab.row_count("SELECT orderkey, partkey FROM tpch.sf100000.lineitem LIMIT 3"), 3);
    for schema in ["sf0", "sfnan", "sf-1", "sf1e9", "small"] {
        assert_eq!(lab.error_name(&format!("TABLE tpch.\"{schema}\".region")), "SCHEMA_NOT_FOUND");
    }
}

#[test]
fn analyze_counts_small_columns_exactly() {
    let mut lab = Lab::new().with(
        "CREATE TABLE t AS SELECT * FROM (VALUES
           (TINYINT '-3', 1.50, DOUBLE '-0', 'один', DATE '2024-02-29', true, ARRAY[1, 2]),
           (TINYINT '7', -2.25, 0e0, 'a string past twelve bytes', NULL, false, NULL),
           (TINYINT '7', NULL, nan(), 'a string past twelve bytes', NULL, true, ARRAY[3]),
           (NULL, NULL, 2.5e0, NULL, DATE '2020-01-01', true, NULL)) v (i, n, f, s, d, b, a)",
    );
    assert_eq!(row_count(&mut lab, "t"), "NULL");
    assert_eq!(lab.row_count("ANALYZE t"), 4);
    assert_eq!(
        lab.rows("SHOW STATS FOR t"),
        [
            "i, NULL, 2.0, 0.25, NULL, -3, 7",
            "n, NULL, 2.0, 0.5, NULL, -2.25, 1.5",
            "f, NULL, 3.0, 0.0, NULL, 0.0, 2.5",
            "s, 60.0, 2.0, 0.25, NULL, NULL, NULL",
            "d, NULL, 2.0, 0.5, NULL, 2020-01-01, 2024-02-29",
            "b, NULL, 2.0, 0.0, NULL, NULL, NULL",
            "a, 15.0, NULL, 0.5, NULL, NULL, NULL",
            "NULL, NULL, NULL, NULL, 4.0, NULL, NULL",
        ]
    );
}

#[test]
fn analyze_estimates_large_counts_closely_and_alike_on_any_number_of_cores() {
    let show = |threads| {
        let sql =
            "ANALYZE lineitem WITH (columns = ARRAY['orderkey', 'extendedprice', 'shipdate']);
                   SHOW STATS FOR lineitem";
        let mut command = crate::lab::binary();
        command.args(["--scale", "0.01", "--output-format", "TSV", "--execute", sql]);
        String::from_utf8(command.env("RAYON_NUM_THREADS", threads).output().unwrap().stdout)
            .unwrap()
    };
    let shown = show("1");
    assert_eq!(show("5"), shown);
    let distinct = |column: &str| -> f64 {
        let row = shown.lines().find(|row| row.starts_with(column)).unwrap();
        row.split('\t').nth(2).unwrap().parse().unwrap()
    };
    assert_eq!(distinct("shipdate"), 2518.0);
    assert!((distinct("orderkey") / 15_000.0 - 1.0).abs() < 0.015);
    assert!((distinct("extendedprice") / 35_921.0 - 1.0).abs() < 0.015);
}

#[test]
fn statistics_go_stale_and_follow_a_renamed_table() {
    let mut lab = Lab::new().with("ANALYZE region").with("INSERT INTO region SELECT * FROM region");
    lab.run("ALTER TABLE region RENAME TO area");
    assert_eq!(
        (lab.row("SELECT count(*) FROM area"), row_count(&mut lab, "area")),
        ("10".into(), "5.0".into())
    );

    // A column that is left out keeps its figures, its values as long as before.
    lab.run("ANALYZE area WITH (columns = ARRAY['regionkey'])");
    assert_eq!(row_count(&mut lab, "area"), "10.0");
    assert_eq!(statistics(&mut lab, "area", "name")[..2], ["68.0", "5.0"]);
    lab.run("CALL system.drop_stats('default', 'area')");
    assert_eq!(row_count(&mut lab, "area"), "NULL");
}

#[test]
fn analyze_on_tpch_keeps_its_result() {
    let orders = "tpch.\"sf0.02\".orders";
    let mut lab =
        Lab::new().with(&format!("ANALYZE {orders} WITH (columns = ARRAY['orderstatus'])"));
    assert_eq!(row_count(&mut lab, orders), "30000.0");
    let pending = row_count(&mut lab, &format!("(SELECT * FROM {orders} WHERE orderstatus = 'P')"));
    assert_eq!(pending.parse::<f64>().unwrap().round(), 771.0);
}

#[test]
fn a_write_that_fails_part_way_changes_nothing() {
    let mut lab = Lab::new().with("CREATE TABLE t AS SELECT BIGINT '1' AS k");
    let failing = "SELECT 1 / (orderkey - 60000) AS k FROM lineitem";
    assert_eq!(lab.error_name(&format!("INSERT INTO t {failing}")), "DIVISION_BY_ZERO");
    assert_eq!(lab.error_name(&format!("CREATE TABLE u AS {failing}")), "DIVISION_BY_ZERO");
    assert_eq!(lab.rows("TABLE t"), ["1"]);
    assert_eq!(lab.error_name("TABLE u"), "TABLE_NOT_FOUND");
}

#[test]
fn writes_fail_with_trinos_error_names() {
    let mut lab = Lab::new().with("CREATE VIEW v AS SELECT 1 AS a");
    for (sql, name) in [
        ("CREATE TABLE tpch.tiny.t (a integer)", "NOT_SUPPORTED"),
        ("INSERT INTO tpch.tiny.region SELECT * FROM region", "NOT_SUPPORTED"),
        ("DROP TABLE information_schema.tables", "NOT_SUPPORTED"),
        ("CREATE TABLE nowhere.t (a integer)", "NOT_FOUND"),
        ("CREATE TABLE t (a integer, A integer)", "DUPLICATE_COLUMN_NAME"),
        ("CREATE TABLE t AS SELECT NULL AS a", "COLUMN_TYPE_UNKNOWN"),
        ("CREATE OR REPLACE VIEW region AS SELECT 1 AS a", "TABLE_ALREADY_EXISTS"),
        ("DROP TABLE IF EXISTS v", "GENERIC_USER_ERROR"),
        ("DROP VIEW region", "GENERIC_USER_ERROR"),
        ("INSERT INTO v VALUES 1", "NOT_SUPPORTED"),
        ("ANALYZE v", "NOT_SUPPORTED"),
        ("ALTER TABLE region RENAME TO nation", "TABLE_ALREADY_EXISTS"),
        ("ALTER TABLE region RENAME TO tpch.tiny.area", "NOT_SUPPORTED"),
        ("CREATE SCHEMA default", "SCHEMA_ALREADY_EXISTS"),
        ("DROP SCHEMA default", "SCHEMA_NOT_EMPTY"),
    ] {
        assert_eq!(lab.error_name(sql), name, "{sql}");
    }
}

#[test]
fn information_schema_describes_the_catalog_as_it_is_now() {
    let mut lab = Lab::new().with("CREATE SCHEMA s").with("CREATE VIEW s.v AS SELECT 1 AS One");
    let about =
        |table| format!("SELECT * FROM information_schema.{table} WHERE table_schema = 's'");
    assert_eq!(lab.row(&about("tables")), "memory, s, v, VIEW");
    assert_eq!(lab.row(&about("columns")), "memory, s, v, one, 1, NULL, YES, integer");
    assert_eq!(lab.row(&about("views")), "memory, s, v, SELECT 1 AS One");
    assert_eq!(lab.row("SELECT count(*) FROM tpch.information_schema.schemata"), "10");
}

#[test]
fn a_column_too_large_to_keep_meets_the_host_guard_and_the_session_lives() {
    let script = "SELECT max(custkey) FROM orders; SELECT count(comment) FROM nation;";
    let flags =
        ["--scale", "1000", "--max-memory", "200MB", "--ignore-errors", "--output-format", "CSV"];
    let ran = joinlab(&flags, script);
    assert!(ran.stderr.contains("EXCEEDED_HOST_MEMORY_LIMIT"), "{ran:?}");
    assert_eq!(ran.stdout, "\"25\"\n");
}
