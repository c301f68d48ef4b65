//! A snapshot of what `check` says for each kind of finding that it can report.

use crate::support::shop::*;

struct Example {
    kind: &'static str,
    /// What the shop has besides its usual files.
    before: String,
    message: &'static str,
    change: String,
}

fn examples() -> Vec<Example> {
    let example = |kind, before: &str, message, change: &str| Example {
        kind,
        before: before.into(),
        message,
        change: change.into(),
    };
    let new_route = format!("{APP}{ORDER_ROUTE}");
    let collection = "--- api/bruno.json\n{\"version\": \"1\", \"name\": \"shop\", \"type\": \"collection\"}\n";
    let browser_test = "--- playwright.config.js\nexport default {};\n--- e2e/home.spec.js\n\
                        import { test } from '@playwright/test';\ntest('home', async ({ page }) => { await page.goto('/'); });\n";
    let page = "--- src/pages/checkout.jsx\nexport default function Checkout() {\n  return <h1>Pay</h1>;\n}";
    vec![
        example("REGRESSION_GAP", "", "fix: count quantity", FIX),
        example("UNIT_GAP", "", "feat: discounts", DISCOUNT),
        example("NEW_DOC_NEEDED", "", "feat: discounts", DISCOUNT),
        example("README_NEEDED", &format!("--- docs/cart.md\n--- README.md\n{CART_DOC}"), "feat: discounts", DISCOUNT),
        example("STALE_TEST", "", "refactor: rename", &CART.replace("total", "amountDue")),
        example("BROKEN_LINK", "", "docs: move", MOVED_DOC),
        example("STALE_DOC", "", "feat: taxes", &CART.replace("(items)", "(items, taxRate)")),
        example("INCOMPLETE_DOC", "", "feat: taxes", &CART.replace("(items)", "(items, taxRate = 0)")),
        example("INTEGRATION_GAP", APP, "feat: orders", &new_route),
        example("API_COLLECTION_GAP", &format!("{APP}{collection}"), "feat: orders", &new_route),
        example(
            "UNREADABLE_REQUEST",
            &format!("{APP}{collection}--- api/orders.bru\nget {{\n  url: /orders/1"),
            "feat: orders",
            &new_route,
        ),
        example("E2E_GAP", browser_test, "feat: checkout", page),
    ]
}

#[test]
fn each_rule_says_what_its_snapshot_has() {
    for Example { kind, before, message, change } in examples() {
        let shop = shop();
        if !before.is_empty() {
            shop.commit("chore: prepare", &before);
        }
        let report = shop.check(message, &change);
        let mut shown = Vec::new();
        for finding in report.all(kind) {
            for key in
                ["priority", "path", "line", "symbol", "suggested_path", "message", "advice", "evidence", "fixes"]
            {
                shown.push(format!("{key}: {}", finding[key]));
            }
        }
        assert!(!shown.is_empty(), "no {kind} in {:#}", report.0);
        insta::assert_snapshot!(kind, shown.join("\n"), message);
    }
}
