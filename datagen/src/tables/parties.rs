//! `customer` and `supplier`, which have most of their columns in common.

use arrow::array::{ArrayRef, AsArray};
use tpchgen::distribution::Distributions;
use tpchgen::random::{RandomAlphaNumeric, RandomPhoneNumber, RowRandomInt};

use crate::arrays::{bigints, hundredths, numbered, printed};
use crate::slice::Slice;
use crate::table::Column;
use crate::table::ColumnType::{BigInt, Double, Varchar};

const CUSTOMER_NATIONS: u32 = 1_489_529_863;
const SUPPLIER_NATIONS: u32 = 110_356_601;

pub const CUSTOMER: &[Column] = &[
    Column::new("custkey", BigInt, |s| bigints(s.numbers())),
    Column::new("name", Varchar(25), |s| numbered("Customer#", s.numbers().collect())),
    Column::new("address", Varchar(40), |s| addresses(s, 881_155_353)),
    Column::new("nationkey", BigInt, |s| bigints(nations(s, CUSTOMER_NATIONS))),
    Column::new("phone", Varchar(15), |s| phones(s, 1_521_138_112, CUSTOMER_NATIONS)),
    Column::new("acctbal", Double, |s| balances(s, 298_370_230)),
    Column::new("mktsegment", Varchar(10), |s| {
        s.words(1_140_279_430, Distributions::static_default().market_segments())
    }),
    Column::new("comment", Varchar(117), |s| s.comments(1_335_826_707, 73)),
];

pub const SUPPLIER: &[Column] = &[
    Column::new("suppkey", BigInt, |s| bigints(s.numbers())),
    Column::new("name", Varchar(25), |s| numbered("Supplier#", s.numbers().collect())),
    Column::new("address", Varchar(40), |s| addresses(s, 706_178_559)),
    Column::new("nationkey", BigInt, |s| bigints(nations(s, SUPPLIER_NATIONS))),
    Column::new("phone", Varchar(15), |s| phones(s, 884_434_366, SUPPLIER_NATIONS)),
    Column::new("acctbal", Double, |s| balances(s, 962_338_209)),
    Column::new("comment", Varchar(101), supplier_comments),
];

fn nations(slice: &Slice, seed: u32) -> Vec<u32> {
    slice.uniform(seed, 0..=24)
}

fn addresses(slice: &Slice, seed: i64) -> ArrayRef {
    let mut random = RandomAlphaNumeric::new(seed, 25);
    random.advance_rows(slice.units.start as i64);
    printed(slice.numbers().map(|_| {
        let address = random.next_value();
        random.row_finished();
        address
    }))
}

fn phones(slice: &Slice, seed: i64, nation_seed: u32) -> ArrayRef {
    let mut random = RandomPhoneNumber::new(seed);
    random.advance_rows(slice.units.start as i64);
    printed(nations(slice, nation_seed).into_iter().map(|nation| {
        let phone = random.next_value(nation.into());
        random.row_finished();
        phone
    }))
}

fn balances(slice: &Slice, seed: u32) -> ArrayRef {
    const GREATEST_DEBT: u32 = 99_999;
    let cents = slice.uniform(seed, 0..=GREATEST_DEBT + 999_999);
    hundredths(cents.into_iter().map(|cents| cents as i32 - GREATEST_DEBT as i32))
}

/// One comment in a thousand has `Customer` and, further on, a verdict written over it.
fn supplier_comments(slice: &Slice) -> ArrayRef {
    let comments = slice.comments(1_341_315_363, 63);
    let lots = slice.uniform(202_794_285, 1..=10_000);
    let rows = comments.as_string_view().iter().flatten().zip(lots).zip(slice.units.clone());
    printed(rows.map(|((comment, lot), row)| {
        let mut comment = comment.to_owned();
        if lot <= 10 {
            let draw = |seed, greatest: usize| {
                let mut random = RowRandomInt::new(seed, 1);
                random.advance_rows(row as i64);
                random.next_int(0, greatest as i32) as usize
            };
            let subject = "Customer ";
            let verdict = if draw(753_643_799, 100) < 50 { "Complaints" } else { "Recommends" };
            let slack = comment.len() - subject.len() - verdict.len();
            let gap = draw(263_032_577, slack);
            let start = draw(715_851_524, slack - gap);
            for (at, word) in [(start, subject), (start + subject.len() + gap, verdict)] {
                comment.replace_range(at..at + word.len(), word);
            }
        }
        comment
    }))
}
