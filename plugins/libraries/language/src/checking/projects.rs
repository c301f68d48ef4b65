//! Finding a repository's projects, nested ones too.

use tidegate_sdk::repo::{self, Tree};
use tidegate_text::paths;

use crate::project_files::glob_in;

/// What is in these is not the repository's own code, or is broken on purpose.
const NOT_PROJECTS: &[&str] = &["node_modules", "vendor", "third_party", "fixtures", "__fixtures__", "testdata"];

/// Where a repository says which tools it runs.
const AUTOMATION: [&str; 3] = [
    "{Makefile,GNUmakefile,justfile,Justfile,Taskfile.yml,.pre-commit-config.yaml,lefthook.yml,.gitlab-ci.yml}",
    ".github/workflows/*",
    "scripts/*lint*",
];

/// The default is the whole repository.
#[derive(Default)]
pub struct Project {
    pub dir: String,
    /// The file that makes it one.
    pub config: String,
}

impl Project {
    pub fn of_config(config: String) -> Self {
        Self { dir: paths::folder(&config).into(), config }
    }

    pub fn name(&self) -> &str {
        if self.config.is_empty() { "the repository" } else { &self.config }
    }

    pub fn config_text(&self) -> String {
        repo::text(Tree::Head, &self.config).unwrap_or_default()
    }

    pub fn has(&self, glob: &str) -> bool {
        !repo::files(Tree::Head, &[glob_in(&self.dir, glob)]).is_empty()
    }

    /// Whether another project is in this one's folder, or below it.
    pub fn contains(&self, other: &Self) -> bool {
        paths::is_under(&other.config, &self.dir)
    }
}

/// A project for each file whose name matches a glob.
pub fn with_file(name: &str) -> Vec<Project> {
    let mut configs = repo::files(Tree::Head, &[format!("**/{name}")]);
    configs.retain(|path| !paths::folders(path).any(|folder| NOT_PROJECTS.contains(&folder)));
    configs.into_iter().map(Project::of_config).collect()
}

/// The same, with one for each folder.
pub fn with_file_once(name: &str) -> Vec<Project> {
    let mut found = with_file(name);
    found.dedup_by(|later, earlier| later.dir == earlier.dir);
    found
}

/// For a tool that finds the settings of the folders below by itself.
pub fn outermost(mut all: Vec<Project>) -> Vec<Project> {
    all.sort_by_key(|project| project.dir.len());
    let mut kept: Vec<Project> = Vec::new();
    for project in all {
        if !kept.iter().any(|outer| outer.contains(&project)) {
            kept.push(project);
        }
    }
    kept
}

/// The lines of the repository's CI and task files that run a tool.
pub fn automation_lines(tool: &str) -> Vec<String> {
    let files = repo::files(Tree::Head, &AUTOMATION.map(String::from));
    let mut found = Vec::new();
    for text in repo::read(Tree::Head, &files).iter().flatten() {
        for line in text.lines() {
            if line.contains(tool) && !line.trim_start().starts_with('#') {
                found.push(line.into());
            }
        }
    }
    found
}
