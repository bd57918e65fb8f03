//! EXPLAIN WHY for a real cluster: plan here with its statistics, and check against its own plan.

use itertools::Itertools;

use super::client::Client;
use super::plans::{JsonPlan, PlannedJoin, RemoteQuery, planned_joins};
use crate::binder::{Context, bind_query};
use crate::catalog::{Catalog, Namespace};
use crate::control::Control;
use crate::error::{Error, ErrorKind, Result};
use crate::explain::{Explainer, Format};
use crate::optimizer::Optimizer;
use crate::plan::SymbolAllocator;
use crate::properties::Properties;
use crate::units::count_workers;

const WIDTH: usize = 96;

pub fn explain_why(client: &mut Client, query: &RemoteQuery) -> Result<String> {
    // First, so that a wrong query gets the server's own error.
    let plan = JsonPlan::of(client, &query.text)?;
    let tree = match query.query.tree() {
        Ok(tree) => tree,
        Err(cause) => return Ok(cannot_model(&cause, &plan.joins(&Default::default()))),
    };
    let properties = client.mirror_properties()?;
    let (catalog, tables) = match client.mirror_catalog(tree) {
        Ok(mirrored) => mirrored,
        Err(cause) if is_beyond_our_model(&cause) => {
            return Ok(cannot_model(&cause, &plan.joins(&Default::default())));
        }
        Err(error) => return Err(error),
    };
    let theirs = plan.joins(&client.name_handles(&plan, &tables)?);
    Ok(match model(tree, &catalog, &client.namespace(), &properties, &client.http.control) {
        Ok((why, ours)) => {
            format!("{}\n\n{}\n", why.trim_end(), verdict(&ours, &theirs, properties.worker_count))
        }
        Err(cause) if cause.kind == ErrorKind::UserCanceled => return Err(cause),
        Err(cause) => cannot_model(&cause, &theirs),
    })
}

/// Such as a view in syntax that we lack, or statistics that are closed to the user; not a server
/// that has gone.
fn is_beyond_our_model(error: &Error) -> bool {
    use ErrorKind::{InvalidArguments, NotSupported, Remote, SyntaxError};
    matches!(error.kind, InvalidArguments | NotSupported | Remote(_) | SyntaxError)
}

/// Our explanation, and the joins that it explains.
fn model(
    query: &sqlparser::ast::Query,
    catalog: &Catalog,
    namespace: &Namespace,
    properties: &Properties,
    control: &Control,
) -> Result<(String, Vec<PlannedJoin>)> {
    let mut symbols = SymbolAllocator::default();
    let plan = bind_query(query, Context { catalog, namespace, now: control.now() }, &mut symbols)?;
    let plan = Optimizer { catalog, properties, control, symbols: &mut symbols }
        .optimize_with_flip_points(&plan)?;
    let explainer = Explainer { plan: &plan, catalog, properties };
    Ok((explainer.why(), planned_joins(&explainer.distributed(Format::Json))?))
}

fn verdict(ours: &[PlannedJoin], theirs: &[PlannedJoin], workers: usize) -> String {
    let basis =
        format!("Planned with the server's statistics, session and {}.", count_workers(workers));
    if ours == theirs {
        return format!(
            "{basis}\nThe server's own plan agrees: the same joins, sides and distributions."
        );
    }
    let causes = "The reasons above are those of Trino 434 on plain tables. Another release, or a \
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
