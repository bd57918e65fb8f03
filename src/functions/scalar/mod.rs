//! Scalar functions, by subject.

mod arrays;
mod date_pattern;
mod date_text;
mod datetime;
mod format;
mod like;
mod math;
mod regexp;
mod special;
mod strings;

pub use arrays::{ARRAY, SUBSCRIPT};
pub use format::FORMAT;
pub use like::LIKE;
pub use regexp::takes_regular_expression;
pub use special::{FAIL, FIELD, FIT, FRAME_OFFSET, MULTIPLE_ROWS, MULTIPLE_ROWS_MESSAGE, ROW};

use super::registry::Registry;

pub fn register(registry: &mut Registry) {
    arrays::register(registry);
    date_text::register(registry);
    datetime::register(registry);
    format::register(registry);
    like::register(registry);
    math::register(registry);
    regexp::register(registry);
    special::register(registry);
    strings::register(registry);
}
