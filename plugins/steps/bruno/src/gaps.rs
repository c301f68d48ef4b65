//! API_COLLECTION_GAP: the routes of a change that the collection is behind on.

use tidegate_analysis::change::{Change, File};
use tidegate_analysis::kinds::API_COLLECTION_GAP;
use tidegate_analysis::routes::Endpoint;
use tidegate_sdk::repo::{self, Tree};
use tidegate_sdk::report::{ChangedSymbol, Finding, Priority, SymbolChange};
use tidegate_text::{paths, words};

use crate::collection::Collection;
use crate::compose;
use crate::request::Request;

const UNREADABLE_REQUEST: &str = "UNREADABLE_REQUEST";

pub struct Gap {
    pub finding: Finding,
    pub remedy: Option<Remedy>,
}

pub struct Remedy {
    /// An index into the collections.
    pub collection: usize,
    /// Each request, with its file's text.
    pub files: Vec<(Request, String)>,
}

/// Adds each request that it plans to its collection, so that the next gets another name and place.
pub fn find(change: &Change, collections: &mut [Collection]) -> Vec<Gap> {
    let mut gaps: Vec<Gap> =
        collections.iter().filter_map(mixed_formats).map(|finding| Gap { finding, remedy: None }).collect();
    for (file, route) in change.routes() {
        let endpoint = Endpoint::parse(&route.name);
        let requesting = |collections: &[Collection], route: &Endpoint| -> Vec<(usize, Request)> {
            let all = collections
                .iter()
                .enumerate()
                .flat_map(|(at, it)| it.requests.iter().map(move |request| (at, it, request)));
            all.filter(|(_, it, request)| it.seen_by(request, route).is_some())
                .map(|(at, _, request)| (at, request.clone()))
                .collect()
        };
        let current = requesting(collections, &endpoint);
        if route.change == SymbolChange::Removed {
            gaps.extend(
                current.iter().map(|(_, request)| Gap { finding: for_removed_route(request, route), remedy: None }),
            );
            continue;
        }
        if !current.is_empty() {
            continue;
        }
        let was = route.old_name.as_deref().map(Endpoint::parse);
        let outdated = was.as_ref().map(|was| requesting(collections, was)).unwrap_or_default();
        let nearest = (0..collections.len())
            .rev()
            .max_by_key(|at| paths::shared_depth(file.path(), &paths::join(&collections[*at].root, "x")));
        let Some(at) = outdated.first().map(|it| it.0).or(nearest) else { continue };
        let collection = &mut collections[at];
        if let Some(finding) = unreadable(collection, &endpoint, &route.name) {
            gaps.push(Gap { finding, remedy: None });
            continue;
        }
        let (message, target, files) = match (&was, outdated.first()) {
            (Some(was), Some((_, first))) => {
                let moved = outdated
                    .iter()
                    .filter(|it| it.0 == at)
                    .map(|(_, old)| compose::moved(collection, old, was, &endpoint));
                (
                    format!("{} still requests `{was}`, which is now `{}`.", first.path, route.name),
                    first.path.clone(),
                    moved.collect::<Option<Vec<_>>>(),
                )
            }
            _ => {
                let (request, text) = compose::fresh(collection, &endpoint, &handler_text(file, route));
                collection.requests.push(request.clone());
                (
                    format!("The Bruno collection has no request for `{}`.", route.name),
                    request.path.clone(),
                    Some(vec![(request, text)]),
                )
            }
        };
        let finding = Finding::new(API_COLLECTION_GAP, Priority::Medium, file.path(), message)
            .line(route.line)
            .symbol(&route.name);
        let finding = finding
            .confidence(90)
            .advice(format!("Save it as {target}, or let `tidegate run post-commit` write it."))
            .suggest(target);
        gaps.push(Gap { finding, remedy: files.map(|files| Remedy { collection: at, files }) });
    }
    gaps
}

fn handler_text(file: &File, route: &ChangedSymbol) -> String {
    let text = repo::text(Tree::Head, file.path()).unwrap_or_default();
    let declaration = words::lines(&text, route.line, route.end_line);
    let named = file
        .present_symbols()
        .filter(|symbol| symbol.kind == "function" && words::contains(&declaration, &symbol.name));
    named
        .map(|symbol| words::lines(&text, symbol.line, symbol.end_line))
        .fold(declaration.clone(), |all, more| all + &more)
}

fn for_removed_route(request: &Request, route: &ChangedSymbol) -> Finding {
    Finding::new(
        API_COLLECTION_GAP,
        Priority::Medium,
        &request.path,
        format!("This requests `{}`, which was removed.", route.name),
    )
    .symbol(&route.name)
    .suggest(&request.path)
    .advice("Delete the request, or point it at what took the route's place.")
}

/// A request that cannot be read may be the very one for this route.
fn unreadable(collection: &Collection, route: &Endpoint, name: &str) -> Option<Finding> {
    let mentions = |path: &str| {
        repo::text(Tree::Head, path)
            .is_some_and(|text| route.fixed_segments().next_back().is_none_or(|it| text.contains(it)))
    };
    let (path, reason) = collection.unreadable.iter().find(|(path, _)| mentions(path))?;
    let message = format!("This may be the request for `{name}`, but it cannot be read: {reason}.");
    Some(
        Finding::new(UNREADABLE_REQUEST, Priority::Medium, path, message)
            .symbol(name)
            .suggest(path)
            .advice("Mend it; Bruno skips it without a word."),
    )
}

fn mixed_formats(collection: &Collection) -> Option<Finding> {
    let message = format!(
        "Bruno ignores {}, because the collection is marked as OpenCollection YAML.",
        words::listed(&collection.hidden)
    );
    Some(
        Finding::new(UNREADABLE_REQUEST, Priority::Low, collection.hidden.first()?, message)
            .advice("Keep the collection in one format."),
    )
}
