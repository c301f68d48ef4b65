//! Next.js, and the frameworks like it in which a file's path is its URL.

use tidegate_language::routes::{ANY, Declared, Link, RouteFile, Router, SourceFile, VERBS};
use tidegate_sdk::repo;
use tidegate_sdk::syntax::FileOutline;
use tidegate_text::paths;

struct Export<'a> {
    public_name: &'a str,
    local_name: &'a str,
    line: u32,
}

/// `app/**/route.js` exports a handler for each method. A file under `pages/api/` exports one for all.
pub fn add_handlers(source: &SourceFile, routes: &mut RouteFile) {
    let is_app_route = paths::stem(source.path) == "route";
    let Some(url) = page_url(source.path, if is_app_route { "app" } else { "pages" }) else { return };
    let is_api = is_app_route || url == "/api" || url.starts_with("/api/");
    if !is_api || !uses_next(source) {
        return;
    }
    for export in exports(source.outline) {
        let method = match export.public_name {
            name if is_app_route && VERBS.contains(&name) => name,
            "default" if !is_app_route => ANY,
            _ => continue,
        };
        if routes.endpoints.iter().any(|known| known.method == method) {
            continue;
        }
        let handler = source.outline.symbols.iter().find(|symbol| symbol.name == export.local_name);
        routes.endpoints.push(Declared {
            router: Link::Own(Router::Of(String::new())),
            method: method.into(),
            path: url.clone(),
            line: handler.map_or(export.line, |handler| handler.line),
            end_line: handler.map_or(export.line, |handler| handler.end_line),
            handlers: vec![export.local_name.into()],
        });
    }
}

fn uses_next(source: &SourceFile) -> bool {
    paths::ancestors(source.path).any(|folder| {
        let manifest = repo::text(source.tree, &paths::join(folder, "package.json"));
        manifest.is_some_and(|text| text.contains("\"next\""))
    })
}

fn exports(outline: &FileOutline) -> Vec<Export<'_>> {
    let mut exports = Vec::new();
    for symbol in outline.symbols.iter().filter(|symbol| symbol.exported && symbol.parent.is_none()) {
        exports.push(Export { public_name: &symbol.name, local_name: &symbol.name, line: symbol.line });
    }
    for import in outline.imports.iter().filter(|import| import.reexport) {
        for binding in &import.bindings {
            exports.push(Export { public_name: &binding.alias, local_name: &binding.name, line: import.line });
        }
    }
    exports
}

/// The URL of a file, if it is under a folder called `root`.
pub fn page_url(path: &str, root: &str) -> Option<String> {
    let mut folders = paths::folders(path).skip_while(|folder| *folder != root);
    folders.next()?;
    // Groups such as `(shop)` and slots such as `@modal` are not part of the URL.
    let mut segments: Vec<&str> = folders.filter(|folder| !folder.starts_with(['(', '@'])).collect();
    if let Some((stem, _)) = paths::name(path).rsplit_once('.')
        && !matches!(stem, "index" | "page" | "+page" | "route")
    {
        segments.push(stem);
    }
    Some(format!("/{}", segments.join("/")))
}
