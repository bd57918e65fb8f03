//! Plans, expressions, symbols, types and values: data only.

mod decision;
mod expr;
mod node;
mod operator;
mod symbol;
mod types;
mod value;
mod value_text;
mod visit;

pub use decision::*;
pub use expr::*;
pub use node::*;
pub use operator::*;
pub use symbol::*;
pub use types::*;
pub use value::*;
