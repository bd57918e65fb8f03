//! Typed scalar expressions. Every coercion is an explicit cast.

use std::sync::Arc;

use itertools::Itertools;

use super::{DynamicFilter, Symbol, Type, Value, assigned};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Expr {
    Symbol(Symbol),
    Literal(Value, Type),
    /// A function of the registry, by name. LIKE, `||`, subscripts and constructors are calls too.
    Call {
        function: &'static str,
        args: Vec<Expr>,
        ty: Type,
    },
    /// With `safe`, TRY_CAST.
    Cast {
        value: Box<Expr>,
        ty: Type,
        safe: bool,
    },
    /// The operands have one type, except decimals, dates, timestamps and intervals.
    Arithmetic {
        op: Arithmetic,
        left: Box<Expr>,
        right: Box<Expr>,
        ty: Type,
    },
    Negate(Box<Expr>),
    /// The operands have one type, but for the declared length of a varchar.
    Compare {
        op: Comparison,
        left: Box<Expr>,
        right: Box<Expr>,
    },
    Between {
        value: Box<Expr>,
        low: Box<Expr>,
        high: Box<Expr>,
    },
    In {
        value: Box<Expr>,
        list: Vec<Expr>,
    },
    IsNull(Box<Expr>),
    Not(Box<Expr>),
    And(Vec<Expr>),
    Or(Vec<Expr>),
    /// Conditions with their results. IF, NULLIF and the simple CASE take this form too.
    Case {
        branches: Vec<(Expr, Expr)>,
        otherwise: Box<Expr>,
    },
    Coalesce(Vec<Expr>),
    Try(Box<Expr>),
    /// A function's argument, such as `x -> x + n`. What it uses of the row around it, here `n`, is
    /// handed to it as `captured`, so the optimizer need never look inside.
    Lambda {
        captured: Vec<Expr>,
        lambda: Arc<Lambda>,
    },
    /// A dynamic filter is a conjunct only while it is pushed down. No plan that runs has one.
    DynamicFilter(Box<DynamicFilter>),
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Lambda {
    /// One for each captured value, and then those that are written. The body uses no other symbol.
    pub parameters: Vec<Symbol>,
    pub body: Expr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display)]
pub enum Arithmetic {
    #[strum(to_string = "+")]
    Add,
    #[strum(to_string = "-")]
    Subtract,
    #[strum(to_string = "*")]
    Multiply,
    #[strum(to_string = "/")]
    Divide,
    #[strum(to_string = "%")]
    Modulus,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display)]
pub enum Comparison {
    #[strum(to_string = "=")]
    Equal,
    #[strum(to_string = "<>")]
    NotEqual,
    #[strum(to_string = "<")]
    Less,
    #[strum(to_string = "<=")]
    LessOrEqual,
    #[strum(to_string = ">")]
    Greater,
    #[strum(to_string = ">=")]
    GreaterOrEqual,
    /// Equality under which NULL equals NULL and NaN equals NaN. IS DISTINCT FROM is its negation.
    #[strum(to_string = "IS NOT DISTINCT FROM")]
    Identical,
}

impl Comparison {
    /// The comparison that means the same with its operands swapped.
    pub fn flip(self) -> Self {
        match self {
            Self::Less => Self::Greater,
            Self::LessOrEqual => Self::GreaterOrEqual,
            Self::Greater => Self::Less,
            Self::GreaterOrEqual => Self::LessOrEqual,
            symmetric => symmetric,
        }
    }
}

impl From<&Symbol> for Expr {
    fn from(symbol: &Symbol) -> Self {
        Self::Symbol(symbol.clone())
    }
}

impl std::ops::Not for Expr {
    type Output = Self;

    fn not(self) -> Self {
        Self::Not(Box::new(self))
    }
}

impl Expr {
    pub const TRUE: Self = Self::Literal(Value::Boolean(true), Type::Boolean);
    pub const FALSE: Self = Self::Literal(Value::Boolean(false), Type::Boolean);

    pub fn null(ty: Type) -> Self {
        Self::Literal(Value::Null, ty)
    }

    pub fn bigint(value: i64) -> Self {
        Self::Literal(Value::Integer(value), Type::BigInt)
    }

    pub fn compare(self, op: Comparison, right: Self) -> Self {
        Self::Compare { op, left: Box::new(self), right: Box::new(right) }
    }

    pub fn equals(self, right: Self) -> Self {
        self.compare(Comparison::Equal, right)
    }

    #[expect(clippy::wrong_self_convention, reason = "it builds SQL's IS NULL, and tests nothing")]
    pub fn is_null(self) -> Self {
        Self::IsNull(Box::new(self))
    }

    pub fn between(self, low: Self, high: Self) -> Self {
        Self::Between { value: Box::new(self), low: Box::new(low), high: Box::new(high) }
    }

    pub fn if_else(condition: Self, then: Self, otherwise: Self) -> Self {
        Self::Case { branches: vec![(condition, then)], otherwise: Box::new(otherwise) }
    }

    /// This value where the condition holds, and NULL elsewhere.
    pub fn only_if(self, condition: Self) -> Self {
        let null = Self::null(self.ty());
        Self::if_else(condition, self, null)
    }

    /// Casts, unless the type is right already.
    pub fn cast(self, ty: &Type) -> Self {
        if self.ty() == *ty {
            return self;
        }
        Self::Cast { value: Box::new(self), ty: ty.clone(), safe: false }
    }

    /// The flattened conjunction; TRUE when there are no terms.
    pub fn all(terms: impl IntoIterator<Item = Self>) -> Self {
        let mut terms: Vec<_> = terms.into_iter().flat_map(Self::into_conjuncts).collect();
        match terms.len() {
            0 => Self::TRUE,
            1 => terms.remove(0),
            _ => Self::And(terms),
        }
    }

    /// The flattened disjunction; FALSE when there are no terms.
    pub fn any(terms: impl IntoIterator<Item = Self>) -> Self {
        let mut terms: Vec<_> = terms.into_iter().flat_map(Self::into_disjuncts).collect();
        match terms.len() {
            0 => Self::FALSE,
            1 => terms.remove(0),
            _ => Self::Or(terms),
        }
    }

    pub fn into_disjuncts(self) -> Vec<Self> {
        match self {
            Self::Or(terms) => terms.into_iter().flat_map(Self::into_disjuncts).collect(),
            term if term == Self::FALSE => Vec::new(),
            term => vec![term],
        }
    }

    pub fn into_conjuncts(self) -> Vec<Self> {
        match self {
            Self::And(terms) => terms.into_iter().flat_map(Self::into_conjuncts).collect(),
            term if term == Self::TRUE => Vec::new(),
            term => vec![term],
        }
    }

    pub fn conjuncts(&self) -> Vec<&Self> {
        match self {
            Self::And(terms) => terms.iter().flat_map(Self::conjuncts).collect(),
            term if *term == Self::TRUE => Vec::new(),
            term => vec![term],
        }
    }

    pub fn as_symbol(&self) -> Option<&Symbol> {
        match self {
            Self::Symbol(symbol) => Some(symbol),
            _ => None,
        }
    }

    pub fn as_literal(&self) -> Option<&Value> {
        match self {
            Self::Literal(value, _) => Some(value),
            _ => None,
        }
    }

    pub fn is_null_literal(&self) -> bool {
        matches!(self, Self::Literal(Value::Null, _))
    }

    pub fn ty(&self) -> Type {
        match self {
            Self::Symbol(symbol) => symbol.ty().clone(),
            Self::Literal(_, ty)
            | Self::Call { ty, .. }
            | Self::Cast { ty, .. }
            | Self::Arithmetic { ty, .. } => ty.clone(),
            Self::Negate(value) | Self::Try(value) | Self::Case { otherwise: value, .. } => {
                value.ty()
            }
            Self::Coalesce(values) => values[0].ty(),
            Self::Lambda { captured, lambda } => {
                let written = lambda.parameters[captured.len()..].iter().map(|it| it.ty().clone());
                Type::Function(written.chain([lambda.body.ty()]).collect())
            }
            Self::Compare { .. }
            | Self::Between { .. }
            | Self::In { .. }
            | Self::IsNull(_)
            | Self::Not(_)
            | Self::And(_)
            | Self::Or(_)
            | Self::DynamicFilter(_) => Type::Boolean,
        }
    }

    pub fn children(&self) -> Vec<&Self> {
        match self {
            Self::Symbol(_) | Self::Literal(..) => Vec::new(),
            Self::Cast { value, .. }
            | Self::Negate(value)
            | Self::IsNull(value)
            | Self::Not(value)
            | Self::Try(value) => vec![value],
            Self::Arithmetic { left, right, .. } | Self::Compare { left, right, .. } => {
                vec![left, right]
            }
            Self::DynamicFilter(filter) => vec![&filter.probe],
            Self::Between { value, low, high } => vec![value, low, high],
            Self::In { value, list } => [&**value].into_iter().chain(list).collect(),
            Self::Call { args: terms, .. }
            | Self::Lambda { captured: terms, .. }
            | Self::And(terms)
            | Self::Or(terms)
            | Self::Coalesce(terms) => terms.iter().collect(),
            Self::Case { branches, otherwise } => branches
                .iter()
                .flat_map(|(when, then)| [when, then])
                .chain([&**otherwise])
                .collect(),
        }
    }

    /// Replaces each direct child with what `f` makes of it.
    pub fn map_children(mut self, mut f: impl FnMut(Self) -> Self) -> Self {
        let mut replace = |child: &mut Self| *child = f(std::mem::replace(child, Self::TRUE));
        match &mut self {
            Self::Symbol(_) | Self::Literal(..) => {}
            Self::Cast { value, .. }
            | Self::Negate(value)
            | Self::IsNull(value)
            | Self::Not(value)
            | Self::Try(value) => replace(value),
            Self::DynamicFilter(filter) => replace(&mut filter.probe),
            Self::Arithmetic { left, right, .. } | Self::Compare { left, right, .. } => {
                replace(left);
                replace(right);
            }
            Self::Between { value, low, high } => {
                replace(value);
                replace(low);
                replace(high);
            }
            Self::In { value, list } => {
                replace(value);
                list.iter_mut().for_each(replace);
            }
            Self::Call { args: terms, .. }
            | Self::Lambda { captured: terms, .. }
            | Self::And(terms)
            | Self::Or(terms)
            | Self::Coalesce(terms) => {
                terms.iter_mut().for_each(replace);
            }
            Self::Case { branches, otherwise } => {
                branches.iter_mut().flat_map(|(when, then)| [when, then]).for_each(&mut replace);
                replace(otherwise);
            }
        }
        self
    }

    /// Replaces the symbols for which `f` has an expression.
    pub fn substitute(self, f: &impl Fn(&Symbol) -> Option<Self>) -> Self {
        match self {
            Self::Symbol(symbol) => f(&symbol).unwrap_or(Self::Symbol(symbol)),
            other => other.map_children(|child| child.substitute(f)),
        }
    }

    /// Puts the value that a projection assigns in place of each symbol that it assigns.
    pub fn inline(self, assignments: &[(Symbol, Self)]) -> Self {
        self.substitute(&|symbol| assigned(assignments, symbol).cloned())
    }

    /// Visits this expression and all inside it, parents first.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Self)) {
        visit(self);
        self.children().into_iter().for_each(|child| child.walk(visit));
    }

    /// Whether `test` holds for this expression or any inside it.
    pub fn contains(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self) || self.children().into_iter().any(|child| child.contains(test))
    }

    pub fn uses_only(&self, is_allowed: impl Fn(&Symbol) -> bool) -> bool {
        !self.contains(&|expr| expr.as_symbol().is_some_and(|symbol| !is_allowed(symbol)))
    }

    pub fn uses(&self, symbol: &Symbol) -> bool {
        !self.uses_only(|used| used != symbol)
    }

    pub fn uses_no_symbol(&self) -> bool {
        self.uses_only(|_| false)
    }

    /// Each symbol that it uses, once, in the order in which they are written.
    pub fn symbols(&self) -> Vec<Symbol> {
        let mut symbols = Vec::new();
        self.walk(&mut |expr| symbols.extend(expr.as_symbol()));
        symbols.into_iter().unique().cloned().collect()
    }
}
