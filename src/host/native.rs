//! The host that an operating system gives.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant, SystemTime};
use std::{env, io, thread};

use super::Host;
use crate::units::format_bytes;

/// A file is read whole, so a wrong one, such as a table's export, must not fill the memory.
const LARGEST_FILE: u64 = 16 << 20;

/// The system's clock, files and threads.
pub struct NativeHost {
    started: Instant,
    resident_bytes: AtomicU64,
    /// The millisecond from which `resident_bytes` is out of date.
    resident_expiry: AtomicU64,
}

impl NativeHost {
    pub fn new() -> Self {
        let (resident_bytes, resident_expiry) = Default::default();
        Self { started: Instant::now(), resident_bytes, resident_expiry }
    }
}

impl Host for NativeHost {
    fn now(&self) -> SystemTime {
        SystemTime::now()
    }

    fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }

    /// `-` is standard input.
    fn read_file(&self, path: &str) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let source: Box<dyn Read> =
            if path == "-" { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
        if source.take(LARGEST_FILE + 1).read_to_end(&mut bytes)? as u64 > LARGEST_FILE {
            let size = format_bytes(LARGEST_FILE as f64);
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, format!("it is over {size}")));
        }
        Ok(bytes)
    }

    /// As in Hive, what begins with a dot or an underscore holds no rows. Links to folders are not
    /// followed, since they may lead in a circle.
    fn list_files(&self, path: &str) -> io::Result<Vec<(String, u64)>> {
        let found = fs::metadata(path)?;
        if !found.is_dir() {
            return match found.is_file() {
                true => Ok(vec![(path.to_owned(), found.len())]),
                false => Err(io::Error::other("it is neither a file nor a folder")),
            };
        }
        let mut files = Vec::new();
        for entry in fs::read_dir(path)? {
            let entry = entry?;
            let is_hidden = entry.file_name().to_string_lossy().starts_with(['.', '_']);
            if !(is_hidden || entry.file_type()?.is_symlink() && entry.path().is_dir()) {
                files.extend(self.list_files(&entry.path().to_string_lossy())?);
            }
        }
        Ok(files)
    }

    fn read_part(&self, path: &str, start: u64, length: usize) -> io::Result<Vec<u8>> {
        let (mut file, mut bytes) = (File::open(path)?, Vec::new());
        file.seek(SeekFrom::Start(start))?;
        file.take(length as u64).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// One for each core, unless rayon's usual variable says otherwise.
    fn threads(&self) -> usize {
        let asked = env::var("RAYON_NUM_THREADS").ok().and_then(|count| count.parse().ok());
        let cores = || thread::available_parallelism().map_or(1, usize::from);
        asked.filter(|&count| count > 0).unwrap_or_else(cores)
    }

    fn spawn(&self, stack_bytes: usize, work: Box<dyn FnOnce() + Send>) -> io::Result<()> {
        let builder = thread::Builder::new().name("joinlab".to_owned());
        builder.stack_size(stack_bytes).spawn(work).map(drop)
    }

    #[cfg(unix)]
    fn address_space(&self) -> Option<u64> {
        let limits = [rlimit::Resource::AS, rlimit::Resource::DATA].map(|it| it.get_soft());
        limits.into_iter().flatten().filter(|&limit| limit != rlimit::INFINITY).min()
    }

    /// Asking the system takes longer than a small batch does, so it is asked once a millisecond.
    fn memory_bytes(&self) -> u64 {
        let millisecond = self.elapsed().as_millis() as u64;
        if millisecond >= self.resident_expiry.load(Relaxed)
            && let Some(usage) = memory_stats::memory_stats()
        {
            self.resident_bytes.store(usage.physical_mem as u64, Relaxed);
            self.resident_expiry.store(millisecond + 1, Relaxed);
        }
        self.resident_bytes.load(Relaxed)
    }
}
