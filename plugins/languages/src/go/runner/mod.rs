//! go test.

mod events;

use std::collections::{BTreeMap, BTreeSet};

use tidegate_language::commands::shell;
use tidegate_language::project_files::nearest;
use tidegate_language::runners::{
    Detector, FindingRunners, Job, Results, Runner, RunnerCall, Running, detector_by_folder,
};
use tidegate_sdk::syntax::{self, Part, Symbol};
use tidegate_text::paths;

use super::{Go, MODULE_FILE};

const GO_TEST: Runner = Runner::new(40, "go test", "go");

/// We set these ourselves, or they would hide a result.
const SWITCHES: &[&str] = &["-json", "-failfast", "-v"];
const OPTIONS: &[&str] = &["-count"];
/// A panic ends a package's run, and the tests that it did not come to are then run again.
const MAX_RUNS: usize = 10;
/// Linux allows no more in one argument.
const MAX_PATTERN_BYTES: usize = 100_000;

/// A test, a subtest such as `TestCart/empty`, or with no name the package itself.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Test {
    folder: String,
    name: String,
}

/// The file of each test function, since Go says only which package a test is in.
type FilesByTest = BTreeMap<Test, String>;

impl FindingRunners for Go {
    fn runner_at(&self, programs: &[&str], at: usize) -> Option<RunnerCall> {
        match programs[at..] {
            ["go", "test", ..] => Some(RunnerCall::Tests { runner: GO_TEST, words: 2 }),
            _ => None,
        }
    }

    fn detector(&self) -> Box<dyn Detector> {
        detector_by_folder(|search| match nearest(search.tree, search.test.path, &[MODULE_FILE]) {
            Some(dir) => search.suites_of(dir, "go test"),
            None => Vec::new(),
        })
    }
}

impl Running for Go {
    fn run(&self, job: &Job) -> Result<Results, String> {
        let mut own = shell::without_flags(&job.suite.arguments, SWITCHES, OPTIONS);
        own.retain(|word| !names_packages(&word.text));
        let has_own_pattern = own.iter().any(|word| word.text.starts_with("-run"));

        let mut waiting = test_functions(job);
        let mut results = Results::default();
        for attempt in 0..MAX_RUNS {
            if waiting.is_empty() {
                break;
            }
            let names_tests = (attempt > 0 || job.left_out.is_some()) && !has_own_pattern;
            let finished = job.start(&[], &job.suite.words_with(&own), &arguments(job, &waiting, names_tests))?;
            let progress = events::read(job, &finished, &waiting, &mut results);
            if attempt == 0 {
                results = job.with_exit_status(results, &finished);
            }

            let count_before = waiting.len();
            waiting.retain(|test, file| {
                !progress.started.contains(test)
                    && progress.failed_folders.contains(&test.folder)
                    && !results.broken.contains_key(file)
            });
            if waiting.len() == count_before || has_own_pattern {
                break;
            }
        }
        Ok(results)
    }

    fn code_that_fails_to_load(&self, _path: &str) -> Option<&'static str> {
        Some("func init() { panic(\"broken on purpose\") }")
    }
}

fn names_packages(argument: &str) -> bool {
    argument.ends_with("...") || argument == "." || argument.starts_with("./")
}

fn folders(tests: &FilesByTest) -> BTreeSet<&String> {
    tests.keys().map(|test| &test.folder).collect()
}

fn arguments(job: &Job, tests: &FilesByTest, names_tests: bool) -> Vec<String> {
    let mut arguments = vec!["-json".to_string(), "-count=1".into()];
    let names: BTreeSet<&str> = tests.keys().map(|test| test.name.as_str()).collect();
    let pattern = format!("-run=^({})$", Vec::from_iter(names).join("|"));
    if names_tests && pattern.len() < MAX_PATTERN_BYTES {
        arguments.push(pattern);
    }
    for folder in folders(tests) {
        arguments.push(format!("./{}", job.relative(folder)));
    }
    arguments
}

fn test_functions(job: &Job) -> FilesByTest {
    let mut files = FilesByTest::new();
    // An edit may have put a file back as the older tree has it.
    for tree in [job.revision.tree, job.revision.settings] {
        for (file, outline) in job.files.iter().zip(syntax::outline(tree, job.files, &[Part::Symbols])) {
            let Ok(outline) = outline else { continue };
            for symbol in outline.symbols.into_iter().filter(is_test_function) {
                files.insert(Test { folder: paths::folder(file).into(), name: symbol.name }, file.clone());
            }
        }
    }
    files
}

fn is_test_function(symbol: &Symbol) -> bool {
    let has_prefix = ["Test", "Example", "Fuzz"].iter().any(|prefix| symbol.name.starts_with(prefix));
    has_prefix && symbol.kind == "function" && symbol.name != "TestMain"
}
