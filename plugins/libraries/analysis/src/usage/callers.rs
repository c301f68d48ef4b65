//! Follows a symbol's callers outwards, until they lead to tests.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use tidegate_sdk::syntax::{self, FileOutline, Part, Symbol};
use tidegate_text::words;

use super::{Target, Use, direct_uses};
use crate::modules::Modules;
use crate::roles::{self, Role};

const MAX_CALLERS: usize = 12;

/// A symbol that leads to the one that was asked about.
#[derive(Clone)]
pub struct Caller {
    pub target: Target,
    /// How many calls away it is.
    pub hops: usize,
}

/// A target, then the symbols of its own file that lead to it, nearest first.
pub fn callers_within(outline: &FileOutline, target: &Target) -> Vec<Caller> {
    let mut found = vec![Caller { target: target.clone(), hops: 0 }];
    let mut next = 0;
    while next < found.len() && found.len() < MAX_CALLERS {
        let hops = found[next].hops + 1;
        for symbol in symbols_that_run(outline, &found[next].target.name) {
            let caller = Target::declared(&target.path, symbol);
            if found.iter().all(|known| known.target != caller) {
                found.push(Caller { target: caller, hops });
            }
        }
        next += 1;
    }
    found
}

/// The product symbols that mention a name, and the functions that it is nested in.
fn symbols_that_run<'a>(outline: &'a FileOutline, name: &str) -> Vec<&'a Symbol> {
    let mut found = Vec::new();
    for line in lines_mentioning(outline, name) {
        if !outline.in_test_section(line) {
            found.extend(outline.symbol_at(line));
        }
    }
    for nested in outline.symbols.iter().filter(|symbol| symbol.name == name) {
        let parents = outline.symbols.iter().filter(|symbol| Some(&symbol.name) == nested.parent.as_ref());
        found.extend(parents.filter(|parent| parent.kind != "class" && parent.kind != "type"));
    }
    found
}

fn lines_mentioning(outline: &FileOutline, name: &str) -> impl Iterator<Item = u32> {
    outline.mentions.iter().filter(move |mention| mention.name == name).flat_map(|mention| &mention.lines).copied()
}

/// For each target, the tests that use it or its callers, through at most `max_files` other files. Nearest first.
pub fn tests_using(modules: &mut Modules, targets: &[Target], max_files: usize) -> Vec<Vec<Use>> {
    targets.chunks(super::TARGETS_PER_BATCH).flat_map(|batch| tests_using_batch(modules, batch, max_files)).collect()
}

fn tests_using_batch(modules: &mut Modules, targets: &[Target], max_files: usize) -> Vec<Vec<Use>> {
    let mut searches: Vec<Search> = targets.iter().map(Search::new).collect();
    // All searches move one file outwards together, so that each round asks the host in batches.
    for _ in 0..=max_files {
        let outlines = read_frontiers(modules, &searches);
        for search in &mut searches {
            search.spread_within_files(&outlines);
        }
        let callers = words::distinct(searches.iter().flat_map(Search::frontier_targets).cloned());
        let uses: BTreeMap<&Target, Vec<Use>> = callers.iter().zip(direct_uses(modules, &callers)).collect();
        for search in &mut searches {
            search.move_to_users(modules, &uses);
        }
    }
    let mut tests: Vec<Vec<Use>> = searches.into_iter().map(|search| search.tests).collect();
    for uses in &mut tests {
        uses.sort_by_key(|found| found.hops);
    }
    tests
}

fn read_frontiers(modules: &Modules, searches: &[Search]) -> HashMap<String, FileOutline> {
    let paths = words::distinct(searches.iter().flat_map(Search::frontier_targets).map(|target| target.path.clone()));
    let outlines = syntax::outline(modules.tree, &paths, &[Part::Symbols, Part::Mentions]);
    let mut by_path = HashMap::new();
    for (path, outline) in paths.into_iter().zip(outlines) {
        if let Ok(outline) = outline {
            by_path.insert(path, outline);
        }
    }
    by_path
}

/// The search for one target's tests.
struct Search {
    /// The callers whose own users are looked for next.
    frontier: Vec<Caller>,
    seen: BTreeSet<Target>,
    tests: Vec<Use>,
}

impl Search {
    fn new(target: &Target) -> Self {
        Self { frontier: vec![Caller { target: target.clone(), hops: 0 }], seen: BTreeSet::new(), tests: Vec::new() }
    }

    fn frontier_targets(&self) -> impl Iterator<Item = &Target> {
        self.frontier.iter().map(|caller| &caller.target)
    }

    /// Adds the callers in the frontier's own files, and notes the tests inside those files.
    fn spread_within_files(&mut self, outlines: &HashMap<String, FileOutline>) {
        for start in std::mem::take(&mut self.frontier) {
            let Some(outline) = outlines.get(&start.target.path) else { continue };
            for Caller { target, hops } in callers_within(outline, &start.target) {
                if !self.seen.insert(target.clone()) {
                    continue;
                }
                let hops = start.hops + hops;
                let lines: Vec<u32> =
                    lines_mentioning(outline, &target.name).filter(|line| outline.in_test_section(*line)).collect();
                if !lines.is_empty() {
                    self.tests.push(Use { path: target.path.clone(), name: target.name.clone(), lines, hops });
                }
                self.frontier.push(Caller { target, hops });
            }
        }
    }

    /// Notes the test files that use the frontier. The symbols of other files that use it are the next frontier.
    fn move_to_users(&mut self, modules: &mut Modules, uses: &BTreeMap<&Target, Vec<Use>>) {
        for caller in std::mem::take(&mut self.frontier) {
            for found in &uses[&caller.target] {
                if roles::role(&found.path) == Role::Test {
                    self.tests.push(Use { hops: caller.hops, ..found.clone() });
                    continue;
                }
                for target in symbols_around(modules, found) {
                    if self.frontier.len() < MAX_CALLERS {
                        self.frontier.push(Caller { target, hops: caller.hops + 1 });
                    }
                }
            }
        }
    }
}

/// The innermost symbol around each line of a use.
fn symbols_around(modules: &mut Modules, found: &Use) -> Vec<Target> {
    let module = modules.get(&found.path);
    let mut targets = Vec::new();
    for &line in &found.lines {
        let around = module.symbols.iter().filter(|symbol| (symbol.line..=symbol.end_line).contains(&line));
        if let Some(innermost) = around.min_by_key(|symbol| symbol.end_line - symbol.line) {
            targets.push(Target::new(&found.path, &innermost.name, &innermost.kind, innermost.parent.as_ref()));
        }
    }
    words::distinct(targets)
}
