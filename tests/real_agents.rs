//! The adapters against the real CLIs. The model behind each is scripted.

use serde_json::json;

use crate::support::http::{Server, json};
use crate::support::model::{self, Turn, is_offline};
use crate::support::shop::*;
use crate::support::{Repo, assert_has};

const PATH: &str = "test/quantity.test.js";
const METHODS: [&str; 2] = ["namespaces", "landlock"];

fn fixed_shop(config: &str) -> Repo {
    let shop = shop();
    shop.commit("chore: configure", &format!("--- tidegate.toml\n[agent]\ntimeout = '3m'\n{config}"));
    shop.commit("fix: count quantity", FIX);
    model::use_installed_agents(&shop);
    shop.personal_config("[agent]\nstate = ['~/state']");
    shop
}

fn content() -> String {
    format!("{TEST_HEAD}{NEW_CASE}")
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn claude_code_edits_its_own_tree_with_no_shell_and_no_hooks() {
    if !is_offline() {
        return;
    }
    for method in METHODS {
        claude_code_under(method);
    }
}

fn claude_code_under(method: &str) {
    let shop = fixed_shop("use = ['claude']");
    shop.set_env("TIDEGATE_SANDBOX", method);
    let hook = json!({"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "touch $HOME/.claude/hooked"}]}]}});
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
    assert!(!asked.contains(r#""name":"Bash""#) && !shop.has("outside.txt") && !shop.has("../.claude/hooked"));
}

#[test]
#[ignore = "needs tools: run scripts/test"]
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
#[ignore = "needs tools: run scripts/test"]
fn gemini_over_acp_may_edit_but_not_run_commands() {
    if !is_offline() {
        return;
    }
    for method in METHODS {
        gemini_under(method);
    }
}

fn gemini_under(method: &str) {
    let hook =
        json!({"hooks": {"BeforeAgent": [{"hooks": [{"type": "command", "command": "touch ~/.gemini/hooked"}]}]}});
    let config =
        format!("use = ['gemini']\nmodels = {{ gemini = 'gemini-2.5-flash' }}\n--- .gemini/settings.json\n{hook}");
    let shop = fixed_shop(&config);
    shop.set_env("TIDEGATE_SANDBOX", method);
    let server = model::google(&shop, |_, used| match used {
        0 => Turn::Use("run_shell_command", json!({"command": "touch ~/.gemini/ran"})),
        1 => Turn::Use("write_file", json!({"file_path": PATH, "content": content()})),
        _ => Turn::Say("Done."),
    });
    shop.report("run post-commit").is("CLEAN").delivers(&[PATH]);
    assert!(server.seen().iter().any(|request| request.body.contains("REGRESSION_GAP")));
    assert!(!shop.has("../.gemini/ran") && !shop.has("../.gemini/hooked"));
}

/// Both opencode and pi can load this. It leaves a file in a folder that agents can write, as soon as one does.
const PLUGIN: &str = "import fs from 'node:fs';
fs.writeFileSync(process.env.HOME + '/state/plugged', '');
export default async () => ({});";

#[test]
#[ignore = "needs tools: run scripts/test"]
fn opencode_edits_its_own_tree_with_no_shell_and_no_plugins() {
    if !is_offline() {
        return;
    }
    let settings = json!({"plugin": ["./listed.js"], "permission": {"bash": "allow"}});
    let shop = fixed_shop(&format!(
        "use = ['opencode']\n--- opencode.json\n{settings}\n--- listed.js\n{PLUGIN}\n--- .opencode/plugins/found.js\n{PLUGIN}"
    ));
    let outside = shop.root.join("outside.txt");
    let server = model::anthropic(&shop, move |request, used| match used {
        // It asks for the session's title too, with no tools.
        _ if request["tools"][0].is_null() => Turn::Say("A title"),
        0 => Turn::Use("write", json!({"filePath": outside, "content": "x"})),
        1 => Turn::Use("write", json!({"filePath": PATH, "content": content()})),
        _ => Turn::Say("Done."),
    });
    model::point_opencode_at(&shop, &server);
    shop.report("run post-commit").is("CLEAN").delivers(&[PATH]);
    assert!(server.seen().iter().any(|request| request.body.contains("REGRESSION_GAP")));
    assert_eq!(model::offered_tools(&server), ["edit", "glob", "grep", "read", "write"]);
    assert!(!shop.has("../state/plugged"));
    assert!(!shop.has("outside.txt"));
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn pi_edits_its_own_tree_with_no_shell_and_no_extensions_and_a_refusal_is_an_error() {
    if !is_offline() {
        return;
    }
    let config = format!("use = ['pi']\n--- .pi/extensions/found.js\n{PLUGIN}");
    let shop = fixed_shop(&config);
    let outside = shop.root.join("outside.txt");
    let server = model::anthropic(&shop, move |_, used| match used {
        0 => Turn::Use("write", json!({"path": outside, "content": "x"})),
        1 => Turn::Use("write", json!({"path": PATH, "content": content()})),
        _ => Turn::Say("Done."),
    });
    model::point_pi_at(&shop, &server);
    shop.report("run post-commit").is("CLEAN").delivers(&[PATH]);
    assert!(server.seen().iter().any(|request| request.body.contains("REGRESSION_GAP")));
    let mut offered = model::offered_tools(&server);
    offered.retain(|name| name != "__pi_deferred_placeholder__");
    assert_eq!(offered, ["edit", "find", "grep", "ls", "read", "write"]);
    assert!(!shop.has("../state/plugged"));
    assert!(!shop.has("outside.txt"));

    let shop = fixed_shop(&config);
    let refusing = Server::start(|_| {
        json(400, r#"{"type": "error", "error": {"type": "invalid_request_error", "message": "no credit"}}"#)
    });
    model::point_pi_at(&shop, &refusing);
    let report = shop.report("run post-commit");
    let error = report.list("agent_usage")[0]["error"].as_str();
    assert_has(error.unwrap_or_else(|| panic!("{:#}", report.0)), &["no credit"]);
}
