//! vitest, jest, node:test and Playwright, through the package script that owns the test.

use serde_json::Value;
use tidegate_analysis::roles::{self, among};
use tidegate_analysis::{paths, words};
use tidegate_sdk::repo::{self, Tree};
use tidegate_sdk::syntax::{self, Part};
use tidegate_sdk::{Result, report};

use crate::{Ground, Launch, REPORT, Results, Runner, Suite, Verdict, install, junit};

const RUNNERS: [Runner; 4] = [Runner::Vitest, Runner::Jest, Runner::NodeTest, Runner::Playwright];
/// Commands that only judge code, so that tests do not need them to have run.
const CHECKS: &str = "eslint prettier biome oxlint standard xo lint typecheck noEmit";

pub fn suite(test: &str) -> Option<Suite> {
    let imported = imported_runner(test);
    let packages: Vec<(&str, Value)> = paths::ancestors(test).filter_map(|dir| Some((dir, manifest(dir)?))).collect();
    let is_browser_test = |runner: Runner| runner == Runner::Playwright;
    let possible = |runner: &Runner| {
        imported.map_or(!is_browser_test(*runner) || roles::is_end_to_end(test), |imported| imported == *runner)
    };
    let configured = |runner: Runner| if is_browser_test(runner) { "e2e" } else { "test" };
    for runner in RUNNERS.into_iter().rev().filter(possible) {
        let line = report::param(&format!("commands.{}", configured(runner))).unwrap_or_default();
        if segments(&line).last().is_some_and(|last| calls(last, runner)) {
            return Some(Suite { runner, dir: String::new(), launch: Launch::Configured(configured(runner)) });
        }
    }
    for (dir, manifest) in &packages {
        let scripts = manifest["scripts"]
            .as_object()
            .into_iter()
            .flatten()
            .filter_map(|(name, line)| Some((name.as_str(), line.as_str()?)));
        let candidates = scripts
            .flat_map(|(name, line)| RUNNERS.into_iter().filter(possible).map(move |runner| (name, line, runner)));
        let calling =
            candidates.filter(|(_, line, runner)| segments(line).iter().any(|segment| calls(segment, *runner)));
        let chosen =
            |runner| report::param(&format!("commands.{}", configured(runner))).and_then(|line| script_named_by(&line));
        let owner = calling.max_by_key(|(name, line, runner)| {
            (chosen(*runner).as_deref() == Some(name), ownership(name, line, &paths::relative(dir, test)))
        });
        if let Some((name, line, runner)) = owner {
            return Some(Suite { runner, dir: dir.to_string(), launch: through_script(dir, name, line, runner) });
        }
    }
    let depends = |runner: &Runner| {
        packages
            .iter()
            .any(|(_, it)| ["dependencies", "devDependencies"].iter().any(|list| !it[list][package(*runner)].is_null()))
    };
    let runner = imported.or_else(|| RUNNERS.into_iter().filter(possible).find(depends))?;
    let dir = packages.first().map_or("", |package| package.0);
    Some(Suite { runner, dir: dir.into(), launch: directly(dir, usual_command(runner)) })
}

pub fn manifest(dir: &str) -> Option<Value> {
    serde_json::from_str(&repo::text(Tree::Head, &paths::join(dir, "package.json"))?).ok()
}

/// The script that a line such as `npm test` or `pnpm run unit` runs.
pub fn script_named_by(line: &str) -> Option<String> {
    match line.split_whitespace().collect::<Vec<_>>()[..] {
        [manager, "run", name] | [manager, name] if among("npm pnpm yarn bun", manager) => Some(name.into()),
        _ => None,
    }
}

fn package(runner: Runner) -> &'static str {
    match runner {
        Runner::Vitest => "vitest",
        Runner::Jest => "jest",
        Runner::Playwright => "@playwright/test",
        _ => "node:test",
    }
}

fn usual_command(runner: Runner) -> &'static str {
    match runner {
        Runner::Playwright => "playwright test",
        Runner::NodeTest => "node --test",
        _ => package(runner),
    }
}

fn imported_runner(test: &str) -> Option<Runner> {
    let imports = syntax::outline_of(Tree::Draft, test, &[Part::Imports])?.imports;
    let names = |runner: &Runner| {
        imports
            .iter()
            .any(|it| it.specifier == package(*runner) || *runner == Runner::Jest && it.specifier == "@jest/globals")
    };
    RUNNERS.into_iter().find(names)
}

fn segments(line: &str) -> Vec<&str> {
    line.split(['&', ';', '|']).map(str::trim).filter(|segment| !segment.is_empty()).collect()
}

fn calls(segment: &str, runner: Runner) -> bool {
    let has = |wanted: &str| segment.split_whitespace().any(|word| paths::name(word).trim_end_matches(".js") == wanted);
    match runner {
        Runner::NodeTest => has("--test"),
        Runner::Playwright => has("playwright") && has("test"),
        _ => has(package(runner)) && !has("bench"),
    }
}

/// How strongly a script claims a test: by the paths and words that they share, else by a plain name.
fn ownership(name: &str, line: &str, test: &str) -> i32 {
    let folders: Vec<String> =
        words::terms(test).into_iter().filter(|term| !among("src test spec js ts", term)).collect();
    let qualifiers: Vec<String> =
        words::terms(name).into_iter().filter(|term| !among("test run unit ci", term)).collect();
    let shared = qualifiers.iter().filter(|term| folders.contains(term)).count() as i32;
    let arguments = line.split_whitespace().map(|word| word.trim_matches(['"', '\'']).trim_start_matches("./"));
    let names_it =
        arguments.filter_map(|word| word.split('*').next()).any(|start| start.contains('/') && test.starts_with(start));
    let interactive = ["watch", "--ui", "--debug", "--inspect", "--update", " -u"]
        .iter()
        .any(|flag| line.contains(flag) && !line.contains("watch=false"));
    4 * shared - 3 * (qualifiers.len() as i32 - shared) + 2 * i32::from(names_it) - 20 * i32::from(interactive)
        + i32::from(name == "test:run")
}

fn through_script(dir: &str, name: &str, line: &str, runner: Runner) -> Launch {
    let all = segments(line);
    let at = all.iter().rposition(|segment| calls(segment, runner)).unwrap_or_default();
    let only_checks = |segment: &&str| words::words(segment).any(|word| among(CHECKS, word));
    let own_reporter = runner == Runner::NodeTest && line.contains("--test-reporter");
    if at + 1 < all.len() || all[..at].iter().any(only_checks) || own_reporter {
        let mut words = all[at].split_whitespace();
        let mut call = Vec::new();
        while let Some(word) = words.next() {
            match word.strip_prefix("--test-reporter") {
                Some(rest) if !rest.contains('=') => drop(words.next()),
                Some(_) => {}
                None => call.push(word),
            }
        }
        let needed = all[..at].iter().filter(|segment| !only_checks(segment)).map(|segment| segment.to_string());
        return directly(dir, &needed.chain([call.join(" ")]).collect::<Vec<_>>().join(" && "));
    }
    let manager = install::package_manager(dir).1;
    Launch::Program(
        [manager, "run", name].into_iter().chain((manager == "npm").then_some("--")).map(String::from).collect(),
    )
}

/// Runs a line as a package manager would, with the installed programs on `PATH`.
fn directly(dir: &str, line: &str) -> Launch {
    let bins: String = (0..=paths::folders(&paths::join(dir, "x")).count())
        .map(|up| format!("$PWD/{}node_modules/.bin:", "../".repeat(up)))
        .collect();
    Launch::Program(vec!["sh".into(), "-c".into(), format!("PATH=\"{bins}$PATH\"; {line} \"$@\""), "sh".into()])
}

pub fn run(suite: &Suite, files: &[String], report: &str, ground: &Ground, results: &mut Results) -> Result<()> {
    if suite.runner == Runner::NodeTest {
        // Its report does not say which file a test is in.
        return files.iter().try_for_each(|file| node_test(suite, file, report, ground, results));
    }
    let named =
        |format: fn(String) -> String| files.iter().map(|file| format(suite.argument(file))).collect::<Vec<_>>();
    let (flags, names, env): (Vec<String>, _, _) = match suite.runner {
        Runner::Vitest => (
            vec![
                "--watch=false".into(),
                "--coverage.enabled=false".into(),
                "--reporter=json".into(),
                format!("--outputFile.json={report}"),
            ],
            named(|it| it),
            vec![],
        ),
        Runner::Jest => (
            vec![
                "--json".into(),
                format!("--outputFile={report}"),
                "--coverage=false".into(),
                "--runTestsByPath".into(),
            ],
            named(|it| it),
            vec![],
        ),
        // Playwright takes patterns, and a retry would hide a flaky test.
        _ => (
            vec!["--reporter=junit".into(), "--retries=0".into()],
            named(as_pattern),
            vec![("PLAYWRIGHT_JUNIT_OUTPUT_FILE", report), ("PLAYWRIGHT_JUNIT_OUTPUT_NAME", report)],
        ),
    };
    let finished = suite.start(flags.into_iter().chain(names), &env, ground)?;
    let written = finished.scratch_file(REPORT).unwrap_or_default();
    if suite.runner == Runner::Playwright {
        let identify = |case: &junit::RawCase| {
            Some((files.iter().find(|file| file.ends_with(case.class))?.clone(), case.name.replace(" › ", " > ")))
        };
        junit::read(written, results, identify);
    } else {
        read_json(written, &finished.root, files, results);
    }
    results.close(files, &finished);
    Ok(())
}

fn as_pattern(path: String) -> String {
    path[1..].chars().flat_map(|c| "\\.^$*+?()[]{}|".contains(c).then_some('\\').into_iter().chain([c])).collect()
}

/// jest's JSON report, which vitest writes too.
fn read_json(json: &str, root: &str, files: &[String], results: &mut Results) {
    let report: Value = serde_json::from_str(json).unwrap_or_default();
    for entry in report["testResults"].as_array().into_iter().flatten() {
        let path = entry["name"].as_str().and_then(|name| name.strip_prefix(root)?.strip_prefix('/'));
        let Some(file) = files.iter().find(|file| Some(file.as_str()) == path) else { continue };
        let cases = entry["assertionResults"].as_array().map_or(&[][..], Vec::as_slice);
        let texts = |list: &Value| {
            list.as_array().into_iter().flatten().filter_map(Value::as_str).map(String::from).collect::<Vec<_>>()
        };
        for case in cases {
            let name: Vec<String> =
                texts(&case["ancestorTitles"]).into_iter().chain(case["title"].as_str().map(String::from)).collect();
            let verdict = match case["status"].as_str() {
                Some("passed") => Verdict::Passed,
                Some("failed") => Verdict::Failed(texts(&case["failureMessages"]).join("\n")),
                _ => Verdict::Skipped,
            };
            results.add(file, &name.join(" > "), verdict);
        }
        if entry["status"] == "failed" && cases.iter().all(|case| case["status"] != "failed") {
            results.break_file(file, entry["message"].as_str().unwrap_or_default());
        }
    }
}

fn node_test(suite: &Suite, file: &String, report: &str, ground: &Ground, results: &mut Results) -> Result<()> {
    // As options, since flags after a script's own paths would be taken for paths.
    let options = format!(
        "--test-reporter=spec --test-reporter-destination=stdout --test-reporter=junit --test-reporter-destination={report:?}"
    );
    let finished = suite.start([suite.argument(file)], &[("NODE_OPTIONS", &options)], ground)?;
    junit::read(finished.scratch_file(REPORT).unwrap_or_default(), results, |case| {
        match case.name.strip_prefix(&finished.root) {
            Some(path) => (path.trim_start_matches('/') == file).then(|| (file.clone(), String::new())),
            None if *file == paths::join(&suite.dir, case.name) => Some((file.clone(), String::new())),
            None => {
                Some((file.clone(), case.suites.iter().copied().chain([case.name]).collect::<Vec<_>>().join(" > ")))
            }
        }
    });
    // For a file that does not load, only the output says why.
    if results.broken.remove(file).is_some() {
        results.break_file(file, &finished.stdout);
    }
    results.close(std::slice::from_ref(file), &finished);
    Ok(())
}
