//! All that the agent needs to write a test without looking anything up.

use serde_json::{Value, json};
use tidegate_analysis::kinds::{E2E_GAP, STALE_TEST};
use tidegate_analysis::roles::{self, Role};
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
    let values = json!({
        "stale": findings[0].kind == STALE_TEST,
        "end_to_end": findings[0].kind == E2E_GAP,
        "messages": repo::current_change().commits.iter().take(10).map(|commit| commit.message.trim()).collect::<Vec<_>>(),
        "gaps": findings.iter().map(|finding| gap(finding)).collect::<Value>(),
        "test_files": tests.iter().map(|test| conventions(test)).collect::<Value>(),
    });
    let sources =
        report::classified_files().into_iter().map(|file| file.path).filter(|path| roles::role(path) == Role::Source);
    Ok(Prompt {
        diff_paths: findings.iter().map(|finding| finding.path.clone()).chain(sources).collect(),
        scope: roles::test_globs().into_iter().chain(tests.iter().map(|test| paths::as_glob(test))).collect(),
        ..Prompt::new("tests", "tests", include_str!("prompt.md"), &values)?
    })
}

fn gap(finding: &Finding) -> Value {
    let line = finding.line.unwrap_or(1);
    let outline = syntax::outline_of(Tree::Draft, &finding.path, &[Part::Symbols, Part::Tests]);
    let around = outline.and_then(|it| {
        it.test_at(line).map(|it| (it.line, it.end_line)).or(it.symbol_at(line).map(|it| (it.line, it.end_line)))
    });
    let (first, last) = around
        .filter(|(first, last)| last - first <= MAX_SOURCE_LINES)
        .unwrap_or((line.saturating_sub(20).max(1), line + 40));
    json!({
        "kind": finding.kind,
        "path": finding.path,
        "line": line,
        "symbol": finding.symbol,
        "message": finding.message,
        "evidence": finding.evidence,
        "test_path": finding.suggested_path,
        "source": excerpt(&finding.path, first, last),
    })
}

/// How the project writes tests there: from the file itself, or else from its nearest neighbour.
fn conventions(test: &str) -> Value {
    let exists = repo::exists(Tree::Draft, test);
    let alike =
        |path: &String| roles::role(path) == Role::Test && roles::is_end_to_end(path) == roles::is_end_to_end(test);
    let neighbours = || repo::files(Tree::Head, &roles::family_globs(test)).into_iter().filter(alike);
    let sample =
        if exists { Some(test.into()) } else { neighbours().max_by_key(|path| paths::shared_depth(test, path)) };
    let start = |path: &str| {
        syntax::outline_of(Tree::Draft, path, &[])
            .and_then(|it| it.test_sections.first().map(|it| it.line))
            .unwrap_or(1)
    };
    json!({
        "path": test,
        "exists": exists,
        "runner": Suites::new(Tree::Head).runner_of(test).map(Runner::name),
        "sample_path": sample,
        "sample": sample.as_ref().map(|path| excerpt(path, start(path), start(path) + MAX_SAMPLE_LINES)),
    })
}

fn excerpt(path: &str, first: u32, last: u32) -> String {
    let text = words::lines(&repo::text(Tree::Draft, path).unwrap_or_default(), first, last);
    text[..text.floor_char_boundary(MAX_EXCERPT_BYTES)].into()
}
