//! How much deeper a statement gets through the views that it reads.
//!
//! The stacks are sized before the statement is parsed, so any word that is spelt like a view is
//! taken for that view. This can only make them larger than they need be.

use std::collections::{HashMap, HashSet};

use crate::plan::TableName;
use crate::sql::{Lexeme, depth_of, lexemes};

/// By a view's own name, without its schema. Views that share one, or once did, share an entry.
#[derive(Clone, Default)]
pub struct ViewDepths(HashMap<String, ViewDepth>);

#[derive(Clone, Default)]
struct ViewDepth {
    depth: usize,
    /// The words of its query, some of which may be other views.
    words: HashSet<String>,
}

impl ViewDepths {
    pub fn add(&mut self, view: &TableName, sql: &str) {
        self.merge(view, ViewDepth { depth: depth_of(sql), words: words_of(sql).collect() });
    }

    pub fn copy(&mut self, from: &TableName, to: &TableName) {
        if let Some(view) = self.0.get(&word_for(&from.table)) {
            self.merge(to, view.clone());
        }
    }

    fn merge(&mut self, view: &TableName, ViewDepth { depth, words }: ViewDepth) {
        let entry = self.0.entry(word_for(&view.table)).or_default();
        entry.depth = entry.depth.max(depth);
        entry.words.extend(words);
    }

    /// The depth of the statement, and of every view that it can reach.
    pub fn depth_of(&self, sql: &str) -> usize {
        let mut depth = depth_of(sql);
        let mut reached: Vec<_> = words_of(sql).filter_map(|w| self.0.get_key_value(&w)).collect();
        let mut counted = HashSet::new();
        while let Some((name, view)) = reached.pop() {
            if counted.insert(name) {
                depth += view.depth;
                reached.extend(view.words.iter().filter_map(|word| self.0.get_key_value(word)));
            }
        }
        depth
    }
}

fn words_of(sql: &str) -> impl Iterator<Item = String> {
    let names = lexemes(sql).filter(|(it, _)| matches!(it, Lexeme::Word | Lexeme::QuotedName));
    names.map(|(_, name)| name.trim_matches('"').to_lowercase())
}

/// A name with a quote in it is several lexemes, and the first stands for it.
fn word_for(name: &str) -> String {
    name.split('"').take(1).collect()
}
