//! What users can set without calling anything: flags, environment variables and options.

use std::collections::BTreeMap;

use tidegate_analysis::roles::{self, among};
use tidegate_sdk::repo::{self, Tree};
use tidegate_sdk::report::{ChangedSymbol, SymbolChange};
use tidegate_sdk::syntax::{self, ArgumentKind, FileOutline, Part};
use tidegate_text::words;

use crate::source::{Depth, Source};

const FLAG: &str = "flag";
const VARIABLE: &str = "env";
const OPTION: &str = "option";

/// The last word of the name of a type or value that holds settings.
const HOLDERS: &str = "option opt config configuration conf cfg setting props arg";
const FLAG_MAKERS: &str = "option flag Flag add_argument addOption requiredOption long";
const ENV_READERS: [&str; 7] =
    ["process.env", "import.meta.env", "Deno.env.get", "environ", "getenv", "Getenv", "env::var"];

/// Each thing's kind and name, and its line.
type Surface = BTreeMap<(&'static str, String), u32>;

pub fn add(sources: &mut [Source]) {
    for source in sources.iter_mut().filter(|source| source.depth == Depth::Code && source.not_analysed.is_none()) {
        let sides = [(Tree::Base, source.file.base_path()), (Tree::Head, &source.file.path)];
        let texts = sides.map(|(tree, path)| repo::text(tree, path).unwrap_or_default());
        let [before, after] = [0, 1].map(|at| of(sides[at].0, sides[at].1, &texts[at]));
        for (ours, theirs, change) in [(&after, 0, SymbolChange::Added), (&before, 1, SymbolChange::Removed)] {
            let other = if theirs == 0 { &before } else { &after };
            // One that the file still, or already, speaks of was only moved.
            let is_own = |kind: &str, name: &str| kind != OPTION || !words::contains(&texts[theirs], name);
            for ((kind, name), line) in
                ours.iter().filter(|(key, _)| !other.contains_key(*key) && is_own(key.0, &key.1))
            {
                source.symbols.push(ChangedSymbol::new(name, kind, change, *line));
            }
        }
    }
}

fn of(tree: Tree, path: &str, text: &str) -> Surface {
    let Some(outline) = syntax::outline_of(tree, path, &[Part::Symbols, Part::Calls, Part::Literals, Part::Mentions])
    else {
        return Surface::new();
    };
    let found = flags(&outline, roles::family(path)).chain(variables(&outline, text)).chain(options(&outline, text));
    let mut surface = Surface::new();
    for (kind, name, line) in found.filter(|found| !outline.in_test_section(found.2) && found.1.len() > 2) {
        surface.entry((kind, name)).or_insert(line);
    }
    surface
}

type Found = (&'static str, String, u32);

fn flags<'a>(outline: &'a FileOutline, family: &'a str) -> impl Iterator<Item = Found> + 'a {
    let is_name =
        |name: &&str| name.starts_with(char::is_alphabetic) && name.chars().all(|c| c.is_alphanumeric() || c == '-');
    // A program that runs another passes flags too, but gives them no help text.
    let describes = outline.literals.iter().any(|it| among("help description", &it.value));
    let listed = outline
        .literals
        .iter()
        .filter(move |_| describes)
        .filter_map(move |it| Some((it.value.strip_prefix("--").filter(is_name)?.to_string(), it.line)));
    let made = outline.calls.iter().filter_map(move |call| {
        let texts = || {
            call.arguments
                .iter()
                .filter(|it| it.kind == ArgumentKind::Text && it.key.is_none())
                .map(|it| it.value.as_str())
        };
        let is_go_flag = family == "go"
            && (call.receiver.to_lowercase().ends_with("flag")
                || call.name.contains("Var")
                || call.on.is_some_and(|on| outline.calls[on as usize].name.ends_with("Flags")));
        let name = match &call.decorates {
            // clap's derive names a flag for its field.
            Some(field) if among("arg clap structopt", &call.name) => {
                call.arguments.iter().position(|it| it.value == "long").map(|at| {
                    call.arguments
                        .get(at + 1)
                        .filter(|next| next.kind == ArgumentKind::Text)
                        .map_or(words::kebab(field), |next| next.value.clone())
                })?
            }
            _ if is_go_flag && texts().count() > 1 => texts().next().filter(is_name)?.into(),
            _ if among(FLAG_MAKERS, &call.name) => {
                let dashed =
                    texts().flat_map(|text| text.split([' ', ',', '=', '/'])).find_map(|word| word.strip_prefix("--"));
                dashed.or(texts().next().filter(|_| call.receiver.is_empty() || family == "rs")).filter(is_name)?.into()
            }
            _ => return None,
        };
        Some((name, call.line))
    });
    listed.chain(made).map(|(name, line)| (FLAG, format!("--{name}"), line))
}

fn variables<'a>(outline: &'a FileOutline, text: &'a str) -> impl Iterator<Item = Found> + 'a {
    let is_code = |name: &str, line: u32| {
        outline.mentions.iter().any(|it| it.name == name && it.lines.contains(&line))
            || outline.literals.iter().any(|it| it.line == line && it.value == name)
    };
    text.lines().zip(1..).filter(|(line, _)| line.contains("env") || line.contains("Env")).filter_map(
        move |(line, number)| {
            let after = ENV_READERS.iter().chain(&["LookupEnv", "env ="]).find_map(|reader| line.split_once(reader))?.1;
            let name = words::words(after)
                .find(|word| *word != "get")
                .filter(|word| !word.contains(char::is_lowercase) && is_code(word, number))?;
            (!among("PATH HOME NODE_ENV SHELL TERM USER PWD", name)).then(|| (VARIABLE, name.into(), number))
        },
    )
}

fn holds_settings(name: &str) -> bool {
    words::terms(name).last().is_some_and(|last| among(HOLDERS, last))
}

fn options<'a>(outline: &'a FileOutline, text: &'a str) -> impl Iterator<Item = Found> + 'a {
    let fields = outline.symbols.iter().filter(|it| it.kind == "field").filter_map(|field| {
        let tagged = ["yaml:\"", "toml:\"", "mapstructure:\""]
            .iter()
            .find_map(|tag| field.signature.split_once(tag)?.1.split(['"', ',']).next());
        let name =
            tagged.or(field.parent.as_deref().filter(|parent| holds_settings(parent)).map(|_| field.name.as_str()))?;
        (!name.starts_with(['_', '#'])).then(|| (OPTION, name.into(), field.line))
    });
    let is_code = |name: &str, line: u32| {
        outline.literals.iter().any(|it| it.line == line && it.value == name)
            || outline.mentions.iter().any(|it| it.name == name && it.lines.contains(&line))
    };
    let read = text
        .lines()
        .zip(1..)
        .filter(|(line, _)| ["opt", "Opt", "onf", "cfg", "etting"].iter().any(|it| line.contains(it)))
        .flat_map(move |(line, number)| {
            let holders = words::distinct(
                words::words(line).filter(|word| holds_settings(word) && word.starts_with(char::is_lowercase)),
            );
            let keys = holders.into_iter().flat_map(move |holder| {
                words::positions(line, holder).filter_map(move |at| key_after(&line[at + holder.len()..]))
            });
            keys.filter(move |key| is_code(key, number)).map(move |key| (OPTION, key.into(), number))
        });
    fields.chain(read)
}

/// The key in `.key`, `["key"]` or `.get("key")`. A method is none.
fn key_after(rest: &str) -> Option<&str> {
    if let Some(quoted) = [".get(", "["].iter().find_map(|opener| rest.strip_prefix(opener)?.strip_prefix(['"', '\'']))
    {
        return quoted.split(['"', '\'']).next().filter(|key| !key.contains([' ', '{']));
    }
    let rest = rest.trim_start_matches('?').strip_prefix('.')?;
    let key = rest.split(|character| !words::is_word_char(character)).next()?;
    (!rest[key.len()..].starts_with('(')
        && key.starts_with(char::is_lowercase)
        && !holds_settings(key)
        && key != "length")
        .then_some(key)
}
