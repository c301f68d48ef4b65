//! Finding the projects of each stack, nested ones too.

use tidegate_analysis::paths;
use tidegate_analysis::roles::among;
use tidegate_sdk::repo::{self, Tree};

/// What is in these is not the repository's own code, or is broken on purpose.
const NOT_PROJECTS: &str = "node_modules vendor third_party fixtures __fixtures__ testdata";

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

pub fn typescript() -> Vec<Project> {
    with_file("tsconfig.json", "js").into_iter().flat_map(configs_that_hold_files).collect()
}

/// On a configuration that only refers to others, as Vite's does, `tsc --noEmit` checks nothing and passes.
fn configs_that_hold_files(project: Project) -> Vec<Project> {
    let text: String = project.config_text().split_whitespace().collect();
    let references =
        text.split("\"path\":\"").skip(1).filter_map(|rest| paths::resolve(&project.dir, rest.split('"').next()?));
    // One that names a folder is a project in its own right.
    let named = references.filter(|path| path.ends_with(".json") && paths::name(path) != "tsconfig.json");
    let mut found: Vec<_> =
        named.map(|config| Project { dir: paths::folder(&config).into(), config, family: "js" }).collect();
    let is_empty = text.contains("\"files\":[]") && !text.contains("\"include\":[\"");
    found.extend((!is_empty).then_some(project));
    found
}

pub fn eslint() -> Vec<Project> {
    let mut found = with_file("{eslint.config.*,.eslintrc,.eslintrc.*}", "js");
    found.dedup_by(|a, b| a.dir == b.dir);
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
