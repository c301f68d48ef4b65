//! What a file declares and uses.

use std::collections::BTreeMap;

use lib_ruby_parser::Loc;
use lib_ruby_parser::traverse::visitor::Visitor;
use tidegate_sdk::language::hash;
use tidegate_sdk::syntax::{Behaviour, FileOutline, Mention};

use crate::calls::Uses;
use crate::source::{Source, Token, bare};
use crate::symbols::Declarations;
use crate::test_cases::Cases;

const NAMES: [&str; 4] = ["tIDENTIFIER", "tCONSTANT", "tFID", "tLABEL"];
/// A text of so many words is taken for a message to people.
const MIN_SENTENCE_WORDS: usize = 4;

pub fn of(text: &str) -> Result<(FileOutline, Behaviour), String> {
    let source = Source::parse(text)?;
    let mut declarations = Declarations::new(&source);
    let mut uses = Uses::new(&source);
    let mut cases = Cases::new(&source);
    if let Some(tree) = &source.tree {
        declarations.visit(tree);
        uses.visit(tree);
        cases.visit(tree);
    }

    // A file that only requires others stands for them, as one does that is left behind when its classes move.
    if declarations.symbols.is_empty() && cases.found.is_empty() {
        for import in uses.imports.iter_mut().filter(|import| !import.specifier.starts_with(char::is_uppercase)) {
            import.reexport = true;
        }
    }

    let whole = Loc { begin: 0, end: text.len() };
    let code_hash = source.hash(&whole, &[]);
    let mut logic = source.tokens_in(&whole, &uses.without_effect);
    logic.retain(|token| !is_wording(token));
    let behaviour = Behaviour { without_types: code_hash, logic: hash(logic.iter().map(|token| token.text)) };
    let outline = FileOutline {
        code_hash,
        loose_hash: source.hash(&whole, &[&declarations.places[..], &uses.without_effect].concat()),
        symbols: declarations.symbols,
        imports: uses.imports,
        calls: uses.calls,
        literals: uses.literals,
        tests: cases.found,
        mentions: mentions(&source),
        ..FileOutline::empty("ruby")
    };
    Ok((outline, behaviour))
}

fn is_wording(token: &Token) -> bool {
    let is_query = token.text.contains("SELECT ") || token.text.contains("WHERE ");
    token.kind == "tSTRING_CONTENT" && token.text.split_whitespace().count() >= MIN_SENTENCE_WORDS && !is_query
}

fn mentions(source: &Source) -> Vec<Mention> {
    let mut lines_by_name: BTreeMap<&str, Vec<u32>> = BTreeMap::new();
    for token in source.tokens.iter().filter(|token| NAMES.contains(&token.kind)) {
        let lines = lines_by_name.entry(bare(token.text.trim_end_matches(':'))).or_default();
        lines.push(source.line_at(token.start));
        lines.dedup();
    }
    lines_by_name.into_iter().map(|(name, lines)| Mention { name: name.into(), lines }).collect()
}
