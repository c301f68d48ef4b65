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
const QUOTES: [char; 3] = ['"', '\'', '`'];
/// A shorter line that ends in `=` is a key with no value.
const MIN_BASE64_LINE_BYTES: usize = 40;

pub struct Secrets {
    for_commands: Vec<EnvFile>,
    values: AhoCorasick,
}

struct EnvFile {
    path: String,
    content: Vec<u8>,
    is_tracked: bool,
}

impl Secrets {
    /// `supplied` are secrets from elsewhere.
    pub fn find(repo: &Repo, config: &EnvConfig, supplied: &[String]) -> Result<Self> {
        let files = env_files(repo)?;
        let chosen = config.files.as_ref().map(Globs::new).transpose()?;
        let mut for_commands = Vec::new();
        let mut values = Vec::new();
        let mut public = Vec::new();
        for file in files {
            let found = values_in(&text::normalise(&String::from_utf8_lossy(&file.content)));
            if file.is_tracked {
                public.extend(found);
                continue;
            }
            values.extend(found);
            if is_for_commands(&file.path, chosen.as_ref()) {
                for_commands.push(file);
            }
        }
        values.extend(supplied.iter().flat_map(|value| value.lines()).filter(is_long_enough).map(String::from));
        // A value that a committed example also has is no secret.
        values.retain(|value| !public.contains(value));
        let patterns = values.iter().flat_map(|value| spellings(value));
        let values = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(patterns)?;
        Ok(Self { for_commands, values })
    }

    /// The path and content of each file that a command gets while it runs.
    pub fn files_for_commands(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.for_commands.iter().map(|file| (file.path.as_str(), file.content.as_slice()))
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

/// Those of the checkout that can be read.
fn env_files(repo: &Repo) -> Result<Vec<EnvFile>> {
    let Some(checkout) = &repo.checkout else { return Ok(Vec::new()) };
    let mut files = Vec::new();
    for line in repo.git().args(["ls-files", "-z", "-t", "--cached", "--others", "--directory"]).fields()? {
        if let Some((tag, path)) = line.split_once(' ')
            && paths::is_env_file(path)
            && checkout.join(path).is_file()
            && let Ok(content) = read_limited(&checkout.join(path), MAX_FILE_BYTES)
        {
            files.push(EnvFile { path: path.into(), content, is_tracked: tag != "?" });
        }
    }
    Ok(files)
}

/// Unless the user has chosen, commands get all files but those for production.
fn is_for_commands(path: &str, chosen: Option<&Globs>) -> bool {
    if let Some(globs) = chosen {
        return globs.matches(path);
    }
    let name = paths::file_name(path).to_lowercase();
    !name.contains("prod") && !name.contains("live")
}

fn is_long_enough(value: &&str) -> bool {
    value.chars().count() >= MIN_SECRET_CHARS
}

fn is_commonplace(value: &str) -> bool {
    let address = value.split_once("://").map_or(value, |(_, address)| address);
    let is_local = ["localhost", "127.0.0.1"].iter().any(|host| address.starts_with(host));
    let may_hold_a_password = address.contains(['@', '?']);
    ["development", "production", "postgres", "disabled"].contains(&value) || (is_local && !may_hold_a_password)
}

/// Every reading of each value, since dotenv libraries differ on quotes, comments and `$`.
fn values_in(file: &str) -> Vec<String> {
    let mut values = Vec::new();
    for line in file.lines().map(str::trim).filter(|line| !line.starts_with('#')) {
        // A line of a multi-line value has no key, though it may end in base64's `=`.
        let may_be_base64 = line.len() >= MIN_BASE64_LINE_BYTES && line.ends_with('=');
        let value = match line.split_once('=') {
            Some((_, padding)) if may_be_base64 && padding.trim_matches('=').is_empty() => line,
            Some((_, value)) => value.trim(),
            None => line,
        };
        let without_comment = match value.strip_prefix(QUOTES) {
            Some(quoted) => quoted.split(QUOTES).next(),
            None => value.split('#').next(),
        };
        for reading in [value.trim_matches(QUOTES), without_comment.unwrap_or_default().trim()] {
            values.extend(reading.split("\\n").filter(is_long_enough).map(String::from));
        }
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
