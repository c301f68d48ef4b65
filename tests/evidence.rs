//! What a commit's own tests show of it, with no agent.

use serde_json::json;

use crate::support::shop::*;
use crate::support::{Repo, assert_has, tools};

pub const HOLLOW_CASE: &str = "test('quantity', () => { assert.ok(total([]) >= 0); });\n";

const JS_SHIPPING: &str = "exports.ship = (weight, express) => {
  console.debug(weight + 1);
  if (express)
    return weight * 5;
  else if (weight > 10) { return 20; }
  return [8].map((cost) => cost)[0];
};
";
const PY_SHIPPING: &str = "def ship(weight, express):
    \"\"\"The cost.\"\"\"
    if express:
        return weight * 5
    elif weight > 10: return 20
    return 8
";

/// `source` has `weight * 5` on line 4. In `tests`, `CHECKS` stands for copies of `check`, which has `CALL` and `DUE`.
pub fn holds_new_code_to_its_tests(repo: impl Fn() -> Repo, source: &str, tests: &str, check: &str, flags: [&str; 2]) {
    let [yes, no] = flags;
    let path = source.lines().next().unwrap().trim_start_matches("--- ");
    for (express, kind, mark) in [
        (Some(("2", "10")), None, "proven"),
        (Some(("0", "0")), Some("WEAK_TEST"), "run"),
        (None, Some("UNIT_GAP"), "not-run"),
    ] {
        let mut rows = vec![("10", no, "8"), ("11", no, "20")];
        rows.extend(express.map(|(weight, due)| (weight, yes, due)));
        let check = |(weight, flag, due): &(&str, &str, &str)| {
            check.replace("CALL", &format!("{weight}, {flag}")).replace("DUE", due)
        };
        let repo = repo();
        repo.commit(
            "feat: ship",
            &format!("{source}{tests}").replace("CHECKS", &rows.iter().map(check).collect::<String>()),
        );
        let report = repo.report("prove");
        let mut shown = report.list("findings").to_vec();
        shown.retain(|found| found["state"] == "open" && found["priority"] != "low");
        let shown: Vec<_> = shown.iter().map(|found| (found["kind"].as_str(), found["line"].as_u64())).collect();
        assert_eq!(shown, Vec::from_iter(kind.map(|kind| (Some(kind), Some(4)))), "{:#}", report.0);
        assert_eq!(report.is("CLEAN").0["changed_lines"]["marks"][path]["4"], mark);
    }
}

fn javascript(script: &str, head: &str) {
    javascript_with("npm", &["vitest", "jest", "mocha"], script, head);
}

fn javascript_with(tools_folder: &str, packages: &[&str], script: &str, head: &str) {
    let project = || {
        let repo = Repo::with(&format!("--- package.json\n{}", json!({"scripts": {"test": script}})));
        repo.install_node_tools(tools_folder, packages);
        repo
    };
    let tests =
        format!("--- test/ship.test.js\n{head}\nconst assert = require('assert');\nit('ships', () => {{\nCHECKS}});");
    let source = format!("--- ship.js\n{JS_SHIPPING}");
    holds_new_code_to_its_tests(project, &source, &tests, "  assert.equal(ship(CALL), DUE);\n", ["true", "false"]);
}

const REQUIRE: &str = "const { ship } = require('../ship.js');";

#[test]
#[ignore = "needs tools: run scripts/test"]
fn node_test() {
    javascript("node --test", &format!("{REQUIRE} const {{ it }} = require('node:test');"));
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn mocha() {
    javascript("mocha --check-leaks", REQUIRE);
    javascript_with("npm-older", &["mocha"], "mocha --check-leaks", REQUIRE);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn jest() {
    javascript("jest", REQUIRE);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn vitest() {
    javascript("vitest --globals", "import { ship } from '../ship.js';");
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn bun_test() {
    javascript("bun test", REQUIRE);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn pytest() {
    let tests = "--- test_ship.py\nfrom ship import ship\n\n\ndef test_ships():\nCHECKS";
    let source = format!("--- ship.py\n{PY_SHIPPING}");
    holds_new_code_to_its_tests(
        || python_shop(""),
        &source,
        tests,
        "    assert ship(CALL) == DUE\n",
        ["True", "False"],
    );
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn unittest() {
    let tests = "--- test_ship.py\nimport unittest\nfrom ship import ship\n\n\nclass Ship(unittest.TestCase):\n    def test_ships(self):\nCHECKS";
    let source = format!("--- ship.py\n{PY_SHIPPING}");
    let check = "        self.assertEqual(ship(CALL), DUE)\n";
    holds_new_code_to_its_tests(|| Repo::with("--- setup.cfg\n[metadata]"), &source, tests, check, ["True", "False"]);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn go_test() {
    let source = "--- ship.go\npackage shop\nfunc Ship(weight int, express bool) int {\n\tif express {\n\t\treturn weight * 5\n\
                  \t} else if weight > 10 {\n\t\treturn 20\n\t}\n\treturn 8\n}\n";
    let tests = "--- ship_test.go\npackage shop\nimport \"testing\"\nfunc TestShip(t *testing.T) {\nCHECKS}";
    let cache = tempfile::tempdir().unwrap();
    let project = || {
        let repo = Repo::with("--- go.mod\nmodule shop\n\ngo 1.22");
        // Compiling the standard library once serves all three.
        repo.unconfined().set_env("GOCACHE", cache.path().to_str().unwrap());
        repo
    };
    holds_new_code_to_its_tests(project, source, tests, "\tif Ship(CALL) != DUE { t.Fail() }\n", ["true", "false"]);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn cargo_test() {
    let source = "--- src/lib.rs\n#![no_std]\npub fn ship(weight: u32, express: bool) -> u32 {\n    match express {\n\
                  true => weight * 5,\n        _ if weight > 10 => { 20 }\n        _ => 8,\n    }\n}\n";
    let tests = "#[cfg(test)]\nmod tests {\n    #[test]\n    fn ships() {\nCHECKS    }\n}";
    let manifest = "--- Cargo.toml\n[package]\nname = 'shop'\nedition = '2021'\n--- .gitignore\ntarget\nCargo.lock";
    holds_new_code_to_its_tests(
        || Repo::with(manifest),
        source,
        tests,
        "assert_eq!(super::ship(CALL), DUE);\n",
        ["true", "false"],
    );
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_fixs_own_tests_must_fail_without_it_before_the_commit_and_after() {
    for (case, status) in [(NEW_CASE, "CLEAN"), (HOLLOW_CASE, "NEEDS_ATTENTION")] {
        let shop = shop();
        shop.commit("fix: count quantity", &format!("{FIX}{}", cart_test(case)));
        for command in ["prove", "prove HEAD~..HEAD", "run post-commit"] {
            assert_eq!(shop.report(command).is(status).all("REGRESSION_GAP").len(), usize::from(case == HOLLOW_CASE));
        }
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn uncommitted_work_is_proven_in_a_copy() {
    let shop = shop();
    shop.write(&format!("{FIX}{}", cart_test(HOLLOW_CASE)));
    let before = shop.state();
    let report = shop.report("prove --worktree");
    report.has("REGRESSION_GAP", "state=open line=2");
    assert_eq!(shop.state(), before);
    assert_has(&shop.tidegate("report --format html").stdout, &["Changed lines", "<b>run</b><i>2</i>"]);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_hollow_test_stops_a_push_and_goes_back_to_a_tasks_agent() {
    let hollow = format!("{FIX}{}", cart_test(HOLLOW_CASE));
    let pushed = shop();
    pushed.start_topic();
    pushed.commit("fix: count quantity", &hollow);
    pushed.report("push").has("REGRESSION_GAP", "state=open priority=high");

    let shop = shop();
    shop.agent(&(shop.writes("implement", &hollow) + &shop.writes("fix", &cart_test(NEW_CASE))), "");
    shop.report("task 'fix: count quantity' --validate").is("CLEAN");
    assert_has(&shop.prompt("fix", 1), &["pass without it"]);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_gap_that_older_tests_close_costs_no_call() {
    let shop = shop_with_good_agent("", "");
    shop.commit("test: show the bug", &cart_test(NEW_CASE));
    let report = shop.gate("fix: count quantity", FIX);
    assert_eq!(report.is("CLEAN").has("REGRESSION_GAP", "state=fixed").0["agent_calls"], 0);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_survivor_is_the_agents_target() {
    let shop = shop();
    let weak = cart_test(HOLLOW_CASE);
    shop.agent(&shop.writes("tests", &format!("{weak}{NEW_CASE}")), "");
    let report = shop.gate("feat: count quantity", &format!("{FIX}{weak}--- AGENTS.md\nName tests in lower case."));
    report.has("WEAK_TEST", "state=fixed").delivers(&["test/cart.test.js"]);
    assert_has(&shop.prompt("tests", 1), &["item.price / item.quantity", "Name tests in lower case."]);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_test_that_probes_disturb_is_neither_broken_nor_flaky() {
    let shop = shop();
    let strict = "test('is short', () => { assert.ok(String(total).length < 105); });\n";
    let report = shop.gate("fix: count quantity", &format!("{FIX}{}", cart_test(&format!("{NEW_CASE}{strict}"))));
    assert_eq!(report.is("CLEAN").0["tests"], json!({"passed": 3, "failed": 0, "skipped": 0}));
    assert!(report.list("flaky").is_empty());
}

#[test]
fn lines_are_taken_from_lcov_and_otherwise_are_not_measured() {
    let lcov = r"printf 'SF:lib/cart.rb\nDA:2,1\nDA:3,0\nend_of_record\n' >";
    for (command, is_measured) in [
        (format!("{lcov} $TIDEGATE_LCOV"), true),
        (format!("sleep 0.02; mkdir -p coverage; {lcov} coverage/lcov.info"), true),
        ("cat lib/cart.rb".into(), false),
    ] {
        let config = format!("--- tidegate.toml\n[commands]\ntest = {}\n", json!(command));
        let shop = Repo::with(&format!("{config}--- lib/cart.rb\ndef total\nend"));
        shop.commit("feat: totals", "--- lib/cart.rb\ndef total\n  return 1 if a\n  2\nend");
        let report = shop.report("prove");
        if is_measured {
            report.has("UNIT_GAP", "priority=medium line=3");
        } else {
            assert_eq!(report.0["changed_lines"]["not_measured"], json!(["lib/cart.rb"]));
        }
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_fix_to_types_is_judged_by_the_type_checker() {
    let source = |of: &str| format!("--- first.ts\nexport function first(items: {of}[]) {{\n  return items[0];\n}}\n");
    let tests = |more: &str| {
        format!(
            "--- first.test.ts\nimport {{ expect, it }} from 'vitest';\nimport {{ first }} from './first';\n\
                 it('gives one', () => {{\n  expect(first([1])).toBe(1);\n}});\n{more}"
        )
    };
    let case = |item: &str| format!("it('takes any', () => {{\n  expect(first([{item}])).toBe({item});\n}});\n");
    let project = || {
        let settings =
            r#"{"compilerOptions": {"strict": true, "skipLibCheck": true, "module": "preserve", "types": []}}"#;
        let manifest = r#"{"scripts": {"test": "vitest"}, "devDependencies": {"typescript": "*"}}"#;
        let repo = Repo::with(&format!(
            "--- package.json\n{manifest}\n--- tsconfig.json\n{settings}\n{}{}",
            source("number"),
            tests("")
        ));
        repo.install_node_tools("npm", &["vitest", "typescript"]).put_on_path(&tools().join("npm/node_modules/.bin"));
        repo
    };
    for (item, gaps) in [("'a'", 0), ("2", 1)] {
        let report =
            project().gate("fix(types): take any items", &format!("{}{}", source("unknown"), tests(&case(item))));
        assert_eq!(report.all("REGRESSION_GAP").len(), gaps, "{:#}", report.0);
    }

    let repo = project();
    let typed =
        "import { expectTypeOf } from 'vitest';\nit('is typed', () => {\n  expectTypeOf(first).toBeFunction();\n});\n";
    repo.commit("test: types", &tests(typed));
    repo.agent(&repo.writes("tests", &tests(&format!("{typed}{}", case("'a'")))), "");
    repo.gate("fix(types): take any items", &source("unknown")).delivers(&["first.test.ts"]);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_fix_is_not_called_hollow_where_taking_it_back_cannot_show_that() {
    let elsewhere = format!("if (process.platform === 'none') {{{NEW_CASE}}}");
    let shop = shop();
    shop.commit("fix: count quantity", &format!("{FIX}{}", cart_test(&elsewhere)));
    shop.report("prove").is("CLEAN").none("REGRESSION_GAP");

    // The range's base never had this bug.
    shop.commit("test: tidy", &cart_test(""));
    let is_safe = |source: &str| source.replace("items.reduce", "(items ?? []).reduce");
    shop.commit("feat: allow no items", &is_safe(CART));
    shop.commit("fix: count quantity again", &format!("{}{}", is_safe(FIX), cart_test(NEW_CASE)));
    shop.report("prove HEAD~2..HEAD").is("CLEAN").none("REGRESSION_GAP");
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn what_prove_would_find_in_a_delivered_test_is_reported_with_it() {
    let shop = shop();
    let case = "import { fee } from '../src/fee.js';\n\
                test('fee', () => {\n  assert.equal(fee(10), 3);\n  assert.ok(fee(200) !== 3);\n});\n";
    shop.agent(&shop.writes("tests", &format!("--- test/fee.test.js\n{TEST_HEAD}{case}")), "");
    let source =
        "--- src/fee.js\nexport function fee(sum) {\n  if (!Math.floor(sum / 100)) return 3;\n  return sum * 2;\n}";
    let report = shop.gate("feat: add fees", source);
    report.delivers(&["test/fee.test.js"]).has("UNIT_GAP", "state=fixed").has("WEAK_TEST", "state=open line=3");
    shop.tidegate("apply").ok();
    assert_eq!(shop.report("prove HEAD~2..HEAD").one("WEAK_TEST")["evidence"], report.one("WEAK_TEST")["evidence"]);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_suggested_test_that_does_not_run_the_fix_gives_way_to_one_that_does() {
    let shop = shop();
    let money = |rate: u32| {
        format!(
            "--- src/money.js\nexport function label(sum) {{\n  return `$${{sum}}`;\n}}\n\n\
             export function tax(sum) {{\n  return sum * {rate};\n}}\n"
        )
    };
    let labels = "import { label } from '../src/money.js';\ntest('label', () => assert.equal(label(1), '$1'));\n";
    let till = "import { apply } from '../src/till.js';\ntest('nil', () => assert.equal(apply('ta' + 'x', 0), 0));\n";
    let others = format!(
        "--- src/till.js\nimport * as money from './money.js';\nexport const apply = (name, sum) => money[name](sum);\n\
         --- test/labels.test.js\n{TEST_HEAD}{labels}--- test/till.test.js\n{TEST_HEAD}{till}"
    );
    shop.commit("feat: add money", &format!("{}{others}", money(2)));
    shop.commit("fix: the rate of tax", &money(3));
    shop.report("check").has("REGRESSION_GAP", "suggested_path=test/labels.test.js");
    shop.report("prove").has("REGRESSION_GAP", "suggested_path=test/till.test.js");
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_finding_shows_the_part_of_a_line_that_it_means_and_a_whole_condition() {
    let source = "--- ship.py\ndef ship(weight):\n    if weight > 9: return weight * 5\n    return 8\n\n\n\
                  def note(notes, late):\n    if (\n        late\n    ):\n        notes.append(late)\n";
    let test = "--- test_ship.py\nfrom ship import note, ship\n\n\ndef test_ship():\n    \
                assert ship(3) == 8\n    note([], 1)\n";
    let shop = python_shop("");
    shop.commit("feat: ship", &format!("{source}{test}"));
    let report = shop.report("prove").0.to_string();
    assert_has(&report, &["tests get here, and never to `return weight * 5`", "- if ( late ):"]);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_line_that_reads_a_variable_is_its_functions() {
    let source = "--- ship.py\nimport os\n\n\ndef ship(weight):\n    if weight > 9:\n        \
                  return int(os.environ['SHIP_RATE']) * weight\n    return 8\n";
    let test = "--- test_ship.py\nfrom ship import ship\n\n\ndef test_ship():\n    assert ship(3) == 8\n";
    let shop = python_shop("");
    shop.commit("feat: ship", &format!("{source}{test}"));
    shop.report("prove").has("UNIT_GAP", "line=6 symbol=ship");
}

#[test]
fn a_failed_commands_colours_are_left_out_of_the_report() {
    let shop = shop();
    shop.commit(
        "chore: set up",
        "--- tidegate.toml\n[commands]\ntest = '''printf '\\033[31mno runner\\033[0m here'; exit 1'''\n",
    );
    shop.commit("feat: ship", &format!("--- src/ship.js\n{JS_SHIPPING}"));
    assert_has(&shop.report("prove").is("INCOMPLETE").0["steps"].to_string(), &["no runner here"]);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_commit_that_only_takes_a_test_out_came_with_none() {
    let shop = shop();
    shop.commit("test: add a case", &cart_test(HOLLOW_CASE));
    shop.commit("fix: count quantity", &format!("{FIX}{}", cart_test("")));
    let report = shop.report("prove");
    assert_has(&report.one("REGRESSION_GAP")["evidence"].to_string(), &["Existing tests run the fix, and pass"]);
}
