//! The browser as the engine's host: its clock, the files that were dropped on the page, no threads.

use std::alloc::System;
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::io;
use std::time::{Duration, SystemTime};

use cap::Cap;
use joinlab::frontend::{Control, HostGuard};

#[global_allocator]
static ALLOCATOR: Cap<System> = Cap::new(System, usize::MAX);

thread_local! {
    pub static MEMORY_LIMIT: Cell<usize> = const { Cell::new(1 << 30) };
    /// When the request was first made, so that `now()` is the same if it is replayed.
    pub static NOW: Cell<Duration> = const { Cell::new(Duration::ZERO) };
    pub static FILES: RefCell<BTreeMap<String, Vec<u8>>> = const { RefCell::new(BTreeMap::new()) };
}

// SAFETY: the worker gives functions of these types, which touch none of the module's memory.
#[link(wasm_import_module = "host")]
unsafe extern "C" {
    safe fn milliseconds() -> f64;
    safe fn progress(done: f64, announced: f64);
}

struct Browser;

pub fn control() -> Control {
    let guard = HostGuard { limit: MEMORY_LIMIT.get() as u64, allocated: || ALLOCATOR.allocated() };
    Control::new(Browser).with_guard(guard, "most that this page may use")
}

fn with_file<T>(name: &str, read: impl FnOnce(&[u8]) -> T) -> io::Result<T> {
    let missing = || io::Error::new(io::ErrorKind::NotFound, "drop the file on the page first");
    FILES.with_borrow(|files| files.get(name).map(|bytes| read(bytes)).ok_or_else(missing))
}

impl joinlab::Host for Browser {
    fn now(&self) -> SystemTime {
        SystemTime::UNIX_EPOCH + NOW.get()
    }

    fn elapsed(&self) -> Duration {
        Duration::from_secs_f64(milliseconds() / 1000.0)
    }

    fn read_file(&self, path: &str) -> io::Result<Vec<u8>> {
        with_file(path, <[u8]>::to_vec)
    }

    fn list_files(&self, path: &str) -> io::Result<Vec<(String, u64)>> {
        with_file(path, |bytes| vec![(path.to_owned(), bytes.len() as u64)])
    }

    fn read_part(&self, path: &str, start: u64, length: usize) -> io::Result<Vec<u8>> {
        with_file(path, |bytes| {
            let rest = bytes.get(start as usize..).unwrap_or_default();
            rest[..length.min(rest.len())].to_vec()
        })
    }

    fn progress(&self, done: u64, announced: u64) {
        progress(done as f64, announced as f64);
    }
}
