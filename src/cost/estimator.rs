//! Estimates a plan from its leaves up, one rule per kind of node.

use std::cell::RefCell;
use std::rc::Rc;

use hashbrown::HashMap;
use itertools::Itertools;

use super::column::ColumnEstimate;
use super::estimate::Estimate;
use super::filter::FilterRules;
use super::model::SubtreeCost;
use super::range::{Overlap, Range, least};
use super::{join, nodes, scalar};
use crate::plan::{
    DynamicFilter, Expr, NodeId, Operator, Plan, Scan, Step, Symbol, TableStatistics,
};
use crate::properties::Properties;

/// Estimates and costs plans, remembering each node's answer by its id.
pub struct Estimator<'a> {
    pub(super) properties: &'a Properties,
    estimates: RefCell<HashMap<NodeId, Rc<Estimate>>>,
    pub(super) costs: RefCell<HashMap<NodeId, SubtreeCost>>,
}

impl<'a> Estimator<'a> {
    pub fn new(properties: &'a Properties) -> Self {
        Self { properties, estimates: RefCell::default(), costs: RefCell::default() }
    }

    pub fn estimate(&self, plan: &Plan) -> Rc<Estimate> {
        if let Some(known) = self.estimates.borrow().get(&plan.id) {
            return known.clone();
        }
        let mut estimate = self.derive(plan);
        estimate.columns.retain(|(symbol, _)| plan.has_output(symbol));
        let estimate = Rc::new(estimate.normalized());
        self.estimates.borrow_mut().insert(plan.id, estimate.clone());
        estimate
    }

    /// The estimated size of the node's outputs.
    pub fn bytes(&self, plan: &Plan) -> f64 {
        self.estimate(plan).bytes(&plan.outputs)
    }

    fn derive(&self, plan: &Plan) -> Estimate {
        let input = || self.estimate(plan.input());
        match &plan.operator {
            Operator::Scan(scan) => of_scan(scan, &scan.table.statistics(&scan.absorbed)),
            Operator::Values { outputs, rows } => {
                let columns = outputs.iter().enumerate().map(|(index, symbol)| {
                    let cells = rows.iter().map(|row| &row[index]);
                    (symbol.clone(), scalar::of_constants(cells, symbol.ty()))
                });
                Estimate::new(rows.len() as f64, columns)
            }
            Operator::Filter { predicate, dynamic_filters } => {
                self.filter(plan.input(), predicate.conjuncts(), dynamic_filters)
            }
            Operator::Project(assignments) => {
                let input = input();
                let assign =
                    |(it, expr): &(Symbol, Expr)| (it.clone(), scalar::estimate(expr, &input));
                Estimate::new(input.rows, assignments.iter().map(assign))
            }
            Operator::Join(join) => {
                join::estimate(join, &input(), &self.estimate(plan.build()), self.properties)
            }
            Operator::Aggregate(aggregate) => {
                let mut groups = nodes::grouped(&input(), &aggregate.keys);
                if matches!(aggregate.step, Step::Partial | Step::Intermediate) {
                    groups.rows = input().rows;
                }
                groups
            }
            Operator::DistinctLimit { count, keys, partial: false } => {
                let groups = nodes::grouped(&input(), keys);
                groups.with_rows(least(groups.rows, *count as f64))
            }
            Operator::TopN { count, partial: true, .. } => {
                nodes::partial_top(&input(), *count as f64)
            }
            Operator::TopN { count, order, .. } => nodes::top(&input(), *count as f64, &order[0]),
            Operator::Limit { count, ties, .. } if ties.is_empty() => {
                nodes::limited(&input(), *count as f64)
            }
            Operator::Union { sources, .. } => self.union(plan, sources, Overlap::ByRange),
            Operator::Exchange(exchange) => self.union(plan, &exchange.sources, Overlap::Whole),
            Operator::RowNumber(numbering) => nodes::numbered(&input(), numbering),
            Operator::TopNRanking(top) => nodes::ranked(&input(), top),
            Operator::AssignUniqueId(id) => {
                Estimate::clone(&input()).with(id, nodes::counter(Range::UNKNOWN, input().rows))
            }
            Operator::EnforceSingleRow => input().with_rows(1.0),
            Operator::SemiJoin(_) | Operator::Sort { .. } | Operator::Output { .. } => {
                Estimate::clone(&input())
            }
            Operator::DistinctLimit { .. }
            | Operator::Limit { .. }
            | Operator::GroupId(_)
            | Operator::MarkDistinct { .. }
            | Operator::Offset(_)
            | Operator::Window(_)
            | Operator::Apply(_)
            | Operator::CorrelatedJoin(_)
            | Operator::SetOperation(_)
            | Operator::Unnest(_) => Estimate::UNKNOWN,
        }
    }

    fn union(&self, plan: &Plan, sources: &[Vec<Symbol>], overlap: Overlap) -> Estimate {
        let renamed = plan.inputs.iter().zip(sources).map(|(input, sources)| {
            let input = self.estimate(input);
            let columns =
                plan.outputs.iter().cloned().zip(sources.iter().map(|it| input.column(it)));
            Estimate::new(input.rows, columns)
        });
        renamed.reduce(|sum, next| sum.plus(&next, overlap)).unwrap_or(Estimate::UNKNOWN)
    }

    /// Some filters are estimated together with the node below them.
    fn filter(
        &self,
        input: &Plan,
        mut conjuncts: Vec<&Expr>,
        dynamic: &[DynamicFilter],
    ) -> Estimate {
        let source = input.below_identity();
        let mut rows = self.estimate(input);
        let mut may_guess = self.properties.default_filter_factor_enabled;
        match &source.operator {
            Operator::SemiJoin(semi) => {
                let matched = Expr::from(&semi.matched);
                let unmatched = !matched.clone();
                let tests = conjuncts.iter().positions(|&it| *it == matched || *it == unmatched);
                if let Ok(test) = tests.exactly_one() {
                    let negated = *conjuncts.remove(test) == unmatched;
                    let [probe, build] = [0, 1].map(|side| self.estimate(&source.inputs[side]));
                    let passed = join::semi(semi, negated, &probe, &build);
                    if passed.is_unknown() {
                        return Estimate::UNKNOWN;
                    }
                    (rows, may_guess) = (Rc::new(passed), true);
                }
            }
            Operator::Scan(scan) if let Some(passed) = scan.filtered_on_server(&conjuncts) => {
                return of_scan(scan, &passed);
            }
            Operator::Aggregate(_) => {
                may_guess |= self.properties.non_estimatable_predicate_approximation_enabled;
            }
            _ => {}
        }
        let passed = FilterRules::new(self.properties).apply_all(&rows, &conjuncts, dynamic);
        if passed.is_unknown() && may_guess { rows.guessed() } else { passed }
    }
}

fn of_scan(scan: &Scan, statistics: &TableStatistics) -> Estimate {
    let columns = scan.columns.iter().filter_map(|(symbol, position)| {
        let column = statistics.columns.get(*position)?;
        Some((symbol.clone(), ColumnEstimate::of_table(column, symbol.ty(), statistics.rows)))
    });
    Estimate::new(statistics.rows, columns)
}
