//! A fixed set of one-word keys that are spread too thinly for a bitmap, but evenly.
//!
//! A key's high bits name a bucket of a few keys, so only its low 16 bits are kept, and its number
//! is their place. That is a tenth of a hash table, and mostly stays in the cache.

use rayon::prelude::*;

use super::{CHUNK, MISSING};
use crate::simd;

/// A bucket of up to this many keys is searched in one step.
const WINDOW: usize = 8;

/// What a bucket holds on average, if the keys' span allows.
const KEYS_PER_BUCKET: u64 = 4;

pub struct BucketedKeys {
    first: i64,
    /// How many low bits the keys of a bucket may differ in.
    shift: u32,
    /// Where each bucket starts. The last is empty, and answers for all keys outside the range.
    starts: Vec<u32>,
    /// The low bits of each key's distance from `first`, then padding for the last window.
    tails: Vec<u16>,
}

impl BucketedKeys {
    /// `span` counts the values from `first` to the greatest key. Nothing, if most buckets would
    /// be empty or most keys in crowded ones.
    pub fn new(keys: &[i64], first: i64, span: u64, threads: usize) -> Option<Self> {
        let gap = span / (keys.len() as u64).max(1);
        let shift = gap.saturating_mul(KEYS_PER_BUCKET).max(1).ilog2().min(u16::BITS);
        let buckets = span.div_ceil(1 << shift);
        if buckets > 2 * keys.len() as u64 {
            return None;
        }
        // Each thread sorts the keys of a stretch of buckets.
        let sort = |thread: usize| {
            let [from, to] = [thread, thread + 1].map(|at| buckets * at as u64 / threads as u64);
            sort_stretch(keys, first.wrapping_add((from << shift) as i64), to - from, shift)
        };
        let stretches: Vec<_> = (0..threads).into_par_iter().map(sort).collect();

        let (mut starts, mut tails) = (vec![0], Vec::with_capacity(keys.len() + WINDOW));
        for (ends, own) in stretches {
            starts.extend(ends.iter().map(|end| end + tails.len() as u32));
            tails.extend(own);
        }
        starts.push(tails.len() as u32);
        let sizes = starts.windows(2).map(|bucket| (bucket[1] - bucket[0]) as usize);
        let crowded: usize = sizes.filter(|size| *size > WINDOW).sum();
        let is_even = 2 * crowded <= tails.len();
        tails.extend([0; WINDOW]);
        is_even.then_some(Self { first, shift, starts, tails })
    }

    pub fn len(&self) -> usize {
        self.tails.len() - WINDOW
    }

    pub fn find(&self, keys: &[i64]) -> Vec<u32> {
        keys.chunks(CHUNK).map(|keys| self.find_chunk(keys)).collect::<Vec<_>>().concat()
    }

    /// The two passes that miss the cache do nothing but read, so that many misses overlap.
    fn find_chunk(&self, keys: &[i64]) -> Vec<u32> {
        let (first, shift, starts, tails) =
            (self.first, self.shift, self.starts.as_slice(), self.tails.as_slice());
        let (offset, last) = (move |key: i64| key.wrapping_sub(first) as u64, starts.len() - 2);
        let buckets = simd::map(keys, move |key| (offset(key) >> shift).min(last as u64) as u32);
        let ranges: Vec<[u32; 2]> = simd::look_up(&buckets, |at| run_at(starts, at));
        let windows: Vec<[u16; WINDOW]> = simd::look_up(&ranges, |[start, _]| run_at(tails, start));
        let id = |((key, [start, end]), window): ((&i64, [u32; 2]), [u16; WINDOW])| {
            let (tail, size) = (tail_of(offset(*key), shift), (end - start) as usize);
            let place = match size {
                ..=WINDOW => place_in(window, tail),
                _ => tails[start as usize..end as usize].binary_search(&tail).unwrap_or(size),
            };
            std::hint::select_unpredictable(place < size, start + place as u32, MISSING)
        };
        keys.iter().zip(ranges).zip(windows).map(id).collect()
    }
}

#[inline]
fn run_at<T: Copy, const LENGTH: usize>(values: &[T], start: u32) -> [T; LENGTH] {
    let run = &values[start as usize..start as usize + LENGTH];
    run.try_into().expect("the run has this length")
}

#[inline]
fn tail_of(offset: u64, shift: u32) -> u16 {
    (offset & ((1 << shift) - 1)) as u16
}

/// Where the first equal tail is, or the window's length. All are compared at once, without a
/// branch: taking one from each difference borrows first at the one that is zero.
#[inline]
fn place_in(window: [u16; WINDOW], tail: u16) -> usize {
    const ONES: u64 = u64::MAX / 0xffff;
    let [low, high] = bytemuck::cast::<_, [u64; 2]>(window).map(|half| {
        let differences = half ^ (ONES * u64::from(tail));
        u128::from(differences.wrapping_sub(ONES) & !differences & (ONES << 15))
    });
    ((high << 64 | low).trailing_zeros() / u16::BITS) as usize
}

/// Of the keys in so many buckets from `first` on: where each bucket ends, and the distinct tails.
/// Those of a bucket that is longer than a window are in order.
fn sort_stretch(keys: &[i64], first: i64, buckets: u64, shift: u32) -> (Vec<u32>, Vec<u16>) {
    let offset = move |key: i64| key.wrapping_sub(first) as u64;
    let rows = simd::positions(&simd::bits(keys, move |key| offset(key) >> shift < buckets));
    let offsets = || rows.iter().map(|row| offset(keys[*row as usize]));

    let mut ends = vec![0u32; buckets as usize];
    offsets().for_each(|offset| ends[(offset >> shift) as usize] += 1);
    let mut before = 0;
    ends.iter_mut().for_each(|end| before += std::mem::replace(end, before));
    let mut tails = vec![0; rows.len() + WINDOW];
    for offset in offsets() {
        let end = &mut ends[(offset >> shift) as usize];
        tails[*end as usize] = tail_of(offset, shift);
        *end += 1;
    }

    let (mut distinct, mut start, mut kept) = (vec![0; tails.len()], 0, 0);
    for end in &mut ends {
        let (window, bucket) = (run_at(&tails, start), &mut tails[start as usize..*end as usize]);
        if are_distinct(window, bucket.len()) {
            distinct[kept..][..WINDOW].copy_from_slice(&window);
            kept += bucket.len();
        } else {
            bucket.sort_unstable();
            let mut last = None;
            for tail in bucket {
                distinct[kept] = *tail;
                kept += usize::from(last.replace(*tail) != Some(*tail));
            }
        }
        (start, *end) = (*end, kept as u32);
    }
    distinct.truncate(kept);
    (ends, distinct)
}

/// Whether a window has so many tails, and they all differ. Every pair is compared, which is quicker
/// than sorting them because nothing branches.
#[inline]
fn are_distinct(window: [u16; WINDOW], count: usize) -> bool {
    let mut repeats = [false; WINDOW];
    for earlier in 0..WINDOW {
        for later in 0..WINDOW {
            repeats[later] |= (earlier < later) & (window[earlier] == window[later]);
        }
    }
    (u64::from_le_bytes(repeats.map(u8::from)).trailing_zeros() / 8) as usize >= count
}
