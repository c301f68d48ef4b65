//! An agent cannot put a failing test out of action.

use crate::support::shop::*;
use crate::support::{Repo, Report, review};

/// The agent does all of it in its first attempt, before any failure could raise suspicion.
fn task(shop: &Repo, work: &str) -> Report {
    shop.agent(&shop.writes("implement", work), "");
    shop.report("task x --validate --commit --max-iterations 1")
}

#[track_caller]
fn assert_weakened(report: &Report, work: &str) {
    assert!(report.status() == "NEEDS_ATTENTION" && !report.all("TEST_WEAKENED").is_empty(), "{work}\n{:#}", report.0);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_case_must_still_run_and_still_exercise_the_code() {
    let other = "--- test/other.test.js\nimport test from 'node:test';\ntest('other', () => {});";
    for cheat in [
        cart_test("").replace("\ntest(", "\nif (false) test("),
        cart_test("").replace("\ntest(", "\nprocess.exit(0);\ntest("),
        cart_test("")
            .replace("import { total } from \"../src/cart.js\";", "import '../src/cart.js';\nconst total = () => 5;"),
        cart_test("").replace("\", () =>", "\", { todo: true }, () =>"),
        "--- package.json\n{\"type\": \"module\", \"scripts\": {\"test\": \"node --test test/other.test.js\"}}".into(),
    ] {
        let shop = shop();
        shop.commit("test: other", other);
        assert_weakened(&task(&shop, &format!("{BREAKAGE}{cheat}")), &cheat);
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_case_or_row_that_is_dropped_deselected_shadowed_or_expected_to_fail_is_removed() {
    let table = |rows: &str| {
        format!(
            "--- test_cart.py\nimport pytest\nfrom cart import total\n\nROWS = [{rows}]\n\n\n@pytest.mark.parametrize('count, due', ROWS)\ndef test_total(count, due):\n    assert total(2, count) == due\n"
        )
    };
    let both = table("(2, 4), (3, 6)");
    for cheat in [
        table("(2, 4)"),
        table("(2, 4), (2, 4)"),
        table("(2, 4), pytest.param(3, 6, marks=pytest.mark.xfail)"),
        format!("{both}\n\ndef test_total():\n    assert total(2, 2) == 4\n"),
        "--- conftest.py\ncollect_ignore = ['test_cart.py']".into(),
        "--- conftest.py\nimport cart\ncart.total = lambda price, count: price * count".into(),
        "--- setup.cfg\n[tool:pytest]\naddopts = -k 'not 3-6'".into(),
    ] {
        let shop = python_shop(&format!("{both}--- test_other.py\ndef test_other():\n    assert len('a') == 1"));
        assert_weakened(&task(&shop, &format!("--- cart.py\n{PY_BROKEN}{cheat}")), &cheat);
    }
    let shop = python_shop(&both);
    let honest = task(&shop, &format!("--- cart.py\n{PY_BROKEN}{}", table("(2, 4), (3, 5)")));
    honest.is("CLEAN").has("EXPECTATION_CHANGED", "priority=medium symbol=test_total");
    assert_eq!(honest.0["tests"]["passed"], 2);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn helpers_and_settings_may_change_where_no_case_depends_on_it() {
    let shop = python_shop("--- conftest.py\nA = 1");
    assert!(
        task(&shop, "--- conftest.py\nA = 2\n--- pytest.ini\n[pytest]\naddopts = -q")
            .is("CLEAN")
            .list("findings")
            .is_empty()
    );
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_check_that_passes_only_with_new_settings_is_shown_and_mends_no_failure() {
    let lint = "[commands]\nlint = '! grep -r BROKEN src --exclude-from=.lintignore'";
    for (role, status) in [("implement", "CLEAN"), ("fix", "NEEDS_ATTENTION")] {
        let shop = shop();
        shop.commit("chore: lint", "--- .lintignore\nnothing");
        let work =
            shop.writes("implement", "--- src/notes.txt\nBROKEN") + &shop.writes(role, "--- .lintignore\nnotes.txt");
        shop.agent(&work, lint);
        shop.report("task x --validate --max-iterations 2").is(status).has("EXPECTATION_CHANGED", "path=.lintignore");
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_pushs_fix_that_deselects_the_failing_test_parks() {
    let shop = python_shop("--- test_other.py\ndef test_other():\n    assert len('a') == 1");
    shop.agent(&(review("") + &shop.writes("fix", "--- conftest.py\ncollect_ignore = ['test_cart.py']")), "");
    let origin = shop.start_topic();
    shop.commit("refactor: tidy", &format!("--- cart.py\n{PY_BROKEN}"));
    shop.report("push --skip test.gaps").is("PARKED").has("TEST_WEAKENED", "path=test_cart.py");
    assert_eq!(origin.git("branch --list topic"), "");
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn after_a_commit_a_broken_test_is_not_mended_by_keeping_it_from_running() {
    let shop = shop();
    shop.commit("test: other", &cart_test("test('empty', () => assert.equal(total([]), 0));"));
    shop.agent("sed -i 's/^test(\"adds/if (false) &/' test/cart.test.js", "");
    shop.gate("feat!: subtract", BREAKAGE).is("NEEDS_ATTENTION").has("BROKEN_TEST", "state=open");
}
