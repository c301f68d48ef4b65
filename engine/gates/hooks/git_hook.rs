//! Adding to a git hook, and taking that out again, without displacing what is there.
//!
//! Whichever file git runs gets a marked block that calls a launcher in the git directory. Only the
//! launcher knows this machine's paths, so the block is harmless in a file that is committed.

use std::path::{Path, PathBuf};

use super::hook_file::{self, HOOK};
use super::launcher::{SHEBANG, launches, write_launcher, write_script};
use crate::git::Repo;
use crate::git::cli::Git;
use crate::model::error::{Context, Result, bail, failure};
use crate::util::paths::shell_word;

/// husky writes this folder anew at each install, and has a shell source the scripts beside it.
const HUSKY_FOLDER: &str = ".husky/_";
/// lefthook reads only the first local file that it finds, so a new one would hide the user's.
const LEFTHOOK_NAMES: [&str; 3] = ["lefthook-local", ".lefthook-local", ".config/lefthook-local"];
const LEFTHOOK_FORMATS: [&str; 5] = ["yml", "yaml", "json", "jsonc", "toml"];
/// Forwarded even if a shared hooks folder does not have them yet.
const USUAL_HOOKS: [&str; 9] = [
    "pre-commit",
    "prepare-commit-msg",
    "commit-msg",
    HOOK,
    "pre-push",
    "post-checkout",
    "post-merge",
    "post-rewrite",
    "pre-rebase",
];

/// Gives what the user should know.
pub fn install(repo: &Repo) -> Result<Vec<String>> {
    let checkout = repo.checkout()?;
    let mut folder = hooks_folder(checkout)?;
    if folder.exists() && !folder.is_dir() {
        bail!("hooks are turned off here, since core.hooksPath is {}", folder.display());
    }
    write_launcher(&repo.state_dir().join(HOOK), &format!("hook {HOOK}"))?;
    let mut notes = Vec::new();
    if is_shared(repo, &folder) {
        notes.push(format!(
            "{} serves other repositories too, so it is left alone; this one forwards to it.",
            folder.display()
        ));
        folder = forward_to(repo, &folder)?;
    }
    let file = file_for_block(checkout, &folder);
    let added = if lefthook_files(checkout).contains(&file) {
        hook_file::add_to_lefthook(&file)
    } else {
        hook_file::add_to_script(&file, folder.ends_with(HUSKY_FOLDER))
    };
    added.with_context(|| format!("cannot add to {}", file.display()))?;
    notes.insert(0, format!("The post-commit gate is wired into {}.", file.display()));
    for worktree in worktrees_without_hook(repo)? {
        notes.push(format!("It will not fire in {worktree}, where core.hooksPath leads to no {HOOK} hook."));
    }
    Ok(notes)
}

/// Whether it is installed. An error says why it will not fire all the same.
pub fn check(repo: &Repo) -> Result<bool> {
    const AGAIN: &str = "run `tidegate hook install post-commit` again";
    let checkout = repo.checkout()?;
    let launcher = repo.state_dir().join(HOOK);
    if !launcher.exists() {
        return Ok(false);
    }
    let folder = hooks_folder(checkout)?;
    let file = file_for_block(checkout, &folder);
    if !hook_file::calls_launcher(&file) {
        return Err(failure!("it will not fire: {} does not call it", file.display()).hint(AGAIN));
    }
    let hook = folder.join(HOOK);
    if which::which(&hook).is_err() {
        let hook = hook.display();
        return Err(failure!("it will not fire: {hook} is not executable").hint(format!("`chmod +x {hook}`")));
    }
    if !launches(&launcher) {
        return Err(failure!("it will not fire: the tidegate that installed it is gone").hint(AGAIN));
    }
    let worktrees = worktrees_without_hook(repo)?;
    if !worktrees.is_empty() {
        let error = failure!("it will not fire in {}", worktrees.join(", "));
        return Err(error.hint("install the project's hooks there too"));
    }
    Ok(true)
}

/// False if there was nothing to take out.
pub fn uninstall(repo: &Repo) -> Result<bool> {
    let checkout = repo.checkout()?;
    let forwarders = repo.state_dir().join("hooks");
    let folder = hooks_folder(checkout)?;
    let mut found = std::fs::remove_file(repo.state_dir().join(HOOK)).is_ok();
    let scripts = [folder.join(HOOK), folder.join(format!("{HOOK}.legacy")), checkout.join(".husky").join(HOOK)];
    for file in scripts.into_iter().chain(lefthook_files(checkout)) {
        found |= hook_file::remove_block(&file).with_context(|| format!("cannot restore {}", file.display()))?;
    }
    if folder == forwarders {
        repo.git().args(["config", "--local", "--unset", "core.hooksPath"]).run()?;
        std::fs::remove_dir_all(forwarders)?;
    }
    Ok(found)
}

/// The file that our block belongs in, given what git runs now.
fn file_for_block(checkout: &Path, folder: &Path) -> PathBuf {
    let existing = std::fs::read_to_string(folder.join(HOOK)).unwrap_or_default();
    if folder.ends_with(HUSKY_FOLDER) {
        folder.with_file_name(HOOK)
    } else if existing.contains("pre-commit.com") {
        // pre-commit runs this first, and leaves it alone when it reinstalls itself.
        folder.join(format!("{HOOK}.legacy"))
    } else if existing.contains("call_lefthook") {
        let possible = lefthook_files(checkout);
        possible.iter().find(|file| file.exists()).unwrap_or(&possible[0]).clone()
    } else {
        folder.join(HOOK)
    }
}

fn lefthook_files(checkout: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for format in LEFTHOOK_FORMATS {
        files.extend(LEFTHOOK_NAMES.map(|name| checkout.join(format!("{name}.{format}"))));
    }
    files
}

fn hooks_folder(checkout: &Path) -> Result<PathBuf> {
    let git = Git::at(checkout).with_hooks();
    let folder = git.args(["rev-parse", "--path-format=absolute", "--git-path", "hooks"]).text()?;
    Ok(folder.into())
}

/// Whether a hooks folder serves other repositories too.
fn is_shared(repo: &Repo, folder: &Path) -> bool {
    let set_here = repo.git().args(["config", "--local", "core.hooksPath"]).run().is_ok();
    !set_here
        && !folder.starts_with(&repo.common_dir)
        && repo.checkout.as_ref().is_none_or(|checkout| !folder.starts_with(checkout))
}

/// Gives the repository a hooks folder of its own, in which each script calls the shared one of its name.
fn forward_to(repo: &Repo, shared: &Path) -> Result<PathBuf> {
    let folder = repo.state_dir().join("hooks");
    let mut names = Vec::new();
    if let Ok(entries) = std::fs::read_dir(shared) {
        names.extend(entries.flatten().map(|entry| entry.file_name().to_string_lossy().into_owned()));
    }
    names.extend(USUAL_HOOKS.map(String::from));
    for name in names {
        let theirs = shell_word(&shared.join(&name).to_string_lossy());
        write_script(&folder.join(name), &format!("{SHEBANG}[ ! -x {theirs} ] || exec {theirs} \"$@\"\n"))?;
    }
    repo.git().args(["config", "--local", "core.hooksPath"]).arg(&folder).run()?;
    Ok(folder)
}

/// A relative `core.hooksPath` is looked up in each worktree, and some lack the folder.
fn worktrees_without_hook(repo: &Repo) -> Result<Vec<String>> {
    let mut worktrees = Vec::new();
    for field in repo.git().args(["worktree", "list", "--porcelain", "-z"]).fields()? {
        if let Some(worktree) = field.strip_prefix("worktree ")
            && let Ok(folder) = hooks_folder(Path::new(worktree))
            && !folder.join(HOOK).exists()
        {
            worktrees.push(worktree.to_string());
        }
    }
    Ok(worktrees)
}
