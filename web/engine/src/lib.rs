//! The engine as the page's worker calls it: one request in JSON, one reply in JSON.
//!
//! Only numbers cross into and out of WebAssembly, so both go through one buffer in the module's
//! memory. For three functions that is less to install than a generator of bindings.
#![cfg(target_family = "wasm")]

mod course;
mod host;
mod lab;
mod outcome;

use std::cell::RefCell;

use lab::Lab;

thread_local! {
    static BUFFER: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
    static LAB: RefCell<Lab> = RefCell::new(Lab::new());
}

// SAFETY: these three names are the module's only exports, so no other symbol has them.

/// Where the buffer is, once it has been given this length.
#[unsafe(no_mangle)]
extern "C" fn buffer(length: usize) -> *mut u8 {
    BUFFER.with_borrow_mut(|buffer| {
        buffer.resize(length, 0);
        buffer.as_mut_ptr()
    })
}

/// The buffer holds a request of this length, and after it the bytes of a file if there is one.
/// Leaves the reply there, and gives its length.
#[unsafe(no_mangle)]
extern "C" fn call(length: usize) -> usize {
    let mut file = BUFFER.take();
    let request: Vec<u8> = file.drain(..length).collect();
    let reply = LAB.with_borrow_mut(|lab| lab.answer(&request, file)).to_string();
    let length = reply.len();
    BUFFER.set(reply.into_bytes());
    length
}

#[unsafe(no_mangle)]
extern "C" fn limit_memory(bytes: usize) {
    host::MEMORY_LIMIT.set(bytes);
}
