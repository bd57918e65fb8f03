//! The values that a predicate allows in each column: Trino's DomainTranslator.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::fold::fold;
use crate::functions::{LIKE, is_deterministic};
use crate::plan::{Comparison, Domain, Expr, Symbol, Type, Value};

/// A predicate, as a domain per column and the conjuncts that those do not cover.
pub struct Domains {
    pub columns: BTreeMap<Symbol, Domain>,
    pub rest: Vec<Expr>,
}

impl Domains {
    pub fn of(predicate: &Expr) -> Self {
        let mut found = Restrictions::default();
        found.add(predicate);
        // Meeting them in pairs keeps a thousand conditions on one column from taking a million steps.
        let columns = found.columns.into_iter().filter_map(|(symbol, domains)| {
            Some((symbol, domains.into_iter().tree_reduce(|a, b| a.intersection(&b))?))
        });
        Self { columns: columns.collect(), rest: found.rest }
    }

    pub fn allows_no_row(&self) -> bool {
        self.columns.values().any(Domain::is_empty)
    }

    pub fn into_predicate(self) -> Expr {
        let columns = self.columns.iter().sorted_by_key(|(symbol, _)| symbol.name());
        let columns = columns.map(|(symbol, domain)| domain.predicate(symbol));
        Expr::all(columns.chain(self.rest))
    }
}

/// What each conjunct says of a column, before they are put together.
#[derive(Default)]
struct Restrictions {
    columns: BTreeMap<Symbol, Vec<Domain>>,
    rest: Vec<Expr>,
}

impl Restrictions {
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
        let branches = terms.iter().map(Domains::of).collect_vec();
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
        self.columns.entry(symbol.clone()).or_default().push(domain);
    }
}

fn exact_domain(predicate: &Expr) -> Option<(&Symbol, Domain)> {
    let (x, domain): (&Expr, _) = match predicate {
        Expr::Symbol(_) => (predicate, Domain::of_values([&Value::Boolean(true)])?),
        Expr::Compare { op, left, right } => {
            // NaN passes, and no range holds it.
            if *op == Comparison::NotEqual && left.ty().is_floating() {
                return None;
            }
            match right.as_literal()? {
                // Nothing is equal to NaN, or less, or greater.
                Value::Float(nan) if nan.is_nan() && *op != Comparison::Identical => {
                    (left, Domain::of_values([])?)
                }
                value => (left, Domain::of_comparison(*op, value)?),
            }
        }
        Expr::Between { value, low, high } => {
            let (low, high) = (low.as_literal()?, high.as_literal()?);
            (value, Domain::of_range(low, Comparison::LessOrEqual, high)?)
        }
        Expr::In { value, list } => {
            let values: Vec<_> = list.iter().map(Expr::as_literal).collect::<Option<_>>()?;
            (value, Domain::of_values(values).filter(|domain| !domain.has_null())?)
        }
        Expr::IsNull(value) => (value, Domain::of_values([&Value::Null])?),
        Expr::Not(operand) => {
            let (symbol, domain) = exact_domain(operand)?;
            let (passes_null, passes_nan) = match &**operand {
                Expr::Not(twice) => return exact_domain(twice),
                Expr::IsNull(_) => (false, false),
                Expr::Compare { op: Comparison::Identical, .. } => {
                    (true, symbol.ty().is_floating())
                }
                _ => (false, symbol.ty().is_floating()),
            };
            return (!passes_nan).then(|| (symbol, domain.complement().with_null(passes_null)));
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
                if !pattern.contains(['%', '_']) && x.ty().is_varchar() =>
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
    let (x, args) = args.split_first().filter(|(x, _)| x.ty().is_varchar())?;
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
    let [low, high] = [prefix, beyond].map(|text| Value::Text(text.into()));
    Some((x.as_symbol()?, Domain::of_range(&low, Comparison::Less, &high)?))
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
