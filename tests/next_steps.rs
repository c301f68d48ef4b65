//! What a report tells its reader to do, and the commands that it names.

use crate::support::shop::*;
use crate::support::{Repo, assert_has};

fn last_line(shop: &Repo, command: &str) -> String {
    shop.tidegate(command).stdout.lines().last().unwrap().into()
}

#[test]
fn a_report_ends_with_one_thing_to_do_and_names_only_the_skips_that_matter() {
    let shop = shop();
    shop.commit("docs: move", MOVED_DOC);
    let printed = shop.tidegate("run post-commit").stdout;
    assert!(!printed.contains("PC0") && !printed.contains("Skipped"), "{printed}");
    assert!(printed.lines().last().unwrap().starts_with("Next: tidegate apply "), "{printed}");
    assert_has(&shop.tidegate("report --format markdown").ok(), &["### Delivered\n\n- README.md", "**Next:**"]);

    shop.commit("fix: count quantity", FIX);
    let next = last_line(&shop, "check");
    let (advice, command) = next.split_once(" To have an agent do it: tidegate ").unwrap();
    assert_eq!(advice, "Next: Add a case to test/cart.test.js that fails without the fix.");
    shop.report(command).has("REGRESSION_GAP", "state=open");
    shop.pipeline("check", "extends = 'check'\n[[step]]\nid = 'x'\ntitle = 'Lint it'\nrun = 'true'");
    assert_has(&shop.tidegate("check").stdout, &["Skipped\n  Lint it: it needs a grant"]);
}

#[test]
fn explain_takes_a_kind_anywhere_and_an_id_where_it_was_found() {
    let shop = shop();
    let page = shop.at("..").tidegate("explain regression-gap").ok();
    assert!(page.starts_with("# REGRESSION_GAP") && !page.contains("](../"), "{page}");
    shop.tidegate("explain REGRESION_GAP").refused(&["REGRESSION_GAP"]);
    let id = shop.check("fix: count quantity", FIX).one("REGRESSION_GAP")["id"].as_str().unwrap().to_string();
    assert_has(&shop.tidegate(&format!("explain {id}")).ok(), &["src/cart.js:2", "# REGRESSION_GAP"]);
}

#[test]
fn waive_silences_one_finding_and_keeps_the_file_as_it_was_saved() {
    for config in
        ["", "\u{feff}# Ours.\r\n[cache]\r\nmax_mb = 900\r\n# The end.", "waive = [{ kind = 'X', reason = 'y' }]\n"]
    {
        let shop = shop();
        shop.write_at("tidegate.toml", config);
        let links = "--- docs/[a].md\n# A\n\n[one](one.md) [two](two.md)";
        let report = shop.check("docs: links", links);
        let id = report.all("BROKEN_LINK")[0]["id"].as_str().unwrap();
        shop.tidegate(&format!("waive {id} --reason ' '")).refused(&["needs a reason"]);
        shop.tidegate("waive 0000 --reason x").refused(&["`0000`"]);
        shop.at(".").set_env("TIDEGATE_RUN", "1").tidegate(&format!("waive {id} --reason x")).refused(&["may waive"]);
        for _ in 0..2 {
            shop.tidegate(&format!("waive {id} --reason 'it is \"soon\" ]'")).ok();
        }
        let saved = shop.read("tidegate.toml");
        assert!(
            saved.matches("soon").count() == 1 && (config.starts_with("waive") || saved.starts_with(config)),
            "{saved}"
        );
        let report = shop.report("check");
        let states: Vec<_> =
            report.all("BROKEN_LINK").iter().map(|found| (found["id"] == id, found["state"].clone())).collect();
        assert_eq!(states, [(true, "waived".into()), (false, "open".into())]);
        assert_eq!(shop.tidegate("report --format sarif").stdout.matches("\"ruleId\"").count(), 1);
    }
}
