//! Reads the events that `go test -json` prints.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use tidegate_language::project_files::{nearest_from, text_in};
use tidegate_language::runners::{Job, Results, Verdict};
use tidegate_sdk::process::Finished;
use tidegate_sdk::repo::Tree;
use tidegate_text::paths;

use super::{FilesByTest, Test, folders};
use crate::go::MODULE_FILE;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Event {
    action: String,
    package: String,
    test: String,
    output: String,
}

/// How far a run came.
#[derive(Default)]
pub struct Progress {
    /// The test functions that were started.
    pub started: BTreeSet<Test>,
    /// The folders whose packages failed.
    pub failed_folders: BTreeSet<String>,
}

struct Reader<'a> {
    files: &'a FilesByTest,
    results: &'a mut Results,
    progress: Progress,
    output: BTreeMap<Test, String>,
    /// The tests that have started, and have no result yet.
    running: BTreeSet<Test>,
    folders_with_a_failed_test: BTreeSet<String>,
}

/// Adds the results of the tests in `files`.
pub fn read(job: &Job, finished: &Finished, files: &FilesByTest, results: &mut Results) -> Progress {
    let mut folders_by_package = BTreeMap::new();
    for folder in folders(files) {
        folders_by_package.insert(import_path(job.revision.tree, folder), folder);
    }
    let mut reader = Reader {
        files,
        results,
        progress: Progress::default(),
        output: BTreeMap::new(),
        running: BTreeSet::new(),
        folders_with_a_failed_test: BTreeSet::new(),
    };
    let mut build_output = String::new();
    for line in finished.stdout.lines() {
        let Ok(event) = serde_json::from_str::<Event>(line) else { continue };
        if event.action == "build-output" {
            build_output += &event.output;
        }
        if let Some(folder) = folders_by_package.get(&event.package) {
            reader.add_event(folder, event);
        }
    }
    reader.fail_unfinished_tests();
    reader.break_unexplained_packages(job, &(build_output + &finished.stderr));
    reader.progress
}

impl Reader<'_> {
    fn add_event(&mut self, folder: &str, event: Event) {
        let test = Test { folder: folder.into(), name: event.test };
        match event.action.as_str() {
            "run" => {
                self.progress.started.insert(function_of(&test));
                self.running.insert(test);
            }
            "pass" => self.finish(&test, Verdict::Passed),
            "skip" => self.finish(&test, Verdict::Skipped),
            "fail" => {
                if test.name.is_empty() {
                    self.progress.failed_folders.insert(folder.into());
                } else {
                    self.folders_with_a_failed_test.insert(folder.into());
                }
                self.finish(&test, Verdict::Failed(self.output_of(&test)));
            }
            _ => *self.output.entry(test).or_default() += &event.output,
        }
    }

    fn finish(&mut self, test: &Test, verdict: Verdict) {
        self.running.remove(test);
        if let Some(file) = self.files.get(&function_of(test)) {
            self.results.add(file, &test.name.replace('/', " > "), verdict);
        }
    }

    fn output_of(&self, test: &Test) -> String {
        self.output.get(test).cloned().unwrap_or_default()
    }

    /// A test that ends the process, or runs out of time, gets no result of its own.
    fn fail_unfinished_tests(&mut self) {
        for test in std::mem::take(&mut self.running) {
            if self.progress.failed_folders.contains(&test.folder) && self.files.contains_key(&test) {
                self.finish(&test, Verdict::Failed(self.output_of(&test)));
                self.folders_with_a_failed_test.insert(test.folder);
            }
        }
    }

    /// A package that failed with no failing test did not build, or did not get through its set-up.
    fn break_unexplained_packages(&mut self, job: &Job, errors: &str) {
        for folder in self.progress.failed_folders.difference(&self.folders_with_a_failed_test) {
            let own_output = self.output_of(&Test { folder: folder.clone(), name: String::new() });
            for file in job.files.iter().filter(|file| paths::folder(file) == folder) {
                self.results.break_file(file, &format!("{errors}{own_output}"));
            }
        }
    }
}

/// The test function that a subtest is in.
fn function_of(test: &Test) -> Test {
    Test { folder: test.folder.clone(), name: test.name.split('/').next().unwrap_or_default().into() }
}

fn import_path(tree: Tree, folder: &str) -> String {
    let root = nearest_from(tree, folder, &[MODULE_FILE]).unwrap_or_default();
    let text = text_in(tree, root, MODULE_FILE);
    let module = text.lines().find_map(|line| line.trim().strip_prefix("module")?.split_whitespace().next());
    paths::join(module.unwrap_or_default().trim_matches('"'), &paths::relative(root, folder))
}
