//! A snapshot as a file system whose root is the repository's, for oxc_resolver.

use std::io;
use std::path::{Path, PathBuf};

use oxc_resolver::{FileMetadata, FileSystem, ResolveError};

use crate::git::snapshot::Snapshot;
use crate::model::change::EntryKind;
use crate::model::error::Error;

/// None is an empty file system, which the trait must be able to make.
pub struct SnapshotFs(pub Option<Snapshot>);

impl SnapshotFs {
    fn snapshot(&self) -> io::Result<&Snapshot> {
        Ok(self.0.as_ref().ok_or(io::ErrorKind::NotFound)?)
    }
}

fn in_repository(path: &Path) -> io::Result<&str> {
    Ok(path.to_str().ok_or(io::ErrorKind::NotFound)?.trim_matches('/'))
}

fn io_error(error: Error) -> io::Error {
    io::Error::other(error.message())
}

impl FileSystem for SnapshotFs {
    fn new() -> Self {
        Self(None)
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.read_to_string(path).map(String::into_bytes)
    }

    fn read_to_string(&self, path: &Path) -> io::Result<String> {
        let content = self.snapshot()?.text(in_repository(path)?).map_err(io_error)?;
        content.map_err(|_| io::ErrorKind::NotFound.into())
    }

    fn metadata(&self, path: &Path) -> io::Result<FileMetadata> {
        let entry = self.snapshot()?.entry(in_repository(path)?).map_err(io_error)?;
        let kind = entry.ok_or(io::ErrorKind::NotFound)?.kind();
        Ok(FileMetadata::new(kind == EntryKind::File, kind == EntryKind::Directory, false))
    }

    fn symlink_metadata(&self, path: &Path) -> io::Result<FileMetadata> {
        self.metadata(path)
    }

    fn read_link(&self, path: &Path) -> Result<PathBuf, ResolveError> {
        Err(ResolveError::NotFound(path.display().to_string()))
    }

    fn canonicalize(&self, path: &Path) -> io::Result<PathBuf> {
        Ok(path.into())
    }
}
