//! Handing work over, and never losing any.

use crate::support::assert_has;
use crate::support::shop::*;

#[test]
fn work_lands_on_a_review_branch_and_the_checkout_is_untouched() {
    let shop = shop();
    let head = shop.commit("docs: move", MOVED_DOC);
    shop.write("--- README.md\n# Mine\n--- notes.txt\nunsaved");
    let before = shop.state();
    let report = shop.report("run post-commit");
    assert_eq!(report.text("branch"), format!("ralph/post-commit-{head:.7}"));
    let worktree = shop.at(format!("../shop--ralph-{head:.7}"));
    assert!(worktree.has(".ralph/pc-summary.md"));
    assert_eq!(
        (worktree.git("status --porcelain"), worktree.git("show --name-only --format=")),
        (String::new(), "README.md".into())
    );
    assert_eq!(shop.state(), before);

    let mine = worktree.commit("mine", "--- mine.txt\nx");
    assert_eq!(shop.report("run post-commit").text("branch"), format!("ralph/post-commit-{head:.7}-2"));
    assert_eq!(shop.git(&format!("rev-parse {}", report.text("branch"))), mine);
}

#[test]
fn a_commit_that_fails_keeps_the_files_and_says_where() {
    let shop = shop();
    shop.commit("docs: move", MOVED_DOC);
    shop.git("config commit.gpgSign true");
    shop.git("config gpg.program false");
    let report = shop.report("run post-commit");
    assert_has(report.is("ERROR").text("reason"), &[report.text("worktree"), "sign"]);
    assert_has(&shop.at(report.text("worktree")).read("README.md"), &["basket.md"]);
    shop.tidegate("clean").ok();
    assert_has(&shop.delivered(&report, "README.md"), &["basket.md"]);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn work_is_on_its_branch_even_if_no_worktree_can_be_made_or_git_knows_no_author() {
    for setting in ["filter.broken.required true", "user.name ''"] {
        let shop = shop();
        shop.commit("docs: move", MOVED_DOC);
        shop.write_at(".git/info/attributes", "package.json filter=broken\n");
        // With no command at all, git would fail only when it happens to read the file back.
        shop.git("config filter.broken.smudge false");
        shop.git(&format!("config {setting}"));
        let report = shop.report("run post-commit");
        assert_has(&shop.delivered(report.is("ERROR"), "README.md"), &["basket.md"]);
    }
}

#[test]
fn in_place_mode_writes_accepted_files_but_never_over_an_edit() {
    let shop = shop();
    shop.set_env("RALPH_POST_COMMIT_WORKTREE", "0").write("--- notes.txt\nunsaved");
    assert_eq!(shop.gate("docs: move", MOVED_DOC).text("worktree"), "");
    assert_eq!(shop.git("status --porcelain"), " M README.md\n?? notes.txt");
    shop.write("--- README.md\n# Mine");
    assert_ne!(shop.report("run post-commit").text("branch"), "");
    assert_eq!(shop.read("README.md"), "# Mine\n");
}

#[test]
fn apply_brings_the_commits_in_or_changes_nothing() {
    let shop = shop();
    let report = shop.gate("docs: move", MOVED_DOC);
    shop.commit("feat: discounts", DISCOUNT);
    shop.write("--- README.md\n# Mine");
    let before = shop.state();
    shop.tidegate("apply").refused(&["nothing was changed", "README.md"]);
    assert_eq!(shop.state(), before);
    shop.git("commit --quiet --all --message conflict");
    shop.tidegate("apply").refused(&["conflicts", "git cherry-pick"]);

    shop.git("reset --quiet --hard HEAD^");
    assert_has(&shop.tidegate("apply").ok(), &["Applied 1 commit"]);
    assert_has(&shop.read("README.md"), &["basket.md"]);
    assert!(shop.has("src/discount.js") && !shop.has(report.text("worktree")));
}

#[test]
fn clean_removes_a_worktree_only_when_all_in_it_is_on_a_ref() {
    let shop = shop();
    shop.commit("chore: ignore", "--- .gitignore\n.env\nnode_modules");
    let report = shop.gate("docs: move", MOVED_DOC);
    let worktree = shop.at(report.text("worktree"));
    for unsaved in ["mine.txt", ".env", ".ralph/mine.md"] {
        worktree.write_at(unsaved, "x");
        assert_has(&shop.tidegate("clean").ok(), &["Kept", unsaved]);
        worktree.write(&format!("--- {unsaved}"));
    }
    worktree.git("switch --quiet --detach");
    worktree.commit("mine", "--- mine.txt\nx");
    assert_has(&shop.tidegate("clean").ok(), &["on no branch"]);
    worktree.git("branch saved");
    worktree.write_at("node_modules/x/index.js", "x");
    assert_has(&shop.tidegate("clean").ok(), &["Removed"]);
    assert_has(&shop.delivered(&report, "README.md"), &["basket.md"]);
}

#[test]
fn the_commands_for_the_remotes_host_are_printed() {
    for (url, command) in [
        ("git@github.com:a/b.git", "gh pr create"),
        ("https://gitlab.com/a/github", "glab mr create"),
        ("https://dev.azure.com/a/b/_git/c", "az repos pr create"),
    ] {
        let shop = shop();
        shop.git(&format!("remote add origin {url}"));
        shop.commit("docs: move", MOVED_DOC);
        let shown = shop.tidegate("run post-commit").ok();
        assert_has(&shown, &["git push --set-upstream origin ralph/post-commit-", command, " main "]);
        assert!(!shown.contains("git add"));
    }
}
