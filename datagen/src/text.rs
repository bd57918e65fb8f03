//! The 300MB of generated prose that comments are cut from.
//!
//! The prose is one long derivation from a grammar, which cannot be entered at an arbitrary
//! place. `data/text_checkpoints.txt` lists sentence starts with the random state at each, so
//! that the stretches between them can be written at once.

use std::ops::Range;
use std::sync::{LazyLock, Mutex, OnceLock};
use std::{iter, thread};

use arrow::buffer::Buffer;
use multiversion::multiversion;
use multiversion::target::target_cfg_f;
use tpchgen::distribution::{Distribution, Distributions};

use crate::random::pick;

pub const POOL_BYTES: usize = 300 << 20;

/// Every word is written with a space before it. The pool begins after the first such space.
const LEADING_SPACE: usize = 1;

/// Each step waits for the one before it, so a thread derives several stretches side by side.
const INTERLEAVED: usize = 32;

/// So many steps are derived, and then written.
const STEPS: usize = 512;

const MOST_THREADS: usize = 32;
const STACK_BYTES: usize = 256 << 10;

static POOL: OnceLock<Buffer> = OnceLock::new();
static GRAMMAR: LazyLock<Grammar> = LazyLock::new(Grammar::new);
static CHECKPOINTS: LazyLock<Vec<(usize, u32)>> = LazyLock::new(|| {
    let parse = |line: &str| {
        let (offset, state) = line.split_once(' ')?;
        Some((offset.parse().ok()?, state.parse().ok()?))
    };
    let lines = include_str!("../data/text_checkpoints.txt").lines();
    lines.map(|line| parse(line).expect("an offset and a state")).collect()
});

pub fn pool() -> &'static Buffer {
    POOL.get_or_init(fill_pool)
}

pub fn is_pool_filled() -> bool {
    POOL.get().is_some()
}

/// A piece of the pool, without filling all of it.
pub fn excerpt(range: Range<usize>) -> Vec<u8> {
    let start = range.start + LEADING_SPACE;
    let (offset, state) = CHECKPOINTS[CHECKPOINTS.partition_point(|&(at, _)| at <= start) - 1];
    let mut text = vec![0; start + range.len() - offset];
    write_stretches::<1>(&mut [Writer { state, room: &mut text }]);
    text.split_off(start - offset)
}

fn fill_pool() -> Buffer {
    let mut text = vec![0; LEADING_SPACE + POOL_BYTES];
    let mut rest = text.as_mut_slice();
    let mut writers = Vec::new();
    for &(offset, state) in CHECKPOINTS.iter().rev() {
        let (before, stretch) = rest.split_at_mut(offset);
        writers.push(Writer { state, room: stretch });
        rest = before;
    }
    let unwritten = Mutex::new(writers.chunks_mut(INTERLEAVED));
    let next = || unwritten.lock().expect("taking a stretch does not panic").next();
    let write = || iter::from_fn(next).for_each(write_stretches::<INTERLEAVED>);
    // Threads of its own, because the caller's pool may be waiting for this very text. The caller
    // writes too, so it is done even where no thread can be started.
    thread::scope(|scope| {
        for _ in 1..thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS) {
            _ = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, write);
        }
        write();
    });
    Buffer::from_vec(text).slice(LEADING_SPACE)
}

/// There may be fewer writers than lanes.
fn write_stretches<const LANES: usize>(writers: &mut [Writer<'_>]) {
    let grammar = &*GRAMMAR;
    let mut states = std::array::from_fn(|lane| writers.get(lane).map_or(1, |it| it.state));
    let (mut stacks, mut steps) = ([0; LANES], [[0; LANES]; STEPS]);
    while writers.iter().any(|writer| !writer.room.is_empty()) {
        derive(grammar, &mut states, &mut stacks, &mut steps);
        for (writer, lane) in writers.iter_mut().zip(0..LANES) {
            writer.write(steps.iter().map(|words| &grammar.words[usize::from(words[lane])]));
        }
    }
}

/// Takes some steps in each stretch, and notes the number of the words that each step writes.
#[multiversion(targets("x86_64+avx512f+avx512bw+avx512dq+avx512vl", "x86_64+avx2"))]
fn derive<const LANES: usize>(
    grammar: &Grammar,
    states: &mut [u32; LANES],
    stacks: &mut [u32; LANES],
    steps: &mut [[u8; LANES]; STEPS],
) {
    // With AVX-512's masks, trying every symbol is twice as quick as reading one's weight.
    let weight_of = |symbol: u32| match target_cfg_f!(target_feature = "avx512f") {
        true => (0..=Symbol::AdjectiveAndComma as u32)
            .fold(0, |weight, it| if it == symbol { grammar.weights[it as usize] } else { weight }),
        false => grammar.weights[symbol as usize],
    };
    for words in steps {
        for lane in 0..LANES {
            let weight = weight_of(stacks[lane] & 15);
            words[lane] = grammar.step(&mut states[lane], &mut stacks[lane], weight);
        }
    }
}

/// What remains to be derived is a stack of these, four bits each. An empty stack reads as a
/// sentence, so the prose never ends.
#[derive(Clone, Copy)]
enum Symbol {
    Sentence,
    NounPhrase,
    VerbPhrase,
    Preposition,
    Terminator,
    Noun,
    Verb,
    Auxiliary,
    Adverb,
    Adjective,
    AdjectiveAndComma,
}

/// One way to rewrite a symbol: some text, then some symbols.
struct Rule {
    text: String,
    symbols: Vec<Symbol>,
}

impl Rule {
    fn new(text: &str, symbols: &[Symbol]) -> Self {
        Self { text: text.to_owned(), symbols: symbols.to_vec() }
    }

    /// The rule for a pattern such as `J, J N`.
    fn phrase(pattern: &str, meaning: fn(&str) -> Symbol) -> Self {
        Self::new("", &pattern.split(' ').map(meaning).collect::<Vec<_>>())
    }

    /// From the high bits down: up to five symbols, their count in four bits, and the text's number.
    fn packed(&self, number: u8) -> u32 {
        let stack = self.symbols.iter().rev().fold(0, |stack, &it| stack << 4 | it as u32);
        stack << 12 | (self.symbols.len() as u32) << 8 | u32::from(number)
    }
}

/// A rule's text, padded so that copying it does not branch on its length. The last byte has that.
type Words = [u8; 32];

/// No symbol's weights add up to more.
const MOST_WEIGHT: usize = 512;

struct Grammar {
    /// For each symbol its packed rules, each repeated as often as its weight says.
    rules: [u32; 16 * MOST_WEIGHT],
    weights: [u32; 16],
    words: [Words; 256],
}

impl Grammar {
    fn new() -> Self {
        let lists = Distributions::static_default();
        let phrase = |token: &str| match token {
            "N" => Symbol::NounPhrase,
            "V" => Symbol::VerbPhrase,
            "P" => Symbol::Preposition,
            _ => Symbol::Terminator,
        };
        let part_of_speech = |token: &str| match token {
            "N" => Symbol::Noun,
            "V" => Symbol::Verb,
            "X" => Symbol::Auxiliary,
            "D" => Symbol::Adverb,
            "J" => Symbol::Adjective,
            _ => Symbol::AdjectiveAndComma,
        };
        let word = |word: &str| Rule::new(&format!(" {word}"), &[]);

        let (mut rules, mut weights, mut words) = ([0; _], [0; _], [[0; _]; _]);
        let mut numbers = 0..=u8::MAX;
        let mut define = |symbol: Symbol, list: &Distribution, rule: &dyn Fn(&str) -> Rule| {
            for (index, value) in list.get_values().iter().enumerate() {
                let (rule, number) = (rule(value), numbers.next().expect("there are few rules"));
                let padded: &mut Words = &mut words[usize::from(number)];
                padded[..rule.text.len()].copy_from_slice(rule.text.as_bytes());
                padded[padded.len() - 1] = rule.text.len() as u8;
                let (weight, total) = (&mut weights[symbol as usize], list.get_weight(index));
                let own = &mut rules[symbol as usize * MOST_WEIGHT..][..MOST_WEIGHT];
                own[*weight as usize..total as usize].fill(rule.packed(number));
                *weight = total as u32;
            }
        };
        define(Symbol::Sentence, lists.grammar(), &|p| Rule::phrase(p, phrase));
        define(Symbol::NounPhrase, lists.noun_phrase(), &|p| Rule::phrase(p, part_of_speech));
        define(Symbol::VerbPhrase, lists.verb_phrase(), &|p| Rule::phrase(p, part_of_speech));
        define(Symbol::Preposition, lists.prepositions(), &|preposition| {
            Rule::new(&format!(" {preposition} the"), &[Symbol::NounPhrase])
        });
        define(Symbol::Terminator, lists.terminators(), &|mark| Rule::new(mark, &[]));
        define(Symbol::Noun, lists.nouns(), &word);
        define(Symbol::Verb, lists.verbs(), &word);
        define(Symbol::Auxiliary, lists.auxiliaries(), &word);
        define(Symbol::Adverb, lists.adverbs(), &word);
        define(Symbol::Adjective, lists.adjectives(), &word);
        define(Symbol::AdjectiveAndComma, lists.adjectives(), &|w| word(&format!("{w},")));
        Self { rules, weights, words }
    }

    /// Rewrites the symbol on top of the stack, whose rules have this weight in all. Gives the
    /// number of the words that come of it.
    #[inline(always)]
    fn step(&self, state: &mut u32, stack: &mut u32, weight: u32) -> u8 {
        let symbol = (*stack & 15) as usize;
        let choice = pick(state, weight) % MOST_WEIGHT;
        let rule = self.rules[symbol * MOST_WEIGHT + choice];
        *stack = *stack >> 4 << (4 * (rule >> 8 & 7)) | rule >> 12;
        rule as u8
    }
}

/// A stretch of prose that starts with a sentence.
struct Writer<'a> {
    state: u32,
    /// What is still to be written.
    room: &'a mut [u8],
}

impl Writer<'_> {
    /// Drops what does not fit.
    fn write<'w>(&mut self, steps: impl Iterator<Item = &'w Words>) {
        let (room, mut written) = (std::mem::take(&mut self.room), 0);
        for words in steps {
            match room.get_mut(written..written + words.len()) {
                Some(place) => place.copy_from_slice(words),
                None => room.iter_mut().skip(written).zip(words).for_each(|(to, byte)| *to = *byte),
            }
            written += usize::from(words[words.len() - 1]);
        }
        self.room = room.get_mut(written..).unwrap_or_default();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_checkpoints_are_the_first_sentence_starts_of_each_megabyte() {
        let (mut state, mut stack, mut written) = (933_588_178, 0u32, 0);
        let mut listing = String::new();
        for offset in (0..POOL_BYTES).step_by(1 << 20) {
            while written < offset || stack != 0 {
                let weight = GRAMMAR.weights[stack as usize & 15];
                let words = GRAMMAR.step(&mut state, &mut stack, weight);
                written += usize::from(GRAMMAR.words[usize::from(words)][31]);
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
    fn the_pool_and_its_excerpts_equal_tpchgens_text() {
        let reference = tpchgen::text::TextPool::get_or_init_default();
        let reference = reference.text(0, reference.size()).as_bytes();
        assert!(pool().as_slice() == reference);
        for range in [0..10, (1 << 20) - 50..(1 << 20) + 150, POOL_BYTES - 7..POOL_BYTES] {
            assert_eq!(excerpt(range.clone()), reference[range]);
        }
    }
}
