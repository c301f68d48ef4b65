//! Python.

mod declarations;
mod outline;
mod resolve;

use super::Language;
use crate::util::paths::file_name;

/// A version file is written when a package is installed.
const INSTALLED: [&str; 6] = [".venv", "venv", "__pypackages__", "_version.py", "__version__.py", "version.py"];

pub static LANGUAGE: Language = Language {
    grammars: &[&outline::Python],
    manifests: &["pyproject.toml", "setup.py"],
    is_environment: |folder| folder.join("pyvenv.cfg").exists(),
    is_installed: |path| INSTALLED.contains(&file_name(path)) || path.ends_with(".egg-info"),
    is_cache: |name| name == "__pycache__",
    replaceable_folders: &[".venv", "venv", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache"],
    program_folders: &[".venv/bin", "venv/bin"],
    search_path_variables: &["PYTHONPATH", "VIRTUAL_ENV"],
    ..Language::NOTHING
};

#[cfg(test)]
mod tests {
    use crate::syntax::samples::outline_of;

    #[test]
    fn outline() {
        insta::assert_snapshot!(outline_of("cart.py", include_str!("sample.py.txt")));
    }
}
