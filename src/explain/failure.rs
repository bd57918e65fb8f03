//! A broken memory limit, explained: where it broke, why, and what would cure it.

use super::Explainer;
use super::joins::JoinView;
use super::verdict::write_lines;
use crate::cluster::{MemoryFailure, MemoryScope};
use crate::error::{Error, ErrorKind};
use crate::findings::Assessment;
use crate::layout::{LabelledText, clip};
use crate::profile::{Profile, Size};
use crate::say;
use crate::speech::word;
use crate::units::{count_rows, count_workers, format_bytes, format_count};

/// The error as Trino gives it, with no diagnosis.
pub fn memory_error(failure: &MemoryFailure) -> Error {
    let (kind, limit) = match failure.scope {
        MemoryScope::Worker(_) => (ErrorKind::ExceededLocalMemoryLimit, "per-node"),
        MemoryScope::Cluster => (ErrorKind::ExceededGlobalMemoryLimit, "distributed user"),
    };
    kind.because(format!("Query exceeded {limit} memory limit of {}", size(failure.limit)))
}

impl Explainer<'_> {
    /// The error with its cause and cures. `needs` assesses what the failed plan would have held.
    pub fn diagnosed(self, failure: &MemoryFailure, needs: &Assessment) -> Error {
        let (error, profile) = (memory_error(failure), &needs.profile);
        let holder = profile.memory.holder;
        let Some((at, &input)) = holder.and_then(|at| Some((at, profile[at].inputs.last()?)))
        else {
            return error;
        };
        let mut text = LabelledText::default();
        text.line(error.message());
        text.field(word("Limit"), [self.limit(failure)]);
        text.field(word("Operator"), [operator(profile, at, input, failure)]);
        text.field(word("Estimated"), [self.estimated(at, profile[input].expected)]);
        text.field(word("Actual"), [actual(profile, at, input)]);
        text.field(word("Cause"), &needs.causes);
        write_lines(&needs.cure_lines(word("Cure")), &mut text);
        error.kind.because(text.finish())
    }

    fn limit(self, failure: &MemoryFailure) -> String {
        let held = say!("{} ({} bytes)", size(failure.held), format_count(failure.held as f64));
        match failure.scope {
            MemoryScope::Worker(worker) => {
                say!("query_max_memory_per_node: worker {} held {held}", worker + 1, held)
            }
            MemoryScope::Cluster => {
                let workers = count_workers(self.properties.worker_count);
                say!("query_max_memory: {workers} held {held} in all", workers, held)
            }
        }
    }

    /// What the optimizer believed of the input when it chose.
    fn estimated(self, at: usize, of_final_plan: Size) -> String {
        let decision = self.plan.nodes().nth(at).and_then(JoinView::of).and_then(|it| it.decision);
        let Size { rows, bytes } = decision
            .map_or(of_final_plan, |it| Size { rows: it.build.rows, bytes: it.build.bytes });
        if rows.is_nan() {
            return say!("unknown: the optimizer had no figure for this input");
        }
        say!("{} of input, {} of data", count_rows(rows), format_bytes(bytes))
    }
}

fn operator(profile: &Profile, at: usize, input: usize, failure: &MemoryFailure) -> String {
    let (name, tables, held) =
        (&profile[at].name, profile.brief_names(input), size(failure.node_held));
    match profile[at].join() {
        Some(join) => say!(
            "{name} {}, {}: {held} for its build side, {tables}",
            name,
            clip(&profile.sides(at), 60),
            join.distribution_name(),
            held,
            tables
        ),
        None => say!("{name} over {tables}: {held}", name, tables, held),
    }
}

fn actual(profile: &Profile, at: usize, input: usize) -> String {
    let (rows, memory) = (profile[input].rows, profile[at].memory);
    let (rows, bytes, place) = match profile[at].join() {
        Some(join) if join.is_broadcast() => (rows.most, memory.most, word("on every worker")),
        _ => (rows.total, memory.total, word("in all")),
    };
    let at_least = if profile.memory.is_whole { "" } else { word("at least ") };
    say!(
        "{at_least}{} of input, which need {at_least}{} {place}",
        at_least,
        count_rows(rows),
        at_least,
        format_bytes(bytes),
        place
    )
}

fn size(bytes: u64) -> String {
    format_bytes(bytes as f64)
}
