//! Runs statements one after another, and shows what comes of each.

use std::any::Any;
use std::cell::RefCell;
use std::io::{self, BufRead, Write};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use joinlab::frontend::{
    Asker, Backend, Collected, Control, Decoder, ErrorKind, ScriptStep, Splitter, disarm,
    format_bytes, guarded_figures, guards_of, is_task,
};
use joinlab::{Error, Session};

use super::files::replace_file;
use super::format::OutputFormat;
use super::memory::blaming_refusals;
use super::progress::Progress;
use super::screen::{Appearance, Screen, reader, say, show_error};
use super::signals::Activity;

/// How long Tab waits for names, which a server in an outage would hold up for minutes.
const TIME_TO_COMPLETE: Duration = Duration::from_secs(5);
/// Piped input that goes on for longer without ending a statement is no script.
const LONGEST_PIPED_STATEMENT: usize = 16 << 20;

pub struct Runner {
    /// Shared with completion, which asks it for names while a line is being typed.
    backend: RefCell<Box<dyn Backend>>,
    pub control: Arc<Control>,
    pub activity: Arc<Activity>,
    pub appearance: Appearance,
}

#[derive(Clone, Copy)]
pub struct ScriptOptions {
    pub ignore_errors: bool,
    pub echo: bool,
}

pub struct StepOutcome {
    pub failure: Option<Error>,
    /// False for a failure, unless `-- expect-error` named it; then false for anything else. Also
    /// false where an `-- expect-that` does not hold.
    pub as_expected: bool,
    /// The result's first batch.
    pub first_rows: Collected,
}

impl StepOutcome {
    pub fn was_cancelled(&self) -> bool {
        self.failure.as_ref().is_some_and(|error| *error.kind() == ErrorKind::UserCanceled)
    }
}

impl Runner {
    pub fn new(
        backend: Box<dyn Backend>,
        control: Arc<Control>,
        appearance: Appearance,
    ) -> Result<Self> {
        let activity = Activity::watch(&control, appearance.interactive)?;
        Ok(Self { backend: RefCell::new(backend), control, activity, appearance })
    }

    pub fn prompt(&self) -> String {
        match self.backend.borrow().schema() {
            Some(schema) => format!("joinlab:{}> ", disarm(schema)),
            None => "joinlab> ".to_owned(),
        }
    }

    /// Answers each statement as soon as it has arrived. True if all did as they should.
    pub fn run_script(&self, input: impl BufRead, options: ScriptOptions) -> Result<bool> {
        let mut succeeded = true;
        match self.run_steps(input, options, &mut succeeded) {
            Err(error) if !is_closed_pipe(&error) => Err(error),
            _ => Ok(succeeded),
        }
    }

    fn run_steps(
        &self,
        mut input: impl BufRead,
        options: ScriptOptions,
        succeeded: &mut bool,
    ) -> Result<()> {
        let (mut decoder, mut splitter) = (Decoder::default(), Splitter::default());
        let mut unanswered_bytes = 0;
        loop {
            if unanswered_bytes > LONGEST_PIPED_STATEMENT {
                let size = format_bytes(LONGEST_PIPED_STATEMENT as f64);
                bail!("The input has gone on for {size} without a ; to end a statement");
            }
            let portion = input.fill_buf().context("Cannot read the input")?;
            let length = portion.len();
            let text = decoder.decode(portion);
            splitter.push(&text.map_err(|e| anyhow!("Cannot read the input: {}", e.message()))?);
            input.consume(length);
            unanswered_bytes += length;
            if length == 0 {
                splitter.finish();
            }
            for step in splitter.by_ref() {
                if step.sql.is_empty() {
                    // The comments that end a script may hold a guard that has lost its statement.
                    guards_of(&step).map_err(|error| anyhow!("{}", error.message()))?;
                    continue;
                }
                unanswered_bytes = 0;
                // A task's query is the one that does not meet its conditions yet.
                if is_task(&step) {
                    continue;
                }
                if options.echo {
                    writeln!(io::stdout(), "{}", self.as_typed(&step, str::to_owned))?;
                }
                let outcome = self.run_step(&step).context("Cannot write the result")?;
                *succeeded &= outcome.as_expected && !outcome.was_cancelled();
                if outcome.was_cancelled() || !(*succeeded || options.ignore_errors) {
                    return Ok(());
                }
            }
            if length == 0 {
                return Ok(());
            }
        }
    }

    /// The statement as it would look at the prompt.
    pub fn as_typed(&self, step: &ScriptStep, paint: fn(&str) -> String) -> String {
        let prompt = self.prompt();
        let continued = format!("\n{}", continuation(&prompt));
        let terminator = if step.vertical { "\\G" } else { ";" };
        format!("{prompt}{}{terminator}", paint(&disarm(&step.sql)).replace('\n', &continued))
    }

    /// Fails only when the output cannot be written.
    pub fn run_step(&self, step: &ScriptStep) -> io::Result<StepOutcome> {
        self.run_and_show(step, false)
    }

    /// The same, and of a plan only the lines that the lesson asks for are shown.
    pub fn run_lesson_step(&self, step: &ScriptStep) -> io::Result<StepOutcome> {
        self.run_and_show(step, true)
    }

    fn run_and_show(&self, step: &ScriptStep, is_in_lesson: bool) -> io::Result<StepOutcome> {
        let guards = match guards_of(step) {
            Ok(guards) => guards,
            Err(error) => {
                say(error.message());
                return Ok(StepOutcome {
                    failure: None,
                    as_expected: false,
                    first_rows: Collected::default(),
                });
            }
        };
        let format = if step.vertical { OutputFormat::Vertical } else { self.appearance.format };
        let mut screen = Screen::new(&self.appearance, format, &self.control, self.progress());
        (screen.is_guarded, screen.lesson_step) =
            (!guards.is_empty(), is_in_lesson.then_some(step));
        let (failure, first_rows) = self.while_busy(|backend| {
            let result = blaming_refusals(|| backend.run(&step.sql, &mut screen));
            screen.finish(&result).map(|first_rows| (result.err(), first_rows))
        })?;
        let failure = failure.or_else(|| self.unnoticed_interruption());
        if let Some(error) = &failure {
            show_error(error, &step.sql);
        }
        let name = failure.as_ref().map(Error::name);
        let mut as_expected = match step.directives("expect-error").next() {
            None => name.is_none(),
            Some(expected) => {
                let is_it = |name: &str| expected.is_empty() || expected.eq_ignore_ascii_case(name);
                let happened = name.is_some_and(is_it);
                if !happened {
                    let instead = name.map_or("succeeded".to_owned(), |n| format!("gave {n}"));
                    say(format_args!("Expected the error {expected}, but the statement {instead}"));
                }
                happened
            }
        };
        if as_expected && !guards.is_empty() {
            let figures =
                self.asking(|asker| guarded_figures(asker, &step.sql, first_rows.measured.clone()));
            for objection in guards.iter().filter_map(|guard| guard.objection(&figures)) {
                say(objection);
                as_expected = false;
            }
        }
        Ok(StepOutcome { failure, as_expected, first_rows })
    }

    /// Runs a statement of the shell's own, and shows nothing.
    pub fn ask(&self, sql: &str) -> Result<Collected, Error> {
        let mut result = Collected::default();
        self.while_busy(|backend| backend.run(sql, &mut result))?;
        Ok(result)
    }

    pub fn asking<T>(&self, work: impl FnOnce(Asker<'_>) -> T) -> T {
        work(Asker { control: &self.control, ask: &|sql| self.ask(sql) })
    }

    /// For a result of the shell's own.
    pub fn screen(&self) -> Screen<'_> {
        Screen::new(&self.appearance, self.appearance.format, &self.control, None)
    }

    /// A copy of the session as it is now. Nothing, on a server.
    pub fn simulation(&self) -> Option<Session> {
        (self.backend.borrow().as_ref() as &dyn Any).downcast_ref().map(Session::fork)
    }

    /// Gives the one that was in use.
    pub fn replace_backend(&self, backend: Box<dyn Backend>) -> Box<dyn Backend> {
        self.backend.replace(backend)
    }

    pub fn with_backend<T>(&self, work: impl FnOnce(&mut dyn Backend) -> T) -> T {
        work(self.backend.borrow_mut().as_mut())
    }

    /// Like [`Self::ask`], for a prompt that takes no Ctrl-C while it waits.
    pub fn ask_briefly(&self, sql: &str) -> Result<Collected, Error> {
        let (_answering, answered) = mpsc::channel::<()>();
        let control = Arc::clone(&self.control);
        _ = thread::Builder::new().spawn(move || {
            if answered.recv_timeout(TIME_TO_COMPLETE) == Err(RecvTimeoutError::Timeout) {
                control.cancel();
            }
        });
        self.ask(sql)
    }

    pub fn write_report(&self, path: &Path) -> Result<()> {
        let progress = self.progress();
        let page = self.while_busy(|backend| blaming_refusals(|| backend.report()));
        drop(progress);
        let cannot = || format!("Cannot write the report {}", path.display());
        let page = page.map_err(|error| anyhow!("{}", error.message())).with_context(cannot)?;
        replace_file(path, &page).with_context(cannot)?;
        say(format_args!("Wrote {}", path.display()));
        Ok(())
    }

    fn progress(&self) -> Option<Progress> {
        self.appearance.progress.then(|| Progress::watch(Arc::clone(&self.control)))
    }

    /// A Ctrl-C that came after the statement's last check. At the prompt it is not reported, if
    /// the statement has ended well: it may have been meant for the pager.
    fn unnoticed_interruption(&self) -> Option<Error> {
        let stops = self.was_interrupted() && !self.appearance.interactive;
        stops.then(|| ErrorKind::UserCanceled.because("Script aborted by user"))
    }

    /// Whether Ctrl-C was pressed during the last statement.
    pub fn was_interrupted(&self) -> bool {
        self.activity.is_interrupted.load(SeqCst)
    }

    fn while_busy<T>(&self, work: impl FnOnce(&mut dyn Backend) -> T) -> T {
        self.working(|| self.with_backend(work))
    }

    /// Does `work`, which Ctrl-C may cancel, for the terminal as it is now.
    pub fn working<T>(&self, work: impl FnOnce() -> T) -> T {
        let is_interrupted = &self.activity.is_interrupted;
        self.control.reset();
        if self.appearance.interactive {
            is_interrupted.store(false, SeqCst);
        } else if is_interrupted.load(SeqCst) {
            self.control.cancel();
        }
        self.activity.while_busy(|| reader().attend(work))
    }
}

/// Whoever read our output has had enough, as `head` does.
pub fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

/// The prompt of a statement's later lines.
pub fn continuation(prompt: &str) -> String {
    format!("{:>1$}", "-> ", prompt.chars().count())
}
