//! Plans, expressions, symbols, types and values: data only.

mod decision;
mod expr;
mod node;
mod operator;
mod symbol;
mod types;
mod value;
mod visit;
mod value_text;

pub use decision::*;
pub use expr::*;
pub use node::*;
pub use operator::*;
pub use symbol::*;
pub use types::*;
pub use value::*;
