//! The session, which in Trino's protocol the client keeps and sends with every statement.

use std::collections::BTreeMap;

use itertools::Itertools;
use ureq::http::HeaderMap;

use super::http::Headers;

#[derive(Clone, Default)]
pub struct ClientSession {
    user: String,
    /// Whom SET SESSION AUTHORIZATION has made of the user.
    acting_as: Option<String>,
    pub catalog: Option<String>,
    pub schema: Option<String>,
    path: Option<String>,
    transaction: Option<String>,
    pub properties: BTreeMap<String, String>,
    prepared: BTreeMap<String, String>,
    roles: BTreeMap<String, String>,
}

impl ClientSession {
    pub fn of_user(user: String) -> Self {
        Self { user, ..Self::default() }
    }

    /// What every request carries.
    pub fn identity(&self) -> Headers {
        let user = self.acting_as.as_ref().unwrap_or(&self.user);
        vec![("X-Trino-User", user.clone()), ("X-Trino-Original-User", self.user.clone())]
    }

    /// What the request that starts a statement carries.
    pub fn headers(&self) -> Headers {
        let list = |entries: &BTreeMap<String, String>| {
            let mut pairs = entries.iter().map(|(k, v)| format!("{}={}", encode(k), encode(v)));
            (!entries.is_empty()).then(|| pairs.join(","))
        };
        let fixed = [
            ("Content-Type", "text/plain; charset=utf-8"),
            ("X-Trino-Source", "joinlab"),
            // The simulation's zone, so that a script gives the same answers on both.
            ("X-Trino-Time-Zone", "UTC"),
            ("X-Trino-Client-Capabilities", "PATH,PARAMETRIC_DATETIME,SESSION_AUTHORIZATION"),
            ("X-Trino-Transaction-Id", self.transaction.as_deref().unwrap_or("NONE")),
        ];
        let optional = [
            ("X-Trino-Catalog", self.catalog.clone()),
            ("X-Trino-Schema", self.schema.clone()),
            ("X-Trino-Path", self.path.clone()),
            ("X-Trino-Session", list(&self.properties)),
            ("X-Trino-Prepared-Statement", list(&self.prepared)),
            ("X-Trino-Role", list(&self.roles)),
        ];
        let mut headers = self.identity();
        headers.extend(fixed.map(|(name, value)| (name, value.to_owned())));
        headers.extend(optional.into_iter().filter_map(|(name, value)| Some((name, value?))));
        headers
    }

    /// Makes the changes that a reply asks for.
    pub fn follow(&mut self, headers: &HeaderMap) {
        for (name, value) in headers {
            let pairs = form_urlencoded::parse(value.as_bytes()).into_owned();
            let text = Some(String::from_utf8_lossy(value.as_bytes()).into_owned());
            match name.as_str().strip_prefix("x-trino-").unwrap_or_default() {
                "set-catalog" => self.catalog = text,
                "set-schema" => self.schema = text,
                "set-path" => self.path = text,
                "set-session" => self.properties.extend(pairs),
                "clear-session" => pairs.for_each(|(key, _)| drop(self.properties.remove(&key))),
                "added-prepare" => self.prepared.extend(pairs),
                "deallocated-prepare" => {
                    pairs.for_each(|(key, _)| drop(self.prepared.remove(&key)))
                }
                "set-role" => self.roles.extend(pairs),
                "started-transaction-id" => self.transaction = text,
                "clear-transaction-id" => self.transaction = None,
                "set-authorization-user" => self.acting_as = text,
                "reset-authorization-user" => self.acting_as = None,
                _ => {}
            }
        }
    }
}

fn encode(text: &str) -> String {
    form_urlencoded::byte_serialize(text.as_bytes()).collect()
}
