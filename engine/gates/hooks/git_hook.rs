//! Adding to a git hook, and taking that out again, without displacing what is there.
//!
//! Whichever file git runs gets a marked block that calls a launcher in the git directory. Only the
//! launcher knows this machine's paths, so the block is harmless in a file that is committed.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::launcher::{SHEBANG, launches, write_launcher, write_script};
use crate::files::rewrite_file;
use crate::git::Repo;
use crate::git::cli::Git;
use crate::model::error::{Context, Result, bail, ensure, failure};
use crate::util::paths::shell_word;

const HOOK: &str = "post-commit";
const BEGIN: &str = "# tidegate begin\n";
const END: &str = "# tidegate end\n";
const CALL: &str = r#"tidegate_hook="$(git rev-parse --git-common-dir)/tidegate/post-commit"; [ ! -x "$tidegate_hook" ] || "$tidegate_hook" </dev/null || true"#;
/// The part of the call that reads the same however a file quotes it.
const LAUNCHER: &str = "--git-common-dir)/tidegate/post-commit";
/// Where a hook that is no shell script waits while ours calls it.
const SET_ASIDE: &str = "before-tidegate";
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
    let mut folder = hooks_folder(repo.checkout()?)?;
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
    let file = our_place(repo.checkout()?, &folder);
    if lefthook_files(repo.checkout()?).contains(&file) {
        add_to_lefthook(&file)
    } else {
        add_to_script(&file, folder.ends_with(".husky/_"))
    }
    .with_context(|| format!("cannot add to {}", file.display()))?;
    notes.insert(0, format!("The post-commit gate is wired into {}.", file.display()));
    notes.extend(
        silent_worktrees(repo)?
            .iter()
            .map(|it| format!("It will not fire in {it}, where core.hooksPath leads to no {HOOK} hook.")),
    );
    Ok(notes)
}

/// Whether it is installed. An error says why it will not fire all the same.
pub fn check(repo: &Repo) -> Result<bool> {
    const AGAIN: &str = "run `tidegate hook install post-commit` again";
    let (checkout, launcher) = (repo.checkout()?, repo.state_dir().join(HOOK));
    if !launcher.exists() {
        return Ok(false);
    }
    let folder = hooks_folder(checkout)?;
    let (hook, ours) = (folder.join(HOOK), our_place(checkout, &folder));
    let is_called = std::fs::read_to_string(&ours).is_ok_and(|text| text.contains(LAUNCHER));
    if !is_called {
        return Err(failure!("it will not fire: {} does not call it", ours.display()).hint(AGAIN));
    }
    if which::which(&hook).is_err() {
        let hook = hook.display();
        return Err(failure!("it will not fire: {hook} is not executable").hint(format!("`chmod +x {hook}`")));
    }
    if !launches(&launcher) {
        return Err(failure!("it will not fire: the tidegate that installed it is gone").hint(AGAIN));
    }
    let silent = silent_worktrees(repo)?;
    if !silent.is_empty() {
        return Err(failure!("it will not fire in {}", silent.join(", ")).hint("install the project's hooks there too"));
    }
    Ok(true)
}

/// False if there was nothing to take out.
pub fn uninstall(repo: &Repo) -> Result<bool> {
    let (checkout, forwarders) = (repo.checkout()?, repo.state_dir().join("hooks"));
    let folder = hooks_folder(checkout)?;
    let mut found = std::fs::remove_file(repo.state_dir().join(HOOK)).is_ok();
    let scripts = [folder.join(HOOK), folder.join(format!("{HOOK}.legacy")), checkout.join(".husky").join(HOOK)];
    for file in scripts.into_iter().chain(lefthook_files(checkout)) {
        found |= remove_block(&file).with_context(|| format!("cannot restore {}", file.display()))?;
    }
    if folder == forwarders {
        repo.git().args(["config", "--local", "--unset", "core.hooksPath"]).run()?;
        std::fs::remove_dir_all(forwarders)?;
    }
    Ok(found)
}

/// The file that our block belongs in, given what git runs now.
fn our_place(checkout: &Path, folder: &Path) -> PathBuf {
    let existing = std::fs::read_to_string(folder.join(HOOK)).unwrap_or_default();
    if folder.ends_with(".husky/_") {
        // husky writes that folder anew, and runs the scripts beside it.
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
    Ok(Git::at(checkout)
        .with_hooks()
        .args(["rev-parse", "--path-format=absolute", "--git-path", "hooks"])
        .text()?
        .into())
}

fn is_shared(repo: &Repo, folder: &Path) -> bool {
    let set_here = repo.git().args(["config", "--local", "core.hooksPath"]).run().is_ok();
    !set_here
        && !folder.starts_with(&repo.common_dir)
        && repo.checkout.as_ref().is_none_or(|checkout| !folder.starts_with(checkout))
}

fn forward_to(repo: &Repo, shared: &Path) -> Result<PathBuf> {
    let folder = repo.state_dir().join("hooks");
    let present = std::fs::read_dir(shared)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.file_name().to_string_lossy().into_owned());
    for name in present.chain(USUAL_HOOKS.map(String::from)) {
        let theirs = shell_word(&shared.join(&name).to_string_lossy());
        write_script(&folder.join(name), &format!("{SHEBANG}[ ! -x {theirs} ] || exec {theirs} \"$@\"\n"))?;
    }
    repo.git().args(["config", "--local", "core.hooksPath"]).arg(&folder).run()?;
    Ok(folder)
}

/// `is_sourced` says that a shell runs the file whatever its first line and mode.
fn add_to_script(file: &Path, is_sourced: bool) -> Result<()> {
    let block = format!("{BEGIN}{CALL}\n{END}");
    let Ok(metadata) = file.symlink_metadata() else { return write_script(file, &format!("{SHEBANG}{block}")) };
    let text = std::fs::read_to_string(file).unwrap_or_default();
    let first = text
        .split_inclusive('\n')
        .next()
        .filter(|line| line.starts_with("#!") && line.ends_with('\n'))
        .unwrap_or_default();
    let is_shell = first.split([' ', '/', '\n']).any(|word| matches!(word, "sh" | "bash" | "dash" | "zsh"));
    if text.contains(BEGIN) {
        Ok(())
    } else if metadata.is_file()
        && !text.is_empty()
        && (is_sourced || is_shell && metadata.permissions().mode() & 0o100 != 0)
    {
        // At the top, since the script may well end in `exit` or `exec`.
        rewrite_file(file, &format!("{first}{block}{}", &text[first.len()..]))
    } else {
        let aside = file.with_added_extension(SET_ASIDE);
        ensure!(aside.symlink_metadata().is_err(), "{} is in the way", aside.display());
        std::fs::rename(file, aside)?;
        write_script(
            file,
            &format!("{SHEBANG}{BEGIN}{CALL}\n[ ! -x \"$0.{SET_ASIDE}\" ] || exec \"$0.{SET_ASIDE}\" \"$@\"\n{END}"),
        )
    }
}

fn add_to_lefthook(file: &Path) -> Result<()> {
    let text = if file.exists() { std::fs::read_to_string(file)? } else { String::new() };
    let job = |indent: &str| format!("{indent}tidegate:\n{indent}  run: '{CALL}'\n");
    if text.contains(BEGIN) || text.contains(LAUNCHER) {
        return Ok(());
    }
    if file.extension().is_some_and(|format| format != "yml" && format != "yaml") {
        return Err(failure!("it is not YAML")
            .hint(format!("add a `{HOOK}` command to it that runs this, and install again:\n{CALL}")));
    }
    if text.lines().any(|line| line.starts_with(&format!("{HOOK}:"))) {
        let hint = format!("add this to that hook's `commands`, and install again:\n{}", job("    "));
        return Err(failure!("it has a `{HOOK}` of its own").hint(hint));
    }
    let (start, rest) = text.split_at(if text.starts_with("---\n") { 4 } else { 0 });
    rewrite_file(file, &format!("{start}{BEGIN}{HOOK}:\n  commands:\n{}{END}{rest}", job("    ")))
}

fn remove_block(file: &Path) -> Result<bool> {
    let text = std::fs::read_to_string(file).unwrap_or_default();
    let Some((before, (_, after))) =
        text.split_once(BEGIN).and_then(|(before, rest)| Some((before, rest.split_once(END)?)))
    else {
        return Ok(false);
    };
    let (rest, aside) = (format!("{before}{after}"), file.with_added_extension(SET_ASIDE));
    match rest.as_str() {
        SHEBANG | "" if aside.symlink_metadata().is_ok() => std::fs::rename(aside, file)?,
        SHEBANG | "" => std::fs::remove_file(file)?,
        _ => rewrite_file(file, &rest)?,
    }
    Ok(true)
}

/// A relative `core.hooksPath` is looked up in each worktree, and some lack the folder.
fn silent_worktrees(repo: &Repo) -> Result<Vec<String>> {
    let listed = repo.git().args(["worktree", "list", "--porcelain", "-z"]).fields()?;
    let worktrees = listed.iter().filter_map(|field| field.strip_prefix("worktree "));
    Ok(worktrees
        .filter(|it| hooks_folder(it.as_ref()).is_ok_and(|folder| !folder.join(HOOK).exists()))
        .map(String::from)
        .collect())
}
