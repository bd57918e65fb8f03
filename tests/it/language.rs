//! What recorded answers cannot hold: where an error points, what it advises, and the subqueries
//! that run here and not on Trino 434.

use crate::lab::Lab;

#[track_caller]
fn assert_errors(cases: &[(&str, &str)]) {
    let mut lab = Lab::tiny();
    for (sql, expected) in cases {
        let error = lab.error(sql).to_string();
        assert!(error.contains(expected), "{sql}\n{error}");
    }
}

#[test]
fn errors_point_where_trinos_do() {
    assert_errors(&[
        ("SELECT name,\n  nothing FROM nation", "(COLUMN_NOT_FOUND): line 2:3: "),
        ("SELECT 'я', nothing\r\nFROM nation", "(COLUMN_NOT_FOUND): line 1:13: "),
        ("SELECT * FROM tpch.tiny.nothing", "(TABLE_NOT_FOUND): line 1:15: "),
        ("SELECT 1 + nothing(name) FROM nation", "(FUNCTION_NOT_FOUND): line 1:12: "),
        ("SELECT name FROM nation WHERE (nationkey)   = '1'", "(TYPE_MISMATCH): line 1:45: "),
        ("SELECT 1, CAST(1 AS date)", "(TYPE_MISMATCH): line 1:11: "),
        ("SELECT count(*), name FROM nation", "(EXPRESSION_NOT_AGGREGATE): line 1:18: "),
        ("SELECT name FROM nation ORDER BY 2", "(INVALID_COLUMN_REFERENCE): line 1:34: "),
        ("SELECT * FROM (SELECT * FROM (SELECT name, FROM nation))", "(SYNTAX_ERROR): line 1:44: "),
        ("SELECT 1 IN (SELECT 1 +)", "(SYNTAX_ERROR): line 1:24: "),
        ("SELECT 1 +", "(SYNTAX_ERROR): line 1:11: mismatched input '<EOF>'"),
    ]);
}

#[test]
fn a_misspelt_name_gets_the_nearest() {
    assert_errors(&[
        ("SELECT natoinkey FROM nation", "Did you mean 'nationkey'?"),
        ("SELECT n.nmae FROM nation n", "Did you mean 'n.name'?"),
        ("SELECT x.name FROM nation n", "Did you mean 'n.name'?"),
        ("SELECT * FROM natoin", "nation'?"),
        ("WITH totals AS (SELECT 1) SELECT * FROM total", "Did you mean 'totals'?"),
        ("SELECT lenght(name) FROM nation", "Did you mean 'length'?"),
        ("SELECT coalesec(1, 2)", "Did you mean 'coalesce'?"),
        ("SELECT CAST(1 AS varchr)", "Did you mean 'varchar'?"),
        ("SELECT * FROM nation JOIN region USING (regionky)", "Did you mean 'regionkey'?"),
    ]);
}

#[test]
fn habits_from_elsewhere_are_named() {
    assert_errors(&[
        ("SELECT ‘ASIA’", "‘ is a typographic quote"),
        ("SELECT “name” FROM region", "“ is a typographic quote"),
        ("SELECT 'ASIA’ FROM region", "typographic quote"),
        ("SELECT name AS страна FROM nation", "needs double quotes"),
        ("SELECT 1 FROM region WHERE name = \"ASIA\"", "text goes in single quotes"),
        ("SELECT 1::bigint", "write CAST(value AS type)"),
        ("SELECT 1 LIMIT 1 OFFSET 1", "OFFSET comes before LIMIT"),
        ("SELECT regionkey + 1 AS k FROM nation GROUP BY k", "write its position, 1"),
        ("SELECT 1 FROM nation JOIN region", "JOIN needs ON or USING"),
    ]);
}

#[test]
fn what_only_trino_has_is_refused_by_name() {
    let refused = |what: &str| format!("{what} is not supported");
    assert_errors(&[
        ("SELECT * FROM region TABLESAMPLE SYSTEM (5)", &refused("TABLESAMPLE")),
        ("SELECT now() AT TIME ZONE 'UTC'", &refused("AT TIME ZONE")),
        ("SELECT CAST('a' AS char(2))", &refused("The type char")),
        ("SELECT CAST(NULL AS row(a integer))", &refused("The type row")),
        ("SELECT TIME '10:00'", &refused("The type time")),
        ("SELECT transform(ARRAY[1], x -> x)", "Lambda expressions are not supported"),
    ]);
}

#[test]
fn invisible_spaces_are_spaces_outside_strings() {
    let sql = "\u{feff}SELECT\u{a0}length('a\u{a0}')\u{202f}FROM \u{200b}region\u{a0}LIMIT 1";
    assert_eq!(Lab::tiny().row(sql), "2");
}

#[test]
fn subqueries_that_trino_refuses_equal_their_joins() {
    let mut lab = Lab::tiny();
    let pairs = [
        (
            "SELECT name, (SELECT count(*) FROM supplier s WHERE s.nationkey = n.nationkey
                           HAVING count(*) > 4) FROM nation n",
            "SELECT n.name, if(count(*) > 4, count(*))
             FROM nation n LEFT JOIN supplier s ON s.nationkey = n.nationkey GROUP BY 1",
        ),
        (
            "SELECT name, (SELECT sum(suppkey * n.regionkey) FROM supplier s
                           WHERE s.nationkey = n.nationkey) FROM nation n",
            "SELECT n.name, sum(suppkey * regionkey)
             FROM nation n LEFT JOIN supplier s ON s.nationkey = n.nationkey GROUP BY 1",
        ),
        (
            "SELECT (SELECT coalesce(r.name, '?') || n.name FROM region r
                     WHERE r.regionkey = n.nationkey) FROM nation n",
            "SELECT r.name || n.name FROM nation n LEFT JOIN region r ON r.regionkey = n.nationkey",
        ),
        (
            "SELECT (SELECT name FROM region r WHERE r.regionkey = n.nationkey LIMIT 1)
             FROM nation n",
            "SELECT r.name FROM nation n LEFT JOIN region r ON r.regionkey = n.nationkey",
        ),
        (
            "SELECT r.name, odd, total FROM region r LEFT JOIN LATERAL (
                 SELECT nationkey % 2 AS odd, count(*) AS total FROM nation
                 WHERE regionkey < r.regionkey GROUP BY 1) ON true",
            "SELECT r.name, nationkey % 2, nullif(count(nationkey), 0)
             FROM region r LEFT JOIN nation n ON n.regionkey < r.regionkey GROUP BY 1, 2",
        ),
        (
            "SELECT a FROM (VALUES ARRAY[1, 2], ARRAY[3], ARRAY[]) t (a)
             WHERE NOT EXISTS (SELECT 1 FROM UNNEST(a) u (x) WHERE x > 2)",
            "VALUES ARRAY[1, 2], ARRAY[]",
        ),
        ("VALUES (SELECT max(regionkey) FROM region), 7", "VALUES 4, 7"),
        ("SELECT * FROM UNNEST((SELECT array_agg(regionkey) FROM region))", "VALUES 0, 1, 2, 3, 4"),
    ];
    for (subquery, join) in pairs {
        assert_eq!(lab.sorted_rows(subquery), lab.sorted_rows(join), "{subquery}");
    }
}

#[test]
fn a_correlation_that_no_join_can_express_is_refused() {
    let sql = "SELECT (SELECT name FROM region WHERE regionkey < n.regionkey ORDER BY 1 LIMIT 1) \
               FROM nation n";
    assert_errors(&[(sql, "(NOT_SUPPORTED): line 1:9: Given correlated subquery")]);
}
