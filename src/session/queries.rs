//! Planning, running and explaining a query.

use std::ops::ControlFlow;

use sqlparser::ast;

use super::{Measurement, Session};
use crate::backend::{Figures, Sink};
use crate::batch::Batch;
use crate::binder::{self, bind_named_query, bind_query};
use crate::catalog::Namespace;
use crate::cluster::{Cluster, Detail, Metrics, Run};
use crate::error::Result;
use crate::explain::{Explainer, Format, narrowed_join_notices, note_narrowed_joins};
use crate::findings::Assessment;
use crate::optimizer::Optimizer;
use crate::plan::{Column, Operator, Plan, Type, Value};
use crate::profile::Basis;
use crate::properties::Properties;
use crate::say;
use crate::sql::{ExplainForm, ExplainFormat, Query, parse_query, parser_for};
use crate::units::{count_workers, format_bytes};

/// The query that a report, and the notice of a changed plan, are about.
#[derive(Clone)]
pub(super) struct LastQuery {
    /// Kept as text: a deep syntax tree could not be dropped on an ordinary stack.
    pub text: String,
    pub namespace: Namespace,
    /// The property and the values that COMPARE swept.
    pub sweep: Option<(&'static str, Vec<String>)>,
    /// Whether its report is to run it, or only to forecast it.
    pub basis: Basis,
}

/// A plan that has names and types, and is not optimized yet.
#[derive(Clone)]
pub(super) struct BoundQuery {
    pub plan: Plan,
}

impl BoundQuery {
    pub fn new(query: &ast::Query, cx: binder::Context<'_>) -> Result<Self> {
        Ok(Self { plan: bind_query(query, cx)? })
    }

    /// For a table or a view, whose columns must all have names.
    pub fn named(query: &ast::Query, cx: binder::Context<'_>) -> Result<Self> {
        Ok(Self { plan: bind_named_query(query, cx)? })
    }

    pub fn parse(text: &str, cx: binder::Context<'_>) -> Result<Self> {
        Self::new(&*parse_query(&mut parser_for(text)?)?, cx)
    }

    pub fn columns(&self) -> Vec<Column> {
        let Operator::Output { names, symbols } = &self.plan.operator else {
            unreachable!("the root of a bound plan is an Output")
        };
        let columns = names.iter().zip(symbols);
        columns
            .map(|(name, symbol)| Column { name: name.clone(), ty: symbol.ty().clone() })
            .collect()
    }
}

pub(super) type BatchSink<'a> = &'a mut dyn FnMut(Batch) -> Result<ControlFlow<()>>;

impl Session {
    pub(super) fn query(&mut self, query: &Query, sink: &mut dyn Sink) -> Result<()> {
        let bound = self.bind_and_remember(query)?;
        sink.begin(bound.columns().into());
        let detail = if sink.wants_measuring() { Detail::Full } else { Detail::Ledgers };
        let (plan, metrics) =
            self.run_in_detail(bound.clone(), detail, &mut |batch| sink.rows(batch))?;
        narrowed_join_notices(&bound.plan).iter().for_each(|notice| sink.notice(notice));
        if sink.wants_measuring() {
            self.assess_run(&bound, &plan, &metrics, sink)?;
        }
        let figures = Figures::of(&metrics, &self.properties);
        sink.summary(&summary(&figures));
        sink.figures(figures);
        Ok(())
    }

    pub(super) fn explain(
        &mut self,
        form: ExplainForm,
        query: &Query,
        sink: &mut dyn Sink,
    ) -> Result<()> {
        let bound = self.bind_and_remember(query)?;
        let properties = &self.properties;
        let text = match form {
            ExplainForm::Validate => {
                let column = Column { name: "Valid".to_owned(), ty: Type::Boolean };
                return sink.table(vec![column].into(), &[vec![Value::Boolean(true)]]);
            }
            ExplainForm::Distributed(format) => {
                let plan = self.optimize(bound, properties)?;
                self.explainer(&plan, properties).distributed(format.into())?
            }
            ExplainForm::Logical(format) => {
                sink.notice(
                    "Trino 481 has withdrawn EXPLAIN (TYPE LOGICAL): it warns, and prints the \
                     distributed plan in its place.",
                );
                let plan = self.optimize(bound, properties)?;
                self.explainer(&plan, properties).logical(format.into())
            }
            ExplainForm::Io => {
                let plan = self.optimize(bound, properties)?;
                let written =
                    query.write.as_ref().map(|it| self.table_name(it.table())).transpose()?;
                self.explainer(&plan, properties).inputs_and_output(written.as_ref())
            }
            ExplainForm::Analyze | ExplainForm::AnalyzeVerbose => {
                let discard = &mut |_| Ok(ControlFlow::Continue(()));
                let (plan, metrics) = self.run_in_detail(bound.clone(), Detail::Full, discard)?;
                sink.figures(Figures::of(&metrics, properties));
                let assessment = self.assess_run(&bound, &plan, &metrics, sink)?;
                let explainer = self.explainer(&plan, properties);
                let mut text = explainer.analyzed(&metrics, &assessment)?;
                if form == ExplainForm::AnalyzeVerbose {
                    text += &explainer.by_worker(&metrics)?;
                }
                text
            }
            ExplainForm::Why | ExplainForm::WhyAsJson => {
                self.explain_why(&bound, form == ExplainForm::WhyAsJson)?.1
            }
        };
        sink.plan_text(text)
    }

    /// Binds a query, and takes it for the last one if it reads a table.
    pub(super) fn bind_and_remember(&mut self, query: &Query) -> Result<BoundQuery> {
        if let Some(write) = &query.write {
            (self.last_query, self.last_diagnosed) = (None, None);
            return self.bind_write(write);
        }
        let bound = BoundQuery::new(query.tree()?, self.binder())?;
        if bound.plan.tables().next().is_some() {
            let (text, namespace) = (query.text.clone(), self.namespace.clone());
            self.last_diagnosed = None;
            self.last_query =
                Some(LastQuery { text, namespace, sweep: None, basis: Basis::Measured });
        }
        Ok(bound)
    }

    pub(super) fn bind_again(&self, last: &LastQuery) -> Result<BoundQuery> {
        BoundQuery::parse(
            &last.text,
            binder::Context { namespace: &last.namespace, ..self.binder() },
        )
    }

    pub(super) fn optimize(&self, bound: BoundQuery, properties: &Properties) -> Result<Plan> {
        self.optimizer(properties).optimize(&bound.plan)
    }

    /// The plan, and what EXPLAIN WHY says of it.
    pub(super) fn explain_why(&self, bound: &BoundQuery, as_json: bool) -> Result<(Plan, String)> {
        let plan = self.optimizer(&self.properties).optimize_with_flip_points(&bound.plan)?;
        let explainer = self.explainer(&plan, &self.properties);
        let assessment = self.assess_forecast(bound, explainer)?;
        let text =
            if as_json { explainer.why_as_json(&assessment) } else { explainer.why(&assessment) };
        Ok((plan, text))
    }

    /// Assesses a run that was made in full detail, and gives its figures to `sink`.
    fn assess_run(
        &self,
        bound: &BoundQuery,
        plan: &Plan,
        metrics: &Metrics,
        sink: &mut dyn Sink,
    ) -> Result<Assessment> {
        let mut profile = self.explainer(plan, &self.properties).measured(metrics)?;
        note_narrowed_joins(&mut profile, &bound.plan);
        let assessment = Assessment::new(profile);
        sink.measured(Measurement::of(&assessment).named(self.properties.join_distribution_type));
        Ok(assessment)
    }

    pub(super) fn optimizer<'a>(&'a self, properties: &'a Properties) -> Optimizer<'a> {
        Optimizer { properties, control: &self.control }
    }

    pub(super) fn explainer<'a>(
        &'a self,
        plan: &'a Plan,
        properties: &'a Properties,
    ) -> Explainer<'a> {
        Explainer { plan, properties }
    }

    /// Optimizes and runs under the session's own properties.
    pub(super) fn run_bound(&self, bound: BoundQuery, sink: BatchSink<'_>) -> Result<Metrics> {
        self.run_in_detail(bound, Detail::Ledgers, sink).map(|(_, metrics)| metrics)
    }

    fn run_in_detail(
        &self,
        bound: BoundQuery,
        detail: Detail,
        sink: BatchSink<'_>,
    ) -> Result<(Plan, Metrics)> {
        let plan = self.optimize(bound.clone(), &self.properties)?;
        let Run { metrics, failure } = self.run_plan(&plan, &self.properties, detail, sink);
        let Some(failure) = failure else { return Ok((plan, metrics)) };
        Err(self.error_of(&failure, &bound, self.explainer(&plan, &self.properties), &metrics))
    }

    pub(super) fn run_plan(
        &self,
        plan: &Plan,
        properties: &Properties,
        detail: Detail,
        sink: BatchSink<'_>,
    ) -> Run {
        Cluster { properties, control: &self.control, detail, stop_when: None }.run(plan, sink)
    }
}

fn summary(figures: &Figures) -> String {
    say!(
        "Query FINISHED, {}, {}s on this computer [network {}] [memory {} on the fullest worker]",
        count_workers(figures.workers),
        format!("{:.2}", figures.wall.as_secs_f64()),
        format_bytes(figures.network_bytes as f64),
        format_bytes(figures.peak_worker_bytes as f64),
    )
}

impl From<ExplainFormat> for Format {
    fn from(format: ExplainFormat) -> Self {
        match format {
            ExplainFormat::Text => Self::Text,
            ExplainFormat::Json => Self::Json,
            ExplainFormat::Graphviz => Self::Graphviz,
        }
    }
}
