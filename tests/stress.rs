//! Signals at random moments of whole runs. `scripts/stress` runs many more of them.

use std::os::unix::process::CommandExt;
use std::process::Stdio;
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::Pid;

use crate::support::shop::*;
use crate::support::{BINARY, Repo, assert_has, eventually, review};

/// Each agent leaves a child behind.
const SLOWLY: &str = "sleep 1000 >/dev/null 2>&1 & sleep 0.1";

struct Scenario {
    command: &'static str,
    set_up: fn() -> Repo,
    /// What no signal may change.
    precious: fn(&Repo) -> String,
    check_result: fn(&Repo),
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

/// Gives the user a stash, a staged edit and an untracked file.
fn with_loose_ends(shop: Repo) -> Repo {
    shop.write("--- package.json\nstashed");
    shop.git("stash --quiet");
    shop.write("--- staged.txt\nstaged\n--- mine.txt\nmine");
    shop.git("add staged.txt");
    shop
}

fn whole_checkout(shop: &Repo) -> String {
    shop.state() + &shop.git("branch --list --verbose --no-abbrev main topic --format=%(objectname)")
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn post_commit() {
    stress(&Scenario {
        command: "run post-commit",
        set_up: || {
            let shop = shop_with_good_agent(SLOWLY, "");
            shop.commit("fix: count quantity", &format!("{FIX}{MOVED_DOC}"));
            with_loose_ends(shop)
        },
        precious: whole_checkout,
        check_result: |shop| {
            assert_has(&shop.delivered(&shop.report("status"), "test/cart.test.js"), &["counts quantity"]);
            assert_has(&shop.delivered(&shop.report("status"), "README.md"), &["basket.md"]);
        },
    });
}

#[test]
fn tasks() {
    stress(&Scenario {
        command: "task --file ../plan.md --validate --review",
        set_up: || {
            let shop = shop();
            let work = r#"name=$(sed -n '/^# The task/{n;n;p;q}' "$prompt"); echo once >>$name.txt"#;
            shop.agent(&format!("{SLOWLY}\n{}{work}", review("")), "[commands]\ntest = 'true'");
            shop.write_at("../plan.md", "## Tasks\n- [ ] 1 — a\n- [ ] 2 — b\n- [ ] 3 — c\n## Dependencies\n1 -> 3\n");
            with_loose_ends(shop)
        },
        precious: |shop| shop.git("status --porcelain -- :!.ralph") + &shop.git("stash list") + &shop.read("mine.txt"),
        check_result: |shop| {
            assert_eq!(shop.git("show HEAD:a.txt HEAD:b.txt HEAD:c.txt"), "once\nonce\nonce");
            assert_eq!(
                (shop.git("rev-list --count HEAD"), shop.read("../plan.md").matches("[x]").count()),
                ("5".into(), 3)
            );
        },
    });
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn push() {
    stress(&Scenario {
        command: "push",
        set_up: || {
            let shop = shop();
            shop.agent(&format!("{SLOWLY}\n{}rm bad.txt", review("")), "[commands]\nlint = 'test ! -e bad.txt'");
            shop.start_topic();
            shop.commit("docs: move", &format!("{MOVED_DOC}--- bad.txt\nx"));
            shop.someone_pushes("main", "--- theirs.md\n# Theirs");
            with_loose_ends(shop)
        },
        precious: whole_checkout,
        check_result: |shop| {
            let origin = shop.at("../origin.git");
            assert_eq!(origin.git("rev-parse topic"), shop.report("status").text("head"));
            assert_eq!(
                (origin.git("rev-list --count main..topic"), origin.git("ls-tree topic bad.txt")),
                ("3".into(), String::new())
            );
        },
    });
}

fn stress(scenario: &Scenario) {
    let (seed, rounds) = (setting("TIDEGATE_SEED", 1), setting("TIDEGATE_ROUNDS", 4));
    let undisturbed =
        |_| Duration::from_millis((scenario.set_up)().report(scenario.command).is("CLEAN").0["ms"].as_u64().unwrap());
    // The first may have had to compile its steps.
    let length = (0..2).map(undisturbed).min().unwrap();
    let (mut in_mid_run, mut slowest_stop) = (0, Duration::ZERO);
    for round in 0..rounds {
        let draw = xxhash_rust::xxh3::xxh3_64_with_seed(format!("{} {round}", scenario.command).as_bytes(), seed);
        let (shop, delay) = ((scenario.set_up)(), length.mul_f64((draw % 1000) as f64 / 1000.0));
        let before = (scenario.precious)(&shop);
        let mut command = shop.command(BINARY, &scenario.command.split(' ').collect::<Vec<_>>());
        let mut run = command.process_group(0).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        std::thread::sleep(delay);
        let (pid, sent) = (Pid::from_raw(run.id() as i32), Instant::now());
        let _ = match round % 4 {
            0 | 1 => kill(pid, Signal::SIGKILL),
            2 => killpg(pid, Signal::SIGKILL),
            _ => killpg(pid, Signal::SIGINT),
        };
        run.wait().unwrap();
        slowest_stop = slowest_stop.max(sent.elapsed());

        let _context = OnFailure(format!("seed {seed}, round {round}, after {delay:?}"));
        eventually(|| (scenario.precious)(&shop) == before);
        in_mid_run += u32::from(finish(&shop, scenario.command));
        (scenario.check_result)(&shop);
        assert_eq!((scenario.precious)(&shop), before);
        eventually(|| !has_processes(&shop));
        shop.git("fsck --no-dangling --no-progress");
    }
    println!(
        "{}: {rounds} signals, {in_mid_run} of them in mid-run; the slowest stop took {slowest_stop:.2?}",
        scenario.command
    );
}

/// Says whether there was a run to resume.
fn finish(shop: &Repo, command: &str) -> bool {
    if shop.tidegate("status").stderr.contains("nothing has run") {
        shop.report(command).is("CLEAN");
        return false;
    }
    // A child that was being started has the run's lock for an instant.
    eventually(|| shop.report("status").status() != "RUNNING");
    let (stopped, log) = (shop.report("status"), shop.tidegate("logs").ok());
    assert!(["ABORTED", "CLEAN"].contains(&stopped.status()), "{:#}", stopped.0);
    shop.report("resume").is("CLEAN");
    let events =
        |log: &str| log.lines().filter(|line| !line.starts_with("Prompts")).map(String::from).collect::<Vec<_>>();
    let later = events(&shop.tidegate("logs").ok()).split_off(events(&log).len()).join("\n");
    // A new commit is checked by every step.
    let on_same_commit = later.split("the branch is now at").next().unwrap();
    for step in stopped.list("steps").iter().filter(|step| step["status"] == "passed") {
        assert!(!on_same_commit.contains(&format!("  {}: started", step["id"].as_str().unwrap())), "{log}\n{later}");
    }
    stopped.status() == "ABORTED"
}

fn has_processes(shop: &Repo) -> bool {
    let home = format!("HOME={}\0", shop.home.display());
    let mut environments =
        std::fs::read_dir("/proc").unwrap().filter_map(|it| std::fs::read(it.ok()?.path().join("environ")).ok());
    environments.any(|environment| String::from_utf8_lossy(&environment).contains(&home))
}

struct OnFailure(String);

impl Drop for OnFailure {
    fn drop(&mut self) {
        std::thread::panicking().then(|| eprintln!("{}", self.0));
    }
}
