//! Giving a private copy a project's dependencies, and what the project builds.
//!
//! A copy starts with what the checkout has installed. A package manager runs only where that is nothing, or may not
//! suit the commit. A build runs only once tests have shown that they need it.

use std::collections::{BTreeMap, BTreeSet};

use tidegate_sdk::repo::{self, Tree};

use crate::Language;
use crate::commands::{Invocation, LineInFolder};

/// Only an installer has the network, so it must fetch all that the tests need.
pub trait Installing: Language {
    /// The folder of the project whose tests run in `dir`.
    fn project_of_suite(&self, _tree: Tree, dir: &str) -> String {
        dir.into()
    }

    /// The folder of the project to install before any command runs in `dir`.
    fn project_around(&self, _dir: &str) -> Option<String> {
        None
    }

    /// The files at the root whose change makes the user's own install command run again.
    fn dependency_files(&self) -> Vec<&'static str> {
        Vec::new()
    }

    fn installation(&self, _state: &mut InstallState, _tree: Tree, _dir: &str) -> Installation {
        Installation::default()
    }

    /// Whether a thorough install would add anything.
    fn could_install_more(&self, _dir: &str) -> bool {
        false
    }

    /// What generates code from the sources as part of an install, and so must run again for every tree.
    fn generators(&self, _tree: Tree, _dir: &str) -> Vec<Generator> {
        Vec::new()
    }

    fn builds(&self, _tree: Tree, _dir: &str) -> Vec<LineInFolder> {
        Vec::new()
    }
}

#[derive(Default)]
pub struct Installation {
    /// None if nothing needs installing.
    pub installer: Option<Installer>,
    /// A shell command with which later commands find what is installed, if they would not by themselves.
    pub activation: Option<String>,
}

pub struct Installer {
    pub dir: String,
    pub line: String,
    /// The files whose content decides what it installs.
    pub decided_by: Vec<String>,
}

pub enum Generator {
    /// One command out of a package's script.
    Invocation(Invocation),
    Line(LineInFolder),
}

pub struct InstallState {
    /// Also build, generate and install all that the project can.
    pub is_thorough: bool,
    /// The checkout's untracked files and folders that a private copy gets.
    pub borrowed: Vec<String>,
    pub differs_from_checkout: BTreeSet<String>,
    /// By a project's folder, where its package manager said that it keeps the dependencies.
    pub outside_environments: BTreeMap<String, Option<String>>,
}

impl InstallState {
    /// Whether what the checkout has installed may not suit the change.
    ///
    /// `dependencies` gets a file's path and text, and gives the part that decides an install.
    pub fn is_in_doubt(&self, decided_by: &[String], dependencies: fn(&str, String) -> String) -> bool {
        let stated_in = |tree: Tree, path: &String| match repo::text(tree, path) {
            Some(text) => dependencies(path, text),
            None => content_ids(tree, std::slice::from_ref(path)),
        };
        decided_by.iter().any(|path| {
            stated_in(Tree::Base, path) != stated_in(Tree::Head, path) || self.differs_from_checkout.contains(path)
        })
    }
}

/// A text that changes whenever one of the files does.
pub fn content_ids(tree: Tree, files: &[String]) -> String {
    let mut ids = Vec::new();
    for entry in repo::stat(tree, files) {
        ids.push(entry.map(|entry| entry.id).unwrap_or_default());
    }
    ids.join(" ")
}
