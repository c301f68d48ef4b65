//! Which changed lines of a file the tests ran, and which tests those were.

mod worth;

use std::collections::BTreeMap;

use tidegate_analysis::change::File;
use tidegate_analysis::roles;
use tidegate_runners::Hit;
use tidegate_runners::baseline::Baseline;
use tidegate_runners::probes::{ProbedFile, Probes, Site};
use tidegate_sdk::repo::{self, Tree};
use tidegate_text::{paths, words};

use super::exempt::Exempt;
use super::machine_flags;
use super::moved::Moved;
use super::older_code::OlderCode;
pub use worth::{names_a_cache, starts_with};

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
        if self.probed.is_none() { self.tests() } else { self.files_of(&self.hits_at(byte)) }
    }

    /// One for each case that runs the statement around a place in the text.
    pub fn hits_at(&self, byte: usize) -> Vec<&Hit> {
        let site = self.probed.and_then(|probed| probed.sites.iter().rfind(|site| site.bytes.contains(&byte)));
        site.map_or(Vec::new(), |site| site.hits(&self.baseline.results).collect())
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
