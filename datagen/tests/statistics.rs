//! Counts `data/statistics.csv` again from the generator's rows.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use arrow::array::{ArrayRef, AsArray};
use arrow::datatypes::{DataType, Date32Type, Float64Type, Int32Type, Int64Type};
use joinlab_datagen::{Scale, Slice, Table};

const ORDER_STATUS: usize = 2;

#[test]
fn the_stored_statistics_are_those_of_the_generated_rows() {
    let mut listing =
        "scale,table,status,column,rows,distinct,distinct_bytes,low,high\n".to_owned();
    for scale in [0.01, 1.0].map(|factor| Scale::new(factor).unwrap()) {
        for table in Table::ALL {
            let slice = Slice::new(table, scale, 0..u64::MAX);
            let mut subsets = vec![("", vec![true; slice.rows()])];
            if table == Table::Orders {
                let statuses = slice.column(ORDER_STATUS);
                for &status in table.vocabulary(ORDER_STATUS) {
                    let rows = statuses.as_string_view().iter().map(|s| s == Some(status));
                    subsets.push((status, rows.collect()));
                }
            }
            for (status, kept) in subsets {
                let rows = kept.iter().filter(|&&kept| kept).count();
                for (index, column) in table.columns().iter().enumerate() {
                    let figures = figures(&slice.column(index), &kept);
                    let (factor, table, column) = (scale.factor(), table.name(), column.name);
                    listing += &format!("{factor},{table},{status},{column},{rows},{figures}\n");
                }
            }
        }
    }
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/data/statistics.csv");
    if std::env::var_os("REMAKE").is_some() {
        std::fs::write(path, &listing).unwrap();
    }
    let stored = std::fs::read_to_string(path).unwrap();
    assert_eq!(stored.lines().collect::<Vec<_>>(), listing.lines().collect::<Vec<_>>());
}

/// The last four fields of a line.
fn figures(column: &ArrayRef, kept: &[bool]) -> String {
    let rows = (0..column.len()).filter(|&row| kept[row]);
    if let Some(strings) = column.as_string_view_opt() {
        // Sorting by hash first spares most comparisons a visit to the text.
        let hasher = BuildHasherDefault::<DefaultHasher>::default();
        let hashed = |text| (hasher.hash_one(text), text);
        let mut values: Vec<(u64, &str)> = rows.map(|row| hashed(strings.value(row))).collect();
        values.sort_unstable();
        values.dedup();
        let bytes: usize = values.iter().map(|(_, text)| text.len()).sum();
        return format!("{},{bytes},,", values.len());
    }
    let numbers: Vec<f64> = match column.data_type() {
        DataType::Int64 => {
            column.as_primitive::<Int64Type>().values().iter().map(|&v| v as f64).collect()
        }
        DataType::Int32 => {
            column.as_primitive::<Int32Type>().values().iter().map(|&v| v.into()).collect()
        }
        DataType::Date32 => {
            column.as_primitive::<Date32Type>().values().iter().map(|&v| v.into()).collect()
        }
        _ => column.as_primitive::<Float64Type>().values().to_vec(),
    };
    let mut values: Vec<f64> = rows.map(|row| numbers[row]).collect();
    values.sort_unstable_by(f64::total_cmp);
    values.dedup();
    format!("{},,{},{}", values.len(), values[0], values[values.len() - 1])
}
