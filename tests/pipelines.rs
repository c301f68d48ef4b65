//! Loading, validating and scheduling pipelines.

use crate::support::shop::*;
use crate::support::{assert_has, eventually, is_alive};

#[test]
fn independent_steps_run_at_once_and_a_failure_stops_what_needs_it() {
    let shop = shop();
    let meet = |own, other| {
        format!(
            "[[step]]\nid = '{own}'\nrun = 'touch ../{own}; until [ -e ../{other} ]; do sleep 0.05; done'\ntimeout = '60s'\n"
        )
    };
    let rest = "[[step]]\nid = 'd'\nrun = 'true'\nneeds = ['c']\n[[step]]\nid = 'c'\nrun = 'echo out; echo err >&2; exit 7'\nneeds = ['a', 'b']\n\
                [[step]]\nid = 'e'\nrun = 'true'\nneeds = ['d']\n[[step]]\nid = 'f'\nrun = 'true'\nneeds = ['e']\nalways = true";
    shop.pipeline("mine", &format!("{}{}{rest}", meet("a", "b"), meet("b", "a")));
    let report = shop.report("run mine");
    report.is("NEEDS_ATTENTION").ended("a", "passed", "").ended("c", "failed", "exited with 7");
    report.ended("d", "skipped", "step c failed").ended("e", "skipped", "step c failed").ended("f", "passed", "");
    assert_eq!(report.one("COMMAND_FAILED")["evidence"], serde_json::json!(["out", "err"]));
}

#[test]
fn a_bad_pipeline_is_refused_with_its_line_before_anything_runs() {
    for (more, wanted) in [
        ("neds = ['x']", &["mine.toml:4", "unknown key `neds`", "did you mean `needs`?"][..]),
        ("needs = ['ghost']", &["mine.toml:4", "`ghost`", "hint:"]),
        ("needs = ['b']\n[[step]]\nid = 'b'\nrun = 'true'\nneeds = ['a']", &["mine.toml:8", "cycle: a → b → a"]),
        ("timeout = 'soon'", &["mine.toml:4", "duration"]),
        ("uses = 'bruno'", &["mine.toml:4", "both `uses` and `run`"]),
        ("[[step]]\nid = 'a'\nrun = 'true'", &["mine.toml:5", "two steps"]),
        ("[[step]]\nid = 'b'", &["mine.toml:5", "does not say what to do"]),
        ("[[step]]\nid = 'b'\nuses = 'clasifier'", &["mine.toml:6", "did you mean `classifier`?"]),
        ("[[step]]\nid = 'b'\nuses = 'tools/none.wasm'", &["mine.toml:6", "no file"]),
        ("[[step]]\nid = 'b'\nuses = 'README.md/../x.wasm'", &["mine.toml:6", "not a plain path"]),
        ("[[step]]\nid = 'b'\nuses = 'docs/cart.md'", &["mine.toml:6", "not a WebAssembly component"]),
        (
            "[[step]]\nid = 'b'\nuses = 'classifier'\nwith = { artefact = 'x' }",
            &["mine.toml:7", "did you mean `artifact`?"],
        ),
        ("[[step]]\nid = 'b'\nuses = 'classifier'\nwith = { artifact = 1 }", &["mine.toml:7", "`artifact`", "number"]),
        ("grant = { write = ['['] }", &["mine.toml:4", "glob"]),
    ] {
        let shop = shop();
        shop.pipeline("mine", &format!("[[step]]\nid = 'a'\nrun = 'touch ../ran'\n{more}"));
        shop.tidegate("run mine").refused(wanted);
        assert!(!shop.has("../ran"));
    }
}

#[test]
fn a_pipeline_with_no_steps_or_no_end_of_extending_is_refused() {
    let shop = shop();
    shop.pipeline("empty", "");
    shop.tidegate("run empty").refused(&["no steps"]);
    shop.pipeline("a", "extends = 'b'");
    shop.pipeline("b", "extends = 'a'");
    shop.tidegate("run a").refused(&["b.toml:1", "cycle"]);
    shop.tidegate("run post-comit").refused(&["did you mean `post-commit`?"]);
}

#[test]
fn extending_adds_steps_and_overrides_keys() {
    let shop = shop();
    shop.pipeline(
        "check",
        "extends = 'check'\n[[step]]\nid = 'test-gap'\nskip = 'we have none'\n[[step]]\nid = 'x'\nrun = 'touch ../ran'",
    );
    let report = shop.check("fix: count quantity", FIX);
    report.is("CLEAN").ended("classifier", "passed", "").ended("test-gap", "skipped", "we have none").ended(
        "x",
        "skipped",
        "needs a grant",
    );
    assert!(!shop.has("../ran"));
}

#[test]
fn one_step_runs_with_only_what_it_needs_and_a_dry_run_runs_nothing() {
    let shop = shop();
    shop.write_at("../mine.toml", "[[step]]\nid = 'a'\nrun = 'touch ../a'\n[[step]]\nid = 'b'\nrun = 'touch ../b'\nneeds = ['a']\n[[step]]\nid = 'c'\nrun = 'touch ../c'");
    assert_has(&shop.tidegate("run ../mine.toml --dry-run").ok(), &["touch ../a", "after   a"]);
    assert!(!shop.has("../a"));
    assert_eq!(shop.report("run ../mine.toml --step b").list("steps").len(), 2);
    assert!(shop.has("../a") && shop.has("../b") && !shop.has("../c"));
    shop.tidegate("run ../mine.toml --step z").refused(&["no step `z`"]);
}

#[test]
fn a_command_on_a_commit_sees_that_commit_and_not_the_checkout() {
    let shop = shop();
    shop.commit("fix: count quantity", FIX);
    shop.write(CART);
    shop.pipeline("mine", "[[step]]\nid = 'a'\nrun = 'grep -q quantity src/cart.js && touch made'");
    shop.report("run mine HEAD").is("CLEAN");
    assert!(!shop.has("made"));
    shop.report("run mine").is("NEEDS_ATTENTION");
}

#[test]
fn a_missing_tool_is_an_error_and_a_slow_one_fails() {
    let shop = shop();
    shop.pipeline(
        "mine",
        "[[step]]\nid = 'a'\nrun = 'no-such-tool'\n[[step]]\nid = 'b'\nrun = 'echo so far; sleep 100'\ntimeout = '1s'",
    );
    shop.report("run mine").is("ERROR").ended("a", "error", "no-such-tool").ended("b", "failed", "ran out of time");
}

#[test]
fn nothing_that_a_command_starts_outlives_the_run() {
    let shop = shop();
    let daemon =
        "setsid sh -c \"echo \\$\\$ > ../daemon; exec sleep 100\" & until [ -s ../daemon ]; do sleep 0.05; done";
    shop.pipeline(
        "mine",
        &format!("[[step]]\nid = 'a'\nrun = 'sleep 100 & echo $! > ../child'\n[[step]]\nid = 'b'\nrun = '{daemon}'"),
    );
    shop.report("run mine").is("CLEAN");
    eventually(|| !is_alive(&shop.read("../child")) && !is_alive(&shop.read("../daemon")));
}

#[test]
fn a_failing_step_can_have_the_agent_fix_it() {
    let shop = shop();
    shop.agent(&shop.writes("fix", &format!("{FIX}--- README.md\nout of scope")), "");
    let step = "[[step]]\nid = 'lint'\nrun = 'grep quantity src/cart.js || { echo no quantity; false; }'\nfix_rounds = 2\nfix = ['src/**']";
    shop.pipeline("mine", step);
    shop.report("run mine HEAD").is("CLEAN").delivers(&["src/cart.js"]);
    assert_has(&shop.prompt("fix", 1), &["no quantity"]);
    assert_eq!(shop.prompts("fix"), 1);
}
