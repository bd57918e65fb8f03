//! The interactive prompt.

use std::borrow::Cow;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use joinlab::frontend::{Splitter, disarm};
use rustyline::completion::Completer;
use rustyline::error::ReadlineError;
use rustyline::highlight::{CmdKind, Highlighter};
use rustyline::hint::Hinter;
use rustyline::history::FileHistory;
use rustyline::validate::Validator;
use rustyline::{CompletionType, Config, Context, EditMode, Editor, Helper};

use super::completion::complete;
use super::flags::{EditingMode, TerminalFlags};
use super::help::help;
use super::highlight::highlight;
use super::runner::{Runner, continuation};
use super::screen::say;

const HISTORY_ENTRIES: usize = 10_000;

pub struct Prompt<'a> {
    runner: &'a Runner,
    editor: Editor<Assistant<'a>, FileHistory>,
    history_file: Option<PathBuf>,
}

/// What became of one entry at the prompt.
#[derive(PartialEq, Eq)]
pub enum Turn {
    /// Each statement, and whether it succeeded.
    Ran(Vec<(String, bool)>),
    /// One of the commands that are about lessons, and its argument.
    Command(String, String),
    Answered,
    Empty,
    Quit,
}

impl<'a> Prompt<'a> {
    pub fn new(runner: &'a Runner, flags: &TerminalFlags) -> Result<Self> {
        let config = Config::builder()
            .max_history_size(HISTORY_ENTRIES)?
            .completion_type(CompletionType::List)
            .edit_mode(match flags.editing_mode {
                EditingMode::Emacs => EditMode::Emacs,
                EditingMode::Vi => EditMode::Vi,
            });
        let mut editor = Editor::with_config(config.build()).context("Cannot use the terminal")?;
        editor.set_helper(Some(Assistant { runner, earlier: String::new() }));
        let in_home = || Some(std::env::home_dir()?.join(".joinlab_history"));
        let history_file = flags.history_file.clone().or_else(in_home);
        let history_file = history_file.filter(|path| !path.as_os_str().is_empty());
        let mut prompt = Self { runner, editor, history_file };
        if prompt.history_file.as_deref().is_some_and(Path::exists) {
            prompt.with_history_file(|editor, path| editor.load_history(path));
        }
        Ok(prompt)
    }

    /// Reads a command, or lines up to the end of a statement, and answers.
    pub fn turn(&mut self) -> Result<Turn> {
        let mut splitter = Splitter::default();
        let mut entry = String::new();
        loop {
            let prompt = self.runner.prompt();
            let prompt = if entry.is_empty() { prompt } else { continuation(&prompt) };
            self.editor.helper_mut().expect("it is set").earlier.clone_from(&entry);
            let line = match self.editor.readline(&prompt) {
                Ok(line) => line,
                Err(ReadlineError::Interrupted) => {
                    self.remember(&entry);
                    return Ok(Turn::Answered);
                }
                Err(ReadlineError::Eof) => return Ok(Turn::Quit),
                Err(ReadlineError::Io(error)) if error.kind() == io::ErrorKind::InvalidData => {
                    say("\nThe line is not UTF-8. Set the terminal to UTF-8 and type it again.");
                    return Ok(Turn::Answered);
                }
                Err(error) => return Err(error).context("Cannot read the terminal"),
            };
            if entry.is_empty()
                && let Some(turn) = self.command(&line)?
            {
                return Ok(turn);
            }
            if ["exit", "help", "quit"].contains(&line.trim().to_lowercase().as_str()) {
                say("A statement is unfinished. End it with ; or drop it with Ctrl-C.");
            }
            let line = line + "\n";
            splitter.push(&line);
            entry.push_str(&line);
            if !splitter.is_mid_statement() {
                break;
            }
        }
        self.remember(&entry);
        let mut ran = Vec::new();
        for step in splitter {
            let succeeded = self.runner.run_step(&step)?.failure.is_none();
            ran.push((step.sql, succeeded));
            if self.runner.was_interrupted() {
                break;
            }
        }
        Ok(Turn::Ran(ran))
    }

    /// Reads one line that is not SQL. None if it is empty or given up.
    pub fn answer(&mut self, label: &str) -> Result<Option<String>> {
        match self.editor.readline(label) {
            Ok(line) => Ok(Some(line.trim().to_owned()).filter(|line| !line.is_empty())),
            Err(ReadlineError::Interrupted | ReadlineError::Eof) => Ok(None),
            Err(error) => Err(error).context("Cannot read the terminal"),
        }
    }

    /// Obeys the line if it is one of the prompt's own commands, which need no `;`.
    fn command(&mut self, line: &str) -> Result<Option<Turn>> {
        let text = line.trim().trim_end_matches(';').trim_end();
        let (word, argument) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
        match (word.to_lowercase().as_str(), argument.trim().trim_matches(['\'', '"'])) {
            ("", _) => return Ok(Some(Turn::Empty)),
            ("exit" | "quit", "") => return Ok(Some(Turn::Quit)),
            ("help", topic) => writeln!(io::stdout(), "{}", disarm(&help(topic)))?,
            (name @ ("lesson" | "save"), argument)
            | (name @ ("hint" | "next" | "solution"), argument @ "") => {
                self.remember(line);
                return Ok(Some(Turn::Command(name.to_owned(), argument.to_owned())));
            }
            ("clear", "") => self.editor.clear_screen()?,
            ("history", "") => {
                for (number, entry) in (1..).zip(self.editor.history()) {
                    writeln!(
                        io::stdout(),
                        "{number:5}  {}",
                        disarm(entry).replace('\n', "\n       ")
                    )?;
                }
            }
            ("report", "") => say("Name the page to write: report FILE.html"),
            ("report", path) => {
                if let Err(error) = self.runner.write_report(Path::new(path)) {
                    say(format_args!("{error:#}"));
                }
            }
            _ => return Ok(None),
        }
        self.remember(line);
        Ok(Some(Turn::Answered))
    }

    fn remember(&mut self, entry: &str) {
        if self.editor.add_history_entry(entry.trim()).unwrap_or(false) {
            self.with_history_file(|editor, path| editor.append_history(path));
        }
    }

    /// After one failure the history is kept in memory only.
    fn with_history_file(
        &mut self,
        act: fn(&mut Editor<Assistant<'a>, FileHistory>, &Path) -> rustyline::Result<()>,
    ) {
        if let Some(path) = &self.history_file
            && let Err(error) = act(&mut self.editor, path)
        {
            say(format_args!("Cannot keep the history in {}: {error}", path.display()));
            self.history_file = None;
        }
    }
}

/// Completes and colours the line that is being typed.
struct Assistant<'a> {
    runner: &'a Runner,
    /// The entry's finished lines.
    earlier: String,
}

impl Completer for Assistant<'_> {
    type Candidate = String;

    fn complete(
        &self,
        line: &str,
        cursor: usize,
        _: &Context<'_>,
    ) -> rustyline::Result<(usize, Vec<String>)> {
        let names = |sql: &str| {
            let result = self.runner.ask_briefly(sql).unwrap_or_default();
            let names = result.texts().filter_map(|mut row| row.swap_remove(0));
            // The editor would print such a name as it is.
            names.filter(|name| !name.contains(char::is_control)).collect()
        };
        let (before, after) = line.split_at(cursor);
        let (replaced, candidates) = complete(&format!("{}{before}", self.earlier), after, &names);
        Ok((cursor.saturating_sub(replaced), candidates))
    }
}

impl Highlighter for Assistant<'_> {
    fn highlight<'l>(&self, line: &'l str, _cursor: usize) -> Cow<'l, str> {
        highlight(&self.earlier, &disarm(line)).into()
    }

    fn highlight_char(&self, _line: &str, _cursor: usize, kind: CmdKind) -> bool {
        kind != CmdKind::MoveCursor
    }
}

impl Hinter for Assistant<'_> {
    type Hint = String;
}

impl Validator for Assistant<'_> {}

impl Helper for Assistant<'_> {}
