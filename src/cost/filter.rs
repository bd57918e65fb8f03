//! What a predicate keeps: Trino's `FilterStatsCalculator`.

use hashbrown::HashSet;
use itertools::Itertools;

use super::column::ColumnEstimate;
use super::comparison::{self, Passed};
use super::estimate::{Estimate, conjunction_rows};
use super::range::{Overlap, Range, least};
use super::scalar;
use crate::functions::SAMPLE;
use crate::plan::{Comparison, DynamicFilter, Expr, Symbol, Value};
use crate::properties::Properties;

/// An OR estimates each branch twice, so the work doubles with every OR inside another.
const MAX_NESTED_ORS: u32 = 10;

#[derive(Clone, Copy)]
pub struct FilterRules {
    independence: f64,
    enclosing_ors: u32,
}

/// A conjunct, and the expression whose columns decide which others it is correlated with.
type Term<'a> = (&'a Expr, &'a Expr);

impl FilterRules {
    pub fn new(properties: &Properties) -> Self {
        Self { independence: properties.filter_conjunction_independence_factor, enclosing_ors: 0 }
    }

    pub fn apply(self, input: &Estimate, predicate: &Expr) -> Estimate {
        self.apply_all(input, &predicate.conjuncts(), &[])
    }

    /// A dynamic filter counts as a conjunct that keeps every row.
    pub fn apply_all(
        self,
        input: &Estimate,
        conjuncts: &[&Expr],
        dynamic_filters: &[DynamicFilter],
    ) -> Estimate {
        let always = Expr::TRUE;
        let dynamic = dynamic_filters.iter().map(|filter| (&always, &filter.probe));
        let terms = conjuncts.iter().map(|&it| (it, it)).chain(dynamic).collect_vec();
        let passed = match terms[..] {
            _ if input.is_unknown() || input.rows == 0.0 => input.clone(),
            [] => input.clone(),
            [(only, _)] => self.single(input, only),
            _ => self.and(input, &terms),
        };
        passed.normalized()
    }

    fn single(self, input: &Estimate, predicate: &Expr) -> Estimate {
        match predicate {
            Expr::Literal(Value::Boolean(true), _) => input.clone(),
            Expr::Literal(..) => input.with_rows(0.0),
            Expr::Or(branches) => self.or(input, branches),
            Expr::Compare { op, left, right } => compare(input, left, *op, right),
            Expr::Between { value, low, high } => self.between(input, value, low, high),
            Expr::In { value, list } => in_list(input, value, list).unwrap_or(Estimate::UNKNOWN),
            Expr::IsNull(value) => value.as_symbol().map_or(Estimate::UNKNOWN, |symbol| {
                let rows = input.rows * input.column(symbol).null_fraction;
                input.with_rows(rows).with(symbol, ColumnEstimate::EMPTY)
            }),
            Expr::Not(negated) => match &**negated {
                Expr::IsNull(value) => is_not_null(input, value),
                other => input.minus(&self.apply(input, other)),
            },
            Expr::Call { function: SAMPLE, args, .. }
                if let Some(Value::Float(share)) = args[0].as_literal() =>
            {
                input.with_rows(input.rows * share)
            }
            _ => Estimate::UNKNOWN,
        }
    }

    fn and(self, input: &Estimate, terms: &[Term]) -> Estimate {
        let mut any_unknown = false;
        let mut apply_group = |group: Vec<&Expr>| {
            let mut known = None;
            for conjunct in group {
                let passed = self.apply(known.as_ref().unwrap_or(input), conjunct);
                if passed.is_unknown() {
                    any_unknown = true;
                } else {
                    known = Some(passed);
                }
            }
            known.unwrap_or(Estimate::UNKNOWN)
        };
        let mut parts =
            self.correlated_groups(terms).into_iter().map(&mut apply_group).collect_vec();
        if any_unknown {
            parts.push(Estimate::UNKNOWN);
        }
        let passing = parts.iter().map(|part| part.rows).collect();
        let rows = conjunction_rows(input.rows, passing, self.independence);
        if rows.is_nan() {
            Estimate::UNKNOWN
        } else {
            Estimate::intersection(rows, &parts).normalized()
        }
    }

    /// Groups the conjuncts that share columns, directly or through others.
    fn correlated_groups<'a>(self, terms: &[Term<'a>]) -> Vec<Vec<&'a Expr>> {
        if self.independence == 1.0 {
            return vec![terms.iter().map(|(conjunct, _)| *conjunct).collect()];
        }
        let mut groups: Vec<(HashSet<Symbol>, Vec<usize>)> = Vec::new();
        for (index, (_, source)) in terms.iter().enumerate() {
            let (mut symbols, mut members) = (HashSet::from_iter(source.symbols()), vec![index]);
            let related = groups
                .extract_if(.., |(others, _)| *others == symbols || !others.is_disjoint(&symbols));
            for (mut more_symbols, mut more_members) in related.collect_vec() {
                // The group that is there takes the newcomer in, so that it is not copied each time.
                more_symbols.extend(symbols);
                more_members.extend(members);
                (symbols, members) = (more_symbols, more_members);
            }
            groups.push((symbols, members));
        }
        groups.iter_mut().for_each(|(_, members)| members.sort_unstable());
        groups.sort_by_key(|(symbols, members)| (symbols.is_empty(), members[0]));
        groups.iter().map(|(_, members)| members.iter().map(|&it| terms[it].0).collect()).collect()
    }

    fn or(self, input: &Estimate, branches: &[Expr]) -> Estimate {
        if self.enclosing_ors == MAX_NESTED_ORS {
            return Estimate::UNKNOWN;
        }
        let inner = Self { enclosing_ors: self.enclosing_ors + 1, ..self };
        let mut either = inner.apply(input, &branches[0]);
        for branch in &branches[1..] {
            let sum = either.plus(&inner.apply(input, branch), Overlap::None);
            either = sum.minus(&inner.apply(&either, branch)).capped(input);
        }
        either
    }

    fn between(self, input: &Estimate, value: &Expr, low: &Expr, high: &Expr) -> Estimate {
        let column = scalar::estimate(value, input);
        let is_constant = |bound| scalar::estimate(bound, input).only_value().is_some();
        if column.is_unknown() || !is_constant(low) || !is_constant(high) {
            return Estimate::UNKNOWN;
        }
        let above = value.clone().compare(Comparison::GreaterOrEqual, low.clone());
        let below = value.clone().compare(Comparison::LessOrEqual, high.clone());
        let bounds =
            if column.range.low.is_infinite() { [&above, &below] } else { [&below, &above] };
        self.apply_all(input, &bounds, &[])
    }
}

fn is_not_null(input: &Estimate, value: &Expr) -> Estimate {
    value.as_symbol().map_or(Estimate::UNKNOWN, |symbol| {
        let column = input.column(symbol);
        input.with_rows(input.rows * column.value_fraction()).with(symbol, column.with_nulls(0.0))
    })
}

/// Whether the operands are compared the other way round: a column first, a literal last.
fn is_backwards(left: &Expr, right: &Expr) -> bool {
    let rank = |operand: &Expr| match operand {
        Expr::Symbol(_) => 0,
        Expr::Literal(..) => 2,
        _ => 1,
    };
    rank(left) > rank(right)
}

fn compare(input: &Estimate, left: &Expr, op: Comparison, right: &Expr) -> Estimate {
    if is_backwards(left, right) {
        return compare(input, right, op.flip(), left);
    }
    if left.as_symbol().is_some() && left == right {
        return is_not_null(input, left);
    }
    let Some(passed) = passing(input, scalar::estimate(left, input), op, right) else {
        return Estimate::UNKNOWN;
    };
    let mut output = input.with_rows(passed.rows);
    for (operand, column) in [(left, Some(passed.left)), (right, passed.right)] {
        if let (Some(symbol), Some(column)) = (operand.as_symbol(), column) {
            output.set(symbol, column);
        }
    }
    output
}

fn passing(input: &Estimate, left: ColumnEstimate, op: Comparison, right: &Expr) -> Option<Passed> {
    match right {
        Expr::Literal(Value::Null, _) => Some(Passed { rows: 0.0, left, right: None }),
        Expr::Literal(value, ty) => {
            comparison::with_constant(input.rows, left, op, scalar::position(value, ty))
        }
        _ => comparison::of_columns(input.rows, left, op, scalar::estimate(right, input)),
    }
}

/// The sum of the equalities. Only the tested column is followed, so a long list is cheap.
fn in_list(input: &Estimate, value: &Expr, list: &[Expr]) -> Option<Estimate> {
    let (column, ty) = (scalar::estimate(value, input), value.ty());
    let (mut rows, mut kept) = (0.0, ColumnEstimate::new(Range::EMPTY, 1.0, 0.0));
    for item in list {
        let equal = if is_backwards(value, item) {
            passing(input, scalar::estimate(item, input), Comparison::Equal, value)?
        } else {
            passing(input, column, Comparison::Equal, item)?
        };
        kept = kept.plus(rows, equal.left.normalized(&ty, equal.rows), equal.rows, Overlap::None);
        rows += equal.rows;
    }
    if rows.is_nan() || column.is_unknown() {
        return None;
    }
    let output = input.with_rows(least(rows, input.rows * column.value_fraction()));
    let kept = kept.with_distinct(least(kept.distinct(), column.distinct()));
    Some(match value.as_symbol() {
        Some(symbol) => output.with(symbol, kept),
        None => output,
    })
}
