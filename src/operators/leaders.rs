//! `min` or `max` of [`CodedTexts`], which reads only the few strings whose codes leave them a chance.

use std::cmp::Ordering;

use arrow::array::{Array, ArrayRef, StringViewArray, UInt32Array};
use arrow::compute::take;

use super::coded_texts::CodedTexts;
use crate::error::Result;
use crate::simd;

/// The best string of each group so far. All batches must refer to one column.
pub struct Leaders {
    wanted: Ordering,
    texts: StringViewArray,
    /// For each group, its leader's code, turned so that the best is the greatest.
    codes: Vec<u32>,
    rows: Vec<Option<u32>>,
}

impl Leaders {
    pub fn new(wanted: Ordering, coded: &CodedTexts, groups: usize) -> Self {
        let (codes, rows) = (vec![0; groups], vec![None; groups]);
        Self { wanted, texts: coded.texts.clone(), codes, rows }
    }

    /// Without `groups`, all rows are of the first.
    pub fn offer(&mut self, coded: &CodedTexts, groups: Option<&UInt32Array>) {
        let (all, turned) = (coded.codes, if self.wanted.is_lt() { u32::MAX } else { 0 });
        let code_of = move |row: u32| all.get(row as usize).map_or(0, |code| code ^ turned);
        let codes = simd::look_up(coded.rows.values(), code_of);
        let least = simd::fold(&self.codes, u32::MAX, u32::min);
        let mut contenders = simd::bits(&codes, move |code| code >= least);
        if let Some(present) = coded.rows.nulls() {
            contenders = &contenders & present.inner();
        }
        for at in simd::positions(&contenders).into_iter().map(|at| at as usize) {
            let group = groups.map_or(0, |groups| groups.value(at) as usize);
            if codes[at] >= self.codes[group] {
                self.challenge(group, codes[at], coded.rows.value(at));
            }
        }
    }

    fn challenge(&mut self, group: usize, code: u32, row: u32) {
        let text = |row: u32| self.texts.value(row as usize);
        let beats = |leader| {
            code > self.codes[group]
                || (row != leader && text(row).cmp(text(leader)) == self.wanted)
        };
        if self.texts.is_valid(row as usize) && self.rows[group].is_none_or(beats) {
            (self.codes[group], self.rows[group]) = (code, Some(row));
        }
    }

    /// A row for each group.
    pub fn texts(&self) -> Result<ArrayRef> {
        Ok(take(&self.texts, &UInt32Array::from(self.rows.clone()), None)?)
    }
}
