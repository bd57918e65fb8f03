//! The optimizer's estimates, carried past the nodes at which Trino's own rules give up.
//!
//! Trino has no estimate for a window, though a window plainly keeps its rows. So each node gets a
//! stand-in that the rules do cover, and the stand-in is what is estimated.

use std::rc::Rc;

use hashbrown::HashMap;
use itertools::Itertools;

use super::true_lengths::with_true_lengths;
use crate::cost::{Estimate, Estimator, Unknown};
use crate::plan::{Aggregate, Expr, GroupId, NodeId, Operator, Plan, Step, Symbol, Type};
use crate::properties::Properties;

/// The length that Trino assumes for a value of variable width.
const GUESSED_LENGTH: f64 = 50.0;
/// A null flag and an offset.
const VARYING_OVERHEAD: f64 = 5.0;

/// What to make of a filter or a grouping that no rule estimates.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unknowns {
    StayUnknown,
    /// It keeps every row, which gives an upper bound.
    KeepEveryRow,
}

pub struct Estimates<'a> {
    pub(super) properties: &'a Properties,
    estimator: Estimator<'a>,
    unknowns: Unknowns,
    stand_ins: HashMap<NodeId, Plan>,
    /// For the symbol that numbers grouping sets, the rows of each set.
    grouping_sets: HashMap<Symbol, Vec<Plan>>,
    /// The bytes that a value takes, where statistics tell and its type does not.
    widths: HashMap<Symbol, f64>,
    /// The join or semi join that publishes each dynamic filter, with the column that it collects.
    pub(super) publishers: HashMap<u32, (Plan, Symbol)>,
}

impl<'a> Estimates<'a> {
    pub fn new(plan: &Plan, properties: &'a Properties, unknowns: Unknowns) -> Self {
        let (stand_ins, grouping_sets, widths, publishers) = Default::default();
        let estimator = Estimator::new(properties);
        let mut estimates =
            Self { properties, estimator, unknowns, stand_ins, grouping_sets, widths, publishers };
        estimates.add(plan);
        estimates
    }

    fn add(&mut self, node: &Plan) -> Plan {
        let inputs = node.inputs.iter().map(|input| self.add(input)).collect();
        let stand_in = self.stand_in_for(node.with_inputs(inputs));
        self.stand_ins.insert(node.id, stand_in.clone());
        self.note_widths(node);
        let published = super::dynamic_filters::published_by(node).into_iter();
        self.publishers.extend(published.map(|(id, key)| (id, (node.clone(), key.clone()))));
        stand_in
    }

    /// The inputs of `node` are stand-ins already.
    fn stand_in_for(&mut self, node: Plan) -> Plan {
        let limited = |input: &Plan, count| {
            let (ties, pre_sorted) = Default::default();
            input.clone().then(Operator::Limit { count, ties, partial: false, pre_sorted })
        };
        let keeps_every_row = self.unknowns == Unknowns::KeepEveryRow
            && matches!(node.operator, Operator::Filter { .. } | Operator::Aggregate(_))
            && self.estimator.estimate(&node).is_unknown();
        match &node.operator {
            _ if keeps_every_row => node.input().clone(),
            Operator::Scan(scan) if scan.table.is_generated() => {
                node.with_operator(Operator::Scan(with_true_lengths(scan)))
            }
            // What a partial step saves depends on the workers, and is left to the flow.
            Operator::Limit { partial: true, .. }
            | Operator::TopN { partial: true, .. }
            | Operator::DistinctLimit { partial: true, .. }
            | Operator::Window(_)
            | Operator::MarkDistinct { .. }
            | Operator::Offset(_) => node.input().clone(),
            Operator::Limit { count, .. } => limited(node.input(), *count),
            Operator::GroupId(group) => self.union_of_sets(&node, group),
            Operator::Aggregate(it) if matches!(it.step, Step::Single | Step::Final) => {
                match self.groups_of_sets(it).filter(|groups| groups.is_finite()) {
                    Some(groups) => limited(&node, groups.ceil() as u64),
                    None => node,
                }
            }
            _ => node,
        }
    }

    fn union_of_sets(&mut self, node: &Plan, group: &GroupId) -> Plan {
        let sets = group.sets.iter().zip(0..).map(|(set, number)| {
            let keys = group.keys.iter().map(|(key, source)| {
                (
                    key.clone(),
                    if set.contains(key) { source.into() } else { Expr::null(key.ty().clone()) },
                )
            });
            let passed = group.passed.iter().map(|it| (it.clone(), it.into()));
            let assignments = keys.chain(passed).chain([(group.id.clone(), Expr::bigint(number))]);
            node.input().clone().then(Operator::Project(assignments.collect()))
        });
        let sets = sets.collect_vec();
        self.grouping_sets.insert(group.id.clone(), sets.clone());
        let (outputs, sources) = (node.outputs.clone(), vec![node.outputs.clone(); sets.len()]);
        Plan::new(Operator::Union { outputs, sources }, sets)
    }

    /// The groups of each grouping set, added up. Nothing, if the aggregation has no such sets.
    fn groups_of_sets(&self, aggregate: &Aggregate) -> Option<f64> {
        let sets = aggregate.keys.iter().find_map(|key| self.grouping_sets.get(key))?;
        let groups = |set| distinct_keys(&self.estimator.estimate(set), &aggregate.keys);
        Some(sets.iter().map(groups).sum())
    }

    /// Estimates lose a column's length at a partial aggregation, at `max` and at an unknown filter.
    /// So lengths are noted where they are first known, and passed on from symbol to symbol.
    fn note_widths(&mut self, node: &Plan) {
        let estimate = self.of(node);
        for symbol in node.outputs.iter().filter(|it| it.ty().fixed_width().is_none()) {
            let column = estimate.column(symbol);
            let length = column.length * column.value_fraction().min(1.0);
            if length.is_finite() && !self.widths.contains_key(symbol) {
                self.widths.insert(symbol.clone(), VARYING_OVERHEAD + length);
            }
        }
        let copies: Vec<(&Symbol, &Symbol)> = match &node.operator {
            Operator::Project(assignments) => {
                assignments.iter().filter_map(|(to, expr)| Some((to, expr.as_symbol()?))).collect()
            }
            Operator::Exchange(it) => it.outputs.iter().zip(&it.sources[0]).collect(),
            Operator::GroupId(it) => it.keys.iter().map(|(key, source)| (key, source)).collect(),
            // An aggregate that gives a value of its argument's type mostly picks one, as `max` does.
            Operator::Aggregate(it) => {
                it.calls.iter().filter_map(|(to, call)| Some((to, call.args.first()?))).collect()
            }
            _ => Vec::new(),
        };
        for (to, from) in copies.into_iter().filter(|(to, from)| to.ty() == from.ty()) {
            if let Some(&width) = self.widths.get(from) {
                self.widths.entry(to.clone()).or_insert(width);
            }
        }
    }

    pub fn of(&self, node: &Plan) -> Rc<Estimate> {
        self.estimator.estimate(self.stand_in(node))
    }

    /// The plan that is estimated in the node's place.
    pub fn stand_in(&self, node: &Plan) -> &Plan {
        &self.stand_ins[&node.id]
    }

    /// Why the node's rows are unknown. Empty if they are known.
    pub fn unknown_rows(&self, node: &Plan) -> Vec<Unknown> {
        self.estimator.unknown_rows(self.stand_in(node))
    }

    /// How many different values these columns of the node have together, NULL being one.
    pub fn distinct(&self, node: &Plan, keys: &[Symbol]) -> f64 {
        distinct_keys(&self.of(node), keys)
    }

    /// The groups that an aggregation makes of all its input, at whichever step.
    pub(super) fn groups(&self, node: &Plan, aggregate: &Aggregate) -> f64 {
        let groups = self.groups_of_sets(aggregate);
        self.or_rows(groups.unwrap_or_else(|| self.distinct(node.input(), &aggregate.keys)), node)
    }

    /// A count of the distinct values in a node's input or, for an upper bound, that input's rows.
    pub(super) fn or_rows(&self, distinct: f64, node: &Plan) -> f64 {
        match node.inputs.last() {
            Some(input) if distinct.is_nan() && self.unknowns == Unknowns::KeepEveryRow => {
                self.of(input).rows
            }
            _ => distinct,
        }
    }

    /// The bytes that a row of these columns of the node has in Trino's pages.
    pub(super) fn width(&self, node: &Plan, symbols: &[Symbol]) -> f64 {
        let estimate = self.of(node);
        let width = |symbol: &Symbol| match symbol.ty().fixed_width() {
            Some(_) => width_of(symbol.ty()),
            None => {
                let column = estimate.column(symbol);
                match column.length * column.value_fraction() {
                    length if length.is_finite() => VARYING_OVERHEAD + length,
                    _ => self.widths.get(symbol).copied().unwrap_or(width_of(symbol.ty())),
                }
            }
        };
        symbols.iter().fold(0.0, |sum, symbol| sum + width(symbol))
    }

    /// The length that is assumed for the symbol's values, if nothing tells it.
    pub fn guessed_length(&self, symbol: &Symbol) -> Option<f64> {
        let is_guessed = !is_fixed(symbol.ty()) && !self.widths.contains_key(symbol);
        is_guessed.then(|| width_of(symbol.ty()) - VARYING_OVERHEAD)
    }
}

fn distinct_keys(estimate: &Estimate, keys: &[Symbol]) -> f64 {
    let values = |key| {
        let column = estimate.column(key);
        column.distinct() + f64::from(column.null_fraction > 0.0)
    };
    let product: f64 = keys.iter().map(values).product();
    if product > estimate.rows { estimate.rows } else { product }
}

fn is_fixed(ty: &Type) -> bool {
    match ty {
        Type::Row(fields) => fields.iter().all(is_fixed),
        other => other.fixed_width().is_some(),
    }
}

/// The bytes that a value takes, as far as its type tells.
pub(super) fn width_of(ty: &Type) -> f64 {
    match (ty, ty.fixed_width()) {
        (_, Some(width)) => 1.0 + width as f64,
        (Type::Row(fields), None) => 1.0 + fields.iter().map(width_of).sum::<f64>(),
        (Type::Varchar(Some(most)), None) => {
            VARYING_OVERHEAD + GUESSED_LENGTH.min(f64::from(*most))
        }
        (_, None) => VARYING_OVERHEAD + GUESSED_LENGTH,
    }
}
