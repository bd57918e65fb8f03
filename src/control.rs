//! The handle on a running statement: cancelling, progress and the host memory guard.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use crate::error::{ErrorKind, Result};
use crate::units::format_bytes;

/// Fails a statement before the host runs out of real memory.
#[derive(Clone, Copy)]
pub struct HostGuard {
    pub limit: u64,
    /// The bytes that the process has allocated.
    pub allocated: fn() -> usize,
}

/// Shared by the statement's threads and whoever watches it.
#[derive(Default)]
pub struct Control {
    guard: Option<HostGuard>,
    cancelled: AtomicBool,
    work_done: AtomicU64,
    work_total: AtomicU64,
}

impl Control {
    pub fn guarded(guard: HostGuard) -> Self {
        Self { guard: Some(guard), ..Self::default() }
    }

    /// Readies the handle for the next statement.
    pub fn reset(&self) {
        self.cancelled.store(false, Relaxed);
        self.set_progress(0, 0);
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
        match self.guard {
            Some(HostGuard { limit, allocated })
                if (allocated() as u64).saturating_add(bytes) > limit =>
            {
                Err(ErrorKind::ExceededHostMemoryLimit.because(format!(
                    "Query needs more than {} of this computer's real memory. That is the \
                     --max-memory limit, not one of the simulated cluster's",
                    format_bytes(limit as f64)
                )))
            }
            _ => Ok(()),
        }
    }

    /// Announces rows that are going to be read or generated.
    pub fn expect_work(&self, rows: u64) {
        self.work_total.fetch_add(rows, Relaxed);
    }

    pub fn finish_work(&self, rows: u64) {
        self.work_done.fetch_add(rows, Relaxed);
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
