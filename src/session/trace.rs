//! The optimizer's work on a query, pass by pass.

use super::Session;
use super::queries::BoundQuery;
use crate::error::Result;
use crate::explain::sketch;
use crate::optimizer::Optimizer;

impl Session {
    /// The binder's plan, and then each pass's name with the plan that it leaves. This is for
    /// joinlab's own tests, and no promise is made about it.
    #[doc(hidden)]
    pub fn trace(&mut self, query: &str) -> Result<Vec<(&'static str, String)>> {
        self.on_threads(self.view_depths.depth_of(query), |session| {
            let BoundQuery { plan } = BoundQuery::parse(query, session.binder())?;
            let optimizer =
                Optimizer { properties: &session.properties, control: &session.control };
            let passes = optimizer.trace(&plan)?;
            let plans = [("bind", plan)].into_iter().chain(passes);
            Ok(plans.map(|(pass, plan)| (pass, sketch(&plan))).collect())
        })
    }
}
