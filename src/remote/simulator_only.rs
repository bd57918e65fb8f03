//! What a real server cannot do.

use itertools::Itertools;
use joinlab::Error;
use joinlab::frontend::{ErrorKind, Result, lexemes};

pub const FIXED_WORKERS: &str = "A real cluster has the workers that it has, so worker_count";

const OF_THE_SIMULATION: [&str; 3] =
    ["SCANS_WAIT_FOR_DYNAMIC_FILTERS", "WORKER_CORES", "WORKER_NETWORK_BANDWIDTH"];

/// Fails for a statement that only the simulation can run.
pub fn check_runs_on_server(sql: &str) -> Result<()> {
    let words = lexemes(sql).filter(|(lexeme, _)| !lexeme.is_blank());
    let words = words.take(6).map(|(_, word)| word.trim_matches('"').to_uppercase()).collect_vec();
    match words.iter().map(String::as_str).collect_vec()[..] {
        ["SET" | "RESET", "SESSION", "WORKER_COUNT", ..] | ["COMPARE", "(", "WORKER_COUNT", ..] => {
            Err(needs_simulator(FIXED_WORKERS))
        }
        ["SET" | "RESET", "SESSION", name, ..] | ["COMPARE", "(", name, ..]
            if OF_THE_SIMULATION.contains(&name) =>
        {
            Err(needs_simulator(&name.to_lowercase()))
        }
        ["IMPORT", ..] => Err(needs_simulator("IMPORT TABLE")),
        ["LOAD", ..] => Err(needs_simulator("LOAD TABLE")),
        ["CALL", ref name @ ..] if name.contains(&"SET_STATS") => Err(needs_simulator("set_stats")),
        _ => Ok(()),
    }
}

pub fn needs_simulator(subject: &str) -> Error {
    ErrorKind::NotSupported.because(format!("{subject} needs the simulator: run without --server"))
}
