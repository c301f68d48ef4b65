//! Which files hold some words, after the change.

use tidegate_sdk::repo::{self, Matching, Tree};

pub fn files_with_any(words: &[String], globs: &[String]) -> Vec<String> {
    if words.is_empty() {
        return Vec::new();
    }
    repo::search(Tree::Head, words, Matching::Exact, globs).into_iter().map(|file| file.path).collect()
}

pub fn files_with_all(words: &[String], globs: &[String]) -> Vec<String> {
    let matched = repo::search(Tree::Head, words, Matching::Exact, globs);
    matched.into_iter().filter(|file| file.hits.len() == words.len()).map(|file| file.path).collect()
}
