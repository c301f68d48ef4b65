//! Where a project states its validation commands, and what its stacks usually run.

use serde_json::{Value, json};
use tidegate_checkers::projects;
use tidegate_outputs::{Project, ProjectCommand};
use tidegate_runners::packages::{self, MANIFEST, Workspace};
use tidegate_runners::{Runner, Suite, Suites, affected, shell};
use tidegate_sdk::repo::{self, ReadError, Tree};
use tidegate_sdk::{Result, report};
use tidegate_text::{paths, words};

use crate::{agents_md, recipes};

const NAMES: [&str; 4] = ["test", "lint", "build", "typecheck"];
const AGENTS_FILE: &str = "AGENTS.md";
const CONFIG_FILE: &str = "tidegate.toml";
const USUAL: &str = "each stack's usual ones";
const PYTHON_MARKS: &str = "{pyproject.toml,setup.cfg,setup.py,pytest.ini,requirements.txt,manage.py}";
/// With one of these, a linter passes by rewriting the files.
const REWRITING_FLAGS: [&str; 4] = ["--fix", "--write", "--apply", "--unsafe"];

#[derive(Clone)]
pub struct Line {
    /// Such as `test` or `lint`.
    pub name: String,
    pub shell: String,
    pub dir: String,
    /// The file that states it.
    pub source: String,
    /// What AGENTS.md calls it.
    label: String,
}

impl Line {
    pub fn new(name: &str, shell: String, dir: &str, source: &str) -> Self {
        Self { name: name.into(), shell, dir: dir.into(), source: source.into(), label: String::new() }
    }
}

pub struct Commands {
    pub lines: Vec<Line>,
    /// The project says nothing of how it is checked, so the checkers that it configures are run too.
    pub needs_checkers: bool,
}

/// A key of `[commands]` replaces the command of its name, and leaves the others.
pub fn commands(tree: Tree) -> Result<Commands> {
    let mut lines = listed(tree)?;
    let is_listed = !lines.is_empty();
    if !is_listed {
        lines = by_convention(tree)?;
    }
    let needs_checkers = lines.iter().all(|line| line.source == USUAL || !line.dir.is_empty());
    for name in NAMES.into_iter().chain(["e2e"]) {
        let Some(shell) = report::param(&format!("commands.{name}")) else { continue };
        let namesakes: Vec<usize> = (0..lines.len()).filter(|at| lines[*at].name == name).collect();
        let replaced = match namesakes[..] {
            [only] => Some(only),
            _ if is_listed => namesakes.iter().copied().find(|at| words::parts(&lines[*at].label) == [name]),
            _ => namesakes.first().copied(),
        };
        match replaced {
            Some(at) => lines[at] = Line::new(name, shell, "", CONFIG_FILE),
            None => lines.push(Line::new(name, shell, "", CONFIG_FILE)),
        }
        if !is_listed {
            lines.retain(|line| line.name != name || line.source == CONFIG_FILE);
        }
    }
    if !is_listed {
        lines.sort_by_key(|line| NAMES.iter().position(|name| *name == line.name).unwrap_or(NAMES.len()));
    }
    Ok(Commands { lines, needs_checkers })
}

pub fn describe() -> Result<Project> {
    let marks = [
        ("Node", MANIFEST),
        ("TypeScript", "tsconfig.json"),
        ("Python", PYTHON_MARKS),
        ("Go", "go.mod"),
        ("Rust", "Cargo.toml"),
    ];
    let stacks: Vec<&str> = marks
        .into_iter()
        .filter(|(_, mark)| !projects::with_file(mark, "").is_empty())
        .map(|(stack, _)| stack)
        .collect();
    let commands = commands(Tree::Head)?.lines;
    let source = words::distinct(commands.iter().map(|line| line.source.as_str())).join(", ");
    // A configured type check would take the place of the other stacks' checkers.
    let can_be_pinned = source == MANIFEST
        && commands.iter().all(|line| line.dir.is_empty())
        && stacks.iter().all(|stack| ["Node", "TypeScript"].contains(stack));
    let stacks = stacks.into_iter().map(String::from).collect();
    let described =
        |line: Line| ProjectCommand { name: line.name, shell: line.shell, dir: line.dir, source: line.source };
    Ok(Project { stacks, commands: commands.into_iter().map(described).collect(), source, can_be_pinned })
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
    let name_in = |text: &str| {
        let parts = words::parts(text);
        ["e2e"].into_iter().chain(NAMES).find(|name| parts.iter().any(|part| part.contains(name)))
    };
    let mut lines = Vec::new();
    for listed in agents_md::commands(&text) {
        let name = name_in(&listed.label).or(name_in(&listed.command)).unwrap_or_default();
        lines.push(Line { label: listed.label, ..Line::new(name, listed.command, "", AGENTS_FILE) });
    }
    Ok(lines)
}

/// For each name, the root's script, recipe or tox environment. Tests that those leave out are added.
fn by_convention(tree: Tree) -> Result<Vec<Line>> {
    let mut lines = scripts(tree, "")?;
    for line in recipes(tree, "").into_iter().chain(tox(tree)) {
        if lines.iter().all(|known| known.name != line.name) {
            lines.push(line);
        }
    }
    let test = lines.iter().find(|line| line.name == "test").cloned();
    let covered = match &test {
        Some(test) => families_tested_by(tree, test),
        None => Some(Vec::new()),
    };
    let Some(covered) = covered else { return Ok(lines) };
    let stated: Vec<String> = lines.iter().map(|line| line.name.clone()).collect();
    lines.extend(usual_tests(tree, &covered));
    if !covered.contains(&"js") {
        for package in projects::with_file(MANIFEST, "js").iter().filter(|package| !package.dir.is_empty()) {
            let is_wanted = |line: &Line| line.name == "test" || !stated.contains(&line.name);
            lines.extend(scripts(tree, &package.dir)?.into_iter().filter(is_wanted));
        }
    }
    Ok(lines)
}

/// None for a recipe that does more than call known runners, and so may run any.
fn families_tested_by(tree: Tree, test: &Line) -> Option<Vec<&'static str>> {
    let families_in = |line: &str| -> Vec<&'static str> {
        Suite::all_in(tree, "", line).iter().filter_map(|suite| suite.runner.family()).collect()
    };
    match test.source.as_str() {
        MANIFEST => Some([vec!["js"], families_in("npm test")].concat()),
        "tox" => Some(vec!["py"]),
        file => {
            let text = recipes::text(tree, file)?;
            let rule = recipes::rule(&text, "test");
            let (head, commands) = rule.split_first()?;
            let families: Vec<Vec<&str>> =
                commands.iter().map(|line| families_in(line.trim().trim_start_matches('@'))).collect();
            let is_plain = head.trim_end().ends_with(':') && families.iter().all(|found| !found.is_empty());
            is_plain.then(|| families.concat())
        }
    }
}

/// The `scripts` of a folder's package.json.
pub fn script_table(tree: Tree, dir: &str) -> Result<Value> {
    let file = paths::join(dir, MANIFEST);
    let Some(text) = repo::text(tree, &file) else { return Ok(Value::Null) };
    let manifest: Value = serde_json::from_str(&text).map_err(|error| format!("{file} is not valid JSON: {error}"))?;
    Ok(manifest["scripts"].clone())
}

fn scripts(tree: Tree, dir: &str) -> Result<Vec<Line>> {
    let (manifest, manager) = (json!({"scripts": script_table(tree, dir)?}), Workspace::of(tree, dir).manager);
    let mut lines = Vec::new();
    for name in NAMES.into_iter().filter(|name| packages::script(&manifest, name).is_some()) {
        let mut shell = format!("{manager} run {name}");
        if name == "lint" && rewrites_files(tree, dir, &shell) {
            let others = ["lint:check", "lint:ci", "check:lint"]
                .into_iter()
                .filter(|other| packages::script(&manifest, other).is_some());
            let checking =
                others.map(|other| format!("{manager} run {other}")).find(|line| !rewrites_files(tree, dir, line));
            shell = checking.unwrap_or_else(|| without_rewriting(tree, dir, &shell));
        }
        lines.push(Line::new(name, shell, dir, MANIFEST));
    }
    Ok(lines)
}

fn rewrites_files(tree: Tree, dir: &str, line: &str) -> bool {
    let invocations = packages::expand(tree, dir, line).invocations;
    invocations.iter().flat_map(|it| &it.words).any(|word| REWRITING_FLAGS.contains(&word.text.as_str()))
}

/// The script's own commands, made to report what they would have mended.
fn without_rewriting(tree: Tree, dir: &str, line: &str) -> String {
    let mut commands = Vec::new();
    for mut invocation in packages::expand(tree, dir, line).invocations {
        if invocation.words.iter().any(|word| word.program() == "prettier") {
            invocation.words.push(shell::Word::written("--check"));
        }
        invocation.words = shell::without_flags(&invocation.words, &REWRITING_FLAGS, &["--fix-type"]);
        let folder = paths::relative(dir, &invocation.dir);
        commands.push(if folder.is_empty() {
            invocation.line()
        } else {
            format!("(cd {} && {})", shell::quote(&folder), invocation.line())
        });
    }
    commands.join(" && ")
}

/// The targets of a Makefile or a justfile that bear our names.
fn recipes(tree: Tree, dir: &str) -> Vec<Line> {
    let mut lines = Vec::new();
    for (program, files) in recipes::FILES {
        let Some((file, text)) =
            files.iter().find_map(|file| Some((file, recipes::text(tree, &paths::join(dir, file))?)))
        else {
            continue;
        };
        for name in NAMES.into_iter().filter(|name| !recipes::rule(&text, name).is_empty()) {
            lines.push(Line::new(name, format!("{program} {name}"), dir, file));
        }
    }
    lines
}

fn tox(tree: Tree) -> Vec<Line> {
    let settings = repo::read(tree, &["tox.ini", "tox.toml", "pyproject.toml"].map(String::from));
    let text: String = settings.into_iter().flatten().collect();
    let has_section =
        |names: &[String]| text.lines().any(|line| names.iter().any(|name| line.trim() == format!("[{name}]")));
    let mut lines = Vec::new();
    if has_section(&["testenv", "env_run_base", "tool.tox.env_run_base"].map(String::from)) {
        // `py` is the interpreter that is there. The whole list would need every version that the project supports.
        lines.push(Line::new("test", "tox -e py".into(), "", "tox"));
    }
    for (name, environments) in [("lint", ["lint", "style", "flake8"]), ("typecheck", ["typecheck", "typing", "mypy"])]
    {
        let is_there =
            |it: &&str| has_section(&[format!("testenv:{it}"), format!("env.{it}"), format!("tool.tox.env.{it}")]);
        lines.extend(
            environments.into_iter().find(is_there).map(|it| Line::new(name, format!("tox -e {it}"), "", "tox")),
        );
    }
    lines
}

/// What each stack that is there usually runs, but for JavaScript and the `covered` families.
fn usual_tests(tree: Tree, covered: &[&str]) -> Vec<Line> {
    let mut found: Vec<(&str, String, String)> = Vec::new();
    found.extend(projects::cargo().into_iter().map(|project| ("rs", project.dir, "cargo test --workspace".into())));
    found.extend(projects::go().into_iter().map(|project| ("go", project.dir, "go test ./...".into())));
    let mut suites = Suites::detected(tree);
    for test in affected::test_files(tree, Some("py")) {
        let own = suites.of(&test).into_iter().find(|suite| suite.runner != Runner::Command);
        found.extend(own.map(|suite| ("py", suite.dir().to_string(), suite.line())));
    }
    let mut lines = Vec::new();
    for (_, dir, usual) in words::distinct(found).into_iter().filter(|(family, ..)| !covered.contains(family)) {
        let own = recipes(tree, &dir).into_iter().find(|line| line.name == "test");
        lines.push(own.unwrap_or_else(|| Line::new("test", usual, &dir, USUAL)));
    }
    lines
}
