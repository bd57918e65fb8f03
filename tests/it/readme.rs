//! The README's example is what joinlab prints, and the manual's links lead somewhere.

use std::fs;

use itertools::Itertools;
use regex::Regex;

use crate::lab::{files_under, joinlab, project_path};

#[test]
fn the_example_has_todays_figures() {
    let example = |readme: &'static str| {
        readme.split("```").find(|block| block.contains("joinlab:default>")).expect("it has one")
    };
    let shown = example(include_str!("../../README.md"));
    assert_eq!(shown, example(include_str!("../../README.ru.md")));

    // The prompt folds the table to the terminal's width, so the layout cannot be compared.
    let fact = Regex::new(r"[\d.]+[kM]B|\d{6,}|REPLICATED").unwrap();
    let facts = |text| fact.find_iter(text).map(|found| found.as_str()).sorted().collect_vec();
    let typed = shown.lines().filter_map(|line| line.strip_prefix("joinlab:default>")).join("\n");
    let ran = joinlab(&[], typed);
    let printed = ran.stderr + &ran.stdout;
    assert_eq!(facts(shown), facts(&printed), "{printed}");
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
