//! HTTP to one server and no other: credentials, timeouts, retries and Ctrl-C.

use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use joinlab::Error;
use joinlab::frontend::{Control, ErrorKind, Result};
use ureq::Agent;
use ureq::http::{Method, Request, Response, StatusCode, Uri};
use ureq::tls::{PemItem, RootCerts, TlsConfig, parse_pem};

const LARGEST_REPLY: u64 = 256 << 20;
const CANCEL_CHECK: Duration = Duration::from_millis(20);

/// Cancelling is a courtesy, since a server drops a query that nobody polls.
const CANCEL_TIMEOUT: Duration = Duration::from_secs(2);

/// Each retry waits this much longer than the one before.
const BACKOFF: Duration = Duration::from_millis(100);

/// How often a GET is repeated after a broken connection. The server repeats its last page.
const RECONNECTIONS: u32 = 3;

pub type Headers = Vec<(&'static str, String)>;
pub type Reply = Response<Vec<u8>>;

pub enum Credentials {
    None,
    Password { user: String, password: String },
    Token(String),
}

pub struct Http {
    agent: Agent,
    /// Such as `https://trino.example.com:443`.
    origin: String,
    authorization: Option<String>,
    timeout: Duration,
    pub control: Arc<Control>,
}

impl Http {
    pub fn new(
        server: &Uri,
        credentials: Credentials,
        truststore: Option<&Path>,
        timeout: Duration,
        control: Arc<Control>,
    ) -> Result<Self> {
        let origin = origin_of(server).ok_or_else(|| {
            ErrorKind::InvalidArguments.because(
                "Expected a URL such as http://localhost:8080, with no user or password in it",
            )
        })?;
        let authorization = match credentials {
            Credentials::None => None,
            Credentials::Password { user, password } => {
                Some(format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}"))))
            }
            Credentials::Token(token) => Some(format!("Bearer {}", token.trim())),
        };
        if authorization.is_some() && !origin.starts_with("https:") {
            return Err(ErrorKind::PermissionDenied.because(format!(
                "A password or token is sent only over TLS, and {origin} is not an https address. \
                 Use https, or unset TRINO_PASSWORD and TRINO_ACCESS_TOKEN"
            )));
        }
        #[allow(deprecated, reason = "it lacks post-quantum key exchange, but builds in seconds")]
        let cryptography = rustls::crypto::ring::default_provider();
        let tls = TlsConfig::builder()
            .unversioned_rustls_crypto_provider(Arc::new(cryptography))
            .root_certs(truststore.map_or(Ok(RootCerts::WebPki), read_certificates)?);
        let config = Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .proxy(None)
            .timeout_global(Some(timeout))
            .user_agent(concat!("joinlab/", env!("CARGO_PKG_VERSION")))
            .tls_config(tls.build());
        Ok(Self { agent: config.build().into(), origin, authorization, timeout, control })
    }

    pub fn url(&self, path: &str) -> String {
        format!("{}{path}", self.origin)
    }

    /// Sends a request, again for as long as the server asks for that, and expects 200.
    pub fn fetch(&self, method: Method, url: &str, headers: &Headers, body: &str) -> Result<Reply> {
        let request = self.request(method, url, headers, body)?;
        let started = Instant::now();
        let (mut backoff, mut reconnections) = (Duration::ZERO, 0);
        loop {
            backoff += BACKOFF;
            let (failure, pause) = match self.send(request.clone())? {
                Ok(reply) => match reply.status().as_u16() {
                    200 => return Ok(reply),
                    429 => (self.refusal(&reply), retry_after(&reply).max(backoff)),
                    502..=504 => (self.refusal(&reply), backoff),
                    _ => return Err(self.refusal(&reply)),
                },
                // A POST may have arrived, and a statement must not run twice.
                Err(cause) if request.method() != Method::GET || reconnections == RECONNECTIONS => {
                    return Err(self.unreachable(&cause));
                }
                Err(cause) => {
                    reconnections += 1;
                    (self.unreachable(&cause), backoff)
                }
            };
            let resume = started.elapsed().saturating_add(pause);
            if resume > self.timeout {
                return Err(failure);
            }
            while started.elapsed() < resume {
                self.control.check()?;
                thread::sleep(CANCEL_CHECK);
            }
        }
    }

    pub fn cancel(&self, url: &str, headers: &Headers) {
        if let Ok(request) = self.request(Method::DELETE, url, headers, "") {
            let request = self.agent.configure_request(request.map(drop));
            drop(self.agent.run(request.timeout_global(Some(CANCEL_TIMEOUT)).build()));
        }
    }

    pub fn nonsense(&self, detail: impl std::fmt::Display) -> Error {
        ErrorKind::GenericInternalError
            .because(format!("The reply from {} is not Trino's protocol: {detail}", self.origin))
    }

    fn request(
        &self,
        method: Method,
        url: &str,
        headers: &Headers,
        body: &str,
    ) -> Result<Request<String>> {
        let origin = url.parse().ok().as_ref().and_then(origin_of);
        if origin.as_ref() != Some(&self.origin) {
            return Err(ErrorKind::PermissionDenied.because(format!(
                "The server sent us on to {}, but joinlab talks only to the server named, {}",
                origin.as_deref().unwrap_or("an address that cannot be read"),
                self.origin
            )));
        }
        let authorization = self.authorization.iter().map(|value| ("Authorization", value));
        let headers = headers.iter().map(|(name, value)| (*name, value)).chain(authorization);
        let mut request = Request::builder().method(method).uri(url);
        for (name, value) in headers {
            if value.contains(|c: char| c.is_control() || !c.is_ascii()) {
                let message = format!("The {name} header can hold only printable ASCII");
                return Err(ErrorKind::InvalidArguments.because(message));
            }
            request = request.header(name, value);
        }
        request.body(body.to_owned()).map_err(|error| self.nonsense(error))
    }

    /// Waits on another thread, because nothing interrupts a blocking read and Ctrl-C must.
    fn send(&self, request: Request<String>) -> Result<Result<Reply, ureq::Error>> {
        self.control.check()?;
        let agent = self.agent.clone();
        let exchange = move || {
            let has_body = request.method() == Method::POST;
            let reply = if has_body { agent.run(request) } else { agent.run(request.map(drop)) };
            let (head, body) = reply?.into_parts();
            let body = body.into_with_config().limit(LARGEST_REPLY).read_to_vec()?;
            Ok(Response::from_parts(head, body))
        };
        let (sender, receiver) = mpsc::channel();
        if let Err(cause) = thread::Builder::new().spawn(move || drop(sender.send(exchange()))) {
            let message = format!("Cannot start a thread to wait for the server: {cause}");
            return Err(ErrorKind::ExceededHostMemoryLimit.because(message));
        }
        loop {
            match receiver.recv_timeout(CANCEL_CHECK) {
                Ok(outcome) => return Ok(outcome),
                Err(RecvTimeoutError::Timeout) => self.control.check()?,
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(self.nonsense("it cannot be read"));
                }
            }
        }
    }

    fn unreachable(&self, cause: &ureq::Error) -> Error {
        let origin = &self.origin;
        ErrorKind::RemoteHostGone.because(match cause {
            ureq::Error::Timeout(_) => format!(
                "The server at {origin} did not answer within {:?} (--client-request-timeout)",
                self.timeout
            ),
            ureq::Error::Io(cause) => format!("The connection to {origin} failed: {cause}"),
            cause => format!("The connection to {origin} failed: {cause}"),
        })
    }

    fn refusal(&self, reply: &Reply) -> Error {
        let (kind, hint) = match reply.status() {
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => (
                ErrorKind::PermissionDenied,
                ". Check --user, and TRINO_PASSWORD or TRINO_ACCESS_TOKEN",
            ),
            status if status.is_redirection() => (
                ErrorKind::RemoteHostGone,
                ". joinlab follows no redirect: give --server the final address",
            ),
            _ => (ErrorKind::RemoteHostGone, ""),
        };
        let said = excerpt(reply.body());
        let said = if said.is_empty() { said } else { format!(": {said}") };
        kind.because(format!(
            "The server at {} answered {}{said}{hint}",
            self.origin,
            reply.status()
        ))
    }
}

/// The start of a body, on one line that is safe to print.
pub fn excerpt(body: &[u8]) -> String {
    let text = String::from_utf8_lossy(&body[..body.len().min(160)]).replace(char::is_control, " ");
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The scheme, host and port, in one spelling.
fn origin_of(uri: &Uri) -> Option<String> {
    let scheme = uri.scheme_str()?;
    let default_port = match scheme {
        "http" => 80,
        "https" => 443,
        _ => return None,
    };
    let authority = uri.authority().filter(|authority| !authority.as_str().contains('@'))?;
    let host = Some(authority.host()).filter(|host| !host.is_empty())?;
    let port = if authority.as_str() == host { default_port } else { authority.port_u16()? };
    Some(format!("{scheme}://{}:{port}", host.to_lowercase()))
}

fn retry_after(reply: &Reply) -> Duration {
    let seconds =
        reply.headers().get("Retry-After").and_then(|value| value.to_str().ok()?.parse().ok());
    Duration::from_secs(seconds.unwrap_or(0))
}

fn read_certificates(path: &Path) -> Result<RootCerts> {
    let unreadable = |cause: String| {
        ErrorKind::InvalidArguments
            .because(format!("Cannot use {} as a truststore: {cause}", path.display()))
    };
    let pem = std::fs::read(path).map_err(|error| unreadable(error.to_string()))?;
    let certificates: Vec<_> = parse_pem(&pem)
        .filter_map(|item| match item {
            Ok(PemItem::Certificate(certificate)) => Some(certificate),
            _ => None,
        })
        .collect();
    if certificates.is_empty() {
        return Err(unreadable("it holds no certificate in PEM form".to_owned()));
    }
    Ok(RootCerts::new_with_certs(&certificates))
}
