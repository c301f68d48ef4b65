//! A language that a component brings: the Ruby example, with the real minitest, RSpec and RuboCop.

use crate::checkers::finds_in;
use crate::evidence::holds_new_code_to_its_tests;
use crate::runners::proves_only_a_telling_test;
use crate::support::shop::{FIX, shop};
use crate::support::{Repo, assert_has, test_step};

const CART: &str = "--- lib/cart.rb\nmodule Cart\n  def self.total(price, count)\n    price + count\n  end\nend\n";
const MINITEST: &str = "--- test/money_test.rb
require 'minitest/autorun'
require 'cart'

class MoneyTest < Minitest::Test
  def test_sums
    assert_equal 4, Cart.total(2, 2)
  end
//MORE
end
";

fn add_ruby(repo: Repo, flags: &str) -> Repo {
    repo.write_at("../ruby.wasm", test_step("ruby"));
    repo.tidegate(&format!("plugin add ../ruby.wasm {flags}")).ok();
    repo.git("add .tidegate");
    repo.git("commit --quiet -m 'chore: add Ruby'");
    repo
}

fn ruby_project() -> Repo {
    add_ruby(Repo::with("--- README.md\n# Shop"), "--grant")
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_written_minitest_is_proven() {
    let case = "\n  def test_counts\n    assert_equal DUE, Cart.total(2, COUNT)\n  end";
    proves_only_a_telling_test(ruby_project, CART, MINITEST, case);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn rspec_shows_which_lines_run_and_which_mutants_live() {
    let source = "--- lib/ship.rb\nmodule Ship\n  def self.cost(weight, express)\n    if express\n      return weight * 5\n    end\n\
                  \x20   weight > 10 ? 20 : 8\n  end\nend\n";
    let tests = "--- spec/ship_spec.rb\nrequire 'ship'\nRSpec.describe Ship do\n  it 'ships' do\nCHECKS  end\nend";
    holds_new_code_to_its_tests(
        ruby_project,
        source,
        tests,
        "    expect(Ship.cost(CALL)).to eq(DUE)\n",
        ["true", "false"],
    );
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn its_checker_runs_in_the_stop_hook() {
    let repo = ruby_project();
    let config = "AllCops:\n  DisabledByDefault: true\nLint/Debugger:\n  Enabled: true";
    repo.commit("feat: start", &format!("--- .rubocop.yml\n{config}\n--- lib/a.rb\nputs 1"));
    finds_in(&repo, "languages", "lib/a.rb", "binding.irb", "Lint/Debugger");
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn without_a_grant_it_reads_and_its_tests_are_unchecked() {
    let repo = add_ruby(Repo::with(&format!("{CART}{}", MINITEST.replace("//MORE", ""))), "");
    let report = repo.check("fix: multiply", &CART.replace('+', "*"));
    report.has("REGRESSION_GAP", "symbol=Cart.total suggested_path=test/money_test.rb");
    let report = repo.report("prove");
    assert!(report.status() != "CLEAN" && report.0["tests"].is_null(), "{:#}", report.0);
    assert_has(&report.0["steps"].to_string(), &["unchecked"]);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn it_is_not_loaded_where_it_has_no_files_and_must_be_what_was_pinned() {
    let repo = add_ruby(shop(), "--grant");
    // This is no component, so loading it would fail.
    let pin = repo.read(".tidegate/plugins/ruby.toml");
    repo.write_at(".tidegate/plugins/ruby.wasm", "");
    repo.tidegate("check").refused(&["has changed since it was pinned"]);
    let digest = pin.lines().find_map(|line| line.strip_prefix("sha256 = ")).unwrap();
    let of_nothing = "\"e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855\"";
    repo.write_at(".tidegate/plugins/ruby.toml", pin.replace(digest, of_nothing));
    repo.check("fix: count quantity", FIX).one("REGRESSION_GAP");
    repo.commit("feat: total", CART);
    assert_eq!(repo.tidegate("check").code, 2);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn many_files_are_outlined_side_by_side() {
    let files: String = (0..20).map(|number| CART.replace("cart.rb", &format!("cart{number}.rb"))).collect();
    let repo = ruby_project();
    repo.check("feat: start", CART);
    assert_eq!(repo.check("feat: carts", &files).symbols("class").len(), 20);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_constant_is_stale_only_if_it_is_the_one_that_went() {
    let class = |module: &str, name: &str| format!("module {module}\n  class {name}\n  end\nend\n");
    let uses = "--- test/uses_test.rb\nrequire 'shop/note'\nclass UsesTest < Minitest::Test\n  def test_all\n    \
                assert File.new(Query::Params.new, Shop::Note.new)\n  end\nend\n";
    let repo = ruby_project();
    let [file, params, note] = ["File", "Params", "Note"].map(|name| class("Shop", name));
    repo.commit(
        "feat: start",
        &format!("--- lib/shop/file.rb\n{file}--- lib/shop/params.rb\n{params}--- lib/shop/note.rb\n{note}{uses}"),
    );
    repo.check("refactor: drop two classes", "--- lib/shop/file.rb\n--- lib/shop/params.rb\n").none("STALE_TEST");
    let moved = format!("--- lib/shop/note.rb\nrequire_relative 'all'\n--- lib/shop/all.rb\n{note}");
    repo.check("refactor: gather the classes", &moved).none("STALE_TEST");
    repo.check("refactor: drop notes", "--- lib/shop/note.rb\n--- lib/shop/all.rb\n").has("STALE_TEST", "state=open");
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_module_that_loses_its_last_method_is_still_there() {
    let repo = ruby_project();
    repo.commit("feat: start", &format!("{CART}{}", MINITEST.replace("//MORE", "")));
    let moved = CART.replace("lib/cart.rb", "lib/cart/sums.rb");
    let rest = "--- lib/cart.rb\nrequire 'cart/sums'\nmodule Cart\n  autoload :Tax, 'cart/tax'\nend\n";
    repo.check("refactor: split", &format!("{moved}{rest}")).none("STALE_TEST");
}
