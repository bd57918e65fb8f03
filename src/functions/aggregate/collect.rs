//! Aggregates that keep all their inputs.

use arrow::array::{Array, ArrayRef};
use itertools::Itertools;

use super::state::{AccumulatorState, GroupIds, StateTable, value_bytes};
use crate::error::{ErrorKind, Result};
use crate::functions::registry::{Registry, Signature};
use crate::functions::shape::Shape::{Shared, SharedArray, Text};
use crate::functions::shape::VARCHAR;
use crate::plan::{Type, Value};

/// Trino's limit on the result of `listagg`.
const MAX_LIST_BYTES: usize = 1 << 20;

pub fn register(registry: &mut Registry) {
    registry.define(&["array_agg"], "An array of the values, NULLs included").aggregate(
        &[Shared],
        SharedArray,
        |signature| StateTable::start(signature, |lists, ty| Ok(KeptValues::save(lists, ty))),
    );
    registry
        .define(
            &["listagg"],
            "LISTAGG(x, separator) WITHIN GROUP (ORDER BY ...): the strings, joined",
        )
        .aggregate(&[Text, Text], VARCHAR, |signature| StateTable::start(signature, join))
        .checked_by(|args| match args.first() {
            Some(ty) if !ty.is_varchar() => Err(ErrorKind::TypeMismatch
                .because(format!("Expected expression of varchar, but '{ty}' was found"))),
            _ => Ok(()),
        });
}

#[derive(Clone, Default)]
struct KeptValues {
    values: Vec<Value>,
    bytes: u64,
    separator: Option<Value>,
}

impl KeptValues {
    fn push(&mut self, value: Value) {
        self.bytes += value_bytes(&value);
        self.values.push(value);
    }
}

impl AccumulatorState for KeptValues {
    const BYTES: u64 = 8;

    fn update(table: &mut StateTable<Self>, groups: GroupIds, args: &[ArrayRef]) -> Result<()> {
        table.each_row(groups, None, |list, row| {
            if list.values.is_empty() {
                list.separator = args.get(1).map(|separators| Value::from_array(separators, row));
            }
            list.push(Value::from_array(&args[0], row));
            Ok(())
        })
    }

    fn combine(&mut self, later: &Self) -> Result<()> {
        self.values.extend_from_slice(&later.values);
        self.bytes += later.bytes;
        self.separator = self.separator.take().or_else(|| later.separator.clone());
        Ok(())
    }

    fn saved_type(signature: &Signature) -> Option<Type> {
        matches!(signature.result, Type::Array(_)).then(|| signature.result.clone())
    }

    fn save(lists: &[Self], ty: &Type) -> ArrayRef {
        let array = |list: &Self| match list.values.as_slice() {
            [] => Value::Null,
            values => Value::List(values.into()),
        };
        Value::to_array(&lists.iter().map(array).collect::<Vec<_>>(), ty)
    }

    fn load(saved: &ArrayRef) -> Vec<Self> {
        let list = |row| {
            let values = Value::from_array(saved, row).as_list().unwrap_or_default().to_vec();
            Self { bytes: values.iter().map(value_bytes).sum(), values, separator: None }
        };
        (0..saved.len()).map(list).collect()
    }

    fn heap_bytes(&self) -> u64 {
        self.bytes
    }
}

fn join(lists: &[KeptValues], ty: &Type) -> Result<ArrayRef> {
    let joined = lists.iter().map(|list| {
        let separator = list.separator.as_ref().and_then(Value::as_text).unwrap_or_default();
        let texts = || list.values.iter().filter_map(Value::as_text);
        match Itertools::intersperse(texts(), separator).map(str::len).sum1::<usize>() {
            None => Ok(Value::Null),
            Some(..=MAX_LIST_BYTES) => Ok(Value::Text(texts().join(separator).into())),
            Some(_) => Err(ErrorKind::ExceededFunctionMemoryLimit.because(format!(
                "Concatenated string has the length in bytes larger than the maximum output \
                 length {MAX_LIST_BYTES}"
            ))),
        }
    });
    Ok(Value::to_array(&joined.collect::<Result<Vec<_>>>()?, ty))
}
