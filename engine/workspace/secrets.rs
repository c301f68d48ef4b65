//! The user's untracked `.env*` files, and keeping their values out of everything else.

use aho_corasick::{AhoCorasick, MatchKind};
use anyhow::Result;

use crate::config::EnvConfig;
use crate::git::{MAX_FILE_BYTES, Repo, text};
use crate::globs::Globs;
use crate::{paths, rules};

/// A shorter value, such as `true` or a port, is everywhere and gives nothing away.
const MIN_SECRET_CHARS: usize = 8;
const MASK: &str = "***";

#[derive(Default)]
pub struct Secrets {
    lendable: Vec<(String, Vec<u8>)>,
    values: Option<AhoCorasick>,
}

impl Secrets {
    pub fn find(repo: &Repo, config: &EnvConfig) -> Result<Self> {
        let Some(checkout) = &repo.checkout else { return Ok(Self::default()) };
        let listed = repo.git().args(["ls-files", "-z", "-t", "--cached", "--others", "--directory"]).fields()?;
        let chosen = config.files.as_ref().map(Globs::new).transpose()?;
        let (mut lendable, mut values, mut public) = (Vec::new(), Vec::new(), Vec::new());
        for (tag, path) in listed.iter().filter_map(|line| line.split_once(' ')).filter(|it| paths::is_env_file(it.1)) {
            let file = checkout.join(path);
            let Some(bytes) = file.is_file().then(|| rules::read_limited(&file, MAX_FILE_BYTES).ok()).flatten() else {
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
        // A value that a committed example also has is no secret.
        values.retain(|value| !public.contains(value));
        let values = values.iter().flat_map(|value| spellings(value));
        Ok(Self {
            lendable,
            values: Some(AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(values)?),
        })
    }

    pub fn lendable_files(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.lendable.iter().map(|(path, bytes)| (path.as_str(), bytes.as_slice()))
    }

    pub fn mask(&self, text: &str) -> String {
        self.values
            .as_ref()
            .map_or_else(|| text.into(), |values| values.replace_all(text, &vec![MASK; values.patterns_len()]))
    }

    /// Whether `new` holds a secret that `old` does not.
    pub fn added(&self, old: &str, new: &str) -> bool {
        self.values.as_ref().is_some_and(|values| values.find_iter(new).any(|found| !old.contains(&new[found.range()])))
    }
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
        values.extend(pieces.filter(|piece| piece.chars().count() >= MIN_SECRET_CHARS).map(String::from));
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
