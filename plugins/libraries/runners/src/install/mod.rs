//! Seeing to it that a private copy has a project's dependencies, and what the project builds.
//!
//! A copy starts with what the checkout has installed. A package manager runs only where that is nothing, or may not
//! suit the commit. A build runs only once tests have shown that they need it.

mod node;
mod python;

use std::collections::{BTreeMap, BTreeSet};

use tidegate_outputs::{BORROWED, DIFFERS_FROM_CHECKOUT};
use tidegate_sdk::process::{self, Command};
use tidegate_sdk::repo::{self, Matching, Tree};
use tidegate_sdk::report;
use tidegate_text::paths;

use crate::environment::Script;
use crate::packages::LOCKS;

const OTHER_LOCKS: [&str; 6] =
    ["poetry.lock", "uv.lock", "requirements.txt", "Gemfile.lock", "composer.lock", "package.json"];
const SAID_BYTES: usize = 1500;

/// A folder, and the kind of project in it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Project {
    Node(String),
    Python(String),
    Go(String),
    Other,
}

struct Installer {
    dir: String,
    line: String,
    /// The files whose content decides what it installs.
    decided_by: Vec<String>,
}

pub struct Preparation {
    /// Also build, generate and install all that the project can.
    pub is_thorough: bool,
    borrowed: Vec<String>,
    differs_from_checkout: BTreeSet<String>,
    /// What poetry or pipenv said of each project's folder.
    outside_environments: BTreeMap<String, Option<String>>,
}

impl Preparation {
    pub fn new() -> Self {
        Self {
            is_thorough: false,
            borrowed: BORROWED.get().unwrap_or_default(),
            differs_from_checkout: DIFFERS_FROM_CHECKOUT.get().unwrap_or_default(),
            outside_environments: BTreeMap::new(),
        }
    }

    /// Installs what is missing, and gives the start of a script that runs the project's commands.
    /// An error has the installer's own words.
    pub fn prepare(&mut self, project: &Project, tree: Tree) -> Result<Script, String> {
        let mut script = Script::default();
        if let Some(line) = report::param("commands.install") {
            let decided_by = LOCKS.iter().map(|(name, _)| *name).chain(OTHER_LOCKS).map(String::from).collect();
            Installer { dir: String::new(), line, decided_by }.run(tree, Command::configured("install", [""; 0]))?;
        } else {
            let installer = match project {
                Project::Node(dir) => node::installer(self, tree, dir),
                Project::Python(dir) => python::installer(self, tree, dir, &mut script),
                // cargo and go fetch what they lack as they run.
                Project::Go(_) | Project::Other => None,
            };
            if let Some(installer) = installer {
                let line = format!("export CI=true; {}", installer.line);
                let command = Script::default().then_stated(&installer.dir, &line).command(&[]);
                installer.run(tree, command)?;
            }
        }
        if let Project::Node(dir) = project {
            script = node::generate(script, tree, dir);
        }
        if self.is_thorough {
            for build in builds(project, tree) {
                script = script.then_stated(&build.dir, &build.line);
            }
        }
        Ok(script)
    }

    /// Whether being thorough would do anything more for this project.
    pub fn could_do_more(&self, project: &Project) -> bool {
        let can_install = || match project {
            _ if report::param("commands.install").is_some() => false,
            Project::Node(dir) => node::lacks_a_package(Tree::Head, dir),
            Project::Python(dir) => python::states_dependencies(dir),
            Project::Go(_) | Project::Other => false,
        };
        !self.is_thorough && (!builds(project, Tree::Head).is_empty() || can_install())
    }

    /// Whether what the checkout has installed may not suit the change. `dependencies` reads those that a file states.
    fn is_in_doubt(&self, decided_by: &[String], dependencies: fn(&str, String) -> String) -> bool {
        decided_by.iter().any(|path| {
            let [before, after] = [Tree::Base, Tree::Head].map(|tree| match repo::text(tree, path) {
                Some(text) => dependencies(path, text),
                None => content_ids(tree, std::slice::from_ref(path)),
            });
            before != after || self.differs_from_checkout.contains(path)
        })
    }
}

impl Installer {
    fn run(&self, tree: Tree, command: Command) -> Result<(), String> {
        let key = format!("{} {}", self.line, content_ids(tree, &self.decided_by));
        let finished = process::run(&Command { tree, setup_key: Some(key), ..command })?;
        if finished.succeeded() {
            return Ok(());
        }
        let said = finished.output_tails(SAID_BYTES).join("\n");
        Err(format!("Installing the dependencies {}.\n{said}", finished.ending()))
    }
}

fn content_ids(tree: Tree, files: &[String]) -> String {
    repo::stat(tree, files)
        .into_iter()
        .map(|entry| entry.map(|entry| entry.id).unwrap_or_default())
        .collect::<Vec<_>>()
        .join(" ")
}

struct Build {
    dir: String,
    line: String,
}

fn builds(project: &Project, tree: Tree) -> Vec<Build> {
    if let Some(line) = report::param("commands.build") {
        return vec![Build { dir: String::new(), line }];
    }
    match project {
        Project::Node(dir) => node::builds(tree, dir),
        Project::Go(dir) => {
            let globs = [paths::join(&paths::as_glob(dir), "**/*.go")];
            let mentions: Vec<String> = repo::search(tree, &["generate".into()], Matching::Exact, &globs)
                .into_iter()
                .map(|file| file.path)
                .collect();
            if repo::read(tree, &mentions).iter().flatten().any(|text| text.contains("//go:generate ")) {
                vec![Build { dir: dir.clone(), line: "go generate ./...".into() }]
            } else {
                Vec::new()
            }
        }
        Project::Python(_) | Project::Other => Vec::new(),
    }
}
