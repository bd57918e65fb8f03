//! The output formats, byte for byte.

use crate::lab::{Lab, joinlab};

const AWKWARD: &str = "SELECT * FROM (VALUES (1, 'a\"b,c', 2.5e0, 1.50), \
                       (NULL, 'два\n行|\t*', 15e6, NULL)) t (id, text, x, d)";

fn printed(format: &str, sql: &str) -> String {
    let ran = joinlab(&["--output-format", format], sql);
    assert_eq!((ran.status, ran.stderr.as_str()), (0, ""));
    ran.stdout
}

#[test]
fn aligned_pads_every_cell_and_marks_continued_lines() {
    let sql = "VALUES (1, 'два\n行', 'x'), (NULL, NULL, 'longer')";
    let lines = [
        " _col0 | _col1 | _col2  ",
        "-------+-------+--------",
        "     1 | два  +| x      ",
        "       | 行    |        ",
        "  NULL | NULL  | longer ",
        "(2 rows)\n",
    ];
    assert_eq!(printed("ALIGNED", sql), lines.join("\n"));
}

#[test]
fn a_result_of_one_row_has_no_marks() {
    assert_eq!(printed("aligned", "SELECT 'a\nbcd' AS p"), "  p  \n-----\n a   \n bcd \n(1 row)\n");
}

#[test]
fn a_long_result_has_one_header_and_one_footer() {
    let text = printed("ALIGNED", "SELECT orderkey FROM tpch.tiny.orders");
    assert_eq!(text.lines().count(), 15_003);
    assert_eq!(text.matches("orderkey").count(), 1);
    assert!(text.ends_with("(15000 rows)\n"));
}

#[test]
fn no_value_name_or_message_gives_orders_to_the_terminal() {
    let orders = "\u{1b}[2J\u{7}\u{8}\r\u{7f}\u{9b}";
    let script = format!("SELECT '{orders}' AS \"{orders}\"; SELECT \"{orders}\"");
    for format in ["ALIGNED", "VERTICAL", "AUTO", "MARKDOWN"] {
        let ran = joinlab(&["--echo", "--output-format", format], &script);
        let shown = ran.stdout + &ran.stderr;
        assert!(shown.contains("␛[2J") && shown.contains("COLUMN_NOT_FOUND"), "{shown}");
        assert!(!shown.contains(|c: char| c.is_control() && c != '\n'), "{shown:?}");
    }
}

#[test]
fn the_library_displays_a_result_as_the_shell_prints_it() {
    for sql in [AWKWARD, "SELECT 'a\nbcd' AS \"p\nq\", 1 AS wide", "SELECT 1 AS a WHERE false"] {
        assert_eq!(Lab::new().run(sql).to_string(), printed("ALIGNED", sql));
    }
}

#[test]
fn vertical_numbers_its_records() {
    let sql = "SELECT 1 AS a_rather_long_name, 'x\nyz' AS b";
    let expected = "-[ RECORD 1 ]------+---\na_rather_long_name | 1\nb                  | x\n                   | yz\n";
    assert_eq!(printed("VERTICAL", sql), expected);
    assert_eq!(printed("CSV", &format!("{sql}\\G")), expected);
}

#[test]
fn delimited_formats_escape_as_the_trino_cli_does() {
    let csv = "\"1\",\"a\"\"b,c\",\"2.5\",\"1.50\"\n\"\",\"два\n行|\t*\",\"1.5E7\",\"\"\n";
    let unquoted = "1,a\"\"b,c,2.5,1.50\n,два\n行|\t*,1.5E7,\n";
    let tsv = "1\ta\"b,c\t2.5\t1.50\n\tдва\\n行|\\t*\t1.5E7\t\n";
    for (plain, with_header, header, rows) in [
        ("CSV", "CSV_HEADER", "\"id\",\"text\",\"x\",\"d\"\n", csv),
        ("CSV_UNQUOTED", "CSV_HEADER_UNQUOTED", "id,text,x,d\n", unquoted),
        ("TSV", "TSV_HEADER", "id\ttext\tx\td\n", tsv),
    ] {
        assert_eq!(printed(plain, AWKWARD), rows);
        assert_eq!(printed(with_header, AWKWARD), format!("{header}{rows}"));
    }
}

#[test]
fn json_keeps_types_and_repeated_names() {
    let sql = "SELECT 5e0 AS a, 1.50 AS a, nan() AS \"q\"\"\", ARRAY[1, NULL] AS l, \
               DATE '2024-02-29' AS d, true AS b, 'я\n' AS t";
    let expected =
        r#"{"a":5.0,"a":"1.50","q\"":"NaN","l":[1,null],"d":"2024-02-29","b":true,"t":"я\n"}"#;
    assert_eq!(printed("JSON", sql).trim_end(), expected);
}

#[test]
fn markdown_escapes_its_own_signs() {
    let text = printed("MARKDOWN", "VALUES (1, 'a|b\n*c*'), (NULL, 'x')");
    let expected = [
        "| \\_col0 | \\_col1        |",
        "| ------:| ------------- |",
        "|      1 | a\\|b<br>\\*c\\* |",
        "|   NULL | x             |\n",
    ];
    assert_eq!(text, expected.join("\n"));
    let text = printed("MARKDOWN", "SELECT '&lt;', '~~gone~~', 'cr' || chr(13) || 'here'");
    assert_eq!(text.lines().last(), Some(r"| \&lt;  | \~\~gone\~\~ | cr<br>here |"));
}

#[test]
fn each_format_has_its_way_with_no_rows() {
    for (format, expected) in [
        ("ALIGNED", " a \n---\n(0 rows)\n"),
        ("AUTO", " a \n---\n(0 rows)\n"),
        ("VERTICAL", "(no rows)\n"),
        ("CSV", ""),
        ("CSV_HEADER", "\"a\"\n"),
        ("TSV_HEADER", "a\n"),
        ("JSON", ""),
        ("NULL", ""),
    ] {
        assert_eq!(printed(format, "SELECT 1 AS a WHERE false"), expected, "{format}");
    }
}
