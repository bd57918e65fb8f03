//! How long a query would take on a cluster. This is a model, whose costs are fitted to the CPU
//! times of Trino's operators (`docs/forecast.md`).
//!
//! An operation takes as long as its busiest worker does: that worker's CPU time over its cores,
//! plus its bytes over its bandwidth. The query takes as long as its critical path, on which a join's
//! build comes before its probe. Stages off that path run meanwhile but use the same cores, so their
//! CPU time is added too.

use crate::say;
use crate::speech::word;
use std::sync::LazyLock;

use hashbrown::HashMap;
use itertools::Itertools;

use super::{Basis, Load, Movement, OperationKind, Profile};

/// What a worker's disk writes or reads in a second.
const DISK_BYTES_PER_SECOND: f64 = 200.0 * 1024.0 * 1024.0;

/// Half of the look-ups in a hash table of this many rows miss the processor's cache.
const HALF_CACHED_ROWS: f64 = 400_000.0;

/// The kinds of work that have a cost of their own, each with a row in `costs.tsv`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
enum Work {
    Read,
    Generate,
    Compute,
    Build,
    Probe,
    BuildSet,
    ProbeSet,
    Pair,
    Group,
    Total,
    Sort,
    TopN,
    Window,
    Partition,
    Send,
    Receive,
    PassLocally,
}

/// Nanoseconds for a row and a byte of input, for a row and a byte of output, and for a miss.
static COSTS: LazyLock<HashMap<Work, [f64; 5]>> = LazyLock::new(|| {
    let rows = include_str!("costs.tsv").lines().filter(|line| !line.starts_with('#'));
    let read = |line: &str| {
        let mut fields = line.split('\t');
        let work = fields.next()?.parse().ok()?;
        Some((work, fields.filter_map(|field| field.parse().ok()).collect_array()?))
    };
    rows.map(|line| read(line).expect("a row of costs has a name and five numbers")).collect()
});

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Resource {
    Cpu,
    Network,
    Disk,
}

/// The time that one operation keeps its busiest worker on one resource.
#[derive(Clone, Copy, Debug)]
pub struct TimePart {
    pub operation: usize,
    pub resource: Resource,
    /// Whether it is spent on the operation's blocking input, as in making a join's table.
    pub is_intake: bool,
    pub seconds: f64,
    /// The seconds of CPU on all workers together.
    pub cpu: f64,
    /// How long the CPU time would take if it could use all of the worker's cores.
    on_all_cores: f64,
}

pub struct Timing {
    /// From the query's start to its end.
    pub seconds: f64,
    pub parts: Vec<TimePart>,
}

/// Rows and their bytes, as they are spread over the workers.
#[derive(Clone, Copy, Default)]
struct Amount {
    rows: Load,
    bytes: Load,
}

/// A stretch of the critical path.
#[derive(Clone, Copy, Default)]
struct Span {
    seconds: f64,
    on_all_cores: f64,
}

impl Span {
    fn then(self, next: Self) -> Self {
        let on_all_cores = self.on_all_cores + next.on_all_cores;
        Self { seconds: self.seconds + next.seconds, on_all_cores }
    }

    fn longer(self, other: Self) -> Self {
        if other.seconds > self.seconds { other } else { self }
    }
}

impl Timing {
    /// The seconds of CPU that all workers spend together.
    pub fn cpu(&self) -> f64 {
        self.parts.iter().map(|part| part.cpu).sum()
    }

    /// The largest part and its share of all parts, if all are known.
    pub fn dominant(&self) -> Option<(TimePart, f64)> {
        let all: f64 = self.parts.iter().map(|part| part.seconds).sum();
        let largest = self.parts.iter().max_by(|a, b| a.seconds.total_cmp(&b.seconds))?;
        (all > 0.0).then(|| (*largest, largest.seconds / all))
    }
}

impl Profile {
    pub fn timing(&self) -> Timing {
        let parts = (0..self.operations.len()).map(|at| self.parts_of(at)).collect_vec();
        // For each operation: how long until its rows begin to flow, and for how long they flow.
        let mut spans = vec![[Span::default(); 2]; parts.len()];
        for (at, operation) in self.operations.iter().enumerate().rev() {
            let own = |is_intake: bool| {
                let parts = parts[at].iter().filter(|part| part.is_intake == is_intake);
                let spans =
                    parts.map(|it| Span { seconds: it.seconds, on_all_cores: it.on_all_cores });
                spans.fold(Span::default(), Span::then)
            };
            let [mut wait, mut flow] = [Span::default(); 2];
            for &input in &operation.inputs {
                let [its_wait, its_flow] = spans[input];
                if operation.blocking_input() == Some(input) {
                    wait = wait.longer(its_wait.then(its_flow).then(own(true)));
                } else {
                    (wait, flow) = (wait.longer(its_wait), flow.then(its_flow));
                }
            }
            spans[at] = [wait, flow.then(own(false))];
        }
        let path = spans.first().map_or(Span::default(), |[wait, flow]| wait.then(*flow));
        let parts = parts.concat();
        let off_path = parts.iter().map(|part| part.on_all_cores).sum::<f64>() - path.on_all_cores;
        let is_known = !parts.is_empty() && parts.iter().all(|part| part.seconds.is_finite());
        Timing { seconds: if is_known { path.seconds + off_path } else { f64::NAN }, parts }
    }

    fn amount(&self, at: usize) -> Amount {
        Amount { rows: self[at].rows, bytes: self[at].rows.spread(self[at].bytes) }
    }

    fn parts_of(&self, at: usize) -> Vec<TimePart> {
        let operation = &self[at];
        let is_intake = operation.blocking_input().is_some();
        let mut parts = Vec::new();
        for (work, source, input, output) in self.work_of(at) {
            let touched = input.rows + output.rows;
            let misses = touched.spread(touched.total * self.share_of_misses(at));
            let amounts = [input.rows, input.bytes, output.rows, output.bytes, misses];
            // An amount that costs nothing need not be known.
            let paid = COSTS[&work].into_iter().zip(amounts).filter(|(cost, _)| *cost > 0.0);
            let (total, most) = paid.fold((0.0, 0.0), |(total, most), (cost, it)| {
                (total + cost * it.total, most + cost * it.most)
            });
            let on_all_cores = most / 1e9 / self.settings.cores;
            let is_serial = source.is_some_and(|source| {
                matches!(self[source].kind, OperationKind::LocalExchange { to_one_thread: true })
            });
            parts.push(TimePart {
                operation: at,
                resource: Resource::Cpu,
                is_intake: is_intake && source == operation.blocking_input(),
                seconds: if is_serial { most / 1e9 } else { on_all_cores },
                cpu: total / 1e9,
                on_all_cores,
            });
        }
        let waits = [
            (Resource::Network, self.network_seconds(at)),
            (Resource::Disk, self.disk_seconds(at)),
        ];
        parts.extend(waits.into_iter().filter_map(|(resource, seconds)| {
            let (cpu, on_all_cores) = (0.0, 0.0);
            Some(TimePart {
                operation: at,
                resource,
                is_intake,
                seconds: seconds?,
                cpu,
                on_all_cores,
            })
        }));
        parts
    }

    /// A join's rows are slower to find in a larger table, which a broadcast makes it.
    fn share_of_misses(&self, at: usize) -> f64 {
        let Some(build) = self[at].blocking_input() else { return 0.0 };
        // A pasted plan does not tell a worker's part, and `min` then gives the whole.
        let rows = self[build].rows.most.min(self.size(build).rows);
        rows / (rows + HALF_CACHED_ROWS)
    }

    /// Each kind of work that an operation does, with the input that feeds it, and what it takes in
    /// and gives out.
    fn work_of(&self, at: usize) -> Vec<(Work, Option<usize>, Amount, Amount)> {
        let (operation, output, nothing) = (&self[at], self.amount(at), Amount::default());
        let fed = |work, input: usize, output| (work, Some(input), self.amount(input), output);
        let each = |work| operation.inputs.iter().map(|input| fed(work, *input, output)).collect();
        match &operation.kind {
            OperationKind::Scan(scan) => {
                vec![(
                    if scan.is_generated { Work::Generate } else { Work::Read },
                    None,
                    output,
                    nothing,
                )]
            }
            // Trino runs these inside the scan, whose cost has them.
            OperationKind::Filter { .. } | OperationKind::Project if self.is_in_scan(at) => vec![],
            // The cost of a pair includes its test.
            OperationKind::Filter { .. } if self.pair_filter(operation.inputs[0]) == Some(at) => {
                vec![]
            }
            OperationKind::Filter { .. } | OperationKind::Project => each(Work::Compute),
            OperationKind::Join(join) => {
                let (probe, build) = (operation.inputs[0], operation.inputs[1]);
                let [building, probing] = match join.kind {
                    None => [Work::BuildSet, Work::ProbeSet],
                    Some(_) if join.has_keys => [Work::Build, Work::Probe],
                    Some(_) => {
                        let probed = self[probe].rows;
                        let rows = probed.spread(probed.total * self.size(build).rows);
                        return vec![(
                            Work::Pair,
                            Some(probe),
                            nothing,
                            Amount { rows, ..nothing },
                        )];
                    }
                };
                vec![fed(building, build, nothing), fed(probing, probe, output)]
            }
            OperationKind::Aggregation { has_keys: false, .. } => each(Work::Total),
            OperationKind::Aggregation { .. } | OperationKind::Marking => each(Work::Group),
            OperationKind::Sort => each(Work::Sort),
            OperationKind::TopN => each(Work::TopN),
            OperationKind::Ranking { .. } => [each(Work::Group), each(Work::TopN)].concat(),
            OperationKind::Window { .. } => each(Work::Window),
            OperationKind::LocalExchange { .. } => vec![(Work::PassLocally, None, output, nothing)],
            OperationKind::Exchange(exchange) => {
                // A broadcast is written once, and read by every worker.
                let sending = match exchange.movement {
                    Some(Movement::Broadcast | Movement::Gathered) => Work::Send,
                    Some(Movement::Partitioned | Movement::RoundRobin) | None => Work::Partition,
                };
                let sent = operation.inputs.iter().map(|input| fed(sending, *input, nothing));
                sent.chain([(Work::Receive, None, output, nothing)]).collect()
            }
            OperationKind::Limit | OperationKind::Other | OperationKind::Missing => vec![],
        }
    }

    fn is_in_scan(&self, at: usize) -> bool {
        match self[at].kind {
            OperationKind::Scan(_) => true,
            OperationKind::Filter { .. } | OperationKind::Project => {
                self[at].inputs.iter().any(|input| self.is_in_scan(*input))
            }
            _ => false,
        }
    }

    /// A worker sends and receives at once, so the busier direction decides. What it sends to
    /// itself takes no bandwidth.
    fn network_seconds(&self, at: usize) -> Option<f64> {
        self[at].exchange()?;
        let senders = self[at].inputs.iter().fold(Load::default(), |sum, it| sum + self[*it].rows);
        let busiest = [senders, self[at].rows].map(|rows| rows.spread(self[at].bytes).most);
        let to_others = 1.0 - 1.0 / self.settings.workers.unwrap_or(1) as f64;
        Some(busiest[0].max(busiest[1]) * to_others / self.settings.bandwidth)
    }

    /// What is spilled is written once and read once. It is shared among the operations that may
    /// spill, and a join also spills the probe rows that belong to the part of its table on disk.
    fn disk_seconds(&self, at: usize) -> Option<f64> {
        let (operation, spilled) = (&self[at], self.spilled().most);
        (operation.can_spill && spilled > 0.0).then(|| {
            let spillers = self.operations.iter().filter(|it| it.can_spill);
            let share = (spilled / spillers.map(|it| it.memory.most).sum::<f64>()).min(1.0);
            let probe =
                operation.join().map_or(0.0, |_| self.amount(operation.inputs[0]).bytes.most);
            2.0 * share * (operation.memory.most + probe) / DISK_BYTES_PER_SECOND
        })
    }

    /// The seconds that each join stands for, with the exchanges that feed it: the CPU time that a
    /// real Trino reported, or else the model's.
    pub fn join_costs(&self, timing: &Timing) -> Vec<(usize, f64)> {
        let seconds = |at: usize| match (&self.reported, self.basis) {
            (Some(_), Basis::Measured) => self[at].reported_cpu,
            (reported, _) => {
                let parts = timing.parts.iter().filter(|part| part.operation == at);
                parts.map(|it| if reported.is_some() { it.cpu } else { it.seconds }).sum()
            }
        };
        let cost = |join: usize| {
            let feeders = self[join].inputs.iter().filter_map(|input| self.arrival(*input));
            let feeders =
                feeders.flat_map(|(from, _)| self.upwards(from).take_while(|at| *at != join));
            let others =
                feeders.chain(self.pair_filter(join)).map(seconds).filter(|it| !it.is_nan());
            seconds(join) + others.sum::<f64>()
        };
        self.joins().into_iter().map(|(join, _)| (join, cost(join))).collect()
    }

    /// What a part of the time is spent on, such as `broadcasting customer`.
    pub fn activity(&self, part: TimePart) -> String {
        let (at, operation) = (part.operation, &self[part.operation]);
        let tables = self.brief_names(operation.blocking_input().unwrap_or(at));
        let doing = match &operation.kind {
            _ if part.resource == Resource::Disk => word("spilling"),
            OperationKind::Scan(_) => word("reading"),
            OperationKind::Join(_) if part.is_intake => word("building the hash table of"),
            OperationKind::Join(join) => {
                let probe = self.brief_names(operation.inputs[0]);
                return match join.has_keys {
                    true => say!("probing {tables} with {probe}", tables, probe),
                    false => say!("pairing {probe} with {tables}", probe, tables),
                };
            }
            OperationKind::Exchange(exchange) => match exchange.movement {
                Some(Movement::Broadcast) => word("broadcasting"),
                Some(Movement::Gathered) => word("gathering"),
                Some(Movement::Partitioned | Movement::RoundRobin) | None => word("shuffling"),
            },
            OperationKind::Filter { .. } => word("filtering"),
            OperationKind::Aggregation { .. } | OperationKind::Marking => word("aggregating"),
            OperationKind::Sort | OperationKind::TopN => word("sorting"),
            OperationKind::Window { .. } | OperationKind::Ranking { .. } => word("the window over"),
            OperationKind::LocalExchange { .. } => word("sharing among threads the rows of"),
            OperationKind::Project
            | OperationKind::Limit
            | OperationKind::Other
            | OperationKind::Missing => word("computing columns of"),
        };
        format!("{doing} {tables}")
    }
}
