//! Plans, expressions, symbols, types and values: data only.

mod decision;
mod exchange;
mod expr;
mod node;
mod operator;
mod statistics;
mod symbol;
mod table;
mod types;
mod value;
mod value_text;
mod visit;

pub use decision::*;
pub use exchange::*;
pub use expr::*;
pub use node::*;
pub use operator::*;
pub use statistics::*;
pub use symbol::*;
pub use table::*;
pub use types::*;
pub use value::*;
