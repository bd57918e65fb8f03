//! The lessons that are built in.

macro_rules! lessons {
    ($($name:literal),*) => {
        [$(($name, include_str!(concat!("../../examples/", $name, ".sql")))),*]
    };
}

/// Each lesson's name and script, in the order of study.
pub const LESSONS: [(&str, &str); 9] = lessons![
    "join-distribution",
    "analyze",
    "stale-statistics",
    "outer-joins",
    "worker-count",
    "skew",
    "join-order",
    "partition-pruning",
    "which-is-faster"
];
