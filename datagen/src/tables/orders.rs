//! `orders`. An order's status and price follow from its lines.

use arrow::array::{ArrayRef, UInt32Array};
use arrow::compute::take;
use tpchgen::distribution::Distributions;

use super::{combine, lineitem};
use crate::arrays::{bigints, dates, hundredths, integers, numbered, words};
use crate::slice::Slice;
use crate::table::ColumnType::{BigInt, Date, Double, Integer, Varchar};
use crate::table::{Column, Table};

/// All lines shipped, none, or some.
pub const STATUSES: [&str; 3] = ["F", "O", "P"];

pub const ORDERS: &[Column] = &[
    Column::new("orderkey", BigInt, |s| bigints(lineitem::order_keys(s))),
    Column::new("custkey", BigInt, customers),
    Column::new("orderstatus", Varchar(1), statuses),
    Column::new("totalprice", Double, total_prices),
    Column::new("orderdate", Date, |s| dates(lineitem::order_dates(s))),
    Column::new("orderpriority", Varchar(15), |s| {
        s.words(591_449_447, Distributions::static_default().order_priority())
    }),
    Column::new("clerk", Varchar(15), clerks),
    Column::new("shippriority", Integer, |s| integers(vec![0; s.rows()])),
    Column::new("comment", Varchar(79), |s| s.comments(276_090_261, 49)),
];

/// Every third customer never orders: the next one does, or for the last the one before.
fn customers(slice: &Slice) -> ArrayRef {
    const SEED: u32 = 851_767_375;
    let last = Table::Customer.units(slice.scale) as i64;
    if slice.has_narrow_keys(Table::Customer) {
        // The same in 32 bits, where it vectorizes. This column is the lesson's probe key.
        let last = last as u32;
        let mut keys = slice.uniform(SEED, 1..=last);
        for key in &mut keys {
            let next = key.wrapping_add(u32::from(key.is_multiple_of(3)));
            *key = if next as i32 > last as i32 { last - 1 } else { next };
        }
        return bigints(keys);
    }
    let keys = slice.keys_of(Table::Customer, SEED).into_iter();
    bigints(
        keys.map(|key| key + i64::from(key % 3 == 0)).map(|k| if k > last { last - 1 } else { k }),
    )
}

fn statuses(slice: &Slice) -> ArrayRef {
    let lines = slice.lines();
    let ship_dates = lineitem::ship_dates(&lines);
    // The low byte counts an order's shipped lines, and the next byte its others.
    let marks = ship_dates.into_iter().map(|day| if day <= lineitem::TODAY { 1 } else { 1 << 8 });
    let status = |sum: u32| u32::from(sum >> 8 > 0) << u32::from(sum & 0xff > 0);
    words(&STATUSES, lines.sum_by_order(marks).map(status).collect())
}

fn total_prices(slice: &Slice) -> ArrayRef {
    let lines = slice.lines();
    let (prices, discounts) = (lineitem::extended_prices(&lines), lineitem::discounts(&lines));
    let reduced = combine(prices, &discounts, |cents, discount| cents * (100 - discount) / 100);
    let charges =
        combine(reduced, &lineitem::taxes(&lines), |cents, tax| cents * (100 + tax) / 100);
    hundredths(lines.sum_by_order(charges.into_iter()))
}

fn clerks(slice: &Slice) -> ArrayRef {
    let count = slice.scale.times(1000).max(1000) as u32;
    let choices = slice.uniform(1_171_034_773, 0..=count - 1);
    let names = |choices: Vec<u32>| {
        numbered("Clerk#", choices.into_iter().map(|it| i64::from(it) + 1).collect())
    };
    if count as usize > choices.len() {
        return names(choices);
    }
    // With more orders than clerks, each name is written once.
    take(&names((0..count).collect()), &UInt32Array::from(choices), None).expect("all are clerks")
}
