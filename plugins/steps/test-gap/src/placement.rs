//! Which test file a missing test belongs in.

use std::collections::HashMap;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use tidegate_analysis::change::File;
use tidegate_analysis::history::CoChange;
use tidegate_analysis::modules::Modules;
use tidegate_analysis::roles;
use tidegate_analysis::topic::Topic;
use tidegate_analysis::usage::Use;
use tidegate_sdk::repo::Tree;
use tidegate_sdk::report::{ChangedSymbol, SymbolChange};
use tidegate_sdk::syntax;
use tidegate_text::{paths, words};

use crate::habits::OlderSources;
use crate::naming::{Names, TestName};
use crate::new_file;
use crate::suite::Suite;

/// History and wording are weighed for this many files of a change; the rest go by name and use.
const MAX_WEIGHED_FILES: usize = 25;
/// How many of the best candidates are read to see whether they import the file.
const MAX_READ: usize = 8;
/// A test of the same name in an unrelated folder scores less.
const SAME_NAME_AND_PLACE: f32 = 0.79;
/// As much as a test file scores that is named after the source and has changed along with it.
const INLINE_SCORE: f32 = 11.5;

pub struct Place {
    pub path: String,
    pub evidence: Vec<String>,
    /// The file's own tests are there: they are named after it, and either load it or lie beside it.
    pub tests_the_file: bool,
    /// How much speaks for it.
    pub score: f32,
}

#[derive(Default)]
pub struct Placer {
    /// By family.
    suites: HashMap<String, Rc<Suite>>,
    /// By changed file.
    clues: HashMap<String, Rc<Clues>>,
    older_sources: OlderSources,
}

/// The evidence about a changed file that is slow to gather.
struct Clues {
    history: CoChange,
    topic: Topic,
    /// For each test of the suite.
    wording: Vec<Option<f32>>,
}

/// A test file, and what speaks for it. Each number is from 0 to 1.
#[derive(Default)]
struct Candidate<'a> {
    path: &'a str,
    /// Its name is like the changed file's.
    name: f32,
    /// It uses the changed code.
    usage: f32,
    /// It has changed along with the file.
    history: f32,
    /// Its text has the words of the change.
    wording: f32,
    /// Its name has the words of the change.
    topic: f32,
    /// The commit's subject names it, by words that the source's own name does not have.
    said: f32,
    nearness: f32,
    imports_the_file: bool,
    /// It tests types where only types changed, or else behaviour.
    is_right_sort: bool,
}

impl Candidate<'_> {
    fn score(&self) -> f32 {
        let imports = if self.imports_the_file { 0.5 } else { 0.0 };
        let sort = if self.is_right_sort { 4.5 } else { 0.0 };
        2.0 * self.name
            + 2.0 * self.usage
            + imports
            + 5.0 * self.history
            + 2.5 * self.wording
            + 1.5 * self.topic
            + 3.0 * self.said
            + 0.5 * self.nearness
            + sort
    }

    /// Many folders have a file of one name, so the name alone is not enough.
    fn is_own_test_of(&self, file: &File) -> bool {
        let is_beside = paths::folder(self.path) == paths::folder(file.path());
        self.name > 0.5 && (self.imports_the_file || self.usage > 0.0 || self.history > 0.1 || is_beside)
    }

    /// Shared words alone do not make an old test file the home of a new module's tests.
    fn is_tied(&self, is_new_module: bool) -> bool {
        if self.name > SAME_NAME_AND_PLACE || self.usage > 0.0 || self.imports_the_file {
            return true;
        }
        // Tests of types use a package as its users do, so none of them imports the file itself.
        let tests_its_types = self.is_right_sort && roles::is_type_test(self.path) && self.nearness >= 0.5;
        tests_its_types || (!is_new_module && self.history > 0.05)
    }
}

impl Placer {
    pub fn place(&mut self, file: &File, symbols: &[&ChangedSymbol], uses: &[Use], modules: &mut Modules) -> Place {
        let suite = self.suite(file.path());
        let clues = self.clues(file, &suite);
        if let Some(line) = inline_tests(file.path()) {
            let evidence = vec![format!("Its tests are in the file itself, from line {line}.")];
            return Place { path: file.path().into(), evidence, tests_the_file: true, score: INLINE_SCORE };
        }
        let mut ranked = best_candidates(file, uses, &suite, clues.as_deref());
        modules.load(ranked.iter().map(|candidate| candidate.path));
        for candidate in &mut ranked {
            candidate.imports_the_file = modules.uses_directly(candidate.path, file.path());
        }
        sort_best_first(&mut ranked);

        let is_new_module = file.is_added() && symbols.iter().any(|symbol| symbol.change == SymbolChange::Added);
        match ranked.iter().find(|candidate| candidate.is_tied(is_new_module)) {
            Some(best) => Place {
                path: best.path.into(),
                evidence: evidence(best, file, uses, clues.as_deref()),
                tests_the_file: ranked.iter().any(|candidate| candidate.is_own_test_of(file)),
                score: best.score(),
            },
            None => Place {
                path: new_file::path_for(file.path(), &suite),
                evidence: vec!["No test reaches this code yet.".into()],
                tests_the_file: false,
                score: 0.0,
            },
        }
    }

    pub fn tests_its_like(&mut self, source: &str) -> bool {
        let suite = self.suite(source);
        self.older_sources.tests_its_like(source, &suite)
    }

    fn suite(&mut self, source: &str) -> Rc<Suite> {
        self.suites.entry(roles::family(source).into()).or_insert_with(|| Rc::new(Suite::for_source(source))).clone()
    }

    fn clues(&mut self, file: &File, suite: &Suite) -> Option<Rc<Clues>> {
        if self.clues.len() < MAX_WEIGHED_FILES && !self.clues.contains_key(file.path()) {
            let topic = Topic::of(file);
            let wording = topic.matches(&suite.paths, &suite.globs);
            let history = CoChange::of(&[file], roles::is_unit_test).pop().unwrap_or_default();
            self.clues.insert(file.path().into(), Rc::new(Clues { history, topic, wording }));
        }
        self.clues.get(file.path()).cloned()
    }
}

fn sort_best_first(candidates: &mut [Candidate]) {
    candidates.sort_by(|a, b| b.score().total_cmp(&a.score()));
}

fn evidence(best: &Candidate, file: &File, uses: &[Use], clues: Option<&Clues>) -> Vec<String> {
    let path = best.path;
    let mut evidence = Vec::new();
    if let Some(found) = uses.iter().find(|found| found.path == path) {
        let through = if found.hops > 0 { ", which leads to the changed code" } else { "" };
        evidence.push(format!("{path}:{} uses `{}`{through}.", found.lines[0], found.name));
    } else if best.imports_the_file {
        evidence.push(format!("{path} imports this file."));
    }
    if let Some(clues) = clues {
        evidence.extend(clues.history.evidence(file.path(), path));
    }
    if evidence.is_empty() {
        evidence.push(format!("{path} is the test whose name and wording are closest to this change."));
    }
    evidence
}

/// The best few of the tests that are named after the file, use it, or share history or words with it. Of equals, the
/// first by path.
fn best_candidates<'a>(file: &File, uses: &'a [Use], suite: &'a Suite, clues: Option<&'a Clues>) -> Vec<Candidate<'a>> {
    let usage = usage_by_test(uses);
    // Each path, with its position in the suite if clues lead to it.
    let mut tests: Vec<(&str, Option<usize>)> = Vec::new();
    if let Some(clues) = clues {
        let by_wording = (0..suite.paths.len()).filter(|position| clues.wording[*position].is_some());
        let by_history = clues.history.shares.keys().filter_map(|path| suite.position(path));
        for position in by_wording.chain(by_history) {
            tests.push((&suite.paths[position], Some(position)));
        }
    }
    for path in suite.named_after(file.path()).chain(usage.keys().copied()) {
        tests.push((path, None));
    }
    tests.sort_by_key(|(path, _)| *path);
    tests.dedup_by_key(|(path, _)| *path);

    let mut names = Names::of(file);
    let depth = paths::folders(file.path()).count().max(1) as f32;
    let only_types = file.changes_only_types();
    let mut best: Vec<Candidate> = Vec::new();
    for (path, position) in tests {
        let test = TestName::of(path, position.map(|position| &suite.subjects[position]));
        let fit = names.compare(&test);
        let mut candidate = Candidate {
            path,
            name: fit.likeness,
            said: fit.said,
            usage: usage.get(path).copied().unwrap_or(0.0),
            nearness: 1.0,
            is_right_sort: true,
            ..Candidate::default()
        };
        if let (Some(clues), Some(position)) = (clues, position) {
            candidate.history = clues.history.share(path);
            candidate.wording = clues.wording[position].unwrap_or(0.0);
            candidate.topic = clues.topic.covers(&test.terms);
        }
        // Most of thousands would lose even with full marks for the rest, which is slow to work out.
        if best.get(MAX_READ - 1).is_some_and(|last| candidate.score() <= last.score()) {
            continue;
        }
        candidate.nearness = paths::shared_depth(file.path(), path) as f32 / depth;
        candidate.is_right_sort = roles::is_type_test(path) == only_types;
        best.insert(best.partition_point(|other| other.score() >= candidate.score()), candidate);
        best.truncate(MAX_READ);
    }
    best
}

/// A use counts for less the further away it is, and the more tests are as near: a name that all use singles out none.
fn usage_by_test(uses: &[Use]) -> FxHashMap<&str, f32> {
    let users = words::distinct(uses.iter().map(|found| (found.path.as_str(), found.hops)));
    let mut distances: Vec<usize> = users.iter().map(|(_, hops)| *hops).collect();
    distances.sort_unstable();
    let mut usage: FxHashMap<&str, f32> = FxHashMap::default();
    for (path, hops) in users {
        let as_near = distances.partition_point(|other| *other <= hops) as f32;
        let strongest = usage.entry(path).or_default();
        *strongest = strongest.max(0.6_f32.powi(hops as i32) / as_near.sqrt());
    }
    usage
}

/// The line on which a source file's own tests start.
fn inline_tests(source: &str) -> Option<u32> {
    let outline = syntax::outline_of(Tree::Head, source, &[])?;
    Some(outline.test_sections.first()?.line)
}
