//! The page that `--report` writes.

use regex::Regex;

use crate::lab::{Q, joinlab, project_path};

const ANALYZED: &str = "ANALYZE orders; ANALYZE customer;";

/// The page, and what the script printed as CSV.
fn report(script: &str) -> (String, String) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("report.html");
    let flags = ["--scale", "0.01", "--output-format", "CSV_UNQUOTED", "--report"];
    let ran = joinlab(&[&flags[..], &[path.to_str().unwrap()]].concat(), script);
    assert_eq!(ran.status, 0, "{}", ran.stderr);
    (std::fs::read_to_string(path).unwrap(), ran.stdout)
}

fn columns(page: &str) -> Vec<&str> {
    page.split("<article").skip(1).collect()
}

fn numbers(text: &str, pattern: &str) -> Vec<f64> {
    let regex = Regex::new(pattern).unwrap();
    regex.captures_iter(text).map(|found| found[1].parse().unwrap()).collect()
}

/// The heights of a column's ribbons, from where each one's far end starts and stops.
fn ribbons(column: &str) -> Vec<f64> {
    let (tops, bottoms) = (numbers(column, r" ([\d.]+)V"), numbers(column, r"V([\d.]+)C"));
    tops.iter().zip(bottoms).map(|(top, bottom)| bottom - top).collect()
}

#[test]
fn both_distributions_are_shown_and_the_automatic_one_is_marked() {
    let (page, _) = report(&format!("{ANALYZED} {Q}"));
    let [broadcast, partitioned] = columns(&page)[..] else { panic!("not two columns: {page}") };

    assert!(broadcast.contains("orders x customer: REPLICATED"));
    assert!(broadcast.contains("what AUTOMATIC plans"));
    assert!(partitioned.contains("orders x customer: PARTITIONED"));
    assert!(!partitioned.contains("what AUTOMATIC plans"));
    assert!(broadcast.contains(r#"<td class="estimated">1,500</td><td class="actual">1,500</td>"#));
    assert!(partitioned.contains("ribbon probe") && !broadcast.contains("ribbon probe"));
}

#[test]
fn ribbons_are_to_the_scale_of_the_bytes_that_compare_reports() {
    let (page, csv) = report(&format!("SET SESSION worker_count = 3; COMPARE {Q}"));
    let bytes = numbers(&csv, r"(?m)^(?:BROADCAST|PARTITIONED),.*,OK,1,(\d+),");
    let drawn: Vec<f64> = columns(&page).iter().map(|it| ribbons(it).iter().sum()).collect();

    let ratio = (drawn[0] / drawn[1]) / (bytes[0] / bytes[1]);
    assert!((ratio - 1.0).abs() < 0.01, "{drawn:?} for {bytes:?}");
}

#[test]
fn a_hundred_workers_have_a_bar_each_and_few_ribbons() {
    let (page, _) = report(&format!("SET SESSION worker_count = 100; {Q}"));

    for column in columns(&page) {
        assert_eq!(column.matches("<title>Worker ").count(), 100);
        assert!((1..=3 * 8 * 8).contains(&ribbons(column).len()));
    }
}

#[test]
fn a_sweep_has_charts_and_marks_the_runs_that_failed() {
    let sweep = "COMPARE (query_max_memory_per_node IN ('60kB', '1GB'))";
    let (page, _) = report(&format!("{ANALYZED} {sweep} {Q}"));
    let failed = columns(&page).into_iter().map(|it| it.contains("Failed: EXCEEDED_LOCAL_MEMORY"));

    assert!(page.contains("As query_max_memory_per_node changes"));
    assert_eq!(failed.collect::<Vec<_>>(), [true, false, false, false]);
    assert!(columns(&page)[0].contains(r#"<rect class="over""#));
    assert!(page.contains("<title>query_max_memory_per_node = 1GB, PARTITIONED: "));
}

#[test]
fn names_values_and_messages_stay_text_and_nothing_is_fetched() {
    let (page, _) = report(
        r#"CREATE TABLE "<em>" AS SELECT name AS """><u>", nationkey FROM nation;
           COMPARE SELECT CAST('</pre><script>&' || """><u>" AS integer) AS "'<s>"
           FROM "<em>" JOIN customer USING (nationkey) WHERE comment <> '</svg><img src=x>'"#,
    );

    for markup in ["<em>", "<u>", "<s>", "<script", "<img", "</svg><img", "//", "href", "url("] {
        assert!(!page.contains(markup), "{markup}");
    }
    assert!(page.contains("Cannot cast &#x27;&lt;/pre&gt;&lt;script&gt;&amp;"));
    assert!(page.contains("memory.default.&lt;em&gt;"));
}

#[test]
fn without_a_query_there_is_an_error_and_no_page() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("report.html");
    let ran = joinlab(&["--report", path.to_str().unwrap()], "SHOW CATALOGS");

    assert_eq!(ran.status, 1);
    assert!(ran.stderr.contains("Run a query that reads a table first"), "{}", ran.stderr);
    assert!(!path.exists());
}

#[test]
fn the_verdict_and_the_plan_that_would_run_come_first() {
    let six = "FORECAST SELECT n.name, sum(l.extendedprice) FROM customer c JOIN orders o USING (custkey) \
               JOIN lineitem l USING (orderkey) JOIN supplier s USING (suppkey) \
               JOIN nation n ON s.nationkey = n.nationkey JOIN region r USING (regionkey) GROUP BY 1";
    let (page, _) = report(&format!("USE tpch.sf1; {six}"));
    let place = |text: &str| page.find(text).unwrap_or_else(|| panic!("no {text}: {page}"));

    assert!(place("<h2>Verdict") < place("The plan that would run"));
    assert!(place("Where the time goes") < place("<article"));
    assert_eq!(page.matches(r#"<li class="costliest""#).count(), 1);
    assert!(page.contains("Forecast from statistics with join_distribution_type = AUTOMATIC"));
    assert_eq!(page.matches("Why: ").count(), 5);
    assert!(!page.contains("Actual") && !page.contains("NaN"));
}

#[test]
fn a_forecast_of_unknown_sizes_is_drawn_without_figures() {
    let (page, _) = report(&format!("FORECAST (worker_count IN (2, 8)) {Q}"));
    assert!(page.contains("Not known, since a size is not") && page.contains("<dd>?</dd>"));
    assert!(!page.contains("NaN") && !page.contains("<dd>0B</dd>"));
}

#[test]
fn a_diagnosis_is_drawn_too() {
    let record = project_path("tests/data/printed/broadcast-record.json");
    let (page, _) = report(&format!("{Q}; DIAGNOSE '{}'", record.display()));
    assert!(
        page.contains("it broke the per-node limit of 16MB") && page.contains("tpch.sf1.customer")
    );
    assert!(columns(&page).is_empty() && !page.contains("NaN"));
}
