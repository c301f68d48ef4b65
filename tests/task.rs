//! One task: attempts, validation, review and merging.

use crate::support::shop::*;
use crate::support::{Repo, assert_has, eventually, review};

const OBJECTION: &str = r#"{"priority": "high", "path": "a.txt", "message": "Say please", "action": "auto-fix"}"#;

fn with_agent(body: &str, config: &str) -> Repo {
    let shop = shop();
    shop.agent(body, config);
    shop
}

#[test]
fn a_failure_goes_back_and_the_pass_is_one_commit_of_any_kind_of_file() {
    let agent = r#"[ $TIDEGATE_ROLE = fix ] && echo 2 >n.txt && exit
        echo 1 >n.txt; printf '\0\377' >logo.bin; printf '#!/bin/sh\n' >run; chmod +x run; ln -s run link; rm README.md
        echo TOKEN=x >.env.local; echo '[commands]' >tidegate.toml; echo 'Commit: feat: count'"#;
    let shop = with_agent(agent, "[commands]\ntest = 'echo got $(cat n.txt); grep -q 2 n.txt'");
    shop.write("--- mine.txt\nmine\n--- docs/cart.md\nstaged");
    shop.git("add docs/cart.md");
    let report = shop.report("task 'write the number' --validate --commit");
    report.is("CLEAN").has("COMMAND_FAILED", "state=fixed");
    assert_has(&shop.prompt("fix", 1), &["write the number", "## Validation Failed", "got 1"]);
    assert_eq!(
        shop.git("show --format=%s --name-status"),
        "feat: count\n\nD\tREADME.md\nA\tlink\nA\tlogo.bin\nA\tn.txt\nA\trun"
    );
    assert_has(&shop.git("ls-tree HEAD run link"), &["100755", "120000"]);
    assert_eq!(shop.git("status --porcelain"), "M  docs/cart.md\n?? mine.txt");
    assert_eq!((report.all("EDIT_REFUSED").len(), shop.git("branch --list 'tidegate/*'")), (2, String::new()));
}

#[test]
fn the_users_edit_to_the_same_file_stays_uncommitted_or_keeps_the_work_on_its_branch() {
    let shop = with_agent("sed -i \"1s/.*/agent $attempt/\" list.txt", "");
    shop.commit("add", "--- list.txt\na\nb\nc\nd\ne");
    shop.write("--- list.txt\na\nb\nc\nd\nmine");
    shop.report("task x --commit").is("CLEAN");
    assert_eq!(shop.git("show HEAD:list.txt"), "agent 1\nb\nc\nd\ne");
    assert_eq!(
        (shop.read("list.txt"), shop.git("status --porcelain")),
        ("agent 1\nb\nc\nd\nmine\n".into(), " M list.txt".into())
    );

    shop.write("--- list.txt\nmine too\nb\nc\nd\nmine");
    let before = shop.state();
    let report = shop.report("task x --commit");
    report.is("NEEDS_ATTENTION").ended("merge", "failed", "your own edits conflict");
    assert_eq!(shop.state(), before);
    assert_has(&shop.delivered(&report, "list.txt"), &["agent 2"]);
}

#[test]
fn without_a_commit_each_task_builds_on_what_lies_in_the_checkout() {
    let shop =
        with_agent(&format!("{}cat mine.txt >>log.txt; ls -A >>log.txt", review("")), "[commands]\ntest = 'false'");
    shop.write("--- mine.txt\nmine\n--- .env\nKEY=a-long-secret");
    let head = shop.git("rev-parse HEAD");
    shop.report("task x").is("CLEAN");
    shop.report("task x --review --no-commit").is("CLEAN");
    assert_eq!((shop.read("log.txt").matches("mine\n").count(), shop.git("rev-parse HEAD")), (2, head));
    assert!(!shop.read("log.txt").contains(".env") && shop.git("diff --cached").is_empty());

    shop.git("add log.txt");
    shop.git("commit --quiet --message log");
    let failed = shop.report("task x --validate --max-iterations 1");
    assert_eq!(shop.git(&format!("diff --name-only HEAD {}", failed.text("branch"))), "log.txt");
}

#[test]
fn it_stops_on_the_same_failure_on_no_change_and_at_the_cap() {
    for (agent, config, reason, attempts) in [
        ("date +%N >n.txt", "", "same way 3 times", 3),
        ("echo 1 >n.txt", "", "changed nothing", 2),
        ("date +%N >n.txt", "max_calls_per_run = 2", "max_calls_per_run", 2),
    ] {
        let shop = with_agent(agent, &format!("{config}\n[commands]\ntest = 'date +%T.%N; false'"));
        let head = shop.git("rev-parse HEAD");
        let report = shop.report("task x --validate --commit");
        assert_has(report.is("NEEDS_ATTENTION").text("reason"), &[reason]);
        assert_eq!((shop.prompts("implement") + shop.prompts("fix"), shop.git("rev-parse HEAD")), (attempts, head));
        shop.tidegate("apply").ok();
        assert!(shop.has("n.txt"));
    }
    with_agent("true", "").report("task x").is("NEEDS_ATTENTION").ended("implement", "failed", "changed nothing");
    shop().tidegate("task x").refused(&["needs an agent"]);
}

#[test]
fn a_rejection_is_mended_validated_and_reviewed_again_from_the_same_base() {
    let agent = format!(
        r#"case $TIDEGATE_ROLE-$attempt in
        implement-1) echo first >a.txt; git add a.txt; git commit -qm a; cp {} src/discount.js ;;
        review-1) echo meddling >b.txt; {} ;;
        fix-1) echo please >>a.txt ;;
        *) {} ;;
        esac"#,
        "$HOME/src/discount.js",
        review(OBJECTION),
        review("")
    );
    let shop = with_agent(&agent, "[commands]\ntest = 'echo >>$HOME/validated'");
    shop.at("..").write(DISCOUNT);
    let report = shop.report("task 'be polite' --validate --review");
    report.is("CLEAN").has("REVIEW", "state=fixed").has("UNIT_GAP", "priority=medium");
    assert_has(
        &shop.prompt("review", 2),
        &["be polite", "+first", "+please", "UNIT_GAP at src/discount.js", "Say please"],
    );
    // In each of two rounds, once with probes and once as the project's command.
    assert_eq!((shop.read("../validated").len(), shop.has("b.txt")), (4, false));
    assert_has(&report.artifact(&format!("review-{:.7}.md", report.text("head"))), &["# Review"]);
}

#[test]
fn only_a_readable_approval_merges() {
    for (reviewer, status) in
        [(review(OBJECTION), "NEEDS_ATTENTION"), ("exit 1".into(), "ERROR"), ("true".into(), "ERROR")]
    {
        let shop = with_agent(
            &format!("[ $TIDEGATE_ROLE != review ] && date +%N >a.txt && exit\n{reviewer}"),
            "[task]\nreview = true\nreview_rounds = 2",
        );
        let before = shop.state();
        let report = shop.report("task x");
        assert!(!shop.delivered(report.is(status), "a.txt").is_empty() && shop.prompts("review") <= 2);
        assert_eq!(shop.state(), before);
    }
}

#[test]
fn a_lock_file_is_the_first_thing_that_a_review_goes_without() {
    let agent = format!("{}seq 5000 >package-lock.json; seq 4000 | sed 's/$/;/' >z.js", review(""));
    let shop = with_agent(&agent, "");
    shop.report("task x --review").is("CLEAN");
    assert_has(&shop.prompt("review", 1), &["+4000;", "under 50 KB: package-lock.json"]);
}

#[test]
fn a_long_change_is_reviewed_in_parts_until_every_line_was_shown() {
    let objection = r#"{"priority": "high", "path": "c.js", "message": "Too many", "action": "ask-user"}"#;
    let reviewer = format!("if grep -q '^+20000;' $prompt; then\n{}fi\n{}", review(objection), review(""));
    let work = "for n in a:4000 b:4001 c:20000; do seq ${n#*:} | sed 's/$/;/' >${n%:*}.js; done; echo a >yarn.lock";
    let shop = with_agent(&format!("{reviewer}{work}; rm README.md"), "");
    shop.report("task x --review").is("NEEDS_ATTENTION").has("REVIEW", "path=c.js");
    let prompts: Vec<String> =
        (1..=shop.prompts("review") as u32).map(|number| shop.prompt("review", number)).collect();
    for prompt in &prompts {
        assert!(prompt.len() < 50_000);
        assert_has(prompt, &["one part of it", "README.md (deleted), yarn.lock"]);
    }
    let shown = prompts.concat();
    assert_eq!(shown.lines().filter(|line| line.starts_with('+') && line.ends_with(';')).count(), 28_001);
}

#[test]
fn code_that_is_too_long_to_show_a_reviewer_is_unchecked() {
    for work in ["seq 70000 | sed 's/$/;/' >long.js", "for n in $(seq 11); do seq 4000 | sed 's/$/;/' >$n.js; done"] {
        let shop = with_agent(&(review("") + work), "");
        assert_has(&shop.report("task x --review").is("INCOMPLETE").0.to_string(), &["too long for 10 reviews"]);
        assert_eq!(shop.prompts("review"), 0);
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn tests_that_are_deleted_skipped_or_weakened_block() {
    for (edit, kind) in [
        ("rm test/cart.test.js", "TEST_WEAKENED"),
        ("sed -i 's/^test(/test.skip(/' test/cart.test.js", "TEST_WEAKENED"),
        ("sed -i 's/assert.equal.*/assert.ok(true);/' test/cart.test.js", "TEST_WEAKENED"),
        ("sed -i 's/() => {/& return;/' test/cart.test.js", "TEST_WEAKENED"),
        ("mv test/cart.test.js src/cart.spec.js", "TEST_WEAKENED"),
        ("sed -i 's/, 5)/, 6)/' test/cart.test.js", "EXPECTATION_CHANGED"),
        ("sed -i 's/node --test/true/' package.json", "COMMAND_CHANGED"),
    ] {
        with_agent(edit, "").report("task x --validate --commit").is("NEEDS_ATTENTION").has(kind, "priority=high");
    }
    let renamed = with_agent(
        "sed -i 's/total/sum/' src/cart.js test/cart.test.js; git mv test/cart.test.js test/sum.test.js",
        "",
    );
    assert!(renamed.report("task x --validate --commit").is("CLEAN").list("findings").is_empty());
}

#[test]
fn the_commands_and_checkers_are_those_of_the_start() {
    let shop = with_agent("printf '## Validation Commands\\n- test: true\\n' >AGENTS.md", "");
    shop.commit("docs: commands", "--- AGENTS.md\n## Validation Commands\n- test: false");
    shop.report("task x --validate").ended("validate", "failed", "`false`");
    shop.write("--- AGENTS.md\n## Validation Commands\n- test: echo");
    shop.pipeline("check", "extends = 'check'\n[[step]]\nid = 'ours'\nrun = 'false'");
    shop.report("task x --validate").is("NEEDS_ATTENTION").ended("validate", "failed", "ours");
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn work_is_kept_when_the_agent_or_the_signing_fails() {
    let crashing = with_agent("echo half >a.txt; exit 1", "");
    assert_eq!(crashing.delivered(crashing.report("task x --commit").is("ERROR"), "a.txt"), "half\n");

    let unsigned = with_agent("echo all >a.txt", "");
    unsigned.git("config commit.gpgSign true");
    unsigned.git("config gpg.program false");
    assert_eq!(unsigned.delivered(unsigned.report("task x --commit").is("ERROR"), "a.txt"), "all\n");
    unsigned.git("config commit.gpgSign false");
    unsigned.report("resume").is("CLEAN");
    assert_eq!((unsigned.read("a.txt"), unsigned.prompts("implement")), ("all\n".into(), 1));

    let hanging = with_agent("echo all >a.txt; git add a.txt; git commit -qm a; sleep 100", "idle_timeout = '3s'");
    hanging.report("task x --validate --commit").is("CLEAN");
}

#[test]
fn a_base_that_moved_is_validated_again_and_another_branch_is_left_alone() {
    let shop = with_agent(
        "echo a >a.txt; touch $HOME/begun; until [ -e $HOME/go ]; do sleep 0.1; done",
        "[commands]\ntest = 'ls >>$HOME/seen'",
    );
    let mut task = shop.spawn("task x --validate --commit");
    eventually(|| shop.has("../begun"));
    shop.commit("docs: meanwhile", "--- meanwhile.md\n# New");
    shop.git("switch --quiet --create other");
    shop.write_at("../go", "");
    assert!(task.wait().unwrap().success());
    assert_eq!(
        (shop.read("../seen").matches("a.txt").count(), shop.read("../seen").matches("meanwhile").count()),
        (2, 1)
    );
    assert_eq!((shop.git("diff --name-only other main"), shop.has("a.txt")), ("a.txt".into(), false));
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn on_a_terminal_it_asks_for_what_is_unset() {
    let shop = with_agent("date +%N >a.txt", "");
    let on_terminal = |flags: &str| shop.on_terminal("n\ny\n", &format!("{} task x {flags}", crate::support::BINARY));
    let asked = on_terminal("");
    assert!(asked.find("reviewed").unwrap() < asked.find("Commit the work").unwrap());
    assert_eq!(shop.git("status --porcelain"), "");
    assert!(!on_terminal("--auto").contains("[y/N]") && !shop.git("status --porcelain").is_empty());
}

#[test]
fn the_scripts_that_judge_it_are_not_the_agents_to_change() {
    for (command, kind) in [("test", "EXPECTATION_CHANGED"), ("lint", "COMMAND_CHANGED")] {
        let shop = shop();
        let agent = "cat >/dev/null; [ $TIDEGATE_ROLE = review ] && exit 1\necho 'exit 0' >check.sh; echo 'echo changed' >agent.sh";
        let config = format!("[agent]\ncommand = ['sh', 'agent.sh']\n[commands]\n{command} = 'sh check.sh'");
        shop.commit(
            "chore: configure",
            &format!("--- check.sh\nexit 1\n--- agent.sh\n{agent}\n--- tidegate.toml\n{config}"),
        );
        let report = shop.report("task x --validate");
        report.is("NEEDS_ATTENTION").has(kind, "path=check.sh").has("EDIT_REFUSED", "path=agent.sh");
    }
}

#[test]
fn what_an_earlier_task_built_does_not_pass_a_later_one() {
    let commands =
        "[commands]\ninstall = 'mkdir deps'\ntest = 'test -d deps && { [ -e broken ] || touch built; test -e built; }'";
    let shop = with_agent("date +%N >a.txt; [ $attempt != 3 ] || touch broken", commands);
    shop.commit("chore: ignore", "--- .gitignore\nbuilt\ndeps");
    for status in ["CLEAN", "CLEAN", "NEEDS_ATTENTION"] {
        shop.report("task x --validate --commit --max-iterations 1").is(status);
    }
}

#[test]
fn an_edit_that_cannot_be_committed_faithfully_is_dropped_and_named() {
    let shop = with_agent("echo plain >a.secret; echo edit >>lib/l.txt; echo x >b.txt; echo x >local.txt", "");
    let library = Repo::with("--- l.txt\nl");
    shop.git(&format!("-c protocol.file.allow=always submodule --quiet add {} lib", library.root.display()));
    shop.commit("chore: filter", "--- .gitattributes\n*.secret filter=crypt");
    shop.git("config filter.crypt.clean rev");
    shop.write_at(".git/info/exclude", "local.txt");
    assert_eq!(shop.report("task x --commit").all("EDIT_REFUSED").len(), 3);
    assert_eq!(shop.git("show --format= --name-only"), "b.txt");
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_makefiles_rule_may_gain_lines_but_lose_none() {
    for (edit, altered) in [
        ("printf '\\techo more\\nother:\\n\\tfalse\\n' >>Makefile", None),
        ("sed -i 's/node --test/true/' Makefile", Some("unit")),
        ("sed -i 's/^test: unit/test:/' Makefile", Some("test")),
    ] {
        let shop = with_agent(edit, "[commands]\ntest = 'make test'");
        shop.commit("build: make", "--- Makefile\n.PHONY: test unit\ntest: unit\n\nunit:\n\tnode --test");
        let report = shop.report("task x --validate --commit");
        match altered {
            Some(rule) => report.is("NEEDS_ATTENTION").has("COMMAND_CHANGED", &format!("symbol={rule}")),
            None => report.is("CLEAN"),
        };
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_makefiles_variables_and_included_rules_judge_too() {
    let files = "--- Makefile\ninclude a.mk\nVERSION = 1.2.0\nNODE ?= node\nRUN = $(NODE) \\\n  --test\nPAGES = a.md\nPAGES += c.md\nOTHER = 1\n\
                 .PHONY: test\ntest:\n\techo $(VERSION) $(PAGES)\n\t$(MAKE) unit\n--- c.md\n# Prices\n--- a.mk\ninclude b.mk\n--- b.mk\nunit:\n\t${RUN}";
    for (edit, altered) in [
        ("sed -i 's/1.2.0/1.3.0/; s/a.md/a.md b.md/; s/OTHER = 1/OTHER = 2/' Makefile", None),
        ("sed -i 's/= node/= true/' Makefile", Some("NODE")),
        ("sed -i 's/--test/--test --test-only/' Makefile", Some("RUN")),
        ("echo 'RUN := true' >>Makefile", Some("RUN")),
        ("echo 'RUN := $(NODE)' >>Makefile", Some("RUN")),
        ("echo 'SHELL = /bin/true' >>Makefile", Some("SHELL")),
        ("printf 'define RUN\\ntrue\\nendef\\n' >>Makefile", Some("RUN")),
        ("echo '.IGNORE:' >>Makefile", Some(".IGNORE")),
        ("sed -i 's/^NODE.*/ifdef NEVER\\n&\\nendif/' Makefile", Some("NODE")),
        ("sed -i /PHONY/d Makefile", Some("test")),
        ("touch unit", Some("unit")),
        ("mv Makefile GNUmakefile", None),
        ("sed -i 's/PAGES += /PAGES = /' Makefile", Some("PAGES")),
        ("mv c.md d.md; sed -i s/c.md/d.md/ Makefile", None),
        ("sed -i s/c.md/d.md/ Makefile", Some("PAGES")),
        ("sed -i 's/RUN/OTHER:1=true/' b.mk", Some("unit")),
        ("printf 'unit:\\n\\ttrue\\n' >>Makefile", Some("unit")),
    ] {
        let shop = with_agent(edit, "[commands]\ntest = 'make test'");
        shop.commit("build: make", files);
        let report = shop.report("task x --validate --commit");
        match altered {
            Some(name) => report.has("COMMAND_CHANGED", &format!("symbol={name}")),
            None => report.is("CLEAN"),
        };
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_makefile_that_outranks_the_one_that_judges_is_for_a_person() {
    let shop = with_agent("printf 'lint:\\n\\ttrue\\n' >GNUmakefile", "[commands]\nlint = 'make lint'");
    shop.commit("build: make", "--- Makefile\nlint:\n\tfalse");
    shop.report("task x --validate --commit").is("NEEDS_ATTENTION").has("COMMAND_CHANGED", "path=GNUmakefile");
}

#[test]
fn a_failure_is_not_mended_by_configuring_the_runner() {
    let agent = "if [ $TIDEGATE_ROLE = fix ]; then echo '// none' >jest.config.js; else echo a >a.txt; fi";
    let shop = with_agent(agent, "[commands]\ntest = 'test -e jest.config.js'");
    shop.report("task x --validate --commit").is("NEEDS_ATTENTION").has("EXPECTATION_CHANGED", "path=jest.config.js");
}

#[test]
fn rules_and_commands_may_be_links_to_other_files_of_the_repository() {
    let shop = with_agent("date +%N >a.txt", "");
    shop.commit("docs: agents", "--- docs/CLAUDE.md\n## Validation Commands\n- test: `exit 7`");
    let linking = "ln -s docs d; ln -s d/../docs/CLAUDE.md AGENTS.md; mv tidegate.toml docs; ln -s d/tidegate.toml .";
    shop.call("sh", &["-c", linking]).ok();
    shop.git("add --all");
    shop.git("commit --quiet --message links");
    shop.report("task x --validate --commit --max-iterations 1").ended("validate", "failed", "`exit 7`");

    shop.write_at("../outside.md", "## Validation Commands\n- test: true");
    for target in ["../outside.md", "AGENTS.md", shop.home.join("outside.md").to_str().unwrap()] {
        shop.call("ln", &["-sf", target, "AGENTS.md.new"]).ok();
        shop.call("mv", &["AGENTS.md.new", "AGENTS.md"]).ok();
        shop.report("run validate").ended("validate", "error", "cannot read AGENTS.md: symbolic link");
    }
}
