//! Installing a project's dependencies with its own package manager, once for each lock file.

use tidegate_analysis::{paths, roles};
use tidegate_sdk::process::{self, Command};
use tidegate_sdk::repo::{self, Tree};
use tidegate_sdk::{Result, report};

use crate::{Suite, javascript};

const NODE_LOCKS: [(&str, &str); 6] = [
    ("pnpm-lock.yaml", "pnpm"),
    ("yarn.lock", "yarn"),
    ("bun.lock", "bun"),
    ("bun.lockb", "bun"),
    ("package-lock.json", "npm"),
    ("npm-shrinkwrap.json", "npm"),
];
const OTHER_LOCKS: [&str; 6] =
    ["poetry.lock", "uv.lock", "requirements.txt", "Gemfile.lock", "composer.lock", "package.json"];

/// The lock file that governs a package, and the manager that it belongs to.
pub fn package_manager(dir: &str) -> (Option<String>, &'static str) {
    let inside = paths::join(dir, "x");
    let mut locks = paths::ancestors(&inside)
        .flat_map(|folder| NODE_LOCKS.map(|(name, manager)| (paths::join(folder, name), manager)));
    // With its own install command, a user may have another manager than the lock file's.
    let own = report::param("commands.install")
        .and_then(|line| NODE_LOCKS.iter().find(|it| line.starts_with(it.1)).map(|it| it.1));
    let found = locks.find(|(lock, _)| repo::exists(Tree::Head, lock));
    (found.as_ref().map(|it| it.0.clone()), own.or(found.map(|it| it.1)).unwrap_or("npm"))
}

pub fn prepare(suite: &Suite, files: &[String], tree: Tree) -> Result<()> {
    installer(&suite.dir, &files[0]).map_or(Ok(()), |installer| install(installer, tree))
}

/// Installs what the project at the root depends on, if it runs in a private copy.
pub fn prepare_root() -> Result<()> {
    let mut installers = ["x.js", "x.py"].into_iter().filter_map(|file| installer("", file));
    installers.try_for_each(|installer| install(installer, Tree::Head))
}

fn install((command, decided_by): (Command, Vec<String>), tree: Tree) -> Result<()> {
    let ids = repo::stat(tree, &decided_by).into_iter().map(|entry| entry.map(|entry| entry.id).unwrap_or_default());
    let line = report::param("commands.install").unwrap_or_else(|| command.argv.join(" "));
    let key = format!("{line} {}", ids.collect::<Vec<_>>().join(" "));
    let finished = process::run(&Command { tree, setup_key: Some(key), ..command.env("CI", "true") })?;
    if !finished.succeeded() {
        return Err(format!(
            "installing dependencies with `{line}` {}:\n{}",
            finished.ending(),
            finished.output_tails(1500).join("\n")
        )
        .into());
    }
    Ok(())
}

/// The command, and the files whose content decides what it installs.
fn installer(dir: &str, test: &str) -> Option<(Command, Vec<String>)> {
    if report::param("commands.install").is_some() {
        let locks: Vec<String> = NODE_LOCKS.iter().map(|it| it.0).chain(OTHER_LOCKS).map(String::from).collect();
        return Some((Command::configured("install", [""; 0]), locks));
    }
    match roles::family(test) {
        "js" => node_installer(crate::nearest(test, &["package.json"]).unwrap_or(dir)),
        "py" => {
            let dir = crate::nearest(test, &["poetry.lock"])?;
            let install = Command::new(["poetry", "install", "--no-interaction"])
                .dir(dir)
                .env("POETRY_VIRTUALENVS_IN_PROJECT", "true");
            Some((install, vec![paths::join(dir, "poetry.lock")]))
        }
        // uv, cargo and go fetch what they lack as they run.
        _ => None,
    }
}

fn node_installer(dir: &str) -> Option<(Command, Vec<String>)> {
    let (lock, manager) = package_manager(dir);
    let inside = paths::join(dir, "x");
    let workspace = paths::ancestors(&inside)
        .find(|folder| javascript::manifest(folder).is_some_and(|it| !it["workspaces"].is_null()));
    let root = lock.as_deref().map(paths::folder).or(workspace).unwrap_or(dir);
    let manifest = javascript::manifest(root)?;
    let lists_any = |key: &&str| manifest[key].as_object().is_some_and(|list| !list.is_empty());
    if !["dependencies", "devDependencies", "optionalDependencies"].iter().any(lists_any)
        && workspace.is_none()
        && manager != "pnpm"
    {
        return None;
    }
    let argv: &[&str] = match manager {
        "npm" if lock.is_some() => &["npm", "ci", "--no-audit", "--no-fund"],
        "npm" => &["npm", "install", "--no-package-lock", "--no-audit", "--no-fund"],
        "yarn" if repo::exists(Tree::Head, &paths::join(root, ".yarnrc.yml")) => &["yarn", "install", "--immutable"],
        _ => &[manager, "install", "--frozen-lockfile"],
    };
    Some((
        Command::new(argv.iter().copied()).dir(root),
        vec![lock.clone().unwrap_or_else(|| paths::join(root, "package.json"))],
    ))
}
