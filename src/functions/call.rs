//! What a scalar kernel is given, and the loops that kernels are built from.

use std::any::Any;
use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use arrow::array::{
    Array, ArrayRef, AsArray, BooleanArray, StringViewArray, StringViewBuilder, UInt32Array,
    make_view, new_null_array,
};
use arrow::buffer::{BooleanBuffer, NullBuffer};
use arrow::compute::{interleave, take};
use itertools::Itertools;

use super::columns::{FromColumn, IntoColumn, filled, pack};
use crate::batch::trino_bytes;
use crate::control::Control;
use crate::error::{Error, ErrorKind, Result};
use crate::plan::{Type, Value};
use crate::simd::bits;

/// Computes a function for many rows at once.
pub type Kernel = fn(&KernelCall) -> Result<ArrayRef>;

/// Where a kernel keeps what it made of its constant arguments, from one batch to the next.
pub type Memo = OnceLock<Box<dyn Any + Send + Sync>>;

/// Computes a lambda's body for many sets of arguments. The first slice has the call's row to which
/// each set belongs, and then comes a column for each parameter.
pub type Closure<'a> = Box<dyn Fn(&[usize], Vec<ArrayRef>) -> Result<ArrayRef> + 'a>;

pub fn invalid(message: impl Into<String>) -> Error {
    ErrorKind::InvalidFunctionArgument.because(message)
}

#[cold]
pub fn out_of_range(message: impl Into<String>) -> Error {
    ErrorKind::NumericValueOutOfRange.because(message)
}

/// Whether TRY turns the failure into NULL.
pub fn is_catchable(error: &Error) -> bool {
    matches!(
        error.kind,
        ErrorKind::DivisionByZero
            | ErrorKind::InvalidCastArgument
            | ErrorKind::InvalidFunctionArgument
            | ErrorKind::NumericValueOutOfRange
    )
}

/// Fails ahead of building text or arrays that the host, or Arrow's 32-bit offsets, cannot hold.
pub fn reserve(control: &Control, bytes: u64) -> Result<()> {
    control.check_room_for(bytes)?;
    if bytes > i32::MAX as u64 {
        return Err(ErrorKind::ExceededFunctionMemoryLimit
            .because("The result of a function is larger than 2GB"));
    }
    Ok(())
}

/// Arrow's `interleave`, which here may copy one large array many times and so asks for room.
pub fn assemble(
    arrays: &[&dyn Array],
    sources: &[(usize, usize)],
    control: &Control,
) -> Result<ArrayRef> {
    if arrays[0].data_type().is_nested() {
        let sizes = sources.iter().dedup_with_count().map(|(copies, (array, row))| {
            copies as u64 * trino_bytes(&arrays[*array].slice(*row, 1))
        });
        reserve(control, sizes.sum())?;
    }
    Ok(interleave(arrays, sources)?)
}

/// The values at `rows`; `None` gives NULL.
pub fn gather(
    array: &dyn Array,
    rows: impl Iterator<Item = Option<usize>>,
    control: &Control,
) -> Result<ArrayRef> {
    let sources: Vec<_> = rows.map(|row| row.map_or((1, 0), |row| (0, row))).collect();
    let null = new_null_array(array.data_type(), 1);
    let sides = 1 + usize::from(sources.contains(&(1, 0)));
    assemble(&[array, &null][..sides], &sources, control)
}

/// A value for each row, or one value for them all.
#[derive(Clone)]
pub struct Operand {
    pub array: ArrayRef,
    pub constant: bool,
}

impl Operand {
    pub fn column(array: ArrayRef) -> Self {
        Self { array, constant: false }
    }

    pub fn constant(value: &Value, ty: &Type) -> Self {
        Self { array: Value::to_array(std::slice::from_ref(value), ty), constant: true }
    }

    /// Every row of a constant is at place 0. A mask finds the place without a branch.
    fn mask(&self) -> usize {
        if self.constant { 0 } else { usize::MAX }
    }

    pub fn index(&self, row: usize) -> usize {
        row & self.mask()
    }

    pub fn read<N: FromColumn>(&self) -> Numbers<'_, N> {
        Numbers { values: N::read(&self.array), mask: self.mask() }
    }

    pub fn texts(&self) -> Texts<'_> {
        Texts { array: self.array.as_string_view(), mask: self.mask() }
    }

    pub fn value(&self, row: usize) -> Value {
        Value::from_array(&self.array, self.index(row))
    }

    pub fn nulls(&self, rows: usize) -> Option<NullBuffer> {
        let nulls = self.array.nulls().filter(|nulls| nulls.null_count() > 0)?;
        Some(if self.constant { NullBuffer::new_null(rows) } else { nulls.clone() })
    }

    pub fn into_column(self, rows: usize, control: &Control) -> Result<ArrayRef> {
        if self.array.len() == rows {
            return Ok(self.array);
        }
        if let Some(flag) = self.array.as_boolean_opt().filter(|flag| flag.is_valid(0)) {
            return Ok(Arc::new(BooleanArray::from(filled(flag.value(0), rows))));
        }
        if self.array.data_type().is_nested() {
            reserve(control, trino_bytes(&self.array) * rows as u64)?;
        }
        Ok(take(&self.array, &UInt32Array::from_value(0, rows), None)?)
    }
}

/// An operand's numbers.
pub struct Numbers<'a, N: FromColumn> {
    values: Cow<'a, [N]>,
    mask: usize,
}

impl<N: FromColumn> Numbers<'_, N> {
    pub fn at(&self, row: usize) -> N {
        self.values[row & self.mask]
    }

    /// Applies `f` to every pair, nulls included, in loops that the compiler vectorizes.
    pub fn zip<R>(&self, other: &Self, f: impl Fn(N, N) -> R) -> Vec<R> {
        match (&*self.values, &*other.values) {
            (left, &[b]) => left.iter().map(|a| f(*a, b)).collect(),
            (&[a], right) => right.iter().map(|b| f(a, *b)).collect(),
            (left, right) => left.iter().zip(right).map(|(a, b)| f(*a, *b)).collect(),
        }
    }

    /// Like [`Self::zip`], giving bits. A test against a constant makes them in one pass.
    pub fn test(&self, other: &Self, holds: impl Fn(N, N) -> bool) -> BooleanBuffer {
        match (&*self.values, &*other.values) {
            (left, &[b]) => bits(left, move |a| holds(a, b)),
            (&[a], right) => bits(right, move |b| holds(a, b)),
            _ => pack(&self.zip(other, holds)),
        }
    }
}

/// An operand's strings.
#[derive(Clone, Copy)]
pub struct Texts<'a> {
    array: &'a StringViewArray,
    mask: usize,
}

impl<'a> Texts<'a> {
    pub fn at(self, row: usize) -> &'a str {
        self.array.value(row & self.mask)
    }

    /// Like [`Self::at`], for a loop that reads every string through. Strings may lie anywhere in a
    /// large buffer, so now and then it touches the next few, and their cache misses overlap.
    pub fn at_reading_ahead(self, row: usize) -> &'a str {
        const AHEAD: usize = 64;
        if row.is_multiple_of(AHEAD) {
            let next = (row..self.array.len()).take(AHEAD).map(|row| self.at(row).as_bytes());
            let ends = next.map(|text| text.first().unwrap_or(&0) ^ text.last().unwrap_or(&0));
            std::hint::black_box(ends.fold(0, |all, ends| all ^ ends));
        }
        self.at(row)
    }
}

/// One application of a kernel to some rows. If all arguments are constant there is one row,
/// unless the function is nondeterministic.
///
/// The loops below give NULL for a row with a null argument, without asking their closure.
#[derive(Clone, Copy)]
pub struct KernelCall<'a> {
    pub args: &'a [Operand],
    /// The arguments that are lambdas. They come last, and are not among `args`.
    pub lambdas: &'a [Closure<'a>],
    pub types: &'a [Type],
    pub result: &'a Type,
    pub rows: usize,
    pub control: &'a Control,
    /// Whether a row that fails gives NULL, as in TRY_CAST.
    pub lenient: bool,
    pub memo: &'a Memo,
}

impl<'a> KernelCall<'a> {
    pub fn read<N: FromColumn>(&self, arg: usize) -> Numbers<'a, N> {
        self.args[arg].read()
    }

    pub fn text(&self, arg: usize) -> Texts<'a> {
        self.args[arg].texts()
    }

    pub fn bytes(&self, arg: usize, row: usize) -> &'a [u8] {
        self.args[arg].array.as_binary_view().value(self.args[arg].index(row))
    }

    /// An optional integer argument, by row.
    pub fn integer_or(&self, arg: usize, default: i64) -> impl Fn(usize) -> i64 {
        let numbers = self.args.get(arg).map(Operand::read::<i64>);
        move |row| numbers.as_ref().map_or(default, |numbers| numbers.at(row))
    }

    /// An optional text argument, by row.
    pub fn optional_text(&self, arg: usize, row: usize) -> Option<&'a str> {
        self.args.get(arg).map(|arg| arg.texts().at(row))
    }

    /// The rows that have a null argument.
    pub fn nulls(&self) -> Option<NullBuffer> {
        let each = self.args.iter().map(|arg| arg.nulls(self.rows));
        each.fold(None, |all, one| NullBuffer::union(all.as_ref(), one.as_ref()))
    }

    /// This call with only its first arguments, for a function that handles nulls in the rest.
    pub fn strict_in(&self, args: usize) -> Self {
        Self { args: &self.args[..args], ..*self }
    }

    /// Makes the result of values that are already computed, with NULL where an argument is.
    pub fn column<N: IntoColumn>(&self, values: Vec<N>) -> Result<ArrayRef> {
        Ok(N::column(values, self.nulls(), self.result))
    }

    /// For a function of one argument that cannot fail, whatever lies under a null.
    pub fn map<A: FromColumn, N: IntoColumn>(&self, f: impl Fn(A) -> N) -> Result<ArrayRef> {
        self.column(A::read(&self.args[0].array).iter().map(|value| f(*value)).collect())
    }

    /// The loop under all the others. `f` answers `None` for a row whose result is NULL.
    pub fn each_row<N: Clone + Default>(
        &self,
        mut f: impl FnMut(usize) -> Result<Option<N>>,
    ) -> Result<(Vec<N>, Option<NullBuffer>)> {
        let nulls = self.nulls();
        let mut values = vec![N::default(); self.rows];
        let mut answered = Vec::new();
        for (row, slot) in values.iter_mut().enumerate() {
            if nulls.as_ref().is_some_and(|nulls| nulls.is_null(row)) {
                continue;
            }
            match f(row) {
                Ok(Some(value)) => *slot = value,
                Err(error) if !(self.lenient && is_catchable(&error)) => return Err(error),
                _ => {
                    answered.resize(self.rows, true);
                    answered[row] = false;
                }
            }
        }
        let answered = (!answered.is_empty()).then(|| NullBuffer::new(pack(&answered)));
        Ok((values, NullBuffer::union(nulls.as_ref(), answered.as_ref())))
    }

    /// For a function that gives a number or a boolean, and that may fail for a row.
    pub fn numbers<N: IntoColumn>(
        &self,
        mut f: impl FnMut(usize) -> Result<N>,
    ) -> Result<ArrayRef> {
        let (values, nulls) = self.each_row(|row| f(row).map(Some))?;
        Ok(N::column(values, nulls, self.result))
    }

    /// `f` writes each row's text into an empty string.
    pub fn strings(&self, f: &mut dyn FnMut(usize, &mut String) -> Result<()>) -> Result<ArrayRef> {
        let mut builder = StringViewBuilder::with_capacity(self.rows);
        let mut text = String::new();
        let mut written = 0;
        self.each_row(|row| {
            text.clear();
            f(row, &mut text)?;
            reserve(self.control, text.len() as u64)?;
            (written..row).for_each(|_| builder.append_null());
            builder.append_value(&text);
            written = row + 1;
            Ok(Some(()))
        })?;
        (written..self.rows).for_each(|_| builder.append_null());
        Ok(Arc::new(builder.finish()))
    }

    /// `f` picks a part of the first argument. The result shares that argument's bytes.
    pub fn substrings(
        &self,
        mut f: impl FnMut(usize, &'a str) -> Result<Option<&'a str>>,
    ) -> Result<ArrayRef> {
        let source = self.text(0);
        let (views, nulls) = self.each_row(|row| {
            let whole = source.at(row);
            let view = source.array.views()[row & source.mask];
            Ok(f(row, whole)?.map(|part| {
                // Short parts are stored in the view itself, and the position is then ignored.
                let skipped = part.as_ptr().addr().wrapping_sub(whole.as_ptr().addr()) as u32;
                let (buffer, offset) = ((view >> 64) as u32, (view >> 96) as u32);
                make_view(part.as_bytes(), buffer, offset.wrapping_add(skipped))
            }))
        })?;
        let buffers = source.array.data_buffers().clone();
        Ok(Arc::new(StringViewArray::try_new(views.into(), buffers, nulls)?))
    }

    /// The slow and general loop, for arrays and rows.
    pub fn values(&self, f: &mut dyn FnMut(usize) -> Result<Value>) -> Result<ArrayRef> {
        let (values, _) = self.each_row(|row| {
            self.control.check()?;
            f(row).map(|value| Some(Some(value)))
        })?;
        let values: Vec<_> = values.into_iter().map(|value| value.unwrap_or(Value::Null)).collect();
        Ok(Value::to_array(&values, self.result))
    }

    /// A pattern that `compile` makes of the arguments in `args`.
    pub fn pattern<P, F>(&self, args: std::ops::Range<usize>, compile: F) -> Pattern<'a, P, F>
    where
        F: Fn(usize) -> Result<P>,
    {
        let args = &self.args[args];
        let memo = args.iter().all(|arg| arg.constant).then_some(self.memo);
        Pattern { args, memo, compile, constant: None, last: None }
    }
}

/// Compiled once if its arguments are constant, and otherwise whenever they change.
pub struct Pattern<'a, P, F> {
    args: &'a [Operand],
    memo: Option<&'a Memo>,
    compile: F,
    constant: Option<&'a P>,
    last: Option<(Vec<Value>, P)>,
}

impl<P: Any + Send + Sync, F: Fn(usize) -> Result<P>> Pattern<'_, P, F> {
    #[inline]
    pub fn at(&mut self, row: usize) -> Result<&P> {
        match self.constant {
            Some(pattern) => Ok(pattern),
            None => self.prepare(row),
        }
    }

    fn prepare(&mut self, row: usize) -> Result<&P> {
        if let Some(memo) = self.memo {
            if memo.get().is_none() {
                let pattern = (self.compile)(row)?;
                memo.get_or_init(|| Box::new(pattern));
            }
            self.constant = memo.get().and_then(|pattern| pattern.downcast_ref());
            return Ok(self.constant.expect("a kernel keeps one kind of pattern"));
        }
        let source: Vec<_> = self.args.iter().map(|arg| arg.value(row)).collect();
        let pattern = match self.last.take() {
            Some((last, pattern)) if last == source => pattern,
            _ => (self.compile)(row)?,
        };
        Ok(&self.last.insert((source, pattern)).1)
    }
}
