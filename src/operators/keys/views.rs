//! Finds the few distinct strings of a batch without reading them: equal views are equal strings.
//!
//! A column of flags or names, or one gathered from a small build side, repeats the same few views.
//! Whatever is done with its strings then need be done only once for each.

use super::Numbered;

const MOST_DISTINCT: usize = 1024;
const SLOTS: usize = 4 * MOST_DISTINCT;

/// A column that has not repeated a view by this row is taken to have too many.
const TRIAL_ROWS: usize = 96;

/// Numbers the views, unless too many differ. Two numbers may still stand for equal strings.
pub fn number_views(views: &[u128]) -> Option<Numbered> {
    if views.len() < TRIAL_ROWS {
        return None;
    }
    let mut slots = [u16::MAX; SLOTS];
    let mut distinct: Vec<u128> = Vec::new();
    let mut numbered = Numbered { ids: vec![0; views.len()], fresh: Vec::new() };
    for (row, (id, view)) in numbered.ids.iter_mut().zip(views).enumerate() {
        let folded = *view as u64 ^ ((view >> 64) as u64).rotate_left(21);
        let mut slot =
            (folded.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - SLOTS.ilog2())) as usize;
        while distinct.get(usize::from(slots[slot])) != Some(view) {
            if slots[slot] != u16::MAX {
                slot = (slot + 1) % SLOTS;
                continue;
            }
            if distinct.len() == MOST_DISTINCT || (row, distinct.len()) == (TRIAL_ROWS, TRIAL_ROWS)
            {
                return None;
            }
            slots[slot] = distinct.len() as u16;
            distinct.push(*view);
            numbered.fresh.push(row as u32);
        }
        *id = u32::from(slots[slot]);
    }
    Some(numbered)
}
