//! What `help` prints at the prompt.

use itertools::Itertools;
use joinlab::frontend::word;
use joinlab::say;

const JOIN: &str = "SELECT sum(o.orderkey), max(c.name)
    FROM orders o JOIN customer c USING (custkey);";

/// The width of the column of statements. With the notes beside it, a line fits 80 columns.
const STATEMENTS: usize = 34;

/// Each subject with its statements, and a note on each that needs one.
const SUBJECTS: [(&str, &[(&str, &str)]); 5] = [
    (
        "Plans",
        &[
            ("EXPLAIN query", "the plan, as Trino prints it"),
            ("EXPLAIN WHY query", "how each join was decided"),
            ("EXPLAIN ANALYZE query", "run it, and show each worker's share"),
            ("COMPARE query", "run it under each distribution"),
            ("COMPARE (worker_count IN (2, 8, 32)) query", ""),
            ("FORECAST query", "the same from statistics, at any size"),
            ("DIAGNOSE 'file'", "what is wrong in Trino's plan or error"),
        ],
    ),
    (
        "Settings",
        &[
            ("SET SESSION join_distribution_type = 'BROADCAST'", ""),
            ("RESET SESSION name, SHOW SESSION [LIKE 'join%']", ""),
        ],
    ),
    (
        "Statistics",
        &[
            ("ANALYZE table, SHOW STATS FOR table, SHOW STATS FOR (query)", ""),
            ("CALL system.drop_stats('default', 'orders')", ""),
            ("CALL system.set_stats('default', 'orders', 1e9)", ""),
            ("IMPORT TABLE name FROM 'file'", "from saved DDL and SHOW STATS"),
            ("EXPORT TABLES TO 'file' FOR query", "save those from a --server"),
        ],
    ),
    (
        "Tables",
        &[
            ("SHOW CATALOGS | SCHEMAS | TABLES | FUNCTIONS, DESCRIBE table", ""),
            ("USE tpch.sf100, CREATE TABLE [AS], CREATE VIEW, INSERT INTO, DROP", ""),
            ("LOAD TABLE name FROM 'path'", "the rows of CSV or Parquet"),
        ],
    ),
    (
        "Commands",
        &[
            ("lesson [NAME]", "list the lessons, or start one"),
            ("report FILE.html", "draw the last query"),
            ("help [WORD], history, clear, quit", ""),
        ],
    ),
];

/// All of it, or with a topic the lines that name it.
pub fn help(topic: &str) -> String {
    let has_topic = |text: &str| text.to_lowercase().contains(&topic.to_lowercase());
    let line = |(statement, note): &(&str, &str)| match *note {
        "" => format!("  {statement}"),
        note => format!("  {statement:STATEMENTS$} {}", word(note)),
    };
    let subjects = SUBJECTS.iter().filter_map(|(subject, entries)| {
        let lines =
            entries.iter().filter(|it| has_topic(it.0) || has_topic(word(subject))).map(line);
        Some(format!("{}\n{}", word(subject), lines.reduce(|a, b| a + "\n" + &b)?))
    });
    match (topic, subjects.format("\n").to_string()) {
        ("", subjects) => format!(
            "{}\n\n  SHOW TABLES;\n  EXPLAIN WHY {JOIN}\n  ANALYZE orders; ANALYZE customer;\n  \
             COMPARE {JOIN}\n\n{subjects}\n\n{}",
            word("Try these, in order. A statement ends with ;"),
            word("Tab completes. Ctrl-C cancels. \\G in place of ; prints each row vertically.")
        ),
        (_, subjects) if subjects.is_empty() => {
            say!(
                "There is no help on {topic}. Queries are written as in Trino; help lists the rest.",
                topic
            )
        }
        (_, subjects) => subjects,
    }
}
