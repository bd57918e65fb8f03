//! HTTP to the server: redirects, retries, timeouts and Ctrl-C.

use std::io::{self, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use joinlab::Error;
use joinlab::frontend::{Control, ErrorKind, Result};
use ureq::config::AutoHeaderValue;
use ureq::http::{HeaderName, Method, Request, Response};
use ureq::unversioned::resolver::DefaultResolver;
use ureq::unversioned::transport::{
    ConnectProxyConnector, Connector, SocksConnector, TcpConnector,
};
use ureq::{Agent, Proxy};
use url::Url;

use super::address::{Hosts, origin_of};
use super::headers::Headers;
use super::login::Login;
use super::options::ServerOptions;
use super::tls::TlsConnector;

const LARGEST_REPLY: u64 = 256 << 20;
const MOST_REDIRECTS: u32 = 10;
const CANCEL_CHECK: Duration = Duration::from_millis(20);

/// Cancelling is a courtesy, since a server drops a query that nobody polls.
const DELETE_TIMEOUT: Duration = Duration::from_secs(2);

/// Each retry waits this much longer than the one before, up to a second.
const BACKOFF: Duration = Duration::from_millis(100);
const LONGEST_BACKOFF: Duration = Duration::from_secs(1);

/// An address where nothing has ever answered is more likely mistyped than in an outage.
const PATIENCE_WITH_NO_SERVER: Duration = Duration::from_secs(5);

pub type Reply = Response<Vec<u8>>;

pub struct Http {
    agent: Agent,
    hosts: Hosts,
    pub login: Login,
    timeout: Duration,
    has_answered: AtomicBool,
    pub control: Arc<Control>,
    /// Tells the user what a statement is waiting for.
    pub say: fn(&str),
}

impl Http {
    pub fn new(
        server: Url,
        options: &ServerOptions,
        control: Arc<Control>,
        say: fn(&str),
    ) -> Result<Self> {
        let timeout = options.client_request_timeout;
        let compression = match options.disable_compression {
            true => AutoHeaderValue::None,
            false => AutoHeaderValue::Default,
        };
        let config = Agent::config_builder()
            .http_status_as_error(false)
            // ureq would follow them to any host, and would not send a statement again.
            .max_redirects(0)
            .proxy(proxy(options)?)
            .timeout_global(Some(timeout))
            .accept_encoding(compression)
            // The reply to PREPARE has the whole statement in a header.
            .max_response_header_size(2 << 20)
            .input_buffer_size(2 << 20)
            .output_buffer_size(2 << 20)
            .user_agent(concat!("joinlab/", env!("CARGO_PKG_VERSION")));
        let connector =
            ().chain(SocksConnector::default())
                .chain(ConnectProxyConnector::default())
                .chain(TcpConnector::default())
                .chain(TlsConnector::new(&options.tls)?);
        let agent = Agent::with_parts(config.build(), connector, DefaultResolver::default());
        let hosts = Hosts::new(server, options.follow_gateway.as_deref())?;
        let login = Login::new(options, &hosts)?;
        Ok(Self { agent, hosts, login, timeout, has_answered: false.into(), control, say })
    }

    /// A path on the server, or an address that the server has sent, if we may go there.
    pub fn follow(&self, link: &str) -> Result<Url> {
        self.follow_from(&self.hosts.server, link)
    }

    fn follow_from(&self, base: &Url, link: &str) -> Result<Url> {
        let url = base.join(link).map_err(|error| self.nonsense(format!("{error}, in a link")))?;
        self.hosts.check_reachable(&url).map(|()| url)
    }

    /// Sends a request until it is answered with 200, and logs in on the way if the server asks.
    pub fn fetch(&self, method: Method, url: &Url, headers: &Headers, body: &str) -> Result<Reply> {
        let (url, reply) = self.persist(&method, url, headers, body)?;
        if reply.status() == 401
            && self.hosts.is_named(&url)
            && self.login.accept_challenge(self, &reply)?
        {
            return self.fetch_as_is(method, &url, headers, body);
        }
        self.expect_success(&url, reply)
    }

    /// Like [`Self::fetch`], but takes a 401 for an answer.
    pub fn fetch_as_is(
        &self,
        method: Method,
        url: &Url,
        headers: &Headers,
        body: &str,
    ) -> Result<Reply> {
        let (url, reply) = self.persist(&method, url, headers, body)?;
        self.expect_success(&url, reply)
    }

    /// The first reply that is neither a redirect nor a sign of an outage, and where it came from.
    ///
    /// Any request may be repeated. The server sends its last page again, and a statement that
    /// was posted twice runs once, since a query starts only when its first page is asked for.
    fn persist(
        &self,
        method: &Method,
        url: &Url,
        headers: &Headers,
        body: &str,
    ) -> Result<(Url, Reply)> {
        let started = Instant::now();
        let (mut url, mut redirects) = (url.clone(), 0);
        let (mut backoff, mut has_told) = (Duration::ZERO, false);
        loop {
            let request = self.request(method, &url, headers, body)?;
            let (failure, pause, patience) = match self.send(request, started + self.timeout)? {
                Ok(reply) => match (reply.status().as_u16(), header(&reply, "Location")) {
                    (301..=303 | 307 | 308, Some(link)) if redirects < MOST_REDIRECTS => {
                        (url, redirects) = (self.follow_from(&url, link)?, redirects + 1);
                        continue;
                    }
                    (429 | 502..=504, _) => {
                        (self.refusal(&url, &reply), retry_after(&reply), self.timeout)
                    }
                    _ => return Ok((url, reply)),
                },
                Err(cause) => {
                    (self.unreachable(&url, &cause), Duration::ZERO, self.patience_with(&cause))
                }
            };
            backoff = LONGEST_BACKOFF.min(backoff + BACKOFF);
            let pause = pause.max(backoff);
            let resume = started.elapsed().saturating_add(pause);
            if resume > patience {
                return Err(failure);
            }
            if resume > PATIENCE_WITH_NO_SERVER && !std::mem::replace(&mut has_told, true) {
                let cause = failure.message();
                (self.say)(&format!("{cause}. Trying again for up to {patience:?}"));
            }
            self.pause(pause)?;
        }
    }

    /// For how long a request that fails in this way is worth repeating.
    fn patience_with(&self, cause: &ureq::Error) -> Duration {
        use io::ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset, UnexpectedEof};
        use ureq::Error::{ConnectProxyFailed, ConnectionFailed, Decompress, HostNotFound, Io};
        let has_answered = self.has_answered.load(Relaxed);
        let drops = [BrokenPipe, ConnectionAborted, ConnectionReset, UnexpectedEof];
        match cause {
            _ if tls_error(cause).is_some() => Duration::ZERO,
            Io(cause) | Decompress(_, cause) if drops.contains(&cause.kind()) => self.timeout,
            Io(_) | HostNotFound | ConnectionFailed | ConnectProxyFailed(_) if has_answered => {
                self.timeout
            }
            Io(_) | HostNotFound | ConnectionFailed => self.timeout.min(PATIENCE_WITH_NO_SERVER),
            _ => Duration::ZERO,
        }
    }

    /// Fails only for Ctrl-C.
    pub fn pause(&self, time: Duration) -> Result<()> {
        let started = Instant::now();
        while started.elapsed() < time {
            self.control.check()?;
            thread::sleep(CANCEL_CHECK);
        }
        Ok(())
    }

    /// Tells the server that we are done with something, even after Ctrl-C.
    pub fn delete(&self, url: &Url, headers: &Headers) {
        let mut url = Some(url.clone());
        for _ in 0..MOST_REDIRECTS {
            url = url.and_then(|url| {
                let request = self.request(&Method::DELETE, &url, headers, "").ok()?;
                let request = self.agent.configure_request(request.map(drop));
                let reply = self.agent.run(request.timeout_global(Some(DELETE_TIMEOUT)).build());
                self.follow_from(&url, header(&reply.ok()?, "Location")?).ok()
            });
        }
    }

    pub fn nonsense(&self, detail: impl std::fmt::Display) -> Error {
        let server = origin_of(&self.hosts.server);
        ErrorKind::GenericInternalError
            .because(format!("The reply from {server} is not Trino's protocol: {detail}"))
    }

    fn request(
        &self,
        method: &Method,
        url: &Url,
        headers: &Headers,
        body: &str,
    ) -> Result<Request<String>> {
        let secrets = if self.hosts.is_named(url) { self.login.secrets() } else { Headers::new() };
        let invalid = |message| Err(ErrorKind::InvalidArguments.because(message));
        let mut request = Request::builder().method(method).uri(url.as_str());
        for (name, value) in headers.iter().chain(&secrets) {
            if name.parse::<HeaderName>().is_err() {
                return invalid(format!("'{name}' cannot be the name of a header"));
            }
            if value.contains(|c: char| c.is_control() || !c.is_ascii()) {
                let hint = if name == "X-Trino-User" { ". Give --user" } else { "" };
                return invalid(format!("The {name} header can hold only printable ASCII{hint}"));
            }
            request = request.header(name, value);
        }
        request.body(body.to_owned()).map_err(|error| self.nonsense(error))
    }

    /// Waits on another thread, because nothing interrupts a blocking read and Ctrl-C must.
    fn send(
        &self,
        request: Request<String>,
        deadline: Instant,
    ) -> Result<Result<Reply, ureq::Error>> {
        self.control.check()?;
        let agent = self.agent.clone();
        let (sender, receiver) = mpsc::channel();
        let work = move || drop(sender.send(exchange(&agent, request)));
        if let Err(cause) = thread::Builder::new().spawn(work) {
            let message = format!("Cannot start a thread to wait for the server: {cause}");
            return Err(ErrorKind::ExceededHostMemoryLimit.because(message));
        }
        loop {
            match receiver.recv_timeout(CANCEL_CHECK) {
                Ok(outcome) => {
                    self.has_answered.fetch_or(outcome.is_ok(), Relaxed);
                    return Ok(outcome);
                }
                Err(RecvTimeoutError::Timeout) if Instant::now() > deadline + BACKOFF => {
                    return Ok(Err(ureq::Error::Timeout(ureq::Timeout::Global)));
                }
                Err(RecvTimeoutError::Timeout) => self.control.check()?,
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(self.nonsense("it cannot be read"));
                }
            }
        }
    }

    fn unreachable(&self, url: &Url, cause: &ureq::Error) -> Error {
        let origin = origin_of(url);
        let through = self.agent.config().proxy().map_or(String::new(), |proxy| {
            format!(" through the proxy {}:{}", proxy.host(), proxy.port())
        });
        let failed = format!("The connection to {origin}{through} failed");
        ErrorKind::RemoteHostGone.because(match (cause, tls_error(cause)) {
            (_, Some(cause @ rustls::Error::InvalidCertificate(_))) => format!(
                "{failed}: {cause}. Give the certificate, or its authority's, in \
                 --truststore-path, or add it to the system's store. --insecure skips the check"
            ),
            (_, Some(cause @ rustls::Error::InvalidMessage(_))) => {
                format!("{failed}: {cause}. That port may speak http, not https")
            }
            (ureq::Error::Timeout(_), _) => format!(
                "The server at {origin} did not answer within {:?} (--client-request-timeout)",
                self.timeout
            ),
            (ureq::Error::Protocol(cause), _) => {
                format!("{failed}: {cause}. That port may speak https, not http")
            }
            (ureq::Error::Io(cause), _) => format!("{failed}: {cause}"),
            (cause, _) => format!("{failed}: {cause}"),
        })
    }

    fn expect_success(&self, url: &Url, reply: Reply) -> Result<Reply> {
        if reply.status() == 200 { Ok(reply) } else { Err(self.refusal(url, &reply)) }
    }

    fn refusal(&self, url: &Url, reply: &Reply) -> Error {
        let (kind, hint) = match reply.status().as_u16() {
            401 | 403 if self.hosts.is_named(url) => {
                (ErrorKind::PermissionDenied, format!(". {}", self.login.advice(reply)))
            }
            401 | 403 => (ErrorKind::PermissionDenied, format!(". {}", Hosts::how_to_name(url))),
            300..=399 => (ErrorKind::RemoteHostGone, ". Its redirects lead nowhere".to_owned()),
            _ => (ErrorKind::RemoteHostGone, String::new()),
        };
        let said = excerpt(reply.body());
        let said = if said.is_empty() { said } else { format!(": {said}") };
        let (origin, status) = (origin_of(url), reply.status());
        kind.because(format!("The server at {origin} answered {status}{said}{hint}"))
    }
}

fn exchange(agent: &Agent, request: Request<String>) -> Result<Reply, ureq::Error> {
    let has_body = request.method() == Method::POST;
    let reply = if has_body { agent.run(request) } else { agent.run(request.map(drop)) };
    let (head, body) = reply?.into_parts();
    // ureq's own limit counts the bytes before they are unpacked.
    let mut bytes = Vec::new();
    if body.into_reader().take(LARGEST_REPLY).read_to_end(&mut bytes)? as u64 == LARGEST_REPLY {
        return Err(ureq::Error::BodyExceedsLimit(LARGEST_REPLY));
    }
    Ok(Response::from_parts(head, bytes))
}

/// As in the Trino CLI, only a flag sets a proxy, and variables such as `HTTP_PROXY` do not.
fn proxy(options: &ServerOptions) -> Result<Option<Proxy>> {
    let (scheme, address) = match (&options.http_proxy, &options.socks_proxy) {
        (Some(address), _) => ("http", address),
        (None, Some(address)) => ("socks5h", address),
        (None, None) => return Ok(None),
    };
    let url =
        if address.contains("://") { address.clone() } else { format!("{scheme}://{address}") };
    let proxy = Proxy::new(&url);
    proxy
        .map(Some)
        .map_err(|_| ErrorKind::InvalidArguments.because("A proxy is given as HOST:PORT"))
}

fn tls_error(cause: &ureq::Error) -> Option<&rustls::Error> {
    let ureq::Error::Io(cause) = cause else { return None };
    cause.get_ref()?.downcast_ref()
}

/// The start of a body, on one line that is safe to print.
pub fn excerpt(body: &[u8]) -> String {
    let text = String::from_utf8_lossy(&body[..body.len().min(160)]).replace(char::is_control, " ");
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn header<'a, Body>(reply: &'a Response<Body>, name: &str) -> Option<&'a str> {
    reply.headers().get(name)?.to_str().ok()
}

fn retry_after(reply: &Reply) -> Duration {
    Duration::from_secs(header(reply, "Retry-After").and_then(|it| it.parse().ok()).unwrap_or(0))
}
