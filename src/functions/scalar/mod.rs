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
pub use like::LIKE;
pub use special::{FAIL, FIELD, FIT, FRAME_OFFSET, MULTIPLE_ROWS, ROW};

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
