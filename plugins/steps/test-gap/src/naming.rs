//! How well a test's name fits a changed file and its commit message.

use std::borrow::Cow;
use std::collections::HashMap;

use tidegate_analysis::change::File;
use tidegate_analysis::relevance::significant;
use tidegate_text::{paths, words};

/// What a file is named for: `test_cart.py`, `cart.spec.ts` and `cart/index.ts` are all about the cart.
pub fn subject(path: &str) -> String {
    let bare = |name: &str| {
        let mut terms = words::terms(name);
        terms.retain(|term| term != "test" && term != "spec");
        terms.join("-")
    };
    let own = bare(paths::stem(path));
    if own.is_empty() || matches!(own.as_str(), "index" | "mod" | "init" | "main" | "lib") {
        bare(paths::module_name(&paths::join(paths::folder(path), "index")))
    } else {
        own
    }
}

pub struct TestName<'a> {
    folder: &'a str,
    subject: Cow<'a, str>,
    pub terms: Vec<String>,
}

impl<'a> TestName<'a> {
    pub fn of(path: &'a str, known_subject: Option<&'a String>) -> Self {
        let subject = known_subject.map_or_else(|| subject(path).into(), Cow::from);
        Self { folder: paths::folder(path), terms: significant(&subject), subject }
    }
}

/// The words of one changed file, to be compared with many tests.
pub struct Names<'a> {
    subject: String,
    terms: Vec<String>,
    folder_terms: Vec<String>,
    said: Vec<String>,
    /// For each folder of tests: its terms, and how much of its own name the commit says.
    test_folders: HashMap<&'a str, (Vec<String>, f32)>,
}

impl<'a> Names<'a> {
    pub fn of(file: &File) -> Self {
        let subject = subject(file.path());
        Self {
            terms: significant(&subject),
            subject,
            folder_terms: significant(paths::folder(file.path())),
            said: file.parsed_messages().flat_map(|it| [it.subject, it.scope]).flat_map(significant).collect(),
            test_folders: HashMap::new(),
        }
    }

    /// How alike the two names are, and how much of the test's name the commit says. Each from 0 to 1.
    pub fn compare(&mut self, test: &TestName<'a>) -> (f32, f32) {
        if !self.test_folders.contains_key(test.folder) {
            let said = self.share_said(&significant(paths::name(test.folder)));
            self.test_folders.insert(test.folder, (significant(test.folder), said));
        }
        let (their_folders, folder_said) = &self.test_folders[test.folder];
        (self.affinity(test, their_folders), self.share_said(&test.terms).max(0.5 * folder_said))
    }

    /// Words that the source's own name has do not count.
    fn share_said(&self, terms: &[String]) -> f32 {
        let others = || terms.iter().filter(|term| !self.terms.contains(term));
        // `decorator` is named by "decorate".
        let alike = |a: &String, b: &String| a == b || a.len().min(b.len()) > 5 && a.get(..6) == b.get(..6);
        let said = others().filter(|term| self.said.iter().any(|word| alike(word, term)));
        said.count() as f32 / others().count().max(1) as f32
    }

    fn affinity(&self, test: &TestName, their_folders: &[String]) -> f32 {
        if self.subject == test.subject {
            // Many folders have a `utils`.
            let shared = self.folder_terms.iter().filter(|term| their_folders.contains(term)).count();
            return 0.6 + 0.4 * (shared + 1) as f32 / (self.folder_terms.len().max(their_folders.len()) + 1) as f32;
        }
        let shared = self.terms.iter().filter(|term| test.terms.contains(term) || their_folders.contains(term)).count();
        0.5 * shared as f32 / self.terms.len().max(test.terms.len()).max(1) as f32
    }
}
