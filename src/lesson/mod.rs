//! Lessons: SQL scripts whose comments are prose, questions and tasks.
//!
//! This is what the shell and the browser page share. Each of them plays a lesson in its own way.

mod guard;
mod library;
mod prediction;
mod prose;
mod role;
mod script;
mod task;
mod work;

pub use guard::{guarded_figures, guards_of};
pub use library::LESSONS;
pub use prediction::{Prediction, Question};
pub use prose::{paragraphs, wrap};
pub use role::{Asker, Role};
pub use script::{Lesson, Step, excerpt, is_task};
pub use task::{Marker, Task};
pub use work::Work;
