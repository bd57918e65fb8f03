//! A row of COMPARE or FORECAST.

use std::time::Duration;

use itertools::Itertools;

use crate::backend::{Header, NamedFigures};
use crate::findings::Assessment;
use crate::plan::{Column, Type, Value};
use crate::profile::{Basis, Fit};
use crate::properties::JoinDistributionType;
use crate::speech::in_english;

/// One run or forecast of the query. A figure that is not known is `None`.
#[derive(Clone, Debug, Default)]
pub struct Measurement {
    /// A phrase for each join that was planned.
    pub joins: Vec<String>,
    /// The name of the error that ended the run, or would.
    pub failure: Option<String>,
    /// Whether a forecast cannot tell if the query would fail.
    pub is_undecided: bool,
    pub rows: Option<u64>,
    pub network_bytes: Option<u64>,
    pub peak_worker_bytes: Option<u64>,
    pub total_memory_bytes: Option<u64>,
    pub skew: Option<f64>,
    pub wall: Option<Duration>,
    pub peak_with_buffers_bytes: Option<u64>,
    /// The model's time or, on a real cluster, that cluster's own.
    pub cluster_time: Option<Duration>,
    pub basis: Basis,
    pub cpu_time: Option<Duration>,
    pub bottleneck: Option<String>,
    pub spilled_bytes: Option<u64>,
    pub fewest_workers: Option<u64>,
}

/// How a column fares in a table on a terminal.
#[derive(Clone, Copy, PartialEq)]
enum Shown {
    Always,
    Never,
    /// Unless it is NULL or zero throughout.
    IfUsed,
    /// While there is room. The lowest number goes first.
    IfRoom(u8),
}

/// Each column's name and type, whether it counts bytes, and when it is shown. Programs read the
/// columns by position, so a new one goes last.
const COLUMNS: [(&str, Type, bool, Shown); 16] = [
    ("join_distribution_type", Type::VARCHAR, false, Shown::Always),
    ("joins", Type::VARCHAR, false, Shown::Always),
    ("status", Type::VARCHAR, false, Shown::Always),
    ("rows", Type::BigInt, false, Shown::IfRoom(2)),
    ("network_bytes", Type::BigInt, true, Shown::Always),
    ("peak_worker_bytes", Type::BigInt, true, Shown::Always),
    ("total_memory_bytes", Type::BigInt, true, Shown::IfRoom(3)),
    ("skew", Type::Double, false, Shown::IfRoom(4)),
    ("wall_ms", Type::BigInt, false, Shown::Never),
    ("peak_with_buffers_bytes", Type::BigInt, true, Shown::IfRoom(1)),
    ("cluster_ms", Type::BigInt, false, Shown::Always),
    ("basis", Type::VARCHAR, false, Shown::IfRoom(0)),
    ("cpu_ms", Type::BigInt, false, Shown::Never),
    ("bottleneck", Type::VARCHAR, false, Shown::Never),
    ("spilled_bytes", Type::BigInt, true, Shown::IfUsed),
    ("fewest_workers", Type::BigInt, false, Shown::IfUsed),
];

impl Measurement {
    /// All that a profile tells. The sizes of a run that failed are those that it had reached.
    pub(in crate::session) fn of(assessment: &Assessment) -> Self {
        let (profile, timing) = (&assessment.profile, &assessment.timing);
        // A figure that no bigint holds is as good as unknown.
        let count = |it: f64| (it < i64::MAX as f64).then(|| it.round() as u64);
        let memory = |it: f64| count(it).filter(|_| profile.known_held().most.is_finite());
        let is_timed = !profile.was_cut_short && timing.seconds.is_finite();
        let time = |seconds: f64| {
            count((seconds * 1000.0).ceil()).filter(|_| is_timed).map(Duration::from_millis)
        };
        Self {
            joins: profile.join_phrases(),
            failure: match profile.fit() {
                Fit::Breaks(limit) => Some(limit.error_name().to_owned()),
                Fit::Fits | Fit::Narrowly | Fit::Spills | Fit::Unknown => None,
            },
            is_undecided: profile.fit() == Fit::Unknown,
            rows: count(profile[0].rows.total).filter(|_| !profile.was_cut_short),
            network_bytes: count(profile.network_bytes()),
            peak_worker_bytes: memory(profile.held().most),
            total_memory_bytes: memory(profile.held().total),
            skew: Some(profile.skew()).filter(|skew| skew.is_finite() && !profile.was_cut_short),
            wall: None,
            peak_with_buffers_bytes: memory(profile.held_with_buffers()),
            cluster_time: time(timing.seconds),
            basis: profile.basis,
            cpu_time: time(timing.cpu()),
            bottleneck: in_english(|| assessment.bottleneck()).filter(|_| is_timed),
            spilled_bytes: memory(profile.spilled().total),
            fewest_workers: None,
        }
    }

    /// The header for these rows. `swept` is the column of the swept property, if there is one.
    pub(in crate::session) fn header(swept: Option<Column>, rows: &[Vec<Value>]) -> Header {
        let columns = || (usize::from(swept.is_some())..).zip(COLUMNS);
        let is_unused =
            |at: usize| rows.iter().all(|row| matches!(row[at], Value::Null | Value::Integer(0)));
        let hidden = columns().filter(|(at, (.., shown))| {
            *shown == Shown::Never || (*shown == Shown::IfUsed && is_unused(*at))
        });
        let dispensable = columns().filter_map(|(at, (.., shown))| match shown {
            Shown::IfRoom(order) => Some((order, at)),
            Shown::Always | Shown::Never | Shown::IfUsed => None,
        });
        let own = COLUMNS.map(|(name, ty, ..)| Column { name: name.to_owned(), ty });
        Header {
            sizes: columns().filter(|(_, column)| column.2).map(|(at, _)| at).collect(),
            may_fold: true,
            hidden: hidden.map(|(at, _)| at).collect(),
            dispensable: dispensable.sorted().map(|(_, at)| at).collect(),
            columns: swept.iter().cloned().chain(own).collect(),
        }
    }

    /// A row under [`Self::header`].
    pub(in crate::session) fn row(
        &self,
        swept: Option<Value>,
        distribution: JoinDistributionType,
    ) -> Vec<Value> {
        let count = |count: Option<u64>| count.map_or(Value::Null, |n| Value::Integer(n as i64));
        let time = |time: Option<Duration>| count(time.map(|time| time.as_millis() as u64));
        let text = |text: Option<&str>| text.map_or(Value::Null, |text| Value::Text(text.into()));
        let cells: [Value; COLUMNS.len()] = [
            text(Some(&distribution.to_string())),
            text(Some(&self.joins.join("\n"))),
            text(self.failure.as_deref().or((!self.is_undecided).then_some("OK"))),
            count(self.rows),
            count(self.network_bytes),
            count(self.peak_worker_bytes),
            count(self.total_memory_bytes),
            self.skew.map_or(Value::Null, |skew| Value::Float((skew * 100.0).round() / 100.0)),
            time(self.wall),
            count(self.peak_with_buffers_bytes),
            time(self.cluster_time),
            text(Some(&self.basis.to_string())),
            time(self.cpu_time),
            text(self.bottleneck.as_deref()),
            count(self.spilled_bytes),
            count(self.fewest_workers),
        ];
        swept.into_iter().chain(cells).collect()
    }

    /// The same figures, each with its column's name.
    pub fn named(&self, distribution: JoinDistributionType) -> NamedFigures {
        COLUMNS.iter().map(|(name, ..)| *name).zip(self.row(None, distribution)).collect()
    }
}
