//! Lessons at a terminal: finding them, playing them, and marking a class's answers.

mod check;
mod library;
mod player;
mod task;

pub use check::check;
pub use library::{list_lessons, load_lesson};
pub use player::Player;
