//! What every prompt that asks for tests or docs carries, and what its reply may say.

use tidegate_sdk::agent::Reply;
use tidegate_sdk::repo::{self, Tree};
use tidegate_sdk::report::{Finding, Priority};
use tidegate_text::{paths, words};

use crate::kinds::COMMIT_DOUBTED;
use crate::roles;

const INSTRUCTIONS: &str = "AGENTS.md";
const MAX_INSTRUCTION_CHARS: usize = 12_000;
const MAX_REPLY_CHARS: usize = 1500;
const DOUBT: &str = "looks wrong";

/// The project's own instructions for agents: those at its root, and those in the changed files' folders.
pub fn project_instructions() -> String {
    let changed = repo::changed_files();
    let mut folders = words::distinct(changed.iter().flat_map(|file| paths::ancestors(&file.path)));
    folders.sort_unstable();
    let texts: Vec<String> =
        folders.iter().filter_map(|folder| repo::text(Tree::Head, &paths::join(folder, INSTRUCTIONS))).collect();
    format!("{:.MAX_INSTRUCTION_CHARS$}", texts.join("\n"))
}

/// What a prompt for these gaps in the docs may edit: any page, and each source file that needs a doc comment.
pub fn docs_scope<'a>(gaps: impl Iterator<Item = &'a Finding>) -> Vec<String> {
    let suggested = gaps.filter_map(|gap| gap.suggested_path.as_deref());
    let mut scope = roles::prose_globs();
    scope.extend(suggested.map(paths::as_glob));
    scope
}

/// The finding for a reply which says that the commit is at fault. `gap` is what the agent was asked about.
pub fn doubt_in(reply: &Reply, gap: &Finding) -> Option<Finding> {
    let says_so = |line: &&str| {
        let line = line.trim_start_matches(['*', '#', ' ']).to_lowercase();
        // A line that only quotes the prompt has the placeholder.
        !line.contains("<why>")
            && (line.starts_with(&format!("the commit {DOUBT}")) || (reply.edited.is_empty() && line.contains(DOUBT)))
    };
    let said: Vec<&str> = reply.text.lines().skip_while(|line| !says_so(line)).collect();
    if said.is_empty() {
        return None;
    }
    let message = "The agent that was asked for a test says that the commit looks wrong.";
    let finding = Finding::new(COMMIT_DOUBTED, Priority::High, &gap.path, message)
        .evidence([format!("{:.MAX_REPLY_CHARS$}", said.join("\n"))])
        .advice("Decide whether it is right. Nothing has checked what it says.")
        .for_a_person();
    Some(Finding { line: gap.line, symbol: gap.symbol.clone(), ..finding })
}
