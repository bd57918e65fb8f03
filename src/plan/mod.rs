//! Plans, expressions, symbols, types and values: data only.

mod aggregate;
mod build;
mod decision;
mod domain;
mod exchange;
mod expr;
mod join;
mod naming;
mod node;
mod operator;
mod statistics;
mod subquery;
mod symbol;
mod table;
mod types;
mod value;
mod value_text;
mod visit;
mod window;

pub use aggregate::*;
pub use build::*;
pub use decision::*;
pub use domain::*;
pub use exchange::*;
pub use expr::*;
pub use join::*;
pub use naming::*;
pub use node::*;
pub use operator::*;
pub use statistics::*;
pub use subquery::*;
pub use symbol::*;
pub use table::*;
pub use types::*;
pub use value::*;
pub use window::*;
