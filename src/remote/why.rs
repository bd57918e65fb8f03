//! EXPLAIN WHY and FORECAST for a real cluster: plan here with its statistics, and check against
//! its own plan. What fails the check is never passed off as the server's reasoning.

use std::collections::BTreeMap;

use itertools::Itertools;
use joinlab::Error;
use joinlab::frontend::word;
use joinlab::frontend::{
    Collected, ErrorKind, JsonPlan, Mirror, PlannedJoin, Result, Sink, count_workers, diagnose,
    format_bytes, format_count,
};
use joinlab::say;

use super::client::Client;
use super::query::RemoteQuery;

const WIDTH: usize = 76;

/// Estimates that are this near count as the same. SHOW STATS rounds some of what it prints.
const TOLERANCE: f64 = 0.02;

/// The place of the build side among a join's estimates.
const BUILD: usize = 1;

enum Check {
    Agrees(Mirror, usize),
    /// With the words for how.
    Differs(Mirror, String),
    CannotModel(Error),
}

pub fn explain_why(
    client: &Client,
    statement: &str,
    query: &RemoteQuery,
    as_json: bool,
    sink: &mut dyn Sink,
) -> Result<()> {
    let json = client.plan_apart(&query.text)?;
    let mut answer = Collected::default();
    let (before, after) = match check(client, query, &JsonPlan::parse(&json)?)? {
        Check::Agrees(mut mirror, workers) => {
            mirror.run(statement, &mut answer)?;
            (None, Some(agreement(workers)))
        }
        Check::Differs(_, how) => (Some(how), None),
        Check::CannotModel(cause) => (Some(cannot_model(&cause)), None),
    };
    let before =
        before.map(|why| say!("{why}\nWhat follows is DIAGNOSE of the server's plan.", why));
    if before.is_some() {
        diagnose(&json, as_json, &mut answer)?;
    }
    let text = answer.texts().flatten().flatten().join("");
    answer.notices.iter().for_each(|notice| sink.notice(notice));
    if as_json {
        before.iter().chain(&after).for_each(|verdict| sink.notice(verdict));
        return sink.plan_text(text);
    }
    let parts = before.iter().map(String::as_str).chain([text.trim_end()]).chain(after.as_deref());
    sink.plan_text(parts.format("\n\n").to_string() + "\n")
}

pub fn forecast(
    client: &Client,
    statement: &str,
    query: &RemoteQuery,
    sink: &mut dyn Sink,
) -> Result<()> {
    let (mut mirror, verdict) =
        match check(client, query, &JsonPlan::parse(&client.plan_apart(&query.text)?)?)? {
            Check::Agrees(mirror, workers) => (mirror, agreement(workers)),
            Check::Differs(mirror, how) => {
                (mirror, how + word("\nSo these figures are not those of the server's plan."))
            }
            Check::CannotModel(cause) => {
                return Err(ErrorKind::NotSupported.because(cannot_model(&cause)));
            }
        };
    mirror.run(statement, sink)?;
    sink.notice(&verdict);
    Ok(())
}

fn check(client: &Client, query: &RemoteQuery, theirs: &JsonPlan) -> Result<Check> {
    let check = || {
        let tables = client.tables_of(query)?;
        if !tables.closed.is_empty() {
            let names = tables.closed.iter().format(", ");
            let message =
                say!("A view reads {names}, which the server does not show to you", names);
            return Ok(Check::CannotModel(ErrorKind::NotSupported.because(message)));
        }
        let names = client.name_handles(theirs, &tables.found.keys().cloned().collect_vec())?;
        let difference = |ours: &JsonPlan| difference(ours, theirs, &names);
        let (mut mirror, workers) = client.mirror(&tables)?;
        let ours = client.plan_on(&mut mirror, query, |ours| difference(ours).is_none())?;
        Ok(match difference(&ours) {
            None => Check::Agrees(mirror, workers),
            Some(how) => Check::Differs(mirror, say!("The server's own plan DIFFERS {how}", how)),
        })
    };
    check().or_else(|error: Error| match error.kind() {
        ErrorKind::UserCanceled | ErrorKind::RemoteHostGone | ErrorKind::PermissionDenied => {
            Err(error)
        }
        // The server has planned the query, so all its names exist.
        ErrorKind::CatalogNotFound | ErrorKind::SchemaNotFound | ErrorKind::TableNotFound => {
            let message = word("It names a table that the server does not list for you");
            Ok(Check::CannotModel(ErrorKind::NotSupported.because(message)))
        }
        _ => Ok(Check::CannotModel(error)),
    })
}

/// `names` has the tables behind the server's handles.
fn difference(
    ours: &JsonPlan,
    theirs: &JsonPlan,
    names: &BTreeMap<String, String>,
) -> Option<String> {
    let (our_joins, their_joins) = (ours.joins(&BTreeMap::new()), theirs.joins(names));
    if our_joins != their_joins {
        let (here, there) = (listed(&our_joins), listed(&their_joins));
        return Some(say!("from joinlab's.\nHere:{here}\nOn the server:{there}", here, there));
    }
    let is_near = |a: f64, b: f64| {
        (a - b).abs() <= (TOLERANCE * a.max(b)).max(0.5) || a.is_nan() && b.is_nan()
    };
    let joins =
        our_joins.iter().zip(ours.join_estimates().into_iter().zip(theirs.join_estimates()));
    // The lowest join comes last, and is where a difference begins.
    joins.rev().find_map(|(join, (ours, theirs))| {
        let names = [word("probe side"), word("build side"), word("output")];
        let how =
            itertools::izip!(0.., names, &ours, theirs).find_map(|(at, part, ours, theirs)| {
                // Older releases carry a column of hashes too.
                let has_same_columns = ours.columns == theirs.columns;
                let [here, there] = if ours.is_moved != theirs.is_moved {
                    [ours, &theirs].map(|it| {
                        if it.is_moved { word("an exchange") } else { word("no exchange") }
                            .to_owned()
                    })
                } else if !is_near(ours.rows, theirs.rows) {
                    [ours.rows, theirs.rows].map(|rows| say!("{} rows", format_count(rows)))
                } else if at == BUILD && has_same_columns && !is_near(ours.bytes, theirs.bytes) {
                    [ours.bytes, theirs.bytes].map(format_bytes)
                } else {
                    return None;
                };
                Some(say!(
                    "The {part} of {join} has {here} here, and {there} on the server.",
                    part,
                    format!("{join:#}"),
                    here,
                    there
                ))
            })?;
        Some(say!("from joinlab's, though it has the same joins.\n{}", textwrap::fill(&how, WIDTH)))
    })
}

fn agreement(workers: usize) -> String {
    say!(
        "Planned with the server's statistics, session and {}.\n\
         The server's own plan agrees: the same joins, exchanges and estimates.",
        count_workers(workers)
    )
}

fn cannot_model(cause: &Error) -> String {
    let reason = say!("joinlab cannot model this query ({}): {}", cause.name(), cause.message());
    textwrap::fill(&reason, WIDTH)
}

fn listed(joins: &[PlannedJoin]) -> String {
    if joins.is_empty() {
        return say!(" no join");
    }
    let indented = textwrap::Options::new(WIDTH).initial_indent("  ").subsequent_indent("      ");
    joins
        .iter()
        .map(|join| format!("\n{}", textwrap::fill(&format!("{join:#}"), &indented)))
        .join("")
}
