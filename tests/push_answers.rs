//! Parked runs: answers, memory, and telling people.

use crate::push::topic;
use crate::support::http::{Server, json};
use crate::support::{BINARY, Report, assert_has, eventually, review};

pub const QUESTION: &str = r#"{"priority": "high", "path": "src/cart.js", "line": 2, "message": "Is a missing quantity meant to give NaN?", "action": "ask-user"}"#;
const FAULT: &str = r#"{"priority": "high", "path": "README.md", "message": "Say please", "action": "auto-fix"}"#;

fn id<'a>(report: &'a Report, path: &str) -> &'a str {
    report.all("REVIEW").into_iter().find(|finding| finding["path"] == path).unwrap()["id"].as_str().unwrap()
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn findings_are_answered_one_by_one_and_an_approval_outlasts_the_run_and_a_rewording() {
    let reworded = QUESTION.replace("Is a missing", "So is a missing");
    let agent = format!(
        "case $TIDEGATE_ROLE-$attempt in review-1) {};; review-2) {};; review-*) {};; fix-*) echo Please. >>README.md ;; esac",
        review(&format!("{QUESTION}, {FAULT}")),
        review(""),
        review(&reworded)
    );
    let (shop, origin) = topic(&agent, "");
    let parked = shop.report("push");
    let (run, question) = (parked.is("PARKED").text("run"), id(&parked, "src/cart.js"));
    assert_eq!((parked.text("activity"), shop.prompts("fix")), ("parked", 0));
    shop.tidegate(&format!("respond {run} approve --findings zz")).refused(&[question]);

    // The second review forgets the question, which does not answer it.
    let fixed =
        shop.report(&format!("respond {run} fix --findings {} --instructions gently", id(&parked, "README.md")));
    assert_eq!(id(fixed.is("PARKED"), "src/cart.js"), question);
    assert_has(&shop.prompt("fix", 1), &["Say please", "gently"]);
    assert!(!shop.prompt("fix", 1).contains("NaN") && origin.git("branch --list topic").is_empty());
    let states: Vec<_> = shop
        .report(&format!("respond {run} approve"))
        .is("CLEAN")
        .all("REVIEW")
        .iter()
        .map(|it| it["state"].clone())
        .collect();
    assert_eq!(states, ["waived", "fixed"]);

    shop.commit("docs: more", "--- more.md\n# More");
    shop.report("push").is("CLEAN").has("REVIEW", &format!("id={question} state=waived"));
    assert_has(&shop.prompt("review", 3), &["a person approved"]);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn rounds_of_fixes_are_capped_and_skip_goes_on_without_the_step() {
    let (shop, _) = topic(&format!("{}date +%N >>notes.txt", review(FAULT)), "[push]\nfix_rounds = 1");
    let run = shop.report("push").text("run").to_string();
    shop.report(&format!("respond {run} fix")).is("PARKED");
    shop.tidegate(&format!("respond {run} fix")).refused(&["all its rounds"]);
    shop.report(&format!("respond {run} skip"))
        .is("CLEAN")
        .ended("review", "skipped", "left out")
        .has("REVIEW", "state=waived");
    shop.tidegate(&format!("respond {run} approve")).refused(&["not parked"]);
}

#[test]
fn an_agent_of_the_gate_cannot_answer_and_a_new_push_supersedes() {
    let tries = format!(
        "[ -e $HOME/run ] && env -u TIDEGATE_RUN {BINARY} -C $HOME/shop respond $(cat $HOME/run) approve 2>$HOME/said"
    );
    let (shop, _) = topic(&format!("{tries}\n{}", review(QUESTION)), "");
    let first = shop.report("push").text("run").to_string();
    shop.write_at("../run", &first);
    shop.git("switch --quiet --create other");
    shop.report("push").is("PARKED");
    assert_has(&shop.read("../said"), &["cannot answer"]);

    shop.git("switch --quiet topic");
    let second = shop.report("push").is("PARKED").text("run").to_string();
    assert_has(shop.report(&format!("status {first}")).is("ABORTED").text("reason"), &["superseded"]);
    shop.tidegate(&format!("resume {first}")).refused(&[&second]);
    assert_eq!(shop.prompts("review"), 2);
    shop.at("..").tidegate(&format!("-C shop/src abort {second}")).ok();
    shop.report("status").is("ABORTED");
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn people_are_told_when_a_run_parks_and_when_it_ends() {
    let hook = Server::start(|_| json(200, "{}"));
    let (shop, _) = topic(&review(QUESTION), "");
    let personal = format!("notify = 'echo $TIDEGATE_STATUS >>$HOME/told'\nwebhook = '{}/hook'", hook.url);
    shop.write_at("../.config/tidegate/config.toml", personal);
    shop.report(&format!("respond {} approve", shop.report("push").text("run")));
    assert_eq!(shop.read("../told"), "PARKED\nCLEAN\n");
    assert_has(&hook.seen()[0].body, &["\"status\":\"PARKED\"", "NaN", "\"text\":"]);
    assert_eq!(hook.seen().len(), 2);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn status_tells_working_stalled_and_dead_apart_and_a_silent_agent_is_ended() {
    let agent = format!(
        "[ -e $HOME/go ] || {{ until [ -e $HOME/hush ]; do echo . >&2; sleep 0.1; done; sleep 100; }}\n{}",
        review("")
    );
    let (shop, _) = topic(&agent, "");
    shop.write_at("../.config/tidegate/config.toml", "stall_after = '2s'");
    let mut run = shop.spawn("push");
    eventually(|| shop.prompts("review") == 1 && shop.report("status").text("activity") == "working");
    shop.write_at("../hush", "");
    eventually(|| shop.report("status").text("activity") == "stalled");
    run.kill().and_then(|()| run.wait()).unwrap();
    assert_eq!(shop.report("status").is("ABORTED").text("activity"), "dead");

    shop.write_at("../.config/tidegate/config.toml", "[agent]\nidle_timeout = '1s'");
    shop.report("resume").is("ERROR").ended("review", "error", "silent");
    shop.write_at("../.config/tidegate/config.toml", "");
    shop.write_at("../go", "");
    shop.report("resume").is("CLEAN");
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn an_approval_does_not_cover_like_words_about_other_code() {
    let elsewhere = QUESTION.replace("quantity", "price").replace("2,", "1,");
    let (shop, _) = topic(&format!("if [ $attempt = 1 ]; then {}fi\n{}", review(QUESTION), review(&elsewhere)), "");
    shop.report(&format!("respond {} approve", shop.report("push").text("run"))).is("CLEAN");
    shop.commit("docs: more", "--- more.md\n# More");
    shop.report("push").is("PARKED");
}
