//! Whether each symbol, path and route that new text names exists.

use tidegate_analysis::change::Change;
use tidegate_analysis::roles::{self, Role, among};
use tidegate_analysis::routes::{Endpoint, Routes, verb};
use tidegate_markdown::{Code, Document};
use tidegate_outputs::{Failure, Fault};
use tidegate_sdk::repo::{self, ChangedFile, Matching, Tree};
use tidegate_sdk::syntax::{self, Part};
use tidegate_text::{paths, words};

/// What languages and their standard libraries bring, which no repository need declare.
const BUILT_IN: &str = "if for while switch catch function return await async import require typeof new print println printf len range \
    str int float list dict set main log error warn fetch json stringify parse then map filter reduce forEach push join split toFixed \
    toString round floor ceil max min abs setTimeout parseInt parseFloat assert assert_eq unwrap expect format vec Some Ok Err \
    Error TypeError RangeError ValueError Promise Date Number String Array Object Map Set Println Printf NaN \
    JavaScript TypeScript GitHub GitLab macOS iOS OAuth node_modules";
const OTHER_PROGRAMS: &str = "npm npx pnpm yarn pip curl git docker cargo go node python python3";
const MAX_FILES_READ: usize = 20;

pub fn faults(change: &Change, file: &ChangedFile, document: &Document) -> Vec<Failure> {
    let old_text = repo::text(Tree::Head, &file.path).unwrap_or_default();
    let code: Vec<&Code> = document.code.iter().filter(|code| file.adds_line(code.line)).collect();
    let written = || document.text.lines().zip(1..).filter(|(_, line)| file.adds_line(*line));
    let mut claims: Vec<(u32, String)> = Vec::new();

    let is_example_local = |name: &str| document.code.iter().any(|code| code.in_block && declares(&code.text, name));
    let in_code = code.iter().flat_map(|code| names_in(code).into_iter().map(|name| (code.line, name)));
    let is_prose = |line: u32| code.iter().all(|code| code.line != line || !code.in_block);
    let in_prose = written()
        .filter(|it| is_prose(it.1))
        .flat_map(|(text, line)| names_in_prose(text).map(move |name| (line, name)));
    let mut names: Vec<(u32, &str)> = in_code
        .chain(in_prose)
        .filter(|(_, name)| !among(BUILT_IN, name) && !words::contains(&old_text, name) && !is_example_local(name))
        .collect();
    names.dedup_by_key(|it| it.1);
    claims.extend(
        names
            .into_iter()
            .filter(|it| !is_in_source(it.1))
            .map(|(line, name)| (line, format!("names `{name}`, which the source does not have"))),
    );

    let spans = code.iter().filter(|code| !code.in_block && !old_text.contains(&code.text));
    let missing = spans.filter(|code| looks_like_a_path(&code.text) && !path_exists(&file.path, &code.text));
    claims.extend(missing.map(|code| (code.line, format!("names {}, which does not exist", code.text))));

    let requests = written().flat_map(|(text, line)| requests_in(text).into_iter().map(move |request| (line, request)));
    let unserved = requests.filter(|(_, request)| !is_served(request) && !old_text.contains(&request.path()));
    claims.extend(unserved.map(|(line, request)| (line, format!("shows `{request}`, which no route serves"))));

    for symbol in
        change.sources().flat_map(|source| source.present_symbols()).filter(|it| it.kind == "function" && it.exported)
    {
        let required = symbol.parameters.iter().filter(|it| !it.optional).count();
        let most = if symbol.parameters.iter().any(|it| it.variadic) { usize::MAX } else { symbol.parameters.len() };
        let wrong = code.iter().filter(|code| {
            code.arguments_of(&symbol.name).is_some_and(|it| !it.is_empty() && !(required..=most).contains(&it.len()))
        });
        claims.extend(
            wrong.map(|code| (code.line, format!("calls `{}` wrongly; it is `{}`", symbol.name, symbol.signature))),
        );
    }
    words::distinct(claims)
        .into_iter()
        .map(|(line, claim)| Failure::new(Fault::DocInvents, &file.path, format!("Line {line} {claim}.")))
        .collect()
}

/// In a span, whatever looks like a name. In an example, what it calls, imports or sets.
fn names_in(code: &Code) -> Vec<&str> {
    let text = if code.in_block {
        code.text.split(" //").next().and_then(|it| it.split(" # ").next()).unwrap_or_default()
    } else {
        &code.text
    };
    let first = words::words(text).next().unwrap_or_default();
    if code.in_block && text.trim_start().starts_with(['/', '#', '*'])
        || among(OTHER_PROGRAMS, first)
        || looks_like_a_path(text)
    {
        return Vec::new();
    }
    let quoted = |at: usize| text[..at].matches(['"', '\'']).count() % 2 == 1;
    let is_name = |word: &&str| {
        words::positions(text, word).filter(|at| !quoted(*at)).any(|at| {
            let after = &text[at + word.len()..];
            after.starts_with('(')
                || words::is_compound(word) && (!code.in_block || first == "import" || after.starts_with([':', '=']))
        })
    };
    let flags = text
        .split([' ', '='])
        .filter(|word| word.len() > 2 && word.starts_with("--") && word[2..].starts_with(char::is_alphabetic));
    words::words(text)
        .filter(|word| !word.starts_with(|c: char| c.is_ascii_digit()))
        .filter(is_name)
        .chain(flags)
        .collect()
}

fn names_in_prose(text: &str) -> impl Iterator<Item = &str> {
    let outside_code =
        text.split('`').step_by(2).flat_map(str::split_whitespace).filter(|word| !word.contains(['/', '#', '<']));
    outside_code.flat_map(words::words).filter(|word| word.starts_with(char::is_lowercase) && words::is_compound(word))
}

fn declares(line: &str, name: &str) -> bool {
    words::positions(line, name).any(|at| {
        let after = line[at + name.len()..].trim_start();
        let introduced = line[..at]
            .split_whitespace()
            .next_back()
            .is_some_and(|word| among("const let var function def fn func class as mut", word));
        introduced || line[..at].trim().is_empty() && (after.starts_with(":=") || after.starts_with("= "))
    })
}

/// A comment or a test that has the word does not make it real.
fn is_in_source(name: &str) -> bool {
    let query: Vec<String> = words::words(name).map(String::from).collect();
    let snake = query.join("_");
    let found = |query: &[String]| {
        repo::search(Tree::Head, query, Matching::Exact, &[])
            .into_iter()
            .filter(|it| it.hits.len() == query.len())
            .map(|it| it.path)
            .collect::<Vec<_>>()
    };
    let holders = words::distinct([found(&query), found(std::slice::from_ref(&snake))].concat());
    let holders: Vec<String> = holders
        .into_iter()
        .filter(|it| matches!(roles::role(it), Role::Source | Role::Config | Role::Asset | Role::Tooling))
        .take(MAX_FILES_READ)
        .collect();
    let outlines = syntax::outline(Tree::Head, &holders, &[Part::Mentions, Part::Literals]);
    let bare = name.trim_start_matches('-');
    holders.iter().zip(outlines).any(|(path, outline)| match outline {
        Ok(outline) => {
            outline.mentions.iter().any(|it| it.name == snake)
                || outline.literals.iter().any(|it| words::contains(&it.value, bare))
        }
        Err(_) => repo::text(Tree::Head, path).is_some_and(|text| words::contains(&text, bare)),
    })
}

fn looks_like_a_path(text: &str) -> bool {
    let plain = !text.contains([' ', '(', '<', '*', '{', ':', '@', '~']) && !text.starts_with('/');
    let is_code_file =
        roles::code_globs().contains(&format!("**/*.{}", paths::extension(text))) || paths::extension(text) == "md";
    let under_a_real_folder =
        text.split_once('/').is_some_and(|it| !it.0.starts_with('.') && repo::exists(Tree::Head, it.0));
    plain && (text.contains('/') && is_code_file || under_a_real_folder)
}

fn path_exists(page: &str, path: &str) -> bool {
    let at = |folder: &str| paths::resolve(folder, path).is_some_and(|it| repo::exists(Tree::Draft, &it));
    let ending = format!("**/{}", paths::as_glob(path.trim_start_matches(['.', '/'])));
    at("") || at(paths::folder(page)) || !repo::files(Tree::Draft, &[ending]).is_empty()
}

/// Each `METHOD /path`.
fn requests_in(line: &str) -> Vec<Endpoint> {
    let pieces: Vec<&str> =
        line.split(|c: char| c.is_whitespace() || "`\"'()|*,".contains(c)).filter(|piece| !piece.is_empty()).collect();
    let request = |pair: &[&str]| {
        let method = verb(pair[0]).filter(|verb| *verb == pair[0] && pair[1].starts_with('/'))?;
        Endpoint::requested(method, pair[1].trim_end_matches(['.', ':']))
    };
    pieces.windows(2).filter_map(request).collect()
}

fn is_served(request: &Endpoint) -> bool {
    let query: Vec<String> = request.fixed_segments().flat_map(words::words).map(String::from).collect();
    let holders =
        repo::search(Tree::Head, &query, Matching::Exact, &roles::code_globs()).into_iter().map(|file| file.path);
    let changed = repo::changed_files().into_iter().map(|file| file.path);
    let sources = words::distinct(holders.chain(changed).filter(|path| roles::role(path) == Role::Source));
    let contributed = tidegate_sdk::report::classified_files()
        .into_iter()
        .flat_map(|file| file.symbols)
        .filter(|it| it.kind == "route" && tidegate_analysis::change::former_name(it) != Some(&it.name));
    contributed
        .map(|route| Endpoint::parse(&route.name))
        .chain(Routes::new(Tree::Head).under(&sources).into_iter().map(|it| it.endpoint))
        .any(|it| it.serves(request))
}
