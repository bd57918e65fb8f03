//! COMPARE and the report on the simulated cluster.

use std::ops::ControlFlow;

use super::{Measurement, Variants};
use crate::backend::Sink;
use crate::batch::Batch;
use crate::cluster::{Detail, Failure, Metrics, Run};
use crate::error::{ErrorKind, Result};
use crate::explain::memory_error;
use crate::plan::Plan;
use crate::properties::{Declaration, JoinDistributionType, Properties};
use crate::report;
use crate::session::Session;
use crate::session::queries::BoundQuery;
use crate::sql::{Query, Sweep};

/// One run of the query.
struct Trial {
    properties: Properties,
    plan: Plan,
    metrics: Metrics,
    rows: u64,
    failure: Option<Failure>,
}

impl Session {
    pub(in crate::session) fn compare(
        &mut self,
        sweep: Option<Sweep>,
        query: &Query,
        sink: &mut dyn Sink,
    ) -> Result<()> {
        let variants =
            Variants::new(&self.properties, sweep.as_ref(), |properties, name, expr| {
                let declared = self.declaration(name)?;
                let value = self.property_value(declared, expr)?;
                properties.set(declared.name, &value.to_text(&declared.ty))?;
                Ok((value, declared.ty.clone()))
            })?;
        let mut swept = None;
        if let Some((name, values)) = variants.sweep() {
            let declared = Declaration::named(&name)?;
            declared.notice().inspect(|text| sink.notice(text));
            swept = Some((declared.name, values));
        }
        let bound = self.bind_and_remember(query)?;
        if let Some(last) = self.last_query.as_mut().filter(|last| last.text == query.text) {
            last.sweep = swept;
        }
        variants.compare(sink, |properties, distribution| {
            Ok(self.measure(&self.trial(&bound, properties, distribution)?))
        })
    }

    pub(in crate::session) fn report_last_query(&self) -> Result<String> {
        let Some(last) = &self.last_query else {
            return Err(ErrorKind::GenericUserError.because("Run a query that reads a table first"));
        };
        let bound = self.bind_again(last)?;
        let settings = match &last.sweep {
            Some((name, values)) => self.swept_properties(name, values)?,
            None => vec![self.properties.clone()],
        };
        let mut trials = Vec::new();
        for properties in &settings {
            for distribution in JoinDistributionType::COMPARED {
                trials.push(self.trial(&bound, properties, distribution)?);
            }
        }
        let runs = trials.iter().map(|trial| {
            let (explainer, metrics) =
                (self.explainer(&trial.plan, &trial.properties), &trial.metrics);
            let failure =
                trial.failure.as_ref().map(|it| self.error_of(it, &bound, explainer, metrics));
            report::ReportedRun { explainer, metrics, failure }
        });
        Ok(report::page(&last.text, last.sweep.as_ref(), &runs.collect::<Vec<_>>()))
    }

    /// The session's properties with each of these values in turn.
    fn swept_properties(&self, name: &str, values: &[String]) -> Result<Vec<Properties>> {
        let with = |value: &String| {
            let mut properties = self.properties.clone();
            properties.set(name, value).map(|()| properties)
        };
        values.iter().map(with).collect()
    }

    /// A failure of the query is a result. Only the user's Ctrl-C ends the comparison.
    fn trial(
        &self,
        bound: &BoundQuery,
        properties: &Properties,
        distribution: JoinDistributionType,
    ) -> Result<Trial> {
        let properties = Properties { join_distribution_type: distribution, ..properties.clone() };
        let plan = self.optimize(bound.clone(), &properties)?;
        let mut rows = 0;
        let mut count = |batch: Batch| {
            rows += batch.rows as u64;
            Ok(ControlFlow::Continue(()))
        };
        self.control.set_progress(0, 0);
        match self.run_plan(&plan, &properties, Detail::Ledgers, &mut count) {
            Run { failure: Some(Failure::Other(error)), .. }
                if error.kind == ErrorKind::UserCanceled =>
            {
                Err(error)
            }
            Run { metrics, failure } => Ok(Trial { properties, plan, metrics, rows, failure }),
        }
    }

    fn measure(&self, trial: &Trial) -> Measurement {
        let Trial { properties, plan, metrics, rows, failure } = trial;
        let explainer = self.explainer(plan, properties);
        Measurement {
            joins: explainer.joins(),
            failure: failure.as_ref().map(|failure| match failure {
                Failure::Memory(failure) => memory_error(failure).name().to_owned(),
                Failure::Other(error) => error.name().to_owned(),
            }),
            rows: failure.is_none().then_some(*rows),
            network_bytes: Some(metrics.network_bytes()),
            peak_worker_bytes: Some(metrics.peak_worker_memory()),
            total_memory_bytes: Some(metrics.peak_total_memory),
            skew: explainer.skew(metrics).filter(|_| failure.is_none()),
            wall: Some(metrics.wall),
            peak_with_buffers_bytes: Some(metrics.peak_worker_memory_with_buffers()),
        }
    }
}
