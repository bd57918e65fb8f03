//! The backend that the flags ask for: the simulation, or a real server.

use std::sync::Arc;

use anyhow::{Result, anyhow};
use joinlab::frontend::{Backend, Collected, Control, ErrorKind, SessionOptions};
use joinlab::{Error, Session};

use super::files::replace_file;
use super::flags::{Flags, SessionFlags};
use super::screen::say;
use crate::remote::{Server, StartingSession};

pub fn open_backend(
    flags: &Flags,
    control: Arc<Control>,
    notices_new_plans: bool,
) -> Result<Box<dyn Backend>> {
    let Some(url) = flags.server_url() else {
        return Ok(Box::new(simulation(&flags.session, control, notices_new_plans)?));
    };
    let start = StartingSession {
        catalog: flags.session.catalog.clone(),
        schema: flags.session.schema.clone(),
        properties: flags.session.properties.clone(),
    };
    let server =
        Server::new(url, &flags.connection, start, control, |line| say(line), replace_file);
    Ok(Box::new(server.map_err(refused("--server"))?))
}

fn simulation(
    flags: &SessionFlags,
    control: Arc<Control>,
    notices_new_plans: bool,
) -> Result<Session> {
    let workers = flags.workers.map(|count| ("worker_count".to_owned(), count.to_string()));
    let options = SessionOptions {
        scale: flags.scale.unwrap_or(1.0),
        catalog: flags.catalog.clone(),
        schema: flags.schema.clone(),
        properties: flags.properties.iter().cloned().chain(workers).collect(),
        notices_new_plans,
    };
    let mut said = Collected::default();
    let session = options.open(control, &mut said).map_err(|error| {
        let is_property = *error.kind() == ErrorKind::InvalidSessionProperty;
        refused(if is_property { "--session" } else { "--scale" })(error)
    })?;
    said.notices.iter().for_each(say);
    Ok(session)
}

fn refused(flag: &'static str) -> impl Fn(Error) -> anyhow::Error {
    move |error| anyhow!("{flag} ({}): {}", error.name(), error.message())
}
