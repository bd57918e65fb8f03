//! What DIAGNOSE is given to read.

use super::decode_file;
use crate::error::{ErrorKind, Result};
use crate::host::Host;

pub enum Diagnosed {
    /// A file's name. With a real server, it may be a query's id.
    File(String),
    /// An error that was pasted in place of a statement.
    Text(String),
}

impl Diagnosed {
    /// The subject of a statement that holds a bare query id, which is no token of SQL: the Trino
    /// CLI's `Query ID failed: ...`, or `DIAGNOSE ID`.
    pub(super) fn with_bare_id(statement: &str) -> Option<Self> {
        match statement.split_whitespace().take(3).collect::<Vec<_>>()[..] {
            ["Query", _, "failed:"] => Some(Self::Text(statement.to_owned())),
            [word, id] if word.eq_ignore_ascii_case("DIAGNOSE") && is_query_id(id) => {
                Some(Self::File(id.to_owned()))
            }
            _ => None,
        }
    }

    pub fn read(self, host: &dyn Host) -> Result<String> {
        match self {
            Self::Text(text) => Ok(text),
            Self::File(name) => decode_file(&name, host.read_file(&name)).map_err(|mut message| {
                if is_query_id(&name) {
                    message += ". To diagnose a query by its id, connect with --server";
                }
                ErrorKind::GenericUserError.because(message)
            }),
        }
    }
}

/// Such as `20240501_101500_00042_abcde`.
pub fn is_query_id(text: &str) -> bool {
    let is_number = |part: &str| !part.is_empty() && part.bytes().all(|it| it.is_ascii_digit());
    matches!(text.split('_').collect::<Vec<_>>()[..], [day, time, count, coordinator]
        if day.len() == 8
            && [day, time, count].into_iter().all(is_number)
            && coordinator.bytes().all(|it| it.is_ascii_alphanumeric()))
}
