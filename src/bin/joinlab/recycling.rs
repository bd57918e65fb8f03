//! Hands a thread the block that it has freed last, which is still in its core's cache.
//!
//! Operators make and drop a few arrays for every batch. mimalloc goes through all of a page's
//! blocks before it reuses one, so those arrays come from megabytes of cold memory. Recycling them
//! saves about a twentieth of the time of TPC-H and of the joins.

use std::alloc::{GlobalAlloc, Layout};
use std::cell::Cell;
use std::ptr;

use mimalloc::MiMalloc;

/// A batch's column of strings. A thread keeps under 7MB, however its shelves are filled.
const LARGEST: usize = 128 << 10;
const ALIGNMENT: usize = 16;
const BLOCKS_ON_A_SHELF: usize = 8;

/// There are four sizes to a doubling, as in mimalloc, so rounding up to one wastes nothing more.
const SIZES: usize = 4 * LARGEST.ilog2() as usize;

pub struct Recycling;

/// The number of the shelf for a request, and the layout of all the blocks on it.
#[inline]
fn shelf_for(layout: Layout) -> Option<(usize, Layout)> {
    if layout.size() > LARGEST || layout.align() > ALIGNMENT {
        return None;
    }
    let last = (layout.size().max(1) - 1) | (ALIGNMENT - 1);
    let shift = last.ilog2() as usize - 2;
    let size = ((last >> shift) + 1) << shift;
    Some((4 * shift + (last >> shift), Layout::from_size_align(size, ALIGNMENT).ok()?))
}

struct Shelf {
    len: Cell<usize>,
    blocks: [Cell<*mut u8>; BLOCKS_ON_A_SHELF],
}

impl Shelf {
    const fn empty() -> Self {
        Self { len: Cell::new(0), blocks: [const { Cell::new(ptr::null_mut()) }; _] }
    }

    #[inline]
    fn take(&self) -> Option<*mut u8> {
        self.len.set(self.len.get().checked_sub(1)?);
        self.blocks.get(self.len.get()).map(Cell::get)
    }

    /// Nothing, if it is full.
    #[inline]
    fn put(&self, block: *mut u8) -> Option<()> {
        self.blocks.get(self.len.get())?.set(block);
        self.len.set(self.len.get() + 1);
        Some(())
    }
}

impl Drop for Shelf {
    fn drop(&mut self) {
        while let Some(block) = self.take() {
            // SAFETY: mimalloc made the block, and only this shelf had it.
            unsafe { mimalloc::sys::mi_free(block.cast()) };
        }
    }
}

thread_local!(static SHELVES: [Shelf; SIZES] = const { [const { Shelf::empty() }; _] });

/// Nothing, on a thread that is ending.
#[inline]
fn on_shelf<T>(number: usize, action: impl FnOnce(&Shelf) -> Option<T>) -> Option<T> {
    SHELVES.try_with(|shelves| action(shelves.get(number)?)).ok()?
}

// SAFETY: a request that has a shelf is always made and freed with that shelf's layout, which is at
// least as large and as aligned. A block is on a shelf only between its being freed and its next
// use. All other requests go to `MiMalloc` unchanged. Nothing here unwinds.
unsafe impl GlobalAlloc for Recycling {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        match shelf_for(layout) {
            Some((shelf, layout)) => {
                on_shelf(shelf, Shelf::take).unwrap_or_else(|| unsafe { MiMalloc.alloc(layout) })
            }
            None => unsafe { MiMalloc.alloc(layout) },
        }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        if shelf_for(layout).is_none() {
            return unsafe { MiMalloc.alloc_zeroed(layout) };
        }
        let block = unsafe { self.alloc(layout) };
        if !block.is_null() {
            unsafe { block.write_bytes(0, layout.size()) };
        }
        block
    }

    unsafe fn realloc(&self, block: *mut u8, old: Layout, size: usize) -> *mut u8 {
        let Ok(new) = Layout::from_size_align(size, old.align()) else { return ptr::null_mut() };
        match (shelf_for(old), shelf_for(new)) {
            (None, None) => unsafe { MiMalloc.realloc(block, old, size) },
            (from, to) if from == to => block,
            _ => {
                let moved = unsafe { self.alloc(new) };
                if !moved.is_null() {
                    unsafe { moved.copy_from_nonoverlapping(block, size.min(old.size())) };
                    unsafe { self.dealloc(block, old) };
                }
                moved
            }
        }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        match shelf_for(layout) {
            Some((shelf, layout)) => on_shelf(shelf, |shelf| shelf.put(block))
                .unwrap_or_else(|| unsafe { MiMalloc.dealloc(block, layout) }),
            None => unsafe { MiMalloc.dealloc(block, layout) },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_block_of_a_shelf_holds_any_request_for_that_shelf() {
        let mut layouts = [None; SIZES];
        for size in 1..=LARGEST {
            let (shelf, layout) = shelf_for(Layout::from_size_align(size, 1).unwrap()).unwrap();
            assert!((size..=size + (size / 4).max(ALIGNMENT)).contains(&layout.size()));
            assert_eq!(*layouts[shelf].get_or_insert(layout), layout);
        }
        let kept: usize = layouts.iter().flatten().map(|it| it.size() * BLOCKS_ON_A_SHELF).sum();
        assert!(kept < 7 << 20);
    }

    /// The tests run on this allocator too.
    #[test]
    fn a_recycled_block_is_zeroed_and_a_growing_one_keeps_its_bytes() {
        let used = vec![7u8; 5000];
        let address = used.as_ptr();
        drop(std::hint::black_box(used));
        let mut bytes = vec![0u8; 4999];
        assert_eq!(bytes.as_ptr(), address);
        bytes.extend((0..2 * LARGEST).filter(|_| true).map(|at| at as u8));
        bytes.truncate(5100);
        bytes.shrink_to_fit();
        assert!(bytes.into_iter().eq([0; 4999].into_iter().chain(0..101)));
    }
}
