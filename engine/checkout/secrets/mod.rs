//! The user's secrets, and keeping them out of logs, prompts, edits and pushes.

pub mod env_files;
mod shapes;
mod short;
mod values;
pub mod variables;

use std::collections::BTreeMap;

use aho_corasick::{AhoCorasick, MatchKind};
use base64::prelude::{BASE64_STANDARD, Engine};
use git2::Oid;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::git::Repo;
use crate::model::error::Result;
use crate::pipeline::config::EnvConfig;
use crate::util::globs::Globs;
use env_files::EnvFile;
pub use shapes::ends_inside_a_key;
use short::InProject;
pub use values::{may_hold_a_login, sets_a_credential};

const MASK: &str = "***";
const ESCAPED_IN_URLS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub struct Secrets {
    files: Vec<EnvFile>,
    /// The globs of `env.files`.
    chosen_files: Option<Globs>,
    values: AhoCorasick,
    short_passwords: Vec<ShortPassword>,
}

struct ShortPassword {
    word: String,
    in_project: InProject,
}

impl Secrets {
    /// `supplied` are private variables from elsewhere. A value that an env file of the commit `public` has is no secret.
    pub fn find(
        repo: &Repo,
        config: &EnvConfig,
        supplied: &BTreeMap<String, String>,
        public: Option<Oid>,
    ) -> Result<Self> {
        let found = env_files::find(repo)?;
        let mut values = variables::secret_values();
        for file in &found.untracked {
            values.extend(values::in_env_file(&file.content));
        }
        for (name, value) in supplied {
            values.extend(values::of_private_setting(name, value));
        }
        if !values.is_empty()
            && let Some(commit) = public
        {
            let mut public_values = Vec::new();
            for content in env_files::contents_in(repo, commit, &found.tracked)? {
                public_values.extend(values::in_env_file(&content));
            }
            values.retain(|value| !public_values.contains(value));
        }
        let patterns = values.iter().flat_map(|value| spellings(value));
        let mut short_passwords = Vec::new();
        for word in short_words(&found.untracked, supplied) {
            let in_project = use_in(repo, public.or_else(|| repo.commit_id("HEAD").ok()), &word);
            short_passwords.push(ShortPassword { word, in_project });
        }
        Ok(Self {
            short_passwords,
            files: found.untracked,
            chosen_files: config.files.as_ref().map(Globs::new).transpose()?,
            values: AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(patterns)?,
        })
    }

    pub fn env_files(&self) -> &[EnvFile] {
        &self.files
    }

    /// Those that tests get while they run.
    pub fn files_to_lend(&self) -> Vec<&EnvFile> {
        self.files.iter().filter(|file| file.is_lent(self.chosen_files.as_ref())).collect()
    }

    pub fn knows_values(&self) -> bool {
        self.values.patterns_len() > 0
            || self.short_passwords.iter().any(|password| password.in_project != InProject::AsAPassword)
    }

    pub fn mask(&self, text: &str) -> String {
        let mut masked = self.values.replace_all(text, &vec![MASK; self.values.patterns_len()]);
        for found in shapes::find(&masked).into_iter().rev() {
            masked.replace_range(found.range, MASK);
        }
        for ShortPassword { word, in_project } in &self.short_passwords {
            for place in short::places_to_mask(word, &masked, *in_project).into_iter().rev() {
                masked.replace_range(place, MASK);
            }
        }
        masked
    }

    /// Whether `new` holds a secret that `old` does not. One that `base` has shared already does not count.
    pub fn leaked(&self, repo: &Repo, base: Option<Oid>, old: &str, new: &str) -> bool {
        let mut by_look = shapes::find(new);
        by_look.retain(|shape| !shape.may_be_an_example);
        self.leaked_own_value(repo, base, old, new)
            || by_look.into_iter().any(|shape| is_new(&new[shape.range], repo, base, old))
    }

    /// The same, for only those that are known to be the user's.
    pub fn leaked_own_value(&self, repo: &Repo, base: Option<Oid>, old: &str, new: &str) -> bool {
        let is_newly_given = |ShortPassword { word, .. }: &ShortPassword| {
            // This spares most texts the search of the project.
            if !short::is_given_in(word, new, InProject::Absent) {
                return false;
            }
            let in_base = use_in(repo, base, word);
            short::is_given_in(word, new, in_base) && !short::is_given_in(word, old, in_base)
        };
        self.short_passwords.iter().any(is_newly_given)
            || self.values.find_iter(new).any(|value| is_new(&new[value.range()], repo, base, old))
    }
}

fn is_new(value: &str, repo: &Repo, base: Option<Oid>, old: &str) -> bool {
    !old.contains(value) && !base.is_some_and(|base| is_in_commit(repo, base, value))
}

fn use_in(repo: &Repo, commit: Option<Oid>, word: &str) -> InProject {
    let Some(commit) = commit else { return InProject::Absent };
    let lines = grep(repo, commit, word, &["--word-regexp", "-I", "-h", "--no-color"]).unwrap_or_default();
    InProject::of(word, &String::from_utf8_lossy(&lines))
}

fn is_in_commit(repo: &Repo, commit: Oid, value: &str) -> bool {
    grep(repo, commit, value, &["--quiet"]).is_ok()
}

/// It fails if no line has the value.
fn grep(repo: &Repo, commit: Oid, value: &str, flags: &[&str]) -> Result<Vec<u8>> {
    // git takes each line as a pattern, and an empty one would match anything.
    let longest_line = value.lines().max_by_key(|line| line.len()).unwrap_or(value);
    let search = repo.git().args(["grep", "-F", "-f", "-"]).args(flags).args([&commit.to_string(), "--"]);
    search.stdin(longest_line.trim()).bytes()
}

fn short_words(files: &[EnvFile], supplied: &BTreeMap<String, String>) -> Vec<String> {
    let mut passwords = variables::short_passwords();
    for file in files {
        passwords.extend(values::of_each_setting(&file.content, short::of_setting));
    }
    for (name, value) in supplied {
        passwords.extend(short::of_setting(name, value));
    }
    passwords.sort();
    passwords.dedup();
    passwords
}

/// The default branch as others have it. With no remote, the part of it that is older than `base`, inclusive.
pub fn public_commit(repo: &Repo, base: Option<Oid>) -> Option<Oid> {
    let first_of = |names: &[&str]| names.iter().find_map(|name| repo.with(|git| Ok(git.refname_to_id(name)?)).ok());
    if let Some(pushed) =
        first_of(&["refs/remotes/origin/HEAD", "refs/remotes/origin/main", "refs/remotes/origin/master"])
    {
        return Some(pushed);
    }
    let local = first_of(&["refs/heads/main", "refs/heads/master"])?;
    let base = base?;
    repo.with(|git| Ok(git.merge_base(local, base)?)).ok()
}

/// A value as it stands, as JSON and XML reports write it, in a URL, in hex and in base64.
fn spellings(value: &str) -> Vec<String> {
    let json = serde_json::Value::from(value).to_string();
    let xml = value.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;");
    let in_a_url = utf8_percent_encode(value, ESCAPED_IN_URLS).to_string();
    let hex: String = value.bytes().map(|byte| format!("{byte:02x}")).collect();
    let mut all = vec![value.into(), json[1..json.len() - 1].into(), xml, in_a_url, hex.to_uppercase(), hex];
    // base64 takes three bytes at a time, so how a value reads depends on how many come before it.
    for skipped in 0..3 {
        let (groups, _) = value.as_bytes()[skipped..].as_chunks::<3>();
        // One group's four characters could stand in any text.
        if groups.len() > 1 {
            all.push(BASE64_STANDARD.encode(groups.as_flattened()));
        }
    }
    all
}
