//! What the page shows from the repository itself: each finding's lines, the changed lines, and the delivered diff.

use std::sync::Arc;

use serde_json::{Value, json};

use crate::checkout::secrets::Secrets;
use crate::git::change::Change;
use crate::git::snapshot::Snapshot;
use crate::git::{Repo, compare};
use crate::model::branch::Cause;
use crate::model::change::Edits;
use crate::model::error::Result;
use crate::model::finding::RecordedFinding;
use crate::model::outputs::ChangedLines;
use crate::model::state::RunState;
use crate::pipeline::config::Config;
use crate::pipeline::rules::Rules;
use crate::util::paths;

const LINES_AROUND: u32 = 3;
const MAX_LINE_CHARS: usize = 300;
const MAX_DIFF_LINES: usize = 3000;

pub struct Sources {
    repo: Arc<Repo>,
    /// None once the checked commit is gone. It is kept whole, since uncommitted work lives only as long as it does.
    subject: Option<Change>,
    is_audit: bool,
    secrets: Secrets,
}

/// The two sides of the delivered diff.
struct Sides {
    before: Snapshot,
    after: Snapshot,
}

impl Sources {
    pub fn of(repo: &Arc<Repo>, state: &RunState) -> Result<Self> {
        let target = state.request().and_then(|request| request.target.as_ref());
        let subject = match state.head() {
            Some(head) => repo.commit_id(head).and_then(|head| Change::between(repo, None, head)).ok(),
            None => target.and_then(|target| Change::resolve(repo, target).ok()),
        };
        let env = Rules::local(repo).and_then(|rules| Config::load(&rules)).unwrap_or_default().env;
        Ok(Self {
            repo: repo.clone(),
            subject,
            is_audit: state.audit.is_some(),
            secrets: Secrets::find(repo, &env, &Default::default(), None)?,
        })
    }

    /// Empty where there is no line, or no text.
    pub fn around(&self, found: &RecordedFinding) -> Vec<Value> {
        if paths::is_env_file(&found.finding.path) {
            return Vec::new();
        }
        let Some(line) = found.finding.line else { return Vec::new() };
        let Some(text) = self.text_of_file(found) else { return Vec::new() };
        let mut lines = Vec::new();
        for (number, text) in (1_u32..).zip(text.lines()) {
            if number.abs_diff(line) <= LINES_AROUND {
                lines.push(json!({"number": number, "text": self.shown(text), "is_it": number == line}));
            }
        }
        lines
    }

    /// Each measured file, with its changed lines and their marks.
    pub fn marked(&self, changed: &ChangedLines) -> Vec<Value> {
        let Some(Ok(head)) = self.subject.as_ref().map(Change::head) else { return Vec::new() };
        let mut files = Vec::new();
        let mut room = MAX_DIFF_LINES;
        for (path, marks) in changed.marks.iter().filter(|(path, marks)| !marks.is_empty() && !paths::is_env_file(path))
        {
            let Ok(Ok(text)) = head.text(path) else { continue };
            let mut lines = Vec::new();
            for (number, text) in
                (1_u32..).zip(text.lines()).filter(|(number, _)| marks.contains_key(number)).take(room)
            {
                lines.push(json!({"number": number, "text": self.shown(text), "mark": marks[&number]}));
            }
            room -= lines.len();
            files.push(json!({"path": path, "lines": lines}));
        }
        files
    }

    /// Each file that the run delivered, with the lines of its patch.
    pub fn delivered(&self, state: &RunState) -> Result<Vec<Value>> {
        let Some(Sides { before, after }) = self.delivered_sides(state) else { return Ok(Vec::new()) };
        let mut files = Vec::new();
        let mut room = MAX_DIFF_LINES;
        for file in compare::changed_files(&before, &after)? {
            let patch = compare::patch(&before, &after, &file)?;
            let lines: Vec<&str> =
                patch.lines().skip_while(|line| file.unreadable.is_none() && !line.starts_with("@@")).collect();
            let shown: Vec<String> = lines.iter().take(room).map(|line| self.shown(line)).collect();
            room -= shown.len();
            files.push(json!({"path": file.path, "left_out": lines.len() - shown.len(), "lines": shown}));
        }
        Ok(files)
    }

    fn text_of_file(&self, found: &RecordedFinding) -> Option<String> {
        // Each step of an audit is a commit.
        let files = if self.is_audit { self.files_at(&found.step)? } else { self.subject.as_ref()?.head().ok()? };
        files.text(&found.finding.path).ok()?.ok()
    }

    fn delivered_sides(&self, state: &RunState) -> Option<Sides> {
        let delivered = state.delivered.as_ref()?;
        if !state.positions.is_empty() {
            let before = self.files_at(start_of_own_work(state)?)?;
            return Some(Sides { before, after: self.files_at(state.head()?)? });
        }
        let before = self.subject.as_ref()?.head().ok()?;
        let mut edits = Edits::new();
        for delivery in state.steps.iter().flat_map(|step| &step.outcome.gathered.deliveries) {
            edits.extend(delivery.files.clone());
        }
        edits.retain(|path, _| delivered.files.contains(path));
        Some(Sides { after: before.edited(edits), before })
    }

    fn files_at(&self, revision: &str) -> Option<Snapshot> {
        let commit = self.repo.commit_id(revision).ok()?;
        Snapshot::of_commit(&self.repo, Some(commit)).ok()
    }

    fn shown(&self, line: &str) -> String {
        format!("{:.MAX_LINE_CHARS$}", self.secrets.mask(line))
    }
}

/// A push's own work starts after its last rebase. All of a task's branch is its own work.
fn start_of_own_work(state: &RunState) -> Option<&str> {
    let Some(push) = state.request()?.push() else { return state.base() };
    match state.positions.iter().rfind(|position| position.cause == Cause::Rebase) {
        Some(rebased) => Some(&rebased.head),
        None => Some(&push.commit),
    }
}
