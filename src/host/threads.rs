//! The threads that a statement runs on, and the size of their stacks.
//!
//! A statement has a rayon pool to itself and runs wholly inside it, so every parallel iterator in
//! the engine uses the host's threads without naming them. The parser, the binder, the optimizer
//! and the operators recurse as deep as the statement nests, so the stacks are sized for that.

use std::sync::{Mutex, MutexGuard, PoisonError, mpsc};

use rayon::{ThreadBuilder, ThreadPool, ThreadPoolBuilder};

use super::Host;
use crate::error::{ErrorKind, Result};
use crate::units::format_bytes;

/// The stack of a statement that people write by hand.
const ORDINARY_STACK: usize = 8 << 20;

/// What a statement needs however flat it is.
const BASE_STACK: usize = 2 << 20;

/// For each unit of `sql::depth_of`: about twice the most that deeply nested statements were seen
/// to use. The parser's frames are the largest, since no build optimizes it.
const STACK_PER_DEPTH: usize = 8 << 10;

/// The address space that all of a statement's stacks may take, so a deep one gets fewer threads.
const ALL_STACKS: usize = 512 << 20;
/// The address space that the C library sets aside for each new thread, beside its stack.
const THREAD_HEAP: u64 = 64 << 20;
/// The most that the limits on a statement's text and on its plan let it need.
const LARGEST_STACK: usize = 1 << 30;

/// A host, and the threads that it has started.
pub struct ThreadPools {
    pub host: Box<dyn Host>,
    /// The pools that ordinary statements have left: as many as have ever run at once.
    idle: Mutex<Vec<ThreadPool>>,
}

impl ThreadPools {
    pub fn new(host: impl Host) -> Self {
        Self { host: Box::new(host), idle: Mutex::default() }
    }

    /// Runs `work` where a statement of this depth has room.
    pub fn run<T: Send>(&self, depth: usize, work: impl FnOnce() -> T + Send) -> Result<T> {
        let needed = depth.saturating_mul(STACK_PER_DEPTH).saturating_add(BASE_STACK);
        if needed > ORDINARY_STACK {
            let stack = needed.min(LARGEST_STACK);
            let pool = self.start(stack).ok_or_else(|| {
                ErrorKind::ExceededHostMemoryLimit.because(format!(
                    "The statement nests so deep that it needs a thread with a stack of {}, and \
                     this computer would not start one",
                    format_bytes(stack as f64)
                ))
            })?;
            return Ok(pool.install(work));
        }
        let idle = self.idle().pop();
        let Some(pool) = idle.or_else(|| self.start(ORDINARY_STACK)) else {
            return Ok(on_this_thread(work));
        };
        let outcome = pool.install(work);
        self.idle().push(pool);
        Ok(outcome)
    }

    fn idle(&self) -> MutexGuard<'_, Vec<ThreadPool>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A pool of as many threads as the host will start, or none. Rayon must be told their number
    /// first, so they are started ahead of it and wait to be given their part.
    fn start(&self, stack: usize) -> Option<ThreadPool> {
        let start_one = |_| {
            let (sender, receiver) = mpsc::channel();
            let work = move || receiver.recv().map_or((), ThreadBuilder::run);
            self.host.spawn(stack, Box::new(work)).ok().map(|()| sender)
        };
        let allowed = self.host.address_space().map_or(u64::MAX, |bytes| bytes / 4);
        let room_for = (allowed / (stack as u64 + THREAD_HEAP)).min((ALL_STACKS / stack) as u64);
        let wanted = self.host.threads().min(room_for as usize).max(1);
        let waiting: Vec<_> = (0..wanted).map_while(start_one).collect();
        if waiting.is_empty() {
            return None;
        }
        let hand_over = |part: ThreadBuilder| {
            waiting[part.index()].send(part).map_err(|_| std::io::ErrorKind::BrokenPipe.into())
        };
        ThreadPoolBuilder::new().num_threads(waiting.len()).spawn_handler(hand_over).build().ok()
    }
}

/// Outside a pool, a parallel iterator would start rayon's own threads, and panic if it could not.
/// So the caller's thread becomes a pool of one, which rayon cannot undo.
fn on_this_thread<T>(work: impl FnOnce() -> T) -> T {
    if rayon::current_thread_index().is_none() {
        std::mem::forget(ThreadPoolBuilder::new().num_threads(1).use_current_thread().build());
    }
    work()
}
