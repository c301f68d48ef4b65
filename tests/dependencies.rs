//! A private copy behaves like the user's checkout, however that was set up.

use crate::support::shop::*;
use crate::support::{Repo, npm_bin, review, tools};

const CORE: &str = "--- packages/core/index.js\nexports.one = () => 1;\n";

/// The checkout is mended before the run, so only a copy that loads its own code can see the breakage.
#[track_caller]
fn sees_what_the_commit_broke(repo: &Repo, good: &str, bad: &str) {
    repo.commit("refactor: break", bad);
    repo.write(good);
    repo.report("run post-commit").has("BROKEN_TEST", "state=open");
    repo.git("commit --quiet --all --message 'refactor: mend'");
    repo.report("run post-commit").ended("PC04", "passed", "").none("BROKEN_TEST");
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn each_package_managers_workspace_is_borrowed_or_installed() {
    for (install, version, settings) in [
        ("npm install --no-audit", "*", "--- .npmrc\n#"),
        ("pnpm install", "workspace:*", "--- pnpm-workspace.yaml\npackages: ['packages/*']"),
        ("yarn install", "workspace:*", "--- .yarnrc.yml\nnodeLinker: node-modules\nenableTelemetry: false"),
        ("yarn install", "workspace:*", "--- .yarnrc.yml\nenableTelemetry: false"),
        ("bun install", "workspace:*", "--- bunfig.toml\ntelemetry = false"),
    ] {
        for is_installed in [true, false] {
            let manifest = serde_json::json!({
                "name": "root", "private": true, "workspaces": ["packages/*"], "dependencies": {"core": version},
                "scripts": {"test": "node -e 0 && node --test && echo done"},
            });
            let repo = Repo::with(&format!(
                "--- package.json\n{manifest}\n{settings}\n--- .gitignore\nnode_modules\n.yarn\n.pnp.*\n{CORE}\
                 --- packages/core/package.json\n{{\"name\": \"core\", \"version\": \"1.0.0\"}}\n\
                 --- test/app.test.js\nconst {{ one }} = require('core');\nrequire('node:test')('one', () => require('assert').equal(one(), 1));"
            ));
            repo.put_on_path(&npm_bin()).call("sh", &["-c", install]).ok();
            repo.git("add --all");
            repo.git("commit --quiet --message lock");
            if !is_installed {
                repo.git("clean -qfdx");
            }
            sees_what_the_commit_broke(&repo, CORE, &CORE.replace("1;", "2;"));
        }
    }
}

/// Its code needs `six`, and its tests pytest. Neither is on `PATH`, and there is no registry.
fn python_project(folder: &str, settings: &str) -> Repo {
    let repo =
        Repo::with(&format!("--- {folder}cart.py\nimport six\n{PY_CART}--- tests/test_cart.py\n{PY_TEST}{settings}"));
    let wheels = tools().join("venv/wheels");
    repo.set_env("PIP_NO_INDEX", "1").set_env("PIP_FIND_LINKS", wheels.to_str().unwrap());
    repo.set_env("UV_NO_INDEX", "1").set_env("UV_FIND_LINKS", wheels.to_str().unwrap()).set_env("UV_OFFLINE", "1");
    for program in ["uv", "poetry", "pdm"] {
        repo.script(&format!("../bin/{program}"), &format!("exec {}/venv/bin/{program} \"$@\"", tools().display()));
    }
    repo.put_on_path(&repo.home.join("bin"));
    repo
}

#[track_caller]
fn sees_what_the_commit_broke_in(repo: &Repo, folder: &str) {
    let file = |code: &str| format!("--- {folder}cart.py\nimport six\n{code}");
    sees_what_the_commit_broke(repo, &file(PY_CART), &file(PY_BROKEN));
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_virtual_environment_that_is_not_activated_leads_to_the_copys_code() {
    for (environment, folder) in [(".venv", "src/"), ("venv", "lib/"), ("env", "python/")] {
        let repo = python_project(folder, "--- setup.cfg\n[metadata]");
        let install = format!(
            "python3 -m venv {environment} && {environment}/bin/pip install -q pytest six && cd {environment}/lib/*/site-packages && echo $0/{folder} >cart.pth"
        );
        repo.call("sh", &["-c", &install, repo.root.to_str().unwrap()]).ok();
        sees_what_the_commit_broke_in(&repo, folder);
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn what_a_python_project_states_is_installed_if_the_checkout_lacks_it() {
    let project = "--- pyproject.toml\n[project]\nname = 'shop'\nversion = '1'\nrequires-python = '>=3.11'\ndependencies = ['six']\n";
    for (settings, lock) in [
        ("--- requirements.txt\nsix\n--- requirements-dev.txt\npytest".into(), "true"),
        ("--- tox.ini\n[testenv]\ndeps =\n    six\n    pytest\ncommands = pytest".into(), "true"),
        (format!("{project}[project.optional-dependencies]\ntest = ['pytest']"), "true"),
        (
            format!(
                "{project}[project.optional-dependencies]\nchecks = ['pytest']\n[tool.uv]\nenvironments = [\"os_name == 'posix' and sys_platform != 'win32'\"]"
            ),
            "uv lock && git add uv.lock",
        ),
        (
            format!(
                "{project}[dependency-groups]\nqa = ['pytest']\n[tool.uv]\nenvironments = [\"os_name == 'posix' and sys_platform != 'win32'\"]"
            ),
            "uv sync && git add uv.lock",
        ),
    ] {
        let repo = python_project("", &settings);
        repo.call("sh", &["-c", &format!("{lock} && git commit --quiet --allow-empty --message lock")]).ok();
        sees_what_the_commit_broke_in(&repo, "");
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn poetrys_environment_outside_the_project_and_its_optional_group() {
    for is_installed in [true, false] {
        let wheels = std::fs::read_dir(tools().join("venv/wheels")).unwrap().map(|entry| entry.unwrap().path());
        let line = |wheel: std::path::PathBuf| {
            let file = wheel.file_name().unwrap().to_str().unwrap();
            format!("{} = {{ path = 'wheels/{file}' }}\n", file.split('-').next().unwrap())
        };
        let settings = format!(
            "--- pyproject.toml\n[tool.poetry]\npackage-mode = false\n[tool.poetry.dependencies]\npython = '>=3.11'\n\
             [tool.poetry.group.test]\noptional = true\n[tool.poetry.group.test.dependencies]\n{}",
            wheels.map(line).collect::<String>()
        );
        let repo = python_project("", &settings);
        let install = if is_installed { "poetry install --with test" } else { "true" };
        let line = format!(
            "cp -r $PIP_FIND_LINKS wheels && poetry lock && rm -rf ~/.cache/pypoetry/virtualenvs && {install} && git add -A && git commit -qm lock"
        );
        repo.set_env("POETRY_KEYRING_ENABLED", "false").call("sh", &["-c", &line]).ok();
        sees_what_the_commit_broke_in(&repo, "");
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn pdms_groups_are_borrowed_or_installed() {
    let project = "--- .gitignore\n.pdm-python\n--- pyproject.toml\n\
                   [project]\nname = 'shop'\nversion = '1'\nrequires-python = '>=3.11'\ndependencies = ['six']\n\
                   [tool.pdm]\ndistribution = false\n\
                   [[tool.pdm.source]]\nname = 'pypi'\ntype = 'find_links'\nurl = 'file:///${PROJECT_ROOT}/wheels'\n";
    for (table, install) in
        [("dependency-groups", "pdm install"), ("tool.pdm.dev-dependencies", "rm -rf .venv .pdm-python")]
    {
        let repo = python_project("", &format!("{project}[{table}]\ntest = ['pytest']"));
        let line =
            format!("cp -r $PIP_FIND_LINKS wheels && pdm lock && {install} && git add -A && git commit -qm lock");
        repo.set_env("PDM_CHECK_UPDATE", "false").call("sh", &["-c", &line]).ok();
        sees_what_the_commit_broke_in(&repo, "");
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn ignored_files_that_tests_need_can_be_named_and_a_version_file_need_not_be() {
    let shop = python_shop(&format!(
        "--- .gitignore\nlocal_settings.py\n_version.py\n--- cart.py\nimport _version, local_settings\n{PY_CART}"
    ));
    shop.write("--- local_settings.py\nDEBUG = True\n--- _version.py\nVERSION = 1");
    let breakage = format!("--- cart.py\nimport _version, local_settings\n{PY_BROKEN}");
    shop.gate("refactor: tidy", &breakage).ended("PC04", "unchecked", "env.copy");
    shop.write("--- tidegate.toml\n[env]\ncopy = ['./local_settings.py']");
    shop.report("run post-commit").has("BROKEN_TEST", "state=open");
    shop.write("--- tidegate.toml\n[env]\ncopy = ['../outside']");
    shop.tidegate("run post-commit").refused(&["tidegate.toml", "not a plain path"]);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn generated_code_is_made_from_each_trees_sources_and_never_in_the_checkout() {
    for (script, output) in [("postinstall", "node_modules/client"), ("build", "dist"), ("prepare", "gen")] {
        let manifest = serde_json::json!({"scripts": {"test": "node --test", script: format!("mkdir -p {output} && cp schema.txt {output}/index.js")}});
        let repo = Repo::with(&format!(
            "--- package.json\n{manifest}\n--- .gitignore\nnode_modules\ndist\ngen\n--- schema.txt\nexports.rate = 1;\n\
             --- test/rate.test.js\nconst {{ rate }} = require('../{output}');\nrequire('node:test')('rate', () => require('assert').equal(rate, 1));"
        ));
        repo.call("npm", &["run", script]).ok();
        sees_what_the_commit_broke(&repo, "--- schema.txt\nexports.rate = 1;", "--- schema.txt\nexports.rate = 2;");
        repo.gate("refactor: again", "--- schema.txt\nexports.rate = 3;").has("BROKEN_TEST", "state=open");
        assert_eq!(repo.read(&format!("{output}/index.js")), "exports.rate = 1;\n");
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn tests_that_exist_only_once_built_are_run_by_each_gate() {
    let manifest = r#"{"type": "module", "scripts": {"test": "node --test", "build": "mkdir -p dist && cp src/cart.js dist && cp src/spec.txt dist/cart.test.js"}}"#;
    let files = format!(
        "--- package.json\n{manifest}\n--- .gitignore\ndist\n{CART}--- src/spec.txt\n{}{OLD_CASE}",
        TEST_HEAD.replace("../src", ".")
    );
    let shop = Repo::with(&files);
    shop.agent(&(review("") + &shop.writes("implement", BREAKAGE)), "");
    shop.report("task x --validate --max-iterations 1").is("NEEDS_ATTENTION").has("BROKEN_TEST", "state=open");
    shop.start_topic();
    shop.gate("refactor: tidy", BREAKAGE).has("BROKEN_TEST", "state=open");
    shop.report("push --no-agent").has("BROKEN_TEST", "state=open").ended("push", "skipped", "");
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn the_copy_is_under_no_dot_folder_wherever_the_cache_is() {
    let shop = shop();
    shop.unconfined();
    shop.commit(
        "test: place",
        &cart_test("import fs from 'node:fs';\nfs.writeFileSync(process.env.HOME + '/place', process.cwd());"),
    );
    shop.call("env", &["-u", "TIDEGATE_COPIES", crate::support::BINARY, "run", "post-commit"]).ok();
    let place = std::path::PathBuf::from(shop.read("../place"));
    assert!(place.starts_with("/var/tmp") && !place.to_str().unwrap().contains("/."), "{place:?}");
    std::fs::remove_dir_all(place.parent().unwrap()).unwrap();
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_package_that_the_checkout_has_yet_to_install_is_installed_in_the_copy() {
    let repo = Repo::with(&format!(
        "--- package.json\n{{\"dependencies\": {{\"core\": \"file:packages/core\"}}, \"scripts\": {{\"test\": \"node --test\"}}}}\n\
         --- .gitignore\nnode_modules\n{CORE}--- packages/core/package.json\n{{\"name\": \"core\", \"version\": \"1.0.0\"}}\n\
         --- test/app.test.js\nconst {{ one }} = require('core');\nrequire('node:test')('one', () => require('assert').equal(one(), 1));"
    ));
    repo.write("--- node_modules/other/index.js\n//");
    sees_what_the_commit_broke(&repo, CORE, &CORE.replace("1;", "2;"));
    assert!(!repo.has("node_modules/core"));
}
