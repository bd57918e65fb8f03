//! The text pool: the 300MB of generated prose that comments are cut from.
//!
//! The prose is one long derivation from a grammar, which cannot be entered at an arbitrary
//! place. `data/text_checkpoints.txt` lists a sentence start in each megabyte, with the random state
//! there, so that the stretches between them can be derived at once. Only the comments that are
//! asked for are spelled out.

mod grammar;
mod stretch;

use std::ops::Range;
use std::sync::{LazyLock, Mutex, OnceLock};
use std::{iter, thread};

use stretch::{Speller, Stretch};

pub const POOL_BYTES: usize = 300 << 20;

/// About what the pool takes in memory.
pub const HELD_BYTES: usize = 90 << 20;

/// No comment is longer.
const LONGEST_CUT: usize = 200;

const CHECKPOINT_BYTES: usize = 1 << 20;

/// A stretch runs on past the next checkpoint, so that no comment is cut from two.
const STRETCH_BYTES: usize = CHECKPOINT_BYTES + 1024;

/// Every word is written with a space before it. The pool begins after the first such space.
const LEADING_SPACE: usize = 1;

/// So many stretches fill the processor's vectors.
const LANES: usize = 32;

const MOST_THREADS: usize = 32;
const STACK_BYTES: usize = 256 << 10;

static POOL: OnceLock<Vec<Stretch>> = OnceLock::new();
static CHECKPOINTS: LazyLock<Vec<(usize, u32)>> = LazyLock::new(|| {
    let parse = |line: &str| {
        let (offset, state) = line.split_once(' ')?;
        Some((offset.parse().ok()?, state.parse().ok()?))
    };
    let lines = include_str!("../../data/text_checkpoints.txt").lines();
    lines.map(|line| parse(line).expect("an offset and a state")).collect()
});

pub fn is_pool_filled() -> bool {
    POOL.get().is_some()
}

/// These pieces of the pool, one after another.
pub fn cut(ranges: &[Range<usize>]) -> Vec<u8> {
    let pool = POOL.get_or_init(fill_pool);
    let (mut text, mut speller) =
        (Vec::with_capacity(ranges.iter().map(Range::len).sum()), Speller::new());
    let starts = ranges.iter().map(|range| locate(range.start));
    let starts: Vec<_> = starts.map(|(checkpoint, byte)| (&pool[checkpoint], byte)).collect();
    for (row, (range, &(stretch, byte))) in ranges.iter().zip(&starts).enumerate() {
        // A piece misses the cache at its mark, and then at its quads. Fetching both for later
        // rows while this one is spelled saves a quarter of the time.
        if let Some(&[(near, near_byte), .., (far, far_byte)]) = starts.get(row + 8..row + 16) {
            prefetch(far.mark_of(far_byte));
            let quads = near.place_of(near_byte).quads;
            quads.iter().step_by(8).take(2).for_each(prefetch);
        }
        text.extend_from_slice(speller.read(stretch.place_of(byte), range.len()));
    }
    text
}

#[inline]
fn prefetch(_word: &u32) {
    // SAFETY: every x86-64 has the instruction, which is only a hint.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch(std::ptr::from_ref(_word).cast(), _MM_HINT_T0)
    }
}

/// A piece of the pool, without filling all of it.
pub fn excerpt(range: Range<usize>) -> Vec<u8> {
    let (checkpoint, byte) = locate(range.start);
    let stretches = Stretch::derive_each::<1>(&[CHECKPOINTS[checkpoint].1], byte + LONGEST_CUT);
    Speller::new().read(stretches[0].place_of(byte), range.len()).to_vec()
}

/// The last checkpoint before a byte of the pool, and how far before it that is.
fn locate(byte: usize) -> (usize, usize) {
    let (byte, checkpoints) = (byte + LEADING_SPACE, &*CHECKPOINTS);
    let near = byte / CHECKPOINT_BYTES;
    let checkpoint = near - usize::from(byte < checkpoints[near].0);
    (checkpoint, byte - checkpoints[checkpoint].0)
}

fn fill_pool() -> Vec<Stretch> {
    let states: Vec<_> = CHECKPOINTS.iter().map(|&(_, state)| state).collect();
    let mut groups = Vec::from_iter(states.chunks(LANES).map(|states| (states, Vec::new())));
    let underived = Mutex::new(groups.iter_mut());
    let next = || underived.lock().expect("taking a group does not panic").next();
    let derive = || {
        for (states, stretches) in iter::from_fn(next) {
            *stretches = Stretch::derive_each::<LANES>(states, STRETCH_BYTES);
        }
    };
    // Threads of its own, because the caller's pool may be waiting for this very text. The caller
    // works too, so it is done even where no thread can be started.
    thread::scope(|scope| {
        for _ in 1..thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS) {
            _ = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, derive);
        }
        derive();
    });
    groups.into_iter().flat_map(|(_, stretches)| stretches).collect()
}

#[cfg(test)]
mod tests {
    use super::grammar::{GRAMMAR, SENTENCE_START};
    use super::stretch::MARK_BYTES;
    use super::*;

    #[test]
    fn the_checkpoints_are_the_first_sentence_starts_of_each_megabyte() {
        let (mut state, mut stack, mut written) = (933_588_178, SENTENCE_START, 0);
        let mut listing = String::new();
        for offset in (0..POOL_BYTES).step_by(CHECKPOINT_BYTES) {
            while written < offset || stack != SENTENCE_START {
                let weight = GRAMMAR.weights[stack as usize & 15];
                written += GRAMMAR.step(&mut state, &mut stack, weight).1 as usize;
            }
            listing += &format!("{written} {state}\n");
        }
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/data/text_checkpoints.txt");
        if std::env::var_os("REMAKE").is_some() {
            std::fs::write(path, &listing).unwrap();
        }
        assert!(std::fs::read_to_string(path).unwrap().lines().eq(listing.lines()));
    }

    #[test]
    fn the_pool_takes_no_more_memory_than_is_asked_for_it() {
        let held: usize = POOL.get_or_init(fill_pool).iter().map(Stretch::held_bytes).sum();
        assert!((HELD_BYTES * 9 / 10..=HELD_BYTES).contains(&held), "{held}");
    }

    #[test]
    fn the_pool_and_its_excerpts_equal_tpchgens_text() {
        let reference = tpchgen::text::TextPool::get_or_init_default();
        let reference = reference.text(0, reference.size()).as_bytes();
        // Pieces a byte shorter than the marks' distance use every mark, and every place after one.
        let piece = |start: usize| start..POOL_BYTES.min(start + MARK_BYTES - 1);
        let pieces: Vec<_> = (0..POOL_BYTES).step_by(MARK_BYTES - 1).map(piece).collect();
        assert!(cut(&pieces) == reference);
        let last_bytes = CHECKPOINTS[1..].iter().map(|(offset, _)| offset - LEADING_SPACE - 1);
        for range in last_bytes.map(|start| start..start + LONGEST_CUT) {
            assert_eq!(cut(std::slice::from_ref(&range)), reference[range]);
        }
        for range in [0..10, (1 << 20) - 50..(1 << 20) + 150, POOL_BYTES - 7..POOL_BYTES] {
            assert_eq!(excerpt(range.clone()), reference[range]);
        }
    }
}
