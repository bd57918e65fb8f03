//! Assessing a plan. Cures are tried by planning the query again, on copies of the session's state.

use itertools::Itertools;

use super::Session;
use super::queries::BoundQuery;
use super::trial::{MOST_TRIED_ROWS, demand, is_long};
use crate::cluster::{Failure, MemoryFailure, Metrics};
use crate::error::{Error, ErrorKind, Result};
use crate::explain::{Explainer, memory_error, note_narrowed_joins};
use crate::findings::{Assessment, Change, Trial};
use crate::plan::{Expr, Operator, Plan, Scan, TableName};
use crate::profile::{Fit, Profile};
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
            // Ctrl-C ends the trials, and leaves the error as Trino gives it.
            Failure::Memory(failure) => {
                match self.assess_failure(failure, bound, failed, metrics) {
                    Ok(needs) => failed.diagnosed(failure, &needs),
                    Err(_) => memory_error(failure),
                }
            }
        }
    }

    /// What a plan that broke a memory limit would have held, with cures that were run.
    pub(super) fn assess_failure(
        &self,
        failure: &MemoryFailure,
        bound: &BoundQuery,
        failed: Explainer<'_>,
        metrics: &Metrics,
    ) -> Result<Assessment> {
        let run = |explainer: Explainer<'_>| match is_long(failed.plan, metrics) {
            true => Ok(None),
            false => demand(explainer, &self.control).map(Some),
        };
        // The host's own guard may stop the second run sooner than the limit did the first.
        let mut profile = match run(failed)?.filter(|it| matches!(it.fit(), Fit::Breaks(_))) {
            Some(profile) => profile,
            None => {
                let mut reached = failed.measured(metrics)?;
                (reached.memory.is_whole, reached.was_cut_short) = (false, true);
                reached
            }
        };
        profile.memory.holder = failed.plan.nodes().position(|node| node.id == failure.node);
        Assessment::with_trials(profile, &|changes| self.try_out(changes, bound, failed, run))
    }

    /// The plan's forecast, with cures that were forecast too.
    pub(super) fn assess_forecast(
        &self,
        bound: &BoundQuery,
        planned: Explainer<'_>,
    ) -> Result<Assessment> {
        let forecast = |explainer: Explainer<'_>| explainer.forecast().map(Some);
        let mut profile = planned.forecast()?;
        note_narrowed_joins(&mut profile, &bound.plan);
        Assessment::with_trials(profile, &|changes| self.try_out(changes, bound, planned, forecast))
    }

    /// `profile` gives nothing for a plan that would take too long to try.
    fn try_out(
        &self,
        changes: &[Change],
        bound: &BoundQuery,
        before: Explainer<'_>,
        profile: impl Fn(Explainer<'_>) -> Result<Option<Profile>>,
    ) -> Result<Trial> {
        let is_analyzed = |name: &TableName| {
            changes.iter().any(|it| matches!(it, Change::Analyze(it) if it == name))
        };
        let mut analyzed = before.plan.tables().filter(|table| is_analyzed(&table.name));
        if analyzed.any(|table| table.approximate_rows() > Some(MOST_TRIED_ROWS)) {
            return Ok(Trial::NotMade);
        }
        // The filter is tried at every scan of the table, and only one of them is the join's.
        let is_read_twice =
            |name: &TableName| bound.plan.tables().filter(|table| table.name == *name).count() > 1;
        if changes.iter().any(|it| matches!(it, Change::DropNulls(name, _) if is_read_twice(name)))
        {
            return Ok(Trial::Useless);
        }
        let (plan, properties) = match self.plan_after(changes, bound.clone(), before) {
            Ok(planned) => planned,
            Err(error) if error.kind == ErrorKind::UserCanceled => return Err(error),
            Err(_) => return Ok(Trial::Useless),
        };
        let after = self.explainer(&plan, &properties);
        let cluster = |it: Explainer<'_>| (it.properties.worker_count, it.properties.spill_enabled);
        let is_edited = changes.iter().any(|it| matches!(it, Change::DropNulls(..)));
        if !is_edited && after.joins() == before.joins() && cluster(after) == cluster(before) {
            return Ok(Trial::Useless);
        }
        Ok(profile(after)?.map_or(Trial::NotMade, |profile| Trial::Made(profile.into())))
    }

    fn plan_after(
        &self,
        changes: &[Change],
        mut bound: BoundQuery,
        before: Explainer<'_>,
    ) -> Result<(Plan, Properties)> {
        let (mut properties, mut catalog) = (before.properties.clone(), self.catalog.clone());
        for change in changes {
            match change {
                Change::Set(name, literal) => properties.set(name, literal.trim_matches('\''))?,
                Change::Reset(name) => properties.reset(name)?,
                Change::Analyze(name) => {
                    // Other columns cannot change the plan, and would take longer to read.
                    catalog.analyze(name, Some(&columns_read(before.plan, name)), &self.control)?;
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
                Change::DropNulls(table, column) => {
                    bound.plan = bound.plan.map_nodes(&mut |node| match &node.operator {
                        Operator::Scan(scan) if scan.table.name == *table => {
                            let read = scan
                                .columns
                                .iter()
                                .filter(|(_, at)| scan.table.columns[*at].name == *column);
                            let tests =
                                read.map(|(symbol, _)| !Expr::IsNull(Expr::from(symbol).into()));
                            node.clone().filter(Expr::all(tests))
                        }
                        _ => node,
                    });
                }
            }
        }
        Ok((self.optimize(bound, &properties)?, properties))
    }
}

pub(super) fn columns_read(plan: &Plan, table: &TableName) -> Vec<String> {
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
