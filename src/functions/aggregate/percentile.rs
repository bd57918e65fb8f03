//! `approx_percentile`, from a t-digest (Dunning and Ertl) of about the size of Trino's.
//!
//! The values are kept as clusters, each a mean and a weight. Clusters may be heavy in the middle of
//! the distribution and must be light at its ends, so extreme percentiles stay accurate. A few
//! dozen values are never merged at all, and their percentiles are exact.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, ListArray};
use arrow::buffer::NullBuffer;
use arrow::datatypes::Float64Type;
use itertools::Itertools;

use super::state::{Accumulator, AccumulatorState, GroupIds, StateTable};
use crate::error::Result;
use crate::functions::call::invalid;
use crate::functions::columns::FromColumn;
use crate::functions::registry::{Registry, Signature};
use crate::functions::shape::DOUBLE;
use crate::functions::shape::Shape::{self, Exactly};
use crate::plan::{Type, Value};

/// About the most clusters that a merge leaves.
const COMPRESSION: f64 = 200.0;
/// New values wait as clusters of their own until there are this many.
const MOST_CLUSTERS: usize = 1000;

pub fn register(registry: &mut Registry) {
    let function = registry.define(
        &["approx_percentile"],
        "About the value below which a fraction of the values lie; there may be several fractions",
    );
    for ty in [Type::BigInt, Type::Real, Type::Double] {
        let (value, fractions) = (Exactly(ty.clone()), Shape::array_of(Type::Double));
        function.aggregate(&[value.clone(), DOUBLE], value.clone(), start);
        function.aggregate(&[value, fractions], Shape::array_of(ty), start);
    }
}

fn start(signature: Signature) -> Box<dyn Accumulator> {
    StateTable::start(signature, |digests: &[Digest], ty| {
        Ok(Value::to_array(&digests.iter().map(|digest| digest.result(ty)).collect_vec(), ty))
    })
}

#[derive(Clone, Copy)]
struct Centroid {
    mean: f64,
    weight: f64,
}

#[derive(Clone, Default)]
struct Digest {
    clusters: Vec<Centroid>,
    fractions: Vec<f64>,
}

impl Digest {
    fn add(&mut self, cluster: Centroid) {
        self.clusters.push(cluster);
        if self.clusters.len() >= MOST_CLUSTERS {
            self.clusters = self.merged();
        }
    }

    /// The clusters in order, with neighbours joined as far as their place allows. The first and
    /// the last are never joined, so they are the least and the greatest value.
    fn merged(&self) -> Vec<Centroid> {
        let total: f64 = self.clusters.iter().map(|cluster| cluster.weight).sum();
        let scale = total * (4.0 * (total / COMPRESSION).ln() + 24.0) / COMPRESSION;
        let heaviest_at = |weight_before: f64| {
            let fraction = weight_before / total;
            scale * fraction * (1.0 - fraction)
        };
        let (mut merged, mut before) = (Vec::<Centroid>::new(), 0.0);
        for next in self.clusters.iter().sorted_by(|a, b| a.mean.total_cmp(&b.mean)) {
            if let Some(last) = merged.last_mut() {
                let weight = last.weight + next.weight;
                if weight <= heaviest_at(before).min(heaviest_at(before + weight)) {
                    last.mean += (next.mean - last.mean) * next.weight / weight;
                    last.weight = weight;
                    continue;
                }
                before += last.weight;
            }
            merged.push(*next);
        }
        merged
    }

    fn result(&self, ty: &Type) -> Value {
        let clusters = self.merged();
        if clusters.is_empty() {
            return Value::Null;
        }
        let value = |fraction: f64, ty: &Type| match value_at(&clusters, fraction) {
            value if *ty == Type::BigInt => Value::Integer((value + 0.5).floor() as i64),
            value => Value::Float(value),
        };
        match ty {
            Type::Array(ty) => {
                Value::List(self.fractions.iter().map(|it| value(*it, ty)).collect())
            }
            _ => value(self.fractions[0], ty),
        }
    }
}

/// A single value fills the whole of its place in the order. A heavier cluster stands at the middle
/// of its place, and the values between clusters lie on a straight line.
fn value_at(clusters: &[Centroid], fraction: f64) -> f64 {
    let rank = fraction * clusters.iter().map(|cluster| cluster.weight).sum::<f64>();
    let margin =
        |cluster: &Centroid| if cluster.weight == 1.0 { 0.0 } else { cluster.weight / 2.0 };
    let mut boundary = 0.0;
    for (lower, upper) in clusters.iter().tuple_windows() {
        boundary += lower.weight;
        let (from, to) = (boundary - margin(lower), boundary + margin(upper));
        if rank < from {
            return lower.mean;
        } else if rank < to {
            return lower.mean + (upper.mean - lower.mean) * (rank - from) / (to - from);
        }
    }
    clusters[clusters.len() - 1].mean
}

fn fractions(argument: &Value) -> Result<Vec<f64>> {
    let fraction = |value: &Value| {
        let fraction = value.as_float().filter(|fraction| (0.0..=1.0).contains(fraction));
        fraction.ok_or_else(|| invalid("Percentile must be between 0 and 1"))
    };
    argument.as_list().unwrap_or(std::slice::from_ref(argument)).iter().map(fraction).collect()
}

impl AccumulatorState for Digest {
    const BYTES: u64 = 16;

    fn update(table: &mut StateTable<Self>, groups: GroupIds, args: &[ArrayRef]) -> Result<()> {
        let (values, nulls) =
            (f64::read(&args[0]), NullBuffer::union(args[0].nulls(), args[1].nulls()));
        table.each_row(groups, nulls.as_ref(), |digest, row| {
            if digest.clusters.is_empty() {
                digest.fractions = fractions(&Value::from_array(&args[1], row))?;
            }
            if !values[row].is_finite() {
                return Err(invalid("value must be finite"));
            }
            digest.add(Centroid { mean: values[row], weight: 1.0 });
            Ok(())
        })
    }

    fn combine(&mut self, later: &Self) -> Result<()> {
        if self.clusters.is_empty() {
            self.fractions.clone_from(&later.fractions);
        }
        later.clusters.iter().for_each(|cluster| self.add(*cluster));
        Ok(())
    }

    fn saved_type(_: &Signature) -> Option<Type> {
        Some(Type::Array(Type::Double.into()))
    }

    /// The number of fractions, the fractions, and each cluster's mean and weight.
    fn save(digests: &[Self], _: &Type) -> ArrayRef {
        let lists = digests.iter().map(|digest| {
            let fractions =
                [digest.fractions.len() as f64].into_iter().chain(digest.fractions.clone());
            let clusters = digest.merged().into_iter().flat_map(|it| [it.mean, it.weight]);
            Some(fractions.chain(clusters).map(Some))
        });
        Arc::new(ListArray::from_iter_primitive::<Float64Type, _, _>(lists))
    }

    fn load(saved: &ArrayRef) -> Vec<Self> {
        let digest = |list: ArrayRef| {
            let numbers = f64::read(&list);
            let (fractions, clusters) = numbers[1..].split_at(numbers[0] as usize);
            let clusters =
                clusters.as_chunks().0.iter().map(|&[mean, weight]| Centroid { mean, weight });
            Self { clusters: clusters.collect(), fractions: fractions.to_vec() }
        };
        saved.as_list::<i32>().iter().map(|list| list.map(digest).unwrap_or_default()).collect()
    }

    fn heap_bytes(&self) -> u64 {
        size_of_val(self.clusters.as_slice()) as u64
    }
}
