//! From the arguments to the flags. The Trino CLI takes settings from two more places, the
//! parameters of the server's URL and a file, and both are turned into flags here.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use clap::error::ErrorKind as Usage;
use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Args, Command, CommandFactory, FromArgMatches};
use itertools::Itertools;

use super::files::read_script;
use super::flags::Flags;
use super::screen::say;
use crate::remote::{ServerOptions, parse_address};

/// A long flag's name, and its value.
type Setting = (String, String);

/// The Trino CLI's flags that we take and do not act on.
struct Foreign {
    /// A name that ends in `=` takes a value.
    names: &'static str,
    /// What joinlab lacks, if going on without it would be wrong.
    lacks: Option<&'static str>,
}

const FOREIGN: [Foreign; 3] = [
    Foreign {
        names: "krb5-remote-service-name= krb5-service-principal-pattern= krb5-config-path= \
                krb5-keytab-path= krb5-credential-cache-path= krb5-principal= \
                krb5-disable-remote-service-hostname-canonicalization",
        lacks: Some("Kerberos"),
    },
    Foreign { names: "use-system-keystore", lacks: Some("the system's keystore") },
    // A store's password and type say nothing about a PEM file, and any other file is refused.
    Foreign {
        names: "truststore-password= truststore-type= keystore-password= keystore-type= debug \
                network-logging= disable-auto-suggestion encoding= max-buffered-rows= \
                max-queued-rows= decimal-data-size theme=",
        lacks: None,
    },
];

/// Scripts for the simulation may already give these, where they do nothing.
const NEED_NO_SERVER: [&str; 3] = ["user", "truststore_path", "client_request_timeout"];

pub fn command() -> Command {
    let foreign = FOREIGN.iter().flat_map(|foreign| foreign.names.split(' ')).map(|name| {
        let action = if name.ends_with('=') { ArgAction::Set } else { ArgAction::SetTrue };
        let name = name.trim_end_matches('=');
        Arg::new(name).long(name).action(action).hide(true).global(true)
    });
    let command = Flags::command().args(foreign);
    server_flags().iter().fold(command, |command, id| command.mut_arg(id, |arg| arg.global(true)))
}

fn server_flags() -> Vec<String> {
    let command = ServerOptions::augment_args(Command::new("server"));
    command.get_arguments().map(|arg| arg.get_id().to_string()).collect()
}

/// Malformed flags end the process, with the usage and status 2.
pub fn parse_flags() -> Result<Flags> {
    let mut line = CommandLine::new(env::args_os().collect());
    // What is typed comes first, then the URL's parameters, then the file.
    line.add_url_parameters()?;
    match (line.flags().use_trino_config, config_file()) {
        (true, Some(path)) => {
            let added = line.add(read_config(&read_script(&path)?));
            added.with_context(|| format!("Cannot use {}", path.display()))?;
            line.add_url_parameters()?;
        }
        (true, None) => bail!("--use-trino-config: there is no TRINO_CONFIG or ~/.trino_config"),
        (false, Some(path)) => {
            let settings = read_config(&read_script(&path).unwrap_or_default());
            let names_server = settings.iter().any(|(name, _)| name == "server");
            let flags = line.flags();
            let is_on_server = flags.server_url().is_some();
            if flags.runs_statements() && (names_server || is_on_server && !settings.is_empty()) {
                let instead = if is_on_server { "" } else { ", so this is the simulation" };
                let path = path.display();
                say(format_args!(
                    "Found {path} and did not use it{instead}. --use-trino-config does."
                ));
            }
        }
        (false, None) => {}
    }
    line.check()?;
    Ok(line.flags())
}

struct CommandLine {
    arguments: Vec<OsString>,
    matches: ArgMatches,
}

impl CommandLine {
    fn new(arguments: Vec<OsString>) -> Self {
        Self { matches: command().get_matches_from(&arguments), arguments }
    }

    fn flags(&self) -> Flags {
        Flags::from_arg_matches(&self.matches).unwrap_or_else(|error| error.exit())
    }

    fn has(&self, id: &str) -> bool {
        self.matches.value_source(id) == Some(ValueSource::CommandLine)
    }

    /// Adds the settings whose flags are not there yet.
    fn add(&mut self, settings: Vec<Setting>) -> Result<()> {
        let (command, mut added) = (command(), Vec::new());
        for (name, value) in settings {
            let Some(arg) = command.get_arguments().find(|arg| arg.get_long() == Some(&name))
            else {
                bail!("joinlab lacks the setting '{name}'");
            };
            if self.has(arg.get_id().as_str()) || name == "server" && self.has("url") {
                continue;
            }
            match (arg.get_action().takes_values(), value.trim().to_lowercase().as_str()) {
                (true, _) => added.push(format!("--{name}={value}")),
                (false, "true" | "") => added.push(format!("--{name}")),
                (false, "false") => {
                    added.extend((name == "progress").then(|| format!("--no-{name}")))
                }
                (false, _) => bail!("The setting '{name}' is true or false"),
            }
        }
        if !added.is_empty() {
            self.arguments.splice(1..1, added.into_iter().map(OsString::from));
            *self = Self::new(std::mem::take(&mut self.arguments));
        }
        Ok(())
    }

    fn add_url_parameters(&mut self) -> Result<()> {
        // An address that cannot be read is reported when the server is opened.
        let Some(Ok(url)) = self.flags().server_url().map(parse_address) else { return Ok(()) };
        let settings = url.query_pairs().map(|(name, value)| url_parameter(&name, &value));
        self.add(settings.flatten_ok().try_collect()?)
    }

    fn check(&self) -> Result<()> {
        if self.matches.subcommand().is_some() && (self.has("execute") || self.has("file")) {
            let message = "a command cannot be used with --execute or --file";
            command().error(Usage::ArgumentConflict, message).exit();
        }
        for Foreign { names, lacks } in FOREIGN {
            let names = names.split(' ').map(|name| name.trim_end_matches('='));
            for name in names.filter(|name| self.has(name)) {
                match lacks {
                    Some(lacked) => bail!("--{name}: joinlab lacks {lacked}"),
                    None => say(format_args!("--{name} has no effect in joinlab")),
                }
            }
        }
        // The Trino CLI would go to localhost:8080, and we would quietly run the simulation.
        let needs_server = |id: &String| self.has(id) && !NEED_NO_SERVER.contains(&id.as_str());
        if self.flags().server_url().is_none()
            && let Some(id) = server_flags().into_iter().find(needs_server)
        {
            let message = format!("--{} needs --server", id.replace('_', "-"));
            command().error(Usage::MissingRequiredArgument, message).exit();
        }
        Ok(())
    }
}

/// The flags that stand for a parameter of the URL, such as `?sessionProperties=a:1;b:2`.
fn url_parameter(name: &str, value: &str) -> Result<Vec<Setting>> {
    let list = |flag: &str| {
        Ok(value.split(';').map(|pair| (flag.to_owned(), pair.replacen(':', "=", 1))).collect())
    };
    let flag = match name {
        // It is part of the address.
        "SSL" => return Ok(Vec::new()),
        "password" => bail!("A password cannot stand in the URL. Give --password"),
        _ if name.starts_with("Kerberos") => bail!("{name}: joinlab lacks Kerberos"),
        "sessionProperties" => return list("session"),
        "extraCredentials" => return list("extra-credential"),
        "extraHeaders" => return list("extra-header"),
        "resourceEstimates" => return list("resource-estimate"),
        "roles" => return list("role"),
        "user" | "source" | "catalog" | "schema" | "path" | "timezone" | "locale" | "encoding" => {
            name
        }
        "sessionUser" => "session-user",
        "accessToken" => "access-token",
        "externalAuthentication" => "external-authentication",
        "externalAuthenticationTimeout" => "external-authentication-timeout",
        "externalAuthenticationRedirectHandlers" => "external-authentication-redirect-handler",
        "clientInfo" => "client-info",
        "clientTags" => "client-tags",
        "traceToken" => "trace-token",
        "httpProxy" => "http-proxy",
        "socksProxy" => "socks-proxy",
        "timeout" => "client-request-timeout",
        "disableCompression" => "disable-compression",
        "hostnameInCertificate" => "hostname-in-certificate",
        "SSLVerification" => "ssl-verification",
        "SSLTrustStorePath" => "truststore-path",
        "SSLTrustStorePassword" => "truststore-password",
        "SSLTrustStoreType" => "truststore-type",
        "SSLUseSystemTrustStore" => "use-system-truststore",
        "SSLKeyStorePath" => "keystore-path",
        "SSLKeyStorePassword" => "keystore-password",
        "SSLKeyStoreType" => "keystore-type",
        "SSLUseSystemKeyStore" => "use-system-keystore",
        _ => bail!("joinlab lacks the URL parameter '{name}'"),
    };
    Ok(vec![(flag.to_owned(), value.to_owned())])
}

/// The file that the Trino CLI takes its defaults from.
fn config_file() -> Option<PathBuf> {
    let variable = |name| env::var_os(name).map(PathBuf::from);
    let places = [
        variable("TRINO_CONFIG"),
        env::home_dir().map(|home| home.join(".trino_config")),
        variable("XDG_CONFIG_HOME").map(|directory| directory.join("trino/config")),
    ];
    places.into_iter().flatten().find(|path| path.is_file())
}

/// Lines of `name=value`, as in a Java properties file. Of two for one name, the later holds.
fn read_config(text: &str) -> Vec<Setting> {
    let lines = text.lines().map(|line| line.trim_start_matches('\u{feff}').trim());
    let lines = lines.filter(|line| !line.is_empty() && !line.starts_with(['#', '!']));
    let setting = |line: &str| {
        let (name, rest) = line.split_at(line.find(['=', ':', ' ', '\t']).unwrap_or(line.len()));
        let value = rest.trim_start().strip_prefix(['=', ':']).unwrap_or(rest).trim_start();
        let unescaped = value.split(r"\\").map(|part| part.replace(r"\:", ":").replace(r"\=", "="));
        (name.to_owned(), unescaped.collect_vec().join(r"\"))
    };
    lines.rev().map(setting).unique_by(|(name, _)| name.clone()).collect()
}
