//! The values that a predicate allows in each column: Trino's DomainTranslator.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::fold::fold;
use crate::functions::{LIKE, is_deterministic};
use crate::plan::{Comparison, Expr, Symbol, Type, Value};

/// A place between values.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Cut {
    Start,
    At(Value, Side),
    End,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Side {
    Before,
    After,
}

/// A set of one column's values.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Domain {
    /// Ascending. Each pair encloses a range.
    cuts: Vec<Cut>,
    has_null: bool,
}

impl Domain {
    /// Just these values, if they have an order.
    pub fn of_values<'a>(values: impl IntoIterator<Item = &'a Value>) -> Option<Self> {
        let (nulls, values): (Vec<_>, Vec<_>) =
            values.into_iter().partition(|value| value.is_null());
        let values: Vec<_> = values.into_iter().map(ordered).collect::<Option<_>>()?;
        let around =
            |value: Value| [Cut::At(value.clone(), Side::Before), Cut::At(value, Side::After)];
        let cuts = values.into_iter().sorted().dedup().flat_map(around).collect();
        Some(Self { cuts, has_null: !nulls.is_empty() })
    }

    pub fn of_comparison(op: Comparison, value: &Value) -> Option<Self> {
        let value = ordered(value)?;
        let (before, after) = (Cut::At(value.clone(), Side::Before), Cut::At(value, Side::After));
        let cuts = match op {
            Comparison::Equal | Comparison::Identical => vec![before, after],
            Comparison::NotEqual => vec![Cut::Start, before, after, Cut::End],
            Comparison::Less => vec![Cut::Start, before],
            Comparison::LessOrEqual => vec![Cut::Start, after],
            Comparison::Greater => vec![after, Cut::End],
            Comparison::GreaterOrEqual => vec![before, Cut::End],
        };
        Some(Self { cuts, has_null: false })
    }

    pub fn is_empty(&self) -> bool {
        self.cuts.is_empty() && !self.has_null
    }

    /// The one range around all the values, if there are more ranges than `limit`.
    pub fn coarsened(mut self, limit: usize) -> Self {
        if self.cuts.len() > 2 * limit {
            self.cuts.drain(1..self.cuts.len() - 1);
        }
        self
    }

    pub fn intersection(&self, other: &Self) -> Self {
        self.combine(other, |a, b| a && b)
    }

    fn union(&self, other: &Self) -> Self {
        self.combine(other, |a, b| a || b)
    }

    /// The other values, without NULL.
    fn complement(&self) -> Self {
        let all = Self { cuts: vec![Cut::Start, Cut::End], has_null: false };
        all.combine(self, |all, own| all && !own)
    }

    fn combine(&self, other: &Self, keep: fn(bool, bool) -> bool) -> Self {
        let (mut in_self, mut in_other, mut cuts) = (false, false, Vec::new());
        for cut in self.cuts.iter().merge_join_by(&other.cuts, |a, b| a.cmp(b)) {
            in_self ^= cut.has_left();
            in_other ^= cut.has_right();
            if keep(in_self, in_other) == cuts.len().is_multiple_of(2) {
                cuts.push(cut.into_left().clone());
            }
        }
        Self { cuts, has_null: keep(self.has_null, other.has_null) }
    }

    /// The condition in Trino's words: points as IN, a closed range as BETWEEN, gaps as NOT IN.
    pub fn predicate(&self, symbol: &Symbol) -> Expr {
        let x = || Box::new(Expr::from(symbol));
        let literal = |value: &Value| Expr::Literal(value.clone(), symbol.ty().clone());
        if self.cuts == [Cut::Start, Cut::End] {
            return if self.has_null { Expr::TRUE } else { !Expr::IsNull(x()) };
        }
        let (mut terms, mut points, mut gaps) = (Vec::new(), Vec::new(), Vec::new());
        let mut ranges = self.cuts.iter().tuples().peekable();
        while let Some((low, mut high)) = ranges.next() {
            if let Some(point) = point_between(low, high) {
                points.push(literal(point));
                continue;
            }
            // NaN would pass a `<>` that is not also bounded.
            while !symbol.ty().is_floating()
                && let Some(&(next_low, next_high)) = ranges.peek()
                && let Some(gap) = point_between(high, next_low)
            {
                gaps.push(literal(gap));
                high = next_high;
                ranges.next();
            }
            let mut bounds = range_predicate(symbol, low, high);
            match gaps.len() {
                0 => {}
                1 => bounds.push(x().compare(Comparison::NotEqual, gaps.remove(0))),
                _ => bounds.push(!Expr::In { value: x(), list: std::mem::take(&mut gaps) }),
            }
            terms.push(Expr::all(bounds));
        }
        match points.len() {
            0 => {}
            1 => terms.push(x().equals(points.remove(0))),
            _ => terms.push(Expr::In { value: x(), list: points }),
        }
        terms.extend(self.has_null.then(|| Expr::IsNull(x())));
        Expr::any(terms)
    }
}

/// The value, if its order as a [`Value`] is its order in SQL.
fn ordered(value: &Value) -> Option<Value> {
    match value {
        Value::Null | Value::List(_) => None,
        // Adding zero turns the negative zero positive.
        Value::Float(float) => (!float.is_nan()).then_some(Value::Float(float + 0.0)),
        _ => Some(value.clone()),
    }
}

fn point_between<'a>(low: &'a Cut, high: &Cut) -> Option<&'a Value> {
    match (low, high) {
        (Cut::At(low, _), Cut::At(high, _)) if low == high => Some(low),
        _ => None,
    }
}

fn range_predicate(symbol: &Symbol, low: &Cut, high: &Cut) -> Vec<Expr> {
    let literal = |value: &Value| Expr::Literal(value.clone(), symbol.ty().clone());
    if let (Cut::At(low, Side::Before), Cut::At(high, Side::After)) = (low, high) {
        let [value, low, high] = [symbol.into(), literal(low), literal(high)].map(Box::new);
        return vec![Expr::Between { value, low, high }];
    }
    let bound = |cut: &Cut, before, after| match cut {
        Cut::At(value, side) => {
            let op = if *side == Side::Before { before } else { after };
            Some(Expr::from(symbol).compare(op, literal(value)))
        }
        _ => None,
    };
    let low = bound(low, Comparison::GreaterOrEqual, Comparison::Greater);
    low.into_iter().chain(bound(high, Comparison::Less, Comparison::LessOrEqual)).collect()
}

/// A predicate, as a domain per column and the conjuncts that those do not cover.
#[derive(Default)]
pub struct Domains {
    pub columns: BTreeMap<Symbol, Domain>,
    pub rest: Vec<Expr>,
}

impl Domains {
    pub fn of(predicate: &Expr) -> Self {
        let mut domains = Self::default();
        domains.add(predicate);
        domains
    }

    pub fn allows_no_row(&self) -> bool {
        self.columns.values().any(Domain::is_empty)
    }

    pub fn into_predicate(self) -> Expr {
        let columns = self.columns.iter().map(|(symbol, domain)| domain.predicate(symbol));
        Expr::all(columns.chain(self.rest))
    }

    fn add(&mut self, predicate: &Expr) {
        if let Some((symbol, domain)) = exact_domain(predicate) {
            return self.restrict(symbol, domain);
        }
        match predicate {
            Expr::And(terms) => terms.iter().for_each(|term| self.add(term)),
            Expr::Or(terms) => self.add_disjunction(predicate, terms),
            _ if let Some(comparisons) = as_comparisons(predicate) => self.add(&comparisons),
            _ => {
                if let Some((symbol, domain)) = like_prefix(predicate) {
                    self.restrict(symbol, domain);
                }
                self.rest.push(predicate.clone());
            }
        }
    }

    fn add_disjunction(&mut self, predicate: &Expr, terms: &[Expr]) {
        let branches = terms.iter().map(Self::of).collect_vec();
        let mut is_exact = false;
        for symbol in branches[0].columns.keys() {
            let domains: Option<Vec<_>> =
                branches.iter().map(|branch| branch.columns.get(symbol).cloned()).collect();
            let Some(union) = domains.into_iter().flatten().tree_reduce(|a, b| a.union(&b)) else {
                continue;
            };
            // Ranges that cover every number still leave out NaN.
            if !symbol.ty().is_floating() || !union.complement().is_empty() {
                is_exact = branches
                    .iter()
                    .all(|branch| branch.columns.len() == 1 && branch.rest.is_empty());
                self.restrict(symbol, union);
            }
        }
        if !is_exact {
            self.rest.push(predicate.clone());
        }
    }

    fn restrict(&mut self, symbol: &Symbol, domain: Domain) {
        let domain = match self.columns.get(symbol) {
            Some(known) => known.intersection(&domain),
            None => domain,
        };
        self.columns.insert(symbol.clone(), domain);
    }
}

fn exact_domain(predicate: &Expr) -> Option<(&Symbol, Domain)> {
    let (x, domain) = match predicate {
        Expr::Compare { op, left, right } => {
            // NaN passes, and no range holds it.
            if *op == Comparison::NotEqual && left.ty().is_floating() {
                return None;
            }
            (left, Domain::of_comparison(*op, right.as_literal()?)?)
        }
        Expr::Between { value, low, high } => {
            let low = Domain::of_comparison(Comparison::GreaterOrEqual, low.as_literal()?)?;
            let high = Domain::of_comparison(Comparison::LessOrEqual, high.as_literal()?)?;
            (value, low.intersection(&high))
        }
        Expr::In { value, list } => {
            let values: Vec<_> = list.iter().map(Expr::as_literal).collect::<Option<_>>()?;
            (value, Domain::of_values(values).filter(|domain| !domain.has_null)?)
        }
        Expr::IsNull(value) => (value, Domain { cuts: Vec::new(), has_null: true }),
        Expr::Not(operand) => {
            let (symbol, domain) = exact_domain(operand)?;
            let passes_nan = symbol.ty().is_floating() && !matches!(**operand, Expr::IsNull(_));
            let mut others = domain.complement();
            others.has_null |= matches!(**operand, Expr::Compare { op: Comparison::Identical, .. });
            return (!passes_nan).then_some((symbol, others));
        }
        _ => return None,
    };
    Some((x.as_symbol().filter(|symbol| *symbol.ty() != Type::Unknown)?, domain))
}

/// The predicate in terms that may each have a domain.
fn as_comparisons(predicate: &Expr) -> Option<Expr> {
    let compare = |x: &Expr, op, bound: &Expr| fold(x.clone().compare(op, bound.clone()));
    match predicate {
        Expr::Between { value, low, high } if is_deterministic(value) => Some(Expr::And(vec![
            compare(value, Comparison::GreaterOrEqual, low),
            compare(value, Comparison::LessOrEqual, high),
        ])),
        Expr::Not(between) if matches!(**between, Expr::Between { .. }) => {
            Some(fold(!as_comparisons(between)?))
        }
        Expr::In { value, list } => {
            let listed = list.iter().filter(|item| !item.is_null_literal());
            let equalities = listed.map(|item| compare(value, Comparison::Equal, item));
            let equalities =
                equalities.map(|equality| exact_domain(&equality).is_some().then_some(equality));
            equalities.collect::<Option<Vec<_>>>().map(Expr::any)
        }
        Expr::Call { function: LIKE, args, .. } => match args.as_slice() {
            [x @ Expr::Symbol(_), text @ Expr::Literal(Value::Text(pattern), _)]
                if !pattern.contains(['%', '_']) =>
            {
                Some(x.clone().equals(text.clone()))
            }
            _ => None,
        },
        _ => None,
    }
}

/// `x LIKE 'abc%'` and `starts_with(x, 'abc')` lie in `['abc', 'abd')`.
fn like_prefix(predicate: &Expr) -> Option<(&Symbol, Domain)> {
    let Expr::Call { function, args, .. } = predicate else { return None };
    let (x, args) = args.split_first()?;
    let texts = args.iter().map(|arg| match arg {
        Expr::Literal(Value::Text(text), _) => Some(&**text),
        _ => None,
    });
    let prefix = match (*function, texts.collect::<Option<Vec<_>>>()?.as_slice()) {
        ("starts_with", [prefix]) => (*prefix).to_owned(),
        (LIKE, [pattern]) => literal_prefix(pattern, None),
        (LIKE, [pattern, escape]) => {
            literal_prefix(pattern, Some(escape.chars().exactly_one().ok()?))
        }
        _ => return None,
    };
    let (position, last) = prefix.char_indices().rfind(|(_, letter)| *letter < '\x7f')?;
    let beyond = format!("{}{}", &prefix[..position], char::from(last as u8 + 1));
    let cuts = [prefix, beyond].map(|text| Cut::At(Value::Text(text.into()), Side::Before));
    Some((x.as_symbol()?, Domain { cuts: cuts.into(), has_null: false }))
}

/// The text that a pattern has before its first wildcard.
fn literal_prefix(pattern: &str, escape: Option<char>) -> String {
    let prefix = pattern.chars().batching(|letters| match letters.next()? {
        letter if Some(letter) == escape => letters.next(),
        '%' | '_' => None,
        letter => Some(letter),
    });
    prefix.collect()
}
