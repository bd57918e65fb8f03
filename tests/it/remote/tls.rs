//! Which certificates the client trusts, and the one that it shows.

use rcgen::{
    BasicConstraints, Certificate, CertificateParams, DnType, IsCa, Issuer, KeyPair, date_time_ymd,
};

use super::loopback::{Loopback, file_with, presenting};
use super::protocol::{assert_fails, assert_succeeds, client, finish, last_page};

const HOST: &str = "127.0.0.1";

/// What `openssl req -x509 -subj /CN=common_name` makes.
fn authority(common_name: &str, names: &[&str]) -> CertificateParams {
    let mut params = plain(names);
    params.distinguished_name.push(DnType::CommonName, common_name);
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params
}

fn plain(names: &[&str]) -> CertificateParams {
    CertificateParams::new(Vec::from_iter(names.iter().map(|name| name.to_string()))).unwrap()
}

/// An authority, and a certificate for this name that it has signed, with its key.
fn signed(name: &str) -> (Certificate, Certificate, KeyPair) {
    let [authority_key, key] = [(); 2].map(|()| KeyPair::generate().unwrap());
    let params = authority("Company", &[]);
    let root = params.self_signed(&authority_key).unwrap();
    (root, plain(&[name]).signed_by(&key, &Issuer::new(params, authority_key)).unwrap(), key)
}

#[test]
fn a_self_signed_certificate_is_trusted_when_given_for_its_host_and_its_dates() {
    let mut expired = authority(HOST, &[HOST]);
    expired.not_after = date_time_ymd(2001, 1, 1);
    for (params, refusal) in [
        (authority("Trino", &[HOST]), None),
        (authority(HOST, &[]), None),
        (authority("127.0.0.11", &["elsewhere.invalid"]), Some("not valid for name")),
        (expired, Some("expired")),
    ] {
        let [key, other_key] = [(); 2].map(|()| KeyPair::generate().unwrap());
        let certificate = params.self_signed(&key).unwrap();
        let server = Loopback::replying_with(presenting(&certificate, &key, None), [last_page()]);
        let trusting = |pem: String| {
            let file = file_with(pem);
            finish(client(&server.url, "SELECT 1").arg("--truststore-path").arg(file.path()))
        };
        assert_fails(&trusting(params.self_signed(&other_key).unwrap().pem()), "certificate");
        let ran = trusting(format!("\u{feff}{}", certificate.pem().replace('\n', "\r\n")));
        match refusal {
            None => assert_eq!(ran.status, 0, "{ran:?}"),
            Some(cause) => assert_fails(&ran, cause),
        }
    }
}

#[test]
fn a_companys_authority_is_found_in_the_systems_store() {
    let (root, certificate, key) = signed(HOST);
    let server = Loopback::replying_with(presenting(&certificate, &key, None), [last_page()]);
    let command = || client(&server.url, "SELECT 1");
    let ran = finish(&mut command());
    assert_fails(&ran, "--truststore-path");
    assert!(!ran.stderr.contains("Trying again") && server.lines().is_empty(), "{ran:?}");

    let store = file_with(root.pem());
    assert_succeeds(command().env("SSL_CERT_FILE", store.path()));
    assert_succeeds(command().env("SSL_CERT_FILE", store.path()).arg("--use-system-truststore"));
    assert_succeeds(command().arg("--insecure"));
}

#[test]
fn the_url_can_loosen_the_check_of_the_name() {
    let (root, certificate, key) = signed("trino.invalid");
    let server = Loopback::replying_with(presenting(&certificate, &key, None), [last_page()]);
    let store = file_with(root.pem());
    let with = |parameters: &str| {
        let (address, store) = (server.address(), store.path().display());
        client(&format!("trino://{address}?SSL=true&SSLTrustStorePath={store}{parameters}"), "a")
    };
    assert_fails(&finish(&mut with("")), "not valid for name");
    assert_succeeds(&mut with("&SSLVerification=CA"));
    assert_succeeds(&mut with("&hostnameInCertificate=trino.invalid"));
}

#[test]
fn a_client_certificate_is_shown() {
    let (_, certificate, key) = signed(HOST);
    let (clients, own, own_key) = signed("ann");
    let tls = presenting(&certificate, &key, Some(&clients));
    let server = Loopback::replying_with(tls, [last_page()]);
    let showing = |pem: String| {
        let file = file_with(pem);
        finish(client(&server.url, "a").args(["--insecure", "--keystore-path"]).arg(file.path()))
    };
    assert_eq!(showing(own.pem() + &own_key.serialize_pem()).status, 0);
    assert_fails(&showing(own.pem()), "holds no key");
    assert_fails(&showing(own.pem() + &key.serialize_pem()), "as a keystore");
}

#[test]
fn a_java_store_is_refused_by_name() {
    let server = Loopback::replying_over_tls([last_page()]);
    let store = file_with(b"\xfe\xed\xfe\xed\0\0\0\x02");
    for flag in ["--truststore-path", "--keystore-path"] {
        assert_fails(&finish(client(&server.url, "a").arg(flag).arg(store.path())), "lacks JKS");
    }
}
