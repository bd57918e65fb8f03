//! Expressions as text.

use hashbrown::HashMap;
use itertools::Itertools;

use crate::functions::{ARRAY, LIKE, ROW, SUBSCRIPT};
use crate::plan::{Expr, Operator, Plan, Symbol, Type, Value};

pub enum Spelling {
    /// As recent releases of Trino print plans: `(custkey_1 < bigint '5')`.
    Trino,
    /// As a person writes SQL, with these names for symbols: `custkey < 5`.
    Plain(HashMap<Symbol, String>),
}

impl Spelling {
    /// Names each symbol for the column that it reads, or the expression that computes it.
    pub fn plain(plan: &Plan) -> Self {
        let mut spelling = Self::Plain(HashMap::new());
        for node in plan.nodes().collect_vec().into_iter().rev() {
            let names = match &node.operator {
                Operator::Scan(scan) => {
                    let name = |at: usize| {
                        format!("{}.{}", scan.table.name.table, scan.table.columns[at].name)
                    };
                    scan.columns.iter().map(|(symbol, at)| (symbol.clone(), name(*at))).collect()
                }
                Operator::Project(assignments) => assignments
                    .iter()
                    .map(|(symbol, expr)| (symbol.clone(), spelling.operand(expr)))
                    .filter(|(_, name)| name.len() <= LONGEST_NAME)
                    .collect(),
                _ => Vec::new(),
            };
            if let Self::Plain(known) = &mut spelling {
                known.extend(names);
            }
        }
        spelling
    }

    pub fn symbol(&self, symbol: &Symbol) -> String {
        match self {
            Self::Plain(names) if let Some(name) = names.get(symbol) => name.clone(),
            _ => symbol.to_string(),
        }
    }

    pub fn expr(&self, expr: &Expr) -> String {
        match self {
            Self::Trino => self.operand(expr),
            Self::Plain(_) => self.bare(expr),
        }
    }

    /// In parentheses, unless it is closed on both sides already.
    fn operand(&self, expr: &Expr) -> String {
        let is_closed = match expr {
            Expr::Call { function, .. } => *function != LIKE || matches!(self, Self::Trino),
            Expr::Symbol(_) | Expr::Literal(..) | Expr::Cast { .. } | Expr::Negate(_) => true,
            Expr::Coalesce(_) | Expr::Try(_) => true,
            _ => false,
        };
        if is_closed { self.bare(expr) } else { format!("({})", self.bare(expr)) }
    }

    fn list(&self, exprs: &[Expr]) -> String {
        exprs.iter().map(|expr| self.expr(expr)).join(", ")
    }

    fn bare(&self, expr: &Expr) -> String {
        let operand = |expr| self.operand(expr);
        let term = |term| match term {
            &Expr::And(_) | &Expr::Or(_) => operand(term),
            _ => self.expr(term),
        };
        match expr {
            Expr::Symbol(symbol) => self.symbol(symbol),
            Expr::Literal(value, ty) => self.literal(value, ty),
            Expr::Call { function, args, .. } => self.call(function, args),
            Expr::Cast { value, ty, safe } => {
                format!("{}CAST({} AS {ty})", if *safe { "TRY_" } else { "" }, self.expr(value))
            }
            Expr::Arithmetic { op, left, right, .. } => {
                format!("{} {op} {}", operand(left), operand(right))
            }
            Expr::Negate(value) => format!("-({})", self.bare(value)),
            Expr::Compare { op, left, right } => {
                format!("{} {op} {}", operand(left), operand(right))
            }
            Expr::Between { value, low, high } => {
                format!("{} BETWEEN {} AND {}", operand(value), operand(low), operand(high))
            }
            Expr::In { value, list } => format!("{} IN ({})", operand(value), self.list(list)),
            Expr::IsNull(value) => format!("{} IS NULL", operand(value)),
            Expr::Not(value) => format!("NOT {}", operand(value)),
            Expr::And(terms) => terms.iter().map(term).join(" AND "),
            Expr::Or(terms) => terms.iter().map(term).join(" OR "),
            Expr::Case { branches, otherwise } => {
                let branch = |(when, then): &(Expr, Expr)| {
                    format!("WHEN {} THEN {}", self.expr(when), self.expr(then))
                };
                format!(
                    "CASE {} ELSE {} END",
                    branches.iter().map(branch).join(" "),
                    self.expr(otherwise)
                )
            }
            Expr::Coalesce(values) => format!("COALESCE({})", self.list(values)),
            Expr::Try(value) => format!("TRY({})", self.expr(value)),
        }
    }

    fn call(&self, function: &str, args: &[Expr]) -> String {
        match (function, args) {
            (LIKE, [value, pattern @ ..]) if matches!(self, Self::Plain(_)) => {
                let pattern = pattern.iter().map(|it| self.operand(it)).join(" ESCAPE ");
                format!("{} LIKE {pattern}", self.operand(value))
            }
            (SUBSCRIPT, [array, index]) => format!("{}[{}]", self.operand(array), self.expr(index)),
            (ARRAY, _) => format!("ARRAY[{}]", self.list(args)),
            (ROW, _) => format!("ROW({})", self.list(args)),
            _ => format!("{function}({})", self.list(args)),
        }
    }

    pub fn literal(&self, value: &Value, ty: &Type) -> String {
        let text = value.to_text(ty);
        let quoted = format!("'{}'", on_one_line(&text.replace('\'', "''")));
        match (self, value) {
            (Self::Trino, Value::Null) => format!("null::{ty}"),
            (Self::Plain(_), Value::Text(_)) => quoted,
            (Self::Plain(_), Value::Null | Value::Boolean(_)) => text,
            (Self::Plain(_), _) if ty.is_numeric() => text,
            _ => format!("{ty} {quoted}"),
        }
    }
}

/// A longer expression goes by its symbol, so that nested ones cannot grow without bound.
const LONGEST_NAME: usize = 60;

/// Escapes the characters that would break a printed tree's lines.
pub fn on_one_line(text: &str) -> String {
    let escape = |c: char| if c.is_control() { c.escape_default().to_string() } else { c.into() };
    text.chars().map(escape).collect()
}
