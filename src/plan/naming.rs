//! Gives symbols the names that Trino gives them. Names matter beyond EXPLAIN: where several
//! symbols are equal, the optimizer carries on the one whose name comes first.

use hashbrown::{HashMap, HashSet};
use itertools::Itertools;

use super::{Expr, Operator, Plan, SubqueryTest, Symbol, Type};

/// Makes symbols with unique names. A name that is taken gets `_n`, from one counter for the query.
#[derive(Clone, Default)]
pub struct SymbolAllocator {
    taken: HashSet<String>,
    next_suffix: u32,
}

impl SymbolAllocator {
    pub fn allocate(&mut self, hint: &str, ty: Type) -> Symbol {
        let hint = hint.to_lowercase();
        let mut words = hint
            .split(|c: char| !c.is_ascii_alphanumeric())
            .filter(|it| !it.is_empty())
            .collect_vec();
        if words.len() > 1 {
            words.pop_if(|last| last.parse::<i32>().is_ok());
        }
        let stem = if words.is_empty() { "col".to_owned() } else { words.join("_") };
        let mut name = stem.clone();
        while !self.taken.insert(name.clone()) {
            name = format!("{stem}_{}", self.next_suffix);
            self.next_suffix += 1;
        }
        Symbol::new(&name, ty)
    }

    pub fn allocate_like(&mut self, symbol: &Symbol) -> Symbol {
        self.allocate(symbol.name(), symbol.ty().clone())
    }

    /// A symbol for a value that the optimizer moves into a projection.
    pub fn allocate_for(&mut self, value: &Expr) -> Symbol {
        let hint = match value {
            Expr::Symbol(symbol) => symbol.name().to_owned(),
            Expr::Call { function, .. } => (*function).to_owned(),
            Expr::Arithmetic { op, .. } => format!("operator_{op:?}"),
            Expr::Negate(_) => "operator_negation".to_owned(),
            Expr::Not(_) => "not".to_owned(),
            _ => "expr".to_owned(),
        };
        self.allocate(&hint, value.ty())
    }

    /// The same plan with a new symbol for each that it defines. Trino builds a plan from the
    /// leaves up, so they are named in that order.
    pub fn rename(&mut self, plan: &Plan) -> Plan {
        Renamer { symbols: self, renamed: HashMap::new() }.rename(plan)
    }
}

struct Renamer<'a> {
    symbols: &'a mut SymbolAllocator,
    renamed: HashMap<Symbol, Symbol>,
}

impl Renamer<'_> {
    fn rename(&mut self, plan: &Plan) -> Plan {
        let mut operator = plan.operator.clone();
        let mut inputs = Vec::new();
        for (position, input) in plan.inputs.iter().enumerate() {
            match (&plan.operator, position) {
                // These nodes name their own symbols before an input is planned.
                (Operator::Union { .. } | Operator::SetOperation(_), 0) => {
                    plan.outputs.iter().for_each(|output| self.define(output))
                }
                (Operator::Apply(apply), 1) => {
                    self.define(&apply.result);
                    // Trino wraps both sides of the comparison in a row, and unwraps them later.
                    if !matches!(apply.test, SubqueryTest::Exists) {
                        self.skip(&["row", "row"]);
                    }
                }
                _ => {}
            }
            inputs.push(self.rename(input));
        }
        if let Operator::Scan(scan) = &operator {
            self.skip(scan.table.hidden_columns());
        }
        for symbol in operator.definitions_mut() {
            self.define(symbol);
            symbol.clone_from(&self.renamed[symbol]);
        }
        operator.rename_reads(&|symbol| self.renamed.get(symbol).cloned());
        if let Operator::Scan(scan) = &mut operator {
            for filter in &mut scan.absorbed {
                let column = Expr::from(&filter.symbol);
                filter.predicate = filter.predicate.clone().substitute(&|_| Some(column.clone()));
            }
        }
        Plan::new(operator, inputs)
    }

    fn define(&mut self, symbol: &Symbol) {
        self.renamed.entry(symbol.clone()).or_insert_with(|| self.symbols.allocate_like(symbol));
    }

    /// Uses up the names of symbols that Trino has and we lack, so that later suffixes agree.
    fn skip(&mut self, names: &[&str]) {
        for name in names {
            self.symbols.allocate(name, Type::Unknown);
        }
    }
}
