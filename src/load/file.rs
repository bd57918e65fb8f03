//! A file, read in parts through the session's host.

use std::fmt::Display;
use std::io::{self, BufReader, Read};
use std::sync::Arc;

use crate::control::Control;
use crate::error::{Error, ErrorKind, Result};

/// It stands at some place in the file, from which it reads on.
#[derive(Clone)]
pub struct InputFile {
    pub path: String,
    pub size: u64,
    pub control: Arc<Control>,
    place: u64,
}

impl InputFile {
    /// The file of this name, or those under this folder, in the order of their names.
    pub fn list(path: &str, control: &Arc<Control>) -> Result<Vec<Self>> {
        let mut files =
            control.host().list_files(path).map_err(|cause| cannot_load(path, cause))?;
        files.retain(|(_, size)| *size > 0);
        files.sort();
        if files.is_empty() {
            return Err(cannot_load(path, "it is empty"));
        }
        let open = |(path, size)| Self { path, size, control: control.clone(), place: 0 };
        Ok(files.into_iter().map(open).collect())
    }

    pub fn part(&self, start: u64, length: usize) -> Result<Vec<u8>> {
        self.control.check_room_for(self.size.min(length as u64))?;
        self.control.host().read_part(&self.path, start, length).map_err(|cause| self.fault(cause))
    }

    pub fn reader(&self, place: u64, buffer: usize) -> BufReader<Self> {
        BufReader::with_capacity(buffer, Self { place, ..self.clone() })
    }

    /// A reader that was stopped, by the user or by the memory guard, reports only that it failed.
    pub fn fault(&self, cause: impl Display) -> Error {
        self.control.check().err().unwrap_or_else(|| cannot_load(&self.path, cause))
    }
}

impl Read for InputFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.control.check().map_err(io::Error::other)?;
        let bytes = self.control.host().read_part(&self.path, self.place, buffer.len())?;
        buffer[..bytes.len()].copy_from_slice(&bytes);
        self.place += bytes.len() as u64;
        Ok(bytes.len())
    }
}

fn cannot_load(path: &str, cause: impl Display) -> Error {
    ErrorKind::GenericUserError.because(format!("Cannot load {path}: {cause}"))
}
