//! Loops over columns, compiled for several instruction sets and chosen at run time.
//!
//! The default build must run on any x86-64, whose baseline has neither 64-bit vector comparisons
//! nor a population count. The closure is inlined into each version, so keep it small.

use arrow::buffer::BooleanBuffer;
use multiversion::multiversion;

macro_rules! widest {
    ($($function:item)*) => {$(
        #[multiversion(targets(
            "x86_64+avx512f+avx512bw+avx512dq+avx512vl+bmi1+bmi2+popcnt",
            "x86_64+avx2+bmi1+bmi2+popcnt",
        ))]
        $function
    )*};
}

widest! {
    pub fn update<T: Copy, U>(outputs: &mut [U], inputs: &[T], f: impl Fn(&mut U, T)) {
        for (output, input) in outputs.iter_mut().zip(inputs) {
            f(output, *input);
        }
    }

    pub fn fold<T: Copy, U>(inputs: &[T], start: U, f: impl Fn(U, T) -> U) -> U {
        let mut result = start;
        for input in inputs {
            result = f(result, *input);
        }
        result
    }

    /// Appends the position of each set bit.
    pub fn extend_with_positions(positions: &mut Vec<u32>, bits: &BooleanBuffer) {
        const STRIDE: usize = 8;
        let mut end = positions.len();
        positions.resize(end + bits.count_set_bits() + STRIDE, 0);
        for (index, mut word) in bits.bit_chunks().iter_padded().enumerate() {
            let (mut place, base) = (end, index as u32 * 64);
            end += word.count_ones() as usize;
            // Writing past the word's last bit is cheaper than a mispredicted end of the loop.
            while place < end {
                for position in &mut positions[place..place + STRIDE] {
                    *position = base + word.trailing_zeros();
                    word &= word.wrapping_sub(1);
                }
                place += STRIDE;
            }
        }
        positions.truncate(end);
    }

    fn pack<T: Copy>(words: &mut [u64], chunks: &[[T; 64]], test: &impl Fn(T) -> bool) {
        for (word, chunk) in words.iter_mut().zip(chunks) {
            for (bit, input) in chunk.iter().enumerate() {
                *word |= u64::from(test(*input)) << bit;
            }
        }
    }
}

pub fn map<T: Copy, U: Copy + Default>(inputs: &[T], f: impl Fn(T) -> U) -> Vec<U> {
    let mut outputs = vec![U::default(); inputs.len()];
    update(&mut outputs, inputs, move |output, input| *output = f(input));
    outputs
}

/// Looks at every input: without an early exit the loop is vectorized.
pub fn any<T: Copy>(inputs: &[T], test: impl Fn(T) -> bool) -> bool {
    fold(inputs, false, move |any, input| any | test(input))
}

pub fn positions(bits: &BooleanBuffer) -> Vec<u32> {
    let mut positions = Vec::new();
    extend_with_positions(&mut positions, bits);
    positions
}

pub fn bits<T: Copy>(inputs: &[T], test: impl Fn(T) -> bool) -> BooleanBuffer {
    let (chunks, rest) = inputs.as_chunks();
    let mut words = vec![0; chunks.len() + 1];
    pack(&mut words, chunks, &test);
    words[chunks.len()] = rest.iter().rfold(0, |word, input| word << 1 | u64::from(test(*input)));
    BooleanBuffer::new(words.into(), 0, inputs.len())
}
