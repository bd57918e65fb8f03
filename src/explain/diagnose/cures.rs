//! The statements that would get a query under its memory limit.

use std::iter::successors;

use itertools::{Itertools, izip};

use super::Culprit;
use super::demand::{assumed_table_bytes, table_rows};
use crate::cluster::MemoryScope;
use crate::cost::{Estimator, Unknown};
use crate::explain::joins::JoinView;
use crate::explain::tables::sql_name;
use crate::plan::{Distribution, JoinKind, Operator, Plan};
use crate::properties::JoinDistributionType;
use crate::units::format_bytes;

/// Room to spare, since what a run will need is only projected.
const HEADROOM: f64 = 1.15;
/// Rows with one key travel together, which tells once each worker has only a few keys.
const ROWS_PER_KEY: f64 = 16.0;
const MOST_WORKERS: usize = 1000;
const PARTITION: &str = "SET SESSION join_distribution_type = 'PARTITIONED'";

/// Steps to take together, each some advice and its statements.
type Cure = Vec<(String, Vec<String>)>;

impl Culprit<'_> {
    /// The best cure that changes the plan or the cluster, if one fits, and then a higher limit.
    pub(super) fn cures(&self) -> Vec<Cure> {
        let remedy = self.partition().or_else(|| self.swap_sides()).or_else(|| self.add_workers());
        remedy.into_iter().chain([self.raise_limit()]).collect()
    }

    /// Whether the operator would stay within the limit that broke, at this many bytes on each worker.
    fn fits(&self, per_worker: f64) -> bool {
        let others = (self.failure.held - self.failure.node_held) as f64;
        let counted = match self.failure.scope {
            MemoryScope::Worker(_) => per_worker,
            MemoryScope::Cluster => per_worker * self.metrics.workers as f64,
        };
        counted * HEADROOM + others <= self.failure.limit as f64
    }

    /// A broadcast join that `join_distribution_type` can turn into a partitioned one.
    pub(super) fn needless_broadcast(&self) -> Option<&JoinView<'_>> {
        let join = self.join.as_ref()?;
        (join.distribution == Distribution::Replicated && !join.keys.is_empty()).then_some(join)
    }

    /// What the joins that had not been built yet would add on each worker.
    fn pending_builds(&self, workers: usize, partitioned: bool) -> f64 {
        self.pending.iter().filter(|it| it.is_join).map(|it| it.share(workers, partitioned)).sum()
    }

    fn analyze_statements(&self) -> Vec<String> {
        self.unanalyzed()
            .into_iter()
            .map(|table| format!("ANALYZE {}", sql_name(&table.name)))
            .collect()
    }

    fn partition(&self) -> Option<Cure> {
        self.needless_broadcast()?;
        let workers = self.metrics.workers;
        if !self.fits(self.demand.largest_share(workers, 1.0) + self.pending_builds(workers, true))
        {
            return None;
        }
        let share = self.demand.share(workers);
        let advice = match self.demand.progress {
            Some(_) => format!(
                "Partition the join, so that each worker holds about {}:",
                format_bytes(share)
            ),
            None => "Partition the join, so that each worker holds only its share:".to_owned(),
        };
        let analyze = self.analyze_statements();
        let then = "Then give the optimizer true statistics to choose by:".to_owned();
        let then = (!analyze.is_empty()).then_some((then, analyze));
        Some([(advice, vec![PARTITION.to_owned()])].into_iter().chain(then).collect())
    }

    /// The most rows that the probe side can have, if that is under half of the build's.
    pub(super) fn smaller_probe(&self) -> Option<f64> {
        let join =
            self.join.as_ref().filter(|_| matches!(self.node.operator, Operator::Join(_)))?;
        let table = join.probe.tables().exactly_one().ok()?;
        let can_grow = |it: &Plan| {
            it.inputs.len() > 1 || matches!(it.operator, Operator::Unnest(_) | Operator::GroupId(_))
        };
        let rows = table_rows(table).filter(|_| !join.probe.nodes().any(can_grow))?;
        (2.0 * rows < self.demand.rows / self.demand.progress.unwrap_or(1.0)).then_some(rows)
    }

    /// Lets the optimizer build on the smaller side, which it does once it knows both sizes.
    fn swap_sides(&self) -> Option<Cure> {
        let (rows, decision) = (self.smaller_probe()?, self.join.as_ref()?.decision?);
        let Operator::Join(join) = &self.node.operator else { return None };
        let properties = self.explainer.properties;
        let estimator = Estimator::new(properties);
        let causes =
            [&decision.probe, &decision.build].map(|side| estimator.unknown_rows(&side.plan));
        if causes.iter().flatten().any(|cause| !matches!(cause, Unknown::Table(_))) {
            return None;
        }
        let keys = join.criteria.iter().map(|(key, _)| key.clone()).collect_vec();
        let table = |rows| assumed_table_bytes(self.node.probe(), &keys, rows);
        let is_forced = properties.join_distribution_type != JoinDistributionType::Automatic;
        let automatic = is_forced.then(|| "RESET SESSION join_distribution_type".to_owned());
        let fits_split =
            !join.criteria.is_empty() && self.fits(table(rows / self.metrics.workers as f64));
        let setting = match join.kind {
            _ if self.fits(table(rows)) => automatic,
            JoinKind::Inner if fits_split => Some(PARTITION.to_owned()),
            // Swapped, these keep unmatched build rows, and so are partitioned.
            JoinKind::Left | JoinKind::Full if fits_split => automatic,
            _ => return None,
        };
        // AUTOMATIC builds on a side that it knows to be small, whatever the other may be.
        let is_known_small = decision.probe.source_bytes
            <= properties.join_max_broadcast_table_size as f64
            && decision.build.source_bytes.is_nan()
            && setting.as_deref() != Some(PARTITION);
        let analyze = if is_known_small { Vec::new() } else { self.analyze_statements() };
        let statements = analyze.into_iter().chain(setting).collect_vec();
        let advice = "Let the optimizer build on the smaller side:".to_owned();
        (!statements.is_empty()).then(|| vec![(advice, statements)])
    }

    fn add_workers(&self) -> Option<Cure> {
        let is_sort =
            matches!(self.node.operator, Operator::Sort { .. }) && !self.node.is_single_node();
        let partition = self.needless_broadcast().map(|_| PARTITION.to_owned());
        let helps = (is_sort || partition.is_some() || self.is_placed_by_key())
            && self.failure.scope != MemoryScope::Cluster
            && self.lopsidedness().is_none()
            && self.demand.share(1) * HEADROOM <= self.explainer.properties.query_max_memory as f64;
        if !helps {
            return None;
        }
        // What the other operators hold need not shrink with more workers.
        let others = (self.failure.held - self.failure.node_held) as f64 * self.demand.growth();
        let doubled = successors(Some(self.metrics.workers), |&workers| {
            (workers < MOST_WORKERS).then(|| (2 * workers).min(MOST_WORKERS))
        });
        let workers = doubled.skip(1).find(|&workers| {
            let pending = self.pending_builds(workers, partition.is_some());
            (self.demand.largest_share(workers, ROWS_PER_KEY) + pending + others) * HEADROOM
                <= self.failure.limit as f64
        })?;
        let advice = format!("Spread the rows over {workers} workers:");
        let statements =
            partition.into_iter().chain([format!("SET SESSION worker_count = {workers}")]);
        Some(vec![(advice, statements.collect())])
    }

    fn raise_limit(&self) -> Cure {
        let properties = self.explainer.properties;
        let metrics = &self.metrics.nodes;
        let (rows, held) = (&metrics[&self.input.id].rows, &metrics[&self.node.id].memory);
        let growth = self.demand.growth();
        let pending: f64 =
            self.pending.iter().map(|it| it.share(self.metrics.workers, false)).sum();
        let needs = izip!(rows, held, &self.metrics.peak_memory).map(|(&rows, &held, &peak)| {
            let own = self.demand.memory_for(rows as f64 * growth).max(held as f64 * growth);
            (own + peak.saturating_sub(held) as f64 * growth + pending) * HEADROOM
        });
        let needs = needs.collect_vec();
        let limits = [
            (
                "query_max_memory_per_node",
                properties.query_max_memory_per_node,
                needs.iter().copied().fold(0.0, f64::max),
            ),
            ("query_max_memory", properties.query_max_memory, needs.iter().sum()),
        ];
        let too_low = limits.into_iter().filter(|(_, limit, needed)| *needed > *limit as f64);
        let statements = too_low
            .map(|(name, _, needed)| format!("SET SESSION {name} = '{}'", round_size(needed)));
        let advice = match self.demand.progress {
            Some(_) if self.pending.is_empty() => "Allow the query more memory:",
            _ => "Allow the query more memory (a guess, as it was stopped part way):",
        };
        vec![(advice.to_owned(), statements.collect())]
    }
}

/// The next of 1, 2, 5, 10, 20 and so on.
fn round_up(figure: f64) -> f64 {
    let unit = 10f64.powi(figure.max(1.0).log10().floor() as i32);
    [1.0, 2.0, 5.0].map(|it| it * unit).into_iter().find(|it| *it >= figure).unwrap_or(10.0 * unit)
}

fn round_size(bytes: f64) -> String {
    let unit = 1024f64.powi(bytes.max(1.0).log(1024.0).floor() as i32);
    let round = round_up(bytes / unit);
    format_bytes(unit * if round >= 1000.0 { 1024.0 } else { round })
}
