//! Which test file a missing test belongs in.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use tidegate_analysis::change::File;
use tidegate_analysis::modules::Modules;
use tidegate_analysis::relevance::{CoChange, Topic, significant};
use tidegate_analysis::roles::{self, Role};
use tidegate_analysis::usage::Use;
use tidegate_analysis::{paths, words};
use tidegate_sdk::repo::{self, Status, Tree};
use tidegate_sdk::report::{ChangedSymbol, SymbolChange};
use tidegate_sdk::syntax;

use crate::new_file;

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

/// The test files of one language.
pub struct Suite {
    pub paths: Vec<String>,
    by_subject: HashMap<String, Vec<usize>>,
    /// One test's path for each way that tests are named and placed, most used first.
    pub styles: Vec<String>,
}

struct Clues {
    history: CoChange,
    topic: Topic,
    wording: BTreeMap<String, f32>,
}

/// Each from 0 to 1.
#[derive(Default)]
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
        let (suite, clues) = (self.suite(file.path()), self.clues(file));
        if let Some(line) = inline_tests(file.path()) {
            let evidence = vec![format!("Its tests are in the file itself, from line {line}.")];
            return Place { path: file.path().into(), evidence };
        }
        let said: Vec<String> =
            file.parsed_messages().flat_map(|it| [it.subject, it.scope]).flat_map(significant).collect();
        let mut signs: BTreeMap<&str, Signs> = BTreeMap::new();
        for path in suite.by_subject.get(&subject(file.path())).into_iter().flatten().map(|at| &suite.paths[*at]) {
            signs.entry(path).or_default();
        }
        // A name that every test uses singles out none.
        let users = words::distinct(uses.iter().map(|it| (&it.path, it.hops)));
        for (path, hops) in &users {
            let crowd = users.iter().filter(|other| other.1 <= *hops).count() as f32;
            let usage = &mut signs.entry(path).or_default().usage;
            *usage = usage.max(0.6_f32.powi(*hops as i32) / crowd.sqrt());
        }
        if let Some(clues) = &clues {
            for path in clues
                .history
                .shares
                .keys()
                .chain(clues.wording.keys())
                .filter(|it| suite.paths.binary_search(it).is_ok())
            {
                let signs = signs.entry(path).or_default();
                signs.history = clues.history.share(path);
                signs.wording = clues.wording.get(path).copied().unwrap_or(0.0);
                signs.topic = clues.topic.names_file(&subject(path));
            }
        }
        for (path, signs) in &mut signs {
            signs.sort = f32::from(u8::from(roles::is_type_test(path) == file.changes_only_types()));
            signs.named = named_by_subject(&said, file.path(), path);
            signs.name = name_affinity(file.path(), path);
            signs.nearness =
                paths::shared_depth(file.path(), path) as f32 / paths::folders(file.path()).count().max(1) as f32;
        }

        let mut ranked: Vec<(&str, Signs)> = signs.into_iter().collect();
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

    fn clues(&mut self, file: &File) -> Option<Rc<Clues>> {
        if self.clues.len() < MAX_WEIGHED_FILES && !self.clues.contains_key(file.path()) {
            let topic = Topic::of(file);
            let wording = topic.matches(&roles::family_globs(file.path()), is_unit_test);
            let history = CoChange::of(&[file], is_unit_test).pop().unwrap_or_default();
            self.clues.insert(file.path().into(), Rc::new(Clues { history, topic, wording }));
        }
        self.clues.get(file.path()).cloned()
    }
}

impl Suite {
    fn for_source(source: &str) -> Self {
        let mut paths = repo::files(Tree::Head, &roles::family_globs(source));
        paths.retain(|path| is_unit_test(path));
        let mut by_subject: HashMap<String, Vec<usize>> = HashMap::new();
        paths.iter().enumerate().for_each(|(at, path)| by_subject.entry(subject(path)).or_default().push(at));
        Self { styles: new_file::styles(&paths), paths, by_subject }
    }
}

fn inline_tests(source: &str) -> Option<u32> {
    Some(syntax::outline_of(Tree::Head, source, &[])?.test_sections.first()?.line)
}

fn named_by_subject(said: &[String], source: &str, test: &str) -> f32 {
    let own = significant(&subject(source));
    let share = |name: &str| {
        let terms: Vec<String> = significant(name).into_iter().filter(|term| !own.contains(term)).collect();
        // `decorator` is named by "decorate".
        let is_said = |term: &&String| {
            said.iter().any(|word| word == *term || word.len().min(term.len()) > 5 && word.get(..6) == term.get(..6))
        };
        terms.iter().filter(is_said).count() as f32 / terms.len().max(1) as f32
    };
    share(&subject(test)).max(0.5 * share(paths::name(paths::folder(test))))
}

fn is_unit_test(path: &str) -> bool {
    roles::role(path) == Role::Test && !roles::is_end_to_end(path)
}

/// What a file is named for: `test_cart.py`, `cart.spec.ts` and `cart/index.ts` are all about the cart.
pub fn subject(path: &str) -> String {
    let bare = |name: &str| {
        words::terms(name).into_iter().filter(|term| !roles::among("test spec", term)).collect::<Vec<_>>().join("-")
    };
    let own = bare(paths::stem(path));
    if own.is_empty() || roles::among("index mod init main lib", &own) {
        bare(paths::module_name(&paths::join(paths::folder(path), "index")))
    } else {
        own
    }
}

fn name_affinity(source: &str, test: &str) -> f32 {
    let (ours, theirs) = (subject(source), subject(test));
    let folder_terms = |path| significant(paths::folder(path));
    let (our_folders, their_folders) = (folder_terms(source), folder_terms(test));
    if ours == theirs {
        // Many folders have a `utils`.
        let shared = our_folders.iter().filter(|term| their_folders.contains(term)).count();
        return 0.6 + 0.4 * (shared + 1) as f32 / (our_folders.len().max(their_folders.len()) + 1) as f32;
    }
    let (ours, theirs) = (significant(&ours), significant(&theirs));
    let shared = ours.iter().filter(|term| theirs.contains(term) || their_folders.contains(term)).count();
    0.5 * shared as f32 / ours.len().max(theirs.len()).max(1) as f32
}
