//! jest and vitest, which write the same JSON report.

use serde_json::Value;

use super::own_paths;
use crate::shell;
use crate::suite::{Job, REPORT};
use crate::{Results, Runner, Verdict};

/// We set these ourselves, or they would hide a result or write one into the tests.
const SWITCHES: [&str; 24] = [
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
const OPTIONS: [&str; 4] = ["--reporter", "--outputFile", "--output-file", "--changedSince"];

pub fn run(job: &Job) -> Result<Results, String> {
    let mut own = shell::without_flags(&job.suite.arguments, &SWITCHES, &OPTIONS);
    let is_vitest = job.suite.runner == Runner::Vitest;
    let mut arguments: Vec<String> = ["--bail=0", "--passWithNoTests"].map(String::from).into();
    if is_vitest {
        own.retain(|word| !["watch", "dev", "-w"].contains(&word.text.as_str()));
        arguments.extend(
            ["--watch=false", "--coverage.enabled=false", "--reporter=dot", "--reporter=json", "--allowOnly=true"]
                .map(String::from),
        );
        arguments.push(format!("--outputFile.json={}", job.report));
    } else {
        arguments.extend(["--ci", "--watchAll=false", "--coverage=false", "--json"].map(String::from));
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
            arguments.push(if is_vitest {
                format!("./{file}")
            } else {
                format!("/{}$", super::playwright::as_pattern(&file))
            });
        }
    }
    let finished = job.start(&[], &job.words_with(&own), &arguments)?;
    Ok(job.checked(read(finished.scratch_file(REPORT).unwrap_or_default(), &finished.root), &finished))
}

fn read(json: &str, root: &str) -> Results {
    let (report, mut results): (Value, _) = (serde_json::from_str(json).unwrap_or_default(), Results::default());
    let root = format!("{root}/");
    let texts = |list: &Value| -> Vec<String> {
        list.as_array().into_iter().flatten().filter_map(Value::as_str).map(|text| text.replace(&root, "")).collect()
    };
    for entry in report["testResults"].as_array().into_iter().flatten() {
        let Some(file) = entry["name"].as_str().and_then(|name| name.strip_prefix(&root)) else { continue };
        let cases = entry["assertionResults"].as_array().map_or(&[][..], Vec::as_slice);
        for case in cases {
            let mut name = texts(&case["ancestorTitles"]);
            name.extend(case["title"].as_str().map(String::from));
            let verdict = match case["status"].as_str() {
                // It is expected to fail, so it holds the code to nothing.
                Some("passed") if case["failing"] == true => Verdict::Skipped,
                Some("passed") => Verdict::Passed,
                Some("failed") => Verdict::Failed(texts(&case["failureMessages"]).join("\n")),
                _ => Verdict::Skipped,
            };
            results.add(file, &name.join(" > "), verdict);
        }
        if entry["status"] == "failed" && cases.iter().all(|case| case["status"] != "failed") {
            results.break_file(file, &entry["message"].as_str().unwrap_or_default().replace(&root, ""));
        }
    }
    results
}
