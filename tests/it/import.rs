//! Tables made from what Trino has printed of them.

use crate::lab::Lab;

const ALIGNED: &str = include_str!("../data/saved_aligned.txt");
const COLUMNS: &str = include_str!("../data/saved_columns.csv");
const STATISTICS: &str = include_str!("../data/saved_statistics.csv");

const JOIN: &str =
    "SELECT p.id, c.name FROM tpch.sf1.customer c JOIN payments p ON p.custkey = c.custkey";

fn import(lab: &mut Lab, texts: &[&str]) -> Result<String, String> {
    import_as(lab, "TABLE payments", texts)
}

/// Gives the notices, or the error.
fn import_as(lab: &mut Lab, what: &str, texts: &[&str]) -> Result<String, String> {
    let folder = tempfile::tempdir().unwrap();
    let quoted_path = |(index, text): (usize, &&str)| {
        let path = folder.path().join(index.to_string());
        std::fs::write(&path, text).unwrap();
        format!("'{}'", path.display())
    };
    let paths: Vec<_> = texts.iter().enumerate().map(quoted_path).collect();
    let outcome = lab.session.execute(&format!("IMPORT {what} FROM {}", paths.join(", ")));
    outcome.map(|output| output.notices().collect()).map_err(|error| error.message().to_owned())
}

fn imported(texts: &[&str]) -> Lab {
    let mut lab = Lab::new();
    import(&mut lab, texts).unwrap_or_else(|message| panic!("{message}\n{texts:?}"));
    lab
}

/// The CLI's VERTICAL format of rows in its CSV.
fn vertical(csv: &str, header: &str) -> String {
    let record = |(number, line): (usize, &str)| {
        let values = line[1..line.len() - 1].split("\",\"");
        let fields = header.split(',').zip(values).map(|(name, value)| {
            format!(
                "{:22}| {}\n",
                name.trim_matches('"'),
                if value.is_empty() { "NULL" } else { value }
            )
        });
        format!("-[ RECORD {} ]--------+-----\n{}", number + 1, fields.collect::<String>())
    };
    csv.lines().enumerate().map(record).collect()
}

#[test]
fn every_format_of_the_cli_gives_the_same_table() {
    let csv = format!("{COLUMNS}{STATISTICS}");
    let headless = STATISTICS.split_once('\n').unwrap().1;
    let markdown = csv.replace("\",\"", " | ").replace('"', "|").replace('_', "\\_");
    let numbered = markdown.lines().enumerate().map(|(n, line)| format!("|{n}{line}\n|:-|:-|\n"));
    let (numbered, vertical) = (
        numbered.collect::<String>(),
        vertical(COLUMNS, "Column,Type,Extra,Comment")
            + &vertical(headless, STATISTICS.lines().next().unwrap()),
    );
    let numbered = format!("|#|Column|Type|Extra|Comment|\n{numbered}");
    let forms: [&[&str]; 11] = [
        &[&numbered],
        &[&vertical],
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
                "token, NULL, NULL, NULL, NULL, NULL, NULL",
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
    assert_eq!(lab.error_name("DESCRIBE payments"), "TABLE_NOT_FOUND");
}

#[test]
fn statistics_alone_make_a_table_whose_types_are_guessed() {
    let mut lab = Lab::new();
    let notice = import_as(&mut lab, "TABLE lake.sales.payments", &[STATISTICS]).unwrap();
    assert!(
        notice.contains("id bigint, custkey bigint, amount double, paid_on date, note varchar")
    );
    assert_eq!(
        lab.rows("SHOW STATS FOR lake.sales.payments")[6],
        "NULL, NULL, NULL, NULL, 4.0E9, NULL, NULL"
    );
}

const CLICKS: &str = "CREATE TABLE hive.web.clicks (
   visitor bigint COMMENT 'a \"key\" (of sorts',
   day varchar
)
WITH (
   bucket_count = 8,
   bucketed_by = ARRAY['visitor'],
   partitioned_by = ARRAY['day']
)";
const CLICK_STATISTICS: &str = "\"visitor\",\"\",\"1500.0\",\"0.0\",\"\",\"1\",\"2000\"
\"day\",\"600000.0\",\"4.0\",\"0.0\",\"\",\"\",\"\"
\"\",\"\",\"\",\"\",\"60000.0\",\"\",\"\"
";

fn estimated_rows(lab: &mut Lab, from: &str) -> String {
    lab.cells(&format!("SHOW STATS FOR (SELECT * FROM {from})")).pop().unwrap().remove(4)
}

#[test]
fn ddl_is_read_in_every_format_and_keeps_its_layout() {
    let framed = |margin: &str| CLICKS.replace('\n', &format!("   \n{margin}"));
    for ddl in [
        format!("{CLICKS};"),
        format!(
            "trino> SHOW CREATE TABLE clicks;\n  Create Table\n-------\n {}\n(1 row)\n",
            framed(" ")
        ),
        format!("\"{}\"", CLICKS.replace('"', "\"\"")),
        CLICKS.replace('\n', "\\n"),
        format!("-[ RECORD 1 ]+---\nCreate Table | {}", framed("             | ")),
        format!(
            "| Create Table |\n| --- |\n| {} |",
            CLICKS.replace('\n', "<br>").replace('_', "\\_")
        ),
    ] {
        let mut lab = Lab::new();
        assert_eq!(
            import_as(&mut lab, "TABLES", &[&ddl, CLICK_STATISTICS]).as_deref(),
            Ok("Imported: hive.web.clicks"),
            "{ddl}"
        );
        assert_eq!(lab.row("SHOW CREATE TABLE hive.web.clicks"), CLICKS, "{ddl}");
        let join =
            "EXPLAIN SELECT 1 FROM hive.web.clicks a FULL JOIN hive.web.clicks b USING (visitor)";
        assert_eq!(lab.row(join).matches("buckets=8]").count(), 2, "{ddl}");
    }
}

#[test]
fn a_pruned_size_is_called_a_guess_until_the_partitions_are_listed() {
    let late = "hive.web.clicks WHERE day >= '2024-03-04'";
    let why = format!(
        "EXPLAIN WHY SELECT 1 FROM nation JOIN (SELECT * FROM {late}) ON visitor = nationkey"
    );
    let said = |lab: &mut Lab| lab.row(&why).split_whitespace().collect::<Vec<_>>().join(" ");

    let mut lab = Lab::new();
    import_as(&mut lab, "TABLES", &[CLICKS, CLICK_STATISTICS]).unwrap();
    assert_eq!(estimated_rows(&mut lab, late), "30000.0");
    assert_eq!(estimated_rows(&mut lab, "hive.web.clicks WHERE day = 'x'"), "15000.0");
    assert!(said(&mut lab).contains(
        "partition key day of clicks prunes partitions, and the rows that are left are a guess"
    ));

    let days = ["2024-03-01", "2024-03-02", "2024-03-03", "2024-03-04"];
    for list in [
        format!(
            "trino> SELECT * FROM \"clicks$partitions\";\n day\n-----\n {}\n(4 rows)",
            days.join("\n ")
        ),
        format!("day\n{}", days.join("\n")),
        format!("\"{}\"", days.join("\"\n\"")),
        format!("SHOW PARTITIONS clicks;\nday={}", days.join("\nday=")),
    ] {
        let mut lab = Lab::new();
        import_as(&mut lab, "TABLES", &[CLICKS, CLICK_STATISTICS, &list]).unwrap();
        assert_eq!(lab.rows("TABLE hive.web.\"clicks$partitions\""), days, "{list}");
        assert_eq!(estimated_rows(&mut lab, late), "15000.0");
        assert!(said(&mut lab).contains("leaves 1 of 4 partitions"));
    }
    let notice =
        import_as(&mut Lab::new(), "TABLES", &[CLICKS, CLICK_STATISTICS, "day\n2024-03-01"]);
    assert!(notice.unwrap().contains("If it is cut off"));
}

#[test]
fn an_exported_file_gives_its_catalogs_tables_and_views() {
    let text = include_str!("../data/exported_version_1.txt");
    let mut lab = Lab::new();
    assert_eq!(
        import_as(&mut lab, "TABLES", &[text]).unwrap(),
        "Imported: lake.shop.sales, lake.shop.items, lake.shop.spring"
    );
    assert_eq!(estimated_rows(&mut lab, "lake.shop.spring"), "700.0");
    assert!(lab.row("EXPLAIN TABLE lake.shop.items").contains("lake:shop.items$data"));

    import_as(&mut lab, "TABLE items", &[text]).unwrap();
    assert_eq!(estimated_rows(&mut lab, "items"), "50.0");
    assert!(
        import(&mut lab, &[text])
            .unwrap_err()
            .contains("describes 2 tables: lake.shop.sales, lake.shop.items")
    );
    let newer = text.replace("version 1", "version 2");
    assert!(import(&mut lab, &[&newer]).unwrap_err().contains("needs a newer joinlab"));

    let mut lab = Lab::new();
    let damaged = text.replace("FROM sales", "FROM gone");
    assert!(
        import_as(&mut lab, "TABLES", &[&damaged])
            .unwrap_err()
            .starts_with("View lake.shop.spring")
    );
    assert_eq!(lab.error_name("SHOW SCHEMAS FROM lake"), "CATALOG_NOT_FOUND");
}

#[test]
fn hives_own_describe_gives_types_and_partition_keys() {
    let described = "col_name\tdata_type\tcomment\nvisitor\tarray<string>\t\nday\tstring\t\n\t\t\n\
                     # Partition Information\t\t\n# col_name\tdata_type\tcomment\nday\tstring\t";
    let mut lab = imported(&[described, CLICK_STATISTICS]);
    assert_eq!(
        lab.rows("DESCRIBE payments"),
        ["visitor, array(varchar), , ", "day, varchar, partition key, "]
    );
}

#[test]
fn statistics_fill_an_empty_table_that_pasted_ddl_has_made() {
    let mut lab = Lab::new().with("CREATE SCHEMA hive.web").with(CLICKS);
    assert_eq!(import_as(&mut lab, "TABLE hive.web.clicks", &[CLICK_STATISTICS]).unwrap(), "");
    assert_eq!(estimated_rows(&mut lab, "hive.web.clicks WHERE day IN ('a', 'b')"), "30000.0");
}
