//! A result as JSON, an object a line.

use std::io::{self, Write};

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::backend::Status;
use crate::batch::Batch;
use crate::plan::{Column, Type, Value};

/// A statement that writes or analyzes rows has their count for a result.
pub fn write_row_count(status: Option<&Status>, out: &mut dyn Write) -> io::Result<()> {
    let rows = status.and_then(|status| status.rows);
    rows.map_or(Ok(()), |rows| writeln!(out, "{{\"rows\":{rows}}}"))
}

/// The objects are put together here because two columns may share a name, and because a double
/// keeps its Java spelling.
pub fn write_json(columns: &[Column], batch: &Batch, out: &mut dyn Write) -> io::Result<()> {
    let mut line = Vec::new();
    for row in 0..batch.rows {
        line.clear();
        line.push(b'{');
        for (index, (column, array)) in columns.iter().zip(&batch.columns).enumerate() {
            line.extend((index > 0).then_some(b','));
            serde_json::to_writer(&mut line, &column.name)?;
            line.push(b':');
            push_json(&Value::from_array(array, row), &column.ty, &mut line)?;
        }
        line.extend(b"}\n");
        out.write_all(&line)?;
    }
    Ok(())
}

fn push_json(value: &Value, ty: &Type, line: &mut Vec<u8>) -> io::Result<()> {
    match value {
        Value::Null => line.write_all(b"null"),
        Value::Boolean(value) => write!(line, "{value}"),
        Value::Integer(value) if ty.is_integer() => write!(line, "{value}"),
        Value::Float(number) if number.is_finite() => line.write_all(value.to_text(ty).as_bytes()),
        Value::Bytes(bytes) if *ty == Type::Varbinary => {
            write!(line, "\"{}\"", BASE64_STANDARD.encode(bytes))
        }
        Value::List(entries) if let Type::Map(_) = ty => {
            line.push(b'{');
            for (index, entry) in entries.iter().filter_map(Value::as_list).enumerate() {
                line.extend((index > 0).then_some(b','));
                let key = match &entry[0] {
                    Value::Bytes(bytes) if ty.parts()[0] == Type::Varbinary => {
                        BASE64_STANDARD.encode(bytes)
                    }
                    key => key.to_text(&ty.parts()[0]),
                };
                serde_json::to_writer(&mut *line, &key)?;
                line.push(b':');
                push_json(&entry[1], &ty.parts()[1], line)?;
            }
            line.write_all(b"}")
        }
        Value::List(items) => {
            line.push(b'[');
            for (index, item) in items.iter().enumerate() {
                line.extend((index > 0).then_some(b','));
                let item_type = match ty {
                    Type::Row(fields) => &fields[index],
                    Type::Array(element) => element,
                    other => other,
                };
                push_json(item, item_type, line)?;
            }
            line.write_all(b"]")
        }
        _ => Ok(serde_json::to_writer(line, &value.to_text(ty))?),
    }
}
