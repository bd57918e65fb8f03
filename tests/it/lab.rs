//! What the tests drive: a session in this process, or the built binary.

use std::collections::HashMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use itertools::Itertools;
use joinlab::{Error, Output, Session};
use regex::Regex;

/// The lesson's join.
pub const Q: &str = "SELECT count(*), sum(o.orderkey), max(c.name) \
                     FROM orders o JOIN customer c ON o.custkey = c.custkey";

/// A session whose methods panic, naming the statement, when it does not do as the test expects.
pub struct Lab {
    pub session: Session,
}

impl Lab {
    /// In `memory.default`, at the scale of `tpch.tiny` and with no statistics.
    pub fn new() -> Self {
        Self::at_scale(0.01)
    }

    pub fn at_scale(scale: f64) -> Self {
        Self { session: Session::with_scale(scale).expect("the scale is valid") }
    }

    /// In `tpch.tiny`, which has Trino's statistics.
    pub fn tiny() -> Self {
        Self::new().with("USE tpch.tiny")
    }

    pub fn with(mut self, sql: &str) -> Self {
        self.run(sql);
        self
    }

    pub fn workers(self, count: usize) -> Self {
        self.with(&format!("SET SESSION worker_count = {count}"))
    }

    pub fn distribution(self, name: &str) -> Self {
        self.with(&format!("SET SESSION join_distribution_type = '{name}'"))
    }

    pub fn memory_per_worker(self, size: &str) -> Self {
        self.with(&format!("SET SESSION query_max_memory_per_node = '{size}'"))
    }

    #[track_caller]
    pub fn run(&mut self, sql: &str) -> Output {
        match self.session.execute(sql) {
            Ok(output) => output,
            Err(error) => panic!("{sql}\n{error}"),
        }
    }

    /// Each value as the shell prints it, NULL included.
    #[track_caller]
    pub fn cells(&mut self, sql: &str) -> Vec<Vec<String>> {
        let text = |cell: Option<String>| cell.unwrap_or_else(|| "NULL".to_owned());
        self.run(sql).rows().map(|row| row.into_iter().map(text).collect()).collect()
    }

    /// Each row's values, joined by `, `.
    #[track_caller]
    pub fn rows(&mut self, sql: &str) -> Vec<String> {
        self.cells(sql).iter().map(|row| row.join(", ")).collect()
    }

    #[track_caller]
    pub fn sorted_rows(&mut self, sql: &str) -> Vec<String> {
        let mut rows = self.rows(sql);
        rows.sort();
        rows
    }

    /// The only row, such as the text of an EXPLAIN.
    #[track_caller]
    pub fn row(&mut self, sql: &str) -> String {
        let mut rows = self.rows(sql);
        assert_eq!(rows.len(), 1, "{sql}");
        rows.remove(0)
    }

    /// The rows returned, written or analyzed.
    #[track_caller]
    pub fn row_count(&mut self, sql: &str) -> u64 {
        self.run(sql).row_count()
    }

    /// The rows of a COMPARE or a FORECAST, each by the names of its columns.
    #[track_caller]
    pub fn compared(&mut self, sql: &str) -> Vec<ComparedRow> {
        let output = self.run(sql);
        let names = output.columns().map(|(name, _)| name.to_owned()).collect_vec();
        output.rows().map(|row| ComparedRow(names.iter().cloned().zip(row).collect())).collect()
    }

    /// What the statement says beside its result.
    #[track_caller]
    pub fn notices(&mut self, sql: &str) -> String {
        self.run(sql).notices().join("\n")
    }

    #[track_caller]
    pub fn error(&mut self, sql: &str) -> Error {
        match self.session.execute(sql) {
            Ok(output) => panic!("{sql}\nshould fail, but gave\n{output}"),
            Err(error) => error,
        }
    }

    #[track_caller]
    pub fn error_name(&mut self, sql: &str) -> String {
        self.error(sql).name().to_owned()
    }
}

#[derive(Debug)]
pub struct ComparedRow(HashMap<String, Option<String>>);

impl ComparedRow {
    pub fn text(&self, column: &str) -> &str {
        self.0[column].as_deref().unwrap_or("NULL")
    }

    #[track_caller]
    pub fn number(&self, column: &str) -> f64 {
        self.text(column).parse().unwrap_or_else(|_| panic!("{column} in {self:?}"))
    }
}

/// The text with its lines joined, so that a phrase is found wherever it was wrapped.
pub fn unwrapped(text: &str) -> String {
    text.split_whitespace().join(" ")
}

/// What one run of the binary printed, and its exit status.
#[derive(Debug)]
pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

pub fn binary() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_joinlab"));
    // A file with no settings, which hides the developer's own.
    command.env("TRINO_CONFIG", concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/trino_config"));
    command.env("LANGUAGE", "en");
    command.env_remove("TRINO_PASSWORD").env_remove("TRINO_ACCESS_TOKEN");
    command
}

/// Runs the binary with this on its standard input.
pub fn joinlab(args: &[&str], input: impl AsRef<[u8]>) -> Ran {
    let mut command = binary();
    command.args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().expect("the binary starts");
    let (mut stdin, input) = (child.stdin.take().expect("it is piped"), input.as_ref());
    let output = std::thread::scope(|scope| {
        // The binary may stop before it has read everything.
        scope.spawn(move || stdin.write_all(input));
        child.wait_with_output().expect("the binary ends")
    });
    Ran {
        status: output.status.code().expect("no signal ends the binary"),
        stdout: String::from_utf8(output.stdout).expect("the output is UTF-8"),
        stderr: String::from_utf8(output.stderr).expect("the messages are UTF-8"),
    }
}

pub fn project_path(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative)
}

/// The files with this extension at or under the path, in order of name.
pub fn files_under(path: &Path, extension: &str) -> Vec<PathBuf> {
    if path.is_file() {
        let is_wanted = path.extension().is_some_and(|found| found == extension);
        return Vec::from_iter(is_wanted.then(|| path.to_owned()));
    }
    let entries = path.read_dir().unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    let entries = entries.map(|entry| entry.expect("the directory is readable").path());
    entries.sorted().flat_map(|entry| files_under(&entry, extension)).collect()
}

/// The text without what differs from run to run, and without spaces at the ends of lines.
pub fn without_times(text: &str) -> String {
    let masks = [
        (r"(?m)^((?:.*\|){8}) +\d+( (?:\|[^|\n]*){7})$", "$1      ms$2"),
        (r"\b\d+\.\d\d(ns|µs|us|ms|s|m)\b( \([\d.]+%\))?", "TIME"),
        // The width of a plan, and so its heading, depends on how long the times are.
        (r"(?m)^ +Query Plan +\n-+$", " Query Plan\n------------"),
        (r"(?m) +$", ""),
    ];
    masks.iter().fold(text.to_owned(), |text, (pattern, mask)| {
        Regex::new(pattern).unwrap().replace_all(&text, *mask).into_owned()
    })
}

/// The lines that differ between two texts of these names, if any do.
pub fn diff(names: [&str; 2], expected: &str, actual: &str) -> Option<String> {
    let [expected, actual] = [expected, actual].map(|text| format!("{}\n", text.trim_end()));
    let diff = similar::TextDiff::from_lines(&expected, &actual);
    (expected != actual).then(|| diff.unified_diff().header(names[0], names[1]).to_string())
}

/// Maps the items on every core.
///
/// Rayon will not do: a thread of its that waits for a statement would start the next item on the
/// same stack, and so on until the stack overflows.
pub fn map_in_parallel<T: Sync, R: Send + Sync>(
    items: &[T],
    map: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    let results = items.iter().map(|_| OnceLock::new()).collect_vec();
    let next = AtomicUsize::new(0);
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(|| {
                loop {
                    let position = next.fetch_add(1, Ordering::Relaxed);
                    let Some(item) = items.get(position) else { break };
                    results[position].get_or_init(|| map(item));
                }
            });
        }
    });
    results.into_iter().map(|result| result.into_inner().expect("each item is mapped")).collect()
}
