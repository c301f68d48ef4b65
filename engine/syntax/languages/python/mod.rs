//! Python.

mod bearing;
mod declarations;
mod outline;
mod resolve;

use super::{Cache, Language, RegistrySettings};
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
    caches: &[
        Cache { folder: "pip", variable: "PIP_CACHE_DIR" },
        Cache { folder: "uv", variable: "UV_CACHE_DIR" },
        Cache { folder: "poetry", variable: "POETRY_CACHE_DIR" },
        Cache { folder: "pdm", variable: "PDM_CACHE_DIR" },
        Cache { folder: "pdm-logs", variable: "PDM_LOG_DIR" },
        Cache { folder: "pipenv", variable: "PIPENV_CACHE_DIR" },
        Cache { folder: "virtualenv", variable: "VIRTUALENV_OVERRIDE_APP_DATA" },
        Cache { folder: "pylint", variable: "PYLINTHOME" },
    ],
    registry_settings: &[
        RegistrySettings::at(".pip/pip.conf"),
        RegistrySettings { path: ".config/pip/pip.conf", variable: Some("PIP_CONFIG_FILE") },
        RegistrySettings { path: ".config/uv/uv.toml", variable: Some("UV_CONFIG_FILE") },
        RegistrySettings::at(".local/share/uv/credentials/credentials.toml"),
        RegistrySettings::at(".config/pypoetry/auth.toml"),
        RegistrySettings { path: ".config/pdm/config.toml", variable: Some("PDM_CONFIG_FILE") },
    ],
    registry_variables: &["PIP_*", "UV_*", "POETRY_*", "PDM_*", "PIPENV_*"],
    tools_in_home: &[
        "python",
        "pip",
        "pipx",
        "uv",
        "pypoetry",
        "poetry",
        "pdm",
        "hatch",
        "rye",
        "pyenv",
        "venv",
        "virtualenv",
        "virtualenvs",
        "conda",
        "mamba",
        "micromamba",
        "pixi",
    ],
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
