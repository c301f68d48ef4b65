//! Where a project's validation commands come from.

use serde::Serialize;
use serde_json::{Value, json};
use tidegate_analysis::{paths, words};
use tidegate_checkers::projects;
use tidegate_sdk::repo::{self, ReadError, Tree};
use tidegate_sdk::{Result, report};

use crate::agents_md;

const NAMES: [&str; 4] = ["test", "lint", "build", "typecheck"];
const AGENTS_FILE: &str = "AGENTS.md";
const MANIFEST: &str = "package.json";
const PYTHON_MARKS: &str = "{pyproject.toml,setup.cfg,setup.py,pytest.ini}";

#[derive(Serialize)]
pub struct Line {
    /// Such as `test` or `lint`.
    pub name: String,
    pub shell: String,
    pub dir: String,
}

impl Line {
    pub fn at_root(name: &str, shell: String) -> Self {
        Self { name: name.into(), shell, dir: String::new() }
    }
}

/// Those that are `wanted`, from the first source that has any, and that source's name.
pub fn stated(tree: Tree, wanted: &dyn Fn(&Line) -> bool) -> Result<(Vec<Line>, &'static str)> {
    let configured = |name: &&str| Some(Line::at_root(name, report::param(&format!("commands.{name}"))?));
    type Reader<'a> = &'a dyn Fn() -> Result<Vec<Line>>;
    let sources: [(&str, Reader); 3] = [
        ("tidegate.toml", &|| Ok(NAMES.iter().chain(&["e2e"]).filter_map(configured).collect())),
        (AGENTS_FILE, &|| listed(tree)),
        (MANIFEST, &|| scripts(tree, "")),
    ];
    for (source, read) in sources {
        let lines: Vec<Line> = read()?.into_iter().filter(wanted).collect();
        if !lines.is_empty() {
            return Ok((lines, source));
        }
    }
    Ok((Vec::new(), ""))
}

pub fn describe() -> Result<Value> {
    let marks = [
        ("Node", MANIFEST),
        ("TypeScript", "tsconfig.json"),
        ("Python", PYTHON_MARKS),
        ("Go", "go.mod"),
        ("Rust", "Cargo.toml"),
    ];
    let stacks: Vec<&str> =
        marks.into_iter().filter(|it| !projects::with_file(it.1, "").is_empty()).map(|it| it.0).collect();
    let (commands, source) = match stated(Tree::Head, &|_| true)? {
        (lines, _) if lines.is_empty() => (usual()?, "each stack's usual ones"),
        stated => stated,
    };
    // A configured type check would take the place of the other stacks' checkers.
    let can_be_pinned = source == MANIFEST && stacks.iter().all(|stack| ["Node", "TypeScript"].contains(stack));
    Ok(json!({"stacks": stacks, "commands": commands, "source": source, "can_be_pinned": can_be_pinned}))
}

fn listed(tree: Tree) -> Result<Vec<Line>> {
    // It is often a link to CLAUDE.md.
    let file = repo::follow(tree, AGENTS_FILE).unwrap_or_else(|| AGENTS_FILE.into());
    let text = match repo::read(tree, &[file]).remove(0) {
        Ok(text) => text,
        Err(ReadError::Absent) => String::new(),
        Err(ReadError::Unreadable(reason)) => {
            return Err(format!("cannot read {AGENTS_FILE}: {reason}\nhint: put the commands in tidegate.toml").into());
        }
    };
    let named = |listed: agents_md::Listed| {
        let name_in = |text: &str| {
            let parts = words::parts(text);
            NAMES.into_iter().find(|name| parts.iter().any(|part| part.contains(name)))
        };
        Line::at_root(name_in(&listed.label).or(name_in(&listed.command)).unwrap_or_default(), listed.command)
    };
    Ok(agents_md::commands(&text).into_iter().map(named).collect())
}

/// The `scripts` of a folder's package.json.
pub fn script_table(tree: Tree, dir: &str) -> Result<Value> {
    let file = paths::join(dir, MANIFEST);
    let Some(text) = repo::text(tree, &file) else { return Ok(Value::Null) };
    let manifest: Value = serde_json::from_str(&text).map_err(|error| format!("{file} is not valid JSON: {error}"))?;
    Ok(manifest["scripts"].clone())
}

/// `npm init` writes a test script that only fails.
pub fn script<'a>(table: &'a Value, name: &str) -> Option<&'a str> {
    table[name].as_str().filter(|script| !script.contains("no test specified"))
}

fn scripts(tree: Tree, dir: &str) -> Result<Vec<Line>> {
    let (table, manager) = (script_table(tree, dir)?, tidegate_runners::package_manager(dir).1);
    let line = |name: &str| Line { name: name.into(), shell: format!("{manager} run {name}"), dir: dir.into() };
    Ok(NAMES.into_iter().filter(|name| script(&table, name).is_some()).map(line).collect())
}

/// What each stack that is there usually runs.
pub fn usual() -> Result<Vec<Line>> {
    let mut python = projects::with_file(PYTHON_MARKS, "py");
    python.retain(|project| project.has("**/{test_*,*_test}.py"));
    let pytest = "PATH=.venv/bin:$PATH python3 -m pytest";
    let stacks = [(projects::cargo(), "cargo test --workspace"), (projects::go(), "go test ./..."), (python, pytest)];
    let mut lines = Vec::new();
    for (all, shell) in stacks {
        let folders = words::distinct(all.into_iter().map(|project| project.dir));
        lines.extend(folders.into_iter().map(|dir| Line { name: "test".into(), shell: shell.into(), dir }));
    }
    for package in projects::with_file(MANIFEST, "js") {
        lines.extend(scripts(Tree::Head, &package.dir)?);
    }
    Ok(lines)
}
