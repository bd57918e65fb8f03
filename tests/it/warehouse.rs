//! Partitions and buckets decide where rows lie, and never what a query answers.

use crate::lab::Lab;

const COLUMNS: &str = "orderkey, custkey, orderdate, CAST(orderdate AS timestamp) AS seen, \
                       nullif(orderstatus, 'P') AS status";

const LAYOUTS: [(&str, &str); 8] = [
    ("hive", "partitioned_by = ARRAY['status']"),
    ("hive", "bucketed_by = ARRAY['custkey'], bucket_count = 16"),
    ("hive", "bucketed_by = ARRAY['custkey'], bucket_count = 4, partitioned_by = ARRAY['status']"),
    ("hive", "bucketed_by = ARRAY['custkey'], bucket_count = 5, bucketing_version = 2"),
    ("iceberg", "partitioning = ARRAY['month(orderdate)', 'status']"),
    ("iceberg", "partitioning = ARRAY['bucket(custkey, 4)', 'year(seen)']"),
    ("iceberg", "partitioning = ARRAY['truncate(orderkey, 500)', 'bucket(custkey, 4)']"),
    ("iceberg", "partitioning = ARRAY['bucket(status, 3)', 'bucket(custkey, 7)']"),
];

/// `plain`, and the same rows in each layout, written in two parts.
fn tables() -> (Lab, Vec<String>) {
    let mut lab = Lab::at_scale(0.001).with("CREATE SCHEMA hive.s").with("CREATE SCHEMA iceberg.s");
    lab.run(&format!("CREATE TABLE plain AS SELECT {COLUMNS} FROM orders"));
    let names = LAYOUTS.iter().enumerate().map(|(number, (catalog, layout))| {
        let name = format!("{catalog}.s.t{number}");
        lab.run(&format!(
            "CREATE TABLE {name} WITH ({layout}) AS SELECT * FROM plain WHERE custkey < 70"
        ));
        lab.run(&format!("INSERT INTO {name} SELECT * FROM plain WHERE custkey >= 70"));
        name
    });
    let names = names.collect();
    (lab, names)
}

#[test]
fn pruning_drops_no_row_that_passes() {
    let (mut lab, names) = tables();
    for filter in [
        "status = 'F'",
        "status <> 'F'",
        "status IS NULL",
        "status IS DISTINCT FROM 'O'",
        "lower(status) = 'o' OR custkey = 1",
        "coalesce(status, 'P') = 'P'",
        "orderdate >= DATE '1995-03-01'",
        "orderdate > DATE '1995-03-01'",
        "orderdate <= DATE '1995-02-28' AND orderdate > DATE '1994-11-30'",
        "year(seen) = 1996",
        "seen < TIMESTAMP '1994-01-01 00:00:00.001'",
        "orderkey BETWEEN 500 AND 1499",
        "orderkey > 999 AND orderkey < 2500",
        "custkey IN (1, 70, 71)",
        "custkey NOT IN (1, 70)",
        "custkey < 0",
    ] {
        let query = |table| format!("SELECT count(*), sum(orderkey) FROM {table} WHERE {filter}");
        let expected = lab.row(&query("plain"));
        for name in &names {
            assert_eq!(lab.row(&query(name)), expected, "{}", query(name));
        }
    }
}

#[test]
fn joins_in_buckets_find_every_match() {
    let (lab, mut names) = tables();
    let mut lab = lab.distribution("PARTITIONED");
    names.push("plain".to_owned());
    for (workers, keys) in [(3, "custkey"), (7, "custkey"), (4, "custkey, status")] {
        lab = lab.workers(workers);
        let query = |a, b| {
            format!("SELECT count(*), sum(a.orderkey) FROM {a} a LEFT JOIN {b} b USING ({keys})")
        };
        let expected = lab.row(&query("plain", "plain"));
        for (a, b) in itertools::iproduct!(&names, &names) {
            assert_eq!(lab.row(&query(a, b)), expected, "{} on {workers}", query(a, b));
        }
    }
}

#[test]
fn tables_in_the_same_buckets_are_joined_without_moving() {
    let (lab, names) = tables();
    let mut lab = lab.distribution("PARTITIONED");
    let query = format!("SELECT count(*) FROM {} JOIN {} USING (custkey)", names[1], names[2]);
    let mut moved = |sql: &str| {
        lab.run(sql);
        lab.run(&query).figures().unwrap().network_bytes
    };
    assert_eq!(moved("SET SESSION colocated_join = true"), 4 * 4 * 9, "only each driver's count");
    assert!(moved("SET SESSION colocated_join = false") >= 1500 * 9);
}
