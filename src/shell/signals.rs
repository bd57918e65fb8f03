//! What Ctrl-C and other signals do to the statement that is running.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering::SeqCst};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use joinlab::frontend::Control;

/// A Unix shell reports a program that a signal ended by this plus the signal's number.
const SIGNALLED: i32 = 128;
const SIGINT: i32 = 2;
/// The time that a signal gives a statement to stop, since it may be running on a server.
const TIME_TO_STOP: Duration = Duration::from_millis(800);

/// Shared with the handlers.
#[derive(Default)]
pub struct Activity {
    is_busy: AtomicBool,
    /// Outlasts a statement that ended without noticing, so that what follows it is not run.
    pub is_interrupted: AtomicBool,
    /// SIGTERM or SIGHUP, once one has come.
    ending_signal: AtomicI32,
}

impl Activity {
    pub fn watch(control: &Arc<Control>, interactive: bool) -> Result<Arc<Self>> {
        let activity = Arc::new(Self::default());
        let (watched, cancelled) = (Arc::clone(&activity), Arc::clone(control));
        let on_ctrl_c = move || {
            watched.is_interrupted.store(true, SeqCst);
            cancelled.cancel();
            if !interactive {
                watched.exit_soon(SIGINT);
            }
        };
        ctrlc::set_handler(on_ctrl_c).context("Cannot catch Ctrl-C")?;
        Ok(activity)
    }

    /// Lets SIGTERM and SIGHUP cancel the statement before they end the process. A server would
    /// go on with it for minutes.
    #[cfg(unix)]
    pub fn cancel_before_ending(self: &Arc<Self>, control: &Arc<Control>) -> Result<()> {
        let heeded = [libc::SIGTERM, libc::SIGHUP].into_iter().filter(|it| !is_ignored(*it));
        let mut signals = signal_hook::iterator::Signals::new(heeded)?;
        let (activity, control) = (Arc::clone(self), Arc::clone(control));
        thread::Builder::new().spawn(move || {
            if let Some(signal) = signals.forever().next() {
                activity.ending_signal.store(signal, SeqCst);
                control.cancel();
                activity.exit_soon(signal);
            }
        })?;
        Ok(())
    }

    #[cfg(not(unix))]
    pub fn cancel_before_ending(self: &Arc<Self>, _: &Arc<Control>) -> Result<()> {
        Ok(())
    }

    pub fn while_busy<T>(&self, work: impl FnOnce() -> T) -> T {
        self.is_busy.store(true, SeqCst);
        let outcome = work();
        self.is_busy.store(false, SeqCst);
        match self.ending_signal.load(SeqCst) {
            0 => outcome,
            signal => std::process::exit(SIGNALLED + signal),
        }
    }

    fn exit_soon(&self, signal: i32) {
        if self.is_busy.load(SeqCst) {
            thread::sleep(TIME_TO_STOP);
        }
        std::process::exit(SIGNALLED + signal);
    }
}

/// As under `nohup`, whose whole purpose a handler would undo.
#[cfg(unix)]
fn is_ignored(signal: i32) -> bool {
    // SAFETY: zeros are a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action);
        action.sa_sigaction == libc::SIG_IGN
    }
}
