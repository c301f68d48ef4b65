//! How often tests are run for evidence and proof, and what running them side by side may not change.

use serde_json::json;

use crate::support::shop::*;
use crate::support::{Repo, assert_has};

/// A test file that says in the log when it is loaded. The table makes its cases unknown without a run.
fn noisy_test(name: &str) -> String {
    let table = "for (const price of [1, 2]) test(`takes ${price}`, () => assert.ok(total([{ price, quantity: 1 }])));";
    format!("--- test/{name}.test.js\n{TEST_HEAD}console.log('loaded ' + '{name}');\n{table}\n")
}

fn times_loaded(repo: &Repo, name: &str) -> usize {
    repo.logs().iter().filter(|text| text.contains(&format!("loaded {name}"))).count()
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn an_untouched_test_runs_once_each_on_the_parent_the_commit_and_the_delivery() {
    let shop = shop_with_good_agent("", "");
    shop.commit("test: add a table", &noisy_test("other"));
    let report = shop.gate("fix: count quantity", FIX);
    assert_eq!(report.delivers(&["test/cart.test.js"]).0["tests"], json!({"passed": 4, "failed": 0, "skipped": 0}));
    assert_eq!(times_loaded(&shop, "other"), 3);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_parent_that_had_its_own_run_is_not_run_again() {
    let shop = shop();
    shop.gate("fix: start from nothing", &(CART.replace(", 0);", ", 0) || 0;") + &noisy_test("other")));
    shop.gate("fix: count quantity", FIX).has("REGRESSION_GAP", "state=open");
    assert_eq!(times_loaded(&shop, "other"), 1);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_written_test_may_not_break_one_that_shares_its_process() {
    let shop = python_shop("--- test_zebra.py\nimport cart\n\n\ndef test_two():\n    assert cart.total(2, 2) == 4\n");
    shop.commit("chore: add up", &format!("--- cart.py\n{PY_BROKEN}--- test_cart.py\n"));
    let careless = format!("--- test_cart.py\nimport cart\n{PY_TEST}    cart.total = None\n");
    shop.agent(&shop.writes("tests", &careless), "");
    let report = shop.gate("fix: multiply", &format!("--- cart.py\n{PY_CART}"));
    assert_has(&report.0.to_string(), &["test_zebra.py passed before, and does not now"]);
    report.delivers(&[]);
}

/// It stands for a test that the runs on other cores have slowed down.
const SLOW_IN_OTHER_COPIES: &str = "if (!process.cwd().endsWith('-0')) throw new Error('timed out');";

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_timeout_beside_other_runs_kills_no_mutant() {
    let shop = shop();
    let source = "--- src/fee.js\nexport function fee(sum) {\n  return sum * 2;\n}\n\n\
                  export function tip(sum) {\n  return sum * 3;\n}\n";
    let case = format!(
        "import {{ fee, tip }} from '../src/fee.js';\n\
         test('fees', () => {{\n  {SLOW_IN_OTHER_COPIES}\n  assert.ok(fee(1) + tip(1));\n}});\n"
    );
    shop.commit("feat: add fees", &format!("{source}--- test/fee.test.js\n{TEST_HEAD}{case}"));
    assert_eq!(shop.report("prove").all("WEAK_TEST").len(), 2);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_timeout_beside_the_checkers_refuses_no_written_test() {
    let shop = shop();
    let case = format!(
        "test('quantity', () => {{\n  {SLOW_IN_OTHER_COPIES}\n  assert.equal(total([{{ price: 2, quantity: 3 }}]), 6);\n}});\n"
    );
    shop.agent(&shop.writes("tests", &cart_test(&case)), "");
    shop.gate("fix: count quantity", FIX).is("CLEAN").delivers(&["test/cart.test.js"]);
}
