//! Which test file a missing test belongs in.

use std::collections::HashMap;
use std::rc::Rc;

use tidegate_analysis::change::File;
use tidegate_analysis::modules::Modules;
use tidegate_analysis::relevance::{CoChange, Topic};
use tidegate_analysis::roles;
use tidegate_analysis::usage::Use;
use tidegate_sdk::repo::{Status, Tree};
use tidegate_sdk::report::{ChangedSymbol, SymbolChange};
use tidegate_sdk::syntax;
use tidegate_text::{paths, words};

use crate::naming::{Names, TestName};
use crate::new_file;
use crate::suite::{Suite, is_unit_test};

/// History and wording are weighed for this many files of a change; the rest go by name and use.
const MAX_WEIGHED_FILES: usize = 25;
/// How many of the best candidates are read to see whether they import the file.
const MAX_READ: usize = 8;

pub struct Place {
    pub path: String,
    pub evidence: Vec<String>,
}

#[derive(Default)]
pub struct Placer {
    suites: HashMap<String, Rc<Suite>>,
    clues: HashMap<String, Rc<Clues>>,
}

struct Clues {
    history: CoChange,
    topic: Topic,
    /// For each test of the suite.
    wording: Vec<Option<f32>>,
}

/// Each from 0 to 1.
struct Signs {
    name: f32,
    usage: f32,
    imports: f32,
    history: f32,
    wording: f32,
    topic: f32,
    /// The commit's subject names it, by words that the source's own name does not have.
    named: f32,
    nearness: f32,
    /// It tests types where only types changed, or else behaviour.
    sort: f32,
}

impl Signs {
    fn score(&self) -> f32 {
        2.0 * self.name
            + 1.5 * self.usage
            + 0.5 * self.imports
            + 3.0 * self.history
            + 2.5 * self.wording
            + 1.5 * self.topic
            + 3.0 * self.named
            + 0.5 * self.nearness
            + 2.0 * self.sort
    }
}

impl Placer {
    pub fn place(&mut self, file: &File, symbols: &[&ChangedSymbol], uses: &[Use], modules: &mut Modules) -> Place {
        let suite = self.suite(file.path());
        let clues = self.clues(file, &suite);
        if let Some(line) = inline_tests(file.path()) {
            let evidence = vec![format!("Its tests are in the file itself, from line {line}.")];
            return Place { path: file.path().into(), evidence };
        }
        let mut ranked = candidates(file, uses, &suite, clues.as_deref());
        ranked.sort_by(|a, b| b.1.score().total_cmp(&a.1.score()));
        ranked.truncate(MAX_READ);
        modules.load(ranked.iter().map(|it| it.0));
        for (path, signs) in &mut ranked {
            signs.imports = f32::from(u8::from(modules.direct(path).iter().any(|it| it == file.path())));
        }
        ranked.sort_by(|a, b| b.1.score().total_cmp(&a.1.score()));

        // Shared words alone do not make an old test file the home of a new module's tests.
        let is_new = file.diff.status == Status::Added && symbols.iter().any(|it| it.change == SymbolChange::Added);
        let ties = |signs: &Signs| {
            signs.name > 0.5
                || signs.usage > 0.0
                || signs.imports > 0.0
                || !is_new && (signs.history > 0.0 || signs.topic > 0.4)
        };
        let Some((path, signs)) = ranked.iter().find(|it| ties(&it.1)) else {
            let path = new_file::path_for(file.path(), &suite);
            return Place { evidence: vec!["No test reaches this code yet.".into()], path };
        };
        let used = uses.iter().find(|it| it.path == *path).map(|it| {
            let through = if it.hops > 0 { ", which leads to the changed code" } else { "" };
            format!("{path}:{} uses `{}`{through}.", it.lines[0], it.name)
        });
        let tied = used.or_else(|| (signs.imports > 0.0).then(|| format!("{path} imports this file.")));
        let mut evidence: Vec<String> =
            tied.into_iter().chain(clues.as_ref().and_then(|it| it.history.evidence(file.path(), path))).collect();
        evidence.extend(
            evidence
                .is_empty()
                .then(|| format!("{path} is the test whose name and wording are closest to this change.")),
        );
        Place { path: path.to_string(), evidence }
    }

    fn suite(&mut self, source: &str) -> Rc<Suite> {
        self.suites.entry(roles::family(source).into()).or_insert_with(|| Rc::new(Suite::for_source(source))).clone()
    }

    fn clues(&mut self, file: &File, suite: &Suite) -> Option<Rc<Clues>> {
        if self.clues.len() < MAX_WEIGHED_FILES && !self.clues.contains_key(file.path()) {
            let topic = Topic::of(file);
            let wording = topic.matches(&suite.paths, &suite.globs);
            let history = CoChange::of(&[file], is_unit_test).pop().unwrap_or_default();
            self.clues.insert(file.path().into(), Rc::new(Clues { history, topic, wording }));
        }
        self.clues.get(file.path()).cloned()
    }
}

/// Each test that is named after the file, uses it, or shares history or words with it, by path.
fn candidates<'a>(file: &File, uses: &'a [Use], suite: &'a Suite, clues: Option<&'a Clues>) -> Vec<(&'a str, Signs)> {
    let mut usage: HashMap<&str, f32> = HashMap::new();
    // A name that every test uses singles out none.
    let users = words::distinct(uses.iter().map(|it| (&it.path, it.hops)));
    let mut hops_needed: Vec<_> = users.iter().map(|it| it.1).collect();
    hops_needed.sort_unstable();
    for (path, hops) in &users {
        let crowd = hops_needed.partition_point(|other| other <= hops) as f32;
        let strongest = usage.entry(path).or_default();
        *strongest = strongest.max(0.6_f32.powi(*hops as i32) / crowd.sqrt());
    }
    // Each path, with its place in the suite if clues lead to it.
    let mut tests: Vec<(&str, Option<usize>)> = Vec::new();
    if let Some(Clues { wording, history, .. }) = clues {
        let worded = (0..wording.len()).filter(|at| wording[*at].is_some());
        let clued = worded.chain(history.shares.keys().filter_map(|path| suite.position(path)));
        tests.extend(clued.map(|at| (suite.paths[at].as_str(), Some(at))));
    }
    tests.extend(suite.named_after(file.path()).chain(usage.keys().copied()).map(|path| (path, None)));
    tests.sort_by_key(|it| it.0);
    tests.dedup_by_key(|it| it.0);

    let mut names = Names::of(file);
    let (depth, only_types) = (paths::folders(file.path()).count().max(1) as f32, file.changes_only_types());
    let weigh = |(path, clued): (&'a str, Option<usize>)| {
        let (test, clues) = (TestName::of(path, clued.map(|at| &suite.subjects[at])), clued.and(clues));
        let (name, named) = names.compare(&test);
        let signs = Signs {
            name,
            named,
            usage: usage.get(path).copied().unwrap_or(0.0),
            imports: 0.0,
            history: clues.map_or(0.0, |it| it.history.share(path)),
            wording: clues.and_then(|it| it.wording[clued?]).unwrap_or(0.0),
            topic: clues.map_or(0.0, |it| it.topic.covers(&test.terms)),
            nearness: paths::shared_depth(file.path(), path) as f32 / depth,
            sort: f32::from(u8::from(roles::is_type_test(path) == only_types)),
        };
        (path, signs)
    };
    tests.into_iter().map(weigh).collect()
}

fn inline_tests(source: &str) -> Option<u32> {
    Some(syntax::outline_of(Tree::Head, source, &[])?.test_sections.first()?.line)
}
