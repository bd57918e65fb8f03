//! Valid statements, damaged at random, give an answer or a named error.

use std::env;

use fastrand::Rng;
use itertools::Itertools;
use regex::Regex;

use crate::conformance::cases;
use crate::lab::Lab;

#[rustfmt::skip]
const ODD_TOKENS: [&str; 18] = [
    "NULL", "0", "-1", "''", "9223372036854775807", "-9223372036854775808", "1e308", "nan()",
    "99999999999999999999999999999999999999.", "ARRAY[]", "(SELECT 1)", "count(*)", "random()",
    "(1, 2)", "DATE '9999-12-31'", "'я'", "\u{a0}", "“",
];

const OTHER_STATEMENTS: [&str; 16] = [
    "CREATE TABLE IF NOT EXISTS memory.default.t (k bigint, name varchar(3), price decimal(5, 2))",
    "CREATE TABLE memory.default.u (a, b) AS SELECT regionkey, 'x' FROM region WITH NO DATA",
    "INSERT INTO memory.default.t (k, name, price) VALUES (1, 'a', 2.5), (2, 'b', 3)",
    "CREATE OR REPLACE VIEW memory.default.v AS SELECT k, 1 AS one FROM memory.default.t",
    "SELECT * FROM memory.default.v JOIN memory.default.t USING (k) WHERE price > 1",
    "ALTER TABLE memory.default.u RENAME TO memory.default.w",
    "DROP TABLE IF EXISTS memory.default.w",
    "ANALYZE memory.default.t WITH (columns = ARRAY['k', 'name'])",
    "CALL memory.system.drop_stats('default', 't')",
    "CALL memory.system.set_stats(schema_name => 'default', table_name => 't', row_count => 5)",
    "SHOW STATS FOR (SELECT * FROM nation WHERE nationkey > 3 AND name = 'PERU')",
    "SHOW TABLES FROM tpch.tiny LIKE 'n%' ESCAPE '#'",
    "SET SESSION join_max_broadcast_table_size = '1MB'",
    "SET SESSION max_reordered_joins = 9",
    "EXPLAIN (TYPE LOGICAL, FORMAT JSON) SELECT 1 FROM nation JOIN region USING (regionkey)",
    "COMPARE (worker_count IN (2, 3)) SELECT 1 FROM nation JOIN region USING (regionkey)",
];

const PREFIXES: [&str; 3] = ["EXPLAIN", "EXPLAIN ANALYZE", "EXPLAIN WHY"];

/// The tokens of the statements above, and of each recorded query that has an answer and reads
/// only the smallest tables, where a lost join condition does no harm.
fn statements() -> Vec<Vec<String>> {
    let token =
        Regex::new(r"'[^']*'|\d+\.\d+|\w+|=>|<>|<=|>=|\|\||\S").expect("the pattern is valid");
    let large = Regex::new("lineitem|orders|part|customer|memory").expect("the pattern is valid");
    (cases("result").into_iter())
        .filter(|case| case.expect["error"].is_null() && !large.is_match(&case.sql))
        .map(|case| case.sql)
        .chain(OTHER_STATEMENTS.repeat(3).into_iter().map(str::to_owned))
        .map(|sql| token.find_iter(&sql).map(|found| found.as_str().to_owned()).collect())
        .collect()
}

/// Names, keywords, numbers, strings and signs: one put for another of its kind often still parses.
fn kind(token: &str) -> (bool, bool, bool, bool) {
    let first = token.chars().next().expect("no token is empty");
    (first.is_lowercase(), first.is_uppercase(), first.is_numeric(), first == '\'')
}

fn mutate(tokens: &mut Vec<String>, donor: &[String], rng: &mut Rng) {
    let (at, other) = (rng.usize(..tokens.len()), rng.usize(..tokens.len()));
    let same_kind = |pool: &[String], rng: &mut Rng| {
        rng.choice(pool.iter().filter(|token| kind(token) == kind(&tokens[at])).collect_vec())
            .cloned()
    };
    match rng.u8(..10) {
        0 if tokens.len() > 1 => drop(tokens.remove(at)),
        1 => tokens.swap(at, other),
        2 => {
            let from = rng.usize(..donor.len());
            tokens.splice(at..at, donor[from..].iter().take(rng.usize(1..8)).cloned());
        }
        3 | 4 => tokens[at] = same_kind(donor, rng).unwrap_or_else(|| donor[0].clone()),
        5 | 6 => tokens[at] = same_kind(tokens, rng).expect("a token is of its own kind"),
        _ => {
            let operands = tokens
                .iter()
                .positions(|token| matches!(kind(token), (_, _, true, _) | (.., true)));
            let operand = rng.choice(operands.collect_vec()).unwrap_or(at);
            tokens[operand] = ODD_TOKENS[rng.usize(..ODD_TOKENS.len())].to_owned();
        }
    }
}

/// `JOINLAB_MUTANTS` sets how many are tried.
#[test]
fn no_damaged_statement_panics() {
    let count = env::var("JOINLAB_MUTANTS").map_or(4_000, |text| text.parse().expect("a number"));
    let (statements, mut rng, mut lab) = (statements(), Rng::with_seed(434), Lab::tiny());
    let (mut answered, mut faults) = (0, Vec::new());
    for _ in 0..count {
        let [original, donor] = [(); 2].map(|()| &statements[rng.usize(..statements.len())]);
        let mut tokens = original.clone();
        for _ in 0..rng.u8(1..=2) {
            mutate(&mut tokens, donor, &mut rng);
        }
        let prefix = PREFIXES.get(rng.usize(..16)).unwrap_or(&"");
        let sql = format!("{prefix} {}", tokens.join(" "));
        match lab.session.execute(&sql) {
            Ok(_) => answered += 1,
            Err(error) if error.name() == "GENERIC_INTERNAL_ERROR" => {
                faults.push(format!("{sql}\n  {error}"))
            }
            Err(_) => {}
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert!(answered > count / 10, "only {answered} of {count} got past the binder");
}
