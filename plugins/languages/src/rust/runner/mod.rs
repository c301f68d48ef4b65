//! cargo test.

mod output;

use std::collections::{BTreeMap, BTreeSet};

use tidegate_language::commands::shell::{self, Word};
use tidegate_language::project_files::{nearest, text_in};
use tidegate_language::runners::{
    Detector, FindingRunners, Job, Results, Runner, RunnerCall, Running, declared, detector_by_folder,
};
use tidegate_text::paths;

use super::{CARGO_MANIFEST, Rust};

/// Unless targets are named, cargo also builds the examples and runs those in comments.
const CARGO_TEST: Runner = Runner::new(30, "cargo test", "rs").always_naming_files();

/// We set these ourselves, or they would change what is printed for each test.
const SWITCHES: &[&str] = &["--no-fail-fast", "-q", "--quiet", "--nocapture", "--no-capture", "--show-output"];
const OPTIONS: &[&str] = &["--color", "--message-format", "--format"];
const FLAGS: [&str; 3] = ["--no-fail-fast", "--color=never", "--message-format=json-render-diagnostics"];
const TARGET_FLAGS: &[&str] = &["--lib", "--bins", "--bin", "--tests", "--test", "--doc", "--all-targets"];

/// The files that declare a test of each name.
type FilesByName<'a> = BTreeMap<String, BTreeSet<&'a String>>;

impl FindingRunners for Rust {
    fn runner_at(&self, programs: &[&str], at: usize) -> Option<RunnerCall> {
        match programs[at..] {
            ["cargo", "test", ..] => Some(RunnerCall::Tests { runner: CARGO_TEST, words: 2 }),
            _ => None,
        }
    }

    fn manifest_for_all_tests(&self) -> Option<&'static str> {
        Some(CARGO_MANIFEST)
    }

    fn detector(&self) -> Box<dyn Detector> {
        detector_by_folder(|search| match nearest(search.tree, search.test.path, &[CARGO_MANIFEST]) {
            Some(dir) => search.suites_of(dir, "cargo test"),
            None => Vec::new(),
        })
    }
}

impl Running for Rust {
    fn run(&self, job: &Job) -> Result<Results, String> {
        let own = shell::without_flags(&job.suite.arguments, SWITCHES, OPTIONS);
        let (for_cargo, for_tests) = match own.iter().position(|word| word.text == "--") {
            Some(at) => (&own[..at], &own[at + 1..]),
            None => (&own[..], &[][..]),
        };
        let files_by_name = declared_tests(job);
        let mut words = job.suite.words_with(for_cargo);
        words.extend(FLAGS.map(Word::written));

        let mut filters = Vec::new();
        let names_own_targets = for_cargo.iter().any(|word| TARGET_FLAGS.contains(&word.text.as_str()));
        if job.left_out.is_some() && !names_own_targets {
            if are_test_targets(job) {
                // Each target is linked by itself, so naming them saves most of a build.
                words.extend(job.files.iter().map(|file| Word::quoted(&format!("--test={}", paths::stem(file)))));
            } else {
                words.push(Word::written("--tests"));
                // A target's root answers for the cases that macros make, whose names we do not know.
                if !job.files.iter().any(|file| may_be_a_root(file)) {
                    filters.extend(files_by_name.keys().cloned());
                }
            }
        }
        words.push(Word::written("--"));
        words.extend_from_slice(for_tests);

        // cargo names each target on stderr, and the target names its tests on stdout.
        let settings = ["export CARGO_TERM_QUIET=false RUST_TEST_NOCAPTURE=0".to_string(), "exec 2>&1".into()];
        let mut finished = job.start(&settings, &words, &filters)?;
        let results = output::read(&finished, &files_by_name, &job.files[0]);
        finished.stdout = output::without_json(&finished.stdout);
        Ok(job.with_exit_status(results, &finished))
    }
}

fn declared_tests<'a>(job: &Job<'a>) -> FilesByName<'a> {
    let mut files_by_name = FilesByName::new();
    for file in job.files {
        // An edit may have put a file back as the older tree has it.
        for tree in [job.revision.tree, job.revision.settings] {
            for case in declared::cases(tree, file) {
                files_by_name.entry(case.name).or_default().insert(file);
            }
        }
    }
    files_by_name
}

/// Each file in `tests/` is a target of its own name, unless the manifest says otherwise.
fn are_test_targets(job: &Job) -> bool {
    let manifest: toml::Table = text_in(job.revision.tree, job.suite.dir(), CARGO_MANIFEST).parse().unwrap_or_default();
    let finds_targets_itself = manifest.get("package").is_some_and(|package| package.get("autotests").is_none());
    finds_targets_itself
        && !manifest.contains_key("test")
        && job.files.iter().all(|file| paths::folder(&job.relative(file)) == "tests")
}

fn may_be_a_root(file: &str) -> bool {
    matches!(paths::name(file), "lib.rs" | "main.rs") || matches!(paths::name(paths::folder(file)), "tests" | "bin")
}
