//! What a person sees at the command line.

use std::process::Stdio;

use crate::support::shop::*;
use crate::support::{BINARY, Report, assert_has, eventually, is_alive};

#[test]
fn the_human_report_leads_with_the_verdict_and_ends_each_finding_with_what_to_do() {
    let shop = shop();
    let base = shop.git("rev-parse HEAD");
    let head = shop.commit("fix: count quantity", FIX);
    let shown = shop.tidegate("check").stdout.replace(&format!("{base:.7}..{head:.7}"), "BASE..HEAD");
    let (verdict, rest) = shown.split_once('\n').unwrap();
    assert!(
        verdict.starts_with(&format!("NEEDS_ATTENTION  {head:.7} fix: count quantity  (1 blocking, ")),
        "{verdict}"
    );
    assert_eq!(
        rest,
        "
high REGRESSION_GAP  src/cart.js:2  4da1468ad7
  The fix to `total` came with no test that would catch the bug coming back.
    test/cart.test.js:6 uses `total`.
  → Add a case to test/cart.test.js that fails without the fix.

Changed
  BUGFIX  src/cart.js  changes `total`, and the message says it is a fix

To learn more: tidegate explain 4da1468ad7    If it is wrong: tidegate waive 4da1468ad7 --reason TEXT
Next: Add a case to test/cart.test.js that fails without the fix. To have an agent do it: tidegate run post-commit BASE..HEAD
"
    );
}

#[test]
fn a_clean_report_is_one_line_and_coloured_only_when_wanted() {
    let shop = shop();
    shop.commit("docs: \u{1b}[31mred", "--- docs/more.md\n# More");
    let shown = shop.tidegate("check").ok();
    assert!(shown.starts_with("CLEAN") && !shown.contains(['\n', '\u{1b}']), "{shown}");
    let coloured = shop.set_env("CLICOLOR_FORCE", "1").tidegate("check").ok();
    assert!(coloured.contains('\u{1b}') && !coloured.contains("\u{1b}[31mred"));
}

#[test]
fn mistakes_are_named() {
    let shop = shop();
    shop.tidegate("check no-such-branch").refused(&["no-such-branch"]);
    shop.tidegate("status").refused(&["nothing has run"]);
    shop.tidegate("-C .. check").refused(&["not in a git repository"]);
    shop.write("--- tidegate.toml\n[commands]\ntset = 'x'");
    shop.tidegate("check").refused(&["tidegate.toml:2", "did you mean `test`?"]);
    shop.write("--- tidegate.toml\n[commands]\ntest = ' '");
    shop.tidegate("run validate").refused(&["tidegate.toml:2", "this command is empty"]);
    shop.write("--- tidegate.toml\n--- ../.config/tidegate/config.toml\n\n[agent]\nuse = ['cloud']");
    shop.tidegate("check").refused(&["config.toml:3", "cloud"]);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn post_commit_runs_all_twelve_stories_without_an_agent() {
    let shop = shop();
    shop.commit("fix: count quantity", FIX);
    let before = shop.state();
    let report = shop.report("run post-commit");
    report.is("NEEDS_ATTENTION").has("REGRESSION_GAP", "step=PC01 state=open");
    report
        .ended("PC02", "skipped", "no agent")
        .ended("PC03", "skipped", "no e2e")
        .ended("PC04", "passed", "")
        .ended("PC05", "skipped", "no Bruno");
    assert_eq!(report.list("steps").len(), 12);
    assert_has(&report.artifact("pc-analysis.md"), &["BUGFIX", "src/cart.js"]);
    assert_has(&report.artifact("pc-test-plan.md"), &["REGRESSION_GAP"]);
    assert_has(&report.artifact("pc-summary.md"), &["NEEDS_ATTENTION", "## Blocking\n\n- **REGRESSION_GAP**"]);
    assert_has(&report.artifact("post-commit-state.json"), &[report.text("head")]);
    assert_eq!(
        report.artifact(&format!("prd-post-commit-{:.7}.json", report.text("head"))),
        shop.read(".git/tidegate/latest/prd-active.json")
    );
    assert_eq!(shop.state(), before);
}

#[test]
fn a_stored_run_reads_as_it_was_reported() {
    let shop = shop();
    let first = shop.gate("fix: count quantity", FIX);
    let second = shop.check("docs: more", "--- docs/more.md\n# More");
    assert_eq!(shop.report("status").0, second.0);
    assert_eq!(shop.report(&format!("report {:.5}", first.text("run"))).0, first.0);
    assert_has(&shop.tidegate("runs").ok(), &[first.text("run"), "NEEDS_ATTENTION", "docs: more"]);
    assert_has(
        &shop.tidegate(&format!("logs {} --follow", first.text("run"))).ok(),
        &["PC04.before: running 1 affected", "finished"],
    );
}

#[test]
fn an_interrupted_or_killed_run_loses_nothing_and_resumes() {
    for signal in ["-INT", "-KILL"] {
        let shop = shop();
        shop.write(FIX);
        shop.pipeline("mine", "[[step]]\nid = 'a'\nrun = 'echo ran >> ../a'\n[[step]]\nid = 'b'\nneeds = ['a']\nrun = '[ -e ../pid ] || { echo $$ > ../pid; sleep 100; }'");
        let before = shop.state();
        let mut run = shop.command(BINARY, &["run", "mine"]).stdout(Stdio::null()).spawn().unwrap();
        eventually(|| shop.read_if_there("../pid").ends_with('\n'));
        shop.report("status").is("RUNNING").ended("b", "running", "");
        shop.call("kill", &[signal, &run.id().to_string()]).ok();
        run.wait().unwrap();
        eventually(|| !is_alive(&shop.read("../pid")));
        shop.report("status").is("ABORTED");
        shop.report("resume").is("CLEAN");
        assert_eq!((shop.read("../a"), shop.state()), ("ran\n".into(), before));
    }
}

#[test]
fn the_demo_mends_a_link_and_writes_a_request_with_nothing_but_git() {
    let repo = crate::support::Repo::empty();
    repo.keep_on_path(&["git"]).set_env("TMPDIR", repo.home.to_str().unwrap());
    let report = Report(serde_json::from_str(&repo.tidegate("demo --format json").ok()).unwrap());
    report
        .has("BROKEN_LINK", "state=fixed")
        .has("API_COLLECTION_GAP", "state=fixed")
        .has("INTEGRATION_GAP", "state=open");
    report.delivers(&["README.md", "bruno/get-orders-by-id.bru"]);
}
