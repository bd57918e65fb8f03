//! The bar that long work shows.

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use joinlab::frontend::Control;

/// Work that ends sooner shows no bar.
const QUIET_START: Duration = Duration::from_millis(300);
const TICK: Duration = Duration::from_millis(100);
const TEMPLATE: &str = "{spinner} {elapsed:>3} [{bar:30}] {percent:>3}%  Ctrl-C cancels";

/// Draws a statement's progress on standard error until it is dropped.
pub struct Progress {
    stop: Sender<()>,
    thread: Option<JoinHandle<()>>,
}

impl Progress {
    pub fn watch(control: Arc<Control>) -> Self {
        let (stop, stopped) = mpsc::channel();
        let thread = thread::Builder::new().spawn(move || {
            let style = ProgressStyle::with_template(TEMPLATE).expect("the template is valid");
            let bar = ProgressBar::new(1).with_style(style.progress_chars("=> "));
            let mut wait = QUIET_START;
            while stopped.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) {
                let (done, total) = control.progress();
                bar.update(|state| {
                    state.set_len(total.max(1));
                    state.set_pos(done);
                });
                if !bar.is_hidden() {
                    // Else the terminal's echo of Ctrl-C wraps, and the bar is never cleared.
                    _ = io::stderr().write_all(b"\r");
                }
                wait = TICK;
            }
            bar.finish_and_clear();
        });
        // Where the system has no thread to spare, the work goes on without a bar.
        Self { stop, thread: thread.ok() }
    }
}

impl Drop for Progress {
    /// Returns once the bar is off the screen.
    fn drop(&mut self) {
        _ = self.stop.send(());
        _ = self.thread.take().map(JoinHandle::join);
    }
}
