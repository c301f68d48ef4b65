//! A written test is kept only if it is proven.

use crate::support::shop::*;
use crate::support::{Repo, Report, assert_has};

fn gate_the_fix(written: &str) -> (Repo, Report) {
    let shop = shop();
    shop.agent(&shop.writes("tests", written), "");
    let report = shop.gate("fix: count quantity", FIX);
    (shop, report)
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_proven_test_closes_the_gap_with_its_evidence() {
    let (shop, report) = gate_the_fix(&cart_test(NEW_CASE));
    report.is("CLEAN").has("REGRESSION_GAP", "state=fixed").delivers(&["test/cart.test.js"]);
    assert_has(&report.one("REGRESSION_GAP")["evidence"].to_string(), &["counts quantity", "3 times", "taken back"]);
    assert_has(&shop.prompt("tests", 1), &["REGRESSION_GAP", "item.price * item.quantity", "adds prices", "node:test"]);
    assert_eq!(report.0["agent_calls"], 1);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn unproven_work_closes_nothing_and_is_not_delivered() {
    let case =
        |body: &str| cart_test(&format!("import fs from 'node:fs';\ntest('quantity', async () => {{\n  {body}\n}});"));
    let flaky = "const runs = process.env.HOME + '/runs'; fs.appendFileSync(runs, 'x'); assert.ok(fs.statSync(runs).size != 5); assert.equal(total([{ price: 2, quantity: 3 }]), 6);";
    for (written, why) in [
        (case("assert.ok(total([]) >= 0);"), "passes without the change"),
        (case("total([{ price: 2, quantity: 3 }]);\n  assert.ok(true);"), "asserts nothing"),
        (cart_test(&NEW_CASE.replace("test(", "test.skip(")), "is skipped"),
        (cart_test(&NEW_CASE.replace("test(", "test.only(")), "focuses"),
        (cart_test(&NEW_CASE.replace("6)", "7)")), "fails"),
        (cart_test("test('broken', () => { assert.equal(total(, 1); });"), "does not load"),
        (format!("--- test/cart.test.js\n{TEST_HEAD}{NEW_CASE}"), "removes the test"),
        (cart_test(NEW_CASE).replace("]), 5)", "]) > 0, true)"), "alters an assertion"),
        (case("assert.match(fs.readFileSync('src/cart.js', 'utf8'), /quantity/);"), "passes without the change"),
        (case("assert.doesNotMatch(fs.readFileSync('src/cart.js', 'utf8'), /price, 0/);"), "does not run the changed"),
        (case("assert.match(total.toString(), /quantity/);"), "does not run the changed"),
        (
            case("assert.match(fs.readFileSync('src/' + fs.readdirSync('src')[0], 'utf8'), /quantity/);"),
            "passes without the change",
        ),
        (case(flaky), "every time"),
        ("--- test/empty.test.js\nexport {};".into(), "no test in it"),
    ] {
        let (shop, report) = gate_the_fix(&written);
        report.is("NEEDS_ATTENTION").has("REGRESSION_GAP", "state=open").delivers(&[]);
        assert_has(&report.artifact("pc-test-results.md"), &[why]);
        assert!(shop.has(&format!(".git/tidegate/runs/{}/logs/PC02-1-agent.patch", report.text("run"))));
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn an_untouched_test_that_fails_once_beside_the_written_one_is_flaky_and_refuses_nothing() {
    for (fails_when, state, flaky) in [("== 1", "state=fixed", 1), (">= 1", "state=open", 0)] {
        let shop = shop();
        let other = format!(
            "--- test/other.test.js\n{TEST_HEAD}import fs from 'node:fs';\ntest('other', () => {{\n  total([]);\n  \
             if (!fs.readFileSync('test/cart.test.js', 'utf8').includes('counts quantity')) return;\n  \
             const runs = process.env.HOME + '/runs'; fs.appendFileSync(runs, 'x');\n  \
             assert.ok(!(fs.statSync(runs).size {fails_when}));\n}});"
        );
        shop.commit("test: other", &other);
        shop.agent(&shop.writes("tests", &cart_test(NEW_CASE)), "");
        let report = shop.gate("fix: count quantity", FIX);
        report.has("REGRESSION_GAP", state);
        assert_eq!(report.list("flaky").len(), flaky);
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn so_is_an_untouched_case_in_the_file_that_was_written_to() {
    // The written file's fourth run is the first to confirm it.
    for (fails_when, state, flaky) in [("== 4", "state=fixed", 1), (">= 4", "state=open", 0)] {
        let shop = shop();
        let old = format!(
            "import fs from 'node:fs';\ntest('other', () => {{\n  \
             if (!fs.readFileSync('test/cart.test.js', 'utf8').includes('counts ' + 'quantity')) return;\n  \
             const runs = process.env.HOME + '/runs'; fs.appendFileSync(runs, 'x');\n  \
             assert.ok(!(fs.statSync(runs).size {fails_when}));\n}});\n"
        );
        shop.commit("test: other", &cart_test(&old));
        shop.agent(&shop.writes("tests", &cart_test(&format!("{old}{NEW_CASE}"))), "");
        let report = shop.gate("fix: count quantity", FIX);
        report.has("REGRESSION_GAP", state);
        assert_eq!(report.list("flaky").len(), flaky);
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn an_idle_case_is_cut_with_all_that_only_it_used_and_a_useful_one_is_kept() {
    let idle = "import os from 'node:os';\n\nconst kind = os.EOL && 'function';\n\n// Proves nothing.\n\
                test('exists', () => {\n  assert.equal(typeof total, kind);\n});\n";
    let useful = "\ntest('empty', () => {\n  assert.equal(total([]), 0);\n});\n";
    let (shop, report) = gate_the_fix(&cart_test(&format!("{idle}{useful}{NEW_CASE}")));
    assert_eq!(shop.delivered(&report, "test/cart.test.js"), format!("{TEST_HEAD}{OLD_CASE}{useful}{NEW_CASE}"));
    assert_has(&report.one("REGRESSION_GAP")["evidence"].to_string(), &["Left out", "exists"]);
    let message = shop.git(&format!("log -1 --format=%B {}", report.text("branch")));
    assert_has(
        &message,
        &["test: cover total", "fails with the change to src/cart.js taken back", "`0` changed to `1`"],
    );
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_new_functions_test_must_notice_a_mutant() {
    let head = TEST_HEAD.replace("total", "applyDiscount").replace("cart", "discount");
    for (claim, state) in
        [("applyDiscount(200, 10), 180", "fixed"), ("typeof applyDiscount(200, 10), 'number'", "deferred")]
    {
        let shop = shop();
        shop.agent(
            &shop.writes(
                "tests",
                &format!("--- test/discount.test.js\n{head}test('discount', () => {{ assert.equal({claim}); }});"),
            ),
            "",
        );
        let report = shop.gate("feat: discounts", DISCOUNT);
        report.has("UNIT_GAP", &format!("state={state}"));
        assert_eq!(report.list("delivered").len(), usize::from(state == "fixed"));
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn one_test_does_not_close_another_files_gap() {
    let shop = shop_with_good_agent("", "");
    shop.commit("feat: discounts", DISCOUNT);
    let report = shop.gate("fix: two bugs", &format!("{FIX}{}", DISCOUNT.replace("100", "1000")));
    let states: Vec<_> =
        report.all("REGRESSION_GAP").iter().map(|gap| format!("{} {}", gap["path"], gap["state"])).collect();
    assert_eq!(states, [r#""src/cart.js" "fixed""#, r#""src/discount.js" "open""#]);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_failure_goes_back_to_the_agent_for_a_bounded_number_of_rounds() {
    let shop = shop();
    let (wrong, right) =
        (shop.writes("tests", &cart_test(&NEW_CASE.replace("6)", "31337)"))), shop.writes("fix", &cart_test(NEW_CASE)));
    shop.agent(&(wrong.clone() + &right), "");
    shop.gate("fix: count quantity", FIX).is("CLEAN");
    assert_has(&shop.prompt("fix", 1), &["31337"]);

    for (each_round, calls) in [("", 2), ("echo \"// $attempt\" >> test/cart.test.js", 3)] {
        let shop = crate::support::shop::shop();
        shop.agent(&(wrong.clone() + each_round), "");
        assert_eq!(shop.gate("fix: count quantity", FIX).is("NEEDS_ATTENTION").0["agent_calls"], calls);
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_renamed_function_is_followed_in_tests_and_docs_without_an_agent() {
    let shop = shop();
    let report = shop.gate("refactor: rename", &CART.replace("total", "amountDue"));
    report.is("CLEAN").has("STALE_TEST", "state=fixed").delivers(&["docs/cart.md", "test/cart.test.js"]);
    assert_has(
        &report.one("STALE_TEST")["evidence"].to_string(),
        &["- assert.equal(total(", "+ assert.equal(amountDue("],
    );
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_changed_expectation_stays_open_unless_the_commit_declared_new_behaviour() {
    for (message, status) in [("refactor: tidy", "NEEDS_ATTENTION"), ("feat!: add a fee", "CLEAN")] {
        let shop = shop();
        shop.agent(&shop.writes("tests|fix", &cart_test("").replace("5);", "6);")), "");
        let report = shop.gate(message, &CART.replace(", 0)", ", 1)"));
        report.is(status).delivers(&["test/cart.test.js"]);
        assert_eq!(report.all("EXPECTATION_CHANGED").len(), usize::from(status != "CLEAN"));
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_broken_test_is_not_disarmed_under_a_new_name() {
    let shop = shop();
    let disarmed = cart_test("").replace("adds prices", "adds up").replace("]), 5);", "]) > 0, true);");
    shop.agent(&shop.writes("tests|fix", &disarmed), "");
    shop.gate("feat!: add a fee", &CART.replace(", 0)", ", 1)")).is("NEEDS_ATTENTION").delivers(&[]);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn the_source_may_be_mended_only_where_the_commit_broke_a_test() {
    let shop = shop();
    shop.agent(&shop.writes("fix", &format!("{CART}--- src/other.js\nexport {{}};")), "");
    let report = shop.gate("refactor: tidy", &CART.replace("sum +", "sum -"));
    report
        .is("NEEDS_ATTENTION")
        .has("BROKEN_TEST", "state=open priority=high needs_person=true")
        .delivers(&["src/cart.js"]);

    let (_, report) = gate_the_fix(&format!(
        "{}{}--- tidegate.toml\n#\n--- package.json\n{{}}",
        cart_test(NEW_CASE),
        FIX.replace("0)", "0.0)")
    ));
    report.is("CLEAN").delivers(&["test/cart.test.js"]);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_failure_that_the_parent_has_too_is_listed_and_does_not_block() {
    let shop = shop_with_good_agent("", "");
    shop.commit(
        "test: known",
        &format!("--- test/old.test.js\n{TEST_HEAD}test('long broken', () => {{ assert.equal(total([]), 1); }});"),
    );
    assert_has(
        &shop.gate("fix: count quantity", FIX).is("CLEAN").artifact("pc-test-results.md"),
        &["do not block)\n\n- `test/old.test.js`: long broken"],
    );
}

#[test]
fn only_affected_tests_run_unless_a_manifest_changed() {
    let shop = shop();
    shop.commit("test: other", "--- test/other.test.js\nimport test from 'node:test';\ntest('other', () => {});");
    assert!(!shop.gate("fix: count quantity", FIX).artifact("pc-test-results.md").contains("other.test.js"));
    assert_has(
        &shop.gate("chore: lock", "--- package-lock.json\n{}").artifact("pc-test-results.md"),
        &["other.test.js", "cart.test.js"],
    );
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_gap_closed_at_the_tip_costs_no_call() {
    let shop = shop_with_good_agent("", "");
    let fix = shop.commit("fix: count quantity", FIX);
    shop.commit("test: cover it", &cart_test(NEW_CASE));
    let report = shop.report(&format!("run post-commit {fix}"));
    assert_eq!(report.is("CLEAN").has("REGRESSION_GAP", "state=fixed").0["agent_calls"], 0);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_deferred_gap_is_listed_until_it_is_closed() {
    let shop = shop();
    shop.agent("", "");
    shop.gate("feat: discounts", DISCOUNT).has("UNIT_GAP", "state=deferred");
    shop.gate("docs: more", "--- docs/more.md\n# More");
    assert_has(&shop.tidegate("status").ok(), &["Still deferred", "applyDiscount"]);
    shop.gate("test: discounts", "--- test/discount.test.js\nimport test from 'node:test';\nimport { applyDiscount } from '../src/discount.js';\ntest('x', () => { applyDiscount(1, 1); });");
    assert!(shop.report("status").list("deferred_earlier").is_empty());
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn an_older_case_that_stands_twice_is_not_taken_for_removed() {
    let shop = shop();
    shop.commit("test: again", &cart_test(OLD_CASE));
    shop.agent(&shop.writes("tests", &cart_test(&format!("{OLD_CASE}{NEW_CASE}"))), "");
    shop.gate("fix: count quantity", FIX).is("CLEAN").delivers(&["test/cart.test.js"]);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_file_of_samples_among_the_tests_is_delivered_with_the_case_that_needs_it() {
    let shop = shop();
    let case = "import { three } from './samples.js';\ntest('three', () => assert.equal(total([three]), 6));";
    let samples = "--- test/samples.js\nexport const three = { price: 2, quantity: 3 };\n";
    shop.agent(&shop.writes("tests", &format!("{samples}{}", cart_test(case))), "");
    shop.gate("fix: count quantity", FIX).is("CLEAN").delivers(&["test/cart.test.js", "test/samples.js"]);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_row_may_be_put_before_others_though_that_renumbers_them() {
    let table = |rows: &str| {
        format!(
            "--- test_cart.py\nimport pytest\nfrom cart import total\n\n\n@pytest.mark.parametrize('given, due', [\n{rows}])\ndef test_total(given, due):\n    assert total(*given) == due\n"
        )
    };
    let (old, new) = ("    ((2, 2), 4),\n", "    ((2, 3), 6),\n");
    for (rows, delivered) in [(format!("{new}{old}"), &["test_cart.py"][..]), (new.into(), &[])] {
        let shop = python_shop(&format!("--- cart.py\n{PY_BROKEN}{}", table(old)));
        shop.agent(&shop.writes("tests", &table(&rows)), "");
        shop.gate("fix: multiply", &format!("--- cart.py\n{PY_CART}")).delivers(delivered);
    }
}
