//! What the recorded plans do not show: exchanges, dynamic filters, and the optimizer's limits.

use itertools::Itertools;

use crate::conformance::planned_joins;
use crate::lab::Lab;

const ORDERS_WITH_ITEMS: &str =
    "SELECT l.tax FROM lineitem l JOIN orders o ON l.orderkey = o.orderkey";

fn explain(lab: &mut Lab, sql: &str) -> String {
    lab.row(&format!("EXPLAIN {sql}"))
}

fn fragments(lab: &mut Lab, sql: &str) -> usize {
    explain(lab, sql).lines().filter(|line| line.starts_with("Fragment ")).count()
}

#[test]
fn bucketed_tables_meet_without_an_exchange_unless_that_is_turned_off() {
    assert_eq!(fragments(&mut Lab::tiny(), ORDERS_WITH_ITEMS), 1);
    assert_eq!(
        fragments(&mut Lab::tiny().with("SET SESSION colocated_join = false"), ORDERS_WITH_ITEMS),
        2
    );
}

#[test]
fn a_grouping_on_the_join_key_reuses_the_joins_partitioning() {
    let mut lab = Lab::tiny().distribution("PARTITIONED");
    let by = |key| {
        format!("SELECT {key}, count(*) FROM orders JOIN customer USING (custkey) GROUP BY 1")
    };
    assert_eq!(fragments(&mut lab, &by("custkey")), 3);
    assert_eq!(fragments(&mut lab, &by("nationkey")), 4);
    assert!(explain(&mut lab, &by("nationkey")).contains("type = PARTIAL"));
}

#[test]
fn a_probe_of_one_bucket_draws_the_whole_build_to_its_worker() {
    let sql = "SELECT o.orderkey, c.name FROM orders o LEFT JOIN customer c ON o.custkey = c.custkey \
               WHERE o.orderkey = 7";
    let mut lab = Lab::tiny().workers(7).distribution("BROADCAST");
    assert_eq!(planned_joins(&mut lab, sql)[0].distribution, "PARTITIONED");
    assert_eq!(lab.row(sql), "7, Customer#000000392");
}

#[test]
fn only_joins_that_drop_unmatched_probe_rows_publish_dynamic_filters() {
    let mut lab = Lab::tiny().distribution("PARTITIONED");
    let mut has_filter = |kind| {
        explain(&mut lab, &format!("SELECT clerk FROM orders {kind} JOIN customer USING (custkey)"))
            .contains("#df_")
    };
    assert_eq!(["INNER", "RIGHT", "LEFT", "FULL"].map(&mut has_filter), [true, true, false, false]);
    let mut lab = Lab::tiny().with("SET SESSION enable_dynamic_filtering = false");
    assert!(!explain(&mut lab, ORDERS_WITH_ITEMS).contains("#df_"));
}

#[test]
fn a_dynamic_filter_does_not_pass_a_limit() {
    let sql = "SELECT count(*) FROM (SELECT nationkey FROM nation ORDER BY nationkey DESC LIMIT 22) n \
               JOIN region r ON n.nationkey = r.regionkey";
    assert_eq!(
        Lab::tiny()
            .with("SET SESSION join_reordering_strategy = 'NONE'")
            .distribution("BROADCAST")
            .row(sql),
        "2"
    );
}

#[test]
fn a_failing_constant_fails_only_when_a_row_reaches_it() {
    let sql = |limit| format!("SELECT sum(IF(regionkey > {limit}, 1 / 0, 1)) FROM region");
    assert_eq!(Lab::tiny().row(&sql(4)), "5");
    assert_eq!(Lab::tiny().error_name(&sql(3)), "DIVISION_BY_ZERO");
}

#[test]
fn try_does_not_catch_the_errors_of_a_projection_below_it() {
    let sql = "SELECT try(x + 1) FROM (SELECT 1 / regionkey AS x FROM region)";
    assert_eq!(Lab::tiny().error_name(sql), "DIVISION_BY_ZERO");
}

#[test]
fn a_random_column_has_one_value_wherever_it_is_used() {
    let sql = "SELECT count(*) FROM (SELECT random() AS x FROM orders) WHERE x < 0.5 OR x >= 0.5";
    assert_eq!(Lab::tiny().row(sql), "15000");
    let sql = "SELECT max(x) < 0.5 FROM (SELECT random() AS x FROM orders) WHERE x < 0.5";
    assert_eq!(Lab::tiny().row(sql), "true");
}

#[test]
fn unwrapping_a_cast_keeps_the_answer_of_the_comparison() {
    let mut lab = Lab::tiny();
    let operators = ["=", "<>", "<", "<=", ">", ">=", "IS DISTINCT FROM"];
    let comparisons = [
        ("linenumber", ["3.0", "2.5", "-0.5", "2.5e0", "3000000000"].as_slice()),
        ("year(shipdate)", &["1996"]),
        ("date_trunc('month', shipdate)", &["DATE '1996-03-01'", "DATE '1996-03-13'"]),
        ("shipdate", &["TIMESTAMP '1996-03-13 00:00:00'", "TIMESTAMP '1996-03-13 12:00:00'"]),
        ("CAST(CAST(shipdate AS timestamp) + INTERVAL '23' HOUR AS date)", &["DATE '1996-03-13'"]),
        ("returnflag", &["'N'", "'NO'"]),
    ];
    for (column, literals) in comparisons {
        // The second form hides the literal from the optimizer.
        let differs = operators.iter().cartesian_product(literals).map(|(op, literal)| {
            format!("count_if(({column} {op} {literal}) IS DISTINCT FROM ({column} {op} IF(orderkey > 0, {literal})))")
        });
        let counts = lab
            .cells(&format!("SELECT {} FROM lineitem WHERE orderkey < 300", differs.format(", ")));
        assert!(counts[0].iter().all(|count| count == "0"), "{column}: {counts:?}");
    }
}

#[test]
fn a_plan_may_have_150_fragments() {
    let chain = |tables: usize| {
        let joins = (1..tables)
            .map(|at| format!("LEFT JOIN region r{at} ON r{at}.regionkey = r0.regionkey"));
        format!("SELECT r0.name FROM region r0 {}", joins.format(" "))
    };
    let mut lab = Lab::tiny().distribution("BROADCAST");
    assert_eq!(fragments(&mut lab, &chain(150)), 150);
    assert_eq!(lab.error_name(&chain(151)), "QUERY_HAS_TOO_MANY_STAGES");
    assert_eq!(lab.error_name(&format!("{} ORDER BY 1", chain(150))), "QUERY_HAS_TOO_MANY_STAGES");
}

/// Both sides hold the same constant, or one knows an equal of an expression. So an equality can be
/// restated on either side, and must still be tested somewhere.
#[test]
fn no_equality_of_a_join_is_lost_to_what_its_sides_know() {
    let with = "WITH
        ones AS (SELECT nationkey AS a, regionkey AS b, 1 AS one FROM nation),
        alike AS (SELECT * FROM ones WHERE a = b),
        raised AS (SELECT * FROM ones WHERE a = greatest(b, 1))";
    let cases = [
        ("ones l JOIN ones r ON r.a <= l.one WHERE l.b = r.one", "20"),
        ("ones l JOIN ones r ON r.a <= l.one WHERE r.b = l.one", "50"),
        ("raised l JOIN alike r ON r.one = r.a AND l.b = r.a WHERE l.a = CAST(l.a AS double)", "2"),
        (
            "ones l JOIN raised r ON r.a < CAST(l.one AS double) * 2 CROSS JOIN region
             WHERE CAST(l.b AS double) = r.one",
            "50",
        ),
        (
            "ones l LEFT JOIN LATERAL (SELECT * FROM (SELECT b, 1 AS one FROM ones GROUP BY b)
             WHERE one = l.a) r ON true WHERE r.b NOT BETWEEN 2 AND l.one",
            "10",
        ),
    ];
    let mut lab = Lab::tiny();
    for (from, total) in cases {
        assert_eq!(
            lab.row(&format!("{with} SELECT sum(l.one + r.one) FROM {from}")),
            total,
            "{from}"
        );
    }
}
