//! Finding the projects of each stack, nested ones too.

use tidegate_analysis::roles::among;
use tidegate_runners::packages::{self, MANIFEST};
use tidegate_sdk::repo::{self, Tree};
use tidegate_text::paths;

/// What is in these is not the repository's own code, or is broken on purpose.
const NOT_PROJECTS: &str = "node_modules vendor third_party fixtures __fixtures__ testdata";

/// Where a project says which tools it runs.
const AUTOMATION: [&str; 3] = [
    "{Makefile,GNUmakefile,justfile,Justfile,Taskfile.yml,.pre-commit-config.yaml,lefthook.yml,.gitlab-ci.yml}",
    ".github/workflows/*",
    "scripts/*lint*",
];

#[derive(Default)]
pub struct Project {
    pub dir: String,
    /// The file that makes it one.
    pub config: String,
    /// Of its source files.
    pub family: &'static str,
}

impl Project {
    pub fn name(&self) -> &str {
        if self.config.is_empty() { "the repository" } else { &self.config }
    }

    pub fn config_text(&self) -> String {
        repo::text(Tree::Head, &self.config).unwrap_or_default()
    }

    pub fn has(&self, glob: &str) -> bool {
        !repo::files(Tree::Head, &[paths::join(&paths::as_glob(&self.dir), glob)]).is_empty()
    }
}

/// A project for each file whose name matches a glob.
pub fn with_file(name: &str, family: &'static str) -> Vec<Project> {
    let files = repo::files(Tree::Head, &[format!("**/{name}")]).into_iter();
    let own = files.filter(|path| !paths::folders(path).any(|folder| among(NOT_PROJECTS, folder)));
    own.map(|config| Project { dir: paths::folder(&config).into(), config, family }).collect()
}

/// The same, with one for each folder.
pub fn with_file_once(name: &str, family: &'static str) -> Vec<Project> {
    let mut found = with_file(name, family);
    found.dedup_by(|a, b| a.dir == b.dir);
    found
}

/// For a tool that finds the settings of the folders below by itself.
pub fn outermost(mut all: Vec<Project>) -> Vec<Project> {
    all.sort_by_key(|project| project.dir.len());
    let mut kept: Vec<Project> = Vec::new();
    for project in all {
        if !kept.iter().any(|outer| paths::is_under(&project.config, &outer.dir)) {
            kept.push(project);
        }
    }
    kept
}

pub fn depending_on(package: &str) -> Vec<Project> {
    let mut found = with_file(MANIFEST, "js");
    found.retain(|project| {
        packages::manifest(Tree::Head, &project.dir).is_some_and(|it| packages::depends_on(&it, package))
    });
    found
}

/// Those that vue-tsc checks, or else those that tsc does. tsc cannot read Vue's and Svelte's components.
pub fn typescript(with_vue: bool) -> Vec<Project> {
    let (vue, svelte) = (depending_on("vue-tsc"), depending_on("svelte-check"));
    let mut found: Vec<Project> =
        with_file("tsconfig.json", "js").into_iter().flat_map(configs_that_hold_files).collect();
    found.retain(|project| {
        let uses_vue = vue.iter().any(|package| paths::is_under(&project.config, &package.dir));
        uses_vue == with_vue && !svelte.iter().any(|package| package.dir == project.dir)
    });
    found
}

fn references(project: &Project) -> Vec<String> {
    let text: String = project.config_text().split_whitespace().collect();
    text.split("\"path\":\"").skip(1).filter_map(|rest| paths::resolve(&project.dir, rest.split('"').next()?)).collect()
}

/// Whether a TypeScript project refers to one in another folder.
pub fn builds_on_others(project: &Project) -> bool {
    references(project).iter().any(|path| !path.ends_with(".json") || paths::folder(path) != project.dir)
}

/// On a configuration that only refers to others, as Vite's does, `tsc --noEmit` checks nothing and passes.
fn configs_that_hold_files(project: Project) -> Vec<Project> {
    let text: String = project.config_text().split_whitespace().collect();
    let references = references(&project).into_iter();
    // One that names a folder is a project in its own right.
    let named = references.filter(|path| path.ends_with(".json") && paths::name(path) != "tsconfig.json");
    let mut found: Vec<_> =
        named.map(|config| Project { dir: paths::folder(&config).into(), config, family: "js" }).collect();
    let is_empty = text.contains("\"files\":[]") && !text.contains("\"include\":[\"");
    found.extend((!is_empty).then_some(project));
    found
}

/// The lines of the project's CI and task files that run a tool.
fn automation_lines(tool: &str) -> Vec<String> {
    let texts = repo::read(Tree::Head, &repo::files(Tree::Head, &AUTOMATION.map(String::from)));
    let lines = texts.iter().flatten().flat_map(|text| text.lines());
    lines.filter(|line| line.contains(tool) && !line.trim_start().starts_with('#')).map(String::from).collect()
}

pub fn clippy() -> Vec<Project> {
    let mut found = cargo();
    if !found.is_empty() && automation_lines("cargo clippy").is_empty() {
        found.retain(|project| {
            project.has("{clippy.toml,.clippy.toml}") || project.config_text().contains("lints.clippy]")
        });
    }
    found
}

pub fn denies_warnings() -> bool {
    automation_lines("cargo clippy")
        .iter()
        .any(|line| ["-D warnings", "-Dwarnings", "--deny warnings"].iter().any(|flag| line.contains(flag)))
}

pub fn gofmt() -> Vec<Project> {
    let found = outermost(go());
    let is_run =
        !found.is_empty() && ["gofmt", "go fmt", "go-fmt"].iter().any(|name| !automation_lines(name).is_empty());
    if is_run { found } else { Vec::new() }
}

/// Each module that has settings, in its folder or above.
pub fn golangci_lint() -> Vec<Project> {
    let settings = with_file(".golangci.{yml,yaml,toml,json}", "go");
    let mut found = go();
    found.retain(|module| settings.iter().any(|it| paths::is_under(&module.config, &it.dir)));
    found
}

/// Each workspace, and each crate that is in none.
pub fn cargo() -> Vec<Project> {
    let all = with_file("Cargo.toml", "rs");
    let is_workspace = |text: &str| text.lines().any(|line| line.trim().starts_with("[workspace"));
    let workspaces: Vec<_> =
        all.iter().map(|it| (it.dir.clone(), it.config_text())).filter(|it| is_workspace(&it.1)).collect();
    let holds = |(dir, text): &(String, String), project: &Project| {
        let lists = text.split("\nexclude").skip(1).filter_map(|rest| rest.split(']').next());
        let mut excluded =
            lists.flat_map(|list| list.split(['"', '\'']).skip(1).step_by(2)).filter_map(|it| paths::resolve(dir, it));
        paths::is_under(&project.config, dir) && !excluded.any(|folder| paths::is_under(&project.config, &folder))
    };
    let stands_alone = |project: &Project| {
        workspaces.iter().any(|it| it.0 == project.dir) || !workspaces.iter().any(|it| holds(it, project))
    };
    all.into_iter().filter(stands_alone).collect()
}

pub fn go() -> Vec<Project> {
    with_file("go.mod", "go").into_iter().filter(|project| project.has("**/*.go")).collect()
}

/// The folders where a file with one of these names has the tool's section, or is the tool's own.
pub fn python(own_files: &str, sections: &[&str]) -> Vec<Project> {
    let shared = with_file("{pyproject.toml,setup.cfg}", "py").into_iter();
    let configures = |project: &Project| {
        project.config_text().lines().any(|line| sections.iter().any(|it| line.trim().starts_with(it)))
    };
    let mut found: Vec<_> = with_file(own_files, "py").into_iter().chain(shared.filter(configures)).collect();
    found.sort_by(|a, b| a.dir.cmp(&b.dir));
    found.dedup_by(|a, b| a.dir == b.dir);
    found
}
