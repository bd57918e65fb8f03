//! TLS: whom to trust, and which certificate to show.
//!
//! ureq's own TLS cannot be told to trust one self-signed certificate, so it is given rustls as a
//! layer of its connections instead.

use std::io::{Read, Write};
use std::path::Path;
use std::sync::{Arc, OnceLock};

use joinlab::Error;
use joinlab::frontend::{ErrorKind, Result};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{
    CertificateError, ClientConfig, ClientConnection, DigitallySignedStruct, RootCertStore,
    SignatureScheme, StreamOwned,
};
use ureq::unversioned::transport::{
    Buffers, ConnectionDetails, Connector, LazyBuffers, NextTimeout, Transport, TransportAdapter,
};

use super::options::{TlsOptions, Verification};

#[derive(Debug)]
pub struct TlsConnector(Arc<ClientConfig>);

impl TlsConnector {
    pub fn new(options: &TlsOptions) -> Result<Self> {
        #[allow(deprecated, reason = "it lacks post-quantum key exchange, but builds in seconds")]
        let cryptography = rustls::crypto::ring::default_provider();
        let truststore = options.truststore_path.as_deref();
        let name = options.hostname_in_certificate.clone().map(ServerName::try_from).transpose();
        let verifier = Verifier {
            verification: if options.insecure {
                Verification::None
            } else {
                options.ssl_verification
            },
            name: name.map_err(|error| {
                ErrorKind::InvalidArguments.because(format!("hostnameInCertificate: {error}"))
            })?,
            truststore: truststore.map(|path| read_certificates(path, "truststore")).transpose()?,
            trusts_public_authorities: truststore.is_none() && !options.use_system_truststore,
            trusted: OnceLock::new(),
            algorithms: cryptography.signature_verification_algorithms,
        };
        let config = ClientConfig::builder_with_provider(Arc::new(cryptography))
            .with_safe_default_protocol_versions()
            .expect("ring has the usual versions of TLS")
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier));
        let Some(path) = &options.keystore_path else {
            return Ok(Self(Arc::new(config.with_no_client_auth())));
        };
        let certificates = read_certificates(path, "keystore")?;
        let key = PrivateKeyDer::from_pem_file(path).map_err(|_| {
            unusable(path, "keystore", "it holds no key, or an encrypted one, which joinlab lacks")
        })?;
        let config = config.with_client_auth_cert(certificates, key);
        Ok(Self(Arc::new(config.map_err(|error| unusable(path, "keystore", error))?)))
    }
}

fn read_certificates(path: &Path, store: &str) -> Result<Vec<CertificateDer<'static>>> {
    let pem = std::fs::read(path).map_err(|error| unusable(path, store, error))?;
    let pem = pem.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&pem);
    let certificates: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(pem).collect();
    certificates.ok().filter(|certificates| !certificates.is_empty()).ok_or_else(|| {
        let cause = "it holds no certificate in PEM form, and joinlab lacks JKS and PKCS12. \
                     `keytool -list -rfc` and `openssl pkcs12 -nodes` print those as PEM";
        unusable(path, store, cause)
    })
}

fn unusable(path: &Path, store: &str, cause: impl std::fmt::Display) -> Error {
    ErrorKind::InvalidArguments
        .because(format!("Cannot use {} as a {store}: {cause}", path.display()))
}

#[derive(Debug)]
struct Verifier {
    verification: Verification,
    /// What the certificate must name, if not the host.
    name: Option<ServerName<'static>>,
    /// `None` for the system's.
    truststore: Option<Vec<CertificateDer<'static>>>,
    trusts_public_authorities: bool,
    /// Filled at the first handshake, since reading the system's store takes a while.
    trusted: OnceLock<(Vec<CertificateDer<'static>>, RootCertStore)>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl Verifier {
    fn load_trusted(&self) -> (Vec<CertificateDer<'static>>, RootCertStore) {
        let system = || rustls_native_certs::load_native_certs().certs;
        let certificates = self.truststore.clone().unwrap_or_else(system);
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(certificates.iter().cloned());
        if self.trusts_public_authorities {
            roots.extend(webpki_roots::TLS_SERVER_ROOTS.iter().cloned());
        }
        (certificates, roots)
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        host: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        use CertificateError::{Other, UnknownIssuer};
        if self.verification == Verification::None {
            return Ok(ServerCertVerified::assertion());
        }
        let (trusted, roots) = self.trusted.get_or_init(|| self.load_trusted());
        let is_itself_trusted = trusted.contains(certificate);
        let parsed = ParsedCertificate::try_from(certificate)?;
        let algorithms = self.algorithms.all;
        match verify_server_cert_signed_by_trust_anchor(&parsed, roots, chain, now, algorithms) {
            // It needs no issuer then, and may call itself an authority, as `openssl req -x509`
            // makes it do. Its dates are checked before either.
            Err(rustls::Error::InvalidCertificate(Other(_) | UnknownIssuer))
                if is_itself_trusted => {}
            signed => signed?,
        }
        let name = self.name.as_ref().unwrap_or(host);
        let is_named_the_old_way = is_itself_trusted && has_common_name(certificate, name);
        if self.verification == Verification::Full && !is_named_the_old_way {
            verify_server_name(&parsed, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

/// Whether the subject says `CN=host`. rustls reads only the alternative names, of which
/// `openssl req -x509` writes none unless it is asked to.
fn has_common_name(certificate: &CertificateDer<'_>, host: &ServerName<'_>) -> bool {
    /// The object identifier 2.5.4.3. The text's type and its length follow it, a byte each.
    const COMMON_NAME: [u8; 5] = [0x06, 0x03, 0x55, 0x04, 0x03];
    let mut store = RootCertStore::empty();
    store.add_parsable_certificates([certificate.clone()]);
    let host = host.to_str();
    let mut fields = store.roots.iter().flat_map(|root| root.subject.windows(7 + host.len()));
    fields.any(|field| {
        field.starts_with(&COMMON_NAME)
            && usize::from(field[6]) == host.len()
            && field[7..].eq_ignore_ascii_case(host.as_bytes())
    })
}

impl<In: Transport> Connector<In> for TlsConnector {
    type Out = Box<dyn Transport>;

    fn connect(
        &self,
        details: &ConnectionDetails,
        plain: Option<In>,
    ) -> Result<Option<Self::Out>, ureq::Error> {
        let Some(plain) = plain else { return Ok(None) };
        if !details.needs_tls() {
            return Ok(Some(Box::new(plain)));
        }
        let host = details.uri.host().unwrap_or_default().trim_matches(['[', ']']);
        let host = ServerName::try_from(host.to_owned())
            .map_err(|_| ureq::Error::Tls("no certificate can name this host"))?;
        let connection =
            ClientConnection::new(Arc::clone(&self.0), host).map_err(std::io::Error::other)?;
        let socket = TransportAdapter::new(plain, Arc::clone(&details.current_time));
        let sizes = details.config;
        let buffers = LazyBuffers::new(sizes.input_buffer_size(), sizes.output_buffer_size());
        Ok(Some(Box::new(Encrypted { stream: StreamOwned::new(connection, socket), buffers })))
    }
}

/// A connection that shakes hands when it is first written to.
struct Encrypted<In: Transport> {
    stream: StreamOwned<ClientConnection, TransportAdapter<In>>,
    buffers: LazyBuffers,
}

impl<In: Transport> std::fmt::Debug for Encrypted<In> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.stream.conn.fmt(f)
    }
}

impl<In: Transport> Transport for Encrypted<In> {
    fn buffers(&mut self) -> &mut dyn Buffers {
        &mut self.buffers
    }

    fn transmit_output(&mut self, length: usize, timeout: NextTimeout) -> Result<(), ureq::Error> {
        self.stream.sock.set_timeout(timeout);
        Ok(self.stream.write_all(&self.buffers.output()[..length])?)
    }

    fn await_input(&mut self, timeout: NextTimeout) -> Result<bool, ureq::Error> {
        self.stream.sock.set_timeout(timeout);
        let length = self.stream.read(self.buffers.input_append_buf())?;
        self.buffers.input_appended(length);
        Ok(length > 0)
    }

    fn is_open(&mut self) -> bool {
        self.stream.sock.get_mut().is_open()
    }

    fn is_tls(&self) -> bool {
        true
    }
}
