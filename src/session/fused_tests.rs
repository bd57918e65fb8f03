//! The cluster's fused join against its general way, in which every row moves to its worker.

use std::ops::ControlFlow;

use super::Session;
use crate::cluster::{Cluster, Detail, FusedNodes, Metrics, NodeMetrics, StopWhen};
use crate::plan::{Operator, Plan, Value};

const QUERIES: [&str; 5] = [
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
];

fn run(session: &Session, plan: &Plan, stop_when: Option<StopWhen<'_>>) -> (Vec<Value>, Metrics) {
    let (properties, control) = (&session.properties, &*session.control);
    let mut answer = Vec::new();
    let cluster = Cluster { properties, control, detail: Detail::Full, stop_when };
    let run = cluster.run(plan, &mut |batch| {
        answer.extend(batch.columns.iter().map(|column| Value::from_array(column, 0)));
        Ok(ControlFlow::Continue(()))
    });
    assert!(run.failure.is_none());
    (answer, run.metrics)
}

#[test]
fn a_fused_join_has_the_answer_and_the_figures_of_routing_every_row() {
    let mut session = Session::with_scale(0.04).unwrap();
    session.execute("SET SESSION join_distribution_type = 'PARTITIONED'").unwrap();
    session.execute("SET SESSION join_reordering_strategy = 'NONE'").unwrap();
    for (query, workers) in QUERIES.iter().flat_map(|query| [(query, 3), (query, 40)]) {
        session.execute(&format!("SET SESSION worker_count = {workers}")).unwrap();
        session.execute(&format!("EXPLAIN {query}")).unwrap();
        let bound = session.bind_again(session.last_query.as_ref().unwrap()).unwrap();
        let plan = session.optimize(bound, &session.properties).unwrap();
        let total = plan.nodes().find(|node| FusedNodes::under(node).is_some()).expect(query);

        // A run that may be stopped is never fused.
        let (expected, general) = run(&session, &plan, Some(&|_| false));
        let (answer, fused) = run(&session, &plan, None);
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
            let figures = |it: &NodeMetrics| {
                let flows = it.traffic.as_ref().map(|traffic| traffic.flows.clone());
                let hot = it.hot_keys.iter().filter(|hot| hot.rows > 1000);
                (
                    it.bytes,
                    it.memory.clone(),
                    flows,
                    hot.map(|hot| (hot.key.clone(), hot.rows)).collect::<Vec<_>>(),
                )
            };
            assert_eq!(figures(fused), figures(general), "{query}");
        }
    }
}
