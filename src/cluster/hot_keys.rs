//! The most frequent keys of an exchange, found in bounded memory.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;

use super::HotKey;
use crate::batch::Batch;
use crate::error::Result;
use crate::operators::Groups;
use crate::plan::{Type, Value};

/// Counting keys is slow, so it is done only in pages of which one receiver gets this many times its
/// share. The others hold no key that loads a worker.
const UNEVEN: f64 = 1.2;

/// A key is counted in the pages where it has at least one row in this many.
const RAREST: usize = 128;
const TRACKED: usize = 256;
const REPORTED: usize = 5;

#[derive(Default)]
pub struct HotKeys(BTreeMap<Vec<Value>, u64>);

impl HotKeys {
    /// Takes in a page's keys. `shares` says how many of its rows each worker gets.
    pub fn count(&mut self, keys: &Batch, types: &[Type], shares: &[u32]) -> Result<()> {
        let largest = shares.iter().copied().max().unwrap_or(0) as usize;
        let is_even = largest as f64 * (shares.len() as f64) < UNEVEN * keys.rows as f64;
        if is_even || largest * RAREST < keys.rows {
            return Ok(());
        }
        let (numbered, distinct) = Groups::new(types.to_vec(), 1000).insert(keys)?;
        let mut counts = vec![0; distinct.rows];
        numbered.ids.iter().for_each(|id| counts[*id as usize] += 1);
        for (row, count) in
            counts.into_iter().enumerate().filter(|(_, count)| count * RAREST >= keys.rows)
        {
            let key = distinct.columns.iter().map(|column| Value::from_array(column, row));
            *self.0.entry(key.collect()).or_default() += count as u64;
        }
        if self.0.len() > 2 * TRACKED {
            self.0 = most_frequent(std::mem::take(&mut self.0), TRACKED).collect();
        }
        Ok(())
    }

    pub fn hottest<'a>(senders: impl Iterator<Item = &'a Self>) -> Vec<HotKey> {
        let mut totals = BTreeMap::new();
        for (key, rows) in senders.flat_map(|sender| &sender.0) {
            *totals.entry(key).or_default() += rows;
        }
        most_frequent(totals, REPORTED)
            .map(|(key, rows)| HotKey { key: key.clone(), rows })
            .collect()
    }
}

fn most_frequent<K>(counts: BTreeMap<K, u64>, limit: usize) -> impl Iterator<Item = (K, u64)> {
    counts.into_iter().sorted_by_key(|(_, rows)| Reverse(*rows)).take(limit)
}
