//! Every column against `tpchgen`'s row iterators.

use arrow::array::{ArrayRef, AsArray};
use arrow::util::display::{ArrayFormatter, FormatOptions};
use joinlab_datagen::{ColumnType, Scale, Slice, Table};
use tpchgen::generators as reference;

/// The rows of the `part`-th of `parts` equal shares, as dbgen prints them.
fn reference_rows(table: Table, factor: f64, part: i32, parts: i32) -> Vec<String> {
    macro_rules! printed {
        ($generator:ident) => {
            reference::$generator::new(factor, part, parts).iter().map(|r| r.to_string()).collect()
        };
    }
    match table {
        Table::Customer => printed!(CustomerGenerator),
        Table::LineItem => printed!(LineItemGenerator),
        Table::Nation => printed!(NationGenerator),
        Table::Orders => printed!(OrderGenerator),
        Table::Part => printed!(PartGenerator),
        Table::PartSupp => printed!(PartSuppGenerator),
        Table::Region => printed!(RegionGenerator),
        Table::Supplier => printed!(SupplierGenerator),
    }
}

fn assert_rows(table: Table, slice: &Slice, expected: &[String]) {
    assert_eq!(slice.rows(), expected.len(), "{table:?}");
    for (index, column) in table.columns().iter().enumerate() {
        let array: ArrayRef = slice.column(index);
        array.to_data().validate_full().unwrap();
        assert_eq!(array.len(), expected.len());
        assert!(array.as_string_view_opt().is_none_or(|text| text.data_buffers().len() <= 1));
        let formatter = ArrayFormatter::try_new(&array, &FormatOptions::new()).unwrap();
        for (row, line) in expected.iter().enumerate() {
            let (ours, theirs) =
                (formatter.value(row).to_string(), line.split('|').nth(index).unwrap());
            let same = match column.ty {
                ColumnType::Double => ours.parse::<f64>() == theirs.parse(),
                _ => ours == theirs,
            };
            assert!(same, "{table:?}.{} is {ours} in {line}", column.name);
        }
    }
}

#[test]
fn small_tables_are_equal_in_full() {
    for factor in [0.0001, 0.00237] {
        for table in Table::ALL {
            let slice = Slice::new(table, Scale::new(factor).unwrap(), 0..u64::MAX);
            assert_rows(table, &slice, &reference_rows(table, factor, 1, 1));
        }
    }
}

#[test]
fn large_tables_are_equal_from_any_starting_row() {
    for factor in [1.0, 100.0, 10_000.0] {
        let scale = Scale::new(factor).unwrap();
        for table in Table::ALL.into_iter().filter(|table| table.units(scale) > 25) {
            let share = 2000;
            let parts = table.units(scale) / share;
            for part in [parts / 3, parts] {
                let slice = Slice::new(table, scale, (part - 1) * share..part * share);
                assert_rows(
                    table,
                    &slice,
                    &reference_rows(table, factor, part as i32, parts as i32),
                );
            }
        }
    }
}

#[test]
fn one_supplier_in_a_thousand_has_a_verdict() {
    let slice = Slice::new(Table::Supplier, Scale::new(1.0).unwrap(), 0..u64::MAX);
    let expected = reference_rows(Table::Supplier, 1.0, 1, 1);
    assert!(expected.iter().any(|row| row.contains("Complaints")));
    assert_rows(Table::Supplier, &slice, &expected);
}

#[test]
fn a_row_does_not_depend_on_where_its_slice_starts() {
    for scale in [0.01, 100_000.0, *Scale::RANGE.end()].map(|factor| Scale::new(factor).unwrap()) {
        for table in Table::ALL {
            let end = table.units(scale);
            let long = Slice::new(table, scale, end.saturating_sub(50)..end);
            let short = Slice::new(table, scale, end - 3..end + 10);
            for column in 0..table.columns().len() {
                let tail = long.column(column).slice(long.rows() - short.rows(), short.rows());
                assert_eq!(&tail, &short.column(column), "{table:?} {column}");
            }
        }
    }
}
