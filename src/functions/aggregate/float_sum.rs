//! `sum` of reals and doubles, in a state of one word.

use arrow::array::{Array, ArrayRef};
use arrow::buffer::NullBuffer;

use super::state::{Accumulator, AccumulatorState, GroupIds, StateTable};
use crate::error::Result;
use crate::functions::columns::{FromColumn, IntoColumn};
use crate::functions::registry::Signature;
use crate::plan::Type;
use crate::simd::bits;

/// Trino's sum starts at 0.0, and so never comes to -0.0. That value is free to mean "no rows yet",
/// and adding it to another sum changes nothing.
const NO_ROWS: f64 = -0.0;

#[derive(Clone, Copy)]
pub struct FloatSum(f64);

impl FloatSum {
    pub fn start(signature: Signature) -> Box<dyn Accumulator> {
        StateTable::start(signature, |sums, ty| Ok(Self::save(sums, ty)))
    }
}

impl Default for FloatSum {
    fn default() -> Self {
        Self(NO_ROWS)
    }
}

impl AccumulatorState for FloatSum {
    /// A flag for NULL takes the ninth.
    const BYTES: u64 = 9;

    fn update(table: &mut StateTable<Self>, groups: GroupIds, args: &[ArrayRef]) -> Result<()> {
        // Adding zero turns -0.0 into 0.0.
        let add = |sum: &mut Self, value: f64| sum.0 += value + 0.0;
        table.fold(groups, &f64::read(&args[0]), args[0].nulls(), add)
    }

    fn combine(&mut self, later: &Self) -> Result<()> {
        self.0 += later.0;
        Ok(())
    }

    fn saved_type(_: &Signature) -> Option<Type> {
        Some(Type::Double)
    }

    fn save(states: &[Self], ty: &Type) -> ArrayRef {
        let totals: Vec<f64> = states.iter().map(|sum| sum.0).collect();
        let nulls = NullBuffer::new(bits(&totals, |total| total.to_bits() != NO_ROWS.to_bits()));
        f64::column(totals, (nulls.null_count() > 0).then_some(nulls), ty)
    }

    fn merge(table: &mut StateTable<Self>, groups: GroupIds, saved: &ArrayRef) -> Result<()> {
        Self::update(table, groups, std::slice::from_ref(saved))
    }

    fn load(saved: &ArrayRef) -> Vec<Self> {
        f64::read(saved).iter().copied().map(Self).collect()
    }
}
