//! What the README and docs/ show is run as it is written.

use crate::setup::fits_schema;
use crate::support::shop::*;
use crate::support::{PROJECT, Repo, review};

/// Pages whose commands need a toolchain have tests of their own.
const RUN_ELSEWHERE: [&str; 2] = ["writing-a-step.md", "contributing.md"];

pub fn blocks(page: &str, language: &str) -> Vec<String> {
    let fenced = page.split("\n```").skip(1).step_by(2);
    fenced.filter_map(|block| Some(block.strip_prefix(language)?.strip_prefix('\n')?.to_string() + "\n")).collect()
}

fn pages() -> Vec<(String, String)> {
    let listed =
        ["docs", "docs/findings"].into_iter().flat_map(|it| std::fs::read_dir(format!("{PROJECT}/{it}")).unwrap());
    let files = listed
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_file())
        .chain([format!("{PROJECT}/README.md").into()]);
    files
        .map(|file| (file.file_name().unwrap().to_str().unwrap().into(), std::fs::read_to_string(file).unwrap()))
        .collect()
}

/// A branch with a gap and a moved page, a remote, a task file, and a stand-in under each agent's name.
fn project() -> Repo {
    let shop = shop().with_tidegate_on_path();
    shop.keep_on_path(&["git", "sh", "node", "npm", "ls", "grep", "tee", "date", "xargs"]);
    shop.agent(&format!("{}date +%N >note-$attempt.txt", review("")), "");
    shop.script(
        "../only/claude",
        r#"echo '{"type": "result", "subtype": "success", "is_error": false, "result": ""}'"#,
    );
    shop.git("tag v1.0");
    shop.start_topic();
    shop.write_at("tasks/README.md", &blocks(include_str!("../docs/task.md"), "markdown")[0]);
    shop.commit("fix: count quantity", &format!("{FIX}{MOVED_DOC}"));
    shop.with_tidegate_on_path()
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn no_command_in_the_manual_is_refused_or_ends_in_an_error() {
    let mut count = 0;
    for (name, page) in pages().into_iter().filter(|page| !RUN_ELSEWHERE.contains(&&*page.0)) {
        for block in blocks(&page, "sh") {
            let shop = project();
            for line in block.lines().filter(|line| line.starts_with("tidegate ") || line.starts_with("git ")) {
                let ran = shop.call("sh", &["-c", &line.replace("BRANCH", "topic")]);
                assert!(
                    [0, 1, 3].contains(&ran.code) && !ran.stderr.contains("error"),
                    "{name}: {line}\n{}{}",
                    ran.stdout,
                    ran.stderr
                );
                count += 1;
            }
            shop.tidegate("status --wait");
        }
    }
    assert!(count > 20);
}

#[test]
fn each_toml_example_loads_and_fits_its_schema() {
    for (name, page) in pages().into_iter().filter(|page| !RUN_ELSEWHERE.contains(&&*page.0)) {
        for block in blocks(&page, "toml") {
            let (shop, is_pipeline) = (shop(), block.contains("[[step]]"));
            shop.write_at(if is_pipeline { "mine.toml" } else { "tidegate.toml" }, &block);
            shop.tidegate(if is_pipeline { "run mine.toml --dry-run" } else { "run check --dry-run" }).ok();
            assert_eq!(fits_schema(if is_pipeline { "pipeline" } else { "config" }, &block), Ok(()), "{name}");
        }
    }
}

#[test]
fn the_readme_shows_what_the_demo_prints() {
    let printed = Repo::empty().tidegate("demo").ok();
    let without_figures =
        |line: &str| line.split(|it: char| it.is_ascii_digit() || it == '(').next().unwrap().to_string();
    for line in blocks(include_str!("../README.md"), "text")[0].lines().filter(|line| !line.contains('…')) {
        assert!(printed.contains(&without_figures(line)), "{line}\n{printed}");
    }
}

#[test]
fn tidegate_finds_no_broken_link_in_its_own_manual() {
    let copy = Repo::empty();
    copy.call(
        "sh",
        &[
            "-c",
            "cd $0; cp -R README.md CHANGELOG.md LICENSE-* action.yml ci docs examples wit tidegate.toml $OLDPWD",
            PROJECT,
        ],
    )
    .ok();
    copy.report("check --worktree").none("BROKEN_LINK");
}
