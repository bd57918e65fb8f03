//! DIAGNOSE on a real cluster: of a query's id, and of a query that has just run out of something.

use joinlab::Error;
use joinlab::frontend::{Collected, Diagnosed, Result, diagnose, is_query_id};
use serde_json::value::RawValue;

use super::client::Client;
use super::record::QueryInfo;

/// The server's record of the query that the subject names, or else what it is without a server.
pub fn text_of(client: &Client, subject: Diagnosed) -> Result<String> {
    match subject {
        Diagnosed::File(id) if is_query_id(&id) => fetch_record(client, &id).map_err(|error| {
            error.kind().clone().because(format!(
                "The server did not give the record of query {id}. It keeps only those of recent \
                 queries, and shows them to users who may view them. {}",
                error.message()
            ))
        }),
        other => other.read(client.http.control.host()),
    }
}

fn fetch_record(client: &Client, id: &str) -> Result<String> {
    Ok(client.get::<Box<RawValue>>(&format!("/v1/query/{id}"))?.to_string())
}

/// Whether the query was too large, and not wrong.
pub fn is_for_lack_of_resources(error: &Error) -> bool {
    let name = error.name();
    name.starts_with("EXCEEDED_")
        || matches!(name, "CLUSTER_OUT_OF_MEMORY" | "GENERIC_INSUFFICIENT_RESOURCES")
}

/// The error with the diagnosis of the query's record or, if that is withheld, of its own message.
pub fn diagnosed(client: &Client, id: &str, error: Error) -> Error {
    let diagnosis_of = |text: &str| {
        let mut printed = Collected::default();
        diagnose(text, false, &mut printed).ok()?;
        printed.texts().next()?.swap_remove(0)
    };
    // This waits until the record is complete.
    let is_open = is_query_id(id) && matches!(QueryInfo::fetch(client, id), Ok(Some(_)));
    let of_record = is_open.then(|| diagnosis_of(&fetch_record(client, id).ok()?)).flatten();
    match of_record.or_else(|| diagnosis_of(error.message())) {
        Some(diagnosis) => {
            error.kind().clone().because(format!("{}\n\n{diagnosis}", error.message()))
        }
        None => error,
    }
}
