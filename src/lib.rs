//! A SQL shell that plans joins as Trino does and runs them on a simulated cluster.
//!
//! The library is a [`Session`] that takes the shell's statements, their [`Output`], and an
//! [`Error`] with Trino's name. A session can also [stream](Session::stream) Arrow record batches,
//! be [cancelled](Session::canceller) and [limited in memory](Session::set_memory_limit), and a run
//! has its [`Figures`].
//!
//! With `default-features = false` the crate is the engine alone, without the shell and the Trino
//! client. It then compiles for `wasm32-unknown-unknown` too, where a [`Host`] gives it a clock.
//!
//! ```
//! let mut session = joinlab::Session::with_scale(0.01)?;
//! let join = "SELECT o.orderkey, c.name FROM orders o JOIN customer c ON o.custkey = c.custkey";
//! let explain = format!("EXPLAIN {join}");
//! assert!(session.execute(&explain)?.to_string().contains("PARTITIONED"));
//!
//! session.execute("ANALYZE orders WITH (columns = ARRAY['orderkey', 'custkey'])")?;
//! session.execute("ANALYZE customer WITH (columns = ARRAY['custkey', 'name'])")?;
//! assert!(session.execute(&explain)?.to_string().contains("REPLICATED"));
//! assert_eq!(session.execute(join)?.row_count(), 15_000);
//! # Ok::<(), joinlab::Error>(())
//! ```
//!
//! # That join, stage by stage
//!
//! 1. `sql` reads the text, and `session` sees that it is a query.
//! 2. `binder` finds both tables in the `catalog`, each with a handle from its `connector`. It gives
//!    every column a typed symbol, and returns a `plan`: two scans under a join, as they were written.
//! 3. `optimizer` turns the condition into a key pair and drops the unused columns. From `cost` it
//!    learns that orders is over five times the size of customer, so customer becomes the build
//!    side, under a broadcast exchange. The join keeps the record of why.
//! 4. `stages` cuts the plan at that exchange into two stages.
//! 5. `cluster` runs customer's stage to its end and charges each worker for the table that
//!    `operators` builds from it. Each worker then streams its share of orders past that table.
//! 6. `shell` prints the batches as they arrive. For an EXPLAIN, `explain` prints the stages, the
//!    record or the run's measurements instead.
//!
//! `docs/architecture.md` takes the same way at more length, and has a glossary.

mod backend;
mod batch;
mod binder;
mod catalog;
mod cluster;
mod connector;
mod control;
mod cost;
mod error;
mod explain;
mod findings;
mod forecast;
mod format;
#[doc(hidden)]
pub mod frontend;
mod functions;
mod host;
mod layout;
mod lesson;
#[cfg(feature = "load")]
mod load;
mod operators;
mod optimizer;
mod plan;
mod printed;
mod profile;
mod properties;
mod report;
mod session;
mod simd;
mod speech;
mod sql;
mod stages;
mod units;

pub use arrow;
pub use backend::Figures;
pub use error::Error;
pub use host::Host;
pub use session::{Canceller, Output, Session};

// The front ends name the engine as any other crate would. `tests/front_ends.rs` compiles them as
// one, and runs their unit tests.
#[cfg(all(feature = "shell", not(test)))]
extern crate self as joinlab;
#[cfg(all(feature = "shell", not(test)))]
mod remote;
#[cfg(all(feature = "shell", not(test)))]
mod shell;

#[cfg(all(feature = "shell", not(test)))]
#[doc(hidden)]
pub use shell::{note_refused_allocation, run_shell};
