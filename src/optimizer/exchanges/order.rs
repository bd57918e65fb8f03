//! The order of the rows within one thread: Trino's LocalProperties.

use crate::plan::{SortKey, Symbol};

/// A list of these reads like ORDER BY: each holds among the rows that agree on all before it.
#[derive(Clone, PartialEq)]
pub enum Arrangement {
    Constant(Symbol),
    /// Rows with equal values come together.
    Grouped(Vec<Symbol>),
    Sorted(SortKey),
}

impl Arrangement {
    pub fn symbols(&self) -> &[Symbol] {
        match self {
            Self::Constant(symbol) | Self::Sorted(SortKey { symbol, .. }) => {
                std::slice::from_ref(symbol)
            }
            Self::Grouped(symbols) => symbols,
        }
    }
}

#[derive(Clone, Default)]
pub struct RowOrder(Vec<Arrangement>);

impl RowOrder {
    /// Leaves out what is said of a column that an earlier item has fixed.
    pub fn new(items: impl IntoIterator<Item = Arrangement>) -> Self {
        let (mut kept, mut fixed) = (Vec::new(), Vec::new());
        for mut item in items {
            if let Arrangement::Grouped(symbols) = &mut item {
                symbols.retain(|symbol| !fixed.contains(symbol));
            }
            if item.symbols().iter().any(|symbol| !fixed.contains(symbol)) {
                fixed.extend_from_slice(item.symbols());
                kept.push(item);
            }
        }
        Self(kept)
    }

    pub fn grouped_and_sorted(keys: &[Symbol], order: &[SortKey]) -> Self {
        let sorted = order.iter().cloned().map(Arrangement::Sorted);
        Self::new([Arrangement::Grouped(keys.to_vec())].into_iter().chain(sorted))
    }

    pub fn items(&self) -> impl Iterator<Item = Arrangement> {
        self.0.iter().cloned()
    }

    /// The order in other symbols. It is known only as far as the first column that is dropped.
    pub fn translate(&self, output_for: &impl Fn(&Symbol) -> Option<Symbol>) -> Self {
        let mut kept = Vec::new();
        for item in &self.0 {
            let symbols: Option<Vec<_>> = item.symbols().iter().map(output_for).collect();
            match (item, symbols) {
                (Arrangement::Constant(_), None) => {}
                (_, None) => break,
                (Arrangement::Constant(_), Some(mut it)) => {
                    kept.push(Arrangement::Constant(it.remove(0)))
                }
                (Arrangement::Grouped(_), Some(symbols)) => {
                    kept.push(Arrangement::Grouped(symbols))
                }
                (Arrangement::Sorted(key), Some(mut it)) => {
                    kept.push(Arrangement::Sorted(SortKey { symbol: it.remove(0), ..key.clone() }))
                }
            }
        }
        Self::new(kept)
    }

    /// The leading items that keep the rows of a group of `keys` together.
    pub fn within(&self, keys: &[Symbol]) -> impl Iterator<Item = &Arrangement> {
        self.0.iter().take_while(move |item| {
            matches!(item, Arrangement::Constant(_))
                || item.symbols().iter().all(|it| keys.contains(it))
        })
    }

    pub fn is_grouped_by(&self, keys: &[Symbol]) -> bool {
        keys.iter().all(|key| self.within(keys).any(|item| item.symbols().contains(key)))
    }

    pub fn is_sorted_by(&self, order: &[SortKey]) -> bool {
        let (mut items, mut fixed) = (self.0.iter().peekable(), Vec::new());
        order.iter().all(|key| {
            let helps = |item: &&Arrangement| match item {
                Arrangement::Constant(_) => true,
                Arrangement::Sorted(own) => own == key,
                Arrangement::Grouped(_) => false,
            };
            while let Some(item) = items.next_if(helps) {
                fixed.extend(item.symbols());
            }
            fixed.contains(&&key.symbol)
        })
    }
}
