//! Lays the page out: the query, the sweep if there is one, and the distributions side by side.

use itertools::Itertools;

use super::flows::Flows;
use super::markup::{Element, tag};
use super::memory;
use super::run::ReportedRun;
use super::sweep::{self, SweptValue};
use super::tree::PlanTable;
use crate::properties::JoinDistributionType;
use crate::units::format_bytes;

const HEAD: &str = concat!(
    "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n",
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n",
    "<meta http-equiv=\"Content-Security-Policy\" \
     content=\"default-src 'none'; style-src 'unsafe-inline'\">\n",
    "<title>joinlab report</title>\n<style>\n",
    include_str!("style.css"),
    "</style>\n",
);

/// `runs` has a run for each distribution, and that again for each value of the swept property.
pub fn page(sql: &str, swept: Option<&(&str, Vec<String>)>, runs: &[ReportedRun]) -> String {
    let body =
        tag("main").child(tag("h1").text("joinlab report")).child(tag("pre").text(sql.trim()));
    let body = match swept {
        None => body.child(comparison(runs)),
        Some((property, values)) => {
            let settings = values.iter().zip(runs.chunks(JoinDistributionType::COMPARED.len()));
            let settings = settings.map(|(value, runs)| SweptValue { value, runs }).collect_vec();
            let folded = settings.iter().enumerate().map(|(index, SweptValue { value, runs })| {
                let summary = tag("summary").text(format!("{property} = {value}"));
                let details =
                    if index == 0 { tag("details").set("open", "") } else { tag("details") };
                details.child(summary).child(comparison(runs))
            });
            body.child(sweep::section(property, &settings)).children(folded)
        }
    };
    format!("{HEAD}{body}\n</html>\n")
}

/// A column for each forced distribution, and one for AUTOMATIC if it planned something else.
fn comparison(runs: &[ReportedRun]) -> Element {
    let is_automatic = |run: &&ReportedRun| run.setting() == JoinDistributionType::Automatic;
    let (automatic, mut shown): (Vec<_>, Vec<_>) = runs.iter().partition(is_automatic);
    let is_chosen = |run: &ReportedRun| automatic.iter().any(|it| is_same_plan(it, run));
    if !shown.iter().any(|run| is_chosen(run)) {
        shown.extend(&automatic);
    }
    let flows = shown.iter().map(|run| Flows::of(run)).collect_vec();
    let trees = shown.iter().map(|run| PlanTable::of(run)).collect_vec();
    let extent = flows.iter().map(Flows::extent).max().unwrap_or(0);
    let tallest = shown.iter().map(|run| run.peak_worker_bytes()).max().unwrap_or(0);
    let most_rows = trees.iter().map(PlanTable::most_rows).fold(1.0, f64::max);

    let columns = itertools::izip!(&shown, flows, trees).map(|(run, flows, tree)| {
        let part = |name, content| tag("div").child(tag("h3").text(name)).child(content);
        let rows = if run.failure.is_some() { "Rows, until the query failed" } else { "Rows" };
        tag("article")
            .class(run.class())
            .child(heading(run, is_chosen(run) && !is_automatic(run)))
            .child(figures(run))
            .child(part("Network", flows.picture(extent)))
            .child(part("Memory of each worker", memory::picture(run, tallest)))
            .child(part(rows, tree.table(most_rows)))
    });
    let workers = runs[0].metrics.workers;
    let note = format!(
        "{workers} simulated worker{}. Pictures side by side share one scale; point at a part for \
         its figure. The network counts what a worker sends to itself.",
        if workers == 1 { "" } else { "s" }
    );
    tag("section")
        .child(tag("p").class("note").text(note))
        .child(tag("div").class("runs").children(columns))
}

fn is_same_plan(a: &ReportedRun, b: &ReportedRun) -> bool {
    a.explainer.joins() == b.explainer.joins()
}

fn heading(run: &ReportedRun, is_chosen: bool) -> Element {
    let chosen = is_chosen.then(|| tag("span").class("badge").text("what AUTOMATIC plans"));
    let joins = run.explainer.joins();
    let joins = if joins.is_empty() { vec!["The query has no join.".to_owned()] } else { joins };
    let failure = run.failure.as_ref().map(|error| {
        let name = tag("summary").text(format!("Failed: {}", error.name()));
        tag("details").class("failure").child(name).child(tag("pre").text(error.message()))
    });
    tag("header")
        .child(tag("h2").text(run.setting()).children(chosen))
        .child(tag("ul").children(joins.iter().map(|join| tag("li").text(join))))
        .children(failure)
}

fn figures(run: &ReportedRun) -> Element {
    let size = |bytes: u64| format_bytes(bytes as f64);
    let skew = run.explainer.skew(run.metrics).filter(|_| run.failure.is_none());
    let figures = [
        ("network", size(run.metrics.network_bytes())),
        ("worker memory", size(run.peak_worker_bytes())),
        ("total memory", size(run.metrics.peak_total_memory)),
        ("skew", skew.map_or("–".to_owned(), |skew| format!("{skew:.2}×"))),
    ];
    tag("dl").children(
        figures.map(|(name, figure)| {
            tag("div").child(tag("dt").text(name)).child(tag("dd").text(figure))
        }),
    )
}
