//! Pull requests and their checks, through the real `gh` and `glab`.

use std::sync::atomic::{AtomicU32, Ordering};

use crate::push::topic;
use crate::push_answers::QUESTION;
use crate::support::forge::{Forge, LOG_LINE, Script};
use crate::support::{Repo, assert_has, eventually, review};

const QUICK: &str = "[push]\npoll = '50ms'\nwatch = '0s'\nno_checks_timeout = '100ms'\nchecks_timeout = '200ms'\n";

fn mender(findings: &str) -> String {
    format!("{}grep -q '{LOG_LINE}' $prompt && echo here >widget.txt; true", review(findings))
}

/// Red on a commit with `needs-widget.txt`, until it has `widget.txt` too.
fn needs_widget() -> Script {
    Box::new(|has| vec![("build", if has("needs-widget.txt") && !has("widget.txt") { "FAILURE" } else { "SUCCESS" })])
}

fn needing_widget(findings: &str, config: &str) -> (Repo, Repo) {
    let (shop, origin) = topic(&mender(findings), config);
    shop.commit("chore: need a widget", "--- needs-widget.txt\nyes");
    (shop, origin)
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_branch_goes_through_a_parked_finding_and_a_red_check_to_checks_passed() {
    let (shop, origin) =
        needing_widget(QUESTION, &format!("{QUICK}[commands]\ntest = 'node --test; git rev-parse HEAD >$HOME/tested'"));
    let (looks, verdict) = (AtomicU32::new(0), needs_widget());
    let slow = move |has: &dyn Fn(&str) -> bool| match looks.fetch_add(1, Ordering::Relaxed) {
        0 => vec![],
        1 => vec![("build", "PENDING")],
        _ => verdict(has),
    };
    let forge = Forge::github(&shop, Box::new(slow));
    let parked = shop.report("push --intent 'Charge @all for <b>every</b> unit'");
    assert!(parked.is("PARKED").text("link").is_empty() && forge.server.seen().is_empty());

    let report = shop.report(&format!("respond {} approve", parked.text("run")));
    report.is("CLEAN").has("CHECK_FAILED", "state=fixed symbol=build").has("REVIEW", "state=waived");
    assert_eq!(
        (report.text("outcome"), report.text("link")),
        ("checks-passed", "http://github.localhost/acme/shop/pull/1")
    );
    assert_eq!(
        (origin.git("show topic:widget.txt"), shop.read("../tested").trim()),
        ("here".into(), &*origin.git("rev-parse topic"))
    );
    assert_has(&forge.body(), &["for \\<b\\>every", "**waived**", "# pass 2", &report.text("head")[..12]]);
    assert!(!forge.body().contains("@all") && origin.git("log -1 --format=%s main") == "chore: configure");

    forge.state.lock().unwrap().body.as_mut().unwrap().insert_str(0, "A person's note.\n");
    shop.report("push --intent 'Charge for all'").is("CLEAN");
    assert!(
        forge.body().starts_with("A person's note.") && forge.body().matches("## Intent\n\nCharge for").count() == 1
    );
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn pending_cancelled_missing_and_inherited_checks_are_not_green_and_cost_no_attempt() {
    let (shop, _) = topic(&mender(""), &format!("{QUICK}ignore_checks = ['flaky*']"));
    let forge = Forge::github(&shop, needs_widget());
    for (state, why) in [
        ("PENDING", "gave up waiting for build"),
        ("CANCELLED", "did not run to its end"),
        ("STARTUP_FAILURE", "did not run to its end"),
        ("SKIPPED", "a check to start"),
        ("FAILURE", "on the base branch too"),
    ] {
        forge.state.lock().unwrap().script = Box::new(move |_| vec![("build", state), ("flaky (linux)", "SUCCESS")]);
        let report = shop.report("push --yes");
        assert_has(&report.is("PARKED").one("CHECKS_NOT_GREEN").to_string(), &[why]);
        assert_eq!((report.text("outcome"), shop.prompts("fix")), ("pull-request-open", 0));
    }
    forge.state.lock().unwrap().script = Box::new(|_| vec![("build", "SUCCESS"), ("flaky (linux)", "FAILURE")]);
    assert_eq!(shop.report("resume").is("CLEAN").text("outcome"), "checks-passed");
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn attempts_at_a_red_check_are_bounded() {
    let (shop, _) = topic(&format!("{}date +%N >>try.txt", review("")), QUICK);
    shop.commit("chore: need a widget", "--- needs-widget.txt\nyes");
    let _forge = Forge::github(&shop, needs_widget());
    shop.report("push").is("NEEDS_ATTENTION").has("CHECK_FAILED", "state=open");
    assert_eq!(shop.prompts("fix"), 2);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_green_pull_request_is_watched_until_it_is_merged_and_rebased_when_its_base_conflicts() {
    let agent = format!("{}sed -i '/^[<=>]\\{{7\\}}/d' notes.txt", review(""));
    let (shop, origin) = topic(&agent, "[push]\npoll = '100ms'");
    shop.commit("docs: mine", "--- notes.txt\nmine");
    let forge = Forge::github(&shop, needs_widget());
    let first = shop.report("push").is("CLEAN").text("head").to_string();
    assert_eq!(shop.report("status --wait").text("activity"), "watching");
    shop.someone_pushes("main", "--- notes.txt\ntheirs");
    eventually(|| {
        Some(shop.report("status")).is_some_and(|it| it.text("activity") == "watching" && it.text("head") != first)
    });
    assert_eq!(origin.git("show topic:notes.txt"), "theirs\nmine");
    forge.state.lock().unwrap().is_merged = true;
    eventually(|| shop.report("status").is("CLEAN").text("activity") == "ended");
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn watching_ends_when_nothing_moves_or_on_abort() {
    let (shop, _) = topic(&review(""), "");
    let _forge = Forge::github(&shop, needs_widget());
    shop.tidegate(&format!("abort {}", shop.report("push").text("run"))).ok();
    assert_eq!(shop.report("status").is("CLEAN").text("activity"), "ended");
    shop.write_at("../.config/tidegate/config.toml", "[push]\nwatch = '1s'");
    shop.report("push").is("CLEAN");
    eventually(|| shop.report("status").text("activity") == "ended");
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn gitlab_gets_a_merge_request_and_its_red_job_is_mended() {
    let (shop, origin) = needing_widget("", QUICK);
    let forge = Forge::gitlab(&shop, needs_widget());
    let report = shop.report("push --intent '/merge'");
    assert_eq!(
        (report.is("CLEAN").text("outcome"), origin.git("show topic:widget.txt")),
        ("checks-passed", "here".into())
    );
    assert_has(&forge.body(), &["\\/merge", "CHECK_FAILED"]);
    assert_eq!(forge.server.seen().iter().filter(|it| it.line.starts_with("POST")).count(), 1);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_forge_is_found_behind_an_ssh_alias_and_a_short_address() {
    for url in ["git@work:acme/shop.git", "short:shop.git"] {
        let (shop, _) = topic(&review(""), QUICK);
        let _forge = Forge::github(&shop, needs_widget());
        // It knows the alias, and serves the bare repository in place of connecting.
        let ssh = r#"[ $1 = -G ] && exec echo hostname github.localhost
            for last; do :; done; exec git $(echo "${last%% *}" | cut -c5-) $HOME/origin.git"#;
        shop.set_env("GIT_SSH_COMMAND", shop.script("../ssh", ssh).to_str().unwrap())
            .set_env("GIT_SSH_VARIANT", "simple");
        shop.git("config url.git@work:acme/.insteadOf short:");
        shop.git(&format!("remote set-url origin {url}"));
        assert_eq!(shop.report("push").is("CLEAN").text("outcome"), "checks-passed");

        shop.script("../ssh", &ssh.replace("github.localhost", "$2"));
        shop.report("push").is("INCOMPLETE").ended("pr", "unchecked", "`work`");
    }
}
