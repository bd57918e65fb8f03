//! Estimates a plan from its leaves up, one rule per kind of node.

use std::cell::RefCell;
use std::rc::Rc;

use hashbrown::HashMap;
use itertools::Itertools;

use super::column::ColumnEstimate;
use super::estimate::Estimate;
use super::filter::{FilterRules, conjuncts};
use super::model::SubtreeCost;
use super::range::{Overlap, Range, least};
use super::{join, nodes, scalar};
use crate::plan::{
    Comparison, DynamicFilter, Expr, NodeId, Operator, Plan, Scan, Step, Symbol, Value, Window,
};
use crate::properties::Properties;

/// Estimates and costs plans, remembering each node's answer by its id.
pub struct Estimator<'a> {
    pub(super) properties: &'a Properties,
    union_overlap: Overlap,
    estimates: RefCell<HashMap<NodeId, Rc<Estimate>>>,
    pub(super) costs: RefCell<HashMap<NodeId, SubtreeCost>>,
}

impl<'a> Estimator<'a> {
    pub fn new(properties: &'a Properties) -> Self {
        Self {
            properties,
            union_overlap: Overlap::ByRange,
            estimates: RefCell::default(),
            costs: RefCell::default(),
        }
    }

    /// For a plan that has its exchanges. There Trino has turned each UNION into an exchange, which
    /// counts distinct values by another rule.
    pub fn for_final_plan(properties: &'a Properties) -> Self {
        Self { union_overlap: Overlap::Whole, ..Self::new(properties) }
    }

    pub fn estimate(&self, plan: &Plan) -> Rc<Estimate> {
        if let Some(known) = self.estimates.borrow().get(&plan.id) {
            return known.clone();
        }
        let mut estimate = self.derive(plan);
        estimate.columns.retain(|(symbol, _)| plan.outputs.contains(symbol));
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
            Operator::Scan(scan) => self.scan(scan),
            Operator::Values { outputs, rows } => {
                let columns = outputs.iter().enumerate().map(|(index, symbol)| {
                    let cells = rows.iter().map(|row| &row[index]);
                    (symbol.clone(), scalar::of_constants(cells, symbol.ty()))
                });
                Estimate::new(rows.len() as f64, columns)
            }
            Operator::Filter { predicate, dynamic_filters } => {
                self.filter(plan.input(), conjuncts(predicate), dynamic_filters)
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
                if aggregate.step == Step::Partial {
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
            Operator::Offset(_) => nodes::after_offset(&input()),
            Operator::Union { outputs, sources } => self.union(plan, outputs, sources),
            Operator::Window(window) => row_number(window).map_or(Estimate::UNKNOWN, |number| {
                nodes::numbered(&input(), &window.partition, number, None)
            }),
            Operator::AssignUniqueId(id) => {
                Estimate::clone(&input()).with(id, nodes::counter(Range::UNKNOWN, input().rows))
            }
            Operator::EnforceSingleRow => input().with_rows(1.0),
            Operator::SemiJoin(_)
            | Operator::Sort { .. }
            | Operator::Exchange(_)
            | Operator::Output { .. } => Estimate::clone(&input()),
            Operator::DistinctLimit { .. }
            | Operator::Limit { .. }
            | Operator::GroupId(_)
            | Operator::MarkDistinct { .. }
            | Operator::RowNumber(_)
            | Operator::TopNRanking(_)
            | Operator::Apply(_)
            | Operator::CorrelatedJoin(_)
            | Operator::SetOperation(_)
            | Operator::Unnest(_) => Estimate::UNKNOWN,
        }
    }

    fn scan(&self, scan: &Scan) -> Estimate {
        let statistics = scan.table.statistics(&scan.absorbed);
        let columns = scan.columns.iter().filter_map(|(symbol, position)| {
            let column = statistics.columns.get(*position)?;
            Some((symbol.clone(), ColumnEstimate::of_table(column, symbol.ty(), statistics.rows)))
        });
        Estimate::new(statistics.rows, columns)
    }

    fn union(&self, plan: &Plan, outputs: &[Symbol], sources: &[Vec<Symbol>]) -> Estimate {
        let renamed = plan.inputs.iter().zip(sources).map(|(input, sources)| {
            let input = self.estimate(input);
            let columns = outputs.iter().cloned().zip(sources.iter().map(|it| input.column(it)));
            Estimate::new(input.rows, columns)
        });
        renamed.reduce(|sum, next| sum.plus(&next, self.union_overlap)).unwrap_or(Estimate::UNKNOWN)
    }

    /// Some filters are estimated together with the node below them.
    fn filter(
        &self,
        input: &Plan,
        mut conjuncts: Vec<&Expr>,
        dynamic: &[DynamicFilter],
    ) -> Estimate {
        let source = below_selection(input);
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
            Operator::Aggregate(_) => {
                may_guess |= self.properties.non_estimatable_predicate_approximation_enabled;
            }
            Operator::Window(window) => {
                if let Some(number) = row_number(window)
                    && let Some(cap) = take_cap(&mut conjuncts, number)
                {
                    let unnumbered = self.estimate(source.input());
                    let capped = nodes::numbered(&unnumbered, &window.partition, number, Some(cap));
                    rows = Rc::new(capped.normalized());
                }
            }
            _ => {}
        }
        let passed = FilterRules::new(self.properties).apply_all(&rows, &conjuncts, dynamic);
        if passed.is_unknown() && may_guess { rows.guessed() } else { passed }
    }
}

/// The node itself or, if it only picks columns, its input.
pub(super) fn below_selection(plan: &Plan) -> &Plan {
    match &plan.operator {
        Operator::Project(assignments)
            if assignments.iter().all(|(symbol, expr)| expr.as_symbol() == Some(symbol)) =>
        {
            plan.input()
        }
        _ => plan,
    }
}

/// The output of a window that Trino plans as a RowNumber node.
pub fn row_number(window: &Window) -> Option<&Symbol> {
    match &window.calls[..] {
        [(number, call)] if call.function == "row_number" && window.order.is_empty() => {
            Some(number)
        }
        _ => None,
    }
}

/// The greatest row number that can pass. Removes the conjuncts that say nothing else.
fn take_cap(conjuncts: &mut Vec<&Expr>, number: &Symbol) -> Option<f64> {
    let bound = |conjunct: &Expr| {
        let (value, op, limit) = match conjunct {
            Expr::Compare { op, left, right } => (left, *op, right),
            Expr::Between { value, high, .. } => (value, Comparison::Equal, high),
            _ => return None,
        };
        let Expr::Literal(Value::Integer(limit), _) = **limit else { return None };
        match op {
            _ if value.as_symbol() != Some(number) => None,
            Comparison::Less => Some((limit.saturating_sub(1), true)),
            Comparison::LessOrEqual => Some((limit, true)),
            Comparison::Equal => Some((limit, false)),
            _ => None,
        }
    };
    let cap = conjuncts.iter().filter_map(|it| bound(it)).map(|(cap, _)| cap).min()?;
    conjuncts.retain(|it| !matches!(bound(it), Some((_, true))));
    Some(cap.max(0) as f64)
}
