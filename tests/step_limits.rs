//! A step that misbehaves is refused or ended, and the run goes on.

use crate::support::shop::*;
use crate::support::{Repo, Report, assert_has, test_step};

fn misbehaving(shop: &Repo, act: &str, on: &str, more: &str) -> Report {
    shop.write_at("tools/step.wasm", test_step("misbehave"));
    let step =
        format!("[[step]]\nid = 'bad'\nuses = 'tools/step.wasm'\nwith = {{ act = '{act}', on = \"{on}\" }}\n{more}");
    shop.pipeline("mine", &format!("{step}\n[[step]]\nid = 'good'\nuses = 'classifier'\n[[step]]\nid = 'after'\nuses = 'classifier'\nneeds = ['bad']"));
    shop.report("run mine")
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_runaway_step_ends_as_an_error_and_takes_no_other_down() {
    for (act, more, reason) in [
        ("panic", "", "on purpose"),
        ("loop", "timeout = '300ms'", "timeout of 300ms"),
        ("hog", "", "memory cap"),
        ("recurse", "", "stack"),
        ("flood-findings", "", "more than the limit"),
        ("flood-log", "", "more than the limit"),
    ] {
        let report = misbehaving(&shop(), act, "", more);
        report
            .is("ERROR")
            .ended("bad", "error", reason)
            .ended("good", "passed", "")
            .ended("after", "skipped", "step bad");
        assert!(report.list("findings").is_empty());
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_step_reads_only_what_git_would_track() {
    let shop = shop();
    shop.write("--- .gitignore\n.env\n--- .env\nTOKEN=x\n--- ../outside\nx");
    std::os::unix::fs::symlink("../outside", shop.root.join("link")).unwrap();
    std::os::unix::fs::symlink("..", shop.root.join("up")).unwrap();
    for path in ["../outside", shop.home.join("outside").to_str().unwrap(), "link", "up/outside", ".env", ".git/config"]
    {
        misbehaving(&shop, "read", path, "").has("SAID", "message=nothing");
    }
    misbehaving(&shop, "read", ".gitignore", "").has("SAID", "'message=.env\n'");
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_refusal_shows_the_grant_that_would_allow_it() {
    for (act, on, grant) in [
        ("write", "src/x.js", r#"grant = { write = ["src/x.js"] }"#),
        ("run", "echo hi there", r#"grant = { run = [["echo","hi"]] }"#),
        ("ask", "", "grant = { agent = true }"),
    ] {
        misbehaving(&shop(), act, on, "grant = { write = ['docs/**'], run = [['echo', 'bye']] }")
            .ended("bad", "error", grant);
        misbehaving(&shop(), act, on, grant).ended("bad", "passed", "");
    }
    misbehaving(&shop(), "set", "LD_PRELOAD", "grant = { run = [['echo']] }").ended(
        "bad",
        "error",
        r#"env = ["LD_PRELOAD"]"#,
    );
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn no_grant_reaches_git_the_rules_or_the_outside() {
    let shop = shop();
    std::os::unix::fs::symlink("..", shop.root.join("up")).unwrap();
    for path in [
        ".git/hooks/pre-commit",
        "a/.GIT/config",
        "../outside",
        "/outside",
        "up/outside",
        "tidegate.toml",
        ".tidegate/pipelines/x.toml",
        "tools/step.wasm",
        ".env",
    ] {
        let report = misbehaving(&shop, "write", path, "grant = { write = ['**'] }");
        report.ended("bad", "error", path).delivers(&[]);
        assert!(!report.step("bad")["reason"].to_string().contains("grant ="));
    }
    misbehaving(&shop, "artifact", "../../../../outside", "").ended("bad", "error", "not a plain path");
    assert!(!shop.has("../outside"));
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn control_characters_in_a_steps_text_are_shown_as_text() {
    let shop = shop();
    misbehaving(&shop, "say", "\\u001b]0;title\\u0007\\rover", "");
    let shown = shop.set_env("CLICOLOR_FORCE", "1").tidegate("status --verbose").stdout;
    assert_has(&shown, &["\\u{1b}]0;title\\u{7}\\rover"]);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn only_a_step_with_a_grant_closes_anothers_blocking_finding() {
    let shop = shop();
    shop.write(FIX);
    shop.write("--- docs/cart.md");
    let gaps = "needs = ['gaps']\n[[step]]\nid = 'gaps'\nuses = 'docs-gap'\nneeds = ['good']";
    let report = misbehaving(&shop, "settle", "", gaps);
    report.ended("bad", "error", "a blocking finding of another step").has("BROKEN_LINK", "state=open");
    misbehaving(&shop, "settle", "", &format!("grant = {{ write_changed = true }}\n{gaps}"))
        .has("BROKEN_LINK", "state=fixed");
}
