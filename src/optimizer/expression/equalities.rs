//! Classes of expressions that are known to be equal: Trino's EqualityInference.
//!
//! From `a = b` and `b = c` it follows that `a = c`, and that a condition on `a` holds of `c` too.
//! That is how a filter on one table comes to be applied to the table that it is joined with.

use hashbrown::HashMap;
use itertools::Itertools;

use crate::functions::{is_deterministic, may_return_null};
use crate::plan::{Comparison, Expr, Symbol};

/// An equality with a deeper side is treated like any other conjunct.
const MAX_DEPTH: usize = 8;

/// The symbols that an expression may use at some place in a plan.
type InScope<'a> = &'a dyn Fn(&Symbol) -> bool;

#[derive(Default)]
pub struct Equalities {
    /// In the order in which they were met.
    members: Vec<Member>,
    positions: HashMap<Expr, usize>,
    /// Under the position of its first member, each class lists the positions of all of them.
    classes: Vec<Vec<usize>>,
}

struct Member {
    expr: Expr,
    class: usize,
    /// Whether it only follows from the others, as `f(b)` does from `f(a)` and `a = b`.
    is_derived: bool,
}

/// Equalities that together say all that the classes say.
#[derive(Default)]
pub struct SplitEqualities {
    pub inside: Vec<Expr>,
    pub outside: Vec<Expr>,
    /// Those that link the two.
    pub across: Vec<Expr>,
}

impl Equalities {
    pub fn new<'a>(conjuncts: impl IntoIterator<Item = &'a Expr>) -> Self {
        let mut equalities = Self::stated(conjuncts);
        equalities.derive();
        equalities
    }

    fn stated<'a>(conjuncts: impl IntoIterator<Item = &'a Expr>) -> Self {
        let mut equalities = Self::default();
        for (left, right) in conjuncts.into_iter().filter_map(equated) {
            let (left, right) = (equalities.add(left), equalities.add(right));
            equalities.merge(left, right);
        }
        equalities
    }

    /// The equalities among `wanted` that cannot be shown to follow from `given`.
    pub fn unproven<'a>(wanted: &[Expr], given: impl IntoIterator<Item = &'a Expr>) -> Vec<Expr> {
        let mut known = Self::stated(given);
        let sides =
            |conjunct| equated(conjunct).map(|(a, b)| (conjunct, known.add(a), known.add(b)));
        let wanted = wanted.iter().filter_map(sides).collect_vec();
        known.derive();
        let is_open =
            |(_, a, b): &(_, usize, usize)| known.members[*a].class != known.members[*b].class;
        wanted.into_iter().filter(is_open).map(|(conjunct, ..)| conjunct.clone()).collect()
    }

    /// Whether any member is made of parts, which might be replaced.
    pub fn has_compound_member(&self) -> bool {
        self.members.iter().any(|member| !member.expr.children().is_empty())
    }

    /// Whether [`Self::new`] takes this conjunct in.
    pub fn takes(conjunct: &Expr) -> bool {
        equated(conjunct).is_some()
    }

    /// The conjuncts that it does not take in.
    pub fn others(conjuncts: &[Expr]) -> impl Iterator<Item = &Expr> {
        conjuncts.iter().filter(|conjunct| !Self::takes(conjunct))
    }

    /// An equal expression within the scope, if there is one.
    pub fn rewrite(&self, expr: &Expr, scope: InScope) -> Option<Expr> {
        Some(self.replace(expr.clone(), scope)).filter(|rewritten| rewritten.uses_only(scope))
    }

    pub fn split(&self, scope: InScope) -> SplitEqualities {
        let beyond = &|symbol: &Symbol| !scope(symbol);
        let mut split = SplitEqualities::default();
        for class in self.classes.iter().filter(|class| !class.is_empty()) {
            let (mut inside, mut outside, mut across) = (Vec::new(), Vec::new(), Vec::new());
            for member in class.iter().map(|&it| &self.members[it]).filter(|it| !it.is_derived) {
                match [scope, beyond].map(|side| self.confine(&member.expr, side)) {
                    [None, None] => across.push(member.expr.clone()),
                    [within, without] => {
                        inside.extend(within);
                        outside.extend(without);
                    }
                }
            }
            // A member that can be stated on both sides is equal to itself there already.
            let link = |members: &[Expr], other_side: InScope| {
                let links =
                    |it: &&Expr| it.uses_no_symbol() || self.confine(it, other_side).is_none();
                simplest(members.iter().filter(links)).cloned()
            };
            if let (Some(within), Some(without)) = (link(&inside, beyond), link(&outside, scope))
                && within != without
            {
                split.across.push(equality(within, without));
            }
            let anchor = simplest(&inside).or_else(|| simplest(&outside)).cloned();
            equate(inside, &mut split.inside);
            equate(outside, &mut split.outside);
            equate(anchor.into_iter().chain(across).collect(), &mut split.across);
        }
        split
    }

    fn add(&mut self, expr: &Expr) -> usize {
        if let Some(&position) = self.positions.get(expr) {
            return position;
        }
        let position = self.members.len();
        self.members.push(Member { expr: expr.clone(), class: position, is_derived: false });
        self.classes.push(vec![position]);
        self.positions.insert(expr.clone(), position);
        position
    }

    fn merge(&mut self, left: usize, right: usize) {
        let (left, right) = (self.members[left].class, self.members[right].class);
        if left != right {
            let (kept, merged) =
                (left.min(right), std::mem::take(&mut self.classes[left.max(right)]));
            merged.iter().for_each(|&member| self.members[member].class = kept);
            self.classes[kept].extend(merged);
            self.classes[kept].sort_unstable();
        }
    }

    /// Adds what each member becomes when a part of it is replaced by an equal.
    fn derive(&mut self) {
        if !self.has_compound_member() {
            return;
        }
        let stated = self.members.iter().map(|member| member.expr.clone()).collect_vec();
        let equals = self.members.iter().map(|it| self.classes[it.class].clone()).collect_vec();
        for (position, expr) in stated.iter().enumerate() {
            let mut parts = Vec::new();
            expr.walk(&mut |part| parts.extend(self.positions.get(part).copied()));
            if self.members[position].is_derived {
                continue;
            }
            for part in parts.into_iter().filter(|&part| part != position && part < stated.len()) {
                for &equal in equals[part].iter().filter(|&&equal| equal != part) {
                    let derived =
                        self.add(&replace_part(expr.clone(), &stated[part], &stated[equal]));
                    self.members[derived].is_derived = true;
                    self.merge(position, derived);
                }
            }
        }
    }

    /// The member with its parts restated in the scope. It is not replaced as a whole.
    fn confine(&self, member: &Expr, scope: InScope) -> Option<Expr> {
        let restated = member.clone().map_children(|part| self.replace(part, scope));
        restated.uses_only(scope).then_some(restated)
    }

    /// Replaces each largest part that has a class by the class's simplest member in scope.
    fn replace(&self, expr: Expr, scope: InScope) -> Expr {
        if self.members.is_empty() {
            return expr;
        }
        match self.equal_in(&expr, scope) {
            Some(member) => member.clone(),
            None => expr.map_children(|part| self.replace(part, scope)),
        }
    }

    fn equal_in(&self, expr: &Expr, scope: InScope) -> Option<&Expr> {
        // Hashing every part of a long chain would take quadratic time, and no member is that deep.
        let position = is_shallow(expr, MAX_DEPTH).then(|| self.positions.get(expr))??;
        let class = self.classes[self.members[*position].class].iter();
        let mut class = class.map(|&member| &self.members[member].expr);
        let found = simplest(class.clone().filter(|member| member.uses_only(scope)));
        // A condition on a column must not spread to every table just because it is constant.
        let may_move =
            expr.as_symbol().is_none() || class.any(|it| it.as_symbol().is_some_and(scope));
        found.filter(|_| may_move)
    }
}

/// The two sides of an equality that can stand in for each other. That is not so of one that may be
/// NULL though its symbols are not, since two NULLs are not equal.
fn equated(conjunct: &Expr) -> Option<(&Expr, &Expr)> {
    let Expr::Compare { op: Comparison::Equal, left, right } = conjunct else { return None };
    let is_usable = left != right
        && is_shallow(conjunct, MAX_DEPTH + 1)
        && is_deterministic(conjunct)
        && !conjunct.contains(&may_return_null);
    is_usable.then_some((left, right))
}

fn is_shallow(expr: &Expr, depth: usize) -> bool {
    depth > 0 && expr.children().into_iter().all(|part| is_shallow(part, depth - 1))
}

fn replace_part(expr: Expr, part: &Expr, equal: &Expr) -> Expr {
    if expr == *part {
        equal.clone()
    } else {
        expr.map_children(|it| replace_part(it, part, equal))
    }
}

/// The one with the fewest symbols, then with the fewest parts, then with the first names.
fn simplest<'a>(members: impl IntoIterator<Item = &'a Expr>) -> Option<&'a Expr> {
    members.into_iter().min_by_key(|expr| {
        let (mut symbols, mut parts) = (Vec::new(), 0);
        expr.walk(&mut |part| {
            symbols.extend(part.as_symbol());
            parts += 1;
        });
        (symbols.len(), parts, symbols)
    })
}

/// Equates every member with the simplest.
fn equate(members: Vec<Expr>, equalities: &mut Vec<Expr>) {
    if members.len() < 2 {
        return;
    }
    let Some(first) = simplest(&members).cloned() else { return };
    let others = members.into_iter().unique().filter(|member| *member != first);
    equalities.extend(others.map(|member| equality(first.clone(), member)));
}

fn equality(left: Expr, right: Expr) -> Expr {
    if left.as_literal().is_some() { right.equals(left) } else { left.equals(right) }
}
