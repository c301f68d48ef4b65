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
