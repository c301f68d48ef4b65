//! Which changed lines of a file the tests ran, and which tests those were.

use std::collections::BTreeMap;

use tidegate_analysis::change::{File, is_callable};
use tidegate_analysis::roles;
use tidegate_runners::Hit;
use tidegate_runners::baseline::Baseline;
use tidegate_runners::probes::{ProbedFile, Probes, Site};
use tidegate_sdk::repo::{self, Tree};
use tidegate_sdk::report::{ChangedSymbol, SymbolChange};
use tidegate_text::{paths, words};

use super::exempt::Exempt;
use super::machine_flags;
use super::moved::Moved;
use super::older_code::OlderCode;
use super::wording::{self, Quoted};

const WAYS_OUT: &[&str] = &["return", "continue", "break", "pass", "None", "null", "nil", "undefined"];

const EMPTY_VALUES: &[&str] = &["\"\"", "''", "[]", "{}"];
const WORD_OPERATORS: &[&str] = &["and", "or", "not", "in", "is", "if", "for", "while"];
const BOOLEANS: &[&str] = &["true", "false", "True", "False"];
const RAISING_WORDS: &[&str] = &["raise", "throw", "panic", "unreachable"];
const CATCHING_WORDS: &[&str] = &["except", "catch", "rescue"];
const CACHE_WORDS: &[&str] = &["cache", "cached", "memo", "memoized"];
/// What is read from a cache is mostly used within so many lines.
const CACHE_REACH_LINES: u32 = 6;

pub struct Coverage<'a> {
    pub file: &'a File,
    pub text: String,
    pub exempt: Exempt,
    pub older: OlderCode,
    moved: &'a Moved,
    /// For each changed line that is worth a test and was measured, whether one ran it.
    pub lines: BTreeMap<u32, bool>,
    /// Those that none ran, less the ones that the change did not itself write.
    pub untested: Vec<u32>,
    /// The changed lines that no test was seen to run, though one that could not be measured may.
    pub doubtful: Vec<u32>,
    /// None where the lines are known from LCOV.
    probed: Option<&'a ProbedFile>,
    baseline: &'a Baseline,
}

impl<'a> Coverage<'a> {
    /// None if nothing is known of the file.
    pub fn of(file: &'a File, probes: &'a Probes, baseline: &'a Baseline, moved: &'a Moved) -> Option<Self> {
        let text = repo::text(Tree::Head, file.path())?;
        let exempt = Exempt::new(file.path(), &text, machine_flags::known_to(file.path()));
        let results = &baseline.results;
        let probed = probes.of(file.path()).filter(|probed| probed.was_loaded(results));
        let mut lines = BTreeMap::new();
        if let Some(probed) = probed {
            for site in probed.sites.iter().filter(|site| !exempt.statement(&site.text)) {
                let has_run = site.hits(results).next().is_some();
                for &line in &site.lines {
                    *lines.entry(line).or_insert(true) &= has_run;
                }
            }
        } else {
            for (&line, &count) in results.line_counts.get(file.path())? {
                if file.diff.adds_line(line) && !exempt.statement(&words::quote_line(&text, line)) {
                    lines.insert(line, count > 0);
                }
            }
        }
        // A test that failed may have stopped before it came to a line.
        let is_complete = !baseline.has_partial_hits && !results.has_trouble();
        lines.retain(|line, has_run| !exempt.line(*line) && (*has_run || !exempt.depends_on_machine(*line)));
        let doubtful = lines.extract_if(.., |_, has_run| !*has_run && !is_complete).map(|(line, _)| line).collect();
        let older = OlderCode::of(file);
        let mut untested: Vec<u32> = lines.keys().copied().collect();
        untested.retain(|line| !lines[line] && !older.has_line(&words::lines(&text, *line, *line)));
        untested.retain(|line| !moved.has_line(&text, *line));
        Some(Self { file, text, exempt, older, moved, lines, untested, doubtful, probed, baseline })
    }

    /// Whether a line only came from elsewhere.
    pub fn was_moved(&self, line: u32) -> bool {
        self.moved.has_line(&self.text, line)
    }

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

    /// Whether unrun lines are all of one statement, which only calls, assigns or returns what has a name. There is
    /// little in that to get wrong.
    fn only_hands_on(&self, lines: &[u32]) -> bool {
        let start_of = |line: &u32| self.unrun_site(*line).map_or(*line as usize, |site| site.bytes.start);
        words::distinct(lines.iter().map(start_of)).len() == 1 && has_only_names(&self.unrun_code(lines[0]))
    }

    /// Whether unrun lines are all that changed in a method, and only pass on what another holds or does. A loop that
    /// yields each item as it is counts as that too.
    pub fn is_a_forwarding_method(&self, lines: &[u32]) -> bool {
        let Some(symbol) = self.file.code_symbol_at(lines[0]) else { return false };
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
            || self.is_in_code_never_tested(lines[0])
            || self.is_a_short_function_beside_a_fix(lines)
    }

    /// Whether a reviewer would want a test for a line that none ran.
    pub fn is_new_logic(&self, line: u32) -> bool {
        self.does_something(line)
            && !self.is_defensive(line)
            && !self.is_only_reworded(line)
            && !self.serves_a_cache(line)
            && !self.older.has_copy_of(&words::lines(&self.text, line, line))
            && !self.older.has_with_another_name(&words::lines(&self.text, line, line))
    }

    /// Only a part of the line may be what never ran, or a statement that starts above it.
    fn unrun_site(&self, line: u32) -> Option<&Site> {
        let mut sites = self.probed?.sites.iter();
        sites.find(|site| site.lines.contains(&line) && site.hits(&self.baseline.results).next().is_none())
    }

    fn unrun_code(&self, line: u32) -> String {
        self.unrun_site(line).map_or_else(|| words::quote_line(&self.text, line), |site| site.text.clone())
    }

    /// An unrun line for a report. Of `if (late) return`, tests may well have run the condition.
    pub fn quote(&self, line: u32) -> String {
        let whole = words::quote_line(&self.text, line);
        let part = words::quote_line(&self.unrun_code(line), 1);
        let mut sites = self.probed.iter().flat_map(|probed| &probed.sites);
        let has_run_some =
            sites.any(|site| site.lines.contains(&line) && site.hits(&self.baseline.results).next().is_some());
        if has_run_some && whole.contains(&part) {
            return format!("{line}: {whole}  (tests get here, and never to `{part}`)");
        }
        format!("{line}: {whole}")
    }

    /// Whether a line keeps a cache, or uses what the change has just read from one. Being wrong there mostly costs
    /// only time, which tests do not see. That is not so where the commit fixes something.
    pub fn serves_a_cache(&self, line: u32) -> bool {
        let start_of_symbol = self.file.code_symbol_at(line).map_or(1, |symbol| symbol.line);
        let first = line.saturating_sub(CACHE_REACH_LINES).max(start_of_symbol);
        let names_one =
            |near: u32| self.file.diff.adds_line(near) && names_a_cache(&words::lines(&self.text, near, near));
        !self.file.is_stated_fix() && (first..=line).any(names_one)
    }

    pub fn has_run(&self, line: u32) -> bool {
        self.lines.get(&line) == Some(&true)
    }

    /// The test files that run any changed function, those with the most such cases first.
    pub fn tests(&self) -> Vec<String> {
        match self.probed {
            Some(probed) => self.files_of(&probed.hits(&self.baseline.results)),
            None => self.baseline.files.clone(),
        }
    }

    /// A test file that runs the change, where the one that reading it suggested turns out not to. A new file stays,
    /// and so does one that is named after the source.
    pub fn test_in_place_of(&self, suggested: &str) -> Option<String> {
        let running = self.tests();
        let is_named_after_it = paths::stem(suggested).contains(paths::module_name(self.file.path()));
        if is_named_after_it || !repo::exists(Tree::Head, suggested) || running.iter().any(|test| test == suggested) {
            return None;
        }
        running.into_iter().find(|test| roles::is_test(test))
    }

    /// The test files that run the statement around a place in the text.
    pub fn tests_at(&self, byte: usize) -> Vec<String> {
        let Some(probed) = self.probed else { return self.tests() };
        let Some(site) = probed.sites.iter().rfind(|site| site.bytes.contains(&byte)) else { return Vec::new() };
        self.files_of(&site.hits(&self.baseline.results).collect::<Vec<_>>())
    }

    /// The first changed statement that starts after a place in the text.
    pub fn statement_after(&self, byte: usize) -> Option<&Site> {
        self.probed?.sites.iter().find(|site| site.bytes.start > byte)
    }

    fn files_of(&self, hits: &[&Hit]) -> Vec<String> {
        let mut counts: BTreeMap<&String, usize> = BTreeMap::new();
        for hit in hits {
            let mut files = hit.files(&self.baseline.results);
            let weight = usize::from(files.len() == 1);
            if files.is_empty() || self.baseline.has_partial_hits {
                files.extend(&self.baseline.files);
            }
            for file in files {
                *counts.entry(file).or_default() += weight;
            }
        }
        let mut files: Vec<String> = counts.keys().map(|file| file.to_string()).collect();
        files.sort_by_key(|file| std::cmp::Reverse(counts[file]));
        files
    }
}

pub fn starts_with(code: &str, list: &[&str]) -> bool {
    words::words(code).next().is_some_and(|word| list.contains(&word))
}

/// Whether a statement has no operator and no value that is written out, and raises no error.
fn has_only_names(code: &str) -> bool {
    let is_plain = |character: char| words::is_word_char(character) || " \t\r\n.,;()[]=".contains(character);
    let is_a_name = |word: &str| {
        !word.starts_with(char::is_numeric)
            && ![WORD_OPERATORS, BOOLEANS, RAISING_WORDS].iter().any(|list| list.contains(&word))
    };
    code.chars().all(is_plain) && !code.contains("==") && words::words(code).all(is_a_name)
}

pub fn names_a_cache(code: &str) -> bool {
    words::parts(code).iter().any(|part| CACHE_WORDS.contains(&part.as_str()))
}
