//! The profile of whatever a real Trino printed about a query: a plan, a record, an error, or a
//! plan with an error.

use itertools::Itertools;
use serde_json::Value;

use super::json::read_json;
use super::memory_error::{MemoryError, find_memory_error};
use super::operations::operations_of;
use super::outline::PrintedFragment;
use super::pasted::unframed;
use super::plan::JsonPlan;
use super::plan_text::read_plan_text;
use super::record::QueryRecord;
use crate::error::{Error, ErrorKind, Result};
use crate::profile::{
    Basis, Holding, Load, MemoryLimit, MemoryUse, OperationKind, Profile, Reported, Settings,
};
use crate::say;
use crate::speech::word;

/// Many findings compare each step with the others, which must stay quick.
const MOST_STEPS: usize = 5000;

const ONLY_ESTIMATES: &str = "Rows and sizes are the optimizer's estimates, which may be far off. \
    A plan does not tell the real rows, hot keys, time, workers or memory limits. EXPLAIN ANALYZE, \
    or the query's record from the web UI, tells more.";

pub fn read_profile(text: &str) -> Result<Profile> {
    let text = unframed(text);
    let json = text.lines().find(|line| line.trim() == "{" || line.trim_start().starts_with("{\""));
    let json =
        json.and_then(|line| text.find(line)).map(|start| read_json::<Value>(&text[start..]));
    let mut profile = match json {
        Some(Ok(json)) if QueryRecord::is_one(&json) => return of_record(&QueryRecord(json)),
        // As `--output-format JSON` prints an EXPLAIN.
        Some(Ok(ref json)) if let Some(plan) = json["Query Plan"].as_str() => {
            return read_profile(plan);
        }
        Some(Ok(ref json)) if let Some(fragments) = JsonPlan::fragments_in(json) => {
            of_plan(word("a JSON plan"), &fragments, Basis::Estimated)?
        }
        _ => of_text(&text)?,
    };
    match (find_memory_error(&text), profile.operations.is_empty()) {
        (Some(error), _) => add_failure(&mut profile, error),
        (None, false) => {}
        (None, true) => {
            return Err(match read_json::<Value>(text.trim_start()) {
                Err(cause) if text.trim_start().starts_with('{') => {
                    unreadable(&format!("The JSON cannot be read: {cause}"))
                }
                _ => unreadable(
                    "No plan, query record or memory error was found. DIAGNOSE reads what EXPLAIN or \
                     EXPLAIN ANALYZE printed, the JSON of a query from the web UI, or the message of a \
                     query that ran out of memory",
                ),
            });
        }
    }
    Ok(profile)
}

fn unreadable(message: &str) -> Error {
    ErrorKind::InvalidArguments.because(message)
}

fn reported(profile: &mut Profile) -> &mut Reported {
    profile.reported.get_or_insert_default()
}

fn of_text(text: &str) -> Result<Profile> {
    let plan = read_plan_text(text);
    let has_run = plan.fragments.iter().flat_map(|it| &it.steps).any(|step| step.cpu.is_finite());
    let mut profile = match has_run {
        true => of_plan(word("the text of EXPLAIN ANALYZE"), &plan.fragments, Basis::Measured)?,
        false => of_plan(word("the text of EXPLAIN"), &plan.fragments, Basis::Estimated)?,
    };
    let Reported { seconds, gaps, .. } = reported(&mut profile);
    *seconds = plan.seconds.filter(|_| has_run);
    if has_run {
        gaps.push(say!(
            "It does not tell the memory limits, which keys are hot, or the rows of any one worker."
        ));
    }
    if plan.has_more {
        gaps.push(say!("Only the first of its plans was read."));
    }
    Ok(profile)
}

fn of_record(record: &QueryRecord) -> Result<Profile> {
    let source = say!("the record of query {}", crate::layout::clip(record.id(), 40));
    let mut profile = of_plan(&source, &record.fragments(), Basis::Measured)?;
    profile.settings = Settings { workers: profile.settings.workers, ..record.settings() };
    profile.was_cut_short = !record.has_finished();
    let has_plan = !profile.operations.is_empty();
    let told = reported(&mut profile);
    (told.seconds, told.sql) = (record.seconds(), record.sql().map(str::to_owned));
    told.gaps.push(match (has_plan, record.has_finished()) {
        (false, _) => word("The record has no plan: the query was never planned, or the server has dropped the details."),
        (true, true) => word("It does not tell the server's memory limits, or which keys are hot."),
        (true, false) => word("The query did not run to its end, so its rows and sizes are only those that it had reported."),
    }.to_owned());
    // The sampled total is wrong if it is below what one task held.
    let total = Some(record.total_peak())
        .filter(|total| told.fullest_task.is_none_or(|(_, peak)| *total >= peak));
    profile.memory.needed.total = total.unwrap_or(f64::NAN);
    if let Some((name, message)) = record.error() {
        match find_memory_error(message) {
            Some(error) => add_failure(&mut profile, error),
            None => reported(&mut profile).failure = Some(format!("{name}: {message}")),
        }
    }
    Ok(profile)
}

fn of_plan(source: &str, fragments: &[PrintedFragment], basis: Basis) -> Result<Profile> {
    let operations = match fragments.iter().map(|it| it.steps.len()).sum() {
        0 => Vec::new(),
        1..=MOST_STEPS => operations_of(fragments, basis),
        _ => return Err(unreadable(&format!("The plan has more than {MOST_STEPS} steps"))),
    };
    let mut gaps =
        Vec::from_iter((basis == Basis::Estimated).then(|| word(ONLY_ESTIMATES).to_owned()));
    let missing = operations.iter().filter(|it| matches!(it.kind, OperationKind::Missing));
    let missing = missing.map(|it| it.stage).sorted().dedup().collect_vec();
    if !missing.is_empty() {
        gaps.push(match &missing[..] {
            [only] => say!(
                "The text is cut off: all or part of fragment {} is missing, and is shown as ?.",
                only
            ),
            several => say!(
                "The text is cut off: all or part of fragments {} is missing, and is shown as ?.",
                several.iter().join(", ")
            ),
        });
    } else if operations.first().is_some_and(|root| root.inputs.len() > 1) {
        gaps.push(say!(
            "The text is cut off: the steps that read some of its fragments are missing."
        ));
    }
    let peaks = fragments.iter().filter_map(|it| it.number.zip(it.task_peak));
    let fullest_task = peaks.filter(|(_, peak)| *peak > 0.0).max_by(|a, b| a.1.total_cmp(&b.1));
    Ok(Profile {
        basis,
        settings: Settings {
            workers: fragments.iter().filter_map(|it| it.tasks).max(),
            ..Settings::UNKNOWN
        },
        operations,
        memory: MemoryUse::UNKNOWN,
        join_input: Load::UNKNOWN,
        was_cut_short: false,
        reported: Some(Reported {
            source: source.to_owned(),
            fullest_task,
            gaps,
            ..Default::default()
        }),
    })
}

fn add_failure(profile: &mut Profile, error: MemoryError) {
    match error.limit {
        MemoryLimit::PerWorker => profile.settings.worker_limit = error.limit_bytes,
        MemoryLimit::Total => profile.settings.total_limit = error.limit_bytes,
        MemoryLimit::Pool => {}
    }
    (profile.memory.stopped_by, profile.memory.needed.most) = (Some(error.limit), error.allocated);
    let largest = error.consumers.first().map(|(operator, _)| Holding::of(operator).map(|it| it.0));
    profile.memory.holder = holder(profile, largest);
    // What the workers held when one of them failed shows who began first, and not skew.
    profile.operations.iter_mut().for_each(|operation| operation.memory = Load::UNKNOWN);
    let (has_plan, has_holder) = (!profile.operations.is_empty(), profile.memory.holder.is_some());
    if !has_plan {
        profile.basis = Basis::Measured;
    }
    let told = reported(profile);
    told.consumers = error.consumers;
    if !has_plan && told.sql.is_none() {
        (told.source, told.gaps) = (say!("a memory error"), Vec::new());
    } else if told.sql.is_none() {
        told.source += word(" and a memory error");
    }
    told.gaps.push(match (has_plan, has_holder) {
        (false, _) => {
            word("It does not tell which join or table held the memory, or how much the query needs. Add \
             the query's EXPLAIN to the file, or give its record from the web UI.")
        }
        (true, false) => word("It does not tell which step held the memory, or how much the query needs."),
        (true, true) => word("It does not tell how much memory the query needs."),
    }.to_owned());
}

/// The operation that held the most: by its own figure, or as the only one of the kind that the
/// error names. `named` is nothing if the error names no operator.
fn holder(profile: &Profile, named: Option<Option<Holding>>) -> Option<usize> {
    let is_candidate = |at: &usize| match (Holding::by(&profile[*at].kind), named) {
        (None, _) => false,
        (own, Some(named)) => own == named,
        (Some(_), None) => true,
    };
    let candidates = (0..profile.operations.len()).filter(is_candidate).collect_vec();
    let measured = candidates.iter().copied().filter(|at| profile[*at].memory.total > 0.0);
    let only = candidates.iter().copied().exactly_one().ok().filter(|_| named.is_some());
    only.or(measured.max_by(|a, b| profile[*a].memory.most.total_cmp(&profile[*b].memory.most)))
}
