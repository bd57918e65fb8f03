//! The record of a query, as the web UI's JSON page and `/v1/query/ID` give it.
//!
//! It is no part of Trino's protocol and changes between releases, so each field is looked for by
//! itself, and one that is not there stays unknown.

use itertools::Itertools;
use serde_json::Value;

use super::json::read_json;
use super::outline::{PrintedFragment, PrintedStep, bytes_in, movement_named, seconds_in};
use super::plan::JsonPlan;
use crate::profile::{Intake, Load, Settings, Size};

/// The operators that take in a join's build side. They give no rows.
const BUILDERS: [&str; 3] =
    ["HashBuilderOperator", "SetBuilderOperator", "NestedLoopBuildOperator"];
const PROBES: [&str; 3] = ["LookupJoinOperator", "HashSemiJoinOperator", "NestedLoopJoinOperator"];
/// Operators that bear the id of a plan node, though their output is not that node's.
const HELPERS: [&str; 4] = [
    "DynamicFilterSourceOperator",
    "LocalExchangeSinkOperator",
    "PartitionedOutputOperator",
    "TaskOutputOperator",
];

pub struct QueryRecord(pub Value);

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or(f64::NAN)
}

/// Some releases write a size as a number of bytes.
fn bytes(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| bytes_in(text(value)))
}

impl QueryRecord {
    pub fn is_one(json: &Value) -> bool {
        json.get("queryId").is_some() && json.get("state").is_some()
    }

    pub fn id(&self) -> &str {
        text(&self.0["queryId"])
    }

    pub fn sql(&self) -> Option<&str> {
        self.0["query"].as_str()
    }

    pub fn has_finished(&self) -> bool {
        self.0["state"] == "FINISHED"
    }

    /// The error's name and message.
    pub fn error(&self) -> Option<(&str, &str)> {
        Some((self.0["errorCode"]["name"].as_str()?, text(&self.0["failureInfo"]["message"])))
    }

    pub fn seconds(&self) -> Option<f64> {
        Some(seconds_in(text(&self.0["queryStats"]["executionTime"]))).filter(|it| it.is_finite())
    }

    /// The most that all workers held at once. It is sampled, and misses a short peak.
    pub fn total_peak(&self) -> f64 {
        bytes(&self.0["queryStats"]["peakUserMemoryReservation"])
    }

    /// What the session set. The server's own defaults are not in the record.
    pub fn settings(&self) -> Settings {
        let property = |name: &str| text(&self.0["session"]["systemProperties"][name]);
        Settings {
            worker_limit: bytes_in(property("query_max_memory_per_node")),
            total_limit: bytes_in(property("query_max_memory")),
            broadcast_limit: bytes_in(property("join_max_broadcast_table_size")),
            distribution: property("join_distribution_type").parse().ok(),
            spills: property("spill_enabled") == "true",
            ..Settings::UNKNOWN
        }
    }

    pub fn fragments(&self) -> Vec<PrintedFragment> {
        // Since Trino 477 the stages are one list. Before, each held those that feed it.
        let mut stages = list(&self.0["stages"]["stages"]).collect_vec();
        let mut nested = Vec::from_iter(self.0.get("outputStage"));
        while let Some(stage) = nested.pop() {
            nested.extend(list(&stage["subStages"]));
            stages.push(stage);
        }
        stages.into_iter().filter_map(fragment_of).sorted_by_key(|it| it.number).collect()
    }
}

fn fragment_of(stage: &Value) -> Option<PrintedFragment> {
    let plan = &stage["plan"];
    let root: JsonPlan = read_json(plan["jsonRepresentation"].as_str()?).ok()?;
    let scheme = plan.get("outputPartitioningScheme").or(plan.get("partitioningScheme"));
    let handle = scheme.map(|scheme| &scheme["partitioning"]["handle"]["connectorHandle"]);
    let tasks = list(&stage["tasks"]).collect_vec();
    let peaks = tasks.iter().map(|task| bytes(&task["stats"]["peakUserMemoryReservation"]));
    let mut steps = root.steps();
    for step in &mut steps {
        measure(step, &stage["stageStats"]["operatorSummaries"], &tasks);
    }
    Some(PrintedFragment {
        number: text(&plan["id"]).parse().ok(),
        is_single_node: matches!(
            text(&plan["partitioning"]["connectorHandle"]["partitioning"]),
            "SINGLE" | "COORDINATOR_ONLY"
        ),
        output: handle.filter(|it| it.is_object()).map(|it| movement_named(text(&it["function"]))),
        tasks: Some(tasks.len()).filter(|count| *count > 0),
        task_input: None,
        task_peak: peaks.reduce(f64::max).filter(|peak| *peak > 0.0),
        steps,
    })
}

/// Gives a step the figures of the operators that ran it.
fn measure(step: &mut PrintedStep, summaries: &Value, tasks: &[&Value]) {
    let id = step.id.clone();
    let is_own = |operator: &&Value| operator["planNodeId"] == *id;
    let is_among =
        |operator: &Value, names: &[&str]| names.contains(&text(&operator["operatorType"]));
    let sum = |operators: &[&Value], figure: &dyn Fn(&Value) -> f64| {
        operators.iter().map(|it| figure(it)).sum1().unwrap_or(f64::NAN)
    };
    let own = list(summaries).filter(is_own).collect_vec();
    let parts = ["addInputCpu", "getOutputCpu", "finishCpu"];
    step.cpu = sum(&own, &|it| parts.iter().map(|part| seconds_in(text(&it[part]))).sum());
    let giving = own
        .into_iter()
        .filter(|it| !is_among(it, &BUILDERS) && !is_among(it, &HELPERS))
        .collect_vec();
    [step.input, step.output] =
        [["inputPositions", "inputDataSize"], ["outputPositions", "outputDataSize"]].map(
            |[rows, size]| Size {
                rows: sum(&giving, &|it| number(&it[rows])),
                bytes: sum(&giving, &|it| bytes(&it[size])),
            },
        );

    let per_task = |figure: &dyn Fn(&Value) -> f64| {
        let of_task = |task: &&Value| {
            let operators =
                list(&task["stats"]["pipelines"]).flat_map(|it| list(&it["operatorSummaries"]));
            operators.filter(is_own).map(figure).sum1::<f64>()
        };
        let amounts = tasks.iter().filter_map(of_task).collect_vec();
        // A task that has not reported would look like an idle worker.
        let most =
            amounts.iter().copied().reduce(f64::max).filter(|_| amounts.len() == tasks.len());
        most.map_or(Load::UNKNOWN, |most| Load { total: amounts.iter().sum(), most })
    };
    // An operator's peak is that of its fullest driver.
    step.memory =
        per_task(&|it| bytes(&it["peakUserMemoryReservation"]) * number(&it["totalDrivers"]));
    let joins = |it: &Value| is_among(it, &BUILDERS) || is_among(it, &PROBES);
    let rows = per_task(&|it| if joins(it) { number(&it["inputPositions"]) } else { 0.0 });
    if step.is_join() && rows.total.is_finite() {
        step.intake = Intake::Counted { rows, workers: tasks.len(), busiest: None };
    }
}
