//! What runs here and not on Trino: pasted spaces, and some correlated subqueries.

use crate::lab::Lab;

#[test]
fn invisible_spaces_are_spaces_outside_strings() {
    let sql = "\u{feff}SELECT\u{a0}length('a\u{a0}')\u{202f}FROM \u{200b}region\u{a0}LIMIT 1";
    assert_eq!(Lab::tiny().row(sql), "2");
    let error = Lab::tiny().error("SELECT 1,\r\nnothing\r\nFROM nation").to_string();
    assert!(error.contains("line 2:1: "), "{error}");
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
