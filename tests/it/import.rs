//! Tables made from saved DESCRIBE and SHOW STATS output.

use crate::lab::Lab;

const ALIGNED: &str = include_str!("../data/saved_aligned.txt");
const COLUMNS: &str = include_str!("../data/saved_columns.csv");
const STATISTICS: &str = include_str!("../data/saved_statistics.csv");

const JOIN: &str =
    "SELECT p.id, c.name FROM tpch.sf1.customer c JOIN payments p ON p.custkey = c.custkey";

fn import(lab: &mut Lab, texts: &[&str]) -> Result<(), String> {
    let folder = tempfile::tempdir().unwrap();
    let quoted_path = |(index, text): (usize, &&str)| {
        let path = folder.path().join(index.to_string());
        std::fs::write(&path, text).unwrap();
        format!("'{}'", path.display())
    };
    let paths: Vec<_> = texts.iter().enumerate().map(quoted_path).collect();
    let outcome = lab.session.execute(&format!("IMPORT TABLE payments FROM {}", paths.join(", ")));
    outcome.map(drop).map_err(|error| error.message().to_owned())
}

fn imported(texts: &[&str]) -> Lab {
    let mut lab = Lab::new();
    import(&mut lab, texts).unwrap_or_else(|message| panic!("{message}\n{texts:?}"));
    lab
}

#[test]
fn every_format_of_the_cli_gives_the_same_table() {
    let csv = format!("{COLUMNS}{STATISTICS}");
    let headless = STATISTICS.split_once('\n').unwrap().1;
    let markdown = csv.replace("\",\"", " | ").replace('"', "|").replace('_', "\\_");
    let forms: [&[&str]; 9] = [
        &[ALIGNED],
        &[&format!("\u{feff}{}", ALIGNED.replace('\n', "\x1b[0m\r\n"))],
        &[ALIGNED, ALIGNED],
        &[COLUMNS, STATISTICS],
        &[headless, COLUMNS],
        &[&csv.replace('"', "")],
        &[&csv.replace("\",\"", "\t").replace('"', "")],
        &[&format!("Payments;;;;;;\n;;;;;;\n{}", csv.replace("\",\"", "\";\""))],
        &[&markdown],
    ];
    for texts in forms {
        let mut lab = imported(texts);
        assert_eq!(lab.rows("DESCRIBE payments")[2], "amount, decimal(12,2), , ");
        assert_eq!(
            lab.rows("SHOW STATS FOR payments"),
            [
                "id, NULL, 4.0E9, 0.0, NULL, 1, 4000000000",
                "custkey, NULL, 150000.0, 0.25, NULL, 1, 150000",
                "amount, NULL, 980000.0, 0.0, NULL, -20.5, 1.25E7",
                "paid_on, NULL, 2192.0, 0.0, NULL, 2019-01-01, 2024-12-31",
                "note, 8.0E10, 5000.0, 0.5, NULL, NULL, NULL",
                "token, 4.8E10, NULL, 0.0, NULL, NULL, NULL",
                "NULL, NULL, NULL, NULL, 4.0E9, NULL, NULL",
            ],
            "{texts:?}"
        );
    }
}

#[test]
fn an_imported_table_is_planned_with_but_not_run() {
    let mut lab = imported(&[ALIGNED]);
    assert!(lab.row(&format!("EXPLAIN {JOIN}")).contains("distribution = REPLICATED"));
    assert!(lab.row(&format!("EXPLAIN WHY {JOIN}")).contains("4,000,000,000"));
    lab.run("CALL system.set_stats(schema_name => 'default', table_name => 'payments', row_count => 400000)");
    assert!(lab.row(&format!("EXPLAIN {JOIN}")).contains("distribution = PARTITIONED"));

    for sql in [JOIN, "ANALYZE payments", "INSERT INTO payments (id) VALUES 1"] {
        assert!(lab.error(sql).message().contains("statistics and no rows"), "{sql}");
    }
}

#[test]
fn damaged_output_is_refused_with_the_cause() {
    let without = |start: &str| {
        let lines = STATISTICS.lines().filter(|line| !line.starts_with(start));
        lines.collect::<Vec<_>>().join("\n")
    };
    let cases = [
        (String::new(), "No output of SHOW STATS"),
        (without("\"note\""), "'note' is in the output of DESCRIBE but not of SHOW STATS"),
        (without("\"\","), "row count, is missing"),
        (STATISTICS.replace("\"0.25\"", "\"0,25\""), "nulls_fraction is '0,25'"),
        (STATISTICS.replace("\"0.25\"", "\"25\""), "nulls_fraction is out of range"),
        (STATISTICS.replace("\"150000.0\"", "150,000"), "It has 8 cells"),
        (STATISTICS.replace("2019-01-01", "01/02/2019"), "'01/02/2019' is not how Trino prints"),
        (format!("{STATISTICS}{}", STATISTICS.replace("5000.0", "7.0")), "one table at a time"),
    ];
    let mut lab = Lab::new();
    for (statistics, cause) in cases {
        let message = import(&mut lab, &[COLUMNS, &statistics]).unwrap_err();
        assert!(message.contains(cause), "{message}");
    }
    assert!(import(&mut lab, &[STATISTICS]).unwrap_err().contains("No output of DESCRIBE"));
    assert_eq!(lab.error_name("DESCRIBE payments"), "TABLE_NOT_FOUND");
}
