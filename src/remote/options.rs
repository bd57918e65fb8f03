//! The flags of a connection to a server, which are the Trino CLI's where it has one.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ValueEnum, ValueHint};

#[derive(Args)]
pub struct ServerOptions {
    /// The user to log in as [default: the system's, or the one that a token names]
    #[arg(long)]
    pub user: Option<String>,

    /// The user to act as, if another
    #[arg(long, value_name = "USER")]
    pub session_user: Option<String>,

    /// Ask for a password, unless TRINO_PASSWORD has it
    #[arg(long, conflicts_with_all = ["access_token", "external_authentication"])]
    pub password: bool,

    /// Log in with this token. TRINO_ACCESS_TOKEN keeps it out of the list of processes
    #[arg(long, value_name = "TOKEN")]
    pub access_token: Option<String>,

    /// Log in through the browser (OAuth2)
    #[arg(long)]
    pub external_authentication: bool,

    /// How the page to log in at is shown; SYSTEM_OUT only prints its address
    #[arg(long, value_name = "HANDLER", ignore_case = true, value_delimiter = ',')]
    #[arg(default_value = "ALL", hide_possible_values = true)]
    pub external_authentication_redirect_handler: Vec<RedirectHandler>,

    #[arg(long, hide = true, value_parser = duration, default_value = "2m")]
    pub external_authentication_timeout: Duration,

    /// A credential for a connector; may be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    pub extra_credential: Vec<(String, String)>,

    /// A header for every request; may be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    pub extra_header: Vec<(String, String)>,

    #[command(flatten)]
    pub tls: TlsOptions,

    /// Go on to other hosts when the server says so. Only those listed are given secrets
    #[arg(long, value_name = "HOST:PORT", require_equals = true, num_args = 0..)]
    #[arg(value_delimiter = ',')]
    pub follow_gateway: Option<Vec<String>>,

    /// Connect through this HTTP proxy
    #[arg(long, value_name = "HOST:PORT", conflicts_with = "socks_proxy")]
    pub http_proxy: Option<String>,

    /// Connect through this SOCKS 5 proxy
    #[arg(long, value_name = "HOST:PORT")]
    pub socks_proxy: Option<String>,

    /// The longest wait for one reply, retries included
    #[arg(long, value_name = "TIME", value_parser = duration, default_value = "2m")]
    pub client_request_timeout: Duration,

    /// Do not ask for compressed replies
    #[arg(long)]
    pub disable_compression: bool,

    /// The session's time zone
    // The simulation's by default, so that a script gives the same answers on both.
    #[arg(long, value_name = "ZONE", default_value = "UTC")]
    pub timezone: String,

    /// The name that the server knows this client by
    #[arg(long, value_name = "NAME", default_value = "joinlab")]
    pub source: String,

    /// Tags that choose a resource group, with commas between them
    #[arg(long, value_name = "TAGS")]
    pub client_tags: Option<String>,

    #[arg(long, hide = true)]
    pub client_info: Option<String>,

    #[arg(long, hide = true)]
    pub trace_token: Option<String>,

    #[arg(long, hide = true)]
    pub locale: Option<String>,

    #[arg(long, hide = true)]
    pub path: Option<String>,

    #[arg(long, hide = true, value_parser = assignment)]
    pub resource_estimate: Vec<(String, String)>,

    #[arg(long, hide = true, value_parser = assignment)]
    pub role: Vec<(String, String)>,
}

#[derive(Args)]
pub struct TlsOptions {
    /// PEM certificates to trust in place of the system's and the public authorities
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub truststore_path: Option<PathBuf>,

    /// Trust only the system's certificates
    #[arg(long, conflicts_with = "truststore_path")]
    pub use_system_truststore: bool,

    /// Trust any certificate. Whoever is on the way can then read everything
    #[arg(long)]
    pub insecure: bool,

    /// A PEM file with the certificate and the key to log in with
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub keystore_path: Option<PathBuf>,

    #[arg(long, hide = true, ignore_case = true, default_value = "FULL")]
    pub ssl_verification: Verification,

    #[arg(long, hide = true)]
    pub hostname_in_certificate: Option<String>,
}

/// What is checked of the server's certificate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
#[value(rename_all = "UPPERCASE")]
pub enum Verification {
    /// Who signed it, and that it names the host.
    Full,
    /// Only who signed it.
    Ca,
    None,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
#[value(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum RedirectHandler {
    All,
    Open,
    DesktopOpen,
    SystemOpen,
    SystemOut,
}

pub fn assignment(text: &str) -> Result<(String, String), &'static str> {
    match text.split_once('=') {
        Some((name, value)) if !name.trim().is_empty() => {
            Ok((name.trim().to_owned(), value.to_owned()))
        }
        _ => Err("expected NAME=VALUE"),
    }
}

fn duration(text: &str) -> Result<Duration, &'static str> {
    let units = [("ms", 0.001), ("s", 1.0), ("m", 60.0), ("h", 3600.0), ("d", 86_400.0)];
    let seconds = units.iter().find_map(|(unit, seconds)| {
        Some(text.strip_suffix(unit)?.trim().parse::<f64>().ok()? * seconds)
    });
    let seconds = seconds.filter(|seconds| (0.001..=1e9).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("expected a time such as 500ms, 30s or 2m")
}
