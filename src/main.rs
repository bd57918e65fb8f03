//! The `joinlab` binary.

use std::alloc::{GlobalAlloc, Layout};
use std::cell::Cell;
use std::process::ExitCode;
use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};

use mimalloc::MiMalloc;

/// Counts live bytes for the host memory guard. Resident size would not do: it stays high after a
/// failed query, and would fail the next.
struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

static LIVE_BYTES: AtomicIsize = AtomicIsize::new(0);

/// A thread reports in steps of this size. Touching the shared counter for every allocation took
/// a fifth of the time of a join on 1000 workers.
const STEP_BYTES: usize = 1 << 20;

fn count(bytes: isize) {
    thread_local!(static UNREPORTED: Cell<isize> = const { Cell::new(0) });
    let mut unreported = UNREPORTED.get() + bytes;
    if unreported.unsigned_abs() >= STEP_BYTES {
        LIVE_BYTES.fetch_add(std::mem::take(&mut unreported), Relaxed);
    }
    UNREPORTED.set(unreported);
}

/// An allocation that the system refused takes nothing, and will never be freed.
fn counted(pointer: *mut u8, bytes: isize) -> *mut u8 {
    if !pointer.is_null() {
        count(bytes);
    }
    pointer
}

// SAFETY: every call goes to `MiMalloc` with the caller's own arguments, and `count` neither
// allocates nor unwinds.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        counted(unsafe { MiMalloc.alloc(layout) }, layout.size() as isize)
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        counted(unsafe { MiMalloc.alloc_zeroed(layout) }, layout.size() as isize)
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        let growth = size as isize - layout.size() as isize;
        counted(unsafe { MiMalloc.realloc(pointer, layout, size) }, growth)
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        count(-(layout.size() as isize));
        unsafe { MiMalloc.dealloc(pointer, layout) }
    }
}

fn main() -> ExitCode {
    joinlab::run_shell(|| LIVE_BYTES.load(Relaxed).max(0) as usize)
}
