//! Counts, sums and averages.

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::buffer::NullBuffer;

use super::float_sum::FloatSum;
use super::state::{AccumulatorState, GroupIds, StateTable, save_row};
use crate::error::Result;
use crate::functions::arithmetic::fit;
use crate::functions::call::out_of_range;
use crate::functions::columns::{FromColumn, IntoColumn, nullable};
use crate::functions::decimal::{self, MAX_PRECISION};
use crate::functions::registry::{Registry, Signature};
use crate::functions::shape::Shape::{Any, Decimal, Derived};
use crate::functions::shape::{BIGINT, BOOLEAN, DOUBLE, INTERVAL_DAY, INTERVAL_YEAR, REAL};
use crate::plan::Type;
use crate::simd::bits;

pub fn register(registry: &mut Registry) {
    let count = |signature| StateTable::start(signature, |counts, ty| Ok(Count::save(counts, ty)));
    registry
        .define(&["count"], "The number of rows, or of values that are not NULL")
        .aggregate(&[Any], BIGINT, count)
        .optional(1);
    registry.define(&[COUNT_IF], "The number of rows where the argument is true").aggregate(
        &[BOOLEAN],
        BIGINT,
        count,
    );
    let integer_sum = |signature| StateTable::start(signature, integer_sums);
    registry
        .define(&["sum"], "The sum")
        .aggregate(&[BIGINT], BIGINT, integer_sum)
        .aggregate(&[Decimal], Derived("decimal(38,s)", i128::sum_type), |s| {
            StateTable::start(s, decimal_sums)
        })
        .aggregate(&[REAL], REAL, FloatSum::start)
        .aggregate(&[DOUBLE], DOUBLE, FloatSum::start)
        .aggregate(&[INTERVAL_DAY], INTERVAL_DAY, integer_sum)
        .aggregate(&[INTERVAL_YEAR], INTERVAL_YEAR, integer_sum);
    let mean = |signature| StateTable::start(signature, float_means);
    registry
        .define(&["avg"], "The arithmetic mean")
        .aggregate(&[BIGINT], DOUBLE, mean)
        .aggregate(&[Decimal], Decimal, |signature| StateTable::start(signature, decimal_means))
        .aggregate(&[REAL], REAL, mean)
        .aggregate(&[DOUBLE], DOUBLE, mean)
        .aggregate(&[INTERVAL_DAY], INTERVAL_DAY, mean)
        .aggregate(&[INTERVAL_YEAR], INTERVAL_YEAR, mean);
}

const COUNT_IF: &str = "count_if";

#[derive(Clone, Copy, Default)]
struct Count(i64);

impl AccumulatorState for Count {
    const BYTES: u64 = 8;

    fn update(table: &mut StateTable<Self>, groups: GroupIds, args: &[ArrayRef]) -> Result<()> {
        let mut skipped = args.first().and_then(|arg| arg.nulls().cloned());
        if table.signature.name == COUNT_IF {
            let untrue = args[0].as_boolean().values().clone().into();
            skipped = NullBuffer::union(skipped.as_ref(), Some(&untrue));
        }
        if let GroupIds::One(rows) = groups {
            let counted = skipped.map_or(rows, |skipped| rows - skipped.null_count());
            return table
                .fold(GroupIds::One(1), &[counted as i64], None, |count, more| count.0 += more);
        }
        table.fold(groups, &vec![(); groups.rows()], skipped.as_ref(), |count, ()| count.0 += 1)
    }

    fn combine(&mut self, later: &Self) -> Result<()> {
        self.0 += later.0;
        Ok(())
    }

    fn saved_type(_: &Signature) -> Option<Type> {
        Some(Type::BigInt)
    }

    fn save(states: &[Self], ty: &Type) -> ArrayRef {
        i64::column(states.iter().map(|count| count.0).collect(), None, ty)
    }

    fn load(saved: &ArrayRef) -> Vec<Self> {
        i64::read(saved).iter().copied().map(Self).collect()
    }
}

/// A kind of number that can be summed.
trait Addend: FromColumn + IntoColumn + Send {
    /// Whether the partial step sends the number of values too, as an average needs. A sum of
    /// decimals does so as well, and sends its overflows along.
    const IS_COUNTED: bool = true;

    /// The sum, and which way it wrapped around: -1, 0 or 1.
    fn add(self, other: Self) -> (Self, i64);
    fn sum_type(args: &[Type]) -> Type;
}

impl Addend for f64 {
    fn add(self, other: Self) -> (Self, i64) {
        (self + other, 0)
    }

    fn sum_type(_: &[Type]) -> Type {
        Type::Double
    }
}

impl Addend for i64 {
    /// Integers are averaged as doubles.
    const IS_COUNTED: bool = false;

    fn add(self, other: Self) -> (Self, i64) {
        let (sum, wrapped) = self.overflowing_add(other);
        (sum, if wrapped { other.signum() } else { 0 })
    }

    fn sum_type(_: &[Type]) -> Type {
        Type::BigInt
    }
}

impl Addend for i128 {
    fn add(self, other: Self) -> (Self, i64) {
        let (sum, wrapped) = self.overflowing_add(other);
        (sum, if wrapped { other.signum() as i64 } else { 0 })
    }

    fn sum_type(args: &[Type]) -> Type {
        Type::Decimal { precision: MAX_PRECISION, scale: decimal::layout(&args[0]).1 }
    }
}

/// A total may overflow on the way, as long as it fits again when it is sent on or finished.
#[derive(Clone, Copy, Default)]
struct Sum<N> {
    total: N,
    /// The number of values, plus [`WRAP`] for each time that the total wrapped upward and minus
    /// it for each time downward. One field keeps the state small.
    tally: i64,
}

const WRAP: i64 = 1 << 40;

impl<N: Addend> Sum<N> {
    fn add(&mut self, value: N) {
        self.tally += 1;
        self.add_to_total(value);
    }

    fn add_to_total(&mut self, value: N) {
        let wraps;
        (self.total, wraps) = self.total.add(value);
        if wraps != 0 {
            self.add_to_tally(wraps * WRAP);
        }
    }

    /// Past the limit the tally only has to stay far from any count.
    fn add_to_tally(&mut self, amount: i64) {
        const LIMIT: i64 = i64::MAX / 4;
        self.tally = (self.tally + amount).clamp(-LIMIT, LIMIT);
    }

    /// The total and the number of values, if there were any.
    fn result(&self, ty: &Type) -> Result<Option<(N, i64)>> {
        match self.tally {
            0 => Ok(None),
            count @ 1..WRAP => Ok(Some((self.total, count))),
            _ => Err(out_of_range(format!("{ty} addition overflow"))),
        }
    }
}

impl<N: Addend> AccumulatorState for Sum<N> {
    /// A count takes 8 bytes, and a flag for NULL one.
    const BYTES: u64 = size_of::<N>() as u64 + if N::IS_COUNTED { 8 } else { 1 };

    fn update(table: &mut StateTable<Self>, groups: GroupIds, args: &[ArrayRef]) -> Result<()> {
        table.fold(groups, &N::read(&args[0]), args[0].nulls(), Self::add)
    }

    fn combine(&mut self, later: &Self) -> Result<()> {
        self.add_to_total(later.total);
        self.add_to_tally(later.tally);
        Ok(())
    }

    fn saved_type(signature: &Signature) -> Option<Type> {
        let total = N::sum_type(&signature.args);
        Some(if N::IS_COUNTED { Type::Row([total, Type::BigInt].into()) } else { total })
    }

    fn check_saveable(&self, ty: &Type) -> Result<()> {
        if N::IS_COUNTED { Ok(()) } else { self.result(ty).map(drop) }
    }

    fn save(states: &[Self], ty: &Type) -> ArrayRef {
        if !N::IS_COUNTED {
            let nulls = NullBuffer::new(bits(states, |sum| sum.tally != 0));
            let totals = states.iter().map(|sum| sum.total).collect();
            return N::column(totals, (nulls.null_count() > 0).then_some(nulls), ty);
        }
        save_row(ty, |field, ty| match field {
            0 => N::column(states.iter().map(|sum| sum.total).collect(), None, ty),
            _ => i64::column(states.iter().map(|sum| sum.tally).collect(), None, ty),
        })
    }

    /// A state without a count is saved as its total, which is added as any value is.
    fn merge(table: &mut StateTable<Self>, groups: GroupIds, saved: &ArrayRef) -> Result<()> {
        match N::IS_COUNTED {
            true => table.combine_each(groups, saved),
            false => Self::update(table, groups, std::slice::from_ref(saved)),
        }
    }

    fn load(saved: &ArrayRef) -> Vec<Self> {
        let fields = saved.as_struct().columns();
        let (totals, tallies) = (N::read(&fields[0]), i64::read(&fields[1]));
        totals.iter().zip(&*tallies).map(|(&total, &tally)| Self { total, tally }).collect()
    }
}

/// NULL for a group without values.
fn results<N: Addend, R: IntoColumn>(
    sums: &[Sum<N>],
    ty: &Type,
    result: impl Fn(N, i64) -> Result<R>,
) -> Result<ArrayRef> {
    let results = sums
        .iter()
        .map(|sum| sum.result(ty)?.map(|(total, count)| result(total, count)).transpose());
    itertools::process_results(results, |results| nullable(results, ty))
}

fn integer_sums(sums: &[Sum<i64>], ty: &Type) -> Result<ArrayRef> {
    results(sums, ty, |total, _| fit(total.into(), ty))
}

fn decimal_sums(sums: &[Sum<i128>], ty: &Type) -> Result<ArrayRef> {
    results(sums, ty, |total, _| decimal::checked(Some(total)))
}

fn float_means(sums: &[Sum<f64>], ty: &Type) -> Result<ArrayRef> {
    if ty.is_floating() {
        results(sums, ty, |total, count| Ok(total / count as f64))
    } else {
        results(sums, ty, |total, count| Ok((total / count as f64 + 0.5).floor() as i64))
    }
}

fn decimal_means(sums: &[Sum<i128>], ty: &Type) -> Result<ArrayRef> {
    results(sums, ty, |total, count| Ok(decimal::divide_rounding(total, count.into())))
}
