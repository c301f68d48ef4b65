//! Installing and building with npm, pnpm, Yarn and bun.

use serde_json::Value;
use tidegate_language::commands::shell::quote;
use tidegate_language::commands::{Invocation, LineInFolder};
use tidegate_language::installing::{Generator, InstallState, Installation, Installer, Installing};
use tidegate_language::project_files::nearest_from;
use tidegate_sdk::process::{self, Command};
use tidegate_sdk::repo::Tree;
use tidegate_text::{paths, words};

use super::JavaScript;
use super::commands::expand_script;
use super::package_json::{self, LOCKS, MANIFEST, Workspace};

const DEPENDENCY_LISTS: &[&str] = &["dependencies", "devDependencies", "optionalDependencies"];
/// In the order that they are run.
const BUILD_SCRIPTS: &[&str] = &["prepare", "generate", "codegen", "build"];
/// What scripts run for the machine or for git, and not for the code.
const NOT_GENERATORS: &[&str] =
    &["husky", "lefthook", "simple-git-hooks", "playwright", "cypress", "electron-builder", "opencollective"];

impl Installing for JavaScript {
    fn project_of_suite(&self, tree: Tree, dir: &str) -> String {
        nearest_from(tree, dir, &[MANIFEST]).unwrap_or(dir).into()
    }

    fn project_around(&self, dir: &str) -> Option<String> {
        nearest_from(Tree::Head, dir, &[MANIFEST]).map(String::from)
    }

    fn dependency_files(&self) -> Vec<&'static str> {
        LOCKS.iter().map(|lock| lock.name).chain([MANIFEST]).collect()
    }

    fn installation(&self, state: &mut InstallState, tree: Tree, dir: &str) -> Installation {
        Installation { installer: installer(state, tree, dir), activation: None }
    }

    fn could_install_more(&self, dir: &str) -> bool {
        lacks_a_package(Tree::Head, dir)
    }

    /// `postinstall` may generate code from the sources, even into `node_modules`.
    fn generators(&self, tree: Tree, dir: &str) -> Vec<Generator> {
        let workspace = Workspace::of(tree, dir);
        let mut generators = Vec::new();
        for folder in words::distinct([workspace.dir.as_str(), dir]) {
            let manifest = package_json::read(tree, folder).unwrap_or_default();
            if package_json::script(&manifest, "postinstall").is_none() {
                continue;
            }
            let expansion = expand_script(tree, folder, "postinstall");
            if expansion.is_chain {
                generators.extend(expansion.invocations.into_iter().filter(may_generate).map(Generator::Invocation));
            } else if expansion.invocations.iter().all(may_generate) {
                let line = format!("{} run postinstall", workspace.manager);
                generators.push(Generator::Line(LineInFolder { dir: folder.into(), line }));
            }
        }
        generators
    }

    fn builds(&self, tree: Tree, dir: &str) -> Vec<LineInFolder> {
        let workspace = Workspace::of(tree, dir);
        if workspace.has_members {
            // A workspace builds its members in the right order, so its own scripts come first.
            let own = build_scripts(tree, &workspace.dir, workspace.manager);
            if !own.is_empty() {
                return own;
            }
            if let Some(line) = line_to_build_members(tree, &workspace) {
                return vec![LineInFolder { dir: workspace.dir, line: line.into() }];
            }
        }
        build_scripts(tree, dir, workspace.manager)
    }
}

fn installer(state: &InstallState, tree: Tree, dir: &str) -> Option<Installer> {
    let workspace = Workspace::of(tree, dir);
    let manifest = package_json::read(tree, &workspace.dir)?;
    let has_dependencies =
        DEPENDENCY_LISTS.iter().any(|name| manifest[name].as_object().is_some_and(|list| !list.is_empty()));
    let is_plug_n_play = workspace.uses_plug_n_play(tree);
    if !has_dependencies && !workspace.has_members && !is_plug_n_play {
        return None;
    }

    let mut decided_by = vec![paths::join(&workspace.dir, MANIFEST)];
    decided_by.extend(workspace.lock.clone());
    // Plug'n'Play's map holds paths relative to the checkout, so it cannot be borrowed.
    let is_borrowed = state.borrowed.contains(&paths::join(&workspace.dir, "node_modules")) && !is_plug_n_play;
    let must_install = !is_borrowed
        || state.is_in_doubt(&decided_by, dependencies)
        || (state.is_thorough && lacks_a_package(tree, dir));
    if !must_install {
        return None;
    }

    let command = match (workspace.manager, &workspace.lock) {
        // Unlike `npm ci`, this keeps what is already right.
        ("npm", Some(_)) if is_borrowed => "npm install --no-save --no-audit --no-fund".into(),
        ("npm", Some(_)) => "npm ci --no-audit --no-fund".into(),
        ("npm", None) => "npm install --no-package-lock --no-audit --no-fund".into(),
        (manager, None) => format!("{manager} install"),
        ("yarn", Some(_)) if workspace.is_modern_yarn(tree) => "yarn install --immutable".into(),
        (manager, Some(_)) => format!("{manager} install --frozen-lockfile"),
    };
    Some(Installer { dir: workspace.dir, line: format!("tidegate_install_packages {command}"), decided_by })
}

/// Whether a package that the project needs is not installed, as after a pull with no install.
fn lacks_a_package(tree: Tree, dir: &str) -> bool {
    let workspace = Workspace::of(tree, dir);
    let mut checks = Vec::new();
    for folder in [workspace.dir.as_str(), dir] {
        let manifest = package_json::read(tree, folder).unwrap_or_default();
        for list in ["dependencies", "devDependencies"] {
            let Some(packages) = manifest[list].as_object() else { continue };
            for name in packages.keys() {
                let own = quote(&paths::join(folder, &format!("node_modules/{name}")));
                let shared = quote(&paths::join(&workspace.dir, &format!("node_modules/{name}")));
                checks.push(format!("{{ [ -e {own} ] || [ -e {shared} ]; }}"));
            }
        }
    }
    if checks.is_empty() || workspace.uses_plug_n_play(tree) {
        return false;
    }
    let command = Command { tree, ..Command::new(["sh", "-c", &checks.join(" && ")]) };
    process::run(&command).is_ok_and(|finished| !finished.succeeded())
}

/// Of a `package.json`, only what decides an install.
fn dependencies(path: &str, text: String) -> String {
    if paths::name(path) != MANIFEST {
        return text;
    }
    let manifest: Value = serde_json::from_str(&text).unwrap_or_default();
    DEPENDENCY_LISTS.iter().chain(&["overrides", "resolutions"]).map(|list| manifest[list].to_string()).collect()
}

fn may_generate(invocation: &Invocation) -> bool {
    let line = invocation.line();
    !NOT_GENERATORS.iter().any(|tool| line.contains(tool))
}

fn build_scripts(tree: Tree, dir: &str, manager: &str) -> Vec<LineInFolder> {
    let manifest = package_json::read(tree, dir).unwrap_or_default();
    let mut builds = Vec::new();
    for name in BUILD_SCRIPTS {
        let Some(script) = package_json::script(&manifest, name) else { continue };
        let builds_nothing = NOT_GENERATORS.iter().any(|tool| script.starts_with(tool)) && !script.contains("&&");
        if !builds_nothing {
            builds.push(LineInFolder { dir: dir.into(), line: format!("{manager} run {name}") });
        }
    }
    builds
}

fn line_to_build_members(tree: Tree, workspace: &Workspace) -> Option<&'static str> {
    match workspace.manager {
        "npm" => Some("npm run build --workspaces --if-present"),
        "pnpm" => Some("pnpm --recursive --if-present run build"),
        "bun" => Some("bun run --filter '*' --if-present build"),
        _ if workspace.is_modern_yarn(tree) => Some("yarn workspaces foreach --all --topological-dev run build"),
        _ => None,
    }
}
