//! The manual's transcripts are what joinlab prints, and its links lead somewhere.

use std::fs;

use itertools::Itertools;
use joinlab::frontend::format_bytes;
use regex::Regex;

use crate::lab::{files_under, joinlab, project_path, without_times};

#[test]
fn the_example_has_todays_figures() {
    let example = |readme: &'static str| {
        readme.split("```").find(|block| block.contains("joinlab:default>")).expect("it has one")
    };
    let shown = example(include_str!("../../README.md"));
    assert_eq!(shown, example(include_str!("../../README.ru.md")));

    let typed = shown.lines().filter_map(|line| line.strip_prefix("joinlab:default>")).join("\n");
    let ran = joinlab(&["--output-format", "JSON"], typed);
    let printed = ran.stdout.lines().filter(|line| line.contains("join_distribution_type"));
    let expected = printed.map(|line| {
        let row: serde_json::Value = line.parse().unwrap();
        let size = |column: &str| format_bytes(row[column].as_f64().unwrap());
        let plain = |column: &str| row[column].to_string().replace('"', "");
        let sizes = ["network_bytes", "peak_worker_bytes", "total_memory_bytes"].map(size);
        let joins = plain("joins").split_inclusive(' ').take(2).join("").trim().to_owned();
        let start = [plain("join_distribution_type"), joins, plain("status"), plain("rows")];
        [&start[..], &sizes, &["skew", "cluster_ms"].map(plain)].concat()
    });
    // The prompt folds the table to the terminal's width, so only each row's first line is compared.
    let rows = shown.lines().filter(|line| line.contains("| OK "));
    let rows = rows.map(|line| line.split('|').map(|cell| cell.trim().to_owned()).collect_vec());
    assert_eq!(rows.collect_vec(), expected.collect_vec());
}

/// A transcript is a block that starts at the prompt. It may leave lines out, and times vary.
#[test]
fn every_line_of_a_transcript_is_printed_in_that_order() {
    let pages = files_under(&project_path("docs"), "md");
    let pages = pages.iter().map(|page| fs::read_to_string(page).unwrap()).collect_vec();
    let blocks = pages.iter().flat_map(|page| page.split("```").skip(1).step_by(2));
    let transcripts = blocks.filter(|block| block.starts_with("\njoinlab:default> ")).collect_vec();
    assert!(transcripts.len() >= 8);
    for transcript in transcripts {
        let typed = |line: &str| {
            let mut prompts = ["joinlab:default> ", "              -> "].iter();
            prompts.find_map(|prompt| line.strip_prefix(prompt)).map(str::to_owned)
        };
        let ran = joinlab(&[], transcript.lines().filter_map(typed).join("\n"));
        let [stdout, stderr] = [ran.stdout, ran.stderr].map(|text| without_times(&text));
        let mut streams = [stdout.lines(), stderr.lines()];
        let shown = without_times(transcript);
        for line in shown.lines().filter(|line| !line.is_empty() && typed(line).is_none()) {
            let is_next = streams.iter_mut().any(|stream| {
                let place = stream.clone().position(|printed| printed.trim() == line.trim());
                place.and_then(|place| stream.nth(place)).is_some()
            });
            assert!(is_next, "{line}\nis not in\n{stdout}{stderr}");
        }
    }
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let link = Regex::new(r"\]\(([^):#]*)#?([^):]*)\)").unwrap();
    let readmes = ["README.md", "README.ru.md"].map(project_path);
    for page in files_under(&project_path("docs"), "md").iter().chain(&readmes) {
        for found in link.captures_iter(&fs::read_to_string(page).unwrap()) {
            let (whole, [file, anchor]) = found.extract();
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let exists = match anchor {
                "" => target.exists(),
                _ => fs::read_to_string(target).is_ok_and(|text| anchors(&text).contains(anchor)),
            };
            assert!(exists, "{}: {whole}", page.display());
        }
    }
}

/// The anchor of each heading, as GitHub makes it.
fn anchors(page: &str) -> impl Iterator<Item = String> {
    page.lines().filter(|line| line.starts_with('#')).map(|heading| {
        let words = heading.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
        words.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
    })
}
