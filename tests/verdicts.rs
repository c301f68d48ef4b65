//! Nothing passes unless its tests ran, on the code that is being judged.

use serde_json::json;

use crate::support::shop::*;
use crate::support::{Repo, assert_has, eventually, tools};

const JS_CART: &str = "--- src/cart.js\nexports.total = (price, count) => price * count;\n";

fn scripts(scripts: &str) -> String {
    format!("--- package.json\n{{\"type\": \"module\", \"scripts\": {{{scripts}}}}}\n")
}

/// A harmless change passes with this many cases, and a harmful one is one finding.
#[track_caller]
fn judges_both_ways(repo: &Repo, source: &str, cases: u32) {
    let report = repo.gate("refactor: same", &source.replace("price * count", "count * price"));
    assert_eq!(report.ended("PC04", "passed", "").none("BROKEN_TEST").0["tests"]["passed"], cases, "{:#}", report.0);
    repo.gate("refactor: tidy", &source.replace("price * count", "price + count")).has("BROKEN_TEST", "state=open");
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_projects_own_flags_neither_stop_a_runner_nor_hide_a_failure() {
    let check = "require('assert').equal(require('../src/cart').total(2, 3), 6)";
    let vitest = "import { test } from 'vitest'; import '../src/cart';";
    let node = "const test = require('node:test');";
    for (script, head) in [
        ("vitest --watch=false --bail 1", vitest),
        ("vitest --no-watch --outputFile=x --reporter json", vitest),
        ("jest --json --outputFile=x --bail --coverage", ""),
        ("npm run lint && npm run unit", ""),
        ("mocha -R dot --bail 'test/*.test.js'", "const test = it;"),
        ("NODE_OPTIONS=--no-warnings node --test --test-reporter=tap test/*.test.js | cat", node),
        ("bun test --bail", "import { test } from 'bun:test';"),
    ] {
        let older = format!(
            "--- test/a.test.js\n{head}\ntest('older', () => {{ require('../src/cart'); throw new Error('old'); }});\n"
        );
        let unrelated = format!(
            "--- test/z.test.js\n{}\ntest('other', () => {{ throw new Error('not affected'); }});\n",
            head.replace("import '../src/cart';", "")
        );
        let manifest = json!({"scripts": {"test": script, "lint": "eslint .", "unit": "jest"}});
        let repo = Repo::with(&format!(
            "--- package.json\n{manifest}\n{JS_CART}{older}{unrelated}--- test/cart.test.js\n{head}\ntest('three', () => {check});"
        ));
        repo.install_node_tools("npm", &["vitest"]);
        judges_both_ways(&repo, JS_CART, 1);
        assert_eq!(repo.report("status").0["older_failures"], json!(["test/a.test.js: older"]), "{script}");
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn cargos_own_flags_and_the_crates_that_use_a_changed_one() {
    let source = "--- core/src/lib.rs\npub fn total(price: u32, count: u32) -> u32 {\n    price * count\n}\n";
    for config in ["", "[commands]\ntest = 'cargo test -q --no-fail-fast --workspace -- --nocapture'"] {
        let repo = Repo::with(&format!(
            "--- Cargo.toml\n[workspace]\nmembers = ['core', 'app']\nresolver = '2'\n--- core/Cargo.toml\n[package]\nname = 'money'\nedition = '2021'\n{source}\
             --- app/Cargo.toml\n[package]\nname = 'app'\nedition = '2021'\n[dependencies]\nmoney.path = '../core'\n\
             --- app/src/lib.rs\n#[cfg(test)]\nmod tests {{\n    #[test]\n    fn three() {{\n        assert_eq!(money::total(2, 3), 6);\n    }}\n}}\n--- tidegate.toml\n#\n{config}"
        ));
        judges_both_ways(&repo, source, 1);
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn an_older_panic_does_not_hide_the_rest_of_a_go_package() {
    let source = "--- cart.go\npackage cart\n\nfunc Total(price, count int) int { return price * count }\n";
    let tests = "package cart\n\nimport \"testing\"\n\nfunc TestOld(t *testing.T) { panic(1) }\n\nfunc TestThree(t *testing.T) {\n\tif Total(2, 3) != 6 {\n\t\tt.Fail()\n\t}\n}";
    let repo =
        Repo::with(&format!("--- go.mod\nmodule example.invalid/cart\n\ngo 1.22\n{source}--- cart_test.go\n{tests}"));
    repo.set_env("GOCACHE", tools().join("go-cache").to_str().unwrap()).set_env("CGO_ENABLED", "0");
    judges_both_ways(&repo, source, 1);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_run_that_fails_with_every_case_green_has_not_passed() {
    let test = "--- cart.test.js\nimport { test } from 'vitest';\nimport { save } from './cart.js';\ntest('saves', async () => { save(); await new Promise((go) => setTimeout(go, 20)); });";
    let repo = Repo::with(&format!(
        "{}{test}\n--- cart.js\nexport const save = async () => 1;",
        scripts(r#""test": "vitest run""#)
    ));
    repo.install_node_tools("npm", &["vitest"]);
    repo.gate("refactor: tidy", "--- cart.js\nexport const save = async () => { throw new Error('coverage'); };")
        .has("BROKEN_TEST", "state=open");
    repo.gate("refactor: more", "--- cart.js\nexport const save = async () => { throw new Error('still'); };").ended(
        "PC04",
        "unchecked",
        "still",
    );
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_test_that_one_script_leaves_out_is_run_by_another_or_is_unchecked() {
    let config = "--- vitest.config.js\nexport default { test: { projects: ['unit', 'api'].map((name) => ({ test: { name, include: [name + '/*.test.js'] } })) } };\n";
    let tests = "--- unit/a.test.js\nimport { test } from 'vitest';\ntest('a', () => {});\n\
                 --- api/cart.test.js\nimport { expect, test } from 'vitest';\nimport { total } from '../src/cart.js';\ntest('three', () => expect(total(2, 3)).toBe(6));\n";
    for (more, status) in [("", "unchecked"), (r#", "test:slow": "vitest run --project api""#, "passed")] {
        let repo = Repo::with(&format!(
            "{}{config}{tests}--- src/cart.js\nexport const total = (a, b) => a * b;",
            scripts(&format!(r#""test": "vitest run --project unit"{more}"#))
        ));
        repo.install_node_tools("npm", &["vitest"]);
        let report = repo.gate("refactor: tidy", "--- src/cart.js\nexport const total = (a, b) => a + b;");
        assert_eq!(report.ended("PC04", status, "").all("BROKEN_TEST").len(), usize::from(status == "passed"));
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn tests_that_cannot_load_are_unchecked_in_every_report_and_cost_no_agent_call() {
    let shop = python_shop(&format!("--- cart.py\nimport not_installed\n{PY_BROKEN}"));
    shop.agent("", "");
    let report = shop.gate("Change total", &format!("--- cart.py\nimport not_installed\n{PY_CART}"));
    report.is("INCOMPLETE").ended("PC04", "unchecked", "not_installed").ended("PC04", "unchecked", "hint:");
    assert_eq!((shop.prompts("tests"), shop.prompts("fix"), &report.0["tests"]), (0, 0, &json!(null)));
    for format in ["human", "markdown", "sarif", "junit", "github", "html"] {
        let shown = shop.tidegate(&format!("report --format {format}"));
        assert!(shown.code == 4 && shown.stdout.contains("not_installed"), "{format}: {}", shown.stdout);
    }
    assert_has(&shop.tidegate("doctor").stdout, &["broken  tests", "not_installed"]);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn bun_names_the_cause_for_each_file_that_does_not_load() {
    let source =
        |body: &str| format!("--- src/cart.js\nimport './absent.js';\nexport const total = (a, b) => {body};\n");
    let mut files = format!("{}{}", scripts(r#""test": "bun test""#), source("a * b"));
    for name in ["a", "b", "c", "d", "e", "f"] {
        files += &format!("--- test/{name}.test.js\nimport '../src/cart.js';\n");
    }
    let repo = Repo::with(&files);
    repo.install_node_tools("npm", &[]);
    repo.gate("refactor: same", &source("b * a")).is("INCOMPLETE").ended("PC04", "unchecked", "absent.js");
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn every_report_counts_the_tests_and_names_older_and_flaky_failures() {
    let shop = shop();
    shop.unconfined();
    let more = "import fs from 'node:fs';\ntest('long broken', () => { assert.fail(); });\ntest.skip('later', () => {});\n\
                test('unsteady', () => { const mark = process.env.HOME + '/mark'; if (!fs.existsSync(mark)) { fs.writeFileSync(mark, ''); assert.fail(); } });";
    shop.commit("test: more", &cart_test(more));
    let report = shop.gate("refactor: tidy", &CART.replace(", 0)", ", 0 * 1)"));
    assert_eq!(report.is("CLEAN").0["tests"], json!({"passed": 2, "failed": 1, "skipped": 1}));
    for format in ["human", "markdown", "json", "sarif", "junit", "github", "html"] {
        let shown = shop.tidegate(&format!("report --format {format}")).ok();
        assert_has(&shown, &["long broken", "unsteady", if format == "json" { "\"passed\": 2" } else { "2 passed" }]);
    }
    assert_has(&shop.tidegate("doctor").stdout, &["ok      tests", "adds prices"]);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_case_that_often_fails_by_chance_is_not_blamed_on_the_commit() {
    // Each case fails in those of its runs that are listed, and the parent's run is the third.
    for (failing_runs, is_broken) in [("[[1, 2]]", false), ("[[1, 2, 4, 5, 6], [1]]", false), ("[[1, 2, 4]]", true)] {
        let shop = shop();
        let cases = format!(
            "import fs from 'node:fs';\nconst runs = process.env.HOME + '/runs';\nfs.appendFileSync(runs, 'x');\n\
             {failing_runs}.forEach((failing, row) => test(`row ${{row}}`, () => {{\n  \
             assert.ok(!failing.includes(fs.statSync(runs).size));\n}}));"
        );
        shop.unconfined();
        shop.commit("test: add unsteady cases", &cart_test(&cases));
        let report = shop.gate("refactor: tidy", &format!("{CART}const unused = 1;\n"));
        report.is(if is_broken { "NEEDS_ATTENTION" } else { "CLEAN" });
        assert_eq!(report.list("flaky").is_empty(), is_broken, "{failing_runs}");
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_case_that_only_the_commit_makes_flaky_is_broken() {
    // The rate is wrong in every other run that reads it so.
    let unsteady = "--- src/rate.js\nimport fs from 'node:fs';\nconst runs = process.env.HOME + '/runs';\n\
                    fs.appendFileSync(runs, 'x');\nexport const RATE = 1 + (fs.statSync(runs).size % 2);\n";
    let steady = "--- src/rate.js\nexport const RATE = 1;\n";
    let case = cart_test("import { RATE } from '../src/rate.js';\ntest('rate', () => assert.equal(RATE, 1));");
    for (on_parent, status) in [(steady, "NEEDS_ATTENTION"), (unsteady, "CLEAN")] {
        let shop = shop();
        shop.unconfined().commit("feat: rate", &format!("{on_parent}{case}"));
        let report = shop.gate("refactor: tidy", &format!("{unsteady}const unused = 1;\n"));
        if report.is(status).text("status") != "CLEAN" {
            assert_has(&report.one("BROKEN_TEST")["message"].to_string(), &["`rate` fails in 6 of", "none of as many"]);
        }
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn nor_is_one_that_fails_by_chance_where_the_tests_need_a_build() {
    // Its first two runs fail, and the parent's is the third.
    let repo = Repo::with(
        "--- package.json\n{\"scripts\": {\"test\": \"node --test\", \"build\": \"mkdir -p dist && cp rate.txt dist/rate.js\"}}\n\
         --- .gitignore\ndist\n--- rate.txt\nexports.rate = 1;\n\
         --- test/rate.test.js\nrequire('../dist/rate');\nconst fs = require('fs'), runs = process.env.HOME + '/runs';\n\
         fs.appendFileSync(runs, 'x');\nrequire('node:test')('rate', () => require('assert').ok(fs.statSync(runs).size > 2));",
    );
    repo.unconfined();
    let report = repo.gate("refactor: tidy", "--- rate.txt\nexports.rate = 2 - 1;");
    assert_eq!(report.is("CLEAN").list("flaky").len(), 1);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_case_that_no_longer_runs_has_not_passed_unless_the_author_took_it_out() {
    let table = "import { PLANS } from '../src/plans.js';\nfor (const plan of PLANS) test(`plan ${plan}`, () => assert.ok(plan));";
    let plans = |list: &str| format!("--- src/plans.js\nexport const PLANS = {list};\n");
    for (change, is_broken) in [
        (format!("{CART}process.exit(0);"), true),
        (plans("['free', 'gold'].slice(1)"), true),
        (cart_test(table).replace("\ntest(", "\nif (false)\ntest("), true),
        (plans("['gold']"), false),
        (cart_test(table).replace("adds prices", "sums prices"), false),
        (cart_test(table).replace("\ntest(", "\ntest.skip("), false),
        (cart_test(""), false),
    ] {
        let shop = shop();
        shop.commit("feat: plans", &format!("{}{}", plans("['free', 'gold']"), cart_test(table)));
        let report = shop.gate("refactor: tidy", &change);
        assert_eq!(!report.all("BROKEN_TEST").is_empty(), is_broken, "{change}\n{:#}", report.0);
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_failure_is_not_called_new_where_the_parent_does_not_load() {
    let shop = python_shop("");
    let broken = shop.gate("refactor: tidy", &format!("--- cart.py\n{PY_BROKEN}"));
    assert_has(&broken.one("BROKEN_TEST")["message"].to_string(), &["did not on its parent"]);
    shop.commit("refactor: split", &format!("--- cart.py\nimport absent\n{PY_BROKEN}"));
    let loading = shop.gate("refactor: join", &format!("--- cart.py\n{PY_BROKEN}"));
    loading.is("INCOMPLETE").none("BROKEN_TEST").ended("PC04", "unchecked", "compared with the parent's");

    shop.commit("refactor: split", &format!("--- cart.py\nimport absent\n{PY_CART}"));
    let new_case = format!("--- test_cart.py\n{PY_TEST}\ndef test_none():\n    assert total(2, 0) == 1\n");
    shop.gate("refactor: join", &format!("--- cart.py\n{PY_CART}{new_case}")).has("BROKEN_TEST", "state=open");
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn one_of_the_groups_that_share_a_case_may_be_taken_out() {
    let groups = "import { describe } from 'node:test';\nimport { PLANS } from '../src/plans.js';\n\
                  function check(plan) {\n  describe(plan, () => {\n    test('has a name', () => assert.ok(plan));\n  });\n}\n\
                  PLANS.forEach(check);\ncheck('trial');\n";
    let plans = |list: &str| format!("--- src/plans.js\nexport const PLANS = {list};\n");
    for (change, is_broken) in [
        (cart_test(groups).replace("check('trial');", ""), false),
        (plans("['gold']"), false),
        (plans("['free', 'gold'].slice(1)"), true),
        (cart_test(groups).replace("  describe(", "  if (false) describe("), true),
    ] {
        let shop = shop();
        shop.commit("feat: plans", &format!("{}{}", plans("['free', 'gold']"), cart_test(groups)));
        let report = shop.gate("refactor: tidy", &change);
        assert_eq!(!report.all("BROKEN_TEST").is_empty(), is_broken, "{change}\n{:#}", report.0);
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_run_that_fails_as_a_whole_is_reported_on_the_test_file_that_was_edited() {
    let test = |name: &str, body: &str| {
        format!(
            "--- {name}.test.js\nimport {{ test }} from 'vitest';\nimport './cart.js';\ntest('saves', async () => {{ {body} }});\n"
        )
    };
    let package = scripts(r#""test": "vitest run""#);
    let repo = Repo::with(&format!("{package}{}{}--- cart.js\nexport const size = 1;", test("a", ""), test("b", "")));
    repo.install_node_tools("npm", &["vitest"]);
    let rejecting = test("b", "Promise.reject(new Error('late')); await new Promise((go) => setTimeout(go, 20));");
    repo.gate("refactor: tidy", &format!("{rejecting}--- cart.js\nexport const size = 2;"))
        .has("BROKEN_TEST", "path=b.test.js");
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_case_whose_name_changes_from_run_to_run_still_fails() {
    let shop = shop();
    shop.commit("test: now", &cart_test("").replace("\"adds prices\"", "`adds at ${process.hrtime.bigint()}`"));
    shop.gate("refactor: same", &CART.replace(", 0)", ", 0 * 1)")).none("BROKEN_TEST");
    shop.gate("refactor: tidy", BREAKAGE).has("BROKEN_TEST", "state=open");
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn what_imports_do_not_show_runs_more_tests() {
    let head = "import assert from 'node:assert';\nimport test from 'node:test';\n";
    let by_file = format!(
        "{head}import fs from 'node:fs';\ntest('rate', () => assert.equal(fs.readFileSync('data/rate.txt', 'utf8'), '1\\n'));"
    );
    let by_program = format!(
        "{head}import {{ execSync }} from 'node:child_process';\ntest('cli', () => assert.equal(execSync('node src/cli.js'), '1\\n'));"
    );
    let by_name =
        format!("{head}test('late', async () => assert.equal((await import('../src/' + 'rate.js')).rate, 1));");
    // A test that imports the file and does not notice must not be the only one to run.
    let blind = format!("--- test/blind.test.js\n{head}import '../src/rate.js';\ntest('blind', () => {{}});\n");
    let sources = "--- src/rate.js\nexport const rate = 1;\n--- src/cli.js\nimport { rate } from './rate.js';\nconsole.log(rate);\n--- data/rate.txt\n1\n";
    let breakage = "--- src/rate.js\nexport const rate = 2;";
    for (test, change) in [(by_file, "--- data/rate.txt\n2"), (by_program, breakage), (by_name, breakage)] {
        let shop = shop();
        shop.commit("feat: rate", &format!("{sources}{blind}--- test/rate.test.js\n{test}"));
        shop.gate("refactor: tidy", change).has("BROKEN_TEST", "path=test/rate.test.js");
    }

    let shop = python_shop(
        "--- test_cart.py\nimport cart\n\n\ndef test_blind():\n    assert cart\n--- tests/conftest.py\nimport pytest, cart\n\n\n@pytest.fixture\ndef till():\n    return cart\n\
         --- tests/test_till.py\ndef test_three(till):\n    assert till.total(2, 3) == 6",
    );
    shop.gate("refactor: tidy", &format!("--- cart.py\n{PY_BROKEN}")).has("BROKEN_TEST", "path=tests/test_till.py");
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn tests_that_run_another_copy_of_the_code_are_unchecked_and_a_file_that_none_loads_is_not() {
    let shop = python_shop("");
    shop.commit(
        "test: path",
        &format!("--- conftest.py\nimport sys\nsys.path.insert(0, {:?})\nimport cart", shop.root),
    );
    let report = shop.gate("refactor: same", &format!("--- cart.py\n{PY_CART}\nUNUSED = 1"));
    report.is("INCOMPLETE").ended("PC04", "unchecked", "other copy");

    let shop = python_shop(&format!("--- cart.py\n{PY_CART}\n\ndef later():\n    import rare\n--- rare.py\nRATE = 1"));
    shop.gate("refactor: rate", "--- rare.py\nRATE = 2").ended("PC04", "passed", "");
}

#[test]
fn a_commands_output_is_in_the_log_while_it_runs_and_holds_no_secret() {
    let shop = shop();
    shop.write("--- .env\nKEY=a-long-secret");
    shop.pipeline(
        "mine",
        "[[step]]\nid = 'slow'\nrun = 'printf a-long; sleep 0.2; echo -secret begun; printf unfinished; sleep 600'",
    );
    let mut run = shop.spawn("run mine");
    let log = || shop.call("sh", &["-c", "tail -n +2 .git/tidegate/runs/*/logs/slow-1-command.log"]).stdout;
    eventually(|| log() == "*** begun\n");
    shop.tidegate("abort").ok();
    run.wait().unwrap();
    assert_eq!(log(), "*** begun\nunfinished");
}
