//! What the estimate of one plan node rests on, where that is less than statistics.

use itertools::Itertools;

use super::joins::arrival_node;
use super::sql_text::SqlWriter;
use super::statistics::bound;
use crate::cluster::Metrics;
use crate::cost::{Estimate, Estimator, Unknown};
use crate::forecast::{Estimates, Forecast, KeySpread};
use crate::layout::clip;
use crate::plan::{Comparison, Expr, Join, Operator, Plan, Symbol, Type};
use crate::profile::Caveat;
use crate::properties::Properties;
use crate::say;
use crate::units::format_count;

/// A range of dates is stretched if it has this many days for each of the column's distinct values.
const STRETCHED_DATES: f64 = 10.0;
/// A build's keys repeat if there are this many rows for each.
const REPEATED: f64 = 2.0;

pub struct Caveats<'a> {
    estimates: &'a Estimates<'a>,
    sql: &'a SqlWriter,
    /// The session's properties, without those that let the estimator guess.
    strict: Properties,
}

impl<'a> Caveats<'a> {
    pub fn new(properties: &Properties, estimates: &'a Estimates<'a>, sql: &'a SqlWriter) -> Self {
        let strict = Properties {
            default_filter_factor_enabled: false,
            non_estimatable_predicate_approximation_enabled: false,
            ..properties.clone()
        };
        Self { estimates, sql, strict }
    }

    pub fn of_run(&self, node: &Plan, metrics: &Metrics) -> Vec<Caveat> {
        let has_hot_null = |exchange: &Plan| {
            let hottest = &metrics.nodes[&exchange.id].hot_keys;
            hottest.iter().any(|hot| hot.key.iter().all(|value| value.is_null()))
        };
        [self.of_filter(node), self.droppable_nulls(node, has_hot_null)].concat()
    }

    pub fn of_forecast(&self, node: &Plan, forecast: &Forecast<'_>) -> Vec<Caveat> {
        let spread_of = |exchange: &Plan| forecast.flow(exchange).key_spread;
        let has_nulls = |exchange: &Plan| spread_of(exchange).is_some_and(|it| it.null_share > 0.1);
        let mut caveats = [self.of_filter(node), self.droppable_nulls(node, has_nulls)].concat();
        caveats.extend(self.unknown_size(node));
        let flow = forecast.flow(node);
        if node.remote_partitioning().is_some() && flow.rows > 1.0 || forecast.held(node).most > 0.0
        {
            let kept = node.inputs.last().filter(|it| forecast.flow(it).rows > 1e3);
            caveats.extend(kept.into_iter().flat_map(|it| &it.outputs).filter_map(|symbol| {
                let bytes = self.estimates.guessed_length(symbol)?;
                Some(Caveat::GuessedWidth { column: self.sql.symbol(symbol), bytes })
            }));
        }
        if matches!(node.operator, Operator::Filter { .. })
            && flow.kept() < forecast.flow(node.input()).kept()
        {
            caveats.push(Caveat::DynamicFilter { kept: flow.kept() });
        }
        if let Operator::Scan(scan) = &node.operator
            && scan.table.what_is_pruned().is_some_and(|it| it.is_guess)
        {
            caveats.push(Caveat::GuessedPartitions);
        }
        if forecast.rests_on_scattering(node) {
            caveats.push(Caveat::ScatteredGroups);
        }
        if let Some((KeySpread { distinct, null_share }, to)) =
            spread_of(node).zip(node.remote_partitioning())
        {
            let keys = self.names(to.keys());
            caveats.push(match null_share {
                share if share * distinct > 1.0 => Caveat::NullKeys { keys, share },
                _ => Caveat::FewKeys { keys, distinct },
            });
        }
        if let Operator::Join(join) = &node.operator
            && let Some(exchange) = arrival_node(node.build())
            && let Some(spread) = spread_of(exchange)
            && let rows_per_key @ REPEATED.. = forecast.flow(exchange).rows / spread.distinct
        {
            let keys = self.names(&join.criteria.iter().map(|(_, key)| key.clone()).collect_vec());
            caveats.push(Caveat::RepeatedKeys { keys, rows_per_key });
        }
        caveats
    }

    fn names(&self, symbols: &[Symbol]) -> String {
        clip(&symbols.iter().map(|symbol| self.sql.symbol(symbol)).join(", "), 60)
    }

    fn unknown_size(&self, node: &Plan) -> Vec<Caveat> {
        if node.inputs.iter().any(|input| self.estimates.of(input).is_unknown()) {
            return Vec::new();
        }
        let causes = self.estimates.unknown_rows(node).into_iter();
        causes.map(|it| Caveat::UnknownSize { cause: cause_of_unknown(&it, self.sql) }).collect()
    }

    fn of_filter(&self, node: &Plan) -> Vec<Caveat> {
        let stand_in = |input| self.estimates.stand_in(input).clone();
        let (predicate, input) = match &node.operator {
            Operator::Filter { predicate, .. } => (predicate, stand_in(node.input())),
            Operator::Join(Join { filter: Some(predicate), .. }) => {
                (predicate, Join::cross().over(stand_in(node.probe()), stand_in(node.build())))
            }
            _ => return Vec::new(),
        };
        if *predicate == Expr::TRUE || self.estimates.of(node).is_unknown() {
            return Vec::new();
        }
        let strict = Estimator::new(&self.strict);
        let estimate = strict.estimate(&input);
        let rows = estimate.rows;
        let found =
            predicate.clone().into_conjuncts().into_iter().filter(|_| rows > 0.0).filter_map(
                |term| match strict.estimate(&input.clone().filter(term.clone())).rows / rows {
                    kept if kept.is_nan() => {
                        Some(Caveat::GuessedFilter { condition: self.sql.expr(&term) })
                    }
                    kept => self.stretched_range(&estimate, &term, kept),
                },
            );
        found.dedup().collect()
    }

    /// The column whose range decides what the condition keeps, if that range says little: its
    /// values are sparse in it, or the condition is left with less than one of them.
    fn stretched_range(&self, estimate: &Estimate, condition: &Expr, kept: f64) -> Option<Caveat> {
        let compares_by_order = condition.contains(&|it| match it {
            Expr::Compare { op, .. } => !matches!(op, Comparison::Equal | Comparison::NotEqual),
            other => matches!(other, Expr::Between { .. }),
        });
        let columns = condition.symbols().into_iter().filter(|_| compares_by_order).map(|symbol| {
            let range = estimate.column(&symbol).range;
            ((range.high - range.low) / range.distinct, symbol, range)
        });
        let (gap, symbol, range) =
            columns.filter(|it| it.0.is_finite()).max_by(|a, b| a.0.total_cmp(&b.0))?;
        let is_stretched = match symbol.ty() {
            Type::Date => gap >= STRETCHED_DATES,
            _ => range.is_sparse(),
        };
        let text = |position: f64| match symbol.ty().is_integer() {
            true => format_count(position),
            false => bound(position, symbol.ty()).to_text(&Type::VARCHAR),
        };
        (is_stretched || kept * range.distinct < 0.5).then(|| Caveat::StretchedRange {
            column: self.sql.symbol(&symbol),
            low: text(range.low),
            high: text(range.high),
            distinct: range.distinct,
            is_sparse: range.is_sparse(),
        })
    }

    /// A build row with a NULL key is wanted only by a join that returns unmatched build rows.
    fn droppable_nulls(&self, node: &Plan, has_nulls: impl Fn(&Plan) -> bool) -> Vec<Caveat> {
        let Operator::Join(Join { kind, criteria, .. }) = &node.operator else { return Vec::new() };
        let is_plain = node.build().nodes().all(|it| {
            matches!(
                it.operator,
                Operator::Scan(_)
                    | Operator::Filter { .. }
                    | Operator::Project(_)
                    | Operator::Exchange(_)
            )
        });
        let is_useful =
            is_plain && !kind.keeps_build() && arrival_node(node.build()).is_some_and(has_nulls);
        let Some((_, key)) = criteria.first().filter(|_| is_useful) else { return Vec::new() };
        let scans = node.build().nodes().filter_map(|it| {
            if let Operator::Scan(scan) = &it.operator { Some(scan) } else { None }
        });
        let columns = scans.filter_map(|scan| {
            let (_, position) = scan.columns.iter().find(|(symbol, _)| symbol == key)?;
            let (table, column) =
                (scan.table.name.clone(), scan.table.columns[*position].name.clone());
            Some(Caveat::DroppableNulls { table, column })
        });
        columns.collect()
    }
}

pub fn cause_of_unknown(unknown: &Unknown, writer: &SqlWriter) -> String {
    let sql = |expr| clip(&writer.expr(expr), 120);
    match unknown {
        Unknown::Table(table) => say!("{table} has no statistics", table),
        Unknown::Column { table, column } => {
            say!("{table} has no statistics for {column}", table, column)
        }
        Unknown::Absorbed { table, filtered } => {
            say!(
                "{table} loses its distinct counts when it is filtered on {filtered}",
                table,
                filtered
            )
        }
        Unknown::Predicate(expr) => say!("no rule tells how many rows pass {}", sql(expr)),
        Unknown::Expression(expr) => say!("nothing is known of the values of {}", sql(expr)),
        Unknown::Function(name) => {
            say!("nothing is known of the values that {name}() returns", name)
        }
        Unknown::Rows(step) => say!("no rule estimates the rows of {step}", step),
        Unknown::Cost(step) => say!("the cost model has no formula for {step}", step),
    }
}
