//! Symbols: the named, typed columns that flow between plan nodes.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use hashbrown::HashSet;

use super::Type;

/// A column inside a plan. Names are unique in a query, and symbols sort by name, as in Trino.
#[derive(Clone)]
pub struct Symbol(Arc<(Box<str>, Type)>);

impl Symbol {
    pub fn name(&self) -> &str {
        &self.0.0
    }

    pub fn ty(&self) -> &Type {
        &self.0.1
    }
}

impl PartialEq for Symbol {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Symbol {}

impl Hash for Symbol {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Arc::as_ptr(&self.0).hash(state);
    }
}

impl Ord for Symbol {
    fn cmp(&self, other: &Self) -> Ordering {
        self.name().cmp(other.name())
    }
}

impl PartialOrd for Symbol {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl fmt::Debug for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// Names a query's symbols as Trino does: a clash appends `_n`, from one counter.
#[derive(Clone, Default)]
pub struct SymbolAllocator {
    taken: HashSet<String>,
    next_suffix: u32,
}

impl SymbolAllocator {
    pub fn allocate(&mut self, hint: &str, ty: Type) -> Symbol {
        let hint = hint.to_lowercase();
        let stem = match hint.rsplit_once('_') {
            Some((stem, suffix))
                if !stem.is_empty() && suffix.bytes().all(|b| b.is_ascii_digit()) =>
            {
                stem
            }
            _ => &hint,
        };
        let mut name = stem.to_owned();
        while !self.taken.insert(name.clone()) {
            name = format!("{stem}_{}", self.next_suffix);
            self.next_suffix += 1;
        }
        Symbol(Arc::new((name.into(), ty)))
    }
}
