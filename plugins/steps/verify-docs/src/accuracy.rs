//! Whether each symbol, path and route that new text names exists.

use tidegate_analysis::change::{Change, accepts, former_name};
use tidegate_analysis::kinds::ROUTE;
use tidegate_analysis::roles::{self, Role};
use tidegate_analysis::routes::{Endpoint, Routes};
use tidegate_analysis::search;
use tidegate_markdown::{Code, Document};
use tidegate_outputs::{Failure, Fault};
use tidegate_sdk::repo::{self, ChangedFile, Matching, Tree};
use tidegate_sdk::report;
use tidegate_sdk::syntax::{self, Parameter, Part};
use tidegate_text::{paths, words};

use crate::{claims, sphinx};

const MAX_FILES_READ: usize = 20;
const BUILD_FOLDERS: [&str; 2] = ["dist", "build"];

pub fn faults(change: &Change, file: &ChangedFile, document: &Document) -> Vec<Failure> {
    let edit = Edit {
        path: &file.path,
        document,
        old_text: repo::text(Tree::Head, &file.path).unwrap_or_default(),
        lines: document.text.lines().zip(1..).filter(|(_, line)| file.adds_line(*line)).collect(),
        code: document.code.iter().filter(|code| file.adds_line(code.line)).collect(),
    };
    let details = [
        edit.unknown_names(),
        edit.missing_paths(),
        edit.missing_modules(),
        edit.unserved_requests(),
        edit.wrong_calls(change),
        sphinx::broken_references(file, &document.text),
    ];
    let details = words::distinct(details.concat());
    details.into_iter().map(|detail| Failure::new(Fault::DocInvents, &file.path, detail)).collect()
}

/// What an edit wrote on a page. Each check gives a sentence for each fault, and passes what the page said before.
struct Edit<'a> {
    path: &'a str,
    document: &'a Document,
    old_text: String,
    /// Each with its number.
    lines: Vec<(&'a str, u32)>,
    code: Vec<&'a Code>,
}

impl Edit<'_> {
    fn unknown_names(&self) -> Vec<String> {
        let mut names: Vec<(&str, u32)> = Vec::new();
        for code in &self.code {
            names.extend(claims::names_in_code(code).into_iter().map(|name| (name, code.line)));
        }
        for &(text, line) in &self.lines {
            if !self.code.iter().any(|code| code.in_block && code.line == line) {
                names.extend(claims::names_in_prose(text).map(|name| (name, line)));
            }
        }
        names.retain(|(name, _)| {
            !claims::is_built_in(name) && !words::contains(&self.old_text, name) && !self.is_declared_by_example(name)
        });
        names.dedup_by_key(|(name, _)| *name);
        names.retain(|(name, _)| !is_in_source(name));
        names
            .iter()
            .map(|(name, line)| format!("Line {line} names `{name}`, which the source does not have."))
            .collect()
    }

    fn is_declared_by_example(&self, name: &str) -> bool {
        self.document.code.iter().any(|code| code.in_block && claims::declares(&code.text, name))
    }

    fn missing_paths(&self) -> Vec<String> {
        let mut details = Vec::new();
        for span in self.code.iter().filter(|code| !code.in_block && !self.old_text.contains(&code.text)) {
            if claims::looks_like_a_path(&span.text)
                && !path_exists(self.path, &span.text)
                && !is_path_in_source(&span.text)
            {
                details.push(format!("Line {} names {}, which does not exist.", span.line, span.text));
            }
        }
        details
    }

    fn missing_modules(&self) -> Vec<String> {
        let mut details = Vec::new();
        for code in &self.code {
            if let Some(module) = claims::imported_module(&code.text)
                && !self.old_text.contains(module)
                && !module_exists(self.path, module)
            {
                details.push(format!("Line {} imports {module}, which does not exist.", code.line));
            }
        }
        details
    }

    fn unserved_requests(&self) -> Vec<String> {
        let mut details = Vec::new();
        for (text, line) in &self.lines {
            for request in claims::requests_in(text) {
                if !self.old_text.contains(&request.path()) && !is_served(&request) {
                    details.push(format!("Line {line} shows `{request}`, which no route serves."));
                }
            }
        }
        details
    }

    fn wrong_calls(&self, change: &Change) -> Vec<String> {
        let symbols = change.sources().flat_map(|source| source.present_symbols());
        let mut details = Vec::new();
        for function in symbols.filter(|symbol| symbol.kind == "function" && symbol.exported) {
            for code in &self.code {
                // Empty brackets only mark a name as a function's.
                if let Some(arguments) = code.arguments_of(&function.name)
                    && !arguments.is_empty()
                    && (!accepts(&function.parameters, arguments.len())
                        || is_out_of_order(&arguments, &function.parameters))
                {
                    let (name, signature) = (&function.name, &function.signature);
                    details.push(format!("Line {} calls `{name}` wrongly; it is `{signature}`.", code.line));
                }
            }
        }
        details
    }
}

/// Whether the arguments that are named as parameters come in another order than those.
fn is_out_of_order(arguments: &[String], parameters: &[Parameter]) -> bool {
    let position = |argument: &String| {
        let name = argument.split(':').next().unwrap_or_default().trim().trim_end_matches('?');
        parameters.iter().position(|parameter| parameter.name == name)
    };
    !arguments.iter().filter_map(position).is_sorted()
}

/// A file that the product writes, or that users make for it, is named in its source.
fn is_path_in_source(path: &str) -> bool {
    let holders = search::files_with_all(&words::words(path).map(String::from).collect::<Vec<_>>(), &[]);
    let mut sources = holders.iter().filter(|holder| roles::is_source(holder)).take(MAX_FILES_READ);
    sources.any(|source| repo::text(Tree::Head, source).is_some_and(|text| text.contains(path)))
}

/// A module from elsewhere cannot be looked up here, and passes.
fn module_exists(page: &str, module: &str) -> bool {
    let is_relative = module.starts_with("./") || module.starts_with("../");
    let path = if module.contains('/') { module.into() } else { module.replace('.', "/") };
    let path = path.trim_start_matches(['.', '/']);
    let has_file = |path: &str| {
        let stem = if roles::is_code(path) { path.rsplit_once('.').map_or(path, |(stem, _)| stem) } else { path };
        let stem = paths::as_glob(stem);
        path_exists(page, path)
            || !repo::files(Tree::Draft, &[format!("**/{stem}.*"), format!("**/{stem}/*")]).is_empty()
    };
    if paths::folders(path).any(|folder| BUILD_FOLDERS.contains(&folder)) {
        return true;
    }
    if is_relative {
        // A bare name, such as `./App`, is the reader's own file.
        return !path.contains(['/', '.']) || has_file(path);
    }
    // Within one of the project's own packages, the rest of the path must be there.
    let Some((package, inner)) = path.split_once('/') else { return true };
    let folders = [format!("{}/*", paths::as_glob(package)), format!("src/{}/*", paths::as_glob(package))];
    let is_own_folder =
        !module.contains('/') && repo::files(Tree::Head, &folders).iter().any(|file| roles::is_source(file));
    let manifests = repo::files(Tree::Head, &["*.{json,toml}".into()]);
    let texts: Vec<String> = repo::read(Tree::Head, &manifests).into_iter().flatten().collect();
    let is_own_name = texts.iter().any(|text| text.contains(&format!("\"name\": \"{package}\"")));
    let is_exported = texts.iter().any(|text| text.contains(&format!("\"./{inner}\"")));
    !(is_own_folder || is_own_name) || is_exported || has_file(if is_own_name { inner } else { path })
}

/// A comment or a test that has the word does not make it real.
pub fn is_in_source(name: &str) -> bool {
    let name_words: Vec<String> = words::words(name).map(String::from).collect();
    // Code may spell `--dry-run` as `dry_run`.
    let identifier = name_words.join("_");
    let mut paths = search::files_with_all(&name_words, &[]);
    paths.extend(search::files_with_all(std::slice::from_ref(&identifier), &[]));
    let is_product =
        |path: &String| matches!(roles::role(path), Role::Source | Role::Config | Role::Asset | Role::Tooling);
    let paths: Vec<String> = words::distinct(paths).into_iter().filter(is_product).take(MAX_FILES_READ).collect();

    let outlines = syntax::outline(Tree::Head, &paths, &[Part::Mentions, Part::Literals]);
    let without_dashes = name.trim_start_matches('-');
    paths.iter().zip(outlines).any(|(path, outline)| match outline {
        Ok(outline) => {
            outline.mentions.iter().any(|mention| mention.name == identifier)
                || outline.literals.iter().any(|literal| words::contains(&literal.value, without_dashes))
        }
        Err(_) => repo::text(Tree::Head, path).is_some_and(|text| words::contains(&text, without_dashes)),
    })
}

/// From the root, from the page, or as the end of any path.
fn path_exists(page: &str, path: &str) -> bool {
    for folder in ["", paths::folder(page)] {
        if paths::resolve(folder, path).is_some_and(|resolved| repo::exists(Tree::Draft, &resolved)) {
            return true;
        }
    }
    let ending = format!("**/{}", paths::as_glob(path.trim_start_matches(['.', '/'])));
    !repo::files(Tree::Draft, &[ending]).is_empty()
}

fn is_served(request: &Endpoint) -> bool {
    // Other steps may have classified routes of frameworks that are not known here.
    for symbol in report::classified_files().iter().flat_map(|file| &file.symbols) {
        let is_present_route = symbol.kind == ROUTE && former_name(symbol) != Some(&symbol.name);
        if is_present_route && Endpoint::parse(&symbol.name).serves(request) {
            return true;
        }
    }
    let query: Vec<String> = request.fixed_segments().flat_map(words::words).map(String::from).collect();
    let holders = repo::search(Tree::Head, &query, Matching::Exact, &roles::code_globs());
    let mut paths: Vec<String> = holders.into_iter().map(|file| file.path).collect();
    paths.extend(repo::changed_files().into_iter().map(|file| file.path));
    paths.retain(|path| roles::is_source(path));
    Routes::new(Tree::Head).under(&words::distinct(paths)).iter().any(|route| route.endpoint.serves(request))
}
