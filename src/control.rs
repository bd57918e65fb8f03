//! The handle on a running statement: its host, cancelling, progress and the guard on real memory.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use chrono::{DateTime, Utc};

use crate::error::{ErrorKind, Result};
use crate::host::{Host, NoHost, ThreadPools};
use crate::speech::Reader;
use crate::units::format_bytes;

const UNLIMITED: u64 = u64::MAX;

/// Fails a statement before the process runs out of real memory.
#[derive(Clone, Copy)]
pub struct HostGuard {
    pub limit: u64,
    /// The bytes that the process has allocated.
    pub allocated: fn() -> usize,
}

/// Shared by the statement's threads and whoever watches it.
pub struct Control {
    threads: Arc<ThreadPools>,
    guard: Option<(HostGuard, &'static str)>,
    /// What one statement may add to the host's memory in use, and what that was when it began.
    statement_limit: AtomicU64,
    memory_at_start: AtomicU64,
    cancelled: AtomicBool,
    work_done: AtomicU64,
    work_total: AtomicU64,
    notices: Mutex<Vec<String>>,
}

/// For work that needs nothing of the computer.
impl Default for Control {
    fn default() -> Self {
        Self::new(NoHost)
    }
}

impl Control {
    pub fn new(host: impl Host) -> Self {
        Self::sharing(Arc::new(ThreadPools::new(host)))
    }

    /// On the operating system. All such handles share their idle threads.
    #[cfg(not(target_family = "wasm"))]
    pub fn native() -> Self {
        static THREADS: std::sync::OnceLock<Arc<ThreadPools>> = std::sync::OnceLock::new();
        let start = || Arc::new(ThreadPools::new(crate::host::NativeHost::new()));
        Self::sharing(Arc::clone(THREADS.get_or_init(start)))
    }

    fn sharing(threads: Arc<ThreadPools>) -> Self {
        Self {
            threads,
            guard: None,
            statement_limit: AtomicU64::new(UNLIMITED),
            memory_at_start: AtomicU64::new(0),
            cancelled: AtomicBool::new(false),
            work_done: AtomicU64::new(0),
            work_total: AtomicU64::new(0),
            notices: Mutex::default(),
        }
    }

    /// `name` tells the user what has set the guard's limit.
    pub fn with_guard(self, guard: HostGuard, name: &'static str) -> Self {
        Self { guard: Some((guard, name)), ..self }
    }

    pub(crate) fn guarded(guard: HostGuard) -> Self {
        Self::default().with_guard(guard, "limit on one value")
    }

    pub(crate) fn set_statement_limit(&self, bytes: Option<u64>) {
        self.statement_limit.store(bytes.unwrap_or(UNLIMITED), Relaxed);
    }

    pub fn host(&self) -> &dyn Host {
        self.threads.host.as_ref()
    }

    pub(crate) fn now(&self) -> DateTime<Utc> {
        self.host().now().into()
    }

    /// The difference of two readings is the time that passed between them.
    pub(crate) fn clock(&self) -> Duration {
        self.host().elapsed()
    }

    /// Runs `work` on the host's threads, with room for a statement of this `sql::depth_of`.
    pub fn run<T: Send>(&self, depth: usize, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        let reader = Reader::current();
        self.threads.run(depth, || reader.attend(work))?
    }

    /// Readies the handle for the next statement.
    pub fn reset(&self) {
        self.cancelled.store(false, Relaxed);
        self.set_progress(0, 0);
        if self.statement_limit.load(Relaxed) != UNLIMITED {
            self.memory_at_start.store(self.host().memory_bytes(), Relaxed);
        }
    }

    /// Has the user told something after the statement, once however often it is planned.
    pub(crate) fn notice(&self, text: impl Into<String>) {
        let text = text.into();
        let mut notices = self.notices.lock().unwrap_or_else(PoisonError::into_inner);
        if !notices.contains(&text) {
            notices.push(text);
        }
    }

    pub(crate) fn take_notices(&self) -> Vec<String> {
        std::mem::take(&mut self.notices.lock().unwrap_or_else(PoisonError::into_inner))
    }

    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Relaxed)
    }

    /// Cheap enough to call for every batch.
    pub fn check(&self) -> Result<()> {
        self.check_room_for(0)
    }

    /// Like [`Self::check`], ahead of one large allocation.
    pub fn check_room_for(&self, bytes: u64) -> Result<()> {
        if self.is_cancelled() {
            return Err(ErrorKind::UserCanceled.because("Query aborted by user"));
        }
        let exceeded = |limit: u64, name: &str| {
            Err(ErrorKind::ExceededHostMemoryLimit.because(format!(
                "Query needs more than {} of this computer's real memory. That is the {name}, not \
                 one of the simulated cluster's",
                format_bytes(limit as f64)
            )))
        };
        if let Some((HostGuard { limit, allocated }, name)) = self.guard
            && (allocated() as u64).saturating_add(bytes) > limit
        {
            return exceeded(limit, name);
        }
        let limit = self.statement_limit.load(Relaxed);
        let added =
            || self.host().memory_bytes().saturating_sub(self.memory_at_start.load(Relaxed));
        if limit != UNLIMITED && added().saturating_add(bytes) > limit {
            return exceeded(limit, "session's memory limit");
        }
        Ok(())
    }

    /// Announces rows that are going to be read or generated.
    pub fn expect_work(&self, rows: u64) {
        self.work_total.fetch_add(rows, Relaxed);
    }

    pub fn finish_work(&self, rows: u64) {
        let done = self.work_done.fetch_add(rows, Relaxed) + rows;
        self.host().progress(done, self.work_total.load(Relaxed));
    }

    pub fn set_progress(&self, done: u64, total: u64) {
        self.work_done.store(done, Relaxed);
        self.work_total.store(total, Relaxed);
    }

    /// The work done, and the work announced.
    pub fn progress(&self) -> (u64, u64) {
        (self.work_done.load(Relaxed), self.work_total.load(Relaxed))
    }
}
