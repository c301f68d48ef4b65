//! Which values of a setting are secrets.

use std::sync::LazyLock;

use regex::Regex;

use super::{env_files, shapes, variables};

/// A shorter value, such as `true` or a port, is everywhere. `short.rs` has the passwords among those.
pub const MIN_SECRET_CHARS: usize = 8;
/// The same for a value that has both letters and digits, which makes it rare in other text.
const MIN_MIXED_SECRET_CHARS: usize = 6;
/// Tests and examples make their passwords of such words, as in `test123`, `mypassword` or `YOUR_SECRET`. A real
/// password may have one among others.
const EXAMPLE_WORDS: &str = "(?i-u)^(?:my|your|the|db|database|user|admin|root|test|demo|dev|pass|password|secret|key|\
                             token|change|replace|me|here|[-_])+$";
/// A committed file that sets a credential to something shorter is taken to hold a stand-in.
const MIN_COMMITTED_CREDENTIAL_BYTES: usize = 12;
const QUOTES: [char; 3] = ['"', '\'', '`'];
/// A shorter line that ends in `=` is a key with no value.
const MIN_BASE64_LINE_BYTES: usize = 40;
/// These give nothing away even as a password.
const STAND_INS: [&str; 9] =
    ["development", "production", "postgres", "disabled", "password", "changeme", "changeit", "localhost", "undefined"];
/// A name that ends in one of these says something about a credential, and holds none.
const DESCRIBING_ENDINGS: [&str; 14] = [
    "_PROVIDER",
    "_METHOD",
    "_MODE",
    "_TYPE",
    "_ALGORITHM",
    "_HEADER",
    "_NAME",
    "_URL",
    "_URI",
    "_HOST",
    "_DOMAIN",
    "_PATH",
    "_FILE",
    "_DIR",
];
const LOGIN_WORDS: [&str; 4] = ["auth", "token", "password", "secret"];
const MAX_WORD_LETTERS: usize = 14;
const MAX_NUMBER_DIGITS: usize = 9;
/// Such as `v1` or `4o`.
const MAX_LABEL_CHARS: usize = 4;
const MAX_LABELS: usize = 2;

/// As in a connection string, a query or JSON.
const INNER_PASSWORD: &str = r#"(?i)(?:pass(?:word|wd)?|pwd|secret|token|key)["']? ?[=:] ?"?([^;"&, ]+)"#;

static INNER: LazyLock<Regex> = LazyLock::new(|| Regex::new(INNER_PASSWORD).expect("valid"));
static EXAMPLE: LazyLock<Regex> = LazyLock::new(|| Regex::new(EXAMPLE_WORDS).expect("valid"));

struct Setting {
    /// Empty for a later line of a value that has several.
    name: String,
    /// Every reading of it, since dotenv libraries differ on quotes and comments.
    values: Vec<String>,
}

pub fn in_env_file(content: &[u8]) -> Vec<String> {
    of_each_setting(content, of_setting)
}

/// What `secrets_of` finds in the names and values of an env file.
pub fn of_each_setting(content: &[u8], secrets_of: fn(&str, &str) -> Vec<String>) -> Vec<String> {
    let mut secrets = Vec::new();
    for Setting { name, values } in settings(&env_files::text_of(content)) {
        for value in values {
            secrets.extend(secrets_of(&name, &value));
        }
    }
    secrets
}

/// What to look for, given a setting of any kind.
pub fn of_setting(name: &str, value: &str) -> Vec<String> {
    if names_a_credential(name) || !is_everyday(value) { of_private_setting(name, value) } else { Vec::new() }
}

/// What to look for, given a setting that is known to be private.
pub fn of_private_setting(name: &str, value: &str) -> Vec<String> {
    let mut secrets = passwords_inside(value);
    let is_credential = names_a_credential(name);
    for line in value.lines() {
        // Under another name, a short value is more likely such as `sha256`.
        if is_long_secret(line) || (is_credential && is_mixed(line)) {
            secrets.push(line.into());
        }
    }
    // A login, as in `shop:hunter2`.
    if is_credential
        && let Some((_user, password)) = value.split_once(':')
        && !password.starts_with('/')
        && is_mixed(password)
    {
        secrets.push(password.into());
    }
    secrets
}

/// Those that are rare enough to be looked for anywhere.
pub fn passwords_inside(value: &str) -> Vec<String> {
    let mut passwords = all_passwords_inside(value);
    passwords.retain(|password| is_long_secret(password) || is_mixed(password));
    passwords
}

/// Those of an address, a connection string, a query or JSON, each as it is written and as a program reads it.
pub fn all_passwords_inside(value: &str) -> Vec<String> {
    let mut written = shapes::passwords_in_urls(value);
    written.extend(password_of_address(value));
    if value.trim_end_matches('=').contains(['=', '{']) {
        for found in INNER.captures_iter(value) {
            let (_, [password]) = found.extract();
            written.extend([password, password.trim_matches(['\'', '{', '}'])]);
        }
    }
    let mut passwords = Vec::new();
    for password in written {
        passwords.push(password.to_string());
        passwords.push(percent_encoding::percent_decode_str(password).decode_utf8_lossy().into());
    }
    passwords
}

/// Drivers take an address with no scheme, or with a password that is not escaped. A token may stand for the login.
fn password_of_address(address: &str) -> Option<&str> {
    if address.contains(char::is_whitespace) || address.starts_with("mailto:") {
        return None;
    }
    let (before_host, _host) = address.rsplit_once('@')?;
    let after_scheme = before_host.split_once("://").map(|(_scheme, login)| login);
    if let Some((_user, password)) = after_scheme.unwrap_or(before_host).split_once(':') {
        return Some(password);
    }
    after_scheme.filter(|token| !token.contains('/') && !is_everyday(token))
}

fn is_long_secret(value: &str) -> bool {
    value.chars().count() >= MIN_SECRET_CHARS && !is_stand_in(value) && !is_local_address(value)
}

/// Whether it has enough letters and digits, and is neither an example nor what any hash could hold.
pub fn is_mixed(value: &str) -> bool {
    let word = value.trim_end_matches(|c: char| !c.is_alphabetic());
    value.chars().count() >= MIN_MIXED_SECRET_CHARS
        && value.contains(|c: char| c.is_ascii_digit())
        && value.contains(|c: char| c.is_alphabetic() && !c.is_ascii_hexdigit())
        && !is_example(word)
        && !is_stand_in(word)
        && !is_local_address(value)
}

pub fn is_example(password: &str) -> bool {
    EXAMPLE.is_match(password)
}

fn names_a_credential(name: &str) -> bool {
    variables::is_credential_name(name) && DESCRIBING_ENDINGS.iter().all(|ending| !name.ends_with(ending))
}

/// For a tool's settings, in any format.
pub fn may_hold_a_login(settings: &str) -> bool {
    let lower = settings.to_lowercase().replace("author", "");
    LOGIN_WORDS.iter().any(|word| lower.contains(word)) || !shapes::passwords_in_urls(settings).is_empty()
}

/// Once a file is committed, its values are no longer known as the user's own, so this goes by the names.
pub fn sets_a_credential(env_file: &str) -> bool {
    settings(env_file).iter().any(|Setting { name, values }| {
        let is_long = values.iter().all(|value| value.len() >= MIN_COMMITTED_CREDENTIAL_BYTES);
        (names_a_credential(name) && is_long) || values.iter().any(|value| shapes::logs_in_elsewhere(value))
    })
}

pub fn is_stand_in(value: &str) -> bool {
    STAND_INS.contains(&value.to_lowercase().as_str())
}

fn is_local_address(value: &str) -> bool {
    let address = value.split_once("://").map_or(value, |(_, address)| address);
    let is_local = ["localhost", "127.0.0.1"].iter().any(|host| address.starts_with(host));
    is_local && !address.contains(['@', '?'])
}

/// Whether it is made of plain words and small numbers, like `development`, `eu-west-1` or a path.
fn is_everyday(value: &str) -> bool {
    let mut labels = 0;
    for part in value.split(['-', '_', '.', '/', ' ', ':', ',']) {
        let is_one_case = part.chars().skip(1).all(char::is_lowercase) || part.chars().all(char::is_uppercase);
        let is_word = part.len() <= MAX_WORD_LETTERS && part.chars().all(char::is_alphabetic) && is_one_case;
        let is_number = part.len() <= MAX_NUMBER_DIGITS && part.chars().all(|c| c.is_ascii_digit());
        if is_word || is_number {
            continue;
        }
        if part.len() > MAX_LABEL_CHARS || !part.chars().all(char::is_alphanumeric) {
            return false;
        }
        labels += 1;
    }
    labels <= MAX_LABELS
}

fn settings(file: &str) -> Vec<Setting> {
    let mut settings = Vec::new();
    for written in file.lines().map(str::trim) {
        // A setting that was commented out may still work somewhere.
        let line = written.trim_start_matches(['#', ' ']);
        let is_prose =
            line.split_once('=').is_none_or(|(name, _)| name.trim_start_matches("export ").trim().contains(' '));
        if written.starts_with('#') && is_prose {
            continue;
        }
        // A line of a multi-line value has no key, though it may end in base64's `=`.
        let may_be_base64 = line.len() >= MIN_BASE64_LINE_BYTES && line.ends_with('=');
        let (name, value) = match line.split_once('=') {
            Some((_, padding)) if may_be_base64 && padding.trim_matches('=').is_empty() => ("", line),
            Some((name, value)) => (name.trim_start_matches("export ").trim(), value.trim()),
            None => ("", line),
        };
        let without_comment = match value.strip_prefix(QUOTES) {
            Some(quoted) => quoted.split(QUOTES).next(),
            None => value.split('#').next(),
        };
        let readings = [value.trim_matches(QUOTES), without_comment.unwrap_or_default().trim()];
        settings.push(Setting { name: name.into(), values: readings.map(|text| text.replace("\\n", "\n")).into() });
    }
    settings
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_values_however_they_are_written() {
        let file = "# NOTE=not a secret\nexport A = 'pa$sword-one' # why\nB_KEY=second-value#x\nPORT=3000\nEMPTY_SETTING=\n\
                    KEY=\"-----BEGIN KEY-----\nMIIBVQIBADANBgkqhkiG9w0BAQEFAASCAT8wggE7AgEAAk==\n\"\n\
                    SQL=Server=db;Password=inner-one1;\nDATABASE=postgres://shop:hunter%40hunter@db.invalid/shop";
        let values = in_env_file(file.as_bytes());
        let key_line = "MIIBVQIBADANBgkqhkiG9w0BAQEFAASCAT8wggE7AgEAAk==";
        for wanted in [
            "pa$sword-one",
            "second-value",
            "second-value#x",
            key_line,
            "hunter%40hunter",
            "hunter@hunter",
            "inner-one1",
        ] {
            assert!(values.iter().any(|value| value == wanted), "{wanted} in {values:?}");
        }
        for unwanted in ["3000", "secret", "EMPTY"] {
            assert!(values.iter().all(|value| !value.contains(unwanted)), "{unwanted} in {values:?}");
        }
    }

    #[test]
    fn a_password_is_found_inside_any_kind_of_value() {
        for (line, password) in [
            ("DATABASE_URL=postgres://shop:hunter2@db/shop", "hunter2"),
            ("CACHE=redis://:hunter2@localhost:6379", "hunter2"),
            ("DATABASE_URL=postgres://shop:hun%402x@db/shop", "hun@2x"),
            ("DATABASE_URL=postgres://shop:hun@ter/2@db/shop", "hun@ter/2"),
            ("MYSQL=shop:hunter2@tcp(db:3306)/shop", "hunter2"),
            ("JDBC=jdbc:postgresql://db/shop?user=shop&password=hunter2", "hunter2"),
            ("PG=host=db password='hunter2' user=shop", "hunter2"),
            ("ODBC=Driver={x};Pwd={hunter2};", "hunter2"),
            (r#"MAIL={"user": "shop", "pass": "hunter2"}"#, "hunter2"),
            ("BASIC_AUTH=shop:hunter2", "hunter2"),
            ("REPORTS=https://x7Kp2mQ9z@errors.invalid/1", "x7Kp2mQ9z"),
        ] {
            let values = in_env_file(line.as_bytes());
            assert!(values.iter().any(|value| value == password), "{line}: {values:?}");
        }
        for (line, harmless) in [
            ("DATABASE_URL=postgres://postgres:postgres@db/shop", "postgres"),
            ("DATABASE_URL=postgres://shop:test123@db/shop", "test123"),
            ("DATABASE_URL=postgres://warehouse@db/shop", "warehouse"),
            ("CONTACT=mailto:webmaster@shop.invalid", "webmaster"),
        ] {
            assert!(in_env_file(line.as_bytes()).iter().all(|value| value != harmless), "{line}");
        }
    }

    #[test]
    fn a_private_setting_has_a_short_secret_only_under_a_credentials_name() {
        assert_eq!(of_private_setting("DB_PASSWORD", "hunter2"), ["hunter2"]);
        assert_eq!(of_private_setting("PAY", "butterfly"), ["butterfly"]);
        assert!(of_private_setting("HASH", "sha256").is_empty());
    }

    #[test]
    fn an_everyday_value_is_a_secret_only_under_a_credentials_name() {
        for (line, is_secret) in [
            ("NODE_ENV=development", false),
            ("REGION=eu-west-1", false),
            ("ZONE=America/New_York", false),
            ("API=http://localhost:3000/v1", false),
            ("MODEL=gpt-4o-mini", false),
            ("LIMIT=10485760", false),
            ("FIXTURES=test/integration/orders", false),
            ("API=https://api.shop.invalid", false),
            ("AUTH_PROVIDER=credentials", false),
            ("source .venv/bin/activate", false),
            ("# Ask for x7Kp2mQ9, or set A=1", false),
            ("#OLD_TOKEN=butterfly", true),
            ("LICENCE=A1B2-C3D4-E5F6", true),
            ("DB_PASSWORD=postgres", false),
            ("DB_PASSWORD=butterfly", true),
            ("DB_PASSWORD=hunter2", true),
            ("DB_PASSWORD=test123", false),
            ("DB_PASSWORD=abc123", false),
            ("DB_PASSWORD=123456", false),
            ("JWT_ALGORITHM=sha256", false),
            ("HASH=sha256", false),
            ("PAY=x7Kp2mQ9", true),
            ("PAY=qWeRtYuIoP", true),
            ("ACCOUNT=482910573846", true),
        ] {
            assert_eq!(!in_env_file(line.as_bytes()).is_empty(), is_secret, "{line}");
        }
    }
}
