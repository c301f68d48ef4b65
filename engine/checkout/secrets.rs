//! The user's untracked `.env*` files, and keeping their values out of everything else.

use aho_corasick::{AhoCorasick, MatchKind};
use git2::Oid;

use crate::files::read_limited;
use crate::git::{MAX_FILE_BYTES, Repo};
use crate::model::error::Result;
use crate::pipeline::config::EnvConfig;
use crate::util::globs::Globs;
use crate::util::{paths, text};

/// A shorter value, such as `true` or a port, is everywhere and gives nothing away.
const MIN_SECRET_CHARS: usize = 8;
const MASK: &str = "***";

pub struct Secrets {
    lendable: Vec<(String, Vec<u8>)>,
    values: AhoCorasick,
}

impl Secrets {
    /// `supplied` are secrets from elsewhere.
    pub fn find(repo: &Repo, config: &EnvConfig, supplied: &[String]) -> Result<Self> {
        let list = || repo.git().args(["ls-files", "-z", "-t", "--cached", "--others", "--directory"]).fields();
        let listed = if repo.checkout.is_some() { list()? } else { Vec::new() };
        let chosen = config.files.as_ref().map(Globs::new).transpose()?;
        let (mut lendable, mut values, mut public) = (Vec::new(), Vec::new(), Vec::new());
        for (tag, path) in listed.iter().filter_map(|line| line.split_once(' ')).filter(|it| paths::is_env_file(it.1)) {
            let file = repo.checkout()?.join(path);
            let Some(bytes) = file.is_file().then(|| read_limited(&file, MAX_FILE_BYTES).ok()).flatten() else {
                continue;
            };
            let found = values_in(&text::normalise(&String::from_utf8_lossy(&bytes)));
            if tag != "?" {
                public.extend(found);
                continue;
            }
            values.extend(found);
            let name = paths::file_name(path).to_lowercase();
            if chosen.as_ref().map_or(!name.contains("prod") && !name.contains("live"), |globs| globs.matches(path)) {
                lendable.push((path.to_string(), bytes));
            }
        }
        values.extend(supplied.iter().flat_map(|value| value.lines()).filter(is_long_enough).map(String::from));
        // A value that a committed example also has is no secret.
        values.retain(|value| !public.contains(value));
        let values = values.iter().flat_map(|value| spellings(value));
        Ok(Self { lendable, values: AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(values)? })
    }

    pub fn lendable_files(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.lendable.iter().map(|(path, bytes)| (path.as_str(), bytes.as_slice()))
    }

    pub fn is_empty(&self) -> bool {
        self.values.patterns_len() == 0
    }

    pub fn mask(&self, text: &str) -> String {
        self.values.replace_all(text, &vec![MASK; self.values.patterns_len()])
    }

    /// Whether `new` holds a secret that `old` does not. A value that everybody has, or that `base` has shared, is none.
    pub fn leaked(&self, repo: &Repo, base: Option<Oid>, old: &str, new: &str) -> bool {
        let is_shared = |value: &str| {
            let search = |base: Oid| repo.git().args(["grep", "--quiet", "-F", "-f", "-", &base.to_string(), "--"]);
            base.is_some_and(|base| search(base).stdin(value).run().is_ok())
        };
        self.added_values(old, new).any(|value| !is_commonplace(value) && !is_shared(value))
    }

    fn added_values<'a>(&'a self, old: &'a str, new: &'a str) -> impl Iterator<Item = &'a str> {
        self.values.find_iter(new).map(|found| &new[found.range()]).filter(|value| !old.contains(value))
    }
}

fn is_long_enough(value: &&str) -> bool {
    value.chars().count() >= MIN_SECRET_CHARS
}

fn is_commonplace(value: &str) -> bool {
    let address = value.split_once("://").map_or(value, |it| it.1);
    let is_local = ["localhost", "127.0.0.1"].iter().any(|host| address.starts_with(host));
    ["development", "production", "postgres", "disabled"].contains(&value) || is_local && !address.contains(['@', '?'])
}

/// Every reading of each value, since dotenv libraries differ on quotes, comments and `$`.
fn values_in(file: &str) -> Vec<String> {
    let mut values = Vec::new();
    for line in file.lines().map(str::trim).filter(|line| !line.starts_with('#')) {
        // A line of a multi-line value has no key, though it may end in base64's `=`.
        let padded = line.len() >= 40 && line.ends_with('=');
        let value = match line.split_once('=') {
            Some((_, value)) if !padded || !value.trim_matches('=').is_empty() => value.trim(),
            _ => line,
        };
        let quoted = value.strip_prefix(['"', '\'', '`']).and_then(|rest| rest.split(['"', '\'', '`']).next());
        let readings =
            [value.trim_matches(['"', '\'', '`']), quoted.or(value.split('#').next()).unwrap_or_default().trim()];
        let pieces = readings.into_iter().flat_map(|reading| reading.split("\\n"));
        values.extend(pieces.filter(is_long_enough).map(String::from));
    }
    values
}

/// A value as it stands, and as JSON and XML reports write it.
fn spellings(value: &str) -> [String; 3] {
    let json = serde_json::Value::from(value).to_string();
    let xml = value.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;");
    [value.into(), json[1..json.len() - 1].into(), xml]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_values_however_they_are_written() {
        let file = "# NOTE=not a secret\nexport A = 'pa$sword-one' # why\nB=second-value#x\nPORT=3000\nEMPTY_SETTING=\n\
                    KEY=\"-----BEGIN KEY-----\nMIIBVQIBADANBgkqhkiG9w0BAQEFAASCAT8wggE7AgEAAk==\n\"\n";
        let values = values_in(file);
        for wanted in
            ["pa$sword-one", "second-value", "second-value#x", "MIIBVQIBADANBgkqhkiG9w0BAQEFAASCAT8wggE7AgEAAk=="]
        {
            assert!(values.iter().any(|value| value == wanted), "{wanted} in {values:?}");
        }
        assert!(
            !values.iter().any(|value| value.contains("3000") || value.contains("secret") || value.contains("EMPTY"))
        );
    }
}
