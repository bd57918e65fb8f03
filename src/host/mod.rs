//! What the engine takes from the computer that it runs on: a clock, files and threads.
//!
//! Only `native` asks the operating system for them. Everything else asks a [`Host`], so the engine
//! also runs where there is no such system, as in a browser.

#[cfg(not(target_family = "wasm"))]
mod native;
mod threads;

use std::io;
use std::time::{Duration, SystemTime};

#[cfg(not(target_family = "wasm"))]
pub use native::NativeHost;
pub use threads::ThreadPools;

/// A session's clock, files and threads. Only the clock is required.
///
/// ```
/// use std::time::{Duration, SystemTime};
///
/// /// Has no files and no threads, and a clock that stands still.
/// struct Sealed;
///
/// impl joinlab::Host for Sealed {
///     fn now(&self) -> SystemTime {
///         SystemTime::UNIX_EPOCH + Duration::from_secs(86_400)
///     }
///
///     fn elapsed(&self) -> Duration {
///         Duration::ZERO
///     }
/// }
///
/// let mut session = joinlab::Session::with_host(0.01, Sealed)?;
/// let today = session.execute("SELECT current_date")?;
/// assert_eq!(today.rows().next(), Some(vec![Some("1970-01-02".to_owned())]));
/// assert!(session.execute("IMPORT TABLE t FROM 'saved.txt'").is_err());
/// # Ok::<(), joinlab::Error>(())
/// ```
pub trait Host: Send + Sync + 'static {
    /// The date and time, for `now()` and `current_date`.
    fn now(&self) -> SystemTime;

    /// The time since any fixed moment, for measuring how long work takes. It never decreases.
    fn elapsed(&self) -> Duration;

    /// The contents of a file that a statement names.
    ///
    /// # Errors
    ///
    /// The statement fails with the error's text. By default there are no files.
    fn read_file(&self, _path: &str) -> io::Result<Vec<u8>> {
        Err(io::Error::new(io::ErrorKind::Unsupported, "this session has no access to files"))
    }

    /// The file of this name or all the files under this folder, each with its size, for LOAD TABLE.
    ///
    /// # Errors
    ///
    /// The statement fails with the error's text. By default a path is one file, as
    /// [`Self::read_file`] gives it.
    fn list_files(&self, path: &str) -> io::Result<Vec<(String, u64)>> {
        Ok(vec![(path.to_owned(), self.read_file(path)?.len() as u64)])
    }

    /// Some bytes of a file that [`Self::list_files`] has named: fewer, only if the file ends.
    ///
    /// # Errors
    ///
    /// The statement fails with the error's text.
    fn read_part(&self, path: &str, start: u64, length: usize) -> io::Result<Vec<u8>> {
        Ok(self.read_file(path)?.into_iter().skip(start as usize).take(length).collect())
    }

    /// The most threads that one statement should use.
    ///
    /// With none, statements run on the caller's thread, which needs a stack of 8MB, and one that
    /// nests too deep for such a stack is refused.
    fn threads(&self) -> usize {
        0
    }

    /// Starts a thread with a stack of this size.
    ///
    /// # Errors
    ///
    /// The statement makes do with the threads that were started before.
    fn spawn(&self, _stack_bytes: usize, _work: Box<dyn FnOnce() + Send>) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    /// The most memory that the process may reserve, used or not, if it has such a limit, as under
    /// `ulimit -v`. The threads' stacks then take no more than an eighth of it.
    fn address_space(&self) -> Option<u64> {
        None
    }

    /// Is told, for every batch, how many of the rows that a statement has announced are done.
    fn progress(&self, _done: u64, _announced: u64) {}

    /// The real memory in use, which a memory limit is checked against. With a limit set, it is
    /// asked for every batch of rows.
    fn memory_bytes(&self) -> u64 {
        0
    }
}

/// For work that needs nothing of the computer, such as folding a constant.
pub struct NoHost;

impl Host for NoHost {
    fn now(&self) -> SystemTime {
        SystemTime::UNIX_EPOCH
    }

    fn elapsed(&self) -> Duration {
        Duration::ZERO
    }
}
