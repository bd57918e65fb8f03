//! A memory failure names its cause, and every cure that it offers works.

use itertools::Itertools;

use crate::lab::{Lab, Q, map_in_parallel, unwrapped};

const BUILDS_ON_ORDERS: &str =
    "SELECT max(o.clerk), max(c.name) FROM customer c JOIN orders o ON o.custkey = c.custkey";

/// Fails the query, checks each cure on a fresh lab, and returns the message.
#[track_caller]
fn diagnosis(lab: impl Fn() -> Lab, query: &str) -> String {
    let error = lab().error(query).to_string();
    check_cures(lab, query, &error);
    error
}

/// Gives the number of cures.
#[track_caller]
fn check_cures(lab: impl Fn() -> Lab, query: &str, error: &str) -> usize {
    assert!(error.lines().all(|line| line.chars().count() <= 100), "{error}");
    let (_, cures) = error.split_once("\n  Cure ").unwrap_or_else(|| panic!("{error}"));
    let cures = cures.split("\n  Or ").collect_vec();
    for cure in &cures {
        let statements = cure.lines().filter_map(|line| line.trim().strip_suffix(';'));
        let mut cured = statements.fold(lab(), Lab::with);
        assert!(cured.session.execute(query).is_ok(), "no cure: {cure}\n\n{error}");
    }
    cures.len()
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
fn a_cures_upper_figure_counts_the_whole_probe_side() {
    let query = "SELECT count(*), sum(o.orderkey), max(c.name)
                 FROM tpch.sf1.orders o JOIN customer c ON o.custkey = c.custkey";
    let lab = || Lab::new().distribution("BROADCAST").memory_per_worker("50kB");
    let error = unwrapped(&lab().error(query).to_string());
    let run = lab().distribution("PARTITIONED").run(query);
    let megabytes = run.figures().unwrap().peak_with_buffers_bytes as f64 / f64::from(1 << 20);
    assert!(error.contains(&format!("may take a worker to {megabytes:.2}MB")), "{error}");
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

#[test]
fn the_workers_that_are_offered_are_the_fewest_that_work() {
    let lab = || analyzed().distribution("PARTITIONED").workers(2).memory_per_worker("20kB");
    let message = diagnosis(lab, Q);
    let (_, offered) = message.split_once("worker_count = ").unwrap();
    let workers: usize = offered.split(';').next().unwrap().parse().unwrap();
    assert_eq!(lab().workers(workers - 1).error_name(Q), "EXCEEDED_LOCAL_MEMORY_LIMIT");
}

#[test]
fn a_build_of_null_keys_is_told_to_filter_them_out() {
    let lab = || {
        Lab::new()
            .with(
                "CREATE TABLE refunds AS SELECT if(orderkey % 5 > 2, orderkey) AS sale FROM orders",
            )
            .memory_per_worker("200kB")
    };
    let query = "SELECT count(*) FROM lineitem JOIN refunds ON orderkey = sale";
    let message = unwrapped(&diagnosis(lab, query));
    assert!(message.contains("refunds.sale IS NULL 9,000 rows 60.0%"), "{message}");
    assert!(message.contains("Add refunds.sale IS NOT NULL to the join's ON"), "{message}");
    assert!(!message.contains("spill"), "{message}");
    lab().run(&format!("{query} AND sale IS NOT NULL"));

    // A RIGHT join returns those rows.
    let kept = unwrapped(&diagnosis(lab, &query.replace("JOIN", "RIGHT JOIN")));
    assert!(!kept.contains("IS NOT NULL"), "{kept}");
}

#[test]
fn a_build_that_was_underestimated_names_the_range_to_blame() {
    let lab = || {
        Lab::new()
            .with(
                "CREATE TABLE visits AS SELECT custkey AS member, clerk, \
                 if(orderkey = 1, 90000, orderkey % 100) AS seconds FROM orders",
            )
            .with("ANALYZE visits")
            .with("ANALYZE customer")
            .memory_per_worker("500kB")
    };
    let query = "SELECT max(name), max(clerk) FROM visits JOIN customer ON member = custkey WHERE seconds < 95";
    let message = unwrapped(&diagnosis(lab, query));
    assert!(message.contains("visits.seconds ranges from 0 to 90,000"), "{message}");
}

/// A join of two or three tables, under settings that leave it short of memory.
fn generated_failure(seed: u64) -> (Vec<String>, String) {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut pick = |choices: &[&'static str]| choices[random.usize(..choices.len())];
    let kind = pick(&["JOIN", "JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"]);
    let tables = pick(&[
        "orders o # customer c ON o.custkey = c.custkey",
        "customer c # orders o ON o.custkey = c.custkey",
        "customer c # orders o ON o.shippriority = c.nationkey",
        "customer c # (SELECT nullif(custkey % 900, custkey % 300) AS custkey, clerk, totalprice FROM orders) o ON o.custkey = c.custkey",
        "(SELECT rank() OVER (ORDER BY acctbal) AS custkey, name FROM customer) c # orders o ON o.custkey = c.custkey",
        "supplier s JOIN customer c ON s.suppkey = c.custkey # orders o ON o.custkey = c.custkey",
    ]);
    let columns = pick(&["count(*)", "max(o.clerk), max(c.name)", "count(DISTINCT o.totalprice)"]);
    let filter = pick(&["", " WHERE o.clerk LIKE '%1%'", " WHERE c.name > 'Customer#0000005'"]);
    let setup = [
        format!(
            "SET SESSION join_distribution_type = '{}'",
            pick(&["AUTOMATIC", "BROADCAST", "PARTITIONED"])
        ),
        format!("SET SESSION worker_count = {}", pick(&["1", "2", "4", "7"])),
        pick(&[
            "ANALYZE orders WITH (columns = ARRAY['custkey'])",
            "ANALYZE customer",
            "SHOW CATALOGS",
        ])
        .to_owned(),
        format!(
            "SET SESSION {} = '{}'",
            pick(&["query_max_memory_per_node", "query_max_memory_per_node", "query_max_memory"]),
            pick(&["15kB", "40kB", "120kB"])
        ),
    ];
    (setup.into(), format!("SELECT {columns} FROM {}{filter}", tables.replace('#', kind)))
}

/// `JOINLAB_CURES` sets how many queries are drawn, and `--nocapture` prints the tally.
#[test]
fn every_cure_for_a_generated_failure_works() {
    let drawn: usize = std::env::var("JOINLAB_CURES").map_or(8, |it| it.parse().unwrap());
    let cures = map_in_parallel(&(0..drawn as u64).collect_vec(), |seed| {
        let (setup, query) = generated_failure(*seed);
        let lab = || setup.iter().fold(Lab::new(), |lab, sql| lab.with(sql));
        let error = lab().session.execute(&query).err().map(|error| error.to_string());
        error.map_or(0, |error| check_cures(lab, &query, &error))
    });
    let (failures, cures) =
        (cures.iter().filter(|it| **it > 0).count(), cures.iter().sum::<usize>());
    println!("{cures} cures for {failures} failures");
    assert!(2 * failures >= drawn && cures > failures, "{cures} cures for {failures} failures");
}
