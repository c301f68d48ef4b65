//! The small project that most tests change.

use super::Repo;

pub const CART: &str = "--- src/cart.js
export function total(items) {
  return items.reduce((sum, item) => sum + item.price, 0);
}
";

pub const FIX: &str = "--- src/cart.js
export function total(items) {
  return items.reduce((sum, item) => sum + item.price * item.quantity, 0);
}
";

/// A change that makes the shop's one test fail.
pub const BREAKAGE: &str = "--- src/cart.js
export function total(items) {
  return items.reduce((sum, item) => sum - item.price, 0);
}
";

pub const PY_CART: &str = "def total(price, count):\n    return price * count\n";
pub const PY_BROKEN: &str = "def total(price, count):\n    return price + count\n";
pub const PY_TEST: &str = "from cart import total\n\n\ndef test_three():\n    assert total(2, 3) == 6\n";

pub const TEST_HEAD: &str = r#"import assert from "node:assert/strict";
import test from "node:test";
import { total } from "../src/cart.js";
"#;

pub const OLD_CASE: &str = r#"
test("adds prices", () => {
  assert.equal(total([{ price: 2, quantity: 1 }, { price: 3, quantity: 1 }]), 5);
});
"#;

pub const NEW_CASE: &str = r#"
test("counts quantity", () => {
  assert.equal(total([{ price: 2, quantity: 3 }]), 6);
});
"#;

pub const DISCOUNT: &str = "--- src/discount.js
export function applyDiscount(amount, percent) {
  return amount - (amount * percent) / 100;
}
";

pub const APP: &str = r#"--- src/app.js
import express from "express";
export const app = express();
app.get("/health", (req, res) => res.json({ ok: true }));
"#;

pub const ORDER_ROUTE: &str = "app.get(\"/orders/:id\", (req, res) => res.json({ id: req.params.id }));\n";

pub const CART_DOC: &str = "# Cart\n\n## Totals\n\nCall `total(items)` for the amount due.\n";

pub const MOVED_DOC: &str =
    "--- docs/cart.md\n--- docs/basket.md\n# Cart\n\n## Totals\n\nCall `total(items)` for the amount due.\n";

/// The test file, with more after its one case.
pub fn cart_test(more: &str) -> String {
    format!("--- test/cart.test.js\n{TEST_HEAD}{OLD_CASE}{more}")
}

pub fn files() -> String {
    let package = r#"{"name": "shop", "type": "module", "scripts": {"test": "node --test"}}"#;
    let readme = "# Shop\n\nSee [the cart](docs/cart.md).";
    format!("--- package.json\n{package}\n--- README.md\n{readme}\n--- docs/cart.md\n{CART_DOC}{CART}{}", cart_test(""))
}

pub fn shop() -> Repo {
    Repo::with(&files())
}

/// A Python project, with pytest on `PATH`.
pub fn python_shop(more: &str) -> Repo {
    let shop = Repo::with(&format!("--- cart.py\n{PY_CART}--- test_cart.py\n{PY_TEST}{more}"));
    shop.put_on_path(&super::tools().join("venv/bin"));
    shop
}

/// With an agent that answers the fix with a test which proves it.
pub fn shop_with_good_agent(before: &str, config: &str) -> Repo {
    let shop = shop();
    shop.agent(&format!("{before}\n{}", shop.writes("tests", &cart_test(NEW_CASE))), config);
    shop
}
