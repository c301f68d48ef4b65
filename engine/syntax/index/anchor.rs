//! The stored index of one tree: its paths, and which of them hold each word.

use git2::Oid;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::words::{self, WordCounts, WordHash};
use crate::cache::{self, Entry};
use crate::git::Repo;
use crate::git::snapshot::Snapshot;
use crate::model::change::EntryKind;
use crate::model::error::{Result, ensure};

/// Small enough that looking up a word reads little else.
const POSTINGS_PER_BUCKET: usize = 1024;
/// Bounds how many files' words are held at once while indexing.
const FILES_PER_BATCH: usize = 2048;

/// At most one file in this many may be missing.
const MAX_MISSING_SHARE: usize = 25;
const MEDIA: [&str; 18] = [
    "png", "jpg", "jpeg", "gif", "webp", "ico", "svg", "pdf", "mp4", "webm", "mp3", "woff", "woff2", "ttf", "zip",
    "gz", "whl", "wasm",
];

#[derive(Serialize, Deserialize)]
struct Header {
    tree: Vec<u8>,
    /// All paths in order, joined, since 50,000 separate strings are slow to load.
    paths: String,
    path_ends: Vec<u32>,
    vocabularies: Vec<u32>,
    buckets: usize,
    /// The blobs that could not be had. Once one can, the index is out of date.
    missing: Vec<Vec<u8>>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Posting {
    #[serde(with = "postcard::fixint::le")]
    word: WordHash,
    pub file: u32,
    pub count: u8,
}

enum Sections {
    Stored(Entry),
    Built(Vec<Vec<u8>>),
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
        (still_missing.len() == header.missing.len()).then_some(Self { header, sections: Sections::Stored(entry) })
    }

    /// Indexes a snapshot without edits, reading only the files that `previous` does not cover.
    pub fn build(snapshot: &Snapshot, previous: Option<&Self>, key: &str) -> Result<Self> {
        let files = Snapshot::of_tree(&snapshot.repo, None).differences(snapshot)?;
        let mut header = Header {
            tree: snapshot.tree.map(|tree| tree.as_bytes().to_vec()).unwrap_or_default(),
            paths: String::new(),
            path_ends: Vec::new(),
            vocabularies: vec![0; files.len()],
            buckets: 0,
            missing: Vec::new(),
        };
        for file in &files {
            header.paths.push_str(&file.path);
            header.path_ends.push(header.paths.len() as u32);
        }

        let (mut postings, mut covered) = (Vec::new(), vec![false; files.len()]);
        if let Some((previous, kept)) = previous.and_then(|it| Some((it, it.all_postings()?))) {
            let changed = previous.snapshot(snapshot).differences(snapshot)?;
            let moved = |(old, path): (usize, &str)| {
                let same = changed.binary_search_by(|it| it.path.as_str().cmp(path)).is_err();
                let new = files.binary_search_by(|it| it.path.as_str().cmp(path)).ok().filter(|_| same)?;
                (covered[new], header.vocabularies[new]) = (true, previous.vocabulary(old));
                Some(new as u32)
            };
            let positions: Vec<Option<u32>> = previous.paths().enumerate().map(moved).collect();
            postings = kept;
            postings.retain_mut(|posting| positions[posting.file as usize].map(|new| posting.file = new).is_some());
        }

        let blob =
            |index: usize| files[index].new.filter(|it| it.kind() == EntryKind::File && !is_media(&files[index].path));
        let missing = snapshot.repo.prefetch((0..files.len()).filter_map(|index| Some(blob(index)?.id)))?;
        // A mirror may leave out a few large files. With more gone, a search would miss what matters.
        ensure!(
            missing.len() * MAX_MISSING_SHARE <= files.len(),
            "{} files are missing from this repository, and git could not fetch them",
            missing.len()
        );
        header.missing = missing.iter().map(|id| id.as_bytes().to_vec()).collect();
        let unread: Vec<usize> = (0..files.len())
            .filter(|&at| !covered[at] && blob(at).is_some_and(|it| !missing.contains(&it.id)))
            .collect();
        for batch in unread.chunks(FILES_PER_BATCH) {
            let read = |&index: &usize| words_of(snapshot, &files[index].path);
            for (&index, counts) in batch.iter().zip(batch.par_iter().map(read).collect::<Result<Vec<_>>>()?) {
                header.vocabularies[index] = counts.len() as u32;
                postings.extend(counts.into_iter().map(|(word, count)| Posting { word, file: index as u32, count }));
            }
        }

        postings.par_sort_unstable_by_key(|posting| (posting.word, posting.file));
        header.buckets = postings.len() / POSTINGS_PER_BUCKET + 1;
        let start = |bucket| postings.partition_point(|posting| bucket_of(posting.word, header.buckets) < bucket);
        let mut sections = vec![cache::encode(&header)];
        let encode = |bucket| cache::encode(&&postings[start(bucket)..start(bucket + 1)]);
        sections.par_extend((0..header.buckets).into_par_iter().map(encode));
        snapshot.repo.cache.put(key, &sections);
        Ok(Self { header, sections: Sections::Built(sections) })
    }

    /// The indexed tree, in the repository of `like`.
    pub fn snapshot(&self, like: &Snapshot) -> Snapshot {
        Snapshot::of_tree(&like.repo, Oid::from_bytes(&self.header.tree).ok())
    }

    pub fn path(&self, index: usize) -> &str {
        let start = index.checked_sub(1).map_or(0, |before| self.header.path_ends[before]);
        &self.header.paths[start as usize..self.header.path_ends[index] as usize]
    }

    pub fn file_count(&self) -> usize {
        self.header.path_ends.len()
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        (0..self.file_count()).map(|index| self.path(index))
    }

    pub fn vocabulary(&self, index: usize) -> u32 {
        self.header.vocabularies[index]
    }

    /// None if the stored index is damaged.
    pub fn postings(&self, word: WordHash) -> Option<Vec<Posting>> {
        let mut postings = self.bucket(bucket_of(word, self.header.buckets))?;
        postings.retain(|posting| posting.word == word);
        Some(postings)
    }

    fn all_postings(&self) -> Option<Vec<Posting>> {
        let mut all = Vec::new();
        for bucket in 0..self.header.buckets {
            all.extend(self.bucket(bucket)?);
        }
        Some(all)
    }

    fn bucket(&self, bucket: usize) -> Option<Vec<Posting>> {
        match &self.sections {
            Sections::Stored(entry) => entry.value(bucket + 1),
            Sections::Built(sections) => postcard::from_bytes(&sections[bucket + 1]).ok(),
        }
    }
}

/// Rises with the hash, so sorted postings are already grouped by bucket.
fn bucket_of(word: WordHash, buckets: usize) -> usize {
    ((u64::from(word) * buckets as u64) >> WordHash::BITS) as usize
}

/// It has no words worth finding, so a partial clone need not fetch it.
pub fn is_media(path: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, extension)| MEDIA.contains(&extension))
}

pub fn words_of(snapshot: &Snapshot, path: &str) -> Result<WordCounts> {
    Ok(snapshot.text(path)?.map(|text| words::count(text.as_bytes())).unwrap_or_default())
}
