//! A failed run as an error. A broken memory limit is diagnosed, which plans the query again.

use itertools::Itertools;

use super::Session;
use super::queries::BoundQuery;
use crate::cluster::{Failure, Metrics};
use crate::error::{Error, Result};
use crate::explain::{Change, Explainer};
use crate::plan::{Operator, Plan, Scan, TableName};
use crate::properties::Properties;

impl Session {
    /// `failed` is the plan that was made of `bound`, and `metrics` are its run's.
    pub(super) fn error_of(
        &self,
        failure: &Failure,
        bound: &BoundQuery,
        failed: Explainer<'_>,
        metrics: &Metrics,
    ) -> Error {
        match failure {
            Failure::Other(error) => error.clone(),
            Failure::Memory(failure) => {
                let replan = |changes: &[Change]| self.plan_after(changes, bound.clone(), failed);
                failed.diagnose(failure, metrics, &self.control, &replan)
            }
        }
    }

    /// Makes the changes in copies of the session's properties and catalog.
    fn plan_after(
        &self,
        changes: &[Change],
        mut bound: BoundQuery,
        failed: Explainer<'_>,
    ) -> Result<(Plan, Properties)> {
        let (mut properties, mut catalog) = (failed.properties.clone(), self.catalog.clone());
        for change in changes {
            match change {
                Change::Set(name, literal) => properties.set(name, literal.trim_matches('\''))?,
                Change::Reset(name) => properties.reset(name)?,
                Change::Analyze(name) => {
                    // Other columns cannot change the plan, and would take longer to read.
                    catalog.analyze(name, Some(&columns_read(failed.plan, name)), &self.control)?;
                    let table = catalog.table(name)?;
                    bound.plan = bound.plan.map_nodes(&mut |node| match &node.operator {
                        Operator::Scan(scan) if scan.table == table => {
                            node.with_operator(Operator::Scan(Scan {
                                table: table.clone(),
                                ..scan.clone()
                            }))
                        }
                        _ => node,
                    });
                }
            }
        }
        Ok((self.optimize(bound, &properties)?, properties))
    }
}

fn columns_read(plan: &Plan, table: &TableName) -> Vec<String> {
    let scans = plan.nodes().filter_map(|node| match &node.operator {
        Operator::Scan(scan) if scan.table.name == *table => Some(scan),
        _ => None,
    });
    let names = scans.flat_map(|scan| {
        let filtered = scan.absorbed.iter().map(|filter| filter.column);
        let positions = scan.columns.iter().map(|(_, position)| *position).chain(filtered);
        positions.map(|position| scan.table.columns[position].name.clone())
    });
    names.unique().collect()
}
