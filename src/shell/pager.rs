//! Where a result's text goes: to standard output, or to the pager once it outgrows the screen.

use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use unicode_width::UnicodeWidthStr;

use super::progress::Progress;
use super::screen::{say, screen_size};

/// The lines that the summary and the next prompt take.
const LINES_AFTER_RESULT: usize = 4;

const LESS_PROMPT: &str = "-PsArrow keys scroll, q leaves";

pub struct Pager<'a> {
    destination: Destination<'a>,
    /// The bar, which must leave the terminal before any text comes to it.
    progress: Option<Progress>,
}

enum Destination<'a> {
    Stdout,
    /// The text so far, which fits the screen.
    Undecided {
        command: &'a str,
        held: Vec<u8>,
    },
    Program(Child),
}

impl<'a> Pager<'a> {
    pub fn new(command: Option<&'a str>, progress: Option<Progress>) -> Self {
        let undecided = |command| Destination::Undecided { command, held: Vec::new() };
        Self { destination: command.map_or(Destination::Stdout, undecided), progress }
    }

    /// Waits for the user to leave the pager. Leaving it early is no failure to write.
    pub fn close(self, written: io::Result<()>) -> io::Result<()> {
        drop(self.progress);
        match self.destination {
            Destination::Stdout => written,
            Destination::Undecided { held, .. } => io::stdout().write_all(&held),
            Destination::Program(mut program) => {
                if let Some(status @ 1..) = program.wait()?.code() {
                    say(format_args!("The pager failed with status {status}. See --pager."));
                }
                match written {
                    Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
                    written => written,
                }
            }
        }
    }
}

impl Write for Pager<'_> {
    fn write(&mut self, text: &[u8]) -> io::Result<usize> {
        match &mut self.destination {
            Destination::Stdout => {
                self.progress.take_if(|_| io::IsTerminal::is_terminal(&io::stdout()));
                io::stdout().write(text)
            }
            Destination::Program(program) => {
                program.stdin.as_ref().expect("it is piped").write(text)
            }
            Destination::Undecided { command, held } => {
                held.extend_from_slice(text);
                if !fits_screen(&String::from_utf8_lossy(held)) {
                    self.progress = None;
                    let held = std::mem::take(held);
                    self.destination = start(command);
                    self.write_all(&held)?;
                }
                Ok(text.len())
            }
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stdout().flush()
    }
}

fn fits_screen(text: &str) -> bool {
    let (width, height) = screen_size();
    text.lines().count() + LINES_AFTER_RESULT <= height
        && text.lines().all(|line| line.width() <= width)
}

/// The path of a program, which may have spaces in it, or else a command as a shell would split it.
fn words_of(command: &str) -> Vec<String> {
    // On Windows a backslash is part of a path, and escapes nothing.
    let escaped = if cfg!(windows) { command.replace('\\', r"\\") } else { command.to_owned() };
    let words = shlex::split(&escaped).filter(|_| !Path::new(command).is_file());
    words.unwrap_or_else(|| vec![command.to_owned()])
}

fn start(command: &str) -> Destination<'static> {
    let mut words = words_of(command).into_iter();
    let program = words.next().unwrap_or_default();
    // A student who has never met `less` needs to be told the way out of it.
    let options = std::env::var_os("LESS").unwrap_or_else(|| LESS_PROMPT.into());
    match Command::new(&program).args(words).env("LESS", options).stdin(Stdio::piped()).spawn() {
        Ok(child) => Destination::Program(child),
        Err(error) => {
            say(format_args!("Cannot start the pager '{program}': {error}. See --pager."));
            Destination::Stdout
        }
    }
}
