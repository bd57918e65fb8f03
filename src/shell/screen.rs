//! What the user sees of one statement: rows on standard output, all else on standard error.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::ops::ControlFlow;

use itertools::Itertools;
use joinlab::Error;
use joinlab::frontend::{
    Batch, Collected, Control, ErrorKind, Header, NamedFigures, Position, Reader, Result,
    ScriptStep, Sink, Status, disarm, write_row_count,
};
use terminal_size::{Height, Width, terminal_size_of};
use unicode_width::UnicodeWidthStr;

use super::flags::TerminalFlags;
use super::format::{OutputFormat, Printer};
use super::outlet::Outlet;
use super::pager::Pager;
use super::progress::Progress;

/// The characters of a long line that are shown on each side of an error.
const EXCERPT_REACH: usize = 80;
/// The copies of a row that exist at once while it is turned to text, escaped, padded and drawn.
const COPIES_TO_PRINT: u64 = 8;
/// Rows up to this size are printed even when tables have filled the memory.
const ALWAYS_PRINTED_BYTES: u64 = 1 << 20;

/// How results are shown, for as long as the shell runs.
pub struct Appearance {
    pub interactive: bool,
    pub format: OutputFormat,
    pub progress: bool,
    pager: Option<String>,
}

impl Appearance {
    pub fn new(flags: &TerminalFlags, interactive: bool) -> Self {
        let format = flags.output_format_interactive.filter(|_| interactive);
        let pages = interactive && io::stdout().is_terminal() && !flags.pager.trim().is_empty();
        Self {
            interactive,
            format: format.unwrap_or(flags.output_format),
            progress: flags.progress || (interactive && !flags.no_progress),
            pager: pages.then(|| flags.pager.clone()),
        }
    }
}

/// The terminal's columns and lines. If standard output is no terminal, everything fits.
pub fn screen_size() -> (usize, usize) {
    let size = terminal_size_of(io::stdout())
        .map(|(Width(width), Height(height))| (width.into(), height.into()));
    size.unwrap_or((usize::MAX, usize::MAX))
}

/// The reader, with a width that suits the terminal as it is now.
pub fn reader() -> Reader {
    // A table's cell has a space on each side.
    let width = screen_size().0.saturating_sub(2).clamp(40, Reader::USUAL.width);
    Reader { width, ..Reader::current() }
}

pub struct Screen<'a> {
    appearance: &'a Appearance,
    format: OutputFormat,
    printer: Option<Printer>,
    out: Outlet<'a>,
    /// What stopped the rows from being written.
    broken: Option<io::Error>,
    /// Notices and the summary, which wait for the rows to end.
    remarks: Vec<String>,
    first_rows: Collected,
    /// Whether an `expect-that` waits for the statement's figures.
    pub is_guarded: bool,
    /// The step of a lesson, which may show only some lines of a plan.
    pub lesson_step: Option<&'a ScriptStep>,
}

impl<'a> Screen<'a> {
    pub fn new(
        appearance: &'a Appearance,
        format: OutputFormat,
        control: &'a Control,
        bar: Option<Progress>,
    ) -> Self {
        let out = Outlet::new(Pager::new(appearance.pager.as_deref(), bar), control);
        let (remarks, first_rows) = Default::default();
        Self {
            appearance,
            format,
            printer: None,
            out,
            broken: None,
            remarks,
            first_rows,
            is_guarded: false,
            lesson_step: None,
        }
    }

    /// A result that failed gets no footer, so that it never looks whole. Gives the first batch.
    pub fn finish(mut self, result: &Result<Option<Status>>) -> io::Result<Collected> {
        let written = match (self.broken, self.printer, result) {
            (Some(error), ..) => Err(error),
            (_, Some(printer), Ok(_)) => printer.finish(&mut self.out),
            (_, None, Ok(status)) if self.format == OutputFormat::Json => {
                write_row_count(status.as_ref(), &mut self.out)
            }
            _ => Ok(()),
        };
        let written = written.and_then(|()| self.out.flush());
        let is_whole = written.is_ok();
        self.out.close(written)?;

        if let Ok(Some(status)) = result {
            say(status);
        }
        if is_whole {
            self.remarks.iter().for_each(|remark| say(format_args!("\n{remark}")));
        }
        if self.appearance.interactive && result.is_ok() {
            say("");
        }
        Ok(self.first_rows)
    }
}

impl Sink for Screen<'_> {
    fn begin(&mut self, header: Header) {
        self.first_rows.begin(header.clone());
        self.printer = Some(Printer::new(self.format, header, screen_size().0));
    }

    fn rows(&mut self, batch: Batch) -> Result<ControlFlow<()>> {
        if self.format != OutputFormat::Null {
            check_room_to_print(&batch, self.out.control)?;
        }
        let printer = self.printer.as_mut().expect("a result begins before its rows");
        self.broken = printer.rows(&batch, &mut self.out).and_then(|()| self.out.flush()).err();
        if self.first_rows.batches.is_empty() {
            self.first_rows.batches.push(batch);
        }
        if self.out.control.is_cancelled() {
            self.out.control.check()?;
        }
        Ok(if self.broken.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    }

    fn notice(&mut self, text: &str) {
        self.remarks.push(text.to_owned());
    }

    fn plan_text(&mut self, text: String) -> Result<()> {
        let text = match self.lesson_step {
            Some(step) => joinlab::frontend::excerpt(text, step),
            None => text,
        };
        let mut plan = Collected::default();
        plan.plan_text(text)?;
        self.begin(plan.header.unwrap_or_default());
        plan.batches.into_iter().try_for_each(|batch| self.rows(batch).map(drop))
    }

    fn wants_measuring(&self) -> bool {
        self.is_guarded
    }

    fn measured(&mut self, figures: NamedFigures) {
        self.first_rows.measured(figures);
    }

    fn summary(&mut self, text: &str) {
        if self.appearance.progress {
            self.notice(text);
        }
    }
}

/// Rows are printed one by one, so only the largest has to fit. Halving the batch finds it.
fn check_room_to_print(batch: &Batch, control: &Control) -> Result<()> {
    let (bytes, half) = (batch.trino_bytes(), batch.rows / 2);
    if bytes <= ALWAYS_PRINTED_BYTES {
        return Ok(());
    }
    match control.check_room_for(bytes * COPIES_TO_PRINT) {
        Err(_) if half > 0 => {
            check_room_to_print(&batch.slice(0, half), control)?;
            check_room_to_print(&batch.slice(half, batch.rows - half), control)
        }
        outcome => outcome,
    }
}

/// Writes a line to standard error. If that is closed too, there is nobody left to tell.
pub fn say(line: impl Display) {
    let text = disarm(&line.to_string()).into_owned();
    say_as_it_is(&match terminal_size_of(io::stderr()) {
        Some((Width(width), _)) => text.split('\n').map(|it| wrapped(it, width.into())).join("\n"),
        None => text,
    });
}

fn say_as_it_is(text: &str) {
    _ = io::stderr().write_all(format!("{text}\n").as_bytes());
}

/// A terminal would break the line inside a word. One long word, such as a URL, stays whole.
fn wrapped(line: &str, width: usize) -> String {
    let indent = &line[..line.len() - line.trim_start().len()];
    let options = textwrap::Options::new(width).subsequent_indent(indent).break_words(false);
    textwrap::fill(line, options.word_splitter(textwrap::WordSplitter::NoHyphenation))
}

pub fn show_error(error: &Error, sql: &str) {
    if *error.kind() == ErrorKind::UserCanceled {
        return say(format_args!("{}\n", error.message()));
    }
    let excerpt = error.position().and_then(|position| excerpt(sql, position));
    say(error);
    say_as_it_is(&excerpt.unwrap_or_default());
}

/// The line that the position is in, and a caret under it.
fn excerpt(sql: &str, Position { line, column }: Position) -> Option<String> {
    let text = sql.split('\n').nth((line as usize).checked_sub(1)?)?.replace(char::is_control, " ");
    let chars: Vec<char> = text.chars().collect();
    let at = (column as usize).saturating_sub(1).min(chars.len());
    // The label and the dots take some of the screen too.
    let room = screen_size().0.saturating_sub(18);
    let reach = if chars.len() <= room { EXCERPT_REACH } else { EXCERPT_REACH.min(room / 2) };
    let (start, end) = (at.saturating_sub(reach), chars.len().min(at + reach));
    let cut = |is_cut| if is_cut { "..." } else { "" };
    let before = format!("LINE {line}: {}{}", cut(start > 0), String::from_iter(&chars[start..at]));
    let after = String::from_iter(&chars[at..end]) + cut(end < chars.len());
    Some(format!("{before}{after}\n{}^\n", " ".repeat(before.width())))
}
