//! A stretch of the prose, kept as the numbers of its phrases: a quarter of the room of its text.

use std::array;

use super::grammar::{GRAMMAR, Phrase, QUADS, Quad, derive};

/// A mark is kept for each so many bytes of text. No quad is as long.
const MARK_BYTES: usize = 128;

/// A quad has a little more text than this, on average.
const QUAD_BYTES: usize = 18;

pub struct Stretch {
    quads: Vec<Quad>,
    /// For each marked byte, the quad that it is in and how far into it: `quad << 8 | bytes`.
    marks: Vec<u32>,
    bytes: usize,
}

/// Where to read from: some quads, less their first bytes.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub quads: &'a [Quad],
    skipped: usize,
}

impl Stretch {
    /// At least so many bytes of prose from each of these random states, which begin sentences.
    /// A step waits for the one before it, so up to `LANES` stretches are derived side by side.
    pub fn derive_each<const LANES: usize>(states: &[u32], bytes: usize) -> Vec<Self> {
        let empty = |_| Self {
            quads: Vec::with_capacity(bytes / QUAD_BYTES),
            marks: Vec::with_capacity(bytes / MARK_BYTES + 2 * QUADS),
            bytes: 0,
        };
        let mut stretches: Vec<_> = states.iter().map(empty).collect();
        let mut states = array::from_fn(|lane| states.get(lane).copied().unwrap_or(1));
        let (mut stacks, mut derived) = ([0; LANES], [[0; LANES]; QUADS]);
        while stretches.iter().any(|stretch| stretch.bytes <= bytes) {
            derive(&GRAMMAR, &mut states, &mut stacks, &mut derived);
            for (stretch, lane) in stretches.iter_mut().zip(0..LANES) {
                if stretch.bytes <= bytes {
                    stretch.extend(array::from_fn(|at| derived[at][lane]));
                }
            }
        }
        stretches
    }

    fn extend(&mut self, quads: [Quad; QUADS]) {
        let (grammar, mut bytes) = (&*GRAMMAR, self.bytes);
        let starts = quads.map(|quad| {
            let start = bytes;
            bytes += grammar.lengths_of(quad).iter().sum::<usize>();
            start
        });
        // Each quad claims the next mark, and the last to begin before it keeps it. Nothing branches.
        self.marks.resize(bytes.div_ceil(MARK_BYTES) + 1, 0);
        for (start, quad) in starts.into_iter().zip(self.quads.len()..) {
            let mark = start.div_ceil(MARK_BYTES);
            self.marks[mark] = (quad << 8 | (mark * MARK_BYTES - start)) as u32;
        }
        self.quads.extend(quads);
        self.bytes = bytes;
    }

    pub fn place_of(&self, byte: usize) -> Place<'_> {
        let mark = self.marks[byte / MARK_BYTES] as usize;
        Place { quads: &self.quads[mark >> 8..], skipped: (mark & 255) + byte % MARK_BYTES }
    }

    #[cfg(test)]
    pub fn held_bytes(&self) -> usize {
        size_of::<u32>() * (self.quads.capacity() + self.marks.capacity())
    }
}

/// Spells phrases out.
pub struct Speller([u8; 1024]);

impl Speller {
    pub fn new() -> Self {
        Self([0; _])
    }

    /// The length is at most [`super::LONGEST_CUT`].
    pub fn read(&mut self, Place { quads, skipped }: Place<'_>, length: usize) -> &[u8] {
        let (grammar, mut written) = (&*GRAMMAR, 0);
        for &quad in quads {
            let phrases = quad.to_be_bytes().map(|number| &grammar.phrases[usize::from(number)]);
            for (phrase, length) in phrases.into_iter().zip(grammar.lengths_of(quad)) {
                self.0[written..][..size_of::<Phrase>()].copy_from_slice(phrase);
                written += length;
            }
            if written >= skipped + length {
                break;
            }
        }
        &self.0[skipped..written][..length]
    }
}
