//! Which tests reach a symbol, in each language's own way of importing.

use crate::support::Repo;

/// Each has `price + count` in its source, and a decoy test beside the real one.
const STACKS: [(&str, &str, &str); 9] = [
    (
        "--- src/shop/cart.py\ndef total(price, count):\n    return _sum(price, count)\n\n\ndef _sum(price, count):\n    return price + count\n",
        "--- src/shop/__init__.py\nfrom .cart import total as due\n--- tests/test_a.py\ndef test_a():\n    assert 'total'\n\
         --- tests/test_money.py\nfrom shop import due\n\n\ndef test_sum():\n    assert due(2, 2) == 4\n",
        "tests/test_money.py",
    ),
    (
        "--- cart/cart.go\npackage cart\n\nfunc Total(price, count int) int { return price + count }\n",
        "--- go.mod\nmodule example.invalid/shop\n--- a/a_test.go\npackage a\n\nfunc TestA(t *testing.T) { Total() }\n\
         --- b/money_test.go\npackage b\n\nimport c \"example.invalid/shop/cart\"\n\nfunc TestSum(t *testing.T) { c.Total(2, 2) }\n",
        "b/money_test.go",
    ),
    (
        "--- src/cart/sum.rs\npub fn total(price: u32, count: u32) -> u32 { price + count }\n",
        "--- Cargo.toml\n[package]\nname = \"my-shop\"\n--- src/lib.rs\nmod cart;\npub use cart::{total};\n--- src/cart/mod.rs\nmod sum;\npub use self::sum::*;\n\
         --- tests/a.rs\n#[test]\nfn a() {}\n--- tests/money.rs\n#[test]\nfn sum() { assert_eq!(my_shop::total(2, 2), 4); }\n",
        "tests/money.rs",
    ),
    (
        "--- src/lib.rs\nfn total(price: u32, count: u32) -> u32 { price + count }\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn sum() { assert_eq!(super::total(2, 2), 4); }\n}\n",
        "--- Cargo.toml\n[package]\nname = \"shop\"\n--- tests/a.rs\n#[test]\nfn a() {}\n",
        "src/lib.rs",
    ),
    (
        "--- src/card.tsx\nexport const total = (price: number, count: number) => <b>{price + count}</b>\n",
        "--- src/index.ts\nexport type * from './types.js'\nexport * from './card.js'\n--- test/a.spec.ts\nit('total', () => {})\n\
         --- test/money.spec.ts\nimport * as shop from '../src/index.js'\nit('sums', () => expect(shop.total(2, 2)).toBe(4))\n",
        "test/money.spec.ts",
    ),
    (
        "--- src/lib/cart.ts\nexport default function total(price: number, count: number) { return price + count }\n",
        "--- tsconfig.json\n{ // comment\n\"compilerOptions\": {\"paths\": {\"#shop/*\": [\"./src/lib/*\"]}}}\n--- test/a.spec.ts\nit('a', () => total())\n\
         --- test/money.spec.ts\nimport due from '#shop/cart'\nit('sums', () => expect(due(2, 2)).toBe(4))\n",
        "test/money.spec.ts",
    ),
    (
        "--- packages/core/src/index.ts\nexport function total(price: number, count: number) { return price + count }\n",
        "--- packages/core/package.json\n{\"name\": \"@shop/core\", \"exports\": {\".\": {\"import\": \"./dist/index.js\"}}}\n--- packages/app/a.test.ts\nit('a', () => {})\n\
         --- packages/app/money.test.ts\nimport { total } from '@shop/core'\nit('sums', () => expect(total(2, 2)).toBe(4))\n",
        "packages/app/money.test.ts",
    ),
    (
        "--- lib/cart.js\nfunction total(price, count) { return price + count }\nmodule.exports = { total }\n",
        "--- lib/checkout.js\nconst { total } = require('./cart')\nexports.pay = function (a, b) { return total(a, b) }\n--- test/a.js\nit('a', () => {})\n\
         --- test/money.js\nconst checkout = require('../lib/checkout')\nit('pays', () => checkout.pay(2, 2))\n",
        "test/money.js",
    ),
    (
        "--- src/Cart.vue\n<template><b>{{ total(1, 2) }}</b></template>\n<script lang=\"ts\">\nexport function total(price: number, count: number) { return price + count }\n</script>\n",
        "--- test/a.spec.ts\nit('a', () => {})\n--- test/money.spec.ts\nimport { total } from '../src/Cart.vue'\nit('sums', () => expect(total(2, 2)).toBe(4))\n",
        "test/money.spec.ts",
    ),
];

#[test]
fn the_test_that_exercises_a_fix_is_found() {
    for (source, others, test) in STACKS {
        let report = Repo::with(&format!("{source}{others}"))
            .check("fix: multiply", &source.replace("price + count", "price * count"));
        report.has("REGRESSION_GAP", &format!("suggested_path={test}"));
    }
}

#[test]
fn layout_and_comments_are_no_change_in_any_language() {
    for (source, others, _) in STACKS {
        let comment = if source.contains(".py") { "  # sum" } else { " /* sum */" };
        let report = Repo::with(&format!("{source}{others}"))
            .check("fix: multiply", &source.replace("price + count", &format!("(price+count){comment}")));
        assert_eq!(report.list("changes")[0]["type"], "CHORE", "{source}");
    }
}

#[test]
fn indentation_is_code_in_python_and_a_template_is_code_in_vue() {
    let before =
        "--- a.py\ndef f(x):\n    if x:\n        a()\n    b()\n--- B.svelte\n<script>let a = 1</script>\n<b>{a}</b>";
    let report =
        Repo::with(before).check("fix: both", &before.replace("    b()", "        b()").replace("{a}", "{a + 1}"));
    assert_eq!([&report.change("a.py")["type"], &report.change("B.svelte")["type"]], ["BUGFIX", "BUGFIX"]);
}

#[test]
fn an_inline_rust_test_is_a_test() {
    let (source, others, _) = STACKS[3];
    let tested =
        source.replace("    #[test]", "    #[test]\n    fn many() { assert_eq!(super::total(2, 3), 6); }\n    #[test]");
    assert_eq!(
        Repo::with(&format!("{source}{others}")).check("fix: more", &tested).change("src/lib.rs")["type"],
        "TEST_CHANGE"
    );
    Repo::with(&format!("{source}{others}"))
        .check("fix: multiply", &tested.replace("price + count", "price * count"))
        .none("REGRESSION_GAP");
}

#[test]
fn an_old_call_is_stale_in_typed_languages() {
    for (at, old, new) in [
        (1, "count int", "count, tax int"),
        (2, "count: u32)", "count: u32, tax: u32)"),
        (3, "count: u32)", "count: u32, tax: u32)"),
    ] {
        let (source, others, test) = STACKS[at];
        Repo::with(&format!("{source}{others}"))
            .check("take tax", &source.replace(old, new))
            .has("STALE_TEST", &format!("path={test} priority=critical"));
    }
}

#[test]
fn another_language_gets_findings_marked_as_by_path() {
    let repo = Repo::with("--- lib/cart.rb\ndef total(a, b)\n  a + b\nend\n--- spec/cart_spec.rb\nit { total(2, 2) }");
    let report = repo.check("fix: multiply", "--- lib/cart.rb\ndef total(a, b)\n  a * b\nend");
    report.has("REGRESSION_GAP", "priority=medium suggested_path=spec/cart_spec.rb");
    crate::support::assert_has(&report.one("REGRESSION_GAP")["evidence"].to_string(), &["by its path alone"]);
}
