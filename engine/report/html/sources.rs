//! What the page shows from the repository itself: each finding's lines, and the delivered diff.

use std::sync::Arc;

use serde_json::{Value, json};

use crate::checkout::secrets::Secrets;
use crate::git::change::Change;
use crate::git::snapshot::Snapshot;
use crate::git::{Repo, compare};
use crate::model::error::Result;
use crate::model::finding::RecordedFinding;
use crate::model::state::RunState;
use crate::pipeline::config::Config;
use crate::pipeline::rules::Rules;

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

impl Sources {
    pub fn of(repo: &Arc<Repo>, report: &RunState) -> Result<Self> {
        let target = report.planned.as_ref().and_then(|planned| planned.request.target.as_ref());
        let subject = match report.head() {
            Some(head) => repo.commit_id(head).and_then(|head| Change::between(repo, None, head)).ok(),
            None => target.and_then(|target| Change::resolve(repo, target).ok()),
        };
        let env = Rules::local(repo).and_then(|rules| Config::load(&rules)).unwrap_or_default().env;
        Ok(Self {
            repo: repo.clone(),
            subject,
            is_audit: report.audit.is_some(),
            secrets: Secrets::find(repo, &env, &[])?,
        })
    }

    /// Empty where there is no line, or no text.
    pub fn around(&self, RecordedFinding { step, finding, .. }: &RecordedFinding) -> Vec<Value> {
        // Each step of an audit is a commit.
        let files = match self.is_audit {
            true => self.repo.commit_id(step).and_then(|commit| Snapshot::of_commit(&self.repo, Some(commit))).ok(),
            false => self.subject.as_ref().and_then(|subject| subject.head().ok()),
        };
        let text = files.and_then(|files| files.text(&finding.path).ok()?.ok());
        let Some((text, line)) = text.zip(finding.line).filter(|_| !crate::util::paths::is_env_file(&finding.path))
        else {
            return Vec::new();
        };
        let near = (1_u32..).zip(text.lines()).filter(|(number, _)| number.abs_diff(line) <= LINES_AROUND);
        near.map(|(number, text)| json!({"number": number, "text": self.shown(text), "is_it": number == line}))
            .collect()
    }

    /// Each file that the run handed over, with the lines of its patch.
    pub fn delivered(&self, report: &RunState) -> Result<Vec<Value>> {
        let Some((before, after)) = self.ends(report) else { return Ok(Vec::new()) };
        let (mut files, mut room) = (Vec::new(), MAX_DIFF_LINES);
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

    fn ends(&self, report: &RunState) -> Option<(Snapshot, Snapshot)> {
        let of = |revision: &str| Snapshot::of_commit(&self.repo, Some(self.repo.commit_id(revision).ok()?)).ok();
        let delivered = report.delivered.as_ref()?;
        if !report.positions.is_empty() {
            let rebased = report
                .positions
                .iter()
                .rfind(|tip| tip.cause == crate::model::branch::Cause::Rebase)
                .map(|tip| tip.head.as_str());
            // A push's own work starts after its rebase; all of a task's is its own.
            let pushed = report.planned.as_ref()?.request.push().map(|push| rebased.unwrap_or(&push.commit));
            return of(pushed.or(report.base())?).zip(of(report.head()?));
        }
        let before = self.subject.as_ref()?.head().ok()?;
        let outcomes = report.outcomes();
        let files = outcomes.iter().flat_map(|it| &it.gathered.deliveries).flat_map(|delivery| delivery.files.clone());
        let after = before.edited(files.filter(|(path, _)| delivered.files.contains(path)).collect());
        Some((before, after))
    }

    fn shown(&self, line: &str) -> String {
        format!("{:.MAX_LINE_CHARS$}", self.secrets.mask(line))
    }
}
