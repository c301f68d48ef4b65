//! API_COLLECTION_GAP: the routes of a change that the collection is behind on.

use tidegate_analysis::change::{Change, File};
use tidegate_analysis::history;
use tidegate_analysis::kinds::API_COLLECTION_GAP;
use tidegate_analysis::routes::Endpoint;
use tidegate_sdk::repo::{self, Tree};
use tidegate_sdk::report::{ChangedSymbol, Finding, Priority, SymbolChange};
use tidegate_text::{paths, words};

use crate::collection::Collection;
use crate::compose;
use crate::request::{Request, RequestFile};

const UNREADABLE_REQUEST: &str = "UNREADABLE_REQUEST";
const MIN_COMMITS_WITHOUT_REQUESTS: usize = 15;

pub struct Gap {
    pub finding: Finding,
    pub remedy: Option<Remedy>,
}

/// The files that would close a gap.
pub struct Remedy {
    /// An index into the collections.
    pub collection: usize,
    pub files: Vec<RequestFile>,
}

/// Adds each request that it plans to its collection, so that the next gets another name and place.
pub fn find(change: &Change, collections: &mut [Collection]) -> Vec<Gap> {
    let mut gaps = Vec::new();
    for finding in collections.iter().filter_map(mixed_formats) {
        gaps.push(Gap { finding, remedy: None });
    }
    for (file, route) in change.routes() {
        let endpoint = Endpoint::parse(&route.name);
        let mut requests = collections.iter().flat_map(|collection| requests_for(collection, &endpoint));
        if route.change == SymbolChange::Removed {
            for request in requests {
                gaps.push(Gap { finding: for_removed_route(request, route), remedy: None });
            }
        } else if requests.next().is_none()
            && let Some(mut gap) = for_unrequested_route(collections, file, route)
        {
            if !is_kept_up(collections, file) {
                gap.finding.priority = Priority::Low;
            }
            gaps.push(gap);
        }
    }
    gaps
}

/// Not so if a file of routes has changed many times, and never along with a collection.
fn is_kept_up(collections: &[Collection], file: &File) -> bool {
    let commits = history::earlier_commits(&[file], |_| true);
    let is_in_a_collection = |path: &String| collections.iter().any(|any| paths::is_under(path, &any.root));
    commits.len() < MIN_COMMITS_WITHOUT_REQUESTS
        || commits.iter().flat_map(|commit| &commit.paths).any(is_in_a_collection)
}

fn requests_for<'a>(collection: &'a Collection, route: &Endpoint) -> Vec<&'a Request> {
    collection.requests.iter().filter(|request| collection.as_requested(request, route).is_some()).collect()
}

/// None if there is no collection.
fn for_unrequested_route(collections: &mut [Collection], file: &File, route: &ChangedSymbol) -> Option<Gap> {
    let endpoint = Endpoint::parse(&route.name);
    let old_endpoint = route.old_name.as_deref().map(Endpoint::parse);
    let index = choose_collection(collections, file, old_endpoint.as_ref())?;
    let collection = &mut collections[index];
    if let Some(finding) = unreadable(collection, &endpoint, &route.name) {
        return Some(Gap { finding, remedy: None });
    }

    if let Some(old_endpoint) = &old_endpoint {
        let outdated = requests_for(collection, old_endpoint);
        if let Some(first) = outdated.first() {
            let message = format!("{} still requests `{old_endpoint}`, which is now `{}`.", first.path, route.name);
            // If one of them cannot be updated, none is.
            let files: Option<Vec<RequestFile>> =
                outdated.iter().map(|old| compose::moved_request(collection, old, old_endpoint, &endpoint)).collect();
            let remedy = files.map(|files| Remedy { collection: index, files });
            return Some(Gap { finding: missing_request(file, route, message, &first.path), remedy });
        }
    }

    let new = compose::new_request(collection, &endpoint, &handler_text(file, route));
    collection.requests.push(new.request.clone());
    let message = format!("The Bruno collection has no request for `{}`.", route.name);
    let finding = missing_request(file, route, message, &new.request.path);
    Some(Gap { finding, remedy: Some(Remedy { collection: index, files: vec![new] }) })
}

/// The index of the first collection that requests the route's old address, or else of the nearest to its file.
fn choose_collection(collections: &[Collection], file: &File, old_endpoint: Option<&Endpoint>) -> Option<usize> {
    if let Some(old) = old_endpoint
        && let Some(index) = collections.iter().position(|collection| !requests_for(collection, old).is_empty())
    {
        return Some(index);
    }
    (0..collections.len()).rev().max_by_key(|&index| {
        let file_in_collection = paths::join(&collections[index].root, "request");
        paths::shared_depth(file.path(), &file_in_collection)
    })
}

/// A route's declaration, and the functions of the same file that it names.
fn handler_text(file: &File, route: &ChangedSymbol) -> String {
    let source = repo::text(Tree::Head, file.path()).unwrap_or_default();
    let declaration = words::lines(&source, route.line, route.end_line);
    let mut text = declaration.clone();
    for symbol in file.present_symbols() {
        if symbol.kind == "function" && words::contains(&declaration, &symbol.name) {
            text += &words::lines(&source, symbol.line, symbol.end_line);
        }
    }
    text
}

fn missing_request(file: &File, route: &ChangedSymbol, message: String, request_path: &str) -> Finding {
    Finding::new(API_COLLECTION_GAP, Priority::Medium, file.path(), message)
        .line(route.line)
        .symbol(&route.name)
        .confidence(90)
        .advice(format!("Save it as {request_path}, or let `tidegate run post-commit` write it."))
        .suggest(request_path)
}

fn for_removed_route(request: &Request, route: &ChangedSymbol) -> Finding {
    let message = format!("This requests `{}`, which was removed.", route.name);
    Finding::new(API_COLLECTION_GAP, Priority::Medium, &request.path, message)
        .symbol(&route.name)
        .suggest(&request.path)
        .advice("Delete the request, or point it at what took the route's place.")
}

/// A request that cannot be read may be the very one for this route.
fn unreadable(collection: &Collection, route: &Endpoint, name: &str) -> Option<Finding> {
    let file = collection.unreadable.iter().find(|file| may_request(&file.path, route))?;
    let message = format!("This may be the request for `{name}`, but it cannot be read: {}.", file.reason);
    let finding = Finding::new(UNREADABLE_REQUEST, Priority::Medium, &file.path, message);
    Some(finding.symbol(name).suggest(&file.path).advice("Mend it; Bruno skips it without a word."))
}

fn may_request(path: &str, route: &Endpoint) -> bool {
    let Some(text) = repo::text(Tree::Head, path) else { return false };
    route.fixed_segments().next_back().is_none_or(|last_segment| text.contains(last_segment))
}

fn mixed_formats(collection: &Collection) -> Option<Finding> {
    let first = collection.hidden.first()?;
    let hidden = words::listed(&collection.hidden);
    let message = format!("Bruno ignores {hidden}, because the collection is marked as OpenCollection YAML.");
    Some(Finding::new(UNREADABLE_REQUEST, Priority::Low, first, message).advice("Keep the collection in one format."))
}
