//! The Stop hook never blames an agent for older errors, and never hides new ones behind them.

use crate::stop_hook::{GREP, configured, hook};
use crate::support::{Repo, assert_has, eventually, tools};

pub const TSCONFIG: &str = r#"{"compilerOptions": {"strict": true, "types": [], "module": "preserve"}}"#;

fn start_session(repo: &Repo) {
    hook(repo, "session-start", false).ok();
    eventually(|| repo.call("sh", &["-c", "ls .git/tidegate/sessions/*/recorded"]).code == 0);
}

fn typescript(files: &str) -> Repo {
    let repo = Repo::with(&format!("--- tsconfig.json\n{TSCONFIG}\n--- a.ts\nexport {{}};\n{files}"));
    repo.install_node_tools("npm", &[]);
    repo
}

#[test]
fn the_start_is_checked_once_and_no_stop_waits_for_it_past_its_time() {
    let wait = "[ -z \"$TIDEGATE_COPY\" ] || { echo >>$HOME/starts; until [ -e $HOME/go ]; do sleep 0.1; done; }";
    let shop = configured(&format!("[stop]\ntimeout = '4s'\n[commands]\ntypecheck = '{wait}; ! grep -rn BROKEN src'"));
    shop.unconfined();
    shop.commit("feat: old", "--- src/old.js\nBROKEN");
    hook(&shop, "session-start", false).ok();
    shop.write("--- src/new.js\nfine");
    assert_has(&hook(&shop, "stop", false).ok(), &["Unchecked", "src/old.js", "still being checked"]);
    shop.write_at("../go", "");
    start_session(&shop);
    shop.write("--- src/new.js\nBROKEN");
    let feedback = hook(&shop, "stop", false).stderr;
    assert!(feedback.contains("src/new.js:1") && feedback.contains("OLDER_ERROR in src/old.js"), "{feedback}");
    assert_eq!(shop.read("../starts"), "\n");
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn an_upgraded_dependency_or_an_edited_submodule_does_not_make_new_errors_look_old() {
    let library = Repo::with("--- index.d.ts\nexport declare const rate: number;");
    for folder in ["node_modules/money", "money"] {
        let repo = typescript(&format!(
            "--- a.ts\nimport {{ rate }} from './{folder}/index';\nexport const a: number = rate;"
        ));
        repo.git(&format!("-c protocol.file.allow=always submodule --quiet add {} money", library.root.display()));
        repo.git("commit --quiet --message money");
        repo.write("--- node_modules/money/index.d.ts\nexport declare const rate: number;");
        start_session(&repo);
        repo.write(&format!("--- {folder}/index.d.ts\nexport declare const rate: string;"));
        hook(&repo, "stop", false).refused(&["a.ts:2", "TS2322"]);
    }
}

#[test]
fn the_older_tree_writes_nothing_into_the_users_dependencies() {
    let shop = configured(
        "[commands]\ntypecheck = 'cp schema.txt node_modules/@db/client/schema.txt && ! grep -rn BROKEN src'",
    );
    shop.commit("feat: schema", "--- .gitignore\nnode_modules\n--- schema.txt\nold");
    shop.write("--- node_modules/@db/client/schema.txt\nmine");
    start_session(&shop);
    assert_eq!(shop.read("node_modules/@db/client/schema.txt"), "mine\n");
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn an_older_error_hides_no_later_part_of_a_command() {
    let scripts = r#"{"scripts": {"check": "tsc --noEmit && prettier --check '*.js' && node --check tool.js"}}"#;
    let repo = typescript(&format!(
        "--- package.json\n{scripts}\n--- tidegate.toml\n[commands]\ntypecheck = 'npm run check'\n--- old.ts\nexport const old: number = '';\n--- ugly.js\nlet  a\n--- tool.js\n1;"
    ));
    start_session(&repo);
    repo.write("--- tool.js\n2;");
    assert_has(&hook(&repo, "stop", false).ok(), &["2 findings", "OLDER_ERROR"]);
    repo.write("--- new.js\nlet  b");
    hook(&repo, "stop", false).refused(&["[warn] new.js"]);
    repo.write("--- new.js\n--- tool.js\nreturn await 1;\nlet tool;\nlet tool;");
    hook(&repo, "stop", true).refused(&["tool.js"]);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_tool_that_gives_up_on_both_trees_is_unchecked() {
    for (files, edit, words) in [
        ("--- .eslintrc.json\n{}\n--- a.js\n1;", "--- a.js\n2;", "eslint.config"),
        ("--- go.mod\nmodule a\n\ngo 1.99\n--- a.go\npackage a", "--- a.go\npackage a\n\nvar A int = \"\"", "1.99"),
        ("--- mypy.ini\n[mypy]\n--- old.py\ndef (\n--- a.py\na = 1", "--- a.py\na: int = ''", "old.py"),
        (
            "--- tsconfig.json\n{}\n--- old.ts\nlet = = 1;\n--- a.ts\n1;",
            "--- a.ts\nexport const a: number = '';",
            "old.ts",
        ),
    ] {
        let repo = Repo::with(files);
        repo.install_node_tools("npm", &[]).put_on_path(&tools().join("venv/bin"));
        start_session(&repo);
        repo.write(edit);
        assert_has(&hook(&repo, "stop", false).ok(), &["Unchecked", words]);
        repo.report("status").is("INCOMPLETE");
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_pass_does_not_outlive_the_generated_code_that_it_read() {
    let repo = typescript("--- .gitignore\ngenerated\n--- a.ts\nexport { id } from './generated/api';");
    repo.write("--- generated/api.ts\nexport const id = 1;");
    start_session(&repo);
    repo.write("--- api.gql\nkey");
    assert_eq!(hook(&repo, "stop", false).ok(), "");
    repo.write("--- generated/api.ts\nexport const key = 1;");
    hook(&repo, "stop", false).refused(&["a.ts:1"]);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn the_user_hears_when_a_blocked_agent_silences_the_checker() {
    let excluding = TSCONFIG.replacen('{', "{\"exclude\": [\"b.ts\"], ", 1);
    for (answer, is_told) in [
        ("--- b.ts\n// @ts-expect-error\nexport const b: number = '';".into(), true),
        (format!("--- tsconfig.json\n{excluding}"), true),
        ("--- b.ts\nexport const b: number = 1;".into(), false),
    ] {
        let repo = typescript("");
        start_session(&repo);
        repo.write("--- b.ts\nexport const b: number = '';");
        hook(&repo, "stop", false).refused(&["b.ts:1"]);
        repo.write(&answer);
        assert_eq!(hook(&repo, "stop", true).ok().contains("CHECKER_SILENCED"), is_told, "{answer}");
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn the_user_hears_when_an_agent_loosens_the_settings_before_any_block() {
    let repo = typescript("");
    start_session(&repo);
    repo.write(&format!(
        "--- tsconfig.json\n{}\n--- a.ts\nexport const a = (b) => b;",
        TSCONFIG.replace("true", "false")
    ));
    assert_has(&hook(&repo, "stop", false).ok(), &["CHECKER_SILENCED in tsconfig.json"]);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn an_error_whose_numbers_an_edit_elsewhere_changes_is_new() {
    let repo =
        typescript("--- a.ts\nexport const add = (a: number) => a;\n--- b.ts\nimport { add } from './a';\nadd();");
    start_session(&repo);
    repo.write("--- a.ts\nexport const add = (a: number) => a + 1;");
    hook(&repo, "stop", false).ok();
    repo.write("--- a.ts\nexport const add = (a: number, b: number) => a + b;");
    hook(&repo, "stop", false).refused(&["b.ts:2", "Expected 2 arguments"]);
}

#[test]
fn work_done_for_another_stop_hook_is_checked_and_a_nested_repository_is_no_obstacle() {
    let shop = configured(GREP);
    shop.git("init --quiet scratch");
    start_session(&shop);
    shop.write("--- src/new.js\nBROKEN");
    for _ in 0..3 {
        hook(&shop, "stop", true).refused(&["src/new.js:1"]);
    }
    for _ in 0..2 {
        assert_has(&hook(&shop, "stop", true).ok(), &["unresolved"]);
    }
}

#[test]
fn an_error_is_older_though_its_message_names_a_moved_line_and_new_on_another_line_that_the_agent_wrote() {
    let lint = r#"[commands]
lint = '''! grep -Hn BROKEN src/old.js | sed -E 's/:([0-9]+):.*/:\1: see line \1/' | grep .'''"#;
    let shop = configured(lint);
    shop.commit("feat: old", "--- src/old.js\nBROKEN a\n1\n2\n3");
    start_session(&shop);
    shop.write("--- src/old.js\n0\nBROKEN a\n1\n2\n3");
    assert_has(&hook(&shop, "stop", false).ok(), &["OLDER_ERROR"]);
    shop.write("--- src/old.js\nmended\n1\n2\n3\nBROKEN b");
    hook(&shop, "stop", false).refused(&["src/old.js:5"]);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn what_an_older_error_may_keep_from_being_checked_is_told() {
    let make = "--- tidegate.toml\n[commands]\nlint = 'make lint'\n--- Makefile\nlint:\n\t! grep -Hn BROKEN a.js\n\t! grep -Hn BROKEN b.js\n\
                --- a.js\nBROKEN\n--- b.js\nfine";
    let go = "--- go.mod\nmodule m\ngo 1.20\n--- a/a.go\npackage a\nvar X int = \"s\"\n--- b/b.go\npackage b\nimport \"m/a\"\nvar Y = a.X";
    let eslint = "--- eslint.config.mjs\nexport default [{rules: {'no-undef': 'error'}}];\n--- a.js\nconst x = <div/>;";
    for (files, edit) in [
        (make, "--- b.js\nBROKEN"),
        (go, "--- b/b.go\npackage b\nimport \"m/a\"\nvar Y string = a.X"),
        (eslint, "--- a.js\nconst x = <div/>;\nnope();"),
    ] {
        let repo = Repo::with(files);
        repo.install_node_tools("npm", &[]);
        repo.set_env("GOCACHE", tools().join("go-cache").to_str().unwrap());
        start_session(&repo);
        repo.write(edit);
        assert_has(&hook(&repo, "stop", false).ok(), &["Unchecked"]);
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_file_that_git_overlooks_is_checked_and_deleted_settings_are_told() {
    let repo = typescript("");
    repo.git("update-index --assume-unchanged a.ts");
    start_session(&repo);
    repo.write("--- a.ts\nexport const a: number = 'x';");
    hook(&repo, "stop", false).refused(&["a.ts:1"]);

    let repo = typescript("");
    start_session(&repo);
    repo.write("--- tsconfig.json\n");
    assert_has(&hook(&repo, "stop", false).ok(), &["CHECKER_SILENCED in tsconfig.json"]);
}

#[test]
fn a_worktree_that_is_entered_later_has_the_sessions_older_errors() {
    let shop = configured(GREP);
    shop.commit("feat: old", "--- src/old.js\nBROKEN");
    start_session(&shop);
    shop.git("worktree add --quiet ../other");
    let other = shop.at("../other");
    other.write("--- src/new.js\nfine");
    assert_has(&hook(&other, "stop", false).ok(), &["OLDER_ERROR in src/old.js"]);
}

#[test]
fn the_errors_of_other_peoples_commits_are_older_however_the_agent_came_by_them() {
    for moves in [
        "switch --quiet other",
        "switch --quiet --detach other",
        "merge --quiet other",
        "commit --quiet --allow-empty --message mine; merge --quiet --no-edit other",
        "commit --quiet --allow-empty --message mine; rebase --quiet --autostash other",
        "pull --quiet origin main",
    ] {
        let shop = configured(GREP);
        shop.start_topic();
        shop.git("switch --quiet --create other");
        shop.commit("feat: theirs", "--- src/theirs.js\nBROKEN");
        shop.git("switch --quiet topic");
        shop.write("--- src/users.js\nBROKEN");
        start_session(&shop);
        shop.someone_pushes("main", "--- src/theirs.js\nBROKEN too");
        for line in moves.split("; ") {
            shop.git(line);
        }
        shop.write("--- src/new.js\nfine");
        assert_has(&hook(&shop, "stop", false).ok(), &["2 findings", "OLDER_ERROR"]);

        // The agent's own commit stays its own, though a remote has it.
        shop.commit("feat: mine", "--- src/new.js\nBROKEN");
        shop.git("push --quiet origin HEAD:refs/heads/mine");
        shop.git("fetch --quiet origin");
        hook(&shop, "stop", false).refused(&["src/new.js:1"]);
        assert_eq!(shop.report("status").all("OLDER_ERROR").len(), 2, "{moves}");
    }
}

#[test]
fn undoing_commits_but_not_their_files_leaves_their_errors_older() {
    let shop = configured(GREP);
    shop.commit("feat: old", "--- src/old.js\nBROKEN");
    start_session(&shop);
    shop.git("reset --quiet --soft HEAD~");
    shop.write("--- src/new.js\nfine");
    assert_has(&hook(&shop, "stop", false).ok(), &["OLDER_ERROR in src/old.js"]);
}

#[test]
fn an_error_from_the_users_edit_in_a_submodule_is_older() {
    let library = Repo::with("--- a.js\nfine");
    let shop = configured(GREP);
    shop.git(&format!("-c protocol.file.allow=always submodule --quiet add {} src/money", library.root.display()));
    shop.git("commit --quiet --message money");
    shop.write("--- src/money/a.js\nBROKEN");
    start_session(&shop);
    shop.write("--- src/new.js\nfine");
    assert_has(&hook(&shop, "stop", false).ok(), &["OLDER_ERROR", "src/money/a.js"]);
}
