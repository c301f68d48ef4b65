//! Broken, stale and missing docs.

use crate::support::Repo;
use crate::support::shop::*;

#[test]
fn a_renamed_or_removed_function_breaks_the_doc_that_names_it() {
    for files in [CART.replace("total", "amountDue"), "--- src/cart.js\nexport const other = 1;".into()] {
        let shop = shop();
        shop.commit(
            "docs: prose",
            "--- docs/prose.md\n# Prose\n\nThe total is shown.\n--- CHANGELOG.md\nAdded `total()`.",
        );
        shop.check("refactor: rework", &files)
            .has("BROKEN_LINK", "path=docs/cart.md line=5 priority=critical symbol=total");
    }
}

#[test]
fn a_moved_route_breaks_the_doc_that_shows_it() {
    let shop = shop();
    shop.commit(
        "feat: serve",
        &format!("{APP}{ORDER_ROUTE}--- docs/api.md\n# API\n\n`GET /orders/42` gives an order."),
    );
    shop.check("refactor: name", &format!("{APP}{}", ORDER_ROUTE.replace("id", "orderId"))).none("BROKEN_LINK");
    shop.check("feat: move", &format!("{APP}{}", ORDER_ROUTE.replace("orders", "sales")))
        .has("BROKEN_LINK", "path=docs/api.md line=3");
}

#[test]
fn a_changed_signature_makes_the_doc_stale_or_incomplete() {
    shop()
        .check("feat!: tax", &CART.replace("(items)", "(items, tax)"))
        .has("STALE_DOC", "path=docs/cart.md line=5 priority=high");
    shop()
        .check("feat: tax", &CART.replace("(items)", "(items, tax = 0)"))
        .has("INCOMPLETE_DOC", "path=docs/cart.md priority=medium");
    let both = format!(
        "{}--- docs/cart.md\n{}",
        CART.replace("(items)", "(items, tax)"),
        CART_DOC.replace("(items)", "(items, tax)")
    );
    shop().check("feat!: tax", &both).none("STALE_DOC");
}

#[test]
fn a_changed_default_makes_the_doc_stale() {
    let repo = Repo::with(
        "--- src/limits.js\nexport const MAX_ITEMS = 50;\n--- docs/limits.md\n# Limits\n\n`MAX_ITEMS` is 50.",
    );
    repo.check("fix: allow more", "--- src/limits.js\nexport const MAX_ITEMS = 80;")
        .has("STALE_DOC", "line=3 priority=high");
}

#[test]
fn a_new_function_needs_a_doc_unless_it_has_one_or_is_internal() {
    shop()
        .check("feat: discounts", DISCOUNT)
        .has("NEW_DOC_NEEDED", "symbol=applyDiscount priority=high suggested_path=docs/discount.md");
    shop()
        .check(
            "feat: discounts",
            &format!("{DISCOUNT}--- docs/discount.md\n# Discounts\n\n`applyDiscount(amount, percent)` reduces."),
        )
        .none("NEW_DOC_NEEDED");
    let library = shop();
    library.commit("chore: entry", "--- package.json\n{\"name\": \"shop\", \"exports\": \"./src/cart.js\"}");
    library.check("feat: discounts", DISCOUNT).none("NEW_DOC_NEEDED");
}

#[test]
fn without_a_docs_folder_only_the_readme_is_asked_for() {
    let repo = Repo::with(&format!("{CART}--- README.md\n# Shop\n\nCall `total(items)`."));
    repo.check("feat: discounts", DISCOUNT)
        .none("NEW_DOC_NEEDED")
        .has("README_NEEDED", "symbol=applyDiscount priority=high suggested_path=README.md");
    repo.check("refactor: rename", &CART.replace("total", "amountDue")).has("BROKEN_LINK", "path=README.md");
}

#[test]
fn a_new_page_is_incomplete_without_content_or_its_siblings_sections() {
    shop().check("docs: tax", "--- docs/tax.md\n# Tax\n\n## Rates\n\nTODO").has("INCOMPLETE_DOC", "line=3");
    let page = |name: &str| format!("--- docs/api/{name}.md\n# {name}\n\n## Example\n\nText.\n");
    let repo = Repo::with(&(page("a") + &page("b")));
    repo.check("docs: c", "--- docs/api/c.md\n# c\n\nText.").has("INCOMPLETE_DOC", "path=docs/api/c.md");
    repo.check("docs: d", &page("d")).none("INCOMPLETE_DOC");
}
