use proptest::prelude::*;

use super::write::with_status;
use super::*;

const FIO: &str = "# Build a house

Status legend: [ ] todo, [x] done

## Phase 1 — Below
**Goal**
**Tasks:**
- [x] 1 — footings → `footings.md`
- [ ] 2b: drains (timeout: 30s) - [~] 03 - gas
  - use copper

Phase 2 — Above
* [X] 04 – walls # timeout=10m
- [ ] 05 — roof, with its timeout: 1.5 hours (depends on 3)

## Later
- [ ] 09 — pool

## Task dependencies
Critical path:
- 01 -> 2b, 03 (both dig)
- Task 05 also depends on 04 and 01 because it must.
2b, 03 can be done in parallel (pipes)
```
2b must be done before 05
05 [timeout] = 2
```

## Exit Criteria
- [ ] It is dry
";

fn parse(name: &str, text: &str) -> Result<TaskFile> {
    TaskFile::parse(name.as_ref(), text)
}

fn gist(file: &TaskFile) -> Vec<String> {
    let line = |entry: &Entry| {
        let needs: Vec<&str> = entry.needs.iter().map(|need| need.id.as_str()).collect();
        format!(
            "{} {} {:?} [{}] {}",
            entry.id,
            entry.title,
            entry.status,
            needs.join(" "),
            entry.timeout.unwrap_or_default().as_secs()
        )
    };
    file.entries.iter().map(line).collect()
}

#[test]
fn fio_has_ids_phases_dependencies_and_timeouts_with_their_units() {
    let expected = [
        "01 footings Completed [] 0",
        "02b drains Pending [01] 30",
        "03 gas InProgress [01] 0",
        "04 walls Completed [03] 600",
        "05 roof, with its timeout: 1.5 hours (depends on 3) Pending [03 04 01 02b] 120",
    ];
    for text in [FIO.to_string(), FIO.replace('\n', "\r\n"), FIO.replace('\n', "  \n")] {
        let file = parse("README.md", &text).unwrap();
        assert_eq!((gist(&file), &file.strays), (expected.map(String::from).into(), &vec![17]));
        assert_eq!((file.objective.unwrap(), file.exit_criteria), ("Build a house".into(), vec!["It is dry".into()]));
        assert_eq!(
            (file.entries[0].spec.as_deref(), &*file.entries[2].description),
            (Some("footings.md"), "- use copper\n")
        );
    }
}

#[test]
fn checkboxes_are_numbered_by_position_and_nested_ones_are_details() {
    let text = "- [✅] roof\n- [ ] 3-way switch\n  - [ ] hall\n```\n- [ ] sample\n```\n- [a](link)\n1. [] door";
    let file = parse("list.md", text).unwrap();
    assert_eq!(gist(&file), ["00 roof Completed [] 0", "01 3-way switch Pending [] 0", "02 door Pending [] 0"]);
}

#[test]
fn a_broken_graph_is_refused_with_its_line() {
    let tasks = "## Tasks\n- [ ] 01 — a\n- [ ] 02 — b\n## Dependencies\n";
    for (name, text, message) in [
        ("a.md", format!("{tasks}01 depends on 77"), "a.md:5: task `01` depends on `77`"),
        ("a.md", format!("{tasks}01 -> 77"), "a.md:5: no task has the id `77`"),
        ("a.md", format!("{tasks}01 -> 02\n02 -> 01"), "a.md:5: these tasks depend on each other in a cycle"),
        ("a.md", format!("{tasks}01 after 02"), "a.md:5: this dependency cannot be read"),
        ("a.md", tasks.replace("02", "1"), "a.md:3: two tasks have the id `01`"),
        ("a.md", tasks.replace("02 — ", ""), "a.md:3: this task has no id"),
        ("a.md", tasks.replace('b', "\0"), "a.md:3: it has a NUL byte"),
        ("a.md", "# Nothing".into(), "it has no tasks"),
        ("a.md", "- [ ] x\n".repeat(5000), "a.md:1001: a file can have at most"),
        ("a.yml", "tasks:\n- title: é\n  depends_on:\n  - 9".into(), "a.yml:4: task `00` depends on `9`"),
        ("a.yml", "tasks:\n- title: a\n  status: nearly".into(), "a.yml:3: `nearly` is no status"),
        ("a.md", format!("{tasks}- 01: 02"), "a.md:5: this dependency cannot be read"),
        ("a.yml", "- title: a\n---\n- title: b".into(), "a.yml:3: a second document"),
        ("a.yml", "- ".repeat(100_000), "nested more than 64 deep"),
        (
            "a.json",
            "{\"stories\": [\n{\"id\": 1, \"title\": \"a\"},\n{\"id\": 1, \"title\": \"b\"}]}".into(),
            "a.json:3: two tasks",
        ),
        ("a.json", "[".repeat(100_000), "a.json:1: it is not JSON"),
    ] {
        let error = parse(name, &text).err().unwrap().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn a_status_is_written_in_the_files_own_layout() {
    for (name, before, after) in [
        ("a.md", "- [ ] a\r\n- [ ] b", "- [x] a\r\n- [ ] b"),
        (
            "a.yml",
            "tasks:\r\n  - id: 01 # é\r\n    title: a\r\n",
            "tasks:\r\n  - id: 01 # é\r\n    status: completed\r\n    title: a\r\n",
        ),
        ("a.yml", "tasks:\n- title: a\n", "tasks:\n- status: completed\n  title: a\n"),
        ("a.yml", "tasks: [{id: é, title: a}]", "tasks: [{id: é, status: completed, title: a}]"),
        ("a.yml", "tasks:\n- {title: é, status: 'open'}", "tasks:\n- {title: é, status: 'completed'}"),
        ("a.yml", "tasks:\n- status:\n  title: a", "tasks:\n- status: completed\n  title: a"),
        (
            "a.json",
            "{\"stories\":[{\n\t\"id\":1,\n\t\"title\":\"a\"}]}",
            "{\"stories\":[{\n\t\"id\":1,\n\t\"status\": \"done\",\n\t\"title\":\"a\"}]}",
        ),
        ("a.json", r#"{"stories":[{"title":"a","status":null,}]}"#, r#"{"stories":[{"title":"a","status": "done",}]}"#),
    ] {
        let file = parse(name, before).unwrap();
        assert_eq!(with_status(name.as_ref(), before, &file.entries[0], Status::Completed).unwrap(), after);
    }
}

fn written(format: usize, titles: &[String]) -> (&'static str, String) {
    let tasks =
        titles.iter().enumerate().map(|(at, title)| serde_json::json!({"id": at, "title": title, "status": "open"}));
    let lines = |line: &dyn Fn(usize, &String) -> String| {
        titles.iter().enumerate().map(|(position, title)| line(position, title)).collect::<String>()
    };
    match format {
        0 => ("a.md", lines(&|_, title| format!("- [ ] {title}\n"))),
        1 => ("a.md", format!("## Tasks\n{}", lines(&|at, title| format!("- [ ] {at} — {title}\n")))),
        2 => ("a.yml", format!("tasks:\n{}", lines(&|_, title| format!("- title: \"{title}\"\n  status: pending\n")))),
        _ => ("a.json", format!("{:#}", serde_json::json!({"stories": tasks.collect::<Vec<_>>()}))),
    }
}

proptest! {
    #[test]
    fn no_text_panics(
        name in prop::sample::select(vec!["a.md", "a.yml", "a.json"]),
        text in "(## Tasks\n|## Dependencies\n|Phase 1\n|- \\[.?\\] |0?[12] [—:-] |->| depends on |timeout: |tasks:|\"stories\":|title: |status:|- |[\\[\\]{}\",:\r\n \t\u{a0}]|\\PC){0,50}",
    ) {
        for entry in parse(name, &text).iter().flat_map(|file| &file.entries) {
            prop_assert!(!entry.title.is_empty());
            let _ = with_status(name.as_ref(), &text, entry, Status::Failed);
        }
    }

    #[test]
    fn a_status_changes_that_task_alone_and_can_be_taken_back(
        format in 0..4_usize,
        titles in prop::collection::vec("[a-zé日][a-zé日 ,'!]{0,12}[a-z]", 1..8),
        chosen in any::<prop::sample::Index>(),
        newline in prop::sample::select(vec!["\n", "\r\n"]),
    ) {
        let (name, text) = written(format, &titles);
        let (text, at) = (text.replace('\n', newline), chosen.index(titles.len()));
        let file = parse(name, &text).unwrap();
        let done = with_status(name.as_ref(), &text, &file.entries[at], Status::Completed).unwrap();
        let completed: Vec<bool> = parse(name, &done).unwrap().entries.iter().map(|entry| entry.status == Status::Completed).collect();
        prop_assert_eq!(completed, (0..titles.len()).map(|position| position == at).collect::<Vec<_>>());
        prop_assert_eq!(with_status(name.as_ref(), &done, &file.entries[at], Status::Pending).unwrap(), text);
    }
}
