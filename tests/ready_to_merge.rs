//! Written tests are delivered as a reviewer would want them.

use crate::support::shop::*;
use crate::support::{Repo, assert_has};

#[test]
#[ignore = "needs tools: run scripts/test"]
fn what_the_linter_rejects_goes_back_to_the_agent() {
    for (second_try, delivered) in [("", 1), ("var unused;\n", 0)] {
        let shop = shop();
        let written = |more: &str| cart_test(&format!("{NEW_CASE}{more}"));
        let agent = shop.writes("tests", &written("var unused;\n")) + &shop.writes("fix", &written(second_try));
        shop.commit("chore: an older error", "--- src/old.js\nvar old;");
        shop.agent(&agent, "[commands]\nlint = '! grep -rn ^var src test'");
        assert_eq!(shop.gate("fix: count quantity", FIX).list("delivered").len(), delivered);
        assert_has(&shop.prompt("fix", 1), &["rejects test/cart.test.js", "var unused"]);
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn tests_that_the_linter_never_finished_with_are_unchecked() {
    let shop = shop_with_good_agent("", "[commands]\nlint = 'sleep 600'");
    shop.pipeline("post-commit", "extends = 'post-commit'\n[[step]]\nid = 'PC04'\nwith = { checker_seconds = 1 }");
    let report = shop.gate("fix: count quantity", FIX);
    report.is("INCOMPLETE").ended("PC04", "unchecked", "ran out of time");
    assert_eq!(report.list("delivered").len(), 1);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_linter_that_gave_no_answer_is_named_with_the_reason() {
    for (lint, reason) in [("no-such-linter .", "could not be started"), ("exit 2", "fails on the commit too")] {
        let shop = shop_with_good_agent("", &format!("[commands]\nlint = '{lint}'"));
        let report = shop.gate("fix: count quantity", FIX);
        assert_has(&report.one("REGRESSION_GAP")["evidence"].to_string(), &["Not checked with", reason]);
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_test_is_formatted_unless_that_would_rewrite_the_older_ones() {
    for (old, is_formatted) in [("total(2, 2) == 4", true), ("total(2,2)==4", false)] {
        let tests = format!("--- test_cart.py\nfrom cart import total\n\n\ndef test_two():\n    assert {old}\n");
        let shop = python_shop("--- pyproject.toml\n[tool.ruff.format]");
        shop.commit("feat: start", &format!("--- cart.py\n{PY_BROKEN}{tests}"));
        shop.agent(&shop.writes("tests", &format!("{tests}\n\ndef test_three():\n    assert total(2,3)==6\n")), "");
        let report = shop.gate("fix: multiply", &format!("--- cart.py\n{PY_CART}"));
        assert_eq!(shop.delivered(&report, "test_cart.py").contains("total(2, 3) == 6"), is_formatted);
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_case_may_become_a_table_that_checks_no_less() {
    for (check, delivered) in [("==", 1), (">=", 0)] {
        let shop = python_shop("");
        shop.commit(
            "feat: start",
            &format!("--- cart.py\n{PY_BROKEN}--- test_cart.py\n{}", PY_TEST.replace("3) == 6", "2) == 4")),
        );
        let table = format!(
            "--- test_cart.py\nimport pytest\nfrom cart import total\n\n\n\
             @pytest.mark.parametrize('n, due', [(2, 4), (3, 6)])\ndef test_totals(n, due):\n    assert total(2, n) {check} due"
        );
        shop.agent(&shop.writes("tests", &table), "");
        assert_eq!(shop.gate("fix: multiply", &format!("--- cart.py\n{PY_CART}")).list("delivered").len(), delivered);
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_row_of_a_go_table_outside_its_test_is_proven() {
    let source =
        |operator: &str| format!("--- cart.go\npackage shop\n\nfunc Total(a, b int) int {{ return a {operator} b }}\n");
    let tests = |row: &str| {
        format!(
            "--- cart_test.go\npackage shop\n\nimport \"testing\"\n\nvar rows = [][3]int{{\n\t{{2, 2, 4}},\n{row}}}\n\n\
             func TestTotal(t *testing.T) {{\n\tfor _, row := range rows {{\n\t\tif Total(row[0], row[1]) != row[2] {{\n\
             \t\t\tt.Fatal(row)\n\t\t}}\n\t}}\n}}\n"
        )
    };
    let shop = Repo::with(&format!("--- go.mod\nmodule shop\n\ngo 1.22\n{}{}", source("+"), tests("")));
    shop.agent(&shop.writes("tests", &tests("\t{2,3,6},\n")), "");
    let report = shop.gate("fix: multiply", &source("*"));
    assert_has(&shop.delivered(&report, "cart_test.go"), &["{2, 3, 6},"]);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn an_agents_doubt_of_the_commit_is_a_finding_for_a_person() {
    let shop = shop();
    shop.agent("echo 'The commit looks wrong: a missing quantity gives NaN.'", "");
    let report = shop.gate("fix: count quantity", FIX);
    assert_has(&report.has("COMMIT_DOUBTED", "needs_person=true").one("COMMIT_DOUBTED").to_string(), &["gives NaN"]);
}
