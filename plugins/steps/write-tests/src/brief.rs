//! All that the agent needs to write a test without looking anything up.

use std::ops::RangeInclusive;

use serde_json::{Value, json};
use tidegate_analysis::kinds::{E2E_GAP, STALE_TEST};
use tidegate_analysis::prompts;
use tidegate_analysis::roles::{self, Role};
use tidegate_outputs::TESTS_BROKEN;
use tidegate_runners::{Runner, Suites};
use tidegate_sdk::Result;
use tidegate_sdk::agent::Prompt;
use tidegate_sdk::repo::{self, Tree};
use tidegate_sdk::report::{self, Finding, RecordedFinding};
use tidegate_sdk::syntax::{self, Part};
use tidegate_text::{paths, words};

const MAX_SOURCE_LINES: u32 = 150;
const MAX_SAMPLE_LINES: u32 = 120;
const MAX_EXCERPT_BYTES: usize = 12_000;

pub fn prompt(gaps: &[&RecordedFinding]) -> Result<Prompt> {
    let findings: Vec<&Finding> = gaps.iter().map(|gap| &gap.finding).collect();
    let tests = words::distinct(findings.iter().filter_map(|finding| finding.suggested_path.as_deref()));
    let commits = repo::current_change().commits;
    let messages: Vec<&str> = commits.iter().take(10).map(|commit| commit.message.trim()).collect();
    let values = json!({
        "stale": findings[0].kind == STALE_TEST,
        "end_to_end": findings[0].kind == E2E_GAP,
        "messages": messages,
        "broken": TESTS_BROKEN.joined()?,
        "instructions": prompts::project_instructions(),
        "gaps": findings.iter().map(|finding| gap(finding)).collect::<Value>(),
        "test_files": tests.iter().map(|test| conventions(test)).collect::<Value>(),
    });
    let sources = report::classified_files().into_iter().map(|file| file.path).filter(|path| roles::is_source(path));
    Ok(Prompt {
        diff_paths: findings.iter().map(|finding| finding.path.clone()).chain(sources).collect(),
        scope: roles::test_globs().into_iter().chain(tests.iter().map(|test| paths::as_glob(test))).collect(),
        ..Prompt::new("tests", "tests", include_str!("prompt.md"), &values)?
    })
}

fn gap(finding: &Finding) -> Value {
    let line = finding.line.unwrap_or(1);
    let lines = match lines_of_definition(&finding.path, line) {
        Some(lines) if lines.end() - lines.start() <= MAX_SOURCE_LINES => lines,
        _ => line.saturating_sub(20).max(1)..=line + 40,
    };
    json!({
        "kind": finding.kind,
        "path": finding.path,
        "line": line,
        "symbol": finding.symbol,
        "message": finding.message,
        "evidence": finding.evidence,
        "test_path": finding.suggested_path,
        "source": excerpt(&finding.path, lines),
    })
}

/// The test around a line, or else the symbol.
fn lines_of_definition(path: &str, line: u32) -> Option<RangeInclusive<u32>> {
    let outline = syntax::outline_of(Tree::Draft, path, &[Part::Symbols, Part::Tests])?;
    if let Some(test) = outline.test_at(line) {
        return Some(test.line..=test.end_line);
    }
    let symbol = outline.symbol_at(line)?;
    Some(symbol.line..=symbol.end_line)
}

/// How the project writes tests there: from the file itself, or else from its nearest neighbour.
fn conventions(test: &str) -> Value {
    let exists = repo::exists(Tree::Draft, test);
    let sample_path = if exists { Some(test.into()) } else { nearest_like(test) };
    json!({
        "path": test,
        "exists": exists,
        "runner": runner_of(&mut Suites::new(Tree::Head), test).map(Runner::name),
        "sample_path": sample_path,
        "sample": sample_path.as_deref().map(sample),
    })
}

/// A browser test is known by what it imports, so one that is not written yet goes by its neighbour.
pub fn runner_of(suites: &mut Suites, test: &str) -> Option<Runner> {
    let is_new_browser_test = roles::is_end_to_end(test) && !repo::exists(Tree::Draft, test);
    let neighbour = if is_new_browser_test { nearest_like(test) } else { None };
    suites.runner_of(neighbour.as_deref().unwrap_or(test))
}

/// The nearest test in the same language that, like this one, does or does not drive a browser.
fn nearest_like(test: &str) -> Option<String> {
    let mut others = repo::files(Tree::Head, &roles::family_globs(test));
    others.retain(|path| roles::role(path) == Role::Test && roles::is_end_to_end(path) == roles::is_end_to_end(test));
    others.into_iter().max_by_key(|path| paths::shared_depth(test, path))
}

/// The start of a file's tests, which may come after its product code.
fn sample(path: &str) -> String {
    let sections = syntax::outline_of(Tree::Draft, path, &[]).map(|outline| outline.test_sections).unwrap_or_default();
    let start = sections.first().map_or(1, |section| section.line);
    excerpt(path, start..=start + MAX_SAMPLE_LINES)
}

fn excerpt(path: &str, lines: RangeInclusive<u32>) -> String {
    let text = words::lines(&repo::text(Tree::Draft, path).unwrap_or_default(), *lines.start(), *lines.end());
    text[..text.floor_char_boundary(MAX_EXCERPT_BYTES)].into()
}
