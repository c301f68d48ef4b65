//! Which settings and data in the home folder are those of programs that neither an install nor an agent starts.
//!
//! No list of credentials is whole, so what is not known to be needed counts as another program's.

use std::path::{Path, PathBuf};

use super::credentials;
use super::home::entries_of;
use crate::syntax::languages;

/// Each holds an entry for each program. They are from the home folder.
#[rustfmt::skip]
const SHARED: &[&str] = &[
    ".cache", ".config", ".local", ".local/share", ".local/state", "snap",
    "Library", "Library/Application Support", "Library/Caches", "Library/Preferences",
];

/// Besides the tools of the built-in languages.
#[rustfmt::skip]
const NEEDED: &[&str] = &[
    "agents", "bin", "curl", "git", "gitattributes", "gitconfig", "gitignore", "lib", "tidegate", "wget",
    "gitignore_global",
    // What tests and checkers download for themselves
    "cypress", "ms-playwright", "pre-commit", "prisma", "puppeteer", "pyright-python", "selenium",
    // The compilers of macOS
    "developer",
    // Managers of any language's tools
    "asdf", "guix-profile", "linuxbrew", "mise", "nix", "nix-profile", "proto", "tool-versions",
    // The tools of languages that teams add
    "bundle", "cabal", "composer", "dotnet", "gem", "ghcup", "hex", "ivy2", "mix", "nuget", "opam", "pub-cache", "rbenv",
    "rvm", "sbt", "stack", "swiftly",
];

/// The program that one of these starts comes next in the command.
const LAUNCHERS: [&str; 9] = ["env", "sh", "bash", "node", "npx", "bunx", "python", "python3", "uvx"];

/// By their real paths.
fn shared_folders() -> Vec<PathBuf> {
    let places = SHARED.iter().flat_map(|folder| credentials::places_of(Path::new(folder)));
    places.filter_map(|folder| folder.canonicalize().ok()).collect()
}

/// Of `in_home` and what the shared folders hold: the entries that the program may need, and then the rest. It uses the
/// folders `in_use`, and `command` starts it.
pub fn part_from_own(in_home: Vec<PathBuf>, in_use: &[PathBuf], command: &[String]) -> (Vec<PathBuf>, Vec<PathBuf>) {
    let mut programs = command.iter().filter(|word| !word.starts_with('-')).map(|word| name_of(Path::new(word)));
    let program = programs.find(|name| !LAUNCHERS.contains(&name.as_str()));
    let needed: Vec<&str> = toolchains().into_iter().chain(program.as_deref()).collect();
    let in_use: Vec<PathBuf> = in_use.iter().filter_map(|folder| folder.canonicalize().ok()).collect();
    let shared = shared_folders();

    let (mut own, mut others) = (Vec::new(), Vec::new());
    for entry in in_home.into_iter().chain(shared.iter().flat_map(|folder| entries_of(folder))) {
        // What a shared folder holds is judged entry by entry.
        if shared.contains(&entry) {
            continue;
        } else if is_named_after(&entry, &needed) || in_use.iter().any(|folder| folder.starts_with(&entry)) {
            own.push(entry);
        } else {
            others.push(entry);
        }
    }
    (own, others)
}

/// Whether a path from the home folder is among a toolchain's settings or data, or is a folder that would hold those.
pub fn belongs_to_a_toolchain(path: &Path) -> bool {
    let holds_entries =
        |folder: &Path| folder == Path::new("") || SHARED.iter().any(|shared| folder == Path::new(shared));
    let entry = path.ancestors().find(|above| above.parent().is_some_and(holds_entries));
    holds_entries(path) || entry.is_some_and(|entry| is_named_after(entry, &toolchains()))
}

fn toolchains() -> Vec<&'static str> {
    languages::all_of(|language| language.tools_in_home).chain(NEEDED.iter().copied()).collect()
}

fn is_named_after(entry: &Path, programs: &[&str]) -> bool {
    let own_name = name_of(entry);
    programs.iter().any(|name| own_name == *name || own_name.strip_suffix("rc") == Some(name))
}

/// `~/.yarnrc.yml` gives `yarnrc`.
fn name_of(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    name.split('.').find(|part| !part.is_empty()).unwrap_or_default().into()
}
