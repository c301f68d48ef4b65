//! npm, pnpm, Yarn and bun.

use serde_json::Value;
use tidegate_outputs::TASK;
use tidegate_sdk::process::{self, Command};
use tidegate_sdk::repo::Tree;
use tidegate_text::paths;

use super::{Build, Installer, Preparation};
use crate::environment::Script;
use crate::packages::{self, MANIFEST, Workspace};
use crate::shell::quote;

const DEPENDENCY_LISTS: [&str; 3] = ["dependencies", "devDependencies", "optionalDependencies"];
/// In the order that they are run.
const BUILD_SCRIPTS: [&str; 4] = ["prepare", "generate", "codegen", "build"];
/// What `postinstall` does for the machine or for git, and not for the code.
const NOT_GENERATORS: [&str; 7] =
    ["husky", "lefthook", "simple-git-hooks", "playwright", "cypress", "electron-builder", "opencollective"];

pub fn installer(preparation: &Preparation, tree: Tree, dir: &str) -> Option<Installer> {
    let workspace = Workspace::of(tree, dir);
    let manifest = packages::manifest(tree, &workspace.dir)?;
    let lists_any = DEPENDENCY_LISTS.iter().any(|list| manifest[list].as_object().is_some_and(|list| !list.is_empty()));
    let is_plug_n_play = workspace.uses_plug_n_play(tree);
    if !lists_any && !workspace.has_members && !is_plug_n_play {
        return None;
    }
    let mut decided_by = vec![paths::join(&workspace.dir, MANIFEST)];
    decided_by.extend(workspace.lock.clone());
    // Plug'n'Play's map holds paths relative to the checkout, so it cannot be borrowed.
    let is_borrowed = preparation.borrowed.contains(&paths::join(&workspace.dir, "node_modules")) && !is_plug_n_play;
    let is_outdated = || preparation.is_thorough && lacks_a_package(tree, dir);
    if is_borrowed && !preparation.is_in_doubt(&decided_by, dependencies) && !is_outdated() {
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
pub fn lacks_a_package(tree: Tree, dir: &str) -> bool {
    let workspace = Workspace::of(tree, dir);
    let mut checks = Vec::new();
    for folder in [workspace.dir.as_str(), dir] {
        let manifest = packages::manifest(tree, folder).unwrap_or_default();
        for list in ["dependencies", "devDependencies"].iter().filter_map(|list| manifest[list].as_object()) {
            for name in list.keys() {
                let [own, shared] =
                    [folder, &workspace.dir].map(|it| quote(&paths::join(it, &format!("node_modules/{name}"))));
                checks.push(format!("{{ [ -e {own} ] || [ -e {shared} ]; }}"));
            }
        }
    }
    if checks.is_empty() || workspace.uses_plug_n_play(tree) {
        return false;
    }
    process::run(&Command { tree, ..Command::new(["sh", "-c", &checks.join(" && ")]) }).is_ok_and(|it| !it.succeeded())
}

fn dependencies(path: &str, text: String) -> String {
    if paths::name(path) != MANIFEST {
        return text;
    }
    let manifest: Value = serde_json::from_str(&text).unwrap_or_default();
    DEPENDENCY_LISTS.iter().chain(&["overrides", "resolutions"]).map(|list| manifest[list].to_string()).collect()
}

/// `postinstall` may generate code from the sources, even into `node_modules`, so it runs for every tree.
pub fn generate(mut script: Script, tree: Tree, dir: &str) -> Script {
    // The user's own checkout is as they installed it.
    if tidegate_sdk::repo::current_change().head.is_none() && !TASK.is_set() {
        return script;
    }
    let workspace = Workspace::of(tree, dir);
    for folder in tidegate_text::words::distinct([workspace.dir.as_str(), dir]) {
        if packages::manifest(tree, folder).is_none_or(|manifest| packages::script(&manifest, "postinstall").is_none())
        {
            continue;
        }
        let expansion = packages::expand(tree, folder, "npm run postinstall");
        let generates =
            |invocation: &&packages::Invocation| !NOT_GENERATORS.iter().any(|name| invocation.line().contains(name));
        if expansion.is_chain {
            for invocation in expansion.invocations.iter().filter(generates) {
                script = script.then_invoke(tree, invocation);
            }
        } else if expansion.invocations.iter().all(|invocation| generates(&invocation)) {
            script = script.then_stated(folder, &format!("{} run postinstall", workspace.manager));
        }
    }
    script
}

/// A workspace builds its members in the right order, so its own scripts come first.
pub fn builds(tree: Tree, dir: &str) -> Vec<Build> {
    let workspace = Workspace::of(tree, dir);
    let scripts_of = |folder: &str| -> Vec<Build> {
        let manifest = packages::manifest(tree, folder).unwrap_or_default();
        let builds = |name: &&str| {
            packages::script(&manifest, name)
                .is_some_and(|line| !NOT_GENERATORS.iter().any(|it| line.starts_with(it) && !line.contains("&&")))
        };
        let build = |name: &str| Build { dir: folder.into(), line: format!("{} run {name}", workspace.manager) };
        BUILD_SCRIPTS.into_iter().filter(builds).map(build).collect()
    };
    let mut builds = if workspace.has_members { scripts_of(&workspace.dir) } else { Vec::new() };
    if builds.is_empty() && workspace.has_members {
        let line = match workspace.manager {
            "npm" => "npm run build --workspaces --if-present",
            "pnpm" => "pnpm --recursive --if-present run build",
            "bun" => "bun run --filter '*' --if-present build",
            _ if workspace.is_modern_yarn(tree) => "yarn workspaces foreach --all --topological-dev run build",
            _ => return scripts_of(dir),
        };
        builds.push(Build { dir: workspace.dir.clone(), line: line.into() });
    }
    if builds.is_empty() { scripts_of(dir) } else { builds }
}
