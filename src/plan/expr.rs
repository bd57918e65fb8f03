//! Typed scalar expressions. Every coercion is an explicit cast.

use std::collections::BTreeSet;

use super::{Symbol, Type, Value};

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
            Self::Compare { .. }
            | Self::Between { .. }
            | Self::In { .. }
            | Self::IsNull(_)
            | Self::Not(_)
            | Self::And(_)
            | Self::Or(_) => Type::Boolean,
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
            Self::Between { value, low, high } => vec![value, low, high],
            Self::In { value, list } => [&**value].into_iter().chain(list).collect(),
            Self::Call { args: terms, .. }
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

    /// Visits this expression and all inside it, parents first.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Self)) {
        visit(self);
        self.children().into_iter().for_each(|child| child.walk(visit));
    }

    /// Whether `test` holds for this expression or any inside it.
    pub fn contains(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self) || self.children().into_iter().any(|child| child.contains(test))
    }

    pub fn uses_only(&self, symbols: &[Symbol]) -> bool {
        !self.contains(&|expr| expr.as_symbol().is_some_and(|symbol| !symbols.contains(symbol)))
    }

    pub fn symbols(&self) -> BTreeSet<Symbol> {
        let mut symbols = BTreeSet::new();
        self.walk(&mut |expr| symbols.extend(expr.as_symbol().cloned()));
        symbols
    }
}
