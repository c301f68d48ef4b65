//! Runs a step natively, under `cargo test`, on files held in memory.
//!
//! It stands in for `repo`, for what a checker uses of `report`, and for `syntax` if it is
//! [given a parser](Change::with_parser). A step that writes or runs anything needs the real host:
//! test it with `tidegate plugin test`.
//!
//! ```
//! # use tidegate_sdk::{NoSettings, Outcome, Result, Step, repo, report::{Finding, Priority}};
//! # struct Touched;
//! # impl Step for Touched {
//! #     type Settings = NoSettings;
//! #     fn run(_: NoSettings) -> Result<Outcome> {
//! #         for file in repo::changed_files() {
//! #             Finding::new("TOUCHED", Priority::Low, &file.path, "").line(file.hunks[0].new_start).report();
//! #         }
//! #         Ok(Outcome::Passed)
//! #     }
//! # }
//! use tidegate_sdk::testing::Change;
//!
//! let change = Change::default().before("a.txt", "one\n").before("b.txt", "").after("a.txt", "one\ntwo\n");
//! let findings = change.run::<Touched>(NoSettings {}).findings;
//! assert_eq!((findings.len(), findings[0].line), (1, Some(2)));
//! ```

#[doc(hidden)]
pub mod repo;
#[doc(hidden)]
pub mod report;
#[doc(hidden)]
pub mod syntax;

mod parser;

use std::cell::RefCell;
use std::collections::BTreeMap;

use crate::repo::Tree;
use crate::report::{ClassifiedFile, Finding};
use crate::{Outcome, Step};
pub use parser::Parser;
use parser::Parsers;

/// Each file's text, by path.
type Files = BTreeMap<String, String>;

/// A commit to run a step on.
#[derive(Clone, Default)]
pub struct Change {
    base: Files,
    head: Files,
    /// Each renamed file's old path, by its new one.
    old_paths: BTreeMap<String, String>,
    message: String,
    earlier: Earlier,
    make_parser: Option<fn(&Files) -> Parser>,
}

/// What the steps before the one under test reported.
#[derive(Clone, Default)]
struct Earlier {
    findings: Vec<Finding>,
    /// By path.
    classified: BTreeMap<String, ClassifiedFile>,
    /// Each step's JSON, by name.
    outputs: BTreeMap<String, Vec<String>>,
}

/// What a step reported.
#[derive(Default)]
pub struct Reported {
    /// The error's text, if it gave one.
    pub outcome: Option<Result<Outcome, String>>,
    pub findings: Vec<Finding>,
    /// Why each check that could not be made was not.
    pub unchecked: Vec<String>,
    pub classified: Vec<ClassifiedFile>,
    /// JSON, by name.
    pub outputs: BTreeMap<String, String>,
    pub artifacts: Files,
}

// A step calls its capabilities as free functions, so they find the test's state here.
thread_local! {
    static CHANGE: RefCell<Change> = RefCell::default();
    static PARSERS: RefCell<Option<Parsers>> = RefCell::default();
    static REPORTED: RefCell<Reported> = RefCell::default();
}

impl Change {
    /// A file that is there before the commit, and stays unless it is changed.
    pub fn before(mut self, path: &str, text: &str) -> Self {
        self.base.insert(path.into(), text.into());
        self.head.entry(path.into()).or_insert_with(|| text.into());
        self
    }

    /// A file that the commit adds or changes.
    pub fn after(mut self, path: &str, text: &str) -> Self {
        self.head.insert(path.into(), text.into());
        self
    }

    pub fn delete(mut self, path: &str) -> Self {
        self.head.remove(path);
        self
    }

    /// Moves a file that was given with [`before`](Self::before). Call [`after`](Self::after) to edit it as well.
    pub fn rename(mut self, old_path: &str, path: &str) -> Self {
        let text = self.head.remove(old_path).expect("the file to rename was given with `before`");
        self.head.insert(path.into(), text);
        self.old_paths.insert(path.into(), old_path.into());
        self
    }

    pub fn message(self, message: &str) -> Self {
        Self { message: message.into(), ..self }
    }

    /// A JSON value that an earlier step handed on.
    pub fn earlier_output(mut self, name: &str, json: &str) -> Self {
        self.earlier.outputs.entry(name.into()).or_default().push(json.into());
        self
    }

    /// Shows the step the findings, classified files and outputs of an earlier one, as `needs` does. If two earlier
    /// steps classified the same file, the later one's entry replaces the other.
    pub fn following(mut self, earlier: &Reported) -> Self {
        self.earlier.findings.extend_from_slice(&earlier.findings);
        for file in &earlier.classified {
            self.earlier.classified.insert(file.path.clone(), file.clone());
        }
        for (name, json) in &earlier.outputs {
            self = self.earlier_output(name, json);
        }
        self
    }

    /// Serves `syntax`, `repo::files` and `repo::search` from a [`Parser`]. `make_parser` is given the files before
    /// the commit, and then those after it, as each one's text by its path.
    pub fn with_parser(self, make_parser: fn(&BTreeMap<String, String>) -> Parser) -> Self {
        Self { make_parser: Some(make_parser), ..self }
    }

    pub fn run<S: Step>(&self, settings: S::Settings) -> Reported {
        CHANGE.set(self.clone());
        PARSERS.set(self.make_parser.map(|make| Parsers { base: make(&self.base), head: make(&self.head) }));
        REPORTED.take();

        let outcome = S::run(settings).map_err(|error| error.to_string());

        CHANGE.take();
        PARSERS.take();
        Reported { outcome: Some(outcome), ..REPORTED.take() }
    }

    /// A step under test cannot write, so its draft is `head`.
    fn files(&self, tree: Tree) -> &Files {
        match tree {
            Tree::Base => &self.base,
            Tree::Head | Tree::Draft => &self.head,
        }
    }
}
