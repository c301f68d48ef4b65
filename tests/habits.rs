//! What a project tests and documents decides what is asked of a change.

use crate::support::shop::*;
use crate::support::{Repo, assert_has};

/// A shop whose cart has been fixed many times. `beside` gives the other files of each fix.
fn shop_with_history(beside: impl Fn(u32) -> String) -> Repo {
    let shop = shop();
    for number in 1..=9 {
        let cart = CART.replace(", 0)", &format!(", 0 * {number})"));
        shop.commit(&format!("fix: round {number}"), &format!("{cart}{}", beside(number)));
    }
    shop
}

fn with_a_test(number: u32) -> String {
    cart_test(&NEW_CASE.replace("counts quantity", &format!("case {number}")))
}

#[test]
fn a_fix_is_asked_for_a_test_as_often_as_earlier_fixes_had_one() {
    for (every, priority) in [(1, "high"), (3, "medium"), (100, "low")] {
        let shop = shop_with_history(|number| if number % every == 0 { with_a_test(number) } else { String::new() });
        shop.check("fix: count quantity", FIX).has("REGRESSION_GAP", &format!("priority={priority}"));
    }
}

#[test]
fn a_hint_is_shown_only_when_asked_for() {
    let shop = shop_with_history(|_| String::new());
    shop.commit("fix: count quantity", FIX);
    for format in ["human", "markdown", "github"] {
        assert!(!shop.tidegate(&format!("check --format {format}")).ok().contains("REGRESSION_GAP"), "{format}");
    }
    assert_has(&shop.tidegate("check").ok(), &["1 hint with --verbose"]);
    assert_has(&shop.tidegate("check --verbose").ok(), &["low REGRESSION_GAP"]);
}

#[test]
fn a_fixs_gap_says_why_it_does_not_block() {
    let report = shop().check("Handle several of one item\n\nFixes #12", FIX);
    assert_has(&report.one("REGRESSION_GAP")["evidence"].to_string(), &["subject does not call it a fix"]);
}

#[test]
fn a_header_in_another_case_makes_no_test_stale() {
    let shop = shop();
    let source = "--- src/headers.js\nexport const kind = () => 'Content-Encoding';\n";
    let test = "--- test/headers.test.js\nimport { kind } from '../src/headers.js';\n\
                test('packs', () => assert.ok(reply.get('Content-Encoding')));\n";
    shop.commit("feat: pack", &format!("{source}{test}"));
    shop.check("refactor: lower case", &source.replace("Content-Encoding", "content-encoding")).none("STALE_TEST");
}

#[test]
fn a_changelog_entry_is_asked_for_only_where_fixes_get_one() {
    let entry = |number| format!("--- CHANGELOG.md\n# Changes\n\n- Fix {number}\n");
    let shop = shop_with_history(entry);
    shop.check("fix: count quantity", FIX).has("CHANGELOG_NEEDED", "priority=medium suggested_path=CHANGELOG.md");
    shop.check("fix: count less", &format!("{CART}{}", entry(10))).none("CHANGELOG_NEEDED");

    let seldom = shop_with_history(|number| if number == 1 { entry(1) } else { String::new() });
    seldom.check("fix: count quantity", FIX).none("CHANGELOG_NEEDED");
}

#[test]
fn a_committed_openapi_file_must_have_a_new_route() {
    let file = |more: &str| format!("--- openapi.yaml\nopenapi: 3.0.0\npaths:\n  /health:\n    get: {{}}\n{more}");
    for (more, is_lacking) in [("", true), ("  /orders/{id}:\n    get: {}\n", false)] {
        let shop = shop();
        shop.commit("feat: serve", &format!("{APP}{}", file("")));
        let report = shop.check("feat: orders", &format!("{APP}{ORDER_ROUTE}{}", file(more)));
        let asked = report.all("NEW_DOC_NEEDED").iter().any(|finding| finding["suggested_path"] == "openapi.yaml");
        assert_eq!(asked, is_lacking);
    }
}

#[test]
fn stated_roles_outrank_guesses() {
    for statement in
        ["--- tidegate.toml\n[paths]\ngenerated = [\"src/**\"]\n", "--- .gitattributes\nsrc/** linguist-generated\n"]
    {
        let shop = shop();
        shop.commit("chore: say what is generated", statement);
        assert_eq!(
            shop.check("fix: count quantity", FIX).none("REGRESSION_GAP").change("src/cart.js")["type"],
            "CHORE"
        );
    }
}

#[test]
fn one_change_is_shown_as_one_finding() {
    let shop = shop();
    let tax = "--- src/tax.js\nexport function tax(amount) {\n  return amount / 5;\n}\n";
    let test = "--- test/tax.test.js\nimport { tax } from '../src/tax.js';\ntest('tax', () => { tax(1); });\n";
    shop.commit("feat: tax", &format!("{tax}{test}"));
    let report = shop.check("fix: count right", &format!("{FIX}{}", tax.replace("/ 5", "/ 4")));
    let gaps = report.all("REGRESSION_GAP");
    assert_eq!(gaps.iter().map(|gap| gap["priority"].as_str().unwrap()).collect::<Vec<_>>(), ["high", "low"]);
    assert_has(&gaps[0]["evidence"].to_string(), &["The same change also has no test for"]);
}

#[test]
fn a_fix_by_its_prefix_alone_does_not_block() {
    shop().check("fix: add support for quantities", FIX).has("REGRESSION_GAP", "priority=medium");
}

#[test]
fn a_fix_to_types_is_sent_to_the_tests_of_types() {
    let shop = shop();
    let source =
        |of: &str| format!("--- src/first.ts\nexport function first(items: {of}[]) {{\n  return items[0];\n}}\n");
    let tests = "--- test/first.test.ts\ntest('first', () => {});\n\
                 --- src/lists.test-d.ts\nimport { last } from 'shop';\nexpectType<string[]>(last(items));\n";
    shop.commit("feat: first", &format!("{}{tests}", source("number")));
    let report = shop.check("fix(types): take any items", &source("unknown"));
    report.has("REGRESSION_GAP", "priority=medium suggested_path=src/lists.test-d.ts");
}

#[test]
fn an_agent_may_add_a_changelog_entry_and_not_rewrite_one() {
    let old = |number| format!("--- CHANGELOG.md\n# Changes\n\n- Fix {number}\n");
    for (keeps_the_rest, state) in [(true, "state=fixed"), (false, "state=deferred")] {
        let shop = shop_with_history(old);
        let kept = if keeps_the_rest { shop.read("CHANGELOG.md") } else { "# Changes\n\n".into() };
        shop.agent(
            &shop.writes("docs", &format!("--- CHANGELOG.md\n{kept}- A total now counts each item's quantity.")),
            "",
        );
        shop.commit("fix: count quantity", FIX);
        shop.report("run post-commit --step PC09").has("CHANGELOG_NEEDED", state);
    }
}

#[test]
fn a_guess_from_the_message_is_a_hint_where_the_edit_does_not_bear_it_out() {
    let helper = format!("{FIX}function twice(amount) {{\n  return amount * 2;\n}}\n");
    let guarded = FIX.replace("  return", "  if (items.length > 9) {\n    items = items.slice(9);\n  }\n  return");
    for (message, files, kind, priority) in [
        ("Handle several of one item\n\nFixes #12", FIX, "REGRESSION_GAP", "medium"),
        ("Handle several of one item", FIX, "REGRESSION_GAP", "low"),
        ("Restore support for older engines\n\nFixes #12", &format!("{CART}setUp(1);\n"), "REGRESSION_GAP", "low"),
        ("Add a helper for amounts", &helper, "UNIT_GAP", "low"),
        ("Add support for quantities", &guarded, "UNIT_GAP", "medium"),
        ("Add support for quantities", FIX, "UNIT_GAP", "low"),
        ("Add documentation for carts", &guarded, "UNIT_GAP", "low"),
        ("Support several of one item\n\nFixes #12", FIX, "REGRESSION_GAP", "low"),
        ("Fix ReDoS in totals", FIX, "REGRESSION_GAP", "low"),
        ("Deprecate long carts", &guarded, "UNIT_GAP", "low"),
    ] {
        let report = shop().check(message, files);
        assert!(report.all(kind).iter().all(|found| found["priority"] == priority), "{message}: {:#}", report.0);
        assert!(priority == "low" || !report.all(kind).is_empty());
    }
}
