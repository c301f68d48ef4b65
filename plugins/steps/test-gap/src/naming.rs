//! How well a test's name fits a changed file and its commit message.

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use tidegate_analysis::change::File;
use tidegate_analysis::languages::in_vocabulary;
use tidegate_analysis::topic::significant;
use tidegate_text::{paths, words};

/// Words that share this many first letters are taken for one: `decorator` and `decorate`.
const ROOT_LENGTH: usize = 6;

/// What a file is named for: `test_cart.py`, `cart.spec.ts` and `cart/index.ts` are all about the cart.
pub fn subject(path: &str) -> String {
    let own = without_test_words(paths::stem(path));
    if own.is_empty() || in_vocabulary(&own, |words| words.entry_stems) {
        let entry_file = paths::join(paths::folder(path), "index");
        return without_test_words(paths::module_name(&entry_file));
    }
    own
}

fn without_test_words(name: &str) -> String {
    let mut terms = words::terms(name);
    terms.retain(|term| term != "test" && term != "spec");
    // Most names have one term, and there are thousands of them.
    if terms.len() == 1 { terms.swap_remove(0) } else { terms.join("-") }
}

pub struct TestName<'a> {
    folder: &'a str,
    subject: Cow<'a, str>,
    pub terms: Vec<String>,
}

impl<'a> TestName<'a> {
    /// Give the subject if it is known, since working it out for thousands of tests is slow.
    pub fn of(path: &'a str, known_subject: Option<&'a String>) -> Self {
        let subject = match known_subject {
            Some(known) => Cow::from(known),
            None => Cow::from(subject(path)),
        };
        Self { folder: paths::folder(path), terms: significant(&subject), subject }
    }
}

/// Each from 0 to 1.
pub struct Fit {
    /// How alike the test's name and the changed file's are.
    pub likeness: f32,
    /// How much of the test's name the commit's subject says.
    pub said: f32,
}

/// The words of one changed file, to be compared with many tests.
pub struct Names<'a> {
    subject: String,
    terms: Vec<String>,
    folder_terms: Vec<String>,
    message_terms: Vec<String>,
    test_folders: FxHashMap<&'a str, TestFolder>,
}

struct TestFolder {
    terms: Vec<String>,
    /// How much of its own name the commit's subject says.
    said: f32,
}

impl<'a> Names<'a> {
    pub fn of(file: &File) -> Self {
        let subject = subject(file.path());
        let mut message_terms = Vec::new();
        for message in file.parsed_messages() {
            // A subject starts with its verb, which names no part of the project.
            let after_verb = message.subject.split_once(' ').map_or("", |(_verb, rest)| rest);
            message_terms.extend(significant(after_verb));
            message_terms.extend(significant(message.scope));
        }
        Self {
            terms: significant(&subject),
            subject,
            folder_terms: significant(paths::folder(file.path())),
            message_terms,
            test_folders: FxHashMap::default(),
        }
    }

    pub fn compare(&mut self, test: &TestName<'a>) -> Fit {
        if !self.test_folders.contains_key(test.folder) {
            let said = self.share_said(&significant(paths::name(test.folder)));
            self.test_folders.insert(test.folder, TestFolder { terms: significant(test.folder), said });
        }
        let folder = &self.test_folders[test.folder];
        Fit { likeness: self.likeness(test, folder), said: self.share_said(&test.terms).max(0.5 * folder.said) }
    }

    /// Words that the source's own path has do not count.
    fn share_said(&self, terms: &[String]) -> f32 {
        let mut counted = 0;
        let mut said = 0;
        for term in terms.iter().filter(|term| !self.terms.contains(term) && !self.folder_terms.contains(term)) {
            counted += 1;
            if self.message_terms.iter().any(|word| have_one_root(word, term)) {
                said += 1;
            }
        }
        said as f32 / counted.max(1) as f32
    }

    fn likeness(&self, test: &TestName, folder: &TestFolder) -> f32 {
        if self.subject == test.subject {
            // Many folders have a `utils`, so the folders decide among namesakes.
            let shared = self.folder_terms.iter().filter(|term| folder.terms.contains(term)).count();
            return 0.6 + 0.4 * (shared + 1) as f32 / (self.folder_terms.len().max(folder.terms.len()) + 1) as f32;
        }
        // As `test_version_command` is for `commands/version`.
        let is_in_path = |term: &String| self.terms.contains(term) || self.folder_terms.contains(term);
        if test.terms.iter().all(is_in_path)
            && self.terms.iter().all(|term| test.terms.contains(term))
            && !self.terms.is_empty()
        {
            return 0.9;
        }
        let shared = self.terms.iter().filter(|term| test.terms.contains(term) || folder.terms.contains(term)).count();
        0.5 * shared as f32 / self.terms.len().max(test.terms.len()).max(1) as f32
    }
}

fn have_one_root(a: &str, b: &str) -> bool {
    a == b || (a.len().min(b.len()) >= ROOT_LENGTH && a.get(..ROOT_LENGTH) == b.get(..ROOT_LENGTH))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_test_and_its_source_have_one_subject() {
        for path in [
            "src/shoppingCart.ts",
            "src/shopping-cart.spec.ts",
            "tests/test_shopping_carts.py",
            "shopping_cart/__init__.py",
            "shopping_cart/tests.py",
            "shopping-cart/src/lib.rs",
            "ShoppingCartTest.java",
        ] {
            assert_eq!(subject(path), "shopping-cart", "{path}");
        }
    }
}
