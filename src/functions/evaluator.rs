//! Runs an expression on a batch. A branch that can fail sees only the rows that take it.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, UInt32Array, new_empty_array};
use arrow::buffer::{BooleanBuffer, Buffer, NullBuffer};
use arrow::compute::{concat, take};

use super::call::{Closure, Operand, assemble, gather, is_catchable};
use super::columns::filled;
use super::program::{Instruction, Program, small_results_only};
use crate::batch::Batch;
use crate::control::Control;
use crate::error::{ErrorKind, Result};
use crate::plan::{Expr, Symbol, Value};
use crate::simd;

/// Even a cheap expression is run on just the rows that need it when they are this rare.
const SPARSE: usize = 16;

/// An expression, made ready for batches of one layout.
pub struct Evaluator(Program);

impl Evaluator {
    pub fn new(expr: &Expr, layout: &[Symbol]) -> Result<Self> {
        Program::new(expr, layout).map(Self)
    }

    /// The result has exactly the Arrow type of the expression's type.
    pub fn evaluate(&self, batch: &Batch, control: &Control) -> Result<ArrayRef> {
        if batch.rows == 0 {
            return Ok(new_empty_array(&self.0.ty.arrow()));
        }
        SelectedRows::all(batch, control).evaluate(&self.0)?.into_column(batch.rows, control)
    }

    /// Where a predicate is true. The mask has no nulls.
    pub fn select(&self, batch: &Batch, control: &Control) -> Result<BooleanArray> {
        let everywhere = filled(true, batch.rows);
        Ok(BooleanArray::new(
            SelectedRows::all(batch, control).select_among(&self.0, &everywhere)?,
            None,
        ))
    }
}

/// The value of an expression that uses no symbol. It fails rather than build megabytes.
pub fn evaluate_constant(expr: &Expr) -> Result<Value> {
    evaluate_constant_under(expr, &small_results_only())
}

/// Like [`evaluate_constant`], for a running query.
pub fn evaluate_constant_under(expr: &Expr, control: &Control) -> Result<Value> {
    if let Expr::Literal(value, _) = expr {
        return Ok(value.clone());
    }
    let one_row = Batch::new(Vec::new(), 1);
    let array = Evaluator::new(expr, &[])?.evaluate(&one_row, control)?;
    Ok(Value::from_array(&array, 0))
}

/// Some of a batch's rows, at least one. Masks over them number them from 0.
struct SelectedRows<'a> {
    batch: &'a Batch,
    control: &'a Control,
    /// Their places in the batch, unless they are all of it.
    picked: Option<UInt32Array>,
    count: usize,
}

/// A branch's values, and the rows that took it.
struct BranchValues {
    rows: BooleanBuffer,
    values: Operand,
    /// Whether there are values for those rows only, and not for all.
    narrowed: bool,
}

impl<'a> SelectedRows<'a> {
    fn all(batch: &'a Batch, control: &'a Control) -> Self {
        Self { batch, control, picked: None, count: batch.rows }
    }

    fn pick(&self, mut rows: Vec<u32>) -> Self {
        if let Some(picked) = &self.picked {
            rows.iter_mut().for_each(|row| *row = picked.value(*row as usize));
        }
        Self { count: rows.len(), picked: Some(rows.into()), ..*self }
    }

    /// Picks out the `wanted` rows, unless running `program` on all rows is safe and costs less.
    fn narrow(&self, program: &Program, wanted: &BooleanBuffer, count: usize) -> Option<Self> {
        let ready =
            matches!(program.instruction, Instruction::Column(_) | Instruction::Constant(_));
        if ready || count == self.count || (program.cheap && count * SPARSE > self.count) {
            return None;
        }
        Some(self.pick(simd::positions(wanted)))
    }

    fn evaluate(&self, program: &Program) -> Result<Operand> {
        match &program.instruction {
            Instruction::Column(index) => self.column(*index),
            Instruction::Constant(constant) => Ok(constant.clone()),
            Instruction::Apply(application) => {
                let (mut args, mut lambdas) = (Vec::new(), Vec::new());
                for arg in &application.args {
                    match &arg.instruction {
                        Instruction::Lambda { captured, body } => {
                            lambdas.push(self.closure(captured, body)?);
                        }
                        _ => args.push(self.evaluate(arg)?),
                    }
                }
                application.run(&args, &lambdas, &program.ty, self.count, self.control)
            }
            Instruction::Lambda { .. } => Err(ErrorKind::NotSupported
                .because("Trino has aggregates that take a lambda, but joinlab does not run them")),
            Instruction::Connective { decisive, terms } => self.connective(*decisive, terms),
            Instruction::Case { branches, otherwise } => self.case(branches, otherwise),
            Instruction::Coalesce(values) => self.coalesce(values),
            Instruction::Try(value) => self.attempt(value),
        }
    }

    /// The body runs on a batch of its own, which has a row for each set of arguments.
    fn closure<'p>(&'p self, captured: &[Program], body: &'p Program) -> Result<Closure<'p>> {
        let captured: Vec<_> =
            captured.iter().map(|it| self.evaluate(it)).collect::<Result<_>>()?;
        Ok(Box::new(move |owners, arguments| {
            self.control.check()?;
            if owners.is_empty() {
                return Ok(new_empty_array(&body.ty.arrow()));
            }
            let repeated = captured.iter().map(|value| {
                gather(&value.array, owners.iter().map(|row| Some(value.index(*row))), self.control)
            });
            let batch = Batch::new(repeated.collect::<Result<_>>()?, owners.len()).with(arguments);
            let values = SelectedRows::all(&batch, self.control).evaluate(body)?;
            values.into_column(batch.rows, self.control)
        }))
    }

    fn column(&self, index: usize) -> Result<Operand> {
        let column = &self.batch.columns[index];
        Ok(Operand::column(match &self.picked {
            Some(picked) => take(column, picked, None)?,
            None => column.clone(),
        }))
    }

    /// Where a predicate is true. With no need to tell FALSE from NULL, either ends an AND.
    fn select(&self, predicate: &Program) -> Result<BooleanBuffer> {
        let Instruction::Connective { decisive, terms } = &predicate.instruction else {
            return Ok(rows_with(true, &self.evaluate(predicate)?, self.count));
        };
        let mut open = filled(true, self.count);
        for term in terms {
            let selected = self.select_among(term, &open)?;
            open = if *decisive { &open ^ &selected } else { selected };
        }
        Ok(if *decisive { !&open } else { open })
    }

    fn select_among(&self, predicate: &Program, wanted: &BooleanBuffer) -> Result<BooleanBuffer> {
        let count = simd::count(wanted);
        if count == 0 {
            return Ok(wanted.clone());
        }
        Ok(match self.narrow(predicate, wanted, count) {
            Some(rows) => scatter(&rows.select(predicate)?, wanted),
            None if count == self.count => self.select(predicate)?,
            None => &self.select(predicate)? & wanted,
        })
    }

    fn piece(&self, program: &Program, rows: BooleanBuffer) -> Result<Option<BranchValues>> {
        let count = simd::count(&rows);
        if count == 0 {
            return Ok(None);
        }
        let narrowed = self.narrow(program, &rows, count);
        let values = narrowed.as_ref().unwrap_or(self).evaluate(program)?;
        Ok(Some(BranchValues { rows, values, narrowed: narrowed.is_some() }))
    }

    /// AND or OR. Each term sees only the rows that are still open, which no earlier term has
    /// decided. A row that stays open to the end is NULL if any term was.
    fn connective(&self, decisive: bool, terms: &[Program]) -> Result<Operand> {
        let mut open = filled(true, self.count);
        let mut unknown = filled(false, self.count);
        for term in terms {
            let Some(piece) = self.piece(term, open.clone())? else { break };
            unknown = &unknown | &piece.rows_where(null_rows);
            open = &open ^ &piece.rows_where(|values, count| rows_with(decisive, values, count));
        }
        let nulls = NullBuffer::new(!&(&unknown & &open));
        let values = if decisive { !&open } else { open };
        let nulls = (nulls.null_count() > 0).then_some(nulls);
        Ok(Operand::column(Arc::new(BooleanArray::new(values, nulls))))
    }

    fn case(&self, branches: &[(Program, Program)], otherwise: &Program) -> Result<Operand> {
        let mut open = filled(true, self.count);
        let mut pieces = Vec::new();
        for (condition, result) in branches {
            let taken = self.select_among(condition, &open)?;
            open = &open ^ &taken;
            pieces.extend(self.piece(result, taken)?);
        }
        pieces.extend(self.piece(otherwise, open)?);
        self.put_together(pieces)
    }

    fn coalesce(&self, values: &[Program]) -> Result<Operand> {
        let mut open = filled(true, self.count);
        let mut pieces = Vec::new();
        for value in values {
            let Some(piece) = self.piece(value, open)? else { break };
            open = piece.rows_where(null_rows);
            pieces.push(piece);
        }
        self.put_together(pieces)
    }

    /// Puts pieces that cover all rows together. Where they overlap, the later one counts.
    fn put_together(&self, mut pieces: Vec<BranchValues>) -> Result<Operand> {
        if pieces.len() == 1 {
            return Ok(pieces.remove(0).values);
        }
        let mut sources = vec![(0, 0); self.count];
        for (number, piece) in pieces.iter().enumerate() {
            for (rank, row) in piece.rows.set_indices().enumerate() {
                let place = if piece.narrowed { rank } else { row };
                sources[row] = (number, piece.values.index(place));
            }
        }
        let arrays: Vec<_> = pieces.iter().map(|piece| piece.values.array.as_ref()).collect();
        Ok(Operand::column(assemble(&arrays, &sources, self.control)?))
    }

    /// TRY. A kernel fails for a whole batch, so the rows at fault are found by halving it.
    fn attempt(&self, program: &Program) -> Result<Operand> {
        match self.evaluate(program) {
            Err(error) if is_catchable(&error) => {}
            outcome => return outcome,
        }
        if self.count == 1 {
            return Ok(Operand::constant(&Value::Null, &program.ty));
        }
        let half = |rows: std::ops::Range<usize>| {
            let half = self.pick(rows.map(|row| row as u32).collect());
            half.attempt(program)?.into_column(half.count, self.control)
        };
        let middle = self.count / 2;
        Ok(Operand::column(concat(&[&half(0..middle)?, &half(middle..self.count)?])?))
    }
}

impl BranchValues {
    /// Those of the piece's rows whose values pass a test.
    fn rows_where(&self, test: impl Fn(&Operand, usize) -> BooleanBuffer) -> BooleanBuffer {
        if self.narrowed {
            scatter(&test(&self.values, simd::count(&self.rows)), &self.rows)
        } else {
            &test(&self.values, self.rows.len()) & &self.rows
        }
    }
}

fn null_rows(values: &Operand, count: usize) -> BooleanBuffer {
    values.nulls(count).map_or_else(|| filled(false, count), |nulls| !nulls.inner())
}

fn rows_with(wanted: bool, booleans: &Operand, count: usize) -> BooleanBuffer {
    let array = booleans.array.as_boolean();
    if booleans.constant {
        return filled(array.is_valid(0) && array.value(0) == wanted, count);
    }
    let matching = if wanted { array.values().clone() } else { !array.values() };
    array.nulls().map_or_else(|| matching.clone(), |nulls| &matching & nulls.inner())
}

/// Lays `bits` out, in order, on the set bits of `places`.
fn scatter(bits: &BooleanBuffer, places: &BooleanBuffer) -> BooleanBuffer {
    let (rows, mut words) = (simd::positions(places), vec![0u64; places.len().div_ceil(64)]);
    for rank in simd::positions(bits) {
        let row = rows[rank as usize] as usize;
        words[row / 64] |= (1u64 << (row % 64)).to_le();
    }
    BooleanBuffer::new(Buffer::from_vec(words), 0, places.len())
}
