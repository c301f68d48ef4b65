//! INTEGRATION_GAP: a new route that no test requests.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use tidegate_analysis::change::{Change, File};
use tidegate_analysis::kinds::INTEGRATION_GAP;
use tidegate_analysis::modules::Modules;
use tidegate_analysis::routes::Endpoint;
use tidegate_analysis::routes::Routes;
use tidegate_analysis::routes::requests::{self, Request};
use tidegate_analysis::usage::Use;
use tidegate_analysis::{roles, search};
use tidegate_sdk::repo::{self, Tree};
use tidegate_sdk::report::{Finding, Priority, SymbolChange};
use tidegate_text::words;

use crate::habits::Habits;
use crate::placement::Placer;
use crate::weighing;

const MIN_PEERS: usize = 3;
const MAX_PEERS: usize = 30;

pub fn find(change: &Change, modules: &mut Modules, placer: &mut Placer) -> Vec<Finding> {
    let added: Vec<_> = change.routes().filter(|(_, route)| route.change == SymbolChange::Added).collect();
    let endpoints: Vec<Endpoint> = added.iter().map(|(_, route)| Endpoint::parse(&route.name)).collect();
    if added.is_empty() {
        return Vec::new();
    }
    let mut requests = requests::near(&endpoints);
    // The search goes by the path's own letters, and the change's tests may have others.
    let mut edited: Vec<String> = change.files.iter().map(|file| file.path().into()).collect();
    edited.retain(|path| roles::is_test(path) && requests.iter().all(|request| request.path != *path));
    requests.extend(requests::in_files(edited));
    let mut findings = Vec::new();
    let mut priorities = BTreeMap::new();
    let mut texts = BTreeMap::new();
    let has_browser_tests =
        LazyCell::new(|| repo::files(Tree::Head, &[]).iter().any(|path| roles::is_end_to_end(path)));
    for ((file, route), endpoint) in added.into_iter().zip(&endpoints) {
        let text = texts.entry(file.path()).or_insert_with(|| repo::text(Tree::Head, file.path()));
        if is_requested(endpoint, file, text.as_deref(), &requests, modules) {
            continue;
        }
        let place = placer.place(file, &[route], &similar_requests(endpoint, &requests), modules);
        let message = format!("The route `{}` is new, and no test requests it.", route.name);
        let mut priority = *priorities.entry(file.path()).or_insert_with(|| priority_in(file, modules));
        let mut evidence = place.evidence;
        if priority == Priority::Low {
            evidence.push(weighing::hint_evidence("tests request few of this file's older routes"));
        }
        if *has_browser_tests && let Some(page) = other_code_naming(endpoint, file) {
            if change.files.iter().any(|other| roles::is_end_to_end(other.path())) {
                priority = Priority::Low;
            } else if priority == Priority::High {
                priority = Priority::Medium;
            }
            evidence.push(format!("{page} names it, so a browser test may request it through a page."));
        }
        findings.push(
            Finding::new(INTEGRATION_GAP, priority, file.path(), message)
                .line(route.line)
                .symbol(&route.name)
                .confidence(90)
                .advice(format!("Request it in {}, and check the status and body.", place.path))
                .evidence(evidence)
                .suggest(place.path),
        );
    }
    findings
}

/// A file of the product, other than the route's own, that has its whole path.
fn other_code_naming(endpoint: &Endpoint, file: &File) -> Option<String> {
    let path = endpoint.path();
    let fixed = path.split('{').next()?.trim_matches('/');
    // One word alone may be anything.
    if !fixed.contains('/') {
        return None;
    }
    let clues: Vec<String> = words::distinct(words::words(fixed)).into_iter().map(String::from).collect();
    let mut holders = search::files_with_all(&clues, &roles::code_globs());
    holders.retain(|other| other != file.path() && !roles::is_test_side(other));
    holders.into_iter().find(|other| repo::text(Tree::Head, other).is_some_and(|text| words::contains(&text, fixed)))
}

fn priority_in(file: &File, modules: &mut Modules) -> Priority {
    if !requests_its_routes(file, modules) {
        return Priority::Low;
    }
    if Habits::of(file).of_file.may_block() { Priority::High } else { Priority::Medium }
}

/// Whether tests request a third or more of the file's older routes. A few routes show no habit either way.
fn requests_its_routes(file: &File, modules: &mut Modules) -> bool {
    let routes = Routes::new(Tree::Base).under(&[file.diff.base_path().into()]);
    let older: Vec<Endpoint> = routes.into_iter().map(|route| route.endpoint).take(MAX_PEERS).collect();
    if older.len() < MIN_PEERS {
        return true;
    }
    let requests = requests::near(&older);
    let text = repo::text(Tree::Head, file.path());
    let requested = older.iter().filter(|endpoint| is_requested(endpoint, file, text.as_deref(), &requests, modules));
    requested.count() * 3 >= older.len()
}

fn is_requested(
    endpoint: &Endpoint,
    file: &File,
    text: Option<&str>,
    requests: &[Request],
    modules: &mut Modules,
) -> bool {
    // A test that writes the path in other letters would fail, unless the router ignores their case.
    if requests.iter().any(|request| endpoint.serves_in_any_case(&request.endpoint)) {
        return true;
    }
    // Where the prefix comes from another file, a test may mount the router alone and request only the rest.
    let prefixes = (1..=endpoint.segments.len()).map(|length| &endpoint.segments[..length]);
    let endings: Vec<Endpoint> = prefixes.filter_map(|prefix| endpoint.without_prefix(prefix)).collect();
    let is_rest_requested = requests.iter().any(|request| {
        endings.iter().any(|ending| ending.serves(&request.endpoint))
            && modules.uses_directly(&request.path, file.path())
    });
    let first_segment = format!("/{}", endpoint.fixed_segments().next().unwrap_or_default());
    is_rest_requested && text.is_some_and(|text| !text.contains(&first_segment))
}

/// The requests that have the route's last fixed segment. Their files are likely homes for its test.
fn similar_requests(endpoint: &Endpoint, requests: &[Request]) -> Vec<Use> {
    let last = endpoint.fixed_segments().next_back();
    let mut uses = Vec::new();
    for request in requests {
        if request.endpoint.fixed_segments().any(|segment| Some(segment) == last) {
            let name = request.endpoint.to_string();
            uses.push(Use { path: request.path.clone(), name, lines: vec![request.line], hops: 0 });
        }
    }
    uses
}
