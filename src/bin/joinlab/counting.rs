//! Counts live bytes for the host memory guard. Resident size would not do: it stays high after a
//! failed query, and would fail the next.

use std::alloc::{GlobalAlloc, Layout};
use std::cell::Cell;
use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};

use crate::recycling::Recycling;

pub struct Counting;

static LIVE_BYTES: AtomicIsize = AtomicIsize::new(0);

pub fn live_bytes() -> usize {
    LIVE_BYTES.load(Relaxed).max(0) as usize
}

/// A thread reports in steps of this size. Touching the shared counter for every allocation took
/// a fifth of the time of a join on 1000 workers.
const STEP_BYTES: usize = 1 << 20;

/// What a thread has allocated, less what it has freed, since it last reported.
struct Unreported(Cell<isize>);

/// Or else every thread that ends would leave the count a little further from the truth.
impl Drop for Unreported {
    fn drop(&mut self) {
        LIVE_BYTES.fetch_add(self.0.get(), Relaxed);
    }
}

fn count(bytes: isize) {
    thread_local!(static UNREPORTED: Unreported = const { Unreported(Cell::new(0)) });
    let due = UNREPORTED.try_with(|Unreported(unreported)| {
        unreported.set(unreported.get() + bytes);
        (unreported.get().unsigned_abs() >= STEP_BYTES).then(|| unreported.take())
    });
    if let Some(bytes) = due.unwrap_or(Some(bytes)) {
        LIVE_BYTES.fetch_add(bytes, Relaxed);
    }
}

/// An allocation that the system refused takes nothing, and will never be freed.
fn counted(pointer: *mut u8, bytes: isize) -> *mut u8 {
    if pointer.is_null() {
        joinlab::note_refused_allocation();
    } else {
        count(bytes);
    }
    pointer
}

// SAFETY: every call goes to `Recycling` with the caller's own arguments, and `counted` neither
// calls this allocator nor unwinds.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        counted(unsafe { Recycling.alloc(layout) }, layout.size() as isize)
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        counted(unsafe { Recycling.alloc_zeroed(layout) }, layout.size() as isize)
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        let growth = size as isize - layout.size() as isize;
        counted(unsafe { Recycling.realloc(pointer, layout, size) }, growth)
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        count(-(layout.size() as isize));
        unsafe { Recycling.dealloc(pointer, layout) }
    }
}
