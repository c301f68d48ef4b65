//! The push gate against a bare remote: what is pushed, and what is never lost.

use crate::support::shop::*;
use crate::support::{Repo, assert_has, eventually, review};

/// The shop on `topic` with a tested fix, and its remote.
pub fn topic(agent: &str, config: &str) -> (Repo, Repo) {
    let shop = shop();
    shop.agent(agent, config);
    let origin = shop.start_topic();
    shop.commit("fix: count quantity", &format!("{FIX}{}", cart_test(NEW_CASE)));
    (shop, origin)
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn the_nine_steps_push_a_rebased_branch_and_leave_the_checkout_alone() {
    let (shop, origin) = topic(&review(""), "guidance = 'Mind the pennies.'");
    let theirs = shop.someone_pushes("main", "--- theirs.md\n# Theirs");
    shop.write("--- src/cart.js\nunsaved");
    let before = shop.state();
    let report = shop.report("push");
    let ids: Vec<_> = report.is("CLEAN").list("steps").iter().map(|step| step["id"].as_str().unwrap()).collect();
    assert_eq!(ids, ["intent", "rebase", "review", "test", "document", "lint", "push", "pr", "ci"]);
    report.ended("lint", "skipped", "no lint command").ended("pr", "skipped", "no forge").ended("test", "passed", "");
    assert_has(&shop.prompt("review", 1), &["fix: count quantity", "Mind the pennies."]);
    assert_eq!(
        (origin.git("rev-parse topic topic^"), shop.state()),
        (format!("{}\n{theirs}", report.text("head")), before)
    );

    shop.commit("docs: more", "--- more.md\n# More");
    shop.tidegate("apply").ok();
    assert_eq!(
        (shop.git("rev-parse HEAD^"), shop.read("src/cart.js")),
        (report.text("head").into(), "unsaved\n".into())
    );
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_missing_test_is_written_and_proven_and_every_step_passes_on_what_is_pushed() {
    let shop = shop_with_good_agent(&review(""), "[commands]\nlint = 'git rev-parse HEAD >>$HOME/linted'");
    let origin = shop.start_topic();
    shop.commit("fix: count quantity", &format!("{FIX}{MOVED_DOC}"));
    shop.report("push").is("CLEAN").has("REGRESSION_GAP", "state=fixed").has("BROKEN_LINK", "state=fixed");
    assert_has(&origin.git("show topic:test/cart.test.js topic:README.md"), &["counts quantity", "basket.md"]);
    assert_eq!(shop.read("../linted").lines().last().unwrap(), origin.git("rev-parse topic"));
    assert_has(&shop.prompt("review", 2), &["+test(\"counts quantity\""]);

    // The gate's commits were not brought in, and still are not lost: not by adding to the branch, nor by rewriting it.
    let first = origin.git("rev-parse topic");
    shop.commit("docs: more", "--- more.md\n# More");
    shop.report("push").is("CLEAN");
    assert_eq!(origin.git("rev-parse topic^"), first);
    shop.git("reset --quiet --hard HEAD^");
    shop.commit("docs: other", "--- other.md\n# Other");
    shop.report("push").is("CLEAN");
    assert_has(&origin.git("show topic:test/cart.test.js topic:other.md"), &["counts quantity", "# Other"]);
    assert_eq!((origin.git("ls-tree topic more.md"), shop.prompts("tests")), (String::new(), 1));
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_branch_that_was_started_from_another_is_not_taken_to_the_default_one() {
    let (shop, origin) = topic(&review(""), "");
    shop.git("push --quiet origin topic");
    shop.git("switch --quiet --create upper");
    shop.commit("docs: more", "--- more.md\n# More");
    let refused = shop.tidegate("push");
    assert_has(&refused.stderr, &["upper was started from origin/topic", "git rebase --onto"]);
    assert_eq!(origin.git("branch --list upper"), "");

    // The lower one is not held up by the one on top of it, nor is a branch by its own copy.
    shop.git("push --quiet origin upper");
    shop.git("switch --quiet topic");
    shop.report("push").is("CLEAN");
    shop.git("switch --quiet --force-create upper origin/upper");
    shop.git("branch --quiet --delete --force topic");
    shop.git("switch --quiet topic");
    shop.report("push").is("CLEAN");

    origin.git("branch --quiet --delete --force topic");
    shop.git("switch --quiet upper");
    shop.report("push").is("CLEAN");
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn with_no_agent_the_review_is_skipped_and_a_gap_parks() {
    let shop = shop();
    let origin = shop.start_topic();
    shop.commit("fix: count quantity", FIX);
    let report = shop.report("push");
    report.is("PARKED").ended("review", "skipped", "no agent").ended("test", "parked", "").ended("push", "pending", "");
    shop.report("push --yes").is("CLEAN").has("REGRESSION_GAP", "state=waived");
    assert_eq!(origin.git("rev-parse topic"), shop.git("rev-parse HEAD"));
    shop.report("push").is("PARKED");
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_branch_cannot_change_what_judges_it() {
    let shop = shop();
    shop.script("reviewer", "cat >/dev/null; echo nonsense");
    shop.git("add reviewer");
    shop.commit("chore: configure", "--- tidegate.toml\n[agent]\ncommand = ['./reviewer']");
    let origin = shop.start_topic();
    shop.script("reviewer", &review(""));
    shop.git("add reviewer");
    let own = "--- .tidegate/pipelines/push.toml\nextends = 'push'\n[[step]]\nid = 'review'\nskip = 'no'";
    shop.commit(
        "chore: sneak",
        &format!("--- tidegate.toml\n# none\n{own}\n--- package.json\n{{\"scripts\": {{\"test\": \"true\"}}}}"),
    );
    shop.report("push --yes").is("ERROR").ended("review", "error", "cannot be read");
    shop.report("push --skip review").is("PARKED").has("COMMAND_CHANGED", "symbol=test");

    shop.someone_pushes(
        "main",
        "--- .tidegate/pipelines/push.toml\nextends = 'push'\n[[step]]\nid = 'ours'\nrun = 'sleep 1; false'",
    );
    shop.git("reset --quiet --hard main");
    shop.commit("docs: more", "--- more.md\n# More");
    shop.report("push --skip review").is("NEEDS_ATTENTION").ended("push", "skipped", "step ours failed");
    shop.tidegate("push --skip revue").refused(&["did you mean `review`"]);
    assert_eq!(origin.git("branch --list topic"), "");
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_failed_command_is_mended_and_a_fix_that_weakens_a_test_parks() {
    let (shop, origin) = topic(&format!("{}rm bad.txt", review("")), "[commands]\nlint = 'test ! -e bad.txt'");
    shop.commit("chore: oops", "--- bad.txt\nx");
    shop.report("push").is("CLEAN").has("COMMAND_FAILED", "state=fixed");
    assert_eq!(origin.git("log -1 --format=%s topic"), "chore: mend what the lint step found");

    let (shop, _) =
        topic(&format!("{}sed -i 's/^test(/test.skip(/' test/*", review("")), "[commands]\ntest = 'grep skip test/*'");
    assert_eq!(shop.report("push").is("PARKED").all("TEST_WEAKENED").len(), 2);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_linter_that_passes_by_mending_the_files_has_not_passed_the_commit() {
    let config = "[commands]\nlint = 'sed -i s/untidy/tidy/ src/*.js; date >>package-lock.json'";
    for (agent, status) in [("true", "PARKED"), ("sed -i s/untidy/tidy/ src/note.js", "CLEAN")] {
        let (shop, origin) = topic(&format!("{}{agent}", review("")), config);
        shop.commit("chore: note", "--- src/note.js\n// untidy\n--- package-lock.json\n{}");
        shop.report("push").is(status).has("COMMAND_REWRITES", "path=src/note.js");
        assert_has(&shop.prompt("fix", 1), &["-// untidy\n+// tidy"]);
        let pushed = origin.call("git", &["show", "topic:src/note.js"]).stdout;
        assert_eq!(pushed, if status == "CLEAN" { "// tidy\n" } else { "" });
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn what_someone_pushes_meanwhile_stops_the_run_and_is_taken_in_by_the_next() {
    let (shop, origin) = topic(
        &review(""),
        "[commands]\ntest = 'touch $HOME/testing; until [ -e $HOME/go ]; do sleep 0.1; done; node --test'",
    );
    shop.git("push --quiet origin topic");
    shop.git("commit --quiet --amend --message 'fix: count every unit'");
    let mut run = shop.spawn("push");
    eventually(|| shop.has("../testing"));
    let theirs = shop.someone_pushes("topic", "--- theirs.md\n# Theirs");
    shop.git("fetch --quiet origin");
    shop.write_at("../go", "");
    assert_eq!((run.wait().unwrap().code(), origin.git("rev-parse topic")), (Some(1), theirs));
    assert_has(&shop.report("status").one("REMOTE_MOVED").to_string(), &["docs: theirs"]);
    shop.report("push").is("CLEAN");
    assert_eq!(origin.git("log --format=%s main..topic"), "docs: theirs\nfix: count every unit");
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_conflict_parks_until_the_agent_can_resolve_it_and_a_merge_is_not_flattened() {
    let (shop, origin) =
        topic(&format!("{}grep -q 'keep both' $prompt && sed -i '/^[<=>]\\{{7\\}}/d' notes.txt; true", review("")), "");
    shop.commit("docs: mine", "--- notes.txt\nmine");
    shop.someone_pushes("main", "--- notes.txt\ntheirs");
    let parked = shop.report("push");
    let run = parked.is("PARKED").has("CONFLICT", "path=notes.txt").text("run");
    shop.tidegate(&format!("respond {run} approve")).refused(&["rebase has failed"]);
    shop.report(&format!("respond {run} fix --instructions 'keep both'")).is("CLEAN");
    assert_eq!(origin.git("show topic:notes.txt"), "theirs\nmine");

    shop.tidegate("apply").ok();
    shop.someone_pushes("main", "--- a.md\n# A");
    shop.git("pull --quiet --no-rebase --no-commit origin main");
    let merge = shop.commit("Merge main", "--- by-hand.txt\nonly in the merge");
    shop.someone_pushes("main", "--- b.md\n# B");
    shop.report("push").is("CLEAN");
    assert_eq!(origin.git("rev-parse topic^"), merge);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn secrets_from_the_wrapper_are_masked_and_a_committed_one_is_not_pushed() {
    let config =
        "[push]\nwrapper = ['env', 'TOKEN=from-the-vault-1']\n[commands]\nlint = 'echo $TOKEN is wrong; false'";
    let (shop, origin) = topic(&review(""), config);
    assert_has(&shop.report("push").is("NEEDS_ATTENTION").one("COMMAND_FAILED").to_string(), &["*** is wrong"]);
    assert!(!shop.prompt("fix", 1).contains("vault"));

    shop.write("--- .env\nKEY=local-secret-2\nMODE=development");
    shop.commit("docs: leak", "--- notes.txt\nlocal-secret-2");
    shop.commit("docs: unleak", "--- notes.txt\ndevelopment");
    let report = shop.report("push --skip lint --yes");
    assert_eq!(report.is("NEEDS_ATTENTION").one("SECRET_COMMITTED")["evidence"].as_array().unwrap().len(), 1);
    assert_eq!(origin.git("branch --list topic"), "");
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn git_push_starts_runs_side_by_side_and_refuses_what_it_cannot_take() {
    let agent =
        format!("until [ $(ls $HOME/prompts | wc -l) -ge 2 -o -e $HOME/go ]; do sleep 0.1; done\n{}", review(""));
    let (shop, origin) = topic(&agent, "[commands]\nlint = 'false'");
    shop.tidegate("hook install push").ok();
    shop.git("worktree add --quiet ../linked -b second");
    shop.git("push --quiet tidegate topic -o 'intent=the first' -o skip=lint");
    eventually(|| shop.prompts("review") == 1);
    shop.at("../linked").git("push --quiet tidegate HEAD:refs/heads/renamed -o skip=lint");
    eventually(|| origin.git("branch --list topic renamed").lines().count() == 2);
    assert_has(&shop.prompt("review", 1), &["the first"]);

    shop.git("push --quiet tidegate topic");
    shop.report("status --wait").is("NEEDS_ATTENTION");
    shop.git("tag v1");
    for (what, why) in [("v1", "only branches"), ("main", "default branch"), ("topic -o yes", "no push option")] {
        let ran = shop.call("sh", &["-c", &format!("git push tidegate {what}")]);
        assert!(ran.code != 0 && ran.stderr.contains(why), "{}", ran.stderr);
    }
    shop.git("fetch --quiet --all");
    shop.tidegate("hook uninstall push").ok();
    assert_eq!(shop.git("remote"), "origin");
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_rewrite_drops_only_the_users_own_commits_and_brings_none_of_them_back() {
    let (shop, origin) = topic(&review(""), "");
    shop.commit("docs: oops", "--- oops.md\n# Oops");
    shop.git("push --quiet origin topic");
    let other = shop.at("../other");
    shop.git("clone --quiet --branch topic ../origin.git ../other");
    other.git("config user.email other@example.invalid");
    other.commit("docs: theirs", "--- theirs.md\n# Theirs");
    shop.someone_pushes("main", "--- main.md\n# Main");
    other.git("pull --quiet --no-rebase origin main");
    other.git("push --quiet");
    shop.git("pull --quiet origin topic");
    shop.git("reset --quiet --hard HEAD~3");
    shop.report("push").is("CLEAN");
    assert_eq!(origin.git("log --format=%s main..topic"), "docs: theirs\nfix: count quantity");
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_branch_is_pushed_to_its_upstream_of_another_name_with_settings_from_the_environment() {
    let (shop, origin) = topic(&review(""), "");
    shop.git("push --quiet --set-upstream origin topic~1:refs/heads/theirs");
    shop.git("branch --quiet --set-upstream-to origin/theirs");
    shop.git("config push.default upstream");
    shop.git("remote set-url origin nowhere:shop");
    shop.set_env("GIT_CONFIG_COUNT", "1").set_env("GIT_CONFIG_VALUE_0", "nowhere:shop");
    shop.set_env("GIT_CONFIG_KEY_0", format!("url.{}/origin.git.insteadOf", shop.home.display()));
    shop.report("push --skip pr,ci").is("CLEAN");
    assert_eq!(
        (origin.git("rev-parse theirs"), origin.git("branch --list topic")),
        (shop.git("rev-parse HEAD"), String::new())
    );
}

#[test]
fn the_users_pre_push_hook_sees_git_as_usual() {
    let (shop, origin) = topic(&review(""), "");
    shop.commit("docs: notes", "--- docs/notes.md\nDO-NOT-PUSH");
    shop.script(".git/hooks/pre-push", "read ref commit rest; ! git grep -q DO-NOT-PUSH $commit -- '*.md'");
    shop.report("push").is("ERROR");
    assert_eq!(origin.git("branch --list topic"), "");
}
