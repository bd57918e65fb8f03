//! A broken memory limit, explained: where it broke, why, and what would cure it.
//!
//! The figures are measured. The plan is run again without its limits (`trial`), and each cure is
//! planned and run before it is offered (`cures`).

mod causes;
mod cures;
mod trial;

pub use cures::{Change, Replan};
use itertools::Itertools;
use trial::Demand;

use super::joins::JoinView;
use super::layout::{LabelledText, clip};
use super::tables::{StatisticsState, brief_names, count_rows};
use super::{Explainer, Heading};
use crate::cluster::{MemoryFailure, MemoryScope, Metrics};
use crate::control::Control;
use crate::cost::Estimator;
use crate::error::{Error, ErrorKind, Result};
use crate::plan::{Distribution, Plan, Table};
use crate::units::{count_workers, format_bytes, format_count};

struct Diagnosis<'a> {
    explainer: Explainer<'a>,
    failure: &'a MemoryFailure,
    control: &'a Control,
    replan: Replan<'a>,
    /// The operator that held the most when the limit broke.
    node: &'a Plan,
    join: Option<JoinView<'a>>,
    /// The input that it keeps in memory: for a join, the build side.
    input: &'a Plan,
    /// What the failed plan needs.
    demand: Demand,
    /// Whether the query had already run for longer than a trial may.
    is_too_long_to_try: bool,
}

/// The error as Trino gives it, with no diagnosis.
pub fn memory_error(failure: &MemoryFailure) -> Error {
    let (kind, limit) = match failure.scope {
        MemoryScope::Worker(_) => (ErrorKind::ExceededLocalMemoryLimit, "per-node"),
        MemoryScope::Cluster => (ErrorKind::ExceededGlobalMemoryLimit, "distributed user"),
    };
    kind.because(format!("Query exceeded {limit} memory limit of {}", size(failure.limit)))
}

impl Explainer<'_> {
    /// The error for a broken memory limit, with its cause and cures. `metrics` are the failed run's.
    pub fn diagnose(
        self,
        failure: &MemoryFailure,
        metrics: &Metrics,
        control: &Control,
        replan: Replan<'_>,
    ) -> Error {
        let error = memory_error(failure);
        let node = self.plan.nodes().find(|node| node.id == failure.node);
        let Some((node, input)) = node.and_then(|node| Some((node, node.inputs.last()?))) else {
            return error;
        };
        let message = || -> Result<String> {
            let is_too_long_to_try = trial::is_long(self.plan, metrics);
            let mut demand = Demand { metrics: metrics.clone(), is_exact: false };
            if !is_too_long_to_try {
                let measured = Demand::measure(self.plan, self.properties, control)?;
                // The host's own guard may stop the second run sooner than the limit did the first.
                if !measured.broken_limits(self.properties).is_empty() {
                    demand = measured;
                }
            }
            let (explainer, join) = (self, JoinView::of(node));
            Diagnosis {
                explainer,
                failure,
                control,
                replan,
                node,
                join,
                input,
                demand,
                is_too_long_to_try,
            }
            .text(error.message())
        };
        // Ctrl-C ends the trials, and leaves the error as it was.
        match message() {
            Ok(message) => error.kind.because(message),
            Err(_) => error,
        }
    }
}

impl Diagnosis<'_> {
    fn text(&self, headline: &str) -> Result<String> {
        let mut text = LabelledText::default();
        text.line(headline);
        text.field("Limit", [self.limit()]);
        text.field("Operator", [self.operator()]);
        text.field("Estimated", [self.estimated()]);
        text.field("Actual", [self.actual()]);
        let cures = self.cures()?;
        text.field("Cause", self.causes().iter().chain(&cures.against_partitioning));
        for (index, cure) in cures.offered().chain([self.higher_limits()]).enumerate() {
            text.field(if index == 0 { "Cure" } else { "Or" }, [cure.advice]);
            text.verbatim("", cure.changes.iter().map(|statement| format!("  {statement};")));
        }
        Ok(text.finish())
    }

    fn limit(&self) -> String {
        let held = self.failure.held;
        let held = format!("{} ({} bytes)", size(held), format_count(held as f64));
        match self.failure.scope {
            MemoryScope::Worker(worker) => {
                format!("query_max_memory_per_node: worker {} held {held}", worker + 1)
            }
            MemoryScope::Cluster => {
                let workers = count_workers(self.explainer.properties.worker_count);
                format!("query_max_memory: {workers} held {held} in all")
            }
        }
    }

    fn operator(&self) -> String {
        let (tables, held) = (brief_names(self.input), size(self.failure.node_held));
        match &self.join {
            Some(join) => format!(
                "{} {}, {}: {held} for its build side, {tables}",
                join.name,
                clip(&join.sides(), 60),
                join.distribution
            ),
            None => format!("{} over {tables}: {held}", Heading::of(self.node).name),
        }
    }

    /// What the optimizer believed of the input when it chose.
    fn estimated(&self) -> String {
        let (rows, bytes) = match self.join.as_ref().and_then(|join| join.decision) {
            Some(decision) => (decision.build.rows, decision.build.bytes),
            None => {
                let estimator = Estimator::new(self.explainer.properties);
                (estimator.estimate(self.input).rows, estimator.bytes(self.input))
            }
        };
        if rows.is_nan() {
            return "unknown: the optimizer had no figure for this input".to_owned();
        }
        format!("{} of input, {} of data", count_rows(rows), format_bytes(bytes))
    }

    fn actual(&self) -> String {
        let nodes = &self.demand.metrics.nodes;
        let figures = [&nodes[&self.input.id].rows, &nodes[&self.node.id].memory];
        let ([rows, bytes], place) = if self.is_broadcast() {
            (figures.map(|each| each.iter().copied().max().unwrap_or(0)), "on every worker")
        } else {
            (figures.map(|each| each.iter().sum()), "in all")
        };
        let (rows, bytes) = (count_rows(rows as f64), size(bytes));
        if self.demand.is_exact {
            format!("{rows} of input, which need {bytes} {place}")
        } else {
            format!("at least {rows} of input, which need at least {bytes} {place}")
        }
    }

    fn is_broadcast(&self) -> bool {
        self.join.as_ref().is_some_and(|join| join.distribution == Distribution::Replicated)
    }

    fn has_keys(&self) -> bool {
        self.join.as_ref().is_some_and(|join| !join.keys.is_empty())
    }

    fn could_be_partitioned(&self) -> bool {
        self.is_broadcast() && self.has_keys()
    }

    /// Whether each worker holds only a share of the operator's input.
    fn is_spread(&self) -> bool {
        !self.is_broadcast() && !self.node.is_single_node()
    }

    /// The join's tables whose statistics are missing or stale. Other operators have none to blame.
    fn unanalyzed(&self) -> Vec<&Table> {
        let tables = self.join.iter().flat_map(|join| join.node.tables()).unique();
        tables.filter(|table| StatisticsState::of(table).needs_analyze()).collect()
    }
}

fn size(bytes: u64) -> String {
    format_bytes(bytes as f64)
}
