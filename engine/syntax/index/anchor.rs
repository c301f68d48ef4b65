//! The stored index of one tree: its paths, and which of them hold each word.

use std::borrow::Cow;

use git2::Oid;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::words::WordHash;
use crate::cache::{self, Entry};
use crate::git::Repo;
use crate::git::snapshot::Snapshot;

/// Small enough that looking up a word reads little else.
const POSTINGS_PER_BUCKET: usize = 1024;

/// Section 0 of the cache entry. Each bucket of postings is a section after it.
#[derive(Serialize, Deserialize)]
struct Header {
    tree: Vec<u8>,
    /// All paths in order, joined, since 50,000 separate strings are slow to load.
    paths: String,
    path_ends: Vec<u32>,
    /// How many different words each file has.
    vocabularies: Vec<u32>,
    buckets: usize,
    /// The blobs that could not be had. Once one can, the index is out of date.
    missing: Vec<Vec<u8>>,
}

/// How often one word occurs in one file.
#[derive(Clone, Copy)]
pub struct Posting {
    pub word: WordHash,
    /// Its position among the paths.
    pub file: u32,
    pub count: u8,
}

/// All are stored at one size, so that a word can be found in a bucket without decoding the others.
type StoredPosting = [u8; 9];

impl Posting {
    fn stored(&self) -> StoredPosting {
        let mut bytes = [self.count; 9];
        bytes[..4].copy_from_slice(&self.word.to_le_bytes());
        bytes[4..8].copy_from_slice(&self.file.to_le_bytes());
        bytes
    }

    fn read(bytes: &StoredPosting) -> Self {
        let (numbers, _) = bytes.as_chunks();
        Self { word: u32::from_le_bytes(numbers[0]), file: u32::from_le_bytes(numbers[1]), count: bytes[8] }
    }
}

enum Sections {
    Stored(Entry),
    Built(Vec<Vec<u8>>),
}

/// The words of a tree's files, in no order.
pub struct Words {
    pub postings: Vec<Posting>,
    /// How many different words each file has.
    pub vocabularies: Vec<u32>,
}

pub struct Anchor {
    header: Header,
    sections: Sections,
}

impl Anchor {
    pub fn load(repo: &Repo, key: &str) -> Option<Self> {
        let entry = repo.cache.open(key)?;
        let header: Header = entry.value(0)?;
        let still_missing = repo.prefetch(header.missing.iter().filter_map(|id| Oid::from_bytes(id).ok())).ok()?;
        if still_missing.len() != header.missing.len() {
            return None;
        }
        Some(Self { header, sections: Sections::Stored(entry) })
    }

    /// Sorts the words into buckets, and stores them under `key`. `paths` are in order.
    pub fn store<'a>(
        snapshot: &Snapshot,
        paths: impl Iterator<Item = &'a str>,
        words: Words,
        missing: &[Oid],
        key: &str,
    ) -> Self {
        let Words { mut postings, vocabularies } = words;
        let mut header = Header {
            tree: snapshot.tree.map(|tree| tree.as_bytes().to_vec()).unwrap_or_default(),
            paths: String::new(),
            path_ends: Vec::new(),
            vocabularies,
            buckets: postings.len() / POSTINGS_PER_BUCKET + 1,
            missing: missing.iter().map(|id| id.as_bytes().to_vec()).collect(),
        };
        for path in paths {
            header.paths.push_str(path);
            header.path_ends.push(header.paths.len() as u32);
        }

        postings.par_sort_unstable_by_key(|posting| (posting.word, posting.file));
        let start = |bucket| postings.partition_point(|posting| bucket_of(posting.word, header.buckets) < bucket);
        let mut sections = vec![cache::encode(&header)];
        let encode = |bucket| postings[start(bucket)..start(bucket + 1)].iter().flat_map(Posting::stored).collect();
        sections.par_extend((0..header.buckets).into_par_iter().map(encode));
        snapshot.repo.cache.put(key, &sections);
        // A search reads only a few buckets, so the rest need not stay in memory. Another process may have stored its own.
        match snapshot.repo.cache.open(key) {
            Some(entry) if entry.section(0).as_ref() == sections.first() => {
                Self { header, sections: Sections::Stored(entry) }
            }
            _ => Self { header, sections: Sections::Built(sections) },
        }
    }

    /// The indexed tree, in the repository of `like`.
    pub fn snapshot(&self, like: &Snapshot) -> Snapshot {
        Snapshot::of_tree(&like.repo, Oid::from_bytes(&self.header.tree).ok())
    }

    pub fn path(&self, index: usize) -> &str {
        let start = if index == 0 { 0 } else { self.header.path_ends[index - 1] };
        &self.header.paths[start as usize..self.header.path_ends[index] as usize]
    }

    pub fn file_count(&self) -> usize {
        self.header.path_ends.len()
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        (0..self.file_count()).map(|index| self.path(index))
    }

    pub fn paths_starting(&self, start: &str) -> impl Iterator<Item = &str> {
        let ends = &self.header.path_ends;
        // No path is empty, so each end belongs to one.
        let first = ends.partition_point(|end| ends.binary_search(end).is_ok_and(|index| self.path(index) < start));
        // glibc can take far longer to compare with an empty string than with any other.
        let has_the_start = move |path: &&str| start.is_empty() || path.starts_with(start);
        (first..self.file_count()).map(|index| self.path(index)).take_while(has_the_start)
    }

    pub fn vocabulary(&self, index: usize) -> u32 {
        self.header.vocabularies[index]
    }

    /// None if the stored index is damaged.
    pub fn postings(&self, word: WordHash) -> Option<Vec<Posting>> {
        let bucket = self.bucket(bucket_of(word, self.header.buckets))?;
        let (stored, _) = bucket.as_chunks();
        let first = stored.partition_point(|posting| Posting::read(posting).word < word);
        Some(stored[first..].iter().map(Posting::read).take_while(|posting| posting.word == word).collect())
    }

    /// None if the stored index is damaged.
    pub fn all_postings(&self) -> Option<Vec<Posting>> {
        let mut all = Vec::new();
        for bucket in 0..self.header.buckets {
            all.extend(self.bucket(bucket)?.as_chunks().0.iter().map(Posting::read));
        }
        Some(all)
    }

    fn bucket(&self, bucket: usize) -> Option<Cow<'_, [u8]>> {
        match &self.sections {
            Sections::Stored(entry) => entry.section(bucket + 1).map(Cow::Owned),
            Sections::Built(sections) => Some(Cow::Borrowed(&sections[bucket + 1])),
        }
    }
}

/// Rises with the hash, so sorted postings are already grouped by bucket.
fn bucket_of(word: WordHash, buckets: usize) -> usize {
    ((u64::from(word) * buckets as u64) >> WordHash::BITS) as usize
}
