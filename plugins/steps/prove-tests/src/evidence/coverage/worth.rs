//! Which changed lines a reviewer would want a test for. A gap in any other is only a hint.

use tidegate_analysis::change::is_callable;
use tidegate_analysis::wrappers::wrapped_by;
use tidegate_sdk::report::{ChangedSymbol, SymbolChange};
use tidegate_text::words;

use super::Coverage;
use crate::evidence::exempt::opens_a_branch;
use crate::evidence::wording::{self, Quoted};

const WAYS_OUT: &[&str] = &["return", "continue", "break", "pass", "None", "null", "nil", "undefined"];
const EMPTY_VALUES: &[&str] = &["\"\"", "''", "[]", "{}"];
const WORD_OPERATORS: &[&str] = &["and", "or", "not", "in", "is", "if", "for", "while"];
const OPERATOR_SIGNS: [char; 11] = ['+', '-', '*', '/', '%', '<', '>', '!', '&', '|', '?'];
const BOOLEANS: &[&str] = &["true", "false", "True", "False"];
const RAISING_WORDS: &[&str] = &["raise", "throw", "panic", "unreachable"];
const CATCHING_WORDS: &[&str] = &["except", "catch", "rescue"];
const CACHE_WORDS: &[&str] = &["cache", "cached", "memo", "memoized"];
/// A cache is mostly used, and a deprecated path mostly taken, within so many lines of where it is named.
const NEAR_LINES: u32 = 6;
const MAX_FEW_STATEMENTS: usize = 2;

impl Coverage<'_> {
    /// Whether a line is in an older function that no test enters. Unless the commit fixes it, the project has long done
    /// without a test there.
    fn is_in_code_never_tested(&self, line: u32) -> bool {
        let (Some(probed), Some(symbol)) = (self.probed, self.file.code_symbol_at(line)) else { return false };
        let start = words::lines(&self.text, 1, symbol.line - 1).len();
        let end = words::lines(&self.text, 1, symbol.end_line).len();
        let mut own = probed.sites.iter().filter(|site| (start..end).contains(&site.bytes.start));
        symbol.change != SymbolChange::Added
            && !self.file.is_stated_fix()
            && own.all(|site| site.hits(&self.baseline.results).next().is_none())
    }

    /// Whether a line does more than leave a loop or a function empty-handed, as a guard's does.
    pub fn does_something(&self, line: u32) -> bool {
        let whole = words::quote_line(&self.text, line);
        // The line that opens a handler counts as a part of its `try`, and the handler's statements by themselves.
        if starts_with(&whole, CATCHING_WORDS) && whole.ends_with('{') {
            return false;
        }
        let mut code = self.unrun_code(line);
        for empty in EMPTY_VALUES {
            code = code.replace(empty, "");
        }
        let has_other_code = code.contains(['(', '[', '"', '\'', '`']);
        has_other_code || !words::words(&code).all(|word| WAYS_OUT.contains(&word))
    }

    /// Whether a line only raises an error or is the first to handle one. Unless a fix has brought it, that is mostly
    /// for what should never happen.
    fn is_defensive(&self, line: u32) -> bool {
        let above = words::quote_line(&self.text, line.saturating_sub(1));
        let code = self.unrun_code(line);
        let is_about_an_error = starts_with(&code, RAISING_WORDS) || starts_with(&above, CATCHING_WORDS);
        is_about_an_error && (!self.file.is_stated_fix() || self.older.has_words_of(&code))
    }

    /// Whether a line's statement computes nothing, and has an older one's message. In a fix the text may be what was
    /// wrong, unless it is an error's.
    fn is_only_reworded(&self, line: u32) -> bool {
        let code = Quoted::of(&self.unrun_code(line)).code;
        let is_an_error = starts_with(&code, RAISING_WORDS);
        let lines = self.unrun_site(line).map_or(vec![line], |site| site.lines.clone());
        (is_an_error || (has_only_names(&code) && !self.file.is_stated_fix()))
            && wording::keeps_older_text(&self.file.diff.hunks, &self.older.text, &self.text, &lines)
    }

    /// Whether unrun lines are a function's only statement, in a fix. Had that been the fix, no test would have failed
    /// with it taken back, and that has a finding of its own.
    fn is_a_short_function_beside_a_fix(&self, lines: &[u32]) -> bool {
        let (Some(site), Some(symbol)) = (self.unrun_site(lines[0]), self.file.code_symbol_at(lines[0])) else {
            return false;
        };
        let body = words::lines(&self.text, symbol.line + 1, symbol.end_line);
        let is_whole_body = body.replacen(&site.text, "", 1).trim_matches([' ', '\t', '\r', '\n', ';', '}']).is_empty();
        self.file.is_stated_fix() && is_callable(symbol) && is_whole_body
    }

    /// Whether unrun lines are all of one statement or its copies, which only calls, assigns or returns what has a
    /// name. There is little in that to get wrong.
    fn only_hands_on(&self, lines: &[u32]) -> bool {
        self.count_statements(lines) == 1 && has_only_names(&self.unrun_code(lines[0]))
    }

    /// Whether unrun lines are arms of a `switch` that each return what has a name. A test would only repeat them.
    fn are_rows_of_a_table(&self, lines: &[u32]) -> bool {
        lines.iter().all(|line| {
            let code = self.unrun_code(*line);
            let opener = self.exempt.branch_around(*line).map(|opener| words::quote_line(&self.text, opener));
            let is_an_arm = opener.is_some_and(|opener| starts_with(&opener, &["case", "default"]));
            is_an_arm && starts_with(&code, &["return"]) && has_only_names(&code) && !code.contains('(')
        })
    }

    fn count_statements(&self, lines: &[u32]) -> usize {
        words::distinct(lines.iter().map(|line| self.unrun_code(*line))).len()
    }

    /// Whether unrun lines are a statement or two in branches that were there before. The project has long done without
    /// a test there, and the change has only kept them in step. In a fix, one that computes may be just what was wrong.
    fn are_few_in_older_branches(&self, lines: &[u32]) -> bool {
        let computes = |line: &u32| {
            let code = Quoted::of(&self.unrun_code(*line)).code;
            code.contains(OPERATOR_SIGNS) || words::words(&code).any(is_an_operator_or_a_number)
        };
        if self.file.is_stated_fix() && lines.iter().any(computes) {
            return false;
        }
        self.count_statements(lines) <= MAX_FEW_STATEMENTS && lines.iter().all(|line| self.is_in_an_older_branch(*line))
    }

    fn is_in_an_older_branch(&self, line: u32) -> bool {
        if self.file.code_symbol_at(line).is_none_or(|symbol| symbol.change == SymbolChange::Added) {
            return false;
        }
        let Some(site) = self.unrun_site(line) else { return false };
        let before = &self.text[..site.bytes.start];
        let on_its_line = before.rsplit('\n').next().unwrap_or_default();
        if opens_a_branch(on_its_line) {
            return self.older.has(on_its_line);
        }
        let first_line = before.matches('\n').count() as u32 + 1;
        self.exempt.branch_around(first_line).is_some_and(|opener| !self.file.diff.adds_line(opener))
    }

    /// Whether unrun lines are all that changed in a method, and only pass on what another holds or does. A loop that
    /// yields each item as it is counts as that too, and so does a function that only wraps another.
    pub fn only_forwards(&self, lines: &[u32]) -> bool {
        let Some(symbol) = self.file.code_symbol_at(lines[0]) else { return false };
        if wrapped_by(self.file, &self.text, symbol).is_some() {
            return true;
        }
        let begins = |line: u32, word: &str| starts_with(&words::quote_line(&self.text, line), &[word]);
        let statement = match lines {
            [first, second] if begins(*first, "for") && begins(*second, "yield") => &lines[1..],
            _ => lines,
        };
        symbol.kind == "method" && !self.has_run_some_of(symbol) && self.only_hands_on(statement)
    }

    /// Its first line declares it, which runs whether or not it is called.
    fn has_run_some_of(&self, symbol: &ChangedSymbol) -> bool {
        (symbol.line + 1..=symbol.end_line).any(|line| self.has_run(line))
    }

    /// The changed functions of which no test ran any changed line, and whose own finding is more than a hint.
    pub fn unrun_functions(&self) -> impl Iterator<Item = &ChangedSymbol> {
        self.file.present_symbols().filter(|symbol| {
            let mut new_logic = self.untested.clone();
            new_logic.retain(|line| (symbol.line..=symbol.end_line).contains(line) && self.is_new_logic(*line));
            is_callable(symbol) && !new_logic.is_empty() && !self.is_slight(&new_logic) && !self.has_run_some_of(symbol)
        })
    }

    /// Whether some unrun lines of one symbol are too little, or too long untested, to ask a test for.
    pub fn is_slight(&self, lines: &[u32]) -> bool {
        self.only_hands_on(lines)
            || self.are_rows_of_a_table(lines)
            || self.is_in_code_never_tested(lines[0])
            || self.are_few_in_older_branches(lines)
            || self.is_a_short_function_beside_a_fix(lines)
    }

    /// Whether a reviewer would want a test for a line that none ran.
    pub fn is_new_logic(&self, line: u32) -> bool {
        self.does_something(line)
            && !self.is_defensive(line)
            && !self.is_only_reworded(line)
            && !self.is_routine(line)
            && !self.older.has_with_another_name(&words::lines(&self.text, line, line))
    }

    /// Whether a line holds no decision that the change itself made, or none that is meant to last. A gap there is a
    /// hint, whether no test runs the line or none checks it.
    pub fn is_routine(&self, line: u32) -> bool {
        let code = words::lines(&self.text, line, line);
        if self.moved.has_line(&self.text, line) || self.older.has_copy_of(&code) || self.is_touched_for_types(line) {
            return true;
        }
        // In a fix, any of these may be just what was wrong.
        if self.file.is_stated_fix() {
            return false;
        }
        self.older.has_with_other_names(&code) || self.serves_a_cache(line) || self.is_deprecated(line)
    }

    /// Whether a line is in an older symbol, and the commit says that it is about types.
    fn is_touched_for_types(&self, line: u32) -> bool {
        let is_older = self.file.code_symbol_at(line).is_some_and(|symbol| symbol.change != SymbolChange::Added);
        is_older && self.file.all_messages(|message| message.starts_with_types())
    }

    /// Whether a line stands close by a warning or a mark that its code is on its way out.
    fn is_deprecated(&self, line: u32) -> bool {
        let Some(symbol) = self.file.code_symbol_at(line) else { return false };
        // A decorator or a comment may be on the line above the symbol.
        let first = line.saturating_sub(NEAR_LINES).max(symbol.line.saturating_sub(1)).max(1);
        let last = (line + NEAR_LINES).min(symbol.end_line);
        words::lines(&self.text, first, last).lines().any(deprecates)
    }

    /// Whether a line keeps a cache, or uses what the change has just read from one. Being wrong there mostly costs
    /// only time, which tests do not see.
    fn serves_a_cache(&self, line: u32) -> bool {
        let start_of_symbol = self.file.code_symbol_at(line).map_or(1, |symbol| symbol.line);
        let first = line.saturating_sub(NEAR_LINES).max(start_of_symbol);
        let names_one =
            |near: u32| self.file.diff.adds_line(near) && names_a_cache(&words::lines(&self.text, near, near));
        (first..=line).any(names_one)
    }
}

pub fn starts_with(code: &str, list: &[&str]) -> bool {
    words::words(code).next().is_some_and(|word| list.contains(&word))
}

/// Whether a statement has no operator and no value that is written out, and raises no error.
fn has_only_names(code: &str) -> bool {
    let is_plain = |character: char| words::is_word_char(character) || " \t\r\n.,;()[]=".contains(character);
    let is_a_name =
        |word: &str| !is_an_operator_or_a_number(word) && !BOOLEANS.contains(&word) && !RAISING_WORDS.contains(&word);
    code.chars().all(is_plain) && !code.contains("==") && words::words(code).all(is_a_name)
}

fn is_an_operator_or_a_number(word: &str) -> bool {
    word.starts_with(char::is_numeric) || WORD_OPERATORS.contains(&word)
}

pub fn names_a_cache(code: &str) -> bool {
    words::parts(code).iter().any(|part| CACHE_WORDS.contains(&part.as_str()))
}

/// Code that only reads a field called `deprecated` is a feature like any other.
fn deprecates(line: &str) -> bool {
    let line = line.trim_start().to_lowercase();
    ["@deprecated", "#[deprecated", "// deprecated:", "deprecate(", "deprecationwarning", " is deprecated"]
        .iter()
        .any(|sign| line.contains(sign))
}
