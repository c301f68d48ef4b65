//! The commands that check a project, with the arguments that the project's own scripts give.

use tidegate_runners::environment::Script;
use tidegate_runners::packages::{self, Invocation};
use tidegate_runners::shell::{self, Word, quote};
use tidegate_sdk::process::Command;
use tidegate_sdk::repo::{self, Tree};
use tidegate_sdk::workspace::Edit;
use tidegate_text::paths;

use crate::Tool;
use crate::projects::{self, Project};

/// These would rewrite the user's files, or change what is printed.
const SWITCHES: [&str; 6] = ["--fix", "--write", "--unsafe", "--cache", "--color", "--watch"];
const OPTIONS: [&str; 7] =
    ["--format", "-f", "--reporter", "--output", "--output-file", "--cache-location", "--fix-type"];
/// Both would otherwise download the toolchain that a project asks for.
const NO_DOWNLOADS: &str = "export RUSTUP_AUTO_INSTALL=0 GOTOOLCHAIN=local";

pub struct Check {
    pub dir: String,
    /// It is a recipe or a shell script, which may stop at the first of several tools.
    pub may_run_several: bool,
    script: Script,
    /// With any, the command runs in a private copy.
    edits: Vec<Edit>,
}

impl Check {
    pub fn of_project(project: &Project, line: &str) -> Self {
        let script = match project.family {
            "js" => Script::default().then(Tree::Head, &project.dir, line),
            _ => Script::default().then_stated(&project.dir, &format!("{NO_DOWNLOADS}; {line}")),
        };
        Self { dir: project.dir.clone(), may_run_several: false, script, edits: Vec::new() }
    }

    pub fn command(&self) -> Command {
        Command { edits: self.edits.clone(), ..self.script.command(&[]) }
    }
}

pub fn checks(tool: Tool, project: &Project) -> Vec<Check> {
    let config = quote(paths::name(&project.config));
    let line = match tool {
        Tool::Typecheck | Tool::Lint => return parts_of(&tool.configured_line().unwrap_or_default()),
        Tool::Tsc | Tool::VueTsc => {
            let program = if tool == Tool::Tsc { "tsc" } else { "vue-tsc" };
            if projects::builds_on_others(project) {
                // Without building those, it reads their stale declarations. Building writes, so it is done in a copy.
                let same = Edit { path: project.config.clone(), text: Some(project.config_text()) };
                let check = Check::of_project(project, &format!("{program} --build --force --pretty false {config}"));
                return vec![Check { edits: vec![same], ..check }];
            }
            format!("{program} --noEmit --pretty false --project {config}")
        }
        Tool::SvelteCheck => format!("svelte-check --output machine {}", own_arguments(project, "svelte-check", "")),
        Tool::Eslint => {
            let form = if project.config.contains(".eslintrc") { "ESLINT_USE_FLAT_CONFIG=false " } else { "" };
            format!("{form}eslint --no-color --no-error-on-unmatched-pattern {}", own_arguments(project, "eslint", "."))
        }
        Tool::Biome => {
            let own = own_arguments(project, "biome", "lint");
            let own = if own.starts_with("format") { "lint" } else { &own };
            format!("biome {own} --reporter=github --max-diagnostics=none")
        }
        Tool::Oxlint => format!("oxlint --format github {}", own_arguments(project, "oxlint", "")),
        Tool::Cargo => format!("cargo check --all-targets {CARGO_FLAGS}"),
        Tool::Clippy if projects::denies_warnings() => format!("cargo clippy --all-targets {CARGO_FLAGS} -- --deny warnings"),
        Tool::Clippy => format!("cargo clippy --all-targets {CARGO_FLAGS}"),
        // What imports a package that does not compile is not vetted, so that gets a status of its own.
        Tool::Go => "go vet ./... || { go build -o /dev/null ./... 2>/dev/null || exit 2; exit 1; }".into(),
        Tool::Gofmt => "find . \\( -name vendor -o -name testdata -o -name '[._]?*' \\) -prune -o -name '*.go' -exec gofmt -l {} +".into(),
        // By default it shows only the first few of a kind, which could all be older ones.
        Tool::GolangciLint => "golangci-lint run --color never --max-same-issues 0 --max-issues-per-linter 0 --fix=false --allow-parallel-runners".into(),
        Tool::Mypy => format!("mypy --no-pretty --no-color-output {}", mypy_files(project)),
        Tool::Pyright => format!("pyright --project {config}"),
        Tool::Ruff => "ruff check --no-fix --no-cache --output-format concise".into(),
    };
    vec![Check::of_project(project, &line)]
}

const SCRIPT_RUNNERS: [&str; 9] = ["make", "just", "task", "tox", "nox", "turbo", "nx", "sh", "bash"];
const CARGO_FLAGS: &str = "--workspace --keep-going --quiet --color=never --message-format=short";

/// Each command that `&&` joins, or else the whole line.
fn parts_of(line: &str) -> Vec<Check> {
    let expansion = packages::expand(Tree::Head, "", line);
    let check = |dir: &str, script: Script, parts: &[Invocation]| Check {
        dir: dir.into(),
        may_run_several: parts.iter().any(starts_a_script),
        script,
        edits: Vec::new(),
    };
    if !expansion.is_chain || expansion.invocations.len() < 2 {
        let dir = if let [only] = &expansion.invocations[..] { only.dir.as_str() } else { "" };
        return vec![check(dir, Script::default().then_stated("", line), &expansion.invocations)];
    }
    let mut checks = Vec::new();
    for part in &expansion.invocations {
        checks.push(check(&part.dir, Script::default().then_invoke(Tree::Head, part), std::slice::from_ref(part)));
    }
    checks
}

fn starts_a_script(invocation: &Invocation) -> bool {
    let Some(first) = invocation.words.iter().find(|word| !word.is_assignment()) else { return false };
    let is_own_file = paths::resolve(&invocation.dir, &first.text)
        .is_some_and(|path| first.text.contains('/') && repo::exists(Tree::Head, &path));
    is_own_file || SCRIPT_RUNNERS.contains(&first.program())
}

/// What a script of the project's own gives a program, or else `usual`.
fn own_arguments(project: &Project, program: &str, usual: &str) -> String {
    let manifest = packages::manifest(Tree::Head, &project.dir).unwrap_or_default();
    let mut names: Vec<&String> =
        manifest["scripts"].as_object().into_iter().flat_map(|scripts| scripts.keys()).collect();
    names.retain(|name| name.contains("lint") || name.contains("check"));
    names.sort_by_key(|name| name.len());
    for name in names {
        let invocations = packages::expand(Tree::Head, &project.dir, &format!("npm run {}", quote(name))).invocations;
        let calls: Vec<&[Word]> =
            invocations.iter().filter_map(|it| arguments_for(it, program, &project.dir)).collect();
        // A script that calls it several times has split the files, and no one call covers them.
        if let [arguments] = calls[..] {
            return shell::join(&shell::without_flags(&shell::without_redirections(arguments), &SWITCHES, &OPTIONS));
        }
    }
    usual.into()
}

fn arguments_for<'a>(invocation: &'a Invocation, program: &str, dir: &str) -> Option<&'a [Word]> {
    let at = invocation
        .words
        .iter()
        .position(|word| !word.is_assignment() && !["npx", "cross-env"].contains(&word.program()))?;
    (invocation.dir == dir && invocation.words[at].program() == program).then(|| &invocation.words[at + 1..])
}

fn mypy_files(project: &Project) -> &'static str {
    let text = project.config_text();
    let section =
        text.lines().skip_while(|line| !line.contains("mypy]")).skip(1).take_while(|line| !line.starts_with('['));
    if section
        .filter_map(|line| line.split_once('='))
        .any(|(key, _)| ["files", "packages", "modules"].contains(&key.trim()))
    {
        return "";
    }
    // mypy gives up on two modules of one name.
    let mut conftests = repo::files(Tree::Head, &[paths::join(&paths::as_glob(&project.dir), "**/conftest.py")]);
    conftests.retain(|path| !repo::exists(Tree::Head, &paths::join(paths::folder(path), "__init__.py")));
    if conftests.len() > 1 { "--exclude '(^|/)conftest\\.py$' ." } else { "." }
}
