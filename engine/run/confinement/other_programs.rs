//! Which settings and data in the home folder are those of programs that neither an install nor an agent starts.
//!
//! No list of credentials is whole, so what is not known to be needed counts as another program's.

use std::path::{Path, PathBuf};

use super::credentials;
use crate::syntax::languages;

/// Each holds an entry for each program. They are from the home folder.
const SHARED: [&str; 5] = [".config", ".local", ".local/share", ".local/state", "snap"];

/// Besides the tools of the built-in languages.
#[rustfmt::skip]
const NEEDED: &[&str] = &[
    "agents", "bin", "cache", "curl", "git", "gitattributes", "gitconfig", "gitignore", "lib", "tidegate", "wget",
    // Managers of any language's tools
    "asdf", "guix", "linuxbrew", "mise", "nix", "proto", "tool",
    // The tools of languages that teams add
    "bundle", "cabal", "composer", "dotnet", "gem", "ghcup", "hex", "ivy2", "mix", "nuget", "opam", "pub", "rbenv",
    "rvm", "sbt", "stack", "swiftly",
];

/// By their real paths.
pub fn shared_folders() -> Vec<PathBuf> {
    let places = SHARED.iter().flat_map(|folder| credentials::places_of(Path::new(folder)));
    places.filter_map(|folder| folder.canonicalize().ok()).collect()
}

/// The entries that the program may need, and then the rest. It uses the folders `in_use`, and `command` starts it.
pub fn part_from_own(entries: Vec<PathBuf>, in_use: &[PathBuf], command: &[String]) -> (Vec<PathBuf>, Vec<PathBuf>) {
    let mut needed: Vec<String> = command.iter().map(|word| first_word(Path::new(word))).collect();
    needed.extend(languages::all_of(|language| language.tools_in_home).chain(NEEDED.iter().copied()).map(String::from));
    let in_use: Vec<PathBuf> = in_use.iter().filter_map(|folder| folder.canonicalize().ok()).collect();
    let shared = shared_folders();

    let (mut own, mut others) = (Vec::new(), Vec::new());
    for entry in entries {
        let word = first_word(&entry);
        let is_named = needed.iter().any(|name| word == *name || word.strip_suffix("rc") == Some(name));
        // What a shared folder holds is judged entry by entry.
        if shared.contains(&entry) {
            continue;
        } else if is_named || in_use.iter().any(|folder| folder.starts_with(&entry)) {
            own.push(entry);
        } else {
            others.push(entry);
        }
    }
    (own, others)
}

/// `~/.npm-global` gives `npm`.
fn first_word(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let mut words = name.split(|character: char| !character.is_alphanumeric());
    words.find(|word| !word.is_empty()).unwrap_or_default().into()
}
