//! What is within the limits on a statement's size runs, and what is past them is refused.

use itertools::Itertools;

use crate::lab::Lab;

fn nested(depth: usize, open: &str, core: &str, close: &str) -> String {
    format!("{}{core}{}", open.repeat(depth), close.repeat(depth))
}

/// WITH queries `t0` to `t<count>`, each made from the one before by `step`.
fn with_chain(count: usize, step: impl Fn(&str) -> String) -> String {
    let named = (1..=count).map(|n| format!("t{n} AS ({})", step(&format!("t{}", n - 1))));
    format!(
        "WITH t0 AS (SELECT regionkey AS x FROM region), {} SELECT max(x) FROM t{count}",
        named.format(", ")
    )
}

#[test]
fn a_million_characters_are_the_most() {
    let padded = |length: usize| format!("SELECT 1 /*{}*/", "я".repeat(length - 13));
    let mut lab = Lab::tiny();
    assert_eq!(lab.row(&padded(1_000_000)), "1");
    assert_eq!(lab.error_name(&padded(1_000_001)), "QUERY_TEXT_TOO_LARGE");
}

#[test]
fn a_hundred_subqueries_may_nest() {
    let mut lab = Lab::tiny();
    let derived =
        nested(100, "SELECT x + 1 AS x FROM (", "SELECT max(regionkey) AS x FROM region", ")");
    assert_eq!(lab.row(&derived), "104");
    assert_eq!(lab.row(&nested(100, "SELECT 1 + (", "SELECT 0", ")")), "100");
    assert_eq!(lab.row(&nested(100, "WITH t AS (", "SELECT 7", ") SELECT * FROM t")), "7");
    assert_eq!(lab.row(&nested(100, "SELECT 1 WHERE EXISTS (", "SELECT 1", ")")), "1");
    assert_eq!(lab.row(&nested(100, "SELECT 1 WHERE 1 IN (", "SELECT 1", ")")), "1");
}

#[test]
fn long_chains_and_lists_run() {
    let mut lab = Lab::tiny();
    let sum = format!("SELECT max(regionkey{}) FROM region", " + 1".repeat(1_000));
    assert_eq!(lab.row(&sum), "1004");
    let count = |condition: String| format!("SELECT count(*) FROM orders WHERE {condition}");
    let below_1000 = lab.row(&count("orderkey < 1000".to_owned()));
    let terms = (0..1_000).map(|key| format!("orderkey + 1 = {key} + 1"));
    assert_eq!(lab.row(&count(terms.format(" OR ").to_string())), below_1000);
    let below_10000 = lab.row(&count("orderkey < 10000".to_owned()));
    assert_eq!(lab.row(&count(format!("orderkey IN ({})", (0..10_000).format(", ")))), below_10000);
    let branches = (0..1_000).map(|n| format!("SELECT {n} AS x")).join(" UNION ALL ");
    assert_eq!(lab.row(&format!("SELECT sum(x) FROM ({branches})")), "499500");
}

#[test]
fn text_that_nests_too_deep_is_refused() {
    let mut lab = Lab::tiny();
    let chain = |link: &str| format!("SELECT 1{}", link.repeat(20_000));
    let prefixed = |prefix: &str| format!("SELECT {}", nested(20_000, prefix, "1", ""));
    let statements = [
        format!("SELECT {}", nested(20_000, "(", "1", ")")),
        format!("SELECT {}", nested(20_000, "ARRAY[", "1", "]")),
        format!("SELECT {}", nested(20_000, "CASE WHEN true THEN ", "1", " END")),
        format!("SELECT CAST(NULL AS {})", nested(20_000, "ARRAY<", "date", ">")),
        format!("SELECT {}", nested(300, "(", "1", &format!("{})", " + 1".repeat(100)))),
        nested(20_000, "SELECT * FROM (", "SELECT 1", ")"),
        format!("EXPLAIN {}", chain(" + 1")),
        chain(" OR true"),
        chain("[1]"),
        chain(" UNION SELECT 1, 2"),
        prefixed("NOT "),
        prefixed("- "),
        format!("SELECT 1 FROM region{}", " JOIN region".repeat(20_000)),
    ];
    for sql in statements {
        let error = lab.error(&sql);
        assert!(error.message().starts_with("statement is too large"), "{}: {error}", &sql[..40]);
    }
    assert_eq!(lab.row("SELECT 1"), "1");
}

#[test]
fn a_short_text_cannot_grow_without_bound() {
    let mut lab = Lab::tiny();
    let statements = [
        with_chain(60, |t| format!("SELECT x FROM {t} UNION ALL SELECT x FROM {t}")),
        with_chain(2_000, |t| format!("SELECT x FROM {t}")),
        format!("SELECT {} FROM region", nested(60, "nullif(", "regionkey", ", 1)")),
        format!(
            "SELECT {} FROM region",
            nested(60, "CASE ", "regionkey", " WHEN 1 THEN 2 WHEN 2 THEN 1 END")
        ),
        nested(60, "SELECT *, * FROM (", "SELECT 1", ")"),
    ];
    for sql in statements {
        assert_eq!(lab.error_name(&sql), "QUERY_TEXT_TOO_LARGE", "{}", &sql[..60]);
    }
    let rows = with_chain(60, |t| format!("SELECT (x, x) AS x FROM {t}"));
    assert_eq!(lab.error(&rows).message(), "Arrays and rows cannot nest more than 12 deep");
    let cube = format!("SELECT 1 FROM region GROUP BY CUBE (name{})", ", name".repeat(99));
    assert_eq!(lab.error_name(&cube), "TOO_MANY_GROUPING_SETS");
}

#[test]
fn a_column_used_twice_at_each_level_is_not_written_out() {
    let doubling = with_chain(50, |t| format!("SELECT x + x AS x FROM {t}"));
    assert_eq!(Lab::tiny().row(&doubling), (4_u64 << 50).to_string());
}

#[test]
fn too_many_fragments_are_refused() {
    let mut lab = Lab::tiny();
    for tables in [200, 20_000] {
        let sql = format!("SELECT count(*) FROM region{}", ", region".repeat(tables));
        assert_eq!(lab.error_name(&sql), "QUERY_HAS_TOO_MANY_STAGES");
    }
}

#[test]
fn a_long_chain_of_except_is_refused_by_name() {
    let chain = |count| (0..=count).map(|n| format!("SELECT {n}")).join(" EXCEPT ");
    let mut lab = Lab::tiny();
    assert_eq!(lab.row(&chain(20)), "0");
    assert_eq!(lab.error_name(&chain(401)), "QUERY_TEXT_TOO_LARGE");
}

#[test]
fn a_chain_of_filtered_with_queries_keeps_its_conditions_small() {
    let step = |last: &str| format!("SELECT x + 1 AS x FROM {last} WHERE x <> 0");
    let mut lab = Lab::tiny();
    assert_eq!(lab.row(&with_chain(150, step)), "154");
    let plan = lab.run(&format!("EXPLAIN {}", with_chain(150, step))).to_string();
    let additions = plan.matches("$operator$add").count();
    assert!(additions < 150 * 50, "{additions}");
}
