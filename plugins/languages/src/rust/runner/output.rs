//! Reads what cargo test prints. On stable Rust, results are only text.

use std::collections::BTreeMap;

use serde_json::Value;
use tidegate_language::runners::{Results, Verdict};
use tidegate_sdk::process::Finished;
use tidegate_text::paths;

use super::FilesByName;

/// One test program, and what it printed.
struct Target<'a> {
    /// Its root file. Empty for documentation tests, whose names say where they are.
    root: String,
    lines: Vec<&'a str>,
}

/// `first_file` answers for a program that crashed, if its root is not known.
pub fn read(finished: &Finished, files_by_name: &FilesByName, first_file: &str) -> Results {
    let mut results = Results::default();
    for target in targets(&finished.stdout, &finished.root) {
        target.add_cases(files_by_name, &mut results);
        if target.has_crashed() {
            let file = if target.root.is_empty() { first_file } else { &target.root };
            results.break_file(file, &target.lines.join("\n"));
        }
    }
    results
}

pub fn without_json(stdout: &str) -> String {
    stdout.lines().filter(|line| !is_json(line)).collect::<Vec<_>>().join("\n")
}

fn is_json(line: &str) -> bool {
    line.starts_with("{\"reason\"")
}

/// `dir` is the folder that the run's files are in.
fn targets<'a>(stdout: &'a str, dir: &str) -> Vec<Target<'a>> {
    let mut roots_by_program = BTreeMap::new();
    let mut targets: Vec<Target> = Vec::new();
    for line in stdout.lines() {
        if is_json(line) {
            let built: Value = serde_json::from_str(line).unwrap_or_default();
            if let (Some(program), Some(root)) = (built["executable"].as_str(), built["target"]["src_path"].as_str()) {
                roots_by_program.insert(paths::name(program).to_string(), root.replace(&format!("{dir}/"), ""));
            }
        } else if line.starts_with("     Running ") {
            let program = paths::name(line.trim_end_matches(')'));
            let root = roots_by_program.get(program).cloned().unwrap_or_default();
            targets.push(Target { root, lines: Vec::new() });
        } else if line.starts_with("   Doc-tests ") {
            targets.push(Target { root: String::new(), lines: Vec::new() });
        } else if let Some(target) = targets.last_mut() {
            target.lines.push(line);
        }
    }
    targets
}

impl Target<'_> {
    /// Reads the lines like `test cart::adds ... ok`.
    fn add_cases(&self, files_by_name: &FilesByName, results: &mut Results) {
        for line in &self.lines {
            let Some((path, outcome)) = line.strip_prefix("test ").and_then(|rest| rest.split_once(" ... ")) else {
                continue;
            };
            let path = path.trim_end().trim_end_matches(" - should panic");
            let Some(verdict) = self.verdict(path, outcome) else { continue };
            if self.root.is_empty()
                && let Some((file, item)) = path.split_once(" - ")
            {
                // The line that an example starts on is no part of its name, since edits move it.
                let item = item.split("(line").next().unwrap_or(item).trim();
                results.add(file, &format!("example of {item}"), verdict);
            } else {
                results.add(self.file_of(path, files_by_name), &path.replace("::", " > "), verdict);
            }
        }
    }

    fn verdict(&self, path: &str, outcome: &str) -> Option<Verdict> {
        if outcome.starts_with("ok") {
            Some(Verdict::Passed)
        } else if outcome.starts_with("ignored") {
            Some(Verdict::Skipped)
        } else if outcome.starts_with("FAILED") {
            Some(Verdict::Failed(self.output_of(path)))
        } else {
            None
        }
    }

    fn output_of(&self, path: &str) -> String {
        let heading = format!("---- {path} stdout ----");
        let after_heading = self.lines.iter().copied().skip_while(|line| *line != heading).skip(1);
        let own: Vec<&str> =
            after_heading.take_while(|line| !line.starts_with("---- ") && *line != "failures:").collect();
        own.join("\n")
    }

    /// Of the files that declare a test's name, the one that its module path leads to. Otherwise the root.
    fn file_of<'a>(&'a self, path: &str, files_by_name: &'a FilesByName) -> &'a str {
        let modules: Vec<&str> = path.split("::").collect();
        let Some(candidates) = modules.iter().rev().find_map(|name| files_by_name.get(*name)) else {
            return &self.root;
        };
        let mut best = &self.root;
        let mut best_depth = 0;
        for file in candidates {
            let from_root = paths::relative(paths::folder(&self.root), file);
            let own: Vec<&str> = from_root.trim_end_matches(".rs").split('/').filter(|part| *part != "mod").collect();
            if modules.starts_with(&own) && own.len() > best_depth {
                best = file;
                best_depth = own.len();
            }
        }
        best
    }

    fn has_crashed(&self) -> bool {
        let has_summary = self.lines.iter().any(|line| line.starts_with("test result: "));
        !has_summary && self.lines.iter().any(|line| line.starts_with("error: test failed"))
    }
}
