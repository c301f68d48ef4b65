//! Where programs keep the user's credentials. Languages list their registries' files, and agents their own.

use std::path::{Path, PathBuf};

use crate::checkout::secrets;
use crate::files::read_limited;
use crate::pipeline::toml_file;
use crate::syntax::languages::{self, MovedFolder, RegistrySettings};

/// From the home folder.
const IN_HOME: &[&str] = &[
    // Keys and password stores
    ".ssh",
    ".gnupg",
    ".password-store",
    ".vault-token",
    ".1password",
    ".op",
    ".doppler",
    ".infisical",
    ".pki",
    ".local/share/keyrings",
    ".local/share/kwalletd",
    "Library/Keychains",
    // Clouds and clusters
    ".aws",
    ".azure",
    ".oci",
    ".boto",
    ".s3cfg",
    ".kube",
    ".docker",
    ".terraform.d",
    ".terraformrc",
    ".pulumi/credentials.json",
    ".fly/config.yml",
    ".wrangler",
    ".databrickscfg",
    ".local/share/com.vercel.cli",
    ".cache/huggingface/token",
    ".cache/huggingface/stored_tokens",
    // Logins
    ".git-credentials",
    ".pgpass",
    ".my.cnf",
    ".mylogin.cnf",
    ".pypirc",
    ".gem/credentials",
    ".sentryclirc",
    ".env",
    // Histories, which hold tokens
    ".bash_history",
    ".zsh_history",
    ".python_history",
    ".node_repl_history",
    ".psql_history",
    ".mysql_history",
    ".local/share/fish",
    // Browsers, mail and other coding agents
    ".mozilla",
    ".thunderbird",
    ".copilot",
    ".cursor",
    "Library/Cookies",
    "Library/Application Support/Google",
    "Library/Application Support/Firefox",
];

/// From the home folder. They export tokens.
pub const OF_SHELLS: [&str; 6] = [".bashrc", ".bash_profile", ".profile", ".zshrc", ".zshenv", ".zprofile"];

/// From `~/.config`.
const IN_SETTINGS: &[&str] = &[
    "gh",
    "hub",
    "glab-cli",
    "git/credentials",
    "github-copilot",
    "gcloud",
    "doctl",
    "netlify",
    "configstore",
    ".wrangler",
    "stripe",
    "rclone",
    "containers/auth.json",
    "op",
    "sops",
    "Bitwarden CLI",
    "fish",
    "google-chrome",
    "chromium",
    "BraveSoftware",
    "microsoft-edge",
    // It may hold a webhook's address.
    "tidegate/config.toml",
];

const MOVED_FOLDERS: [MovedFolder; 9] = [
    MovedFolder { usual: ".config", variable: "XDG_CONFIG_HOME" },
    MovedFolder { usual: ".local/share", variable: "XDG_DATA_HOME" },
    MovedFolder { usual: ".cache", variable: "XDG_CACHE_HOME" },
    MovedFolder { usual: ".config/gh", variable: "GH_CONFIG_DIR" },
    MovedFolder { usual: ".config/gcloud", variable: "CLOUDSDK_CONFIG" },
    MovedFolder { usual: ".docker", variable: "DOCKER_CONFIG" },
    MovedFolder { usual: ".gnupg", variable: "GNUPGHOME" },
    MovedFolder { usual: ".azure", variable: "AZURE_CONFIG_DIR" },
    MovedFolder { usual: ".cache/huggingface", variable: "HF_HOME" },
];

/// For git, and for the package managers of languages that teams add.
const OTHER_REGISTRIES: [RegistrySettings; 8] = [
    RegistrySettings { path: ".netrc", variable: Some("NETRC") },
    RegistrySettings::at(".bundle/config"),
    RegistrySettings::at(".composer/auth.json"),
    RegistrySettings::at(".config/composer/auth.json"),
    RegistrySettings::at(".hex/hex.config"),
    RegistrySettings::at(".ivy2/.credentials"),
    RegistrySettings::at(".nuget/NuGet/NuGet.Config"),
    RegistrySettings::at(".sbt/.credentials"),
];

/// A registry's settings that hold a login.
pub struct Login {
    pub file: PathBuf,
    /// The variable that names another file in its place.
    pub variable: Option<&'static str>,
}

pub fn all() -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for path in IN_HOME.iter().chain(&OF_SHELLS) {
        paths.extend(places_of(Path::new(path)));
    }
    for path in IN_SETTINGS {
        paths.extend(places_of(&Path::new(".config").join(path)));
    }
    paths
}

/// With or without a login.
pub fn registry_settings() -> Vec<PathBuf> {
    languages::ALL.iter().flat_map(|language| language.registry_settings).flat_map(files_of).collect()
}

/// Settings with no login are left readable, since some tools do not start without reading them.
pub fn registry_logins() -> Vec<Login> {
    let mut logins = Vec::new();
    for settings in languages::ALL.iter().flat_map(|language| language.registry_settings).chain(&OTHER_REGISTRIES) {
        for file in files_of(settings) {
            let content = read_limited(&file, toml_file::MAX_BYTES).unwrap_or_default();
            if secrets::may_hold_a_login(&String::from_utf8_lossy(&content)) {
                logins.push(Login { file, variable: settings.variable });
            }
        }
    }
    logins
}

fn files_of(settings: &RegistrySettings) -> Vec<PathBuf> {
    let mut files = places_of(Path::new(settings.path));
    if let Some(variable) = settings.variable {
        for name in [variable.into(), variable.to_uppercase()] {
            files.extend(std::env::var_os(name).map(PathBuf::from));
        }
    }
    files
}

/// Those that a variable can move, from the home folder.
pub fn moved_folders() -> Vec<&'static str> {
    all_moved_folders().map(|moved| moved.usual).collect()
}

fn all_moved_folders() -> impl Iterator<Item = &'static MovedFolder> {
    languages::ALL.iter().flat_map(|language| language.moved_folders).chain(&MOVED_FOLDERS)
}

/// Where a path from the home folder usually is, and where the user's variables have moved it.
pub fn places_of(path: &Path) -> Vec<PathBuf> {
    let mut places = vec![std::env::home_dir().unwrap_or_default().join(path)];
    for moved in all_moved_folders() {
        if let Ok(rest) = path.strip_prefix(moved.usual)
            && let Some(folder) = std::env::var_os(moved.variable)
        {
            places.push(Path::new(&folder).join(rest));
        }
    }
    places
}
