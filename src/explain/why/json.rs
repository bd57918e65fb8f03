//! The optimizer's record of a join, as fields of EXPLAIN WHY's JSON.

use itertools::Itertools;
use serde_json::{Value, json};

use super::JoinExplanation;
use crate::explain::verdict::count;
use crate::plan::FlipSetting;

impl JoinExplanation<'_> {
    /// What is added to the join's figures.
    pub(super) fn json(&self) -> Value {
        let candidates = self.decision.candidates.iter().map(|it| {
            json!({
                "distribution": it.distribution.to_string(),
                "build": self.build_of(it.reversed).0,
                "chosen": it.chosen,
                "excluded": it.excluded.filter(|_| !it.chosen).map(|why| self.exclusion(why, it)),
                "cpu": count(it.cost.cpu),
                "memory": count(it.cost.memory),
                "network": count(it.cost.network),
                "cost": count(it.cost.score),
            })
        });
        let flips = self.decision.flip_points.iter().map(|flip| {
            let (property, value) = match flip.setting {
                FlipSetting::Workers(count) => (self.workers_property(), count as u64),
                FlipSetting::BroadcastLimit(bytes) => ("join_max_broadcast_table_size", bytes),
            };
            json!({ "property": property, "value": value, "text": self.flip(flip) })
        });
        json!({
            "dynamic_filter": self.dynamic_filter(),
            "network": self.network(),
            "statistics": self.statistics(),
            "partitions": self.partitions(),
            "unknown": self.unknowns(),
            "rule": self.rule().join(" "),
            "notice": self.notice(),
            "order": self.order(),
            "candidates": candidates.collect_vec(),
            "flips": flips.collect_vec(),
        })
    }
}
