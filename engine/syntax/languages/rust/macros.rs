//! A macro's arguments are not parsed, so paths and calls are picked from their tokens.

use tree_sitter::Node;

use super::paths;
use crate::model::outline::{Argument, ArgumentKind};
use crate::syntax::grammar::Role;
use crate::syntax::nodes::Syntax;
use crate::syntax::walk::Walk;

pub fn token_tree<'t>(walk: &mut Walk<'t>, node: Node<'t>) {
    let tokens: Vec<Node> = node.children(&mut node.walk()).collect();
    let mut path = Vec::new();
    for &[token, next] in tokens.array_windows() {
        if !matches!(token.kind(), "identifier" | "crate" | "super" | "self") {
            continue;
        }
        path.push(walk.text(token));
        if next.kind() == "::" {
            continue;
        }
        paths::import_from_code(walk, token, std::mem::take(&mut path));
        if walk.text(next).starts_with('(') {
            call(walk, token, next);
        }
    }
}

fn call<'t>(walk: &mut Walk<'t>, name: Node<'t>, list: Node<'t>) {
    let arguments = arguments(walk, list);
    walk.call(name, None, name, None);
    if let Some(pending) = walk.calls.last_mut() {
        pending.call.arguments = arguments;
        pending.call.end_line = list.end_line();
    }
}

/// Only their number is known, and the value of each that is one string.
fn arguments(walk: &Walk, list: Node) -> Vec<Argument> {
    let tokens: Vec<Node> = list.children(&mut list.walk()).collect();
    let [_open, inside @ .., _close] = &tokens[..] else { return Vec::new() };
    // A comma between `<>` or `||` separates no arguments, so with those even the number is unknown.
    let is_number_unknown = inside.iter().any(|token| matches!(token.kind(), "<" | "|"));
    let unknown_kind = if is_number_unknown { ArgumentKind::Spread } else { ArgumentKind::Other };

    let mut arguments = Vec::new();
    let between_commas = inside.split(|token| token.kind() == ",").filter(|tokens| !tokens.is_empty());
    for (position, tokens) in (0..).zip(between_commas) {
        let (kind, value) = match tokens {
            [only] if walk.role(*only) == Role::Text => (ArgumentKind::Text, walk.string_value(*only)),
            _ => (unknown_kind, String::new()),
        };
        arguments.push(Argument { position, key: None, kind, value, call: None });
    }
    arguments
}
