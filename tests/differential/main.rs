//! The differential fuzzer: a generated query must have one answer on every cluster, under any
//! settings and statistics, and on any other engine that is named.
//!
//! `cargo test` runs a fixed slice. `docs/contributing.md` says how to run it for longer.

mod choices;
mod cluster;
mod query;
mod reference;

use std::env;
use std::time::{Duration, Instant};

use fastrand::Rng;
use itertools::Itertools;
use joinlab::Error;

use crate::choices::Chooser;
use crate::cluster::{Cluster, Rows};
use crate::query::Query;
use crate::reference::Reference;

/// A round has a seed, and clusters of its own beside the default one.
const QUERIES_IN_A_ROUND: usize = 100;
const CLUSTERS_IN_A_ROUND: usize = 2;
const ROUNDS_IN_THE_SLICE: u64 = 3;
const MOST_FINDINGS: usize = 10;

struct Finding {
    /// What shrinking must preserve: an error's name, or who disagrees.
    kind: String,
    detail: String,
    /// Of the cluster that went wrong.
    setup: Vec<String>,
}

impl Finding {
    fn of_error(cluster: &Cluster, error: &Error) -> Self {
        Self { kind: error.name().into(), detail: error.to_string(), setup: cluster.setup.clone() }
    }

    fn of_rows(cluster: &Cluster, actual: &Rows, other: &str, expected: &Rows) -> Self {
        let shown =
            |rows: &Rows| format!("{} rows: {}", rows.len(), rows.iter().take(16).join(" | "));
        let detail =
            format!("This gives {}\n-- but {other} gives {}", shown(actual), shown(expected));
        Self { kind: other.into(), detail, setup: cluster.setup.clone() }
    }
}

#[derive(Debug, Default)]
struct Tally {
    queries: usize,
    with_rows: usize,
    confirmed_by_a_reference: usize,
    /// Some correlated subqueries cannot be made joins, here as in Trino.
    not_supported: usize,
}

struct Fuzzer {
    default: Cluster,
    references: Vec<Reference>,
}

impl Fuzzer {
    fn judge(&mut self, sql: &str, varied: &mut [Cluster], tally: &mut Tally) -> Option<Finding> {
        tally.queries += 1;
        let rows = match self.default.answer(sql) {
            Ok(rows) => rows,
            Err(error) if error.name() == "NOT_SUPPORTED" => {
                tally.not_supported += 1;
                return None;
            }
            Err(error) => return Some(Finding::of_error(&self.default, &error)),
        };
        tally.with_rows += usize::from(!rows.is_empty());
        for cluster in varied {
            match cluster.answer(sql) {
                Ok(same) if same == rows => {}
                Ok(other) => {
                    return Some(Finding::of_rows(cluster, &other, "the default cluster", &rows));
                }
                Err(error) => return Some(Finding::of_error(cluster, &error)),
            }
        }
        // The references have faults too, so one that agrees is enough. A slow Trino can thus be
        // named beside DuckDB, and is asked only what DuckDB refuses or answers otherwise.
        let mut finding = None;
        for reference in &mut self.references {
            let Some(theirs) = reference.answer(sql) else { continue };
            if theirs == rows {
                tally.confirmed_by_a_reference += 1;
                return None;
            }
            finding = Some(Finding::of_rows(&self.default, &rows, reference.name, &theirs));
        }
        finding
    }

    /// A script with the shortest query and the fewest settings that still show the finding.
    fn shrink(&mut self, mut query: Query, mut finding: Finding) -> String {
        let kind = finding.kind.clone();
        let mut persists = |sql: &str, cluster: &mut [Cluster]| {
            self.judge(sql, cluster, &mut Tally::default()).filter(|found| found.kind == kind)
        };
        let mut cluster = [Cluster::new(finding.setup.clone())];
        loop {
            let candidates =
                query.choices.simpler().map(|it| Query::generate(Chooser::replaying(it)));
            let shorter = (candidates.filter(|it| it.sql.len() < query.sql.len()))
                .unique_by(|it| it.sql.clone())
                .find_map(|it| Some((persists(&it.sql, &mut cluster)?, it)));
            let Some(shorter) = shorter else { break };
            (finding, query) = shorter;
        }
        for needless in finding.setup.clone() {
            let fewer = finding.setup.iter().filter(|sql| **sql != needless).cloned().collect();
            finding = persists(&query.sql, &mut [Cluster::new(fewer)]).unwrap_or(finding);
        }
        format!("{};\n-- {}", finding.setup.iter().chain([&query.sql]).join(";\n"), finding.detail)
    }

    /// Prints what it finds, and returns how many findings there were.
    fn round(&mut self, seed: u64, tally: &mut Tally) -> usize {
        let mut rng = Rng::with_seed(seed);
        let mut varied = [(); CLUSTERS_IN_A_ROUND].map(|()| self.default.varied(&mut rng.fork()));
        let mut findings = 0;
        for _ in 0..QUERIES_IN_A_ROUND {
            let query = Query::generate(Chooser::random(rng.fork()));
            if let Some(finding) = self.judge(&query.sql, &mut varied, tally) {
                println!("-- Seed {seed}:\n{}\n", self.shrink(query, finding));
                findings += 1;
            }
        }
        findings
    }
}

fn variable(name: &str) -> Option<u64> {
    env::var(name).ok().map(|text| text.parse().unwrap_or_else(|_| panic!("{name} is no number")))
}

#[test]
fn a_query_has_one_answer() {
    let duration = variable("JOINLAB_FUZZ_SECONDS").map(Duration::from_secs);
    let first = variable("JOINLAB_FUZZ_SEED")
        .unwrap_or_else(|| duration.map_or(0, |_| fastrand::u32(..).into()));
    let mut default = Cluster::new(Vec::new());
    let mut fuzzer = Fuzzer { references: Reference::named(&mut default), default };

    let (start, mut seed, mut tally, mut findings) = (Instant::now(), first, Tally::default(), 0);
    loop {
        findings += fuzzer.round(seed, &mut tally);
        seed += 1;
        let is_over =
            duration.map_or(seed - first == ROUNDS_IN_THE_SLICE, |it| start.elapsed() >= it);
        if is_over || findings >= MOST_FINDINGS {
            break;
        }
    }
    println!("Seeds {first} to {}: {tally:?}", seed - 1);
    assert_eq!(findings, 0, "run each finding after tests/differential/tables.sql");
    assert!(tally.with_rows * 2 > tally.queries, "too few queries have rows to compare");
    assert!(tally.not_supported * 5 < tally.queries, "too many queries are refused");
    let confirmed = tally.confirmed_by_a_reference;
    assert!(fuzzer.references.is_empty() || confirmed * 2 > tally.queries, "too few are confirmed");
}
