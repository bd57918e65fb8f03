//! Text to statements.

mod changes;
mod cursor;
mod definitions;
mod depth;
mod diagnosed;
mod encoding;
mod grammar;
mod lexeme;
mod parser;
mod relations;
mod routine;
mod script;
mod statement;
mod walk;

pub use depth::depth_of;
pub use diagnosed::{Diagnosed, is_query_id};
pub use encoding::{Decoder, decode_file};
pub use grammar::parse_statement;
pub use lexeme::{Lexeme, leading_words, lexemes};
pub use parser::*;
pub use relations::relations_in;
pub use script::{ScriptStep, Splitter, directive, terminated};
pub use statement::*;
pub use walk::any_expression;
