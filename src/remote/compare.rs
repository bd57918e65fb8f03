//! COMPARE on a real cluster.

use joinlab::frontend::{
    Declaration, JsonPlan, Measurement, Result, Sink, Sweep, Type, Variants, parse_value,
    quoted_name,
};

use super::client::{Client, is_from_server};
use super::query::RemoteQuery;
use super::record::QueryInfo;
use super::tables::qualified;

/// Each run has a copy of the session, so the client's own is left as it was.
pub fn compare(
    client: &Client,
    sweep: Option<Sweep>,
    query: &RemoteQuery,
    sink: &mut dyn Sink,
) -> Result<()> {
    // The server evaluates each value, and sends it back as the session's new text for it.
    let variants = Variants::new(client, sweep.as_ref(), |client, property, value| {
        client
            .table(&format!("SET SESSION {} = {value}", quoted_name(&property.parts)))
            .map_err(|error| error.moved_to(Some(property.position)))?;
        let name = property.dotted();
        let ty = Declaration::named(&name).map_or(Type::VARCHAR, |declared| declared.ty.clone());
        let text = client.session.properties.get(&name).map_or("", String::as_str);
        Ok((parse_value(text, &ty)?, ty))
    })?;
    let mut lacks_record = false;
    variants.compare(sink, |client, distribution| {
        let mut client = client.clone();
        let properties = &mut client.session.properties;
        properties.insert("join_distribution_type".to_owned(), distribution.to_string());
        let measurement = measure(&mut client, query)?;
        lacks_record |= measurement.failure.is_none() && measurement.peak_worker_bytes.is_none();
        Ok(measurement)
    })?;
    if lacks_record {
        sink.notice(
            "The server's record of a run (/v1/query) is closed to you, or in a form that joinlab \
             cannot read. Where peak_worker_bytes is NULL, total_memory_bytes is only a sample, \
             which misses a short peak.",
        );
    }
    Ok(())
}

/// A query that the server cannot plan is an error. One that fails as it runs is a result.
fn measure(client: &mut Client, query: &RemoteQuery) -> Result<Measurement> {
    let plan = JsonPlan::parse(&client.plan(&query.text)?)?;
    let tables = qualified(query.query.relations().unwrap_or_default(), &client.namespace());
    let joins = plan.joins(&client.name_handles(&plan, &tables)?);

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
        wall: stats.running_time(),
        cluster_time: stats.running_time(),
        failure,
        ..Measurement::default()
    })
}
