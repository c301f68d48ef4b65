//! cargo test, whose results are only text on stable Rust.

use std::collections::BTreeMap;

use tidegate_analysis::paths;
use tidegate_sdk::Result;
use tidegate_sdk::syntax::{self, Part};

use crate::{Ground, Launch, Results, Runner, Suite, Verdict, nearest};

pub fn suite(test: &str) -> Option<Suite> {
    let suite = Suite::launched(Runner::Cargo, nearest(test, &["Cargo.toml"])?, &["cargo", "test"], "cargo test");
    // After `--`, further flags would go to the test binary.
    let appendable = !tidegate_sdk::report::param("commands.test").is_some_and(|line| line.contains(" -- "));
    Some(if appendable {
        suite
    } else {
        Suite { launch: Launch::Program(vec!["cargo".into(), "test".into()]), ..suite }
    })
}

pub fn run(suite: &Suite, files: &[String], ground: &Ground, results: &mut Results) -> Result<()> {
    // Each file's tests are those under its module path that bear one of its tests' names.
    let mut known: BTreeMap<String, Vec<&String>> = BTreeMap::new();
    for (file, outline) in files.iter().zip(syntax::outline(ground.tree, files, &[Part::Tests])) {
        outline
            .into_iter()
            .flat_map(|outline| outline.tests)
            .for_each(|test| known.entry(test.name).or_default().push(file));
    }
    let finished = suite.start(
        ["--tests", "--no-fail-fast", "--color=never", "--"].map(String::from).into_iter().chain(known.keys().cloned()),
        &[],
        ground,
    )?;
    for line in finished.stdout.lines() {
        let Some((path, outcome)) = line.strip_prefix("test ").and_then(|rest| rest.split_once(" ... ")) else {
            continue;
        };
        let path = path.trim_end_matches(" - should panic");
        let mut homes = path.rsplit("::").find_map(|part| known.get(part)).into_iter().flatten();
        let in_module = homes.clone().find(|file| path.split("::").any(|part| part == paths::module_name(file)));
        let Some(file) = in_module.or(homes.next()) else { continue };
        let said = || {
            finished
                .stdout
                .split(&format!("---- {path} stdout ----"))
                .nth(1)?
                .split("\n---- ")
                .next()?
                .split("\nfailures:")
                .next()
        };
        let verdict = match outcome {
            "ok" => Verdict::Passed,
            _ if outcome.starts_with("ignored") => Verdict::Skipped,
            _ => Verdict::Failed(said().unwrap_or(outcome).into()),
        };
        results.add(file, &path.replace("::", " > "), verdict);
    }
    results.close(files, &finished);
    Ok(())
}
