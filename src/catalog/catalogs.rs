//! CREATE CATALOG and DROP CATALOG.

use std::sync::Arc;

use itertools::Itertools;

use super::directory::Catalog;
use super::system::SYSTEM;
use super::writes::unless;
use crate::connector::connectors;
use crate::error::{ErrorKind, Result};

impl Catalog {
    pub fn create_catalog(
        &mut self,
        name: &str,
        connector: &str,
        if_not_exists: bool,
    ) -> Result<()> {
        if self.connectors.contains_key(name) {
            let message = format!("Catalog '{name}' already exists");
            return unless(if_not_exists, ErrorKind::AlreadyExists, message);
        }
        let Some(connector) = connectors().into_iter().find(|it| it.name() == connector) else {
            let known = connectors().iter().map(|it| it.name()).join(", ");
            let message = format!("joinlab has no connector '{connector}'. It has: {known}");
            return Err(ErrorKind::NotSupported.because(message));
        };
        Arc::make_mut(&mut self.connectors).insert(name.to_owned(), connector);
        Ok(())
    }

    /// Its tables go with it, since nothing else holds them.
    pub fn drop_catalog(&mut self, name: &str, if_exists: bool) -> Result<()> {
        let message = "Dropping system catalog is not allowed".to_owned();
        unless(name != SYSTEM, ErrorKind::NotSupported, message)?;
        if !if_exists {
            self.connector(name)?;
        }
        Arc::make_mut(&mut self.connectors).remove(name);
        Arc::make_mut(&mut self.schemas).retain(|schema, _| schema.catalog != name);
        Ok(())
    }
}
