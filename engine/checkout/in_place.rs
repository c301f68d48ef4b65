//! Writing delivered files into the user's checkout.

use super::update::Update;
use crate::git::Repo;
use crate::git::snapshot::Snapshot;
use crate::model::change::{Edits, EntryKind};
use crate::model::error::Result;
use crate::util::text;

/// The files whose content in the checkout is not that of `made_on`, which the edits were made on.
pub fn edited_by_user(made_on: &Snapshot, files: &Edits) -> Result<Vec<String>> {
    let repo = &made_on.repo;
    let mut edited = Vec::new();
    for path in files.keys() {
        let file = made_on.entry(path)?.filter(|entry| entry.kind() == EntryKind::File);
        let mut id_on_disk = None;
        if repo.checkout()?.join(path).symlink_metadata().is_ok() {
            id_on_disk = Some(repo.git().args(["hash-object", "--", path]).text().unwrap_or_default());
        }
        if id_on_disk != file.map(|entry| entry.id.to_string()) {
            edited.push(path.clone());
        }
    }
    Ok(edited)
}

pub fn write(repo: &Repo, files: &Edits) -> Result<()> {
    let mut update = Update::begin(repo)?;
    for (path, content) in files {
        // git may have given the checkout other line ends than it stores.
        let original = std::fs::read_to_string(repo.checkout()?.join(path)).unwrap_or_default();
        let content = content.as_ref().map(|content| text::styled_like(&original, content));
        update.put(path, content.as_deref().map(str::as_bytes))?;
    }
    update.commit()
}
