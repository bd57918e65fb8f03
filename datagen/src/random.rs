//! TPC-H's random streams, entered at any draw and advanced several lanes at a time.
//!
//! A stream's k-th state is `seed * 16807^k` modulo the prime 2^31 - 1, so a jump is a power, and
//! a remainder is a shift and an add.

use std::ops::RangeInclusive;

use multiversion::multiversion;

const MODULUS: u64 = (1 << 31) - 1;
const MULTIPLIER: u32 = 16807;

/// Independent multiplications in flight: enough to fill the vector units.
const LANES: usize = 32;

/// Evenly spaced draws from one stream.
#[derive(Clone, Copy)]
pub struct Draws {
    pub seed: u32,
    /// How many of the stream's draws come before the first of these.
    pub skipped: u64,
    pub stride: u64,
    pub count: usize,
}

impl Draws {
    /// One number within `bounds` for each draw.
    pub fn within(self, bounds: RangeInclusive<u32>) -> Vec<u32> {
        let (low, size) = (*bounds.start(), bounds.end() - bounds.start() + 1);
        let mut values = vec![0; self.count.next_multiple_of(LANES)];
        let (lanes, leap) = self.lanes();
        if leapfrog(&mut values, lanes, leap, low, size) {
            return self.states().map(|state| low + scale_as_dbgen(state, size)).collect();
        }
        values.truncate(self.count);
        values
    }

    /// Like `within(1..=greatest)`, from the 64-bit stream that the largest scales take keys from.
    pub fn wide_keys(self, greatest: u64) -> Vec<i64> {
        let (multiplier, increment) = wide_jump(self.skipped + 1);
        let first = u64::from(self.seed).wrapping_mul(multiplier).wrapping_add(increment);
        let (multiplier, increment) = wide_jump(self.stride);
        std::iter::successors(Some(first), |s| {
            Some(s.wrapping_mul(multiplier).wrapping_add(increment))
        })
        .take(self.count)
        .map(|state| ((state as i64).unsigned_abs() % greatest) as i64 + 1)
        .collect()
    }

    fn states(self) -> impl Iterator<Item = u32> {
        let (first, step) = (multiply(self.seed, jump(self.skipped + 1)), jump(self.stride));
        std::iter::successors(Some(first), move |&state| Some(multiply(state, step)))
            .take(self.count)
    }

    /// The first states, and what takes each to its lane's next.
    fn lanes(self) -> ([u32; LANES], u32) {
        let mut states = Self { count: LANES, ..self }.states();
        ([(); _].map(|()| states.next().unwrap_or_default()), jump(self.stride * LANES as u64))
    }
}

/// Turns these states into numbers from `low` on, then each of them times `leap`, and so on. True
/// if dbgen might have rounded one otherwise.
#[multiversion(targets("x86_64+avx512f+avx512bw+avx512dq+avx512vl", "x86_64+avx2"))]
fn leapfrog(values: &mut [u32], mut lanes: [u32; LANES], leap: u32, low: u32, size: u32) -> bool {
    let mut nearest = [u32::MAX; LANES];
    // The rounding in `scale_as_dbgen` is at most `size` times 2^-52.
    let margin = (size >> 20) + 2;
    for values in values.as_chunks_mut::<LANES>().0 {
        for lane in 0..LANES {
            let scaled = scale_fixed_point(lanes[lane], size);
            let past_a_step = (scaled as u32).wrapping_add(margin) & MODULUS as u32;
            nearest[lane] = nearest[lane].min(past_a_step);
            values[lane] = low.wrapping_add((scaled >> 31) as u32);
            lanes[lane] = multiply(lanes[lane], leap);
        }
    }
    nearest.iter().any(|&past_a_step| past_a_step < 2 * margin)
}

/// Advances a stream by one draw, and picks a number below `size`, which must be under 2^15.
///
/// It does what [`multiply`] and [`scale_fixed_point`] do, on the halves of the state. No product
/// then passes 32 bits, and a vector holds twice as many of them.
#[inline]
pub fn pick(state: &mut u32, size: u32) -> u32 {
    let times = |state: u32, factor: u32| ((state >> 16) * factor, (state & 0xffff) * factor);
    let (high, low) = times(*state, MULTIPLIER);
    *state = reduce(low + ((high & 0x7fff) << 16) + (high >> 15));
    let (high, low) = times(*state, size);
    let whole_part = |low: u32| (high + (low >> 16)) >> 15;
    whole_part(low + whole_part(low) + 1)
}

#[inline]
fn multiply(a: u32, b: u32) -> u32 {
    let product = u64::from(a) * u64::from(b);
    reduce((product as u32 & MODULUS as u32) + (product >> 31) as u32)
}

/// The remainder of a number that is under twice the modulus, and no multiple of it.
#[inline]
fn reduce(number: u32) -> u32 {
    number.min(number.wrapping_sub(MODULUS as u32))
}

/// What to multiply a state by to advance it by this many draws.
fn jump(draws: u64) -> u32 {
    let (mut power, mut square) = (1, MULTIPLIER);
    for bit in 0..u64::BITS - draws.leading_zeros() {
        if draws >> bit & 1 == 1 {
            power = multiply(power, square);
        }
        square = multiply(square, square);
    }
    power
}

/// The multiplier and the increment that advance the 64-bit stream by this many draws.
fn wide_jump(draws: u64) -> (u64, u64) {
    let then = |(a, b): (u64, u64), (c, d): (u64, u64)| {
        (a.wrapping_mul(c), b.wrapping_mul(c).wrapping_add(d))
    };
    let (mut power, mut square) = ((1, 0), (6_364_136_223_846_793_005, 1));
    for bit in 0..u64::BITS - draws.leading_zeros() {
        if draws >> bit & 1 == 1 {
            power = then(power, square);
        }
        square = then(square, square);
    }
    power
}

/// `state * size / MODULUS`, with 31 bits after the point.
#[inline]
fn scale_fixed_point(state: u32, size: u32) -> u64 {
    let product = u64::from(state) * u64::from(size);
    product.wrapping_add(product >> 31).wrapping_add(1)
}

fn scale_as_dbgen(state: u32, size: u32) -> u32 {
    (f64::from(state) / MODULUS as f64 * f64::from(size)) as u32
}

#[cfg(test)]
mod tests {
    use tpchgen::random::RowRandomInt;

    use super::*;

    #[test]
    fn a_pick_is_the_next_draw() {
        for size in [1, 7, 511, (1 << 15) - 1] {
            let (seed, count) = (933_588_178, 1 << 20);
            let mut state = seed;
            let picks: Vec<_> = (0..count).map(|_| pick(&mut state, size)).collect();
            assert!(picks == Draws { seed, skipped: 0, stride: 1, count }.within(0..=size - 1));
        }
    }

    #[test]
    fn draws_round_as_dbgen_does_where_exact_arithmetic_would_not() {
        let size = 2_000_000_000;
        let draws = Draws { seed: 1_808_217_256, skipped: 0, stride: 1, count: 1 << 26 };
        let mut reference = RowRandomInt::new(draws.seed.into(), 1);
        let mut inexact = 0;
        for skipped in (0..draws.count as u64).step_by(4096) {
            let batch = Draws { skipped, count: 4096, ..draws };
            for (state, value) in batch.states().zip(batch.within(0..=size - 1)) {
                assert_eq!(value as i32, reference.next_int(0, size as i32 - 1));
                inexact += u32::from(scale_fixed_point(state, size) >> 31 != u64::from(value));
            }
        }
        assert!(inexact > 0, "no draw needed the fallback");
    }
}
