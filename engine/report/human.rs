//! The report for a person: the verdict, then what to do about it.

use anstyle::Style;

use super::terminal::{BOLD, CYAN, DIM, GREEN, PLAIN, RED, YELLOW, counted, duration, paint};
use super::{Report, Status, StepRow, json};
use crate::run::outcome::{self, StepStatus};
use crate::wit::report::{Priority, RecordedFinding, State};

const MAX_FINDINGS: usize = 30;
const MAX_CHANGES: usize = 12;
const MAX_EVIDENCE_LINES: usize = 25;

pub fn render(report: &Report, detailed: bool) -> String {
    let limit = |short: usize| if detailed { usize::MAX } else { short };
    let (open, closed): (Vec<_>, Vec<_>) = report.findings.iter().partition(|found| found.state == State::Open);
    let mut sections = vec![vec![verdict(report)]];
    sections[0].extend(report.reason.iter().flat_map(|reason| indented("  ", PLAIN, reason)));
    let broken =
        report.steps.iter().filter(|step| matches!(step.outcome.status, StepStatus::Error | StepStatus::Failed));
    sections.extend(broken.filter(|step| step.outcome.gathered.findings.is_empty()).map(broken_step));
    let shown = open.iter().chain(&closed).take(limit(MAX_FINDINGS));
    sections.extend(shown.map(|found| finding(found, limit(MAX_EVIDENCE_LINES))));
    sections.push(more(report.findings.len(), limit(MAX_FINDINGS), "finding").into_iter().collect());

    if detailed || !report.findings.is_empty() || report.status != Status::Clean || report.handover.is_some() {
        sections.push(changes(report, limit(MAX_CHANGES)));
        sections.push(steps(report, detailed));
        sections.push(handover(report));
    }
    let deferred = report.deferred_earlier.iter().map(|(run, RecordedFinding { finding, .. })| {
        format!(
            "  {} {}  {} {}",
            paint(YELLOW, &finding.kind),
            paint(CYAN, &finding.path),
            paint(PLAIN, &finding.message),
            paint(DIM, format!("(run {run})"))
        )
    });
    sections.push(titled("Still deferred from earlier runs", deferred.collect()));
    sections.retain(|section| !section.is_empty());
    sections.iter().map(|section| section.join("\n") + "\n").collect::<Vec<_>>().join("\n")
}

pub fn status_style(status: Status) -> Style {
    match status {
        Status::Clean => GREEN,
        Status::Running => YELLOW,
        Status::NeedsAttention | Status::Error | Status::Aborted => RED,
    }
}

pub fn verdict(report: &Report) -> String {
    let count =
        |wanted: &dyn Fn(&RecordedFinding) -> bool| report.findings.iter().filter(|found| wanted(found)).count();
    let tallies = [
        (count(&outcome::blocks), "blocking"),
        (count(&|found| found.state == State::Open && !outcome::blocks(found)), "to consider"),
        (count(&|found| found.state == State::Fixed), "fixed"),
        (count(&|found| found.state == State::Deferred), "deferred"),
        (count(&|found| found.state == State::Waived), "waived"),
    ];
    let mut notes: Vec<String> =
        tallies.iter().filter(|it| it.0 > 0).map(|(count, label)| format!("{count} {label}")).collect();
    let steps_with = |status| report.steps.iter().filter(|step| step.outcome.status == status).count();
    if notes.is_empty() && report.status == Status::Clean {
        notes.push(match (report.changes.len(), steps_with(StepStatus::Passed)) {
            (_, 0) => "nothing checked".into(),
            (0, passed) => format!("{} passed, {} skipped", counted(passed, "step"), steps_with(StepStatus::Skipped)),
            (files, _) => format!("{}, no gaps", counted(files, "file")),
        });
    }
    let unread = report.changes.iter().filter(|file| file.not_analysed.is_some()).count();
    notes.extend((unread > 0).then(|| format!("{} not fully analysed", counted(unread, "file"))));
    notes.push(duration(report.ms));
    let status = paint(status_style(report.status), report.status.name());
    format!("{status}  {}  {}", paint(BOLD, report.title()), paint(DIM, format!("({})", notes.join(", "))))
}

pub fn finding(RecordedFinding { state, finding, .. }: &RecordedFinding, evidence_lines: usize) -> Vec<String> {
    let (style, label) = match (state, finding.priority) {
        (State::Open, Priority::Critical | Priority::High) => (RED, json::name(finding.priority)),
        (State::Open, Priority::Medium) => (YELLOW, json::name(finding.priority)),
        (State::Open, Priority::Low) => (DIM, json::name(finding.priority)),
        (State::Fixed, _) => (GREEN, json::name(state)),
        (State::Deferred | State::Waived, _) => (YELLOW, json::name(state)),
    };
    let place = super::place(finding);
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

fn changes(report: &Report, limit: usize) -> Vec<String> {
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

fn steps(report: &Report, detailed: bool) -> Vec<String> {
    let unfinished = matches!(report.status, Status::Running | Status::Aborted);
    if !detailed && !unfinished {
        let mut reasons: Vec<(&str, Vec<&str>)> = Vec::new();
        for step in report.steps.iter().filter(|step| step.outcome.status == StepStatus::Skipped) {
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
    let width = report.steps.iter().map(|step| step.planned.id.len()).max().unwrap_or(0);
    let row = |StepRow { planned, outcome, .. }: &StepRow| {
        let style = match outcome.status {
            StepStatus::Passed => GREEN,
            StepStatus::Failed | StepStatus::Error => RED,
            StepStatus::Running => YELLOW,
            StepStatus::Skipped | StepStatus::Pending => DIM,
        };
        let timed = (outcome.status == StepStatus::Passed)
            .then(|| if outcome.cached { "cached".into() } else { duration(outcome.ms) });
        let note = outcome.reason.as_deref().and_then(|it| it.lines().next()).map(String::from).or(timed);
        let (status, note) =
            (paint(style, format!("{:7}", outcome.status.name())), note.map(|it| paint(DIM, format!("({it})"))));
        let words = [paint(PLAIN, &planned.title)].into_iter().chain(note).filter(|it| !it.is_empty());
        format!("  {status}  {:width$}  {}", planned.id, words.collect::<Vec<_>>().join(" "))
    };
    titled(&format!("Steps of run {}", report.run), report.steps.iter().map(row).collect())
}

fn handover(report: &Report) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some(handover) = &report.handover {
        let place = handover
            .branch
            .as_ref()
            .map_or("Written in your checkout".into(), |branch| format!("Delivered on {branch}"));
        lines.push(paint(BOLD, place));
        lines.extend(handover.files.iter().map(|path| format!("  {}", paint(CYAN, path))));
        lines.extend(handover.note.iter().map(|note| paint(YELLOW, note)));
        if let Some(worktree) = &handover.worktree {
            lines.push(format!("Review it in {}", paint(CYAN, worktree.display())));
            lines.push(format!("Bring it onto your branch:  tidegate apply {}", report.run));
        }
        lines.extend(
            (!handover.publish.is_empty())
                .then(|| format!("Or open a pull request:     {}", paint(PLAIN, handover.publish.join(" && ")))),
        );
    }
    if !report.agent_usage.is_empty() {
        let cost = report.agent_usage.iter().filter_map(|call| call.usage.cost_usd).reduce(|a, b| a + b);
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
    if report.status == Status::Aborted {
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
