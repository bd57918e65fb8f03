//! Every join must have Trino's kind, sides and distribution, and its estimates within 1%.
//! The whole plan must have Trino's outline.

use itertools::Itertools;
use serde::Deserialize;
use serde_json::Value;

use super::cases::{Case, Difference, check, is_close};
use super::outline::outline;
use crate::lab::Lab;

const TOLERANCE: f64 = 0.01;

/// A join, described by the tables on its two sides.
#[derive(Debug, Deserialize)]
pub struct PlannedJoin {
    pub kind: String,
    pub distribution: String,
    pub probe: Vec<String>,
    pub build: Vec<String>,
    build_rows: Option<f64>,
    rows: Option<f64>,
}

impl PlannedJoin {
    pub fn decision(&self) -> (&str, &str, &[String], &[String]) {
        (&self.kind, &self.distribution, &self.probe, &self.build)
    }
}

/// The joins of the query's plan, in the order of EXPLAIN WHY.
pub fn planned_joins(lab: &mut Lab, sql: &str) -> Vec<PlannedJoin> {
    let plan = lab.row(&format!("EXPLAIN (FORMAT JSON) {sql}"));
    let plan = Fragments(serde_json::from_str(&plan).unwrap());
    let text = |value: &Value| value.as_str().map(str::to_owned);
    let joins = plan.nodes(&plan.0["0"]).into_iter().filter_map(|node| {
        let mut details = node["details"].as_array()?.iter();
        let distribution = details.find_map(|line| line.as_str()?.strip_prefix("Distribution: "));
        Some(PlannedJoin {
            kind: text(&node["name"]).filter(|name| name.ends_with("Join"))?,
            distribution: distribution.expect("a join has a distribution").to_owned(),
            probe: plan.tables(&node["children"][0]),
            build: plan.tables(&node["children"][1]),
            build_rows: plan.rows(&node["children"][1]),
            rows: plan.rows(node),
        })
    });
    joins.collect()
}

struct Fragments(Value);

impl Fragments {
    fn inputs<'a>(&'a self, node: &'a Value) -> impl Iterator<Item = &'a Value> {
        let sources = node["descriptor"]["sourceFragmentIds"].as_str().unwrap_or_default();
        let sources = sources.split(['[', ']', ',', ' ']).filter(|id| !id.is_empty());
        node["children"].as_array().unwrap().iter().chain(sources.map(|id| &self.0[id]))
    }

    fn nodes<'a>(&'a self, node: &'a Value) -> Vec<&'a Value> {
        self.inputs(node).flat_map(|input| self.nodes(input)).chain([node]).collect()
    }

    fn tables(&self, node: &Value) -> Vec<String> {
        let names =
            self.nodes(node).into_iter().filter_map(|node| node["descriptor"]["table"].as_str());
        let names = names.filter_map(|handle| handle.split([' ', '$']).next());
        names.map(|name| name.split(':').take(3).join(".")).sorted().collect()
    }

    fn rows(&self, node: &Value) -> Option<f64> {
        match node["estimates"].as_array()?.last() {
            Some(estimate) => estimate["outputRowCount"].as_f64(),
            None => self.rows(self.inputs(node).next()?),
        }
    }
}

fn differences(case: &Case) -> Vec<Difference> {
    let mut lab = case.lab();
    let expected = Vec::<PlannedJoin>::deserialize(&case.expect["joins"]).expect(&case.id);
    let mut actual = planned_joins(&mut lab, &case.sql);
    actual.sort_by(|a, b| a.decision().cmp(&b.decision()));

    let [want, got] = [&expected, &actual]
        .map(|joins| joins.iter().map(|join| format!("{:?}", join.decision())).join("\n"));
    let decisions = Difference::of_text("decisions", &want, &got);

    let [want, got] = [&expected, &actual]
        .map(|joins| joins.iter().flat_map(|join| [join.build_rows, join.rows]).collect_vec());
    let agrees = want.iter().zip(&got).all(|pair| match pair {
        (Some(want), Some(got)) => is_close(*want, *got, TOLERANCE),
        (want, got) => want == got,
    });
    // The estimates of different joins cannot be set against each other.
    let estimates = (decisions.is_none() && !agrees).then(|| Difference {
        aspect: "estimates",
        detail: format!("each join's build and output rows are {want:?} in Trino, {got:?} here"),
    });

    let outlines = case.expect["outline"].as_str().and_then(|expected| {
        let actual = outline(&lab.row(&format!("EXPLAIN {}", case.sql)));
        Difference::of_text("outline", expected, &actual)
    });
    [decisions, estimates, outlines].into_iter().flatten().collect()
}

#[test]
fn plans_are_trinos() {
    check("plan", &["decisions", "estimates", "outline"], differences);
}
