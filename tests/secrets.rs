//! Secrets stay out of commands, agents, logs and pushes, also with confinement off.

use crate::support::shop::*;
use crate::support::{Repo, assert_has, eventually, review};

const DECOY: &str = "decoy-7c1f09be44d2a8e3b5";

/// Runs a line in a private copy, and gives what it printed there and what the run stored of that.
fn printed_and_logged(repo: &Repo, line: &str) -> [String; 2] {
    let line = format!("({line}) | tee $HOME/printed");
    repo.unconfined().pipeline("mine", &format!("on = 'commit'\n[[step]]\nid = 'a'\nrun = {line:?}"));
    let run = repo.report("run mine").is("CLEAN").text("run").to_string();
    let store = repo.git("rev-parse --git-common-dir");
    [
        std::fs::read_to_string(repo.home.join("printed")).unwrap(),
        repo.read(&format!("{store}/tidegate/runs/{run}/logs/a-1-command.log")),
    ]
}

fn private_key() -> String {
    let body = "MIIBVQIBADANBgkqhkiG9w0BAQEFAASCAT8wggE7AgEAAkEA0123456789abcdef";
    format!("-----BEGIN {0}-----\n{body}\n{body}\n-----END {0}-----", "PRIVATE KEY")
}

#[test]
fn tests_inherit_no_secret_variable_and_agents_only_their_own() {
    let shop = shop();
    for name in ["PAY_TOKEN", "SSH_AUTH_SOCK", "DATABASE_URL", "TEST_DB_PASSWORD", "MY_AGENT_TOKEN", "COLOUR"] {
        shop.set_env(name, "set");
    }
    shop.set_env("UPSTREAM", "https://shop:set@api.invalid");
    shop.personal_config("[sandbox]\nenv = ['TEST_*']\n[agent]\nenv = ['MY_AGENT_TOKEN']");
    let list = "env | grep -E '[=:]set' | cut -d= -f1 | sort | xargs";
    assert_eq!(printed_and_logged(&shop, list)[0], "COLOUR TEST_DB_PASSWORD\n");
    shop.agent(&format!("{list} > ~/inherited; echo 1 > note.txt"), "");
    shop.report("task x").is("CLEAN");
    assert_eq!(shop.read("../inherited"), "COLOUR MY_AGENT_TOKEN\n");
}

#[test]
fn a_secret_is_masked_wherever_it_is_kept_and_an_everyday_word_is_not() {
    let shop = shop();
    shop.commit("chore: ignore", "--- .gitignore\nlocal/");
    let files = ["app.env", ".dev.vars", "local/deep/.env", ".env.staging"];
    for (number, file) in files.iter().enumerate() {
        shop.write_at(file, format!("\u{feff}PAY=\"{DECOY}{number}\"\r\nNODE_ENV=development\r\n"));
    }
    shop.write_at(".env", format!("DB=postgres://shop:{DECOY}4@db.invalid/shop"));
    shop.set_env("PAY_TOKEN", format!("{DECOY}5")).git("worktree add --quiet ../linked");
    let token = format!("ghp_{}", "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8");
    let known: String = (0..6).map(|number| format!("{DECOY}{number}\n")).collect();
    shop.write_at(
        "../text",
        format!("{known}{token}\nredis://:hunter2@cache.invalid\n{}\nin development\n", private_key()),
    );
    for checkout in [shop.at("."), shop.at("../linked")] {
        let [printed, logged] =
            printed_and_logged(&checkout, "while read -r line; do echo \"$line\"; sleep 0.01; done < $HOME/text");
        for secret in [DECOY, &token, "hunter2", "MIIB"] {
            assert!(printed.contains(secret) && !logged.contains(secret), "{secret} in {logged}");
        }
        assert_has(&logged, &["in development"]);
    }
}

#[test]
fn a_password_is_masked_when_it_is_printed_without_its_address() {
    let shop = shop();
    shop.write_at(".env", "DATABASE_URL=postgres://shop:hunter2@db.invalid/shop\nMYSQL=shop:otter77@tcp(db)/shop");
    shop.set_env("REPORTS", "Server=db;Password=summer22").set_env("CACHE", "redis://:walrus9@cache.invalid");
    let passwords = ["hunter2", "otter77", "summer22", "walrus9"];
    shop.write_at("../text", passwords.join("\n"));
    let [printed, logged] = printed_and_logged(&shop, "cat $HOME/text");
    for password in passwords {
        assert!(printed.contains(password) && !logged.contains(password), "{password} in {logged}");
    }
}

#[test]
fn a_short_password_that_is_a_word_of_the_project_is_masked_only_as_a_password() {
    let shop = shop();
    shop.write_at(".env", "DB_PASSWORD=dragon\nCACHE=redis://:x7K@cache.invalid\nADMIN_PASSWORD=total");
    shop.set_env("CARD_PIN_SECRET", "4821")
        .write_at("../text", "got dragon and x7K, not dragons\n4821\ntotal at a.js:4821, password=total");
    let [_, logged] = printed_and_logged(&shop, "cat $HOME/text");
    assert_has(&logged, &["got *** and ***, not dragons\n***\ntotal at a.js:4821, password=***"]);
}

#[test]
fn only_local_and_test_env_files_are_lent_unless_others_are_named() {
    let shop = shop();
    for name in [".env", ".env.test", ".dev.vars", ".env.staging", ".env.prd", "app.env"] {
        shop.write_at(name, "A=1");
    }
    let list = "ls -A | grep -E 'env|vars' | xargs";
    assert_eq!(printed_and_logged(&shop, list)[0], ".dev.vars .env .env.test\n");
    shop.write("--- tidegate.toml\n[env]\nfiles = ['app.env']");
    assert_eq!(printed_and_logged(&shop, list)[0], "app.env\n");
}

#[test]
fn a_submodules_env_file_is_a_secret_and_an_ignored_folders_is_not_borrowed() {
    let shop = shop();
    let library = Repo::with("--- index.js\n1");
    shop.git(&format!("-c protocol.file.allow=always submodule add --quiet {} lib", library.root.display()));
    shop.commit("chore: lib", "--- .gitignore\ndeploy/");
    shop.write(&format!("--- lib/.env\nPAY={DECOY}\n--- deploy/.env.production\nA=1\n--- deploy/made.js\n1"));
    let [printed, logged] = printed_and_logged(&shop, "cat lib/.env");
    assert!(printed.contains(DECOY) && !logged.contains(DECOY));

    shop.agent("echo 1 > fixed.txt", "");
    shop.pipeline(
        "mine",
        "[[step]]\nid = 'a'\nrun = 'ls -A deploy > ~/borrowed; test -e fixed.txt'\nfix_rounds = 1\nfix = ['*.txt']",
    );
    shop.report("run mine").ended("a", "passed", "");
    assert_eq!(shop.read("../borrowed"), "made.js\n");
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn an_install_script_gets_no_env_file_and_the_tests_after_it_do() {
    let shop = shop();
    shop.unconfined().write_at(".env", format!("PAY={DECOY}"));
    let scripts = r#""scripts": {"test": "node --test", "postinstall": "ls -A >> $HOME/seen"}"#;
    let package =
        format!("--- package.json\n{{\"type\": \"module\", \"dependencies\": {{\"dep\": \"file:dep\"}}, {scripts}}}\n");
    let case = cart_test("import fs from 'node:fs';\ntest('env', () => { assert.ok(fs.existsSync('.env')); });");
    let report = shop.gate("chore: deps", &format!("{package}--- dep/package.json\n{{\"name\": \"dep\"}}\n{case}"));
    assert_eq!(report.is("CLEAN").0["tests"]["passed"], 2);
    assert!(shop.read("../seen").contains("package.json") && !shop.read("../seen").contains(".env"));
}

#[test]
fn an_env_file_that_a_killed_run_left_is_removed_by_the_next_command() {
    let shop = shop();
    shop.unconfined().write_at(".env", format!("PAY={DECOY}"));
    shop.pipeline("mine", "on = 'commit'\n[[step]]\nid = 'a'\nrun = 'echo $PWD > $HOME/copy; sleep 100'");
    let mut run = shop.spawn("run mine");
    eventually(|| shop.read_if_there("../copy").ends_with('\n'));
    // The watchdog goes too, as when a container is stopped.
    let children = shop.call("pgrep", &["-P", &run.id().to_string()]).ok();
    shop.call("kill", &["-STOP", &run.id().to_string()]).ok();
    for child in children.lines() {
        shop.call("kill", &["-KILL", "--", &format!("-{child}")]).ok();
    }
    run.kill().unwrap();
    run.wait().unwrap();
    let lent = format!("{}/.env", shop.read("../copy").trim());
    assert!(shop.has(&lent));
    shop.tidegate("runs").ok();
    assert!(!shop.has(&lent));
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_secret_is_neither_pushed_nor_prompted_unless_the_default_branch_has_it() {
    let line = format!("PAY_TOKEN={DECOY}");
    let token = format!("ghp_{}", "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8");
    for (file, text, is_on_main) in [
        (".env.example", line.clone(), false),
        ("notes.txt", "decoy-from-a-variable-9".into(), false),
        (".env.production", "DB=postgres://shop:correctHorse@db.shop.invalid/shop".into(), false),
        ("notes.txt", token, false),
        ("notes.txt", "6465636f792d66726f6d2d612d7661726961626c652d39".into(), false),
        // That value in base64, after `me:` and after `you:`.
        ("notes.txt", "Basic bWU6ZGVjb3ktZnJvbS1hLXZhcmlhYmxlLTk=".into(), false),
        ("notes.txt", "Basic eW91OmRlY295LWZyb20tYS12YXJpYWJsZS05".into(), false),
        ("deploy.pem", private_key(), false),
        ("notes.txt", "postgres://shop:x7Kp2mQ9zz@db.shop.invalid/shop".into(), false),
        ("notes.txt", "postgres://shop:correcthorsebattery@db.shop.invalid/shop".into(), false),
        ("dump.txt", format!("{}{line}", "a row\n".repeat(3 << 20)), false),
        ("notes.txt", line.clone(), true),
    ] {
        let shop = shop();
        shop.agent(&review(""), "");
        shop.set_env("OTHER_TOKEN", "decoy-from-a-variable-9").write_at(".env", &line);
        if is_on_main {
            shop.commit("docs: example", &format!("--- .env.example\n{line}"));
        }
        let origin = shop.start_topic();
        shop.commit("docs: settings", &format!("--- {file}\n{text}"));
        let report = shop.report("push --intent x");
        assert_eq!(report.all("SECRET_COMMITTED").is_empty(), is_on_main, "{text}");
        assert_eq!(origin.git("branch --list topic").is_empty(), !is_on_main);
        let longest_line = text.lines().max_by_key(|line| line.len()).unwrap();
        assert_eq!(shop.prompt("review", 1).contains(longest_line), is_on_main, "{text}");
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_waiver_lets_a_key_for_tests_be_pushed_and_never_the_users_own_secret() {
    let waiver = "[[waive]]\nkind = 'SECRET_COMMITTED'\npath = 'test/keys'\nreason = 'made for tests'";
    for (file, text, is_pushed) in [
        ("test/keys/server.pem", private_key(), true),
        ("deploy.pem", private_key(), false),
        ("test/keys/token.txt", DECOY.into(), false),
        ("test/keys/.env.local", "MAIL_TOKEN=decoy-of-this-file-alone".into(), false),
        ("test/keys/login.txt", "password: dragon".into(), false),
        ("notes.txt", "Here be a dragon.".into(), true),
    ] {
        let shop = shop();
        shop.agent(&review(""), waiver);
        shop.write_at(".env", format!("PAY_TOKEN={DECOY}\nDB_PASSWORD=dragon"));
        let origin = shop.start_topic();
        shop.commit("docs: settings", &format!("--- {file}\n{text}"));
        let report = shop.report("push --intent x");
        assert_eq!(!origin.git("branch --list topic").is_empty(), is_pushed, "{file}\n{:#}", report.0);
    }
}
