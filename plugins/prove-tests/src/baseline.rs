//! How the affected tests stand on the commit, and which failures are its doing.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use tidegate_analysis::words;
use tidegate_runners::{Case, Ground, Results, Verdict};
use tidegate_sdk::repo::{self, Tree};
use tidegate_sdk::{Result, report};

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Blame {
    Commit,
    /// The parent has the failure too.
    Older,
    /// It passed when run again.
    Flaky,
}

/// A failing case, or with no name a file that does not load.
#[derive(Serialize, Deserialize)]
pub struct Failing {
    pub case: Case,
    pub said: String,
    pub blame: Blame,
}

pub struct Baseline {
    pub files: Vec<String>,
    pub results: Results,
    pub failing: Vec<Failing>,
}

/// Kept between rounds of the fix loop, in which the commit does not change.
#[derive(Serialize, Deserialize)]
struct Kept {
    key: (Option<String>, Option<String>, Vec<String>),
    cases: Vec<(Case, Verdict)>,
    broken: BTreeMap<String, String>,
    failing: Vec<Failing>,
}

impl Baseline {
    pub fn measure(files: Vec<String>) -> Result<Self> {
        let key = (report::param("run"), repo::current_change().head, files.clone());
        let kept =
            report::recall().and_then(|json| serde_json::from_str::<Kept>(&json).ok()).filter(|kept| kept.key == key);
        let kept = match kept {
            Some(kept) => kept,
            None => {
                report::log(&format!("running {} affected test files", files.len()));
                let results = tidegate_runners::run(&files, &Ground::on(Tree::Head))?;
                let kept = Kept {
                    key,
                    failing: blame(&results)?,
                    cases: results.cases.into_iter().collect(),
                    broken: results.broken,
                };
                report::remember(&serde_json::to_string(&kept)?);
                kept
            }
        };
        Ok(Self {
            files,
            results: Results { cases: kept.cases.into_iter().collect(), broken: kept.broken },
            failing: kept.failing,
        })
    }

    pub fn broken_by_commit(&self) -> impl Iterator<Item = &Failing> {
        self.failing.iter().filter(|failing| failing.blame == Blame::Commit)
    }
}

fn blame(head: &Results) -> Result<Vec<Failing>> {
    let whole_files =
        head.broken.iter().map(|(file, said)| (Case { file: file.clone(), name: String::new() }, said.as_str()));
    let failing: Vec<(Case, &str)> =
        head.failures().map(|(case, said)| (case.clone(), said)).chain(whole_files).collect();
    let files = words::distinct(failing.iter().map(|(case, _)| case.file.clone()));
    if files.is_empty() {
        return Ok(Vec::new());
    }
    report::log("running the failing tests again, and on the parent");
    let again = tidegate_runners::run(&files, &Ground::on(Tree::Head))?;
    let parent = tidegate_runners::run(&files, &Ground::on(Tree::Base))?;
    let judged = |(case, said): (Case, &str)| {
        let blame = match () {
            () if !fails(&again, &case) => Blame::Flaky,
            () if fails(&parent, &case) => Blame::Older,
            () => Blame::Commit,
        };
        Failing { case, said: said.into(), blame }
    };
    Ok(failing.into_iter().map(judged).collect())
}

pub fn fails(results: &Results, case: &Case) -> bool {
    results.failure(case).is_some() || results.broken.contains_key(&case.file) && !results.passed(case)
}
