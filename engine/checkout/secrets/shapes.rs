//! Secrets that are known by their look: well-known tokens, private keys, and passwords inside URLs.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::values;

const TOKENS: [&str; 13] = [
    "gh[pousr]_[A-Za-z0-9]{36,}",
    "github_pat_[A-Za-z0-9_]{50,}",
    "glpat-[A-Za-z0-9_-]{20,}",
    "sk-(?:ant|proj|svcacct)-[A-Za-z0-9_-]{32,}",
    "sk-[A-Za-z0-9]{48,}",
    "[sr]k_live_[A-Za-z0-9]{20,}",
    "xox[abprs]-[0-9]+-[A-Za-z0-9-]{16,}",
    "(?:AKIA|ASIA)[A-Z0-9]{16}",
    "AIza[A-Za-z0-9_-]{35}",
    "npm_[A-Za-z0-9]{36,}",
    "pypi-AgE[A-Za-z0-9_-]{50,}",
    "hf_[A-Za-z0-9]{34,}",
    r"SG\.[A-Za-z0-9_-]{22}\.[A-Za-z0-9_-]{43}",
];
/// The body may be in a JSON string or a diff, and may start with headers.
const PRIVATE_KEY: &str =
    r"-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----((?:[A-Za-z0-9+/=:, \t\r\n]|\\[nr]|-[A-Za-z0-9+/]){60,})";
const URL_PASSWORD: &str = r#"://[A-Za-z0-9._%+~-]*:([!#-&(-.0-9:;=?A-Z^_a-z{|}~]+)@([A-Za-z0-9.-]*)"#;
const AUTHORIZATION: &str = "(?i-u)authorization: (?:bearer|basic|token) ([a-z0-9._~+/=-]{16,})";
/// A stand-in such as `ghp_xxxx…` has fewer.
const MIN_DISTINCT_CHARS: usize = 8;
const EXAMPLE_HOSTS: [&str; 5] = ["example.com", "example.org", ".example", ".test", "127.0.0.1"];

static TOKEN: LazyLock<Regex> = LazyLock::new(|| Regex::new(&TOKENS.join("|")).expect("valid"));
static KEY: LazyLock<Regex> = LazyLock::new(|| Regex::new(PRIVATE_KEY).expect("valid"));
static HEADER: LazyLock<Regex> = LazyLock::new(|| Regex::new(AUTHORIZATION).expect("valid"));
static URL: LazyLock<Regex> = LazyLock::new(|| Regex::new(URL_PASSWORD).expect("valid"));

pub struct Found {
    pub range: Range<usize>,
    /// Tests and docs are full of its like, so it is masked but stops nothing.
    pub may_be_an_example: bool,
}

/// In order, and none overlaps another.
pub fn find(text: &str) -> Vec<Found> {
    let mut found = Vec::new();
    for token in TOKEN.find_iter(text) {
        let before = &text[..token.start()];
        let is_inside_a_word = before.ends_with(|c: char| c.is_ascii_alphanumeric()) && !before.ends_with("\\n");
        let is_stand_in = !is_varied(&token.as_str()[token.len() / 2..]) || token.as_str().ends_with("EXAMPLE");
        if !is_inside_a_word && !is_stand_in {
            found.push(Found { range: token.range(), may_be_an_example: false });
        }
    }
    if text.contains("PRIVATE KEY") {
        for body in KEY.captures_iter(text).filter_map(|key| key.get(1)) {
            found.push(Found { range: body.range(), may_be_an_example: false });
        }
    }
    if text.contains("uthorization: ") || text.contains("AUTHORIZATION: ") {
        for login in HEADER.captures_iter(text).filter_map(|header| header.get(1)) {
            found.push(Found { range: login.range(), may_be_an_example: true });
        }
    }
    if text.contains("://") {
        for url in URL.captures_iter(text) {
            let Some(password) = url.get(1).filter(|password| !is_placeholder(password.as_str())) else { continue };
            let text = password.as_str();
            let looks_made = (is_varied(text) || values::is_mixed(text)) && !values::is_example(text);
            found.push(Found { range: password.range(), may_be_an_example: is_example_host(&url[2]) || !looks_made });
        }
    }
    found.sort_by_key(|secret| secret.range.start);
    found.dedup_by(|later, earlier| {
        let overlaps = later.range.start < earlier.range.end;
        if overlaps {
            earlier.range.end = earlier.range.end.max(later.range.end);
        }
        overlaps
    });
    found
}

pub fn passwords_in_urls(text: &str) -> Vec<&str> {
    if !text.contains("://") {
        return Vec::new();
    }
    URL.captures_iter(text).filter_map(|url| Some(url.get(1)?.as_str())).collect()
}

/// Whether it has a URL with a password, for a host that is neither local nor an example.
pub fn logs_in_elsewhere(text: &str) -> bool {
    URL.captures_iter(text).any(|url| !is_placeholder(&url[1]) && !is_example_host(&url[2]))
}

fn is_example_host(host: &str) -> bool {
    !host.contains('.') || EXAMPLE_HOSTS.iter().any(|example| host.ends_with(example))
}

/// Whether a private key has begun and not yet ended.
pub fn ends_inside_a_key(text: &str) -> bool {
    text.rsplit_once("-----BEGIN ").is_some_and(|(_, rest)| rest.contains("PRIVATE KEY") && !rest.contains("-----END "))
}

fn is_varied(text: &str) -> bool {
    text.chars().collect::<BTreeSet<char>>().len() >= MIN_DISTINCT_CHARS
}

fn is_placeholder(password: &str) -> bool {
    password.starts_with(['$', '{', '*']) || ["pass", "%s"].contains(&password) || values::is_stand_in(password)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_found_and_a_stand_in_is_not() {
        let random = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8";
        let key = format!("-----BEGIN RSA {}-----\n{random}\n{random}\n-----END", "PRIVATE KEY");
        for (text, expected) in [
            (format!("token=ghp_{random}."), Some(format!("ghp_{random}"))),
            (format!("ghp_{}", "x".repeat(36)), None),
            (format!("AKIA{}", "IOSFODNN7EXAMPLE"), None),
            (key.clone(), Some(format!("\n{random}\n{random}\n"))),
            (key.replace('\n', "\\n"), Some(format!("\\n{random}\\n{random}\\n"))),
            (format!("if (text.startsWith('-----BEGIN {}-----'))", "PRIVATE KEY"), None),
            (format!("https://x:ghp_{random}@git.invalid"), Some(format!("ghp_{random}"))),
            ("redis://:hunter2@cache.invalid".into(), Some("hunter2".into())),
            ("postgres://shop:${PASSWORD}@db/shop".into(), None),
            ("http://localhost:3000/@me".into(), None),
        ] {
            let found: Vec<&str> = find(&text).into_iter().map(|secret| &text[secret.range]).collect();
            assert_eq!(found, Vec::from_iter(expected), "{text}");
        }
    }

    #[test]
    fn words_that_describe_a_password_may_be_an_example() {
        for (password, expected) in [
            ("mypassword", true),
            ("YOUR_DB_SECRET", true),
            ("correcthorsebattery", false),
            ("pass7Kq2mZ9x", false),
            ("TrespassingWhale", false),
            ("summer22", false),
            ("pass123", true),
            ("my-secret-otter!", false),
        ] {
            let found = find(&format!("postgres://shop:{password}@db.shop.invalid/shop"));
            assert_eq!(found[0].may_be_an_example, expected, "{password}");
        }
    }
}
