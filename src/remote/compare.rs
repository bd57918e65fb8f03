//! COMPARE on a real cluster.

use std::time::Duration;

use itertools::Itertools;

use super::client::{Client, is_from_server, quoted_name};
use super::figures::QueryInfo;
use super::mirror::relations_in;
use super::plans::{JsonPlan, RemoteQuery};
use crate::backend::Sink;
use crate::comparison::{COMPARED, Measurement, comparison_header};
use crate::error::{Error, ErrorKind, Result};
use crate::functions::parse_value;
use crate::plan::{Column, Type, Value};
use crate::properties::Declaration;
use crate::sql::Sweep;

const DISTRIBUTION: &str = "join_distribution_type";

/// Each run has a copy of the session, so the client's own is left as it was.
pub fn compare(
    client: &Client,
    sweep: Option<Sweep>,
    query: &RemoteQuery,
    sink: &mut dyn Sink,
) -> Result<()> {
    let (column, settings) = match sweep {
        Some(sweep) => swept_sessions(client, &sweep).map(|(column, all)| (Some(column), all))?,
        None => (None, vec![(None, client.clone())]),
    };
    let mut rows = Vec::new();
    for (value, mut client) in settings {
        for distribution in COMPARED {
            client.session.properties.insert(DISTRIBUTION.to_owned(), distribution.to_string());
            rows.push(measure(&mut client, query)?.row(value.clone(), distribution));
        }
    }
    sink.table(comparison_header(column), &rows)
}

/// A value of the swept property, and a session that has it.
type Setting = (Option<Value>, Client);

/// The server evaluates and checks every value before anything runs.
fn swept_sessions(client: &Client, sweep: &Sweep) -> Result<(Column, Vec<Setting>)> {
    let name = sweep.property.dotted();
    if name == DISTRIBUTION {
        let message = format!("COMPARE tries every {DISTRIBUTION} already. Sweep another property");
        return Err(ErrorKind::InvalidSessionProperty.because(message).at(sweep.property.position));
    }
    let ty = Declaration::named(&name).map_or(Type::VARCHAR, |declared| declared.ty.clone());
    let setting = |value| -> Result<Setting> {
        let mut client = client.clone();
        client
            .table(&format!("SET SESSION {} = {value}", quoted_name(&sweep.property.parts)))
            .map_err(|error| Error { position: Some(sweep.property.position), ..error })?;
        let text = client.session.properties.get(&name).map_or("", String::as_str);
        Ok((Some(parse_value(text, &ty)?), client))
    };
    let settings = sweep.values.iter().map(setting).try_collect()?;
    Ok((Column { name, ty }, settings))
}

/// A query that the server cannot plan is an error. One that fails as it runs is a result.
fn measure(client: &mut Client, query: &RemoteQuery) -> Result<Measurement> {
    let plan = JsonPlan::of(client, &query.text)?;
    let tables = query.query.tree().map(|tree| relations_in(tree, &client.namespace()));
    let joins = plan.joins(&client.name_handles(&plan, &tables.unwrap_or_default())?);

    let mut running = client.start(&query.text)?;
    let mut rows = 0;
    let failure = loop {
        match running.next_rows() {
            Ok(Some(page)) => rows += page.len() as u64,
            Ok(None) => break None,
            Err(error) if is_from_server(&error) => break Some(error.name().to_owned()),
            Err(error) => return Err(error),
        }
    };
    let (id, stats) = (running.page.id.clone(), std::mem::take(&mut running.page.stats));
    drop(running);

    let info = QueryInfo::fetch(client, &id)?;
    Ok(Measurement {
        joins: joins.iter().map(ToString::to_string).collect(),
        rows: failure.is_none().then_some(rows),
        network_bytes: info.as_ref().and_then(QueryInfo::network_bytes),
        peak_worker_bytes: info.as_ref().and_then(QueryInfo::peak_worker_bytes),
        total_memory_bytes: info
            .as_ref()
            .and_then(QueryInfo::total_memory_bytes)
            .or(stats.peak_memory_bytes),
        skew: info.as_ref().and_then(QueryInfo::skew).filter(|_| failure.is_none()),
        wall: stats.elapsed_time_millis.map(Duration::from_millis),
        failure,
    })
}
