//! go test.

use std::collections::BTreeMap;

use serde_json::Value;
use tidegate_analysis::{paths, words};
use tidegate_sdk::Result;
use tidegate_sdk::syntax::{self, Part};

use crate::{Ground, Results, Runner, Suite, Verdict, nearest};

pub fn suite(test: &str) -> Option<Suite> {
    Some(Suite::launched(Runner::Go, nearest(test, &["go.mod"])?, &["go", "test"], "go test"))
}

pub fn run(suite: &Suite, files: &[String], ground: &Ground, results: &mut Results) -> Result<()> {
    // Go runs packages, and says only which package a test is in.
    for package in words::distinct(files.iter().map(|file| paths::folder(file))) {
        let own: Vec<String> = files.iter().filter(|file| paths::folder(file) == package).cloned().collect();
        let mut homes: BTreeMap<String, &String> = BTreeMap::new();
        for (file, outline) in own.iter().zip(syntax::outline(ground.tree, &own, &[Part::Symbols])) {
            homes.extend(outline.into_iter().flat_map(|outline| outline.symbols).map(|symbol| (symbol.name, file)));
        }
        homes.retain(|name, _| ["Test", "Example", "Fuzz"].iter().any(|start| name.starts_with(start)));
        let pattern = format!("-run=^({})$", homes.keys().cloned().collect::<Vec<_>>().join("|"));
        let finished =
            suite.start([suite.argument(package), "-json".into(), "-count=1".into(), pattern], &[], ground)?;
        let mut output: BTreeMap<String, String> = BTreeMap::new();
        for event in finished.stdout.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok()) {
            let test = event["Test"].as_str().unwrap_or_default();
            let said = output.entry(test.into()).or_default();
            let verdict = match event["Action"].as_str().unwrap_or_default() {
                "pass" => Verdict::Passed,
                "skip" => Verdict::Skipped,
                "fail" => Verdict::Failed(said.clone()),
                _ => {
                    said.push_str(event["Output"].as_str().unwrap_or_default());
                    continue;
                }
            };
            match (homes.get(test.split('/').next().unwrap_or_default()), verdict) {
                (Some(file), verdict) => results.add(file, &test.replace('/', " > "), verdict),
                (None, Verdict::Failed(said)) if said.contains(" failed]") => {
                    own.iter().for_each(|file| results.break_file(file, &format!("{said}{}", finished.stderr)));
                }
                (None, _) => {}
            }
        }
        results.close(&own, &finished);
    }
    Ok(())
}
