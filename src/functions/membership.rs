//! `value IN (list)`.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray};
use arrow::buffer::NullBuffer;
use arrow::compute::or_kleene;
use hashbrown::HashSet;

use super::call::{KernelCall, Operand};
use super::columns::{FromColumn, filled, pack};
use super::predicates::{INLINE_BYTES, compare, has_null, identity, is_equal};
use crate::error::Result;
use crate::plan::{Comparison, Type, Value};

/// Up to this many items, a pass over the rows for each is faster than hashing.
const FEW_ITEMS: usize = 8;

/// Compares the first argument with each of the others.
pub fn equals_any(call: &KernelCall) -> Result<ArrayRef> {
    let value = Operand::column(call.args[0].clone().into_column(call.rows, call.control)?);
    let mut found = BooleanArray::new(filled(false, call.rows), None);
    for item in &call.args[1..] {
        call.control.check()?;
        found = or_kleene(&found, &compare(Comparison::Equal, &value, item)?)?;
    }
    Ok(Arc::new(found))
}

/// A list of constants.
#[derive(Default)]
pub struct ConstantSet {
    /// Numbers, and the views of the strings that fit in one.
    keys: HashSet<u128>,
    long_texts: HashSet<Box<str>>,
    /// Bytes, and nested values with no NULL inside, and those with one, which can only be compared in turn.
    nested: HashSet<Value>,
    nested_with_null: Vec<Value>,
    has_null: bool,
}

impl ConstantSet {
    /// None if [`equals_any`] suits the list better.
    pub fn new(list: &[&Operand], ty: &Type) -> Option<Self> {
        if list.len() <= FEW_ITEMS {
            return None;
        }
        let mut set = Self::default();
        for Operand { array, .. } in list {
            if array.is_null(0) {
                set.has_null = true;
            } else if is_looked_up_whole(ty) {
                let value = Value::from_array(array, 0);
                if has_null(&value) {
                    set.nested_with_null.push(value);
                } else {
                    set.nested.insert(identity(&value));
                }
            } else if ty.is_text() && array.as_string_view().value(0).len() > INLINE_BYTES {
                set.long_texts.insert(array.as_string_view().value(0).into());
            } else if !(ty.is_floating() && f64::read(array)[0].is_nan()) {
                set.keys.extend(map_keys(array, ty, |_, key| key));
            }
        }
        Some(set)
    }

    pub fn contains(&self, call: &KernelCall) -> Result<ArrayRef> {
        if is_looked_up_whole(&call.types[0]) {
            return call.values(&mut |row| Ok(self.contains_nested(&call.args[0].value(row))));
        }
        let array = &call.args[0].array;
        let found = pack(&match array.as_string_view_opt() {
            Some(texts) => map_keys(array, &call.types[0], |row, view| {
                if view as u32 as usize <= INLINE_BYTES {
                    self.keys.contains(&view)
                } else {
                    self.long_texts.contains(texts.value(row))
                }
            }),
            None => map_keys(array, &call.types[0], |_, key| self.keys.contains(&key)),
        });
        // A value that was not found might have equalled the NULL in the list.
        let undecided = self.has_null.then(|| NullBuffer::new(found.clone()));
        let nulls = NullBuffer::union(array.nulls(), undecided.as_ref());
        Ok(Arc::new(BooleanArray::new(found, nulls)))
    }

    fn contains_nested(&self, value: &Value) -> Value {
        // A NaN inside is found by its identity, but equals nothing.
        let found = self.nested.get(&identity(value));
        if found.is_some_and(|item| is_equal(item, value) == Some(true)) {
            return Value::Boolean(true);
        }
        let might_equal = |item| is_equal(item, value).is_none();
        let is_undecided = self.has_null
            || self.nested_with_null.iter().any(might_equal)
            || (has_null(value) && self.nested.iter().any(might_equal));
        if is_undecided { Value::Null } else { Value::Boolean(false) }
    }
}

/// Calls `f` with each row and a number that only equal values share.
fn map_keys<R>(array: &dyn Array, ty: &Type, f: impl Fn(usize, u128) -> R) -> Vec<R> {
    fn each<N: Copy, R>(
        values: &[N],
        key: impl Fn(N) -> u128,
        f: impl Fn(usize, u128) -> R,
    ) -> Vec<R> {
        values.iter().enumerate().map(|(row, value)| f(row, key(*value))).collect()
    }
    match ty {
        _ if ty.is_text() => each(array.as_string_view().views(), |view| view, f),
        Type::Decimal { .. } => each(&i128::read(array), |digits| digits as u128, f),
        // Adding zero turns -0.0 into 0.0.
        Type::Real | Type::Double => each(&f64::read(array), |x| (x + 0.0).to_bits().into(), f),
        _ => each(&i64::read(array), |value| value as u128, f),
    }
}

/// Whether its values have no number that stands for them.
fn is_looked_up_whole(ty: &Type) -> bool {
    ty.is_nested() || matches!(ty, Type::Varbinary | Type::Uuid | Type::Opaque(_))
}
