//! Listing the lessons, and finding one by its name or its path.

use std::io::{self, Write};
use std::path::Path;

use anyhow::{Result, anyhow};
use joinlab::frontend::{ErrorKind, LESSONS, Lesson, word, wrap};

use crate::shell::files::read_script;
use crate::shell::screen::{reader, screen_size};

pub fn list_lessons() -> Result<()> {
    let mut out = io::stdout().lock();
    for (name, script) in LESSONS {
        let name = format!("{name:19}");
        let options =
            textwrap::Options::new(screen_size().0).subsequent_indent("                   ");
        writeln!(
            out,
            "{}",
            textwrap::fill(&Lesson::parse(script)?.title(), options.initial_indent(&name))
        )?;
    }
    let how = word(
        "Start one with `joinlab lesson NAME`, or `lesson NAME` at the prompt. A path in place of NAME replays your own.",
    );
    Ok(writeln!(out, "\n{}", wrap(how, reader().width))?)
}

/// The script of a built-in lesson, or of a file.
pub fn load_lesson(name: &str) -> Result<String> {
    if let Some((_, script)) = LESSONS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)) {
        return Ok((*script).to_owned());
    }
    if Path::new(name).exists() || name.contains(['.', '/', '\\']) {
        return read_script(Path::new(name));
    }
    let unknown =
        format!("'{name}' is neither a file nor one of those that `joinlab lesson` lists");
    let error = ErrorKind::NotFound.because(unknown).suggest(name, LESSONS.map(|(name, _)| name));
    Err(anyhow!("{}", error.message()))
}
