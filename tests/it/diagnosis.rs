//! A memory failure names its cause, and every cure that it offers works.

use itertools::Itertools;

use crate::lab::{Lab, Q};

const BUILDS_ON_ORDERS: &str =
    "SELECT max(o.clerk), max(c.name) FROM customer c JOIN orders o ON o.custkey = c.custkey";

/// Fails the query, checks each cure on a fresh lab, and returns the message.
#[track_caller]
fn diagnosis(lab: impl Fn() -> Lab, query: &str) -> String {
    let error = lab().error(query).to_string();
    assert!(error.lines().all(|line| line.chars().count() <= 100), "{error}");
    let (_, cures) = error.split_once("\n  Cure ").unwrap_or_else(|| panic!("{error}"));
    for cure in cures.split("\n  Or ") {
        let statements =
            cure.lines().filter_map(|line| line.trim().strip_suffix(';')).collect_vec();
        let mut cured = statements.into_iter().fold(lab(), Lab::with);
        assert!(cured.session.execute(query).is_ok(), "no cure: {cure}\n\n{error}");
    }
    error
}

fn analyzed() -> Lab {
    Lab::new().with("ANALYZE orders").with("ANALYZE customer")
}

#[test]
fn forced_broadcast() {
    let lab = || Lab::new().distribution("BROADCAST").memory_per_worker("50kB");
    insta::assert_snapshot!(diagnosis(lab, Q));
}

#[test]
fn broadcast_chosen_from_stale_statistics() {
    let lab = || {
        Lab::new()
            .with("CREATE TABLE buyers AS SELECT custkey, name FROM customer WHERE custkey <= 10")
            .with("ANALYZE buyers")
            .with("INSERT INTO buyers SELECT custkey, name FROM customer WHERE custkey > 10")
            .memory_per_worker("50kB")
    };
    insta::assert_snapshot!(diagnosis(lab, &Q.replace("customer", "buyers")));
}

#[test]
fn broadcasts_that_outgrow_the_cluster() {
    let lab = || {
        Lab::new()
            .workers(32)
            .distribution("BROADCAST")
            .with("SET SESSION query_max_memory = '1MB'")
    };
    insta::assert_snapshot!(diagnosis(lab, Q));
}

#[test]
fn build_on_the_larger_side() {
    insta::assert_snapshot!(diagnosis(|| Lab::new().memory_per_worker("100kB"), BUILDS_ON_ORDERS));
}

#[test]
fn every_join_is_cured_under_every_distribution() {
    let left = BUILDS_ON_ORDERS.replace("JOIN", "LEFT JOIN");
    let not_in = "SELECT count(*) FROM nation WHERE nationkey NOT IN (SELECT orderkey FROM orders)";
    let three_tables = format!("{Q} JOIN lineitem l ON l.orderkey = o.orderkey WHERE l.tax > 0.07");
    for query in [Q, BUILDS_ON_ORDERS, &left, not_in, &three_tables] {
        for distribution in ["AUTOMATIC", "BROADCAST", "PARTITIONED"] {
            diagnosis(|| Lab::new().distribution(distribution).memory_per_worker("20kB"), query);
        }
    }
}

#[test]
fn the_limit_that_is_offered_is_about_the_least_that_works() {
    let lab = |limit: &str| Lab::new().distribution("BROADCAST").memory_per_worker(limit);
    let message = lab("10kB").error(Q).to_string();
    let (_, offered) = message.rsplit_once("query_max_memory_per_node = '").unwrap();
    let kilobytes: u32 = offered.trim_end_matches("kB';").parse().unwrap();

    lab(&format!("{kilobytes}kB")).run(Q);
    let error = lab(&format!("{}kB", kilobytes - 1)).error_name(Q);
    assert_eq!(error, "EXCEEDED_LOCAL_MEMORY_LIMIT");
}

#[test]
fn trying_a_cure_changes_nothing_in_the_session() {
    let mut lab = Lab::new().memory_per_worker("100kB");
    let state = |lab: &mut Lab| ["SHOW STATS FOR orders", "SHOW SESSION"].map(|sql| lab.rows(sql));
    let before = state(&mut lab);

    assert!(lab.error(BUILDS_ON_ORDERS).to_string().contains("ANALYZE memory.default.orders"));
    assert_eq!(state(&mut lab), before);
}

#[test]
fn a_build_too_large_for_its_workers_asks_for_more() {
    let message = diagnosis(|| analyzed().distribution("PARTITIONED").memory_per_worker("10kB"), Q);
    assert!(message.contains("worker_count") && !message.contains("ANALYZE"), "{message}");
}

#[test]
fn a_skewed_build_does_not_ask_for_more_workers() {
    let lab = || {
        Lab::new()
            .with("CREATE TABLE skewed AS SELECT if(orderkey % 3 = 0, custkey, 3) AS custkey FROM orders")
            .memory_per_worker("200kB")
    };
    let message =
        diagnosis(lab, "SELECT count(*) FROM orders o JOIN skewed s ON o.custkey = s.custkey");
    assert!(message.contains("skewed:") && !message.contains("worker_count"), "{message}");
    assert!(message.contains("skewed.custkey = 3  10,0"), "{message}");
}

#[test]
fn a_broadcast_of_one_key_is_not_told_to_partition() {
    let lab = || Lab::tiny().distribution("BROADCAST").memory_per_worker("100kB");
    let message =
        diagnosis(lab, "SELECT count(*) FROM orders a JOIN orders b ON a.custkey = b.shippriority");
    assert!(message.contains("shippriority AS bigint) = 0  15,000 rows"), "{message}");
    assert!(!message.contains("Partition the join."), "{message}");
}

#[test]
fn a_cross_join_is_not_told_to_partition() {
    let query =
        "SELECT max(o.clerk || r.name) FROM region r LEFT JOIN orders o ON o.clerk < r.name";
    let message = diagnosis(|| Lab::new().memory_per_worker("100kB"), query);
    assert!(message.contains("no equality") && !message.contains("'PARTITIONED'"), "{message}");
}

#[test]
fn other_operators_get_no_advice_about_joins() {
    for (operator, query) in [
        ("Sort", "SELECT clerk FROM orders ORDER BY totalprice"),
        ("Aggregate", "SELECT custkey, clerk, count(*) FROM orders GROUP BY 1, 2"),
        ("Window", "SELECT rank() OVER (ORDER BY clerk) FROM orders"),
        ("Window", "SELECT rank() OVER (PARTITION BY custkey ORDER BY clerk) FROM orders"),
        (
            "Sort",
            "SELECT o.clerk FROM orders o JOIN nation n ON o.custkey % 25 = n.nationkey ORDER BY 1",
        ),
    ] {
        let message = diagnosis(|| Lab::new().memory_per_worker("50kB"), query);
        assert!(message.contains(operator), "{message}");
        for word in ["distribution", "broadcast", "analyze"] {
            assert!(!message.to_lowercase().contains(word), "{message}");
        }
    }
}

#[test]
fn a_build_that_was_cut_short_is_measured_whole_without_reading_the_probe() {
    let query =
        "SELECT max(c.name) FROM tpch.sf100.orders o JOIN tpch.sf1.customer c USING (custkey)";
    let error = Lab::new().memory_per_worker("1MB").error(query).to_string();
    assert!(error.contains("Actual      150,000 rows of input, which need "), "{error}");
}
