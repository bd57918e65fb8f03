//! A join's two sides: what they are, what is known of them, and where their rows go.

use itertools::Itertools;

use super::JoinExplanation;
use crate::cost::{Estimator, Unknown};
use crate::explain::caveats::cause_of_unknown;
use crate::explain::joins::{JoinView, arrival};
use crate::explain::tables::brief_names;
use crate::layout::{align, clip};
use crate::plan::{
    Decision, Expr, JoinSide, Operator, Partitioning, Plan, Pruning, Reordering, Scan,
};
use crate::profile::StatisticsState;
use crate::say;
use crate::speech::word;
use crate::units::{count_rows, count_workers, format_bytes};

const LONGEST_NAME: usize = 20;

pub struct SideName {
    /// How sentences refer to the side: `orders`, or `join 2`.
    pub short: String,
    /// What has been done to it since, such as `filtered`.
    treatment: Vec<&'static str>,
}

impl SideName {
    /// The probe's and the build's, told apart even in a join of a table with itself.
    pub fn both(join: &JoinView, decision: &Decision, numbered: &[JoinView]) -> [Self; 2] {
        let mut names = [join.probe, join.build].map(|side| Self::of(side, numbered));
        if names[0].short == names[1].short {
            let places = if decision.swapped {
                [word("2nd"), word("1st")]
            } else {
                [word("1st"), word("2nd")]
            };
            for (name, place) in names.iter_mut().zip(places) {
                name.short = format!("{place} {}", name.short);
            }
        }
        names
    }

    fn of(side: &Plan, numbered: &[JoinView]) -> Self {
        let nodes = above_joins(side);
        let numbers =
            nodes.iter().filter_map(|node| numbered.iter().position(|it| it.node.id == node.id));
        let short = match numbers.exactly_one() {
            Ok(index) if own_scans(side).next().is_none() => say!("join {}", index + 1),
            _ => clip(&brief_names(side), LONGEST_NAME),
        };
        let treatment = nodes.iter().rev().filter_map(|node| match &node.operator {
            Operator::Scan(scan) if !scan.absorbed.is_empty() => Some(word("filtered")),
            Operator::Scan(scan) if scan.table.what_is_pruned().is_some() => Some(word("pruned")),
            Operator::Filter { predicate, .. } if *predicate != Expr::TRUE => {
                Some(word("filtered"))
            }
            Operator::Aggregate(_) => Some(word("grouped")),
            Operator::Limit { .. } | Operator::TopN { .. } | Operator::DistinctLimit { .. } => {
                Some(word("limited"))
            }
            _ => None,
        });
        let treatment = treatment.unique().collect_vec();
        Self { short, treatment: treatment[treatment.len().saturating_sub(2)..].to_vec() }
    }

    fn long(&self) -> String {
        match &self.treatment[..] {
            [] => self.short.clone(),
            treatment => format!("{} ({})", self.short, treatment.join(", ")),
        }
    }
}

/// The nodes from here down to the nearest joins, those included.
fn above_joins(plan: &Plan) -> Vec<&Plan> {
    let inputs = if JoinView::of(plan).is_some() { &[] } else { &plan.inputs[..] };
    [plan].into_iter().chain(inputs.iter().flat_map(above_joins)).collect()
}

/// The scans of a side that no other join has taken in.
fn own_scans(side: &Plan) -> impl Iterator<Item = &Scan> {
    above_joins(side).into_iter().filter_map(|node| match &node.operator {
        Operator::Scan(scan) => Some(scan),
        _ => None,
    })
}

impl JoinExplanation<'_> {
    /// Each side's name, its record, and its input in the final plan.
    fn sides(&self) -> [(&SideName, &JoinSide, &Plan); 2] {
        [
            (&self.probe, &self.decision.probe, self.join.probe),
            (&self.build, &self.decision.build, self.join.build),
        ]
    }

    pub(super) fn side_lines(&self) -> [String; 2] {
        let rows = self.sides().map(|(name, side, input)| {
            let movement = match arrival(input) {
                None => word("stays put"),
                Some(Partitioning::Broadcast) => word("is broadcast"),
                Some(Partitioning::Hash { .. } | Partitioning::Connector { .. }) => {
                    word("is split by key")
                }
                Some(Partitioning::RoundRobin) => word("is spread evenly"),
                Some(Partitioning::Single | Partitioning::Merge(_)) => word("is gathered"),
            };
            vec![name.long(), count_rows(side.rows), format_bytes(side.bytes), movement.to_owned()]
        });
        align(&rows, "<>><").try_into().expect("a line for each row")
    }

    pub(super) fn network(&self) -> String {
        let workers = self.explainer.properties.worker_count;
        let moved = self.sides().into_iter().filter_map(|(name, side, input)| {
            let size = if side.bytes.is_nan() { say!("all") } else { format_bytes(side.bytes) };
            let size = say!("{size} of {}", size, name.short);
            Some(match arrival(input)? {
                Partitioning::Broadcast => {
                    (side.bytes * workers as f64, format!("{} × {size}", count_workers(workers)))
                }
                _ => (side.bytes, size),
            })
        });
        let (bytes, terms): (Vec<f64>, Vec<String>) = moved.unzip();
        let total: f64 = bytes.iter().sum();
        let is_broadcast = matches!(arrival(self.join.build), Some(Partitioning::Broadcast));
        match terms.len() {
            0 if self.join.node.is_single_node() => {
                say!("Nothing moves: both sides are on one worker already.")
            }
            0 => say!("Nothing moves: rows that match are on the same worker already."),
            count if total.is_nan() || (count == 1 && !is_broadcast) => terms.join(" + "),
            _ => format!("{} = {}", terms.join(" + "), format_bytes(total)),
        }
    }

    pub(super) fn statistics(&self) -> Vec<String> {
        let row = |scan: &Scan| {
            let known = StatisticsState::of(&scan.table);
            let mut state = known.describe();
            if scan.table.what_is_pruned().is_some() && !known.needs_analyze() {
                state += word(" after pruning");
            }
            if let columns @ [_, ..] = &self.undescribed_columns(scan)[..] {
                state += &say!("; none for {}", clip(&columns.join(", "), 40));
            }
            vec![scan.table.to_string(), state]
        };
        let scans = [self.join.probe, self.join.build].into_iter().flat_map(own_scans);
        align(&scans.map(row).unique().collect_vec(), "<<")
    }

    /// What filters on partition keys have left of each table, and whether that is known.
    pub(super) fn partitions(&self) -> Vec<String> {
        let scans = [self.join.probe, self.join.build].into_iter().flat_map(own_scans);
        let lines = scans.filter_map(|Scan { table, .. }| {
            let Pruning { keys, partitions, is_guess } = table.what_is_pruned()?;
            let keys = keys.iter().map(|&key| &table.columns[key].name).join(", ");
            let subject =
                say!("The filter on the partition key {keys} of {}", keys, table.name.table);
            Some(match (partitions, is_guess) {
                (Some((left, all)), false) => {
                    say!("{subject} leaves {left} of {all} partitions.", subject, left, all)
                }
                (Some((left, all)), true) => say!(
                    "{subject} leaves {left} of {all} partitions. Their rows are a guess: they are \
                     taken to be of one size, where Trino knows each.",
                    subject,
                    left,
                    all
                ),
                (None, false) => say!("{subject} prunes partitions.", subject),
                (None, true) => say!(
                    "{subject} prunes partitions, and the rows that are left are a guess: Trino \
                     counts those partitions, and may plan otherwise. Import the rows of \
                     \"{}$partitions\" too.",
                    subject,
                    table.name.table
                ),
            })
        });
        lines.unique().collect()
    }

    /// The columns that are read and have no statistics, though their table has a row count.
    fn undescribed_columns(&self, scan: &Scan) -> Vec<String> {
        let table = &scan.table;
        let statistics = table.statistics(&[]);
        let read = scan.columns.iter().map(|(_, position)| *position);
        read.filter(|&at| !statistics.rows.is_nan() && statistics.columns[at].distinct.is_nan())
            .map(|at| table.columns[at].name.clone())
            .collect()
    }

    pub(super) fn unknowns(&self) -> Vec<String> {
        let because =
            |causes: &[Unknown]| causes.iter().map(|it| cause_of_unknown(it, self.sql)).join("; ");
        let printed = Estimator::new(self.explainer.properties);
        let (mut told, mut lines) = (Vec::new(), Vec::new());
        for (name, side, input) in self.sides() {
            let causes = self.estimator.unknown_rows(&side.plan);
            if causes.is_empty() {
                continue;
            }
            lines.push(say!("The size of {} is ?: {}.", name.short, because(&causes)));
            let later = printed.estimate(input).rows;
            if !later.is_nan() {
                let later = count_rows(later);
                lines.push(say!(
                    "(EXPLAIN prints {later} there, a guess made after the choice.)",
                    later
                ));
            }
            told.extend(causes);
        }
        if let Reordering::UnknownCost(plan) = &self.decision.reordering {
            let mut causes = self.estimator.unknown_cost(plan);
            causes.retain(|cause| !told.contains(cause));
            if !causes.is_empty() {
                lines.push(say!("The cost of a join order is ?: {}.", because(&causes)));
            }
        }
        lines
    }
}
