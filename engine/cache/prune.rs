//! Keeping the cache within its limit.

use std::fs::File;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use super::disk_use::{for_each_file, megabytes};

const BLOCK_BYTES: u64 = 4096;
/// Facts are pruned to four fifths of their limit, and looked at again once a fifth has been written.
const SLACK: u64 = 5;

static WRITTEN: AtomicU64 = AtomicU64::new(0);

/// These sort with the longest unused first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct CachedFile {
    last_used: i64,
    bytes: u64,
    path: PathBuf,
}

pub fn count_written(bytes: u64) {
    WRITTEN.fetch_add(bytes.next_multiple_of(BLOCK_BYTES), Ordering::Relaxed);
}

/// Measuring takes far longer than a check does, so most runs only add to a tally.
pub fn facts_when_due(root: &Path, max_mb: u32) {
    let written = WRITTEN.swap(0, Ordering::Relaxed);
    if written == 0 {
        return;
    }
    let tally = root.join("written");
    let total = read_tally(&tally).saturating_add(written);
    if total <= megabytes(max_mb) / SLACK {
        write_tally(&tally, total);
    } else {
        write_tally(&tally, 0);
        facts(root, max_mb);
    }
}

fn read_tally(tally: &Path) -> u64 {
    std::fs::read_to_string(tally).unwrap_or_default().trim().parse().unwrap_or(0)
}

/// In place and at a fixed width, since a file system flushes a file that is cut short and written again.
fn write_tally(tally: &Path, bytes: u64) {
    if let Ok(file) = File::options().create(true).write(true).truncate(false).open(tally) {
        let _ = file.write_all_at(format!("{bytes:<20}").as_bytes(), 0);
    }
}

/// Gives the bytes freed.
pub fn facts(root: &Path, max_mb: u32) -> u64 {
    let mut files = Vec::new();
    for folder in ["facts", "compiled"] {
        for_each_file(&root.join(folder), &mut |file| {
            let last_used = file.metadata.atime().max(file.metadata.mtime());
            files.push(CachedFile { last_used, bytes: file.bytes_on_disk(), path: file.path });
        });
    }
    files.sort_unstable();
    let total: u64 = files.iter().map(|file| file.bytes).sum();
    let excess = total.saturating_sub(megabytes(max_mb) / SLACK * (SLACK - 1));
    let mut freed = 0;
    for file in files {
        if freed >= excess {
            break;
        }
        if std::fs::remove_file(file.path).is_ok() {
            freed += file.bytes;
        }
    }
    freed
}
