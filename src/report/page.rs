//! Lays the page out: the verdict, the plan that would run, the sweep if there is one, and the
//! distributions side by side.

use itertools::Itertools;

use super::flows::{self, Flows};
use super::markup::{Element, tag};
use super::run::ReportedRun;
use super::sweep::{self, SweptValue};
use super::tree::PlanTable;
use super::{lead, memory};
use crate::findings::Assessment;
use crate::profile::Basis;
use crate::properties::JoinDistributionType;
use crate::say;
use crate::speech::{Reader, word};
use crate::units::{count_workers, format_bytes, format_seconds};

/// A longer query is folded away, so that it does not push the plan down the page.
const MOST_UNFOLDED_LINES: usize = 6;

const HEAD: &str = concat!(
    "<meta charset=\"utf-8\">\n",
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n",
    "<meta http-equiv=\"Content-Security-Policy\" \
     content=\"default-src 'none'; style-src 'unsafe-inline'\">\n",
    "<style>\n",
    include_str!("style.css"),
    "</style>\n",
);

/// What a page is about.
pub struct Subject<'a> {
    pub sql: &'a str,
    /// The property that was swept, and its values.
    pub swept: Option<&'a (&'a str, Vec<String>)>,
    /// The session's own setting, under which the query would run.
    pub own: JoinDistributionType,
}

/// `runs` has a run for each distribution, and that again for each value of the swept property.
pub fn page(subject: &Subject, runs: &[ReportedRun]) -> String {
    let would_run = runs.iter().find(|run| run.setting() == subject.own).unwrap_or(&runs[0]);
    let first_value =
        subject.swept.map(|(property, values)| say!(" and {property} = {}", property, values[0]));
    let basis = say!(
        "{} with join_distribution_type = {}{}.",
        match would_run.profile().basis {
            Basis::Measured => word("Measured on the simulated cluster"),
            Basis::Estimated => word("Forecast from statistics"),
        },
        subject.own,
        first_value.unwrap_or_default()
    );
    let mut parts = vec![
        lead::verdict(would_run, &basis),
        query(subject.sql),
        lead::plan(would_run, word("The plan that would run")),
    ];
    match subject.swept {
        None => parts.push(
            tag("div")
                .child(tag("h2").text(word("The distributions side by side")))
                .child(comparison(runs)),
        ),
        Some((property, values)) => {
            let settings = values.iter().zip(runs.chunks(JoinDistributionType::COMPARED.len()));
            let settings = settings.map(|(value, runs)| SweptValue { value, runs }).collect_vec();
            parts.push(sweep::section(property, &settings));
            parts.extend(settings.iter().enumerate().map(|(index, SweptValue { value, runs })| {
                folded(&format!("{property} = {value}"), index == 0, comparison(runs))
            }));
        }
    }
    titled_document(parts)
}

/// The page for what a real Trino printed.
pub fn diagnosis_page(assessment: Assessment) -> String {
    let run = ReportedRun {
        verdict: assessment.verdict(),
        assessment,
        failure: None,
        join_rules: vec![],
    };
    let (profile, told) = (run.profile(), run.profile().reported.clone().unwrap_or_default());
    let verdict = lead::verdict(
        &run,
        &say!("From {}. The figures are {}.", told.source, word(&profile.basis.to_string())),
    );
    let title =
        if profile.operations.is_empty() { word("What is not known") } else { word("The plan") };
    titled_document(
        [verdict]
            .into_iter()
            .chain(told.sql.as_deref().map(query))
            .chain([lead::plan(&run, title)])
            .collect(),
    )
}

fn query(sql: &str) -> Element {
    let text = tag("pre").text(sql.trim());
    if sql.trim().lines().count() <= MOST_UNFOLDED_LINES {
        text
    } else {
        folded(word("The query"), false, text)
    }
}

fn titled_document(parts: Vec<Element>) -> String {
    document(tag("main").child(tag("h1").text(word("joinlab report"))).children(parts))
}

pub(super) fn document(main: Element) -> String {
    let (language, title) = (Reader::current().language, tag("title").text(word("joinlab report")));
    format!("<!DOCTYPE html>\n<html lang=\"{language}\">\n{HEAD}{title}\n{main}\n</html>\n")
}

fn folded(summary: &str, is_open: bool, content: Element) -> Element {
    let details = if is_open { tag("details").set("open", "") } else { tag("details") };
    details.child(tag("summary").text(summary)).child(content)
}

/// A column for each forced distribution, after one for AUTOMATIC if it planned something else.
fn comparison(runs: &[ReportedRun]) -> Element {
    let is_automatic = |run: &&ReportedRun| run.setting() == JoinDistributionType::Automatic;
    let (automatic, mut shown): (Vec<_>, Vec<_>) = runs.iter().partition(is_automatic);
    let joins = |run: &ReportedRun| run.profile().join_phrases();
    let is_chosen = |run: &ReportedRun| automatic.iter().any(|it| joins(it) == joins(run));
    if !shown.iter().any(|run| is_chosen(run)) {
        shown.splice(..0, automatic.iter().copied());
    }
    let badge = |run| (is_chosen(run) && !is_automatic(&run)).then(|| word("what AUTOMATIC plans"));
    side_by_side(&shown.into_iter().map(|run| (run, badge(run))).collect_vec())
}

/// A column for each run, with its badge, all to one scale.
pub(super) fn side_by_side(runs: &[(&ReportedRun, Option<&str>)]) -> Element {
    let shown = runs.iter().map(|(run, _)| *run).collect_vec();
    let flows = shown.iter().map(|run| Flows::of(run.profile())).collect_vec();
    let trees = shown.iter().map(|run| PlanTable::of(run.profile())).collect_vec();
    let extent = flows.iter().map(Flows::extent).max().unwrap_or(0);
    let most_sent =
        shown.iter().map(|run| flows::largest_exchange(run.profile())).fold(0.0, f64::max);
    let tallest = shown.iter().map(|run| run.profile().known_held().most).fold(0.0, f64::max);
    let most_rows = trees.iter().map(PlanTable::most_rows).fold(1.0, f64::max);

    let columns = itertools::izip!(runs, flows, trees).map(|(&(run, badge), flows, tree)| {
        let part = |name, content| tag("div").child(tag("h3").text(name)).child(content);
        let (network, memory) = match run.profile().basis {
            Basis::Measured => {
                (flows.picture(extent), memory::of_each_worker(run.profile(), tallest))
            }
            Basis::Estimated => (
                flows::exchanges(run.profile(), most_sent),
                memory::of_the_fullest(run.profile(), tallest),
            ),
        };
        let rows =
            if run.failure.is_some() { word("Rows, until the query failed") } else { word("Rows") };
        tag("article")
            .class(run.class())
            .child(heading(run, badge))
            .child(figures(run))
            .child(part(word("Network"), network))
            .child(part(word("Memory"), memory))
            .child(folded(rows, false, tree.table(most_rows)))
    });
    let note = say!(
        "On {}. Pictures side by side share one scale. The network counts what a worker sends to \
         itself, and the time is a model's.",
        count_workers(shown[shown.len() - 1].profile().settings.workers.unwrap_or(1))
    );
    tag("section")
        .child(tag("p").class("note").text(note))
        .child(tag("div").class("runs").children(columns))
}

fn heading(run: &ReportedRun, badge: Option<&str>) -> Element {
    let chosen = badge.map(|text| tag("span").class("badge").text(text));
    let joins = run.profile().join_phrases();
    let joins = if joins.is_empty() { vec![say!("The query has no join.")] } else { joins };
    let failure = run.error_name().map(|name| {
        let (verb, account) = match &run.failure {
            Some(error) => (word("Failed"), error.message().to_owned()),
            None => (word("Would fail"), run.assessment.fit_sentence()),
        };
        folded(&format!("{verb}: {name}"), false, tag("pre").text(account)).class("failure")
    });
    tag("header")
        .child(tag("h2").text(run.setting()).children(chosen))
        .child(tag("ul").children(joins.iter().map(|join| tag("li").text(join))))
        .children(failure)
}

fn figures(run: &ReportedRun) -> Element {
    let profile = run.profile();
    let skew = Some(profile.skew()).filter(|skew| skew.is_finite() && run.failure.is_none());
    let figures = [
        (word("time"), format_seconds(run.seconds())),
        (word("network"), format_bytes(profile.network_bytes())),
        (word("worker memory"), format_bytes(profile.known_held().most)),
        (word("total memory"), format_bytes(profile.known_held().total)),
        (word("skew"), skew.map_or("–".to_owned(), |skew| format!("{skew:.2}×"))),
    ];
    tag("dl").class("figures").children(
        figures.map(|(name, figure)| {
            tag("div").child(tag("dt").text(name)).child(tag("dd").text(figure))
        }),
    )
}
