//! Network, memory and skew from a server's record of a finished query.
//!
//! That record is no part of the client protocol. It may be closed to the user or have another
//! shape, and then a figure is unknown.

use std::collections::HashMap;
use std::time::Duration;

use itertools::Itertools;
use joinlab::frontend::{Result, parse_bytes};
use serde::Deserialize;

use super::client::Client;
use super::headers::encode;

const ATTEMPTS: usize = 30;
const PAUSE: Duration = Duration::from_millis(100);

const RECEIVERS: [&str; 2] = ["ExchangeOperator", "MergeOperator"];
const JOIN_INPUTS: [&str; 6] = [
    "LookupJoinOperator",
    "HashBuilderOperator",
    "HashSemiJoinOperator",
    "SetBuilderOperator",
    "NestedLoopJoinOperator",
    "NestedLoopBuildOperator",
];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct QueryInfo {
    final_query_info: bool,
    query_stats: Summaries,
    /// Since Trino 477, the stages are one list.
    stages: Option<StagesInfo>,
    /// Before that, each stage held those that feed it.
    output_stage: Option<NestedStageInfo>,
}

#[derive(Deserialize)]
struct StagesInfo {
    stages: Vec<StageInfo>,
}

#[derive(Deserialize)]
struct StageInfo {
    tasks: Vec<TaskInfo>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct NestedStageInfo {
    tasks: Vec<TaskInfo>,
    sub_stages: Vec<NestedStageInfo>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TaskInfo {
    task_status: TaskStatus,
    stats: TaskStats,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TaskStatus {
    node_id: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TaskStats {
    peak_user_memory_reservation: String,
    pipelines: Vec<Summaries>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Summaries {
    operator_summaries: Vec<OperatorStats>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct OperatorStats {
    operator_type: String,
    input_positions: u64,
    output_data_size: String,
}

impl QueryInfo {
    /// Fails only for Ctrl-C.
    pub fn fetch(client: &Client, id: &str) -> Result<Option<Self>> {
        let id = encode(id);
        // The record is complete a moment after the query has ended.
        for _ in 0..ATTEMPTS {
            let info = client.get::<Self>(&format!("/v1/query/{id}")).ok();
            client.http.control.check()?;
            if info.as_ref().is_none_or(|info| info.final_query_info) {
                return Ok(info);
            }
            client.http.pause(PAUSE)?;
        }
        Ok(None)
    }

    /// The size of the pages that remote exchanges delivered, as the simulation counts it. On the
    /// wire they are a little smaller.
    pub fn network_bytes(&self) -> Option<u64> {
        let all = &self.query_stats.operator_summaries;
        let receivers = all.iter().filter(|it| RECEIVERS.contains(&it.operator_type.as_str()));
        let bytes: Option<u64> = receivers.map(|it| parse_bytes(&it.output_data_size).ok()).sum();
        bytes.filter(|_| !all.is_empty())
    }

    pub fn peak_worker_bytes(&self) -> Option<u64> {
        self.node_peaks()?.into_iter().max()
    }

    /// The server's own figure for this is sampled, and misses a short query's peak.
    pub fn total_memory_bytes(&self) -> Option<u64> {
        self.node_peaks()?.into_iter().sum1()
    }

    /// For each node the sum of its tasks' peaks, since a query's stages run at once.
    fn node_peaks(&self) -> Option<Vec<u64>> {
        let peak = |task: &&TaskInfo| parse_bytes(&task.stats.peak_user_memory_reservation).ok();
        self.tasks_by_node().into_values().map(|tasks| tasks.iter().map(peak).sum()).collect()
    }

    /// The busiest node's join input over the mean of the nodes that join.
    pub fn skew(&self) -> Option<f64> {
        let input = |tasks: Vec<&TaskInfo>| {
            let pipelines = tasks.into_iter().flat_map(|task| &task.stats.pipelines);
            let operators = pipelines.flat_map(|pipeline| &pipeline.operator_summaries);
            let joins = operators.filter(|it| JOIN_INPUTS.contains(&it.operator_type.as_str()));
            joins.map(|it| it.input_positions as f64).sum1()
        };
        let inputs: Vec<f64> = self.tasks_by_node().into_values().filter_map(input).collect();
        let most = inputs.iter().copied().reduce(f64::max)?;
        Some(if most == 0.0 {
            1.0
        } else {
            most * inputs.len() as f64 / inputs.iter().sum::<f64>()
        })
    }

    fn tasks_by_node(&self) -> HashMap<&str, Vec<&TaskInfo>> {
        let listed = self.stages.iter().flat_map(|all| &all.stages);
        let mut tasks: Vec<_> = listed.flat_map(|stage| &stage.tasks).collect();
        let mut nested = Vec::from_iter(&self.output_stage);
        while let Some(stage) = nested.pop() {
            nested.extend(&stage.sub_stages);
            tasks.extend(&stage.tasks);
        }
        tasks.into_iter().into_group_map_by(|task| task.task_status.node_id.as_str())
    }
}
