//! go test.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use tidegate_sdk::process::Finished;
use tidegate_sdk::repo;
use tidegate_sdk::syntax::{self, Part};
use tidegate_text::paths;

use crate::suite::Job;
use crate::{Results, Verdict, nearest, shell};

const SWITCHES: [&str; 3] = ["-json", "-failfast", "-v"];
const OPTIONS: [&str; 1] = ["-count"];
/// A panic ends a package's run, and the tests that it did not come to are then run again.
const MAX_RUNS: usize = 10;
/// Linux allows no more in one argument.
const MAX_PATTERN_BYTES: usize = 100_000;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Event {
    action: String,
    package: String,
    test: String,
    output: String,
}

/// Go says only which package a test is in. This has each test function's file, by its folder and name.
type Homes = BTreeMap<(String, String), String>;

pub fn run(job: &Job) -> Result<Results, String> {
    let mut own = shell::without_flags(&job.suite.arguments, &SWITCHES, &OPTIONS);
    own.retain(|word| !word.text.ends_with("...") && word.text != "." && !word.text.starts_with("./"));
    let has_own_pattern = own.iter().any(|word| word.text.starts_with("-run"));
    let mut waiting = homes(job);
    let mut results = Results::default();
    for attempt in 0..MAX_RUNS {
        let folders: BTreeSet<&String> = waiting.keys().map(|(folder, _)| folder).collect();
        if folders.is_empty() {
            break;
        }
        let mut arguments = vec!["-json".to_string(), "-count=1".into()];
        let names: BTreeSet<&str> = waiting.keys().map(|(_, name)| name.as_str()).collect();
        let pattern = format!("-run=^({})$", names.into_iter().collect::<Vec<_>>().join("|"));
        if (attempt > 0 || job.left_out.is_some()) && !has_own_pattern && pattern.len() < MAX_PATTERN_BYTES {
            arguments.push(pattern);
        }
        arguments.extend(folders.iter().map(|folder| format!("./{}", job.relative(folder))));
        let finished = job.start(&[], &job.words_with(&own), &arguments)?;

        let before = waiting.len();
        let failed_folders = read(job, &finished, &mut waiting, &mut results);
        if attempt == 0 {
            results = job.checked(results, &finished);
        }
        waiting.retain(|(folder, _), file| failed_folders.contains(folder) && !results.broken.contains_key(file));
        if waiting.len() == before || has_own_pattern {
            break;
        }
    }
    Ok(results)
}

fn homes(job: &Job) -> Homes {
    let mut homes = Homes::new();
    // An edit may have put a file back as the older tree has it.
    for tree in [job.ground.tree, job.ground.settings] {
        for (file, outline) in job.files.iter().zip(syntax::outline(tree, job.files, &[Part::Symbols])) {
            for symbol in outline.into_iter().flat_map(|outline| outline.symbols) {
                let is_test = ["Test", "Example", "Fuzz"].iter().any(|start| symbol.name.starts_with(start));
                if is_test && symbol.kind == "function" && symbol.name != "TestMain" {
                    homes.insert((paths::folder(file).into(), symbol.name), file.clone());
                }
            }
        }
    }
    homes
}

/// Takes the tests that were started out of `waiting`, and gives the folders whose packages failed.
fn read(job: &Job, finished: &Finished, waiting: &mut Homes, results: &mut Results) -> BTreeSet<String> {
    let folders: BTreeMap<String, String> = waiting
        .keys()
        .map(|(folder, _)| folder.clone())
        .collect::<BTreeSet<_>>()
        .into_iter()
        .map(|folder| (import_path(job, &folder), folder))
        .collect();
    let (mut output, mut build_output) = (BTreeMap::<(String, String), String>::new(), String::new());
    let (mut running, mut with_failures, mut failed) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
    let homes = waiting.clone();
    for event in finished.stdout.lines().filter_map(|line| serde_json::from_str::<Event>(line).ok()) {
        if event.action == "build-output" {
            build_output += &event.output;
        }
        let Some(folder) = folders.get(&event.package) else { continue };
        let function = (folder.clone(), event.test.split('/').next().unwrap_or_default().to_string());
        let key = (folder.clone(), event.test.clone());
        let verdict = match event.action.as_str() {
            "pass" => Verdict::Passed,
            "skip" => Verdict::Skipped,
            "fail" => Verdict::Failed(output.get(&key).cloned().unwrap_or_default()),
            "run" => {
                waiting.remove(&function);
                running.insert(key);
                continue;
            }
            _ => {
                *output.entry(key).or_default() += &event.output;
                continue;
            }
        };
        running.remove(&key);
        if matches!(verdict, Verdict::Failed(_)) {
            if event.test.is_empty() { &mut failed } else { &mut with_failures }.insert(folder.clone());
        }
        if let Some(file) = homes.get(&function) {
            results.add(file, &event.test.replace('/', " > "), verdict);
        }
    }
    // A test that ends the process, or runs out of time, gets no result of its own.
    for (folder, test) in running.into_iter().filter(|(folder, _)| failed.contains(folder)) {
        if let Some(file) = homes.get(&(folder.clone(), test.clone())) {
            with_failures.insert(folder.clone());
            results.add(file, &test, Verdict::Failed(output.remove(&(folder, test.clone())).unwrap_or_default()));
        }
    }
    for folder in failed.difference(&with_failures) {
        let own_output = output.get(&(folder.clone(), String::new())).map_or("", String::as_str);
        for file in job.files.iter().filter(|file| paths::folder(file) == folder) {
            results.break_file(file, &format!("{build_output}{}{own_output}", finished.stderr));
        }
    }
    failed
}

fn import_path(job: &Job, folder: &str) -> String {
    let inside = paths::join(folder, "go.mod");
    let root = nearest(job.ground.tree, &inside, &["go.mod"]).unwrap_or_default();
    let text = repo::text(job.ground.tree, &paths::join(root, "go.mod")).unwrap_or_default();
    let module = text.lines().find_map(|line| line.trim().strip_prefix("module")?.split_whitespace().next());
    paths::join(module.unwrap_or_default().trim_matches('"'), &paths::relative(root, folder))
}
