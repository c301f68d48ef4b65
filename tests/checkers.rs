//! Each checker against the real tool, and validation.

use std::os::unix::fs::symlink;

use crate::stop_hook::hook;
use crate::support::{Repo, assert_has, npm_bin, tools};

const TSCONFIG: &str = r#"{"compilerOptions": {"strict": true, "types": [], "module": "preserve"}}"#;

fn with_node_tools(files: &str) -> Repo {
    let repo = Repo::with(&format!("--- .gitignore\nnode_modules\ntarget\n{files}"));
    std::fs::create_dir_all(repo.root.join("node_modules")).unwrap();
    symlink(npm_bin(), repo.root.join("node_modules/.bin")).unwrap();
    repo
}

fn finds(step: &str, files: &str, path: &str, [good, bad]: [&str; 2], message: &str) {
    let repo = with_node_tools(&format!("{files}\n--- {path}\n{good}"));
    symlink(tools().join("venv"), repo.root.join(".venv")).unwrap();
    repo.report("run stop").is("CLEAN").ended(step, "passed", "");
    repo.write_at(path, format!("\n{bad}\n"));
    let report = repo.report("run stop");
    report.is("NEEDS_ATTENTION").has("CHECKER_ERROR", &format!("step={step} path={path} line=2"));
    assert_has(report.one("CHECKER_ERROR")["message"].as_str().unwrap(), &[message]);
}

#[test]
fn tsc_behind_a_configuration_that_only_refers_to_others() {
    let files = format!(
        "--- web/tsconfig.json\n{{\"files\": [], \"references\": [{{\"path\": \"./tsconfig.app.json\"}}]}}\n--- web/tsconfig.app.json\n{TSCONFIG}"
    );
    finds("tsc", &files, "web/a.ts", ["export const a: number = 1;", "export const a: number = '1';"], "TS2322");
}

#[test]
fn eslint() {
    let config = "--- web/eslint.config.mjs\nexport default [{ rules: { 'no-undef': 'error', 'no-var': 'warn' } }];";
    finds("eslint", config, "web/a.js", ["var a = 1;", "var a = b;"], "no-undef");
}

#[test]
fn cargo_in_a_workspace() {
    let files = "--- svc/Cargo.toml\n[workspace]\nmembers = ['a']\nresolver = '2'\n--- svc/a/Cargo.toml\n[package]\nname = 'a'\nedition = '2021'";
    finds("cargo", files, "svc/a/src/lib.rs", ["fn unused() {}", "pub fn f() -> u8 { \"no\" }"], "mismatched types");
}

#[test]
fn go_vet() {
    finds(
        "go",
        "--- api/go.mod\nmodule example.invalid/a",
        "api/a.go",
        ["package a", "package a; var A int = \"no\""],
        "cannot use",
    );
}

#[test]
fn mypy() {
    finds(
        "mypy",
        "--- py/pyproject.toml\n[tool.mypy]",
        "py/a.py",
        ["a: int = 1", "a: int = 'no'"],
        "Incompatible types",
    );
}

#[test]
fn pyright() {
    finds("pyright", "--- py/pyrightconfig.json\n{}", "py/a.py", ["a: int = 1", "a: int = 'no'"], "not assignable");
}

#[test]
fn a_missing_tool_is_named_with_how_to_install_it() {
    let repo =
        Repo::with("--- tsconfig.json\n{}\n--- tests/fixtures/go.mod\nmodule a\n--- tests/fixtures/a.go\npackage a");
    let report = repo.keep_on_path(&["git"]).report("run stop");
    report.is("ERROR").ended("tsc", "error", "npm install --save-dev typescript").ended("go", "skipped", "");
}

#[test]
fn a_project_runs_again_only_when_something_that_it_depends_on_changes() {
    let projects = ["shop", "money", "blog"].map(|name| format!("--- {name}/tsconfig.json\n{{}}\n")).concat();
    let repo = Repo::with(&format!("{projects}--- shop/a.ts\nimport '../money/a';"));
    let tsc = repo.script("../bin/tsc", r#"[ $1 = --version ] && exec cat ~/version; basename "$PWD" >>~/ran"#);
    repo.put_on_path(tsc.parent().unwrap());
    for (edit, expected) in [
        ("--- ../version\n1", "blog money shop"),
        ("--- README.md\nx", ""),
        ("--- blog/a.ts\nx", "blog"),
        ("--- money/a.ts\nx", "money shop"),
        ("--- package-lock.json\n{}", "blog money shop"),
        ("--- ../version\n2", "blog money shop"),
    ] {
        repo.write(edit);
        repo.write_at("../ran", "");
        repo.report("run stop").is("CLEAN");
        assert_eq!(repo.read("../ran").trim().replace('\n', " "), expected, "{edit}");
    }
}

#[test]
fn breaking_a_workspace_package_is_not_an_older_error_of_its_user() {
    let app =
        "--- app/a.ts\nimport { price } from 'money';\nexport const a: number = price;\nexport const old: number = '';";
    let repo = with_node_tools(&format!(
        "--- app/tsconfig.json\n{TSCONFIG}\n{app}\n--- money/index.ts\nexport const price = 1;"
    ));
    symlink("../money", repo.root.join("node_modules/money")).unwrap();
    hook(&repo, "session-start", false).ok();
    repo.write("--- money/index.ts\nexport const price = true;");
    hook(&repo, "stop", false).refused(&["app/a.ts:2: tsc", "OLDER_ERROR in app/a.ts:3"]);
}

#[test]
fn validation_takes_the_first_source_that_has_commands() {
    let repo = Repo::with("--- notes.txt\nx");
    repo.report("run validate").ended("validate", "error", "AGENTS.md");
    for (source, expected) in [
        (
            "--- go.mod\nmodule a\n--- a_test.go\npackage a\nimport \"testing\"\nfunc TestA(t *testing.T) { t.Fail() }",
            "go test ./...",
        ),
        (
            "--- package.json\n{\"scripts\": {\"build\": \"exit 1\", \"lint\": \"exit 1\", \"test\": \"true\"}}",
            "npm run lint",
        ),
        ("--- AGENTS.md\n\u{feff}# Validation Commands\r\n- one: true\r\n- two: exit 2\r\n- three: exit 3\r", "exit 2"),
        ("--- tidegate.toml\n[commands]\nbuild = 'exit 4'", "exit 4"),
    ] {
        repo.write(source);
        repo.report("run validate").has("COMMAND_FAILED", &format!("'symbol={expected}'"));
    }
}

#[test]
fn feedback_holds_both_streams_as_text() {
    let repo = Repo::with(
        "--- tidegate.toml\n[commands]\ntest = 'sh check.sh'\n--- check.sh\necho '```'; echo '<b>' >&2; false",
    );
    let feedback = repo.tidegate("run validate --format markdown").stdout;
    assert!(feedback.starts_with("## Validation Failed\n\n### sh check.sh\n"), "{feedback}");
    assert_has(&feedback, &["````\n```\n````", "```\n<b>\n```", "Please fix the above issues before continuing."]);

    repo.write("--- check.sh\nsleep 600");
    repo.pipeline("validate", "extends = 'validate'\n[[step]]\nid = 'validate'\nwith = { seconds = 1 }");
    repo.report("run validate").ended("validate", "failed", "time");
}
