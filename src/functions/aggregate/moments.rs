//! Variance, covariance and correlation, from running means so that large values lose no digits.

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::buffer::NullBuffer;

use super::state::{AccumulatorState, GroupIds, NewAccumulator, StateTable, save_row};
use crate::error::Result;
use crate::functions::columns::{FromColumn, IntoColumn, nullable};
use crate::functions::registry::{Registry, Signature};
use crate::functions::shape::{BIGINT, DOUBLE, REAL};
use crate::plan::Type;

pub fn register(registry: &mut Registry) {
    let mut of_one = |names, description, start: NewAccumulator| {
        let function = registry.define(names, description);
        function.aggregate(&[BIGINT], DOUBLE, start).aggregate(&[DOUBLE], DOUBLE, start);
    };
    of_one(&["variance", "var_samp"], "The sample variance", |signature| {
        StateTable::start(signature, |all, ty| results(all, ty, Deviations::sample))
    });
    of_one(&["var_pop"], "The population variance", |signature| {
        StateTable::start(signature, |all, ty| results(all, ty, Deviations::population))
    });
    of_one(&["stddev", "stddev_samp"], "The sample standard deviation", |signature| {
        StateTable::start(signature, |all, ty| results(all, ty, |one| one.sample().map(f64::sqrt)))
    });
    of_one(&["stddev_pop"], "The population standard deviation", |signature| {
        StateTable::start(signature, |all, ty| {
            results(all, ty, |one| one.population().map(f64::sqrt))
        })
    });
    let mut of_two = |names, description, start: NewAccumulator| {
        let function = registry.define(names, description);
        function.aggregate(&[REAL, REAL], REAL, start).aggregate(&[DOUBLE, DOUBLE], DOUBLE, start);
    };
    of_two(&["covar_samp"], "The sample covariance", |signature| {
        StateTable::start(signature, |all, ty| results(all, ty, Deviations::sample))
    });
    of_two(&["covar_pop"], "The population covariance", |signature| {
        StateTable::start(signature, |all, ty| results(all, ty, Deviations::population))
    });
    of_two(&["corr"], "The correlation coefficient", |signature| {
        StateTable::start(signature, |all, ty| results(all, ty, Deviations::correlation))
    });
    of_two(&["regr_slope"], "The slope of the line that best fits y to x", |signature| {
        StateTable::start(signature, |all, ty| results(all, ty, Deviations::slope))
    });
    of_two(&["regr_intercept"], "Where the line that best fits y to x has x = 0", |signature| {
        StateTable::start(signature, |all, ty| results(all, ty, Deviations::intercept))
    });
}

/// How far pairs of values lie from their means. A function of one argument pairs it with itself,
/// since a variance is the covariance of a column with itself.
#[derive(Clone, Copy, Default)]
struct Deviations {
    count: f64,
    means: [f64; 2],
    /// The sum of the products of the two deviations from the means.
    products: f64,
    /// The sums of the squares of each.
    squares: [f64; 2],
}

impl Deviations {
    /// Adds the rows of `other`. The gap between the two means adds to the deviations.
    fn take_in(&mut self, other: &Self) {
        if self.count == 0.0 || other.count == 0.0 {
            *self = if self.count == 0.0 { *other } else { *self };
            return;
        }
        let count = self.count + other.count;
        let gaps = [0, 1].map(|side| other.means[side] - self.means[side]);
        let weight = self.count * other.count / count;
        self.products += other.products + gaps[0] * gaps[1] * weight;
        for (side, gap) in gaps.into_iter().enumerate() {
            self.squares[side] += other.squares[side] + gap * gap * weight;
            self.means[side] += gap * other.count / count;
        }
        self.count = count;
    }

    fn sample(&self) -> Option<f64> {
        (self.count > 1.0).then(|| self.products / (self.count - 1.0))
    }

    fn population(&self) -> Option<f64> {
        (self.count > 0.0).then(|| self.products / self.count)
    }

    fn correlation(&self) -> Option<f64> {
        let [x, y] = self.squares.map(f64::sqrt);
        Some(self.products / x / y).filter(|correlation| correlation.is_finite())
    }

    /// The first argument is y, and the second is x.
    fn slope(&self) -> Option<f64> {
        Some(self.products / self.squares[1]).filter(|slope| slope.is_finite())
    }

    fn intercept(&self) -> Option<f64> {
        Some(self.means[0] - self.slope()? * self.means[1])
    }

    fn fields(&self) -> [f64; 6] {
        [self.count, self.means[0], self.products, self.means[1], self.squares[0], self.squares[1]]
    }
}

impl AccumulatorState for Deviations {
    const BYTES: u64 = 24;

    fn update(table: &mut StateTable<Self>, groups: GroupIds, args: &[ArrayRef]) -> Result<()> {
        let (first, last) = (&args[0], &args[args.len() - 1]);
        let (xs, ys) = (f64::read(first), f64::read(last));
        let nulls = NullBuffer::union(first.nulls(), last.nulls());
        table.each_row(groups, nulls.as_ref(), |moments, row| {
            let means = [xs[row], ys[row]];
            // A value's deviation from itself is NaN if it is not finite, as is then the result.
            let squares = means.map(|value| (value * 0.0).abs());
            moments.take_in(&Self {
                count: 1.0,
                means,
                products: squares[0] + squares[1],
                squares,
            });
            Ok(())
        })
    }

    fn combine(&mut self, later: &Self) -> Result<()> {
        self.take_in(later);
        Ok(())
    }

    fn saved_type(signature: &Signature) -> Option<Type> {
        Some(Type::Row(vec![Type::Double; 3 * signature.args.len()].into()))
    }

    fn save(states: &[Self], ty: &Type) -> ArrayRef {
        save_row(ty, |field, ty| {
            f64::column(states.iter().map(|moments| moments.fields()[field]).collect(), None, ty)
        })
    }

    fn load(saved: &ArrayRef) -> Vec<Self> {
        let fields: Vec<_> =
            saved.as_struct().columns().iter().map(|field| f64::read(field)).collect();
        let moments = |row| {
            let at = |field: usize| fields[field][row];
            let [mean, squares @ ..] =
                if fields.len() == 3 { [1, 2, 2] } else { [3, 4, 5] }.map(at);
            Self { count: at(0), means: [at(1), mean], products: at(2), squares }
        };
        (0..saved.len()).map(moments).collect()
    }
}

fn results(
    all: &[Deviations],
    ty: &Type,
    result: fn(&Deviations) -> Option<f64>,
) -> Result<ArrayRef> {
    Ok(nullable(all.iter().map(result), ty))
}
