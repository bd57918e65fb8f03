//! All that joinlab's own front ends may use of the engine, beyond the library's public API.
//!
//! This is no promise to other programs: it changes with the shell and the Trino client.
//! `tests/front_ends.rs` compiles those two outside this crate, where nothing else is in reach.

// Running statements and taking their results.
pub use crate::backend::{Backend, Collected, Header, NamedFigures, Sink, Status};
pub use crate::batch::Batch;
pub use crate::control::{Control, HostGuard};
pub use crate::error::{ErrorKind, Position, Result};
pub use crate::session::SessionOptions;

// Values, and printing them.
pub use crate::format::{disarm, pad, widest, write_json, write_row_count};
pub use crate::functions::parse_value;
pub use crate::plan::{Column, Type, Value};
pub use crate::units::{count_workers, format_bytes, format_count, parse_bytes};

// Reading scripts, and completing what is typed.
pub use crate::properties::{Declaration, MAX_WORKERS};
pub use crate::sql::{
    Decoder, Lexeme, ScriptStep, Splitter, decode_file, directive, leading_words, lexemes,
};

// Prose, lessons and their tasks.
pub use crate::lesson::{
    Asker, LESSONS, Lesson, Marker, Prediction, Question, Role, Step, Task, Work, excerpt,
    guarded_figures, guards_of, is_task, paragraphs, wrap,
};
pub use crate::speech::{Language, Reader, filled, word};

// The live picture of the browser page.
pub use crate::report::{ReportedRun, before_and_after};
pub use crate::session::picture_of;

// COMPARE and EXPLAIN WHY for a real server.
pub use crate::catalog::Namespace;
pub use crate::functions::declare_functions;
pub use crate::plan::{TableName, quoted_name};
pub use crate::printed::{EXPORT_VERSION, STATISTICS_HEADER};
pub use crate::printed::{JsonPlan, PlannedJoin, parse_type, planned_joins, table_in};
pub use crate::session::{
    Measurement, Mirror, StatisticsQuestion, Variants, diagnose, diagnosis_report,
};
pub use crate::sql::{
    Diagnosed, ExplainForm, Query, Statement, Sweep, depth_of, is_query_id, parse_statement,
    relations_in,
};

/// The name of every function, once for each of its forms.
pub fn function_names() -> Vec<String> {
    crate::functions::listings().iter().map(|listing| listing.name.to_owned()).collect()
}
