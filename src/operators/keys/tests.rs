//! Each kind of table, against a plain map of values.

use std::collections::BTreeMap;

use arrow::buffer::ScalarBuffer;
use itertools::Itertools;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::bucketed::BucketedKeys;
use super::columns::KeyColumns;
use super::dictionary::Dictionary;
use super::hash::{hash_bytes, mix};
use super::ranked::RankedKeys;
use super::shared::SharedKeys;
use super::tuples::TupleKeys;
use super::{Arrangement, Groups, IndexUse, KeyIndex, MISSING, map_hashes};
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
        (Type::BigInt, (-90..90i64).prop_map(|n| Value::Integer(n * 3001)).boxed()),
        (Type::BigInt, (-90..90i64).prop_map(|n| Value::Integer(n << 40)).boxed()),
        (
            Type::BigInt,
            prop_oneof![50 => -3..3i64, 1 => Just(1 << 32)].prop_map(Value::Integer).boxed(),
        ),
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
        // As a join repeats them.
        let repeated = second.iter().zip([1, 4, 2].into_iter().cycle());
        let repeated: Vec<Row> = repeated.flat_map(|(row, times)| vec![row.clone(); times]).collect();
        for rows in first.chunks(7).chain([&repeated[..repeated.len() / 2], &second]) {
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
    fn an_index_finds_exactly_its_keys((types, build, probe) in two_tables(), is_read_often: bool) {
        let build: Vec<Row> = build.into_iter().filter(|row| !row.contains(&Value::Null)).collect();
        let usage = IndexUse { siblings: 1000, lookups: if is_read_often { u64::MAX } else { 0 } };
        let (index, ids) = KeyIndex::build(&batch(&types, &build), &types, usage).unwrap();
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
fn groups_keep_their_numbers_as_their_keys_spread_and_fill_in() {
    let mut random = fastrand::Rng::with_seed(5);
    let (mut groups, mut known) = (Groups::new(vec![Type::BigInt], 1 << 22), BTreeMap::new());
    for span in [50, 9000, 9000, 9000, 9000, 1 << 40, 9000].into_iter().flat_map(|it| [it; 3]) {
        let rows: Vec<Row> = (0..200).map(|_| vec![Value::Integer(random.i64(0..span))]).collect();
        let number = |row: &Row| {
            let next = known.len() as u32;
            *known.entry(row.clone()).or_insert(next)
        };
        let expected: Vec<u32> = rows.iter().map(number).collect();
        assert_eq!(groups.insert(&batch(&[Type::BigInt], &rows)).unwrap().0.ids, expected);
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
    assert_eq!(dictionary.insert(&[&b, &c, &a]), [1, 2, 0]);
}

#[test]
fn tuples_with_one_fingerprint_stay_apart() {
    let firsts = [1, 2, 1, 2, 3];
    let seconds = firsts.map(|first| mix(0, first as u64) as i64);
    let keys =
        |rows: usize| [&firsts, &seconds].map(|words| ScalarBuffer::from(words[..rows].to_vec()));
    let mut table = TupleKeys::new(2);
    let numbered = table.insert(&keys(4));
    assert_eq!((numbered.ids, numbered.fresh), (vec![0, 1, 0, 1], vec![0, 1]));
    assert_eq!(table.insert(&keys(5)).ids, [0, 1, 0, 1, 2]);
}

fn one_word(keys: &[i64]) -> KeyColumns {
    KeyColumns { words: vec![keys.to_vec().into()], strings: Vec::new(), rows: keys.len() }
}

#[test]
fn keys_that_share_a_slots_part_of_the_hash_stay_apart() {
    let keys: Vec<i64> = (0..1 << 18).map(|n| n * 0x1_0000_0001).collect();
    let hashes = one_word(&keys).hashes(0..keys.len());
    let mut seen = BTreeMap::new();
    let mut twins = keys.iter().zip(hashes).filter_map(|(key, hash)| {
        // With one key the table has four slots, so the two highest bits choose among them.
        Some([*seen.insert((hash >> 62, hash as u32), key)?, *key])
    });
    let [a, b] = twins.next().unwrap();
    assert_eq!(SharedKeys::new(one_word(&[a])).0.find(&one_word(&[b, a])), [MISSING, 0]);
}

/// Enough keys that threads share the work, with repeats, some crowded buckets and near misses.
#[test]
fn the_quick_tables_find_the_rows_that_the_general_one_does_on_any_threads() {
    let mut random = fastrand::Rng::with_seed(3);
    for (first, span) in [(-7, 60_000), (i64::MIN, 40_000_000), (i64::MAX - (1 << 31), 1 << 31)] {
        let mut draw = |span: i64| first + random.i64(0..span);
        let keys: Vec<i64> =
            (0..40_000).map(|row| draw(if row % 9 == 0 { 5000 } else { span })).collect();
        let near = keys.iter().flat_map(|key| [0, 1, 1 << 16].map(|by| key.wrapping_sub(by)));
        let probes: Vec<i64> = near.chain([i64::MIN, i64::MAX, first + span]).collect();
        // The tables number keys differently, so each number is replaced by its first row.
        let first_rows = |find: &dyn Fn(&[i64]) -> Vec<u32>| {
            let rows: BTreeMap<_, _> =
                find(&keys).into_iter().enumerate().rev().map(|(row, id)| (id, row)).collect();
            find(&probes).iter().map(|id| rows.get(id).copied()).collect::<Vec<_>>()
        };
        let on_threads = [1, 3].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let (general, ids) = pool.install(|| SharedKeys::new(one_word(&keys)));
            let bucketed =
                pool.install(|| BucketedKeys::new(&keys, first, span as u64, threads)).unwrap();
            let expected = first_rows(&|keys| general.find(&one_word(keys)));
            assert_eq!(bucketed.len(), general.len());
            assert!(first_rows(&|keys| bucketed.find(keys)) == expected);
            if span < 1 << 30 {
                let ranked = RankedKeys::new(&keys, first, span as u64, threads);
                assert!(first_rows(&|keys| ranked.find(keys)) == expected);
            }
            let arranged = pool.install(|| Arrangement::new(&ids, general.len(), 1));
            let order =
                (0..keys.len() as u32).sorted_by_key(|row| ids[*row as usize]).collect_vec();
            let start = |id| order.partition_point(|row| ids[*row as usize] < id) as u32;
            let starts = (0..=general.len() as u32).map(start).collect();
            assert!(arranged == Arrangement { order: Some(order), starts: Some(starts) });
            (ids, bucketed.find(&keys))
        });
        assert!(on_threads[0] == on_threads[1]);
    }
}
