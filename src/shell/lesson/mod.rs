//! Lessons: SQL scripts whose comments are prose, replayed step by step.

mod library;
mod player;
mod prediction;
mod prose;

pub use library::{list_lessons, load_lesson};
pub use player::Player;
pub use prose::Language;
