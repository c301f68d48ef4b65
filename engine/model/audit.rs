//! The checks of many commits as one report, in which each step is a commit.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::state::RunState;
use crate::model::error::{Result, ensure};
use crate::model::events::{Ending, Event, Planned, PlannedStep, Stamped};
use crate::model::finding::RecordedFinding;
use crate::model::outcome::{StepOutcome, StepStatus};
use crate::model::request::Request;

const MAX_SPOTS: usize = 15;
const SHORT_ID: usize = 12;

/// All that an audit's report is made from. Its JSON holds this, so that shards can be merged.
#[derive(Clone, Serialize, Deserialize)]
pub struct Checked {
    /// The range's ends, as commit ids.
    pub from: String,
    pub to: String,
    /// Which of how many, from 1.
    pub shard: (usize, usize),
    pub commits: Vec<CheckedCommit>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct CheckedCommit {
    /// In the whole range, from the oldest.
    pub position: usize,
    pub id: String,
    pub subject: String,
    /// Why it could not be checked.
    pub error: Option<String>,
    pub findings: Vec<RecordedFinding>,
}

#[derive(Serialize)]
pub struct Audit {
    pub folders: Vec<Spot>,
    pub files: Vec<Spot>,
    pub kinds: Vec<Spot>,
    pub checked: Checked,
}

#[derive(Serialize)]
pub struct Spot {
    pub name: String,
    pub blocking: usize,
    pub findings: usize,
    pub commits: usize,
}

impl Checked {
    /// Refuses anything but each shard of one audit, once.
    pub fn merge(mut shards: Vec<Self>) -> Result<Self> {
        shards.sort_by_key(|it| it.shard);
        let (first, numbers) = (shards[0].clone(), shards.iter().map(|it| it.shard.0.to_string()).collect::<Vec<_>>());
        let count = first.shard.1;
        let is_alike = |it: &Self| (&it.from, &it.to, it.shard.1) == (&first.from, &first.to, count);
        ensure!(
            shards.iter().all(is_alike),
            "these reports are not of one audit: their ranges or their numbers of shards differ"
        );
        ensure!(
            shards.iter().map(|it| it.shard.0).eq(1..=count),
            "the audit has {count} shards, and these are {}",
            numbers.join(", ")
        );
        let mut commits: Vec<_> = shards.into_iter().flat_map(|it| it.commits).collect();
        commits.sort_by_key(|commit| commit.position);
        Ok(Self { shard: (1, 1), commits, ..first })
    }

    /// It holds no time, so the same commits give the same report.
    pub fn into_report(self) -> RunState {
        let short = |commit: &CheckedCommit| format!("{:.SHORT_ID$}", commit.id);
        let step = |it: &CheckedCommit| PlannedStep {
            id: short(it),
            title: it.subject.clone(),
            needs: Vec::new(),
            part_of: None,
        };
        let finished = |it: &CheckedCommit| {
            let status = if it.error.is_some() { StepStatus::Error } else { StepStatus::Passed };
            let mut outcome = StepOutcome::new(&short(it), status, it.error.clone());
            let own = |found: &RecordedFinding| RecordedFinding {
                id: format!("{}/{}", short(it), found.id),
                step: short(it),
                ..found.clone()
            };
            outcome.gathered.findings = it.findings.iter().map(own).collect();
            Event::StepFinished(Arc::new(outcome))
        };
        let shard =
            if self.shard.1 > 1 { format!(", shard {} of {}", self.shard.0, self.shard.1) } else { String::new() };
        let planned = Planned {
            pipeline: "audit".into(),
            request: Request::default(),
            base: Some(self.from.clone()),
            head: Some(self.to.clone()),
            title: format!("{:.7}..{:.7}{shard}", self.from, self.to),
            steps: self.commits.iter().map(step).collect(),
            stall_after: None,
        };
        let id = format!("{:08x}", xxhash_rust::xxh3::xxh3_64(planned.title.as_bytes()) as u32);
        let events = [Event::Planned(planned)]
            .into_iter()
            .chain(self.commits.iter().map(finished))
            .chain([Event::Ended(Ending::Finished)]);
        let report =
            RunState::from_events(&id, &events.map(|event| Stamped { at_ms: 0, event }).collect::<Vec<_>>(), false);
        let audit = Audit {
            folders: spots(&report, |it| it.finding.path.rsplit_once('/').map_or(".", |it| it.0)),
            files: spots(&report, |it| &it.finding.path),
            kinds: spots(&report, |it| &it.finding.kind),
            checked: self,
        };
        RunState { audit: Some(audit), ..report }
    }
}

/// The groups with most open findings, blocking ones first.
fn spots<'a>(report: &'a RunState, name_of: impl Fn(&'a RecordedFinding) -> &'a str) -> Vec<Spot> {
    let mut groups: BTreeMap<&str, Vec<&RecordedFinding>> = BTreeMap::new();
    for found in report.findings.iter().filter(|found| found.state == crate::model::finding::State::Open) {
        groups.entry(name_of(found)).or_default().push(found);
    }
    let spot = |(name, found): (&str, Vec<&RecordedFinding>)| Spot {
        name: name.into(),
        blocking: found.iter().filter(|it| it.blocks()).count(),
        findings: found.len(),
        commits: found.iter().map(|it| &it.step).collect::<HashSet<_>>().len(),
    };
    let mut spots: Vec<Spot> = groups.into_iter().map(spot).collect();
    spots.sort_by_key(|spot| std::cmp::Reverse((spot.blocking, spot.findings)));
    spots.truncate(MAX_SPOTS);
    spots
}
