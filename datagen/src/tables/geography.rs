//! `nation` and `region`.

use arrow::array::ArrayRef;
use tpchgen::distribution::{Distribution, Distributions};

use crate::arrays::{bigints, printed};
use crate::slice::Slice;
use crate::table::Column;
use crate::table::ColumnType::{BigInt, Varchar};
use crate::text;

pub const NATION: &[Column] = &[
    Column::new("nationkey", BigInt, keys),
    Column::new("name", Varchar(25), |s| names(s, Distributions::static_default().nations())),
    Column::new("regionkey", BigInt, |s| {
        // The list keeps a nation's region where others keep a cumulative weight.
        let nations = Distributions::static_default().nations();
        bigints(s.units.clone().map(|nation| nations.get_weight(nation as usize)))
    }),
    Column::new("comment", Varchar(152), |s| comments(s, 606_179_079)),
];

pub const REGION: &[Column] = &[
    Column::new("regionkey", BigInt, keys),
    Column::new("name", Varchar(25), |s| names(s, Distributions::static_default().regions())),
    Column::new("comment", Varchar(152), |s| comments(s, 1_500_869_201)),
];

fn keys(slice: &Slice) -> ArrayRef {
    bigints(slice.numbers().map(|number| number - 1))
}

fn names(slice: &Slice, list: &Distribution) -> ArrayRef {
    printed(slice.units.clone().map(|row| list.get_value(row as usize)))
}

/// So few comments are not worth filling the text pool for.
fn comments(slice: &Slice, seed: u32) -> ArrayRef {
    let ranges = slice.comment_ranges(seed, 72).into_iter();
    printed(ranges.map(|range| String::from_utf8_lossy(&text::excerpt(range)).into_owned()))
}
