//! Findings that the user has silenced, in the configuration or by a comment at the spot.

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::git::snapshot::Snapshot;
use crate::globs::Globs;
use crate::wit::report::Finding;

const MARK: &str = "tidegate-ignore";
/// How far above a finding's line, or its symbol's first line, a comment may stand.
const MAX_LINES_ABOVE: usize = 12;

#[derive(Clone, Deserialize, Serialize, JsonSchema)]
#[serde(try_from = "Written")]
#[schemars(with = "Written")]
pub struct Waiver {
    kind: String,
    /// A glob.
    path: String,
    reason: String,
    #[serde(skip)]
    compiled: Globs,
}

/// Silences the findings of one kind, under a file, a folder or a glob.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Written {
    kind: String,
    path: Option<String>,
    reason: String,
}

impl TryFrom<Written> for Waiver {
    type Error = anyhow::Error;

    fn try_from(Written { kind, path, reason }: Written) -> Result<Self> {
        anyhow::ensure!(!reason.trim().is_empty(), "a waiver needs a reason, which the report shows");
        let path = path.unwrap_or_else(|| "**".into());
        let compiled = Globs::new([path.clone(), format!("{}/**", path.trim_end_matches('/'))])?;
        Ok(Self { kind, path, reason, compiled })
    }
}

/// Why a finding is waived, if it is. `files` holds the comments; with `at_start`, only those count that it has too.
pub fn reason(
    waivers: &[Waiver],
    files: &Snapshot,
    at_start: Option<&Snapshot>,
    finding: &Finding,
) -> Result<Option<String>> {
    if let Some(waiver) =
        waivers.iter().find(|it| it.kind.eq_ignore_ascii_case(&finding.kind) && it.compiled.matches(&finding.path))
    {
        return Ok(Some(format!("Waived in {}: {}", crate::rules::CONFIG_FILE, waiver.reason)));
    }
    let Some(line) = finding.line.filter(|_| !finding.path.is_empty()) else { return Ok(None) };
    let Some(text) = files.text(&finding.path)?.ok().filter(|text| text.contains(MARK)) else { return Ok(None) };
    let old_text = at_start.map(|files| files.text(&finding.path)).transpose()?.map(Result::unwrap_or_default);
    let is_old = |line: &str| {
        old_text.as_ref().is_none_or(|old| old.matches(line.trim()).count() >= text.matches(line.trim()).count())
    };
    let outline = crate::syntax::outline(files, &finding.path, &[crate::wit::syntax::Part::Symbols])?.ok();
    let around =
        outline.iter().flat_map(|it| &it.symbols).filter(|symbol| (symbol.line..=symbol.end_line).contains(&line));
    let lines: Vec<&str> = text.lines().collect();
    let is_lead_in = |at: &usize| lines[*at].trim_start().starts_with(['/', '*', '#', '@', '<', '-', '{']);
    for spot in
        [line].into_iter().chain(around.map(|symbol| symbol.line)).map(|line| (line as usize).clamp(1, lines.len()) - 1)
    {
        let above = (0..spot).rev().take(MAX_LINES_ABOVE).take_while(is_lead_in);
        if let Some((at, reason)) = [spot]
            .into_iter()
            .chain(above)
            .filter(|at| is_old(lines[*at]))
            .find_map(|at| Some((at, comment_reason(lines[at], &finding.kind)?)))
        {
            return Ok(Some(format!("Waived by the comment at {}:{}: {reason}", finding.path, at + 1)));
        }
    }
    Ok(None)
}

/// Reads `tidegate-ignore KIND, KIND: reason`.
fn comment_reason<'a>(line: &'a str, kind: &str) -> Option<&'a str> {
    let (kinds, reason) = line.split_once(MARK)?.1.split_once(':')?;
    let reason = reason.trim().trim_end_matches("-->").trim_end_matches("*/}").trim_end_matches("*/").trim();
    (!reason.is_empty() && kinds.split([',', ' ']).any(|it| it.eq_ignore_ascii_case(kind))).then_some(reason)
}
