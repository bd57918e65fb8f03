//! How a program runs statements: collecting their rows or streaming them, and cancelling.

use std::any::Any;
use std::fmt;
use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;

use arrow::array::RecordBatch;

use super::{Output, Session};
use crate::backend::{Backend, Collected, Figures, Header, Sink};
use crate::batch::Batch;
use crate::control::Control;
use crate::error::{Error, Result};

impl Session {
    /// Runs one statement, written without a final `;`, and collects its result.
    ///
    /// # Errors
    ///
    /// A statement that fails leaves the session and its tables as they were.
    pub fn execute(&mut self, sql: &str) -> Result<Output, Error> {
        let mut result = Collected::default();
        self.control.reset();
        let status = self.run(sql, &mut result)?;
        Ok(Output { result, status, streamed_rows: 0 })
    }

    /// Runs one statement, and gives its rows to `on_batch` as they are produced.
    ///
    /// `on_batch` is called on one of the statement's threads, never with an empty batch. When it
    /// breaks, the statement stops and has not failed. The [`Output`] has everything but the rows.
    ///
    /// ```
    /// use std::ops::ControlFlow;
    ///
    /// use joinlab::arrow::{array::AsArray, datatypes::Int64Type};
    ///
    /// let mut session = joinlab::Session::new();
    /// let mut sum = 0;
    /// let output = session.stream("SELECT nationkey FROM nation", |batch| {
    ///     sum += batch.column(0).as_primitive::<Int64Type>().values().iter().sum::<i64>();
    ///     ControlFlow::Continue(())
    /// })?;
    /// assert_eq!((sum, output.row_count()), (300, 25));
    /// # Ok::<(), joinlab::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`Self::execute`]. A statement may fail after it has given some of its rows.
    pub fn stream(
        &mut self,
        sql: &str,
        mut on_batch: impl FnMut(RecordBatch) -> ControlFlow<()> + Send,
    ) -> Result<Output, Error> {
        self.stream_to(sql, &mut on_batch)
    }

    fn stream_to(&mut self, sql: &str, on_batch: OnBatch<'_>) -> Result<Output> {
        let mut stream = BatchStream { on_batch, rest: Collected::default(), rows: 0, panic: None };
        self.control.reset();
        let status = self.run(sql, &mut stream);
        if let Some(panic) = stream.panic {
            resume_unwind(panic);
        }
        Ok(Output { result: stream.rest, status: status?, streamed_rows: stream.rows })
    }

    /// A handle with which another thread can stop this session's statements.
    pub fn canceller(&self) -> Canceller {
        Canceller(Arc::clone(&self.control))
    }

    /// Limits the real memory that each statement may take, or with `None` lifts the limit.
    ///
    /// A statement fails with `EXCEEDED_HOST_MEMORY_LIMIT` when the process's resident size has
    /// grown by more than `bytes` since it began, or would with its next large allocation. What
    /// other threads of the program allocate meanwhile counts too. The rows that
    /// [`Self::execute`] collects count, and those that [`Self::stream`] has handed over and that
    /// were dropped do not. The simulated cluster's limits are session properties.
    pub fn set_memory_limit(&mut self, bytes: Option<u64>) {
        self.control.set_statement_limit(bytes);
    }
}

/// Stops a session's running statement, from any thread. See [`Session::canceller`].
#[derive(Clone)]
pub struct Canceller(Arc<Control>);

impl Canceller {
    /// Makes the statement that is running now fail with `USER_CANCELED`. If none is running, or
    /// it is too near its end to notice, nothing happens: later statements are not affected.
    pub fn cancel(&self) {
        self.0.cancel();
    }
}

impl fmt::Debug for Canceller {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Canceller").finish_non_exhaustive()
    }
}

type OnBatch<'a> = &'a mut (dyn FnMut(RecordBatch) -> ControlFlow<()> + Send);

struct BatchStream<'a> {
    on_batch: OnBatch<'a>,
    /// All of the result but its rows.
    rest: Collected,
    rows: u64,
    /// The caller's own panic, which must not be reported as a bug of the engine's.
    panic: Option<Box<dyn Any + Send>>,
}

impl Sink for BatchStream<'_> {
    fn begin(&mut self, header: Header) {
        self.rest.begin(header);
    }

    fn rows(&mut self, batch: Batch) -> Result<ControlFlow<()>> {
        if batch.rows == 0 {
            return Ok(ControlFlow::Continue(()));
        }
        self.rows += batch.rows as u64;
        let batch = self.rest.record_batch(&batch);
        Ok(catch_unwind(AssertUnwindSafe(|| (self.on_batch)(batch))).unwrap_or_else(|panic| {
            self.panic = Some(panic);
            ControlFlow::Break(())
        }))
    }

    fn notice(&mut self, text: &str) {
        self.rest.notice(text);
    }

    fn figures(&mut self, figures: Figures) {
        self.rest.figures(figures);
    }
}
