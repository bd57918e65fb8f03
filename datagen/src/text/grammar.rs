//! The grammar that TPC-H's prose is derived from. Each step of it draws one random number, and
//! gives one of at most 256 phrases: mostly a word, or nothing.

use std::array;
use std::sync::LazyLock;

use multiversion::multiversion;
use multiversion::target::target_cfg_f;
use tpchgen::distribution::{Distribution, Distributions};

use crate::random::pick;

pub static GRAMMAR: LazyLock<Grammar> = LazyLock::new(Grammar::new);

/// The numbers of the phrases of four steps, from the highest byte down.
pub type Quad = u32;

/// So many quads are derived at a time.
pub const QUADS: usize = 64;

/// Several derivations that advance side by side, as a step must wait for the one before it.
pub struct Lanes<const LANES: usize> {
    states: [u32; LANES],
    stacks: [u32; LANES],
    /// The text that each has come to.
    pub bytes: [u32; LANES],
    /// The latest quads, and the byte at which each begins.
    pub quads: [[Quad; LANES]; QUADS],
    pub starts: [[u32; LANES]; QUADS],
}

impl<const LANES: usize> Lanes<LANES> {
    /// The random states are those of sentence starts.
    pub fn new(states: &[u32]) -> Self {
        Self {
            states: array::from_fn(|lane| states.get(lane).copied().unwrap_or(1)),
            stacks: [SENTENCE_START; _],
            bytes: [0; _],
            quads: [[0; _]; _],
            starts: [[0; _]; _],
        }
    }
}

/// Derives the next quads of each lane.
#[multiversion(targets("x86_64+avx512f+avx512bw+avx512dq+avx512vl", "x86_64+avx2"))]
pub fn derive<const LANES: usize>(grammar: &Grammar, lanes: &mut Lanes<LANES>) {
    // With AVX-512's masks, trying every symbol is twice as quick as reading one's weight.
    let weight_of = |symbol: u32| match target_cfg_f!(target_feature = "avx512f") {
        true => (0..=Symbol::AdjectiveAndComma as u32)
            .fold(0, |weight, it| if it == symbol { grammar.weights[it as usize] } else { weight }),
        false => grammar.weights[symbol as usize],
    };
    let Lanes { states, stacks, bytes, quads, starts } = lanes;
    for (quads, starts) in quads.iter_mut().zip(starts) {
        *starts = *bytes;
        for _ in 0..4 {
            for lane in 0..LANES {
                let weight = weight_of(stacks[lane] & 15);
                let (number, length) = grammar.step(&mut states[lane], &mut stacks[lane], weight);
                quads[lane] = quads[lane] << 8 | number;
                bytes[lane] += length;
            }
        }
    }
}

pub const SENTENCE_START: u32 = Symbol::Sentence as u32;

/// What remains to be derived is a stack of these, four bits each. An empty stack reads as a
/// terminator, after which comes a sentence, so the prose never ends.
#[derive(Clone, Copy)]
enum Symbol {
    Terminator,
    Sentence,
    NounPhrase,
    VerbPhrase,
    Preposition,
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

    /// From the high bits down: up to four symbols, their count in three bits, the text's length in
    /// five, and its number.
    fn packed(&self, number: u8) -> u32 {
        let stack = self.symbols.iter().rev().fold(0, |stack, &it| stack << 4 | it as u32);
        let (count, length) = (self.symbols.len() as u32, self.text.len() as u32);
        stack << 16 | count << 13 | length << 8 | u32::from(number)
    }
}

/// A rule's text, padded so that copying it does not branch on its length.
pub type Phrase = [u8; 32];

/// No symbol's weights add up to more.
const MOST_WEIGHT: usize = 512;

pub struct Grammar {
    /// For each symbol its packed rules, each repeated as often as its weight says.
    rules: [u32; 16 * MOST_WEIGHT],
    pub weights: [u32; 16],
    pub phrases: [Phrase; 256],
    pub lengths: [u8; 256],
}

impl Grammar {
    fn new() -> Self {
        let lists = Distributions::static_default();
        let phrase = |token: &str| match token {
            "N" => Symbol::NounPhrase,
            "V" => Symbol::VerbPhrase,
            _ => Symbol::Preposition,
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

        let (mut rules, mut weights) = ([0; _], [0; _]);
        let (mut phrases, mut lengths) = ([[0; _]; _], [0; _]);
        let mut numbers = 0..=u8::MAX;
        let mut define = |symbol: Symbol, list: &Distribution, rule: &dyn Fn(&str) -> Rule| {
            for (index, value) in list.get_values().iter().enumerate() {
                let (rule, number) = (rule(value), numbers.next().expect("there are few rules"));
                let padded: &mut Phrase = &mut phrases[usize::from(number)];
                padded[..rule.text.len()].copy_from_slice(rule.text.as_bytes());
                lengths[usize::from(number)] = rule.text.len() as u8;
                let (weight, total) = (&mut weights[symbol as usize], list.get_weight(index));
                let own = &mut rules[symbol as usize * MOST_WEIGHT..][..MOST_WEIGHT];
                own[*weight as usize..total as usize].fill(rule.packed(number));
                *weight = total as u32;
            }
        };
        define(Symbol::Sentence, lists.grammar(), &|p| {
            Rule::phrase(p.trim_end_matches(" T"), phrase)
        });
        define(Symbol::NounPhrase, lists.noun_phrase(), &|p| Rule::phrase(p, part_of_speech));
        define(Symbol::VerbPhrase, lists.verb_phrase(), &|p| Rule::phrase(p, part_of_speech));
        define(Symbol::Preposition, lists.prepositions(), &|preposition| {
            Rule::new(&format!(" {preposition} the"), &[Symbol::NounPhrase])
        });
        define(Symbol::Terminator, lists.terminators(), &|mark| {
            Rule::new(mark, &[Symbol::Sentence])
        });
        define(Symbol::Noun, lists.nouns(), &word);
        define(Symbol::Verb, lists.verbs(), &word);
        define(Symbol::Auxiliary, lists.auxiliaries(), &word);
        define(Symbol::Adverb, lists.adverbs(), &word);
        define(Symbol::Adjective, lists.adjectives(), &word);
        define(Symbol::AdjectiveAndComma, lists.adjectives(), &|w| word(&format!("{w},")));
        Self { rules, weights, phrases, lengths }
    }

    /// Rewrites the symbol on top of the stack, whose rules have this weight in all. Gives the
    /// number and the length of the phrase that comes of it.
    #[inline(always)]
    pub fn step(&self, state: &mut u32, stack: &mut u32, weight: u32) -> (u32, u32) {
        let choice = pick(state, weight) % MOST_WEIGHT as u32;
        let rule = self.rules[((*stack & 15) * MOST_WEIGHT as u32 + choice) as usize];
        *stack = *stack >> 4 << (4 * (rule >> 13 & 7)) | rule >> 16;
        (rule & 255, rule >> 8 & 31)
    }
}
