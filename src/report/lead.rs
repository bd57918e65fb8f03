//! The top of the page: the verdict, and the plan that would run.

use itertools::Itertools;

use super::bars::{LabelledBar, list};
use super::markup::{Element, tag};
use super::run::ReportedRun;
use super::tree::PlanTable;
use crate::findings::Assessment;
use crate::profile::{Basis, Fit, Profile};
use crate::say;
use crate::speech::word;
use crate::units::{count_rows, format_bytes, format_count, format_seconds};

const TIME_PARTS_SHOWN: usize = 5;

/// `basis` says in a sentence where the figures come from.
pub fn verdict(run: &ReportedRun, basis: &str) -> Element {
    let error = run.failure.as_ref().filter(|_| !matches!(run.profile().fit(), Fit::Breaks(_)));
    let error = error.map(|it| entry(word("Failed"), [&it.message().to_owned()], &[]));
    let lines = run.verdict.iter().map(|it| entry(it.label, &it.paragraphs, &it.statements));
    let class = match run.profile().fit() {
        _ if run.error_name().is_some() => "verdict fails",
        Fit::Fits => "verdict fits",
        Fit::Narrowly | Fit::Spills | Fit::Breaks(_) | Fit::Unknown => "verdict",
    };
    tag("section")
        .class(class)
        .child(tag("h2").text(word("Verdict")))
        .child(tag("p").class("note").text(basis))
        .child(tag("dl").class("entries").children(error.into_iter().chain(lines)))
}

fn entry<'a>(
    label: &str,
    paragraphs: impl IntoIterator<Item = &'a String>,
    statements: &[String],
) -> Element {
    let paragraphs = paragraphs.into_iter().map(|text| tag("p").text(text));
    let statements = (!statements.is_empty()).then(|| tag("pre").text(statements.join("\n")));
    tag("div")
        .child(tag("dt").text(label))
        .child(tag("dd").children(paragraphs).children(statements))
}

/// Its joins, its findings, its time and its steps.
pub fn plan(run: &ReportedRun, title: &str) -> Element {
    let (assessment, profile) = (&run.assessment, run.profile());
    let part = |name: &str, content| tag("div").child(tag("h3").text(name)).child(content);
    let findings = assessment.findings.iter().filter(|it| !it.paragraphs.is_empty());
    let findings = findings.map(|it| entry(word(it.kind.into()), it.text(), &[]));
    let gaps = profile.reported.iter().filter(|it| !it.gaps.is_empty());
    let findings =
        findings.chain(gaps.map(|it| entry(word("Not told"), &it.gaps, &[]))).collect_vec();
    let findings = (!findings.is_empty())
        .then(|| part(word("Findings"), tag("dl").class("entries").children(findings)));
    let joins = (!profile.joins().is_empty())
        .then(|| part(word("Joins, from the bottom of the plan"), joins(run)));
    let time = run
        .seconds()
        .is_finite()
        .then(|| part(word("Where the time goes, by the model"), time(assessment)));
    let table = PlanTable::of(profile);
    let steps = (!profile.operations.is_empty())
        .then(|| part(word("Rows"), table.table(table.most_rows())));
    tag("section").child(tag("h2").text(title)).child(
        tag("div")
            .class("columns")
            .child(tag("div").children(joins).children(time))
            .child(tag("div").children(findings).children(steps)),
    )
}

/// A bar for each join's time, on which the costliest stands out.
fn joins(run: &ReportedRun) -> Element {
    let (assessment, profile) = (&run.assessment, run.profile());
    let costs = profile.join_costs(&assessment.timing);
    let costliest = assessment.costliest_join().filter(|_| costs.len() > 1).map(|(at, _)| at);
    let longest = costs.iter().map(|(_, seconds)| *seconds).fold(0.0, f64::max);
    let bars = costs.iter().zip(1..).filter_map(|(&(at, seconds), number)| {
        let is_costliest = costliest == Some(at);
        let time = match (&profile.reported, profile.basis) {
            (Some(_), Basis::Measured) => say!("{} of CPU", format_seconds(seconds)),
            (None, _) if !profile.was_cut_short => format_seconds(seconds),
            // The model ranks the joins of a pasted plan or a failed run, but cannot time them.
            _ => String::new(),
        };
        let name =
            format!("{number}. {} {}", profile[at].name, profile[at].join()?.distribution_name());
        let rule = run.join_rules.iter().find(|(its_number, _)| *its_number == number);
        let why = rule.map(|(_, rule)| say!("Why: {rule}", rule));
        Some(LabelledBar {
            class: if is_costliest { "costliest" } else { "other" }.to_owned(),
            name: if is_costliest { say!("{name}: the costliest", name) } else { name },
            details: [join_detail(profile, at)].into_iter().chain(why).collect(),
            amount: seconds,
            figure: time,
        })
    });
    list(bars, longest)
}

fn join_detail(profile: &Profile, at: usize) -> String {
    let [probe, build] =
        [0, 1].map(|side| format_count(profile.size(profile[at].inputs[side]).rows));
    let exchanges = profile[at].inputs.iter().filter_map(|input| profile.arrival(*input));
    let network = exchanges.fold(0.0, |sum, (from, _)| sum + profile[from].bytes);
    let sizes = [(word("network"), network), (word("a worker holds"), profile[at].memory.most)];
    let sizes = sizes.into_iter().filter(|(_, bytes)| bytes.is_finite());
    say!(
        "{}. Probe {probe}, build {build}, output {}{}",
        profile.sides(at),
        probe,
        build,
        count_rows(profile.join_output(at)),
        sizes.map(|(name, bytes)| format!("; {name} {}", format_bytes(bytes))).join("")
    )
}

fn time(assessment: &Assessment) -> Element {
    let parts = assessment.timing.parts.iter();
    let totals =
        parts.map(|part| (assessment.spent_on(*part), part.seconds)).into_grouping_map().sum();
    let largest =
        totals.into_iter().sorted_by(|a, b| b.1.total_cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
    let largest = largest.take(TIME_PARTS_SHOWN).collect_vec();
    let longest = largest.first().map_or(0.0, |(_, seconds)| *seconds);
    let bars = largest.into_iter().map(|(name, amount)| LabelledBar {
        class: "time".to_owned(),
        name,
        details: Vec::new(),
        amount,
        figure: format_seconds(amount),
    });
    list(bars, longest)
}
