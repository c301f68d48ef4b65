//! NEW_DOC_NEEDED and README_NEEDED: something new for users that no doc names.

use tidegate_analysis::change::{Change, File, full_name, is_callable};
use tidegate_analysis::kinds::{NEW_DOC_NEEDED, NEW_FEATURE, README_NEEDED, ROUTE};
use tidegate_analysis::roles::{self, Role, among};
use tidegate_analysis::routes::Routes;
use tidegate_analysis::usage::{self, Target};
use tidegate_sdk::repo::{self, Status, Tree};
use tidegate_sdk::report::{ChangedSymbol, Finding, Priority, SymbolChange};
use tidegate_text::{paths, words};

use crate::docs::{self, Docs, Mention};
use crate::placement;
use crate::public::{Interface, Reach};

const MAX_PER_FILE: usize = 5;
/// Pages are weighed for this many files of a change; the rest are given a new page.
const MAX_WEIGHED_FILES: usize = 25;
const MAX_PEERS: usize = 40;
/// The kinds of symbol that are code, as against flags, settings and routes.
const CODE_KINDS: &str = "function method class type field constant export";

struct Item<'a> {
    symbol: &'a ChangedSymbol,
    /// It is surely meant for users.
    firm: bool,
    in_docs: bool,
}

/// A new symbol, and what is known of it.
struct Added<'a> {
    file: &'a File,
    symbol: &'a ChangedSymbol,
    /// The top-level symbol that it is, or belongs to.
    owner: Target,
    used_inside: bool,
    mentions: Vec<Mention>,
}

pub fn find(change: &Change, docs: &mut Docs) -> Vec<Finding> {
    let mut interface = Interface::new();
    let added = added_symbols(change, docs, &mut interface);
    let edited_docs = change.files.iter().filter(|file| docs::describes_product(file.path()));
    let commits_with_docs = words::distinct(edited_docs.map(|doc| &doc.messages));
    let (mut findings, mut seen) = (Vec::new(), std::collections::BTreeSet::new());
    for (number, added) in added.chunk_by(|a, b| a.file.path() == b.file.path()).enumerate() {
        let (file, weigh) = (added[0].file, number < MAX_WEIGHED_FILES);
        let readme = docs.readme_for(file.path()).cloned();
        let mut items = Vec::new();
        for Added { symbol, owner, used_inside, mentions, .. } in added {
            let offered = file.is(NEW_FEATURE);
            let firm = match interface.reach(&owner.path, &owner.name) {
                _ if !among(CODE_KINDS, &symbol.kind) && file.changes_behaviour() => offered && symbol.kind != "option",
                Reach::Public if offered && (is_callable(symbol) || symbol.kind == "export") => true,
                Reach::Undeclared if offered && !used_inside && symbol.parent.is_none() && is_callable(symbol) => true,
                _ if weigh && mentions.is_empty() && joins_a_documented_list(file, symbol, docs, &mut interface) => {
                    offered
                }
                _ => continue,
            };
            if seen.insert(&symbol.name) && mentions.iter().all(|mention| Some(&mention.path) != readme.as_ref()) {
                items.push(Item { symbol, firm, in_docs: !mentions.is_empty() });
            }
        }
        if !items.is_empty() {
            let wrote_docs = commits_with_docs.contains(&&file.messages);
            findings.extend(for_file(file, wrote_docs, &items, readme.as_deref(), weigh, docs, &mut interface));
        }
    }
    findings
}

fn added_symbols<'a>(change: &'a Change, docs: &mut Docs, interface: &mut Interface) -> Vec<Added<'a>> {
    let removed = change.sources().flat_map(|file| file.symbols(SymbolChange::Removed)).map(|symbol| &symbol.name);
    let moved: std::collections::BTreeSet<&String> = removed.collect();
    let added = change
        .sources()
        .filter(|file| !file.is_reverted())
        .flat_map(|file| file.symbols(SymbolChange::Added).map(move |it| (file, it)));
    let added: Vec<_> = added.filter(|(_, symbol)| symbol.exported && !moved.contains(&symbol.name)).collect();
    if added.is_empty() || docs.all().is_empty() {
        return Vec::new();
    }
    let owners: Vec<Target> = added
        .iter()
        .map(|(file, it)| Target::new(file.path(), it.parent.as_ref().unwrap_or(&it.name), "", None))
        .collect();
    let uses = usage::direct_uses(&mut interface.modules, &owners);
    let mentions = mentions_of(&added.iter().map(|it| it.1.name.clone()).collect::<Vec<_>>(), docs);
    let known = owners.into_iter().zip(uses).zip(mentions);
    let describe = |((file, symbol), ((owner, uses), mentions)): (_, ((_, Vec<usage::Use>), _))| Added {
        file,
        symbol,
        owner,
        used_inside: uses.iter().any(|it| roles::role(&it.path) == Role::Source),
        mentions,
    };
    added.into_iter().zip(known).map(describe).collect()
}

/// Most of its siblings are in the docs, as error codes are, however internal their file.
fn joins_a_documented_list(file: &File, symbol: &ChangedSymbol, docs: &mut Docs, interface: &mut Interface) -> bool {
    const FEWEST: usize = 3;
    let module = interface.modules.get(file.path());
    let siblings = module
        .symbols
        .iter()
        .filter(|it| it.exported && it.parent == symbol.parent && it.kind == symbol.kind && it.name != symbol.name);
    let names: Vec<String> =
        siblings.filter(|it| words::is_compound(&it.name)).take(MAX_PEERS).map(|it| it.name.clone()).collect();
    let documented =
        if names.len() < FEWEST { 0 } else { docs.naming(&names).iter().filter(|it| !it.is_empty()).count() };
    documented >= FEWEST && documented * 3 >= names.len() * 2
}

fn mentions_of(names: &[String], docs: &mut Docs) -> Vec<Vec<Mention>> {
    let is_route = |name: &&String| name.contains(" /");
    let (routes, code): (Vec<&String>, Vec<&String>) = names.iter().partition(is_route);
    let [routes, code] = [routes, code].map(|names| names.into_iter().cloned().collect::<Vec<_>>());
    let (mut routes, mut code) = (docs.showing(&routes).into_iter(), docs.naming(&code).into_iter());
    names.iter().map(|name| if is_route(&name) { routes.next() } else { code.next() }.unwrap_or_default()).collect()
}

/// With `wrote_docs`, the author did write some, perhaps without using the name.
fn for_file(
    file: &File,
    wrote_docs: bool,
    items: &[Item],
    readme: Option<&str>,
    weigh: bool,
    docs: &mut Docs,
    interface: &mut Interface,
) -> Vec<Finding> {
    let names = if weigh { peers(file, items[0].symbol, interface) } else { Vec::new() };
    let mentions = mentions_of(&names, docs);
    let peers: Vec<(&str, &Mention)> =
        names.iter().zip(&mentions).flat_map(|(name, all)| all.iter().map(move |it| (name.as_str(), it))).collect();
    let folder = docs.folder_for(file.path()).map(String::from);
    let stated = file.class.confidence > 70 || file.diff.status == Status::Added || items[0].symbol.kind == ROUTE;

    let priority = |firm: bool| if firm && stated && !wrote_docs { Priority::High } else { Priority::Medium };
    let mut findings = Vec::new();

    if let Some(folder) = &folder {
        let pages = if weigh && items.iter().any(|item| !item.in_docs) {
            placement::pages_for(&[file], &peers, docs)
        } else {
            Vec::new()
        };
        let is_own_topic = file.diff.status == Status::Added && items[0].symbol.kind != ROUTE && peers.len() < 2;
        let page = pages.into_iter().find(|page| page.is_tied && !is_own_topic);
        let path = page.as_ref().map_or_else(
            || format!("{folder}/{}.md", words::kebab(paths::module_name(file.path()))),
            |page| page.path.clone(),
        );
        for Item { symbol, firm, .. } in items.iter().filter(|item| !item.in_docs).take(MAX_PER_FILE) {
            let message = format!("The {} `{}` is new, and no doc names it.", symbol.kind, full_name(symbol));
            let finding = Finding::new(NEW_DOC_NEEDED, priority(*firm), file.path(), message)
                .line(symbol.line)
                .symbol(full_name(symbol));
            let evidence = page.as_ref().map_or_else(
                || vec![format!("No page in {folder} covers this file yet.")],
                |page| page.evidence.clone(),
            );
            findings.push(
                finding.confidence(80).evidence(evidence).advice(format!("Describe it in {path}.")).suggest(&path),
            );
        }
    }

    let listed: Vec<&str> =
        words::distinct(peers.iter().filter(|it| Some(it.1.path.as_str()) == readme).map(|it| it.0));
    let significant: Vec<&Item> =
        items.iter().filter(|item| item.firm && (folder.is_some() || !item.in_docs)).collect();
    // With a docs folder, the README is the place only if it lists most things of this sort.
    let is_the_place =
        folder.is_none() || listed.len() >= 2 && listed.len() * 2 >= words::distinct(peers.iter().map(|it| it.0)).len();
    if let (Some(readme), Some(first), true) = (readme, significant.first(), is_the_place) {
        let names: Vec<String> = significant.iter().map(|item| full_name(item.symbol)).collect();
        let message = format!("{readme} does not mention {}, which users can now use.", words::listed(&names));
        let why = if listed.is_empty() {
            "The project has no docs folder, so its README is its manual.".into()
        } else {
            format!("It already lists {}.", words::listed(&listed))
        };
        let firm = !listed.is_empty() || file.diff.status == Status::Added || first.symbol.kind == ROUTE;
        let finding =
            Finding::new(README_NEEDED, priority(firm), file.path(), message).line(first.symbol.line).symbol(&names[0]);
        findings.push(finding.confidence(70).evidence([why]).advice(format!("Add it to {readme}.")).suggest(readme));
    }
    findings
}

/// The names of older things of the same sort, in the same file or else beside it.
fn peers(file: &File, like: &ChangedSymbol, interface: &mut Interface) -> Vec<String> {
    let is_new = |name: &String| file.symbols(SymbolChange::Added).any(|symbol| symbol.name == *name);
    let mut within = |paths: &[String]| -> Vec<String> {
        let names: Vec<String> = if like.kind == ROUTE {
            Routes::new(Tree::Head).under(paths).iter().map(|route| route.endpoint.to_string()).collect()
        } else {
            interface.modules.load(paths);
            let symbols = paths.iter().flat_map(|path| interface.modules.get(path).symbols.clone());
            symbols
                .filter(|it| it.exported && it.parent == like.parent && it.kind != "type")
                .map(|symbol| symbol.name)
                .collect()
        };
        words::distinct(names).into_iter().filter(|name| !is_new(name)).take(MAX_PEERS).collect()
    };
    let own = within(&[file.path().into()]);
    if !own.is_empty() {
        return own;
    }
    let beside = repo::files(Tree::Head, &[paths::join(&paths::as_glob(paths::folder(file.path())), "*")]);
    within(&beside.into_iter().filter(|path| roles::role(path) == Role::Source).take(MAX_PEERS).collect::<Vec<_>>())
}
