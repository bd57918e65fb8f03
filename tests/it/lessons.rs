//! The lessons: their recorded transcripts, a real Trino's answers, their two languages, and a
//! teacher's own file.

use std::collections::BTreeSet;
use std::io::{Read, Write};
use std::process::Stdio;
use std::{env, fs};

use itertools::Itertools;
use joinlab::frontend::{Lesson, Splitter};
use regex::Regex;

use crate::conformance::cases;
use crate::lab::{Ran, binary, joinlab, project_path, without_times};

/// Both streams of a piped replay in the order written, without the times.
fn transcript(args: &[&str]) -> String {
    let (mut reader, writer) = std::io::pipe().unwrap();
    let both = writer.try_clone().unwrap();
    let mut child =
        binary().args(args).stdin(Stdio::null()).stdout(writer).stderr(both).spawn().unwrap();
    let mut text = String::new();
    reader.read_to_string(&mut text).unwrap();
    assert!(child.wait().unwrap().success(), "{text}");
    without_times(&text)
}

/// The figures in the text, without the marks between their thousands.
fn figures(text: &str) -> BTreeSet<String> {
    let figure = Regex::new(r"\b\d+(?:[, ]\d{3}\b)*(?:\.\d+)?(?:[kM]B)?").unwrap();
    figure.find_iter(text).map(|found| found.as_str().replace([',', ' '], "")).collect()
}

/// The lesson's prose in one language, read from its file.
fn prose(script: &str, mark: &str) -> Vec<String> {
    let is_directive =
        |line: &str| [" lesson-format", " show-lines"].iter().any(|it| line.starts_with(it));
    let passages = script.split(mark).skip(1).map(|rest| {
        let lines = rest.lines().enumerate().map_while(|(index, line)| match index {
            0 => Some(line),
            _ => line
                .strip_prefix("--")
                .filter(|line| !line.starts_with(" ru:") && !is_directive(line)),
        });
        lines.collect::<String>()
    });
    passages.collect()
}

/// What a replay answered to the predictions, and how its statements failed.
fn answers(transcript: &str) -> String {
    let answer = Regex::new(r"(?m)Answer: .*|^Query failed \(\w+\)").unwrap();
    answer.find_iter(transcript).map(|found| format!("{}\n", found.as_str())).collect()
}

/// The answers of a replay on a real Trino. `REMAKE=1` asks the server in `JOINLAB_TRINO` again.
fn trinos_answers(name: &str) -> String {
    let path = project_path(&format!("tests/data/lesson-answers/{name}.txt"));
    if let (Ok(_), Ok(server)) = (env::var("REMAKE"), env::var("JOINLAB_TRINO")) {
        let flags = ["--server", &server, "--output-format", "CSV_UNQUOTED"];
        let release = joinlab(&flags, "SELECT version()").stdout;
        let replayed = transcript(&["lesson", name, "--server", &server, "--catalog", "hive"]);
        fs::write(&path, format!("Trino {release}{}", answers(&replayed))).unwrap();
    }
    let recorded = fs::read_to_string(path).unwrap();
    recorded.lines().skip(1).map(|line| format!("{line}\n")).collect()
}

/// Trino's EXPLAIN is recorded for each query, up to where the lesson makes tables of its own.
fn assert_plans_are_recorded(script: &str) {
    let recorded = cases("explain");
    let statements = Splitter::split(script).map(|step| step.sql.split_whitespace().join(" "));
    for sql in statements.take_while(|sql| !sql.starts_with("CREATE")) {
        let is_recorded = recorded.iter().any(|case| sql.ends_with(&case.sql));
        assert!(is_recorded || !sql.contains("SELECT"), "run tools/lesson_cases.py for {sql}");
    }
}

fn check(name: &str, script: &str) {
    let replayed = transcript(&["lesson", name]);
    if !Lesson::parse(script).unwrap().needs_simulator() {
        assert_eq!(answers(&replayed), trinos_answers(name));
    }
    assert_plans_are_recorded(script);

    let (english, russian) = (prose(script, "-- en:"), prose(script, "-- ru:"));
    assert_eq!(english.len(), russian.len());
    for (english, russian) in english.iter().zip(&russian) {
        assert_eq!(figures(english), figures(russian), "{english}");
    }

    // Each size and each fraction that the prose states is one that the engine printed.
    let printed: Vec<_> = replayed.split("\n\n").filter(|part| is_output(part)).collect();
    let printed = figures(&printed.join("\n"));
    for figure in figures(&english.join("\n")).iter().filter(|figure| figure.contains('.')) {
        assert!(printed.contains(figure), "{name} states {figure}");
    }
    insta::with_settings!({prepend_module_to_snapshot => false, omit_expression => true}, {
        insta::assert_snapshot!(format!("lesson-{name}"), replayed);
    });
}

/// Results are indented, where a paragraph of prose starts at the margin.
fn is_output(part: &str) -> bool {
    part.starts_with(' ') || part.starts_with("joinlab:")
}

macro_rules! lessons {
    ($($test:ident: $name:literal,)*) => {
        $(#[test]
        fn $test() {
            check($name, include_str!(concat!("../../examples/", $name, ".sql")));
        })*

        #[test]
        fn every_example_is_listed_in_both_languages() {
            for (language, word) in [("en", "exercises"), ("ru", "упражнения")] {
                let list = joinlab(&["lesson", "--lang", language], "").stdout;
                let names = list.lines().map_while(|line| line.split_whitespace().next());
                assert_eq!(names.collect::<Vec<_>>(), [$($name),*]);
                assert!(list.contains(word), "{list}");
            }
        }
    };
}

lessons! {
    join_distribution: "join-distribution",
    analyze: "analyze",
    stale_statistics: "stale-statistics",
    outer_joins: "outer-joins",
    worker_count: "worker-count",
    skew: "skew",
    join_order: "join-order",
    partition_pruning: "partition-pruning",
    which_is_faster: "which-is-faster",
}

#[test]
fn a_lesson_replays_in_russian() {
    insta::with_settings!({prepend_module_to_snapshot => false, omit_expression => true}, {
        insta::assert_snapshot!("lesson-outer-joins-ru", transcript(&["lesson", "outer-joins", "--lang", "ru"]));
    });
}

#[test]
fn a_lesson_is_also_a_plain_script() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/stale-statistics.sql");
    let text = transcript(&["-f", path]);
    assert!(text.contains("EXCEEDED_LOCAL_MEMORY_LIMIT") && !text.contains("Answer"), "{text}");
}

fn replay(script: &str, flags: &[&str]) -> Ran {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(script.as_bytes()).unwrap();
    joinlab(&[&["lesson", file.path().to_str().unwrap()], flags].concat(), "")
}

#[test]
fn the_answer_to_a_prediction_is_the_engines() {
    let script = "\u{feff}-- Для всех.\r\n\r\n-- en: Only\r\n-- English.\r\n-- predict distribution\r\n\
                  -- predict build\r\n\
                  SELECT max(name), sum(orderkey) FROM customer JOIN orders USING (custkey)";
    let answered = |workers| {
        replay(script, &["--catalog", "tpch", "--lang", "ru", "--workers", workers]).stdout
    };
    assert!(answered("2").starts_with("Для всех.\n\nOnly English.\n\njoinlab:tiny> SELECT"));
    assert!(
        answered("2")
            .ends_with("JOIN? Ответ: REPLICATED.\nЧто станет build-стороной? Ответ: customer.\n\n")
    );
    assert!(answered("8").contains("Ответ: PARTITIONED.\n"));
}

#[test]
fn a_faulty_lesson_fails_and_says_why() {
    let ran = replay("SELECT 1;\n-- predict weather\nSELECT 2", &[]);
    assert_eq!((ran.status, ran.stdout.as_str()), (1, ""));
    assert!(ran.stderr.contains("'-- predict weather' is no question"));

    let ran = replay("SELECT nope;\n-- Never shown.\nSELECT 2", &[]);
    assert!(ran.status == 1 && !ran.stdout.contains("Never shown"));
    assert!(joinlab(&["lesson", "skwe"], "").stderr.contains("Did you mean 'skew'?"));
}

#[test]
fn a_step_that_needs_the_simulator_is_not_sent_to_a_server() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let server = format!("http://{}", listener.local_addr().unwrap());
    let flags = ["--server", &server, "--client-request-timeout", "1s"];

    let ran = replay("SET SESSION worker_count = 8;\n-- simulator-only\nDROP TABLE t", &flags);
    assert_eq!((ran.status, ran.stdout.matches("needs the simulator").count()), (0, 2));
    let ran = joinlab(&[&["lesson", "stale-statistics"], &flags[..]].concat(), "");
    assert!(ran.stdout.starts_with("Every step of this lesson needs the simulator"));

    listener.set_nonblocking(true).unwrap();
    assert!(listener.accept().is_err());
}
