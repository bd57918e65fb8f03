//! The runs that a report or a live picture is drawn from.

use itertools::Itertools;

use super::simulated::Outcome;
use crate::cluster::{Failure, Run};
use crate::error::{ErrorKind, Result};
use crate::findings::{Assessment, Change, Trial};
use crate::profile::Basis;
use crate::properties::{JoinDistributionType, Properties};
use crate::report::{self, ReportedRun, Subject};
use crate::session::Session;
use crate::session::queries::BoundQuery;
use crate::sql::{Statement, parse_statement};

/// The query under the session's own settings. It is run if it reads at most this many rows, and
/// else forecast. Nothing, if it reads no table.
pub fn picture_of(
    session: &mut Session,
    query: &str,
    most_rows: u64,
) -> Result<Option<ReportedRun>> {
    session.on_threads(session.view_depths.depth_of(query), |session| {
        let Statement::Query(query) = parse_statement(query)? else { return Ok(None) };
        session.under(&query.session, &mut crate::backend::Collected::default(), |session, _| {
            let bound = BoundQuery::new(query.tree()?, session.binder())?;
            let rows: u64 = bound.plan.tables().filter_map(|it| it.approximate_rows()).sum();
            let is_run = rows <= most_rows && session.table_without_rows(&bound)?.is_none();
            let basis = if is_run { Basis::Measured } else { Basis::Estimated };
            let (properties, reads) = (&session.properties, bound.plan.tables().next().is_some());
            let run = || {
                session.reported_run(&bound, properties, properties.join_distribution_type, basis)
            };
            reads.then(run).transpose()
        })
    })
}

impl Session {
    pub(in crate::session) fn report_last_query(&self) -> Result<String> {
        let Some(last) = &self.last_query else {
            return Err(ErrorKind::GenericUserError.because("Run a query that reads a table first"));
        };
        let bound = self.bind_again(last)?;
        let basis =
            if self.table_without_rows(&bound)?.is_some() { Basis::Estimated } else { last.basis };
        let settings = match &last.sweep {
            Some((name, values)) => self.swept_properties(name, values)?,
            None => vec![self.properties.clone()],
        };
        let own = self.properties.join_distribution_type;
        let mut runs = Vec::new();
        for (properties, distribution) in
            settings.iter().cartesian_product(JoinDistributionType::COMPARED)
        {
            runs.push(self.reported_run(&bound, properties, distribution, basis)?);
        }
        if basis == Basis::Measured {
            advise_the_faster(&mut runs[..JoinDistributionType::COMPARED.len()], own)?;
        }
        Ok(report::page(&Subject { sql: &last.text, swept: last.sweep.as_ref(), own }, &runs))
    }

    /// The session's properties with each of these values in turn.
    fn swept_properties(&self, name: &str, values: &[String]) -> Result<Vec<Properties>> {
        let with = |value: &String| {
            let mut properties = self.properties.clone();
            properties.set(name, value).map(|()| properties)
        };
        values.iter().map(with).collect()
    }

    fn reported_run(
        &self,
        bound: &BoundQuery,
        properties: &Properties,
        distribution: JoinDistributionType,
        basis: Basis,
    ) -> Result<ReportedRun> {
        let Outcome { properties, plan, run, mut assessment } = self.outcome(
            &self.optimizer(properties).prepare(&bound.plan)?,
            properties,
            distribution,
            basis,
        )?;
        let explainer = self.explainer(&plan, &properties);
        let (mut failure, mut verdict) = (None, None);
        match &run {
            Some(Run { failure: Some(Failure::Memory(broken)), metrics }) => {
                let needs = self.assess_failure(broken, bound, explainer, metrics)?;
                (failure, verdict) =
                    (Some(explainer.diagnosed(broken, &needs)), Some(needs.verdict()));
            }
            Some(Run { failure: Some(Failure::Other(error)), .. }) => failure = Some(error.clone()),
            None if distribution == self.properties.join_distribution_type => {
                assessment = self.assess_forecast(bound, explainer)?
            }
            Some(_) | None => {}
        }
        let verdict = verdict.unwrap_or_else(|| assessment.verdict());
        let join_rules = explainer.join_rules(&assessment);
        Ok(ReportedRun { assessment, verdict, failure, join_rules })
    }
}

/// The runs under the other distributions serve as the trials of the session's own, if it passed.
fn advise_the_faster(runs: &mut [ReportedRun], own: JoinDistributionType) -> Result<()> {
    let passed = |to| {
        runs.iter().position(|it| {
            it.failure.is_none() && it.assessment.profile.settings.distribution == Some(to)
        })
    };
    let Some(at) = passed(own) else { return Ok(()) };
    let profile = |at: usize| runs[at].assessment.profile.clone();
    let advised = Assessment::with_trials(profile(at), &|changes| {
        let [Change::Set(_, to)] = changes else { return Ok(Trial::Useless) };
        let run = to.trim_matches('\'').parse().ok().and_then(passed);
        Ok(run.map_or(Trial::Useless, |at| Trial::Made(profile(at).into())))
    })?;
    runs[at].verdict = advised.verdict();
    Ok(())
}
