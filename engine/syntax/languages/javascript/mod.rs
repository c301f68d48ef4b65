//! JavaScript and TypeScript.

mod declarations;
mod modules;
mod outline;
mod resolve;
mod test_cases;

use super::Language;
use crate::util::paths::file_name;

pub static LANGUAGE: Language = Language {
    grammars: &[&outline::JAVASCRIPT, &outline::TYPESCRIPT, &outline::TSX, &outline::COMPONENT],
    manifests: &["package.json"],
    is_environment: |folder| folder.ends_with("node_modules"),
    is_installed: |path| file_name(path) == "node_modules" || path.split('/').any(|part| part == ".yarn"),
    is_cache: |name| [".vite", ".vite-temp", ".eslintcache"].contains(&name) || name.ends_with(".tsbuildinfo"),
    replaceable_folders: &["node_modules"],
    output_folders: &[".next"],
    program_folders: &["node_modules/.bin"],
    search_path_variables: &["NODE_PATH"],
    ..Language::NOTHING
};
