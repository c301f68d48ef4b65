//! Paths that come from steps, agents and pipelines.

use std::path::Path;

use crate::model::error::{Result, ensure};

/// Refuses a path that could leave the folder that it is joined to, or enter a git directory.
pub fn check_relative(path: &str) -> Result<()> {
    let plain =
        |part: &str| !matches!(part, "" | "." | "..") && !part.eq_ignore_ascii_case(".git") && !part.contains('\0');
    ensure!(path.split('/').all(plain), "`{path}` is not a plain path inside the repository");
    Ok(())
}

/// Whether a resolved path is under `root`, and is neither git's nor an environment file.
pub fn is_plain_inside(root: &Path, real: &Path) -> bool {
    let inside = real.strip_prefix(root).ok().and_then(Path::to_str);
    inside.is_some_and(|path| check_relative(path).is_ok() && !is_env_file(path))
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Empty at the root.
pub fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _name)| folder)
}

/// A file's folder, then each one above it, up to the root.
pub fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(
        Some(folder_of(path)),
        |folder| if folder.is_empty() { None } else { Some(folder_of(folder)) },
    )
}

pub fn is_env_file(path: &str) -> bool {
    let name = file_name(path);
    let starts_so = [".env", ".dev.vars", ".flaskenv"].iter().any(|start| name.starts_with(start));
    starts_so || name.ends_with(".env") || name.ends_with(".env.local")
}

pub fn is_env_template(path: &str) -> bool {
    [".example", ".sample", ".template"].iter().any(|end| path.ends_with(end))
}

/// The text as one word of a shell command.
pub fn shell_word(text: &str) -> String {
    shlex::try_quote(text).map_or_else(|_| text.replace('\0', ""), String::from)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_plain_relative_path_is_let_through() {
        for path in ["a", "a/b.txt", ".github/ci.yml", "a..b"] {
            assert!(check_relative(path).is_ok(), "{path}");
        }
        for path in ["", "/a", "a/", "a//b", "./a", "a/../b", ".git/config", "a/.GIT/b", "a\0b"] {
            assert!(check_relative(path).is_err(), "{path}");
        }
    }

    #[test]
    fn the_folders_above_a_file_end_at_the_root() {
        assert_eq!(Vec::from_iter(folders_above("a/b/c.txt")), ["a/b", "a", ""]);
        assert_eq!(Vec::from_iter(folders_above("c.txt")), [""]);
    }
}
