//! Symbols: the named, typed columns that flow between plan nodes.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::Type;

/// A column inside a plan. A symbol equals only its own clones, whatever its name.
#[derive(Clone)]
pub struct Symbol(Arc<(Box<str>, Type)>);

pub type SymbolSet = hashbrown::HashSet<Symbol>;

impl Symbol {
    /// The binder's names may clash. [`SymbolAllocator`](super::SymbolAllocator) gives unique ones.
    pub fn new(name: &str, ty: Type) -> Self {
        Self(Arc::new((name.into(), ty)))
    }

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

/// The order in which Trino picks one of several equal symbols. It compares the text `name::type`,
/// so `key` comes before `key_10`, and that before `key_1`.
impl Ord for Symbol {
    fn cmp(&self, other: &Self) -> Ordering {
        let text = |symbol| Self::name(symbol).bytes().chain(*b"::");
        text(self).cmp(text(other)).then_with(|| Arc::as_ptr(&self.0).cmp(&Arc::as_ptr(&other.0)))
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
