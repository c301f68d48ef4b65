//! Writing a task's status back, and changing nothing else in its file.

use std::path::Path;

use super::{BOM, Entry, Status, TaskFile, read_text};
use crate::files::rewrite_file;
use crate::model::error::{Context, Result, ensure};

impl TaskFile {
    /// Reads the file again, since its owner may have edited it meanwhile.
    pub fn write_status(&self, entry: &Entry, status: Status) -> Result<()> {
        let old = read_text(&self.path)?;
        let (bom, body) = old.split_at(old.len() - old.trim_start_matches(BOM).len());
        let new = with_status(&self.path, body, entry, status)?;
        if new == body {
            return Ok(());
        }
        rewrite_file(&self.path, &format!("{bom}{new}"))
            .with_context(|| format!("cannot write {}", self.path.display()))
    }
}

pub fn with_status(path: &Path, text: &str, entry: &Entry, status: Status) -> Result<String> {
    let before = TaskFile::parse(path, text)?;
    let current = before.entries.iter().find(|current| current.key == entry.key);
    let current = current.with_context(|| format!("it no longer has the task \"{}\"", entry.title))?;
    if current.status == status {
        return Ok(text.into());
    }
    let slot = &current.slot;
    let newline = ["\r\n", "\r"].into_iter().find(|newline| text.contains(newline)).unwrap_or("\n");
    let written = format!("{}{}{}", slot.before, slot.words[status as usize], slot.after.replace('\n', newline));
    let mut new = text.to_string();
    new.replace_range(slot.span.clone(), &written);

    let is_intact = TaskFile::parse(path, &new).is_ok_and(|after| are_same_tasks(&before.entries, &after.entries));
    ensure!(is_intact, "that would change more of {} than the status of {}", path.display(), entry.id);
    Ok(new)
}

fn are_same_tasks(before: &[Entry], after: &[Entry]) -> bool {
    let is_same =
        |old: &Entry, new: &Entry| old.id == new.id && old.title == new.title && old.needs.len() == new.needs.len();
    before.len() == after.len() && before.iter().zip(after).all(|(old, new)| is_same(old, new))
}
