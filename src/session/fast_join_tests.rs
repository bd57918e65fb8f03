//! The cluster's fast joins against the general one, which moves every row and fetches every column.

use std::ops::ControlFlow;

use super::Session;
use crate::cluster::{
    Cluster, Detail, Failure, FusedNodes, Metrics, NodeMetrics, StopWhen, summaries_under,
};
use crate::plan::{Operator, Plan, Value};

const FUSED: [&str; 7] = [
    "SELECT count(*), sum(l.orderkey), max(p.name) FROM lineitem l JOIN part p ON l.partkey = p.partkey",
    // Repeated keys, a condition beside them, and a filter above the join.
    "SELECT count(s.availqty), min(l.shipmode) FILTER (WHERE l.tax > 0.07) FROM lineitem l
     LEFT JOIN partsupp s ON l.partkey = s.partkey AND l.suppkey < s.suppkey
     WHERE coalesce(s.availqty, 0) < l.quantity * 99",
    // A hot key, NULL keys, and columns whose size varies.
    "SELECT count(*), max(l.mode), sum(cardinality(l.list) + p.size) FROM
     (SELECT CASE WHEN linenumber = 1 THEN 7 WHEN linenumber < 6 THEN partkey END AS key,
             nullif(shipmode, 'AIR') AS mode, repeat(1, linenumber) AS list FROM lineitem) l
     LEFT JOIN part p ON l.key = p.partkey",
    "SELECT count(*), avg(p.size) FROM lineitem l JOIN part p
     ON cast(l.partkey AS varchar) = cast(p.partkey AS varchar) AND l.suppkey % 3 = p.size % 3",
    "SELECT count(*), max(p.name) FROM lineitem l JOIN part p ON l.partkey = p.partkey AND p.size < 0",
    // A dynamic filter whose form depends on how many keys each worker has, unique and repeated.
    "SELECT count(*) FROM lineitem l JOIN (SELECT orderkey FROM orders WHERE custkey % 9 > 0) o USING (orderkey)",
    "SELECT count(*) FROM lineitem a JOIN (SELECT comment FROM lineitem WHERE tax = 0) b USING (comment)",
];

/// With how many columns are summarized.
const SUMMARIZED: [(&str, usize); 5] = [
    ("SELECT count(*), max(p.name), min(p.name), count(p.size) FROM lineitem l JOIN part p USING (partkey)", 2),
    // NULLs of the column and of the join, and a projection above it.
    ("SELECT count(p.a), min(p.b), max(p.c), sum(l.tax * p.size), max(p.type), count(lower(p.type))
      FROM lineitem l LEFT JOIN (SELECT partkey, size, type, nullif(size, 7) AS a,
      IF(size < 40, rpad('shared beginning', size, mfgr)) AS b, IF(size < 3, comment) AS c FROM part) p
      ON l.partkey = p.partkey AND p.size % 5 > 0", 3),
    // Rows of either side that match nothing, and repeated keys.
    ("SELECT max(c.name), count(c.phone), max(c.address), count(c.address) FROM orders o
      FULL JOIN customer c ON o.custkey % 900 = c.custkey % 1000 + 50", 2),
    ("SELECT min(p.brand), count(p.name) FROM lineitem l LEFT JOIN part p ON l.partkey = p.partkey AND p.size < 0", 2),
    ("SELECT max(p.name) FILTER (WHERE l.tax = 0), min(p.container), max(p.type, 2), max(p.size)
      FROM lineitem l JOIN part p USING (partkey)", 1),
];

/// Scans whose workers can share tasks: whole, thinned out, emptied for some workers, filtered twice,
/// with fewer rows than there are workers, and two into one exchange.
const SHARED: [&str; 6] = [
    "SELECT count(*), max(c.name) FROM orders o JOIN customer c ON o.custkey = c.custkey",
    "SELECT count(*) FROM lineitem l JOIN part p ON l.partkey + 1 = p.partkey WHERE l.tax = 0",
    "SELECT count(*) FROM lineitem l JOIN part p USING (partkey)
     WHERE l.orderkey % 90000 < 9000 AND l.comment LIKE '%e%' AND p.size < 9",
    "SELECT count(*) FROM (SELECT partkey, length(comment) AS n FROM lineitem WHERE tax < 0.05) l
     JOIN part p ON l.partkey = p.partkey WHERE n > 35 OR n < 15",
    "SELECT max(n.name) FROM supplier s JOIN nation n USING (nationkey) WHERE n.regionkey > 1",
    "SELECT count(*) FROM (SELECT custkey FROM orders WHERE totalprice > 9000
     UNION ALL SELECT suppkey FROM lineitem WHERE quantity = 1) u FULL JOIN customer USING (custkey)",
];

fn plan_of(session: &mut Session, query: &str, workers: usize) -> Plan {
    session.execute("SET SESSION join_reordering_strategy = 'NONE'").unwrap();
    session.execute(&format!("SET SESSION worker_count = {workers}")).unwrap();
    session.execute(&format!("EXPLAIN {query}")).unwrap();
    let bound = session.bind_again(session.last_query.as_ref().unwrap()).unwrap();
    session.optimize(bound, &session.properties).unwrap()
}

fn run(
    session: &Session,
    plan: &Plan,
    detail: Detail,
    stop_when: Option<StopWhen<'_>>,
) -> (Vec<Value>, Metrics) {
    let (properties, control) = (&session.properties, &*session.control);
    let mut answer = Vec::new();
    let cluster = Cluster { properties, control, detail, stop_when };
    let run = cluster.run(plan, &mut |batch| {
        answer.extend(batch.columns.iter().map(|column| Value::from_array(column, 0)));
        Ok(ControlFlow::Continue(()))
    });
    assert!(run.failure.is_none());
    (answer, run.metrics)
}

/// What was measured for a node, beside its rows.
fn figures(node: &NodeMetrics) -> String {
    let NodeMetrics { bytes, memory, splits, traffic, dynamic_filters, .. } = node;
    let flows = traffic.as_ref().map(|traffic| &traffic.flows);
    let hot: Vec<_> = node.hot_keys.iter().filter(|hot| hot.rows > 1000).collect();
    format!("{bytes} {memory:?} {splits} {flows:?} {dynamic_filters:?} {hot:?}")
}

#[test]
fn workers_that_share_a_task_have_the_figures_of_each_having_its_own() {
    let mut session = Session::with_scale(0.04).unwrap();
    for (distribution, workers) in [("PARTITIONED", 17), ("PARTITIONED", 300), ("BROADCAST", 70)] {
        session.execute(&format!("SET SESSION join_distribution_type = '{distribution}'")).unwrap();
        for query in SHARED {
            let plan = plan_of(&mut session, query, workers);
            let (expected, apart) = run(&session, &plan, Detail::Full, Some(&|_| false));
            let (answer, shared) = run(&session, &plan, Detail::Full, None);
            assert_eq!(answer, expected, "{query}");
            for node in plan.nodes().find(|node| node.as_join().is_some()).unwrap().nodes() {
                let [shared, apart] = [&shared, &apart].map(|metrics| &metrics.nodes[&node.id]);
                assert_eq!(shared.rows, apart.rows, "{query}");
                assert_eq!(figures(shared), figures(apart), "{query}");
            }
        }
    }
}

#[test]
fn a_fused_join_has_the_answer_and_the_figures_of_routing_every_row() {
    let mut session = Session::with_scale(0.04).unwrap();
    session.execute("SET SESSION join_distribution_type = 'PARTITIONED'").unwrap();
    for (query, workers) in FUSED.iter().flat_map(|query| [(query, 3), (query, 40)]) {
        let plan = plan_of(&mut session, query, workers);
        let total = plan.nodes().find(|node| FusedNodes::under(node).is_some()).expect(query);

        // A run that may be stopped takes no short cut.
        let (expected, general) = run(&session, &plan, Detail::Full, Some(&|_| false));
        let (answer, fused) = run(&session, &plan, Detail::Full, None);
        assert_eq!(answer, expected, "{query}");
        for node in total.nodes() {
            let [fused, general] = [&fused, &general].map(|metrics| &metrics.nodes[&node.id]);
            assert_eq!(fused.rows, general.rows, "{query}");
            if matches!(node.operator, Operator::Aggregate(_)) {
                // Which of a worker's drivers meets a row is chance, and each holds one state.
                let differences = fused.memory.iter().zip(&general.memory);
                assert!(differences.map(|(a, b)| a.abs_diff(*b)).max() < Some(250), "{query}");
                continue;
            }
            assert_eq!(figures(fused), figures(general), "{query}");
        }
    }
}

#[test]
fn a_fused_build_breaks_a_memory_limit_where_a_routed_one_does() {
    let mut session = Session::with_scale(0.04).unwrap();
    session.execute("SET SESSION join_distribution_type = 'PARTITIONED'").unwrap();
    let plan = plan_of(&mut session, FUSED[0], 3);
    let peak = run(&session, &plan, Detail::Ledgers, Some(&|_| false)).1.pinned_worker_memory;
    for (limit, fails) in [(peak / 4, true), (peak - 500, true), (peak + 500, false)] {
        session.properties.query_max_memory_per_node = limit;
        let (properties, control) = (&session.properties, &*session.control);
        let cluster = Cluster { properties, control, detail: Detail::Ledgers, stop_when: None };
        let failure = cluster.run(&plan, &mut |_| Ok(ControlFlow::Continue(()))).failure;
        assert_eq!(matches!(failure, Some(Failure::Memory(_))), fails, "{limit} of {peak}");
    }
}

#[test]
fn summarized_columns_give_the_answer_and_the_figures_of_fetching_them() {
    let mut session = Session::with_scale(0.04).unwrap();
    for (distribution, workers) in [("BROADCAST", 2), ("PARTITIONED", 1), ("PARTITIONED", 40)] {
        session.execute(&format!("SET SESSION join_distribution_type = '{distribution}'")).unwrap();
        for (query, columns) in SUMMARIZED {
            let plan = plan_of(&mut session, query, workers);
            let (join, summaries) = plan.nodes().find_map(summaries_under).expect(query);
            let build = plan.nodes().find(|node| node.id == join).unwrap().build();
            assert_eq!(
                summaries.iter().filter(|it| build.has_output(&it.0)).count(),
                columns,
                "{query}"
            );

            // A run in full detail fetches every column.
            let (expected, general) = run(&session, &plan, Detail::Full, None);
            let (answer, summarized) = run(&session, &plan, Detail::Ledgers, None);
            assert_eq!(answer, expected, "{query}");
            for node in plan.nodes() {
                let figures = |metrics: &Metrics| {
                    let NodeMetrics { rows, memory, traffic, .. } = metrics.nodes[&node.id].clone();
                    (rows, memory, traffic.map(|traffic| traffic.flows))
                };
                assert_eq!(figures(&summarized), figures(&general), "{query}");
            }
        }
    }
}
