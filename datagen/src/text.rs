//! The 300MB of generated prose that comments are cut from.
//!
//! The prose is one long derivation from a grammar, which cannot be entered at an arbitrary
//! place. `data/text_checkpoints.txt` lists sentence starts with the random state at each, so
//! that the stretches between them can be written at once.

use std::ops::Range;
use std::sync::{LazyLock, Mutex, OnceLock};
use std::{iter, thread};

use arrow::buffer::Buffer;
use tpchgen::distribution::{Distribution, Distributions};

use crate::random::pick;

pub const POOL_BYTES: usize = 300 << 20;

/// Every word is written with a space before it. The pool begins after the first such space.
const LEADING_SPACE: usize = 1;

/// Each draw waits for the one before it, so a thread writes several stretches in turn.
const INTERLEAVED: usize = 4;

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
    write_stretches(&mut [Writer::new(state, &mut text)]);
    text.split_off(start - offset)
}

fn fill_pool() -> Buffer {
    let mut text = vec![0; LEADING_SPACE + POOL_BYTES];
    let mut rest = text.as_mut_slice();
    let mut writers = Vec::new();
    for &(offset, state) in CHECKPOINTS.iter().rev() {
        let (before, stretch) = rest.split_at_mut(offset);
        writers.push(Writer::new(state, stretch));
        rest = before;
    }
    let unwritten = Mutex::new(writers.chunks_mut(INTERLEAVED));
    let next = || unwritten.lock().expect("taking a stretch does not panic").next();
    let write = || iter::from_fn(next).for_each(write_stretches);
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

fn write_stretches(writers: &mut [Writer<'_>]) {
    let grammar = &*GRAMMAR;
    while writers.iter().any(|writer| writer.written < writer.text.len()) {
        for _ in 0..64 {
            writers.iter_mut().for_each(|writer| writer.step(grammar));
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
#[derive(Clone, Copy)]
struct Rule {
    /// Padded, so that copying it does not branch on its length.
    text: [u8; Self::PADDED],
    length: u8,
    symbol_bits: u8,
    symbols: u32,
}

impl Rule {
    const PADDED: usize = 24;

    fn new(words: &str, symbols: &[Symbol]) -> Self {
        let mut text = [0; Self::PADDED];
        text[..words.len()].copy_from_slice(words.as_bytes());
        Self {
            text,
            length: words.len() as u8,
            symbol_bits: 4 * symbols.len() as u8,
            symbols: symbols.iter().rev().fold(0, |stack, &symbol| stack << 4 | symbol as u32),
        }
    }

    /// The rule for a pattern such as `J, J N`.
    fn phrase(pattern: &str, meaning: fn(&str) -> Symbol) -> Self {
        Self::new("", &pattern.split(' ').map(meaning).collect::<Vec<_>>())
    }
}

/// For each symbol its rules, each repeated as often as its weight says.
struct Grammar([Vec<Rule>; 16]);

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

        let mut rules: [Vec<Rule>; 16] = Default::default();
        let mut define = |symbol: Symbol, list: &Distribution, rule: &dyn Fn(&str) -> Rule| {
            for (index, value) in list.get_values().iter().enumerate() {
                let cumulative_weight = list.get_weight(index) as usize;
                rules[symbol as usize].resize(cumulative_weight, rule(value));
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
        Self(rules)
    }
}

/// Derives prose from the start of a sentence on, dropping what does not fit its text.
struct Writer<'a> {
    state: u32,
    stack: u64,
    text: &'a mut [u8],
    written: usize,
}

impl<'a> Writer<'a> {
    fn new(state: u32, text: &'a mut [u8]) -> Self {
        Self { state, stack: 0, text, written: 0 }
    }

    #[inline]
    fn step(&mut self, grammar: &Grammar) {
        let rules = &grammar.0[(self.stack & 15) as usize];
        let rule = &rules[pick(&mut self.state, rules.len() as u32)];
        self.stack = self.stack >> 4 << rule.symbol_bits | u64::from(rule.symbols);
        if let Some(room) = self.text.get_mut(self.written..) {
            match room.first_chunk_mut() {
                Some(room) => *room = rule.text,
                None => room.copy_from_slice(&rule.text[..room.len()]),
            }
        }
        self.written += usize::from(rule.length);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_checkpoints_are_the_first_sentence_starts_of_each_megabyte() {
        let mut writer = Writer::new(933_588_178, &mut []);
        let mut listing = String::new();
        for offset in (0..POOL_BYTES).step_by(1 << 20) {
            while writer.written < offset || writer.stack != 0 {
                writer.step(&GRAMMAR);
            }
            listing += &format!("{} {}\n", writer.written, writer.state);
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
