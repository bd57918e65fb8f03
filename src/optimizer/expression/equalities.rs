//! Classes of expressions that are known to be equal: Trino's EqualityInference.

use hashbrown::HashMap;
use itertools::Itertools;

use crate::plan::{Comparison, Expr, Symbol};

/// An equality with a deeper side is treated like any other conjunct.
const MAX_DEPTH: usize = 8;

pub struct Equalities<'a> {
    /// Each lists its simplest member first. One that was merged into another is empty.
    classes: Vec<Vec<&'a Expr>>,
    class_of: HashMap<&'a Expr, usize>,
}

/// Equalities that together say all that the classes say.
#[derive(Default)]
pub struct Split {
    pub inside: Vec<Expr>,
    pub outside: Vec<Expr>,
    /// Those that link the two.
    pub across: Vec<Expr>,
}

impl<'a> Equalities<'a> {
    pub fn new(conjuncts: impl IntoIterator<Item = &'a Expr>) -> Self {
        let (mut classes, mut class_of) = (Vec::new(), HashMap::new());
        for (left, right) in conjuncts.into_iter().filter_map(equated) {
            let [left, right] = [left, right].map(|member| {
                *class_of.entry(member).or_insert_with(|| {
                    classes.push(vec![member]);
                    classes.len() - 1
                })
            });
            if left != right {
                let merged = std::mem::take(&mut classes[left.max(right)]);
                class_of.extend(merged.iter().map(|member| (*member, left.min(right))));
                classes[left.min(right)].extend(merged);
            }
        }
        for class in &mut classes {
            class.sort_by_cached_key(|member| complexity(member));
        }
        Self { classes, class_of }
    }

    /// Whether [`Self::new`] takes this conjunct in.
    pub fn takes(conjunct: &Expr) -> bool {
        equated(conjunct).is_some()
    }

    /// The conjuncts that it does not take in.
    pub fn others(conjuncts: &[Expr]) -> impl Iterator<Item = &Expr> {
        conjuncts.iter().filter(|conjunct| !Self::takes(conjunct))
    }

    /// An equal expression over these symbols alone, if there is one.
    pub fn rewrite(&self, expr: &Expr, scope: &[Symbol]) -> Option<Expr> {
        let in_scope = |symbol: &Symbol| scope.contains(symbol);
        let rewritten = self.replace(expr.clone(), &in_scope);
        is_within(&rewritten, &in_scope).then_some(rewritten)
    }

    pub fn split(&self, scope: &[Symbol]) -> Split {
        let mut split = Split::default();
        for class in &self.classes {
            let (mut inside, mut outside, mut across) = (Vec::new(), Vec::new(), Vec::new());
            for &member in class {
                let confined = |wanted: bool| {
                    let in_scope = |symbol: &Symbol| scope.contains(symbol) == wanted;
                    let member = member.clone().map_children(|part| self.replace(part, &in_scope));
                    is_within(&member, &in_scope).then_some(member)
                };
                match (confined(true), confined(false)) {
                    (None, None) => across.push(member.clone()),
                    (within, without) => {
                        inside.extend(within);
                        outside.extend(without);
                    }
                }
            }
            across.extend(equate(inside, &mut split.inside));
            across.extend(equate(outside, &mut split.outside));
            equate(across, &mut split.across);
        }
        split
    }

    /// Replaces each largest part that has a class by the class's simplest member in scope.
    fn replace(&self, expr: Expr, in_scope: &impl Fn(&Symbol) -> bool) -> Expr {
        let is_symbol = expr.as_symbol().is_some();
        // Hashing every part of a long chain would take quadratic time, and no member is that deep.
        let class = is_shallow(&expr, MAX_DEPTH).then(|| self.class_of.get(&expr)).flatten();
        let member = class
            .map(|class| &self.classes[*class])
            // A condition on a column must not spread to every table just because it is constant.
            .filter(|class| {
                !is_symbol || class.iter().filter_map(|member| member.as_symbol()).any(in_scope)
            })
            .and_then(|class| class.iter().find(|member| is_within(member, in_scope)));
        match member {
            Some(&member) => member.clone(),
            None => expr.map_children(|part| self.replace(part, in_scope)),
        }
    }
}

/// The two sides of an equality that can stand in for each other. Trino leaves out any that may be
/// NULL though its symbols are not, and assumes that of every function and cast.
fn equated(conjunct: &Expr) -> Option<(&Expr, &Expr)> {
    let Expr::Compare { op: Comparison::Equal, left, right } = conjunct else { return None };
    let may_make_null = |expr: &Expr| match expr {
        Expr::Cast { value, ty, safe } => *safe || !(ty.is_varchar() && value.ty().is_varchar()),
        Expr::Call { .. } | Expr::Case { .. } | Expr::In { .. } | Expr::Try(_) => true,
        other => other.is_null_literal(),
    };
    (left != right && is_shallow(conjunct, MAX_DEPTH + 1) && !conjunct.contains(&may_make_null))
        .then_some((left, right))
}

fn is_shallow(expr: &Expr, depth: usize) -> bool {
    depth > 0 && expr.children().into_iter().all(|part| is_shallow(part, depth - 1))
}

fn is_within(expr: &Expr, in_scope: &impl Fn(&Symbol) -> bool) -> bool {
    !expr.contains(&|part| part.as_symbol().is_some_and(|symbol| !in_scope(symbol)))
}

fn complexity(expr: &Expr) -> (usize, usize, Option<Symbol>) {
    let (mut symbols, mut nodes) = (0, 0);
    expr.walk(&mut |part| {
        symbols += usize::from(part.as_symbol().is_some());
        nodes += 1;
    });
    (symbols, nodes, expr.as_symbol().cloned())
}

/// Equates every member with the simplest, and returns that one.
fn equate(members: Vec<Expr>, equalities: &mut Vec<Expr>) -> Option<Expr> {
    let mut members = members.into_iter().sorted_by_cached_key(complexity).dedup();
    let simplest = members.next()?;
    equalities.extend(members.map(|member| match simplest {
        Expr::Literal(..) => member.equals(simplest.clone()),
        _ => simplest.clone().equals(member),
    }));
    Some(simplest)
}
