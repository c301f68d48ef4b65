//! What evidence leaves out, or shows only as a hint.

use serde_json::json;

use crate::evidence::HOLLOW_CASE;
use crate::support::shop::*;
use crate::support::{Repo, Report, assert_has};

#[test]
#[ignore = "needs tools: run scripts/test"]
fn code_that_a_change_only_indents_is_not_its_to_test() {
    let source = |body: &str| format!("--- src/tax.js\nexport function tax(amount) {{\n{body}\n}}\n");
    let tests = "--- test/tax.test.js\nimport assert from 'node:assert';\nimport test from 'node:test';\n\
                 import { tax } from '../src/tax.js';\ntest('free', () => { assert.equal(tax('free'), 0); });";
    let shop = shop();
    shop.commit("feat: tax", &source("  return amount / 5;"));
    let wrapped = source("  if (amount !== 'free') {\n    return amount / 5;\n  }\n  return 0;");
    shop.commit("feat: free goods", &format!("{wrapped}{tests}"));
    assert_eq!(shop.report("prove").none("UNIT_GAP").0["changed_lines"]["marks"]["src/tax.js"]["3"], "not-run");
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_function_declared_in_an_unrun_branch_is_no_second_gap() {
    let shop = shop();
    let source = "--- src/tax.js\nexport function tax(items) {\n  if (items.length > 0) {\n    const rate = items[0].rate / 100;\n    \
                  const due = (item) => {\n      return item.price * rate + 1;\n    };\n    return items.map(due).length * 2;\n  }\n  \
                  return 0;\n}\n";
    let tests = "--- test/tax.test.js\nimport assert from 'node:assert';\nimport test from 'node:test';\n\
                 import { tax } from '../src/tax.js';\ntest('none', () => { assert.equal(tax([]), 0); });";
    shop.commit("feat: tax", &format!("{source}{tests}"));
    shop.report("prove").has("UNIT_GAP", "symbol=tax line=3");
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn what_a_skipped_case_of_the_commit_may_check_is_only_a_hint() {
    let shop = shop();
    let elsewhere = "test('counts quantity', (t) => {\n  if (process.platform !== 'win32') return t.skip();\n  assert.ok(total([]) < 1);\n});\n";
    shop.commit("feat: count quantity", &format!("{FIX}{}", cart_test(elsewhere)));
    shop.report("prove").has("WEAK_TEST", "state=open priority=low");
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_skipped_case_may_check_through_a_helper_and_an_empty_one_checks_nothing() {
    for (body, priority) in [("check(3, 6)", "low"), ("pass", "medium")] {
        let test = format!(
            "--- test_fee.py\nimport pytest\nfrom fee import fee\n\n\n\
             def check(weight, due):\n    assert fee(weight) == due\n\n\n\
             def test_runs():\n    assert fee(3)\n\n\n\
             @pytest.mark.skipif(True, reason='elsewhere')\ndef test_due():\n    {body}\n"
        );
        let shop = python_shop("");
        shop.commit("feat: fees", &format!("--- fee.py\ndef fee(weight):\n    return weight * 2\n{test}"));
        shop.report("prove").has("WEAK_TEST", &format!("priority={priority}"));
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_fix_of_local_names_is_a_hint_and_one_of_layout_is_no_gap() {
    let prove = |source: String| {
        assert_ne!(source, CART);
        let shop = shop();
        shop.commit("fix: wrong total", &format!("{source}{}", cart_test(HOLLOW_CASE)));
        shop.report("prove")
    };
    prove(CART.replace("sum", "soFar")).has("REGRESSION_GAP", "priority=low");
    prove(CART.replace(", 0)", ",   0)")).none("REGRESSION_GAP");
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn what_a_test_file_that_does_not_load_may_check_is_only_a_hint() {
    let other = |import: &str| {
        format!(
            "--- test/totals.test.js\nimport test from 'node:test';\nimport {{ total }} from '../src/cart.js';\n\
             {import}test('runs', () => {{ total([]); }});\n"
        )
    };
    for (import, priority) in [("", "medium"), ("import '../dist/cart.js';\n", "low")] {
        let shop = shop();
        shop.commit("test: totals", &other(import));
        let loose = "test('counts', () => { assert.ok(total([]) < 1); });\n";
        shop.commit("feat: count quantity", &format!("{FIX}{}", cart_test(loose)));
        shop.report("prove").has("WEAK_TEST", &format!("state=open priority={priority}"));
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_speed_up_needs_no_test_that_fails_without_it() {
    let cached = "--- src/cart.js
const cache = new WeakMap();
export function total(items) {
  const known = cache.get(items);
  if (known !== undefined) {
    return known.sum;
  }
  return items.reduce((sum, item) => sum + item.price, 0);
}
";
    let shop = shop();
    shop.commit(
        "Skip the sum when it is known\n\nNo behaviour change.",
        &format!("{cached}{}", cart_test(HOLLOW_CASE)),
    );
    let report = shop.report("prove");
    report.none("REGRESSION_GAP").has("UNIT_GAP", "priority=low line=5");
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn an_error_that_no_test_raises_matters_in_a_fix() {
    let guarded = FIX.replace("  return", "  if (!items) {\n    throw new Error('no items');\n  }\n  return");
    for (message, priority) in [("fix: count quantity", "medium"), ("feat: count quantity", "low")] {
        let shop = shop();
        shop.commit(message, &format!("{guarded}{}", cart_test(NEW_CASE)));
        shop.report("prove").has("UNIT_GAP", &format!("line=3 priority={priority}"));
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_fix_that_only_sweeps_through_many_test_files_is_a_hint() {
    let shop = shop();
    let tests = |list: &str| -> String {
        let case = format!("test('empty', () => {{ assert.equal(total({list}), 0); }});");
        ["a", "b", "c", "d"].iter().map(|name| format!("--- test/{name}.test.js\n{TEST_HEAD}{case}\n")).collect()
    };
    shop.commit("test: add more", &tests("new Array()"));
    shop.commit("fix: old ways of writing", &format!("{FIX}{}", tests("[]")));
    shop.report("prove").is("CLEAN").has("REGRESSION_GAP", "priority=low");
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_fix_for_another_platform_is_not_called_hollow() {
    let shop = shop();
    shop.commit("fix: count quantity on Windows", &format!("{FIX}{}", cart_test(HOLLOW_CASE)));
    let report = shop.report("prove");
    report.is("CLEAN").has("REGRESSION_GAP", "priority=low");
    assert_has(&report.one("REGRESSION_GAP")["message"].to_string(), &["could not be judged here"]);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_fix_for_one_version_of_a_toolchain_is_not_called_hollow() {
    for (subject, priority) in
        [("on Node 14", "low"), ("for node.js v12", "low"), ("of node 0", "high"), ("of cargo 1.2", "high")]
    {
        let shop = shop();
        shop.commit(&format!("fix: count quantity {subject}"), &format!("{FIX}{}", cart_test(HOLLOW_CASE)));
        shop.report("prove").has("REGRESSION_GAP", &format!("priority={priority}"));
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn an_unrun_message_that_is_only_reworked_is_a_hint() {
    let source = |line: &str, last: u32| {
        format!("--- ship.py\ndef ship(weight):\n    if weight > {last}:\n        {line}\n    return {last}\n")
    };
    let test = |cost: u32| {
        format!("--- test_ship.py\nfrom ship import ship\n\n\ndef test_ship():\n    assert ship(3) == {cost}\n")
    };
    for (kind, line, priority) in [
        ("feat", "return tr('{kilos} is too heavy.').format(kilos=weight)", "low"),
        ("feat", "return tr('{kilos} is too heavy.').format(kilos=weight * 2)", "medium"),
        ("feat", "return 'send it by sea'", "medium"),
        ("fix", "return f'{weight} is not too heavy'", "medium"),
    ] {
        let shop = python_shop(&format!("{}{}", source("return f'{weight} is too heavy'", 8), test(8)));
        shop.commit(&format!("{kind}: cost more"), &format!("{}{}", source(line, 9), test(9)));
        shop.report("prove").has("UNIT_GAP", &format!("line=3 priority={priority}"));
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_function_of_one_statement_beside_a_proven_fix_is_a_hint() {
    for (body, priority) in
        [("return items.length > 9;", "low"), ("items.sort();\n  return items.length > 9;", "medium")]
    {
        let shop = shop();
        let source = format!("{FIX}function isLong(items) {{\n  {body}\n}}\n");
        shop.commit("fix: count quantity", &format!("{source}{}", cart_test(NEW_CASE)));
        shop.report("prove").has("UNIT_GAP", &format!("symbol=isLong priority={priority}"));
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_method_that_only_forwards_is_a_hint_beside_the_changes_tests() {
    let shelf = "--- shelf.py\nclass Shelf:\n    def __init__(self):\n        self.stock = {}\n";
    let test = "--- test_shelf.py\nfrom shelf import Shelf\n\n\ndef test_new():\n    assert Shelf().stock == {}\n";
    let size = "\n    def size(self):\n        return len(self.stock)\n";
    let size_test = "\n\ndef test_size():\n    assert Shelf().size() == 0\n";
    for (body, priority) in [
        ("return self.stock.keys()", "low"),
        ("for name in self.stock:\n            yield name", "low"),
        ("for name in self.stock:\n            yield name + '!'", "medium"),
        ("for name in self.stock:\n            self.stock.pop(name)", "medium"),
    ] {
        let shop = python_shop(&format!("{shelf}{test}"));
        let source = format!("{shelf}{size}\n    def names(self):\n        {body}\n");
        shop.commit("feat: list the stock", &format!("{source}{test}{size_test}"));
        shop.report("prove").has("UNIT_GAP", &format!("symbol=Shelf.names priority={priority}"));
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_flag_that_is_passed_on_is_a_minor_mutant() {
    let source = |more: &str| {
        format!(
            "--- ship.py\ndef cost(weight, is_cached=False):\n    return weight\n\n\ndef ship(weight):\n    \
                 price = cost(weight{more})\n    return price\n"
        )
    };
    let test = "--- test_ship.py\nfrom ship import ship\n\n\ndef test_ship():\n    assert ship(3) == 3\n";
    let shop = python_shop(&source(""));
    shop.commit("feat: keep costs", &format!("{}{test}", source(", True")));
    shop.report("prove").has("WEAK_TEST", "line=6 priority=low");
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs tools: run scripts/test"]
fn a_fix_for_this_platform_is_judged_like_any_other() {
    let shop = shop();
    shop.commit("fix: count quantity on Windows and Linux", &format!("{FIX}{}", cart_test(HOLLOW_CASE)));
    shop.report("prove").has("REGRESSION_GAP", "priority=high");
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn of_a_platforms_branches_only_the_one_that_runs_here_is_judged() {
    let shop = python_shop("");
    let source = "--- rate.py\nimport sys\n\n\ndef rate(weight):\n    if sys.platform != 'win32':\n        \
                  return weight * 5\n    else:\n        return max(weight, 9)\n";
    let test = "--- test_rate.py\nfrom rate import rate\n\n\ndef test_rate():\n    assert rate(3) is not None\n";
    shop.commit("feat: add rates", &format!("{source}{test}"));
    shop.report("prove").has("WEAK_TEST", "line=6").none("UNIT_GAP");
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_call_of_an_untested_function_is_no_second_gap() {
    let source = "--- ship.py\ndef by_air(weight):\n    return weight * 5\n\n\ndef ship(weight, express):\n    \
                  if express:\n        return by_air(weight)\n    return 8\n";
    let test = "--- test_ship.py\nfrom ship import ship\n\n\ndef test_ship():\n    assert ship(3, False) == 8\n";
    let shop = python_shop("");
    shop.commit("feat: ship", &format!("{source}{test}"));
    let report = shop.report("prove");
    let gaps = report.list("findings").iter().filter(|found| found["kind"] == "UNIT_GAP" && found["state"] == "open");
    let gaps: Vec<_> = gaps.map(|gap| json!([gap["symbol"], gap["priority"]])).collect();
    assert_eq!(gaps, [json!(["by_air", "medium"]), json!(["ship", "low"])]);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_line_that_only_hands_on_is_a_hint_and_a_guard_is_not() {
    let test = "--- test_ship.py\nfrom ship import cost, ship\n\n\ndef test_ship():\n    \
                assert cost(2) == 10\n    assert ship(3) == 8\n";
    for (branch, priority) in [
        ("if weight > 9:\n        return cost(weight)", "low"),
        ("if isinstance(weight, str):\n        weight = int(weight)", "low"),
        ("if weight > 9:\n        return cost(weight * 2)", "medium"),
        ("if weight > 9:\n        return False", "medium"),
        ("if weight > 9:\n        weight = abs(weight)\n        return cost(weight)", "medium"),
    ] {
        let source =
            format!("def cost(weight):\n    return weight * 5\n\n\ndef ship(weight):\n    {branch}\n    return 8\n");
        let shop = python_shop("");
        shop.commit("feat: ship", &format!("--- ship.py\n{source}{test}"));
        shop.report("prove").has("UNIT_GAP", &format!("line=7 priority={priority}"));
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn arms_of_a_switch_that_only_return_names_are_a_hint() {
    let test = "--- test/tone.test.js\nimport test from 'node:test';\nimport { toneOf } from '../src/tone.js';\n\
                test('paid', () => { toneOf('paid', {}); });\n";
    for (last, priority) in [("tones.grey", "low"), ("tones.grey / 2", "medium")] {
        let source = format!(
            "--- src/tone.js\nexport function toneOf(state, tones) {{\n  switch (state) {{\n    \
             case 'paid':\n      return tones.green;\n    case 'late':\n      return tones.red;\n    \
             default:\n      return {last};\n  }}\n}}\n"
        );
        let shop = shop();
        shop.commit("feat: tones", &format!("{source}{test}"));
        shop.report("prove").has("UNIT_GAP", &format!("symbol=toneOf priority={priority}"));
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn the_same_unrun_lines_in_a_row_of_functions_are_shown_once() {
    let function = |name: &str, factor: u32| {
        format!("def {name}(box):\n    if box:\n        return box.{name} * {factor}\n    return 0\n\n\n")
    };
    let source = [function("depth", 2), function("height", 2), function("width", 3)].concat();
    let test = "--- test_box.py\nfrom box import depth, height, width\n\n\ndef test_box():\n    \
                assert [depth(None), height(None), width(None)] == [0, 0, 0]\n";
    let shop = python_shop("");
    shop.commit("feat: measure boxes", &format!("--- box.py\n{source}{test}"));
    let report = shop.report("prove");
    let mut gaps = report.list("findings").to_vec();
    gaps.retain(|found| found["kind"] == "UNIT_GAP" && found["state"] == "open" && found["priority"] == "medium");
    assert_eq!(Vec::from_iter(gaps.iter().map(|found| &found["symbol"])), ["depth", "width"], "{:#}", report.0);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn code_that_was_untested_before_is_no_new_gap() {
    let rate = "def rate(weight):\n    if weight > 900:\n        return round(weight * 5 / 1000, 2)\n    return 8\n";
    let label = "def label(name):\n    return name.upper()\n";
    let shop = python_shop(&format!("--- ship.py\n{rate}\n\n{label}"));
    let label = label.replace("upper()", "upper() + '!'");
    let by_air = "def by_air(weight):\n    return weight * 7\n";
    let test = "--- test_rates.py\nimport ship\nfrom rates import by_air, rate\n\n\ndef test_rates():\n    \
                assert rate(3) == 8\n    assert by_air(2) == 14\n    assert ship.label\n";
    shop.commit("Send by air", &format!("--- ship.py\n{label}--- rates.py\n{rate}\n\n{by_air}{test}"));
    let report = shop.report("prove");
    let gaps = report.list("findings").iter().filter(|found| found["kind"] == "UNIT_GAP" && found["state"] == "open");
    let gaps: Vec<_> = gaps.map(|found| json!([found["symbol"], found["priority"]])).collect();
    assert_eq!(gaps, [json!(["label", "low"])], "{:#}", report.0);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_line_or_two_in_a_branch_that_was_untested_before_is_a_hint() {
    let source = |limit: u32, heavy: &str, usual: u32| {
        format!(
            "--- ship.py\ndef rate(weight):\n    if weight > {limit}:\n        {heavy}\n    return weight * {usual}\n"
        )
    };
    let test = |cost: u32| {
        format!("--- test_ship.py\nfrom ship import rate\n\n\ndef test_rate():\n    assert rate(3) == {cost}\n")
    };
    let three = "tons = weight / 1000\n        fee = max(tons * 70, 90)\n        return fee + 5";
    for (limit, heavy, priority) in [
        (900, "return max(weight, 950) + 5", "low"),
        (900, three, "medium"),
        (800, "return max(weight, 950) + 5", "medium"),
    ] {
        let shop = python_shop(&format!("{}{}", source(900, "return weight * 2", 4), test(12)));
        shop.commit("feat: raise the rates", &format!("{}{}", source(limit, heavy, 5), test(15)));
        shop.report("prove").has("UNIT_GAP", &format!("line=3 priority={priority}"));
    }
    for (heavy, priority) in [("return max(weight, 950) + 5", "medium"), ("return quote(weight, 'freight')", "low")] {
        let shop = python_shop(&format!("{}{}", source(900, "return weight * 2", 4), test(12)));
        shop.commit("fix: wrong rates", &format!("{}{}", source(900, heavy, 5), test(15)));
        shop.report("prove").has("UNIT_GAP", &format!("line=3 priority={priority}"));
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_check_of_the_machine_may_have_a_name_of_the_projects_own() {
    let shop = python_shop("--- compat.py\nimport sys\n\nMODERN = sys.version_info >= (3, 8)\n");
    let source = "--- rate.py\nfrom compat import MODERN\n\n\ndef rate(weight):\n    if MODERN:\n        \
                  return weight * 5\n    else:\n        return max(weight, 9)\n";
    let test = "--- test_rate.py\nfrom rate import rate\n\n\ndef test_rate():\n    assert rate(3) == 15\n";
    shop.commit("feat: add rates", &format!("{source}{test}"));
    shop.report("prove").none("UNIT_GAP");
}

/// `tax` is tested only for free goods, before the change and after it.
fn prove_edit_of_unrun_tax(message: &str, body: &str) -> Report {
    let source = |free: &str, body: &str| {
        format!(
            "--- src/tax.js\nexport function tax(amount, rates) {{\n  if ({free}) {{\n    return 0;\n  }}\n{body}\n}}\n"
        )
    };
    let tests = |case: &str| {
        format!(
            "--- test/tax.test.js\nimport assert from 'node:assert';\nimport test from 'node:test';\n\
             import {{ tax }} from '../src/tax.js';\ntest('free', () => {{ assert.equal(tax('free'), 0); }});\n{case}"
        )
    };
    let shop = shop();
    let older = source("amount === 'free'", "  return amount * rates.usual / 100;");
    shop.commit("feat: tax", &format!("{older}{}", tests("")));
    let gift = tests("test('gift', () => { assert.equal(tax('gift'), 0); });");
    shop.commit(message, &format!("{}{gift}", source("amount === 'free' || amount === 'gift'", body)));
    shop.report("prove")
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn an_unrun_line_that_computes_what_it_did_is_a_hint_outside_a_fix() {
    let renamed = "  return amount.net * rates.home.usual / 100;";
    let recomputed = "  return amount * rates.usual / 1000;";
    for (message, body, priority) in [
        ("feat: gifts", renamed, "low"),
        ("feat: gifts", recomputed, "medium"),
        ("fix: gifts", renamed, "medium"),
        ("fix(types): gifts", recomputed, "low"),
    ] {
        prove_edit_of_unrun_tax(message, body).has("UNIT_GAP", &format!("line=5 priority={priority}"));
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn an_unrun_path_that_is_deprecated_is_a_hint() {
    for (warning, priority) in [("A rate is deprecated.", "low"), ("A rate was given.", "medium")] {
        let body = format!("  console.warn('{warning}');\n  return amount * rates / 10;");
        prove_edit_of_unrun_tax("feat: gifts", &body).has("UNIT_GAP", &format!("line=6 priority={priority}"));
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_new_objects_first_values_and_a_calls_options_are_minor_mutants() {
    let test = "--- test/box.test.js\nimport assert from 'node:assert';\nimport test from 'node:test';\n\
                import { Box } from '../src/box.js';\ntest('box', () => { assert.ok(new Box(2)); });";
    for (statement, priority) in [
        ("this.isOpen = false;", "low"),
        ("this.size = size;", "low"),
        ("this.owner = null;", "low"),
        ("this.items = [];", "low"),
        ("const label = String({ isShort: true });", "low"),
        ("this.volume = size * size;", "medium"),
    ] {
        let shop = shop();
        let source =
            format!("--- src/box.js\nexport class Box {{\n  constructor(size) {{\n    {statement}\n  }}\n}}\n");
        shop.commit("feat: boxes", &format!("{source}{test}"));
        shop.report("prove").has("WEAK_TEST", &format!("line=3 priority={priority}"));
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_value_in_a_type_gets_no_mutant() {
    let python = python_shop("");
    let source = "--- ship.py\nfrom typing import Literal\n\n\ndef ship(is_fast):\n    \
                  kept: Literal[True] = is_fast\n    return kept\n";
    let test = "--- test_ship.py\nfrom ship import ship\n\n\ndef test_ship():\n    assert ship(True)\n";
    python.commit("feat: ship", &format!("{source}{test}"));

    let typescript = Repo::with("--- package.json\n{\"type\": \"module\", \"scripts\": {\"test\": \"vitest run\"}}");
    typescript.install_node_tools("npm", &["vitest"]);
    let source = "--- ship.ts\nexport function ship(isFast: unknown) {\n  const kept = isFast as true | string;\n  return kept;\n}\n";
    let test = "--- ship.test.ts\nimport { expect, test } from 'vitest';\nimport { ship } from './ship';\n\
                test('ship', () => expect(ship(true)).toBe(true));";
    typescript.commit("feat: ship", &format!("{source}{test}"));

    for (repo, path, line) in [(python, "ship.py", "6"), (typescript, "ship.ts", "3")] {
        assert_eq!(repo.report("prove").none("WEAK_TEST").0["changed_lines"]["marks"][path][line], "proven");
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_copy_of_new_code_that_is_tested_is_a_hint() {
    let rule = "return Math.ceil(weight * rate) * 3;";
    for (second_rule, second_case, kind, priority) in [
        (rule, "", "UNIT_GAP", "low"),
        ("return Math.ceil(weight / rate) * 3;", "", "UNIT_GAP", "medium"),
        (rule, "assert.ok(fees.sea(2, 2));", "WEAK_TEST", "low"),
        ("return Math.ceil(weight / rate) * 3;", "assert.ok(fees.sea(2, 2));", "WEAK_TEST", "medium"),
    ] {
        let source = format!(
            "--- src/fee.js\nfunction sea(weight, rate) {{\n  {second_rule}\n}}\n\
             function air(weight, rate) {{\n  {rule}\n}}\nexport const fees = {{ sea, air }};\n"
        );
        // Node's runner tells which file ran a line, and not which case.
        let head = format!("{TEST_HEAD}import {{ fees }} from '../src/fee.js';\n");
        let tests = format!(
            "--- test/heavy.test.js\n{head}test('heavy', () => {{ assert.equal(fees.air(2, 3), 18); }});\n\
             --- test/fee.test.js\n{head}test('light', () => {{ assert.equal(fees.air(1, 3), 9); {second_case} }});"
        );
        let shop = shop();
        shop.commit("feat: fees", &format!("{source}{tests}"));
        shop.report("prove").has(kind, &format!("line=2 priority={priority}"));
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn an_empty_handler_around_older_code_needs_no_test() {
    let with_branch = |source: &str, body: &str| {
        source.replace("  return", &format!("  if (items.isLocked) {{\n{body}  }}\n  return"))
    };
    let statement = "    Object.freeze(items.concat([1 + items.length]));\n";
    let shop = shop();
    shop.commit("feat: lock", &with_branch(CART, statement));
    let handled = format!("    try {{\n  {statement}    }} catch (error) {{\n      // It stays open.\n    }}\n");
    shop.commit("fix: count quantity", &format!("{}{}", with_branch(FIX, &handled), cart_test(NEW_CASE)));
    shop.report("prove").has("UNIT_GAP", "priority=low");
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_fix_to_speed_or_for_a_browser_whose_tests_pass_without_it_is_a_hint() {
    for message in ["fix: optimize the total", "fix: the total in Safari"] {
        let shop = shop();
        shop.commit(message, &format!("{FIX}{}", cart_test(HOLLOW_CASE)));
        shop.report("prove").has("REGRESSION_GAP", "priority=low");
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_function_that_only_wraps_a_tested_one_is_a_hint() {
    let test = "--- test_fee.py\nfrom fee import fee\n\n\ndef test_fee():\n    assert fee(3, '') == 6\n";
    for (body, priority) in [("due = fee(weight, '')\n    return due", "low"), ("return fee(weight, '') * 3", "medium")]
    {
        let shop = python_shop("");
        let source = format!(
            "--- fee.py\ndef fee(weight, note):\n    return weight * 2\n\n\ndef plain_fee(weight):\n    {body}\n"
        );
        shop.commit("feat: fees", &format!("{source}{test}"));
        shop.report("prove").has("UNIT_GAP", &format!("symbol=plain_fee priority={priority}"));
    }
}

#[test]
fn a_wrapper_of_what_no_test_reaches_is_no_hint() {
    let source = "--- src/refund.js\nfunction compute(order) {\n  return order.paid - order.fee;\n}\n\
                  export function refund(order) {\n  return compute(order);\n}\n";
    let shop = shop();
    shop.commit("feat: refunds", &format!("{source}{}", cart_test(HOLLOW_CASE)));
    shop.report("check").has("UNIT_GAP", "symbol=refund priority=medium");
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn the_reset_of_a_private_flag_is_a_minor_mutant() {
    let test = "--- test_door.py\nfrom door import Door\n\n\ndef test_shut():\n    assert Door().shut() is None\n";
    for (statement, priority) in [("self._is_open = False", "low"), ("self.is_shut = True", "medium")] {
        let shop = python_shop("");
        shop.commit(
            "feat: doors",
            &format!("--- door.py\nclass Door:\n    def shut(self):\n        {statement}\n{test}"),
        );
        shop.report("prove").has("WEAK_TEST", &format!("line=3 priority={priority}"));
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_hint_that_is_raised_for_an_agent_no_longer_calls_itself_one() {
    let shop = shop_with_good_agent("", "");
    shop.check("fix: race condition in totals", FIX).has("REGRESSION_GAP", "priority=low");
    let report = shop.report("run post-commit");
    let evidence = report.has("REGRESSION_GAP", "priority=medium").one("REGRESSION_GAP")["evidence"].to_string();
    assert!(!evidence.contains("only a hint"), "{evidence}");
}
