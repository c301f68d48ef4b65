//! What a line of a doc claims to exist: names, paths and routes.

use tidegate_analysis::languages::in_vocabulary;
use tidegate_analysis::roles;
use tidegate_analysis::routes::{ANY, Endpoint, VERBS};
use tidegate_markdown::Code;
use tidegate_sdk::repo::{self, Tree};
use tidegate_text::{paths, words};

/// Names that look like code and are not.
const PROPER_NAMES: &[&str] = &["GitHub", "GitLab", "macOS", "iOS", "OAuth"];
const SETTINGS_EXTENSIONS: &[&str] = &["json", "yaml", "yml", "toml", "ini", "cfg", "conf", "xml", "txt", "sql"];
const LOCAL_HOSTS: &[&str] = &["localhost", "127.0.0.1", "0.0.0.0", "$", "{", "example."];
const COMMON_PROGRAMS: &[&str] = &["curl", "git", "docker"];

/// Whether it is so well known that no repository need declare it.
pub fn is_built_in(name: &str) -> bool {
    PROPER_NAMES.contains(&name) || in_vocabulary(name, |words| words.built_ins)
}

/// In a span, whatever looks like a name. In an example, what it calls, imports or sets.
pub fn names_in_code(code: &Code) -> Vec<&str> {
    let text = if code.in_block { without_comment(&code.text) } else { &code.text };
    let first_word = words::words(text).next().unwrap_or_default();
    let runs_another_program =
        COMMON_PROGRAMS.contains(&first_word) || in_vocabulary(first_word, |words| words.programs);
    if runs_another_program || looks_like_a_path(text) {
        return Vec::new();
    }
    let lists_names = !code.in_block || first_word == "import";
    let mut names: Vec<&str> = words::words(text).filter(|word| is_used_as_name(text, word, lists_names)).collect();
    for word in text.split([' ', '=']) {
        if word.strip_prefix("--").is_some_and(|flag| flag.starts_with(char::is_alphabetic)) {
            names.push(word);
        }
    }
    names
}

fn without_comment(line: &str) -> &str {
    let mut code = line;
    for opener in [" //", " # "] {
        if let Some(start) = code.find(opener) {
            code = &code[..start];
        }
    }
    if code.trim_start().starts_with(['/', '#', '*']) { "" } else { code }
}

/// Outside quotes, it is called, or it is compound and is either set or in a list of names.
fn is_used_as_name(text: &str, word: &str, lists_names: bool) -> bool {
    if word.starts_with(|first: char| first.is_ascii_digit()) {
        return false;
    }
    words::positions(text, word).any(|start| {
        let is_quoted = text[..start].matches(['"', '\'']).count() % 2 == 1;
        let after = &text[start + word.len()..];
        let is_called = after.starts_with('(');
        let is_set = after.starts_with([':', '=']);
        !is_quoted && (is_called || (words::is_compound(word) && (lists_names || is_set)))
    })
}

/// The words outside code spans that can only be names, such as `cartTotal`.
pub fn names_in_prose(text: &str) -> impl Iterator<Item = &str> {
    let outside_code = text.split('`').step_by(2).flat_map(str::split_whitespace);
    let outside_links = outside_code.filter(|piece| !piece.contains(['/', '#', '<']));
    outside_links.flat_map(words::words).filter(|word| word.starts_with(char::is_lowercase) && words::is_compound(word))
}

/// Whether a line of an example makes the name itself.
pub fn declares(line: &str, name: &str) -> bool {
    words::positions(line, name).any(|start| {
        let after = line[start + name.len()..].trim_start();
        match line[..start].split_whitespace().next_back() {
            Some(word_before) => in_vocabulary(word_before, |words| words.declaring_keywords),
            None => after.starts_with(":=") || after.starts_with("= "),
        }
    })
}

pub fn looks_like_a_path(text: &str) -> bool {
    if text.contains([' ', '(', '<', '*', '{', ':', '@', '~']) || text.starts_with('/') {
        return false;
    }
    let Some((top, _)) = text.split_once('/') else { return false };
    let extension = paths::extension(text);
    // A file under a hidden folder is one that users make.
    let is_settings = SETTINGS_EXTENSIONS.contains(&extension) && (top == "." || !top.starts_with('.'));
    roles::is_code(text)
        || is_settings
        || matches!(extension, "md" | "rst")
        || (!top.starts_with('.') && repo::exists(Tree::Head, top))
}

/// The module that a line of an example imports.
pub fn imported_module(line: &str) -> Option<&str> {
    let line = without_comment(line).trim();
    let first_word = words::words(line).next()?;
    if !matches!(first_word, "import" | "from") && !line.contains("require(") {
        return None;
    }
    if let Some(quoted) = line.split(['"', '\'']).nth(1) {
        return Some(quoted);
    }
    line.split([' ', ',']).nth(1).filter(|module| module.starts_with(char::is_alphabetic))
}

/// The request that a `curl` line sends to the project's own server.
fn curl_request(pieces: &[&str]) -> Option<Endpoint> {
    let arguments = &pieces[pieces.iter().position(|piece| *piece == "curl")? + 1..];
    let is_own_url = |piece: &&&str| {
        let host = piece.split_once("://").map_or(**piece, |(_, rest)| rest);
        // One that ends in a file's name is a download, or the place to save one.
        let is_a_file = host.rsplit_once('/').is_none_or(|(_, name)| name.contains('.')) || host.starts_with("$HOME");
        !is_a_file && LOCAL_HOSTS.iter().any(|local| host.trim_start_matches("api.").starts_with(local))
    };
    let stated = arguments.iter().map(|piece| piece.trim_start_matches("-X")).find(|piece| VERBS.contains(piece));
    let sends_data =
        arguments.iter().any(|piece| matches!(*piece, "-d" | "-F" | "--json") || piece.starts_with("--data"));
    let usual = match arguments.last() {
        _ if sends_data => "POST",
        // The options go on on the next line.
        Some(&"\\") => ANY,
        _ => "GET",
    };
    Endpoint::requested(stated.unwrap_or(usual), arguments.iter().find(is_own_url)?)
}

/// Each `METHOD /path`, and what `curl` requests.
pub fn requests_in(line: &str) -> Vec<Endpoint> {
    let is_separator = |character: char| character.is_whitespace() || "`\"'()|*,".contains(character);
    let pieces: Vec<&str> = line.split(is_separator).filter(|piece| !piece.is_empty()).collect();
    let mut requests = Vec::from_iter(curl_request(&pieces));
    for pair in pieces.windows(2) {
        if let [method, path] = pair
            && VERBS.contains(method)
            && path.starts_with('/')
        {
            requests.extend(Endpoint::requested(method, path.trim_end_matches(['.', ':'])));
        }
    }
    requests
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_claims_what_it_calls_imports_or_sets() {
        // Text, in a block, names.
        for (text, in_block, wanted) in [
            ("cartTotal", false, &["cartTotal"][..]),
            ("total", false, &[]),
            ("total(myCart, { maxItems: 3 }) // or sumAll()", true, &["total", "maxItems"]),
            ("import { cartTotal } from 'my_shop'", true, &["cartTotal"]),
            ("# sumAll() is gone", true, &[]),
            ("shop --dry-run --limit=3", true, &["--dry-run", "--limit"]),
            ("npm install --save-dev shop", true, &[]),
        ] {
            assert_eq!(names_in_code(&Code { line: 1, text: text.into(), in_block }), wanted, "{text}");
        }
    }

    #[test]
    fn curl_claims_only_routes_of_the_projects_own_server() {
        for (line, wanted) in [
            ("curl -d a=1 localhost:3000/orders", Some("POST /orders")),
            ("curl -XPUT $API/orders", Some("PUT /orders")),
            ("curl -o $HOME/bin/shop https://github.com/shop/shop", None),
            ("curl https://example.com/install.sh", None),
        ] {
            assert_eq!(requests_in(line).first().map(Endpoint::to_string).as_deref(), wanted, "{line}");
        }
    }

    #[test]
    fn an_example_may_declare_its_own_names() {
        for (line, wanted) in [
            ("const myCart = load()", true),
            ("def myCart():", true),
            ("  myCart := load()", true),
            ("myCart == other", false),
            ("total(myCart)", false),
        ] {
            assert_eq!(declares(line, "myCart"), wanted, "{line}");
        }
    }
}
