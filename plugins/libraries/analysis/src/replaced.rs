//! Literals that a change swapped for others.

use std::ops::Range;

use tidegate_sdk::repo::{Hunk, Tree};
use tidegate_sdk::syntax::{self, FileOutline, Literal, Part};
use tidegate_text::words;

use crate::change::{Change, File};
use crate::{roles, search};

/// More than this is a rewrite, whose tests and docs get other findings.
const MAX_VALUES: usize = 30;
const DISTINCTIVE_CHARS: usize = 8;
const MIN_SENTENCE_WORDS: usize = 4;

pub struct Replaced<'a> {
    pub file: &'a File,
    pub old: String,
    pub new: String,
    pub is_text: bool,
    /// Of the new value.
    pub line: u32,
}

/// Each literal that is gone from the product, with the one that took its place.
pub fn values(change: &Change) -> Vec<Replaced<'_>> {
    let rewrites_lines = |file: &&File| file.line_counts().iter().all(|count| *count > 0);
    let files: Vec<&File> = change.sources().filter(rewrites_lines).collect();
    let old_paths: Vec<String> = files.iter().map(|file| file.diff.base_path().into()).collect();
    let new_paths: Vec<String> = files.iter().map(|file| file.path().into()).collect();
    let old_outlines = syntax::outline(Tree::Base, &old_paths, &[Part::Literals, Part::Imports]);
    let new_outlines = syntax::outline(Tree::Head, &new_paths, &[Part::Literals, Part::Imports]);

    let mut found = Vec::new();
    for (file, outlines) in files.into_iter().zip(old_outlines.into_iter().zip(new_outlines)) {
        if found.len() >= MAX_VALUES {
            break;
        }
        let (Ok(before), Ok(after)) = outlines else { continue };
        for hunk in file.diff.hunks.iter().filter(|hunk| hunk.old_lines > 0) {
            found.extend(replaced_in(file, hunk, &before, &after));
        }
    }
    found.truncate(MAX_VALUES);
    found.retain(|value| !value.is_distinctive() || !value.is_still_in_source());
    found
}

fn replaced_in<'a>(file: &'a File, hunk: &Hunk, before: &FileOutline, after: &FileOutline) -> Vec<Replaced<'a>> {
    let old_literals = product_literals(before, hunk.old_range());
    let new_literals = product_literals(after, hunk.new_range());
    let removed = only_in(&old_literals, &new_literals);
    let added = only_in(&new_literals, &old_literals);
    let is_one_for_one = removed.len() == added.len() && hunk.old_lines == hunk.new_lines;
    let [old_text, new_text] = [&old_literals, &new_literals].map(|literals| joined_text(literals));

    let mut found = Vec::new();
    for (index, old) in removed.iter().enumerate() {
        let new = if is_one_for_one && added[index].is_text == old.is_text {
            Some(added[index])
        } else {
            most_alike(old, &added).or_else(|| reworded_elsewhere(old, file, after))
        };
        let Some(new) = new else { continue };
        let only_moved = old.is_text
            && after.literals.iter().any(|kept| kept.value == old.value && !after.in_test_section(kept.line));
        let is_still_part =
            old.is_text && !old.value.contains(' ') && new.value.split(' ').any(|part| part == old.value);
        // Such a name, as of a header, is mostly looked up whatever its case. A route has findings of its own.
        let is_same_name =
            (old.value.contains('-') || old.value.starts_with('/')) && old.value.eq_ignore_ascii_case(&new.value);
        let is_joined_or_split = old.is_text
            && old_text.contains(&new.value)
            && new_text.contains(&old.value)
            && (new.value.contains(&old.value) || old.value.contains(&new.value));
        let is_kept = only_moved || is_still_part || is_same_name || is_joined_or_split;
        if !is_kept && !may_read_the_same(&old.value, &new.value) {
            let is_text = old.is_text;
            found.push(Replaced { file, old: old.value.clone(), new: new.value.clone(), is_text, line: new.line });
        }
    }
    found
}

/// Whether the new text only fills its blanks another way, or now computes some of the old one's words.
fn may_read_the_same(old: &str, new: &str) -> bool {
    let [old_parts, new_parts] = [old, new].map(fixed_parts);
    let new_words: Vec<&str> = new_parts.iter().flat_map(|part| words::words(part)).collect();
    let old_word_count = old_parts.iter().flat_map(|part| words::words(part)).count();
    let computes_more = new_parts.len() > old_parts.len()
        && new_words.len() < old_word_count
        && new_words.iter().all(|word| words::contains(old, word));
    computes_more || (old_parts.len() > 1 && old_parts == new_parts)
}

/// The literals on some lines, apart from those of tests and imports.
fn product_literals(outline: &FileOutline, lines: Range<u32>) -> Vec<&Literal> {
    let is_product = |literal: &&Literal| {
        lines.contains(&literal.line)
            && !outline.in_test_section(literal.line)
            && outline.imports.iter().all(|import| import.specifier != literal.value)
    };
    outline.literals.iter().filter(is_product).collect()
}

fn joined_text(literals: &[&Literal]) -> String {
    literals.iter().filter(|literal| literal.is_text).map(|literal| literal.value.as_str()).collect()
}

fn only_in<'a>(ours: &[&'a Literal], theirs: &[&Literal]) -> Vec<&'a Literal> {
    ours.iter().copied().filter(|literal| theirs.iter().all(|other| other.value != literal.value)).collect()
}

/// A sentence may have moved to another place in its file as it was reworded.
fn reworded_elsewhere<'a>(old: &Literal, file: &File, after: &'a FileOutline) -> Option<&'a Literal> {
    if old.value.split(' ').count() < MIN_SENTENCE_WORDS {
        return None;
    }
    let added: Vec<&Literal> =
        file.diff.hunks.iter().flat_map(|hunk| product_literals(after, hunk.new_range())).collect();
    most_alike(old, &added)
}

/// The literal that shares most words with a text, if any shares one.
fn most_alike<'a>(old: &Literal, added: &[&'a Literal]) -> Option<&'a Literal> {
    if !old.is_text {
        return None;
    }
    let shared = |new: &&Literal| words::words(&new.value).filter(|word| words::contains(&old.value, word)).count();
    added.iter().copied().filter(|new| shared(new) > 0).max_by_key(shared)
}

impl Replaced<'_> {
    /// Long enough that the same text elsewhere is this one.
    pub fn is_distinctive(&self) -> bool {
        self.is_text
            && fixed_parts(&self.old).into_iter().map(str::len).sum::<usize>() >= DISTINCTIVE_CHARS
            && words::parts(&self.old).len() > 1
    }

    /// Whether a text holds the old value, in a way that the new one would not satisfy.
    pub fn is_in(&self, text: &str) -> bool {
        let has = |value: &str| fixed_parts(value).iter().all(|part| part.is_empty() || words::contains(text, part));
        if self.is_distinctive() { has(&self.old) && !has(&self.new) } else { text == self.old }
    }

    /// The files that hold all of the old value's words.
    pub fn holders(&self, globs: &[String]) -> Vec<String> {
        let query = words::distinct(fixed_parts(&self.old).into_iter().flat_map(words::words).map(String::from));
        search::files_with_all(&query, globs)
    }

    fn is_still_in_source(&self) -> bool {
        let mut paths = self.holders(&roles::code_globs());
        paths.retain(|path| roles::is_source(path));
        syntax::outline(Tree::Head, &paths, &[Part::Literals]).iter().flatten().any(|outline| {
            outline.literals.iter().any(|literal| self.is_in(&literal.value) && !outline.in_test_section(literal.line))
        })
    }
}

/// An outline writes `{}` for each computed part of a text. One that is filled in later has such as `{name}` or `%s`.
fn fixed_parts(value: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    let (mut start, mut at) = (0, 0);
    while let Some(character) = value[at..].chars().next() {
        if let Some(length) = blank_at_start(&value[at..]) {
            parts.push(value[start..at].trim());
            at += length;
            start = at;
        } else {
            at += character.len_utf8();
        }
    }
    parts.push(value[start..].trim());
    parts
}

/// Its length in bytes.
fn blank_at_start(text: &str) -> Option<usize> {
    if ["%s", "%d", "%r", "%v", "%q"].iter().any(|blank| text.starts_with(blank)) {
        return Some(2);
    }
    let (inside, _) = text.strip_prefix('{')?.split_once('}')?;
    let is_a_name = inside.chars().all(|character| words::is_word_char(character) || "!:.?".contains(character));
    if is_a_name { Some(inside.len() + 2) } else { None }
}
