//! A result as text, in the two forms that both the library and the shell print.

mod json;
mod table;

pub use json::{write_json, write_row_count};
pub use table::{aligned_table, disarm, pad, widest};
