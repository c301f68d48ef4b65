//! A step that was built for a released version of the interface runs as it is.

use crate::support::shop::*;

const CLASSIFIER_0_1_0: &[u8] = include_bytes!("fixtures/components/classifier-0.1.0.wasm");
const IMPLEMENT_0_1_1: &[u8] = include_bytes!("fixtures/components/implement-0.1.1.wasm");

fn imports(component: &[u8], interface: &str) -> bool {
    component.windows(interface.len()).any(|bytes| bytes == interface.as_bytes())
}

#[test]
fn one_for_0_1_0_reads_outlines_and_classifies() {
    assert!(imports(CLASSIFIER_0_1_0, "tidegate:step/syntax@0.1.0"));
    let shop = shop();
    shop.write_at("old.wasm", CLASSIFIER_0_1_0);
    shop.pipeline("check", "extends = 'check'\n[[step]]\nid = 'classifier'\nuses = 'old.wasm'");
    let report = shop.check("fix: count quantity", FIX);
    assert_eq!(report.change("src/cart.js")["type"], "BUGFIX");
    report.has("REGRESSION_GAP", "path=src/cart.js");
}

#[test]
fn one_for_0_1_1_has_the_agent_work_on_the_branch() {
    assert!(imports(IMPLEMENT_0_1_1, "tidegate:step/branch@0.1.1"));
    let shop = shop();
    shop.write_at(".tidegate/old.wasm", IMPLEMENT_0_1_1);
    let step = "id = 'implement'\nuses = '.tidegate/old.wasm'\ngrant = { branch = ['work'] }";
    shop.pipeline("task", &format!("extends = 'task'\n[[step]]\n{step}"));
    shop.agent("echo done >notes.txt", "");
    shop.report("task x --commit").is("CLEAN");
    assert_eq!(shop.git("show HEAD:notes.txt"), "done");
}
