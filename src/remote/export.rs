//! EXPORT TABLES: what IMPORT TABLES needs to plan a query where the server is out of reach.

use itertools::Itertools;
use joinlab::frontend::{EXPORT_VERSION, Result, STATISTICS_HEADER, quoted_name};

use super::client::Client;
use super::query::RemoteQuery;
use super::tables::{RemoteTables, as_csv};

/// The text of the file, and the notices for when it has been written.
pub fn export(client: &Client, query: &RemoteQuery) -> Result<(String, Vec<String>)> {
    // So that a wrong query gets the server's own error.
    client.plan_apart(&query.text)?;
    let RemoteTables { found, closed } = client.tables_of(query)?;
    let mut text = format!("-- joinlab tables, version {EXPORT_VERSION}\n");
    text += &found.iter().map(|(name, table)| table.saved(name)).join("\n");
    let tables = found.iter().filter(|(_, table)| table.view.is_none());
    let names = tables.map(|(name, _)| name).collect_vec();
    let statements = names.iter().map(|it| format!("SHOW STATS FOR {}", quoted_name(it.parts())));
    let answers = client.ask(statements.clone())?;
    let header = vec![STATISTICS_HEADER.map(|name| Some(name.to_owned())).to_vec()];
    let mut notices = Vec::new();
    for ((name, statement), rows) in names.iter().zip(statements).zip(answers) {
        match rows {
            Some(rows) => text += &format!("\n{statement};\n{}{}", as_csv(&header), as_csv(&rows)),
            None => notices.push(format!(
                "{name} is saved without statistics: the server refuses SHOW STATS for the whole table."
            )),
        }
    }
    for name in closed {
        notices.push(format!("{name} is not saved: a view reads it, but it is closed to you."));
    }
    notices.push(format!("Saved: {}", found.keys().format(", ")));
    Ok((text, notices))
}
