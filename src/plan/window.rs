//! Window functions, and the two cheaper nodes that some of them become.

use super::{SortKey, Symbol};

/// Outputs its input, then the calls.
#[derive(Clone, Debug)]
pub struct Window {
    pub partition: Vec<Symbol>,
    pub order: Vec<SortKey>,
    pub calls: Vec<(Symbol, WindowCall)>,
}

/// Numbers the rows of each partition as they arrive. Outputs its input, then `symbol`.
#[derive(Clone, Debug)]
pub struct RowNumber {
    pub partition: Vec<Symbol>,
    pub symbol: Symbol,
    /// Rows with a greater number are dropped.
    pub max_rows: Option<u64>,
    /// Whether the input's order must be kept, as under OFFSET.
    pub order_sensitive: bool,
}

/// Keeps the first rows of each partition, and never holds the rest. Outputs its input, then
/// `symbol`.
#[derive(Clone, Debug)]
pub struct TopNRanking {
    pub ranking: Ranking,
    pub partition: Vec<Symbol>,
    pub order: Vec<SortKey>,
    pub symbol: Symbol,
    pub max_rank: u64,
    /// The partial step only drops rows, and does not output `symbol`.
    pub partial: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ranking {
    RowNumber,
    /// Rows that tie share a rank, so more than `max_rank` of them may be kept.
    Rank,
}

/// A window function, or an aggregate over a frame.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct WindowCall {
    pub function: &'static str,
    pub args: Vec<Symbol>,
    pub ignore_nulls: bool,
    pub frame: Frame,
}

impl WindowCall {
    /// A call with the frame that SQL assumes: all rows up to the current one and its peers.
    pub fn of(function: &'static str, args: Vec<Symbol>) -> Self {
        let (start, end) = (FrameBound::UnboundedPreceding, FrameBound::CurrentRow);
        let frame = Frame { unit: FrameUnit::Range, start, end };
        Self { function, args, ignore_nulls: false, frame }
    }

    pub fn over_whole_partition(self) -> Self {
        let (start, end) = (FrameBound::UnboundedPreceding, FrameBound::UnboundedFollowing);
        Self { frame: Frame { unit: FrameUnit::Rows, start, end }, ..self }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Frame {
    pub unit: FrameUnit,
    pub start: FrameBound,
    pub end: FrameBound,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display)]
#[strum(serialize_all = "UPPERCASE")]
pub enum FrameUnit {
    Rows,
    Range,
    Groups,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum FrameBound {
    UnboundedPreceding,
    /// For ROWS and GROUPS, a bigint offset.
    Preceding(Symbol),
    CurrentRow,
    Following(Symbol),
    UnboundedFollowing,
    /// For RANGE with an offset: `bound` is the sort key moved by the offset, and `key` is the
    /// sort key in the same type.
    Value {
        key: Symbol,
        bound: Symbol,
    },
}
