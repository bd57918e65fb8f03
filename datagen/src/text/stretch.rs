//! A stretch of the prose, kept as the numbers of its phrases: under a third of the room of its text.

use super::grammar::{GRAMMAR, Lanes, Phrase, QUADS, Quad, derive};

/// A mark is kept for each so many bytes of text. No quad is as long.
pub const MARK_BYTES: usize = 64;

/// A quad has a little more text than this, on average.
const QUAD_BYTES: usize = 18;

pub struct Stretch {
    quads: Vec<Quad>,
    /// For each marked byte, the quad that it is in and how far into it: `quad << 8 | bytes`.
    marks: Vec<u32>,
}

/// Where to read from: some quads, less their first bytes.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub quads: &'a [Quad],
    skipped: usize,
}

impl Stretch {
    /// At least so many bytes of prose from each of these random states, which begin sentences.
    pub fn derive_each<const LANES: usize>(states: &[u32], bytes: usize) -> Vec<Self> {
        let empty = |_| Self {
            quads: Vec::with_capacity(bytes / QUAD_BYTES),
            marks: vec![0; bytes / MARK_BYTES + QUADS + 1],
        };
        let mut stretches: Vec<_> = states.iter().map(empty).collect();
        let mut lanes = Lanes::<LANES>::new(states);
        while lanes.bytes[..states.len()].iter().any(|&derived| derived as usize <= bytes) {
            derive(&GRAMMAR, &mut lanes);
            for (stretch, lane) in stretches.iter_mut().zip(0..LANES) {
                if lanes.starts[0][lane] as usize <= bytes {
                    stretch.extend(&lanes, lane);
                }
            }
        }
        stretches
    }

    #[inline]
    fn extend<const LANES: usize>(&mut self, lanes: &Lanes<LANES>, lane: usize) {
        // Each quad claims the next mark, and the last to begin before it keeps it. Nothing branches.
        let marks = self.marks.as_mut_slice();
        for (starts, quad) in lanes.starts.iter().zip(self.quads.len()..) {
            let start = starts[lane] as usize;
            let mark = start.div_ceil(MARK_BYTES);
            marks[mark] = (quad << 8 | (mark * MARK_BYTES - start)) as u32;
        }
        self.quads.extend(lanes.quads.iter().map(|quads| quads[lane]));
    }

    #[inline]
    pub fn mark_of(&self, byte: usize) -> &u32 {
        &self.marks[byte / MARK_BYTES]
    }

    #[inline]
    pub fn place_of(&self, byte: usize) -> Place<'_> {
        let mark = *self.mark_of(byte) as usize;
        Place { quads: &self.quads[mark >> 8..], skipped: (mark & 255) + byte % MARK_BYTES }
    }

    #[cfg(test)]
    pub fn held_bytes(&self) -> usize {
        size_of::<u32>() * (self.quads.capacity() + self.marks.capacity())
    }
}

/// No piece takes as much room, with what is skipped before it. Saying so spares the bounds checks.
const ROOM: usize = 512;

/// Spells phrases out.
pub struct Speller([u8; ROOM + size_of::<Phrase>()]);

impl Speller {
    pub fn new() -> Self {
        Self([0; _])
    }

    /// The length is at most [`super::LONGEST_CUT`].
    pub fn read(&mut self, Place { quads, skipped }: Place<'_>, length: usize) -> &[u8] {
        let (grammar, mut written) = (&*GRAMMAR, 0);
        for &quad in quads {
            for number in quad.to_be_bytes().map(usize::from) {
                let phrase = &grammar.phrases[number];
                self.0[written % ROOM..][..phrase.len()].copy_from_slice(phrase);
                written += usize::from(grammar.lengths[number]);
            }
            if written >= skipped + length {
                break;
            }
        }
        &self.0[skipped..written][..length]
    }
}
