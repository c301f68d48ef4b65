//! Which of tidegate's own environment variables hold a secret, or lead to one.

use std::path::Path;

use super::{shapes, short, values};

/// One of a name's words ends in one of these, as in `PGPASSWORD`.
const CREDENTIAL_ENDINGS: [&str; 8] =
    ["TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL", "CREDENTIALS", "APIKEY"];
const CREDENTIAL_WORDS: [&str; 9] = ["KEY", "PASS", "PAT", "AUTH", "DSN", "COOKIE", "WEBHOOK", "JWT", "SALT"];
/// With `URL` or `URI`, these lead to data that a test could destroy, even without a password.
const DATA_STORES: [&str; 9] = ["DATABASE", "DB", "POSTGRES", "MYSQL", "REDIS", "MONGO", "MONGODB", "AMQP", "BROKER"];
/// These lead to an agent or a service that acts for the user.
const SOCKETS: [&str; 10] = [
    "SSH_AUTH_SOCK",
    "SSH_AGENT_PID",
    "SSH_ASKPASS",
    "GIT_ASKPASS",
    "GPG_AGENT_INFO",
    "DBUS_SESSION_BUS_ADDRESS",
    "DOCKER_HOST",
    "KUBECONFIG",
    "VSCODE_GIT_IPC_HANDLE",
    "VSCODE_IPC_HOOK_CLI",
];
const GIT_SETTING: &str = "GIT_CONFIG_VALUE_";

pub fn is_credential_name(name: &str) -> bool {
    let name = name.to_uppercase();
    let words: Vec<&str> = name.split(|c: char| !c.is_ascii_alphanumeric()).collect();
    if words.contains(&"PUBLIC") || name.starts_with("GIT_CONFIG_KEY_") {
        return false;
    }
    let is_credential =
        |word: &&str| CREDENTIAL_WORDS.contains(word) || CREDENTIAL_ENDINGS.iter().any(|end| word.ends_with(end));
    let is_vault_session = name == "BW_SESSION" || name.starts_with("OP_SESSION_");
    words.iter().any(is_credential) || name.ends_with("_PWD") || name.ends_with("CONNECTION_STRING") || is_vault_session
}

fn holds_a_credential(name: &str, value: &str) -> bool {
    let is_git_login = name.starts_with(GIT_SETTING) && value.to_lowercase().starts_with("authorization:");
    is_credential_name(name) || is_git_login || !shapes::find(value).is_empty()
}

fn looks_secret(name: &str, value: &str) -> bool {
    let is_address = name.ends_with("_URL") || name.ends_with("_URI");
    let is_data_store = is_address && name.split('_').any(|word| DATA_STORES.contains(&word));
    SOCKETS.contains(&name) || is_data_store || holds_a_credential(name, value)
}

fn all() -> impl Iterator<Item = (String, String)> {
    std::env::vars_os().map(|(name, value)| (name.to_string_lossy().into(), value.to_string_lossy().into()))
}

pub(super) fn secret_values() -> Vec<String> {
    let mut secrets = Vec::new();
    for (name, value) in all() {
        let is_a_path = value.starts_with('/') && Path::new(&value).exists();
        if !is_a_path && holds_a_credential(&name, &value) {
            secrets.extend(values::of_setting(&name, &value));
        } else if looks_secret(&name, &value) || value.to_lowercase().contains("password=") {
            secrets.extend(values::passwords_inside(&value));
        }
    }
    secrets
}

pub(super) fn short_passwords() -> Vec<String> {
    let secret_looking = all().filter(|(name, value)| looks_secret(name, value));
    secret_looking.flat_map(|(name, value)| short::of_setting(&name, &value)).collect()
}

/// The names of the secret-looking variables, less those in `kept`. A name there may end in `*`.
pub fn withheld(kept: &[String]) -> Vec<String> {
    let is_kept = |name: &str| {
        let name = name.to_uppercase();
        kept.iter().map(|wanted| wanted.to_uppercase()).any(|wanted| match wanted.strip_suffix('*') {
            Some(start) => name.starts_with(start),
            None => name == wanted,
        })
    };
    let mut names = Vec::new();
    for (name, value) in all() {
        if looks_secret(&name, &value) && !is_kept(&name) {
            names.push(name);
        }
    }
    // git refuses to start if a setting that this counts is missing.
    if names.iter().any(|name| name.starts_with(GIT_SETTING)) {
        names.push("GIT_CONFIG_COUNT".into());
    }
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_variable_looks_secret_by_its_name_or_its_value() {
        for name in
            ["GH_TOKEN", "PGPASSWORD", "AWS_ACCESS_KEY_ID", "npm_config__authToken", "DATABASE_URL", "DOCKER_HOST"]
        {
            assert!(looks_secret(name, "x"), "{name}");
        }
        for name in
            ["PATH", "PWD", "TOKENIZERS_PARALLELISM", "KEYBOARD", "GIT_AUTHOR_NAME", "GIT_CONFIG_KEY_0", "BASE_URL"]
        {
            assert!(!looks_secret(name, "x"), "{name}");
        }
        assert!(looks_secret("UPSTREAM", "https://shop:hunter2@api.invalid"));
    }
}
