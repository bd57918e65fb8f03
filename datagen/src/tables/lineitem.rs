//! `lineitem`, and what it shares with `orders`.

use arrow::array::ArrayRef;
use tpchgen::distribution::Distributions;

use super::{combine, parts};
use crate::arrays::{bigints, dates, hundredths, integers, words};
use crate::slice::{MAX_LINES, Slice};
use crate::table::ColumnType::{BigInt, Date, Double, Integer, Varchar};
use crate::table::{Column, Table};

/// 1995-06-17, the day on which the data is seen, in days since 1970.
pub const TODAY: u32 = 9298;

const PART_SEED: u32 = 1_808_217_256;

pub const LINEITEM: &[Column] = &[
    Column::new("orderkey", BigInt, |s| bigints(s.spread(order_keys(s)))),
    Column::new("partkey", BigInt, |s| bigints(part_keys(s))),
    Column::new("suppkey", BigInt, |s| {
        let choices = part_keys(s).into_iter().zip(s.uniform(2_095_021_727, 0..=3));
        bigints(choices.map(|(part, which)| parts::supplier(part, which, s.scale)))
    }),
    Column::new("linenumber", Integer, |s| {
        integers(s.first_of_each(std::iter::repeat([1, 2, 3, 4, 5, 6, 7])))
    }),
    Column::new("quantity", Double, |s| hundredths(quantities(s).into_iter().map(|q| 100 * q))),
    Column::new("extendedprice", Double, |s| hundredths(extended_prices(s))),
    Column::new("discount", Double, |s| hundredths(discounts(s))),
    Column::new("tax", Double, |s| hundredths(taxes(s))),
    Column::new("returnflag", Varchar(1), return_flags),
    Column::new("linestatus", Varchar(1), |s| {
        words(&["F", "O"], ship_dates(s).into_iter().map(|day| u32::from(day > TODAY)).collect())
    }),
    Column::new("shipdate", Date, |s| dates(ship_dates(s))),
    Column::new("commitdate", Date, |s| {
        dates(later(s.spread(order_dates(s)), s.uniform(904_914_315, 30..=90)))
    }),
    Column::new("receiptdate", Date, |s| dates(receipt_dates(s))),
    Column::new("shipinstruct", Varchar(25), |s| {
        s.words(1_371_272_478, Distributions::static_default().ship_instructions())
    }),
    Column::new("shipmode", Varchar(10), |s| {
        s.words(675_466_456, Distributions::static_default().ship_modes())
    }),
    Column::new("comment", Varchar(44), |s| s.comments(1_095_462_486, 27)),
];

/// One for each order. Of every 32 keys the first 8 are used.
pub fn order_keys(slice: &Slice) -> impl Iterator<Item = i64> {
    slice.numbers().map(|number| (number & !7) << 2 | number & 7)
}

/// One for each order, from 1992-01-01 to 1998-08-02.
pub fn order_dates(slice: &Slice) -> Vec<u32> {
    slice.per_unit(1_066_728_069, 1).within(8035..=10_440)
}

pub fn ship_dates(lines: &Slice) -> Vec<u32> {
    later(lines.spread(order_dates(lines)), lines.uniform(1_769_349_045, 1..=121))
}

/// In cents.
pub fn extended_prices(lines: &Slice) -> Vec<u32> {
    let parts = if lines.has_narrow_keys(Table::Part) {
        lines.uniform(PART_SEED, 1..=Table::Part.units(lines.scale) as u32)
    } else {
        part_keys(lines).into_iter().map(parts::with_same_price).collect()
    };
    combine(quantities(lines), &parts, |quantity, part| quantity * parts::price_in_cents(part))
}

pub fn discounts(lines: &Slice) -> Vec<u32> {
    lines.uniform(554_590_007, 0..=10)
}

pub fn taxes(lines: &Slice) -> Vec<u32> {
    lines.uniform(721_958_466, 0..=8)
}

fn part_keys(lines: &Slice) -> Vec<i64> {
    lines.keys_of(Table::Part, PART_SEED)
}

fn quantities(lines: &Slice) -> Vec<u32> {
    lines.uniform(209_208_115, 1..=50)
}

fn receipt_dates(lines: &Slice) -> Vec<u32> {
    later(ship_dates(lines), lines.uniform(373_135_028, 1..=30))
}

fn later(days: Vec<u32>, delays: Vec<u32>) -> Vec<u32> {
    combine(days, &delays, |day, delay| day + delay)
}

/// Only a line that has arrived takes one of its order's draws.
fn return_flags(lines: &Slice) -> ArrayRef {
    let draws = lines.per_unit(717_419_739, MAX_LINES).within(0..=1);
    let receipts = receipt_dates(lines);
    let mut flags = Vec::with_capacity(lines.rows());
    for (days, draws) in lines.by_order(&receipts).zip(draws.as_chunks::<MAX_LINES>().0) {
        let mut taken = 0;
        flags.extend(days.iter().map(|&day| {
            let flag = if day <= TODAY { draws[taken] } else { 2 };
            taken += usize::from(day <= TODAY);
            flag
        }));
    }
    words(&["R", "A", "N"], flags)
}
