//! Writing a file so that a kill or a full disk leaves the old one whole.

use std::{
    fs::{self, File, Metadata, OpenOptions},
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
};

use tempfile::TempPath;

use crate::{Error, Result};

/// Has `write` produce a file, which takes the place of the one at `path` only if all goes well.
///
/// ```
/// use std::io::Write;
///
/// # let folder = tempfile::tempdir()?;
/// let path = folder.path().join("model-symbol.json");
/// arrax::io::write_atomically(&path, |file| Ok(file.write_all(b"{}")?))?;
/// assert_eq!(std::fs::read(&path)?, b"{}");
/// # Ok::<(), arrax::Error>(())
/// ```
pub fn write_atomically(
    path: impl AsRef<Path>,
    write: impl FnOnce(&mut BufWriter<&File>) -> Result<()>,
) -> Result<()> {
    let replacement = Replacement::new(&path)?;
    let fill = || -> Result<()> {
        let mut buffered = BufWriter::with_capacity(1 << 16, replacement.file());
        write(&mut buffered)?;
        Ok(buffered.flush()?)
    };
    // An error that names a file already is about one that `write` was reading.
    fill().map_err(|error| match error.path() {
        Some(_) => error,
        None => error.in_file(path.as_ref()),
    })?;
    replacement.commit()
}

/// A new file beside a path, which is renamed to it on [`commit`](Self::commit) and else deleted.
///
/// Symbolic links are followed, and the old file's permissions are kept. A pipe or a device has
/// nothing to keep whole, and is written in place.
pub struct Replacement {
    file: File,
    path: PathBuf,
    pending: Option<Pending>,
}

struct Pending {
    draft: TempPath,
    target: PathBuf,
    old: Option<Metadata>,
}

impl Replacement {
    /// Starts a replacement, if the path could be opened for writing.
    pub fn new(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::start(path).map_err(|error| Error::from(error).in_file(path))
    }

    /// The file to write to.
    pub fn file(&self) -> &File {
        &self.file
    }

    /// Where that file is for now.
    pub fn draft_path(&self) -> &Path {
        self.pending.as_ref().map_or(&self.path, |pending| &pending.draft)
    }

    /// Puts the file in its place.
    pub fn commit(self) -> Result<()> {
        let committed = self.pending.map_or(Ok(()), |pending| pending.commit(&self.file));
        committed.map_err(|error| Error::from(error).in_file(&self.path))
    }

    fn start(path: &Path) -> io::Result<Self> {
        let old = match fs::metadata(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            found => Some(found?),
        };
        let is_special = old.as_ref().is_some_and(|old| !old.is_file());
        let Some(target) = follow_links(path)?.filter(|_| !is_special) else {
            return Ok(Self { file: File::create(path)?, path: path.into(), pending: None });
        };
        let mut options = OpenOptions::new();
        options.write(true);
        if old.is_some() {
            // A rename would get past a file's protection against writing.
            options.open(&target)?;
            // The old file may be private, and its successor must be so from the start.
            #[cfg(unix)]
            std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        }
        let (file, draft) = tempfile::Builder::new()
            .prefix(".arrax-")
            .suffix(".tmp")
            .make_in(target.parent().unwrap_or(&target), |at| options.create_new(true).open(at))?
            .into_parts();
        Ok(Self { file, path: path.into(), pending: Some(Pending { draft, target, old }) })
    }
}

impl Pending {
    fn commit(self, file: &File) -> io::Result<()> {
        if let Some(old) = self.old {
            #[cfg(unix)]
            {
                use std::os::unix::fs::{MetadataExt, fchown};
                // Only some users may give a file away, or to a group. The save stands if not.
                _ = fchown(file, Some(old.uid()), None);
                _ = fchown(file, None, Some(old.gid()));
            }
            if file.metadata()?.permissions() != old.permissions() {
                file.set_permissions(old.permissions())?;
            }
            // A power cut must not find the old file gone and the new one not yet written.
            file.sync_data()?;
        }
        self.draft.persist(self.target).map_err(|failure| failure.error)
    }
}

/// The absolute path that links lead to, which need not exist. There is none if they name an open
/// descriptor, as `/dev/stdout` does: whoever holds that would never see a new file.
fn follow_links(path: &Path) -> io::Result<Option<PathBuf>> {
    /// What Linux follows.
    const MAX_LINKS: usize = 40;
    let mut path = std::path::absolute(path)?;
    for _ in 0..MAX_LINKS {
        if path.starts_with("/proc") || path.starts_with("/dev/fd") {
            return Ok(None);
        }
        if !path.is_symlink() {
            break;
        }
        path = path.with_file_name(path.read_link()?);
    }
    Ok(Some(path))
}
