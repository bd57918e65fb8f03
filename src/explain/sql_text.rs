//! Expressions as a person writes them, for the sentences that explain a plan: `orders.custkey < 5`.

use hashbrown::HashMap;
use itertools::Itertools;

use crate::functions::{ARRAY, FIELD, LIKE, ROW, SUBSCRIPT};
use crate::layout::on_one_line;
use crate::plan::{Expr, Operator, Plan, Symbol, Type, Value};

/// A longer expression goes by its symbol, so that nested ones cannot grow without bound.
const LONGEST_NAME: usize = 60;

/// Writes the expressions of one plan as SQL.
pub struct SqlWriter {
    names: HashMap<Symbol, String>,
}

impl SqlWriter {
    /// Names each symbol for the column that it reads, or the expression that computes it.
    pub fn new(plan: &Plan) -> Self {
        let mut writer = Self { names: HashMap::new() };
        for node in plan.nodes().collect_vec().into_iter().rev() {
            if let Operator::Scan(scan) = &node.operator {
                for (symbol, position) in &scan.columns {
                    let (table, column) = (&scan.table.name, &scan.table.columns[*position]);
                    writer.names.insert(symbol.clone(), format!("{}.{}", table.table, column.name));
                }
            } else if let Operator::Project(assignments) = &node.operator {
                let names = assignments.iter().map(|(it, expr)| (it.clone(), writer.operand(expr)));
                let names = names.filter(|(_, name)| name.len() <= LONGEST_NAME).collect_vec();
                writer.names.extend(names);
            }
        }
        writer
    }

    pub fn naming(names: impl IntoIterator<Item = (Symbol, String)>) -> Self {
        Self { names: names.into_iter().collect() }
    }

    pub fn symbol(&self, symbol: &Symbol) -> String {
        self.names.get(symbol).cloned().unwrap_or_else(|| symbol.to_string())
    }

    pub fn expr(&self, expr: &Expr) -> String {
        let operand = |expr| self.operand(expr);
        let term = |term| match term {
            &Expr::And(_) | &Expr::Or(_) => operand(term),
            _ => self.expr(term),
        };
        match expr {
            Expr::Symbol(symbol) => self.symbol(symbol),
            Expr::Literal(value, ty) => sql_literal(value, ty),
            Expr::Call { function, args, .. } => self.call(function, args),
            Expr::Cast { value, ty, safe } => {
                format!("{}CAST({} AS {ty})", if *safe { "TRY_" } else { "" }, self.expr(value))
            }
            Expr::Arithmetic { op, left, right, .. } => {
                format!("{} {op} {}", operand(left), operand(right))
            }
            Expr::DynamicFilter(filter) => format!("dynamic_filter({})", self.expr(&filter.probe)),
            Expr::Negate(value) => format!("-({})", self.expr(value)),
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
                let branches = branches.iter().map(branch).join(" ");
                format!("CASE {branches} ELSE {} END", self.expr(otherwise))
            }
            Expr::Coalesce(values) => format!("COALESCE({})", self.list(values)),
            Expr::Lambda { captured, lambda } => {
                let (given, written) = lambda.parameters.split_at(captured.len());
                let values = given.iter().cloned().zip(captured.clone()).collect_vec();
                let body = self.expr(&lambda.body.clone().inline(&values));
                format!("({}) -> {body}", written.iter().format(", "))
            }
            Expr::Try(value) => format!("TRY({})", self.expr(value)),
        }
    }

    /// In parentheses, unless no operator around it could take it apart.
    fn operand(&self, expr: &Expr) -> String {
        let needs_none = match expr {
            Expr::Call { function, .. } => *function != LIKE,
            Expr::Symbol(_) | Expr::Literal(..) | Expr::Cast { .. } | Expr::Negate(_) => true,
            Expr::Coalesce(_) | Expr::Try(_) => true,
            _ => false,
        };
        if needs_none { self.expr(expr) } else { format!("({})", self.expr(expr)) }
    }

    fn list(&self, exprs: &[Expr]) -> String {
        exprs.iter().map(|expr| self.expr(expr)).join(", ")
    }

    fn call(&self, function: &str, args: &[Expr]) -> String {
        match (function, args) {
            (LIKE, [value, pattern @ ..]) => {
                let pattern = pattern.iter().map(|it| self.operand(it)).join(" ESCAPE ");
                format!("{} LIKE {pattern}", self.operand(value))
            }
            (SUBSCRIPT, [array, index]) => format!("{}[{}]", self.operand(array), self.expr(index)),
            (FIELD, [row, Expr::Literal(Value::Integer(index), _)])
                if let Type::Row(fields) = row.ty() =>
            {
                match fields.fields().nth(*index as usize) {
                    Some((Some(name), _)) => format!("{}.{name}", self.operand(row)),
                    _ => format!("{}[{}]", self.operand(row), index + 1),
                }
            }
            (ARRAY, _) => format!("ARRAY[{}]", self.list(args)),
            (ROW, _) => format!("ROW({})", self.list(args)),
            _ => format!("{function}({})", self.list(args)),
        }
    }
}

pub fn sql_literal(value: &Value, ty: &Type) -> String {
    let text = value.to_text(ty);
    let quoted = format!("'{}'", on_one_line(&text.replace('\'', "''")));
    match value {
        Value::Text(_) => quoted,
        Value::Float(number) if !number.is_finite() => format!("{ty} {quoted}"),
        Value::Null | Value::Boolean(_) | Value::Float(_) | Value::Decimal(_) => text,
        Value::Integer(_) if ty.is_integer() => text,
        Value::Bytes(_) if *ty == Type::Varbinary => format!("X{quoted}"),
        // A literal's own digits and zone give its precision and its kind.
        _ if let Type::Timestamp(_) | Type::TimestampTz(_) = ty => format!("timestamp {quoted}"),
        _ if let Type::Time(_) | Type::TimeTz(_) = ty => format!("time {quoted}"),
        _ if *ty == Type::IntervalDay => format!("INTERVAL {quoted} DAY TO SECOND"),
        _ if *ty == Type::IntervalYear => format!("INTERVAL {quoted} YEAR TO MONTH"),
        Value::Integer(_) | Value::Zoned(..) | Value::Bytes(_) | Value::List(_) => {
            format!("{ty} {quoted}")
        }
    }
}
