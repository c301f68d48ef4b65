//! The user's documents, other projects and other programs' settings, which a program that has the network does not get
//! to read. Toolchains lie among them, and so does what links lead to.

use std::path::{Path, PathBuf};

use super::{credentials, other_programs};
use crate::files::read_limited;
use crate::pipeline::toml_file;
use crate::sandbox::Policy;

/// Go, snap and macOS keep programs and their data in these.
const FOR_PROGRAMS: [&str; 4] = ["go", "sdk", "snap", "Library"];
/// They are large, and only the system puts links in them.
const OF_THE_SYSTEM: [&str; 4] = ["/bin", "/sbin", "/usr/bin", "/usr/sbin"];
const GIT_SETTINGS: [&str; 2] = [".gitconfig", ".config/git/config"];
/// Files may include each other under ever longer paths.
const MAX_NAMED_PATHS: usize = 100;
const MAX_LINKS_IN_A_ROW: usize = 4;
/// They say only where the user has been.
const PLACES_OF_THE_SHELL: [&str; 2] = ["PWD", "OLDPWD"];

/// `with_links` are further folders whose links must go on leading somewhere, such as those of `PATH`. `command` starts
/// the program.
pub fn hide_personal_files(policy: &mut Policy, checkout: &Path, with_links: &[PathBuf], command: &[String]) {
    let Some(Ok(home)) = std::env::home_dir().map(|home| home.canonicalize()) else { return };
    // In a container it may be the root folder, or the project.
    if home.parent().is_none() || home.starts_with(checkout) {
        return;
    }
    let (settings, other_entries): (Vec<PathBuf>, Vec<PathBuf>) =
        entries_of(&home).into_iter().partition(|entry| has_leading_dot(entry));
    let (own_settings, other_settings) = other_programs::part_from_own(settings, with_links, command);
    for entry in other_settings.into_iter().chain(other_entries) {
        if is_personal(&entry) {
            policy.hide_unless_revealed(entry);
        }
    }

    let mut needed = named_by_variables();
    let registry_settings = credentials::registry_settings();
    needed.extend(named_by_settings(&home, &registry_settings));
    needed.extend(registry_settings);
    let mut links = entries_in_settings(&own_settings);
    links.extend(own_settings.iter().cloned());
    // A linked `~/.config` has them in a folder that is hidden.
    needed.extend(own_settings.into_iter().filter(|entry| !entry.is_symlink()));
    for folder in with_links.iter().filter(|folder| OF_THE_SYSTEM.iter().all(|system| *folder != Path::new(system))) {
        links.extend(entries_of(folder));
    }
    links.retain(|link| link.is_symlink());
    for target in links.iter().filter_map(|link| link.canonicalize().ok()) {
        needed.push(with_its_project(&target, &home).into());
        needed.push(target);
    }
    for path in with_links.iter().chain(&links) {
        add_folders_of_links(path, MAX_LINKS_IN_A_ROW, &mut needed);
    }
    for path in needed {
        // One that is hidden for another reason stays so.
        if policy.is_hidden_unless_revealed(&path) {
            policy.reveal(path);
        }
    }
}

pub(super) fn entries_of(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).collect()
}

fn has_leading_dot(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

/// A link among credentials leads to a credential.
fn entries_in_settings(own_settings: &[PathBuf]) -> Vec<PathBuf> {
    let of_credentials = credentials::all();
    let folders = own_settings.iter().filter(|folder| !of_credentials.contains(folder));
    folders.flat_map(|folder| entries_of(folder)).collect()
}

/// A path leads nowhere unless each link on its way can be seen, as in `~/tools/current/bin`.
fn add_folders_of_links(path: &Path, links_left: usize, folders: &mut Vec<PathBuf>) {
    for above in path.ancestors() {
        if links_left > 0
            && let Ok(target) = above.read_link()
            && let Some(folder) = above.parent()
        {
            folders.push(folder.into());
            add_folders_of_links(&folder.join(target), links_left - 1, folders);
        }
    }
}

/// What a link leads to has the access of its own place.
fn is_personal(entry: &Path) -> bool {
    let is_a_toolchain = entry.join("bin").is_dir() && entry.join("lib").is_dir() && !entry.join(".git").exists();
    let is_for_programs = FOR_PROGRAMS.iter().any(|name| entry.ends_with(name));
    !entry.is_symlink() && !is_a_toolchain && !is_for_programs
}

/// Such as `JAVA_HOME` and `PYTHONPATH`.
fn named_by_variables() -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for (name, value) in std::env::vars_os() {
        if PLACES_OF_THE_SHELL.iter().all(|place| name != *place) {
            paths.extend(std::env::split_paths(&value).filter(|path| path.is_absolute()));
        }
    }
    paths
}

/// Such as a company's certificate, or a file that git's settings include.
fn named_by_settings(home: &Path, registry_settings: &[PathBuf]) -> Vec<PathBuf> {
    let mut files = registry_settings.to_vec();
    files.extend(GIT_SETTINGS.iter().flat_map(|file| credentials::places_of(Path::new(file))));
    let mut paths = Vec::new();
    while let Some(file) = files.pop() {
        let content = read_limited(&file, toml_file::MAX_BYTES).unwrap_or_default();
        for line in String::from_utf8_lossy(&content).lines() {
            let Some((name, value)) = line.split_once(['=', ':']) else { continue };
            let value = value.trim().trim_matches(['"', '\'']).trim_start_matches("file://");
            let is_included = name.trim() == "path";
            let path = match value.strip_prefix("~/") {
                Some(in_home) => home.join(in_home),
                None if is_included || value.starts_with('/') => file.with_file_name(value),
                None => continue,
            };
            if is_included && path.is_file() && !paths.contains(&path) && paths.len() < MAX_NAMED_PATHS {
                files.push(path.clone());
            }
            paths.push(path);
        }
    }
    paths
}

/// A linked program or setting needs the files beside it: its git checkout, or the libraries beside `bin`.
fn with_its_project<'a>(target: &'a Path, home: &Path) -> &'a Path {
    let mut below_home = target.ancestors().take_while(|above| *above != home);
    if let Some(checkout) = below_home.find(|above| above.join(".git").exists()) {
        return checkout;
    }
    match target.parent() {
        Some(folder) if folder.ends_with("bin") => folder.parent().unwrap_or(folder),
        _ => target,
    }
}
