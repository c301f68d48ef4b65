//! E2E_GAP: a changed page that no browser test visits. Only for a project that has such tests.

use tidegate_analysis::change::{Change, File};
use tidegate_analysis::kinds::{E2E_GAP, ROUTE};
use tidegate_analysis::roles::{self, Role, among};
use tidegate_analysis::routes::requests::Requests;
use tidegate_analysis::routes::{Endpoint, page_url};
use tidegate_sdk::repo::{self, Matching, Tree};
use tidegate_sdk::report::{Finding, Priority, SymbolChange};
use tidegate_text::{paths, words};

const RENDERS_A_PAGE: [&str; 7] =
    [".render(", "sendFile(", ".html(", "render_template(", "TemplateResponse(", "text/html", "<html"];

/// Something that a user sees.
struct Screen<'a> {
    file: &'a File,
    name: String,
    url: Option<Endpoint>,
    line: u32,
}

pub fn find(change: &Change) -> Vec<Finding> {
    let screens: Vec<Screen> = change
        .files
        .iter()
        .filter(|file| file.changes_behaviour() && !file.is_deleted())
        .flat_map(screens_of)
        .collect();
    let came_with_one = change.files.iter().any(|file| file.role == Role::Test && roles::is_end_to_end(file.path()));
    if screens.is_empty() {
        return Vec::new();
    }
    let existing: Vec<String> =
        repo::files(Tree::Head, &[]).into_iter().filter(|path| roles::is_end_to_end(path)).collect();
    let Some(model) = existing.iter().find(|path| roles::role(path) == Role::Test).or(existing.first()) else {
        return Vec::new();
    };
    let requests = Requests::near(&screens.iter().filter_map(|screen| screen.url.clone()).collect::<Vec<_>>());
    let covered = |screen: &Screen| match &screen.url {
        Some(url) => requests.all.iter().any(|it| roles::is_end_to_end(&it.path) && url.serves(&it.endpoint)),
        None => came_with_one || is_named_by_a_test(&screen.name),
    };
    let finding = |screen: &Screen| {
        let subject =
            screen.url.as_ref().map_or(screen.name.as_str(), |url| url.fixed_segments().next_back().unwrap_or("home"));
        let is_test = roles::role(model) == Role::Test;
        let ending = paths::name(model)
            .split_once('.')
            .filter(|_| is_test)
            .map_or_else(|| format!("spec.{}", script_extension(screen.file)), |it| it.1.into());
        let test = paths::join(paths::folder(model), &format!("{}.{ending}", words::kebab(subject)));
        let (how, confidence) = if screen.url.is_some() { ("visits", 75) } else { ("mentions", 45) };
        Finding::new(
            E2E_GAP,
            Priority::Medium,
            screen.file.path(),
            format!("Users see this change to `{}`, and no browser test {how} it.", screen.name),
        )
        .line(screen.line)
        .symbol(&screen.name)
        .confidence(confidence)
        .evidence([format!("The project's browser tests are in {}.", paths::folder(model))])
        .advice(format!("Walk through it as a user would in {test}."))
        .suggest(test)
    };
    screens.iter().filter(|screen| !covered(screen)).map(finding).collect()
}

fn screens_of(file: &File) -> Vec<Screen<'_>> {
    let path = file.path();
    if among("jsx tsx vue svelte astro", paths::extension(path)) {
        let root = match paths::stem(path) {
            "page" => "app",
            "+page" => "routes",
            stem if stem.starts_with(char::is_uppercase) || stem.starts_with('_') => "",
            _ => "pages",
        };
        let url = page_url(path, root).map(|url| Endpoint::new("GET", &url));
        let is_screen = url.is_some()
            || paths::folders(path).any(|folder| among("pages views screens routes components app", folder));
        let name = url.as_ref().map_or_else(|| paths::module_name(path).into(), Endpoint::path);
        return is_screen.then(|| Screen { file, name, url, line: file.first_line(None) }).into_iter().collect();
    }
    let routes = file
        .present_symbols()
        .filter(|it| it.kind == ROUTE && it.name.starts_with("GET ") && it.change != SymbolChange::Renamed);
    let renders = |first, last| {
        let handler = words::lines(&repo::text(Tree::Head, path).unwrap_or_default(), first, last);
        RENDERS_A_PAGE.iter().any(|sign| handler.contains(sign)) || handler.contains("</")
    };
    let pages = routes.filter(|route| renders(route.line, route.end_line));
    pages
        .map(|route| Screen {
            file,
            name: route.name.clone(),
            url: Some(Endpoint::parse(&route.name)),
            line: route.line,
        })
        .collect()
}

fn is_named_by_a_test(component: &str) -> bool {
    let terms = words::terms(component);
    let matched = repo::search(Tree::Head, &terms, Matching::Part, &roles::code_globs());
    matched.iter().any(|file| file.hits.len() == terms.len() && roles::is_end_to_end(&file.path))
}

fn script_extension(file: &File) -> &'static str {
    if paths::extension(file.path()).starts_with('j') { "js" } else { "ts" }
}
