//! The server's address, and the hosts that requests and secrets may go to.

use joinlab::frontend::{ErrorKind, Result};
use url::Url;

/// `host:port`, or an `http`, `https`, `trino` or `jdbc:trino` URL, as one of the first two.
pub fn parse_address(text: &str) -> Result<Url> {
    let invalid = || {
        // The text is not repeated, since it may hold a secret.
        ErrorKind::InvalidArguments
            .because("Expected a URL such as http://localhost:8080, with no user or password in it")
    };
    let (scheme, rest) = text.split_once("://").unwrap_or(("trino", text));
    let with_scheme = |scheme| Url::parse(&format!("{scheme}://{rest}")).map_err(|_| invalid());
    let url = with_scheme("trino")?;
    if !url.has_host() || url.authority().contains('@') {
        return Err(invalid());
    }
    let by_default = match scheme.to_lowercase().as_str() {
        "http" => false,
        "https" => true,
        "trino" | "jdbc:trino" => url.port() == Some(443),
        _ => return Err(invalid()),
    };
    let is_secure = match url.query_pairs().find(|(name, _)| name == "SSL") {
        Some((_, value)) => value.to_lowercase().parse().map_err(|_| {
            ErrorKind::InvalidArguments.because("The URL's parameter SSL is true or false")
        })?,
        None => by_default,
    };
    with_scheme(if is_secure { "https" } else { "http" })
}

/// The scheme, host and port, in one spelling: `https://trino.example.com:443`.
pub fn origin_of(url: &Url) -> String {
    format!("{}://{}", url.scheme(), host_and_port(url))
}

fn host_and_port(url: &Url) -> String {
    let port = url.port_or_known_default().unwrap_or_default();
    format!("{}:{port}", url.host_str().unwrap_or_default())
}

pub struct Hosts {
    pub server: Url,
    /// `None` without `--follow-gateway`, and else the hosts that it lists.
    behind_gateway: Option<Vec<String>>,
}

impl Hosts {
    pub fn new(server: Url, behind_gateway: Option<&[String]>) -> Result<Self> {
        let named = |host: &String| match host.contains("://") {
            true => parse_address(host),
            false => parse_address(&format!("{}://{host}", server.scheme())),
        };
        let origins = |hosts: &[String]| -> Result<Vec<_>> {
            hosts.iter().map(|host| Ok(origin_of(&named(host)?))).collect()
        };
        Ok(Self { behind_gateway: behind_gateway.map(origins).transpose()?, server })
    }

    pub fn is_secure(&self) -> bool {
        self.server.scheme() == "https"
    }

    /// Whether the user has named this host. No other is given a secret.
    pub fn is_named(&self, url: &Url) -> bool {
        let origin = origin_of(url);
        origin == origin_of(&self.server)
            || self.behind_gateway.iter().flatten().any(|named| *named == origin)
    }

    pub fn check_reachable(&self, url: &Url) -> Result<()> {
        let server = origin_of(&self.server);
        let objection = if !["http", "https"].contains(&url.scheme()) {
            "which is no web address".to_owned()
        } else if self.is_secure() && url.scheme() == "http" {
            "but joinlab does not leave TLS. Behind a proxy that ends TLS, Trino needs \
             http-server.process-forwarded=true"
                .to_owned()
        } else if self.behind_gateway.is_none() && !self.is_named(url) {
            format!(
                "but joinlab talks only to the server named, {server}. If that is a gateway, give \
                 --follow-gateway"
            )
        } else {
            return Ok(());
        };
        Err(ErrorKind::PermissionDenied
            .because(format!("The server sent us on to {}, {objection}", origin_of(url))))
    }

    /// What to do about a host that wants a login and was given none.
    pub fn how_to_name(url: &Url) -> String {
        format!("Secrets go only to hosts that you name: --follow-gateway={}", host_and_port(url))
    }
}
