//! Forms with a syntax of their own, and the checks that the binder puts into plans.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, StructArray};

use crate::error::{ErrorKind, Result};
use crate::functions::TRINO_VERSION;
use crate::functions::call::{KernelCall, gather};
use crate::functions::registry::Registry;
use crate::functions::shape::Shape::{Any, Derived, Exactly, Shared, Text};
use crate::functions::shape::{BIGINT, BOOLEAN, DOUBLE, INTEGER, VARCHAR};
use crate::plan::{Type, Value};

/// `ROW(...)` and `(a, b)`.
pub const ROW: &str = "$row";
/// `$field(row, position)`, counted from 0. The call's type is the field's.
pub const FIELD: &str = "$field";
/// `$fit(text)`: the text, for a column of the call's type. Only spaces may be cut off.
pub const FIT: &str = "$fit";
/// `$multiple_rows()`: a boolean that fails with SUBQUERY_MULTIPLE_ROWS on any row that reaches it.
pub const MULTIPLE_ROWS: &str = "$multiple_rows";
pub const MULTIPLE_ROWS_MESSAGE: &str = "Scalar sub-query has returned multiple rows";
/// `$fail(message)`: a boolean that fails with NOT_SUPPORTED on any row that reaches it.
pub const FAIL: &str = "$fail";
/// `$frame_offset(x)`: true, but fails with INVALID_WINDOW_FRAME if x is null or negative.
pub const FRAME_OFFSET: &str = "$frame_offset";
/// `$sample(share)`: true for this share of the rows, at random. It stands for TABLESAMPLE SYSTEM.
pub const SAMPLE: &str = "$sample";

pub fn register(registry: &mut Registry) {
    registry
        .define(&["coalesce"], "The first argument that is not NULL")
        .syntax(&[Shared, Shared], Shared)
        .variadic();
    registry
        .define(&["nullif"], "NULL if the arguments are equal, otherwise the first")
        .syntax(&[Shared, Shared], Shared);
    registry
        .define(&["if"], "The second argument if the first is true, otherwise the third")
        .syntax(&[BOOLEAN, Shared, Shared], Shared)
        .optional(1);
    registry.define(&["try"], "The argument, or NULL where computing it fails").syntax(&[Any], Any);
    registry
        .define(&["try_cast"], "TRY_CAST(x AS type): a cast that gives NULL where it fails")
        .syntax(&[Any], Derived("type", |args| args[0].clone()));
    registry.define(&["typeof"], "The name of the argument's type").syntax(&[Any], VARCHAR);
    registry.define(&["current_catalog"], "The session's catalog").syntax(&[], VARCHAR);
    registry.define(&["current_schema"], "The session's schema").syntax(&[], VARCHAR);
    registry.define(&["version"], "The release of Trino that joinlab plans as").scalar(
        &[],
        VARCHAR,
        |call| call.values(&mut |_| Ok(Value::Text(TRINO_VERSION.into()))),
    );
    registry.define(&["fail"], "Fails with a message").scalar(
        &[Text],
        Exactly(Type::Unknown),
        |call| {
            call.values(&mut |row| Err(ErrorKind::GenericUserError.because(call.text(0).at(row))))
        },
    );
    registry
        .define(&["extract"], "EXTRACT(field FROM x): a field of a date, timestamp or interval")
        .syntax(&[Any], BIGINT);
    registry
        .define(&["position"], "POSITION(a IN b): where a first occurs in b, or 0")
        .syntax(&[Text, Text], BIGINT);
    registry
        .define(&["grouping"], "A bit for each argument, set if the grouping set leaves it out")
        .syntax(&[Any], INTEGER)
        .variadic();

    registry
        .define(&[ROW], "")
        .scalar(&[Any], Derived("row", |args| Type::Row(args.into())), row)
        .variadic()
        .accepting_nulls()
        .never_fails();
    registry.define(&[FIELD], "").scalar(&[Any, BIGINT], Any, field).nullable();
    registry
        .define(&[SAMPLE], "")
        .scalar(&[DOUBLE], BOOLEAN, |call| {
            let shares = call.read::<f64>(0);
            call.numbers(|row| Ok(fastrand::f64() < shares.at(row)))
        })
        .nondeterministic()
        .never_fails();
    registry.define(&[FIT], "").scalar(&[Text], Text, fit);
    registry.define(&[FRAME_OFFSET], "").scalar(&[Any], BOOLEAN, frame_offset).accepting_nulls();
    registry.define(&[MULTIPLE_ROWS], "").scalar(&[], BOOLEAN, |_| {
        Err(ErrorKind::SubqueryMultipleRows.because(MULTIPLE_ROWS_MESSAGE))
    });
    registry
        .define(&[FAIL], "")
        .scalar(&[Text], BOOLEAN, |call| Err(ErrorKind::NotSupported.because(call.text(0).at(0))))
        .accepting_nulls();
}

fn row(call: &KernelCall) -> Result<ArrayRef> {
    let fields = call.args.iter().map(|arg| arg.clone().into_column(call.rows, call.control));
    let fields = fields.collect::<Result<_>>()?;
    Ok(Arc::new(StructArray::try_new(Type::arrow_fields(call.types), fields, None)?))
}

fn field(call: &KernelCall) -> Result<ArrayRef> {
    let rows = call.args[0].array.as_struct();
    let field = rows.column(call.read::<i64>(1).at(0) as usize);
    gather(field, (0..call.rows).map(|row| rows.is_valid(row).then_some(row)), call.control)
}

fn fit(call: &KernelCall) -> Result<ArrayRef> {
    let length = if let Type::Varchar(Some(length)) = call.result { *length } else { u32::MAX };
    call.substrings(|_, text| {
        let end = text.char_indices().nth(length as usize).map_or(text.len(), |(end, _)| end);
        if text[end..].bytes().any(|byte| byte != b' ') {
            return Err(ErrorKind::InvalidCastArgument.because(format!(
                "Cannot truncate non-space characters when casting from {} to {} on INSERT",
                call.types[0], call.result
            )));
        }
        Ok(Some(&text[..end]))
    })
}

fn frame_offset(call: &KernelCall) -> Result<ArrayRef> {
    let is_valid = |offset: Value| offset.position(&call.types[0]).is_some_and(|size| size >= 0.0);
    if !(0..call.rows).all(|row| is_valid(call.args[0].value(row))) {
        let message = "Window frame offset value must not be negative or null";
        return Err(ErrorKind::InvalidWindowFrame.because(message));
    }
    Ok(Arc::new(arrow::array::BooleanArray::from(vec![true; call.rows])))
}
