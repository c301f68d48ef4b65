//! What an agent or a command did on a copy.

use std::path::Path;

use super::private_copy::PrivateCopy;
use crate::git::cli::Git;
use crate::git::{MAX_FILE_BYTES, Repo};
use crate::model::error::{Context, Result};
use crate::util::sync::Locked;

/// One file as the agent left it.
pub struct AgentEdit {
    path: Vec<u8>,
    /// As git writes it. All zeros if it was deleted.
    mode: String,
    id: String,
    /// git ignores it, and the rest of the work does not need it.
    is_ignored: bool,
}

pub struct AgentEdits {
    pub edits: Vec<AgentEdit>,
    /// The same, for the run's logs.
    pub patch: String,
}

impl AgentEdit {
    pub fn path(&self) -> String {
        String::from_utf8_lossy(&self.path).into()
    }

    pub fn check_not_ignored(&self) -> Result<()> {
        crate::model::error::ensure!(!self.is_ignored, "git ignores {}", self.path());
        Ok(())
    }

    pub fn is_submodule(&self) -> bool {
        self.mode == "160000"
    }

    fn has_content(&self) -> bool {
        self.mode != "000000" && !self.is_submodule()
    }

    pub fn as_index_entry(&self) -> Vec<u8> {
        [format!("{} {}\t", self.mode, self.id).as_bytes(), &self.path, b"\0"].concat()
    }
}

impl PrivateCopy {
    /// Records the files as they are now, to compare with later.
    pub fn mark(&self) -> Result<String> {
        // A killed agent's git may have left this.
        let _ = std::fs::remove_file(self.root.join(".git/index.lock"));
        self.git().args(["add", "--all"]).run().context("cannot read the agent's private copy")?;
        self.git().arg("write-tree").text()
    }

    /// All that differs from a mark, whether or not it was committed. `checkout` is the user's.
    pub fn edits_since(&self, mark: &str, checkout: Option<&Path>) -> Result<AgentEdits> {
        let _ = std::fs::remove_file(self.root.join(".git/index.lock"));
        self.dissolve_nested_repositories(mark).context("cannot read the agent's private copy")?;
        let visible = self.mark()?;
        let added_text = self.git().args(["diff-tree", "-r", "-p", "--unified=0", mark, &visible]).text()?;
        let left_out = self.add_ignored_files(&added_text, checkout)?;
        let now = self.git().arg("write-tree").text()?;
        let listed = self.git().args(["diff-tree", "-r", "-z", "--no-renames", mark, &now]).bytes()?;
        let fields: Vec<&[u8]> = listed.split(|byte| *byte == 0).collect();
        let edit = |[line, path]: &[&[u8]; 2]| {
            let [_, mode, _, id, _] = str::from_utf8(line).ok()?.split(' ').collect::<Vec<_>>().try_into().ok()?;
            let is_ignored = left_out.contains(&*String::from_utf8_lossy(path));
            Some(AgentEdit { path: path.to_vec(), mode: mode.into(), id: id.into(), is_ignored })
        };
        let mut edits: Vec<AgentEdit> = fields.as_chunks().0.iter().filter_map(edit).collect();
        let mut patch = self.git().args(["diff-tree", "-r", "-p", "--binary", mark, &now]).text()? + "\n";
        for (_, path) in self.submodules()?.into_iter().filter(|it| self.root.join(&it.1).join(".git").exists()) {
            let git = || Git::at(&self.root.join(&path));
            git().args(["add", "--all"]).run()?;
            let prefixes = [format!("--src-prefix=a/{path}/"), format!("--dst-prefix=b/{path}/")];
            let inside = git().args(["diff-index", "--cached", "-p", "--binary"]).args(prefixes).arg("HEAD").text()?;
            if !inside.is_empty() {
                patch += &(inside + "\n");
                edits.push(AgentEdit {
                    path: path.into(),
                    mode: "160000".into(),
                    id: String::new(),
                    is_ignored: false,
                });
            }
        }
        Ok(AgentEdits { edits, patch })
    }

    /// Each committed file that has changed since it was shown, with its patch.
    pub fn rewritten(&self) -> Result<Vec<(String, String)>> {
        let diff = || self.git().args(["diff", "--no-renames", "--no-color", "--no-ext-diff", "--ignore-submodules"]);
        let (mut paths, state) = (diff().args(["--name-only", "-z", "HEAD"]).fields()?, self.state.locked());
        paths.retain(|path| !state.edited.contains(path));
        paths.into_iter().map(|path| diff().args(["HEAD", "--", &path]).text().map(|patch| (path, patch))).collect()
    }

    /// None if it was deleted.
    pub fn content(&self, edit: &AgentEdit) -> Result<Option<Vec<u8>>> {
        edit.has_content().then(|| self.git().args(["cat-file", "blob", &edit.id]).bytes()).transpose()
    }

    /// The same, for an edit that has to fit into a draft.
    pub fn text(&self, edit: &AgentEdit) -> Result<Option<String>> {
        let (path, content) = (edit.path(), self.content(edit)?);
        crate::model::error::ensure!(
            edit.mode.starts_with("100") || edit.mode == "000000",
            "{path} is not a regular file"
        );
        crate::model::error::ensure!(
            content.as_ref().is_none_or(|it| it.len() <= MAX_FILE_BYTES),
            "{path} is too large"
        );
        content
            .map(String::from_utf8)
            .transpose()
            .map_err(|_| crate::model::error::failure!("{path} is not UTF-8 text"))
    }

    /// Copies the edits' content into the user's repository.
    pub fn send_content_to(&self, repo: &Repo, edits: &[AgentEdit]) -> Result<()> {
        let ids: String = edits.iter().filter(|edit| edit.has_content()).map(|edit| format!("{}\n", edit.id)).collect();
        let pack = self.git().args(["pack-objects", "--stdout", "--window=0", "--quiet"]).stdin(ids).bytes()?;
        repo.git().args(["unpack-objects", "-q"]).stdin(pack).run()
    }

    /// The git filters, such as git-crypt's, that the user's repository has and this copy lacks.
    pub fn missing_filters(&self, repo: &Repo) -> Result<Vec<String>> {
        let here = filter_names(Git::at(&self.root))?;
        let mut missing = filter_names(repo.git())?;
        missing.retain(|name| !here.contains(name));
        Ok(missing)
    }

    /// Refuses a file that would be committed without passing its filter.
    pub fn check_filter(&self, edit: &AgentEdit, missing_filters: &[String]) -> Result<()> {
        if missing_filters.is_empty() || !edit.has_content() {
            return Ok(());
        }
        let path = edit.path();
        let attribute = Git::at(&self.root).args(["check-attr", "-z", "filter", "--", &path]).fields()?;
        if let Some(filter) = attribute.last()
            && missing_filters.contains(filter)
        {
            crate::model::error::bail!("{path} has to pass the git filter `{filter}`, which only your checkout has");
        }
        Ok(())
    }

    pub fn head(&self) -> Result<String> {
        self.git().args(["rev-parse", "HEAD"]).text()
    }
}

fn filter_names(git: Git) -> Result<Vec<String>> {
    let keys = git.args(["config", "--name-only", "--get-regexp", r"^filter\..*\.(clean|process)$"]).yes_or_no()?;
    let mut names = Vec::new();
    for key in String::from_utf8_lossy(&keys.stdout).lines() {
        if let Some((name, _)) = key.trim_start_matches("filter.").rsplit_once('.') {
            names.push(name.into());
        }
    }
    Ok(names)
}
