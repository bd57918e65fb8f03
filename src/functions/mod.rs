//! Functions and operators, each signature beside its kernel, and the evaluation of expressions.

use arrow::array::{ArrayRef, BooleanArray};

use crate::batch::Batch;
use crate::control::Control;
use crate::error::Result;
use crate::plan::{Arithmetic, Expr, Symbol, Type, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Scalar,
    Aggregate,
    Window,
}

/// A function or operator, resolved for its arguments.
#[derive(Clone, Debug)]
pub struct Signature {
    pub name: &'static str,
    /// The type that each argument must be cast to.
    pub args: Vec<Type>,
    pub result: Type,
}

/// A row of SHOW FUNCTIONS.
pub struct Listing {
    pub name: &'static str,
    pub result: String,
    pub args: String,
    pub kind: Kind,
    pub deterministic: bool,
    pub description: &'static str,
}

/// `$like(value, pattern[, escape])`.
pub const LIKE: &str = "$like";
/// `ARRAY[...]`.
pub const ARRAY: &str = "$array";
/// `ROW(...)` and `(a, b)`.
pub const ROW: &str = "$row";
/// `array[index]`.
pub const SUBSCRIPT: &str = "$subscript";
/// `$multiple_rows()`: a boolean that fails with SUBQUERY_MULTIPLE_ROWS on any row that reaches it.
pub const MULTIPLE_ROWS: &str = "$multiple_rows";
/// `$fail(message)`: a boolean that fails with NOT_SUPPORTED on any row that reaches it.
pub const FAIL: &str = "$fail";
/// `$frame_offset(x)`: x, failing with INVALID_WINDOW_FRAME if it is null or negative.
pub const FRAME_OFFSET: &str = "$frame_offset";

pub fn listings() -> Vec<Listing> {
    todo!()
}

pub fn kind_of(_name: &str) -> Option<Kind> {
    todo!()
}

/// Fails with FUNCTION_NOT_FOUND, offering the nearest name or the expected arguments.
pub fn resolve(_name: &str, _args: &[Type]) -> Result<Signature> {
    todo!()
}

pub fn resolve_arithmetic(_op: Arithmetic, _left: &Type, _right: &Type) -> Option<Signature> {
    todo!()
}

/// The narrowest type that both coerce to.
pub fn common_type(_a: &Type, _b: &Type) -> Option<Type> {
    todo!()
}

pub fn can_cast(_from: &Type, _to: &Type) -> bool {
    todo!()
}

/// The value of a typed literal such as `DATE '1995-01-01'`, by the rules of a cast from text.
pub fn parse_value(_text: &str, _ty: &Type) -> Result<Value> {
    todo!()
}

/// The value of an expression that uses no symbol.
pub fn evaluate_constant(_expr: &Expr) -> Result<Value> {
    todo!()
}

pub fn is_deterministic(_expr: &Expr) -> bool {
    todo!()
}

/// An expression, made ready for batches of one layout.
pub struct Evaluator;

impl Evaluator {
    pub fn new(_expr: &Expr, _layout: &[Symbol]) -> Result<Self> {
        todo!()
    }

    /// The result has exactly the Arrow type of the expression's type.
    pub fn evaluate(&self, _batch: &Batch, _control: &Control) -> Result<ArrayRef> {
        todo!()
    }

    /// Where a predicate is true. The mask has no nulls.
    pub fn select(&self, _batch: &Batch, _control: &Control) -> Result<BooleanArray> {
        todo!()
    }
}

/// Which group each input row belongs to.
#[derive(Clone, Copy)]
pub enum Groups<'a> {
    /// This many rows, all of group 0.
    One(usize),
    Each(&'a [u32]),
}

/// One aggregate's states, for all the groups of one worker. Groups are numbered from 0; `count`
/// is how many exist, and some may have had no rows.
pub trait Accumulator: Send {
    fn update(&mut self, groups: Groups<'_>, count: usize, args: &[ArrayRef]) -> Result<()>;
    fn merge(&mut self, groups: Groups<'_>, count: usize, states: &ArrayRef) -> Result<()>;
    /// The states, as one column of [`state_type`].
    fn into_states(self: Box<Self>, count: usize) -> Result<ArrayRef>;
    fn finish(self: Box<Self>, count: usize) -> Result<ArrayRef>;
    /// What the states would occupy in Trino. It takes constant time.
    fn trino_bytes(&self) -> u64;
}

/// `args` are the types of a resolved [`Signature`].
pub fn accumulator(_function: &str, _args: &[Type]) -> Result<Box<dyn Accumulator>> {
    todo!()
}

/// The type that the partial step outputs, or none if the aggregate runs in a single step.
pub fn state_type(_function: &str, _args: &[Type]) -> Option<Type> {
    todo!()
}
