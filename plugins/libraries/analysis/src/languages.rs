//! Finding the language that answers for a file.

use tidegate_language::semantics::{Semantics, Vocabulary};
use tidegate_language::test_layout::TestLayout;
use tidegate_languages::other::Other;
use tidegate_languages::{SEMANTICS, TEST_LAYOUTS, for_path};

pub fn semantics(path: &str) -> &'static dyn Semantics {
    for_path(SEMANTICS, path).unwrap_or(&Other)
}

pub fn test_layout(path: &str) -> &'static dyn TestLayout {
    for_path(TEST_LAYOUTS, path).unwrap_or(&Other)
}

/// Picks one list out of a vocabulary.
type List = fn(&Vocabulary) -> &'static [&'static str];

/// One list of every language's vocabulary, joined.
pub fn vocabulary(list: List) -> impl Iterator<Item = &'static str> {
    let supported = SEMANTICS.iter().map(|language| language.vocabulary());
    supported.chain([Other.vocabulary()]).flat_map(list).copied()
}

pub fn in_vocabulary(word: &str, list: List) -> bool {
    vocabulary(list).any(|known| known == word)
}
