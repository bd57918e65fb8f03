//! Loops over columns, compiled for several instruction sets and chosen at run time.
//!
//! The default build must run on any x86-64, whose baseline has neither 64-bit vector comparisons
//! nor a population count. The closure is inlined into each version, so keep it small.

use arrow::buffer::BooleanBuffer;
use arrow::util::bit_chunk_iterator::UnalignedBitChunk;
use multiversion::multiversion;

/// The room that [`write_positions`] needs past its last position.
pub const SPARE_POSITIONS: usize = 72;

/// The set bits of every byte, lowest first.
static BITS_OF_BYTE: [[u32; 8]; 256] = {
    let mut table = [[0; 8]; 256];
    let mut index: usize = 0;
    while index < 256 * 8 {
        let (byte, bit) = (index / 8, index % 8);
        if byte >> bit & 1 == 1 {
            table[byte][(byte & ((1 << bit) - 1)).count_ones() as usize] = bit as u32;
        }
        index += 1;
    }
    table
};

macro_rules! vectorized {
    ($($function:item)*) => {$(
        #[multiversion(targets(
            "x86_64+avx512f+avx512bw+avx512dq+avx512vl+bmi1+bmi2+popcnt",
            "x86_64+avx2+bmi1+bmi2+popcnt",
        ))]
        $function
    )*};
}

/// Like [`map`], for a closure that reads a table. Vector gathers are slower than plain loads.
#[multiversion(targets("x86_64+bmi1+bmi2+popcnt"))]
pub fn look_up<T: Copy, U>(inputs: &[T], f: impl Fn(T) -> U) -> Vec<U> {
    collect(inputs, f)
}

/// Like [`look_up`], for a column that a scan reads for the first time. The inputs further on are
/// fetched from memory while these are looked up, which saves a third of the time.
#[multiversion(targets("x86_64+bmi1+bmi2+popcnt"))]
pub fn look_up_reading_ahead<U: Copy + Default>(inputs: &[i64], f: impl Fn(i64) -> U) -> Vec<U> {
    const CACHE_LINE: usize = 8;
    let mut outputs = vec![U::default(); inputs.len()];
    let ((lines, rest), (output_lines, last)) =
        (inputs.as_chunks::<CACHE_LINE>(), outputs.as_chunks_mut::<CACHE_LINE>());
    for (outputs, line) in output_lines.iter_mut().zip(lines) {
        prefetch(line.as_ptr().wrapping_add(64 * CACHE_LINE));
        for (output, input) in outputs.iter_mut().zip(line) {
            *output = f(*input);
        }
    }
    for (output, input) in last.iter_mut().zip(rest) {
        *output = f(*input);
    }
    outputs
}

#[inline(always)]
fn prefetch(_address: *const i64) {
    // SAFETY: every x86-64 has the instruction. It is only a hint, and cannot fault at any address.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::x86_64::_mm_prefetch(_address.cast(), std::arch::x86_64::_MM_HINT_T1)
    }
}

/// `Iterator::collect` is not inlined, and so would be compiled for the baseline alone.
#[inline(always)]
fn collect<T: Copy, U>(inputs: &[T], f: impl Fn(T) -> U) -> Vec<U> {
    let mut outputs = Vec::with_capacity(inputs.len());
    for (output, input) in outputs.spare_capacity_mut().iter_mut().zip(inputs) {
        output.write(f(*input));
    }
    // SAFETY: the capacity is at least this length, and the loop has written that many values.
    // Filling the vector with zeros first took a twentieth of a join's time.
    unsafe { outputs.set_len(inputs.len()) };
    outputs
}

vectorized! {
    pub fn map<T: Copy, U>(inputs: &[T], f: impl Fn(T) -> U) -> Vec<U> {
        collect(inputs, f)
    }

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

    pub fn count(bits: &BooleanBuffer) -> usize {
        let words = UnalignedBitChunk::new(bits.values(), bits.offset(), bits.len());
        let ends = [words.prefix(), words.suffix()].map(|word| word.unwrap_or(0).count_ones());
        let mut count = (ends[0] + ends[1]) as usize;
        for word in words.chunks() {
            count += word.count_ones() as usize;
        }
        count
    }

    /// Writes the position of each set bit, and returns how many there are.
    pub fn write_positions(positions: &mut [u32], bits: &BooleanBuffer) -> usize {
        let chunks = bits.bit_chunks();
        let (mut end, mut base) = (0, 0);
        for word in chunks.iter_padded() {
            // A byte's positions come from a table, all eight at once, and the spare ones are
            // overwritten by the next byte's. Nothing branches on the bits, unless none is set.
            if word != 0 {
                let room = &mut positions[end..][..SPARE_POSITIONS];
                let mut written = 0;
                for (byte, offset) in word.to_le_bytes().into_iter().zip((0..).step_by(8)) {
                    let eight = BITS_OF_BYTE[usize::from(byte)].map(|bit| base + offset + bit);
                    room[written % 64..][..8].copy_from_slice(&eight);
                    written += byte.count_ones() as usize;
                }
                end += written;
            }
            base += 64;
        }
        end
    }

    fn pack<T: Copy>(words: &mut [u64], chunks: &[[T; 64]], test: &impl Fn(T) -> bool) {
        for (word, chunk) in words.iter_mut().zip(chunks) {
            *word = word_of(chunk, test);
        }
    }
}

#[cfg(not(target_family = "wasm"))]
#[inline(always)]
fn word_of<T: Copy>(inputs: &[T; 64], test: &impl Fn(T) -> bool) -> u64 {
    let mut word = 0;
    for (bit, input) in inputs.iter().enumerate() {
        word |= u64::from(test(*input)) << bit;
    }
    word
}

/// WebAssembly's vectors cannot shift each lane by its own amount. They can make a byte for each
/// input, and a multiplication then moves the lowest bits of eight bytes into one.
#[cfg(target_family = "wasm")]
fn word_of<T: Copy>(inputs: &[T; 64], test: &impl Fn(T) -> bool) -> u64 {
    let mut flags = [0; 64];
    flags.iter_mut().zip(inputs).for_each(|(flag, input)| *flag = u8::from(test(*input)));
    let byte = |eight| u64::from_le_bytes(eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    flags.as_chunks().0.iter().rfold(0, |word, eight| word << 8 | byte(*eight))
}

/// Looks at every input: without an early exit the loop is vectorized.
pub fn any<T: Copy>(inputs: &[T], test: impl Fn(T) -> bool) -> bool {
    fold(inputs, false, move |any, input| any | test(input))
}

/// The least and the greatest word.
pub fn bounds(words: &[i64]) -> Option<(i64, i64)> {
    let first = *words.first()?;
    Some(fold(words, (first, first), |(low, high), word| (low.min(word), high.max(word))))
}

pub fn positions(bits: &BooleanBuffer) -> Vec<u32> {
    let mut positions = vec![0; count(bits) + SPARE_POSITIONS];
    let written = write_positions(&mut positions, bits);
    positions.truncate(written);
    positions
}

pub fn bits<T: Copy>(inputs: &[T], test: impl Fn(T) -> bool) -> BooleanBuffer {
    let (chunks, rest) = inputs.as_chunks();
    let mut words = vec![0; chunks.len() + 1];
    pack(&mut words, chunks, &test);
    words[chunks.len()] = rest.iter().rfold(0, |word, input| word << 1 | u64::from(test(*input)));
    BooleanBuffer::new(words.into(), 0, inputs.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn positions_are_those_of_the_set_bits_at_any_length_and_offset() {
        let mut random = fastrand::Rng::with_seed(1);
        for (length, in_eight) in (0..200).zip((0..=8).cycle()) {
            let flags: Vec<bool> = (0..length).map(|_| random.u8(..8) < in_eight).collect();
            let packed = bits(&flags, |flag| flag);
            assert_eq!(packed.iter().collect::<Vec<_>>(), flags);
            let sliced = packed.slice(length / 3, length - length / 3);
            assert_eq!(count(&sliced), sliced.count_set_bits());
            assert_eq!(positions(&sliced), sliced.set_indices_u32().collect::<Vec<_>>());
        }
    }
}
