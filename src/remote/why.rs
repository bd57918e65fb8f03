//! EXPLAIN WHY for a real cluster: plan here with its statistics, and check against its own plan.

use std::sync::Arc;

use itertools::Itertools;
use joinlab::Error;
use joinlab::frontend::{
    ErrorKind, Mirror, PlannedJoin, Result, Sink, count_workers, relations_in,
};

use super::client::Client;
use super::query::RemoteQuery;

const WIDTH: usize = 96;

pub fn explain_why(client: &mut Client, query: &RemoteQuery) -> Result<String> {
    // First, so that a wrong query gets the server's own error.
    let plan = client.plan(&query.text)?;
    let tree = match query.query.tree() {
        Ok(tree) => tree,
        Err(cause) => return Ok(cannot_model(&cause, &plan.joins(&Default::default()))),
    };
    let (mut mirror, workers) = empty_mirror(client)?;
    let tables = match client.fill(&mut mirror, relations_in(tree, &client.namespace())) {
        Ok(tables) => tables,
        Err(cause) if is_beyond_our_model(&cause) => {
            return Ok(cannot_model(&cause, &plan.joins(&Default::default())));
        }
        Err(error) => return Err(error),
    };
    let theirs = plan.joins(&client.name_handles(&plan, &tables)?);
    Ok(match mirror.explain_why(&query.query.text) {
        Ok((why, ours)) => {
            format!("{}\n\n{}\n", why.trim_end(), verdict(&ours, &theirs, workers))
        }
        Err(cause) if *cause.kind() == ErrorKind::UserCanceled => return Err(cause),
        Err(cause) => cannot_model(&cause, &theirs),
    })
}

/// Runs a statement that needs only the statistics of the query's tables, such as FORECAST.
pub fn on_mirror(
    client: &mut Client,
    statement: &str,
    query: &RemoteQuery,
    sink: &mut dyn Sink,
) -> Result<()> {
    // So that a wrong query gets the server's own error.
    client.plan(&query.text)?;
    let (mut mirror, _) = empty_mirror(client)?;
    client.fill(&mut mirror, relations_in(query.query.tree()?, &client.namespace()))?;
    mirror.run(statement, sink)
}

/// With the server's properties, and the number of workers that it plans for.
fn empty_mirror(client: &mut Client) -> Result<(Mirror, usize)> {
    let (properties, workers) = (client.properties()?, client.costed_workers()?);
    let control = Arc::clone(&client.http.control);
    Ok((Mirror::new(control, client.namespace(), &properties, workers), workers))
}

/// Such as a view in syntax that we lack, or statistics that are closed to the user; not a server
/// that has gone.
fn is_beyond_our_model(error: &Error) -> bool {
    use ErrorKind::{InvalidArguments, NotSupported, Remote, SyntaxError};
    matches!(error.kind(), InvalidArguments | NotSupported | Remote(_) | SyntaxError)
}

fn verdict(ours: &[PlannedJoin], theirs: &[PlannedJoin], workers: usize) -> String {
    let basis =
        format!("Planned with the server's statistics, session and {}.", count_workers(workers));
    if ours == theirs {
        return format!(
            "{basis}\nThe server's own plan agrees: the same joins, sides and distributions."
        );
    }
    let causes = "The reasons above are those of Trino 481 on plain tables. Another release, or a \
                  connector that takes over filters or knows how a table is partitioned, can decide \
                  otherwise. EXPLAIN shows the server's plan in full.";
    format!(
        "{basis}\nThe server's own plan DIFFERS.\nHere:{}\nOn the server:{}\n{}",
        listed(ours),
        listed(theirs),
        textwrap::fill(causes, WIDTH)
    )
}

fn cannot_model(cause: &Error, theirs: &[PlannedJoin]) -> String {
    let reason = format!("joinlab cannot model this query ({}): {}", cause.name(), cause.message());
    format!("{}\n\nThe server plans:{}\n", textwrap::fill(&reason, WIDTH), listed(theirs))
}

fn listed(joins: &[PlannedJoin]) -> String {
    if joins.is_empty() {
        return " no join".to_owned();
    }
    let indented = textwrap::Options::new(WIDTH).initial_indent("  ").subsequent_indent("      ");
    joins
        .iter()
        .map(|join| format!("\n{}", textwrap::fill(&format!("{join:#}"), &indented)))
        .join("")
}
