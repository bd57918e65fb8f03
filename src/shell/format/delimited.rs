//! CSV and TSV, the formats for programs. NULL is an empty field.

use std::io::{self, Write};

use csv::{QuoteStyle, WriterBuilder};

#[derive(Clone, Copy)]
pub enum Delimited {
    Csv,
    UnquotedCsv,
    Tsv,
}

const TSV_ESCAPES: [(char, &str); 7] = [
    ('\\', "\\\\"),
    ('\0', "\\0"),
    ('\u{8}', "\\b"),
    ('\u{c}', "\\f"),
    ('\n', "\\n"),
    ('\r', "\\r"),
    ('\t', "\\t"),
];

impl Delimited {
    pub fn write(
        self,
        records: impl Iterator<Item = impl Iterator<Item = String>>,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        match self {
            Self::Csv => write_quoted(records, out),
            Self::UnquotedCsv => write_bare(records, ',', &[('"', "\"\"")], out),
            Self::Tsv => write_bare(records, '\t', &TSV_ESCAPES, out),
        }
    }
}

fn write_quoted(
    records: impl Iterator<Item = impl Iterator<Item = String>>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut writer = WriterBuilder::new().quote_style(QuoteStyle::Always).from_writer(out);
    for record in records {
        // A closed pipe must still be known for one.
        writer.write_record(record).map_err(|error| match error.kind() {
            csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
            _ => error.into(),
        })?;
    }
    writer.flush()
}

/// The csv crate would quote a record whose only field is empty, which the Trino CLI does not.
fn write_bare(
    records: impl Iterator<Item = impl Iterator<Item = String>>,
    separator: char,
    escapes: &[(char, &str)],
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut line = String::new();
    for record in records {
        line.clear();
        for (index, field) in record.enumerate() {
            line.extend((index > 0).then_some(separator));
            for c in field.chars() {
                let may_be_special = c <= '"' || c == '\\';
                match escapes.iter().find(|(special, _)| may_be_special && *special == c) {
                    Some((_, escaped)) => line.push_str(escaped),
                    None => line.push(c),
                }
            }
        }
        line.push('\n');
        out.write_all(line.as_bytes())?;
    }
    Ok(())
}
