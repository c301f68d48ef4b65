//! The `workspace` capability.

use anyhow::{Context, bail, ensure};
use wasmtime::Result;

use super::Guest;
use super::host::Host;
use crate::git::snapshot::{Edits, Snapshot};
use crate::git::{MAX_FILE_BYTES, text};
use crate::globs::Globs;
use crate::paths;
use crate::pipeline::grant;
use crate::run::outcome::Delivery;
use crate::wit::repo::{EntryKind, ReadError, Tree};
use crate::wit::report::Replacement;
use crate::wit::workspace::{self, Edit};

impl workspace::Host for Guest {
    fn write(&mut self, edits: Vec<Edit>) -> Result<()> {
        self.serve(|host| {
            let globs = Globs::new(&host.step.grant.write)?;
            for edit in edits {
                host.charge(edit.text.as_ref().map_or(0, String::len))?;
                host.check_write(&globs, &edit.path)?;
                let stored = as_stored(&host.snapshot(Tree::Draft)?, vec![edit])?;
                host.gathered.edits.extend(stored);
            }
            Ok(())
        })
    }

    fn apply_fixes(&mut self, fixes: Vec<Replacement>) -> Result<bool> {
        self.serve(|host| {
            host.charge(postcard::experimental::serialized_size(&fixes)?)?;
            host.apply_fixes(&Globs::new(&host.step.grant.write)?, &fixes)
        })
    }

    fn deliver(&mut self, paths: Vec<String>, message: String) -> Result<()> {
        self.serve(|host| {
            let (globs, draft) = (Globs::new(&host.step.grant.write)?, host.draft_edits());
            ensure!(!message.trim().is_empty(), "it delivered files without a commit message");
            let mut files = Edits::new();
            for path in paths {
                host.check_write(&globs, &path)?;
                let content = draft
                    .get(&path)
                    .with_context(|| format!("it delivered {path}, which the draft does not change"))?;
                host.charge(content.as_ref().map_or(0, String::len))?;
                files.insert(path, content.clone());
            }
            if !files.is_empty() {
                host.gathered.deliveries.push(Delivery { message: host.run.mask(&message)?, files });
            }
            Ok(())
        })
    }
}

impl Host {
    /// `globs` is the step's `grant.write`, compiled.
    pub(super) fn check_write(&self, globs: &Globs, path: &str) -> anyhow::Result<()> {
        self.run.plan.check_editable(&self.stage.subject.base, path)?;
        let changed = self.step.grant.write_changed && self.stage.subject.files()?.iter().any(|file| file.path == path);
        grant::require(changed || globs.matches(path), &format!("write {path}"), "write", serde_json::json!([path]))
    }
}

/// A step's edits as file contents, in the style of the files that they replace.
pub(super) fn as_stored(snapshot: &Snapshot, edits: Vec<Edit>) -> anyhow::Result<Edits> {
    let stored = |Edit { path, text }| {
        check_regular(snapshot, &path)?;
        ensure!(
            text.as_ref().is_none_or(|it| it.len() <= MAX_FILE_BYTES),
            "its text for {path} is over {} MiB",
            MAX_FILE_BYTES >> 20
        );
        let original = match snapshot.bytes(&path, MAX_FILE_BYTES)? {
            Ok(bytes) => String::from_utf8(bytes)
                .with_context(|| format!("{path} is not UTF-8, so rewriting it would lose text"))?,
            Err(ReadError::Absent) => String::new(),
            Err(ReadError::Unreadable(reason)) => bail!("it tried to write {path}: {reason}"),
        };
        Ok((path, text.map(|text| text::styled_like(&original, &text))))
    };
    edits.into_iter().map(stored).collect()
}

/// Refuses a path that is, or leads through, a link or a submodule.
pub(super) fn check_regular(snapshot: &Snapshot, path: &str) -> anyhow::Result<()> {
    paths::check_relative(path)?;
    let folders = path.match_indices('/').map(|(end, _)| (&path[..end], EntryKind::Directory));
    for (part, wanted) in folders.chain([(path, EntryKind::File)]) {
        let fits = snapshot.entry(part)?.is_none_or(|entry| entry.kind() == wanted);
        ensure!(fits, "it tried to write {path}, but {part} is a link, a submodule or of another kind");
    }
    Ok(())
}
