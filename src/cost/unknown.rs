//! Traces an unknown estimate down to where it began.

use super::estimator::Estimator;
use crate::plan::{Exchange, Expr, Operator, Plan, Scan, Symbol, TableName, Type, assigned};

/// Why an estimate is `?`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unknown {
    /// The table has no row count.
    Table(TableName),
    /// The table has a row count, but lacks this column's figures.
    Column { table: TableName, column: String },
    /// The table applies a filter on `filtered` itself, and so loses its other figures.
    Absorbed { table: TableName, filtered: String },
    /// No rule tells what share of rows this condition keeps.
    Predicate(Expr),
    /// A join, filter or grouping uses this expression, whose values no rule describes.
    Expression(Expr),
    /// A join, filter or grouping uses the result of this aggregate or window function.
    Function(&'static str),
    /// No rule estimates the rows of this kind of node, named as in SQL.
    Rows(&'static str),
    /// The cost model has no formula for this kind of node, named as in SQL.
    Cost(&'static str),
}

impl Estimator<'_> {
    /// Why the node's rows are unknown. Empty if they are known.
    pub fn unknown_rows(&self, plan: &Plan) -> Vec<Unknown> {
        if !self.estimate(plan).is_unknown() {
            return Vec::new();
        }
        let inherited = distinct(plan.inputs.iter().flat_map(|input| self.unknown_rows(input)));
        if inherited.is_empty() { self.own_causes(plan) } else { inherited }
    }

    /// Why the subtree's total cost is unknown. Empty if it is known.
    pub fn unknown_cost(&self, plan: &Plan) -> Vec<Unknown> {
        if !self.total_cost(plan).score().is_nan() {
            return Vec::new();
        }
        let mut causes: Vec<_> = plan.inputs.iter().flat_map(|it| self.unknown_cost(it)).collect();
        if self.estimate(plan).is_unknown() {
            causes.extend(self.unknown_rows(plan));
        } else if self.own_cost(plan).is_blank() && causes.is_empty() {
            causes.push(Unknown::Cost(sql_name(&plan.operator)));
        }
        distinct(causes)
    }

    /// Why a node whose inputs are known is not.
    fn own_causes(&self, plan: &Plan) -> Vec<Unknown> {
        let of_columns = |symbols: &[Symbol]| {
            distinct(symbols.iter().flat_map(|symbol| self.unknown_in_inputs(plan, symbol)))
        };
        let causes = match &plan.operator {
            Operator::Scan(scan) => vec![self.missing_statistics(scan, None)],
            Operator::Filter { predicate, .. } => self.unknown_predicate(plan, predicate),
            Operator::Join(join) => {
                let (probe, build): (Vec<_>, Vec<_>) = join.criteria.iter().cloned().unzip();
                match (of_columns(&[probe, build].concat()), &join.filter) {
                    (causes, Some(filter)) if causes.is_empty() => {
                        self.unknown_predicate(plan, filter)
                    }
                    (causes, _) => causes,
                }
            }
            Operator::Aggregate(aggregate) => of_columns(&aggregate.keys),
            Operator::DistinctLimit { keys, .. } => of_columns(keys),
            Operator::RowNumber(numbering) => of_columns(&numbering.partition),
            _ => Vec::new(),
        };
        if causes.is_empty() { vec![Unknown::Rows(sql_name(&plan.operator))] } else { causes }
    }

    /// Blames the columns if the predicate has a form that rules cover, and else the predicate.
    fn unknown_predicate(&self, plan: &Plan, predicate: &Expr) -> Vec<Unknown> {
        let source = plan.input().below_identity();
        distinct(predicate.conjuncts().into_iter().flat_map(|conjunct| {
            let symbols = conjunct.symbols();
            let causes: Vec<_> = match &source.operator {
                Operator::SemiJoin(semi)
                    if symbols.len() == 1 && symbols.contains(&semi.matched) =>
                {
                    let keys = [&semi.probe_key, &semi.build_key];
                    keys.into_iter().flat_map(|key| self.unknown_in_inputs(source, key)).collect()
                }
                _ if has_rule(conjunct) => {
                    symbols.iter().flat_map(|symbol| self.unknown_in_inputs(plan, symbol)).collect()
                }
                _ => Vec::new(),
            };
            if causes.is_empty() { vec![Unknown::Predicate(conjunct.clone())] } else { causes }
        }))
    }

    fn unknown_in_inputs(&self, plan: &Plan, symbol: &Symbol) -> Vec<Unknown> {
        let source = plan.inputs.iter().find(|input| input.outputs.contains(symbol));
        source.map_or_else(Vec::new, |source| self.unknown_column(source, symbol))
    }

    /// Why an output lacks its distinct count or its share of NULLs. Empty if it has both.
    fn unknown_column(&self, plan: &Plan, symbol: &Symbol) -> Vec<Unknown> {
        let column = self.estimate(plan).column(symbol);
        if !(column.distinct() + column.null_fraction).is_nan() {
            return Vec::new();
        }
        let causes = match &plan.operator {
            Operator::Scan(scan) => {
                vec![self.missing_statistics(scan, assigned(&scan.columns, symbol).copied())]
            }
            Operator::Project(assignments) => match assigned(assignments, symbol) {
                Some(expr) if !has_rule(expr) || is_condition(expr) => {
                    vec![Unknown::Expression(expr.clone())]
                }
                // One operand is enough, and following all could double the work at each level.
                expr => (expr.into_iter().flat_map(Expr::symbols))
                    .map(|symbol| self.unknown_in_inputs(plan, &symbol))
                    .find(|causes| !causes.is_empty())
                    .unwrap_or_default(),
            },
            Operator::Aggregate(aggregate)
                if let Some(call) = assigned(&aggregate.calls, symbol) =>
            {
                vec![Unknown::Function(call.function)]
            }
            Operator::Union { outputs, sources }
            | Operator::Exchange(Exchange { outputs, sources, .. }) => {
                let position = outputs.iter().position(|output| output == symbol).unwrap_or(0);
                let inputs = plan.inputs.iter().zip(sources);
                distinct(inputs.flat_map(|(input, it)| self.unknown_column(input, &it[position])))
            }
            _ => self.unknown_in_inputs(plan, symbol),
        };
        if causes.is_empty() { self.unknown_rows(plan) } else { causes }
    }

    /// What the table lacks: its row count, or the figures of the column at this position.
    fn missing_statistics(&self, scan: &Scan, position: Option<usize>) -> Unknown {
        let (table, name) = (&scan.table, scan.table.name.clone());
        let whole = table.statistics(&[]);
        let column_name = |position: usize| table.columns[position].name.clone();
        let has_figures = position.is_none_or(|it| !whole.columns[it].distinct.is_nan());
        match (position, scan.absorbed.first()) {
            _ if whole.rows.is_nan() => Unknown::Table(name),
            (_, Some(filter)) if has_figures => {
                Unknown::Absorbed { table: name, filtered: column_name(filter.column) }
            }
            (Some(position), _) => Unknown::Column { table: name, column: column_name(position) },
            (None, _) => Unknown::Table(name),
        }
    }
}

/// Whether the expression could be estimated if all its columns were.
fn has_rule(expr: &Expr) -> bool {
    !matches!(expr, Expr::Call { .. } | Expr::Case { .. } | Expr::Try(_))
        && expr.children().into_iter().all(has_rule)
}

fn is_condition(expr: &Expr) -> bool {
    expr.ty() == Type::Boolean && expr.as_symbol().is_none()
}

fn distinct(causes: impl IntoIterator<Item = Unknown>) -> Vec<Unknown> {
    let mut kept = Vec::new();
    for cause in causes {
        if !kept.contains(&cause) {
            kept.push(cause);
        }
    }
    kept
}

/// The SQL that gives rise to a node that may lack an estimate or a cost.
fn sql_name(operator: &Operator) -> &'static str {
    match operator {
        Operator::Window(_) | Operator::TopNRanking(_) => "a window function",
        Operator::GroupId(_) => "GROUPING SETS, ROLLUP or CUBE",
        Operator::Unnest(_) => "UNNEST",
        Operator::MarkDistinct { .. } => "a DISTINCT aggregate or a correlated scalar subquery",
        Operator::Sort { .. } => "ORDER BY",
        Operator::TopN { .. } => "ORDER BY with LIMIT",
        Operator::DistinctLimit { .. } => "DISTINCT with LIMIT",
        Operator::Aggregate(_) => "this grouping",
        Operator::Join(_) => "this join",
        _ => "this step",
    }
}
