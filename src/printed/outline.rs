//! A plan as Trino printed it, whether as text, as JSON or in a query's record.

use std::collections::BTreeMap;

use crate::profile::{Intake, Load, Movement, Size};

#[derive(Default)]
pub struct PrintedFragment {
    /// None where its heading is cut off, or the plan is printed in one piece.
    pub number: Option<usize>,
    pub is_single_node: bool,
    /// Where its rows go.
    pub output: Option<Movement>,
    pub tasks: Option<usize>,
    /// The mean and the deviation of its tasks' input rows.
    pub task_input: Option<(f64, f64)>,
    /// The most that one of its tasks held.
    pub task_peak: Option<f64>,
    /// Parents first.
    pub steps: Vec<PrintedStep>,
}

/// One node. Figures that were not printed are NaN.
pub struct PrintedStep {
    /// What a query's record knows it by.
    pub id: String,
    pub name: String,
    /// The fields in its title's brackets.
    pub fields: BTreeMap<String, String>,
    /// Whether the title has its closing bracket, so that a field that is absent was not there.
    pub is_title_whole: bool,
    pub details: Vec<String>,
    /// Its position among the fragment's steps.
    pub parent: Option<usize>,
    /// One for each node that was merged into it, the lowest first.
    pub estimates: Vec<Size>,
    pub output: Size,
    /// What a scan read, before its filter.
    pub input: Size,
    /// In seconds.
    pub cpu: f64,
    pub memory: Load,
    pub intake: Intake,
}

impl PrintedStep {
    pub fn new(name: &str, fields: BTreeMap<String, String>, parent: Option<usize>) -> Self {
        Self {
            id: String::new(),
            name: name.to_owned(),
            fields,
            is_title_whole: true,
            details: Vec::new(),
            parent,
            estimates: Vec::new(),
            output: Size::UNKNOWN,
            input: Size::UNKNOWN,
            cpu: f64::NAN,
            memory: Load::UNKNOWN,
            intake: Intake::Unknown,
        }
    }

    /// JSON has every field, with nothing in those that the text leaves out.
    pub fn field(&self, name: &str) -> Option<&str> {
        self.fields
            .get(name)
            .map(String::as_str)
            .filter(|value| !matches!(*value, "" | "[]" | "{}"))
    }

    pub fn is_join(&self) -> bool {
        self.name.ends_with("Join")
    }

    pub fn is_scan(&self) -> bool {
        self.name == "TableScan" || self.name.starts_with("Scan")
    }

    /// Whether it reads other fragments.
    pub fn is_remote_source(&self) -> bool {
        matches!(&*self.name, "RemoteSource" | "RemoteMerge")
    }

    /// How many inputs it has in its own fragment, at the least.
    pub fn least_inputs(&self) -> usize {
        match &*self.name {
            "Values" => 0,
            "RemoteMerge" if self.field("sourceFragmentIds").is_none() => 1,
            _ if self.is_scan() || self.is_remote_source() => 0,
            _ => 1 + usize::from(self.is_join()),
        }
    }
}

/// By Trino's name for a fragment's output partitioning, or for the type of an exchange.
pub fn movement_named(name: &str) -> Movement {
    match name {
        "SINGLE" | "GATHER" | "COORDINATOR_ONLY" => Movement::Gathered,
        "BROADCAST" | "REPLICATE" => Movement::Broadcast,
        "ROUND_ROBIN" | "ARBITRARY" | "SCALED" => Movement::RoundRobin,
        _ => Movement::Partitioned,
    }
}

/// A size such as `1.91MB`, or NaN.
pub fn bytes_in(text: &str) -> f64 {
    crate::units::parse_bytes(text).map_or(f64::NAN, |bytes| bytes as f64)
}

/// The seconds in a time such as `1.45m`, or NaN.
pub fn seconds_in(text: &str) -> f64 {
    let units = [
        ("ns", 1e-9),
        ("us", 1e-6),
        ("ms", 1e-3),
        ("s", 1.0),
        ("m", 60.0),
        ("h", 3600.0),
        ("d", 86_400.0),
    ];
    let read =
        |(unit, size): (&str, f64)| Some(text.strip_suffix(unit)?.parse::<f64>().ok()? * size);
    units.into_iter().find_map(read).unwrap_or(f64::NAN)
}
