//! NEW_DOC_NEEDED for a new route that the project's OpenAPI file lacks.

use tidegate_analysis::change::{Change, File};
use tidegate_analysis::kinds::NEW_DOC_NEEDED;
use tidegate_analysis::roles;
use tidegate_analysis::routes::Routes;
use tidegate_language::routes::Endpoint;
use tidegate_sdk::repo::{self, Tree};
use tidegate_sdk::report::{Finding, Priority, SymbolChange};

const FILES: &str = "**/*{openapi,swagger}*.{json,yaml,yml}";

pub fn find(change: &Change) -> Vec<Finding> {
    let added: Vec<_> = change.routes().filter(|(_, route)| route.change == SymbolChange::Added).collect();
    let mut findings = Vec::new();
    if added.is_empty() {
        return findings;
    }
    for path in repo::files(Tree::Head, &[FILES.into()]).iter().filter(|path| !roles::is_test_side(path)) {
        let listed = operations(&repo::text(Tree::Head, path).unwrap_or_default());
        for (file, route) in &added {
            if !has(&listed, &Endpoint::parse(&route.name)) && describes(&listed, file) {
                let message = format!("The route `{}` is new, and {path} lacks it.", route.name);
                let finding = Finding::new(NEW_DOC_NEEDED, Priority::Medium, file.path(), message).line(route.line);
                findings.push(
                    finding
                        .symbol(&route.name)
                        .key(path)
                        .confidence(85)
                        .advice(format!("Add it to {path}."))
                        .suggest(path),
                );
            }
        }
    }
    findings
}

/// Whether it has most of the file's older routes.
fn describes(listed: &[Endpoint], file: &File) -> bool {
    let older = Routes::new(Tree::Base).under(&[file.diff.base_path().into()]);
    older.iter().filter(|route| has(listed, &route.endpoint)).count() * 2 > older.len()
}

/// Its paths may leave out a prefix that the server's address has.
fn has(listed: &[Endpoint], route: &Endpoint) -> bool {
    let mut endings =
        (0..route.segments.len().max(1)).filter_map(|length| route.without_prefix(&route.segments[..length]));
    endings.any(|ending| listed.iter().any(|operation| operation.same_shape(&ending)))
}

/// In YAML and in indented JSON alike, a path is a key on a line of its own, and so is each of its methods.
fn operations(text: &str) -> Vec<Endpoint> {
    let mut found = Vec::new();
    let mut path = None;
    for line in text.lines() {
        let Some((key, _)) = line.trim().split_once(':') else { continue };
        let key = key.trim_matches(['"', '\'']);
        if key.starts_with('/') {
            path = Some(key);
        } else if let Some(path) = path
            && ["get", "put", "post", "patch", "delete", "head", "options"].contains(&key)
        {
            found.push(Endpoint::new(&key.to_uppercase(), path));
        }
    }
    found
}
