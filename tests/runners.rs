//! Proof with each real test runner.

use crate::support::shop::{self, FIX, NEW_CASE, PY_BROKEN, PY_CART, cart_test};
use crate::support::{Repo, assert_has, tools};

/// `tests` has `//MORE` where a case goes. The case's `COUNT` and `DUE` make it telling or not.
pub fn proves_only_a_telling_test(repo: impl Fn() -> Repo, source: &str, tests: &str, case: &str) {
    for (count, due, telling) in [("3", "6", true), ("2", "4", false)] {
        let repo = repo();
        let fixed = source.replace("price + count", "price * count");
        let in_source = tests.is_empty();
        repo.commit("feat: total", &format!("{source}{tests}").replace("//MORE", ""));
        let written =
            if in_source { &fixed } else { tests }.replace("//MORE", &case.replace("COUNT", count).replace("DUE", due));
        repo.agent(&repo.writes("tests", &written), &repo.read_if_there("../config"));
        let report = repo.gate("fix: multiply", &fixed.replace("//MORE", ""));
        assert_eq!(
            report.ended("PC04", "passed", "").one("REGRESSION_GAP")["state"] == "fixed",
            telling,
            "{:#}",
            report.0
        );
        assert_eq!(report.list("delivered").len(), usize::from(telling));
        assert_has(&report.artifact("pc-test-results.md"), &["| Before | 1 | 0 | 0 | 0 |"]);
    }
}

/// A package whose install links to the tools, since tests have no registry.
fn node_project(scripts: &str) -> Repo {
    let repo = Repo::with(&format!("--- package.json\n{{\"scripts\": {{{scripts}}}}}\n--- .gitignore\nnode_modules"));
    repo.write_at("../config", format!("[commands]\ninstall = 'ln -sfn {}/npm/node_modules .'", tools().display()));
    repo
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn vitest() {
    proves_only_a_telling_test(
        || {
            node_project(
                r#""test": "eslint . && vitest", "test:watch": "vitest --watch", "test:e2e": "vitest --dir e2e""#,
            )
        },
        "--- src/cart.ts\nexport const total = (price: number, count: number) => price + count\n",
        "--- src/cart.test.ts\nimport { describe, expect, it } from 'vitest'\nimport { total } from './cart'\ndescribe('total', () => {\n  it('sums', () => expect(total(2, 2)).toBe(4))\n//MORE\n})\n",
        "  it.each([[COUNT, DUE]])('counts %i', (count, due) => expect(total(2, count)).toBe(due))",
    );
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn jest() {
    proves_only_a_telling_test(
        || node_project(r#""test": "jest --coverage""#),
        "--- src/cart.js\nexports.total = (price, count) => price + count;\n",
        "--- __tests__/cart.js\nconst { total } = require('../src/cart');\ntest('sums', () => expect(total(2, 2)).toBe(4));\n//MORE\n",
        "test('counts', () => expect(total(2, COUNT)).toBe(DUE));",
    );
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn mocha() {
    proves_only_a_telling_test(
        || node_project(r#""test": "c8 --check-coverage mocha --reporter spec --bail test/""#),
        "--- src/cart.js\nexports.total = (price, count) => price + count;\n",
        "--- test/cart.js\nconst assert = require('assert');\nconst { total } = require('../src/cart');\ndescribe('total', () => {\n  it('sums', () => assert.equal(total(2, 2), 4));\n//MORE\n});\n",
        "  it('counts', () => assert.equal(total(2, COUNT), DUE));",
    );
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn bun_test() {
    proves_only_a_telling_test(
        || node_project(r#""test": "bun test""#),
        "--- src/cart.ts\nexport const total = (price: number, count: number) => price + count\n",
        "--- test/cart.test.ts\nimport { describe, expect, it } from 'bun:test'\nimport { total } from '../src/cart'\ndescribe('total', () => {\n  it('sums', () => expect(total(2, 2)).toBe(4))\n//MORE\n})\n",
        "  it('counts', () => expect(total(2, COUNT)).toBe(DUE))",
    );
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn unittest() {
    proves_only_a_telling_test(
        || Repo::with("--- setup.cfg\n[metadata]"),
        "--- cart.py\ndef total(price, count):\n    return price + count\n",
        "--- tests/test_cart.py\nimport unittest\nfrom cart import total\n\n\nclass Total(unittest.TestCase):\n    def test_sums(self):\n        self.assertEqual(total(2, 2), 4)\n\n//MORE\n",
        "    def test_counts(self):\n        with self.subTest():\n            self.assertEqual(total(2, COUNT), DUE)",
    );
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn django() {
    let project = || {
        let manage = "import os, sys\nfrom django.core.management import execute_from_command_line\n\
                      os.environ['DJANGO_SETTINGS_MODULE'] = 'settings'\nexecute_from_command_line(sys.argv)";
        let settings = "DATABASES = {'default': {'ENGINE': 'django.db.backends.sqlite3'}}";
        let repo =
            Repo::with(&format!("--- manage.py\n{manage}\n--- settings.py\n{settings}\n--- shop/__init__.py\n# shop"));
        repo.put_on_path(&tools().join("venv/bin"));
        repo
    };
    proves_only_a_telling_test(
        project,
        "--- shop/cart.py\ndef total(price, count):\n    return price + count\n",
        "--- shop/tests.py\nfrom django.test import TestCase\nfrom shop.cart import total\n\n\nclass Total(TestCase):\n    def test_sums(self):\n        self.assertEqual(total(2, 2), 4)\n\n//MORE\n",
        "    def test_counts(self):\n        self.assertEqual(total(2, COUNT), DUE)",
    );
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_runner_that_gives_only_an_exit_status_proves_a_test_and_finds_a_broken_one() {
    let runner = "--- package.json\n{\"scripts\": {\"test\": \"eslint . && sh run.sh\"}}\n--- run.sh\nfor file in test/*.js; do node $file || exit; done\n";
    let test = |more: &str| {
        format!("--- test/cart.js\nconst {{ equal }} = require('assert'), {{ total }} = require('../src/cart');\nconst test = (name, run) => run();\ntest('sums', () => assert.equal(total(2, 2), 4));\n{more}").replace("{ equal }", "assert")
    };
    let source = |sign: &str| format!("--- src/cart.js\nexports.total = (price, count) => price {sign} count;\n");
    for (row, state) in [("3), 6", "fixed"), ("2), 4", "open")] {
        let repo = Repo::with(&format!("{runner}{}{}", source("+"), test("")));
        repo.agent(&repo.writes("tests", &test(&format!("test('counts', () => assert.equal(total(2, {row}));"))), "");
        let report = repo.gate("fix: multiply", &source("*"));
        assert!(report.has("REGRESSION_GAP", &format!("state={state}")).0["tests"].is_null());
        repo.gate("refactor: tidy", &source("-")).has("BROKEN_TEST", "state=open");
        repo.gate("refactor: more", &source("/")).ended("PC04", "unchecked", "sh run.sh");
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn pytest() {
    let project = || {
        let repo = Repo::with("--- pyproject.toml\n[project]\nname = 'shop'\n--- src/shop/__init__.py\n# shop");
        repo.put_on_path(&tools().join("venv/bin"));
        repo
    };
    proves_only_a_telling_test(
        project,
        "--- src/shop/cart.py\ndef total(price, count):\n    return price + count\n",
        "--- tests/test_cart.py\nimport pytest\nfrom shop.cart import total\n\n\nclass TestTotal:\n    def test_sums(self):\n        assert total(2, 2) == 4\n\n//MORE\n",
        "    @pytest.mark.parametrize('count', [COUNT])\n    def test_counts(self, count):\n        assert total(2, count) == DUE",
    );
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn go_test() {
    let project = || {
        let repo = Repo::with("--- go.mod\nmodule example.invalid/shop\n\ngo 1.22");
        repo.set_env("GOCACHE", tools().join("go-cache").to_str().unwrap()).set_env("CGO_ENABLED", "0");
        repo
    };
    proves_only_a_telling_test(
        project,
        "--- cart/cart.go\npackage cart\n\nfunc Total(price, count int) int { return price + count }\n",
        "--- cart/cart_test.go\npackage cart\n\nimport \"testing\"\n\nfunc TestSums(t *testing.T) {\n\tif Total(2, 2) != 4 {\n\t\tt.Fail()\n\t}\n}\n//MORE\n",
        "func TestCounts(t *testing.T) {\n\tif got := Total(2, COUNT); got != DUE {\n\t\tt.Fatal(got)\n\t}\n}",
    );

    // An import that only a dropped case used would keep the file from compiling.
    let (repo, source) = (project(), "--- cart.go\npackage cart\n\nfunc Total(a, b int) int { return a + b }\n");
    let case = |name: &str, wrong: &str| {
        format!("\nfunc Test{name}(t *testing.T) {{\n\tif {wrong} {{\n\t\tt.Fatal(Total(0, 0))\n\t}}\n}}\n")
    };
    let (telling, idle) = (case("Three", "Total(2, 3) != 6"), case("Two", "strconv.Itoa(Total(2, 2)) != \"4\""));
    let tests = format!("--- cart_test.go\npackage cart\n\nimport (\n\t\"strconv\"\n\t\"testing\"\n)\n{telling}{idle}");
    repo.commit("feat: cart", source);
    repo.agent(&repo.writes("tests", &tests), "");
    repo.gate("fix: multiply", &source.replace('+', "*")).is("CLEAN").delivers(&["cart_test.go"]);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn cargo_test_with_inline_tests() {
    proves_only_a_telling_test(
        || Repo::with("--- Cargo.toml\n[package]\nname = 'shop'\nedition = '2021'\n--- .gitignore\ntarget"),
        "--- src/lib.rs\npub fn total(price: u32, count: u32) -> u32 {\n    price + count\n}\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn sums() {\n        assert_eq!(super::total(2, 2), 4);\n    }\n//MORE\n}\n",
        "",
        "    #[test]\n    fn counts() {\n        assert_eq!(super::total(2, COUNT), DUE);\n    }",
    );
}

#[test]
fn any_command_that_writes_junit() {
    let project = || {
        let repo = Repo::empty();
        let runner = r#"case_() { if [ "$(total 2 $2)" = $3 ]; then echo "<testcase name='$1'/>"; else echo "<testcase name='$1'><failure/></testcase>"; fi; }
. src/cart.sh; { echo '<testsuite>'; for file in $TIDEGATE_TEST_FILES; do . "./$file"; done; echo '</testsuite>'; } > "$TIDEGATE_JUNIT""#;
        repo.write_at("../config", format!("[commands]\ntest = {:?}", repo.script("../runner", runner)));
        repo
    };
    proves_only_a_telling_test(
        project,
        "--- src/cart.sh\ntotal() { price=$1 count=$2; echo $((price + count)); }\n",
        "--- test/cart.sh\ncase_ sums 2 4\n//MORE\n",
        "case_ counts COUNT DUE",
    );
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn playwright_tests_are_proven_with_a_server_and_deferred_without() {
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let home = "app.get('/home', (q, s) => s.send('<h1>Welcome</h1>'));\n";
    let app = |more: &str| {
        format!(
            "--- src/app.js\nconst express = require('express');\nconst app = express();\napp.get('/health', (q, s) => s.end());\n{more}app.listen({port}, '127.0.0.1');\n"
        )
    };
    let spec = |name: &str, check: &str| {
        format!(
            "--- tests/e2e/{name}.spec.js\nconst {{ test, expect }} = require('@playwright/test');\ntest('{name}', async ({{ request }}) => {{\n  const page = await request.get('http://127.0.0.1:{port}/{name}');\n  {check};\n}});\n"
        )
    };
    for (server, state) in [
        (format!("webServer: {{ command: 'node src/app.js', url: 'http://127.0.0.1:{port}/health' }}"), "fixed"),
        (String::new(), "deferred"),
    ] {
        let repo = node_project(r#""test:e2e": "vitest --dir e2e", "test:shop:e2e": "playwright test""#);
        repo.commit(
            "feat: serve",
            &format!(
                "{}{}--- playwright.config.js\nmodule.exports = {{ {server} }};",
                app(""),
                spec("health", "expect(page.ok()).toBe(true)")
            ),
        );
        let written = repo.writes("tests", &spec("home", "expect(await page.text()).toContain('Welcome')"));
        repo.agent(&format!("grep -q E2E_GAP \"$prompt\" || exit 0\n{written}"), &repo.read_if_there("../config"));
        let report = repo.gate("feat: greet", &app(home));
        report.ended("PC03", "passed", "").has("E2E_GAP", &format!("state={state}"));
        match state {
            "fixed" => drop(report.delivers(&["tests/e2e/home.spec.js"])),
            _ => assert_has(&report.delivers(&[]).artifact("deferred/tests/e2e/home.spec.js"), &["Welcome"]),
        }
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn the_owning_script_is_used_and_running_no_test_is_not_a_pass() {
    let shop = shop::shop_with_good_agent("", "");
    shop.commit("chore: script", "--- package.json\n{\"type\": \"module\", \"scripts\": {\"pretest\": \"echo ran >> $HOME/script\", \"test\": \"node --test\"}}");
    shop.gate("fix: count quantity", FIX).is("CLEAN");
    assert!(shop.has("../script"));

    let shop = shop::shop_with_good_agent("", "[commands]\ntest = 'echo \"<testsuite/>\" > $TIDEGATE_JUNIT'");
    shop.gate("fix: count quantity", FIX).is("NEEDS_ATTENTION").ended("PC04", "unchecked", "ran no test").delivers(&[]);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_missing_runner_is_unchecked() {
    let shop = shop::shop();
    shop.keep_on_path(&["git", "sh"]);
    shop.gate("fix: count quantity", &format!("{FIX}{}", cart_test(NEW_CASE)))
        .is("INCOMPLETE")
        .ended("PC04", "unchecked", "node: not found")
        .ended("PC11", "passed", "");
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn submodules_are_there_for_tests() {
    let shop = shop::shop();
    let library = Repo::with("--- rate.js\nexport const rate = 1;");
    shop.git(&format!("-c protocol.file.allow=always submodule --quiet add {} lib", library.root.display()));
    shop.commit("test: use it", &cart_test("import '../lib/rate.js';"));
    assert_has(&shop.gate("fix: count quantity", FIX).artifact("pc-test-results.md"), &["| Before | 1 | 0 | 0 | 0 |"]);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_unittest_method_may_be_named_test_case() {
    let tests = "import unittest\nfrom cart import total\n\n\nclass Total(unittest.TestCase):\n    \
                 def test_case(self):\n        self.assertEqual(total(2, 3), 6)";
    let repo = Repo::with(&format!("--- cart.py\n{PY_CART}--- test_cart.py\n{tests}"));
    repo.gate("refactor: tidy", &format!("--- cart.py\n{PY_BROKEN}")).has("BROKEN_TEST", "path=test_cart.py line=6");
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_unittest_class_that_is_generated_belongs_to_the_file_that_holds_it() {
    let generated = "import unittest\nfrom cart import total\n\nnames = {'total': total, 'unittest': unittest}\n\
        exec('class T(unittest.TestCase):\\n def test_three(self): self.assertEqual(total(2, 3), 6)', names)\n\
        TestCase = names['T']";
    let repo = Repo::with(&format!("--- cart.py\n{PY_CART}--- test_cart.py\n{generated}"));
    repo.gate("refactor: tidy", &format!("--- cart.py\n{PY_BROKEN}")).has("BROKEN_TEST", "path=test_cart.py");
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn cargo_test_with_cases_that_a_macro_makes_in_a_target_of_another_name() {
    let manifest = "[package]\nname = 'shop'\nedition = '2021'\n[[test]]\nname = 'all'\npath = 'tests/totals.rs'";
    let source = |sign: char| format!("--- src/lib.rs\npub fn total(a: u32, b: u32) -> u32 {{\n    a {sign} b\n}}\n");
    let tests = |due: u32| {
        format!(
            "--- tests/totals.rs\nmacro_rules! case {{\n    ($name:ident, $count:expr, $due:expr) => {{\n        #[test]\n        \
             fn $name() {{\n            assert_eq!(shop::total(2, $count), $due);\n        }}\n    }};\n}}\n\
             case!(two, 2, 4);\ncase!(three, 3, {due});\n"
        )
    };
    for (written, state) in [(tests(6), "fixed"), (tests(6).replace("case!(three, 3, 6);", ""), "open")] {
        let repo =
            Repo::with(&format!("--- Cargo.toml\n{manifest}\n--- .gitignore\ntarget\n{}{}", source('+'), tests(5)));
        repo.agent(&repo.writes("fix", &written), "");
        let report = repo.gate("refactor: multiply", &source('*'));
        report.is("NEEDS_ATTENTION").has("BROKEN_TEST", &format!("state={state}"));
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn tests_are_not_told_to_do_without_colour_and_their_messages_have_none() {
    let shop = shop::python_shop("");
    let case = "import os\n\n\ndef test_colour():\n    assert 'NO_COLOR' not in os.environ\n\n\n\
                def test_red():\n    raise ValueError('\\x1b[31mtoo\\x1b[0m red')\n";
    let report = shop.gate("test: colours", &format!("--- test_colour.py\n{case}"));
    assert_eq!(report.0["tests"]["failed"], 1);
    assert_has(&report.one("BROKEN_TEST")["evidence"].to_string(), &["too red"]);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_sample_in_another_language_among_the_tests_needs_no_runner() {
    for (path, status) in
        [("tests/files/orders.sql", "CLEAN"), ("tests/orders_test.sql", "INCOMPLETE"), ("tests/orders.c", "INCOMPLETE")]
    {
        let shop = shop::python_shop("--- pyproject.toml\n[tool.pytest.ini_options]\n");
        shop.gate("test: orders", &format!("--- {path}\nSELECT 1;")).is(status);
    }
}
