//! Turns printed fragments into the operations of a profile.

use itertools::Itertools;

use super::outline::{PrintedFragment, PrintedStep, movement_named};
use super::plan::table_in;
use crate::plan::{Distribution, JoinKind};
use crate::profile::{
    Basis, Caveat, ExchangeFacts, Intake, JoinFacts, Load, Movement, Operation, OperationKind,
    ScanFacts, Size,
};
use crate::say;

/// What is yet to be added under an operation.
enum Pending {
    Step {
        fragment: usize,
        step: usize,
    },
    /// An input that the text lacks, of a step of this stage.
    Missing(usize),
}

/// Each fragment stands in place of the step that reads it. Those that none reads, because the text
/// is cut, hang under one root.
pub fn operations_of(fragments: &[PrintedFragment], basis: Basis) -> Vec<Operation> {
    let position = |number: usize| {
        fragments.iter().position(|it| it.number == Some(number) && !it.steps.is_empty())
    };
    let mut is_added = fragments.iter().map(|it| it.steps.is_empty()).collect_vec();
    let mut operations = vec![Operation::new("Query".to_owned(), OperationKind::Other, 0)];
    while let Some(root) = is_added.iter().position(|is_added| !is_added) {
        is_added[root] = true;
        let mut pending = vec![(Pending::Step { fragment: root, step: 0 }, 0)];
        while let Some((next, mut parent)) = pending.pop() {
            let (fragment, at) = match next {
                Pending::Step { fragment, step } => (fragment, step),
                Pending::Missing(stage) => {
                    let missing =
                        Operation::new(say!("(not in the text)"), OperationKind::Missing, stage);
                    missing.add_to(&mut operations, Some(parent));
                    continue;
                }
            };
            let (own, stage) = (&fragments[fragment], fragments[fragment].number.unwrap_or(0));
            let step = &own.steps[at];
            let children = own.steps.iter().positions(|it| it.parent == Some(at));
            let mut inputs = children.map(|step| Pending::Step { fragment, step }).collect_vec();
            let sources = numbers_in(step.field("sourceFragmentIds").unwrap_or_default());
            for &number in &sources {
                inputs.push(match position(number as usize).filter(|source| !is_added[*source]) {
                    Some(source) => {
                        is_added[source] = true;
                        Pending::Step { fragment: source, step: 0 }
                    }
                    None => Pending::Missing(number as usize),
                });
            }
            let least = step.least_inputs().max(usize::from(step.is_remote_source()));
            inputs.resize_with(if step.is_join() { 2 } else { inputs.len().max(least) }, || {
                Pending::Missing(stage)
            });
            let source = sources.first().and_then(|number| position(*number as usize));
            for part in parts_of(step, own, source.and_then(|it| fragments[it].output)) {
                parent = part.add_to(&mut operations, Some(parent));
            }
            pending.extend(inputs.into_iter().rev().map(|input| (input, parent)));
        }
    }
    complete(&mut operations, basis);
    operations
}

fn numbers_in(text: &str) -> Vec<u32> {
    text.split(|c: char| !c.is_ascii_digit()).filter_map(|number| number.parse().ok()).collect()
}

/// The numbers of the dynamic filters that a text names, as in `#df_412`.
fn dynamic_filters_in(text: &str) -> Vec<u32> {
    text.split("df_").skip(1).filter_map(|rest| numbers_in(rest).first().copied()).collect()
}

/// The operations that one step stands for, the top one first: a ScanFilter is two.
fn parts_of(
    step: &PrintedStep,
    fragment: &PrintedFragment,
    sent: Option<Movement>,
) -> Vec<Operation> {
    let operation = |name: &str, kind, part: usize, measured: Size| Operation {
        is_single_node: fragment.is_single_node,
        expected: step.estimates.get(part).copied().unwrap_or(Size::UNKNOWN),
        rows: Load { total: measured.rows, most: f64::NAN },
        bytes: measured.bytes,
        ..Operation::new(name.to_owned(), kind, fragment.number.unwrap_or(0))
    };
    let has_filter =
        matches!(&*step.name, "ScanFilter" | "ScanFilterProject" | "Filter" | "FilterProject");
    let mut parts = Vec::new();
    if has_filter {
        let kind = OperationKind::Filter {
            condition: step.field("filterPredicate").map(str::to_owned),
            // They may have removed rows only if the step has run, and has dropped some.
            dynamic_filters: match step.field("dynamicFilters") {
                Some(filters)
                    if step.output.rows.is_finite() && step.output.rows != step.input.rows =>
                {
                    dynamic_filters_in(filters)
                }
                _ => Vec::new(),
            },
        };
        parts.push(operation("Filter", kind, usize::from(step.is_scan()), step.output));
    }
    if step.is_scan() {
        let handle = step.field("table").unwrap_or("?");
        let table = table_in(handle);
        let name =
            table.as_deref().and_then(|it| it.rsplit('.').next()).unwrap_or(handle).to_owned();
        let kind = OperationKind::Scan(ScanFacts { name, table: None, is_generated: false });
        let scan =
            operation("TableScan", kind, 0, if has_filter { step.input } else { step.output });
        parts.push(Operation { detail: handle.to_owned(), ..scan });
    } else if !has_filter {
        let kind = kind_of(step, fragment, sent);
        let can_spill = match &kind {
            OperationKind::Join(join) => {
                !join.is_broadcast() && matches!(join.kind, Some(JoinKind::Inner | JoinKind::Left))
            }
            OperationKind::Aggregation { has_keys, is_partial } => *has_keys && !is_partial,
            other => matches!(other, OperationKind::Sort | OperationKind::Window { .. }),
        };
        let detail = step.fields.keys().filter_map(|name| step.field(name)).join(", ");
        parts.push(Operation { detail, can_spill, ..operation(&step.name, kind, 0, step.output) });
    }
    if let Some(lowest) = parts.last_mut() {
        (lowest.reported_cpu, lowest.memory) = (step.cpu, step.memory);
    }
    parts
}

fn kind_of(
    step: &PrintedStep,
    fragment: &PrintedFragment,
    sent: Option<Movement>,
) -> OperationKind {
    let exchange =
        |movement| OperationKind::Exchange(ExchangeFacts { movement, ..Default::default() });
    let has = |field| step.field(field).is_some();
    match &*step.name {
        _ if step.is_join() => OperationKind::Join(join_facts(step, fragment)),
        "RemoteSource" => exchange(sent),
        "RemoteMerge" => exchange(Some(Movement::Gathered)),
        "RemoteExchange" => exchange(step.field("type").map(movement_named)),
        "LocalExchange" | "LocalMerge" => OperationKind::LocalExchange { to_one_thread: false },
        "Project" => OperationKind::Project,
        "Aggregate" => OperationKind::Aggregation {
            has_keys: has("keys"),
            is_partial: step
                .field("type")
                .is_some_and(|it| it.starts_with("PARTIAL") || it.starts_with("INTERMEDIATE")),
        },
        "Sort" | "PartialSort" => OperationKind::Sort,
        "TopN" | "TopNPartial" => OperationKind::TopN,
        "Window" => OperationKind::Window { is_partitioned: has("partitionBy") },
        "TopNRanking" => OperationKind::Ranking { is_partial: false },
        "RowNumber" if has("limit") && !has("partitionBy") => OperationKind::Limit,
        "RowNumber" | "MarkDistinct" => OperationKind::Marking,
        "Limit" | "LimitPartial" | "DistinctLimit" | "DistinctLimitPartial" => OperationKind::Limit,
        _ => OperationKind::Other,
    }
}

fn join_facts(step: &PrintedStep, fragment: &PrintedFragment) -> JoinFacts {
    let in_details = || step.details.iter().find_map(|line| line.strip_prefix("Distribution: "));
    let is_cross = step.name == "CrossJoin";
    let lacks_criteria = step.is_title_whole
        && step.field("criteria").is_none()
        && step.fields.contains_key("distribution");
    let conditions = ["criteria", "filter"].into_iter().filter_map(|name| step.field(name));
    let publishing = step.details.iter().filter(|line| line.starts_with("dynamicFilter"));
    JoinFacts {
        kind: match &*step.name {
            "SemiJoin" => None,
            "LeftJoin" => Some(JoinKind::Left),
            "RightJoin" => Some(JoinKind::Right),
            "FullJoin" => Some(JoinKind::Full),
            _ => Some(JoinKind::Inner),
        },
        distribution: match step.field("distribution").or_else(in_details) {
            Some("PARTITIONED") => Some(Distribution::Partitioned),
            named => (is_cross || named == Some("REPLICATED")).then_some(Distribution::Replicated),
        },
        has_keys: !is_cross && !lacks_criteria,
        condition: conditions.map(str::to_owned).reduce(|keys, rest| format!("{keys} AND {rest}")),
        has_alternative_keys: false,
        dynamic_filters: publishing.flat_map(|line| dynamic_filters_in(line)).collect(),
        intake: match (step.intake, fragment.task_input) {
            (Intake::Unknown, Some((mean, deviation))) => Intake::Summarized { mean, deviation },
            (counted, _) => counted,
        },
    }
}

/// Fills in what one operation tells of its neighbours.
fn complete(operations: &mut [Operation], basis: Basis) {
    for at in (0..operations.len()).rev() {
        let inputs =
            operations[at].inputs.iter().map(|input| operations[*input].expected).collect_vec();
        let above = operations[at].parent.map(|parent| operations[parent].kind.clone());
        let movement = implied_movement(operations, at);
        let operation = &mut operations[at];
        match (&mut operation.kind, above) {
            (OperationKind::Exchange(exchange), _) => {
                exchange.movement = exchange.movement.or(movement);
                let (rows, bytes) =
                    inputs.iter().fold((0.0, 0.0), |sum, it| (sum.0 + it.rows, sum.1 + it.bytes));
                operation.expected = Size { rows, bytes };
            }
            (OperationKind::Join(join), above) if !join.has_keys => {
                if let (None, Some(OperationKind::Filter { condition, .. })) =
                    (&join.condition, above)
                {
                    join.condition = condition;
                }
                let condition = join.condition.as_deref().unwrap_or_default();
                join.has_alternative_keys = condition.contains(" OR ") && condition.contains(" = ");
            }
            _ => {}
        }
        if basis == Basis::Estimated {
            take_estimate_for_figure(operation, &inputs);
        }
    }
}

/// A JSON plan does not say where a fragment sends its rows, but the join that takes them does.
fn implied_movement(operations: &[Operation], exchange: usize) -> Option<Movement> {
    let passes_on = |at: usize| {
        matches!(operations[at].kind, OperationKind::Project | OperationKind::LocalExchange { .. })
    };
    let mut path =
        std::iter::successors(Some(exchange), |at| operations[*at].parent).tuple_windows();
    let (side, join) = path.find(|(_, above)| !passes_on(*above))?;
    match operations[join].join()?.distribution? {
        Distribution::Partitioned => Some(Movement::Partitioned),
        Distribution::Replicated => {
            (operations[join].inputs[1] == side).then_some(Movement::Broadcast)
        }
    }
}

fn take_estimate_for_figure(operation: &mut Operation, inputs: &[Size]) {
    operation.rows.total = operation.expected.rows;
    // How many copies a broadcast makes is not known.
    let may_be_copied = operation
        .exchange()
        .is_some_and(|it| matches!(it.movement, None | Some(Movement::Broadcast)));
    operation.bytes = if may_be_copied { f64::NAN } else { operation.expected.bytes };
    let subject = match &operation.kind {
        OperationKind::Scan(scan) => say!("{}, which then usually has no statistics", scan.name),
        OperationKind::Filter { condition: Some(condition), .. } => {
            crate::layout::clip(condition, 120)
        }
        _ => return,
    };
    if operation.expected.rows.is_nan() && inputs.iter().all(|input| input.rows.is_finite()) {
        let cause = say!("the text has no estimate for {subject}", subject);
        operation.caveats.push(Caveat::UnknownSize { cause });
    }
}
