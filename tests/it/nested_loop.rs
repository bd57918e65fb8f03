//! The answer of a join depends on neither the worker count, the distribution nor the statistics,
//! and equals a naive nested loop's.

use itertools::Itertools;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::lab::Lab;

#[derive(Clone, Copy, Debug)]
struct Row {
    key: Option<i64>,
    text: Option<&'static str>,
    value: i64,
}

/// A join condition in SQL, and whether it is true of a pair of rows.
type Condition = (&'static str, fn(&Row, &Row) -> bool);

fn equal<T: PartialEq>(a: Option<T>, b: Option<T>) -> bool {
    a.is_some() && a == b
}

const CONDITIONS: [Condition; 9] = [
    ("a.k = b.k", |a, b| equal(a.key, b.key)),
    ("a.t = b.t", |a, b| equal(a.text, b.text)),
    ("a.k = b.k AND a.t = b.t", |a, b| equal(a.key, b.key) && equal(a.text, b.text)),
    ("a.k = b.k AND a.v = b.v", |a, b| equal(a.key, b.key) && a.value == b.value),
    ("a.k = b.k AND a.v < b.v", |a, b| equal(a.key, b.key) && a.value < b.value),
    ("a.k = b.k AND b.v > 1 AND a.v <> 0", |a, b| {
        equal(a.key, b.key) && b.value > 1 && a.value != 0
    }),
    ("a.k + 1 = CAST(b.v AS double)", |a, b| equal(a.key.map(|key| key + 1), Some(b.value))),
    ("a.k IS NOT DISTINCT FROM b.k", |a, b| a.key == b.key),
    ("a.v >= b.k", |a, b| b.key.is_some_and(|key| a.value >= key)),
];

fn table() -> impl Strategy<Value = Vec<Row>> {
    let key = prop::option::weighted(0.85, prop_oneof![9 => -2..9i64, 1 => Just(1 << 40)]);
    let text = prop::sample::select(vec!["", "a", "A", "twelve bytes", "longer than a view holds"]);
    let row = (key, prop::option::weighted(0.85, text), 0..4i64);
    prop::collection::vec(row.prop_map(|(key, text, value)| Row { key, text, value }), 0..16)
}

fn or_null(value: Option<impl ToString>) -> String {
    value.map_or("NULL".to_owned(), |value| value.to_string())
}

fn printed(row: Option<&Row>) -> String {
    let (key, text) = (row.and_then(|row| row.key), row.and_then(|row| row.text));
    format!("{}, {}, {}", or_null(key), or_null(text), or_null(row.map(|row| row.value)))
}

fn load(lab: &mut Lab, name: &str, rows: &[Row], analyze: bool) {
    lab.run(&format!("CREATE TABLE {name} (k bigint, t varchar, v integer)"));
    let literal = |row: &Row| {
        format!(
            "({}, {}, {})",
            or_null(row.key),
            or_null(row.text.map(|text| format!("'{text}'"))),
            row.value
        )
    };
    if !rows.is_empty() {
        lab.run(&format!("INSERT INTO {name} VALUES {}", rows.iter().map(literal).join(", ")));
    }
    if analyze {
        lab.run(&format!("ANALYZE {name}"));
    }
}

fn nested_loop(
    kind: &str,
    left: &[Row],
    right: &[Row],
    holds: fn(&Row, &Row) -> bool,
) -> Vec<String> {
    let mut pairs = Vec::new();
    for a in left {
        let before = pairs.len();
        pairs.extend(right.iter().filter(|b| holds(a, b)).map(|b| (Some(a), Some(b))));
        if pairs.len() == before && matches!(kind, "LEFT" | "FULL") {
            pairs.push((Some(a), None));
        }
    }
    if matches!(kind, "RIGHT" | "FULL") {
        pairs.extend(
            right.iter().filter(|b| !left.iter().any(|a| holds(a, b))).map(|b| (None, Some(b))),
        );
    }
    pairs.into_iter().map(|(a, b)| format!("{}, {}", printed(a), printed(b))).sorted().collect()
}

fn is_in(key: Option<i64>, rows: &[Row]) -> Option<bool> {
    if rows.iter().any(|row| equal(key, row.key)) {
        return Some(true);
    }
    rows.iter().all(|row| key.is_some() && row.key.is_some()).then_some(false)
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(434),
        cases: 160,
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn a_join_gives_a_nested_loops_rows(
        (left, right) in (table(), table()),
        (condition, holds) in prop::sample::select(&CONDITIONS[..]),
        workers in prop::sample::select(&[1, 2, 3, 4, 7, 40][..]),
        distribution in prop::sample::select(&["AUTOMATIC", "BROADCAST", "PARTITIONED"][..]),
        (analyze_left, analyze_right, dynamic_filtering) in any::<(bool, bool, bool)>(),
    ) {
        let mut lab = Lab::new().workers(workers).distribution(distribution);
        lab.run(&format!("SET SESSION enable_dynamic_filtering = {dynamic_filtering}"));
        load(&mut lab, "a", &left, analyze_left);
        load(&mut lab, "b", &right, analyze_right);

        for kind in ["INNER", "LEFT", "RIGHT", "FULL"] {
            let rows = lab.sorted_rows(&format!("SELECT * FROM a {kind} JOIN b ON {condition}"));
            prop_assert_eq!(rows, nested_loop(kind, &left, &right, holds), "{} JOIN", kind);
        }

        let rows = lab.sorted_rows(&format!(
            "SELECT *, k IN (SELECT k FROM b), EXISTS (SELECT 1 FROM b WHERE {condition}) FROM a"
        ));
        let expected = left.iter().map(|a| {
            let exists = right.iter().any(|b| holds(a, b));
            format!("{}, {}, {exists}", printed(Some(a)), or_null(is_in(a.key, &right)))
        });
        prop_assert_eq!(rows, expected.sorted().collect_vec());
    }
}
