//! How each column is made. The large numbers are the seeds of dbgen's streams.

pub mod geography;
pub mod lineitem;
pub mod orders;
pub mod parties;
pub mod parts;

use multiversion::multiversion;

/// Updates each value with the other list's, in the widest vectors that the processor has.
#[multiversion(targets("x86_64+avx512f+avx512bw+avx512dq+avx512vl", "x86_64+avx2"))]
fn combine(mut values: Vec<u32>, others: &[u32], f: impl Fn(u32, u32) -> u32) -> Vec<u32> {
    for (value, &other) in values.iter_mut().zip(others) {
        *value = f(*value, other);
    }
    values
}
