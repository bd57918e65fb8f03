//! Puts rows in the order of their keys' numbers, by a counting sort.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::stretches::{threads_for, write_by_stretch};

#[derive(Debug, PartialEq)]
pub struct Arrangement {
    /// None if the rows are in order already. The rows of one key keep theirs.
    pub order: Option<Vec<u32>>,
    /// Where each key's rows start, and where the last one's end. None if every key has one row.
    pub starts: Option<Vec<u32>>,
}

impl Arrangement {
    /// `ids` has each row's number, and every number below `keys` is among them.
    pub fn new(ids: &[u32], keys: usize, siblings: usize) -> Self {
        let threads = threads_for(ids.len(), siblings);
        let starts = (keys < ids.len()).then(|| {
            let mut starts = vec![0; keys + 1];
            each_row(&mut starts[1..], ids, threads, |count, _| *count += 1);
            (0..keys).for_each(|key| starts[key + 1] += starts[key]);
            starts
        });
        let order = (!ids.is_sorted()).then(|| {
            let Some(mut next) = starts.clone() else {
                let mut order = vec![0; keys];
                each_row(&mut order, ids, threads, |place, row| *place = row);
                return order;
            };
            let order: Vec<_> = ids.iter().map(|_| AtomicU32::new(0)).collect();
            each_row(&mut next, ids, threads, |place, row| {
                order[*place as usize].store(row, Relaxed);
                *place += 1;
            });
            order.into_iter().map(AtomicU32::into_inner).collect()
        });
        Self { order, starts }
    }
}

/// Calls `write` with each row and the cell of its number.
fn each_row(cells: &mut [u32], ids: &[u32], threads: usize, write: impl Fn(&mut u32, u32) + Sync) {
    let write_all = |stretch: &mut [u32], first: usize, rows: &[u32]| {
        rows.iter().for_each(|row| write(&mut stretch[ids[*row as usize] as usize - first], *row));
    };
    write_by_stretch(cells, ids, threads, |id| id as usize, write_all);
}
