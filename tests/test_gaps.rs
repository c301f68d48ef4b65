//! Stale and missing tests.

use crate::support::shop::*;
use crate::support::{Repo, assert_has};

#[test]
fn a_fix_without_a_test_is_a_regression_gap() {
    let report = shop().check("fix: count quantity", FIX);
    report
        .is("NEEDS_ATTENTION")
        .has("REGRESSION_GAP", "symbol=total priority=high state=open line=2 suggested_path=test/cart.test.js");
    assert_has(&report.one("REGRESSION_GAP")["evidence"].to_string(), &["test/cart.test.js:6"]);
}

#[test]
fn a_fix_with_its_test_is_clean() {
    assert!(shop().check("fix: count quantity", &format!("{FIX}{}", cart_test(NEW_CASE))).list("findings").is_empty());
}

#[test]
fn an_edit_that_cannot_reach_the_fix_closes_nothing() {
    let count = "export function count(items) {\n  return items.length;\n}\n";
    for tests in [
        "--- test/dates.test.js\nimport test from 'node:test';\ntest('dates', () => { new Date(); });".into(),
        cart_test("// total() should count quantity"),
        cart_test(&NEW_CASE.replace("test(", "test.skip(")),
        cart_test("import { count } from '../src/cart.js';\ntest('counts', () => { assert.equal(count([]), 0); });"),
    ] {
        let shop = shop();
        shop.commit("feat: count", &format!("{CART}{count}"));
        shop.check("fix: count quantity", &format!("{FIX}{count}{tests}")).has("REGRESSION_GAP", "symbol=total");
    }
}

#[test]
fn a_shared_suite_reaches_what_its_users_give_it() {
    let suite = |more: &str| {
        format!(
            "--- test/common.test.js\nexport function suite(sum) {{\n  test('empty', () => expect(sum([])).toBe(0));\n{more}}}\n"
        )
    };
    let user = "--- test/cart.test.js\nimport { suite } from './common.test.js';\nimport { total } from '../src/cart.js';\nsuite(total);\n";
    let repo = Repo::with(&format!("{CART}{}{user}", suite("")));
    repo.check("fix: count", &format!("{FIX}{}", suite("  test('many', () => expect(sum([six])).toBe(6));\n")))
        .none("REGRESSION_GAP");
}

#[test]
fn a_finding_keeps_its_id_when_lines_shift() {
    let shifted = FIX.replace("export", "// One.\n// Two.\nexport");
    let [a, b] = [FIX, &shifted].map(|files| shop().check("fix: count quantity", files).one("REGRESSION_GAP").clone());
    assert_eq!(a["id"], b["id"]);
    assert_ne!(a["line"], b["line"]);
}

#[test]
fn a_new_function_needs_a_test_that_uses_it() {
    let mentions = cart_test("// applyDiscount(1, 2)\nconst later = 'applyDiscount';");
    shop()
        .check("feat: discounts", &format!("{DISCOUNT}{mentions}"))
        .has("UNIT_GAP", "symbol=applyDiscount priority=medium suggested_path=test/discount.test.js");
}

#[test]
fn a_test_of_something_that_is_gone_is_stale() {
    for files in [
        CART.replace("total", "amountDue"),
        "--- src/cart.js\nexport const other = 1;".into(),
        "--- src/cart.js".into(),
        format!("--- src/cart.js\n{}", CART.replace("src/", "lib/")),
    ] {
        let report = shop().check("refactor: rework", &files);
        report.has("STALE_TEST", "path=test/cart.test.js priority=critical line=3");
    }
}

#[test]
fn a_function_and_a_method_of_one_name_make_a_test_stale_once() {
    let class = "--- src/basket.js\nexport class Basket {\n  size() { return 1; }\n  total(items) { return items.length; }\n}\n";
    let cart = "--- src/cart.js\nimport { Basket } from './basket.js';\nexport { Basket };\n\
                export function total(items) {\n  return new Basket().total(items);\n}\n";
    let test = cart_test("new Basket().total([]);").replace("{ total }", "{ total, Basket }");
    let without = class.replace("  total(items) { return items.length; }\n", "");
    let report = Repo::with(&format!("{class}{cart}{test}"))
        .check("refactor: rework", &format!("{without}--- src/cart.js\nexport {{ Basket }} from './basket.js';"));
    assert_eq!(report.has("STALE_TEST", "priority=critical").all("STALE_TEST").len(), 1);
}

#[test]
fn a_symbol_that_moved_behind_a_re_export_is_not_gone() {
    let moved = format!("--- src/cart.js\nexport * from './sum.js';\n{}", CART.replace("cart", "sum"));
    assert!(shop().check("refactor: split", &moved).list("findings").is_empty());
}

#[test]
fn an_old_call_or_a_replaced_literal_is_stale() {
    shop()
        .check("feat!: take tax", &CART.replace("(items)", "(items, tax)"))
        .has("STALE_TEST", "line=6 priority=critical");
    shop().check("feat: take tax", &CART.replace("(items)", "(items, tax = 0)")).none("STALE_TEST");

    let label = "--- src/label.js\nexport function label() {\n  return 'Basket is empty';\n}\n";
    let test = "--- test/label.test.js\nimport { label } from '../src/label.js';\ntest('label', () => expect(label()).toBe('Basket is empty'));";
    Repo::with(&format!("{label}{test}"))
        .check("reword", &label.replace("Basket", "Your cart"))
        .has("STALE_TEST", "path=test/label.test.js line=2");
}

#[test]
fn a_function_that_becomes_a_value_or_comes_from_one_keeps_its_callers() {
    let js_test = "--- tax.test.ts\nimport { tax } from './tax';\ntest('tax', () => expect(tax(5)).toBe(1));\n";
    let py_test = "--- test_tax.py\nfrom tax import tax\n\n\ndef test_tax():\n    assert tax(5) == 1\n";
    for (test, function, value) in [
        (
            js_test,
            "--- tax.ts\nexport const tax = (price: number) => price / 5;\n",
            "--- tax.ts\nconst share = (sum: number) => Math.ceil(sum / 5);\nexport const tax = share as Tax;\n",
        ),
        (
            py_test,
            "--- tax.py\ndef tax(price):\n    return price / 5\n",
            "--- tax.py\ndef share(sum, parts):\n    return sum / parts\n\n\ntax = partial(share, parts=5)\n",
        ),
    ] {
        let docs = "--- README.md\n# Tax\n\nCall `tax(5)` to get what is due.\n";
        for (old, new) in [(function, value), (value, function)] {
            let report = Repo::with(&format!("{old}{test}{docs}")).check("feat!: round", new);
            report.none("STALE_TEST");
            assert!(report.all("STALE_DOC").iter().all(|finding| finding["priority"] == "low"), "{:#}", report.0);
        }
    }
}

#[test]
fn a_text_that_is_only_joined_or_split_is_the_same() {
    let source = |text: &str| format!("--- cart.py\ndef label():\n    return {text}\n");
    let test = "--- test_cart.py\nfrom cart import label\n\n\ndef test_label():\n    \
                assert label().startswith('Out of stock: ')\n    assert label() == 'Out of stock: ask us later'\n";
    let [whole, pieces] = ["'Out of stock: ask us later'", "'Out of stock: ' + 'ask us later'"];
    for (old, new) in [(whole, pieces), (pieces, whole)] {
        Repo::with(&format!("{}{test}", source(old))).check("tidy", &source(new)).none("STALE_TEST");
    }
    Repo::with(&format!("{}{test}", source(whole)))
        .check("reword", &source("'Sold out: ' + 'ask us tomorrow'"))
        .has("STALE_TEST", "path=test_cart.py line=6");
}

#[test]
fn a_text_whose_blanks_are_only_filled_another_way_is_the_same() {
    let source = |text: &str| format!("--- cart.py\ndef label(name):\n    return {text}\n");
    let test =
        "--- test_cart.py\nfrom cart import label\n\n\ndef test_label():\n    assert label('a') == 'missing item: a'\n";
    let ways = ["f'missing item: {name}'", "'missing item: {own!s}'.format(own=name)", "'missing item: %s' % name"];
    for old in ways {
        for new in ways.into_iter().filter(|new| *new != old).chain(["f'missing {kind(name)}: {name}.'"]) {
            Repo::with(&format!("{}{test}", source(old))).check("translate", &source(new)).none("STALE_TEST");
        }
        Repo::with(&format!("{}{test}", source(old)))
            .check("reword", &source(&old.replace("missing", "unknown")))
            .has("STALE_TEST", "path=test_cart.py line=5");
    }
}

#[test]
fn a_new_route_needs_a_request_with_its_method_and_shape() {
    for (request, gaps) in
        [("get('/orders/7')", 0), ("get(`/orders/${id}?full=1`)", 0), ("post('/orders/7')", 1), ("get('/orders')", 1)]
    {
        let shop = shop();
        shop.commit("feat: serve", APP);
        let test = format!("--- test/app.test.js\ntest('orders', () => request(app).{request}.expect(200));");
        assert_eq!(
            shop.check("feat: orders", &format!("{APP}{ORDER_ROUTE}{test}")).all("INTEGRATION_GAP").len(),
            gaps,
            "{request}"
        );
    }
}

#[test]
fn a_page_needs_a_browser_test_only_where_the_project_has_them() {
    let page = "--- app/orders/[id]/page.tsx\nexport default function Page() { return <h1>Order</h1>; }\n";
    shop().check("feat: order page", page).none("E2E_GAP");
    for (url, gaps) in [("/", 1), ("/orders/7", 0)] {
        let shop = shop();
        shop.commit(
            "test: browser",
            &format!(
                "--- tests/e2e/home.spec.ts\ntest('opens', async ({{ page }}) => {{ await page.goto('{url}'); }});"
            ),
        );
        let report = shop.check("feat: order page", page);
        assert_eq!(report.all("E2E_GAP").len(), gaps);
        assert!(report.all("E2E_GAP").iter().all(|gap| gap["suggested_path"] == "tests/e2e/orders.spec.ts"));
    }
}

#[test]
fn history_says_where_a_test_belongs() {
    let behaviour = |n: u32| format!("--- test/behaviour.test.js\ntest('case {n}', () => run({n}));\n");
    let repo = Repo::with(
        "--- src/engine.js\nfunction step() { return 0; }\n--- test/other.test.js\ntest('other', () => run());",
    );
    for n in 1..4 {
        repo.commit("fix: step", &format!("--- src/engine.js\nfunction step() {{ return {n}; }}\n{}", behaviour(n)));
    }
    repo.check("fix: again", "--- src/engine.js\nfunction step() { return 9; }")
        .has("REGRESSION_GAP", "suggested_path=test/behaviour.test.js");
}

#[test]
fn a_finding_can_be_waived_with_a_reason() {
    let shop = shop();
    shop.write("--- tidegate.toml\n[[waive]]\nkind = \"REGRESSION_GAP\"\npath = \"src\"\nreason = \"covered by hand\"");
    let by_config = shop.check("fix: count quantity", FIX);
    let comment = |text: &str| {
        crate::support::shop::shop()
            .check("fix: count quantity", &FIX.replace("export", &format!("// tidegate-ignore {text}\nexport")))
    };
    for report in [by_config, comment("REGRESSION_GAP: covered by hand")] {
        report.is("CLEAN").has("REGRESSION_GAP", "state=waived");
        assert_has(&report.one("REGRESSION_GAP")["evidence"].to_string(), &["covered by hand"]);
    }
    comment("REGRESSION_GAP:").is("NEEDS_ATTENTION");
    comment("UNIT_GAP: another kind").is("NEEDS_ATTENTION");
    shop.write("--- tidegate.toml\n[[waive]]\nkind = \"REGRESSION_GAP\"\nreason = \" \"");
    shop.tidegate("check").refused(&["tidegate.toml:1", "needs a reason"]);
}

#[test]
fn a_huge_commit_keeps_what_is_shown_and_a_limited_number_of_hints() {
    let shop = shop();
    let mut files = String::new();
    for file in 0..1100 {
        files += &format!("--- src/part{file}.js\n");
        for number in 0..10 {
            files += &format!("export function price{file}x{number}(a) {{\n  return a > {number} ? a * 2 : 0;\n}}\n");
        }
    }
    shop.commit("feat: prices", &files);
    let report = shop.report("check");
    let gaps = report.all("UNIT_GAP");
    let hints = gaps.iter().filter(|gap| gap["priority"] == "low").count();
    assert_eq!(hints, 10_000);
    assert!(gaps.len() > hints);
}

#[test]
fn a_file_that_a_tidy_up_adds_for_tested_code_is_no_new_feature() {
    let helper = "--- src/sums.js\nexport function addUp(items) {\n  let sum = 0;\n  for (const item of items) {\n    \
                  sum += item.price;\n  }\n  return sum;\n}\n";
    let cart = "--- src/cart.js\nimport { addUp } from './sums.js';\nexport function total(items) {\n  return addUp(items);\n}";
    let report = shop().check("Use a loop for totals", &format!("{helper}{cart}"));
    assert!(report.all("UNIT_GAP").iter().all(|gap| gap["priority"] == "low"), "{:#}", report.0);
}

#[test]
fn a_test_may_keep_an_old_name_as_its_own_for_the_new_one() {
    let renamed = CART.replace("total", "sum");
    let test = cart_test("").replace("{ total }", "{ sum as total }");
    shop().check("refactor: rename", &format!("{renamed}{test}")).none("STALE_TEST");
    let mistaken = cart_test("").replace("{ total }", "{ amount as total }");
    shop().check("refactor: rename", &format!("{renamed}{mistaken}")).has("STALE_TEST", "path=test/cart.test.js");
}
