//! Files in the user's cache directory.
//!
//! Each is a list of checksummed sections, so a reader pays only for those it needs. It starts with their count, then
//! has a row for each, then the sections. A missing, damaged or unwritable entry is a miss, never an error.

pub mod disk_use;
pub mod prune;

use std::fs::{File, Metadata};
use std::io::{self, Write};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::util::clock::now_ms;

/// Changes with any source that decides what an entry holds.
const FORMAT: &str = env!("TIDEGATE_CACHE_FORMAT");
const COUNT_BYTES: u64 = 8;
const ROW_BYTES: u64 = 16;

#[derive(Clone)]
pub struct Cache {
    root: Option<PathBuf>,
}

impl Cache {
    pub fn at(root: Option<PathBuf>) -> Self {
        Self { root }
    }

    pub fn user_dir() -> Option<PathBuf> {
        Some(etcetera::choose_base_strategy().ok()?.cache_dir().join("tidegate"))
    }

    pub fn root(&self) -> Option<&Path> {
        self.root.as_deref()
    }

    /// Where facts that this build works out from a repository go. Making a folder is slow, so there are few.
    pub fn facts_key(kind: &str, name: &str) -> String {
        format!("facts/{FORMAT}/{kind}/{}/{name}", &name[..1])
    }

    pub fn open(&self, key: &str) -> Option<Entry> {
        let file = File::open(self.root.as_ref()?.join(key)).ok()?;
        let size = file.metadata().ok()?.len();
        let mut entry = Entry { file, size, rows: Vec::new() };
        let count = u64::from_le_bytes(entry.bytes_at(0, COUNT_BYTES)?.try_into().ok()?);
        let table = entry.bytes_at(COUNT_BYTES, count.checked_mul(ROW_BYTES)?)?;
        let (numbers, _) = table.as_chunks();
        let (rows, _) = numbers.as_chunks();
        for &[end, checksum] in rows {
            entry.rows.push(Row { end: u64::from_le_bytes(end), checksum: u64::from_le_bytes(checksum) });
        }
        Some(entry)
    }

    pub fn put(&self, key: &str, sections: &[impl AsRef<[u8]>]) {
        if let Some(root) = &self.root {
            // The run has the value in memory, so a cache that cannot be written only costs time.
            let _ = write_sections(&root.join(key), sections);
        }
    }

    pub fn get_value<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        self.open(key)?.value(0)
    }

    pub fn put_value(&self, key: &str, value: &impl Serialize) {
        self.put(key, &[encode(value)]);
    }

    /// Spares the write where the entry holds this already.
    pub fn put_if_new(&self, key: &str, value: &impl Serialize) {
        if self.open(key).and_then(|entry| entry.section(0)) != Some(encode(value)) {
            self.put_value(key, value);
        }
    }

    /// Waits until no other process is making this entry.
    pub fn lock(&self, key: &str) -> Option<File> {
        let path = self.root.as_ref()?.join(key).with_extension("lock");
        std::fs::create_dir_all(path.parent()?).ok()?;
        let file = File::create(path).ok()?;
        file.lock().ok()?;
        Some(file)
    }
}

/// Changes whenever a file's content does: no program can set `ctime`.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    device: u64,
    inode: u64,
    size: u64,
    changed_seconds: i64,
    changed_nanoseconds: i64,
}

impl Stamp {
    pub fn of(file: &Metadata) -> Self {
        Self {
            device: file.dev(),
            inode: file.ino(),
            size: file.size(),
            changed_seconds: file.ctime(),
            changed_nanoseconds: file.ctime_nsec(),
        }
    }

    /// A file system's clock is coarse, so a file that was just written could change again unseen.
    pub fn has_settled(self) -> bool {
        now_ms() as i64 / 1000 > self.changed_seconds + 1
    }
}

pub fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("cached types have no unsized sequences")
}

fn write_sections(path: &Path, sections: &[impl AsRef<[u8]>]) -> io::Result<()> {
    let folder = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
    std::fs::create_dir_all(folder)?;
    let mut file = io::BufWriter::new(tempfile::NamedTempFile::new_in(folder)?);
    let count = sections.len() as u64;
    file.write_all(&count.to_le_bytes())?;
    let mut end = COUNT_BYTES + count * ROW_BYTES;
    for section in sections.iter().map(AsRef::as_ref) {
        end += section.len() as u64;
        file.write_all(&end.to_le_bytes())?;
        file.write_all(&xxh3_64(section).to_le_bytes())?;
    }
    for section in sections {
        file.write_all(section.as_ref())?;
    }
    file.into_inner()?.persist(path)?;
    prune::count_written(end);
    Ok(())
}

pub struct Entry {
    file: File,
    size: u64,
    rows: Vec<Row>,
}

/// Describes one section, which starts where the one before it ends.
struct Row {
    end: u64,
    checksum: u64,
}

impl Entry {
    pub fn section(&self, index: usize) -> Option<Vec<u8>> {
        let row = self.rows.get(index)?;
        let start =
            if index == 0 { COUNT_BYTES + self.rows.len() as u64 * ROW_BYTES } else { self.rows[index - 1].end };
        let bytes = self.bytes_at(start, row.end.checked_sub(start)?)?;
        if xxh3_64(&bytes) == row.checksum { Some(bytes) } else { None }
    }

    pub fn value<T: DeserializeOwned>(&self, index: usize) -> Option<T> {
        postcard::from_bytes(&self.section(index)?).ok()
    }

    fn bytes_at(&self, start: u64, length: u64) -> Option<Vec<u8>> {
        // A damaged length must not be allocated.
        if start.checked_add(length)? > self.size {
            return None;
        }
        let mut bytes = vec![0; length as usize];
        self.file.read_exact_at(&mut bytes, start).ok()?;
        Some(bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn damage_at_any_byte_never_gives_wrong_content() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::at(Some(folder.path().into()));
        let sections: [&[u8]; 2] = [b"first", b"second"];
        cache.put("entry", &sections);
        let intact = std::fs::read(folder.path().join("entry")).unwrap();
        let read = |index| cache.open("entry").and_then(|entry| entry.section(index));
        assert_eq!(read(1).unwrap(), b"second");
        for at in 0..intact.len() {
            let mut flipped = intact.clone();
            flipped[at] ^= 0x55;
            for damaged in [&flipped[..], &intact[..at]] {
                std::fs::write(folder.path().join("entry"), damaged).unwrap();
                assert!((0..2).all(|index| read(index).is_none_or(|bytes| bytes == sections[index])));
            }
        }
    }
}
