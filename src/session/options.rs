//! How a front end starts a session.

use std::sync::Arc;

use super::Session;
use crate::backend::Sink;
use crate::catalog::Catalog;
use crate::control::Control;
use crate::error::Result;
use crate::properties::Declaration;

pub struct SessionOptions {
    /// The TPC-H scale of the tables in `memory.default`.
    pub scale: f64,
    pub catalog: Option<String>,
    pub schema: Option<String>,
    /// Names and unquoted values.
    pub properties: Vec<(String, String)>,
    /// Whether ANALYZE says that the last query would now be planned in another way.
    pub notices_new_plans: bool,
}

impl SessionOptions {
    /// `sink` is told of the properties that have no effect here.
    pub fn open(self, control: Arc<Control>, sink: &mut dyn Sink) -> Result<Session> {
        let mut session = Session::of(Catalog::new(self.scale)?, control);
        session.notices_new_plans = self.notices_new_plans;
        let namespace = &mut session.namespace;
        if let Some(catalog) = self.catalog {
            namespace.catalog = catalog.to_lowercase();
        }
        match self.schema {
            Some(schema) => namespace.schema = schema.to_lowercase(),
            None if namespace.catalog == "tpch" => namespace.schema = "tiny".to_owned(),
            None => {}
        }
        for (name, value) in &self.properties {
            session.properties.set(name, value)?;
            Declaration::named(name)?.notice().inspect(|text| sink.notice(text));
        }
        Ok(session)
    }
}
