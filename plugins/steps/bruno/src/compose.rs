//! New and updated requests, in the collection's own style.

use tidegate_analysis::routes::{ANY, Endpoint};
use tidegate_sdk::repo::{self, Tree};
use tidegate_text::{paths, words};

use crate::collection::Collection;
use crate::request::{Content, Format, Request};
use crate::{bru, yaml};

/// A request for a route that has none. `handler` is the route's code.
pub fn fresh(collection: &Collection, route: &Endpoint, handler: &str) -> (Request, String) {
    let relative =
        |request: &Request| collection.base_paths(request).iter().find_map(|base| route.without_prefix(base));
    let kinship = |request: &Request| {
        let pair = relative(request).zip(request.endpoint());
        pair.map_or(0, |(ours, theirs)| {
            ours.segments.iter().zip(&theirs.segments).take_while(|(a, b)| a == b && !is_generic(a)).count()
        })
    };
    let model =
        collection.requests.iter().rev().max_by_key(|request| (kinship(request), request.base_variable().is_some()));
    let seen = model.and_then(relative).unwrap_or_else(|| route.clone());
    let resource = seen.fixed_segments().find(|segment| !is_generic(segment));
    let has_folders = collection.requests.iter().all(|request| paths::folder(&request.path) != collection.root);
    let folder = match (model, resource) {
        (Some(model), _) if kinship(model) > 0 => paths::folder(&model.path).into(),
        (Some(_), Some(resource)) if has_folders => paths::join(&collection.root, &words::kebab(resource)),
        _ => collection.root.clone(),
    };

    let method = if route.method == ANY { "GET" } else { &route.method };
    let name = title(method, &seen);
    let stem = if model.is_some_and(|model| paths::name(&model.path).contains(' ')) {
        name.clone()
    } else {
        words::kebab(&name)
    };
    let is_free = |path: &String| {
        !repo::exists(Tree::Head, path) && collection.requests.iter().all(|request| request.path != *path)
    };
    let suffixes = std::iter::once(String::new()).chain((2..).map(|number| format!("-{number}")));
    let path =
        suffixes.map(|it| paths::join(&folder, &format!("{stem}{it}.{}", collection.format.extension()))).find(is_free);
    let base_variable =
        collection.variables.iter().find(|(_, value)| value.starts_with("http")).map_or("baseUrl", |(name, _)| name);
    let origin = model.map_or_else(|| format!("{{{{{base_variable}}}}}"), |model| model.origin().into());
    let neighbours = collection.requests.iter().filter(|request| paths::folder(&request.path) == folder);
    let request = Request {
        path: path.unwrap_or_default(),
        name,
        seq: neighbours.map(|request| request.seq).max().unwrap_or(0).saturating_add(1),
        tags: Vec::new(),
        method: method.into(),
        url: format!("{origin}{}", url_path(&seen)),
        inherits_auth: model.is_some_and(|model| model.inherits_auth),
        path_values: path_values(collection, &seen, &[]),
    };
    let content = content(method, handler);
    let text =
        if collection.format == Format::Bru { bru::write(&request, &content) } else { yaml::write(&request, &content) };
    (request, text)
}

/// An old request, pointed at where its route now is.
pub fn moved(collection: &Collection, old: &Request, was: &Endpoint, route: &Endpoint) -> Option<(Request, String)> {
    let was_seen = collection.seen_by(old, was)?;
    let seen = route.without_prefix(&was.segments[..was.segments.len() - was_seen.segments.len()])?;
    let (written, query) = old.url[old.origin().len()..]
        .split_at(old.url[old.origin().len()..].find('?').unwrap_or(old.url.len() - old.origin().len()));
    // What stood for each parameter, such as `42` or `{{orderId}}`, stays.
    let parts = written.split('/').filter(|part| !part.is_empty());
    let mut given = parts.zip(&was_seen.segments).filter(|(_, segment)| segment.contains('{')).map(|pair| pair.0);
    let fill = |segment: &String| match segment
        .contains('{')
        .then(|| given.next())
        .flatten()
        .filter(|part| !part.starts_with(':'))
    {
        Some(part) => format!("/{part}"),
        None => format!("/{}", url_segment(segment)),
    };
    let path: String = seen.segments.iter().map(fill).collect();
    let mut values = path_values(collection, &seen, &old.path_values);
    values.retain(|(name, _)| words::contains(&path, &format!(":{name}")));
    let method = if route.method == ANY { old.method.clone() } else { route.method.clone() };
    let request = Request { method, url: format!("{}{path}{query}", old.origin()), path_values: values, ..old.clone() };
    let text = repo::text(Tree::Head, &old.path)?;
    let text =
        if collection.format == Format::Bru { bru::update(&text, &request) } else { yaml::update(&text, &request) };
    Some((request, text?))
}

fn is_generic(segment: &str) -> bool {
    segment == "api" || segment.strip_prefix('v').is_some_and(|rest| rest.parse::<u32>().is_ok())
}

fn title(method: &str, route: &Endpoint) -> String {
    let fixed: Vec<String> = route.fixed_segments().filter(|it| !is_generic(it)).flat_map(words::parts).collect();
    let by = route
        .parameters()
        .last()
        .filter(|it| !it.is_empty())
        .map(|name| format!(" by {}", words::parts(name).join(" ")))
        .unwrap_or_default();
    let subject = if fixed.is_empty() { "root".into() } else { fixed.join(" ") };
    format!("{}{} {subject}{by}", &method[..1], method[1..].to_lowercase())
}

fn parameter_name(segment: &str) -> Option<&str> {
    let name = segment.strip_prefix('{')?.strip_suffix('}')?.trim_start_matches('*');
    Some(if name.is_empty() { "path" } else { name })
}

fn url_segment(segment: &str) -> String {
    parameter_name(segment).map_or_else(|| segment.replace(char::is_whitespace, "%20"), |name| format!(":{name}"))
}

fn url_path(route: &Endpoint) -> String {
    format!("/{}", route.segments.iter().map(|segment| url_segment(segment)).collect::<Vec<_>>().join("/"))
}

/// The value that the request had in that place, else what the collection uses for that name.
fn path_values(collection: &Collection, route: &Endpoint, own: &[(String, String)]) -> Vec<(String, String)> {
    let value = |(at, name): (usize, &str)| {
        let mut known =
            collection.requests.iter().flat_map(|request| &request.path_values).filter(|pair| pair.0 == name);
        (name.into(), own.get(at).or_else(|| known.next()).map_or("1".into(), |pair| pair.1.clone()))
    };
    route.segments.iter().filter_map(|segment| parameter_name(segment)).enumerate().map(value).collect()
}

/// What the handler reads and answers, as far as its text shows.
fn content(method: &str, handler: &str) -> Content {
    let fields = |source: &str| -> Vec<String> {
        let accessed = words::positions(handler, source).filter_map(|at| {
            let rest = &handler[at + source.len()..];
            let rest = [".get(", "?.", ".", "[", "("].iter().find_map(|opener| rest.strip_prefix(opener))?;
            words::words(rest.trim_start_matches(['"', '\'']))
                .next()
                .filter(|word| rest.trim_start_matches(['"', '\'']).starts_with(word))
        });
        let unpacked =
            handler.split([';', '\n']).filter(|line| line.trim_end().trim_end_matches("()").ends_with(source));
        let unpacked =
            unpacked.filter_map(|line| line.rsplit_once('}')?.0.rsplit_once('{')).flat_map(|it| it.1.split(','));
        words::distinct(accessed.chain(unpacked.filter_map(|field| words::words(field).next())).map(String::from))
    };
    let body: serde_json::Map<_, _> =
        [".body", "req.json", "request.json"].into_iter().flat_map(fields).map(|name| (name, "".into())).collect();
    let success =
        words::words(handler).filter_map(|word| word.parse().ok()).find(|status| (200..=204).contains(status));
    Content {
        query: [".query", "request.args"].into_iter().flat_map(fields).collect(),
        json_body: matches!(method, "POST" | "PUT" | "PATCH").then(|| format!("{:#}", serde_json::Value::from(body))),
        status: success.map_or(("lt", 400), |status| ("eq", status)),
    }
}
