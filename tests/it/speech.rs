//! Russian, and the hints for slips of the hand.

use std::collections::BTreeMap;
use std::fs;

use regex::Regex;

use crate::lab::{Lab, binary, files_under, joinlab, project_path, without_times};

const JOIN: &str = "SELECT count(*), max(c.name) FROM tpch.tiny.orders o JOIN tpch.tiny.customer c USING (custkey)";

fn in_russian(script: &str) -> String {
    let ran = joinlab(&["--lang", "ru", "--ignore-errors"], script);
    ran.stdout + &ran.stderr
}

#[test]
fn the_catalogue_has_every_message_in_the_code_and_no_other() {
    let catalogue: BTreeMap<String, String> =
        serde_json::from_str(include_str!("../../src/speech/ru.json")).unwrap();
    let sources = files_under(&project_path("src"), "rs")
        .into_iter()
        .map(|it| fs::read_to_string(it).unwrap());
    let code =
        Regex::new(r"\\\n\s*").unwrap().replace_all(&sources.collect::<String>(), "").into_owned();
    let message = Regex::new(r#"\b(?:say!|word)\(\s*("(?:[^"\\]|\\.)*")"#).unwrap();
    for found in message.captures_iter(&code) {
        let english: String = serde_json::from_str(&found[1]).unwrap();
        assert!(catalogue.contains_key(&english), "ru.json lacks {english:?}");
    }
    // These are the names of an enum's variants, which the code does not spell as text.
    let derived = [
        "Skew",
        "Estimate",
        "Expansion",
        "Stale",
        "Guess",
        "Workers",
        "broadcast",
        "partitioned",
        "gathered",
        "measured",
    ];
    for english in catalogue.keys().filter(|it| !derived.contains(&it.as_str())) {
        assert!(
            code.contains(&serde_json::to_string(english).unwrap()),
            "nothing says {english:?}"
        );
    }
}

#[test]
fn explanations_and_diagnoses_are_in_russian() {
    let plan = project_path("tests/data/printed/skew-analyze.txt");
    let script = format!(
        "EXPLAIN WHY {JOIN}; DIAGNOSE '{}'; SET SESSION query_max_memory_per_node = '10kB'; {JOIN}",
        plan.display()
    );
    insta::assert_snapshot!(in_russian(&script));
}

#[test]
fn plans_json_and_columns_are_the_same_in_any_language() {
    for statement in
        ["EXPLAIN", "EXPLAIN ANALYZE", "EXPLAIN WHY (FORMAT JSON)", "FORECAST", "COMPARE"]
    {
        let [english, russian] =
            ["en", "ru"].map(|it| joinlab(&["--lang", it], format!("{statement} {JOIN}")));
        let steady = |text: &str| {
            without_times(text).split_whitespace().collect::<String>().replace("--", "")
        };
        assert_eq!(
            steady(&russian.stdout).trim_matches('-'),
            steady(&english.stdout).trim_matches('-')
        );
    }
    assert!(in_russian(&format!("FORECAST {JOIN}")).contains("По модели"));
}

#[test]
fn the_report_is_in_the_language_of_the_locale() {
    let page = tempfile::NamedTempFile::new().unwrap();
    let mut command = binary();
    command.env("LANGUAGE", "ru_RU.UTF-8").args(["--execute", JOIN, "--report"]).arg(page.path());
    assert!(command.output().unwrap().status.success());
    let page = fs::read_to_string(page).unwrap();
    // Other systems keep the locale elsewhere than in the environment.
    assert_eq!(
        page.contains("<html lang=\"ru\">") && page.contains("Распределения рядом"),
        cfg!(target_os = "linux")
    );
}

#[test]
fn a_slip_is_named() {
    let mut lab = Lab::new();
    for (slip, hint) in [
        ("SET SESSION join-distribution-type = 'BROADCAST'", "the name is join_distribution_type"),
        ("RESET SESSION query-max-memory", "the name is query_max_memory"),
        ("SET SESSION join_max_broadcast_table_size = 100MB", "in single quotes: '100MB'"),
        ("SELECT с.name FROM customer c", "The с in с is a Cyrillic letter"),
        ("SELECT cuѕtkey, 1 AS сумма FROM customer", "needs double quotes"),
        ("SELECT custkеy FROM customer", "With Latin ones, it is custkey"),
        ("SET SESSION join_distribution_type = 'ВROADCAST'", "With Latin ones, it is BROADCAST"),
        ("ыудусе 1", "ыудусе is select typed in the Russian keyboard layout"),
        ("SELECT 1 FROM щквукы", "is orders typed in"),
        ("SELECT 1 AS сумма", "needs double quotes"),
        ("SELECT 1 FROM sf100.orders", "write tpch.sf100"),
        ("SELECT row_number FROM tpch.tiny.region", "hidden columns"),
        ("SELECT current_path", "Trino has current_path(), but joinlab does not run it"),
    ] {
        let error = lab.error(slip);
        assert!(error.message().contains(hint), "{slip}: {error}");
    }
}
