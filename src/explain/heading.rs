//! What EXPLAIN says of one node, in Trino's words.

use std::fmt::{self, Display};
use std::ops::Bound::{Excluded, Included, Unbounded};

use itertools::Itertools;

use super::expression::{arguments, format_expression};
use crate::layout::on_one_line;
use crate::plan::{
    Aggregate, AggregateCall, Comparison, Distribution, Domain, DynamicFilterId, ExchangeScope,
    Expr, FrameBound, GroupId, Join, JoinKind, Operator, Partitioning, Plan, Ranking, Scan,
    SemiJoin, SetOperationKind, SortKey, Step, Symbol, Type, Window,
};

/// Prints as the node's title: `InnerJoin[criteria = (a = b), distribution = REPLICATED]`.
pub struct Heading {
    pub name: String,
    /// The fields in the title's brackets, where the empty ones are left out.
    pub descriptor: Vec<(&'static str, String)>,
    /// The lines below the title.
    pub details: Vec<String>,
}

impl Display for Heading {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}[{}]", self.name, self.fields().format(", "))
    }
}

impl Heading {
    fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), descriptor: Vec::new(), details: Vec::new() }
    }

    fn field(mut self, name: &'static str, value: impl Display) -> Self {
        self.descriptor.push((name, on_one_line(&value.to_string())));
        self
    }

    fn details(mut self, lines: impl IntoIterator<Item = String>) -> Self {
        self.details.extend(lines.into_iter().map(|line| on_one_line(&line)));
        self
    }

    /// The fields that the title shows.
    pub fn filled_fields(&self) -> impl Iterator<Item = &(&'static str, String)> {
        self.descriptor.iter().filter(|(_, value)| !matches!(&**value, "" | "[]"))
    }

    /// Each field that the title shows, as `name = value`.
    pub fn fields(&self) -> impl Iterator<Item = String> {
        self.filled_fields().map(|(name, value)| format!("{name} = {value}"))
    }

    /// One heading, such as `ScanFilterProject`, for several nodes. The lowest comes first.
    pub(super) fn merged(parts: &[&Plan]) -> Self {
        let mut merged = Self::of(parts[0]);
        if parts.len() > 1 && matches!(parts[0].operator, Operator::Scan(_)) {
            merged.name = "Scan".to_owned();
        }
        for upper in parts[1..].iter().map(|part| Self::of(part)) {
            merged.name += &upper.name;
            merged.descriptor.extend(upper.descriptor);
            merged.details.splice(..0, upper.details);
        }
        merged
    }

    /// What stands for a remote exchange in the fragment that receives its rows.
    pub(super) fn remote_source(partitioning: &Partitioning, fragments: &[usize]) -> Self {
        let merges = matches!(partitioning, Partitioning::Merge(_));
        Self::new(if merges { "RemoteMerge" } else { "RemoteSource" })
            .field("sourceFragmentIds", list(fragments))
    }

    pub fn of(plan: &Plan) -> Self {
        let staged = |name: &str, partial: bool| {
            Self::new(format!("{name}{}", if partial { "Partial" } else { "" }))
        };
        match &plan.operator {
            Operator::Scan(scan) => Self::scan(scan),
            Operator::Values { rows, .. } => Self::new("Values").details(values(rows)),
            Operator::Filter { predicate, dynamic_filters } => {
                let predicate = (*predicate != Expr::TRUE).then(|| format_expression(predicate));
                let heading =
                    Self::new("Filter").field("filterPredicate", predicate.unwrap_or_default());
                let mut dynamic = dynamic_filters.iter().map(|filter| {
                    format!(
                        "{} {} #{}",
                        format_expression(&filter.probe),
                        // Trino makes IS NOT DISTINCT FROM an equality that lets NULL through.
                        match filter.comparison {
                            Comparison::Identical => Comparison::Equal,
                            other => other,
                        },
                        filter_name(filter.id)
                    )
                });
                match dynamic.join(", ") {
                    filters if filters.is_empty() => heading,
                    filters => heading.field("dynamicFilters", format!("{{{filters}}}")),
                }
            }
            Operator::Project(assignments) => Self::new("Project").details(
                assignments
                    .iter()
                    .filter(|(symbol, expr)| expr.as_symbol() != Some(symbol))
                    .map(|(symbol, expr)| format!("{symbol} := {}", format_expression(expr))),
            ),
            Operator::Join(join) => Self::join(join),
            Operator::SemiJoin(join) => Self::semi_join(join),
            Operator::Aggregate(aggregate) => Self::aggregate(aggregate),
            Operator::GroupId(group) => Self::new("GroupId")
                .field("symbols", grouping_sets(group))
                .details(group.keys.iter().map(|(key, source)| format!("{key} := {source}"))),
            Operator::Window(window) => Self::window(window),
            Operator::Sort { order, partial } => {
                Self::new(if *partial { "PartialSort" } else { "Sort" })
                    .field("orderBy", ordering(order))
            }
            Operator::TopN { count, order, partial } => {
                staged("TopN", *partial).field("count", count).field("orderBy", ordering(order))
            }
            Operator::Limit { count, ties, partial, pre_sorted } => staged("Limit", *partial)
                .field("count", count)
                .field("withTies", flag(!ties.is_empty()))
                .field("inputPreSortedBy", list(pre_sorted.iter().map(|key| &key.symbol))),
            Operator::Offset(count) => Self::new("Offset").field("count", count),
            Operator::DistinctLimit { count, partial, .. } => {
                staged("DistinctLimit", *partial).field("limit", count)
            }
            Operator::Union { .. } => Self::new("Union"),
            Operator::Unnest(unnest) => {
                let name = match unnest.outer {
                    true => "LeftJoin Unnest on true",
                    false if unnest.passed.is_empty() => "Unnest",
                    false => "CrossJoin Unnest",
                };
                Self::new(name)
                    .field("replicate", layout(&unnest.passed))
                    .field("unnest", layout(unnest.arrays.iter().map(|(array, _)| array)))
            }
            Operator::AssignUniqueId(_) => Self::new("AssignUniqueId"),
            Operator::MarkDistinct { keys, marker } => {
                Self::new("MarkDistinct").field("distinct", layout(keys)).field("marker", marker)
            }
            Operator::EnforceSingleRow => Self::new("EnforceSingleRow"),
            Operator::Exchange(exchange) => match exchange.scope {
                ExchangeScope::Remote => Self::exchange(&exchange.partitioning),
                ExchangeScope::Local => Self::local_exchange(&exchange.partitioning),
            },
            Operator::RowNumber(numbering) => Self::new("RowNumber")
                .field("partitionBy", list(&numbering.partition))
                .field("limit", numbering.max_rows.iter().format(""))
                .details([format!("{} := row_number()", numbering.symbol)]),
            Operator::TopNRanking(top) => Self::new("TopNRanking")
                .field("partitionBy", list(&top.partition))
                .field("orderBy", ordering(&top.order))
                .field("limit", top.max_rank)
                .details([match top.ranking {
                    Ranking::RowNumber => format!("{} := ROW_NUMBER", top.symbol),
                    Ranking::Rank => format!("{} := RANK", top.symbol),
                }]),
            // The stage graph refuses these before anything is printed.
            Operator::Apply(_) => Self::new("Apply"),
            Operator::CorrelatedJoin(_) => Self::new("CorrelatedJoin"),
            Operator::SetOperation(operation) => Self::new(match operation.kind {
                SetOperationKind::Intersect => "Intersect",
                SetOperationKind::Except => "Except",
            })
            .field("isDistinct", flag(operation.distinct)),
            Operator::Output { names, symbols } => {
                let renamed = names.iter().zip(symbols).filter(|(name, it)| *name != it.name());
                Self::new("Output")
                    .field("columnNames", list(names))
                    .details(renamed.map(|(name, symbol)| format!("{name} := {symbol}")))
            }
        }
    }

    fn scan(scan: &Scan) -> Self {
        let table = &scan.table;
        let name = format!("{}:{}", table.name.catalog, table.printed_name(&table.name));
        let heading = Self::new("TableScan").field("table", name);
        let column = |position: usize| table.printed_column(&table.columns[position]);
        let mut constraints = scan.table.known_values(&scan.absorbed);
        let mut lines = Vec::new();
        for (symbol, position) in &scan.columns {
            lines.push(format!("{symbol} := {}", column(*position)));
            let own = constraints.extract_if(.., |(on, _)| on == position);
            lines.extend(own.map(|(_, values)| constraint(&values, symbol.ty())));
        }
        heading.details(lines).details(
            constraints.into_iter().flat_map(|(on, values)| {
                [column(on), constraint(&values, &scan.table.columns[on].ty)]
            }),
        )
    }

    fn join(join: &Join) -> Self {
        let mut heading = Self::new(join_name(join));
        if heading.name != "CrossJoin" {
            let mut criteria =
                join.criteria.iter().map(|(probe, build)| format!("({probe} = {build})"));
            heading = heading.field("criteria", criteria.join(" AND "));
            if let Some(filter) = &join.filter {
                heading = heading.field("filter", format_expression(filter));
            }
            heading = heading.field("distribution", join.distribution.iter().format(""));
        }
        let mut published =
            join.dynamic_filters.iter().map(|(id, key)| format!("{key} -> #{}", filter_name(*id)));
        let published = (!join.dynamic_filters.is_empty())
            .then(|| format!("dynamicFilterAssignments = {{{}}}", published.join(", ")));
        let skips =
            join.may_skip_output_duplicates.then(|| "maySkipOutputDuplicates = true".into());
        heading.distribution(join.distribution).details(skips).details(published)
    }

    fn semi_join(join: &SemiJoin) -> Self {
        Self::new("SemiJoin")
            .field("criteria", format!("{} = {}", join.probe_key, join.build_key))
            .distribution(join.distribution)
            .details(join.dynamic_filter.map(|id| format!("dynamicFilterId: {}", filter_name(id))))
    }

    fn distribution(self, distribution: Option<Distribution>) -> Self {
        self.details(distribution.map(|it| format!("Distribution: {it}")))
    }

    fn aggregate(aggregate: &Aggregate) -> Self {
        let step = (aggregate.step != Step::Single).then_some(aggregate.step);
        let streaming = if is_streaming(aggregate) { " (STREAMING)" } else { "" };
        let calls = aggregate.calls.iter();
        Self::new("Aggregate")
            .field("type", step.iter().join("") + streaming)
            .field("keys", list(&aggregate.keys))
            .details(calls.map(|(symbol, call)| format!("{symbol} := {}", aggregate_call(call))))
    }

    fn window(window: &Window) -> Self {
        let calls = window.calls.iter().map(|(symbol, call)| {
            let (start, end) = (frame_bound(&call.frame.start), frame_bound(&call.frame.end));
            let args = call.args.iter().format(", ");
            format!("{symbol} := {}({args}) {} {start} {end}", call.function, call.frame.unit)
        });
        Self::new("Window")
            .field("partitionBy", list(&window.partition))
            .field("orderBy", ordering(&window.order))
            .details(calls)
    }

    fn exchange(partitioning: &Partitioning) -> Self {
        let kind = match partitioning {
            Partitioning::Merge(order) => {
                return Self::new("RemoteMerge").field("orderBy", ordering(order));
            }
            Partitioning::Single => "GATHER",
            Partitioning::Broadcast => "REPLICATE",
            Partitioning::RoundRobin
            | Partitioning::Hash { .. }
            | Partitioning::Connector { .. } => "REPARTITION",
        };
        Self::new("RemoteExchange")
            .field("type", kind)
            .field("isReplicateNullsAndAny", flag(partitioning.replicates_nulls_and_any()))
    }

    fn local_exchange(partitioning: &Partitioning) -> Self {
        if let Partitioning::Merge(order) = partitioning {
            return Self::new("LocalMerge").field("orderBy", ordering(order));
        }
        let keys = partitioning.keys().iter();
        Self::new("LocalExchange")
            .field("partitioning", partitioning_name(partitioning))
            .field("isReplicateNullsAndAny", "")
            .field("arguments", list(keys.map(|key| format!("{key}::{}", key.ty()))))
    }
}

pub fn partitioning_name(partitioning: &Partitioning) -> String {
    match partitioning {
        Partitioning::Single | Partitioning::Merge(_) => "SINGLE".to_owned(),
        Partitioning::Broadcast => "BROADCAST".to_owned(),
        Partitioning::RoundRobin => "ROUND_ROBIN".to_owned(),
        Partitioning::Hash { .. } => "HASH".to_owned(),
        Partitioning::Connector { handle, .. } => handle.to_string(),
    }
}

/// Many ranges are printed as the one around them all.
fn constraint(values: &Domain, ty: &Type) -> String {
    let values = values.clone().coarsened();
    let ranges = values.ranges().map(|range| {
        let low = match range {
            (Included(low), Included(high)) if low == high => {
                return format!("[{}]", low.to_text(ty));
            }
            (Included(low), _) => format!("[{}", low.to_text(ty)),
            (Excluded(low), _) => format!("({}", low.to_text(ty)),
            (Unbounded, _) => "(<min>".to_owned(),
        };
        match range.1 {
            Included(high) => format!("{low}, {}]", high.to_text(ty)),
            Excluded(high) => format!("{low}, {})", high.to_text(ty)),
            Unbounded => format!("{low}, <max>)"),
        }
    });
    let ranges = values.has_null().then(|| "NULL".to_owned()).into_iter().chain(ranges).join(", ");
    format!("    :: [{ranges}]")
}

/// Past this many rows, the last line of a VALUES counts the rest.
const MOST_LISTED_ROWS: usize = 11;

fn values(rows: &[Vec<Expr>]) -> Vec<String> {
    let lines = rows.iter().take(MOST_LISTED_ROWS).map(|row| format!("({})", arguments(row)));
    let mut lines = lines.collect_vec();
    if rows.len() > MOST_LISTED_ROWS {
        let listed = MOST_LISTED_ROWS - 1;
        lines[listed] = format!("(... {} more rows ...)", rows.len() - listed);
    }
    lines
}

/// Whether each group's rows arrive together, so that only one group is held at a time.
pub fn is_streaming(aggregate: &Aggregate) -> bool {
    !aggregate.keys.is_empty()
        && aggregate.empty_sets.is_none()
        && aggregate.keys.iter().all(|key| aggregate.pre_grouped.contains(key))
}

/// Each set, in the symbols of the node's input.
fn grouping_sets(group: &GroupId) -> String {
    let source = |key| group.keys.iter().find(|(it, _)| it == key).map(|(_, source)| source);
    list(group.sets.iter().map(|set| list(set.iter().filter_map(source))))
}

/// A field that is left out of the title unless it is true.
fn flag(value: bool) -> &'static str {
    if value { "true" } else { "" }
}

pub fn join_name(join: &Join) -> String {
    if join.kind == JoinKind::Inner && join.criteria.is_empty() && join.filter.is_none() {
        return "CrossJoin".to_owned();
    }
    format!("{}Join", join.kind)
}

pub fn filter_name(id: DynamicFilterId) -> String {
    format!("df_{}", id.0)
}

pub fn list(items: impl IntoIterator<Item: Display>) -> String {
    format!("[{}]", items.into_iter().format(", "))
}

pub fn layout<'a>(symbols: impl IntoIterator<Item = &'a Symbol>) -> String {
    list(symbols.into_iter().map(|symbol| format!("{symbol}:{}", symbol.ty())))
}

fn ordering(order: &[SortKey]) -> String {
    list(order.iter().map(sort_key))
}

fn sort_key(key: &SortKey) -> String {
    let direction = if key.descending { "DESC" } else { "ASC" };
    format!("{} {direction} NULLS {}", key.symbol, if key.nulls_first { "FIRST" } else { "LAST" })
}

fn aggregate_call(call: &AggregateCall) -> String {
    if let Some(state) = &call.state {
        return format!("{}({state})", call.function);
    }
    let distinct = if call.distinct { "DISTINCT " } else { "" };
    let args = if call.args.is_empty() { "*".to_owned() } else { call.args.iter().join(", ") };
    let order =
        if call.order.is_empty() { String::new() } else { format!(" {}", ordering(&call.order)) };
    let mask = call.mask.iter().map(|mask| format!(" (mask = {mask})")).join("");
    format!("{}({distinct}{args}{order}){mask}", call.function)
}

fn frame_bound(bound: &FrameBound) -> String {
    match bound {
        FrameBound::UnboundedPreceding => "UNBOUNDED_PRECEDING".to_owned(),
        FrameBound::Preceding(offset) => format!("{offset} PRECEDING"),
        FrameBound::CurrentRow => "CURRENT_ROW".to_owned(),
        FrameBound::Following(offset) => format!("{offset} FOLLOWING"),
        FrameBound::UnboundedFollowing => "UNBOUNDED_FOLLOWING".to_owned(),
        FrameBound::Value { bound, .. } => bound.to_string(),
    }
}
