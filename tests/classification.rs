//! Each changed file gets a type, from its syntax and its message together.

use crate::support::shop::*;

#[test]
fn each_type_is_recognised() {
    let signature = CART.replace("(items)", "(items, tax)").replace(", 0)", ", tax)");
    let requoted = cart_test("").replace('"', "'").replace(";\n", "\n");
    for (message, files, wanted) in [
        ("discounts", DISCOUNT, "NEW_FEATURE"),
        ("take tax", &signature, "CHANGED_BEHAVIOR"),
        ("Fix totals for several of one item", FIX, "BUGFIX"),
        ("fix: rename a local", &CART.replace("sum", "running"), "REFACTOR"),
        ("refactor: multiply", FIX, "REFACTOR"),
        ("pin node", "--- .nvmrc\n20", "CONFIG_CHANGE"),
        ("more", &cart_test(NEW_CASE), "TEST_CHANGE"),
        ("words", "--- docs/cart.md\n# Cart", "DOC_CHANGE"),
        ("lock", "--- package-lock.json\n{}", "CHORE"),
        ("feat: quotes", &requoted, "CHORE"),
        ("fix: generated", "--- src/api.js\n// @generated\nexport function a() {}", "CHORE"),
    ] {
        let report = shop().check(message, files);
        assert_eq!(report.list("changes")[0]["type"], wanted, "{message}: {:#}", report.0);
        assert_ne!(report.list("changes")[0]["reason"], "");
    }
}

#[test]
fn formatting_is_a_chore_whatever_the_message_says() {
    let formatted = "--- src/cart.js\n// Sums up.\nexport function total(items) {\n\treturn (items\n\t\t.reduce(\n(sum, item) => sum + item.price,\n0,\n))\n}";
    let report = shop().check("fix!: count quantity", formatted);
    assert_eq!(report.change("src/cart.js")["type"], "CHORE");
    assert!(report.list("findings").is_empty());
}

#[test]
fn moving_a_bracket_is_not_formatting() {
    let shop = shop();
    shop.commit("feat: discounts", DISCOUNT);
    let report =
        shop.check("fix: order", &DISCOUNT.replace("amount - (amount * percent)", "(amount - amount) * percent"));
    assert_eq!(report.change("src/discount.js")["type"], "BUGFIX");
}

#[test]
fn a_fix_may_be_only_the_order_of_declarations() {
    let by_id = "@app.get('/users/{id}')\ndef user(id):\n    return id\n";
    let own = "@app.get('/users/me')\ndef me():\n    return 'me'\n";
    let app = |first: &str, second: &str| {
        format!("--- app.py\nfrom fastapi import FastAPI\napp = FastAPI()\n{first}{second}")
    };
    for (message, wanted) in [("fix: reach one's own page", "BUGFIX"), ("Sort the routes", "REFACTOR")] {
        let shop = shop();
        shop.commit("feat: users", &app(by_id, own));
        assert_eq!(shop.check(message, &app(own, by_id)).change("app.py")["type"], wanted);
    }
}

#[test]
fn symbols_say_how_they_changed() {
    let shop = shop();
    shop.commit("feat: more", "--- src/a.js\nexport function gone(x) { return [x]; }\nexport function old() { return 1; }\nexport function takes(a) {}\nexport function does() { return 2; }");
    let report = shop.check("feat: rework", "--- src/a.js\nexport function fresh() { return 1; }\nexport function takes(a, b) {}\nexport function does() { return 3; }\nexport function added() { throw 0; }");
    assert_eq!(
        report.symbols("function"),
        ["added added", "body does", "removed gone", "renamed fresh", "signature takes"]
    );
}

#[test]
fn in_a_range_each_file_goes_with_its_own_commits() {
    let shop = shop();
    shop.git("switch --quiet --create topic");
    shop.commit("fix: count quantity", FIX);
    shop.commit("feat: discounts", DISCOUNT);
    shop.git("switch --quiet main");
    shop.commit("docs: more", "--- docs/more.md\n# More");
    let range = shop.report("check main..topic");
    shop.git("merge --quiet --no-edit topic");
    for report in [range, shop.report("check")] {
        assert_eq!(report.paths(), ["src/cart.js", "src/discount.js"]);
        assert_eq!(
            [&report.change("src/cart.js")["type"], &report.change("src/discount.js")["type"]],
            ["BUGFIX", "NEW_FEATURE"]
        );
    }
}

#[test]
fn a_release_and_a_revert_ask_for_nothing() {
    let shop = shop();
    shop.commit("feat: version", "--- src/version.js\nexport const VERSION = '1.0.0';");
    assert!(shop.check("Bump", "--- src/version.js\nexport const VERSION = '1.0.1';").list("findings").is_empty());
    shop.commit("fix: count quantity", &format!("{FIX}{}", cart_test(NEW_CASE)));
    shop.git("revert --no-edit HEAD");
    assert!(shop.report("check").list("findings").is_empty());
}

#[test]
fn flags_variables_and_options_are_symbols() {
    let shop = shop();
    shop.commit(
        "feat: cli",
        "--- src/cli.js\nprogram.option('--port <n>');\nexport function run(options) { return options.port; }",
    );
    let more = "--- src/cli.js\nprogram.option('--port <n>').option('-d, --dry-run');\n// process.env.NOT_READ\n\
                export function run(options) { return options.port ?? options.fallbackPort ?? process.env.SHOP_PORT; }";
    let report = shop.check("feat: more ways", more);
    assert_eq!(
        [report.symbols("flag"), report.symbols("env"), report.symbols("option")],
        [["added --dry-run"], ["added SHOP_PORT"], ["added fallbackPort"]]
    );
    report.one("NEW_DOC_NEEDED");
}
