//! Many tasks from one file.

use crate::support::shop::*;
use crate::support::{Repo, assert_has, eventually};

/// Sets `$name` to the task's title.
const NAME: &str = r#"name=$(sed -n '/^# The task/{n;n;p;q}' "$prompt")"#;

fn with_agent(body: &str, config: &str) -> Repo {
    let shop = shop();
    shop.agent(&format!("{NAME}\n{body}"), config);
    shop
}

#[test]
fn twenty_tasks_with_a_conflict_and_a_kill_are_each_merged_exactly_once() {
    // The first two wait for each other, so both edit the same line of the same commit.
    let agent = r#"
        if [ $TIDEGATE_ROLE = fix ]; then sed -i '/^[<=>]\{7\}/d' shared.txt; exit; fi
        echo $name >>$HOME/begun; echo $name >>$name.txt
        case $name in
        t1|t2) echo $name >shared.txt; until [ $(grep -cx 't[12]' $HOME/begun) -ge 2 ]; do sleep 0.05; done ;;
        t11) [ -e $HOME/killed ] || sleep 100 ;;
        esac
        echo "Notes: $name went well""#;
    let shop = with_agent(agent, "[commands]\ntest = '! grep -rq \"^<<<<<<< \" --include=*.txt .'");
    let tasks: String = (1..=20).map(|it| format!("- [ ] {it} — t{it}\r\n")).collect();
    let needs: String = (4..=20).map(|it| format!("{} -> {it}\r\n", it - 3)).collect();
    let plan = format!("\u{feff}# Plan\r\n## Tasks\r\n{tasks}## Dependencies\r\n{needs}");
    shop.write_at("plan.md", &plan);
    let start = shop.commit("add", "--- shared.txt\nnobody");

    let mut run = shop.spawn("task --file plan.md --validate --commit");
    eventually(|| shop.read_if_there("../begun").contains("t11"));
    run.kill().and_then(|()| run.wait()).unwrap();
    shop.write_at("../killed", "");
    eventually(|| shop.report("status").text("activity") == "dead");
    let done: Vec<String> = shop
        .read("plan.md")
        .lines()
        .filter(|it| it.contains("[x]"))
        .map(|it| it.rsplit(' ').next().unwrap().into())
        .collect();
    assert!((3..20).contains(&done.len()));

    let report = shop.report("resume");
    assert!(report.is("CLEAN").list("tasks").iter().all(|task| task["stage"] == "done"));
    assert_eq!(shop.git(&format!("rev-list --count {start}..HEAD")), "20");
    (1..=20).for_each(|it| assert_eq!(shop.read(&format!("t{it}.txt")), format!("t{it}\n")));
    done.iter().for_each(|name| assert_eq!(shop.read("../begun").lines().filter(|it| it == name).count(), 1));
    assert_has(&shop.read("shared.txt"), &["t1\n", "t2\n"]);
    assert_eq!(
        (shop.read("plan.md"), shop.git("branch --list 'tidegate/*'")),
        (plan.replace("[ ]", "[x]"), String::new())
    );
    let mirror: serde_json::Value = serde_json::from_str(&shop.read(".ralph/progress.json")).unwrap();
    assert_eq!(mirror["prds"]["plan-md"]["tasks"]["20"]["reflection"]["summary"], "t20 went well");
}

#[test]
fn a_failed_task_blocks_only_what_needs_it_and_is_tried_again_next_time() {
    let shop = with_agent("echo x >$name.txt", "[commands]\ntest = 'test ! -e b.txt -o -e $HOME/mended'");
    shop.write("--- t.yml\ntasks:\n- {id: b, title: b}\n- {id: c, title: c, depends_on: b}\n- {id: a, title: a}");
    let report = shop.report("task --file t.yml --validate --commit --max-iterations 1");
    report
        .is("NEEDS_ATTENTION")
        .ended("a", "passed", "")
        .ended("b", "failed", "attempts")
        .ended("c", "skipped", "task b");
    assert_has(&shop.read("t.yml"), &["{id: b, status: failed,", "{id: c, title", "{id: a, status: completed,"]);
    assert_has(&shop.tidegate("status").stdout, &["blocked", "1 attempt", "kept on tidegate/task-"]);
    shop.write_at("../mended", "");
    shop.report("task --file t.yml --validate --commit").is("CLEAN").ended("a", "skipped", "already done");
    assert_eq!(shop.git("ls-files '?.txt'"), "a.txt\nb.txt\nc.txt");
}

#[test]
fn a_conflict_that_the_agent_leaves_is_reported_and_both_sides_are_kept() {
    let agent = "[ -n \"$name\" ] || exit 0; echo $name | tee same.txt >>$HOME/begun; until [ $(wc -l <$HOME/begun) = 2 ]; do sleep 0.05; done";
    let shop = with_agent(agent, "");
    shop.write("--- list.md\n- [ ] one\n- [ ] two");
    let report = shop.report("task --file list.md --commit");
    report.is("NEEDS_ATTENTION").has("CONFLICT", "path=same.txt");
    let kept = report.list("tasks").iter().find_map(|task| task["branch"].as_str()).unwrap();
    assert_has(&(shop.read("same.txt") + &shop.git(&format!("show {kept}:same.txt"))), &["one", "two"]);
}

#[test]
fn a_prds_gates_are_run_and_later_stories_hear_from_earlier_ones_of_the_same_file() {
    let shop = with_agent("ls >$name.txt; echo \"Notes: learned in $name\"", "");
    shop.write("--- other.md\n- [ ] elsewhere");
    shop.report("task --file other.md").is("CLEAN");
    let prd = r#"{"mine": 1.50, "qualityGates": ["echo >>$HOME/gated"], "stories": [
  {"id": "US-1", "title": "walls", "status": "open", "dependsOn": ["US-2"], "acceptanceCriteria": ["they stand"]},
  {"id": "US-2", "title": "footings", "status": "open"}]}"#;
    shop.write_at("prd.json", prd);
    shop.report("task --file prd.json").is("CLEAN");
    assert_has(&shop.prompt("implement", 3), &["they stand", "learned in footings"]);
    assert!(
        !shop.prompt("implement", 3).contains("learned in elsewhere")
            && shop.read("walls.txt").contains("footings.txt")
    );
    assert_eq!((shop.read("prd.json"), shop.read("../gated")), (prd.replace("open", "done"), "\n\n".into()));
}

#[test]
fn a_bad_file_is_refused_before_any_agent_and_a_file_has_one_run_at_a_time() {
    let shop = with_agent("touch $HOME/begun; sleep 100", "");
    shop.write("--- t.md\n## Tasks\n- [ ] 01 — a\n## Dependencies\n01 depends on 01");
    shop.tidegate("task --file t.md").refused(&["t.md:4", "cycle"]);
    shop.write("--- t.md\n- [ ] a");
    let mut first = shop.spawn("task --file t.md");
    eventually(|| shop.has("../begun"));
    assert_has(shop.report("task --file t.md").is("ERROR").text("reason"), &["another run"]);
    shop.tidegate("abort").ok();
    assert_eq!((first.wait().unwrap().code(), shop.prompts("implement")), (Some(2), 1));
}

#[test]
fn a_file_that_is_edited_while_its_task_runs_does_not_have_it_done_twice() {
    for (before, edit, mend) in
        [("## Tasks\n- [ ] 01 — a", "s/— a/— a thing/", "s/^$//"), ("- [ ] a", "$ a - [ ] ", "1s/^/- [x] new\\n/; $ d")]
    {
        let shop = with_agent(&format!("date +%N >>a.txt; sed -i '{edit}' $HOME/shop/t.md"), "");
        shop.write(&format!("--- t.md\n{before}"));
        shop.report("task --file t.md --commit").is("CLEAN");
        shop.call("sed", &["-i", mend, "t.md"]).ok();
        shop.report("task --file t.md --commit").is("CLEAN");
        assert!(shop.prompts("implement") == 1 && !shop.read("t.md").contains("[~]"), "{}", shop.read("t.md"));
    }
}
