//! The session, which in Trino's protocol the client keeps and sends with every statement.

use std::collections::BTreeMap;

use itertools::Itertools;
use ureq::http::HeaderMap;
use url::form_urlencoded;

use super::options::ServerOptions;

pub type Headers = Vec<(String, String)>;

#[derive(Clone, Default)]
pub struct ClientSession {
    /// What the flags say of every statement, such as its source and time zone.
    fixed: Headers,
    user: Option<String>,
    /// Whom SET SESSION AUTHORIZATION has made of the user, and the roles that allowed it.
    acting_as: Option<String>,
    original_roles: Option<String>,
    pub catalog: Option<String>,
    pub schema: Option<String>,
    path: Option<String>,
    pub transaction: Option<String>,
    pub properties: BTreeMap<String, String>,
    prepared: BTreeMap<String, String>,
    roles: BTreeMap<String, String>,
}

impl ClientSession {
    pub fn new(user: Option<String>, options: &ServerOptions) -> Self {
        let estimates = encode_pairs(options.resource_estimate.iter().map(|(k, v)| (k, v)));
        let capabilities = "PATH,PARAMETRIC_DATETIME,SESSION_AUTHORIZATION";
        let mut fixed = trino_headers([
            ("Source", Some(options.source.clone())),
            ("Time-Zone", Some(options.timezone.clone())),
            ("Language", options.locale.clone()),
            ("Client-Tags", options.client_tags.clone()),
            ("Client-Info", options.client_info.clone()),
            ("Trace-Token", options.trace_token.clone()),
            ("Resource-Estimate", estimates),
            ("Client-Capabilities", Some(capabilities.to_owned())),
        ]);
        fixed.push(("Content-Type".to_owned(), "text/plain; charset=utf-8".to_owned()));
        let role = |(catalog, role): &(String, String)| match role.to_uppercase() {
            keyword if keyword == "ALL" || keyword == "NONE" => (catalog.clone(), keyword),
            _ => (catalog.clone(), format!("ROLE{{{role}}}")),
        };
        Self {
            fixed,
            user: options.session_user.clone().or(user),
            path: options.path.clone(),
            roles: options.role.iter().map(role).collect(),
            ..Self::default()
        }
    }

    /// What every request carries.
    pub fn identity(&self) -> Headers {
        let user = self.acting_as.clone().or(self.user.clone());
        trino_headers([("User", user), ("Original-User", self.user.clone())])
    }

    /// What the request that starts a statement carries.
    pub fn headers(&self) -> Headers {
        let state = trino_headers([
            ("Transaction-Id", self.transaction.clone().or(Some("NONE".to_owned()))),
            ("Catalog", self.catalog.clone()),
            ("Schema", self.schema.clone()),
            ("Path", self.path.clone()),
            ("Session", encode_pairs(&self.properties)),
            ("Prepared-Statement", encode_pairs(&self.prepared)),
            ("Role", encode_pairs(&self.roles)),
            ("Original-Roles", self.original_roles.clone()),
        ]);
        [self.identity(), self.fixed.clone(), state].concat()
    }

    /// Makes the changes that a reply asks for.
    pub fn follow(&mut self, headers: &HeaderMap) {
        // One user's roles are not another's.
        let changes_user = ["x-trino-set-authorization-user", "x-trino-reset-authorization-user"];
        if changes_user.iter().any(|name| headers.contains_key(*name)) {
            self.roles.clear();
        }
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
                "set-original-roles" => self.original_roles = text,
                "reset-authorization-user" => (self.acting_as, self.original_roles) = (None, None),
                _ => {}
            }
        }
    }
}

fn trino_headers<const N: usize>(values: [(&str, Option<String>); N]) -> Headers {
    values
        .into_iter()
        .filter_map(|(name, value)| Some((format!("X-Trino-{name}"), value?)))
        .collect()
}

/// `a=1,b=2`, or `None` for no pairs.
pub fn encode_pairs<'a>(
    pairs: impl IntoIterator<Item = (&'a String, &'a String)>,
) -> Option<String> {
    let list = pairs.into_iter().map(|(k, v)| format!("{}={}", encode(k), encode(v))).join(",");
    Some(list).filter(|list| !list.is_empty())
}

pub fn encode(text: &str) -> String {
    form_urlencoded::byte_serialize(text.as_bytes()).collect()
}
