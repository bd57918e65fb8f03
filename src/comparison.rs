//! The rows of COMPARE, which are the same for the simulation and for a real server.

use std::time::Duration;

use crate::backend::Header;
use crate::plan::{Column, Type, Value};
use crate::properties::JoinDistributionType;

/// The settings that COMPARE tries, in the order of its rows.
pub const COMPARED: [JoinDistributionType; 3] = [
    JoinDistributionType::Automatic,
    JoinDistributionType::Broadcast,
    JoinDistributionType::Partitioned,
];

/// One run of the compared query. A figure that is not known is `None`.
#[derive(Clone, Debug, Default)]
pub struct Measurement {
    /// A phrase for each join that was planned.
    pub joins: Vec<String>,
    /// The name of the error that ended the run.
    pub failure: Option<String>,
    pub rows: Option<u64>,
    pub network_bytes: Option<u64>,
    pub peak_worker_bytes: Option<u64>,
    pub total_memory_bytes: Option<u64>,
    pub skew: Option<f64>,
    pub wall: Option<Duration>,
}

/// `swept` is the column of the swept property, if there is one.
pub fn comparison_header(swept: Option<Column>) -> Header {
    let first_size = usize::from(swept.is_some()) + 4;
    let measured = [
        ("join_distribution_type", Type::VARCHAR),
        ("joins", Type::VARCHAR),
        ("status", Type::VARCHAR),
        ("rows", Type::BigInt),
        ("network_bytes", Type::BigInt),
        ("peak_worker_bytes", Type::BigInt),
        ("total_memory_bytes", Type::BigInt),
        ("skew", Type::Double),
        ("wall_ms", Type::BigInt),
    ];
    let measured = measured.map(|(name, ty)| Column { name: name.to_owned(), ty });
    Header {
        columns: swept.into_iter().chain(measured).collect(),
        sizes: first_size..first_size + 3,
        may_fold: true,
    }
}

impl Measurement {
    /// A row under [`comparison_header`].
    pub fn row(&self, swept: Option<Value>, distribution: JoinDistributionType) -> Vec<Value> {
        let count = |count: Option<u64>| count.map_or(Value::Null, |n| Value::Integer(n as i64));
        let measured = [
            Value::Text(distribution.to_string().into()),
            Value::Text(self.joins.join("\n").into()),
            Value::Text(self.failure.as_deref().unwrap_or("OK").into()),
            count(self.rows),
            count(self.network_bytes),
            count(self.peak_worker_bytes),
            count(self.total_memory_bytes),
            self.skew.map_or(Value::Null, |skew| Value::Float((skew * 100.0).round() / 100.0)),
            count(self.wall.map(|wall| wall.as_millis() as u64)),
        ];
        swept.into_iter().chain(measured).collect()
    }
}
