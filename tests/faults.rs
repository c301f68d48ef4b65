//! Full disks, damaged files, floods and races: a clear message, and no false pass.

use std::path::PathBuf;

use crate::support::shop::*;
use crate::support::{BINARY, Ran, Repo, Report, assert_has, eventually, is_alive, review};

const STORE: &str = ".git/tidegate/store.sqlite";

/// Runs a shell line with mounts of its own.
#[cfg(target_os = "linux")]
fn with_mounts(shop: &Repo, line: &str) -> Ran {
    shop.call("unshare", &["--user", "--map-root-user", "--mount", "sh", "-ec", &line.replace("TIDEGATE", BINARY)])
}

fn files_under(folder: PathBuf) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).filter(|it| !it.is_symlink());
    entries.flat_map(|path| if path.is_dir() { files_under(path) } else { vec![path] }).collect()
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs tools: run scripts/test"]
fn a_disk_that_fills_up_is_an_error_and_nothing_is_merged() {
    let shop = shop();
    shop.agent("echo a >a.txt", "[commands]\ntest = 'mkdir $HOME/once && cat /dev/zero >$HOME/small/filler; true'");
    let line = "mkdir ../small; mount -t tmpfs -o size=8m none ../small; cp -a . ../small/shop; cd ../small/shop
        TIDEGATE task x --validate --commit --format json && exit 9; rm ../filler
        git status --porcelain >$HOME/during; TIDEGATE resume --quiet >$HOME/after; cat a.txt >>$HOME/after";
    let ran = with_mounts(&shop, line);
    assert_has(&format!("{}{}", ran.stdout, ran.stderr).replace("No space left", "is full"), &["ERROR", "is full"]);
    assert_eq!(shop.read("../during"), "");
    assert_has(&shop.read("../after"), &["CLEAN", "\na\n"]);
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs tools: run scripts/test"]
fn a_read_only_cache_only_costs_time() {
    let shop = shop();
    shop.commit("fix: count quantity", FIX);
    let ran = with_mounts(&shop, "mount --bind -o ro ../.cache ../.cache; TIDEGATE run post-commit --format json");
    Report::of(ran).is("NEEDS_ATTENTION").ended("PC04", "passed", "").has("REGRESSION_GAP", "state=open");
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_damaged_cache_is_rebuilt() {
    let shop = shop();
    let before = shop.gate("fix: count quantity", FIX);
    for damage in
        [|_: Vec<u8>| b"garbage".to_vec(), |bytes: Vec<u8>| bytes.iter().map(|it| it.rotate_left(1)).collect()]
    {
        for file in files_under(shop.home.join(".cache")) {
            std::fs::write(&file, damage(std::fs::read(&file).unwrap())).unwrap();
        }
        assert_eq!(
            shop.report("run post-commit").ended("PC04", "passed", "").list("findings"),
            before.list("findings")
        );
    }
}

#[test]
fn the_cache_keeps_to_its_limits() {
    let shop = shop();
    let files: String = (0..400).map(|it| format!("--- src/f{it}.js\nexport const f{it} = {it};\n")).collect();
    let size = || files_under(shop.home.join(".cache/tidegate/facts")).len() * 4096;
    shop.gate("feat: many", &format!("{files}{FIX}"));
    let unlimited = shop.report("check");
    assert!(size() > 1 << 20 && shop.has("../copies"));
    std::fs::remove_dir_all(shop.home.join(".cache/tidegate/facts")).unwrap();
    shop.write_at("../.config/tidegate/config.toml", "[cache]\nmax_mb = 1\ncopies_max_mb = 0");
    assert_eq!(shop.report("check").list("findings").len(), unlimited.list("findings").len());
    assert!(size() <= 1 << 20);
    assert_has(&shop.tidegate("clean").ok(), &["Freed"]);
    assert!(files_under(shop.home.join("copies")).iter().all(|it| !it.ends_with("src/cart.js")));
}

#[test]
fn a_damaged_store_is_set_aside_wherever_the_damage_is() {
    for damage in [
        |_: Vec<u8>| b"not a database, but long enough".repeat(9),
        |_| Vec::new(),
        |mut bytes: Vec<u8>| {
            let tail = bytes.len() / 3;
            bytes[tail..].fill(0x55);
            bytes
        },
    ] {
        let shop = shop();
        shop.report("check");
        let damaged = damage(std::fs::read(shop.root.join(STORE)).unwrap());
        if damaged.starts_with(b"SQLite") {
            rusqlite::Connection::open(shop.root.join(STORE))
                .unwrap()
                .execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")
                .unwrap();
        }
        shop.write_at(STORE, &damaged);
        let tries = [shop.tidegate("check"), shop.tidegate("check")];
        assert_has(&format!("{}{}", tries[0].stderr, tries[1].stderr), &["was damaged", "is kept as"]);
        let mut kept = files_under(shop.root.join(".git/tidegate"))
            .into_iter()
            .filter(|it| it.to_str().unwrap().contains(".damaged-"));
        assert!(tries[1].code < 2 && kept.any(|file| std::fs::read(file).unwrap().len() == damaged.len()));
    }
}

fn with_stored(sql: &str) -> Repo {
    let shop = shop();
    shop.write_at(STORE, "");
    rusqlite::Connection::open(shop.root.join(STORE)).unwrap().execute_batch(sql).unwrap();
    shop
}

#[test]
fn a_store_of_format_1_opens_whole() {
    let shop = with_stored(include_str!("fixtures/store-format-1.sql"));
    assert_eq!(shop.tidegate("runs").ok().lines().count(), 3);
    shop.report("report 5ea133e2").is("NEEDS_ATTENTION").has("REGRESSION_GAP", "path=src/cart.js");
    shop.pipeline(
        "mine",
        "[[step]]\nid = 'first'\nrun = 'false'\n[[step]]\nid = 'second'\nneeds = ['first']\nrun = 'true'",
    );
    shop.report("resume 1bfd53a8").is("CLEAN");
    shop.agent("echo a >a.txt", "");
    shop.report("task x").is("CLEAN");
    assert_has(&shop.prompt("implement", 1), &["Sign: Edit the files"]);
}

#[test]
fn a_store_of_format_2_opens_whole() {
    let dump = include_str!("fixtures/store-format-2.sql");
    let shop = with_stored(dump);
    assert_eq!(shop.tidegate("runs").ok().lines().count(), 4);
    shop.report("report 38f60ec0").is("NEEDS_ATTENTION").has("REGRESSION_GAP", "path=src/cart.js");
    assert_eq!(shop.report("report 200f11eb").list("tasks").len(), 2);
    shop.report("report 67be387f").is("PARKED").ended("test", "parked", "");
    let store = rusqlite::Connection::open(shop.root.join(STORE)).unwrap();
    for table in ["runs", "events", "memory", "passes", "agent_calls"] {
        let rows: u32 = store.query_row(&format!("SELECT count(*) FROM {table}"), [], |row| row.get(0)).unwrap();
        assert_eq!(rows as usize, dump.matches(&format!("INSERT INTO \"{table}\"")).count(), "{table}");
    }
    shop.agent("echo a >a.txt", "");
    shop.report("task x").is("CLEAN");
    assert_has(&shop.prompt("implement", 1), &["Sign: "]);
}

#[test]
fn a_store_from_a_newer_version_is_refused_untouched() {
    let shop = with_stored("CREATE TABLE future (a); PRAGMA user_version = 99");
    let before = std::fs::read(shop.root.join(STORE)).unwrap();
    ["check", "runs", "clean"].into_iter().for_each(|line| shop.tidegate(line).refused(&["format 99", "upgrade"]));
    assert_eq!(std::fs::read(shop.root.join(STORE)).unwrap(), before);
}

#[test]
fn a_flood_and_a_child_that_ignores_signals_end_in_a_failure() {
    let shop = shop();
    let stubborn = r#"trap '' TERM INT HUP; setsid sh -c 'trap \"\" TERM; echo $$ >../pid; sleep 100' & sleep 100"#;
    let flood = "yes | head -c 1000000000; echo the-end; exit 1";
    shop.pipeline(
        "mine",
        &format!("[[step]]\nid = 'a'\ntimeout = '2s'\nrun = \"{stubborn}\"\n[[step]]\nid = 'b'\nrun = '{flood}'"),
    );
    let report = shop.report("run mine");
    report.is("NEEDS_ATTENTION").ended("a", "failed", "ran out of time").ended("b", "failed", "exited with 1");
    assert!(report.0.to_string().len() < 100_000 && report.0.to_string().contains("y\\nthe-end"));
    eventually(|| !is_alive(&shop.read("../pid")));
}

#[test]
fn a_ctrl_c_that_reaches_git_first_still_aborts_the_run() {
    let shop = shop();
    shop.agent("echo a >a.txt", "[commands]\ntest = 'true'");
    let git = r#"case "$*" in *" commit-tree "*) kill -INT $$ ;; esac; PATH=${PATH#*:} exec git "$@""#;
    shop.write_at("../bin/git", format!("#!/bin/sh\n{git}"));
    shop.call("sh", &["-c", &format!("chmod +x ../bin/git; PATH=$HOME/bin:$PATH {BINARY} task x --validate --commit")]);
    shop.report("status").is("ABORTED");
    shop.report("resume").is("CLEAN");
    assert_eq!(shop.git("show HEAD:a.txt"), "a");
}

#[test]
fn a_kill_leaves_no_secret_behind_and_resume_ends_what_escaped() {
    let shop = shop();
    shop.unconfined();
    let line =
        "[ -e $HOME/pid ] || { pwd >$HOME/copy; setsid sh -c 'echo $$ >$HOME/pid; exec sleep 100' & sleep 100; }";
    shop.pipeline("mine", &format!("on = 'commit'\n[[step]]\nid = 'a'\nrun = \"{line}\""));
    shop.write("--- .env\nKEY=a-long-secret");
    let mut run = shop.spawn("run mine");
    eventually(|| !shop.read_if_there("../pid").is_empty());
    let lent = format!("{}/.env", shop.read("../copy").trim());
    assert!(shop.has(&lent));
    run.kill().and_then(|()| run.wait()).unwrap();
    eventually(|| !shop.has(&lent));
    shop.report("resume").is("CLEAN");
    eventually(|| !is_alive(&shop.read("../pid")));
}

#[test]
fn worktrees_and_copies_that_are_deleted_by_hand_lose_nothing() {
    let shop = shop();
    let report = shop.gate("docs: move", MOVED_DOC);
    std::fs::remove_dir_all(report.text("worktree")).unwrap();
    shop.tidegate("clean").ok();
    shop.tidegate("apply").ok();
    assert_has(&shop.read("README.md"), &["basket.md"]);

    shop.agent(&format!("{}echo a >a.txt; rm -rf $PWD", review("")), "");
    let before = shop.state();
    shop.report("task x --review").is("ERROR").ended("implement", "error", "private copy");
    assert_eq!(shop.state(), before);
}

#[test]
fn a_later_run_prunes_a_merged_worktree_unless_it_has_edits() {
    let shop = shop();
    let report = shop.gate("docs: move", MOVED_DOC);
    let worktree = shop.at(report.text("worktree"));
    shop.git(&format!("merge --quiet {}", report.text("branch")));
    worktree.write("--- mine.txt\nunsaved");
    shop.report("run post-commit");
    worktree.write("--- mine.txt\n--- node_modules/a/index.js\ninstalled");
    shop.write_at(".git/info/exclude", "node_modules");
    shop.report("run post-commit");
    assert!(!worktree.root.exists() && shop.git("branch --list 'ralph/*'").is_empty());
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn twenty_quick_commits_from_two_worktrees_each_have_a_run() {
    let shop = shop();
    shop.tidegate("hook install post-commit").ok();
    shop.git("worktree add --quiet ../linked -b linked");
    let commits = r#"for n in 1 2 3 4 5 6 7 8 9 10; do
        echo "$PWD $n" >notes.txt; git add notes.txt
        git commit --quiet --message "docs: $n" $([ $n = 5 ] && echo --amend); git rev-parse HEAD >>$HOME/made
    done"#;
    shop.call("sh", &["-ec", &format!("({commits}) & (cd ../linked; {commits}); wait")]).ok();
    eventually(|| !shop.tidegate("runs -n 50").stdout.contains("RUNNING"));
    let runs: Vec<serde_json::Value> = serde_json::from_str(&shop.tidegate("runs -n 50 --format json").ok()).unwrap();
    assert_eq!((runs.len(), shop.read("../made").lines().count()), (20, 20));
    for commit in shop.read("../made").lines() {
        let report = shop.report(&format!("status {}", runs.iter().find(|run| run["head"] == commit).unwrap()["run"]));
        assert!(report.status() == "CLEAN" || report.text("reason").contains("superseded"), "{:#}", report.0);
    }
    shop.commit("docs: one more", "--- notes.txt\nmore");
    shop.report("status --wait").is("CLEAN");
}
