//! Runs a step natively, under `cargo test`, on files held in memory.
//!
//! It stands in for `repo`, and for what a checker uses of `report`. A step that parses, writes or
//! runs anything needs the real host: test it with `tidegate plugin test`.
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

use std::cell::RefCell;
use std::collections::BTreeMap;

use crate::report::{ClassifiedFile, Finding};
use crate::{Outcome, Step};

type Files = BTreeMap<String, String>;

/// A commit to run a step on.
#[derive(Clone, Default)]
pub struct Change {
    base: Files,
    head: Files,
    message: String,
    earlier_outputs: Vec<(String, String)>,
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
    pub outputs: Files,
    pub artifacts: Files,
}

thread_local! {
    static CURRENT: RefCell<(Change, Reported)> = RefCell::default();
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

    pub fn message(self, message: &str) -> Self {
        Self { message: message.into(), ..self }
    }

    /// A JSON value that an earlier step handed on.
    pub fn earlier_output(mut self, name: &str, json: &str) -> Self {
        self.earlier_outputs.push((name.into(), json.into()));
        self
    }

    pub fn run<S: Step>(&self, settings: S::Settings) -> Reported {
        CURRENT.set((self.clone(), Reported::default()));
        let outcome = S::run(settings).map_err(|error| error.to_string());
        Reported { outcome: Some(outcome), ..CURRENT.take().1 }
    }
}
