//! LOAD TABLE, on files as people save them.

use std::fs;
use std::sync::Arc;

use arrow::array::{
    ArrayRef, Int32Builder, Int64Array, MapBuilder, RecordBatch, StringArray, StringBuilder,
    TimestampMillisecondArray,
};
use itertools::Itertools;
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;
use tempfile::TempDir;

use crate::lab::Lab;

pub const CLEAN: &str =
    "id,city,price,sold\n1,Oslo,1.5,2024-05-01\n2,\"Rome, IT\",,2024-05-02\n3,Bern,20,\n";
const ROWS: [&str; 3] =
    ["1, Oslo, 1.5, 2024-05-01", "2, Rome, IT, NULL, 2024-05-02", "3, Bern, 20.0, NULL"];

/// Loads a folder of these files into `t`, and gives the notices or the error's message.
fn load(
    lab: &mut Lab,
    files: &[(&str, impl AsRef<[u8]>)],
    options: &str,
) -> Result<String, String> {
    let folder = TempDir::new().unwrap();
    for (name, contents) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }
    let outcome =
        lab.session.execute(&format!("LOAD TABLE t FROM '{}' {options}", folder.path().display()));
    outcome.map(|output| output.notices().join("\n")).map_err(|error| error.message().to_owned())
}

fn types(lab: &mut Lab) -> String {
    lab.cells("DESCRIBE t").iter().map(|row| row[..2].join(" ")).join(", ")
}

#[test]
fn a_file_of_blanks_makes_no_table() {
    let refusal = load(&mut Lab::new(), &[("a.csv", "\u{a0}")], "").unwrap_err();
    assert!(refusal.ends_with("it has no columns"), "{refusal}");
}

#[test]
fn a_file_gives_the_same_rows_however_it_was_saved() {
    let with =
        |separator| CLEAN.replace(',', separator).replace(&format!("Rome{separator}"), "Rome,");
    for text in [
        CLEAN.to_owned(),
        with(";"),
        with("\t"),
        with("|"),
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")),
        format!("Sales in May\n\n{CLEAN}"),
        format!("Sales in May,,,\n,,,\n{CLEAN},,,\n"),
        format!("sep=;\n{}", with(";")),
        CLEAN.replace('\n', "\n\n").replace("id,city", "ID, City"),
        CLEAN.trim_end().to_owned(),
        CLEAN.replace('\n', ",\n"),
    ] {
        let mut lab = Lab::at_scale(0.01);
        load(&mut lab, &[("a.csv", &text)], "").expect(&text);
        assert_eq!(types(&mut lab), "id bigint, city varchar, price double, sold date", "{text}");
        assert_eq!(lab.sorted_rows("TABLE t"), ROWS, "{text}");
    }
}

#[test]
fn a_fault_is_named_with_its_line_and_leaves_nothing() {
    for (text, message) in [
        (format!("{CLEAN}\n4,Kyiv,1,5,2024-05-03\n").into_bytes(), "line 6 has 5 cells"),
        (format!("{CLEAN}{CLEAN}").into(), "line 5 repeats the header"),
        (CLEAN.split_once('\n').unwrap().1.into(), "line 1 has '1', so it may be a row"),
        (b"id,city\n1,Oslo\n2,\"Rome\n3,Bern\n".into(), "line 3 opens a quote"),
        (b"id,city\n1,Oslo\n2,K\xf6ln\n".into(), "line 3 has the byte 0xF6"),
        (b"id;total\n1;1.250\n2;30\n".into(), "'1.250', on line 2"),
        (b"id,ID\n1,2\n3,4\n".into(), "two columns are named 'id'"),
        (b"PAR1 and no more".into(), "Cannot load"),
        (Vec::new(), "it is empty"),
    ] {
        let mut lab = Lab::at_scale(0.01);
        let error = load(&mut lab, &[("a.csv", text)], "").unwrap_err();
        assert!(error.contains(message), "{error}");
        assert_eq!(lab.error_name("TABLE t"), "TABLE_NOT_FOUND");
    }
}

#[test]
fn what_is_not_surely_a_number_or_a_date_stays_text_with_a_notice() {
    let text =
        "zip;day;amount;n;seen\n007;01/02/2024;1,5;1;2024-05-01T10:00:00Z\n120;02/02/2024;2;NA;\n";
    let mut lab = Lab::at_scale(0.01);
    let notices = load(&mut lab, &[("a.csv", text)], "").unwrap();
    assert_eq!(
        types(&mut lab),
        "zip varchar, day varchar, amount varchar, n varchar, seen timestamp(0) with time zone"
    );
    for cell in ["'007'", "'01/02/2024'", "'1,5'", "'NA'"] {
        assert!(notices.contains(cell), "{notices}");
    }
    lab.run("DROP TABLE t");
    load(&mut lab, &[("a.csv", text)], "WITH (null_value = 'NA')").unwrap();
    assert_eq!(lab.row("SELECT sum(n), count(n) FROM t"), "1, 1");
}

#[test]
fn an_existing_table_gives_the_types_and_keeps_its_rows() {
    let mut lab = Lab::at_scale(0.01)
        .with("CREATE TABLE t (price decimal(5,2), id integer, city varchar(4))");
    load(&mut lab, &[("a.csv", "id,price\n007,1.5\n8,2\n")], "").unwrap();
    load(&mut lab, &[("a.csv", "3,9,Oslo\n")], "WITH (header = false)").unwrap();
    let error = load(&mut lab, &[("a.csv", "id,city\n1,Bern\n2,Paris\n")], "").unwrap_err();
    assert!(error.contains("line 3 has 'Paris' for 'city', which is no varchar(4)"), "{error}");
    assert_eq!(lab.sorted_rows("TABLE t"), ["1.50, 7, NULL", "2.00, 8, NULL", "3.00, 9, Oslo"]);
}

pub fn parquet(id: i64, compression: Compression) -> Vec<u8> {
    let mut tags = MapBuilder::new(None, StringBuilder::new(), Int32Builder::new());
    for (key, value) in [("b", 2), ("a", 1)] {
        tags.keys().append_value(key);
        tags.values().append_value(value);
    }
    tags.append(true).unwrap();
    let columns: [(_, ArrayRef); 4] = [
        ("ID", Arc::new(Int64Array::from(vec![id]))),
        ("city", Arc::new(StringArray::from(vec![None::<&str>]))),
        ("seen", Arc::new(TimestampMillisecondArray::from(vec![1500]).with_timezone_utc())),
        ("tags", Arc::new(tags.finish())),
    ];
    let batch = RecordBatch::try_from_iter(columns).unwrap();
    let properties = WriterProperties::builder().set_compression(compression).build();
    let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), Some(properties)).unwrap();
    writer.write(&batch).unwrap();
    writer.into_inner().unwrap()
}

#[test]
fn a_folder_of_parquet_is_one_table_with_its_partition_keys() {
    let files = [
        ("day=mon/0", parquet(1, Compression::SNAPPY)),
        ("day=tue/0", parquet(2, Compression::ZSTD(Default::default()))),
        ("day=__HIVE_DEFAULT_PARTITION__/0", parquet(3, Compression::GZIP(Default::default()))),
        ("_SUCCESS", b"done".into()),
    ];
    let mut lab = Lab::at_scale(0.01);
    load(&mut lab, &files, "").unwrap();
    let rows = [(1, "mon"), (2, "tue"), (3, "NULL")];
    let rows = rows
        .map(|(id, day)| format!("{id}, NULL, 1970-01-01 00:00:01.500 UTC, {{a=1, b=2}}, {day}"));
    assert_eq!(lab.sorted_rows("TABLE t"), rows);

    let error = load(&mut Lab::at_scale(0.01), &[("a", "x,y\n1,2\n"), ("b", "x,z\n1,2\n")], "")
        .unwrap_err();
    assert!(error.contains("its columns are not those of"), "{error}");
}
