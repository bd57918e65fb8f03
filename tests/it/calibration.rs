//! The simulation's figures beside those that a real Trino measured, at the tolerances that
//! `docs/calibration.md` publishes. `--nocapture` prints every run.

use itertools::Itertools;
use joinlab::Figures;
use serde::Deserialize;

use crate::lab::Lab;

/// Trino reports memory in steps of 64kB, and gives even a small build room for 10,000 rows.
const SMALL_BUILD_SLACK: u64 = 128 << 10;

#[derive(Deserialize)]
struct CalibrationCase {
    name: String,
    group: String,
    setup: Vec<String>,
    sql: String,
    task_concurrency: u64,
    trino: Recorded,
    /// Why the network figure is more than 10% off, where it is.
    network_gap: Option<String>,
}

#[derive(Deserialize)]
struct Recorded {
    rows: u64,
    network_bytes: u64,
    build_bytes: u64,
    peak_worker_bytes: u64,
}

struct Replayed {
    case: CalibrationCase,
    ours: Figures,
}

impl Replayed {
    fn new(case: CalibrationCase) -> Self {
        let lab =
            Lab::new().with(&format!("SET SESSION task_concurrency = {}", case.task_concurrency));
        let output = case.setup.iter().fold(lab, |lab, sql| lab.with(sql)).run(&case.sql);
        // Q15 compares two sums of doubles, which Trino adds up in different orders.
        let rows = output.rows().count() as u64;
        assert!(rows == case.trino.rows || case.name == "Q15", "{}", case.name);
        Self { ours: output.figures().expect("a query has figures").clone(), case }
    }

    fn network_gap(&self) -> f64 {
        self.ours.network_bytes as f64 / self.case.trino.network_bytes as f64 - 1.0
    }

    fn brackets_the_peak(&self) -> bool {
        (self.ours.peak_worker_bytes..=self.ours.peak_with_buffers_bytes)
            .contains(&self.case.trino.peak_worker_bytes)
    }

    /// For a query whose joins are all that holds memory.
    fn holds_what_the_builds_do(&self) -> bool {
        let (ours, theirs) = (self.ours.peak_worker_bytes, self.case.trino.build_bytes);
        ours.abs_diff(theirs) <= theirs / 10 + SMALL_BUILD_SLACK
    }

    fn table_row(&self) -> String {
        let (trino, ours) = (&self.case.trino, &self.ours);
        let memory = [
            trino.build_bytes,
            ours.peak_worker_bytes,
            trino.peak_worker_bytes,
            ours.peak_with_buffers_bytes,
        ];
        let megabytes = |bytes: u64| format!("{:.2}", bytes as f64 / 1_048_576.0);
        format!(
            "| {} | {} | {:+.1}% | {} |",
            self.case.name,
            megabytes(trino.network_bytes),
            100.0 * self.network_gap(),
            memory.map(megabytes).join(" | ")
        )
    }
}

fn replay(is_wanted: impl Fn(&str) -> bool) -> Vec<Replayed> {
    let lines = include_str!("../data/calibration.jsonl").lines();
    let cases = lines.filter_map(|line| serde_json::from_str::<CalibrationCase>(line).ok());
    let runs = cases.filter(|case| is_wanted(&case.group)).map(Replayed::new).collect_vec();
    println!("| Query | Network | joinlab | Builds | Lower | Peak | Upper |");
    println!("|---|--:|--:|--:|--:|--:|--:|");
    runs.iter().for_each(|run| println!("{}", run.table_row()));
    runs
}

fn assert_within_tolerances(runs: &[Replayed]) {
    for run in runs {
        let (name, gap) = (&run.case.name, run.network_gap().abs());
        assert_eq!(gap > 0.1, run.case.network_gap.is_some(), "{name} is {gap} off");
        if matches!(run.case.group.as_str(), "joins" | "lesson") {
            assert!(gap < 0.001 && run.holds_what_the_builds_do(), "{}", run.table_row());
        }
    }
    let nine_in_ten = |holds: fn(&Replayed) -> bool| {
        let misses = runs.iter().filter(|run| !holds(run)).map(Replayed::table_row).collect_vec();
        assert!(misses.len() * 10 <= runs.len(), "{}", misses.join("\n"));
    };
    nine_in_ten(|run| run.network_gap().abs() <= 0.1);
    nine_in_ten(Replayed::brackets_the_peak);
}

#[test]
fn the_simulation_moves_and_holds_the_bytes_that_trino_does() {
    assert_within_tolerances(&replay(|group| group != "lesson"));
}

#[test]
#[ignore = "joins 150 million rows twice: run it with --release"]
fn so_it_does_in_the_lessons_join() {
    assert_within_tolerances(&replay(|group| group == "lesson"));
}
