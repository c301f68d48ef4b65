//! `package.json` files, and the workspaces that they belong to.

use serde_json::Value;
use tidegate_language::project_files::{exists_in, text_in};
use tidegate_sdk::repo::{self, Tree};
use tidegate_sdk::report;
use tidegate_text::paths;

pub const MANIFEST: &str = "package.json";
pub const MANAGERS: &[&str] = &["npm", "pnpm", "yarn", "bun"];
const YARN_SETTINGS: &str = ".yarnrc.yml";

pub struct Lock {
    pub name: &'static str,
    manager: &'static str,
}

/// Where a folder has several, the first counts.
pub const LOCKS: &[Lock] = &[
    Lock { name: "pnpm-lock.yaml", manager: "pnpm" },
    Lock { name: "yarn.lock", manager: "yarn" },
    Lock { name: "bun.lock", manager: "bun" },
    Lock { name: "bun.lockb", manager: "bun" },
    Lock { name: "package-lock.json", manager: "npm" },
    Lock { name: "npm-shrinkwrap.json", manager: "npm" },
];

pub fn read(tree: Tree, dir: &str) -> Option<Value> {
    serde_json::from_str(&repo::text(tree, &paths::join(dir, MANIFEST))?).ok()
}

/// None for a script that is empty or a placeholder.
pub fn script<'a>(manifest: &'a Value, name: &str) -> Option<&'a str> {
    let line = manifest["scripts"][name].as_str()?;
    if is_placeholder(line) || line.trim().is_empty() { None } else { Some(line) }
}

/// `npm init` writes a test script that only fails.
pub fn is_placeholder(script: &str) -> bool {
    script.contains("no test specified")
}

pub fn script_names(manifest: &Value) -> impl Iterator<Item = &String> {
    manifest["scripts"].as_object().into_iter().flat_map(|scripts| scripts.keys())
}

pub fn depends_on(manifest: &Value, package: &str) -> bool {
    !manifest["dependencies"][package].is_null() || !manifest["devDependencies"][package].is_null()
}

/// The packages that are installed together.
pub struct Workspace {
    pub dir: String,
    pub lock: Option<String>,
    pub manager: &'static str,
    pub has_members: bool,
}

impl Workspace {
    /// The one that the package in `dir` belongs to.
    pub fn of(tree: Tree, dir: &str) -> Self {
        let inside = paths::join(dir, MANIFEST);
        let found = paths::ancestors(&inside).find_map(|folder| Self::rooted_at(tree, folder));
        let mut workspace = found.unwrap_or(Self { dir: dir.into(), lock: None, manager: "npm", has_members: false });
        // With its own install command, a user may have another manager than the lock file's.
        if let Some(manager) = report::param("commands.install").and_then(|line| manager_starting(&line)) {
            workspace.manager = manager;
        }
        workspace
    }

    fn rooted_at(tree: Tree, dir: &str) -> Option<Self> {
        let manifest = read(tree, dir).unwrap_or_default();
        let stated = manifest["packageManager"].as_str().and_then(manager_starting);
        let lock = LOCKS
            .iter()
            .find(|lock| stated.is_none_or(|manager| manager == lock.manager) && exists_in(tree, dir, lock.name));
        let has_members = !manifest["workspaces"].is_null() || exists_in(tree, dir, "pnpm-workspace.yaml");
        if stated.is_none() && lock.is_none() && !has_members {
            return None;
        }
        Some(Self {
            dir: dir.into(),
            lock: lock.map(|lock| paths::join(dir, lock.name)),
            manager: stated.or(lock.map(|lock| lock.manager)).unwrap_or("npm"),
            has_members,
        })
    }

    pub fn is_modern_yarn(&self, tree: Tree) -> bool {
        if self.manager != "yarn" {
            return false;
        }
        let lock = self.lock.as_ref().and_then(|lock| repo::text(tree, lock)).unwrap_or_default();
        lock.contains("__metadata:") || exists_in(tree, &self.dir, YARN_SETTINGS)
    }

    /// There is no `node_modules` then, and only what yarn starts can load a dependency.
    pub fn uses_plug_n_play(&self, tree: Tree) -> bool {
        if !self.is_modern_yarn(tree) {
            return false;
        }
        let settings = text_in(tree, &self.dir, YARN_SETTINGS);
        let linker = settings.lines().find_map(|line| line.strip_prefix("nodeLinker:"));
        linker.is_none_or(|linker| linker.trim().trim_matches(['"', '\'']) == "pnp")
    }
}

fn manager_starting(text: &str) -> Option<&'static str> {
    MANAGERS.iter().copied().find(|manager| text.starts_with(manager))
}
