//! EXPLAIN WHY: a verdict, and then the optimizer's record of each join, in plain words.

mod alternatives;
mod json;
mod outcome;
mod reasons;
mod sides;

use itertools::Itertools;

use super::Explainer;
use super::joins::JoinView;
use super::sql_text::SqlWriter;
use super::verdict::{assessment_json, write_findings, write_lines};
use crate::cost::{Cost, Estimator};
use crate::findings::{Assessment, Finding, FindingKind};
use crate::layout::{LabelledText, clip};
use crate::plan::{Decision, Plan};
use crate::say;
use crate::speech::{Reader, word};
use sides::SideName;

/// What EXPLAIN WHY says of one join.
struct JoinExplanation<'a> {
    explainer: Explainer<'a>,
    /// Estimates plans as they stood before their exchanges were added.
    estimator: &'a Estimator<'a>,
    sql: &'a SqlWriter,
    join: &'a JoinView<'a>,
    decision: &'a Decision,
    assessment: &'a Assessment,
    /// The join's position in the assessment's profile, and its number.
    position: usize,
    number: usize,
    probe: SideName,
    build: SideName,
}

impl Explainer<'_> {
    /// `assessment` is of this plan's forecast.
    pub fn why(self, assessment: &Assessment) -> String {
        let mut verdict = LabelledText::default();
        verdict.line(word("Verdict, from statistics alone"));
        write_lines(&assessment.verdict(), &mut verdict);
        write_findings(
            assessment.findings.iter().filter(|it| assessment.join_of(it).is_none()),
            &mut verdict,
        );
        let count = assessment.profile.joins().len();
        let joins = self.explain_joins(assessment, |join| (join.text(count), join.shows_costs()));
        let Cost { cpu, memory, network } = Cost::WEIGHTS;
        let last = match count {
            0 => {
                Some(say!("The plan has no join, so there was no side or distribution to choose."))
            }
            _ => joins.iter().any(|(_, shows_costs)| *shows_costs).then(|| {
                say!(
                    "Rows and sizes are estimates. \
                     Cost = {cpu} × cpu + {memory} × memory + {network} × network, all in bytes.",
                    cpu,
                    memory,
                    network
                )
            }),
        };
        let last = last.map(|text| textwrap::fill(&text, Reader::current().width));
        let joins = joins.into_iter().map(|(text, _)| text);
        [verdict.finish()].into_iter().chain(joins).chain(last).join("\n\n")
    }

    pub fn why_as_json(self, assessment: &Assessment) -> String {
        let mut json = assessment_json(assessment);
        for (number, record) in self.explain_joins(assessment, |join| (join.number, join.json())) {
            if let Some((join, record)) =
                json["joins"][number - 1].as_object_mut().zip(record.as_object())
            {
                join.extend(record.clone());
            }
        }
        format!("{json:#}")
    }

    /// What decided each join, by the join's number.
    pub fn join_rules(self, assessment: &Assessment) -> Vec<(usize, String)> {
        self.explain_joins(assessment, |join| {
            (join.number, join.rule().into_iter().chain(join.notice()).join(" "))
        })
    }

    /// Joins are numbered from the bottom, so that each comes after those that feed it.
    fn explain_joins<T>(
        self,
        assessment: &Assessment,
        say: impl Fn(&JoinExplanation) -> T,
    ) -> Vec<T> {
        let (estimator, sql) = (&Estimator::new(self.properties), &SqlWriter::new(self.plan));
        let joins = joins_from_below(self.plan);
        let placed = itertools::izip!(1.., &joins, assessment.profile.joins());
        let said = placed.filter_map(|(number, join, (position, _))| {
            let decision = join.decision?;
            let [probe, build] = SideName::both(join, decision, &joins);
            let explainer = self;
            Some(say(&JoinExplanation {
                explainer,
                estimator,
                sql,
                join,
                decision,
                assessment,
                position,
                number,
                probe,
                build,
            }))
        });
        said.collect()
    }
}

fn joins_from_below(plan: &Plan) -> Vec<JoinView<'_>> {
    plan.inputs.iter().flat_map(joins_from_below).chain(JoinView::of(plan)).collect()
}

impl JoinExplanation<'_> {
    fn text(&self, count: usize) -> String {
        let (join, number, mut text) = (self.join, self.number, LabelledText::default());
        text.line(&say!(
            "Join {number} of {count}: {}, {}",
            number,
            count,
            join.name,
            join.distribution
        ));
        let facts = self.assessment.profile[self.position].join();
        let condition = facts.and_then(|it| it.condition.as_ref()).map(|it| clip(it, 240));
        text.field(
            word("On"),
            [condition.as_deref().unwrap_or(word("no condition: every row meets every row"))],
        );
        let [probe, build] = self.side_lines();
        text.verbatim("Probe", [probe]);
        text.verbatim("Build", [build]);
        text.field(word("Output"), [self.output()]);
        text.field(word("Network"), [self.network()]);
        text.field(word("Filter"), [self.dynamic_filter()]);
        text.field(word("Statistics"), self.statistics());
        text.field(word("Partitions"), self.partitions());
        text.field(word("Unknown"), self.unknowns());
        // What is unknown or stale has just been told, as the optimizer saw it when it chose.
        let is_own = |it: &&Finding| {
            self.assessment.join_of(it) == Some(self.position)
                && !matches!(it.kind, FindingKind::Unknown | FindingKind::Stale)
        };
        write_findings(self.assessment.findings.iter().filter(is_own), &mut text);
        text.field(word("Rule"), self.rule());
        text.field(word("Notice"), self.notice());
        text.field(word("Order"), self.order());
        text.verbatim(word("Candidates"), self.candidates());
        text.field(word("Flips"), self.flips());
        text.finish()
    }
}
