//! The findings of earlier reviews, so that each keeps its id however it is worded next time.

use serde::{Deserialize, Serialize};
use tidegate_outputs::PUSH;
use tidegate_sdk::repo::{self, Tree};
use tidegate_sdk::report::{self, Finding, Priority};
use tidegate_text::words;

use crate::reply::Remark;

const KIND: &str = "REVIEW";
/// Of the words in either message, in percent.
const MIN_SHARED_WORDS: usize = 70;
const MAX_REMEMBERED: usize = 40;
const MAX_MESSAGE_CHARS: usize = 1500;

#[derive(Clone, Serialize, Deserialize)]
pub struct Raised {
    pub id: String,
    pub path: String,
    pub line: Option<u32>,
    pub message: String,
    /// Its first wording.
    key: String,
    /// The line that it is about.
    code: String,
    /// From 0 for critical.
    rank: u8,
    for_a_person: bool,
    /// The last run that reported it.
    run: String,
}

impl Raised {
    pub fn all() -> Vec<Self> {
        report::recall().and_then(|json| serde_json::from_str(&json).ok()).unwrap_or_default()
    }

    pub fn answer(&self) -> Option<String> {
        report::param(&format!("answer.{}", self.id))
    }

    /// An answer holds only for the same code, and for nothing graver.
    fn is_repeated_by(&self, remark: &Remark) -> bool {
        let [ours, theirs] = [&self.message, &remark.message].map(|text| words::distinct(words::parts(text)));
        let shared = ours.iter().filter(|word| theirs.contains(word)).count();
        let is_alike = shared * 100 >= (ours.len() + theirs.len() - shared).max(1) * MIN_SHARED_WORDS;
        let is_same_code = !self.code.is_empty() && self.code == code_at(remark);
        let is_it =
            remark.id.as_ref() == Some(&self.id) || remark.message.trim() == self.message || is_alike && is_same_code;
        self.path == remark.path.as_deref().unwrap_or_default()
            && (is_it && remark.priority() as u8 >= self.rank || (is_it || is_alike) && self.answer().is_none())
    }

    fn report(&mut self) {
        let priority = [Priority::Critical, Priority::High, Priority::Medium, Priority::Low][usize::from(self.rank)];
        let finding = Finding::new(KIND, priority, &self.path, &self.message).key(&self.key);
        self.id = Finding { line: self.line, needs_person: self.for_a_person, ..finding }.report();
    }
}

fn code_at(remark: &Remark) -> String {
    let text = remark.path.as_ref().and_then(|path| repo::text(Tree::Head, path));
    text.zip(remark.line.filter(|line| *line > 0))
        .map(|(text, line)| words::quote_line(&text, line))
        .unwrap_or_default()
}

/// Reports a review's remarks, and the questions of this run that nobody has answered yet. Gives all of those.
pub fn report_all(remarks: &[Remark], mut earlier: Vec<Raised>) -> Vec<Raised> {
    let (run, mut current) = (report::param("run").unwrap_or_default(), Vec::<Raised>::new());
    for remark in remarks {
        let known = earlier.iter().position(|it| it.is_repeated_by(remark)).map(|at| earlier.remove(at));
        let (message, rank) = (format!("{:.MAX_MESSAGE_CHARS$}", remark.message.trim()), remark.priority() as u8);
        let path = remark.path.clone().unwrap_or_default();
        if current.iter().all(|it| it.path != path || it.message != message || it.line != remark.line) {
            current.push(Raised {
                id: String::new(),
                code: code_at(remark),
                key: known.map_or_else(|| format!("{rank} {message}"), |it| it.key),
                line: remark.line.filter(|line| *line > 0),
                for_a_person: remark.is_for_a_person(),
                run: run.clone(),
                path,
                message,
                rank,
            });
        }
    }
    let is_push = PUSH.is_set();
    current.extend(earlier.extract_if(.., |it| is_push && it.for_a_person && it.run == run && it.answer().is_none()));
    current.iter_mut().for_each(Raised::report);
    earlier.retain(|it| it.answer().is_some_and(|answer| answer == "approve"));
    let kept: Vec<&Raised> = current.iter().chain(&earlier).take(MAX_REMEMBERED).collect();
    report::remember(&serde_json::json!(kept).to_string());
    current
}
