//! Changes for which reading alone finds too little to ask for a test or a doc.

use crate::support::Repo;
use crate::support::shop::*;

#[test]
fn a_fix_for_another_platform_is_only_a_hint() {
    for (message, priority) in [
        ("fix: totals on Node 22", "low"),
        ("fix: totals on FreeBSD", "low"),
        ("Fix failing tests", "low"),
        ("fix: count quantity on iOS17", "medium"),
        ("Fix compatibility with money 3", "medium"),
        ("fix: wrong timing of an order's reference", "high"),
    ] {
        shop().check(message, FIX).has("REGRESSION_GAP", &format!("priority={priority}"));
    }
    for (asked, priority) in [("BigInt", "low"), ("window", "low"), ("items", "high")] {
        let fix = CART.replace("  return", &format!("  if (typeof {asked} === 'undefined') return 0;\n  return"));
        shop().check("fix: total anywhere", &fix).has("REGRESSION_GAP", &format!("priority={priority}"));
    }
}

#[test]
fn a_hint_says_why_it_is_one() {
    for (message, kind, why) in [
        ("fix: totals on FreeBSD", "REGRESSION_GAP", "an ordinary test would hardly see such a fault"),
        ("feat: update to money 3", "UNIT_GAP", "the change does not clearly read as a fix or a feature"),
    ] {
        let evidence = shop().check(message, FIX).one(kind)["evidence"].to_string();
        assert!(evidence.contains(&format!("It is only a hint, since {why}.")), "{evidence}");
    }
    let shown = shop().check("fix: count quantity", FIX).one("REGRESSION_GAP")["evidence"].to_string();
    assert!(!shown.contains("only a hint"), "{shown}");
}

#[test]
fn a_fix_that_reads_as_a_tidy_up_needs_a_test_only_for_new_lines() {
    let guarded = CART.replace("  return", "  if (!items) return 0;\n  return");
    for (message, source, priority) in [
        ("fix: remove a redundant guard", CART, "low"),
        ("fix: remove a redundant guard", FIX, "medium"),
        ("fix: refuse a missing cart", CART, "high"),
    ] {
        let shop = shop();
        shop.commit("chore: guard", &guarded);
        shop.check(message, source).has("REGRESSION_GAP", &format!("priority={priority}"));
    }
}

#[test]
fn a_fix_that_only_adds_a_short_function_is_a_hint() {
    let short = "export function count(items) {\n  return items.length;\n}\n";
    shop().check("fix: give a count", &format!("{CART}{short}")).has("REGRESSION_GAP", "priority=low");
    shop().check("fix: give a count", &format!("{FIX}{short}")).has("REGRESSION_GAP", "priority=high");
}

#[test]
fn another_answer_to_a_failed_call_is_a_hint() {
    let source = "--- cart.go\npackage cart\n\nfunc Status() int {\n\tif err := load(); err != nil {\n\t\treply(404)\n\t\treturn 0\n\t}\n\treturn 200\n}\n";
    let test = "--- cart_test.go\npackage cart\n\nfunc TestStatus(t *testing.T) { Status() }\n";
    for (old, priority) in [("404", "low"), ("200", "high")] {
        let repo = Repo::with(&format!("--- go.mod\nmodule cart\n{source}{test}"));
        let report = repo.check("fix: correct the status", &source.replace(old, "500"));
        report.has("REGRESSION_GAP", &format!("priority={priority}"));
    }
}

#[test]
fn upkeep_that_is_called_a_feature_is_a_hint() {
    for (message, priority) in [
        ("feat: update to money 3", "low"),
        ("feat(refactor): sum anew", "low"),
        ("feat: split the sum", "medium"),
        ("feat: upgrade to the gold plan", "medium"),
        ("feat: count quantity", "medium"),
    ] {
        shop().check(message, FIX).has("UNIT_GAP", &format!("priority={priority}"));
    }
}

#[test]
fn a_function_that_is_only_exported_is_not_new() {
    let shop = shop();
    let helper = "function half(amount) {\n  return amount / 2;\n}\n";
    shop.commit("chore: add a helper", &format!("{CART}{helper}"));
    let report = shop.check("feat: offer half", &format!("{CART}export {helper}"));
    assert!(!report.0["findings"].to_string().contains("is new, and no test uses it"), "{:#}", report.0);
}

#[test]
fn an_old_call_that_the_author_kept_beside_a_new_one_is_not_stale() {
    let source = CART.replace("total(items)", "total(items, start)").replace(", 0)", ", start ?? 0)");
    shop().check("feat!: start higher", &source).has("STALE_TEST", "priority=critical");
    let case = "test('starts', () => assert.equal(total([], 2), 2));\n";
    shop().check("feat!: start higher", &format!("{source}{}", cart_test(case))).none("STALE_TEST");

    let shop = shop();
    shop.commit("test: empty", &cart_test(&case.replace("[], 2", "[]")));
    shop.check("feat!: start higher", &format!("{source}{}", cart_test(case))).has("STALE_TEST", "priority=critical");
}

#[test]
fn a_route_that_a_page_requests_may_be_reached_by_a_browser_test() {
    let route = format!("{APP}app.post(\"/auth/login\", (req, res) => res.json({{}}));\n");
    let client = "--- src/form.js\nexport const target = '/auth/login';\n";
    let browser_test =
        |url: &str| format!("--- tests/e2e/home.spec.ts\ntest('opens', ({{ page }}) => page.goto('{url}'));\n");
    for (more, priority) in
        [(String::new(), "high"), (client.into(), "medium"), (client.to_string() + &browser_test("/form"), "low")]
    {
        let shop = shop();
        shop.commit("feat: serve", &format!("{APP}{}", browser_test("/")));
        shop.check("feat: log in", &format!("{route}{more}")).has("INTEGRATION_GAP", &format!("priority={priority}"));
    }
}

#[test]
fn a_route_in_other_letters_has_moved_only_where_case_matters() {
    let test = "--- test/app.test.js\nimport { app } from '../src/app.js';\n\
                test('is up', () => request(app).get('/Health/Check'));\n";
    for (setting, findings) in [("", 0), ("app.set('case sensitive routing', true);\n", 1)] {
        let app = APP.replace("/health", "/Health/Check") + setting;
        let report = Repo::with(&format!("{test}{app}"))
            .check("feat: plain paths", &app.replace("/Health/Check", "/health/check"));
        assert_eq!(report.all("STALE_TEST").len(), findings, "{setting}");
    }
}

#[test]
fn a_new_route_may_be_requested_in_other_letters() {
    let route = "app.get('/useritems', (req, res) => res.json([]));\n";
    let test = "--- test/app.test.js\ntest('lists', () => request(app).get('/UserItems'));\n";
    Repo::with(APP).check("feat: list items", &format!("{APP}{route}{test}")).none("INTEGRATION_GAP");
}

#[test]
fn a_parameter_is_not_the_removed_function_of_its_name() {
    let source = "--- cart.go\npackage cart\n\nfunc Total() int { return 1 }\n";
    let helper = "\nfunc cartID() string { return \"a\" }\n";
    for (head, findings) in [("save(cartID string)", 0), ("save()", 1)] {
        let test = format!("--- cart_test.go\npackage cart\n\nfunc {head} {{\n\tkeep(cartID)\n}}\n");
        let repo = Repo::with(&format!("--- go.mod\nmodule cart\n{test}{source}{helper}"));
        assert_eq!(repo.check("refactor: drop ids", source).all("STALE_TEST").len(), findings, "{head}");
    }
}

#[test]
fn a_function_that_moved_into_its_packages_tests_is_not_gone() {
    let source = "--- cart.go\npackage cart\n\nfunc Total() int { return 1 }\n";
    let helper = "\nfunc cartID() string { return \"a\" }\n";
    let test = "--- cart_test.go\npackage cart\n\nfunc TestID(t *testing.T) { cartID() }\n";
    let repo = Repo::with(&format!("--- go.mod\nmodule cart\n{test}{source}{helper}"));
    repo.check("refactor: drop ids", &format!("{source}--- ids_test.go\npackage cart\n{helper}")).none("STALE_TEST");
}

#[test]
fn a_doc_that_names_another_modules_class_does_not_name_the_removed_one() {
    let kept = "--- shop/tls.py\nimport ssl\n\n\ndef make():\n    return ssl.SSLContext()\n";
    for (module, findings) in [("ssl", 0), ("shop", 1)] {
        let repo = Repo::with(&format!(
            "--- README.md\nIt is a `{module}.SSLContext`.\n{kept}\n\nclass SSLContext:\n    pass\n"
        ));
        assert_eq!(repo.check("feat!: use the standard one", kept).all("BROKEN_LINK").len(), findings, "{module}");
    }
}

#[test]
fn a_constructor_in_a_doc_is_that_of_its_sections_class() {
    let source = "--- shop/cart.py\nclass Cart:\n    def __init__(self, items, tax):\n        self.items = items\n";
    for (class, findings) in [("Order", 0), ("Cart", 1)] {
        let repo = Repo::with(&format!(
            "--- docs/api.md\n# API\n\n## {class}\n\n### Making one\n\n`__init__(a, b)`\n{source}"
        ));
        let report = repo.check("feat: drop tax", &source.replace(", tax", ""));
        assert_eq!(report.0["findings"].to_string().matches("the old way").count(), findings, "{class}");
    }
}

#[test]
fn what_is_marked_internal_needs_no_doc() {
    for (comment, findings) in [("Takes a share off.", 1), ("@internal", 0)] {
        let source = DISCOUNT.replace("export", &format!("/** {comment} */\nexport"));
        assert_eq!(shop().check("feat: discounts", &source).all("NEW_DOC_NEEDED").len(), findings, "{comment}");
    }
}

#[test]
fn a_fix_to_a_translation_is_a_hint() {
    let source = "--- src/locales/fr.js\nexport const label = () => 'non-optionnel';\n";
    let test = "--- test/fr.test.js\nimport { label } from '../src/locales/fr.js';\ntest('says', () => label());\n";
    let report = Repo::with(&format!("{source}{test}")).check("fix: no hyphen", &source.replace("non-", "non "));
    report.has("REGRESSION_GAP", "priority=low");
}

#[test]
fn a_fix_may_come_with_an_end_to_end_test_alone() {
    let test = "--- test/e2e/totals.test.js\ntest('counts', () => assert.equal(ask('/total'), 6));\n";
    shop().check("fix: count quantity", &format!("{FIX}{test}")).none("REGRESSION_GAP");
    shop().check("fix: count quantity", &format!("{FIX}{}", test.replace("'/total'", "1"))).one("REGRESSION_GAP");
}

#[test]
fn a_class_that_only_holds_its_files_data_needs_no_doc() {
    let repo = Repo::with("--- README.md\nRun `upgrade`.\n--- shop/upgrade.py\ndef upgrade():\n    return 1\n");
    let class = "--- shop/upgrade.py\nclass Outcome:\n    count: int\n\n\n";
    let report = repo.check("feat: say how it went", &format!("{class}def upgrade():\n    return Outcome()\n"));
    report.none("README_NEEDED").none("NEW_DOC_NEEDED");
}

#[test]
fn an_empty_section_that_is_only_renamed_is_not_new() {
    let page = "--- docs/types.md\n# Types\n\n## Basket\n\n## Price\n\nIn cents.\n";
    Repo::with(page).check("docs: rename", &page.replace("Basket", "Cart")).none("INCOMPLETE_DOC");
}

#[test]
fn a_readme_that_links_to_a_manual_is_not_the_manual() {
    for (link, findings) in [
        ("", 1),
        ("See its [docs](https://other.invalid).", 1),
        ("\n\n[Documentation](https://shop.invalid)", 0),
        ("\n\n## Documentation\n\nIt is [here](https://shop.invalid).", 0),
    ] {
        let repo = Repo::with(&format!("--- README.md\n# Shop\n\nCall `total(items)`. {link}\n{CART}"));
        assert_eq!(repo.check("feat: discounts", DISCOUNT).all("README_NEEDED").len(), findings, "{link}");
    }
}

#[test]
fn a_python_test_that_imports_a_renamed_function_is_stale() {
    let elsewhere = "--- test_other.py\ndef total():\n    pass\n";
    for test in [
        "from cart import total\n\n\ndef test_a():\n    assert total(1, 2)",
        "import cart\n\n\ndef test_a(total):\n    assert cart.total(1, 2)",
    ] {
        let repo = Repo::with(&format!("--- test_cart.py\n{test}\n--- cart.py\n{PY_CART}"));
        let report =
            repo.check("refactor: rename", &format!("{elsewhere}--- cart.py\n{}", PY_CART.replace("total", "amount")));
        report.has("STALE_TEST", "path=test_cart.py priority=critical");
    }
}
