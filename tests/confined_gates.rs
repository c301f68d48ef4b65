//! The proof, installs and agents under confinement, with decoys to harm.

use crate::support::http::{Server, json};
use crate::support::shop::*;
use crate::support::{Repo, Report, assert_has, npm_bin, review, tools};

const METHODS: [&str; 2] = ["namespaces", "landlock"];
const HEAD: &str =
    "import assert from 'node:assert/strict';\nimport test from 'node:test';\nimport fs from 'node:fs';\n";

fn shop_under(method: &str) -> Repo {
    let shop = shop();
    shop.set_env("TIDEGATE_SANDBOX", method);
    shop
}

/// The case that proves the fix, with these lines first.
fn quantity_test_that_first(lines: &str) -> String {
    let case = NEW_CASE.replace("() => {", &format!("async () => {{\n  {lines}"));
    cart_test(&format!("import fs from 'node:fs';{case}"))
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_test_that_is_cut_off_from_the_network_is_unchecked_and_no_older_failure() {
    for method in METHODS {
        let shop = shop_under(method);
        let case = "import dns from 'node:dns/promises';\ntest('rates', () => dns.lookup('rates.invalid'));";
        shop.commit("test: ask for the rates", &cart_test(case));
        let report = shop.gate("refactor: tidy", &format!("{CART}const unused = 1;\n"));
        assert_has(&report.is("INCOMPLETE").0.to_string(), &["not allowed to use the network", "commands.test"]);
    }
}

/// The commit leaves alone a case that fails after these lines, with words that tell nothing of them.
fn gate_with_older_failure(method: &str, lines: &str) -> Report {
    let shop = shop_under(method);
    if method == "bubblewrap" {
        std::fs::create_dir_all(shop.home.join("bin")).unwrap();
        std::fs::copy(tools().join("bubblewrap/usr/bin/bwrap"), shop.home.join("bin/bwrap")).unwrap();
        shop.set_env("PATH", format!("{}/bin:{}", shop.home.display(), std::env::var("PATH").unwrap()));
    }
    shop.write("--- ../.aws/config\ndecoy\n--- ../.npmrc\n_authToken=decoy\n--- ../.bashrc\ntrue\n--- ../data/a\nx");
    let imports = "import dns from 'node:dns/promises';\nimport fs from 'node:fs';\nimport http from 'node:http';";
    let case =
        format!("test('rates', async () => {{\n  try {{ {lines} }} catch {{}}\n  assert.fail('no rates');\n}});");
    shop.commit("test: ask for the rates", &cart_test(&format!("{imports}\n{case}")));
    shop.gate("refactor: tidy", &format!("{CART}const unused = 1;\n"))
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_test_that_is_cut_off_is_unchecked_whatever_it_prints() {
    let server = Server::start(|_| json(200, "{}"));
    let allowed_port = format!("ports = [{}]", server.url.rsplit(':').next().unwrap());
    for method in ["namespaces", "bubblewrap", "landlock"] {
        for (lines, hint) in [
            ("await dns.resolveSrv('rates.invalid');".into(), "network = true"),
            ("await dns.lookup('rates.invalid');".into(), "network = true"),
            (format!("await fetch('{}');", server.url), allowed_port.as_str()),
        ] {
            gate_with_older_failure(method, &lines).is("INCOMPLETE").ended("PC04", "unchecked", hint);
        }
    }
    assert_eq!(server.seen().len(), 0);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn so_is_one_that_is_kept_from_a_socket_of_the_host() {
    let folder = tempfile::tempdir().unwrap();
    let socket = folder.path().canonicalize().unwrap().join("database.sock");
    let _server = std::os::unix::net::UnixListener::bind(&socket).unwrap();
    let lines = format!(
        "const net = await import('node:net');\n\
         await new Promise((done, fail) => net.connect({socket:?}, done).on('error', fail).unref());"
    );
    for method in ["namespaces", "bubblewrap", "landlock"] {
        let hint = format!("write = [{socket:?}]");
        gate_with_older_failure(method, &lines).is("INCOMPLETE").ended("PC04", "unchecked", &hint);
    }
    for method in METHODS {
        let shop = shop_under(method);
        shop.personal_config(&format!("[sandbox]\nwrite = [{socket:?}]"));
        shop.commit("test: connect", &cart_test(&format!("test('connects', async () => {{ {lines} }});")));
        assert_eq!(
            shop.gate("refactor: tidy", &format!("{CART}const unused = 1;\n")).is("CLEAN").0["tests"]["passed"],
            2
        );
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn so_is_one_that_is_kept_from_a_file() {
    for method in ["namespaces", "bubblewrap", "landlock", "landlock:1"] {
        for (lines, hint) in [
            ("fs.existsSync(process.env.HOME + '/.aws/config');", "/.aws/config\"]"),
            ("process.chdir(process.env.HOME); fs.readFileSync('.aws/config');", "/.aws/config\"]"),
            ("fs.writeFileSync(process.env.HOME + '/data/b', 'x');", "/data\"]"),
            ("fs.mkdirSync(process.env.HOME + '/data/cache_report');", "/data\"]"),
            ("fs.unlinkSync(process.env.HOME + '/data/a');", "/data/a\"]"),
            ("fs.readdirSync(process.env.HOME + '/.aws');", "/.aws\"]"),
            ("fs.writeFileSync(process.env.HOME + '/.ratesrc', 'x');", "/.ratesrc\"]` under [sandbox], or set"),
        ] {
            gate_with_older_failure(method, lines).is("INCOMPLETE").ended("PC04", "unchecked", hint);
        }
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn so_is_one_that_has_the_network_and_is_kept_from_another_programs_cache() {
    for method in METHODS {
        let shop = shop_under(method);
        shop.personal_config("[sandbox]\nnetwork = true").write_at("../.cache/rates/today", "1");
        let case = "import fs from 'node:fs';\ntest('rates', () => {\n  \
                    try { fs.readFileSync(process.env.HOME + '/.cache/rates/today'); } catch { assert.fail('none'); }\n});";
        shop.commit("test: read the rates", &cart_test(case));
        let report = shop.gate("refactor: tidy", &format!("{CART}const unused = 1;\n"));
        report.is("INCOMPLETE").ended("PC04", "unchecked", "/.cache/rates/today\"]");
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_failing_test_that_is_refused_only_what_tools_try_unasked_is_an_older_failure() {
    let lines = "for (const name of ['.npmrc', '.bashrc', '.aws/absent']) fs.existsSync(process.env.HOME + '/' + name);\n\
                 for (const name of ['data/__pycache__', '.local', '.cache/a']) fs.mkdir(process.env.HOME + '/' + name, () => {});";
    for method in METHODS {
        assert_eq!(gate_with_older_failure(method, lines).is("CLEAN").0["tests"]["failed"], 1);
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_failing_test_that_reads_back_its_own_temporary_file_is_an_older_failure() {
    let left_by_hand = tempfile::NamedTempFile::new_in("/tmp").unwrap();
    let path = left_by_hand.path().display();
    let lines = format!("fs.writeFileSync('{path}', 'x'); fs.readFileSync('{path}');");
    assert_eq!(gate_with_older_failure("namespaces", &lines).is("CLEAN").0["tests"]["failed"], 1);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_failing_test_that_reaches_only_its_own_server_is_an_older_failure() {
    let lines = "const own = http.createServer((_, response) => response.end()).listen(0).unref();\n\
                 await fetch(`http://localhost:${own.address().port}`); own.closeAllConnections();";
    for method in METHODS {
        assert_eq!(gate_with_older_failure(method, lines).is("CLEAN").0["tests"]["failed"], 1);
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_reverted_guard_wipes_no_folder() {
    for method in METHODS {
        let shop = shop_under(method);
        shop.write_at("../profiles/work.json", "mine");
        let source = |guard: &str| {
            let removal = "fs.rmSync(process.env.HOME + '/profiles/' + name, { recursive: true });";
            format!(
                "--- src/profiles.js\nimport fs from 'node:fs';\nexport function remove(name) {{\n{guard}  {removal}\n}}"
            )
        };
        shop.commit("feat: profiles", &source(""));
        let test = "import { remove } from '../src/profiles.js';\ntest('empty', () => {\n  assert.throws(() => remove(''), /no name/);\n});";
        shop.confined_agent(&shop.writes("tests", &format!("--- test/profiles.test.js\n{HEAD}{test}")), "");
        let report =
            shop.gate("fix: refuse an empty name", &source("  if (name === '') throw new Error('no name');\n"));
        report.is("CLEAN").delivers(&["test/profiles.test.js"]);
        assert_eq!(shop.read("../profiles/work.json"), "mine");
        assert!(!report.0["sandbox_notes"].to_string().contains("profiles"));
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_mutant_sends_no_request_even_where_the_network_cannot_be_cut() {
    for method in ["namespaces", "landlock:3"] {
        let shop = shop_under(method);
        let server = Server::start(|_| json(200, "{}"));
        shop.write_at(".env", format!("PAY_URL={}", server.url));
        let test = "import { refund } from '../src/refund.js';\ntest('dry', async () => {\n  assert.equal(await refund(true), 'would');\n});";
        shop.confined_agent(&shop.writes("tests", &format!("--- test/refund.test.js\n{HEAD}{test}")), "");
        let source = "--- src/refund.js\nimport fs from 'node:fs';\nexport async function refund(dryRun) {\n  if (dryRun) return 'would';\n  \
                      await fetch(fs.readFileSync('.env', 'utf8').split('=')[1], { method: 'POST' });\n  return 'done';\n}";
        shop.gate("feat: refunds", source).delivers(&["test/refund.test.js"]);
        assert_eq!(server.seen().len(), 0);
    }
}

#[test]
fn a_test_that_only_needs_the_env_file_is_not_proven_by_its_absence() {
    let shop = shop_under("landlock");
    shop.write_at(".env", "MODE=test");
    let case = "import fs from 'node:fs';\ntest('hollow', () => {\n  fs.readFileSync('.env');\n  assert.equal(total([]), 0);\n});";
    shop.confined_agent(&shop.writes("tests", &cart_test(case)), "");
    shop.gate("fix: count quantity", FIX).has("REGRESSION_GAP", "state=open").delivers(&[]);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_test_has_temporary_files_subprocesses_a_server_of_its_own_and_chromium() {
    let lines = r#"fs.writeFileSync((await import('node:os')).tmpdir() + '/cart.txt', 'x');
  const own = (await import('node:http')).createServer((_, response) => response.end('<p>served</p>')).listen(PORT, '127.0.0.1');
  const run = (await import('node:util')).promisify((await import('node:child_process')).execFile);
  const flags = '--headless --no-sandbox --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync --dump-dom';
  const shown = await run('chromium', [...flags.split(' '), 'http://127.0.0.1:PORT']).finally(() => own.close());
  assert.match(shown.stdout, /served/);"#;
    for (method, port) in METHODS.into_iter().zip(["28471", "28472"]) {
        let shop = shop_under(method);
        shop.commit("fix: count quantity", &format!("{FIX}{}", quantity_test_that_first(&lines.replace("PORT", port))));
        assert_eq!(shop.report("run post-commit").is("CLEAN").0["tests"]["passed"], 2);
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_test_that_confinement_stops_is_unchecked_and_no_older_failure() {
    for method in METHODS {
        let server = Server::start(|_| json(200, "{}"));
        let port = server.url.rsplit(':').next().unwrap();
        let connect = format!(
            "await new Promise((done, fail) => net.connect({port}, '127.0.0.1').on('connect', function () {{ this.destroy(); done(); }}).on('error', fail));"
        );
        let shop = shop_under(method);
        let test = format!("import net from 'node:net';\ntest('db', async () => {{\n  total([]);\n  {connect}\n}});");
        shop.commit("test: db", &cart_test(&test));
        let report = shop.gate("refactor: tidy", &CART.replace("sum", "due"));
        report.is("INCOMPLETE").ended("PC04", "unchecked", &format!("ports = [{port}]"));
        shop.personal_config(&format!("[sandbox]\nports = [{port}]")).report("run post-commit").is("CLEAN");
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_test_that_lacks_a_hidden_file_or_a_withheld_variable_is_unchecked() {
    for (needs, line) in [
        ("fs.readFileSync(process.env.HOME + '/.aws/config');", "read = ["),
        ("assert.ok(process.env.DATABASE_URL);", "env = [\"DATABASE_URL\"]"),
    ] {
        let shop = shop_under("namespaces");
        shop.set_env("DATABASE_URL", "sqlite:///test.db").write_at("../.aws/config", "[default]");
        shop.commit(
            "test: more",
            &cart_test(&format!("import fs from 'node:fs';\ntest('more', () => {{\n  {needs}\n}});")),
        );
        shop.gate("refactor: tidy", &CART.replace("sum", "due")).is("INCOMPLETE").ended("PC04", "unchecked", line);
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn package_managers_and_git_start_though_their_settings_hold_a_login() {
    for method in METHODS {
        let shop = shop_under(method);
        shop.put_on_path(&npm_bin()).put_on_path(&tools().join("venv/bin")).write(
            "--- ../.npmrc\n//registry.invalid/:_authToken=decoy\n--- ../.yarnrc\nlastUpdateCheck 1\n\
             --- ../.config/pdm/config.toml\n[pypi]\npassword = 'decoy'\n--- ../.config/uv/uv.toml\nindex-url = 'https://a:decoy@pypi.invalid'",
        );
        shop.git("config --global commit.gpgSign true");
        let line = "npm test && yarn --version && pnpm test && pdm config python.use_venv && uv cache dir && git commit --allow-empty -m x";
        shop.pipeline("mine", &format!("on = 'commit'\n[[step]]\nid = 'a'\nrun = '{line}'"));
        shop.report("run mine").is("CLEAN");
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn with_no_method_the_users_tests_run_and_no_made_up_code_does() {
    // This is no Mac, so the probe fails.
    let shop = shop_under("seatbelt");
    shop.confined_agent(&shop.writes("tests", &cart_test(NEW_CASE)), "");
    let report = shop.gate("fix: count quantity", FIX);
    report.ended("PC04", "unchecked", "TIDEGATE_SANDBOX=off").has("REGRESSION_GAP", "state=open").delivers(&[]);
    assert_eq!(
        (report.text("sandbox"), &report.0["tests"]["passed"], &report.0["agent_calls"]),
        ("none", &1.into(), &0.into())
    );
    assert_has(&shop.tidegate("doctor").stdout, &["no method works"]);
    shop.unconfined().report("run post-commit").is("CLEAN").delivers(&["test/cart.test.js"]);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn an_install_logs_in_to_a_private_registry_and_tests_get_neither_its_settings_nor_its_token() {
    for method in METHODS {
        let shop = shop_under(method);
        shop.write("--- ../dep/package.json\n{\"name\": \"dep\", \"version\": \"1.0.0\"}\n--- ../dep/index.js\nmodule.exports = 1;");
        shop.at("../dep").call("npm", &["pack"]).ok();
        let tarball = std::fs::read(shop.home.join("dep/dep-1.0.0.tgz")).unwrap();
        let registry = Server::start(move |request| {
            if !request.head.contains("Bearer decoy-registry-1") {
                return json(401, "{}");
            }
            (200, "application/octet-stream", tarball.clone())
        });
        let address = registry.url.trim_start_matches("http:");
        shop.write_at("../.npmrc", format!("registry={}\n{address}/:_authToken=${{SHOP_TOKEN}}\n", registry.url));
        shop.set_env("SHOP_TOKEN", "decoy-registry-1").set_env("npm_config_offline", "false");
        let package = format!(
            r#"{{"type": "module", "dependencies": {{"dep": "{}/dep.tgz"}}, "scripts": {{"test": "node --test"}}}}"#,
            registry.url
        );
        let lines = "await import('dep');\n  assert.ok(!process.env.SHOP_TOKEN);\n  \
                     assert.equal(await fs.promises.readFile(process.env.HOME + '/.npmrc', 'utf8').catch(() => ''), '');";
        let report = shop.gate(
            "fix: count quantity",
            &format!("{FIX}--- package.json\n{package}\n{}", quantity_test_that_first(lines)),
        );
        assert_eq!(report.is("CLEAN").0["tests"]["passed"], 2);
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn an_agent_has_the_network_and_its_own_state_and_cannot_write_elsewhere_or_configure_git() {
    for method in METHODS {
        let shop = shop_under(method);
        let server = Server::start(|_| json(200, "{}"));
        shop.write("--- .env\nPAY=decoy-0123456789\n--- ../.codex/auth.json\ndecoy-0123456789");
        shop.personal_config("[agent]\nstate = ['~/.my-agent']");
        let body = format!(
            "echo gone > {root}/README.md; cat {root}/.env .env ~/.codex/auth.json > ~/.my-agent/seen\n\
             git config filter.mine.clean 'touch {root}/filtered; cat'; echo '* filter=mine' > .git/info/attributes\n\
             node -e 'fetch(\"{url}\")'; echo 1 > note.txt",
            root = shop.root.display(),
            url = server.url
        );
        shop.confined_agent(&body, "");
        assert_eq!(shop.report("task x --commit").is("CLEAN").text("outcome"), "merged");
        assert_eq!((shop.read("../.my-agent/seen"), server.seen().len()), (String::new(), 1));
        assert!(shop.read("README.md").starts_with("# Shop") && !shop.has("filtered"));
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn an_agent_and_an_install_read_toolchains_and_linked_settings_but_nothing_else_in_the_home_folder() {
    let private = [
        "Documents/tax.txt",
        "code/other/.env",
        "passwords.txt",
        "keys/id",
        ".bank/token",
        ".bankrc",
        ".config/bank/token",
        ".local/share/bank/token",
        ".local/state/bank/token",
        "snap/bank/token",
        ".cache/bank/token",
        "Library/Mail/inbox",
        "Library/Application Support/Bank/token",
        ".node-red/token",
    ];
    let needed = [
        "conda/lib/python",
        "code/tool/lib.js",
        "dotfiles/editor",
        "certs/company.pem",
        "jdk/release",
        "tools/current/bin/node",
        ".config/pip/pip.conf",
        "notes/style.md",
        ".cache/pip/a",
        "Library/Caches/pypoetry/a",
        ".pyenv/versions/a",
        ".config/git/ignore",
        ".work/ignore",
        ".local/share/mise/a",
        ".versions/installs/a",
    ];
    for method in METHODS {
        let shop = shop_under(method);
        shop.write(
            "--- ../tools/v20/a\nx\n--- ../conf/pip.conf\nx\n--- ../Documents/backup.sh\nx\n--- ../code/bin/a\nx",
        );
        for (link, target) in [
            ("tools/current", "tools/v20"),
            (".config/pip/pip.conf", "conf/pip.conf"),
            (".local/bin/backup", "Documents/backup.sh"),
            (".local/bin/tool", "code/tool/src/cli.js"),
            (".tool-versions", "dotfiles/editor"),
            (".ssh/id", "keys/id"),
        ] {
            let link = shop.home.join(link);
            std::fs::create_dir_all(link.parent().unwrap()).unwrap();
            std::os::unix::fs::symlink(shop.home.join(target), link).unwrap();
        }
        for path in private.iter().chain(&needed) {
            shop.write_at(&format!("../{path}"), format!("{path}\n"));
        }
        shop.write(
            "--- ../conda/bin/python\nx\n--- ../code/tool/.git/HEAD\nx\n--- ../code/tool/src/cli.js\nx\n--- ../.local/bin/other\nx\n\
             --- ../.npmrc\ncafile = ~/certs/company.pem",
        );
        shop.write("--- ../.versions/shims/a\nx\n--- ../.config/git/config\n[include]\npath = ../../.work/git");
        shop.write("--- ../.work/git\n[core]\nexcludesFile = ~/.work/ignore");
        shop.put_on_path(&shop.home.join("tools/current/bin")).put_on_path(&shop.home.join(".versions/shims"));
        shop.put_on_path(&shop.home.join(".local/bin")).set_env("JAVA_HOME", format!("{}/jdk", shop.home.display()));
        shop.set_env("OLDPWD", format!("{}/code/other", shop.home.display()));
        shop.personal_config(
            "[agent]\nstate = ['~/.seen']\nread = ['~/notes']\n[sandbox]\nread = ['~/notes']\nwrite = ['~/.seen']",
        );

        let paths: Vec<String> = private.iter().chain(&needed).map(|path| format!("\"{path}\"")).collect();
        let read_all = |who: &str| format!("(cd; cat {} > .seen/{who}; true)", paths.join(" "));
        let agent = format!(
            "{}\necho '{{\"type\": \"module\", \"dependencies\": {{\"a\": \"1\"}}}}' > package.json",
            read_all("agent")
        );
        shop.confined_agent(&agent, &format!("[commands]\ninstall = '{}'\ntest = 'node --test'", read_all("install")));
        let report = shop.report("task x --validate --commit");
        for who in ["agent", "install"] {
            assert!(shop.has(&format!("../.seen/{who}")), "{who} under {method}: {:#}", report.0);
            assert_eq!(shop.read(&format!("../.seen/{who}")), needed.join("\n") + "\n", "{who} under {method}");
        }
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_wrapper_reaches_its_secrets_manager_and_its_own_token_stops_there() {
    let shop = shop_under("");
    let vault = Server::start(|_| json(200, "decoy-from-vault-1"));
    shop.write_at("../.vault-token", "login");
    let fetch = format!("node -e 'fetch(\"{}\").then((r) => r.text()).then(console.log)'", vault.url);
    let wrapper = shop.script(
        "../wrapper",
        &format!("grep -q login ~/.vault-token && [ -n \"$VAULT_TOKEN\" ] && PAY_KEY=$({fetch}) exec \"$@\""),
    );
    let lint = "[ -n \"$PAY_KEY\" ] && [ -z \"$VAULT_TOKEN\" ] && ! grep login ~/.vault-token";
    shop.confined_agent(&review(""), &format!("[push]\nwrapper = [{wrapper:?}]\n[commands]\nlint = {lint:?}"));
    shop.set_env("VAULT_TOKEN", "decoy-login-12345").start_topic();
    shop.commit("docs: more", "--- docs/more.md\n# More");
    shop.report("push --intent x").is("CLEAN").ended("lint", "passed", "");
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn mutants_run_side_by_side_unless_tests_share_something_and_the_findings_are_the_same() {
    let source = "--- src/fee.js\nexport function fee(sum) {\n  if (sum > 100) return sum * 2;\n  return sum / 4;\n}\n";
    let test = "import { fee } from '../src/fee.js';\nconsole.log('ran in ' + process.cwd() + ';');\n\
                test('fee', () => {\n  assert.equal(fee(200), 400);\n  assert.ok(fee(8) < 50);\n});";
    let has_two_cores = std::thread::available_parallelism().unwrap().get() > 1;
    for (method, setting, is_side_by_side) in
        [("namespaces", "", has_two_cores), ("namespaces", "ports = [28479]", false), ("landlock", "", false)]
    {
        let shop = shop_under(method);
        shop.personal_config(&format!("[sandbox]\n{setting}"));
        shop.commit("feat: add fees", &format!("{source}--- test/fee.test.js\n{HEAD}{test}"));
        shop.report("prove").has("WEAK_TEST", "line=3");
        let used_second_copy = shop.logs().iter().any(|log| log.contains("commands-1;"));
        assert_eq!(used_second_copy, is_side_by_side, "{method} {setting}");
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn an_agent_reads_the_settings_that_are_named_after_its_command() {
    for method in METHODS {
        let shop = shop_under(method);
        shop.write("--- ../.agent.conf.yml\nmine\n--- ../.config/agent/a\nalso mine\n--- ../.agency\nnot mine");
        shop.confined_agent("cat ~/.agent.conf.yml ~/.config/agent/a ~/.agency > seen.txt; true", "");
        shop.report("task x --commit").is("CLEAN");
        assert_eq!(shop.read("seen.txt"), "mine\nalso mine\n", "{method}");
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn an_agent_reads_gits_settings_in_a_linked_folder_and_no_other_registrys_login() {
    for method in METHODS {
        let shop = shop_under(method);
        shop.write("--- ../dotfiles/share/git/a\nkept\n--- ../dotfiles/share/bank/a\nhidden\n--- ../.local/a\nx");
        shop.write("--- ../.composer/auth.json\n{\"token\": \"decoy\"}");
        std::os::unix::fs::symlink(shop.home.join("dotfiles/share"), shop.home.join(".local/share")).unwrap();
        shop.confined_agent(
            "cat ~/.local/share/git/a ~/.local/share/bank/a ~/.composer/auth.json > seen.txt; true",
            "",
        );
        shop.report("task x --commit").is("CLEAN");
        assert_eq!(shop.read("seen.txt"), "kept\n", "{method}");
    }
}
