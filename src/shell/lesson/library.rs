//! The lessons that are built into the binary.

use std::io::{self, Write};
use std::path::Path;

use anyhow::{Result, anyhow};
use joinlab::frontend::{ErrorKind, Splitter};

use super::prose::{Language, paragraphs};
use crate::shell::files::read_script;

macro_rules! lessons {
    ($($name:literal),*) => {
        [$(($name, include_str!(concat!("../../../examples/", $name, ".sql")))),*]
    };
}

/// Each lesson's name and script, in the order of study.
const LESSONS: [(&str, &str); 7] = lessons![
    "join-distribution",
    "analyze",
    "stale-statistics",
    "outer-joins",
    "worker-count",
    "skew",
    "join-order"
];

pub fn list_lessons(language: Language) -> io::Result<()> {
    let mut out = io::stdout().lock();
    for (name, script) in LESSONS {
        let first = Splitter::split(script).next().unwrap_or_default();
        writeln!(out, "{name:19}{}", paragraphs(&first, language)[0])?;
    }
    let how = language.pick(
        "Start one with: joinlab lesson NAME [--lang ru]. A path in place of NAME replays your own.",
        "Запуск: joinlab lesson ИМЯ --lang ru. Вместо имени можно указать путь к своему файлу.",
    );
    writeln!(out, "\n{how}")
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
