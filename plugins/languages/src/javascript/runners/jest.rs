//! jest and vitest, which write the same JSON report.

use serde_json::Value;
use tidegate_language::commands::shell;
use tidegate_language::runners::{Job, REPORT, Results, Verdict};

use super::{VITEST, as_pattern, own_paths};

/// We set these ourselves, or they would hide a result or write one into the tests.
const SWITCHES: &[&str] = &[
    "--watch",
    "--no-watch",
    "--watchAll",
    "--no-watchAll",
    "--run",
    "--ui",
    "--json",
    "--coverage",
    "--no-coverage",
    "--collectCoverage",
    "--bail",
    "-b",
    "--passWithNoTests",
    "--pass-with-no-tests",
    "--update",
    "--updateSnapshot",
    "-u",
    "--onlyChanged",
    "-o",
    "--onlyFailures",
    "--changed",
    "--runTestsByPath",
    "--ci",
    "--allowOnly",
];
const OPTIONS: &[&str] = &["--reporter", "--outputFile", "--output-file", "--changedSince"];

const COMMON_FLAGS: [&str; 2] = ["--bail=0", "--passWithNoTests"];
const VITEST_FLAGS: [&str; 5] =
    ["--watch=false", "--coverage.enabled=false", "--reporter=dot", "--reporter=json", "--allowOnly=true"];
const JEST_FLAGS: [&str; 4] = ["--ci", "--watchAll=false", "--coverage=false", "--json"];

pub fn run(job: &Job) -> Result<Results, String> {
    let is_vitest = job.suite.runner == VITEST;
    let mut own = shell::without_flags(&job.suite.arguments, SWITCHES, OPTIONS);
    let mut arguments = Vec::from(COMMON_FLAGS.map(String::from));
    if is_vitest {
        own.retain(|word| !matches!(word.text.as_str(), "watch" | "dev" | "-w"));
        arguments.extend(VITEST_FLAGS.map(String::from));
        arguments.push(format!("--outputFile.json={}", job.report));
    } else {
        arguments.extend(JEST_FLAGS.map(String::from));
        arguments.push(format!("--outputFile={}", job.report));
    }
    if let Some(left_out) = job.left_out {
        let narrowed = own_paths::narrow(job, &own, left_out);
        if narrowed.files.is_empty() {
            return Ok(Results::default());
        }
        own = narrowed.arguments;
        // Both run only those of the files that their configuration includes.
        for file in narrowed.files {
            arguments.push(if is_vitest { format!("./{file}") } else { format!("/{}$", as_pattern(&file)) });
        }
    }
    let finished = job.start(&[], &job.suite.words_with(&own), &arguments)?;
    let results = read(finished.scratch_file(REPORT).unwrap_or_default(), &format!("{}/", finished.root));
    Ok(job.with_exit_status(results, &finished))
}

/// `root` ends with a slash.
fn read(json: &str, root: &str) -> Results {
    let report: Value = serde_json::from_str(json).unwrap_or_default();
    let mut results = Results::default();
    for entry in items(&report["testResults"]) {
        let Some(file) = entry["name"].as_str().and_then(|name| name.strip_prefix(root)) else { continue };
        let cases = items(&entry["assertionResults"]);
        for case in cases {
            let mut name = texts(&case["ancestorTitles"], root);
            name.extend(case["title"].as_str().map(String::from));
            results.add(file, &name.join(" > "), verdict(case, root));
        }
        if entry["status"] == "failed" && cases.iter().all(|case| case["status"] != "failed") {
            results.break_file(file, &entry["message"].as_str().unwrap_or_default().replace(root, ""));
        }
    }
    results
}

fn verdict(case: &Value, root: &str) -> Verdict {
    match case["status"].as_str() {
        // It is expected to fail, so it holds the code to nothing.
        Some("passed") if case["failing"] == true => Verdict::Skipped,
        Some("passed") => Verdict::Passed,
        Some("failed") => Verdict::Failed(texts(&case["failureMessages"], root).join("\n")),
        _ => Verdict::Skipped,
    }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn texts(list: &Value, root: &str) -> Vec<String> {
    items(list).iter().filter_map(Value::as_str).map(|text| text.replace(root, "")).collect()
}
