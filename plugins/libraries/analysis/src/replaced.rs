//! Literals that a change swapped for others.

use tidegate_sdk::repo::{self, Matching, Tree};
use tidegate_sdk::syntax::{self, FileOutline, Literal, Part};

use crate::change::{Change, File};
use crate::roles::{self, Role};
use tidegate_text::words;

/// More than this is a rewrite, whose tests and docs get other findings.
const MAX_VALUES: usize = 30;
const DISTINCTIVE_CHARS: usize = 8;

pub struct Replaced {
    pub old: String,
    pub new: String,
    pub is_text: bool,
    /// Of the new value.
    pub line: u32,
}

/// Each literal that is gone from the product, with the one that took its place.
pub fn values(change: &Change) -> Vec<(&File, Replaced)> {
    let files: Vec<&File> =
        change.sources().filter(|file| file.diff.hunks.iter().any(|it| it.old_lines > 0 && it.new_lines > 0)).collect();
    let outlines = |tree, path: fn(&File) -> &str| {
        syntax::outline(
            tree,
            &files.iter().map(|file| path(file).to_string()).collect::<Vec<_>>(),
            &[Part::Literals, Part::Imports],
        )
    };
    let sides = outlines(Tree::Base, |file| file.diff.base_path()).into_iter().zip(outlines(Tree::Head, File::path));
    let swaps = files.iter().zip(sides).flat_map(|(file, sides)| match sides {
        (Ok(before), Ok(after)) => swaps(file, &before, &after).into_iter().map(|value| (*file, value)).collect(),
        _ => Vec::new(),
    });
    swaps.take(MAX_VALUES).filter(|(_, value)| !value.is_distinctive() || !value.is_still_in_source()).collect()
}

fn swaps(file: &File, before: &FileOutline, after: &FileOutline) -> Vec<Replaced> {
    let mut found = Vec::new();
    for hunk in &file.diff.hunks {
        let within = |outline: &FileOutline, lines: std::ops::Range<u32>| -> Vec<Literal> {
            let is_product = |it: &&Literal| {
                !outline.in_test_section(it.line) && outline.imports.iter().all(|import| import.specifier != it.value)
            };
            outline
                .literals
                .iter()
                .filter(|literal| lines.contains(&literal.line))
                .filter(is_product)
                .cloned()
                .collect()
        };
        let (old, new) = (within(before, hunk.old_range()), within(after, hunk.new_range()));
        let only_in = |side: &[Literal], other: &[Literal]| -> Vec<Literal> {
            side.iter().filter(|literal| other.iter().all(|it| it.value != literal.value)).cloned().collect()
        };
        let (gone, came) = (only_in(&old, &new), only_in(&new, &old));
        let one_for_one = gone.len() == came.len() && hunk.old_lines == hunk.new_lines;
        for (at, was) in gone.iter().enumerate() {
            let shared =
                |is: &&Literal| words::words(&is.value).filter(|word| words::contains(&was.value, word)).count();
            let alike = came.iter().filter(|is| was.is_text && shared(is) > 0).max_by_key(shared);
            let is = came.get(at).filter(|is| one_for_one && is.is_text == was.is_text).or(alike);
            let kept =
                was.is_text && after.literals.iter().any(|it| it.value == was.value && !after.in_test_section(it.line));
            found.extend(is.filter(|_| !kept).map(|is| Replaced {
                old: was.value.clone(),
                new: is.value.clone(),
                is_text: was.is_text,
                line: is.line,
            }));
        }
    }
    found
}

impl Replaced {
    /// Long enough that the same text elsewhere is this one.
    pub fn is_distinctive(&self) -> bool {
        self.is_text
            && self.fixed_parts().map(str::len).sum::<usize>() >= DISTINCTIVE_CHARS
            && words::parts(&self.old).len() > 1
    }

    /// Whether a text holds the old value, in a way that the new one would not satisfy.
    pub fn is_in(&self, text: &str) -> bool {
        let has_all =
            |value: &str| value.split("{}").map(str::trim).all(|part| part.is_empty() || words::contains(text, part));
        if self.is_distinctive() { has_all(&self.old) && !has_all(&self.new) } else { text == self.old }
    }

    /// The files that hold all of the old value's words.
    pub fn holders(&self, globs: &[String]) -> Vec<String> {
        let query = words::distinct(self.fixed_parts().flat_map(words::words).map(String::from));
        let matched = repo::search(Tree::Head, &query, Matching::Exact, globs);
        matched.into_iter().filter(|file| file.hits.len() == query.len()).map(|file| file.path).collect()
    }

    fn fixed_parts(&self) -> impl Iterator<Item = &str> {
        self.old.split("{}").map(str::trim)
    }

    fn is_still_in_source(&self) -> bool {
        let paths: Vec<String> =
            self.holders(&roles::code_globs()).into_iter().filter(|path| roles::role(path) == Role::Source).collect();
        let mut outlines = syntax::outline(Tree::Head, &paths, &[Part::Literals]).into_iter().flatten();
        outlines
            .any(|outline| outline.literals.iter().any(|it| self.is_in(&it.value) && !outline.in_test_section(it.line)))
    }
}
