//! The bytes that went from worker to worker, as ribbons drawn to scale. A forecast knows only
//! what each exchange carries, and has a bar for that.

use std::collections::BTreeMap;
use std::ops::Range;

use itertools::Itertools;

use super::bars::{LabelledBar, list};
use super::markup::{Element, label, legend, rect, svg, tag};
use crate::cluster::Traffic;
use crate::profile::{OperationKind, Profile};
use crate::say;
use crate::speech::word;
use crate::units::format_bytes;

/// Beyond this many, neighbouring workers are drawn together.
const MOST_BANDS: usize = 8;

const WIDTH: f64 = 520.0;
/// Where ribbons start and end. Names lie outside.
const SIDES: [f64; 2] = [132.0, 388.0];
const POST_WIDTH: f64 = 5.0;
const HEADER: f64 = 22.0;
/// The height of all ribbons together, in the busiest picture.
const RIBBONS: f64 = 170.0;
const LEAST_BAND: f64 = 12.0;
const GAP: f64 = 7.0;

/// What an exchange's rows are to the join above it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum ExchangeRole {
    Build,
    Probe,
    Other,
}

impl ExchangeRole {
    /// That of the exchange at this position.
    pub fn of(profile: &Profile, exchange: usize) -> Self {
        let passes_on = |at: usize| {
            use OperationKind::{Filter, LocalExchange, Project};
            matches!(profile[at].kind, Project | Filter { .. } | LocalExchange { .. })
        };
        match profile.upwards(exchange).tuple_windows().find(|(_, above)| !passes_on(*above)) {
            Some((input, above)) if profile[above].join().is_some() => {
                if profile[above].inputs[0] == input { Self::Probe } else { Self::Build }
            }
            _ => Self::Other,
        }
    }

    fn description(self) -> &'static str {
        match self {
            Self::Build => word("build sides"),
            Self::Probe => word("probe sides"),
            Self::Other => word("groups and results"),
        }
    }
}

pub struct Flows {
    bands: Vec<Range<usize>>,
    /// By sending band, receiving band and role. None is zero.
    bytes: BTreeMap<([usize; 2], ExchangeRole), u64>,
}

impl Flows {
    pub fn of(profile: &Profile) -> Self {
        let exchanges = profile.operations.iter().enumerate().filter_map(|(at, it)| {
            Some((it.exchange()?.traffic.as_ref()?, ExchangeRole::of(profile, at)))
        });
        let exchanges = exchanges.collect_vec();
        let senders = exchanges.iter().map(|(traffic, _)| traffic.senders.as_slice());
        let senders = senders.max_by_key(|senders| senders.len()).unwrap_or_default();
        let together = senders.chunks(senders.len().div_ceil(MOST_BANDS).max(1));
        let bands = together.map(|runs| runs[0].start..runs[runs.len() - 1].end).collect();
        let mut flows = Self { bands, bytes: BTreeMap::new() };
        exchanges.into_iter().for_each(|(traffic, role)| flows.add(traffic, role));
        flows
    }

    fn add(&mut self, traffic: &Traffic, role: ExchangeRole) {
        let band = |worker| self.bands.partition_point(|band| band.end <= worker);
        for (senders, delivered) in traffic.senders.iter().zip(&traffic.flows) {
            for (worker, bytes) in delivered.iter().enumerate().filter(|(_, bytes)| **bytes > 0) {
                *self.bytes.entry(([band(senders.start), band(worker)], role)).or_default() +=
                    bytes;
            }
        }
    }

    /// What a band sent, and what it received.
    fn totals(&self, band: usize) -> [u64; 2] {
        [0, 1].map(|side| {
            let its = self.bytes.iter().filter(|((ends, _), _)| ends[side] == band);
            its.map(|(_, bytes)| bytes).sum()
        })
    }

    fn thickness(&self, band: usize) -> u64 {
        let [sent, received] = self.totals(band);
        sent.max(received)
    }

    /// The bytes that the picture's height has to hold.
    pub fn extent(&self) -> u64 {
        (0..self.bands.len()).map(|band| self.thickness(band)).sum()
    }

    fn name(&self, band: usize) -> String {
        match &self.bands[band] {
            one if one.len() == 1 => say!("worker {}", one.end),
            several => format!("{}–{}", several.start + 1, several.end),
        }
    }

    /// `extent` is the greatest of the runs that are shown together, which share one scale.
    pub fn picture(&self, extent: u64) -> Element {
        if self.bytes.is_empty() {
            return tag("p").class("note").text(word("Nothing crossed the network."));
        }
        let height_of = |bytes: u64| RIBBONS * bytes as f64 / extent as f64;
        let mut parts = vec![
            label("end", [SIDES[0], 12.0], word("sent by")),
            label("start", [SIDES[1], 12.0], word("received by")),
        ];
        // Where the next ribbon joins each band, on either side.
        let mut free = Vec::new();
        let mut top = HEADER;
        for band in 0..self.bands.len() {
            let (totals, room) =
                (self.totals(band), height_of(self.thickness(band)).max(LEAST_BAND));
            let middle = top + room / 2.0;
            let tops = totals.map(|bytes| middle - height_of(bytes) / 2.0);
            let posts = [SIDES[0] - POST_WIDTH, SIDES[1]];
            let names = [("end", posts[0] - 5.0), ("start", posts[1] + POST_WIDTH + 5.0)];
            for (bytes, top, post, (anchor, x)) in itertools::izip!(totals, tops, posts, names) {
                let name = format!("{} · {}", self.name(band), format_bytes(bytes as f64));
                parts.push(rect("post", [post, top], [POST_WIDTH, height_of(bytes).max(0.5)]));
                parts.push(label(&format!("name {anchor}"), [x, middle + 4.0], name));
            }
            free.push(tops);
            top += room + GAP;
        }
        let by_role = self.bytes.iter().sorted_by_key(|((_, role), _)| *role);
        for (&([from, to], role), &bytes) in by_role {
            let height = height_of(bytes);
            let (name, size) = (role.description(), format_bytes(bytes as f64));
            let tooltip =
                say!("{} → {}: {size} of {name}", self.name(from), self.name(to), size, name);
            parts.push(ribbon(role, [free[from][0], free[to][1]], height).tooltip(tooltip));
            free[from][0] += height;
            free[to][1] += height;
        }
        let picture = svg(WIDTH, top, word("Bytes sent between workers")).children(parts);
        tag("div").child(self.legend()).child(picture)
    }

    fn legend(&self) -> Element {
        let totals = self.bytes.iter().map(|((_, role), bytes)| (*role, *bytes));
        let totals = totals.into_grouping_map().sum().into_iter().sorted();
        legend(totals.map(|(role, bytes)| {
            (role, format!("{} {}", role.description(), format_bytes(bytes as f64)))
        }))
    }
}

pub fn largest_exchange(profile: &Profile) -> f64 {
    let exchanges = profile.operations.iter().filter(|it| it.exchange().is_some());
    exchanges.map(|it| it.bytes).fold(0.0, f64::max)
}

/// The largest exchanges. `longest` is the largest of all the profiles that are shown together.
pub fn exchanges(profile: &Profile, longest: f64) -> Element {
    let bars = profile.operations.iter().enumerate().filter_map(|(at, it)| {
        Some(LabelledBar {
            class: ExchangeRole::of(profile, at).to_string(),
            name: format!(
                "{}, {}",
                profile.brief_names(at),
                word(&it.exchange()?.movement?.to_string())
            ),
            details: Vec::new(),
            amount: it.bytes,
            figure: format_bytes(it.bytes),
        })
    });
    let bars = bars.sorted_by(|a, b| b.amount.total_cmp(&a.amount)).take(MOST_BANDS).collect_vec();
    if bars.is_empty() {
        return tag("p").class("note").text(word("Nothing would cross the network."));
    }
    list(bars, longest)
}

fn ribbon(role: ExchangeRole, [start, end]: [f64; 2], height: f64) -> Element {
    let ([left, right], middle) = (SIDES, WIDTH / 2.0);
    let (start_below, end_below) = (start + height, end + height);
    tag("path").class(format!("ribbon {role}")).set(
        "d",
        format!(
            "M{left} {start:.2}C{middle} {start:.2} {middle} {end:.2} {right} {end:.2}V{end_below:.2}\
             C{middle} {end_below:.2} {middle} {start_below:.2} {left} {start_below:.2}Z"
        ),
    )
}
