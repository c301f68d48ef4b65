//! The post-commit hook: installed beside what is there, and easy to live with.

use crate::support::shop::*;
use crate::support::{Repo, assert_has, eventually, npm_bin, tools};

const WAIT: &str = "touch $HOME/asked; until [ -e $HOME/go ]; do sleep 0.05; done";

fn hooked(shop: Repo) -> Repo {
    shop.tidegate("hook install post-commit").ok();
    shop
}

fn runs(shop: &Repo) -> Vec<serde_json::Value> {
    serde_json::from_str(&shop.tidegate("runs --format json").ok()).unwrap()
}

/// Commits, and gives what the hooks said.
fn commit(shop: &Repo, arguments: &str) -> String {
    shop.call("sh", &["-c", &format!("git commit --quiet --allow-empty {arguments} 2>&1")]).ok()
}

/// Both the gate and the hook that was there fire once, and only that one after uninstalling.
#[track_caller]
fn assert_chains(shop: &Repo, files: &[&str]) {
    let before: Vec<String> = files.iter().map(|file| shop.read_if_there(file)).collect();
    for _ in 0..2 {
        shop.tidegate("hook install post-commit").ok();
    }
    commit(shop, "-m one");
    assert_eq!(shop.report("status --wait").text("head"), shop.git("rev-parse HEAD"));
    shop.tidegate("hook uninstall post-commit").ok();
    commit(shop, "-m two");
    assert_eq!((runs(shop).len(), shop.read_if_there("../theirs").lines().count()), (1, 2));
    assert_eq!(files.iter().map(|file| shop.read_if_there(file)).collect::<Vec<_>>(), before);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_plain_hook_is_chained_in_any_language() {
    for script in [
        "#!/bin/sh\necho >> ../theirs\nexit 1\n",
        "#!/usr/bin/env node\nrequire('fs').appendFileSync('../theirs', '\\n');\n",
    ] {
        let repo = Repo::with(CART);
        repo.script(".git/hooks/post-commit", "");
        repo.write_at(".git/hooks/post-commit", script);
        assert_chains(&repo, &[".git/hooks/post-commit"]);
    }
}

#[test]
fn a_global_hooks_folder_keeps_working_and_is_not_written_to() {
    let shop = shop();
    shop.script("../hooks/pre-commit", "echo >> ../theirs");
    shop.git("config --global core.hooksPath ~/hooks");
    assert_chains(&shop, &["../hooks/pre-commit", "../hooks/post-commit", ".git/config"]);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn husky() {
    let shop = shop();
    shop.commit("chore: husky", "--- .husky/post-commit\necho >> ../theirs");
    shop.put_on_path(&npm_bin()).call("husky", &[]).ok();
    assert_chains(&shop, &[".husky/post-commit"]);
    shop.git("worktree add --quiet ../linked");
    assert_has(&shop.tidegate("hook install post-commit").ok(), &["will not fire in", "linked"]);
    assert!(!shop.read(".husky/post-commit").contains(shop.home.to_str().unwrap()));
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn lefthook() {
    let shop = shop();
    shop.commit(
        "chore: lefthook",
        "--- lefthook.yml\npost-commit:\n  commands:\n    theirs:\n      run: echo >> ../theirs",
    );
    shop.put_on_path(&npm_bin()).call("lefthook", &["install"]).ok();
    assert_chains(&shop, &["lefthook.yml", "lefthook-local.yml"]);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn lefthooks_local_file_is_not_hidden_by_ours() {
    for local in [".lefthook-local.yml", "lefthook-local.yaml"] {
        let shop = shop();
        shop.commit(
            "chore: lefthook",
            "--- lefthook.yml\npost-commit:\n  commands:\n    theirs:\n      run: echo >> ../theirs",
        );
        shop.write_at(local, "pre-commit:\n  commands:\n    mine:\n      run: 'true'\n");
        shop.put_on_path(&npm_bin()).call("lefthook", &["install"]).ok();
        assert_chains(&shop, &["lefthook.yml", local]);
        shop.tidegate("hook install post-commit").ok();
        assert_has(&shop.call("lefthook", &["dump"]).ok(), &["mine", "tidegate"]);
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn pre_commit() {
    let shop = shop();
    let hook = "{id: theirs, name: theirs, entry: sh -c 'echo >> ../theirs', language: system, stages: [post-commit], always_run: true}";
    shop.commit("chore: pre-commit", &format!("--- .pre-commit-config.yaml\nrepos:\n- repo: local\n  hooks: [{hook}]"));
    shop.put_on_path(&tools().join("venv/bin")).call("pre-commit", &["install", "--hook-type", "post-commit"]).ok();
    assert_chains(&shop, &[".git/hooks/post-commit"]);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn the_hook_returns_before_the_run_ends_and_runs_go_one_at_a_time() {
    let shop = hooked(shop_with_good_agent(&format!("nice > $HOME/nice; {WAIT}"), ""));
    let first = shop.commit("fix: count quantity", FIX);
    shop.report("status").is("RUNNING");
    eventually(|| shop.has("../asked"));
    shop.commit("docs: more", "--- docs/more.md\n# More");
    shop.report("status").is("RUNNING").ended("PC00", "pending", "");
    shop.write_at("../go", "");
    shop.report("status --wait").is("CLEAN");
    assert!(shop.read("../nice").trim().parse::<i32>().unwrap() > 0);

    let said = commit(&shop, "-m WIP");
    assert_has(&said, &[&first[..7], "CLEAN", "ralph/post-commit-"]);
    assert_eq!((said.lines().count(), commit(&shop, "-m WIP")), (1, String::new()));
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn an_amend_cancels_its_predecessor_and_abort_stops_a_run() {
    let shop = hooked(shop_with_good_agent(WAIT, ""));
    shop.commit("fix: count quantity", FIX);
    let first = shop.report("status");
    commit(&shop, "--amend -m 'fix: count every unit'");
    assert_has(
        shop.report(&format!("status {} --wait", first.text("run"))).is("ABORTED").text("reason"),
        &["superseded"],
    );
    shop.tidegate("abort").ok();
    assert_has(shop.report("status").is("ABORTED").text("reason"), &["aborted"]);
    shop.write_at("../go", "");
    shop.report("resume").is("CLEAN").delivers(&["test/cart.test.js"]);
}

#[test]
fn some_commits_start_no_run() {
    let shop = shop();
    shop.commit("fix: count quantity", FIX);
    let delivered = shop.gate("docs: move", MOVED_DOC);
    let shop = hooked(shop);
    ["--fixup HEAD", "-m 'WIP: more'", "-m '[wip] more'"].iter().for_each(|arguments| drop(commit(&shop, arguments)));
    shop.git("rebase --quiet --force-rebase --root");
    shop.git(&format!("cherry-pick {}", delivered.text("branch")));
    commit(shop.set_env("RALPH_POST_COMMIT", "0"), "-m off");
    assert_eq!(runs(&shop).len(), 1);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn it_works_from_a_gui_client_in_a_linked_worktree_and_leaks_no_git_variable() {
    let shop = hooked(shop_with_good_agent(
        "env > $HOME/env; cd $(mktemp -d -p $HOME); git init --quiet; cd - >/dev/null",
        "",
    ));
    shop.git("worktree add --quiet -b topic ../linked");
    let linked = shop.at("../linked");
    linked.keep_on_path(&["git"]).set_env("RALPH_POST_COMMIT_ASYNC", "0").commit("fix: count quantity", FIX);
    shop.report("status").is("CLEAN").delivers(&["test/cart.test.js"]);
    assert!(!["GIT_DIR", "GIT_INDEX_FILE", "GIT_AUTHOR"].iter().any(|name| shop.read("../env").contains(name)));
    assert_eq!(shop.git("config core.bare"), "false");
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn changed_commands_are_not_run_until_they_are_trusted() {
    let shop = hooked(shop());
    shop.set_env("RALPH_POST_COMMIT_ASYNC", "0");
    let theirs = "--- tidegate.toml\nnotify = 'echo $TIDEGATE_STATUS >> ../notified'\n--- .tidegate/pipelines/post-commit.toml\nextends = 'post-commit'\n[[step]]\nid = 'x'\nrun = 'echo theirs'\n";
    shop.commit("fix: count quantity", &format!("{FIX}{theirs}"));
    shop.report("status").has("REGRESSION_GAP", "state=open").ended("x", "skipped", "tidegate trust").ended(
        "PC04",
        "skipped",
        "tidegate trust",
    );
    assert!(!shop.has("../notified"));
    assert_has(&shop.tidegate("trust").ok(), &["echo theirs", "notify"]);
    commit(&shop, "-m again");
    shop.report("status").ended("x", "passed", "");
    assert_eq!(shop.read("../notified"), "CLEAN\n");
}
