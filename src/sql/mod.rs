//! Text to statements.

mod parser;

pub use parser::*;
