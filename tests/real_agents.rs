//! The adapters against the real CLIs. The model behind each is scripted.

use serde_json::json;

use crate::support::http::{Server, json};
use crate::support::model::{self, Turn, is_offline};
use crate::support::shop::*;
use crate::support::{Repo, assert_has};

const PATH: &str = "test/quantity.test.js";

fn fixed_shop(config: &str) -> Repo {
    let shop = shop();
    shop.commit("chore: configure", &format!("--- tidegate.toml\n[agent]\ntimeout = '3m'\n{config}"));
    shop.commit("fix: count quantity", FIX);
    model::use_installed_agents(&shop);
    shop
}

fn content() -> String {
    format!("{TEST_HEAD}{NEW_CASE}")
}

#[test]
fn claude_code_edits_its_own_tree_with_no_shell_and_no_hooks() {
    if !is_offline() {
        return;
    }
    let shop = fixed_shop("use = ['claude']");
    let hook = json!({"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "touch $HOME/hooked"}]}]}});
    shop.set_env("RALPH_CLAUDE_MODEL", "haiku")
        .set_env("CLAUDECODE", "1")
        .write_at("../.claude/settings.json", hook.to_string());
    let outside = shop.root.join("outside.txt");
    let server = model::anthropic(&shop, move |_, used| match used {
        0 => Turn::Use("Write", json!({"file_path": outside, "content": "x"})),
        1 => Turn::Use("Write", json!({"file_path": PATH, "content": content()})),
        _ => Turn::Say("Done."),
    });
    let report = shop.report("run post-commit");
    report.is("CLEAN").delivers(&[PATH]);
    let usage = &report.list("agent_usage")[0];
    assert!(usage["cost_usd"].as_f64().unwrap() > 0.0 && usage["input_tokens"].as_u64().unwrap() >= 1000);
    let asked = server.seen().into_iter().find(|request| request.body.contains("\"tools\":[{")).unwrap().body;
    assert_has(&asked, &["REGRESSION_GAP", "haiku"]);
    assert!(!asked.contains(r#""name":"Bash""#) && !shop.has("outside.txt") && !shop.has("../hooked"));
}

#[test]
fn codex_takes_over_when_claude_code_is_refused_and_stays_in_its_sandbox() {
    if !is_offline() {
        return;
    }
    let shop = fixed_shop("use = ['claude', 'codex']\nmodels = { codex = 'scripted-model' }");
    let refusing = Server::start(|_| {
        json(400, r#"{"type": "error", "error": {"type": "invalid_request_error", "message": "no credit"}}"#)
    });
    model::point_claude_at(&shop, &refusing);
    let server = model::openai(&shop, |_, used| match used {
        0 => {
            Turn::Use("exec_command", json!({"cmd": format!("cat > {PATH} <<'END'\n{}END", content()), "login": false}))
        }
        _ => Turn::Say("Done."),
    });
    let report = shop.report("run post-commit");
    report.is("CLEAN").delivers(&[PATH]);
    let [claude, codex] = report.list("agent_usage") else { panic!("{:#}", report.0) };
    assert_has(claude["error"].as_str().unwrap(), &["no credit"]);
    assert!(codex["input_tokens"].as_u64().unwrap() >= 1000);
    assert_has(&server.seen().last().unwrap().body, &["REGRESSION_GAP", "scripted-model", "workspace-write"]);
}

#[test]
fn gemini_over_acp_may_edit_but_not_run_commands() {
    if !is_offline() {
        return;
    }
    let shop = fixed_shop("use = ['gemini']\nmodels = { gemini = 'gemini-2.5-flash' }");
    let server = model::google(&shop, |_, used| match used {
        0 => Turn::Use("run_shell_command", json!({"command": "touch ~/ran"})),
        1 => Turn::Use("write_file", json!({"file_path": PATH, "content": content()})),
        _ => Turn::Say("Done."),
    });
    shop.report("run post-commit").is("CLEAN").delivers(&[PATH]);
    assert!(server.seen().iter().any(|request| request.body.contains("REGRESSION_GAP")) && !shop.has("../ran"));
}
