//! Finds where a join's decision changes, by planning the query again under other settings.

use std::sync::Arc;

use hashbrown::HashMap;
use itertools::Itertools;

use super::Optimizer;
use crate::control::Control;
use crate::error::Result;
use crate::plan::{
    Decision, Distribution, FlipOutcome, FlipPoint, FlipSetting, Operator, Plan, Symbol, TableName,
};
use crate::properties::{MAX_WORKERS, Properties};

/// How many joins all the replanning may cost. It ends the search early only for a query of eight
/// or more tables that nearly all have conditions with each other.
const BUDGET: usize = 100_000;

/// Adds the flip points to every decision of `plan`, which is what `replan` gives for `properties`.
pub fn add_flip_points(
    plan: &Plan,
    Optimizer { properties, control }: Optimizer,
    replan: impl Fn(&Properties) -> Result<Plan>,
) -> Result<Plan> {
    let joins = joins_of(plan);
    let joins_costed = joins.iter().map(|join| join.decision.joins_costed).max().unwrap_or(0);
    let max_plans = BUDGET / (joins_costed + joins.len().pow(2)).max(1);
    let mut explorer = Explorer { properties, control, replan, seen: HashMap::new(), max_plans };
    // Worker counts come first, because each plan that is made for one serves every join.
    let by_workers = joins.iter().map(|join| explorer.flips_by_workers(join)).collect_vec();
    let mut flips =
        joins.iter().zip(by_workers).map(|(join, found)| [found, explorer.flips_by_limit(join)]);
    let explained = plan.map_nodes(&mut |node| {
        let mut operator = node.operator.clone();
        if let Some((_, decision)) = decided(&mut operator) {
            Arc::make_mut(decision).flip_points =
                flips.next().into_iter().flatten().flatten().flatten().collect();
        }
        node.with_operator(operator)
    });
    control.check().and(Ok(explained))
}

fn decided(operator: &mut Operator) -> Option<(Distribution, &mut Arc<Decision>)> {
    match operator {
        Operator::Join(join) => join.distribution.zip(join.decision.as_mut()),
        Operator::SemiJoin(join) => join.distribution.zip(join.decision.as_mut()),
        _ => None,
    }
}

/// A source of rows. The name of a column tells two scans of one table apart. Its symbol would not
/// do, since those that the optimizer makes are new in each plan.
type Leaf = (Option<TableName>, Option<String>);

/// A join, described so that it can be recognised in another plan of the same query.
struct KnownJoin {
    probe: Vec<Leaf>,
    build: Vec<Leaf>,
    distribution: Distribution,
    decision: Arc<Decision>,
}

/// In the order of [`Plan::map_nodes`].
fn joins_of(plan: &Plan) -> Vec<KnownJoin> {
    let leaves = |side: &Plan| {
        let leaves = side.nodes().filter(|node| node.inputs.is_empty());
        leaves
            .map(|leaf| {
                (
                    leaf.tables().next().map(|table| table.name.clone()),
                    leaf.outputs.iter().map(Symbol::name).min().map(str::to_owned),
                )
            })
            .sorted()
            .collect()
    };
    let mut joins = Vec::new();
    plan.map_nodes(&mut |node| {
        if let Some((distribution, decision)) = decided(&mut node.operator.clone()) {
            joins.push(KnownJoin {
                probe: leaves(node.probe()),
                build: leaves(node.build()),
                decision: decision.clone(),
                distribution,
            });
        }
        node
    });
    joins
}

struct Explorer<'a, F> {
    properties: &'a Properties,
    control: &'a Control,
    replan: F,
    seen: HashMap<FlipSetting, Vec<KnownJoin>>,
    max_plans: usize,
}

impl<F: Fn(&Properties) -> Result<Plan>> Explorer<'_, F> {
    fn flips_by_workers(&mut self, join: &KnownJoin) -> [Option<FlipPoint>; 2] {
        let workers = self.properties.costed_workers() as u64;
        let doubled = std::iter::successors(Some(workers), |count| {
            (*count < MAX_WORKERS as u64).then(|| (count * 2).min(MAX_WORKERS as u64))
        });
        let halved = std::iter::successors(Some(workers), |count| (*count > 1).then(|| count / 2));
        let by_workers = |count| FlipSetting::Workers(count as usize);
        [self.first_flip(join, halved, by_workers), self.first_flip(join, doubled, by_workers)]
    }

    fn flips_by_limit(&mut self, join: &KnownJoin) -> [Option<FlipPoint>; 2] {
        // The limit acts only through comparisons with these sizes.
        let limit = self.properties.join_max_broadcast_table_size;
        let sizes = [&join.decision.probe, &join.decision.build]
            .map(|side| [side.bytes, side.source_bytes]);
        let sizes = sizes
            .as_flattened()
            .iter()
            // A larger size could not be set.
            .filter(|size| **size < i64::MAX as f64)
            .map(|size| size.ceil() as u64);
        let edges = sizes
            .flat_map(|size| [size.saturating_sub(1), size])
            .chain([limit])
            .sorted()
            .dedup()
            .collect_vec();
        let raised = edges.iter().copied().filter(|edge| *edge >= limit);
        let lowered = edges.iter().copied().rev().filter(|edge| *edge <= limit);
        [
            self.first_flip(join, lowered, FlipSetting::BroadcastLimit),
            self.first_flip(join, raised, FlipSetting::BroadcastLimit),
        ]
    }

    /// Steps away from the present value until the join changes, then bisects the last step.
    fn first_flip(
        &mut self,
        join: &KnownJoin,
        steps: impl Iterator<Item = u64>,
        setting: fn(u64) -> FlipSetting,
    ) -> Option<FlipPoint> {
        let mut steps = steps.tuple_windows();
        let (mut same, mut changed) = loop {
            let (from, to) = steps.next()?;
            let is_spent = self.seen.len() >= self.max_plans || self.control.is_cancelled();
            if is_spent && !self.seen.contains_key(&setting(to)) {
                return None;
            }
            if self.change(join, setting(to)).is_some() {
                break (from, to);
            }
        };
        while same.abs_diff(changed) > 1 {
            let middle = same.midpoint(changed);
            *(if self.change(join, setting(middle)).is_some() {
                &mut changed
            } else {
                &mut same
            }) = middle;
        }
        let outcome = self.change(join, setting(changed))?;
        Some(FlipPoint { setting: setting(changed), raised: changed > same, outcome })
    }

    fn change(&mut self, join: &KnownJoin, setting: FlipSetting) -> Option<FlipOutcome> {
        let joins = self.seen.entry(setting).or_insert_with(|| {
            let mut properties = self.properties.clone();
            match setting {
                FlipSetting::Workers(count) => {
                    properties.cost_estimation_worker_count = Some(count)
                }
                FlipSetting::BroadcastLimit(bytes) => {
                    properties.join_max_broadcast_table_size = bytes
                }
            }
            // Planning fails only if it is stopped, and then no flip point is reported.
            (self.replan)(&properties).map_or_else(|_| Vec::new(), |plan| joins_of(&plan))
        });
        let between = |probe, build| {
            joins.iter().find(|other| (&other.probe, &other.build) == (probe, build))
        };
        match (between(&join.probe, &join.build), between(&join.build, &join.probe)) {
            (Some(other), _) if other.distribution == join.distribution => None,
            (Some(other), _) => {
                Some(FlipOutcome::Joined { distribution: other.distribution, reversed: false })
            }
            (_, Some(other)) => {
                Some(FlipOutcome::Joined { distribution: other.distribution, reversed: true })
            }
            (None, None) => Some(FlipOutcome::Reordered),
        }
    }
}
