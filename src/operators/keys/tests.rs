//! Each kind of table, against a plain map of values.

use std::collections::BTreeMap;

use arrow::buffer::ScalarBuffer;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::dictionary::Dictionary;
use super::hash::{hash_bytes, mix};
use super::tuples::TupleKeys;
use super::{Groups, KeyIndex, MISSING, map_hashes};
use crate::batch::Batch;
use crate::plan::{Type, Value};

type Row = Vec<Value>;

/// Columns that lead to each table: dense, thin, scattered, in the reserved range, short and long.
fn column_kinds() -> Vec<(Type, BoxedStrategy<Value>)> {
    let reserved = i64::MIN + (1 << 32);
    let edges = vec![i64::MIN, i64::MAX, 0, -1, reserved, reserved + 1, reserved + 2];
    let text = |pattern: &'static str| pattern.prop_map(|text| Value::Text(text.into())).boxed();
    let nullable =
        |values: BoxedStrategy<Value>| prop_oneof![1 => Just(Value::Null), 5 => values].boxed();
    vec![
        (Type::BigInt, (0..12i64).prop_map(Value::Integer).boxed()),
        (Type::Integer, (-90..90i64).prop_map(|n| Value::Integer(n * 37)).boxed()),
        (Type::BigInt, (-90..90i64).prop_map(|n| Value::Integer(n << 40)).boxed()),
        (Type::BigInt, nullable(prop::sample::select(edges).prop_map(Value::Integer).boxed())),
        (
            Type::Decimal { precision: 38, scale: 0 },
            (-3..3i128, 0..3).prop_map(|(n, by)| Value::Decimal(n << (by * 40))).boxed(),
        ),
        (Type::VARCHAR, text("[a\\x00]{0,3}")),
        (Type::VARCHAR, nullable(text("(abcdef|abcdefghijk)?[aя]{0,2}"))),
    ]
}

fn two_tables() -> impl Strategy<Value = (Vec<Type>, Vec<Row>, Vec<Row>)> {
    prop::collection::vec(prop::sample::select(column_kinds()), 1..4).prop_flat_map(|columns| {
        let (types, row): (Vec<_>, Vec<_>) = columns.into_iter().unzip();
        let rows = prop::collection::vec(row, 0..240);
        (Just(types), rows.clone(), rows)
    })
}

fn batch(types: &[Type], rows: &[Row]) -> Batch {
    let column = |(index, ty)| {
        let values: Vec<Value> = rows.iter().map(|row: &Row| Value::clone(&row[index])).collect();
        Value::to_array(&values, ty)
    };
    Batch::new(types.iter().enumerate().map(column).collect(), rows.len())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), cases: 128, ..Default::default() })]

    #[test]
    fn groups_are_numbered_in_order_of_appearance((types, first, second) in two_tables()) {
        let mut groups = Groups::new(types.clone(), 1000);
        let mut unnumbered = Groups::unnumbered(types.clone(), 1000);
        let mut known = BTreeMap::new();
        for rows in first.chunks(7).chain([second.as_slice()]) {
            let before = known.len();
            let number = |row: &Row| {
                let next = known.len() as u32;
                *known.entry(row.clone()).or_insert(next)
            };
            let expected: Vec<u32> = rows.iter().map(number).collect();
            let (numbered, fresh) = groups.insert(&batch(&types, rows)).unwrap();
            prop_assert_eq!(numbered.ids, expected);
            prop_assert_eq!(unnumbered.insert(&batch(&types, rows)).unwrap().0.fresh, numbered.fresh);
            prop_assert_eq!(fresh.rows, known.len() - before);
        }
    }

    #[test]
    fn an_index_finds_exactly_its_keys((types, build, probe) in two_tables()) {
        let (index, ids) = KeyIndex::build(&batch(&types, &build), &types, 1000).unwrap();
        let known: BTreeMap<_, _> = build.iter().zip(ids).collect();
        let mut numbers: Vec<_> = known.values().copied().collect();
        numbers.sort_unstable();
        prop_assert!(numbers.into_iter().eq(0..index.len() as u32));

        let expected: Vec<_> = probe.iter().map(|row| *known.get(row).unwrap_or(&MISSING)).collect();
        let probe = batch(&types, &probe);
        prop_assert!(index.contains(&probe).unwrap().iter().eq(expected.iter().map(|id| *id != MISSING)));
        prop_assert_eq!(index.find(&probe).unwrap(), expected);
    }

    #[test]
    fn equal_keys_hash_alike_in_any_batch((types, first, second) in two_tables()) {
        let mut known = BTreeMap::new();
        for rows in [&first, &second] {
            for (row, hash) in rows.iter().zip(map_hashes(&batch(&types, rows), &types, |hash| hash).unwrap()) {
                prop_assert_eq!(*known.entry(row).or_insert(hash), hash);
            }
        }
    }
}

#[test]
fn strings_with_one_hash_stay_apart() {
    let string = |first: u64| {
        let second = mix(mix(0, 16).rotate_left(29), first).rotate_left(29);
        [first.to_le_bytes(), second.to_le_bytes()].concat()
    };
    let [a, b, c] = [1, 2, 3].map(string);
    assert_eq!(hash_bytes(0, &a), hash_bytes(0, &b));
    let mut dictionary = Dictionary::default();
    assert_eq!(dictionary.insert(&[&a, &b, &a]), [0, 1, 0]);
    assert_eq!(dictionary.find(&[&b, &c, &a]), [1, MISSING, 0]);
}

#[test]
fn tuples_with_one_fingerprint_stay_apart() {
    let firsts = [1, 2, 1, 2, 3];
    let seconds = firsts.map(|first| mix(0, first as u64) as i64);
    let keys =
        |rows: usize| [&firsts, &seconds].map(|words| ScalarBuffer::from(words[..rows].to_vec()));
    let mut table = TupleKeys::new(2, 0);
    let numbered = table.insert(&keys(4));
    assert_eq!((numbered.ids, numbered.fresh), (vec![0, 1, 0, 1], vec![0, 1]));
    assert_eq!(table.find(&keys(5)), [0, 1, 0, 1, MISSING]);
}
