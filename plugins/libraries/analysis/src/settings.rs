//! What users can set without calling anything: flags, environment variables and options.

use std::collections::BTreeMap;

use tidegate_language::routes::calls::plain_texts;
use tidegate_language::semantics::is_flag_name;
use tidegate_sdk::repo::{self, ChangedFile, Tree};
use tidegate_sdk::report::{ChangedSymbol, SymbolChange};
use tidegate_sdk::syntax::{self, Call, FileOutline, Part, Symbol};
use tidegate_text::words;

use crate::languages::{self, in_vocabulary, vocabulary};

const FLAG: &str = "flag";
pub const VARIABLE: &str = "env";
pub const OPTION: &str = "option";

/// The last word of the name of a type or value that holds settings.
const HOLDERS: &[&str] = &["option", "opt", "config", "configuration", "conf", "cfg", "setting", "props", "arg"];
/// Only the lines with one of these are searched for holders, which is slow.
const HOLDER_HINTS: &[&[u8; 3]] = &[b"opt", b"Opt", b"onf", b"cfg", b"ett"];
const SYSTEM_VARIABLES: &[&str] = &["PATH", "HOME", "SHELL", "TERM", "USER", "PWD"];

/// Each setting that came to a file, or left it.
pub fn changed(file: &ChangedFile) -> Vec<ChangedSymbol> {
    let before = Surface::read(Tree::Base, file.base_path());
    let after = Surface::read(Tree::Head, &file.path);
    [after.absent_from(&before, SymbolChange::Added), before.absent_from(&after, SymbolChange::Removed)].concat()
}

/// The names of a file's settings of one kind.
pub fn names_in(tree: Tree, path: &str, kind: &str) -> Vec<String> {
    let settings = Surface::read(tree, path).settings.into_keys();
    settings.filter(|setting| setting.kind == kind).map(|setting| setting.name).collect()
}

pub fn is_setting(kind: &str) -> bool {
    [FLAG, VARIABLE, OPTION].contains(&kind)
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Setting {
    kind: &'static str,
    name: String,
}

/// One version of a file.
struct Surface {
    text: String,
    /// The line on which each was first found.
    settings: BTreeMap<Setting, u32>,
}

impl Surface {
    fn read(tree: Tree, path: &str) -> Self {
        let text = repo::text(tree, path).unwrap_or_default();
        let parts = [Part::Symbols, Part::Calls, Part::Literals, Part::Mentions];
        let Some(outline) = syntax::outline_of(tree, path, &parts) else {
            return Self { text, settings: BTreeMap::new() };
        };
        let mut finder = Finder { outline: &outline, settings: BTreeMap::new() };
        finder.find_flags(path);
        finder.find_variables(&text);
        finder.find_options(&text);
        Self { settings: finder.settings, text }
    }

    fn absent_from(&self, other: &Self, change: SymbolChange) -> Vec<ChangedSymbol> {
        let mut symbols = Vec::new();
        for (setting, line) in &self.settings {
            if other.settings.contains_key(setting) {
                continue;
            }
            // An option that the other version speaks of at all was only moved.
            if setting.kind != OPTION || !words::contains(&other.text, &setting.name) {
                symbols.push(ChangedSymbol::new(&setting.name, setting.kind, change, *line));
            }
        }
        symbols
    }
}

struct Finder<'a> {
    outline: &'a FileOutline,
    settings: BTreeMap<Setting, u32>,
}

impl Finder<'_> {
    fn note(&mut self, kind: &'static str, name: &str, line: u32) {
        if name.len() > 2 && !self.outline.in_test_section(line) {
            self.settings.entry(Setting { kind, name: name.into() }).or_insert(line);
        }
    }

    /// Whether a line has the name in its code, and not just in a comment.
    fn is_in_code(&self, name: &str, line: u32) -> bool {
        self.outline.mentions.iter().any(|mention| mention.name == name && mention.lines.contains(&line))
            || self.outline.literals.iter().any(|literal| literal.line == line && literal.value == name)
    }

    fn find_flags(&mut self, path: &str) {
        let outline = self.outline;
        // A program that runs another passes flags too, but gives them no help text.
        if outline.literals.iter().any(|literal| matches!(literal.value.as_str(), "help" | "description")) {
            for literal in &outline.literals {
                if literal.value.strip_prefix("--").is_some_and(is_flag_name) {
                    self.note(FLAG, &literal.value, literal.line);
                }
            }
        }
        let language = languages::semantics(path);
        for call in &outline.calls {
            if let Some(name) = flag_of_maker(call).or_else(|| language.declared_flag(call, outline)) {
                self.note(FLAG, &format!("--{name}"), call.line);
            }
        }
    }

    fn find_variables(&mut self, text: &str) {
        for (line, number) in text.lines().zip(1..) {
            if let Some(name) = variable_read_on(line)
                && self.is_in_code(name, number)
            {
                self.note(VARIABLE, name, number);
            }
        }
    }

    fn find_options(&mut self, text: &str) {
        let outline = self.outline;
        for field in outline.symbols.iter().filter(|symbol| symbol.kind == "field") {
            if let Some(name) = option_of_field(field)
                && !name.starts_with(['_', '#'])
            {
                self.note(OPTION, name, field.line);
            }
        }
        for (line, number) in text.lines().zip(1..) {
            for key in options_read_on(line) {
                if self.is_in_code(key, number) {
                    self.note(OPTION, key, number);
                }
            }
        }
    }
}

/// `program.option("-v, --verbose")`, or `option("verbose")` with no receiver.
fn flag_of_maker(call: &Call) -> Option<String> {
    if !in_vocabulary(&call.name, |words| words.flag_makers) {
        return None;
    }
    let mut pieces = plain_texts(call).flat_map(|text| text.value.split([' ', ',', '=', '/']));
    let name = match pieces.find_map(|piece| piece.strip_prefix("--")) {
        Some(dashed) => dashed,
        None if call.receiver.is_empty() => &plain_texts(call).next()?.value,
        None => return None,
    };
    if is_flag_name(name) { Some(name.into()) } else { None }
}

fn variable_read_on(line: &str) -> Option<&str> {
    if !has_any(line, &[b"env", b"Env"]) {
        return None;
    }
    let (_, rest) = vocabulary(|words| words.environment_readers).find_map(|reader| line.split_once(reader))?;
    let name = words::words(rest).find(|word| *word != "get")?;
    let is_standard = SYSTEM_VARIABLES.contains(&name) || in_vocabulary(name, |words| words.standard_variables);
    if is_standard || name.contains(char::is_lowercase) { None } else { Some(name) }
}

/// Its name in a settings file if it is tagged with one, or else its own if its type holds settings.
fn option_of_field(field: &Symbol) -> Option<&str> {
    for tag in vocabulary(|words| words.setting_tags) {
        if let Some((_, rest)) = field.signature.split_once(tag) {
            return rest.split(['"', ',']).next();
        }
    }
    if field.exported && holds_settings(field.parent.as_deref()?) { Some(&field.name) } else { None }
}

fn options_read_on(line: &str) -> Vec<&str> {
    let mut keys = Vec::new();
    if !has_any(line, HOLDER_HINTS) {
        return keys;
    }
    let holders = words::words(line).filter(|word| holds_settings(word) && word.starts_with(char::is_lowercase));
    for holder in words::distinct(holders) {
        for start in words::positions(line, holder) {
            keys.extend(key_after(&line[start + holder.len()..]));
        }
    }
    keys
}

/// `contains` would prepare a search for each piece on each line.
fn has_any(line: &str, pieces: &[&[u8; 3]]) -> bool {
    line.as_bytes().array_windows().any(|window| pieces.contains(&window))
}

fn holds_settings(name: &str) -> bool {
    words::terms(name).last().is_some_and(|last| HOLDERS.contains(&last.as_str()))
}

/// The key in `.key`, `["key"]` or `.get("key")`. A method is none.
fn key_after(rest: &str) -> Option<&str> {
    if let Some(argument) = rest.strip_prefix(".get(").or(rest.strip_prefix('['))
        && let Some(quoted) = argument.strip_prefix(['"', '\''])
    {
        return quoted.split(['"', '\'']).next().filter(|key| !key.contains([' ', '{']));
    }
    let rest = rest.trim_start_matches('?').strip_prefix('.')?;
    let key = rest.split(|character| !words::is_word_char(character)).next()?;
    let is_method = rest[key.len()..].starts_with('(');
    if is_method || !key.starts_with(char::is_lowercase) || holds_settings(key) || key == "length" {
        return None;
    }
    Some(key)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_projects_own_variables_are_found() {
        for (line, wanted) in [
            ("const port = process.env.SHOP_PORT;", Some("SHOP_PORT")),
            ("port = os.environ.get('SHOP_PORT')", Some("SHOP_PORT")),
            ("port, ok := os.LookupEnv(\"SHOP_PORT\")", Some("SHOP_PORT")),
            ("#[arg(long, env = \"SHOP_PORT\")]", Some("SHOP_PORT")),
            ("process.env.NODE_ENV", None),
            ("os.getenv('HOME')", None),
            ("process.env[name]", None),
        ] {
            assert_eq!(variable_read_on(line), wanted, "{line}");
        }
    }

    #[test]
    fn options_are_keys_of_what_holds_settings() {
        for (line, wanted) in [
            ("options?.retries + userConfig['base-url']", &["retries", "base-url"][..]),
            ("settings.get(\"timeout\")", &["timeout"]),
            ("options.map(trim)", &[]),
            ("options.length", &[]),
            ("Options.retries", &[]),
        ] {
            assert_eq!(options_read_on(line), wanted, "{line}");
        }
    }
}
