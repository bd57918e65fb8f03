//! The random choices behind a query, kept as a tree so that the query can be made simpler.
//!
//! The generator turns any tree into a valid query, and takes its simplest option where the tree
//! has no choice. So shrinking needs to know no SQL: it cuts the tree, and generates again.

use std::collections::BTreeMap;

use fastrand::Rng;
use itertools::Itertools;

/// Each choice under its path: the position of each part that it lies in, and then its own.
#[derive(Clone, Default)]
pub struct Choices(BTreeMap<Vec<u8>, usize>);

impl Choices {
    /// Trees with a part cut off or replaced by one of its own parts, the largest parts first.
    pub fn simpler(&self) -> impl Iterator<Item = Self> {
        let paths = self.0.keys().flat_map(|path| (0..=path.len()).map(|length| &path[..length]));
        let paths = paths.unique().sorted_by_key(|path| path.len()).collect_vec();
        paths.clone().into_iter().flat_map(move |part| {
            let is_inside = |path: &&[u8]| {
                path.starts_with(part) && (1..=3).contains(&(path.len() - part.len()))
            };
            let inner = paths.iter().copied().filter(is_inside);
            let inner = inner.filter(|path| !self.0.contains_key(*path)).map(Some).collect_vec();
            [None].into_iter().chain(inner).map(move |inner| self.replace(part, inner))
        })
    }

    fn replace(&self, part: &[u8], inner: Option<&[u8]>) -> Self {
        let moved = |(path, &choice): (&Vec<u8>, &usize)| {
            if !path.starts_with(part) {
                return Some((path.clone(), choice));
            }
            Some(([part, path.strip_prefix(inner?)?].concat(), choice))
        };
        Self(self.0.iter().filter_map(moved).collect())
    }
}

/// Makes choices at random or replays them, and keeps those that it made.
pub struct Chooser {
    rng: Option<Rng>,
    given: Choices,
    pub made: Choices,
    /// Of the next choice.
    path: Vec<u8>,
}

impl Chooser {
    pub fn random(rng: Rng) -> Self {
        Self { rng: Some(rng), ..Self::replaying(Choices::default()) }
    }

    pub fn replaying(given: Choices) -> Self {
        Self { rng: None, given, made: Choices::default(), path: vec![0] }
    }

    /// The position of one of the weights. The first option must be the simplest.
    pub fn weighted(&mut self, weights: &[usize]) -> usize {
        let choice = match &mut self.rng {
            Some(rng) => {
                let options = weights.iter().enumerate();
                let tickets = options.flat_map(|(at, &weight)| std::iter::repeat_n(at, weight));
                rng.choice(tickets.collect_vec()).expect("some weight is positive")
            }
            None => {
                let is_open = |&choice: &usize| weights.get(choice).is_some_and(|&it| it > 0);
                self.given.0.get(&self.path).copied().filter(is_open).unwrap_or(0)
            }
        };
        if choice > 0 {
            self.made.0.insert(self.path.clone(), choice);
        }
        self.advance();
        choice
    }

    /// Until `leave`, choices belong to a new part.
    pub fn enter(&mut self) {
        self.path.push(0);
    }

    pub fn leave(&mut self) {
        self.path.pop();
        self.advance();
    }

    fn advance(&mut self) {
        *self.path.last_mut().expect("every part that is left was entered") += 1;
    }
}
