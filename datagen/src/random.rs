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
        let mut values = self.states();
        if scale_all(&mut values, low, size) {
            return self.states().into_iter().map(|s| low + scale_as_dbgen(s, size)).collect();
        }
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

    fn states(self) -> Vec<u32> {
        let step = jump(self.stride);
        let mut lanes = [multiply(self.seed, jump(self.skipped + 1)); LANES];
        for lane in 1..LANES {
            lanes[lane] = multiply(lanes[lane - 1], step);
        }
        let mut states = vec![0; self.count.next_multiple_of(LANES)];
        leapfrog(&mut states, lanes, jump(self.stride * LANES as u64));
        states.truncate(self.count);
        states
    }
}

/// Fills the states with these lanes, then with each of them times `leap`, and so on.
#[multiversion(targets("x86_64+avx512f+avx512bw+avx512dq+avx512vl", "x86_64+avx2"))]
fn leapfrog(states: &mut [u32], mut lanes: [u32; LANES], leap: u32) {
    for states in states.as_chunks_mut().0 {
        *states = lanes;
        for lane in &mut lanes {
            *lane = multiply(*lane, leap);
        }
    }
}

/// Turns states into numbers from `low` on. True if dbgen might have rounded one otherwise.
#[multiversion(targets("x86_64+avx512f+avx512bw+avx512dq+avx512vl", "x86_64+avx2"))]
fn scale_all(values: &mut [u32], low: u32, size: u32) -> bool {
    let mut any_near_a_step = false;
    for value in values {
        let scaled = scale_fixed_point(*value, size);
        any_near_a_step |= is_near_a_step(scaled);
        *value = low.wrapping_add((scaled >> 31) as u32);
    }
    any_near_a_step
}

/// Advances a stream by one draw, and picks a number below `size`, which must be under 2^20.
#[inline]
pub fn pick(state: &mut u32, size: u32) -> usize {
    *state = multiply(*state, MULTIPLIER);
    (scale_fixed_point(*state, size) >> 31) as usize
}

#[inline]
fn multiply(a: u32, b: u32) -> u32 {
    let product = u64::from(a) * u64::from(b);
    let folded = (product & MODULUS) + (product >> 31);
    ((folded & MODULUS) + (folded >> 31)) as u32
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

/// Whether the rounding in [`scale_as_dbgen`], at most 2^-21, could carry this over an integer.
#[inline]
fn is_near_a_step(fixed_point: u64) -> bool {
    const MARGIN: u32 = 1 << 11;
    (fixed_point as u32).wrapping_add(MARGIN) & (MODULUS as u32) < 2 * MARGIN
}

fn scale_as_dbgen(state: u32, size: u32) -> u32 {
    (f64::from(state) / MODULUS as f64 * f64::from(size)) as u32
}

#[cfg(test)]
mod tests {
    use tpchgen::random::RowRandomInt;

    use super::*;

    #[test]
    fn draws_round_as_dbgen_does_where_exact_arithmetic_would_not() {
        let size = 2_000_000_000;
        let draws = Draws { seed: 1_808_217_256, skipped: 0, stride: 1, count: 1 << 26 };
        let mut reference = RowRandomInt::new(draws.seed.into(), 1);
        let mut inexact = 0;
        for skipped in (0..draws.count as u64).step_by(4096) {
            let batch = Draws { skipped, count: 4096, ..draws };
            for (state, value) in batch.states().into_iter().zip(batch.within(0..=size - 1)) {
                assert_eq!(value as i32, reference.next_int(0, size as i32 - 1));
                inexact += u32::from(scale_fixed_point(state, size) >> 31 != u64::from(value));
            }
        }
        assert!(inexact > 0, "no draw needed the fallback");
    }
}
