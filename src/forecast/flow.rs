//! The rows that pass each node, and how they lie on the workers.
//!
//! The optimizer's estimate leaves out two things that a run shows: dynamic filters drop rows early,
//! and partial steps shrink what an exchange carries.

use std::collections::BTreeMap;

use super::Forecast;
use super::dynamic_filters::published_by;
use crate::cluster::drivers;
use crate::operators::{PARTIAL_BYTES, USEFUL_GROUPS_PER_ROW};
use crate::plan::{
    Aggregate, Distribution, Exchange, ExchangeScope, Operator, Partitioning, Plan, Step, Symbol,
};
use crate::profile::Load;

#[derive(Clone)]
pub struct Flow {
    /// Of one copy.
    pub rows: f64,
    /// How many workers have all of the rows: 1, except after a broadcast.
    pub(super) copies: f64,
    /// How many workers have some of the rows.
    pub(super) places: f64,
    /// The busiest worker's share of the rows.
    pub(super) busiest: f64,
    /// That share if NULL keys are left out, which is also its share of the distinct keys.
    pub(super) busiest_by_key: f64,
    /// The threads of a worker that the rows are on.
    pub(super) drivers: f64,
    /// The share of rows that each dynamic filter below has kept, until its join is reached.
    pub(super) filtered: BTreeMap<u32, f64>,
    /// The share that is left after partial steps, until their final step is reached.
    pub(super) condensed: f64,
    /// For an exchange that places rows by their keys.
    pub key_spread: Option<KeySpread>,
}

/// What statistics say of an exchange's keys.
#[derive(Clone, Copy)]
pub struct KeySpread {
    pub distinct: f64,
    pub null_share: f64,
}

impl Flow {
    /// With every copy of a broadcast.
    pub fn load(&self) -> Load {
        Load { total: self.rows * self.copies, most: self.rows * self.busiest }
    }

    /// The share of the estimated rows that dynamic filters have left.
    pub fn kept(&self) -> f64 {
        self.filtered.values().product()
    }

    /// The numbers of those filters.
    pub fn dynamic_filters(&self) -> impl Iterator<Item = u32> {
        self.filtered.keys().copied()
    }

    fn even(rows: f64, places: f64, drivers: f64) -> Self {
        let share = 1.0 / places;
        Self {
            rows,
            copies: 1.0,
            places,
            busiest: share,
            busiest_by_key: share,
            drivers,
            filtered: BTreeMap::new(),
            condensed: 1.0,
            key_spread: None,
        }
    }

    /// How many instances of a partial step share the rows.
    pub(super) fn instances(&self) -> f64 {
        self.places * self.drivers
    }

    /// After a partial step that leaves this many rows.
    fn condensed_to(self, rows: f64) -> Self {
        let share = if self.rows > 0.0 && rows.is_finite() { rows / self.rows } else { 1.0 };
        Self { rows, condensed: self.condensed * share, ..self }
    }
}

impl Forecast<'_> {
    pub(super) fn derive_flow(&self, node: &Plan) -> Flow {
        let estimated = self.estimates.of(node).rows;
        let places = if self.graph.is_single_node(node) { 1.0 } else { self.workers as f64 };
        let all_drivers = drivers(self.estimates.properties) as f64;
        let input = || Flow { key_spread: None, ..self.flow(node.input()).clone() };
        let scaled = |flow: Flow| Flow { rows: estimated * flow.kept() * flow.condensed, ..flow };
        let finished = |flow: Flow, kept: f64| {
            let rows = lesser(estimated * kept, flow.rows);
            Flow { rows, condensed: 1.0, busiest: flow.busiest_by_key, ..flow }
        };
        match &node.operator {
            Operator::Scan(_) => Flow::even(estimated, places, all_drivers),
            Operator::Values { .. } => Flow::even(estimated, 1.0, 1.0),
            Operator::Filter { dynamic_filters, .. } => {
                let mut flow = input();
                flow.filtered.extend(self.shares_kept(node, dynamic_filters));
                scaled(flow)
            }
            Operator::Join(_) | Operator::SemiJoin(_) => scaled(self.joined(node)),
            Operator::Exchange(exchange) => self.exchanged(node, exchange, places, all_drivers),
            Operator::Union { .. } => Flow { drivers: all_drivers, ..self.united(node) },
            Operator::Aggregate(it) => match (it.step, it.keys.is_empty()) {
                (Step::Single | Step::Final, true) => Flow::even(1.0, 1.0, 1.0),
                (Step::Single | Step::Final, false) => finished(input(), input().kept()),
                (Step::Partial | Step::Intermediate, true) => {
                    Flow::even(input().instances(), input().places, input().drivers)
                }
                (Step::Partial | Step::Intermediate, false) => {
                    input().condensed_to(self.partial_groups(node).sent)
                }
            },
            Operator::TopNRanking(it) if it.partial => {
                input().condensed_to(self.partial_groups(node).sent)
            }
            Operator::TopNRanking(_) | Operator::RowNumber(_) => finished(input(), input().kept()),
            Operator::TopN { count, partial: true, .. }
            | Operator::Limit { count, partial: true, .. }
            | Operator::DistinctLimit { count, partial: true, .. } => {
                input().condensed_to(lesser(*count as f64 * input().places, input().rows))
            }
            Operator::TopN { .. } | Operator::Limit { .. } | Operator::DistinctLimit { .. } => {
                finished(input(), 1.0)
            }
            Operator::EnforceSingleRow => Flow::even(1.0, 1.0, 1.0),
            Operator::GroupId(it) => Flow { rows: input().rows * it.sets.len() as f64, ..input() },
            Operator::Offset(count) => {
                Flow { rows: input().rows - lesser(*count as f64, input().rows), ..input() }
            }
            Operator::Project(_)
            | Operator::Window(_)
            | Operator::Sort { .. }
            | Operator::MarkDistinct { .. }
            | Operator::AssignUniqueId(_)
            | Operator::Output { .. } => input(),
            Operator::Unnest(_)
            | Operator::Apply(_)
            | Operator::CorrelatedJoin(_)
            | Operator::SetOperation(_) => scaled(input()),
        }
    }

    /// A join's rows lie where its probe's do. Its own dynamic filters dropped only rows that the
    /// estimate of its output leaves out anyway.
    fn joined(&self, node: &Plan) -> Flow {
        let mut flow = Flow { key_spread: None, ..self.flow(node.probe()).clone() };
        let published = published_by(node);
        flow.filtered.retain(|id, _| published.iter().all(|(own, _)| own != id));
        // A semi join keeps every row, and the filter above it drops those without a match.
        let Operator::Join(join) = &node.operator else { return flow };
        let build = self.flow(node.build());
        if !join.kind.keeps_probe() {
            for (id, share) in &build.filtered {
                let kept = flow.filtered.entry(*id).or_insert(*share);
                *kept = kept.min(*share);
            }
            if join.distribution == Some(Distribution::Partitioned) {
                flow.busiest = flow.busiest_by_key;
            }
        }
        Flow { condensed: flow.condensed * build.condensed, ..flow }
    }

    /// The rows of all inputs, each left where it is.
    fn united(&self, node: &Plan) -> Flow {
        let inputs = || node.inputs.iter().map(|input| self.flow(input));
        let mut flow = Flow { key_spread: None, ..self.flow(node.input()).clone() };
        if node.inputs.len() == 1 {
            return flow;
        }
        flow.rows = inputs().map(|input| input.rows).sum();
        flow.places = inputs().map(|input| input.places).fold(1.0, f64::max);
        flow.filtered.retain(|id, _| inputs().all(|input| input.filtered.contains_key(id)));
        let expected = self.estimates.of(node).rows * flow.kept();
        flow.condensed = if expected > 0.0 { flow.rows / expected } else { 1.0 };
        if flow.rows > 0.0 {
            flow.busiest = inputs().map(|input| input.load().most).sum::<f64>() / flow.rows;
            flow.busiest_by_key = flow.busiest;
        }
        flow
    }

    fn exchanged(&self, node: &Plan, exchange: &Exchange, places: f64, drivers: f64) -> Flow {
        let sent = self.united(node);
        let is_local = exchange.scope == ExchangeScope::Local;
        let drivers = match exchange.partitioning {
            Partitioning::Merge(_) => 1.0,
            Partitioning::Single if is_local => 1.0,
            _ => drivers,
        };
        if is_local {
            return Flow { drivers, ..sent };
        }
        let Flow { rows, filtered, condensed, .. } = sent;
        let on = |places| Flow { filtered, condensed, ..Flow::even(rows, places, drivers) };
        match &exchange.partitioning {
            Partitioning::Single | Partitioning::Merge(_) => on(1.0),
            Partitioning::Broadcast => Flow { copies: places, ..on(1.0) },
            Partitioning::RoundRobin => on(places),
            to @ (Partitioning::Hash { keys, .. } | Partitioning::Connector { keys, .. }) => {
                let estimate = self.estimates.of(node);
                let columns = || keys.iter().map(|key| estimate.column(key));
                let distinct = lesser(columns().map(|it| it.distinct()).product(), rows);
                // Rows with several keys share a worker only if all of their keys are NULL.
                let null_share: f64 = columns().map(|it| it.null_fraction.max(0.0)).product();
                let busiest_by_key = busiest_share(distinct, places);
                if to.replicates_nulls_and_any() {
                    let rows = rows * (1.0 + null_share * (places - 1.0));
                    return Flow { rows, busiest: busiest_by_key, busiest_by_key, ..on(places) };
                }
                let with_nulls = null_share + (1.0 - null_share) / places;
                Flow {
                    busiest: with_nulls.max(busiest_by_key * (1.0 - null_share)),
                    busiest_by_key,
                    key_spread: Some(KeySpread { distinct, null_share }),
                    ..on(places)
                }
            }
        }
    }

    /// What the drivers of a partial aggregation or ranking do with their rows.
    pub(super) fn partial_groups(&self, node: &Plan) -> PartialGroups {
        let input = self.flow(node.input());
        let (keys, groups, rows_per_group) = match &node.operator {
            Operator::Aggregate(it) => (&it.keys, self.estimates.groups(node, it), 1.0),
            Operator::TopNRanking(it) => {
                let groups = self.estimates.distinct(node.input(), &it.partition);
                (&it.partition, self.estimates.or_rows(groups, node), it.max_rank as f64)
            }
            _ => unreachable!("only aggregations and rankings group in part"),
        };
        let groups = lesser(groups * input.kept(), input.rows);
        if groups == 0.0 {
            return PartialGroups { held: 0.0, sent: 0.0 };
        }
        let (instances, rows) = (input.instances(), input.rows);
        // Rows that lie by these keys give each group to one driver. Otherwise a driver meets a
        // group unless all of the group's rows miss it.
        let met = if self.lies_by(node.input(), keys) {
            groups / instances
        } else {
            groups * (1.0 - (1.0 - 1.0 / instances).powf(rows / groups))
        };
        let room = PARTIAL_BYTES as f64 / self.group_bytes(node, met, met * rows_per_group) * met;
        if met <= room || room.is_nan() {
            let sent = lesser(met * rows_per_group * instances, rows);
            return PartialGroups { held: met, sent };
        }
        // A full table is sent on and begun again. If that saves little, Trino stops grouping.
        let rows_to_fill = (-groups * (-room / groups).ln_1p()).max(room);
        let left =
            if self.lies_by(node.input(), keys) { groups / rows } else { room / rows_to_fill };
        let left = if left > USEFUL_GROUPS_PER_ROW { 1.0 } else { left };
        PartialGroups { held: room, sent: lesser(rows * left * rows_per_group, rows) }
    }

    /// Whether this is a partial aggregation that would send far less if the rows of each group lay
    /// together, which statistics do not show. Only small groups are likely to.
    pub fn rests_on_scattering(&self, node: &Plan) -> bool {
        let Operator::Aggregate(it @ Aggregate { step: Step::Partial, .. }) = &node.operator else {
            return false;
        };
        let (groups, input) = (self.estimates.groups(node, it), self.flow(node.input()));
        groups > 1e3
            && input.rows < groups * input.instances()
            && self.flow(node).rows > 1.5 * groups
    }

    /// Whether a table's own order keeps together the rows that agree in these keys.
    fn lies_by(&self, node: &Plan, keys: &[Symbol]) -> bool {
        match &node.operator {
            Operator::Scan(scan) => scan.columns.iter().any(|(symbol, column)| {
                scan.table.sorted_by().first() == Some(column) && keys.contains(symbol)
            }),
            Operator::Filter { .. } | Operator::Project(_) | Operator::Join(_) => {
                self.lies_by(node.input(), keys)
            }
            _ => false,
        }
    }
}

pub(super) struct PartialGroups {
    /// The most groups that one driver holds.
    pub held: f64,
    /// The rows that all drivers send on.
    pub sent: f64,
}

/// The lesser, or unknown if the first is. An unknown second is no bound.
pub(super) fn lesser(value: f64, bound: f64) -> f64 {
    if bound < value { bound } else { value }
}

/// The share of equally frequent keys that the busiest of these workers is expected to get by hash.
fn busiest_share(keys: f64, workers: f64) -> f64 {
    if keys.is_nan() || keys == 0.0 {
        return 1.0 / workers;
    }
    let mean = keys / workers;
    // The greatest of n normal variables lies about this many deviations above their mean.
    let deviations = 0.8 * workers.ln().powf(0.75);
    let most = mean + deviations * (mean * (1.0 - 1.0 / workers)).sqrt();
    (most.max(1.0) / keys).min(1.0)
}
