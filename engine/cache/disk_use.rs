//! Measuring what a folder takes up on disk. Links are not followed, and what cannot be read counts as absent.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// The unit of `Metadata::blocks`.
const SECTOR_BYTES: u64 = 512;

pub struct Listed {
    pub path: PathBuf,
    pub metadata: Metadata,
}

impl Listed {
    pub fn bytes_on_disk(&self) -> u64 {
        self.metadata.blocks() * SECTOR_BYTES
    }
}

pub fn megabytes(count: u32) -> u64 {
    u64::from(count) << 20
}

/// What is directly in a folder.
pub fn list(folder: &Path) -> Vec<Listed> {
    if folder.is_symlink() {
        return Vec::new();
    }
    let Ok(entries) = std::fs::read_dir(folder) else { return Vec::new() };
    let mut listed = Vec::new();
    for entry in entries.flatten() {
        if let Ok(metadata) = entry.metadata() {
            listed.push(Listed { path: entry.path(), metadata });
        }
    }
    listed
}

pub fn for_each_file(folder: &Path, visit: &mut impl FnMut(Listed)) {
    for entry in list(folder) {
        if entry.metadata.is_dir() {
            for_each_file(&entry.path, visit);
        } else {
            visit(entry);
        }
    }
}
