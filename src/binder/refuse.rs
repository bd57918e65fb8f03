//! The two ways to turn down a clause that `sqlparser` has read.

use std::fmt::Display;

use crate::error::{Error, ErrorKind, Result};

/// For what Trino's grammar lacks.
pub(super) fn foreign(what: impl Display) -> Error {
    ErrorKind::SyntaxError.because(format!("Trino's SQL has no {what}"))
}

/// For what Trino has and joinlab does not.
pub(super) fn unsupported(what: impl Display) -> Error {
    ErrorKind::NotSupported.because(format!("{what} is not supported"))
}

/// Refuses the first of these foreign clauses that is present.
pub(super) fn refuse_foreign<const N: usize>(clauses: [(bool, &str); N]) -> Result<()> {
    match clauses.into_iter().find(|(present, _)| *present) {
        Some((_, name)) => Err(foreign(name)),
        None => Ok(()),
    }
}
