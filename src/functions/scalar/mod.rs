//! Scalar functions, by subject.

mod array_sets;
mod arrays;
mod binary;
mod bitwise;
mod date_pattern;
mod date_text;
mod datetime;
mod format;
mod json;
mod lambdas;
mod like;
mod maps;
mod math;
mod regexp;
mod special;
mod strings;
mod times;
mod trigonometry;
mod urls;
mod zones;

pub use arrays::{ARRAY, SUBSCRIPT};
pub use format::FORMAT;
pub use like::LIKE;
pub use special::{
    FAIL, FIELD, FIT, FRAME_OFFSET, MULTIPLE_ROWS, MULTIPLE_ROWS_MESSAGE, ROW, SAMPLE,
};

use super::registry::Registry;

pub fn register(registry: &mut Registry) {
    array_sets::register(registry);
    arrays::register(registry);
    bitwise::register(registry);
    date_text::register(registry);
    datetime::register(registry);
    format::register(registry);
    json::register(registry);
    like::register(registry);
    math::register(registry);
    regexp::register(registry);
    special::register(registry);
    strings::register(registry);
    trigonometry::register(registry);
    urls::register(registry);
    // These add overloads to some of the functions above.
    binary::register(registry);
    lambdas::register(registry);
    maps::register(registry);
    times::register(registry);
    zones::register(registry);
}
