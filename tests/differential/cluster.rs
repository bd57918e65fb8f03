//! A session with the fuzzer's tables, under settings and statistics that must not change an answer.

use fastrand::Rng;
use itertools::Itertools;
use joinlab::{Error, Session};

use crate::query::TABLES;

#[rustfmt::skip]
const SETTINGS: [(&str, &[&str]); 7] = [
    ("worker_count", &["1", "2", "3", "7", "16", "40"]),
    ("join_distribution_type", &["'BROADCAST'", "'PARTITIONED'"]),
    ("join_reordering_strategy", &["'NONE'", "'ELIMINATE_CROSS_JOINS'"]),
    ("join_max_broadcast_table_size", &["'50B'", "'1TB'"]),
    ("distinct_aggregations_strategy", &["'SINGLE_STEP'", "'MARK_DISTINCT'", "'PRE_AGGREGATE'", "'SPLIT_TO_SUBQUERIES'"]),
    ("max_reordered_joins", &["2", "3"]),
    ("task_concurrency", &["1", "16"]),
];

/// A result's rows, sorted. Each has its values joined by commas, with nothing for NULL.
pub type Rows = Vec<String>;

pub struct Cluster {
    session: Session,
    /// What was run after `tables.sql`.
    pub setup: Vec<String>,
}

impl Cluster {
    pub fn new(setup: Vec<String>) -> Self {
        let mut session = Session::with_scale(0.0001).expect("the scale is valid");
        let tables = include_str!("tables.sql").trim_end().split_terminator(';');
        for sql in tables.chain(setup.iter().map(String::as_str)) {
            session.execute(sql).unwrap_or_else(|error| panic!("{sql}\n{error}"));
        }
        Self { session, setup }
    }

    /// Another cluster, with settings and statistics drawn at random.
    pub fn varied(&mut self, rng: &mut Rng) -> Self {
        let mut setup = Vec::new();
        for (name, values) in SETTINGS {
            if rng.bool() {
                setup.push(format!("SET SESSION {name} = {}", values[rng.usize(..values.len())]));
            }
        }
        for (name, default) in self.switches() {
            if rng.u8(..5) == 0 {
                setup.push(format!("SET SESSION {name} = {}", !default));
            }
        }
        // The last two are views.
        for table in &TABLES[..TABLES.len() - 2] {
            if rng.u8(..5) > 0 {
                setup.push(format!("ANALYZE {table}"));
            }
            if let Some(count) = ["0", "1", "1e4", "1e9"].get(rng.usize(..10)) {
                setup.push(format!("CALL system.set_stats('default', '{table}', {count})"));
            }
        }
        Self::new(setup)
    }

    /// Each boolean property that acts, with its value.
    fn switches(&mut self) -> Vec<(String, bool)> {
        let listing = self.session.execute("SHOW SESSION").expect("properties can be listed");
        let switch = |row: Vec<Option<String>>| {
            let (name, value, _default, _type, description) = row.into_iter().collect_tuple()?;
            (description? != "No effect in joinlab").then_some((name?, value?.parse().ok()?))
        };
        listing.rows().filter_map(switch).collect()
    }

    pub fn answer(&mut self, sql: &str) -> Result<Rows, Error> {
        let line =
            |row: Vec<Option<String>>| row.into_iter().map(Option::unwrap_or_default).join(",");
        Ok(self.session.execute(sql)?.rows().map(line).sorted().collect())
    }
}
