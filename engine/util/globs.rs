//! Path patterns, as users and steps write them.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex};

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use super::sync::Locked;
use crate::model::error::Result;

const MAX_REMEMBERED: usize = 256;

/// `*` stays within a folder, and `**` crosses folders.
#[derive(Clone, Default)]
pub struct Globs {
    set: Arc<GlobSet>,
    /// Of the patterns that only say how a path ends. Most do, and are tried on every path of a repository.
    endings: Arc<Vec<String>>,
    shared_start: String,
}

impl Globs {
    pub fn new<S: AsRef<str>>(patterns: impl IntoIterator<Item = S>) -> Result<Self> {
        // Steps ask for the same few again and again, and compiling one takes longer than matching it.
        static COMPILED: LazyLock<Mutex<HashMap<Vec<String>, Globs>>> = LazyLock::new(Mutex::default);
        let patterns: Vec<String> = patterns.into_iter().map(|pattern| pattern.as_ref().into()).collect();
        if let Some(known) = COMPILED.locked().get(&patterns) {
            return Ok(known.clone());
        }
        let mut set = GlobSetBuilder::new();
        let mut endings = Vec::new();
        for pattern in &patterns {
            if let Some(ending) = ending_of(pattern) {
                endings.push(ending.into());
            } else {
                set.add(GlobBuilder::new(pattern).literal_separator(true).build()?);
            }
        }
        let globs = Self {
            set: Arc::new(set.build()?),
            endings: Arc::new(endings),
            shared_start: shared_start(&patterns).into(),
        };
        let mut compiled = COMPILED.locked();
        if compiled.len() < MAX_REMEMBERED {
            compiled.insert(patterns, globs.clone());
        }
        Ok(globs)
    }

    /// What every path starts with that these admit.
    pub fn shared_start(&self) -> &str {
        &self.shared_start
    }

    /// As people write them: `./db`, `db` and `db/` each stand for all that is in that folder too.
    pub fn for_files_or_folders(patterns: &[String]) -> Result<Self> {
        let plain = patterns.iter().map(|pattern| pattern.trim_start_matches("./").trim_end_matches('/'));
        let with_contents = |pattern: &str| {
            let suffix = if pattern.ends_with('*') { "" } else { "/**" };
            [pattern.to_string(), format!("{pattern}{suffix}")]
        };
        Self::new(plain.flat_map(with_contents))
    }

    pub fn matches(&self, path: &str) -> bool {
        let has_ending = |ending: &String| path.bytes().rev().take(ending.len()).eq(ending.bytes().rev());
        self.endings.iter().any(has_ending) || (!self.set.is_empty() && self.set.is_match(path))
    }

    pub fn is_empty(&self) -> bool {
        self.set.is_empty() && self.endings.is_empty()
    }

    /// Like `matches`, but no patterns at all let every path through.
    pub fn admits(&self, path: &str) -> bool {
        self.is_empty() || self.matches(path)
    }
}

fn shared_start(patterns: &[String]) -> &str {
    let Some(first) = patterns.first() else { return "" };
    let mut start = first.split(['*', '?', '[', '{', '\\']).next().unwrap_or_default();
    while !patterns.iter().all(|pattern| pattern.starts_with(start)) {
        start = &start[..start.floor_char_boundary(start.len() - 1)];
    }
    start
}

fn ending_of(pattern: &str) -> Option<&str> {
    let is_plain = |character: char| character.is_alphanumeric() || matches!(character, '.' | '-' | '_');
    pattern.strip_prefix("**/*").filter(|ending| ending.chars().all(is_plain))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shared_start_ends_before_any_wildcard_or_difference() {
        for (patterns, expected) in [
            (&["src/a/*.js", "src/b/**"][..], "src/"),
            (&["src/é", "src/è"], "src/"),
            (&["src/{a,b}"], "src/"),
            (&["src/a", "**/a"], ""),
            (&[], ""),
        ] {
            assert_eq!(Globs::new(patterns).unwrap().shared_start(), expected);
        }
    }

    #[test]
    fn only_two_stars_cross_folders() {
        let cases = [
            ("*.md", "a.md", true),
            ("*.md", "docs/a.md", false),
            ("**/*.md", "a.md", true),
            ("**/*.md", "docs/deep/a.md", true),
            ("**/*.md", "docs.md/a", false),
            ("**/*.{md,txt}", "docs/a.txt", true),
            ("docs/*", "docs/deep/a.md", false),
        ];
        for (pattern, path, expected) in cases {
            assert_eq!(Globs::new([pattern]).unwrap().matches(path), expected, "{pattern} on {path}");
        }
    }
}
