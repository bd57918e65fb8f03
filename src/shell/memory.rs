//! This computer's real memory: how much of it to use, and what follows when the system refuses some.

use std::panic;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use anyhow::{Context, Result};
use joinlab::frontend::{Control, ErrorKind, HostGuard};
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

/// The guard is checked between allocations, and other programs need memory too.
const SHARE_OF_HOST_MEMORY: f64 = 0.7;

/// Rust ends the process when the system refuses an allocation, so under `ulimit` the guard has to
/// trip first. It leaves room for the threads' stacks, and for all that is held to double.
const SHARE_OF_ULIMIT: f64 = 0.4;
/// What mimalloc reserves for a moment, to align the smallest arena that it makes.
const ALIGNING_BYTES: u64 = 384 << 20;
/// Half of the arena that it starts with.
const LEAST_UNDER_ULIMIT: u64 = 64 << 20;

static WAS_REFUSED: AtomicBool = AtomicBool::new(false);

/// Puts the lower of `--max-memory` and what `ulimit` leaves on every statement.
pub fn guard(
    control: Control,
    max_memory: Option<u64>,
    allocated: fn() -> usize,
) -> Result<Control> {
    let asked = max_memory.map_or_else(default_max_memory, Ok)?;
    let left = control.host().address_space().map(|bytes| {
        let share = bytes.saturating_sub(ALIGNING_BYTES) as f64 * SHARE_OF_ULIMIT;
        (share as u64).max(LEAST_UNDER_ULIMIT)
    });
    let (limit, name) = match left {
        Some(left) if left < asked => (left, "limit that ulimit leaves"),
        _ => (asked, "--max-memory limit"),
    };
    Ok(control.with_guard(HostGuard { limit, allocated }, name))
}

fn default_max_memory() -> Result<u64> {
    let unknown = "Cannot tell this computer's memory: give --max-memory";
    let mut system = System::new().context(unknown)?;
    system.refresh_memory();
    let host = system.total_memory();
    let total = own_cgroup_memory(&mut system).map_or(host, |limit| limit.min(host));
    Ok((total as f64 * SHARE_OF_HOST_MEMORY) as u64)
}

/// The limit on this process's cgroup, which under systemd or Kubernetes is not the root one.
fn own_cgroup_memory(system: &mut System) -> Option<u64> {
    let pid = sysinfo::get_current_pid().ok()?;
    let (only_ours, no_details) = (ProcessesToUpdate::Some(&[pid]), ProcessRefreshKind::nothing());
    system.refresh_processes_specifics(only_ours, false, no_details.without_tasks());
    Some(system.process(pid)?.cgroup_limits()?.total_memory)
}

/// For the allocator to call when the system gives it no memory.
pub fn note_refused_allocation() {
    WAS_REFUSED.store(true, Relaxed);
}

/// Arrow panics when it gets no memory, and Parquet's reader at a damaged file. Neither is a bug of
/// ours, so they should not be printed as one.
pub fn silence_reported_panics() {
    let print = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        // The engine's threads turn a panic into the statement's error, which says what happened.
        let is_reported =
            rayon::current_thread_index().is_some() && std::env::var_os("RUST_BACKTRACE").is_none();
        if !WAS_REFUSED.load(Relaxed) && !is_reported {
            print(panic);
        }
    }));
}

/// Runs a statement, and names the true cause if it fails for an allocation that was refused.
pub fn blaming_refusals<T>(
    statement: impl FnOnce() -> Result<T, joinlab::Error>,
) -> Result<T, joinlab::Error> {
    let outcome = statement();
    let was_refused = WAS_REFUSED.swap(false, Relaxed);
    outcome.map_err(|error| match error.kind() {
        ErrorKind::GenericInternalError if was_refused => ErrorKind::ExceededHostMemoryLimit
            .because("Query needs more real memory than this computer's system would give"),
        _ => error,
    })
}
