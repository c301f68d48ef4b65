//! The Action's script, the GitLab job's, and the definitions for pre-commit and lefthook.

use crate::manual::blocks;
use crate::support::shop::*;
use crate::support::{PROJECT, Repo, assert_has, npm_bin, tools};

/// With a fix that lacks its test and then a harmless commit. Gives the ends of that range too.
fn with_a_gap() -> (Repo, String, String) {
    let shop = shop().with_tidegate_on_path();
    let base = shop.git("rev-parse HEAD");
    shop.commit("fix: count quantity", FIX);
    let tip = shop.commit("docs: notes", "--- notes.txt\nx");
    (shop, base, tip)
}

#[test]
fn the_action_annotates_a_range_and_leaves_its_reports() {
    let (shop, base, tip) = with_a_gap();
    shop.set_env("RANGE", "")
        .set_env("TIP", tip)
        .set_env("REPORTS", "../out")
        .set_env("GITHUB_STEP_SUMMARY", "../summary");
    let action =
        |repo: &Repo, base: &str| repo.set_env("BASE", base).call("bash", &[&format!("{PROJECT}/ci/github.sh")]);
    let ran = action(&shop, &base);
    assert!(ran.code == 1 && ran.stdout.starts_with("::error file=src/cart.js"), "{}{}", ran.stdout, ran.stderr);
    for file in ["out/tidegate.sarif", "out/tidegate.xml", "out/tidegate.html", "summary"] {
        assert_has(&shop.read(&format!("../{file}")), &["REGRESSION_GAP"]);
    }
    action(&shop, &"0".repeat(40)).ok();
    shop.git(&format!("clone --quiet --depth 2 file://{} ../shallow", shop.root.display()));
    let ran = action(&shop.at("../shallow"), &base);
    assert!(ran.code == 2 && ran.stdout.contains("fetch-depth"));
}

#[test]
fn the_gitlab_job_fails_on_a_gap_and_fills_its_cache() {
    let (shop, base, tip) = with_a_gap();
    let job = &yaml_rust2::YamlLoader::load_from_str(include_str!("../ci/gitlab.yml")).unwrap()[0]["tidegate"];
    let script: Vec<&str> = job["script"].as_vec().unwrap().iter().map(|line| line.as_str().unwrap()).collect();
    shop.set_env("CI_MERGE_REQUEST_DIFF_BASE_SHA", base)
        .set_env("CI_COMMIT_SHA", tip)
        .set_env("CI_PROJECT_DIR", shop.root.to_str().unwrap());
    let cache = format!("export XDG_CACHE_HOME={}", job["variables"]["XDG_CACHE_HOME"].as_str().unwrap());
    assert_eq!(shop.call("sh", &["-ec", &format!("{cache}\n{}", script.join("\n"))]).code, 1);
    assert!(shop.read("tidegate.xml").contains("<failure") && shop.has(".tidegate-ci/cache/tidegate/compiled"));
}

/// A commit that breaks a link is refused, and goes through once that is mended.
fn assert_guards(shop: &Repo) {
    shop.write(MOVED_DOC);
    shop.git("add docs");
    let refused = shop.call("git", &["commit", "--message", "docs: move"]);
    assert!(
        refused.code == 1 && format!("{}{}", refused.stdout, refused.stderr).contains("BROKEN_LINK"),
        "{}",
        refused.stderr
    );
    shop.commit("docs: move", "--- README.md\n# Shop\n\nSee [the cart](docs/basket.md).");
}

fn snippet(marker: &str) -> String {
    blocks(include_str!("../docs/ci.md"), "yaml").into_iter().find(|block| block.contains(marker)).unwrap()
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn pre_commit_runs_our_definition() {
    let (shop, hooks) = (
        shop().with_tidegate_on_path(),
        Repo::with(&format!("--- .pre-commit-hooks.yaml\n{}", include_str!("../.pre-commit-hooks.yaml"))),
    );
    let config = snippet("repos:")
        .replace("TIDEGATE_GIT", hooks.root.to_str().unwrap())
        .replace("TIDEGATE_REV", &hooks.git("rev-parse HEAD"));
    shop.commit("chore: hooks", &format!("--- .pre-commit-config.yaml\n{config}"));
    shop.put_on_path(&tools().join("venv/bin")).call("pre-commit", &["install"]).ok();
    assert_guards(&shop);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn lefthook_runs_our_snippet() {
    let shop = shop().with_tidegate_on_path();
    shop.commit("chore: hooks", &format!("--- lefthook.yml\n{}", snippet("pre-commit:")));
    shop.put_on_path(&npm_bin()).call("lefthook", &["install"]).ok();
    assert_guards(&shop);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn the_manuals_workflows_pass_actionlint() {
    let shop = shop();
    shop.write_at("action.yml", include_str!("../action.yml"));
    for marker in ["pull_request", "matrix"] {
        shop.write_at(".github/workflows/ours.yml", snippet(marker).replace("OWNER/tidegate@REV", "./"));
        shop.call("actionlint", &[]).ok();
    }
}
