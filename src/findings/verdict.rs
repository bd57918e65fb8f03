//! The few lines that answer first: whether it fits, where the time goes, and what to change.

use super::{Assessment, Cure};
use crate::layout::clip;
use crate::profile::{Basis, Fit, Holding, MemoryLimit, Resource, TimePart};
use crate::say;
use crate::speech::word;
use crate::units::{count_rows, count_workers, format_bytes, format_seconds};

pub struct VerdictLine {
    pub label: &'static str,
    pub paragraphs: Vec<String>,
    /// To be copied as they are.
    pub statements: Vec<String>,
}

impl VerdictLine {
    fn new(label: &'static str, paragraphs: impl IntoIterator<Item = String>) -> Self {
        Self { label, paragraphs: paragraphs.into_iter().collect(), statements: Vec::new() }
    }
}

impl Assessment {
    pub fn verdict(&self) -> Vec<VerdictLine> {
        let failure = self.profile.reported.as_ref().and_then(|it| it.failure.as_deref());
        let lines = [
            VerdictLine::new(word("Failed"), failure.map(|error| clip(error, 300))),
            VerdictLine::new(word("Fits"), [self.fit_sentence()]),
            VerdictLine::new(word("Cause"), self.causes.clone()),
            VerdictLine::new(word("Time"), self.time_sentence()),
            VerdictLine::new(word("Costliest"), self.costliest_sentence()),
        ];
        let lines = lines.into_iter().chain(self.changes());
        lines.filter(|line| !line.paragraphs.is_empty()).collect()
    }

    /// The cures, of which the first has this label.
    pub fn cure_lines(&self, first: &'static str) -> Vec<VerdictLine> {
        let (rewrites, others): (Vec<_>, Vec<_>) =
            self.cures.iter().partition(|it| it.is_rewrite());
        let line = |label, cure: &Cure| VerdictLine {
            statements: cure.statements(),
            ..VerdictLine::new(label, [cure.advice.clone()])
        };
        let labels = [first].into_iter().chain(std::iter::repeat(word("Or")));
        let others = labels.zip(others).map(|(label, cure)| line(label, cure));
        rewrites.into_iter().map(|cure| line(word("Rewrite"), cure)).chain(others).collect()
    }

    fn changes(&self) -> Vec<VerdictLine> {
        if !self.cures.is_empty() {
            return self.cure_lines(word("Change"));
        }
        let advised = self.findings.iter().filter(|it| !it.paragraphs.is_empty());
        let mut advice = advised.filter_map(|it| Some((it.kind, it.advice.clone()?))).peekable();
        let first_kind = advice.peek().map(|(kind, _)| *kind);
        let mut advice: Vec<_> =
            advice.filter(|it| Some(it.0) == first_kind).map(|it| it.1).collect();
        advice.dedup();
        if advice.is_empty() {
            advice.push(
                match self.profile.fit() {
                    Fit::Narrowly => word("Allow a worker the upper figure, to be safe."),
                    _ if !self.findings.is_empty() => {
                        word("Nothing is certain to help; see the findings.")
                    }
                    Fit::Fits
                        if self.profile.reported.is_none()
                            && self.profile.basis == Basis::Estimated =>
                    {
                        word("Nothing: no other distribution that fits is clearly faster.")
                    }
                    _ => word("Nothing was found to change."),
                }
                .to_owned(),
            );
        }
        vec![VerdictLine::new(word("Change"), advice)]
    }

    pub fn fit_sentence(&self) -> String {
        let (profile, size) = (&self.profile, format_bytes);
        let (memory, settings) = (&profile.memory, &profile.settings);
        if profile.reported.is_some() {
            return self.reported_fit();
        }
        let holds = say!(
            "the fullest worker holds {} (limit {}), and all together {} (limit {})",
            size(profile.held().most),
            size(settings.worker_limit),
            size(profile.held().total),
            size(settings.total_limit)
        );
        let at_least = if memory.is_whole { "" } else { word("at least ") };
        match profile.fit() {
            Fit::Fits => say!("Yes: {holds}.", holds),
            Fit::Narrowly => say!(
                "Perhaps: {holds}. But Trino's buffers may take a worker to {}.",
                holds,
                size(profile.held_with_buffers())
            ),
            Fit::Spills => {
                say!("By spilling {} to disk: {holds}.", size(profile.spilled().total), holds)
            }
            Fit::Breaks(MemoryLimit::PerWorker) => say!(
                "No: a worker needs {at_least}{}, and query_max_memory_per_node is {}.{}",
                at_least,
                size(memory.pinned.most),
                size(settings.worker_limit),
                self.holder_sentence()
            ),
            Fit::Breaks(_) => say!(
                "No: all workers together need {at_least}{}, and query_max_memory is {}.{}",
                at_least,
                size(memory.pinned.total),
                size(settings.total_limit),
                self.holder_sentence()
            ),
            Fit::Unknown if memory.is_whole => say!(
                "Not known, since the server does not list its limits. The fullest worker holds {}, and \
                 all together {}.",
                size(profile.held().most),
                size(profile.held().total)
            ),
            Fit::Unknown if profile.basis == Basis::Measured => {
                say!("Not known: the query failed first.")
            }
            Fit::Unknown if memory.ceiling.total.is_finite() => say!(
                "Not known, since a size is not. If the steps that have no estimate kept every row, \
                 the fullest worker would hold {} and all together {}{}.",
                size(memory.ceiling.most),
                size(memory.ceiling.total),
                match settings.limit_broken_by(memory.ceiling) {
                    _ if settings.worker_limit.is_nan() => "",
                    Some(_) => word(", which is over the limits"),
                    None => word(", which is within the limits"),
                }
            ),
            Fit::Unknown => say!("Not known, since a size is not."),
        }
    }

    fn reported_fit(&self) -> String {
        let (profile, size) = (&self.profile, format_bytes);
        let of = |limit: f64| {
            if limit.is_nan() { String::new() } else { say!(" of {}", size(limit)) }
        };
        let peaks = [
            (profile.memory.needed.most, word("The fullest worker held")),
            (profile.memory.needed.total, word("All workers together held")),
        ];
        let peaks = peaks.into_iter().filter(|(bytes, _)| *bytes > 0.0);
        let peaks: String = peaks.map(|(bytes, who)| format!(" {who} {}.", size(bytes))).collect();
        let answer = match profile.fit() {
            Fit::Breaks(MemoryLimit::PerWorker) => {
                say!("No: it broke the per-node limit{}.", of(profile.settings.worker_limit))
            }
            Fit::Breaks(MemoryLimit::Total) => {
                say!(
                    "No: it broke the limit{} on all workers together.",
                    of(profile.settings.total_limit)
                )
            }
            Fit::Breaks(MemoryLimit::Pool) => {
                say!("No: a worker ran out of memory, and Trino killed this query to free some.")
            }
            Fit::Fits | Fit::Narrowly | Fit::Spills => say!("Yes: it ran to its end."),
            Fit::Unknown => say!("Not known from this text."),
        };
        let consumer = profile.reported.iter().flat_map(|it| it.consumers.first()).next();
        let largest = match consumer {
            Some((operator, bytes)) => {
                let what = match (profile.memory.holder, Holding::of(operator)) {
                    (Some(at), _) => format!("{} ({operator})", self.holding_of(at)),
                    (None, Some((_, what))) => format!("{what} ({operator})"),
                    (None, None) => clip(operator, 60),
                };
                say!(" The largest part, {}, was {what}.", size(*bytes), what)
            }
            None if profile.memory.holder.is_some() => self.holder_sentence(),
            None => self.largest_build().unwrap_or_default(),
        };
        let task = profile
            .reported
            .iter()
            .filter(|_| profile.memory.needed.most.is_nan())
            .find_map(|it| it.fullest_task);
        let task = task.map(|(stage, peak)| {
            say!(" The fullest task, of fragment {stage}, held {}.", stage, size(peak))
        });
        answer + &peaks + &task.unwrap_or_default() + &largest
    }

    fn largest_build(&self) -> Option<String> {
        let profile = &self.profile;
        let builds = profile
            .joins()
            .into_iter()
            .map(|(at, join)| (at, join, profile.size(profile[at].inputs[1]).bytes));
        let known = builds.filter(|(.., bytes)| *bytes > 0.0 && !profile.was_cut_short);
        let (at, join, bytes) = known.max_by(|a, b| a.2.total_cmp(&b.2))?;
        Some(say!(
            " The largest known build is that of join {}, {}: {} of data {}{}.",
            profile.join_number(at)?,
            profile.brief_names(profile[at].inputs[1]),
            format_bytes(bytes),
            if join.is_broadcast() { word("on every worker") } else { word("in all") },
            if join.has_keys { word(", before its hash table") } else { "" }
        ))
    }

    fn holder_sentence(&self) -> String {
        let sentence = |at| say!(" The largest part is {}.", self.holding_of(at));
        self.profile.memory.holder.map(sentence).unwrap_or_default()
    }

    /// Such as `the build side of join 1, customer`.
    fn holding_of(&self, at: usize) -> String {
        let profile = &self.profile;
        let tables = profile.brief_names(profile[at].inputs.last().copied().unwrap_or(at));
        match profile.join_number(at) {
            Some(number) => say!("the build side of join {number}, {tables}", number, tables),
            None => say!("the {} over {tables}", profile[at].name, tables),
        }
    }

    /// How long it takes, and what most of that goes to.
    pub fn time_sentence(&self) -> Option<String> {
        let profile = &self.profile;
        if let Some(reported) = &profile.reported {
            let timed =
                profile.operations.iter().enumerate().filter(|(_, it)| it.reported_cpu > 0.0);
            let cpu: f64 = timed.clone().map(|(_, it)| it.reported_cpu).sum();
            let largest = timed.max_by(|a, b| a.1.reported_cpu.total_cmp(&b.1.reported_cpu));
            let elapsed = reported.seconds.map(|it| say!("It ran for {}.", format_seconds(it)));
            let spent = largest.map(|(at, it)| {
                say!(
                    "Its operators took {} of CPU, {}% of that in the {} of {}.",
                    format_seconds(cpu),
                    format!("{:.0}", 100.0 * it.reported_cpu / cpu),
                    it.name,
                    if it.join().is_some() {
                        clip(&profile.sides(at), 60)
                    } else {
                        profile.brief_names(at)
                    }
                )
            });
            return elapsed.into_iter().chain(spent).reduce(|a, b| format!("{a} {b}"));
        }
        if profile.was_cut_short || self.timing.seconds.is_nan() {
            return None;
        }
        let settings = &profile.settings;
        let dominant = self.timing.dominant().map(|(part, share)| {
            say!(
                " The largest part, {}%, is {}.",
                format!("{:.0}", 100.0 * share),
                self.spent_on(part)
            )
        });
        Some(say!(
            "About {} by a model, on {} with {} and {}/s.{}",
            format_seconds(self.timing.seconds.max(0.001)),
            count_workers(settings.workers?),
            if settings.cores == 1.0 { say!("1 core") } else { say!("{} cores", settings.cores) },
            format_bytes(settings.bandwidth),
            dominant.unwrap_or_default()
        ))
    }

    /// Such as `network for broadcasting customer`.
    pub fn spent_on(&self, part: TimePart) -> String {
        let resource = match part.resource {
            Resource::Cpu => "CPU",
            Resource::Network => word("network"),
            Resource::Disk => word("disk"),
        };
        say!("{resource} for {}", resource, self.profile.activity(part))
    }

    /// What the largest part of the modelled time is spent on.
    pub fn bottleneck(&self) -> Option<String> {
        self.timing.dominant().map(|(part, _)| self.spent_on(part))
    }

    fn costliest_sentence(&self) -> Option<String> {
        let (profile, joins) = (&self.profile, self.profile.joins());
        let (at, share) = match joins[..] {
            [] => return None,
            [(only, _)] => (only, None),
            _ => match self.costliest_join() {
                Some((at, share)) => (at, Some(share)),
                None => return Some(say!("Not known, since a join's size is not.")),
            },
        };
        let [probe, build] = [0, 1].map(|side| profile.size(profile[at].inputs[side]));
        // A pasted plan's estimates are enough to rank its joins, but not to time them.
        let is_timed = profile.reported.is_none() || profile.basis == Basis::Measured;
        let share = share
            .filter(|_| is_timed)
            .map(|it| say!(", with {}% of the joins' time", format!("{:.0}", 100.0 * it)));
        let mut sentence = say!(
            "Join {}, {}: {}{}.",
            profile.join_number(at)?,
            clip(&profile.sides(at), 60),
            profile[at].join()?.distribution_name(),
            share.unwrap_or_default()
        );
        if probe.rows.is_finite() && build.rows.is_finite() && !profile.was_cut_short {
            let (probe, build) = (count_rows(probe.rows), count_rows(build.rows));
            sentence += &say!(" It streams {probe} past a build of {build}", probe, build);
            let rows = profile.join_output(at);
            sentence += &if rows.is_finite() {
                say!(", and gives {}.", count_rows(rows))
            } else {
                ".".to_owned()
            };
        }
        Some(sentence)
    }
}
