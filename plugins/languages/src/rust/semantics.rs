//! What Rust code means.

use tidegate_language::routes::calls::plain_texts;
use tidegate_language::semantics::{Semantics, Vocabulary, is_flag_name};
use tidegate_sdk::syntax::{ArgumentKind, Call, FileOutline};
use tidegate_text::words;

use super::Rust;

static VOCABULARY: Vocabulary = Vocabulary {
    keywords: &["const", "let", "self", "err", "none", "pub", "fn", "mut", "str", "async", "await"],
    declaring_keywords: &["const", "let", "fn", "as", "mut"],
    built_ins: &["println", "assert", "assert_eq", "unwrap", "expect", "format", "vec", "Some", "Ok", "Err"],
    programs: &["cargo"],
    tidying_tools: &["clippy", "rustfmt"],
    entry_stems: &["mod", "main", "lib"],
    flag_makers: &["long"],
    environment_readers: &["env::var", "env ="],
    black_box_names: &["Command", "cargo_bin"],
    request_senders: &["Request"],
    formatters: &["format"],
    ..Vocabulary::NONE
};

impl Semantics for Rust {
    fn vocabulary(&self) -> &'static Vocabulary {
        &VOCABULARY
    }

    fn imports_are_mentions(&self) -> bool {
        false
    }

    fn declared_flag(&self, call: &Call, _: &FileOutline) -> Option<String> {
        match call.name.as_str() {
            "arg" | "clap" | "structopt" => derived_flag(call),
            // Builders take a flag's name without its dashes.
            "long" | "flag" | "option" => {
                let name = &plain_texts(call).next()?.value;
                if is_flag_name(name) { Some(name.clone()) } else { None }
            }
            _ => None,
        }
    }
}

/// clap's `#[arg(long = "name")]`. With `long` alone, the flag is named for its field.
fn derived_flag(attribute: &Call) -> Option<String> {
    let field = attribute.decorates.as_ref()?;
    let long = attribute.arguments.iter().position(|argument| argument.value == "long")?;
    match attribute.arguments.get(long + 1) {
        Some(name) if name.kind == ArgumentKind::Text => Some(name.value.clone()),
        _ => Some(words::kebab(field)),
    }
}
