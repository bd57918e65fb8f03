//! The way out for a result's text: buffered, safe for a terminal, and cut off by Ctrl-C.

use std::io::{self, BufWriter, IsTerminal, Write};

use joinlab::frontend::{Control, disarm};

use super::pager::Pager;

pub struct Outlet<'a> {
    pager: BufWriter<Pager<'a>>,
    pub control: &'a Control,
    /// CSV, TSV and JSON keep their control characters for a program, but not for a terminal.
    is_terminal: bool,
    /// The start of a character whose end has not been written yet.
    cut: Vec<u8>,
}

impl<'a> Outlet<'a> {
    pub fn new(pager: Pager<'a>, control: &'a Control) -> Self {
        let pager = BufWriter::with_capacity(1 << 16, pager);
        Self { pager, control, is_terminal: io::stdout().is_terminal(), cut: Vec::new() }
    }

    /// Waits for the user to leave the pager. Ctrl-C is no failure to write.
    pub fn close(self, written: io::Result<()>) -> io::Result<()> {
        let (pager, _unwritten) = self.pager.into_parts();
        pager.close(if self.control.is_cancelled() { Ok(()) } else { written })
    }
}

impl Write for Outlet<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.control.is_cancelled() {
            return Err(io::Error::other("cancelled"));
        }
        if !self.is_terminal {
            return self.pager.write(bytes);
        }
        self.cut.extend_from_slice(bytes);
        let text = self.cut.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        self.pager.write_all(disarm(text).as_bytes())?;
        self.cut.drain(..text.len());
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.pager.flush()
    }
}
