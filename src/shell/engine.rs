//! The backend that the flags ask for: the simulation, or a real server.

use std::env;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use sysinfo::System;

use super::flags::{Flags, SessionFlags};
use crate::backend::Backend;
use crate::control::Control;
use crate::error::Error;
use crate::remote::{Server, ServerOptions};
use crate::session::Session;

/// The guard is checked between allocations, and other programs need memory too.
const SHARE_OF_HOST_MEMORY: f64 = 0.7;

pub fn open_backend(
    flags: &Flags,
    control: Arc<Control>,
    notices_new_plans: bool,
) -> Result<Box<dyn Backend>> {
    let Some(url) = flags.server_url() else {
        return Ok(Box::new(simulation(&flags.session, control, notices_new_plans)?));
    };
    // Secrets are not flags, since any user of the computer can read a process's arguments.
    let secret = |name| env::var(name).ok().filter(|secret| !secret.is_empty());
    let options = ServerOptions {
        url: url.to_owned(),
        user: flags.server.user.clone(),
        password: secret("TRINO_PASSWORD"),
        token: secret("TRINO_ACCESS_TOKEN"),
        truststore: flags.server.truststore_path.clone(),
        timeout: flags.server.client_request_timeout,
        catalog: flags.session.catalog.clone(),
        schema: flags.session.schema.clone(),
        properties: flags.session.properties.clone(),
    };
    Ok(Box::new(Server::new(options, control).map_err(refused("--server"))?))
}

pub fn default_max_memory() -> Result<u64> {
    let mut system =
        System::new().context("Cannot tell this computer's memory: give --max-memory")?;
    system.refresh_memory();
    let host = system.total_memory();
    let total = system.cgroup_limits().map_or(host, |cgroup| cgroup.total_memory.min(host));
    Ok((total as f64 * SHARE_OF_HOST_MEMORY) as u64)
}

fn simulation(
    flags: &SessionFlags,
    control: Arc<Control>,
    notices_new_plans: bool,
) -> Result<Session> {
    let mut session =
        Session::with_scale(flags.scale.unwrap_or(1.0)).map_err(refused("--scale"))?;
    session.control = control;
    session.notices_new_plans = notices_new_plans;
    if let Some(catalog) = &flags.catalog {
        session.namespace.catalog = catalog.to_lowercase();
    }
    match &flags.schema {
        Some(schema) => session.namespace.schema = schema.to_lowercase(),
        None if session.namespace.catalog == "tpch" => session.namespace.schema = "tiny".to_owned(),
        None => {}
    }
    let workers = flags.workers.map(|count| ("worker_count".to_owned(), count.to_string()));
    for (name, value) in flags.properties.iter().chain(&workers) {
        session.properties.set(name, value).map_err(refused("--session"))?;
    }
    Ok(session)
}

fn refused(flag: &'static str) -> impl Fn(Error) -> anyhow::Error {
    move |error| anyhow!("{flag} ({}): {}", error.name(), error.message())
}
