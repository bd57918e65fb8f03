//! What Trino 481's operators hold. Every memory figure of the simulation comes from here.
//!
//! `data_bytes` is always the rows' size in Trino's pages. A worker shares a table out among its
//! drivers by hash; their number is a power of two, so the parts add up to one table of all the
//! rows. The arrays that an operator allocates before its first row are left to the upper figure.

use crate::plan::{Symbol, Type};

/// Where a string's text lies, among the chunks that a hash table keeps for such data.
const POINTER: u64 = 8;

/// A join's finished table of build rows.
pub fn build_bytes(keys: &[Symbol], rows: u64, data_bytes: u64, task_concurrency: usize) -> u64 {
    // A table that is small for the worker's drivers is kept sparser, and so quicker.
    let rows_per_driver = rows.div_ceil(task_concurrency as u64);
    let (slots, is_small) = match rows_per_driver {
        ..=0x1_0000 => (rows * 4, true),
        0x1_0001..=0x10_0000 => (rows * 2, true),
        _ => ((rows * 4).div_ceil(3), false),
    };
    let copies_keys = is_small && matches!(keys, [key] if *key.ty() == Type::BigInt);
    join_table_bytes(keys, rows, data_bytes, slots, if copies_keys { 8 } else { 1 })
}

/// The least that a join's table can come to, while more rows may follow these.
pub fn unfinished_build_bytes(keys: &[Symbol], rows: u64, data_bytes: u64) -> u64 {
    join_table_bytes(keys, rows, data_bytes, (rows * 4).div_ceil(3), 1)
}

/// Beside each row stands its key, or one byte of the key's hash: `key_bytes`.
fn join_table_bytes(
    keys: &[Symbol],
    rows: u64,
    data_bytes: u64,
    slots: u64,
    key_bytes: u64,
) -> u64 {
    const ADDRESS: u64 = 8;
    const LINK_TO_EQUAL_KEY: u64 = 4;
    const SLOT: u64 = 4;
    if keys.is_empty() {
        return data_bytes;
    }
    data_bytes + rows * (ADDRESS + LINK_TO_EQUAL_KEY + key_bytes) + SLOT * round_up(slots)
}

/// A set of distinct values, as a semi join and a dynamic filter collect. A slot is a control byte
/// and the value.
pub fn set_bytes(ty: &Type, values: u64, data_bytes: u64) -> u64 {
    let pointer = if ty.fixed_width().is_some() { 0 } else { POINTER };
    let types = std::slice::from_ref(ty);
    flat_slots(values) * (1 + pointer + flat_width(ty)) + text_bytes(types, values, data_bytes)
}

/// A finished dynamic filter's list of values, which holds each as a range with two bounds.
pub fn domain_bytes(values: u64, data_bytes: u64) -> u64 {
    2 * (values + data_bytes)
}

/// The hash table that numbers the groups of an aggregation, a DISTINCT or a ranking.
pub fn groups_bytes(keys: &[Type], groups: u64, data_bytes: u64) -> u64 {
    const GROUP_NUMBER: u64 = 4;
    match keys {
        [] => 0,
        [Type::BigInt] => {
            let slots = round_up((groups * 4).div_ceil(3));
            // A second array lists the keys by number, and has room for a table 3/4 full.
            slots * (8 + GROUP_NUMBER) + slots * 3 / 4 * 8
        }
        _ => {
            let varying = keys.iter().filter(|ty| ty.fixed_width().is_none()).count();
            let is_nested = keys.iter().any(|ty| ty.is_nested());
            // A hash that is costly to compute again is kept.
            let hash = if keys.len() >= 3 || varying >= 2 || is_nested { 8 } else { 0 };
            let pointer = if varying > 0 { POINTER } else { 0 };
            let fields: u64 = keys.iter().map(|ty| 1 + flat_width(ty)).sum();
            flat_slots(groups) * (1 + GROUP_NUMBER)
                + groups * (hash + pointer + fields)
                + text_bytes(keys, groups, data_bytes)
        }
    }
}

/// The rows of a sort or a window: each has an address, and the addresses are sorted.
pub fn sorted_bytes(rows: u64, data_bytes: u64) -> u64 {
    data_bytes + 8 * rows
}

/// The rows that a TopN keeps: each is a node of its partition's heap (24 bytes), and is referred
/// to twice. A partition has its heap's root and size.
pub fn ranked_bytes(partitions: u64, rows: u64, data_bytes: u64) -> u64 {
    data_bytes + (24 + 2 * 8) * rows + 16 * partitions
}

/// The bytes that a value has in a hash table's record. A string has its length there.
fn flat_width(ty: &Type) -> u64 {
    ty.fixed_width().unwrap_or(4)
}

/// What is left of the rows' size without the null flags, the fixed widths and the offsets.
fn text_bytes(types: &[Type], rows: u64, data_bytes: u64) -> u64 {
    data_bytes.saturating_sub(rows * types.iter().map(|ty| 1 + flat_width(ty)).sum::<u64>())
}

/// These tables double when they are 15/16 full.
fn flat_slots(entries: u64) -> u64 {
    if entries == 0 { 0 } else { round_up(entries * 16 / 15 + 1) }
}

fn round_up(slots: u64) -> u64 {
    if slots == 0 { 0 } else { slots.next_power_of_two() }
}
