//! Which of today's cases each older one has become. It may have moved to another file, or have a new name.

use tidegate_analysis::change::Change;
use tidegate_text::words;

use crate::cases::Case;

/// An older case, and what it has become.
pub struct Succession {
    pub old: Case,
    /// None if it was deleted.
    pub new: Option<Case>,
    /// It asserts all that it did, but for symbols that the change renamed.
    pub asserts_the_same: bool,
}

impl Succession {
    /// The assertions that left and came.
    pub fn shown_edit(&self) -> String {
        let Some(new) = &self.new else { return String::new() };
        let removed = self.old.assertions.iter().filter(|code| !new.assertions.contains(code));
        let added = new.assertions.iter().filter(|code| !self.old.assertions.contains(code));
        let mut lines: Vec<String> = removed.map(|code| format!("- {code}")).collect();
        lines.extend(added.map(|code| format!("+ {code}")));
        lines.join("\n")
    }

    pub fn only_follows_a_rename(&self) -> bool {
        self.asserts_the_same && self.new.as_ref().is_some_and(|new| new.assertions != self.old.assertions)
    }
}

pub fn follow(before: Vec<Case>, mut after: Vec<Case>) -> Vec<Succession> {
    let renames = Renames::of_change();
    let old_names: Vec<String> = before.iter().map(|case| case.name.clone()).collect();
    let mut successions = Vec::new();
    for old in before {
        let Some(at) = find_successor(&old, &after, &old_names, &renames) else {
            successions.push(Succession { old, new: None, asserts_the_same: false });
            continue;
        };
        let new = after.remove(at);
        let new_assertions = renames.assertions_of(&new);
        let asserts_the_same = renames.assertions_of(&old).iter().all(|code| new_assertions.contains(code));
        successions.push(Succession { old, new: Some(new), asserts_the_same });
    }
    successions
}

fn find_successor(old: &Case, candidates: &[Case], old_names: &[String], renames: &Renames) -> Option<usize> {
    let name = renames.normalized(&old.name);
    let assertions = renames.assertions_of(old);
    let has_same_name = |new: &Case| renames.normalized(&new.name) == name;
    let has_same_code = |new: &Case| renames.assertions_of(new) == assertions;

    let stayed = |new: &Case| has_same_name(new) && new.path == old.path;
    let moved = |new: &Case| has_same_name(new) && has_same_code(new);
    let was_renamed = |new: &Case| !old_names.contains(&new.name) && has_same_code(new);
    let surest_first: [&dyn Fn(&Case) -> bool; 4] = [&stayed, &moved, &was_renamed, &has_same_name];
    surest_first.into_iter().find_map(|fits| candidates.iter().position(fits))
}

struct Rename {
    old: String,
    new: String,
}

/// The symbols that the change renamed.
struct Renames(Vec<Rename>);

impl Renames {
    /// Empty unless a classifier came first.
    fn of_change() -> Self {
        let files = Change::load().map(|change| change.files).unwrap_or_default();
        let mut renames = Vec::new();
        for symbol in files.into_iter().flat_map(|file| file.class.symbols) {
            if let Some(old) = symbol.old_name {
                renames.push(Rename { old, new: symbol.name });
            }
        }
        Self(renames)
    }

    /// Code without its spaces, and with the names that symbols have now.
    fn normalized(&self, code: &str) -> String {
        let mut normal = String::new();
        for piece in code.split_inclusive(|character| !words::is_word_char(character)) {
            let word = piece.trim_end_matches(|character| !words::is_word_char(character));
            normal += self.0.iter().find(|rename| rename.old == word).map_or(word, |rename| &rename.new);
            normal += piece[word.len()..].trim_matches([' ', ';']);
        }
        normal.replace(",)", ")")
    }

    fn assertions_of(&self, case: &Case) -> Vec<String> {
        case.assertions.iter().map(|code| self.normalized(code)).collect()
    }
}
