//! Bytes of a known length to read arrays from.

use std::{
    fs::{File, OpenOptions},
    io::{self, BufReader, Read, Seek, SeekFrom},
    path::{Path, PathBuf},
    thread,
};

use parking_lot::Mutex;

use super::{MapMode, Mapping};
use crate::{Error, Result, ensure, thread_count};

/// A read is shared among threads that each get at least this much.
const BYTES_PER_THREAD: usize = 8 << 20;

/// A file or a stream that a [`Reader`](super::Reader) or [`fromfile`](super::fromfile) reads.
pub struct Source<'a> {
    stream: Stream<'a>,
    position: u64,
    len: u64,
    pub(super) name: PathBuf,
    pub(super) mapping: Option<Mapping>,
    pub(super) max_header_size: usize,
}

enum Stream<'a> {
    File(BufReader<FileAt>),
    /// It is not buffered, so that its owner finds it just after what was read.
    Other(Box<dyn ReadSeek + 'a>),
}

trait ReadSeek: Read + Seek + Send {}

impl<T: Read + Seek + Send> ReadSeek for T {}

impl<'a> Source<'a> {
    /// The regular file at a path.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let open = || Self::of_file(File::open(path)?, path);
        open().map_err(|error| error.in_file(path))
    }

    /// A file whose arrays are to be mapped into memory and not read.
    ///
    /// # Safety
    ///
    /// While any of those arrays lives, nothing may shorten the file, or change it while a kernel
    /// runs. Saving to the same path does neither, as that puts another file in its place.
    pub unsafe fn map(path: impl AsRef<Path>, mode: MapMode) -> Result<Self> {
        let path = path.as_ref();
        let open = || -> Result<Self> {
            let file = OpenOptions::new().read(true).write(mode == MapMode::Write).open(path)?;
            let source = Self::of_file(file.try_clone()?, path)?;
            // SAFETY: the contract is the same.
            Ok(Self { mapping: Some(unsafe { Mapping::new(&file, mode) }?), ..source })
        };
        open().map_err(|error| error.in_file(path))
    }

    /// A stream from its present position on, with the name that errors are to give it.
    pub fn new(mut stream: impl Read + Seek + Send + 'a, name: impl AsRef<Path>) -> Result<Self> {
        let mut measure = || {
            let (position, len) = (stream.stream_position()?, stream.seek(SeekFrom::End(0))?);
            stream.seek(SeekFrom::Start(position)).map(|_| (position, len))
        };
        let name = name.as_ref();
        let (position, len) = measure().map_err(|error| Error::from(error).in_file(name))?;
        Ok(Self { position, ..Self::of(Stream::Other(Box::new(stream)), len, name) })
    }

    /// Sets the length past which a `.npy` header is refused. It is 10,000 bytes, as in NumPy.
    #[must_use]
    pub fn max_header_size(self, max_header_size: usize) -> Self {
        Self { max_header_size, ..self }
    }

    fn of_file(mut file: File, path: &Path) -> Result<Self> {
        let metadata = file.metadata()?;
        if metadata.is_dir() {
            // A folder opens, and only a read gets the system's own error for it.
            file.read_exact(&mut [0])?;
        }
        ensure!(metadata.is_file(), Value, "not a regular file, so its length is not known");
        let stream = Stream::File(BufReader::new(FileAt { file, position: 0 }));
        Ok(Self::of(stream, metadata.len(), path))
    }

    fn of(stream: Stream<'a>, len: u64, name: &Path) -> Self {
        Self { stream, position: 0, len, name: name.into(), mapping: None, max_header_size: 10_000 }
    }

    pub(super) fn position(&self) -> u64 {
        self.position
    }

    pub(super) fn remaining(&self) -> u64 {
        self.len.saturating_sub(self.position)
    }

    /// Refuses bytes after the end of a file's format. In a stream they are the next reader's.
    pub(super) fn check_ends_at(&self, end: u64) -> Result<()> {
        ensure!(
            end == self.len || matches!(self.stream, Stream::Other(_)),
            Value,
            "corrupt: the arrays end at byte {end}, but the file has {}",
            self.len
        );
        Ok(())
    }

    pub(super) fn go_to(&mut self, position: u64) -> Result<()> {
        self.seek(SeekFrom::Start(position))?;
        Ok(())
    }

    /// The next `count` bytes, or all that are left, without moving on.
    pub(super) fn peek(&mut self, count: u64) -> Result<Vec<u8>> {
        let start = self.position;
        let bytes = self.bytes(count.min(self.remaining()), "the file")?;
        self.go_to(start).map(|()| bytes)
    }

    /// The next `count` bytes, which are `what`.
    pub(super) fn bytes(&mut self, count: u64, what: &str) -> Result<Vec<u8>> {
        let available = self.remaining();
        read_part(self, available, count, what)
    }

    /// The next bytes, for a number.
    pub(super) fn word<const N: usize>(&mut self, what: &str) -> Result<[u8; N]> {
        check_room(self.remaining(), N as u64, what)?;
        let mut word = [0; N];
        self.read_exact(&mut word)?;
        Ok(word)
    }

    /// As `read_exact`, on several threads for a large part of a file: most of the time goes to
    /// page faults and copies, which one core cannot do as fast as memory can.
    pub(super) fn fill(&mut self, bytes: &mut [u8]) -> Result<()> {
        let threads = thread_count().min(bytes.len() / BYTES_PER_THREAD);
        let (Stream::File(buffered), 2..) = (&self.stream, threads) else {
            return Ok(self.read_exact(bytes)?);
        };
        let (file, share) = (&buffered.get_ref().file, bytes.len().div_ceil(threads));
        let end = self.position + bytes.len() as u64;
        let parts = Mutex::new(bytes.chunks_mut(share).zip((self.position..).step_by(share)));
        let read = || {
            let mut parts = std::iter::from_fn(|| parts.lock().next());
            parts.try_for_each(|(part, position)| FileAt { file, position }.read_exact(part))
        };
        thread::scope(|scope| {
            // A thread that cannot be started is not missed: the others take its part.
            let start = |_| thread::Builder::new().spawn_scoped(scope, read).ok();
            let helpers: Vec<_> = (1..threads).filter_map(start).collect();
            read()?;
            helpers
                .into_iter()
                .try_for_each(|helper| helper.join().expect("reading does not panic"))
        })?;
        self.go_to(end)
    }
}

/// The next `count` bytes of a stream that has `available` left.
pub(super) fn read_part(
    stream: &mut dyn Read,
    available: u64,
    count: u64,
    what: &str,
) -> Result<Vec<u8>> {
    check_room(available, count, what)?;
    let mut bytes = Vec::new();
    let found = stream.take(count).read_to_end(&mut bytes)?;
    check_room(found as u64, count, what).map(|()| bytes)
}

pub(super) fn check_room(available: u64, count: u64, what: &str) -> Result<()> {
    ensure!(
        count <= available,
        Value,
        "cut short or corrupt: {what} takes {count} bytes, but only {available} are left"
    );
    Ok(())
}

impl Read for Source<'_> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let count = match &mut self.stream {
            Stream::File(file) => file.read(bytes),
            Stream::Other(stream) => stream.read(bytes),
        }?;
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for Source<'_> {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        let target = resolve(target, self.position, self.len)?;
        match &mut self.stream {
            _ if target == self.position => {}
            Stream::File(file) => file.seek_relative(target as i64 - self.position as i64)?,
            Stream::Other(stream) => _ = stream.seek(SeekFrom::Start(target))?,
        }
        self.position = target;
        Ok(target)
    }
}

/// The position that a seek leads to, which must be within the bytes.
pub(super) fn resolve(target: SeekFrom, position: u64, len: u64) -> io::Result<u64> {
    let target = match target {
        SeekFrom::Start(target) => Some(target),
        SeekFrom::Current(step) => position.checked_add_signed(step),
        SeekFrom::End(step) => len.checked_add_signed(step),
    };
    target.filter(|&target| target <= len.max(position)).ok_or_else(|| {
        io::Error::new(io::ErrorKind::InvalidInput, "an offset points outside the file")
    })
}

/// A file with a position of its own. The system's would be shared with forked processes.
struct FileAt<F = File> {
    file: F,
    position: u64,
}

impl<F: std::borrow::Borrow<File>> Read for FileAt<F> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        #[cfg(unix)]
        let read_at = std::os::unix::fs::FileExt::read_at;
        #[cfg(windows)]
        let read_at = std::os::windows::fs::FileExt::seek_read;
        let count = read_at(self.file.borrow(), bytes, self.position)?;
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for FileAt {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        // `Source` has checked the target, and only ever moves by steps.
        self.position = resolve(target, self.position, u64::MAX)?;
        Ok(self.position)
    }
}
