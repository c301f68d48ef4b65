//! cargo test, whose results are only text on stable Rust.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use tidegate_sdk::process::Finished;
use tidegate_sdk::repo;
use tidegate_text::paths;

use crate::shell::{self, Word};
use crate::suite::Job;
use crate::{Results, Verdict, declared};

/// We set these ourselves, or they would change what is printed for each test.
const SWITCHES: [&str; 6] = ["--no-fail-fast", "-q", "--quiet", "--nocapture", "--no-capture", "--show-output"];
const OPTIONS: [&str; 3] = ["--color", "--message-format", "--format"];
const TARGET_FLAGS: [&str; 7] = ["--lib", "--bins", "--bin", "--tests", "--test", "--doc", "--all-targets"];

pub fn run(job: &Job) -> Result<Results, String> {
    let own = shell::without_flags(&job.suite.arguments, &SWITCHES, &OPTIONS);
    let (for_cargo, for_tests) = own.split_at(own.iter().position(|word| word.text == "--").unwrap_or(own.len()));
    let mut words = job.words_with(for_cargo);
    words.extend(["--no-fail-fast", "--color=never", "--message-format=json-render-diagnostics"].map(Word::written));

    // The files that declare each test's name.
    let mut homes: BTreeMap<String, BTreeSet<&String>> = BTreeMap::new();
    for file in job.files {
        for case in [job.ground.tree, job.ground.settings].into_iter().flat_map(|tree| declared::cases(tree, file)) {
            homes.entry(case.name).or_default().insert(file);
        }
    }
    let mut filters = Vec::new();
    if job.left_out.is_some() && !for_cargo.iter().any(|word| TARGET_FLAGS.contains(&word.text.as_str())) {
        // Each target is linked by itself, so naming them saves most of a build.
        if are_test_targets(job) {
            words.extend(
                job.files.iter().map(|file| Word::written(&shell::quote(&format!("--test={}", paths::stem(file))))),
            );
        } else {
            words.push(Word::written("--tests"));
            // A target's root answers for the cases that macros make, whose names we do not know.
            if !job.files.iter().any(|file| may_be_a_root(file)) {
                filters.extend(homes.keys().cloned());
            }
        }
    }
    words.push(Word::written("--"));
    words.extend(for_tests.iter().skip(1).cloned());
    // cargo names each target on stderr, and the target names its tests on stdout.
    let settings = ["export CARGO_TERM_QUIET=false RUST_TEST_NOCAPTURE=0".to_string(), "exec 2>&1".into()];
    let mut finished = job.start(&settings, &words, &filters)?;
    let results = read(job, &finished, &homes);
    finished.stdout =
        finished.stdout.lines().filter(|line| !line.starts_with("{\"reason\"")).collect::<Vec<_>>().join("\n");
    Ok(job.checked(results, &finished))
}

/// Each file in `tests/` is a target of its own name, unless the manifest says otherwise.
fn are_test_targets(job: &Job) -> bool {
    let manifest = repo::text(job.ground.tree, &paths::join(job.suite.dir(), "Cargo.toml")).unwrap_or_default();
    let manifest: toml::Table = manifest.parse().unwrap_or_default();
    let is_automatic = manifest.get("package").is_some_and(|package| package.get("autotests").is_none());
    is_automatic
        && !manifest.contains_key("test")
        && job.files.iter().all(|file| paths::folder(&job.relative(file)) == "tests")
}

fn may_be_a_root(file: &str) -> bool {
    ["lib.rs", "main.rs"].contains(&paths::name(file)) || ["tests", "bin"].contains(&paths::name(paths::folder(file)))
}

/// One test program, and what it printed.
struct Target<'a> {
    /// Its root file. Empty for documentation tests, whose names say where they are.
    root: String,
    lines: Vec<&'a str>,
}

fn targets<'a>(finished: &'a Finished) -> Vec<Target<'a>> {
    let (mut roots, mut targets) = (BTreeMap::new(), Vec::new());
    for line in finished.stdout.lines() {
        if line.starts_with("{\"reason\"") {
            let built: Value = serde_json::from_str(line).unwrap_or_default();
            if let (Some(program), Some(root)) = (built["executable"].as_str(), built["target"]["src_path"].as_str()) {
                roots.insert(paths::name(program).to_string(), root.replace(&format!("{}/", finished.root), ""));
            }
        } else if line.starts_with("     Running ") {
            let program = paths::name(line.trim_end_matches(')'));
            targets.push(Target { root: roots.get(program).cloned().unwrap_or_default(), lines: Vec::new() });
        } else if line.starts_with("   Doc-tests ") {
            targets.push(Target { root: String::new(), lines: Vec::new() });
        } else if let Some(target) = targets.last_mut() {
            target.lines.push(line);
        }
    }
    targets
}

fn read(job: &Job, finished: &Finished, homes: &BTreeMap<String, BTreeSet<&String>>) -> Results {
    let mut results = Results::default();
    for Target { root, lines } in targets(finished) {
        for line in &lines {
            let Some((path, outcome)) = line.strip_prefix("test ").and_then(|rest| rest.split_once(" ... ")) else {
                continue;
            };
            let path = path.trim_end().trim_end_matches(" - should panic");
            let verdict = if outcome.starts_with("ok") {
                Verdict::Passed
            } else if outcome.starts_with("ignored") {
                Verdict::Skipped
            } else if outcome.starts_with("FAILED") {
                let heading = format!("---- {path} stdout ----");
                let said = lines.iter().skip_while(|line| **line != heading).skip(1);
                let said: Vec<&str> =
                    said.take_while(|line| !line.starts_with("---- ") && **line != "failures:").copied().collect();
                Verdict::Failed(said.join("\n"))
            } else {
                continue;
            };
            match path.split_once(" - ") {
                // The line that it starts on is no part of what it is.
                Some((file, item)) if root.is_empty() => {
                    results.add(
                        file,
                        &format!("example of {}", item.split("(line").next().unwrap_or(item).trim()),
                        verdict,
                    );
                }
                _ => results.add(home(&root, path, homes), &path.replace("::", " > "), verdict),
            }
        }
        let has_ended = lines.iter().any(|line| line.starts_with("test result: "));
        if !has_ended && lines.iter().any(|line| line.starts_with("error: test failed")) {
            results.break_file(if root.is_empty() { &job.files[0] } else { &root }, &lines.join("\n"));
        }
    }
    results
}

/// Of the files that declare a test's name, the one that its module path leads to from its target's root.
fn home<'a>(root: &'a str, path: &str, homes: &'a BTreeMap<String, BTreeSet<&String>>) -> &'a str {
    let modules: Vec<&str> = path.split("::").collect();
    let mut best = (0, root);
    for file in modules.iter().rev().find_map(|name| homes.get(*name)).into_iter().flatten() {
        let inside = paths::relative(paths::folder(root), file);
        let own: Vec<&str> = inside.trim_end_matches(".rs").split('/').filter(|part| *part != "mod").collect();
        if modules.starts_with(&own) && own.len() > best.0 {
            best = (own.len(), file);
        }
    }
    best.1
}
