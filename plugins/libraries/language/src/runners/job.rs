//! One run of a suite.

use tidegate_sdk::process::Finished;
use tidegate_sdk::repo::Tree;
use tidegate_sdk::workspace::Edit;
use tidegate_text::paths;

use super::{Hit, Results, Suite};
use crate::commands::Invocation;
use crate::commands::shell::{Word, quote};

/// The name of the scratch file that a runner writes its report to.
pub const REPORT: &str = "report";

/// The files that tests run on: a tree, with edits on top.
pub struct Revision {
    pub tree: Tree,
    pub edits: Vec<Edit>,
    /// The edits make no code wrong, so the tests may have what they usually get.
    pub has_harmless_edits: bool,
    /// The tree whose scripts say how tests are run.
    pub settings: Tree,
    pub timeout_ms: Option<u64>,
    /// The tests are run only so that the host can see where they try to connect.
    pub is_watched: bool,
}

impl Revision {
    pub fn of(tree: Tree) -> Self {
        Self::edited(tree, Vec::new())
    }

    pub fn edited(tree: Tree, edits: Vec<Edit>) -> Self {
        Self { tree, edits, has_harmless_edits: false, settings: tree, timeout_ms: None, is_watched: false }
    }
}

/// Starts a command on a job's revision, after all that the project needs to have run first.
pub trait Launcher {
    fn launch(&self, job: &Job, call: &Invocation, arguments: &[String]) -> Result<Finished, String>;
}

pub struct Job<'a> {
    pub suite: &'a Suite,
    /// Those that results are wanted for.
    pub files: &'a [String],
    /// The suite's other test files. None to run all that the runner finds.
    pub left_out: Option<&'a [String]>,
    pub revision: &'a Revision,
    /// The path to write a report to. Our own reporters find it in `$TIDEGATE_REPORT`.
    pub report: String,
    pub launcher: &'a dyn Launcher,
}

impl Job<'_> {
    /// Runs the shell commands in `settings`. Then starts `words`, which the shell reads, with literal `arguments`.
    pub fn start(&self, settings: &[String], words: &[Word], arguments: &[String]) -> Result<Finished, String> {
        let mut call = Invocation { words: words.to_vec(), ..self.suite.start.clone() };
        call.words.push(Word::written("\"$@\""));
        call.settings.push(format!("export CI=true TIDEGATE_REPORT={}", quote(&self.report)));
        call.settings.extend_from_slice(settings);
        self.launcher.launch(self, &call, arguments)
    }

    /// Adds a crash if the run failed and its results do not show why. Every runner's results must pass through this.
    pub fn with_exit_status(&self, mut results: Results, finished: &Finished) -> Results {
        results.check_exit(&self.suite.label(), self.files, finished);
        results.hits.extend(Hit::all_of(finished));
        results
    }

    /// The results of a run in which one of our own reporters wrote the report.
    pub fn read_own_report(&self, finished: &Finished) -> Results {
        let report = finished.scratch_file(REPORT).unwrap_or_default();
        self.with_exit_status(Results::from_lines(report, &finished.root), finished)
    }

    /// A file's path from the suite's folder.
    pub fn relative(&self, file: &str) -> String {
        paths::relative(self.suite.dir(), file)
    }
}
