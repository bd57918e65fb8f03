//! Reading scripts and writing reports.

use std::path::Path;
use std::{fs, io, process};

use anyhow::{Result, anyhow};
use joinlab::frontend::decode_file;

pub fn read_script(path: &Path) -> Result<String> {
    decode_file(&path.display().to_string(), fs::read(path)).map_err(|cause| anyhow!(cause))
}

/// Replaces the file whole or not at all: the text is written beside it, and then takes its name.
pub fn replace_file(path: &Path, text: &str) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    // A device or a pipe, such as /dev/stdout, must be written to and not replaced.
    if existing.as_ref().is_some_and(|file| !file.is_file()) {
        return fs::write(path, text);
    }
    if existing.as_ref().is_some_and(|file| file.permissions().readonly()) {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    let path = if existing.is_some() { &fs::canonicalize(path)? } else { path };
    let draft = path.with_added_extension(format!("{}.part", process::id()));
    let mut file = fs::File::create_new(&draft)?;
    let written = existing
        .map_or(Ok(()), |old| file.set_permissions(old.permissions()))
        .and_then(|()| io::Write::write_all(&mut file, text.as_bytes()))
        .and_then(|()| file.sync_all());
    drop(file);
    written.and_then(|()| fs::rename(&draft, path)).inspect_err(|_| _ = fs::remove_file(&draft))
}
