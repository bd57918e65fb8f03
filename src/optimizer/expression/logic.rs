//! AND, OR and NOT: Trino's PushDownNegations, ExtractCommonPredicates and NormalizeOrExpression.

use hashbrown::{HashMap, HashSet};
use itertools::Itertools;

use super::fold::{fold, is_never_true};
use crate::functions::is_deterministic;
use crate::plan::{Comparison, Expr, Type};

/// Folds a whole expression, and makes an AND of it where that is cheap, since conjuncts can be
/// pushed down one by one.
pub fn simplify(expr: Expr) -> Expr {
    match fold(expr) {
        Expr::Or(terms) => distribute(&terms).unwrap_or(Expr::Or(terms)),
        other => other,
    }
}

/// The filter that keeps what all these conjuncts keep, without repeats.
pub fn conjunction(conjuncts: impl IntoIterator<Item = Expr>) -> Expr {
    let conjuncts = conjuncts.into_iter().flat_map(Expr::into_conjuncts).collect_vec();
    if conjuncts.iter().any(is_never_true) {
        return Expr::FALSE;
    }
    Expr::all(without_repeats(conjuncts))
}

/// NOT, pushed as far in as it goes.
pub(super) fn negate(expr: Expr) -> Expr {
    match expr {
        Expr::Not(operand) => *operand,
        Expr::And(terms) => Expr::Or(terms.into_iter().map(negate).collect()),
        Expr::Or(terms) => Expr::And(terms.into_iter().map(negate).collect()),
        Expr::Compare { op, left, right } => match opposite(op, &left.ty()) {
            Some(op) => Expr::Compare { op, left, right },
            None => !Expr::Compare { op, left, right },
        },
        other => !other,
    }
}

fn opposite(op: Comparison, ty: &Type) -> Option<Comparison> {
    // NaN is neither less nor greater than anything, and may also lie inside an array or a row.
    let is_ordered = !ty.is_floating() && !ty.is_nested();
    match op {
        Comparison::Equal => Some(Comparison::NotEqual),
        Comparison::NotEqual => Some(Comparison::Equal),
        Comparison::Less if is_ordered => Some(Comparison::GreaterOrEqual),
        Comparison::LessOrEqual if is_ordered => Some(Comparison::Greater),
        Comparison::Greater if is_ordered => Some(Comparison::LessOrEqual),
        Comparison::GreaterOrEqual if is_ordered => Some(Comparison::Less),
        _ => None,
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Junction {
    And,
    Or,
}

impl Junction {
    fn dual(self) -> Self {
        if self == Self::And { Self::Or } else { Self::And }
    }

    fn terms(self, expr: Expr) -> Vec<Expr> {
        if self == Self::And { expr.into_conjuncts() } else { expr.into_disjuncts() }
    }

    fn join(self, terms: Vec<Expr>) -> Expr {
        let decisive = if self == Self::And { Expr::FALSE } else { Expr::TRUE };
        if terms.contains(&decisive) {
            return decisive;
        }
        if self == Self::And { Expr::all(terms) } else { Expr::any(terms) }
    }
}

pub(super) fn fold_junction(expr: Expr) -> Expr {
    let junction = if matches!(expr, Expr::And(_)) { Junction::And } else { Junction::Or };
    let terms = junction.terms(expr).into_iter().flat_map(|term| junction.terms(fold(term)));
    let terms = without_repeats(terms.collect());
    match factor(junction, &terms) {
        Some(factored) => fold(factored),
        None if junction == Junction::Or => junction.join(gather_in_lists(terms)),
        None => junction.join(terms),
    }
}

fn without_repeats(mut terms: Vec<Expr>) -> Vec<Expr> {
    if terms.len() > 1 {
        let mut seen = HashSet::new();
        let kept = terms.iter().map(|term| seen.insert(term) || !is_deterministic(term));
        let mut kept = kept.collect_vec().into_iter();
        drop(seen);
        terms.retain(|_| kept.next() == Some(true));
    }
    terms
}

/// `(a AND b) OR (a AND c)` to `a AND (b OR c)`, and its dual.
fn factor(junction: Junction, terms: &[Expr]) -> Option<Expr> {
    fn parts(junction: Junction, term: &Expr) -> &[Expr] {
        match (junction, term) {
            (Junction::And, Expr::Or(parts)) | (Junction::Or, Expr::And(parts)) => parts,
            _ => std::slice::from_ref(term),
        }
    }
    let (first, others) = terms.split_first().filter(|(_, others)| !others.is_empty())?;
    let is_common = |part: &&Expr| {
        others.iter().all(|term| parts(junction, term).contains(part)) && is_deterministic(part)
    };
    let mut common = parts(junction, first).iter().filter(is_common).cloned().collect_vec();
    if common.is_empty() {
        return None;
    }
    let rest = terms.iter().map(|term| {
        let own = parts(junction, term).iter().filter(|part| !common.contains(part));
        junction.dual().join(own.cloned().collect())
    });
    let rest = junction.join(rest.collect());
    common.push(rest);
    Some(junction.dual().join(common))
}

/// An OR of ANDs as an AND of ORs, if that at most doubles its terms.
fn distribute(terms: &[Expr]) -> Option<Expr> {
    let size = |term: &Expr| if let Expr::And(parts) = term { parts.len() } else { 1 };
    let before: usize = terms.iter().map(size).sum();
    let after = terms.iter().map(size).try_fold(terms.len(), usize::checked_mul)?;
    if before == terms.len() || after > 2 * before || !terms.iter().all(is_deterministic) {
        return None;
    }
    let choices = terms.iter().map(|term| term.clone().into_conjuncts()).multi_cartesian_product();
    Some(Junction::And.join(without_repeats(choices.map(Expr::any).map(fold).collect())))
}

/// Merges the disjuncts that list values for one expression.
fn gather_in_lists(terms: Vec<Expr>) -> Vec<Expr> {
    fn listing(term: &Expr) -> Option<(&Expr, &[Expr])> {
        match term {
            Expr::Compare { op: Comparison::Equal, left, right } => {
                Some((&**left, std::slice::from_ref(&**right)))
            }
            Expr::In { value, list } => Some((&**value, list.as_slice())),
            _ => None,
        }
        .filter(|_| is_deterministic(term))
    }
    let mut lists: HashMap<&Expr, Vec<&[Expr]>> = HashMap::new();
    for (value, list) in terms.iter().filter_map(listing) {
        lists.entry(value).or_default().push(list);
    }
    lists.retain(|_, lists| lists.len() > 1);
    if lists.is_empty() {
        return terms.clone();
    }
    let values = terms.iter().filter_map(listing).map(|(value, _)| value).unique();
    let merged = values.filter_map(|value| {
        let list = lists.get(value)?.concat();
        Some(fold(Expr::In { value: Box::new(value.clone()), list }))
    });
    let is_merged = |term| listing(term).is_some_and(|(value, _)| lists.contains_key(value));
    terms.iter().filter(|term| !is_merged(term)).cloned().chain(merged).collect()
}
