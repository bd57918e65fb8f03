//! Numbers and text into Arrow arrays.

use std::fmt::{Display, Write};
use std::ops::Range;
use std::sync::Arc;

use arrow::array::{ArrayRef, Date32Array, Float64Array, Int32Array, Int64Array, StringViewArray};
use arrow::buffer::Buffer;

use crate::text;

pub fn bigints<T: Into<i64>>(values: impl IntoIterator<Item = T>) -> ArrayRef {
    Arc::new(Int64Array::from(values.into_iter().map(Into::into).collect::<Vec<i64>>()))
}

pub fn integers(values: Vec<u32>) -> ArrayRef {
    Arc::new(Int32Array::from(values.into_iter().map(u32::cast_signed).collect::<Vec<_>>()))
}

pub fn dates(days: Vec<u32>) -> ArrayRef {
    Arc::new(Date32Array::from(days.into_iter().map(u32::cast_signed).collect::<Vec<_>>()))
}

/// Cents or percentages as doubles.
pub fn hundredths<T: Into<f64>>(values: impl IntoIterator<Item = T>) -> ArrayRef {
    Arc::new(Float64Array::from_iter_values(values.into_iter().map(|value| value.into() / 100.0)))
}

/// `vocabulary[choice]` for each choice. Each word is stored once.
pub fn words(vocabulary: &[impl AsRef<str>], choices: Vec<u32>) -> ArrayRef {
    let mut text = Vec::new();
    let mut add = |word: &str| {
        text.extend_from_slice(word.as_bytes());
        view(&text, text.len() - word.len()..text.len())
    };
    let views: Vec<_> = vocabulary.iter().map(|word| add(word.as_ref())).collect();
    let all_inline = views.iter().all(|&view| view as u32 <= INLINE_BYTES as u32);
    let views = choices.into_iter().map(|choice| views[choice as usize]).collect();
    strings(views, (!all_inline).then(|| Buffer::from_vec(text)))
}

pub fn printed(values: impl IntoIterator<Item = impl Display>) -> ArrayRef {
    let mut text = String::new();
    let views = values.into_iter().map(|value| {
        let start = text.len();
        write!(text, "{value}").expect("a string takes any text");
        view(text.as_bytes(), start..text.len())
    });
    let views = views.collect();
    text.shrink_to_fit();
    strings(views, Some(Buffer::from_vec(text.into_bytes())))
}

/// Such as `Customer#000000042`. Several times faster than [`printed`].
pub fn numbered(prefix: &str, numbers: Vec<i64>) -> ArrayRef {
    const DIGITS: usize = 9;
    if numbers.iter().any(|&number| number >= 10i64.pow(DIGITS as u32)) {
        return printed(numbers.iter().map(|number| format!("{prefix}{number:0DIGITS$}")));
    }
    let width = prefix.len() + DIGITS;
    let mut text = format!("{prefix}{:0DIGITS$}", 0).into_bytes().repeat(numbers.len());
    for (name, &number) in text.chunks_exact_mut(width).zip(&numbers) {
        let mut rest = number as u32;
        for digit in name[width - DIGITS..].iter_mut().rev() {
            *digit = b'0' + (rest % 10) as u8;
            rest /= 10;
        }
    }
    let views = (0..numbers.len()).map(|row| view(&text, row * width..(row + 1) * width)).collect();
    strings(views, Some(Buffer::from_vec(text)))
}

/// These pieces of the text pool.
pub fn comments(ranges: Vec<Range<usize>>) -> ArrayRef {
    let (text, mut end) = (text::cut(&ranges), 0);
    let views = ranges.iter().map(|range| {
        end += range.len();
        view(&text, end - range.len()..end)
    });
    strings(views.collect(), Some(Buffer::from_vec(text)))
}

/// The longest string that a view holds itself.
const INLINE_BYTES: usize = 12;

/// The view of `range` in the array's only buffer.
fn view(text: &[u8], range: Range<usize>) -> u128 {
    let head: [u8; INLINE_BYTES] =
        text[range.start..].first_chunk().copied().unwrap_or_else(|| {
            std::array::from_fn(|index| text.get(range.start + index).copied().unwrap_or(0))
        });
    let mut bytes = [0; 16];
    bytes[..INLINE_BYTES].copy_from_slice(&head);
    let (head, length) = (u128::from_le_bytes(bytes), range.len());
    let payload = if length <= INLINE_BYTES {
        head & ((1 << (8 * length)) - 1)
    } else {
        u128::from(head as u32) | (range.start as u128) << 64
    };
    payload << 32 | length as u128
}

fn strings(views: Vec<u128>, text: Option<Buffer>) -> ArrayRef {
    let text = Vec::from_iter(text);
    assert!(text.iter().all(|text| text.len() <= i32::MAX as usize), "too many rows in a slice");
    // SAFETY: every view was made above from a range of this one buffer, which is either whole
    // `str`s or ASCII from the pool. Validating would read every string a second time.
    Arc::new(unsafe { StringViewArray::new_unchecked(views.into(), text.into(), None) })
}
