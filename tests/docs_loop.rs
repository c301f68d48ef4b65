//! Docs are mended, written from facts, and verified.

use crate::support::assert_has;
use crate::support::shop::*;

const PAGE: &str = "--- docs/discount.md\n# Discounts\n\n`applyDiscount(amount, percent)` gives the reduced amount. See [totals](cart.md#totals) and `src/discount.js`.\n\n\
    ```js\nconst salePrice = applyDiscount(200, 10);\nconsole.log(salePrice);\n```\n";

#[test]
fn links_from_and_to_a_moved_page_are_mended_without_an_agent() {
    let shop = shop();
    shop.commit("docs: link back", &format!("--- docs/cart.md\n{CART_DOC}\n[Home](../README.md#shop)\n--- docs/index.md\n[a](./cart.md#totals) [b](cart.md)"));
    let report = shop.gate(
        "docs: move",
        &format!("--- docs/cart.md\n--- docs/guide/my cart.md\n{CART_DOC}\n[Home](../README.md#shop)"),
    );
    report.is("CLEAN").delivers(&["README.md", "docs/guide/my cart.md", "docs/index.md"]);
    assert_eq!(shop.delivered(&report, "docs/index.md"), "[a](./guide/my%20cart.md#totals) [b](guide/my%20cart.md)\n");
    assert_has(&shop.delivered(&report, "docs/guide/my cart.md"), &["(../../README.md#shop)"]);
}

#[test]
fn a_rename_leaves_the_ordinary_word_alone() {
    let shop = shop();
    shop.commit("docs: reword", "--- docs/cart.md\n# Cart\n\nCall `total(items)` for the total.");
    let report = shop.gate("refactor: rename", &CART.replace("total", "amountDue"));
    assert_has(&shop.delivered(&report, "docs/cart.md"), &["Call `amountDue(items)` for the total."]);
}

#[test]
fn a_true_page_is_written_from_extracted_facts_and_delivered() {
    let shop = shop();
    shop.agent(&shop.writes("docs", PAGE), "");
    let report = shop.gate("feat: discounts", DISCOUNT);
    report.has("NEW_DOC_NEEDED", "state=fixed").delivers(&["docs/discount.md"]);
    for text in [report.artifact("extractions/discount.md"), shop.prompt("docs", 1)] {
        assert_has(&text, &["applyDiscount(amount, percent)", "Parameter `percent`: required"]);
    }
}

#[test]
fn a_page_that_cannot_be_verified_is_not_delivered() {
    for (more, why) in [
        ("Round it with `roundDiscountUp(amount)`.", "roundDiscountUp"),
        ("Or use roundDiscountUp for that.", "roundDiscountUp"),
        ("```js\nimport { applyDiscount } from './src/coupons.js';\n```", "imports ./src/coupons.js"),
        ("```js\nimport { applyDiscount } from 'shop/coupons';\n```", "imports shop/coupons"),
        ("```sh\ncurl -d a=1 http://localhost:3000/discounts\n```", "POST /discounts"),
        ("Rates are in `config/rates.yaml`.", "config/rates.yaml"),
        ("Call `applyDiscount(percent, amount)`.", "wrongly"),
        ("It lives in `src/pricing/discount.js`.", "does not exist"),
        ("Or request `GET /discounts`.", "no route serves"),
        ("Pass `--round-up`.", "--round-up"),
        ("Or `applyDiscount(amount, percent, rounding)`.", "wrongly"),
        ("See [tax](tax.md).", "there is no docs/tax.md"),
        ("```js\nopen", "never closed"),
        ("TODO", "unfinished"),
    ] {
        let shop = shop();
        shop.agent(&shop.writes("docs", &format!("{PAGE}\n{more}")), "");
        let report = shop.gate("feat: discounts", &format!("{DISCOUNT}// Not roundDiscountUp."));
        report.has("NEW_DOC_NEEDED", "state=open").delivers(&[]);
        assert_has(&report.artifact("pc-docs-verification.md"), &[why]);
        assert_has(&shop.prompt("docs", 2), &[why]);
    }
}

#[test]
fn a_bad_edit_does_not_take_a_mended_link_down_with_it() {
    let shop = shop();
    shop.agent(
        &format!(
            "[ $TIDEGATE_ROLE != docs ] || echo 'Use `madeUpName()`.' >> README.md\n{}",
            shop.writes("docs", "--- docs/basket.md\n# Gone")
        ),
        "",
    );
    let report = shop.gate("feat: discounts", &format!("{DISCOUNT}{MOVED_DOC}"));
    report.has("BROKEN_LINK", "state=fixed").delivers(&["README.md"]);
    assert_eq!(shop.delivered(&report, "README.md"), "# Shop\n\nSee [the cart](docs/basket.md).\n");
}

#[test]
fn a_stale_doc_closes_once_it_shows_the_new_signature() {
    let shop = shop();
    shop.agent(&shop.writes("docs", &format!("--- docs/cart.md\n{}", CART_DOC.replace("(items)", "(items, tax)"))), "");
    shop.gate("feat!: tax", &CART.replace("(items)", "(items, tax)")).has("STALE_DOC", "state=fixed");
}

#[test]
fn a_page_may_be_restructuredtext() {
    for (call, delivered) in [("applyDiscount(amount, percent)", 1), ("applyRebate(amount, percent)", 0)] {
        let shop = shop();
        let page = format!(
            "--- docs/discount.rst\nDiscounts\n=========\n\nFor ``applyDiscount``, the reduced amount is::\n\n    {call}"
        );
        shop.agent(&shop.writes("docs", &page), "");
        assert_eq!(shop.gate("feat: discounts", DISCOUNT).list("delivered").len(), delivered);
    }
}

#[test]
fn a_written_cross_reference_must_lead_somewhere() {
    for (reference, delivered) in [
        (":ref:`the setup <Setup>`, :doc:`start`, :doc:`/start`, :func:`total` and :ref:`python:venv`", 1),
        (":ref:`coupons`", 0),
        (":doc:`coupons`", 0),
        (":class:`Coupon`", 0),
    ] {
        let shop = shop();
        shop.commit("docs: start", "--- docs/start.rst\n.. _setup:\n\nStart\n=====\n\nMake a :ref:`python:venv`.");
        let page = format!("--- docs/discount.rst\nDiscounts\n=========\n\nFor ``applyDiscount``, see {reference}.");
        shop.agent(&shop.writes("docs", &page), "");
        assert_eq!(shop.gate("feat: discounts", DISCOUNT).list("delivered").len(), delivered, "{reference}");
    }
}

#[test]
fn a_doc_comment_closes_the_gap_where_the_site_publishes_those() {
    let source = |body: &str| {
        format!(
            "--- shop/__init__.py\ndef total(items):\n    \"\"\"The amount due.\"\"\"\n    return sum(items)\n{body}"
        )
    };
    let tax =
        |comment: &str, rate: u32| source(&format!("\n\ndef tax(amount):\n{comment}    return amount / {rate}\n"));
    for (written, delivered) in [
        (tax("    \"\"\"The tax on an amount.\"\"\"\n", 5), 1),
        (tax("    \"\"\"The tax, as `tax_rate()` gives it.\"\"\"\n", 5), 0),
        (tax("    \"\"\"The tax on an amount.\"\"\"\n", 4), 0),
    ] {
        let page = "--- docs/api.rst\nAPI\n===\n\n.. automodule:: shop\n   :members:\n";
        let shop =
            crate::support::Repo::with(&format!("{page}--- pyproject.toml\n[project]\nname = 'shop'\n{}", source("")));
        shop.agent(&shop.writes("docs", &written), "");
        shop.commit("feat: tax", &tax("", 5));
        let report = shop.report("run post-commit --step PC09");
        assert_eq!(report.has("NEW_DOC_NEEDED", "suggested_path=shop/__init__.py").list("delivered").len(), delivered);
    }
}
