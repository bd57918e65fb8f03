//! The plan, with each step's estimated and actual rows.

use super::flows::ExchangeRole;
use super::markup::{Element, rect, svg, tag};
use crate::layout::clip;
use crate::profile::{Basis, OperationKind, Profile};
use crate::speech::word;
use crate::units::{format_bytes, format_count};

const BARS: [f64; 2] = [70.0, 13.0];
const LONGEST_DETAIL: usize = 160;

pub struct PlanTable {
    rows: Vec<PlanRow>,
    /// The heading of the second figure: what ran, or what is forecast.
    second: Option<&'static str>,
}

struct PlanRow {
    /// How many joins and unions its rows pass as other than their first input.
    depth: usize,
    name: String,
    detail: String,
    role: Option<ExchangeRole>,
    estimated: f64,
    actual: f64,
}

impl PlanTable {
    /// Leaves out projections and local exchanges, which change no row count.
    ///
    /// A join's build side is listed first and set in, and its probe follows at the join's own
    /// depth. So a long chain of joins stays narrow.
    pub fn of(profile: &Profile) -> Self {
        let mut pending = Vec::from_iter(profile.operations.first().map(|_| (0, 0)));
        let mut rows = Vec::new();
        while let Some((at, depth)) = pending.pop() {
            let inputs = &profile[at].inputs;
            let is_plumbing = matches!(
                profile[at].kind,
                OperationKind::Project | OperationKind::LocalExchange { .. }
            );
            if !is_plumbing || inputs.len() > 1 {
                rows.push(PlanRow::new(profile, at, depth));
            }
            pending.extend(
                inputs.iter().enumerate().map(|(index, input)| (*input, depth + index.min(1))),
            );
        }
        let second = match (profile.basis, &profile.reported) {
            (Basis::Measured, _) => Some(word("Actual")),
            (Basis::Estimated, None) => Some(word("Forecast")),
            (Basis::Estimated, Some(_)) => None,
        };
        Self { rows, second }
    }

    pub fn most_rows(&self) -> f64 {
        self.rows.iter().map(|row| row.actual.max(row.estimated)).fold(1.0, f64::max)
    }

    /// `most_rows` is the greatest of the runs that are shown together, which share one scale.
    pub fn table(&self, most_rows: f64) -> Element {
        let titles = [
            ("node", Some(word("Step"))),
            ("estimated", Some(word("Estimated"))),
            ("actual", self.second),
            ("lengths", Some("")),
        ];
        let header =
            titles.into_iter().filter_map(|(class, name)| Some(tag("th").class(class).text(name?)));
        let rows = self.rows.iter().map(|row| row.row(most_rows, self.second.is_some()));
        let note = word(
            "Rows flow upwards. A join's build side is set in under it, and its probe side follows.",
        );
        tag("div")
            .child(tag("table").class("plan").child(tag("tr").children(header)).children(rows))
            .child(tag("p").class("note").text(note))
    }
}

impl PlanRow {
    fn new(profile: &Profile, at: usize, depth: usize) -> Self {
        let operation = &profile[at];
        let (name, detail) = match &operation.kind {
            OperationKind::Join(join) => {
                let number = profile.join_number(at).unwrap_or_default();
                (format!("{} {number}", operation.name), join.distribution_name())
            }
            OperationKind::Exchange(exchange) => {
                let movement = exchange
                    .movement
                    .map(|it| format!("{}, ", word(&it.to_string())))
                    .unwrap_or_default();
                ("Exchange".to_owned(), movement + &format_bytes(operation.bytes))
            }
            OperationKind::Filter { condition, dynamic_filters } => {
                let dynamic = (!dynamic_filters.is_empty() || condition.is_none())
                    .then_some(word("dynamic filter"));
                let parts: Vec<_> = condition.as_deref().into_iter().chain(dynamic).collect();
                (operation.name.clone(), parts.join("; "))
            }
            _ => (operation.name.clone(), operation.detail.clone()),
        };
        Self {
            depth,
            name,
            detail,
            role: operation.exchange().map(|_| ExchangeRole::of(profile, at)),
            estimated: operation.expected.rows,
            // Each worker gets a broadcast whole, and the estimate is for one copy.
            actual: profile.size(at).rows,
        }
    }

    fn row(&self, most_rows: f64, has_second: bool) -> Element {
        let step = tag("div")
            .set("style", format!("margin-left:{}em", self.depth.min(8)))
            .class(if self.depth > 0 { "inset" } else { "step" })
            .children(self.role.map(|role| tag("i").class(role)))
            .child(tag("b").text(&self.name))
            .text(format!(" {}", clip(&self.detail, LONGEST_DETAIL)));
        let figures = &[("estimated", self.estimated), ("actual", self.actual)]
            [..1 + usize::from(has_second)];
        let bars = figures.iter().zip([0.0, 7.0]).filter(|((_, rows), _)| rows.is_finite());
        let bars =
            bars.map(|((class, rows), y)| rect(class, [0.0, y], [BARS[0] * rows / most_rows, 6.0]));
        let bars = svg(BARS[0], BARS[1], word("The rows, to scale")).children(bars);
        tag("tr")
            .child(tag("td").child(step))
            .children(
                figures
                    .iter()
                    .map(|(class, rows)| tag("td").class(class).text(format_count(*rows))),
            )
            .child(tag("td").class("lengths").child(bars))
    }
}
