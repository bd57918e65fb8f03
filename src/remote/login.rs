//! The user's secrets, and getting a token through the browser.

use std::env;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use joinlab::frontend::{ErrorKind, Result};
use serde::Deserialize;
use ureq::http::Method;

use super::address::{Hosts, origin_of};
use super::headers::{Headers, encode_pairs};
use super::http::{Http, Reply};
use super::options::{RedirectHandler, ServerOptions};

/// The headers that carry a secret whatever a server makes of them.
const SECRET_HEADERS: [&str; 4] =
    ["authorization", "proxy-authorization", "cookie", "x-trino-extra-credential"];

const POLL_PAUSE: Duration = Duration::from_millis(100);

pub struct Login {
    /// `None` where a token or a certificate tells the server who the user is.
    pub user: Option<String>,
    authorization: Mutex<Option<String>>,
    /// The extra headers and credentials.
    extras: Headers,
    /// Whether a token is in use, which the server may offer to renew.
    takes_tokens: bool,
    /// With `--external-authentication`, how to show the page to log in at.
    handlers: Option<Vec<RedirectHandler>>,
    timeout: Duration,
}

impl Login {
    /// Asks for the password, if it must, once it is clear that the password may be sent.
    pub fn new(options: &ServerOptions, hosts: &Hosts) -> Result<Self> {
        let variable = |name| env::var(name).ok().filter(|value| !value.is_empty());
        let (password, token) = (variable("TRINO_PASSWORD"), variable("TRINO_ACCESS_TOKEN"));
        // A flag says more than a variable that may be left over from another server.
        let (password, token) = match &options.access_token {
            Some(token) => (None, Some(token.clone())),
            None if options.external_authentication => (None, None),
            None if options.password => (password, None),
            None => (password, token),
        };
        if password.is_some() && token.is_some() {
            return Err(ErrorKind::InvalidArguments
                .because("Set TRINO_PASSWORD or TRINO_ACCESS_TOKEN, not both"));
        }
        let has_password = options.password || password.is_some();
        let takes_tokens = options.external_authentication || token.is_some();
        let mut extras = options.extra_header.clone();
        let credentials = encode_pairs(options.extra_credential.iter().map(|(k, v)| (k, v)));
        extras.extend(credentials.map(|list| ("X-Trino-Extra-Credential".to_owned(), list)));
        let is_secret = |(name, _): &(String, _)| SECRET_HEADERS.contains(&&*name.to_lowercase());
        if !hosts.is_secure() && (has_password || takes_tokens || extras.iter().any(is_secret)) {
            return Err(ErrorKind::PermissionDenied.because(format!(
                "A password, token or credential is sent only over TLS, and {} is not an https \
                 address. Use https, or leave the secret out (it may be in TRINO_PASSWORD or \
                 TRINO_ACCESS_TOKEN)",
                origin_of(&hosts.server)
            )));
        }

        let is_known = takes_tokens || !has_password && options.tls.keystore_path.is_some();
        let of_system = || variable("USER").or(variable("USERNAME")).unwrap_or("joinlab".into());
        let user = options.user.clone().or_else(|| (!is_known).then(of_system));
        let authorization = match (&user, token) {
            (_, Some(token)) => Some(format!("Bearer {}", token.trim())),
            (Some(user), None) if has_password => {
                let password = password.map_or_else(ask_for_password, Ok)?;
                Some(format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}"))))
            }
            _ => None,
        };
        let handlers = &options.external_authentication_redirect_handler;
        Ok(Self {
            user,
            authorization: Mutex::new(authorization),
            extras,
            takes_tokens,
            handlers: options.external_authentication.then(|| handlers.clone()),
            timeout: options.external_authentication_timeout,
        })
    }

    /// What only a host that the user has named may see.
    pub fn secrets(&self) -> Headers {
        let authorization = self.authorization.lock().expect("nothing panics with it").clone();
        let authorization = authorization.map(|value| ("Authorization".to_owned(), value));
        self.extras.iter().cloned().chain(authorization).collect()
    }

    /// Takes up the offer of a token that a 401 makes, and says whether there was one to take up.
    ///
    /// The offer names a page where the user logs in, unless an old token is only being renewed,
    /// and an address where the server hands the token over once that is done.
    pub fn accept_challenge(&self, http: &Http, refusal: &Reply) -> Result<bool> {
        let page = challenge_field(refusal, "x_redirect_server");
        let may_accept = if page.is_some() { self.handlers.is_some() } else { self.takes_tokens };
        let Some(url) = challenge_field(refusal, "x_token_server").filter(|_| may_accept) else {
            return Ok(false);
        };
        let mut url = http.follow(url)?;
        if let (Some(page), Some(handlers)) = (page, &self.handlers) {
            (http.say)(&format!("To log in, open {page}"));
            if handlers.iter().any(|handler| *handler != RedirectHandler::SystemOut) {
                // Without a browser, the user has the address.
                drop(webbrowser::open(page));
            }
        }
        let failed = |cause| ErrorKind::PermissionDenied.because(format!("Cannot log in: {cause}"));
        let started = Instant::now();
        while started.elapsed() < self.timeout {
            let reply = http.fetch_as_is(Method::GET, &url, &Headers::new(), "")?;
            // The parser's error is left out, since it could quote the token.
            let poll = serde_json::from_slice(reply.body()).unwrap_or_default();
            match poll {
                TokenPoll { token: Some(token), .. } => {
                    http.delete(&url, &Headers::new());
                    *self.authorization.lock().expect("nothing panics with it") =
                        Some(format!("Bearer {token}"));
                    return Ok(true);
                }
                TokenPoll { error: Some(error), .. } => return Err(failed(error)),
                TokenPoll { next_uri: Some(next), .. } => url = http.follow(&next)?,
                TokenPoll { .. } => return Err(http.nonsense("it has no token")),
            }
            http.pause(POLL_PAUSE)?;
        }
        Err(failed(format!("nobody did so in the browser within {:?}", self.timeout)))
    }

    /// What to try after this refusal.
    pub fn advice(&self, refusal: &Reply) -> &'static str {
        if self.handlers.is_none() && challenge_field(refusal, "x_redirect_server").is_some() {
            return "It offers a login through the browser: give --external-authentication";
        }
        "Check --user, and --password (TRINO_PASSWORD) or --access-token (TRINO_ACCESS_TOKEN)"
    }
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct TokenPoll {
    token: Option<String>,
    error: Option<String>,
    next_uri: Option<String>,
}

/// A value from `WWW-Authenticate: Bearer name="value", ...`.
fn challenge_field<'a>(reply: &'a Reply, name: &str) -> Option<&'a str> {
    reply.headers().get_all("WWW-Authenticate").iter().find_map(|challenge| {
        challenge.to_str().ok()?.split_once(&format!("{name}=\""))?.1.split('"').next()
    })
}

fn ask_for_password() -> Result<String> {
    rpassword::prompt_password("Password: ").map_err(|error| {
        ErrorKind::InvalidArguments.because(format!(
            "Cannot ask for the password at a terminal ({error}). Set TRINO_PASSWORD"
        ))
    })
}
