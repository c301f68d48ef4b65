//! What no confined program sees, unless its purpose needs it.

use std::path::{Path, PathBuf};

use super::{Needs, credentials, home};
use crate::agent::profile;
use crate::checkout::copies;
use crate::checkout::secrets::env_files;
use crate::git::Repo;
use crate::model::error::Result;
use crate::process::Launch;
use crate::run::environment::Environment;
use crate::run::plan::Plan;
use crate::sandbox::{Access, Policy};

/// Each costs a mount. With more, the checkout is hidden as a whole.
const MAX_UNTRACKED_PATHS: usize = 200;
/// Of the user's git directory, a copy needs only these.
const BORROWED_FROM_GIT: [&str; 3] = ["objects", "lfs", "modules"];

/// `withheld` are the variables that the program does not get.
pub fn policy(
    plan: &Plan,
    environment: &Environment,
    launch: &Launch,
    needs: &Needs,
    withheld: &[String],
) -> Result<Policy> {
    let mut policy = Policy::strict();
    // It may lie in a temporary folder, and so may the checkout.
    policy.reveal(std::env::home_dir().unwrap_or_default());
    if needs.network {
        let search_path = plan.config.env.search_path(Some(plan.repo.home()));
        let mut with_links: Vec<PathBuf> = std::env::split_paths(&search_path).chain(needs.write.clone()).collect();
        // A virtual environment links to its interpreter.
        for installed in &environment.untracked()?.dependencies {
            with_links.push(plan.repo.home().join(installed).join("bin"));
        }
        home::hide_personal_files(&mut policy, plan.repo.home(), &with_links, &needs.command);
    }
    policy.reveal(plan.repo.home());
    hide_the_checkout(&mut policy, plan, environment)?;
    reveal_programs(&mut policy, plan, launch);

    let mut secret_paths = credentials::all();
    secret_paths.extend(credentials::registry_logins().into_iter().map(|login| login.file));
    secret_paths.extend(profile::all_state());
    secret_paths.extend(environment.secrets()?.env_files().iter().map(|file| file.on_disk.clone()));
    for name in withheld {
        let named = PathBuf::from(std::env::var_os(name).unwrap_or_default());
        if named.is_absolute() && !named.is_dir() {
            secret_paths.push(named);
        }
    }
    for path in secret_paths {
        policy.set(path, Access::Hidden);
    }
    policy.hide_sockets();
    Ok(policy)
}

fn hide_the_checkout(policy: &mut Policy, plan: &Plan, environment: &Environment) -> Result<()> {
    let repo = &plan.repo;
    let untracked = environment.untracked()?;
    if untracked.private.len() > MAX_UNTRACKED_PATHS {
        policy.set(repo.home(), Access::Hidden);
    }
    let search_path = plan.config.env.search_path(Some(repo.home()));
    let programs: Vec<PathBuf> = std::env::split_paths(&search_path).collect();
    for path in untracked.private.iter().map(|path| repo.home().join(path)) {
        let holds_programs = programs.iter().any(|folder| folder.starts_with(&path))
            || plan.config.scripts().any(|script| repo.home().join(script).starts_with(&path));
        // What a link leads to is not the checkout's.
        if !holds_programs && !path.is_symlink() {
            policy.set(path, Access::Hidden);
        }
    }
    for path in &untracked.dependencies {
        policy.set(repo.home().join(path), Access::Read);
    }
    for checkout in other_checkouts(repo) {
        if std::env::home_dir().is_none_or(|home| !home.starts_with(&checkout)) {
            policy.set(checkout, Access::Hidden);
        }
    }
    // It may lie inside one of those.
    policy.reveal(repo.home());
    policy.set(&repo.common_dir, Access::Hidden);
    for folder in BORROWED_FROM_GIT {
        policy.reveal(repo.common_dir.join(folder));
    }
    // Another copy may have env files at this moment.
    if let Some(copies) = copies::folder(repo) {
        policy.set(&copies, Access::Hidden);
    }
    Ok(())
}

/// The repository's main checkout and its linked worktrees, less the one that the run is for.
fn other_checkouts(repo: &Repo) -> Vec<PathBuf> {
    let mut checkouts: Vec<PathBuf> = env_files::main_checkout(repo).map(Path::to_path_buf).into_iter().collect();
    for entry in std::fs::read_dir(repo.common_dir.join("worktrees")).into_iter().flatten().flatten() {
        if entry.path() != repo.git_dir
            && let Ok(git_file) = std::fs::read_to_string(entry.path().join("gitdir"))
        {
            checkouts.extend(entry.path().join(git_file.trim_end()).parent().map(Path::to_path_buf));
        }
    }
    checkouts
}

/// Toolchains, scripts and certificates may lie in a folder that is hidden.
fn reveal_programs(policy: &mut Policy, plan: &Plan, launch: &Launch) {
    let mut folders: Vec<PathBuf> =
        std::env::split_paths(&plan.config.env.search_path(Some(plan.repo.home()))).collect();
    let named_files = launch.arguments().iter().map(PathBuf::from).chain(launch.find_program());
    for file in named_files.filter(|path| path.is_absolute() && path.is_file()) {
        folders.extend(file.parent().map(Path::to_path_buf));
        policy.reveal(file);
    }
    for folder in folders.iter().filter(|folder| folder.is_absolute()) {
        // What is in `bin` needs the libraries beside it.
        if folder.ends_with("bin") || folder.ends_with(".bin") {
            policy.reveal(folder.parent().unwrap_or(folder));
        }
        policy.reveal(folder);
    }
    for (_, value) in std::env::vars_os() {
        let path = Path::new(&value);
        if path.is_absolute() && path.is_file() {
            policy.reveal(path);
        }
    }
}
