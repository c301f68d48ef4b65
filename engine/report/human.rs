//! The report for a person: the verdict, then what to do about it.

use anstyle::Style;

use super::json;
use super::terminal::{BOLD, CYAN, DIM, GREEN, PLAIN, RED, YELLOW, duration, paint};
use crate::model::audit::Spot;
use crate::model::events::TaskRow;
use crate::model::finding::{Priority, RecordedFinding, State};
use crate::model::outcome::StepStatus;
use crate::model::state::{Activity, DeferredFinding, RunState, Status, StepRow};
use crate::util::text::counted;

const MAX_FINDINGS: usize = 30;
const MAX_CHANGES: usize = 12;
const MAX_EVIDENCE_LINES: usize = 25;

pub fn render(report: &RunState, detailed: bool) -> String {
    let limit = |short: usize| if detailed { usize::MAX } else { short };

    let mut sections = vec![vec![verdict(report)]];
    sections[0].extend(report.reason.iter().flat_map(|reason| indented("  ", PLAIN, reason)));
    sections[0].extend(standing(report));
    let broken = report.broken_steps();
    sections.extend(broken.filter(|step| step.outcome.gathered.findings.is_empty()).map(broken_step));
    if let Some(audit) = &report.audit {
        let spots = [("folder", &audit.folders), ("file", &audit.files), ("kind", &audit.kinds)];
        sections
            .extend(spots.map(|(group, spots)| titled(&format!("Gaps by {group}"), spots.iter().map(spot).collect())));
        let has_blocking = |step: &&StepRow| step.outcome.gathered.findings.iter().any(RecordedFinding::blocks);
        let commits: Vec<_> = report.steps.iter().rev().filter(has_blocking).collect();
        let rows = commits
            .iter()
            .take(limit(MAX_CHANGES))
            .map(|it| format!("  {}  {}", paint(CYAN, &it.planned.id), paint(PLAIN, &it.planned.title)));
        sections.push(titled(
            "Commits with a blocking gap",
            rows.chain(more(commits.len(), limit(MAX_CHANGES), "commit")).collect(),
        ));
        if !detailed {
            return joined(sections);
        }
    }
    let shown = report.open_first().into_iter().take(limit(MAX_FINDINGS));
    sections.extend(shown.map(|found| {
        let mut lines = finding(found, limit(MAX_EVIDENCE_LINES));
        // `respond` chooses findings by these, and in an audit they name the commit.
        lines[0].extend(
            (report.parked_at.is_some() || report.audit.is_some()).then(|| paint(DIM, format!("  {}", found.id))),
        );
        lines
    }));
    sections.push(more(report.findings.len(), limit(MAX_FINDINGS), "finding").into_iter().collect());
    for caveat in report.caveats() {
        let rows = caveat.items.iter().take(limit(MAX_CHANGES)).flat_map(|item| indented("  ", PLAIN, item));
        sections.push(titled(caveat.title, rows.chain(more(caveat.items.len(), limit(MAX_CHANGES), "item")).collect()));
    }

    if detailed
        || !report.findings.is_empty()
        || report.status != Status::Clean
        || report.delivered.is_some()
        || report.works_on_a_branch()
    {
        sections.push(changes(report, limit(MAX_CHANGES)));
        sections.push(if report.tasks.is_empty() { steps(report, detailed) } else { tasks(report) });
        sections.push(delivered(report));
    }
    let deferred =
        report.deferred_earlier.iter().map(|DeferredFinding { run, found: RecordedFinding { finding, .. } }| {
            format!(
                "  {} {}  {} {}",
                paint(YELLOW, &finding.kind),
                paint(CYAN, &finding.path),
                paint(PLAIN, &finding.message),
                paint(DIM, format!("(run {run})"))
            )
        });
    sections.push(titled("Still deferred from earlier runs", deferred.collect()));
    joined(sections)
}

fn spot(spot: &Spot) -> String {
    let counts =
        format!("{:>4} blocking of {:<4} in {:11}", spot.blocking, spot.findings, counted(spot.commits, "commit"));
    format!("{counts}  {}", paint(CYAN, &spot.name))
}

fn joined(mut sections: Vec<Vec<String>>) -> String {
    sections.retain(|section| !section.is_empty());
    sections.iter().map(|section| section.join("\n") + "\n").collect::<Vec<_>>().join("\n")
}

/// Where the run and its branch stand, beyond the status.
fn standing(report: &RunState) -> Vec<String> {
    let reached = report.milestone().map(|it| {
        let place = it.link.or(report.published.as_ref().filter(|_| it.name == "pushed").map(|id| format!("{id:.7}")));
        format!("  {} {}", paint(BOLD, it.name), paint(CYAN, place.unwrap_or_default())).trim_end().into()
    });
    let activity = match report.activity {
        Activity::Stalled => {
            Some(paint(YELLOW, format!("  stalled: no sign of life for {}", duration(report.silent_ms))))
        }
        Activity::Watching => {
            Some(paint(DIM, "  The pull request is watched in the background. Merging it is up to you."))
        }
        _ => None,
    };
    reached.into_iter().chain(activity).collect()
}

pub fn task_row(task: &TaskRow) -> String {
    let attempts = (task.attempts > 0).then(|| counted(task.attempts, "attempt"));
    let figures = attempts.into_iter().chain(task.cost_usd.map(|cost| format!("${cost:.2}"))).collect::<Vec<_>>();
    format!("{:9}  {:>3}  {:40.40}  {}", task.stage, task.id, task.title, figures.join(", ")).trim_end().into()
}

fn tasks(report: &RunState) -> Vec<String> {
    let rows = report.tasks.iter().flat_map(|task| {
        let kept = task.branch.as_ref().zip(task.run.as_ref());
        let kept =
            kept.map(|(branch, run)| paint(DIM, format!("{:18}kept on {branch}; see `tidegate report {run}`", "")));
        [format!("  {}", paint(PLAIN, task_row(task)))].into_iter().chain(kept)
    });
    titled(&format!("Tasks of run {}", report.run), rows.collect())
}

pub fn status_style(status: Status) -> Style {
    match status {
        Status::Clean => GREEN,
        Status::Incomplete | Status::Parked | Status::Running => YELLOW,
        Status::NeedsAttention | Status::Error | Status::Aborted => RED,
    }
}

pub fn verdict(report: &RunState) -> String {
    let status = paint(status_style(report.status), report.status.name());
    format!("{status}  {}  {}", paint(BOLD, report.title()), paint(DIM, format!("({})", tallies(report).join(", "))))
}

pub fn plain_verdict(report: &RunState) -> String {
    anstream::adapter::strip_str(&verdict(report)).to_string()
}

/// The run in a few figures.
pub fn tallies(report: &RunState) -> Vec<String> {
    let count =
        |wanted: &dyn Fn(&RecordedFinding) -> bool| report.findings.iter().filter(|found| wanted(found)).count();
    let tallies = [
        (count(&RecordedFinding::blocks), "blocking"),
        (count(&|found| found.state == State::Open && !found.blocks()), "to consider"),
        (count(&|found| found.state == State::Fixed), "fixed"),
        (count(&|found| found.state == State::Deferred), "deferred"),
        (count(&|found| found.state == State::Waived), "waived"),
    ];
    let mut notes: Vec<String> =
        tallies.iter().filter(|it| it.0 > 0).map(|(count, label)| format!("{count} {label}")).collect();
    let steps_with = |status| report.steps.iter().filter(|step| step.outcome.status == status).count();
    if notes.is_empty() && report.status == Status::Clean {
        notes.push(match (report.changes.len(), steps_with(StepStatus::Passed)) {
            _ if !report.tasks.is_empty() => format!("{} done", counted(report.tasks.len(), "task")),
            (_, 0) => "nothing checked".into(),
            _ if report.audit.is_some() => "no gaps".into(),
            _ if report.works_on_a_branch() => format!("{} changed", counted(report.changes.len(), "file")),
            (0, passed) => format!("{} passed, {} skipped", counted(passed, "step"), steps_with(StepStatus::Skipped)),
            (files, _) => format!("{}, no gaps", counted(files, "file")),
        });
    }
    let unchecked = steps_with(StepStatus::Unchecked);
    if unchecked > 0 {
        notes.push(format!("{} unchecked", counted(unchecked, "step")));
    }
    notes.extend(report.tests().map(|tests| tests.counts()));
    let unread = report.changes.iter().filter(|file| file.not_analysed.is_some()).count();
    notes.extend((unread > 0).then(|| format!("{} not fully analysed", counted(unread, "file"))));
    notes.push(if report.audit.is_some() { counted(report.steps.len(), "commit") } else { duration(report.ms) });
    notes
}

pub fn finding(RecordedFinding { state, finding, .. }: &RecordedFinding, evidence_lines: usize) -> Vec<String> {
    let (style, label) = match (state, finding.priority) {
        (State::Open, Priority::Critical | Priority::High) => (RED, json::name(finding.priority)),
        (State::Open, Priority::Medium) => (YELLOW, json::name(finding.priority)),
        (State::Open, Priority::Low) => (DIM, json::name(finding.priority)),
        (State::Fixed, _) => (GREEN, json::name(state)),
        (State::Deferred | State::Waived, _) => (YELLOW, json::name(state)),
    };
    let place = finding.place();
    let mut lines = vec![format!("{} {}  {}", paint(style, label), paint(BOLD, &finding.kind), paint(CYAN, place))];
    lines.extend(indented("  ", PLAIN, &finding.message));
    for evidence in &finding.evidence {
        // The end of a long output says most.
        let cut = evidence.lines().count().saturating_sub(evidence_lines);
        lines.extend((cut > 0).then(|| paint(DIM, format!("    … {} left out", counted(cut, "earlier line")))));
        lines.extend(indented("    ", DIM, evidence).into_iter().skip(cut));
    }
    if *state == State::Open && !finding.advice.is_empty() {
        lines.push(format!("  → {}", paint(PLAIN, &finding.advice)));
    }
    lines
}

fn broken_step(step: &StepRow) -> Vec<String> {
    let title = format!(
        "{} step {}  {}",
        paint(RED, step.outcome.status.name()),
        paint(BOLD, &step.planned.id),
        paint(DIM, &step.planned.title)
    );
    [title].into_iter().chain(indented("  ", PLAIN, step.outcome.reason.as_deref().unwrap_or_default())).collect()
}

fn changes(report: &RunState, limit: usize) -> Vec<String> {
    let mut files: Vec<_> = report.changes.iter().collect();
    files.sort_by_key(|file| file.symbols.is_empty() && file.not_analysed.is_none());
    let width = files.iter().take(limit).map(|file| file.change_type.len()).max().unwrap_or(0);
    let rows = files.iter().take(limit).map(|file| {
        let unread = file.not_analysed.as_ref().map(|why| format!(" (not fully analysed: {why})")).unwrap_or_default();
        let kind = paint(PLAIN, format!("{:width$}", file.change_type));
        format!("  {kind}  {}  {}", paint(CYAN, &file.path), paint(DIM, format!("{}{unread}", file.reason)))
    });
    titled("Changed", rows.chain(more(files.len(), limit, "file")).collect())
}

fn steps(report: &RunState, detailed: bool) -> Vec<String> {
    let unfinished = matches!(report.status, Status::Running | Status::Aborted);
    if !detailed && !unfinished && !report.works_on_a_branch() {
        let mut reasons: Vec<(&str, Vec<&str>)> = Vec::new();
        for step in report
            .steps
            .iter()
            .filter(|step| step.outcome.status == StepStatus::Skipped && step.planned.part_of.is_none())
        {
            let reason = step.outcome.reason.as_deref().unwrap_or_default();
            match reasons.iter_mut().find(|it| it.0 == reason) {
                Some((_, ids)) => ids.push(&step.planned.id),
                None => reasons.push((reason, vec![&step.planned.id])),
            }
        }
        return titled(
            "Skipped",
            reasons.iter().map(|(reason, ids)| paint(DIM, format!("  {}: {reason}", ids.join(", ")))).collect(),
        );
    }
    let width = report
        .steps
        .iter()
        .filter(|it| it.planned.part_of.is_none())
        .map(|step| step.planned.id.len())
        .max()
        .unwrap_or(0);
    let row = |StepRow { planned, outcome, .. }: &StepRow| {
        let style = match outcome.status {
            StepStatus::Passed => GREEN,
            StepStatus::Failed | StepStatus::Error => RED,
            StepStatus::Unchecked | StepStatus::Parked | StepStatus::Running => YELLOW,
            StepStatus::Skipped | StepStatus::Pending => DIM,
        };
        let timed = (outcome.status == StepStatus::Passed)
            .then(|| if outcome.cached { "cached".into() } else { duration(outcome.ms) });
        let note = outcome.reason.as_deref().and_then(|it| it.lines().next()).map(String::from).or(timed);
        let (status, note) =
            (paint(style, format!("{:9}", outcome.status.name())), note.map(|it| paint(DIM, format!("({it})"))));
        let words = [paint(PLAIN, &planned.title)].into_iter().chain(note).filter(|it| !it.is_empty());
        format!("  {status}  {:width$}  {}", planned.id, words.collect::<Vec<_>>().join(" "))
    };
    let with_parts = |step: &StepRow| {
        let parts = report.parts_of(&step.planned.id).filter(|_| detailed).map(|part| format!("  {}", row(part)));
        [row(step)].into_iter().chain(parts).collect::<Vec<_>>()
    };
    titled(&format!("Steps of run {}", report.run), report.whole_steps().iter().flat_map(with_parts).collect())
}

fn delivered(report: &RunState) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some(delivered) = &report.delivered {
        let request = report.planned.as_ref().map(|planned| &planned.request);
        let is_committed = request.and_then(|it| it.task()).is_some_and(|task| task.options.commit);
        let place = match (&delivered.branch, &report.published) {
            (Some(branch), _) if request.is_some_and(|it| it.push().is_some()) => {
                format!("The gate's commits are on {branch}")
            }
            (Some(branch), _) if delivered.range.is_some() => format!("Not merged. The work is on {branch}"),
            (Some(branch), _) => format!("Delivered on {branch}"),
            (None, Some(commit)) if is_committed => format!("Committed as {commit:.7}"),
            (None, _) => "Written in your checkout".into(),
        };
        lines.push(paint(BOLD, place));
        lines.extend(delivered.files.iter().map(|path| format!("  {}", paint(CYAN, path))));
        lines.extend(delivered.note.iter().map(|note| paint(YELLOW, note)));
        lines.extend(
            delivered.worktree.iter().map(|worktree| format!("Review it in {}", paint(CYAN, worktree.display()))),
        );
        lines.extend(
            delivered.branch.as_ref().map(|_| format!("Bring it onto your branch:  tidegate apply {}", report.run)),
        );
        lines.extend(
            (!delivered.publish.is_empty())
                .then(|| format!("Or open a pull request:     {}", paint(PLAIN, delivered.publish.join(" && ")))),
        );
    }
    if !report.agent_usage.is_empty() {
        let cost = report.cost_usd();
        let tokens = report
            .agent_usage
            .iter()
            .flat_map(|call| [call.usage.input_tokens, call.usage.output_tokens])
            .flatten()
            .reduce(|a, b| a + b);
        let figures = [
            Some(counted(report.agent_usage.len(), "call")),
            tokens.map(|it| format!("{it} tokens")),
            cost.map(|it| format!("${it:.2}")),
        ];
        lines.push(paint(DIM, format!("Agent: {}", figures.into_iter().flatten().collect::<Vec<_>>().join(", "))));
    }
    lines.extend(report.artifacts.iter().map(|folder| paint(DIM, format!("Artifacts: {}", folder.display()))));
    if report.status == Status::Parked {
        lines.push(format!("Answer it:  tidegate respond {} approve|fix|skip", report.run));
    }
    let can_be_tried_again = matches!(report.status, Status::Error | Status::Incomplete) && report.works_on_a_branch();
    if report.status == Status::Aborted || can_be_tried_again {
        lines.push(format!("Go on with it:  tidegate resume {}", report.run));
    }
    lines
}

fn titled(title: &str, rows: Vec<String>) -> Vec<String> {
    if rows.is_empty() { rows } else { [paint(BOLD, title)].into_iter().chain(rows).collect() }
}

fn more(total: usize, limit: usize, noun: &str) -> Option<String> {
    (total > limit).then(|| {
        paint(DIM, format!("  … and {}; --verbose shows all", counted(total - limit, &format!("more {noun}"))))
    })
}

fn indented(indent: &str, style: Style, text: &str) -> Vec<String> {
    text.lines().map(|line| format!("{indent}{}", paint(style, line))).collect()
}
