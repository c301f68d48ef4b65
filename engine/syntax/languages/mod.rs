//! The host's half of each language, a folder each: its outline, its imports, and what its tools leave in a checkout.
//!
//! Only this file lists them. The half that steps use is in `plugins/languages`.

mod go;
mod java;
mod javascript;
mod python;
mod rust;

use std::path::Path;

use super::grammar::Grammar;

pub static ALL: &[&Language] =
    &[&javascript::LANGUAGE, &python::LANGUAGE, &go::LANGUAGE, &rust::LANGUAGE, &java::LANGUAGE];

pub struct Language {
    grammars: &'static [&'static dyn Grammar],
    /// The files that mark a project's folder.
    pub manifests: &'static [&'static str],
    /// Whether an untracked folder holds installed packages, even if git does not ignore it.
    pub is_environment: fn(folder: &Path) -> bool,
    /// Whether an ignored path was left by a package manager.
    pub is_installed: fn(path: &str) -> bool,
    /// Whether tools rewrite a file or folder of this name whenever they run, and check it against their sources.
    pub is_cache: fn(name: &str) -> bool,
    /// Ignored folders that an install or a build fills again.
    pub replaceable_folders: &'static [&'static str],
    /// Where its builds write, besides the folders that all languages use.
    pub output_folders: &'static [&'static str],
    /// Folders that a private copy keeps between runs, since the build tool checks all in them against the sources.
    pub build_caches: &'static [&'static str],
    /// Where a project's own programs are installed.
    pub program_folders: &'static [&'static str],
    /// The variables that an activated environment points at the checkout.
    pub search_path_variables: &'static [&'static str],
    /// What its tools would write under the home folder, which a confined command cannot.
    pub caches: &'static [Cache],
    /// More, of which only installs are told.
    pub install_caches: &'static [Cache],
    /// Its programs and version managers, as they name what they keep in the home folder.
    pub tools_in_home: &'static [&'static str],
    pub moved_folders: &'static [MovedFolder],
    /// The files that may hold a registry's login. Only installs can read one that does.
    pub registry_settings: &'static [RegistrySettings],
    /// The same for variables. A name may end in `*`.
    pub registry_variables: &'static [&'static str],
    /// Settings, under the home folder or in a project, that can take a login from any variable.
    pub settings_with_variables: &'static [&'static str],
}

/// A folder under the home folder, and the variable with which users put it elsewhere.
pub struct MovedFolder {
    pub usual: &'static str,
    pub variable: &'static str,
}

pub struct RegistrySettings {
    /// From the home folder.
    pub path: &'static str,
    /// The variable that names another file in its place.
    pub variable: Option<&'static str>,
}

impl RegistrySettings {
    pub const fn at(path: &'static str) -> Self {
        Self { path, variable: None }
    }
}

pub struct Cache {
    /// Among tidegate's own caches.
    pub folder: &'static str,
    pub variable: &'static str,
}

impl Language {
    /// For the fields that a language has nothing to say about.
    const NOTHING: Self = Self {
        grammars: &[],
        manifests: &[],
        is_environment: |_| false,
        is_installed: |_| false,
        is_cache: |_| false,
        replaceable_folders: &[],
        output_folders: &[],
        build_caches: &[],
        program_folders: &[],
        search_path_variables: &[],
        caches: &[],
        install_caches: &[],
        tools_in_home: &[],
        moved_folders: &[],
        registry_settings: &[],
        registry_variables: &[],
        settings_with_variables: &[],
    };
}

/// One of the lists, from all languages.
pub fn all_of(list: fn(&Language) -> &'static [&'static str]) -> impl Iterator<Item = &'static str> {
    ALL.iter().flat_map(move |language| list(language)).copied()
}

pub fn is_replaceable_folder(name: &str) -> bool {
    ALL.iter().any(|language| language.replaceable_folders.contains(&name))
}

pub(super) fn grammars() -> impl Iterator<Item = &'static dyn Grammar> {
    ALL.iter().flat_map(|language| language.grammars).copied()
}

pub(super) fn grammar_of(path: &str) -> Option<&'static dyn Grammar> {
    let (_, extension) = path.rsplit_once('.')?;
    grammars().find(|grammar| grammar.extensions().contains(&extension))
}
