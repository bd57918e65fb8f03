//! The formats for programs, which write each row by itself: CSV, TSV and JSON.

use std::io::{self, Write};

use crate::batch::Batch;
use crate::plan::{Column, Type, Value};

#[derive(Clone, Copy)]
pub enum Delimited {
    Csv,
    UnquotedCsv,
    Tsv,
}

impl Delimited {
    pub fn write_rows(
        self,
        columns: &[Column],
        batch: &Batch,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        (0..batch.rows).try_for_each(|row| {
            let fields = columns.iter().zip(&batch.columns).map(|(column, array)| {
                match Value::from_array(array, row) {
                    Value::Null => String::new(),
                    value => value.to_text(&column.ty),
                }
            });
            self.write_record(fields, out)
        })
    }

    pub fn write_record(
        self,
        fields: impl Iterator<Item = impl AsRef<str>>,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let (separator, quote) = match self {
            Self::Csv => (",", "\""),
            Self::UnquotedCsv => (",", ""),
            Self::Tsv => ("\t", ""),
        };
        let mut line = String::with_capacity(256);
        for (index, field) in fields.enumerate() {
            line.extend([if index == 0 { "" } else { separator }, quote]);
            for c in field.as_ref().chars() {
                match self.escape(c) {
                    Some(escaped) => line.push_str(escaped),
                    None => line.push(c),
                }
            }
            line.push_str(quote);
        }
        line.push('\n');
        out.write_all(line.as_bytes())
    }

    fn escape(self, c: char) -> Option<&'static str> {
        match (self, c) {
            (Self::Csv | Self::UnquotedCsv, '"') => Some("\"\""),
            (Self::Tsv, '\0') => Some("\\0"),
            (Self::Tsv, '\u{8}') => Some("\\b"),
            (Self::Tsv, '\u{c}') => Some("\\f"),
            (Self::Tsv, '\n') => Some("\\n"),
            (Self::Tsv, '\r') => Some("\\r"),
            (Self::Tsv, '\t') => Some("\\t"),
            (Self::Tsv, '\\') => Some("\\\\"),
            _ => None,
        }
    }
}

/// An object a line. It is put together here because two columns may share a name, and because
/// a double keeps its Java spelling.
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
