//! New and updated requests, in the collection's own style.

use tidegate_analysis::routes::{ANY, Endpoint};
use tidegate_sdk::repo::{self, Tree};
use tidegate_text::{paths, words};

use crate::collection::Collection;
use crate::handler;
use crate::request::{Pair, Request, RequestFile};

/// A request for a route that has none. `handler_text` is the route's code.
pub fn new_request(collection: &Collection, route: &Endpoint, handler_text: &str) -> RequestFile {
    // The most closely related request shows how this collection writes them. Of equals, the first is taken.
    let model = collection
        .requests
        .iter()
        .rev()
        .max_by_key(|request| (shared_segments(collection, request, route), request.base_variable().is_some()));
    let relative = model.and_then(|model| relative_to_base(collection, model, route));
    let relative = relative.unwrap_or_else(|| route.clone());
    let folder = match model {
        Some(model) if shared_segments(collection, model, route) > 0 => paths::folder(&model.path).into(),
        Some(_) => folder_for_new_resource(collection, &relative),
        None => collection.root.clone(),
    };

    let method = if route.method == ANY { "GET" } else { &route.method };
    let name = title(method, &relative);
    let names_have_spaces = model.is_some_and(|model| paths::name(&model.path).contains(' '));
    let stem = if names_have_spaces { name.clone() } else { words::kebab(&name) };
    let origin = match model {
        Some(model) => model.origin().into(),
        None => default_origin(collection),
    };
    let segments: Vec<String> = relative.segments.iter().map(|segment| url_segment(segment)).collect();
    let request = Request {
        path: free_path(collection, &folder, &stem),
        name,
        seq: next_seq(collection, &folder),
        tags: Vec::new(),
        method: method.into(),
        url: format!("{origin}/{}", segments.join("/")),
        inherits_auth: model.is_some_and(|model| model.inherits_auth),
        path_values: path_values(collection, &relative, &[]),
    };
    let text = collection.format.write(&request, &handler::content(method, handler_text));
    RequestFile { request, text }
}

/// An old request, pointed at where its route now is. None if its base URL or its file does not allow that.
pub fn moved_request(
    collection: &Collection,
    old: &Request,
    old_route: &Endpoint,
    route: &Endpoint,
) -> Option<RequestFile> {
    let old_relative = collection.as_requested(old, old_route)?;
    let base_length = old_route.segments.len() - old_relative.segments.len();
    let relative = route.without_prefix(&old_route.segments[..base_length])?;

    let after_origin = &old.url[old.origin().len()..];
    let (old_path, query) = after_origin.split_at(after_origin.find('?').unwrap_or(after_origin.len()));
    let path = moved_path(old_path, &old_relative, &relative);
    let mut values = path_values(collection, &relative, &old.path_values);
    values.retain(|pair| words::contains(&path, &format!(":{}", pair.name)));
    let method = if route.method == ANY { old.method.clone() } else { route.method.clone() };
    let request = Request { method, url: format!("{}{path}{query}", old.origin()), path_values: values, ..old.clone() };

    let old_text = repo::text(Tree::Head, &old.path)?;
    let text = collection.format.update(&old_text, &request)?;
    Some(RequestFile { request, text })
}

/// The URL path for `route`. What `old_path` had in place of each parameter, such as `42` or `{{orderId}}`, stays.
fn moved_path(old_path: &str, old_route: &Endpoint, route: &Endpoint) -> String {
    let mut arguments = Vec::new();
    for (part, segment) in old_path.split('/').filter(|part| !part.is_empty()).zip(&old_route.segments) {
        if segment.contains('{') {
            arguments.push(part);
        }
    }
    let mut arguments = arguments.into_iter();
    let mut path = String::new();
    for segment in &route.segments {
        path.push('/');
        if segment.contains('{')
            && let Some(argument) = arguments.next()
            && !argument.starts_with(':')
        {
            path += argument;
        } else {
            path += &url_segment(segment);
        }
    }
    path
}

/// The route without the part that the request's base URL holds.
fn relative_to_base(collection: &Collection, request: &Request, route: &Endpoint) -> Option<Endpoint> {
    collection.base_paths(request).iter().find_map(|base| route.without_prefix(base))
}

/// How many leading segments a request has in common with a route, up to the first generic one.
fn shared_segments(collection: &Collection, request: &Request, route: &Endpoint) -> usize {
    let Some(relative) = relative_to_base(collection, request, route) else { return 0 };
    let Some(requested) = request.endpoint() else { return 0 };
    let pairs = relative.segments.iter().zip(&requested.segments);
    pairs.take_while(|(ours, theirs)| ours == theirs && !is_generic(ours)).count()
}

/// Segments such as `api` and `v2` say nothing about what is requested.
fn is_generic(segment: &str) -> bool {
    segment == "api" || segment.strip_prefix('v').is_some_and(|rest| rest.parse::<u32>().is_ok())
}

/// A folder of its own, if the collection keeps all its requests in folders.
fn folder_for_new_resource(collection: &Collection, route: &Endpoint) -> String {
    let uses_folders = collection.requests.iter().all(|request| paths::folder(&request.path) != collection.root);
    match route.fixed_segments().find(|segment| !is_generic(segment)) {
        Some(resource) if uses_folders => paths::join(&collection.root, &words::kebab(resource)),
        _ => collection.root.clone(),
    }
}

/// Adds `-2`, `-3` and so on to the stem until no file and no planned request has the path.
fn free_path(collection: &Collection, folder: &str, stem: &str) -> String {
    let extension = collection.format.extension();
    let mut path = paths::join(folder, &format!("{stem}.{extension}"));
    let mut number = 1;
    while repo::exists(Tree::Head, &path) || collection.requests.iter().any(|request| request.path == path) {
        number += 1;
        path = paths::join(folder, &format!("{stem}-{number}.{extension}"));
    }
    path
}

fn next_seq(collection: &Collection, folder: &str) -> u32 {
    let neighbours = collection.requests.iter().filter(|request| paths::folder(&request.path) == folder);
    let last = neighbours.map(|request| request.seq).max().unwrap_or(0);
    last.saturating_add(1)
}

/// For a collection with no request to copy from: the first variable that holds a URL.
fn default_origin(collection: &Collection) -> String {
    let variable = collection.variables.iter().find(|variable| variable.value.starts_with("http"));
    let name = variable.map_or("baseUrl", |variable| &variable.name);
    ["{{", name, "}}"].concat()
}

/// Such as "Get orders by id".
fn title(method: &str, route: &Endpoint) -> String {
    let resources = route.fixed_segments().filter(|segment| !is_generic(segment));
    let resource_words: Vec<String> = resources.flat_map(words::parts).collect();
    let subject = if resource_words.is_empty() { "root".into() } else { resource_words.join(" ") };
    let mut title = format!("{}{} {subject}", &method[..1], method[1..].to_lowercase());
    if let Some(parameter) = route.parameters().last()
        && !parameter.is_empty()
    {
        title += &format!(" by {}", words::parts(parameter).join(" "));
    }
    title
}

fn parameter_name(segment: &str) -> Option<&str> {
    let name = segment.strip_prefix('{')?.strip_suffix('}')?.trim_start_matches('*');
    Some(if name.is_empty() { "path" } else { name })
}

/// A route's segment as Bruno writes it.
fn url_segment(segment: &str) -> String {
    match parameter_name(segment) {
        Some(name) => format!(":{name}"),
        None => segment.replace(char::is_whitespace, "%20"),
    }
}

/// For each parameter, the value that the request had in that position, else what the collection uses for that name.
fn path_values(collection: &Collection, route: &Endpoint, old_values: &[Pair]) -> Vec<Pair> {
    let mut values = Vec::new();
    let names = route.segments.iter().filter_map(|segment| parameter_name(segment));
    for (position, name) in names.enumerate() {
        let mut used = collection.requests.iter().flat_map(|request| &request.path_values);
        let known = old_values.get(position).or_else(|| used.find(|pair| pair.name == name));
        let value = known.map_or("1", |pair| &pair.value);
        values.push(Pair { name: name.into(), value: value.into() });
    }
    values
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_moved_request_keeps_its_arguments() {
        let cases = [
            ("/orders/42", "GET /v2/orders/{id}", "/v2/orders/42"),
            ("/orders/{{orderId}}", "GET /purchases/{key}", "/purchases/{{orderId}}"),
            ("/orders/:id", "GET /purchases/{key}", "/purchases/:key"),
            ("/orders/42", "GET /orders/{id}/items/{item}", "/orders/42/items/:item"),
        ];
        for (old_path, route, expected) in cases {
            assert_eq!(moved_path(old_path, &Endpoint::parse("GET /orders/{id}"), &Endpoint::parse(route)), expected);
        }
    }

    #[test]
    fn a_title_names_the_method_the_resource_and_the_last_parameter() {
        let cases = [
            ("GET /api/v1/orders/{orderId}", "Get orders by order id"),
            ("POST /line-items", "Post line items"),
            ("GET /", "Get root"),
        ];
        for (route, expected) in cases {
            let route = Endpoint::parse(route);
            assert_eq!(title(&route.method, &route), expected);
        }
    }
}
