//! Measuring what a folder takes up on disk. Links are not followed, and what cannot be read counts as absent.

use std::fs::{File, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

const MEASURE_EVERY: Duration = Duration::from_hours(24);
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

/// Measuring is slow, so it is done once a day. A file in the folder records when.
pub fn is_due_for_measuring(folder: &Path) -> bool {
    let last_measured = folder.join("measured");
    let is_recent = last_measured.metadata().is_ok_and(|metadata| age(&metadata) <= MEASURE_EVERY);
    !is_recent && File::create(last_measured).is_ok()
}

pub fn age(file: &Metadata) -> Duration {
    let Ok(modified) = file.modified() else { return Duration::ZERO };
    modified.elapsed().unwrap_or_default()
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
