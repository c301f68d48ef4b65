//! What can be said against a written test without running it.

pub mod objections;
mod tables;
pub mod weakening;

use tidegate_language::proving::TestWords;
use tidegate_languages::PROVING;
use tidegate_sdk::syntax::{FileOutline, TestCase};

pub use tables::table_made_from;

type WordList = fn(&TestWords) -> &'static [&'static str];

/// The words in one of the lists, of every language.
pub fn known_words(list: WordList) -> impl Iterator<Item = &'static str> {
    PROVING.iter().flat_map(move |language| list(language.test_words())).copied()
}

pub fn is_known(word: &str, list: WordList) -> bool {
    known_words(list).any(|known| known == word)
}

/// The names that occur in code between two lines, both included.
fn names_within(outline: &FileOutline, first: u32, last: u32) -> impl Iterator<Item = &str> {
    let is_within = move |line: &u32| (first..=last).contains(line);
    let mentions = outline.mentions.iter().filter(move |mention| mention.lines.iter().any(is_within));
    mentions.map(|mention| mention.name.as_str())
}

/// A written case, with the outline of its file.
struct CaseInFile<'a> {
    outline: &'a FileOutline,
    case: &'a TestCase,
}

impl CaseInFile<'_> {
    fn names(&self) -> impl Iterator<Item = &str> {
        names_within(self.outline, self.case.line, self.case.end_line)
    }

    fn mentions(&self, wanted: &str) -> bool {
        self.names().any(|name| name == wanted)
    }
}
