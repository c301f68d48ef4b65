//! Finding the files that mark a project.

use tidegate_sdk::repo::{self, Tree};
use tidegate_text::paths;

/// The nearest folder above a file that holds any of these names.
pub fn nearest<'a>(tree: Tree, file: &'a str, names: &[&str]) -> Option<&'a str> {
    nearest_from(tree, paths::folder(file), names)
}

/// A folder itself, or the nearest one above it, that holds any of these names.
pub fn nearest_from<'a>(tree: Tree, dir: &'a str, names: &[&str]) -> Option<&'a str> {
    let mut folder = dir;
    loop {
        if names.iter().any(|name| exists_in(tree, folder, name)) {
            return Some(folder);
        }
        if folder.is_empty() {
            return None;
        }
        folder = paths::folder(folder);
    }
}

pub fn exists_in(tree: Tree, dir: &str, name: &str) -> bool {
    repo::exists(tree, &paths::join(dir, name))
}

/// Empty if there is no such file.
pub fn text_in(tree: Tree, dir: &str, name: &str) -> String {
    repo::text(tree, &paths::join(dir, name)).unwrap_or_default()
}

/// A glob that applies from a folder, whatever characters the folder's name has.
pub fn glob_in(dir: &str, glob: &str) -> String {
    paths::join(&paths::as_glob(dir), glob)
}
