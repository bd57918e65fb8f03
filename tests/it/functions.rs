//! What the answers recorded from Trino cannot show about functions.

use itertools::Itertools;

use crate::lab::{Lab, joinlab};

#[test]
fn decimal_division_keeps_at_least_six_digits() {
    let mut lab = Lab::tiny();
    let mut divide =
        |quotient: &str| lab.cells(&format!("SELECT {quotient}, typeof({quotient})")).remove(0);

    assert_eq!(divide("1.0 / 3.0"), ["0.333333", "decimal(8,6)"]);
    assert_eq!(divide("-2.00 / 3"), ["-0.6666666666667", "decimal(14,13)"]);
    assert_eq!(
        divide("CAST(2 AS decimal(38, 10)) / CAST(-3 AS decimal(38, 10))"),
        ["-0.666667", "decimal(38,6)"]
    );
    assert_eq!(
        divide("CAST(2 AS decimal(38, 0)) / CAST(0.3 AS decimal(38, 38))"),
        ["6.666667", "decimal(38,6)"]
    );
    assert_eq!(
        lab.error_name("SELECT CAST(1e37 AS decimal(38, 0)) / 0.1"),
        "NUMERIC_VALUE_OUT_OF_RANGE"
    );
}

#[test]
fn a_decimal_gives_up_digits_after_the_point_to_keep_those_before_it() {
    let mut lab = Lab::tiny();
    let mut compute = |sum: &str| lab.row(&format!("SELECT {sum}, typeof({sum})"));

    assert_eq!(compute("CAST(1 AS decimal(38, 0)) + 0.5"), "2, decimal(38,0)");
    assert_eq!(compute("CAST(1 AS decimal(37, 0)) - 1.25"), "-0.3, decimal(38,1)");
    assert_eq!(
        compute("CAST(0.5 AS decimal(38, 7)) * CAST(0.000001 AS decimal(10, 7))"),
        "0.000001, decimal(38,6)"
    );
}

#[test]
fn a_number_too_large_for_a_cast_is_out_of_range() {
    let mut lab = Lab::tiny();
    for cast in ["1e19 AS bigint", "REAL '1e19' AS bigint", "300.0 AS tinyint", "10 AS decimal(1)"]
    {
        assert_eq!(lab.error_name(&format!("SELECT CAST({cast})")), "NUMERIC_VALUE_OUT_OF_RANGE");
    }
    assert_eq!(lab.error_name("SELECT CAST(nan() AS bigint)"), "INVALID_CAST_ARGUMENT");
}

#[test]
fn ranking_functions_refuse_a_frame() {
    for call in ["rank()", "dense_rank()", "row_number()", "cume_dist()", "ntile(2)"] {
        let sql = format!("SELECT {call} OVER (ORDER BY name ROWS 1 PRECEDING) FROM nation");
        assert_eq!(Lab::tiny().error_name(&sql), "INVALID_WINDOW_FRAME");
    }
}

#[test]
fn approx_distinct_of_instants_errs_as_trino_does() {
    let day = "CAST(DATE '2001-01-01' + custkey * INTERVAL '1' DAY AS timestamp with time zone)";
    assert_eq!(Lab::tiny().row(&format!("SELECT approx_distinct({day}) FROM customer")), "1545");
}

#[test]
fn a_sum_of_negative_zeros_is_zero_and_a_sum_of_nulls_is_null() {
    let mut lab = Lab::tiny();
    for ty in ["double", "real"] {
        let value = "CASE regionkey WHEN 0 THEN -0e0 WHEN 2 THEN nationkey - 13.5e0 END";
        let rows =
            format!("(SELECT regionkey, CAST({value} AS {ty}) x FROM nation WHERE regionkey < 3)");
        for sums in [
            format!("SELECT regionkey, sum(x) s FROM {rows} GROUP BY 1"),
            format!(
                "SELECT DISTINCT regionkey, sum(x) OVER (PARTITION BY regionkey) s FROM {rows}"
            ),
        ] {
            let texts = format!("SELECT CAST(s AS varchar) FROM ({sums}) ORDER BY regionkey");
            assert_eq!(lab.rows(&texts), ["0E0", "NULL", "5.0E-1"], "{sums}");
        }
    }
}

#[test]
fn only_the_total_of_a_sum_has_to_fit() {
    let values = "(VALUES 9223372036854775807, 9223372036854775807, -9223372036854775807) t (x)";
    let nines = "9".repeat(38);
    let mut lab = Lab::tiny();

    assert_eq!(lab.row(&format!("SELECT sum(x) FROM {values}")), "9223372036854775807");
    for overflowing in [
        "SELECT sum(4611686018427387904) FROM nation WHERE nationkey < 4".to_owned(),
        format!("SELECT sum(DECIMAL '{nines}') FROM region"),
        format!("SELECT sum(x) FROM (VALUES DECIMAL '{nines}', 1) t (x)"),
    ] {
        assert_eq!(lab.error_name(&overflowing), "NUMERIC_VALUE_OUT_OF_RANGE");
    }
}

#[test]
fn a_sliding_frame_equals_a_join_on_its_bounds() {
    let mut lab = Lab::tiny();
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..12 {
        let [before, after] = [(); 2].map(|()| match random.u8(0..9) {
            0 => "a.regionkey".to_owned(),
            1 => "(a.nationkey * 7 % 5)".to_owned(),
            rows => (rows - 2).to_string(),
        });
        let windowed = format!(
            "SELECT nationkey, sum(regionkey) OVER w, min(name) OVER w FROM nation a WINDOW w AS \
             (ORDER BY nationkey ROWS BETWEEN {before} PRECEDING AND {after} FOLLOWING)"
        );
        let joined = format!(
            "SELECT a.nationkey, sum(b.regionkey), min(b.name) FROM nation a JOIN nation b ON \
             b.nationkey BETWEEN a.nationkey - {before} AND a.nationkey + {after} GROUP BY 1"
        );
        assert_eq!(lab.sorted_rows(&windowed), lab.sorted_rows(&joined), "{windowed}");
    }
}

#[test]
fn every_pattern_of_a_few_characters_matches_as_its_regular_expression_does() {
    let words = |letters: &str, most| {
        let all = (0..=most)
            .flat_map(|n| std::iter::repeat_n(letters.chars(), n).multi_cartesian_product());
        all.map(|word| format!("'{}'", String::from_iter(word))).join(", ")
    };
    let differing = format!(
        "SELECT count(*), count_if((s LIKE p) <> \
         regexp_like(s, '^' || replace(replace(p, '_', '.'), '%', '.*') || '$')) \
         FROM (SELECT * FROM (VALUES {}) a (p), (VALUES {}) b (s) ORDER BY p LIMIT 100000)",
        words("aя%_", 3),
        words("aя", 4)
    );
    assert_eq!(Lab::tiny().cells(&differing), [["2635", "0"]]);
}

#[test]
fn what_cannot_be_answered_as_trino_would_is_refused() {
    let mut lab = Lab::tiny();
    for call in [
        "regexp_like('ab', 'a(?=b)')",
        r"regexp_like('aa', '(a)\1')",
        "regexp_like('aa', 'a++a')",
        "format_datetime(TIMESTAMP '2020-01-01 10:00:00 Asia/Tokyo', 'z')",
    ] {
        assert_eq!(lab.error_name(&format!("SELECT {call}")), "NOT_SUPPORTED", "{call}");
    }
}

#[test]
fn every_function_of_trinos_can_be_planned() {
    let mut lab = Lab::tiny();
    let variable = regex::Regex::new(r"\b[a-zA-Z][0-9]?\b").unwrap();
    let argument = |ty: &str| {
        if let Some(parts) = ty.strip_prefix("function(") {
            let names = (0..parts.matches(',').count()).map(|at| format!("p{at}")).join(", ");
            return format!("({names}) -> NULL");
        }
        let concrete = match ty.split('(').next().unwrap() {
            "unknown" => return "NULL".to_owned(),
            "varchar" | "joniregexp" | "jsonpath" | "codepoints" => "varchar(1)".to_owned(),
            "decimal" => "decimal(5,2)".to_owned(),
            _ => ty.replace("(p)", "(3)").replace("(x)", "(3)").replace("(y)", "(3)"),
        };
        format!("CAST(NULL AS {})", variable.replace_all(&concrete, "bigint"))
    };
    for line in include_str!("../../src/functions/trino_signatures.tsv").lines() {
        let [name, _, params, kind, _] = line.split('\t').collect_array().unwrap();
        let mut args = params.split(", ").filter(|it| !it.is_empty()).map(argument).collect_vec();
        // SHOW FUNCTIONS lists a repeated parameter once, and these few with a syntax of their own.
        match name {
            "concat" | "map_concat" if args.len() == 1 => args.push(args[0].clone()),
            "listagg" | "current_date" | "normalize" => continue,
            _ => {}
        }
        let over = if kind == "window" { "OVER (ORDER BY 1)" } else { "" };
        lab.run(&format!("EXPLAIN (TYPE VALIDATE) SELECT {name}({}) {over}", args.join(", ")));
    }
}

#[test]
fn the_manual_lists_every_function() {
    let manual = include_str!("../../docs/functions.md");
    let listed = Lab::tiny().cells("SHOW FUNCTIONS");

    assert!(listed.len() > 200);
    for name in listed.iter().map(|row| &row[0]) {
        assert!(manual.contains(&format!("`{name}`")), "{name}");
    }
}

#[test]
fn a_function_asks_for_room_before_it_builds_something_huge() {
    for huge in [
        "length(lpad(clerk, 500000000, 'x'))",
        "cardinality(if(custkey % 2 = 0, sequence(1, 10000), sequence(2, 10000)))",
        "cardinality(array_agg(clerk) OVER ())",
        "cardinality(transform(sequence(1, 10000), x -> x + custkey))",
    ] {
        let flags = ["--scale", "0.01", "--workers", "1", "--max-memory", "100MB"];
        let ran = joinlab(&flags, format!("SELECT max(n) FROM (SELECT {huge} AS n FROM orders)"));
        assert!(ran.stderr.contains("EXCEEDED_HOST_MEMORY_LIMIT"), "{huge}: {}", ran.stderr);
    }
}

/// A column's text is searched at once for a pattern's longest piece, which may span two values.
#[test]
fn like_finds_in_a_column_what_a_search_of_each_value_finds() {
    let mut lab = Lab::new().with(
        "CREATE TABLE runs AS SELECT IF(orderkey % 5 > 0, IF(orderkey % 97 < 2, 'aa', 'b') ||
         substr(comment, 1, orderkey % 40) || IF(orderkey % 97 < 2, 'a', 'b')) AS comment FROM orders",
    );
    for table in ["orders", "runs", "(SELECT lower(comment) AS comment FROM runs)"] {
        for piece in ["special", "aa", "e", "", "ly final deposits sleep"] {
            let found = format!("strpos(comment, '{piece}') > 0");
            let differs = format!("(comment LIKE '%{piece}%') IS DISTINCT FROM ({found})");
            assert_eq!(
                lab.row(&format!("SELECT count_if({differs}) FROM {table}")),
                "0",
                "{piece}"
            );
        }
    }
}

/// A string's view has its length and its first four bytes, which rule most rows out unread.
#[test]
fn a_column_is_matched_by_its_beginnings_as_each_value_is() {
    let mut lab = Lab::new().with(
        "CREATE TABLE words AS SELECT nullif(substr(shipinstruct || lower(shipmode), 1, partkey % 22), 'NO') AS s FROM lineitem",
    );
    for text in ["N", "NON", "NONE", "NONEa", "TAKE BACK RETURNair", "TAKE BACK RETURNai", "é"] {
        let like = format!("(s LIKE '{text}%') IS DISTINCT FROM starts_with(s, '{text}')");
        let equal = format!("(s = '{text}') IS DISTINCT FROM (to_utf8(s) = to_utf8('{text}'))");
        let differing = format!("SELECT count_if({like}), count_if({equal}) FROM words");
        assert_eq!(lab.row(&differing), "0, 0", "{text}");
    }
}
