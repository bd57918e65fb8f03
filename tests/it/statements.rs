//! The statements that are not queries.

use crate::lab::{Lab, joinlab};

#[test]
fn a_property_shows_as_it_was_written_until_it_is_reset() {
    let mut lab = Lab::new();
    let shown = |lab: &mut Lab| lab.cells("SHOW SESSION LIKE 'join_max%'")[0][..3].join(" / ");
    lab.run("SET SESSION JOIN_MAX_BROADCAST_TABLE_SIZE = '1.5' || ' GB'");
    assert_eq!(shown(&mut lab), "join_max_broadcast_table_size / 1.5 GB / 100MB");
    lab.error("SET SESSION join_max_broadcast_table_size = '100mb'");
    assert_eq!(shown(&mut lab), "join_max_broadcast_table_size / 1.5 GB / 100MB");
    lab.run("RESET SESSION join_max_broadcast_table_size");
    assert_eq!(shown(&mut lab), "join_max_broadcast_table_size / 100MB / 100MB");
}

#[test]
fn a_bad_property_value_names_its_fault() {
    let mut lab = Lab::new();
    for (assignment, fault) in [
        ("join_distribution_type = 'REPLICATED'", "[BROADCAST, PARTITIONED, AUTOMATIC]"),
        ("join_distribution_type = BROADCAST", "single quotes"),
        ("join_distribution_type = NULL", "must not be null"),
        ("join_distribution = 'BROADCAST'", "Did you mean 'join_distribution_type'?"),
        ("join_max_broadcast_table_size = 100", "Cannot cast type integer to varchar"),
        ("colocated_join = 'true'", "Cannot cast type varchar(4) to boolean"),
        ("task_concurrency = 6", "must be a power of 2"),
        ("spill_enabled = 'yes'", "Cannot cast type varchar(3) to boolean"),
        ("spil_enabled = true", "does not exist. Did you mean 'spill_enabled'?"),
        ("query_max_run_time = '10 minutes'", "expected a time"),
        ("query_max_run_time = 10", "single quotes, as in '100.00d'"),
        ("query_max_total_memory = '1gb'", "Unknown unit"),
        ("retry_policy = 'ALWAYS'", "[TASK, QUERY, NONE]"),
        ("enable_large_dynamic_filters = true", "Trino 481 has removed it"),
        ("worker_count = 1001", "from 1 to 1000"),
        ("worker_count = -1", "from 1 to 1000"),
        ("max_reordered_joins = 1", "from 2 to"),
        ("filter_conjunction_independence_factor = nan()", "from 0 to 1"),
    ] {
        let error = lab.error(&format!("SET SESSION {assignment}"));
        assert_eq!(error.name(), "INVALID_SESSION_PROPERTY", "{assignment}");
        assert!(error.message().contains(fault), "{error}");
    }
}

#[test]
fn a_property_of_trinos_that_does_nothing_here_is_accepted_with_a_notice() {
    let mut lab = Lab::new();
    let mut notices = |sql: &str| lab.run(sql).notices().collect::<String>();
    for (name, value) in [
        ("spill_enabled", "true"),
        ("query_max_run_time", "'1.5h'"),
        ("retry_policy", "'task'"),
        ("max_drivers_per_task", "3"),
    ] {
        let notice = format!("Trino's session property '{name}' has no effect in joinlab.");
        assert_eq!(notices(&format!("SET SESSION {name} = {value}")), notice);
        assert_eq!(notices(&format!("COMPARE ({name} IN ({value})) SELECT 1")), notice);
        assert_eq!(notices(&format!("RESET SESSION {name}")), "");
    }
    assert_eq!(notices("SET SESSION task_concurrency = 8"), "");

    let ran = joinlab(&["--session", "spill_enabled=true"], "");
    assert!(ran.status == 0 && ran.stderr.contains("'spill_enabled' has no effect"), "{ran:?}");
    assert_eq!(joinlab(&["--session", "query_priority=high"], "").status, 1);
}

#[test]
fn the_page_on_properties_is_in_step_with_the_declarations() {
    let row = |cells: &Vec<String>| {
        let [name, _, default, ty, description] = cells.as_slice() else { panic!("{cells:?}") };
        format!("| `{name}` | {ty} | {default} | {description} |")
    };
    let listed = Lab::new().cells("SHOW SESSION");
    let acting = listed.iter().filter(|cells| cells[4] != "No effect in joinlab");
    let declared: Vec<_> = acting.map(row).collect();
    let page = include_str!("../../docs/properties.md");
    let documented: Vec<_> = page.lines().filter(|line| line.starts_with("| `")).collect();
    assert_eq!(documented, declared);
}

#[test]
fn statements_fail_with_trinos_error_names() {
    let mut lab =
        Lab::new().with("CREATE TABLE t (x bigint)").with("CREATE VIEW w AS SELECT * FROM t");
    for (sql, name) in [
        ("USE nope", "NOT_FOUND"),
        ("USE nope.tiny", "NOT_FOUND"),
        ("SHOW TABLES FROM tpch.nope", "SCHEMA_NOT_FOUND"),
        ("SHOW SCHEMAS FROM nope", "CATALOG_NOT_FOUND"),
        ("SHOW CATALOGS LIKE 't%' ESCAPE 'ab'", "INVALID_FUNCTION_ARGUMENT"),
        ("SHOW STATS FOR nope", "TABLE_NOT_FOUND"),
        ("SHOW TABLES nation", "SYNTAX_ERROR"),
        ("DESCRIBE nope", "TABLE_NOT_FOUND"),
        ("SET SESSION nope.x = 1", "CATALOG_NOT_FOUND"),
        ("SET SESSION join-distribution-type = 'BROADCAST'", "SYNTAX_ERROR"),
        ("EXPLAIN SELECT FROM t", "SYNTAX_ERROR"),
        ("EXPLAIN (TYPE VALIDATE) SELECT y FROM t", "COLUMN_NOT_FOUND"),
        ("ANALYZE t WITH (x = 1)", "INVALID_ANALYZE_PROPERTY"),
        ("ANALYZE t WITH (columns = 'x')", "INVALID_ANALYZE_PROPERTY"),
        ("ANALYZE t WITH (columns = ARRAY['y'])", "INVALID_ANALYZE_PROPERTY"),
        ("CALL system.nope()", "PROCEDURE_NOT_FOUND"),
        ("CALL system.drop_stats('default')", "INVALID_ARGUMENTS"),
        ("CALL system.drop_stats('default', table_name => 't')", "INVALID_ARGUMENTS"),
        ("CALL system.set_stats('default', 't', 'many')", "INVALID_PROCEDURE_ARGUMENT"),
        ("CREATE TABLE u (x bigint, X integer)", "DUPLICATE_COLUMN_NAME"),
        ("CREATE TABLE u (x bigint) WITH (format = 'ORC')", "INVALID_TABLE_PROPERTY"),
        ("CREATE TABLE u (a, b) AS SELECT 1", "MISMATCHED_COLUMN_ALIASES"),
        ("CREATE TABLE u AS SELECT NULL AS x", "COLUMN_TYPE_UNKNOWN"),
        ("CREATE VIEW v AS SELECT 1", "MISSING_COLUMN_NAME"),
        ("CREATE OR REPLACE VIEW w AS SELECT * FROM w", "VIEW_IS_RECURSIVE"),
        ("INSERT INTO t (y) VALUES 1", "COLUMN_NOT_FOUND"),
        ("INSERT INTO t (x, x) VALUES (1, 1)", "DUPLICATE_COLUMN_NAME"),
    ] {
        assert_eq!(lab.error_name(sql), name, "{sql}");
    }
}

#[test]
fn what_is_not_supported_is_refused_by_name() {
    let mut lab = Lab::new();
    for (sql, name) in [
        ("DELETE FROM nation", "DELETE"),
        ("START TRANSACTION", "START TRANSACTION"),
        ("SHOW CREATE TABLE nation", "SHOW CREATE"),
        ("CREATE MATERIALIZED VIEW v AS SELECT 1 AS x", "MATERIALIZED VIEW"),
        ("CREATE TABLE t (x bigint NOT NULL)", "NOT NULL"),
        ("ALTER TABLE nation ADD COLUMN x bigint", "ADD"),
        ("EXPLAIN (TYPE IO) SELECT 1", "IO"),
        ("EXPLAIN ANALYZE INSERT INTO region TABLE region", "INSERT"),
    ] {
        let error = lab.error(sql);
        assert_eq!(error.name(), "NOT_SUPPORTED", "{sql}");
        assert!(error.message().contains(name), "{error}");
    }
}

#[test]
fn a_write_that_fails_leaves_the_table_as_it_was() {
    let mut lab = Lab::new().with("CREATE TABLE t AS SELECT 1 AS x");
    let failing = "SELECT CAST(1 / (60000 - orderkey) AS integer) AS x FROM orders";
    for write in ["INSERT INTO t", "CREATE OR REPLACE TABLE t AS", "CREATE TABLE u AS"] {
        assert_eq!(lab.error_name(&format!("{write} {failing}")), "DIVISION_BY_ZERO");
    }
    assert_eq!(lab.rows("TABLE t"), ["1"]);
    assert_eq!(lab.error_name("TABLE u"), "TABLE_NOT_FOUND");
}

#[test]
fn insert_fills_the_named_columns_and_leaves_the_rest_null() {
    let mut lab = Lab::new().with("CREATE TABLE t (a bigint, b varchar, c double)");
    assert_eq!(lab.row_count("INSERT INTO t (c, a) VALUES (1, 2)"), 1);
    assert_eq!(lab.row_count("INSERT INTO t (SELECT 3, 'x', 4)"), 1);
    assert_eq!(lab.row_count("CREATE TABLE IF NOT EXISTS t AS SELECT 1 AS z"), 0);
    assert_eq!(lab.sorted_rows("TABLE t"), ["2, NULL, 1.0", "3, x, 4.0"]);
}

#[test]
fn a_renamed_table_stays_in_its_schema() {
    let mut lab = Lab::new().with("CREATE SCHEMA s").with("CREATE TABLE s.a (x bigint)");
    lab.run("USE tpch.tiny");
    lab.run("ALTER TABLE memory.s.a RENAME TO b");
    assert_eq!(lab.rows("SHOW TABLES FROM memory.s"), ["b"]);
    assert_eq!(lab.error_name("DROP SCHEMA memory.s"), "SCHEMA_NOT_EMPTY");
    lab.run("DROP SCHEMA memory.s CASCADE");
    assert_eq!(lab.row_count("SHOW SCHEMAS FROM memory LIKE 's'"), 0);
}

#[test]
fn a_view_keeps_the_schema_that_it_was_written_in() {
    let mut lab = Lab::tiny();
    lab.run("CREATE VIEW memory.default.\"ви́д\" /* ; */ AS\n  SELECT count(*) AS n FROM supplier");
    lab.run("USE sf1");
    assert_eq!(lab.row("TABLE memory.default.\"ви́д\""), "100");
}

#[test]
fn statistics_are_gathered_edited_and_dropped() {
    let mut lab = Lab::new();
    let figures = |lab: &mut Lab| {
        let rows = lab.cells("SHOW STATS FOR nation");
        [rows[0][2].clone(), rows[2][2].clone(), rows[2][6].clone(), rows[4][4].clone()]
    };
    assert_eq!(lab.row_count("ANALYZE nation WITH (columns = ARRAY['regionkey'])"), 25);
    assert_eq!(figures(&mut lab), ["NULL", "5.0", "4", "25.0"]);
    lab.run(
        "CALL system.set_stats(schema_name => 'default', table_name => 'nation', row_count => 1e6)",
    );
    lab.run(
        "CALL memory.system.set_stats(schema_name => 'default', table_name => 'nation', \
         column_name => 'regionkey', distinct_values_count => 50, high_value => 99)",
    );
    assert_eq!(figures(&mut lab), ["NULL", "50.0", "99", "1000000.0"]);
    lab.run("CALL system.drop_stats('default', 'nation')");
    assert_eq!(figures(&mut lab), ["NULL"; 4]);
}
