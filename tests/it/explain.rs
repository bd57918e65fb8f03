//! EXPLAIN in each of its forms. The expected text is in `snapshots/`.

use itertools::Itertools;
use regex::Regex;
use serde_json::Value;

use crate::lab::{Lab, Q};

const LESSON: &str = "SELECT o.orderkey, c.name \
    FROM tpch.sf100.orders o JOIN tpch.sf1.customer c ON o.custkey = c.custkey";
const NATIONS: &str =
    "SELECT n.name, r.name FROM nation n JOIN region r ON n.regionkey = r.regionkey";
const THREE_TABLES: &str = "SELECT n.name, sum(o.totalprice) \
    FROM sf1.nation n JOIN sf1.customer c ON n.nationkey = c.nationkey \
    JOIN sf1.orders o ON o.custkey = c.custkey \
    WHERE o.orderdate >= DATE '1995-01-01' GROUP BY 1 ORDER BY 2 DESC LIMIT 3";
/// Two thirds of the orders are given to one customer, or with NULL to none.
const SKEWED: &str = "CREATE TABLE skewed AS \
    SELECT orderkey, if(orderkey % 3 = 0, custkey, HOT) AS custkey FROM orders";

/// Each statement with its answer, the times of a run left out.
fn transcript(mut lab: Lab, statements: &[&str]) -> String {
    let times = Regex::new(r"(CPU|Execution): [\d.]+[num]?s( \([\d.]+%\))?").unwrap();
    let mut answers = statements.iter().map(|sql| {
        let answer = if sql.starts_with("EXPLAIN") { lab.row(sql) } else { lab.rows(sql).concat() };
        format!("> {sql}\n{}", times.replace_all(&answer, "$1: _")).trim_end().to_owned()
    });
    answers.join("\n\n")
}

fn why(query: &str) -> String {
    format!("EXPLAIN WHY {query}")
}

fn analyze(query: &str) -> String {
    format!("EXPLAIN ANALYZE {query}")
}

#[test]
fn plans_read_as_in_trino() {
    let queries = [
        LESSON,
        THREE_TABLES,
        "SELECT name FROM sf100.customer WHERE nationkey NOT IN (SELECT nationkey FROM sf100.nation)",
        "SELECT clerk, rank() OVER (ORDER BY totalprice) FROM orders WHERE orderstatus = 'F' ORDER BY 2",
        "SELECT regionkey, count(DISTINCT name) FROM nation GROUP BY ROLLUP (regionkey) OFFSET 1",
        "SELECT x FROM nation, UNNEST(ARRAY[1, regionkey]) t(x) WHERE name LIKE '%A' UNION VALUES 7, NULL",
    ];
    let statements = queries.map(|query| format!("EXPLAIN {query}"));
    insta::assert_snapshot!(transcript(Lab::tiny(), &statements.each_ref().map(String::as_str)));
}

#[test]
fn other_formats() {
    let options =
        ["TYPE LOGICAL", "FORMAT JSON", "FORMAT GRAPHVIZ", "TYPE LOGICAL, FORMAT GRAPHVIZ"];
    let statements = options.map(|options| format!("EXPLAIN ({options}) {NATIONS}"));
    insta::assert_snapshot!(transcript(Lab::tiny(), &statements.each_ref().map(String::as_str)));
}

#[test]
fn a_plan_prints_the_same_every_time() {
    let (mut lab, sql) = (Lab::tiny(), format!("EXPLAIN (FORMAT JSON) {THREE_TABLES}"));
    assert_eq!(lab.row(&sql), lab.row(&sql));
}

#[test]
fn text_in_a_query_cannot_break_a_plan() {
    let query = "SELECT name AS \"a\nb\" FROM nation WHERE comment = 'x\"}|\\\n''<y>&amp;'";
    let mut lab = Lab::tiny();

    let text = lab.row(&format!("EXPLAIN {query}"));
    assert!(text.contains(r#"'x"}|\\n'<y>&amp;'"#) && text.contains(r"[a\nb]"), "{text}");

    let graph = lab.row(&format!("EXPLAIN (FORMAT GRAPHVIZ) {query}"));
    assert!(graph.contains(r#"'x\"\}\|\\\\n'\<y\>&amp;amp;'"#), "{graph}");

    let json: Value = lab.row(&format!("EXPLAIN (FORMAT JSON) {query}")).parse().unwrap();
    assert_eq!(json["0"]["children"][0]["name"], "ScanFilterProject");
}

#[test]
fn analyze_shows_what_moved_and_what_was_held() {
    let statements = [
        "ANALYZE orders",
        "ANALYZE customer",
        &analyze(Q),
        "SET SESSION join_distribution_type = 'PARTITIONED'",
        "SET SESSION worker_count = 1000",
        &analyze(&format!("{Q} WHERE c.nationkey = 3")),
    ];
    insta::assert_snapshot!(transcript(Lab::new(), &statements));
}

/// The lines of EXPLAIN ANALYZE's summary from this label on.
fn warning(lab: &mut Lab, query: &str, label: &str) -> Option<String> {
    let text = lab.row(&analyze(query));
    let (_, summary) = text.split_once("\nSummary\n").unwrap();
    summary.split_once(&format!("\n  {label} ")).map(|(_, rest)| rest.split_whitespace().join(" "))
}

#[test]
fn analyze_names_the_hottest_key_of_a_skewed_join() {
    let query = "SELECT count(c.name) FROM skewed s LEFT JOIN customer c ON s.custkey = c.custkey";
    for (hot, key) in
        [("7", "skewed.custkey = 7 10,0"), ("NULL", "skewed.custkey IS NULL 10,000 rows")]
    {
        let mut lab = Lab::new().with(&SKEWED.replace("HOT", hot));
        let skew = warning(&mut lab, query, "Skew").unwrap();
        assert!(skew.contains("skewed x customer") && skew.contains(key), "{skew}");

        assert_eq!(warning(&mut lab.distribution("BROADCAST"), query, "Skew"), None);
    }
}

#[test]
fn analyze_flags_an_estimate_that_is_ten_times_off() {
    let mut lab = Lab::new().with("CREATE TABLE t AS SELECT * FROM nation").with("ANALYZE t");
    lab.run("INSERT INTO t SELECT n.* FROM nation n, UNNEST(sequence(1, 8))");
    assert_eq!(warning(&mut lab, "SELECT name FROM t", "Estimate"), None);

    lab.run("INSERT INTO t SELECT * FROM nation");
    let flag = warning(&mut lab, "SELECT name FROM t", "Estimate").unwrap();
    assert!(flag.contains("10× too low: 25 rows expected, 250 found"), "{flag}");
    assert!(flag.contains("ANALYZE memory.default.t"), "{flag}");
}

#[test]
fn analyze_does_not_blame_estimates_for_rows_never_meant_to_flow() {
    let mut lab = Lab::tiny().workers(20);
    for query in [
        "SELECT orderkey FROM sf1.orders LIMIT 1",
        "SELECT orderstatus, count(*) FROM orders GROUP BY 1",
        "SELECT o.orderkey FROM orders o JOIN customer c ON o.custkey = c.custkey WHERE c.nationkey = 3",
    ] {
        assert_eq!(warning(&mut lab, query, "Estimate"), None, "{query}");
    }
}

#[test]
fn analyze_does_not_blame_a_cross_join_for_what_its_dynamic_filter_removed() {
    let mut lab = Lab::new().with("ANALYZE orders").with("ANALYZE nation");
    let query = "SELECT clerk FROM orders WHERE orderkey < (SELECT max(nationkey) FROM nation)";
    assert!(lab.row(&analyze(query)).contains("removed 14,9"));
    assert_eq!(warning(&mut lab, query, "Estimate"), None);
}

#[test]
fn analyze_warns_where_only_trinos_buffers_would_break_the_limit() {
    let warns = |limit| {
        let mut lab = Lab::new().distribution("PARTITIONED").memory_per_worker(limit);
        warning(&mut lab, Q, "Memory").unwrap().contains("Trino may fail")
    };
    assert!(warns("50kB") && !warns("1GB"));
}

#[test]
fn why_tells_the_lesson() {
    let statements = [
        &why(LESSON),
        &why(Q),
        "CALL system.set_stats(schema_name => 'default', table_name => 'customer', row_count => 10)",
        &why(Q),
        "USE tpch.sf1",
        &why(Q),
        "SET SESSION join_distribution_type = 'PARTITIONED'",
        &why(Q),
        &why("SELECT 1"),
    ];
    insta::assert_snapshot!(transcript(Lab::new(), &statements));
}

#[test]
fn why_tells_each_rule() {
    let statements = [
        &why(THREE_TABLES),
        &why(
            "SELECT count(*) FROM sf1.customer c JOIN sf1.orders o ON o.custkey = c.custkey WHERE c.name LIKE '%a'",
        ),
        &why("SELECT name FROM customer WHERE acctbal > (SELECT avg(acctbal) FROM customer)"),
        &why("SELECT name FROM customer WHERE custkey NOT IN (SELECT custkey FROM sf100.orders)"),
        &why("SELECT a.name FROM nation a JOIN nation b ON upper(a.name) = b.name"),
        "SET SESSION join_distribution_type = 'BROADCAST'",
        &why(
            "SELECT c.name, n.name FROM customer c FULL JOIN nation n ON c.nationkey = n.nationkey",
        ),
        &why("SELECT l.tax, o.clerk FROM lineitem l JOIN orders o ON l.orderkey = o.orderkey"),
        "SET SESSION join_distribution_type = 'PARTITIONED'",
        &why("SELECT n.name, r.name FROM nation n, region r"),
    ];
    insta::assert_snapshot!(transcript(Lab::tiny(), &statements));
}

#[test]
fn why_fits_a_terminal_for_every_tpch_query() {
    let mut lab = Lab::tiny().with("USE tpch.sf1");
    let cases = include_str!("../conformance/result/tpch.jsonl")
        .lines()
        .map(|it| it.parse::<Value>().unwrap());
    let queries = cases.filter(|case| case["group"] == "tpch").collect_vec();
    assert_eq!(queries.len(), 22);
    for query in queries {
        for line in lab.row(&why(query["sql"].as_str().unwrap())).lines() {
            assert!(line.chars().count() <= 98, "{}: {line}", query["id"]);
        }
    }
}

#[test]
fn why_names_what_is_missing() {
    let join = "SELECT 1 FROM customer c JOIN SIDE o ON c.custkey = o.custkey JOIN nation USING (nationkey)";
    let mut lab = Lab::tiny().with("ANALYZE memory.default.orders WITH (columns = ARRAY['clerk'])");
    for (side, cause) in [
        ("memory.default.orders", "known, 15,000 rows; none for custkey"),
        ("memory.default.orders", "memory.default.orders has no statistics for custkey"),
        ("(SELECT * FROM orders WHERE orderstatus = 'F')", "when it is filtered on orderstatus"),
        ("(SELECT abs(custkey) custkey FROM orders)", "the values of abs(orders.custkey)"),
        (
            "(SELECT max(custkey) custkey FROM orders GROUP BY clerk)",
            "the values that max() returns",
        ),
        ("(SELECT custkey FROM orders GROUP BY ROLLUP (custkey))", "the rows of GROUPING SETS"),
        (
            "(SELECT custkey FROM orders ORDER BY clerk LIMIT 9)",
            "no formula for ORDER BY with LIMIT",
        ),
    ] {
        let text = lab.row(&why(&join.replace("SIDE", side))).split_whitespace().join(" ");
        assert!(text.contains(cause), "{side}: {text}");
    }
}

#[test]
fn deeply_nested_queries_are_explained() {
    let mut query = "SELECT custkey a, nationkey b FROM tpch.sf100.customer LIMIT 10".to_owned();
    let mut predicate = "nationkey = 1".to_owned();
    for level in 0..40 {
        query = format!("SELECT a + b AS a, a - b AS b FROM ({query})");
        predicate = format!("regionkey = {level} OR (nationkey > {level} AND ({predicate}))");
    }
    let text = Lab::tiny().row(&why(&format!(
        "SELECT b FROM ({query}) JOIN nation ON a = nationkey WHERE {predicate}"
    )));
    assert!(text.contains("tpch.sf100.customer"), "{text}");
}

#[test]
fn verbose_shows_each_workers_rows() {
    let text = Lab::tiny().row("EXPLAIN ANALYZE VERBOSE SELECT name FROM nation");
    let rows = text.rsplit_once("Output rows: ").expect(&text).1.trim().split(" | ");
    let rows = rows.map(|count| count.parse::<u64>().unwrap()).collect_vec();
    assert_eq!((rows.len(), rows.iter().sum()), (4, 25));
}
