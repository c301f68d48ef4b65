//! Which commands validate a project, and that none of them can hide a failure.

use crate::support::shop::*;
use crate::support::{Repo, assert_has, tools};

fn commands(repo: &Repo) -> String {
    let said = repo.tidegate("init").ok();
    said.lines().find_map(|line| line.strip_prefix("Commands:")).unwrap().trim().into()
}

#[test]
fn a_configured_key_replaces_only_the_command_of_its_name() {
    let package = "--- package.json\n{\"scripts\": {\"build\": \"a\", \"lint\": \"b\", \"test\": \"c\"}}\n";
    let listed =
        "--- AGENTS.md\n## Validation Commands\n- schema: one\n- lint: two\n- unit tests: three\n- slow tests: four\n";
    for (files, config, expected) in [
        (package, "lint = 'mine'", "npm run test, mine, npm run build"),
        (package, "e2e = 'mine'", "npm run test, npm run lint, npm run build, mine"),
        (listed, "lint = 'mine'", "one, mine, three, four"),
        (listed, "test = 'mine'", "one, two, three, four, mine"),
    ] {
        assert_eq!(commands(&Repo::with(&format!("{files}--- tidegate.toml\n[commands]\n{config}"))), expected);
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn make_just_and_tox_are_run() {
    for (files, command) in [
        ("--- Makefile\nCC := cc\n.PHONY: test\ntest:\n\ttest -e ok", "make test"),
        ("--- justfile\n# test: them\ntest *flags:\n    test -e ok", "just test"),
        (
            "--- tox.ini\n[tox]\nno_package = true\n[testenv]\nallowlist_externals = test\ncommands = test -e ok",
            "tox -e py",
        ),
    ] {
        let repo = Repo::with(files);
        repo.put_on_path(&tools().join("venv/bin"));
        repo.report("run validate").has("COMMAND_FAILED", &format!("'symbol={command}'"));
        repo.write("--- ok\nyes");
        repo.report("run validate").is("CLEAN");
    }
}

#[test]
fn a_recipe_of_known_runners_is_taken_to_test_only_their_stacks() {
    let python = format!("--- requirements.txt\npytest\n--- cart.py\n{PY_CART}--- test_cart.py\n{PY_TEST}");
    let web = "--- web/package.json\n{\"scripts\": {\"test\": \"vitest\"}}\n";
    let with_script = format!("{web}--- scripts/test\n#!/bin/sh\nset -e\nexec pytest \"$@\"\n");
    for (more, recipe, expected) in [
        ("", "test:\n\t./run-tests", "make test"),
        (&with_script, "test:\n\t./scripts/test -q", "make test, npm run test"),
        (&with_script, "test:\n\tbash -e scripts/test", "make test, npm run test"),
        (web, "test:\n\tdocker compose run api pytest", "make test, npm run test"),
        (web, "test:\n\tpodman run shop sh -c 'pytest -q && vitest run'", "make test"),
        (&with_script, "test:\n\tdocker compose exec api scripts/test", "make test, npm run test"),
        (web, "test:\n\tdocker compose up -d db\n\tsleep 2\n\tpytest", "make test, npm run test"),
        (web, "test:\n\tdocker compose -f compose.test.yml up -d db\n\tpytest", "make test, npm run test"),
        (web, "test:\n\tdocker compose run api pytest && docker compose run web ./run-tests", "make test"),
        (web, "test:\n\tpytest\n\t$(MAKE) -C web", "make test"),
        (web, "test:\n\t$(MAKE) test-api\ntest-api:\n\tpytest", "make test, npm run test"),
        (web, "test:\n\tpytest\n\tdocker compose run web-tests", "make test"),
        (web, "test: build unit\nunit:\n\tmkdir -p out\n\tpytest -q", "make test, npm run test"),
        (web, "test: tools\n\tpytest -q\ntools:\n\tnpm install -g jest", "make test, npm run test"),
        (web, "test: ## the unit tests\n\tvitest run\nunit:\n\tpytest -q", "make test, python3 -m pytest"),
    ] {
        assert_eq!(commands(&Repo::with(&format!("{python}{more}--- Makefile\n{recipe}"))), expected);
    }
}

#[test]
fn a_backend_beside_a_frontend_is_tested_too_and_a_linter_rewrites_nothing() {
    let backend = format!(
        "--- backend/requirements.txt\npytest\n--- backend/cart.py\n{PY_CART}--- backend/test_cart.py\n{PY_TEST}"
    );
    let manifest = "{\"scripts\": {\"test\": \"vitest\", \"lint\": \"eslint . --fix && prettier --write .\"}}";
    for (place, expected) in [("", "npm run test, python3 -m pytest"), ("frontend/", "python3 -m pytest, npm run test")]
    {
        let repo = Repo::with(&format!("{backend}--- {place}package.json\n{manifest}"));
        assert_eq!(commands(&repo), format!("{expected}, eslint . && prettier . --check"));
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn neither_a_cd_nor_a_pipe_hides_a_failure() {
    for list in ["```sh\ncd api\nnpm test\n```", "- test: `cd api && npm test 2>&1 | tail -20`"] {
        let shop = shop();
        shop.write(&format!("--- AGENTS.md\n## Validation Commands\n{list}\n--- api/package.json\n{{\"scripts\": {{\"test\": \"test -e ok\"}}}}"));
        shop.report("run validate").is("NEEDS_ATTENTION");
        shop.write("--- api/ok\nyes");
        shop.report("run validate").is("CLEAN");
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn code_that_no_test_ran_for_is_merged_and_pushed_only_when_asked() {
    let repo = Repo::with("--- notes.txt\nx");
    let origin = repo.start_topic();
    repo.commit("feat: sums", "--- src/sum.zig\nfn sum( {");
    let report = repo.report("push");
    report.is("INCOMPLETE").ended("test", "unchecked", "--skip test").ended("push", "skipped", "could not check");
    assert_eq!(origin.git("branch --list topic"), "");
    repo.report("push --skip test").is("CLEAN");

    let repo = Repo::with("--- package.json\n{\"scripts\": {\"test\": \"node --test\"}}");
    repo.agent(&repo.writes("implement", CART), "");
    let report = repo.report("task x --validate --commit");
    assert_has(&repo.delivered(report.is("INCOMPLETE"), "src/cart.js"), &["total"]);
    assert!(!repo.has("src/cart.js"));
}

#[test]
fn a_pass_does_not_outlive_the_tool_or_the_local_files_that_it_rested_on() {
    for change in ["echo 'exit 1' >>../bin/runner", "echo BAD=1 >.env"] {
        let shop = shop();
        shop.put_on_path(shop.script("../bin/runner", "! grep -s BAD .env || exit 1").parent().unwrap());
        shop.commit(
            "chore: configure",
            "--- .gitignore\n.env\n--- tidegate.toml\n[commands]\ntest = 'runner'\nlint = 'sh $HOME/lint'",
        );
        shop.start_topic();
        shop.commit("docs: more", "--- more.md\n# More");
        shop.write_at("../lint", "exit 127");
        shop.report("push").is("ERROR").ended("test", "passed", "");
        shop.call("sh", &["-c", &format!("{change}; echo true >../lint")]).ok();
        shop.report("resume").ended("test", "failed", "runner");
        shop.report("push").ended("test", "failed", "runner");
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_test_command_that_passes_with_every_test_left_out_is_unchecked() {
    let shop = python_shop("");
    assert_eq!(shop.report("run validate").is("CLEAN").0["tests"]["passed"], 1);
    shop.write("--- conftest.py\nimport pytest\n\n\ndef pytest_runtest_setup():\n    pytest.skip()");
    shop.report("run validate").is("INCOMPLETE").ended("validate", "unchecked", "test_cart.py");
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_failing_test_is_found_in_a_recipe_with_defaults_an_included_file_or_another_stack() {
    for files in [
        "--- justfile\ntest *args=\"\":\n  false\nbuild:\n  true",
        "--- Makefile\ninclude mk/*.mk\nbuild:\n\ttrue\n--- mk/test.mk\ntest:\n\tfalse",
        "--- Makefile\ntest:\n\tpytest -q\n--- web/package.json\n{\"scripts\": {\"test\": \"false\"}}",
    ] {
        python_shop(files).report("run validate").is("NEEDS_ATTENTION").has("COMMAND_FAILED", "state=open");
    }
}
