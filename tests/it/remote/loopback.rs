//! A small HTTP server that answers as a test tells it to, and remembers what it was asked.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, LazyLock, Mutex};
use std::thread;

use rcgen::{Certificate, CertifiedKey, KeyPair};
use rustls::server::WebPkiClientVerifier;
use rustls::{RootCertStore, ServerConfig, ServerConnection, StreamOwned};
use tempfile::NamedTempFile;

static IDENTITY: LazyLock<CertifiedKey<KeyPair>> =
    LazyLock::new(|| rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap());

/// A file with the certificate that the server presents over TLS.
pub fn certificate_file() -> NamedTempFile {
    file_with(IDENTITY.cert.pem())
}

pub fn file_with(contents: impl AsRef<[u8]>) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, contents).unwrap();
    file
}

/// The server's side of TLS. With `clients`, it wants a certificate that this authority has signed.
pub fn presenting(certificate: &Certificate, key: &KeyPair, clients: Option<&Certificate>) -> Tls {
    #[allow(deprecated, reason = "only one provider is built in, so the default is clear")]
    let config = match clients {
        None => ServerConfig::builder().with_no_client_auth(),
        Some(authority) => {
            let mut roots = RootCertStore::empty();
            roots.add(authority.der().clone()).unwrap();
            let verifier = WebPkiClientVerifier::builder(roots.into()).build().unwrap();
            ServerConfig::builder().with_client_cert_verifier(verifier)
        }
    };
    let key = key.serialize_der().try_into().unwrap();
    Some(Arc::new(config.with_single_cert(vec![certificate.der().clone()], key).unwrap()))
}

/// `None` for plain HTTP.
pub type Tls = Option<Arc<ServerConfig>>;

/// Stands for the server's own address in a reply.
pub const HERE: &str = "{here}";

#[derive(Clone, Debug)]
pub struct Request {
    /// Such as `GET /v1/query/1`.
    pub line: String,
    /// By lower-case name.
    pub headers: BTreeMap<String, String>,
    pub body: String,
}

impl Request {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", String::as_str)
    }
}

#[derive(Clone)]
pub enum Reply {
    /// A status, header lines and a body.
    Http(u16, Vec<String>, String),
    /// Promises more than this body, and closes the connection.
    CutShort(String),
    /// These bytes, as a body in gzip.
    Packed(Vec<u8>),
    /// Closes the connection without a word.
    HangUp,
    /// Keeps the connection open and says nothing.
    Silence,
}

pub struct Loopback {
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Loopback {
    /// Gives these replies in order, and the last of them ever after.
    pub fn replying(replies: impl Into<Vec<Reply>>) -> Self {
        Self::start(None, in_order(replies.into()))
    }

    pub fn replying_over_tls(replies: impl Into<Vec<Reply>>) -> Self {
        Self::replying_with(presenting(&IDENTITY.cert, &IDENTITY.signing_key, None), replies)
    }

    pub fn replying_with(tls: Tls, replies: impl Into<Vec<Reply>>) -> Self {
        Self::start(tls, in_order(replies.into()))
    }

    pub fn start(tls: Tls, mut answer: impl FnMut(&Request) -> Reply + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!(
            "{}://{}",
            if tls.is_some() { "https" } else { "http" },
            listener.local_addr().unwrap()
        );
        let server = Self { url: url.clone(), requests: Arc::default() };
        let requests = Arc::clone(&server.requests);
        thread::spawn(move || {
            let mut silent = Vec::new();
            for socket in listener.incoming().flatten() {
                let mut stream: Box<dyn Stream> = match tls.clone() {
                    Some(tls) => {
                        Box::new(StreamOwned::new(ServerConnection::new(tls).unwrap(), socket))
                    }
                    None => Box::new(socket),
                };
                let Ok(request) = read_request(&mut stream) else { continue };
                let reply = answer(&request);
                requests.lock().unwrap().push(request);
                let text = |body: String| body.replace(HERE, &url).into_bytes();
                let (status, headers, body, missing) = match reply {
                    Reply::Http(status, headers, body) => (status, headers, text(body), 0),
                    Reply::CutShort(body) => (200, Vec::new(), text(body), 100),
                    Reply::Packed(body) => (200, vec!["Content-Encoding: gzip".into()], body, 0),
                    Reply::HangUp => continue,
                    Reply::Silence => {
                        silent.push(stream);
                        continue;
                    }
                };
                let headers: String = headers.iter().map(|line| format!("{line}\r\n")).collect();
                let length = body.len() + missing;
                let head = format!(
                    "HTTP/1.1 {status} -\r\nConnection: close\r\nContent-Length: {length}\r\n{headers}\r\n"
                );
                let bytes = [text(head), body].concat();
                // The client may have hung up, as after Ctrl-C.
                drop(stream.write_all(&bytes).and_then(|()| stream.flush()));
            }
        });
        server
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    /// This header of each request.
    pub fn sent(&self, name: &str) -> Vec<String> {
        self.requests().iter().map(|request| request.header(name).to_owned()).collect()
    }

    pub fn address(&self) -> &str {
        self.url.split_once("://").unwrap().1
    }

    pub fn lines(&self) -> Vec<String> {
        self.requests().into_iter().map(|request| request.line).collect()
    }
}

trait Stream: Read + Write {}
impl<T: Read + Write> Stream for T {}

fn in_order(mut replies: Vec<Reply>) -> impl FnMut(&Request) -> Reply {
    move |_| if replies.len() > 1 { replies.remove(0) } else { replies[0].clone() }
}

fn read_request(stream: &mut dyn Stream) -> io::Result<Request> {
    let mut reader = BufReader::new(stream);
    let lines =
        reader.by_ref().lines().take_while(|line| !line.as_ref().is_ok_and(String::is_empty));
    let head: Vec<String> = lines.collect::<io::Result<_>>()?;
    let line = head.first().ok_or(io::ErrorKind::UnexpectedEof)?.trim_end_matches(" HTTP/1.1");
    let headers = head[1..].iter().filter_map(|line| line.split_once(": "));
    let headers = headers.map(|(name, value)| (name.to_lowercase(), value.to_owned())).collect();
    let mut request = Request { line: line.to_owned(), headers, body: String::new() };
    let length = request.header("content-length").parse().unwrap_or(0);
    reader.take(length).read_to_string(&mut request.body)?;
    Ok(request)
}
