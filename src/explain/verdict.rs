//! An assessment as text and as JSON.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::findings::{Assessment, Finding, VerdictLine};
use crate::layout::{LabelledText, align, clip};
use crate::profile::{Basis, Fit, Profile, Size};
use crate::say;
use crate::speech::word;
use crate::units::{count_rows, format_bytes};

/// It goes up when a field of the JSON changes its meaning, and not when one is added.
const JSON_VERSION: u32 = 1;

pub fn write_lines(lines: &[VerdictLine], text: &mut LabelledText) {
    for line in lines {
        text.field(line.label, &line.paragraphs);
        text.verbatim("", line.statements.iter().map(|statement| format!("  {statement}")));
    }
}

pub fn write_findings<'a>(
    findings: impl IntoIterator<Item = &'a Finding>,
    text: &mut LabelledText,
) {
    for finding in findings.into_iter().filter(|it| !it.paragraphs.is_empty()) {
        text.field(word(finding.kind.into()), finding.text());
    }
}

/// What DIAGNOSE prints: the verdict, the joins, the findings, and what the text cannot tell.
pub fn diagnosis_text(assessment: &Assessment) -> String {
    let profile = &assessment.profile;
    let mut blocks = [(); 4].map(|()| LabelledText::default());
    let [verdict, joins, findings, gaps] = &mut blocks;
    if let Some(reported) = &profile.reported {
        verdict.line(&say!(
            "Verdict, from {} ({})",
            reported.source,
            word(&profile.basis.to_string())
        ));
        gaps.field(word("Not told"), &reported.gaps);
    }
    write_lines(&assessment.verdict(), verdict);
    for (number, (at, join)) in (1..).zip(profile.joins()) {
        joins.line(&say!(
            "Join {number}: {}, {}",
            number,
            profile[at].name,
            join.distribution_name()
        ));
        joins.field(word("On"), join.condition.as_deref().map(|condition| clip(condition, 240)));
        let output = profile.pair_filter(at).unwrap_or(at);
        let parts = [profile[at].inputs[0], profile[at].inputs[1], output].map(|part| {
            let Size { rows, bytes } = profile.size(part);
            let name =
                if part == output { String::new() } else { clip(&profile.brief_names(part), 40) };
            vec![name, count_rows(rows), format_bytes(bytes)]
        });
        for (label, line) in
            ["Probe", "Build", word("Output")].into_iter().zip(align(&parts, "<>>"))
        {
            joins.verbatim(label, [line]);
        }
    }
    write_findings(&assessment.findings, findings);
    let titles = ["", "", word("Findings\n"), word("Limits of this diagnosis\n")];
    let blocks = titles.into_iter().zip(blocks.map(LabelledText::finish));
    blocks
        .filter(|(_, text)| !text.is_empty())
        .map(|(title, text)| format!("{title}{text}"))
        .join("\n\n")
}

/// All of an assessment. An unknown figure is null.
pub fn assessment_json(assessment: &Assessment) -> Value {
    let profile = &assessment.profile;
    let (fit, held, is_modelled) =
        (profile.fit(), profile.known_held(), profile.reported.is_none());
    let lines = assessment
        .verdict()
        .into_iter()
        .map(|it| json!({ "label": it.label, "text": it.paragraphs.join(" ") }));
    let cures = assessment.cures.iter().map(|cure| {
        json!({ "advice": cure.advice, "statements": cure.statements(), "tried": cure.was_tried })
    });
    let findings = assessment.findings.iter().filter(|it| !it.paragraphs.is_empty()).map(|it| {
        json!({
            "kind": it.kind.to_string().to_lowercase().replace(' ', "_"),
            "join": assessment.join_of(it).and_then(|at| profile.join_number(at)),
            "text": it.paragraphs.join("\n"),
            "advice": it.advice,
        })
    });
    let exchanges = profile.operations.iter().enumerate().filter_map(|(at, it)| {
        Some(json!({
            "movement": it.exchange()?.movement.map(|movement| movement.to_string()),
            "tables": profile.brief_names(at),
            "from_stages": it.inputs.iter().map(|input| profile[*input].stage).collect_vec(),
            "to_stage": it.stage,
            "bytes": count(it.bytes),
        }))
    });
    let seconds =
        profile.reported.as_ref().map_or(Some(assessment.timing.seconds), |it| it.seconds);
    let has_network =
        !profile.operations.is_empty() && (is_modelled || profile.basis == Basis::Measured);
    let costliest = match profile.joins()[..] {
        [(only, _)] => Some(only),
        _ => assessment.costliest_join().map(|(at, _)| at),
    };
    json!({
        "version": JSON_VERSION,
        "basis": profile.basis.to_string(),
        "verdict": {
            "fits": (fit != Fit::Unknown).then_some(!matches!(fit, Fit::Breaks(_))),
            "error": if let Fit::Breaks(limit) = fit { Some(limit.error_name()) } else { None },
            "workers": profile.settings.workers,
            "peak_worker_bytes": count(held.most),
            "peak_with_buffers_bytes": count(profile.held_with_buffers()),
            "total_memory_bytes": count(held.total),
            "worker_limit_bytes": count(profile.settings.worker_limit),
            "total_limit_bytes": count(profile.settings.total_limit),
            "network_bytes": has_network.then(|| count(profile.network_bytes())),
            "cluster_ms": seconds.map(|seconds| count((seconds * 1000.0).ceil())),
            "bottleneck": assessment.bottleneck().filter(|_| is_modelled),
            "costliest_join": costliest.and_then(|at| profile.join_number(at)),
            "changes": cures.collect_vec(),
            "lines": lines.collect_vec(),
        },
        "joins": profile.joins().into_iter().map(|(at, _)| join_json(profile, at)).collect_vec(),
        "exchanges": exchanges.collect_vec(),
        "findings": findings.collect_vec(),
        "not_told": profile.reported.iter().flat_map(|it| &it.gaps).collect_vec(),
    })
}

fn join_json(profile: &Profile, at: usize) -> Value {
    let (operation, join) = (&profile[at], profile[at].join());
    let [probe, build] = [0, 1].map(|side| operation.inputs[side]);
    let side = |input: usize| {
        let Size { rows, bytes } = profile.size(input);
        let movement = profile.arrival(input).and_then(|(_, exchange)| exchange.movement);
        json!({
            "tables": profile.scans(input).map(|scan| &scan.name).collect_vec(),
            "rows": count(rows),
            "bytes": count(bytes),
            "movement": movement.map(|movement| movement.to_string()),
        })
    };
    let pairs = profile.size(probe).rows * profile.size(build).rows;
    json!({
        "number": profile.join_number(at),
        "name": operation.name,
        "stage": operation.stage,
        "distribution": join.and_then(|it| it.distribution).map(|it| it.to_string()),
        "condition": join.and_then(|it| it.condition.as_ref()),
        "has_hash_key": join.map(|it| it.has_keys),
        "pairs_compared": join.filter(|it| !it.has_keys).map(|_| count(pairs)),
        "has_dynamic_filter": join.map(|it| !it.dynamic_filters.is_empty()),
        "probe": side(probe),
        "build": side(build),
        "output_rows": count(profile.join_output(at)),
        "worker_bytes": count(operation.memory.most),
    })
}

/// A whole number, or null if it is unknown. One too large for 64 bits is written as a float.
pub fn count(figure: f64) -> Value {
    if figure < u64::MAX as f64 { (figure.round() as u64).into() } else { figure.into() }
}
