//! One query under two settings, before and after a change, for the browser page.

use super::lead;
use super::markup::tag;
use super::page::{document, side_by_side};
use super::run::ReportedRun;
use crate::profile::Basis;
use crate::speech::word;

/// A whole page, like the report's. `before` is left out when there has been no change yet.
pub fn before_and_after(before: Option<&ReportedRun>, after: &ReportedRun) -> String {
    let basis = match after.profile().basis {
        Basis::Measured => word("Measured on the simulated cluster"),
        Basis::Estimated => word("Forecast from statistics"),
    };
    let titled = before.map(|run| (run, Some(word("before"))));
    let titled: Vec<_> = titled.into_iter().chain([(after, before.map(|_| word("now")))]).collect();
    document(tag("main").class("live").children([
        lead::verdict(after, basis),
        side_by_side(&titled),
        lead::plan(after, word("The plan")),
    ]))
}
