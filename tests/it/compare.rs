//! COMPARE, and the figures of the lesson's join at scale 1.

use crate::lab::{Lab, Q, joinlab};

fn analyzed() -> Lab {
    Lab::at_scale(1.0)
        .with("ANALYZE orders WITH (columns = ARRAY['orderkey', 'custkey'])")
        .with("ANALYZE customer WITH (columns = ARRAY['custkey', 'name'])")
}

/// Whether the join is replicated, and whether customer builds.
fn planned(lab: &mut Lab, query: &str) -> (bool, bool) {
    let plan = lab.row(&format!("EXPLAIN (TYPE LOGICAL) {query}"));
    let customer_builds =
        plan.find("default.orders").unwrap() < plan.find("default.customer").unwrap();
    (plan.contains("distribution = REPLICATED"), customer_builds)
}

#[test]
fn statistics_and_the_worker_count_decide_the_lessons_join() {
    let swapped = Q.replace("orders o JOIN customer c", "customer c JOIN orders o");
    let mut fresh = Lab::at_scale(1.0);
    assert_eq!(planned(&mut fresh, Q), (false, true));
    assert_eq!(planned(&mut fresh, &swapped), (false, false));

    let mut lab = analyzed();
    assert_eq!(planned(&mut lab, Q), (true, true));
    assert_eq!(planned(&mut lab, &swapped), (true, true));
    assert_eq!(planned(&mut lab.workers(8), Q), (false, true));
}

#[test]
fn partitioning_fits_a_build_side_that_broadcast_cannot() {
    let mut lab = Lab::at_scale(1.0).memory_per_worker("5MB").distribution("BROADCAST");
    let error = lab.error(Q);
    assert_eq!(error.name(), "EXCEEDED_LOCAL_MEMORY_LIMIT");
    for named in ["join", "customer", "5MB"] {
        assert!(error.message().contains(named), "{error}");
    }
    assert_eq!(
        lab.distribution("PARTITIONED").row(Q),
        "1500000, 4499987250000, Customer#000149999"
    );
}

#[test]
fn the_network_carries_the_build_to_every_worker_or_both_sides_once() {
    let rows = analyzed().cells(&format!("COMPARE {Q}"));
    let expected = [("AUTOMATIC", 19.2e6), ("BROADCAST", 19.2e6), ("PARTITIONED", 31.8e6)];
    assert_eq!(rows.len(), expected.len());
    for (row, (setting, bytes)) in rows.iter().zip(expected) {
        assert_eq!([&row[0], &row[2], &row[3]], [setting, "OK", "1"]);
        assert!((row[4].parse::<f64>().unwrap() / bytes - 1.0).abs() < 0.01, "{row:?}");
    }
}

#[test]
fn a_sweep_adds_its_column_and_leaves_the_session_alone() {
    let mut lab = Lab::tiny().workers(3).distribution("PARTITIONED");
    let before = lab.rows("SHOW SESSION");
    let output = lab.run(&format!("COMPARE (worker_count IN (2, 8)) {Q}"));
    let names: Vec<_> = output.columns().map(|(name, _)| name).collect();
    assert_eq!(
        names.join(" "),
        "worker_count join_distribution_type joins status rows network_bytes peak_worker_bytes \
         total_memory_bytes skew wall_ms peak_with_buffers_bytes cluster_ms basis cpu_ms bottleneck \
         spilled_bytes fewest_workers"
    );
    let workers: Vec<_> = output.rows().map(|row| row[0].clone().unwrap()).collect();
    assert_eq!(workers, ["2", "2", "2", "8", "8", "8"]);
    assert_eq!(lab.rows("SHOW SESSION"), before);
}

#[test]
fn a_failure_is_a_row() {
    let sweep = format!("COMPARE (query_max_memory_per_node IN ('1kB', '1GB')) {Q}");
    let rows = Lab::tiny().cells(&sweep);
    let outcomes: Vec<_> = rows.iter().map(|row| row[3..5].join(" ")).collect();
    assert_eq!(outcomes[..3], ["EXCEEDED_LOCAL_MEMORY_LIMIT NULL"; 3]);
    assert_eq!(outcomes[3..], ["OK 1"; 3]);
}

#[test]
fn a_mistake_in_the_statement_is_an_error_and_not_a_row() {
    let mut lab = Lab::new();
    for (rest, name) in [
        ("SELECT nope FROM nation", "COLUMN_NOT_FOUND"),
        ("INSERT INTO region TABLE region", "NOT_SUPPORTED"),
        ("(workers IN (2)) SELECT 1", "INVALID_SESSION_PROPERTY"),
        ("(worker_count IN (2, 0)) SELECT 1", "INVALID_SESSION_PROPERTY"),
        ("(worker_count IN ()) SELECT 1", "SYNTAX_ERROR"),
    ] {
        assert_eq!(lab.error_name(&format!("COMPARE {rest}")), name, "{rest}");
    }
    assert_eq!(lab.row_count("COMPARE (SELECT 1 IN (1))"), 3);
}

#[test]
fn sizes_are_readable_in_a_table_and_plain_for_programs() {
    let printed = |format| {
        joinlab(&["--catalog", "tpch", "--output-format", format], format!("COMPARE {Q}")).stdout
    };
    assert!(printed("ALIGNED").contains("kB |"));
    for format in ["CSV", "JSON"] {
        assert!(!printed(format).contains("kB"), "{format}");
    }
}
