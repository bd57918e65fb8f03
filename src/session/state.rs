//! What a session holds from one statement to the next.

use std::fmt;
use std::sync::Arc;

use super::queries::LastQuery;
use super::view_depths::ViewDepths;
use crate::binder;
use crate::catalog::{Catalog, Namespace};
use crate::control::Control;
use crate::error::{Error, Result};
use crate::host::Host;
use crate::plan::TableName;
use crate::properties::Properties;
use crate::sql::Name;

/// A simulated cluster with its tables, their statistics and the session properties.
///
/// It starts in `memory.default`, which holds the eight TPC-H tables without statistics. No row is
/// generated until a query needs it.
///
/// ```
/// let mut session = joinlab::Session::new();
/// session.execute("SET SESSION join_distribution_type = 'BROADCAST'")?;
/// let output = session.execute("SELECT count(*) FROM nation JOIN region USING (regionkey)")?;
/// assert_eq!(output.rows().next(), Some(vec![Some("25".to_owned())]));
/// # Ok::<(), joinlab::Error>(())
/// ```
pub struct Session {
    pub(super) catalog: Catalog,
    pub(super) namespace: Namespace,
    pub(super) properties: Properties,
    pub(super) control: Arc<Control>,
    /// Whether ANALYZE says that the last query would now be planned in another way.
    pub(super) notices_new_plans: bool,
    pub(super) last_query: Option<LastQuery>,
    /// What DIAGNOSE read, unless a query has come since. The report is then about that.
    pub(super) last_diagnosed: Option<String>,
    pub(super) view_depths: ViewDepths,
    /// What a lesson will go on with, after the student has tried settings of their own.
    pub(super) kept_settings: Option<(Namespace, Properties)>,
}

#[cfg(not(target_family = "wasm"))]
impl Session {
    /// A session whose `memory.default` tables are at TPC-H scale 1.
    pub fn new() -> Self {
        Self::with_scale(1.0).expect("1 is a valid scale")
    }

    /// A session whose `memory.default` tables are at this TPC-H scale.
    ///
    /// # Errors
    ///
    /// Fails for a scale at which the tables cannot be generated.
    pub fn with_scale(scale: f64) -> Result<Self, Error> {
        Ok(Self::of(Catalog::new(scale)?, Arc::new(Control::native())))
    }
}

impl Session {
    /// Like `with_scale`, with the host's clock, files and threads in place of the system's.
    ///
    /// # Errors
    ///
    /// Fails for a scale at which the tables cannot be generated.
    pub fn with_host(scale: f64, host: impl Host) -> Result<Self, Error> {
        Ok(Self::of(Catalog::new(scale)?, Arc::new(Control::new(host))))
    }

    pub(super) fn of(catalog: Catalog, control: Arc<Control>) -> Self {
        Self {
            catalog,
            namespace: Namespace::default(),
            properties: Properties::default(),
            control,
            notices_new_plans: false,
            last_query: None,
            last_diagnosed: None,
            view_depths: ViewDepths::default(),
            kept_settings: None,
        }
    }

    /// A session that starts as this one is now. Tables are shared, and neither sees the other's changes.
    #[doc(hidden)]
    pub fn fork(&self) -> Self {
        Self {
            namespace: self.namespace.clone(),
            properties: self.properties.clone(),
            view_depths: self.view_depths.clone(),
            ..Self::of(self.catalog.clone(), Arc::clone(&self.control))
        }
    }

    pub(crate) fn control(&self) -> &Control {
        &self.control
    }

    pub(super) fn binder(&self) -> binder::Context<'_> {
        let Self { catalog, namespace, control, .. } = self;
        binder::Context { catalog, namespace, control, now: control.now() }
    }

    pub(super) fn table_name(&self, name: &Name) -> Result<TableName> {
        self.namespace.qualify(&name.parts).map_err(|error| error.at(name.position))
    }
}

#[cfg(not(target_family = "wasm"))]
impl Default for Session {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Session")
            .field("namespace", &self.namespace)
            .field("properties", &self.properties.written)
            .finish_non_exhaustive()
    }
}
