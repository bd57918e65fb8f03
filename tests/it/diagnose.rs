//! DIAGNOSE, on what a real Trino printed: `tools/record_printed.py` saves it in `tests/data/printed`.

use std::fs;

use itertools::Itertools;
use serde_json::{Value, json};

use crate::lab::{Lab, Q, files_under, joinlab, project_path, unwrapped};

fn printed(name: &str) -> String {
    fs::read_to_string(project_path("tests/data/printed").join(name)).unwrap()
}

fn try_diagnosis(options: &str, text: &str) -> Result<String, joinlab::Error> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, text).unwrap();
    let output =
        Lab::new().session.execute(&format!("DIAGNOSE {options} '{}'", file.path().display()))?;
    Ok(output.rows().flatten().flatten().collect())
}

#[track_caller]
fn diagnosis(text: &str) -> String {
    try_diagnosis("", text).unwrap()
}

#[track_caller]
fn as_json(text: &str) -> Value {
    serde_json::from_str(&try_diagnosis("(FORMAT JSON)", text).unwrap()).unwrap()
}

#[test]
fn each_lessons_failure_is_found() {
    for (name, said) in [
        ("broadcast-error.txt", "broke the per-node limit of 16MB"),
        ("broadcast-error.txt", "does not tell which join"),
        ("broadcast-record.json", "was the build side of join 1, customer"),
        ("broadcast-record.json", "join_distribution_type is BROADCAST"),
        ("broadcast-explain.txt", "15.66MB of data on every worker"),
        ("broadcast-explain.json", "15.66MB of data on every worker"),
        ("skew-analyze.txt", "the tasks' inputs deviate by 104%"),
        ("skew-record.json", "one worker took 2.8× the mean input"),
        ("stale-analyze.txt", "The estimate for buyers is 150× too low"),
        ("larger-builds-analyze.txt", "customer x orders holds its larger side in memory"),
        ("no-key-explain.txt", "1,500 × 100 = 150,000 pairs"),
        (
            "not-in-analyze.txt",
            "SemiJoin, PARTITIONED On custkey = custkey_1 Probe customer 1,500 rows",
        ),
        ("skew-analyze-434.txt", "the tasks' inputs deviate by 71%"),
    ] {
        let text = diagnosis(&printed(name));
        assert!(unwrapped(&text).contains(said), "{name}\n{text}");
        assert!(text.lines().all(|line| line.chars().count() <= 100), "{text}");
    }
}

#[test]
fn a_plan_and_its_error_together_name_the_join() {
    insta::assert_snapshot!(diagnosis(
        &(printed("broadcast-explain.txt") + &printed("broadcast-error.txt"))
    ));
}

#[test]
fn a_broadcast_that_fails_in_its_buffers_may_still_be_partitioned() {
    let error = printed("broadcast-error.txt").replace("HashBuilderOperator", "ExchangeOperator");
    let text = diagnosis(&(printed("broadcast-explain.txt") + &error));
    assert!(text.contains("Pages in flight") && text.contains("'PARTITIONED';"), "{text}");
}

#[test]
fn a_plan_reads_the_same_however_it_was_pasted() {
    for name in [
        "broadcast-explain.txt",
        "skew-analyze.txt",
        "not-in-analyze.txt",
        "broadcast-explain.json",
    ] {
        let plan = printed(name);
        let each = |frame: &dyn Fn(&str) -> String| plan.lines().map(frame).join("\n");
        let aligned = each(&|line| format!(" {line:200} "));
        let mut pastes = vec![
            format!(
                "trino:tiny> EXPLAIN SELECT a[1]\n         -> FROM t;\n  Query Plan\n------\n{aligned}\n(1 row)\n\ntrino:tiny> "
            ),
            each(&|line| format!("| {line:200} |")),
            each(&|line| format!(" {line:200}+")),
            each(&|line| format!("> {line}")),
            format!(
                "-[ RECORD 1 ]---\nQuery Plan{}",
                each(&|line| format!("           | {line}")).split_off(10)
            ),
            format!("\u{feff}```\r\n{}```", plan.replace('\n', "\r\n")),
            format!("\"{}\"", plan.replace('"', "\"\"")),
            plan.replace('\n', "\r"),
            json!({ "Query Plan": plan }).to_string(),
            each(&|line| line.trim_start().to_owned()),
        ];
        if name.ends_with(".txt") {
            pastes.extend([
                plan.replace('\n', "\\n"),
                json!([[plan]]).to_string(),
                plan.replace(['│', '├', '└', '─'], "?"),
            ]);
        }
        let expected = diagnosis(&plan);
        for paste in pastes {
            assert_eq!(diagnosis(&paste), expected, "{paste}");
        }
    }
}

#[test]
fn a_plan_that_is_cut_off_anywhere_gives_no_other_figure() {
    for name in ["skew-analyze.txt", "broadcast-explain.txt"] {
        let plan = printed(name);
        let uncut = as_json(&plan);
        let whole = &uncut["joins"][0];
        let ends = plan.char_indices().map(|(at, _)| at).step_by(97);
        let cuts = ends.flat_map(|at| [plan[..at].to_owned(), plan[at..].to_owned()]);
        let narrowed = (30..140)
            .step_by(7)
            .map(|width| plan.lines().map(|it| it.chars().take(width).join("")).join("\n"));
        for cut in cuts.chain(narrowed) {
            let json = match try_diagnosis("(FORMAT JSON)", &cut) {
                Ok(json) => serde_json::from_str::<Value>(&json).unwrap(),
                Err(error) if error.name() == "INVALID_ARGUMENTS" => continue,
                Err(error) => panic!("{cut}\n{error}"),
            };
            for (side, figure) in
                ["probe", "build"].into_iter().cartesian_product(["rows", "bytes"])
            {
                let read = &json["joins"][0][side][figure];
                // Before its first CPU line, an EXPLAIN ANALYZE is an EXPLAIN.
                let is_same_basis = json["basis"] == uncut["basis"];
                assert!(
                    read.is_null() || *read == whole[side][figure] || !is_same_basis,
                    "{side} {figure} {read}\n{cut}"
                );
            }
        }
    }
    let plan = printed("broadcast-explain.txt");
    let text = diagnosis(&plan[..plan.rfind("Fragment").unwrap()]);
    assert!(text.contains("orders x ?") && text.contains("The text is cut off"), "{text}");
}

#[test]
fn a_plan_alone_tells_no_memory_time_or_limit() {
    let verdict = &as_json(&printed("broadcast-explain.txt"))["verdict"];
    for figure in [
        "fits",
        "workers",
        "peak_worker_bytes",
        "worker_limit_bytes",
        "network_bytes",
        "cluster_ms",
    ] {
        assert!(verdict[figure].is_null(), "{figure} in {verdict:#}");
    }
}

#[test]
fn joinlabs_own_plans_give_the_joins_that_explain_why_does() {
    let query = format!(
        "{Q} JOIN nation USING (nationkey) WHERE o.orderkey NOT IN (SELECT orderkey FROM lineitem)"
    );
    let mut lab = Lab::tiny();
    let outline = |json: &Value| {
        let joins = json["joins"].as_array().unwrap().iter();
        joins
            .map(|it| {
                json!([it["name"], it["distribution"], it["build"]["tables"], it["build"]["rows"]])
            })
            .collect_vec()
    };
    let why: Value =
        serde_json::from_str(&lab.row(&format!("EXPLAIN WHY (FORMAT JSON) {query}"))).unwrap();
    for form in ["", "(FORMAT JSON)", "(TYPE LOGICAL)", "(TYPE LOGICAL, FORMAT JSON)"] {
        assert_eq!(
            outline(&as_json(&lab.row(&format!("EXPLAIN {form} {query}")))),
            outline(&why),
            "{form}"
        );
    }
}

#[test]
fn a_large_table_that_a_filter_is_trusted_to_empty_is_a_bold_broadcast() {
    let plan = Lab::new().with("USE tpch.sf1").row(
        "EXPLAIN SELECT max(l.comment) FROM orders o JOIN lineitem l ON o.custkey = l.partkey WHERE l.tax > 0.5",
    );
    let text = unwrapped(&diagnosis(&plan));
    assert!(
        text.contains("lineitem is a broadcast build because")
            && text.contains("0 of 6,001,215 rows"),
        "{text}"
    );
}

#[test]
fn a_record_from_before_477_nests_its_stages() {
    let mut record: Value = serde_json::from_str(&printed("skew-record.json")).unwrap();
    let expected = diagnosis(&record.to_string());
    let mut stages = record.as_object_mut().unwrap().remove("stages").unwrap()["stages"].take();
    let nest = |below: Value, mut stage: Value| {
        stage["subStages"] = if below.is_null() { json!([]) } else { json!([below]) };
        stage
    };
    record["outputStage"] = stages.as_array_mut().unwrap().drain(..).rev().fold(Value::Null, nest);
    assert_eq!(diagnosis(&format!("{record:#}")), expected);
}

#[test]
fn each_kind_of_memory_error_is_recognised() {
    for (error, said) in [
        (
            "io.trino.ExceededMemoryLimitException: Query exceeded distributed user memory limit of 20GB",
            "limit of 20GB on all workers",
        ),
        (
            "Query exceeded per-node user memory\nlimit of 1GB [Allocated: 1GB, Delta: 1MB, Top Consumers: {A=1kB, WindowOperator=0.9GB}]",
            "was a window",
        ),
        (
            "Query killed because the cluster is out of memory. Please try again in a few minutes.",
            "when fewer run beside it",
        ),
    ] {
        assert!(unwrapped(&diagnosis(error)).contains(said), "{}", diagnosis(error));
    }
    let typed = Lab::new().row(printed("broadcast-error.txt").trim_end());
    assert_eq!(typed, diagnosis(&printed("broadcast-error.txt")));
}

#[test]
fn what_is_none_of_these_is_refused_with_the_reason() {
    let record = printed("skew-record.json");
    for (text, reason) in [
        ("", "No plan, query record or memory error"),
        (Q, "No plan, query record or memory error"),
        (&record[..record.len() / 2], "its end is cut off"),
        (&"{\"a\":".repeat(100_000), "nested more than"),
    ] {
        let error = try_diagnosis("", text).unwrap_err();
        assert!(error.message().contains(reason), "{error}");
    }
    assert!(
        Lab::new().error("DIAGNOSE 'no such file'").message().contains("Cannot read no such file")
    );
}

#[test]
fn the_command_reads_a_file_or_standard_input() {
    for path in files_under(&project_path("tests/data/printed"), "txt") {
        let named = joinlab(&["diagnose", path.to_str().unwrap()], "");
        let piped = joinlab(&["diagnose"], fs::read(&path).unwrap());
        assert!(named.status == 0 && named.stdout.contains("Verdict"), "{}", named.stderr);
        assert_eq!(named.stdout, piped.stdout);
    }
}
