//! `part` and `partsupp`.

use arrow::array::ArrayRef;
use tpchgen::distribution::Distributions;
use tpchgen::generators::PartSuppGeneratorIterator;
use tpchgen::random::RandomStringSequence;

use crate::arrays::{bigints, hundredths, integers, printed, words};
use crate::slice::{Scale, Slice};
use crate::table::Column;
use crate::table::ColumnType::{BigInt, Double, Integer, Varchar};

pub const PART: &[Column] = &[
    Column::new("partkey", BigInt, |s| bigints(s.numbers())),
    Column::new("name", Varchar(55), names),
    Column::new("mfgr", Varchar(25), |s| {
        words(&[1, 2, 3, 4, 5].map(|n| format!("Manufacturer#{n}")), manufacturers(s))
    }),
    Column::new("brand", Varchar(10), brands),
    Column::new("type", Varchar(25), |s| {
        s.words(1_841_581_359, Distributions::static_default().part_types())
    }),
    Column::new("size", Integer, |s| integers(s.uniform(1_193_163_244, 1..=50))),
    Column::new("container", Varchar(10), |s| {
        s.words(727_633_698, Distributions::static_default().part_containers())
    }),
    Column::new("retailprice", Double, |s| {
        hundredths(s.numbers().map(with_same_price).map(price_in_cents))
    }),
    Column::new("comment", Varchar(23), |s| s.comments(804_159_733, 14)),
];

pub const PARTSUPP: &[Column] = &[
    Column::new("partkey", BigInt, |s| bigints(s.units.clone().map(part_of_row))),
    Column::new("suppkey", BigInt, |s| {
        bigints(s.units.clone().map(|row| supplier(part_of_row(row), row as u32 % 4, s.scale)))
    }),
    Column::new("availqty", Integer, |s| integers(s.uniform(1_671_059_989, 1..=9999))),
    Column::new("supplycost", Double, |s| hundredths(s.uniform(1_051_288_424, 100..=100_000))),
    Column::new("comment", Varchar(199), |s| s.comments(1_961_692_154, 124)),
];

#[inline]
pub fn price_in_cents(part: u32) -> u32 {
    90_000 + part / 10 % 20_001 + 100 * (part % 1000)
}

/// A small key whose price is this part's, as prices repeat.
pub fn with_same_price(part: i64) -> u32 {
    (part % 20_001_000) as u32
}

/// One of the part's four suppliers.
pub fn supplier(part: i64, which: u32, scale: Scale) -> i64 {
    PartSuppGeneratorIterator::select_part_supplier(part, which.into(), scale.factor())
}

fn part_of_row(row: u64) -> i64 {
    (row / 4 + 1) as i64
}

fn names(slice: &Slice) -> ArrayRef {
    let colors = Distributions::static_default().part_colors();
    let mut random = RandomStringSequence::new(709_314_158, 5, colors);
    random.advance_rows(slice.units.start as i64);
    printed(slice.numbers().map(|_| {
        let name = random.next_value();
        random.row_finished();
        name
    }))
}

fn manufacturers(slice: &Slice) -> Vec<u32> {
    slice.uniform(1, 0..=4)
}

fn brands(slice: &Slice) -> ArrayRef {
    let names: Vec<_> = (0..25).map(|n| format!("Brand#{}{}", n / 5 + 1, n % 5 + 1)).collect();
    let pairs = manufacturers(slice).into_iter().zip(slice.uniform(46_831_694, 0..=4));
    words(&names, pairs.map(|(manufacturer, brand)| manufacturer * 5 + brand).collect())
}
