//! Strings that a join has not fetched: the numbers of their build rows, beside the whole column.
//!
//! Each string of the column has a four-byte code. The greater code has the greater string, and equal
//! codes tell nothing. It all travels as one dictionary array, which only [`super::leaders`] reads.

use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, DictionaryArray, StringViewArray, StructArray, UInt32Array,
};
use arrow::datatypes::UInt32Type;

use super::keys::in_parallel;
use crate::error::Result;

/// So many strings decide what beginning the column's strings mostly share.
const SAMPLED: usize = 32;

pub struct CodedTexts<'a> {
    pub rows: &'a UInt32Array,
    pub texts: &'a StringViewArray,
    pub codes: &'a [u32],
}

impl<'a> CodedTexts<'a> {
    pub fn of(column: &'a ArrayRef) -> Option<Self> {
        let picked = column.as_dictionary_opt::<UInt32Type>()?;
        let [texts, codes] = picked.values().as_struct().columns() else { return None };
        let codes = codes.as_primitive::<UInt32Type>().values();
        Some(Self { rows: picked.keys(), texts: texts.as_string_view(), codes })
    }
}

/// A whole column with its codes.
#[derive(Clone)]
pub struct CodedColumn(ArrayRef);

impl CodedColumn {
    /// A code is what follows the shared beginning, as `0417` does in `Customer#0417`.
    pub fn new(column: &ArrayRef) -> Result<Self> {
        let texts = column.as_string_view();
        let text = |row: usize| texts.value(row).as_bytes();
        let sample = (0..texts.len()).step_by(texts.len() / SAMPLED + 1);
        let sample = sample.filter(|row| texts.is_valid(*row)).map(text);
        let shared = sample.reduce(shared_beginning).unwrap_or_default();
        let code = |row| code_after(shared, text(row));
        let codes = UInt32Array::from(in_parallel(texts.len(), &|rows| rows.map(code).collect()));
        let fields = vec![("text", column.clone()), ("code", Arc::new(codes) as _)];
        Ok(Self(Arc::new(StructArray::try_from(fields)?)))
    }

    /// What [`CodedTexts::of`] reads.
    pub fn at(&self, rows: &UInt32Array) -> Result<ArrayRef> {
        Ok(Arc::new(DictionaryArray::try_new(rows.clone(), self.0.clone())?))
    }
}

fn shared_beginning<'a>(a: &'a [u8], b: &[u8]) -> &'a [u8] {
    &a[..a.iter().zip(b).take_while(|(a, b)| a == b).count()]
}

fn code_after(beginning: &[u8], text: &[u8]) -> u32 {
    let shared = shared_beginning(beginning, text).len();
    match &text[shared..] {
        _ if shared < beginning.len() => {
            if text < beginning {
                0
            } else {
                u32::MAX
            }
        }
        &[a, b, c, d, ..] => u32::from_be_bytes([a, b, c, d]),
        rest => rest.iter().zip([24, 16, 8]).map(|(byte, shift)| u32::from(*byte) << shift).sum(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn codes_never_contradict_the_order_of_their_strings() {
        let mut random = fastrand::Rng::with_seed(2);
        let mut text = |most: usize| -> Vec<u8> {
            (0..random.usize(..=most)).map(|_| [0, 1, b'a', 0xff][random.usize(..4)]).collect()
        };
        for _ in 0..20_000 {
            let (beginning, mut texts) = (text(2), [text(7), text(7)]);
            texts.sort();
            let [lesser, greater] = texts.each_ref().map(|text| code_after(&beginning, text));
            assert!(lesser <= greater, "{texts:?} after {beginning:?}");
        }
    }
}
