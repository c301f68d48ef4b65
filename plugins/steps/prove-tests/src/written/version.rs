//! One version of a file, with its outline.

use tidegate_runners::{declared, inline_tests};
use tidegate_sdk::repo::{self, Tree};
use tidegate_sdk::syntax::{self, FileOutline, Part, TestCase};
use tidegate_text::words;

const PARTS: [Part; 6] = [Part::Tests, Part::Symbols, Part::Imports, Part::Calls, Part::Literals, Part::Mentions];

pub struct Version {
    pub text: String,
    /// None if it cannot be parsed.
    pub outline: Option<FileOutline>,
}

impl Version {
    pub fn read(tree: Tree, path: &str) -> Option<Self> {
        Some(Self { text: repo::text(tree, path)?, outline: syntax::outline_of(tree, path, &PARTS) })
    }

    pub fn cases(&self) -> &[TestCase] {
        self.outline.as_ref().map_or(&[], |outline| &outline.tests)
    }

    pub fn line(&self, number: u32) -> String {
        words::lines(&self.text, number, number)
    }

    pub fn source_of(&self, case: &TestCase) -> String {
        words::lines(&self.text, case.line, case.end_line)
    }

    /// The text without its inline tests.
    pub fn code(&self) -> String {
        match &self.outline {
            Some(outline) => inline_tests::split(&self.text, outline).code,
            None => self.text.clone(),
        }
    }

    /// The line on which its last section of inline tests starts.
    pub fn start_of_inline_tests(&self) -> Option<u32> {
        Some(self.outline.as_ref()?.test_sections.last()?.line)
    }

    /// The case that a runner reported under this name.
    pub fn declaration_of(&self, reported: &str) -> Option<&TestCase> {
        declared::declaration_of(self.cases(), reported)
    }
}
