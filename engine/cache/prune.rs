//! Keeping the cache within its limits.

use std::fs::{File, Metadata};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

const BLOCK_BYTES: u64 = 4096;
/// Facts are pruned to four fifths of their limit, and looked at again once a fifth has been written.
const SLACK: u64 = 5;
const COPY_CHECK_EVERY: Duration = Duration::from_hours(24);
const COPY_KEPT_FOR: Duration = Duration::from_hours(30 * 24);

static WRITTEN: AtomicU64 = AtomicU64::new(0);

pub fn count_written(bytes: u64) {
    WRITTEN.fetch_add(bytes.next_multiple_of(BLOCK_BYTES), Ordering::Relaxed);
}

/// Measuring takes far longer than a check does, so most runs only add to a tally.
pub fn facts_when_due(root: &Path, max_mb: u32) {
    let (tally, written) = (root.join("written"), WRITTEN.swap(0, Ordering::Relaxed));
    if written > 0 {
        let before: u64 = std::fs::read_to_string(&tally).ok().and_then(|it| it.trim().parse().ok()).unwrap_or(0);
        let total = Some(before.saturating_add(written)).filter(|total| *total <= bytes(max_mb) / SLACK);
        // In place, since a file system flushes a file that is cut short and written again.
        let file = File::options().create(true).write(true).truncate(false).open(tally);
        let _ = file.and_then(|file| file.write_all_at(format!("{:<20}", total.unwrap_or(0)).as_bytes(), 0));
        total.is_none().then(|| facts(root, max_mb));
    }
}

pub fn copies_when_due(folder: &Path, max_mb: u32) {
    let stamp = folder.join("measured");
    if stamp.metadata().map_or(true, |it| age(&it) > COPY_CHECK_EVERY) && File::create(stamp).is_ok() {
        copies(folder, max_mb);
    }
}

/// Gives the bytes freed.
pub fn facts(root: &Path, max_mb: u32) -> u64 {
    let mut files = Vec::new();
    for folder in ["facts", "compiled"] {
        walk(&root.join(folder), &mut |path, it| files.push((it.atime().max(it.mtime()), size(it), path)));
    }
    files.sort_unstable();
    let total: u64 = files.iter().map(|file| file.1).sum();
    let (excess, mut freed) = (total.saturating_sub(bytes(max_mb) / SLACK * (SLACK - 1)), 0);
    for (_, size, path) in files {
        if freed < excess && std::fs::remove_file(path).is_ok() {
            freed += size;
        }
    }
    freed
}

/// Gives the bytes freed. A copy that is in use stays.
pub fn copies(folder: &Path, max_mb: u32) -> u64 {
    let locks = entries(folder).flat_map(|(repository, _)| entries(&repository));
    let mut all: Vec<_> = locks.filter(|(path, _)| path.extension().is_some_and(|it| it == "lock")).collect();
    all.sort_by_key(|(_, lock)| age(lock));
    let (mut kept, mut freed) = (0, 0);
    for (path, lock) in all {
        let (copy, mut used) = (path.with_extension(""), 0);
        walk(&copy, &mut |_, file| used += size(file));
        // The folder may be one that the user chose, and hold other things.
        let Ok(objects) = std::fs::read_to_string(copy.join(".git/objects/info/alternates")) else { continue };
        if !copy.join(".git/tidegate-placed").exists() {
            continue;
        }
        let has_no_repository = !Path::new(&objects).exists();
        let is_unwanted = has_no_repository || kept + used > bytes(max_mb) || age(&lock) > COPY_KEPT_FOR;
        let held = File::open(path).ok().filter(|lock| is_unwanted && lock.try_lock().is_ok());
        // Its git directory first, so that a copy which is half gone is never taken for a whole one.
        let remove = |_: &File| std::fs::remove_dir_all(copy.join(".git")).and(std::fs::remove_dir_all(&copy)).is_ok();
        *if held.as_ref().is_some_and(remove) { &mut freed } else { &mut kept } += used;
    }
    freed
}

fn bytes(megabytes: u32) -> u64 {
    u64::from(megabytes) << 20
}

fn size(file: &Metadata) -> u64 {
    file.blocks() * 512
}

fn age(file: &Metadata) -> Duration {
    file.modified().ok().and_then(|time| time.elapsed().ok()).unwrap_or_default()
}

fn entries(folder: &Path) -> impl Iterator<Item = (PathBuf, Metadata)> + use<> {
    let listed = (!folder.is_symlink()).then(|| std::fs::read_dir(folder).ok()).flatten();
    listed.into_iter().flatten().flatten().filter_map(|entry| Some((entry.path(), entry.metadata().ok()?)))
}

fn walk(folder: &Path, visit: &mut impl FnMut(PathBuf, &Metadata)) {
    for (path, metadata) in entries(folder) {
        if metadata.is_dir() { walk(&path, visit) } else { visit(path, &metadata) }
    }
}
