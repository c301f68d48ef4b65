//! The user's work, the agent's work and tidegate's own state survive.

use crate::support::shop::*;

#[test]
fn no_name_from_a_pipeline_replaces_a_file_of_ours() {
    let shop = shop();
    shop.tidegate("hook install post-commit").ok();
    let launcher = shop.read(".git/tidegate/post-commit");
    let text = "extends = 'check'\n[deliver]\nlatest = ['post-commit']\n\
                [[step]]\nid = 'classifier'\nwith = { artifact = 'post-commit' }";
    shop.pipeline("check", text);
    shop.report("check");
    assert!(!shop.has(".git/tidegate/latest"));
    shop.report("run check");
    assert!(shop.has(".git/tidegate/latest/post-commit"));
    assert_eq!(shop.read(".git/tidegate/post-commit"), launcher);
}

#[test]
fn a_review_branch_goes_only_when_another_branch_holds_its_commits() {
    let shop = shop();
    let report = shop.gate("docs: move", MOVED_DOC);
    let mine = shop.at(report.text("worktree")).commit("chore: mine", "--- mine.txt\nx");
    shop.git(&format!("switch --quiet --detach {mine}"));
    for command in ["run post-commit", "clean"] {
        shop.tidegate(command);
        assert_eq!(shop.git(&format!("rev-parse {}", report.text("branch"))), mine);
    }
    shop.git(&format!("branch --force main {mine}"));
    shop.tidegate("clean").ok();
    assert_eq!(shop.git(&format!("branch --list {}", report.text("branch"))), "");
}

#[test]
fn a_task_that_lands_on_a_detached_head_keeps_its_branch() {
    let shop = shop();
    shop.agent("echo a >a.txt", "");
    shop.git("switch --quiet --detach");
    shop.report("task x --commit").is("CLEAN");
    assert_ne!(shop.git("for-each-ref --contains HEAD"), "");
}
