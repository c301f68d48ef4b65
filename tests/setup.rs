//! `init`, `doctor`, `schema` and `completions`.

use serde_json::Value;

use crate::reports::is_valid;
use crate::support::shop::*;
use crate::support::{BINARY, PROJECT, Repo, assert_has};

/// With a stand-in for Claude Code, which says if it is ever started, and no other agent.
fn with_claude(repo: Repo) -> Repo {
    repo.keep_on_path(&["git", "sh", "node", "npm", "script"]);
    repo.script("../only/claude", "echo >$HOME/started");
    repo
}

/// Its health and its message.
fn examined(repo: &Repo, subject: &str) -> String {
    let ran = repo.tidegate("doctor --format json");
    let verdicts: Vec<Value> = serde_json::from_str(&ran.stdout).unwrap();
    assert_eq!(ran.code, i32::from(verdicts.iter().any(|it| it["health"] == "broken")));
    let verdict = verdicts.iter().find(|verdict| verdict["subject"] == subject).unwrap();
    format!("{}: {}", verdict["health"].as_str().unwrap(), verdict["message"].as_str().unwrap())
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn unasked_init_turns_nothing_on_and_overwrites_nothing() {
    let shop = with_claude(shop());
    assert_has(&shop.tidegate("init").ok(), &["Node", "npm run test", "No agent is turned on", "--with post-commit"]);
    assert_has(&shop.read("tidegate.toml"), &["\ntest = \"npm run test\"", "# use = [\"claude\"]"]);
    assert_eq!((shop.git("status --porcelain"), shop.has("../started")), ("?? tidegate.toml".into(), false));

    shop.write("--- tidegate.toml\n# mine\n--- .claude/commands/quality-gate.md\nmine");
    assert_has(&shop.tidegate("init --agent claude --with post-commit,stop,push,commands").ok(), &["left as it is"]);
    assert_eq!(shop.read("tidegate.toml") + &shop.read(".claude/commands/quality-gate.md"), "# mine\nmine\n");
    assert_has(&shop.read(".claude/commands/post-commit-loop-bootstrap.md"), &["$ARGUMENTS"]);
    ["post-commit hook", "stop hook", "push remote"]
        .into_iter()
        .for_each(|it| assert_has(&examined(&shop, it), &["ok: ", "will"]));
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn on_a_terminal_init_says_what_an_agent_means_before_it_asks() {
    let shop = with_claude(shop());
    let shown = shop.on_terminal("y\ny\nn\nn\nn\n", &format!("{BINARY} init"));
    assert!(shown.find("send it your code").unwrap() < shown.find("Turn on claude?").unwrap());
    assert_has(&examined(&shop, "agent"), &["ok: claude"]);
    assert_eq!(["post-commit hook", "stop hook"].map(|it| examined(&shop, it).starts_with("ok")), [true, false]);
}

#[test]
fn init_leaves_commands_where_they_are_stated_and_works_before_the_first_commit() {
    let repo = Repo::empty();
    repo.keep_on_path(&["git", "sh"]);
    repo.write(
        "--- go.mod\nmodule shop\n--- AGENTS.md\n## Validation Commands\r\n- tests: `true \"a\"`\r\n- `echo other`",
    );
    assert_has(&repo.tidegate("init").ok(), &["Go", "echo other"]);
    assert_has(&repo.read("tidegate.toml"), &["come from AGENTS.md", r##"# test = "true \"a\"""##]);
    repo.report("run validate").is("CLEAN");
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn doctor_names_what_would_keep_a_gate_from_working() {
    let shop = with_claude(shop());
    shop.tidegate("init --with post-commit,stop,push").ok();
    let is_broken = |subject: &str, why: &str| assert_has(&examined(&shop, subject), &["broken: ", why, "\nhint: "]);
    shop.write("--- tidegate.toml\n[agent]\nuse = ['codex']\n[commands]\ntest = 'CI=1 missing-runner'");
    is_broken("agent", "codex");
    is_broken("commands", "missing-runner");
    is_broken("post-commit hook", "only analyses");
    shop.git("config core.hooksPath .husky/_");
    is_broken("post-commit hook", "does not call it");
    shop.write("--- .claude/settings.local.json\n{\"disableAllHooks\": true}");
    is_broken("stop hook", "turn all hooks off");
    shop.git("remote set-url tidegate /moved/.git/tidegate/gate.git");
    is_broken("push remote", "has moved");
    shop.write("--- tidegate.toml\n[agnet]");
    is_broken("configuration", "tidegate.toml:1");
    shop.pipeline("mine", "[[step]]\nid = 'a'\nuses = 'clasifier'");
    is_broken("pipelines", "did you mean `classifier`");
}

pub fn fits_schema(of: &str, text: &str) -> Result<(), String> {
    let schema = serde_json::from_str(&Repo::empty().tidegate(&format!("schema {of}")).ok()).unwrap();
    is_valid(schema, &toml::from_str(text).unwrap())
}

#[test]
fn the_schemas_take_our_own_files_and_refuse_a_typo() {
    for file in std::fs::read_dir(format!("{PROJECT}/pipelines")).unwrap() {
        let path = file.unwrap().path();
        if path.is_file() {
            fits_schema("pipeline", &std::fs::read_to_string(path).unwrap()).unwrap();
        }
    }
    fits_schema("config", include_str!("../tidegate.toml")).unwrap();
    assert!(
        fits_schema("config", "[agent]\ntimout = '1m'").is_err()
            && fits_schema("pipeline", "[[step]]\nrun = 'x'").is_err()
    );
}

#[test]
fn bash_completes_commands_and_values() {
    let repo = Repo::empty().with_tidegate_on_path();
    let complete = |words: &str| {
        let script = format!(
            "source <(tidegate completions bash); COMP_WORDS=({words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            _tidegate tidegate ${{COMP_WORDS[-1]}} ${{COMP_WORDS[-2]}}; echo ${{COMPREPLY[@]}}"
        );
        repo.call("bash", &["-c", &script]).ok()
    };
    assert_eq!([complete("tidegate doc"), complete("tidegate check --format sa")], ["doctor", "sarif"]);
}
