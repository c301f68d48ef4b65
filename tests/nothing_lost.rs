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
